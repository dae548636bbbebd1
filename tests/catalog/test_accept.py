"""`catalog accept`: a source's changes reach its feed, the gate and the next load."""

import json

import pyarrow as pa
import pytest
from pyarrow import csv, parquet

from support.commands import vaultflow
from support.hop import catalog_field
from support.runs import artifacts, last_run
from support.warehouse import bag, day

FEED = """\
# The CRM's customers.
source: {connection: CRM, table: f}
fields:
  id: string(10)   # Never reused.
  # As on the invoice.
  name: string(5)
  price: {type: 'decimal(10,2)', source_name: Price}
  note: string  # Unused.

# Checked in May.
primary_key: id
full_snapshot: true
"""
VAULT = """\
settings: {target: Vault}
tables:
  hub_c: {kind: hub, keys: id, feeds: f}
  sat: {kind: satellite, parent: hub_c, feed: f%s}
"""
LISTED = ", attributes: [name, price]"
COLUMNS = {"id": "VARCHAR(10)", "name": "VARCHAR(5)", "price": "DECIMAL(12,2)", "note": "TEXT"}
KEY = "PRIMARY KEY (id)"


class Crm:
    def __init__(self, warehouse, feed=FEED, attributes=""):
        self.warehouse, self.file = warehouse, warehouse.write("feeds/f.yaml", feed)
        warehouse.write("v.dv.yaml", VAULT % attributes)
        warehouse.options(groups={"all": {"models": ["v.dv.yaml"]}})

    def source(self, constraints=KEY, **changes):
        columns = [f'"{name}" {kind}' for name, kind in (COLUMNS | changes).items() if kind]
        create = f"CREATE TABLE f ({', '.join(filter(None, [*columns, constraints]))})"
        self.warehouse.execute("DROP TABLE IF EXISTS f", create, on="CRM")

    def run(self, *words):
        return vaultflow("catalog", *words, "--json", "--project", self.warehouse.folder)

    def accept(self, *words):
        """The exit code, and each change's decision. `said` has their meanings."""
        outcome = self.run("accept", "f", *words)
        assert "changes" in outcome.json, outcome.err
        self.said = {change["field"]: change["meaning"] for change in outcome.json["changes"]}
        return outcome.code, {own["field"]: own["decision"] for own in outcome.json["changes"]}

    def findings(self):
        return [found["kind"] for found in self.run("validate").json["findings"]]

    @property
    def text(self):
        return self.file.read_bytes().decode()


def test_new_and_wider_fields_pass_the_gate_and_load(warehouse_on):
    warehouse = warehouse_on("duckdb", crm="postgresql")
    crm = Crm(warehouse)
    crm.source()
    warehouse.execute("INSERT INTO f VALUES ('1', 'Ann', 2.5, NULL)", on="CRM")
    warehouse.update("all", day(1))
    assert crm.accept() == (0, {})
    new = {"Tier ${X}": "VARCHAR(8)", "opens": "TIME", "load_date": "INT"}
    crm.source(id="VARCHAR(20)", name="TEXT", price="DECIMAL(14,3)", **new)
    row = "'1', 'Annabelle', 2.125, NULL, 'gold', '08:30', 7"
    warehouse.execute(f"INSERT INTO f VALUES ({row})", on="CRM")
    accepted = dict.fromkeys([*new, "id", "name", "Price"], "accepted")
    assert (crm.accept("--dry-run"), crm.text) == ((0, accepted), FEED)
    crm.run("harvest")
    assert crm.accept("--harvest-id", "latest") == (0, accepted)
    assert "adds the attribute tier_x to sat" in crm.said["Tier ${X}"]
    assert "widens sat.name" in crm.said["name"]
    assert crm.said["id"] == "The next load widens hub_c.id."
    added = """\
  tier_x: {type: string(8), source_name: 'Tier $[24]{X}'}
  opens: string
  load_date_2: {type: integer(9), source_name: load_date}
"""
    expected = FEED.replace("string(10)", "string(20)").replace("string(5)", "string")
    assert crm.text == expected.replace("10,2", "11,3").replace("Unused.\n", f"Unused.\n{added}")
    assert crm.findings() == []
    warehouse.update("all", day(2))
    loaded = "SELECT name, price, tier_x, opens, load_date_2 FROM sat WHERE name LIKE 'Ann%'"
    rows = [("Ann", 2.5, None, None, None), ("Annabelle", 2.125, "gold", "08:30:00", 7)]
    assert warehouse.bag(loaded) == bag(rows)


@pytest.mark.parametrize(
    ("more", "changes", "field", "cause"),
    [
        ("", {"name": None}, "name", "used by sat.name"),
        ("tests: [{not_null: note}]", {"note": None}, "note", "the test 'not_null note'"),
        ("tests: [{unique: id, where: NOTE > 'a'}]", {"note": None}, "note", "test 'unique id'"),
        ("order_by: note", {"note": None}, "note", "the feed's order_by"),
        ("", {"id": "INT"}, "id", "a key of hub_c, sat"),
    ],
)
def test_one_refusal_leaves_the_file_alone(duck, more, changes, field, cause):
    crm = Crm(duck, FEED + more, LISTED)
    crm.source(tier="TEXT", **changes)
    assert crm.accept() == (1, {"tier": "accepted", field: "refused"})
    assert cause in crm.said[field]
    assert crm.text == FEED + more
    assert crm.accept("--field", field) == (1, {"tier": "left", field: "refused"})


@pytest.mark.parametrize(
    ("declared", "live"),
    [("integer(9)", "DECIMAL(25,0)"), ("decimal(10,2)", "DECIMAL(20,2)")],
)
def test_a_key_that_would_hash_otherwise_is_refused(duck, declared, live):
    crm = Crm(duck, FEED.replace("string(10)", declared))
    crm.source(id=live)
    assert crm.accept("--field=id") == (1, {"id": "refused"})


def test_a_variable_in_a_type_is_not_written_over(duck):
    crm = Crm(duck, feed := FEED.replace("decimal(10,2)", "decimal(${DIGITS},2)"))
    crm.source()
    assert "the variable DIGITS" in crm.run("accept", "f", "--var=DIGITS=4").err
    assert crm.text == feed


def test_a_secret_must_be_named_before_a_satellite_keeps_it(duck):
    crm = Crm(duck)
    crm.source(password="TEXT")
    assert crm.accept() == (0, {"password": "left"})
    assert crm.accept("--field=password") == (0, {"password": "accepted"})


def test_a_table_of_another_group_keeps_a_field(duck):
    crm = Crm(duck, attributes=LISTED)
    duck.write("w.dv.yaml", (VAULT % "").replace("sat:", "sat_other:"))
    crm.source(note=None)
    assert crm.accept() == (1, {"note": "refused"})
    assert "sat_other.note" in crm.said["note"]


def test_what_is_not_plainly_safe_must_be_named(duck):
    feed = FEED + "acknowledged: {FIELD_ADDED|fax|: Not needed}\n"
    crm = Crm(duck, feed, LISTED)
    duck.execute("CREATE TABLE faxes (n TEXT PRIMARY KEY)", on="CRM")
    keys = "PRIMARY KEY (id, fax), FOREIGN KEY (fax) REFERENCES faxes"
    crm.source(keys, name="INT", price="DECIMAL(6,2)", note=None, fax="TEXT")
    code, decisions = crm.accept()
    assert (code, [field for field, how in decisions.items() if how != "left"]) == (0, ["note"])
    assert crm.text == feed.replace("  note: string  # Unused.\n", "")
    assert crm.accept("--keys")[1][""] == "refused"
    assert "a field 'nmae'" in crm.run("accept", "f", "--field=nmae").err
    assert "reads a feed 'g'" in crm.run("accept", "g").err
    code, decisions = crm.accept("--keys", "--field=fax", "--field=name", "--field=PRICE")
    assert (code, set(decisions.values()), crm.findings()) == (0, {"accepted"}, [])
    assert "allow_type_changes" in crm.said["name"]
    crm.source("", name="INT", price="DECIMAL(6,2)", note=None, fax="TEXT")
    assert (crm.accept("--keys")[0], crm.findings()) == (0, [])


def test_a_harvest_undoes_no_later_edit(duck):
    crm = Crm(duck)
    crm.source(tier="TEXT")
    crm.run("harvest")
    crm.file.write_text(FEED.replace("10,2", "9,2").replace("  name:", "  later: date\n  name:"))
    duck.execute("DROP TABLE f", on="CRM")
    assert "--harvest-id latest" in crm.run("accept", "f").err
    assert crm.accept("--harvest-id=latest") == (0, {"tier": "accepted"})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "fields: [id, note, name, price]  # All.",
            "fields: [id, name, {name: price, type: 'decimal(10,2)'}, tier]  # All.",
        ),
        (
            "fields: {id: string, name: , price: 'decimal(4,2)', note: string}",
            "fields: {id: string, name: , price: 'decimal(10,2)', tier: string}",
        ),
        (
            "fields:\r\n- id\r\n- name: note\r\n  type: string\r\n- name\r\n- name: price # €",
            "fields:\r\n- id\r\n- name\r\n- name: price # €\r\n  type: decimal(10,2)\r\n- tier\r\n",
        ),
        (
            "fields:\n    id: &t string\n    note:\n    price: # Net.\n    name: *t\n# End.\n",
            "fields:\n    id: &t string\n    price: decimal(10,2) # Net.\n    name: *t\n"
            "    tier: string\n# End.\n",
        ),
        (
            'fields: [\n  id, name,\n  {name: price, type: "decimal(4,2)"},\n  note,  # Old.\n]',
            'fields: [\n  id, name,\n  {name: price, type: "decimal(10,2)"},\n  tier,\n]',
        ),
        (
            "fields: {id: , note: ,  # Ours.\n  # Theirs:\n  name: ,\n  price:  # Net.\n }",
            "fields: {id: ,  # Ours.\n  # Theirs:\n  name: ,\n  price: 'decimal(10,2)' ,  # Net.\n"
            "  tier: string\n }",
        ),
        ("fields: {id: string, price: &t string, name: *t, note: string}", None),
    ],
)
def test_each_way_to_write_fields_keeps_its_layout(duck, before, after):
    head = f"\ufeff{FEED.splitlines()[1]}\nprimary_key: id\n"
    crm = Crm(duck, head + before, LISTED)
    crm.source(note=None, tier="TEXT")
    outcome = crm.run("accept", "f", "--field=price", "--field=note", "--field=tier")
    assert crm.text == head + (after or before)
    assert after or "cannot be changed alone" in outcome.err


def test_a_new_column_of_files_must_be_one_that_a_load_finds(duck):
    feed = "source:\n  kind: %s\n  folder: in\n  include: '.*%s'\nfields: [id, name]\n"
    duck.write("in/a.csv", "id,name\n1,Ann\n")
    duck.write("in/b.csv", "id,name,tier\n2,Bo,gold\n")
    crm = Crm(duck, feed % ("csv", "csv"))
    assert crm.accept() == (1, {"tier": "refused"})
    duck.write("in/a.csv", "id,name,tier\n1,Ann,\n")
    assert (crm.accept(), crm.findings()) == ((0, {"tier": "accepted"}), [])
    crm = Crm(duck, feed % ("csv\n  bind: position", "csv"))
    assert crm.accept() == (1, {"tier": "refused"})
    duck.write("in/a.jsonl", '{"id": "1", "name": "Ann"}\n')
    duck.write("in/b.jsonl", '{"id": "2", "name": "Bo", "tier": "gold"}\n')
    crm = Crm(duck, feed % ("jsonl", "jsonl"))
    assert (crm.accept(), crm.findings()) == ((0, {"tier": "accepted"}), [])
    assert "  optional: [tier]\n" in crm.text
    duck.update("all", day(1))
    loaded = duck.bag("SELECT name, tier FROM sat WHERE name IS NOT NULL")
    assert loaded == bag([("Ann", None), ("Bo", "gold")])


def test_a_catalog_record_keeps_all_its_other_keys(small):
    price = catalog_field("price:BigNumber:10:2") | {"description": "Net"}
    file = small.record({"price": price}, tags=["crm"], glossary={"owner": "Zoë"})
    before = json.loads(file.read_text())
    small.source("PRIMARY KEY (id)", price="DECIMAL(15,2)", note=None, tier="INT")
    said = {own["field"]: own["meaning"] for own in small.run("accept", "f").json["changes"]}
    assert "The model gives sat.price the type decimal(10,2)" in said["price"]
    assert small.gate() == (1, "CRITICAL_BLOCKED", [("BLOCKING", "PRIMARY_KEY_CHANGED")])
    assert small.run("accept", "f", "--keys").json["written"]
    assert small.gate() == (0, "PASS", [])
    after = json.loads(file.read_text())
    fields = {field["name"]: field for field in after["dvSource"].pop("fields")}
    del before["dvSource"]["fields"]
    assert (after, list(fields)) == (before, ["id", "name", "price", "tier"])
    assert (fields["price"]["description"], fields["price"]["length"]) == ("Net", "13")
    small.vault(attributes=())
    small.warehouse.execute("INSERT INTO f VALUES ('1', 'Ann', 2.5, 3)", on="CRM")
    small.warehouse.update("all", day(1))
    assert small.warehouse.rows("SELECT tier FROM sat WHERE name = 'Ann'") == [(3,)]


def test_a_catalog_record_keeps_its_layout(small):
    def as_hop_writes(record):
        text = json.dumps(record, indent="\t", separators=(",", " : ")).replace("\n", "\r\n")
        return text.replace('"price"', '"pr\\u0069ce"').encode("utf-8-sig")

    file = small.record(tags=["Zoë"])
    file.write_bytes(as_hop_writes(json.loads(file.read_text())))
    small.source(price="DECIMAL(15,2)", note=None, tier="INT")
    assert small.run("accept", "f").json["written"]
    after = json.loads(file.read_bytes())
    assert [field["name"] for field in after["dvSource"]["fields"]][2:] == ["price", "tier"]
    assert file.read_bytes() == as_hop_writes(after)


@pytest.mark.usefixtures("prefect_api")
def test_the_flow_leaves_the_changes_as_an_artifact(duck):
    from vaultflow import flows

    crm = Crm(duck)
    crm.source(tier="TEXT", fax="TEXT")
    flows.accept_source_changes("all", str(duck.folder), feed="f", fields=["tier"])
    assert "tier: string" in crm.text and "fax" not in crm.text
    shown = artifacts(last_run(str(duck.folder)))["vaultflow-accept-all"].data
    assert "accepted 1 of 2 changes" in shown


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_column_may_come_and_go_with_a_later_delivery(duck, kind):
    def deliver(number, **row):
        table = pa.Table.from_pylist([{"id": "1", "name": "Ann"} | row])
        write = csv.write_csv if kind == "csv" else parquet.write_table
        write(table, duck.write(f"in/{number}.{kind}", ""))

    feed = f"source: {{kind: {kind}, folder: in}}\nincremental: files\nfields: [id, name, note]\n"
    crm = Crm(duck, feed, ", attributes: [name]")
    deliver(1, note="x")
    duck.update("all", day(1))
    deliver(2, tier="gold")
    assert crm.accept() == (0, {"tier": "accepted", "note": "accepted"})
    crm = Crm(duck, crm.text)
    assert crm.findings() == []
    duck.update("all", day(2), {"schema_gate": "FAIL_ON_WARNINGS", "harvest_sources": True})
    assert duck.bag("SELECT tier FROM sat WHERE name = 'Ann'") == bag([(None,), ("gold",)])
    assert crm.findings() == []
    for loaded in (duck.folder / "in").iterdir():
        loaded.unlink()
    deliver(3, fax="1")
    deliver(4, tier="gold", phone="2")
    assert crm.findings() == ["MAPPING_BROKEN", "FIELD_ADDED", "FIELD_ADDED"]
    assert crm.accept("--field=phone")[1]["phone"] == "refused"
