"""Erasing a person: the values leave every table, and no load or undo brings them back."""

import pytest

from support.club import contents
from support.personal import (
    BUSINESS,
    GROUP,
    MART,
    PEOPLE_VAULT,
    PLAIN_KEYS,
    VAULT,
    act,
    erased,
    load,
    open_shop,
    rejects,
    tables_with,
)
from support.small_vault import MODEL, TABLES, small_vault, values
from support.warehouse import bag, day
from vaultflow.core.audit.verify import verify
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.repair.replay import replay
from vaultflow.core.repair.undo.undoing import undo
from vaultflow.core.run import scans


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
    caplog.set_level("INFO", "vaultflow")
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
