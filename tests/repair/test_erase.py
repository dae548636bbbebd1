"""Erasing a person: the values leave every table, and no load or undo brings them back."""

import json

import pytest
from pydantic import SecretStr

from support.club import contents
from support.small_vault import MODEL, TABLES, small_vault, values
from support.warehouse import bag, day
from vaultflow.core.audit.verify import verify
from vaultflow.core.ledger.tables import LEDGER_TABLES
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.repair.erase.erasing import erase
from vaultflow.core.repair.replay import replay
from vaultflow.core.repair.undo.undoing import undo
from vaultflow.core.run import scans
from vaultflow.core.run.state import Request, started

GROUP = "shop"
PEOPLE = """source: {kind: csv, file: people.csv}
conflicts: reject
fields:
  person: string
  name: {type: string, personal: true}
  tier: string
tests:
  - {not_null: name}
  - {not_null: tier, severity: reject}
"""
ORDERS = """source: {kind: csv, file: orders.csv}
fields: {sale: integer, person: string, note: {type: string, personal: true}, amount: integer}
"""
# Rules for case and blanks make the SQL much longer, so only one test has them.
PLAIN_KEYS = "casing: none, trim: false"
VAULT = """settings: {hashing: {algorithm: md5, casing: none, trim: false}}
tables:
  hub_person: {kind: hub, keys: person, feeds: people}
  sat_person: {kind: satellite, parent: hub_person, feed: people}
  hub_sale: {kind: hub, keys: sale, feeds: orders}
  lnk_buyer: {kind: link, hubs: [hub_sale, hub_person], feeds: orders}
  sat_sale:
    {kind: satellite, parent: lnk_buyer, feed: orders, attributes: [note, amount],
     tests: [not_null: note]}
"""
PEOPLE_VAULT = VAULT.partition("  hub_sale")[0]
BUSINESS = """vault: shop.dv.yaml
tables:
  person_history:
    kind: scd2
    hub: hub_person
    inputs: sat_person
    business_keys: stored
    incremental: true
    calculations: {shouted: UPPER(name)}
  notes:
    materialization: table
    sql: SELECT buyer_hk, note FROM {{ ref('sat_sale') }}
    tests: [not_null: note]
"""
MART = """tables:
  dim_person:
    kind: dimension
    source: SELECT person, name, shouted, valid_from FROM {{ ref('person_history') }}
    natural_keys: person
    attributes: {name: keep_previous, shouted: version}
    effective_field: valid_from
    tests: [sql: 'SELECT * FROM {{ this }} WHERE shouted IS NULL']
  fact_sale:
    kind: fact
    source: {record: orders}
    grain: One sale
    write_mode: merge
    merge_key: sale
    roles: [dim_person]
    degenerates: [sale, note]
    measures: amount
"""
OTHERS = "p2,Bob,gold\np3,Cy,gold\np4,Di,gold\np5,Ed,gold\n"


def open_shop(warehouse, **models):
    warehouse.stays_open = True  # Opening a DuckDB file takes longer than most statements.
    warehouse.options(groups={GROUP: "models/*.yaml"})
    for suffix, text in models.items():
        warehouse.write(f"models/shop.{suffix}.yaml", text)
    warehouse.write("feeds/people.yaml", PEOPLE)
    warehouse.write("feeds/orders.yaml", ORDERS)


def load(warehouse, number, people, orders="1,p1,Secret door,10\n2,p2,Porch,20\n"):
    warehouse.write("people.csv", f"person,name,tier\n{people}{OTHERS}")
    warehouse.write("orders.csv", f"sale,person,note,amount\n{orders}")
    return warehouse.update(GROUP, day(number), {"max_reject_share": 1})


def act(warehouse, action, **parameters):
    request = Request(project=str(warehouse.folder), group=GROUP)
    with started(request, Settings(), {}, writes=False) as run:
        return action(run, **parameters)


def erased(warehouse, *keys, hub="hub_person", confirm=True, **more):
    return act(warehouse, erase, hub=hub, keys=list(map(SecretStr, keys)), confirm=confirm, **more)


def tables_with(warehouse, text):
    """Of all that the database has, with the ledger and what undo keeps."""
    query = "SELECT table_name FROM information_schema.tables WHERE table_schema = "
    names = [name for (name,) in warehouse.rows(f"{query}'{warehouse.schema()}'")]
    assert LEDGER_TABLES & set(names)
    with warehouse.cursor() as cursor:

        def rows(name):
            cursor.execute(f"SELECT * FROM {name}")
            return repr(cursor.fetchall()).lower()

        return {name for name in names if text in rows(name)}


def rejects(warehouse):
    return [json.loads(text) for (text,) in warehouse.rows("SELECT content FROM vaultflow_rejects")]


@pytest.mark.skipping
def test_the_values_leave_every_table_and_stay_away(warehouse):
    """The vault needs each kind of statement that an erasure has, so two engines get no marts."""
    has_marts = warehouse.engine in ("duckdb", "trino")
    open_shop(warehouse, dv=VAULT, **{"bv": BUSINESS, "dm": MART} if has_marts else {})
    of_people = {"sat_person", *(["person_history", "dim_person"] if has_marts else [])}
    of_sales = {"sat_sale", *(["notes", "fact_sale"] if has_marts else [])}
    holding = of_people | of_sales | {"vaultflow_rejects"}
    load(warehouse, 1, "p1,Secret Ann,gold\n")
    load(warehouse, 2, "p1,Secret Anne,gold\np1,Secret C,\np8,Secret A,gold\np8,Secret B,gold\n")
    if has_marts:
        assert warehouse.value("SELECT MAX(name_prev) FROM dim_person") == "Secret Ann"
        assert tables_with(warehouse, "secret") > holding  # Undo has copies.
    before = contents(warehouse)

    result = erased(warehouse, "p1", "p8")
    assert {own.table for own in result.tables} == holding
    assert tables_with(warehouse, "secret") == set()
    assert tables_with(warehouse, "porch") >= of_sales
    sizes = {name: rows.total() for name, rows in contents(warehouse).items()}
    assert sizes == {name: rows.total() for name, rows in before.items()}
    assert act(warehouse, verify).faults == []
    assert "p1" not in result.markdown().lower().replace(str(warehouse.folder).lower(), "")
    hashes = "SELECT 'hub_person', person_hk FROM hub_person WHERE person IN ('p1', 'p8')"
    assert warehouse.bag("SELECT hub, hash_key FROM vaultflow_erasures") == warehouse.bag(hashes)

    act(warehouse, undo, confirm=True)
    assert warehouse.value("SELECT COUNT(*) FROM vaultflow_rejects") == 0
    assert tables_with(warehouse, "secret") == set()

    stored = {name: warehouse.bag(f"SELECT * FROM {name}") for name in of_people}
    rivals = "p1,Secret A,gold\np1,Secret B,gold\np1,Secret C,\n"
    load(warehouse, 3, rivals, "1,p1,Secret door,10\n3,p1,Secret gate,5\n")
    assert tables_with(warehouse, "secret") == set()
    assert {name: warehouse.bag(f"SELECT * FROM {name}") for name in stored} == stored
    assert rejects(warehouse) == [{"person": "p1", "name": None, "tier": None}]
    sales = "fact_sale" if has_marts else "sat_sale"
    assert warehouse.value(f"SELECT SUM(amount) FROM {sales}") == 35


def test_a_key_that_the_hub_lacks_is_refused_unless_it_is_erased_ahead(duck):
    vault = PEOPLE_VAULT.replace(PLAIN_KEYS, "casing: upper")
    open_shop(duck, dv=vault)
    load(duck, 1, "")
    with pytest.raises(VaultflowError, match=r"lacks key 2 of the 2(.|\n)*--ahead") as refusal:
        erased(duck, "p2", "p1")
    assert "p1" not in str(refusal.value)
    assert [own.table for own in erased(duck, "p2", confirm=False).tables] == ["sat_person"]
    assert tables_with(duck, "bob") == {"sat_person"}
    erased(duck, " P1 ", ahead=True)
    assert erased(duck, "p1").tables == []
    later = "  sat_new: {kind: satellite, parent: hub_person, feed: people, attributes: [name]}\n"
    duck.write("models/shop.dv.yaml", vault + later)
    load(duck, 2, "p1,Secret Ann,gold\n")
    assert tables_with(duck, "secret") == set()
    assert tables_with(duck, "bob") == {"sat_person", "sat_new"}


MEMBERS = """source: {kind: csv, file: members.csv}
full_snapshot: true
fields: {id: string, name: {type: string, personal: true}, tier: string}
tests:
  - {pattern: {field: name, regex: '[A-Z].*', allow_null: false}, severity: reject}
  - {accepted_values: {field: tier, values: [gold]}, severity: reject}
  - {pattern: {field: id, regex: '\\d+'}, severity: reject}
  - {row_count: {min: 4}}
"""
MEMBERS_VAULT = """settings: {hashing: {casing: none, trim: false}}
tables:
  hub_member: {kind: hub, keys: {id: {type: integer}}, feeds: members}
  sat_member:
    kind: satellite
    parent: hub_member
    feed: members
    status: {table_name: sts_member}
    tests: [{not_null: name, severity: warn}]
"""


@pytest.mark.skipping
def test_a_row_of_an_erased_key_loads_or_is_kept_as_a_reject(duck, caplog):
    open_shop(duck, dv=MEMBERS_VAULT)
    duck.write("feeds/members.yaml", MEMBERS)

    def deliver(number, first):
        duck.write("members.csv", f"id,name,tier\n{first}\n2,secret,gold\n3,Cy,gold\nx,Xi,gold\n")
        duck.update(GROUP, day(number), {"max_reject_share": 1})

    deliver(1, "1,Secret,gold")
    erased(duck, "1", "2", hub="hub_member", ahead=True)
    act(duck, replay, confirm=True, load_date=day(2))
    assert duck.bag("SELECT id FROM hub_member WHERE id > 0") == bag([(1,), (2,), (3,)])

    duck.execute("UPDATE sat_member SET name = NULL WHERE name = 'Cy'")
    caplog.clear()
    deliver(3, "1,Secret,tin")
    loaded = duck.bag("SELECT name, tier FROM sat_member")
    assert loaded == bag([*[(None, "gold")] * 3, ("Cy", "gold")])
    assert "1 of 4 rows has no value in name" in caplog.text  # Only Cy's, who is not erased.
    assert duck.value("SELECT COUNT(*) FROM sts_member") == 3  # Key 1 is not taken for absent.
    assert sorted(tuple(own.values()) for own in rejects(duck)) == [
        ("1", None, "tin"),
        ("2", None, "gold"),
        ("x", "Xi", "gold"),
    ]
    assert "tin" in caplog.text and "secret" not in caplog.text.lower()
    assert tables_with(duck, "secret") == set()


CONTACTS = """source: {kind: csv, file: contacts.csv}
fields:
  person: string
  town: {type: string, personal: true}
  note: {type: string, personal: true}
  age: {type: integer, personal: true}
"""
CONTACTS_MART = """tables:
  dim_town: {kind: dimension, source: {record: contacts}, natural_keys: town}
  fact_call:
    {kind: fact, source: {record: contacts}, grain: One call, write_mode: replace,
     roles: [dim_town], degenerates: [town, note], measures: age}
"""


@pytest.mark.skipping
def test_a_mart_keeps_its_keys_and_masks_by_a_key_that_it_does_not_store(duck):
    open_shop(duck, dv=PEOPLE_VAULT, dm=CONTACTS_MART)
    duck.write("feeds/contacts.yaml", CONTACTS)
    duck.write("contacts.csv", "person,town,age,note\np1,Rome,1,secret\np2,Bern,2,hello\n")
    places = {own.place for own in erased(duck, "p1", ahead=True).unreached}
    assert "dim_town.town" in places and "fact_call.town" in " ".join(places)
    load(duck, 1, "")
    assert duck.bag("SELECT town, note FROM fact_call") == bag([("Rome", None), ("Bern", "hello")])
    assert "dim_town" in tables_with(duck, "rome")
    (warning,) = erased(duck, "p1", confirm=False).warnings
    assert warning.endswith("their totals lose the erased rows: age")


STAFF = """source: {connection: Vault, table: staff}
timestamp: changed
incremental: {cursor: changed}
fields:
  land: string
  number: integer
  boss: integer
  name: {type: string, personal: true}
  phone: {type: string, personal: true}
  changed: timestamp
"""
STAFF_VAULT = """settings: {hashing: {encoding: binary, casing: none, trim: false}}
tables:
  hub_staff:
    {kind: hub, keys: {code: {composite: true, fields: [land, number]}}, feeds: staff}
  sat_staff:
    kind: satellite
    parent: hub_staff
    feed: staff
    attributes: {boss: {}, name: {}, phone: {tracked: false}}
"""
STAFF_BUSINESS = """vault: shop.dv.yaml
tables:
  by_code:
    materialization: table
    sql: SELECT code, name FROM {{ ref('hub_staff') }} JOIN {{ ref('sat_staff') }} USING (staff_hk)
  as_text:
    materialization: table
    sql: SELECT staff_hk, CAST(s AS TEXT) AS whole FROM {{ ref('sat_staff') }} s
  unnamed:
    materialization: table
    sql: SELECT staff_hk, UPPER(name) FROM {{ ref('sat_staff') }}
  neighbours:
    materialization: table
    sql: |
      SELECT staff_hk, name, LAG(phone) OVER (ORDER BY name DESC) AS next_phone,
        MAX(name) OVER own AS last_name
      FROM {{ ref('sat_staff') }} WINDOW own AS (PARTITION BY staff_hk)
  everyone:
    materialization: table
    sql: SELECT staff_hk, name FROM {{ ref('sat_staff') }} UNION SELECT hk, name FROM guests
  pairs:
    materialization: table
    sql: |
      SELECT a.staff_hk, b.name FROM {{ ref('sat_staff') }} a
      JOIN {{ ref('sat_staff') }} b ON a.boss = b.boss AND a.staff_hk <> b.staff_hk
"""
STAFF_MART = """tables:
  dim_staff:
    kind: dimension
    source: SELECT land, number, name FROM staff WHERE changed < '2024-01-02'
    natural_keys: [land, number]
    attributes: name
"""


@pytest.mark.skipping
def test_dated_rows_composite_keys_and_what_is_out_of_reach(duck):
    open_shop(duck, dv=STAFF_VAULT, bv=STAFF_BUSINESS, dm=STAFF_MART)
    duck.write("feeds/staff.yaml", STAFF.replace(", personal: true", ""))
    columns = "land TEXT, number BIGINT, boss BIGINT, name TEXT, phone TEXT, changed TIMESTAMP"
    duck.execute(f"CREATE TABLE staff ({columns})")
    rows = [("BE", 1, 9, "Secret", f"secret {n}", day(n)) for n in (1, 5)]
    rows += [("BE", 2, 9, "Bob", "12", day(1)), ("NL", 1, 8, "Cy", "13", day(1))]
    duck.fill("staff", rows)
    duck.execute("CREATE TABLE guests (hk BLOB, name TEXT)")
    duck.update(GROUP, day(10))
    with pytest.raises(VaultflowError, match=r"no feed .* marks a field as personal"):
        erased(duck, "BE,1", hub="hub_staff")
    duck.write("feeds/staff.yaml", STAFF)
    again = duck.update("models/shop.dv.yaml", day(11))
    read = {own.name: own.counts.get("read") for own in again.tables}
    assert read["sat_staff"] == 1  # Marking the fields has not reset the cursor.
    assert "vaultflow_seen_sat_staff" in tables_with(duck, "secret")
    with pytest.raises(VaultflowError, match="key 1 cannot be read") as refusal:
        erased(duck, "BE,one", hub="hub_staff")
    assert "one" not in str(refusal.value)

    result = erased(duck, "BE,1", hub="hub_staff")
    places = {own.place for own in result.unreached}
    lost = {"pairs", "unnamed", "neighbours", "everyone"}
    assert tables_with(duck, "secret") == {"staff", *lost}
    assert {f"What undo keeps of {name}" for name in lost} <= places
    assert "secret" not in repr(duck.rows("SELECT name, last_name FROM neighbours")).lower()
    assert "pairs" not in {own.table for own in result.tables}
    assert {"pairs.name", "The source of feed 'staff': table staff on 'Vault'"} <= places
    assert {"neighbours.next_phone", "everyone.name"} <= places
    assert any(place.startswith("unnamed: ") for place in places)
    assert duck.bag("SELECT name FROM dim_staff WHERE land IS NOT NULL") == bag(
        [(None,), ("Bob",), ("Cy",)]
    )

    duck.fill("staff", [*rows, ("BE", 1, 9, "Secret late", "secret", day(3))])
    stored = duck.bag("SELECT * FROM sat_staff")
    duck.update("models/shop.dv.yaml", day(12), reread=True)
    duck.update("models/shop.dm.yaml", day(13))
    assert duck.bag("SELECT * FROM sat_staff") == stored
    assert tables_with(duck, "secret") == {"staff", *lost}


@pytest.mark.skipping
def test_row_digests_are_forgotten_and_then_taken_without_the_values(warehouse_on, monkeypatch):
    monkeypatch.setattr(scans, "LARGE_ROWS", 0)
    warehouse = warehouse_on("postgresql")
    small_vault(warehouse, v={"type": "string", "personal": True})
    warehouse.options(groups={GROUP: MODEL})
    warehouse.execute("CREATE TABLE src (id BIGINT, v TEXT)")
    others = [(number, "same") for number in range(2, 9)]

    def deliver(number, value):
        warehouse.fill("src", [(1, value), *others])
        warehouse.update(GROUP, day(number))
        return warehouse.bag("SELECT DISTINCT name FROM vaultflow_digests")

    with_value = deliver(1, "secret")
    erased(warehouse, "1", hub="hub_t")
    assert warehouse.value("SELECT COUNT(*) FROM vaultflow_digests") == 0
    without = deliver(2, "secret")
    assert without and without != with_value
    assert deliver(3, "another secret") == without
    assert values(warehouse) == [None, *["same"] * 7]


SAME_AS = """  hub_twin: {kind: linked, target: hub_person}
  lnk_same:
    kind: link
    hubs: [hub_person, hub_twin]
    feeds: {feed: twins, keys: {hub_twin: {person: twin}}}
"""
IDENTITIES = """vault: shop.dv.yaml
tables:
  people_map:
    {kind: identity_map, hub: hub_person, link: lnk_same,
     master_column: person_hk, duplicate_column: twin_hk}
  person_history: {kind: scd2, hub: hub_person, inputs: sat_person, identity_map: people_map}
"""


def test_an_identity_map_names_the_other_keys_of_a_person(duck):
    open_shop(duck, dv=PEOPLE_VAULT + SAME_AS, bv=IDENTITIES)
    source = "source: {kind: csv, file: twins.csv}\n"
    duck.write("feeds/twins.yaml", source + "fields: {person: string, twin: string}")
    duck.write("twins.csv", "person,twin\np1,p9\n")
    load(duck, 1, "p1,Secret Ann,gold\np9,Secret Twin,gold\n")
    assert len(erased(duck, "p9").hash_keys) == 2
    assert tables_with(duck, "secret") == set()
    assert tables_with(duck, "bob") == {"sat_person", "person_history"}


def test_the_fields_of_a_hop_feed_are_marked_in_the_options(duck):
    duck.feed("people", ["id:Integer", "name:String"], [(1, "Secret"), (2, "Bob")])
    duck.write("v.dv.yaml", TABLES.replace(": t", ": people").replace("[v]", "[name]"))
    duck.options(groups={GROUP: MODEL}, feeds={"people": {"personal": ["nme"]}})
    duck.refused(GROUP, match="marks 'nme' as personal(.|\n)*Did you mean 'name'")
    duck.options(groups={GROUP: MODEL}, feeds={"people": {"personal": ["name"]}})
    duck.update(GROUP, day(1))
    erased(duck, "1", hub="hub_t")
    assert duck.bag("SELECT name FROM sat_t") == bag([(None,), ("Bob",)])
