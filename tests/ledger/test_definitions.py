"""A change that would give stored rows another meaning is refused, by `check` and by the load."""

import pytest

from support import club
from support.club import GROUP, contents, deliver_members, lose_ledger, open_club
from support.warehouse import day

PAIRS = """settings: {%s}
tables:
  hub_seat: {kind: hub, keys: [%s], feeds: seats}
  sat_seat: {kind: satellite, parent: hub_seat, feed: seats, attributes: [guest]}
"""
MODEL = "seats.dv.yaml"


def seats(warehouse, settings="", keys="room, seat"):
    fields = "{room: string(9), seat: string(9), guest: string(9)}"
    warehouse.write("feeds/seats.yaml", f"source: {{kind: csv, file: s.csv}}\nfields: {fields}")
    warehouse.write(MODEL, PAIRS % (settings, keys))


def seated(warehouse):
    """Two deliveries. Only one key has a letter, so most hash alike in any letter case."""
    seats(warehouse)
    for number, guest in enumerate(["Ann", "Bob"], 1):
        warehouse.write("s.csv", f"room,seat,guest\n1,2,{guest}\n1,3,Cy\n1,4,Di\nb,1,Ed\n")
        warehouse.update(MODEL, day(number))
    return contents(warehouse)


def assert_refused(warehouse, what, said, before):
    assert any(said in finding.problem for finding in warehouse.check(what) if finding.is_error)
    unchecked = {"abort_on_model_check_failures": False, "log_model_check_failures": False}
    for settings in ({}, unchecked):
        warehouse.refused(what, day(9), match=said, settings=settings)
    assert contents(warehouse) == before


# Each with what the ledger says of it, and what the rows alone do.
CHANGES = [
    ({"settings": "hashing: {casing: upper}"}, "hash casing was `none`", "casing: none"),
    ({"settings": "hashing: {delimiter: '#'}"}, "hash delimiter was", "hash keys are not"),
    ({"keys": "seat, room"}, "key 'seat' was `part 2", "hash keys are not"),
    ({"settings": "load_end_date_column: ended"}, "end date column was `none`", "end date"),
]


def test_a_changed_vault_is_refused_with_its_ledger_and_without(warehouse):
    before = seated(warehouse)
    for change, said, _ in CHANGES:
        seats(warehouse, **change)
        assert said in str(warehouse.check(MODEL))
    assert_refused(warehouse, MODEL, said, before)

    lose_ledger(warehouse)
    for change, _, said in CHANGES:
        seats(warehouse, **change)
        assert said in str(warehouse.check(MODEL))
    assert_refused(warehouse, MODEL, said, before)

    seats(warehouse)
    warehouse.update(MODEL, day(10))
    assert contents(warehouse) == before


def test_a_new_time_zone_is_refused_until_the_rows_are_adopted(duck):
    before = seated(duck)
    duck.options(time_zone="Europe/Brussels")
    assert_refused(duck, MODEL, "time zone was `UTC`", before)
    duck.update(MODEL, day(10), {"adopt_tables": "hub_seat, sat_*"})
    duck.update(MODEL, day(11))
    assert contents(duck) == before


def test_an_emptied_table_may_change(duck):
    seated(duck)
    duck.execute("DELETE FROM sat_seat", "DELETE FROM hub_seat")
    seats(duck, keys="seat, room")
    duck.update(MODEL, day(1))
    assert duck.value("SELECT COUNT(*) FROM sat_seat JOIN hub_seat USING (seat_hk)") == 4


MERGED = club.MART.replace("write_mode: replace", "write_mode: merge\n    merge_key: visit")
TOWNS = "SELECT visit, town FROM fact_visit JOIN {} ON member_key = dim_key ORDER BY visit"


def merging_club(warehouse):
    open_club(warehouse).write("models/club.dm.yaml", MERGED)
    warehouse.update(GROUP, day(1))
    return contents(warehouse)


def test_a_fact_keeps_its_dimension_unless_both_are_renamed_together(warehouse):
    before = merging_club(warehouse)
    renamed = MERGED.replace("kind: dimension", "kind: dimension\n    table_name: dim_person")
    warehouse.write("models/club.dm.yaml", renamed)
    assert_refused(warehouse, GROUP, "table of 'member_key' was", before)

    warehouse.execute(*_dropped_indexes(warehouse), "ALTER TABLE dim_member RENAME TO dim_person")
    warehouse.update(GROUP, day(10))
    assert warehouse.rows(TOWNS.format("dim_person")) == [(10, "Ghent"), (11, "Liège")]


def _dropped_indexes(warehouse):
    names = "SELECT index_name FROM duckdb_indexes() WHERE table_name = 'dim_member'"
    found = warehouse.rows(names) if warehouse.engine == "duckdb" else []
    return [f"DROP INDEX {name}" for (name,) in found]


def test_an_emptied_dimension_does_not_give_old_facts_to_other_members(duck):
    merging_club(duck)
    duck.execute("DELETE FROM dim_member")
    assert_refused(duck, GROUP, "has been emptied", contents(duck))
    duck.execute("DELETE FROM fact_visit")
    duck.update(GROUP, day(10))
    assert duck.rows(TOWNS.format("dim_member")) == [(10, "Ghent"), (11, "Liège")]


def test_a_sql_table_replaces_only_its_own_table(warehouse):
    open_club(warehouse)
    warehouse.execute("CREATE TABLE visits_now (note VARCHAR(9))")
    warehouse.fill("visits_now", [("precious",)])
    before = contents(warehouse)
    warehouse.refused(GROUP, day(1), match="would overwrite")
    assert contents(warehouse) == before

    warehouse.update(GROUP, day(2), {"adopt_tables": "visits_now"})
    lose_ledger(warehouse)  # It is then known by its rows.
    warehouse.update(GROUP, day(3))
    assert warehouse.value("SELECT SUM(minutes) FROM visits_now") == 75


def test_an_old_delivery_changes_nothing_or_is_refused(warehouse):
    open_club(warehouse).update(GROUP, day(1))
    warehouse.update(GROUP, day(10))
    before = contents(warehouse)
    warehouse.update(GROUP, day(5))
    deliver_members(warehouse, {1: "Namur", 2: "Liège"})
    warehouse.refused(GROUP, day(5), match="sat_member.*before that of its newest load, 2024-01-10")
    assert contents(warehouse) == before


@pytest.mark.parametrize("engine", ["duckdb", "postgresql", "mariadb"])
def test_a_lost_ledger_does_not_double_an_appended_batch(warehouse_on, engine):
    warehouse = open_club(warehouse_on(engine))
    warehouse.write("models/club.dm.yaml", club.MART.replace("replace", "append"))
    warehouse.update(GROUP, day(1))
    lose_ledger(warehouse)
    warehouse.refused(GROUP, day(2), match="does not know its last batch")
    assert warehouse.value("SELECT SUM(minutes) FROM fact_visit") == 75
    warehouse.update(GROUP, day(3), {"adopt_tables": "fact_visit"})
    warehouse.update(GROUP, day(4))
    assert warehouse.value("SELECT SUM(minutes) FROM fact_visit") == 150
