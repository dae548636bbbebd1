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


@pytest.mark.parametrize("lost", ["1 = 1", "dim_key <> 0", "dim_key = 2"])
def test_a_dimension_that_lost_rows_does_not_give_old_facts_to_other_members(duck, lost):
    merging_club(duck)
    duck.execute(f"DELETE FROM dim_member WHERE {lost}")
    assert_refused(duck, GROUP, "would stand for other members", contents(duck))
    duck.execute("DELETE FROM fact_visit")
    duck.update(GROUP, day(10))
    assert duck.rows(TOWNS.format("dim_member")) == [(10, "Ghent"), (11, "Liège")]


SALES = """tables:
  dim_shop:
    {kind: dimension, source: SELECT shop FROM sales, natural_keys: shop, surrogate: generated}
  dim_flag: {kind: junk_dimension, fields: flag, source: {kind: fact, fact: fact_sale}}
  fact_sale:
    {kind: fact, grain: A sale, source: SELECT * FROM sales, write_mode: merge, merge_key: sale,
     roles: [dim_shop], junk_roles: [dim_flag], degenerates: sale, measures: amount}
"""


def selling(warehouse, text=SALES):
    warehouse.execute(
        "CREATE TABLE sales (sale BIGINT, shop BIGINT, flag VARCHAR(1), amount BIGINT)"
    )
    warehouse.write("s.dm.yaml", text)

    def sell(number, *rows, **more):
        warehouse.fill("sales", rows)
        warehouse.update("s.dm.yaml", day(number), **more)
        return warehouse.value("SELECT SUM(amount) FROM fact_sale")

    return sell


def test_keys_that_were_handed_out_again_without_the_fact_are_noticed(warehouse):
    sell = selling(warehouse)
    sell(1, (1, 5, "y", 10))
    warehouse.execute("DELETE FROM dim_shop", "UPDATE dim_flag SET flag = 'n'")
    sell(2, (2, 4, "y", 10), (3, 5, "y", 10), selected_table_names=["dim_shop"])
    refused = warehouse.refused("s.dm.yaml", day(3), match="would stand for other members")
    assert all(column in refused.note for column in ("'shop_key'", "'flag_key'"))


def test_a_shift_among_many_members_is_noticed(duck):
    sell = selling(duck)
    duck.execute("INSERT INTO sales SELECT range, range, 'y', 1 FROM range(5000)")
    duck.update("s.dm.yaml", day(1))
    assert sell(2, (1, 1, "y", 2)) == 5001
    duck.execute("UPDATE dim_shop SET shop = shop + 1 WHERE dim_key BETWEEN 2000 AND 2010")
    duck.refused("s.dm.yaml", day(3), match="would stand for other members")


APPENDED = SALES.replace("merge, merge_key: sale", "append")


def test_an_appended_batch_is_known_only_while_the_table_is_as_it_was_left(duck):
    sell = selling(duck, APPENDED)
    sell(1, (1, 5, "y", 10))
    duck.execute("CREATE TABLE backup AS SELECT * FROM vaultflow_loads")
    assert [sell(2, (2, 5, "y", 100)) for _ in range(2)] == [110, 110]
    duck.execute("DELETE FROM fact_sale WHERE sale = 2")
    assert sell(3, (2, 5, "y", 100)) == 110
    duck.execute("DELETE FROM vaultflow_loads", "INSERT INTO vaultflow_loads SELECT * FROM backup")
    duck.refused("s.dm.yaml", day(4), match="does not know its last batch")


def test_two_models_that_append_to_one_fact_each_know_their_batch(duck):
    selling(duck, APPENDED)(1, (1, 5, "y", 10))
    duck.execute("CREATE TABLE web AS SELECT 2 AS sale, 5 AS shop, 'y' AS flag, 100 AS amount")
    duck.write("w.dm.yaml", APPENDED.replace("* FROM sales", "* FROM web"))
    for number, model in enumerate(["w", "s", "w"], 2):
        duck.update(f"{model}.dm.yaml", day(number))
    assert duck.value("SELECT SUM(amount) FROM fact_sale") == 110


def test_a_salt_stays_out_of_the_ledger_and_still_may_not_change(duck):
    duck.write("s.csv", "room,seat,guest\n1,2,Ann\n")
    seats(duck, "hashing: {prefix: pepper}")
    duck.update(MODEL, day(1))
    assert "pepper" not in str(duck.rows("SELECT * FROM vaultflow_loads"))
    seats(duck, "hashing: {prefix: paprika}")
    duck.refused(MODEL, day(2), match="hash keys are not")


def test_a_source_that_lags_may_add_keys_to_a_hub_that_it_shares(duck):
    for name, number, key in [("a", 1, 1), ("b", 3, 2), ("a", 2, 3)]:
        feed = f"source: {{kind: csv, file: {name}.csv}}\nfields: {{id: integer}}"
        duck.write(f"feeds/{name}.yaml", feed)
        duck.write(f"{name}.csv", f"id\n{key}\n")
        duck.write(f"{name}.dv.yaml", f"tables: {{hub_t: {{kind: hub, keys: id, feeds: {name}}}}}")
        duck.update(f"{name}.dv.yaml", day(number))
    assert duck.value("SELECT COUNT(*) FROM hub_t WHERE id > 0") == 3


def test_a_night_that_was_deleted_by_hand_can_be_loaded_again_once_adopted(duck):
    seated(duck)
    duck.update(MODEL, day(5))
    duck.execute("DELETE FROM sat_seat WHERE guest = 'Bob'")
    duck.refused(MODEL, day(2), match="before that of its newest load")
    assert duck.update(MODEL, day(2), {"adopt_tables": "*"}).table("sat_seat").written == 1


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
