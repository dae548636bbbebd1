from datetime import datetime

import pytest
from dimensional.stars import END, MODEL, START, columns, counts, dimension, month, role, said

from support.warehouse import bag

JAN, FEB, MAR, APR, MAY = map(month, range(1, 6))
HISTORY = """SELECT city, date_from, date_to, is_current FROM d_customer WHERE id IS NOT NULL
    ORDER BY id, version"""


@pytest.fixture
def load(warehouse):
    """Replace the rows of the customers' source, and update."""
    warehouse.execute("CREATE TABLE src_customer (id INTEGER, city TEXT, moved TIMESTAMP)")

    def run(rows, date=MAY):
        warehouse.fill("src_customer", rows)
        return counts(warehouse.update(MODEL, date), "d_customer")

    return run


def customers(warehouse, policy, sql=None, config=None, **elements):
    own = dimension("d_customer", ["id"], sql, attributes={"city": policy}, **elements)
    warehouse.model(MODEL, own, config=config)


def written(counters):
    return {name: counters[name] for name in ("inserted", "updated") if name in counters}


def test_a_batch_of_several_versions_is_ordered_by_its_effective_date(warehouse, load):
    customers(warehouse, "TYPE2", effectiveDateSourceField="moved")
    batch = [(1, "Bern", MAR), (1, "Rome", JAN), (1, "Oslo", FEB), (1, "Bern", APR)]
    history = [("Rome", JAN, FEB, False), ("Oslo", FEB, MAR, False), ("Bern", MAR, END, True)]
    load(batch)
    assert warehouse.rows(HISTORY) == history
    assert written(load(batch)) == {}
    assert load([(1, "Rome", JAN)]) == {"read": 1, "late": 1}
    assert load([(1, "Kiev", FEB), (1, "Bern", APR)]) == {"read": 2, "late": 1, "rejected": 1}
    assert warehouse.rows(HISTORY) == history
    assert written(load([(1, "Lima", MAR), (1, "Lima", APR)])) == {"updated": 1}
    assert warehouse.rows(HISTORY) == [*history[:2], ("Lima", MAR, END, True)]


def test_a_null_effective_date_fails_the_table(warehouse, load):
    customers(warehouse, "TYPE2", effectiveDateSourceField="moved")
    warehouse.fill("src_customer", [(1, "Rome", JAN), (2, "Oslo", None)])
    warehouse.refused(MODEL, match="(?s)moved that is NULL.*id = 2")
    assert warehouse.rows("SELECT * FROM d_customer") == []


def test_the_newest_load_date_decides_without_an_effective_date(warehouse, load):
    customers(warehouse, "TYPE2", "SELECT id, city, moved AS load_dt FROM src_customer")
    assert load([(1, "Rome", JAN), (1, "Bern", MAR), (1, "Zug", None)])["superseded"] == 2
    assert warehouse.rows(HISTORY) == [("Bern", MAY, END, True)]


def test_a_change_before_the_open_version_is_refused(warehouse, load):
    customers(warehouse, "TYPE2")
    load([(1, "Rome", None)], MAR)
    assert written(load([(1, "Rome", None)], FEB)) == {}
    warehouse.fill("src_customer", [(1, "Oslo", None)])
    warehouse.refused(MODEL, FEB, match="before their open version starts")


def test_closing_keeps_the_load_date_and_stale_flags_are_cleared(warehouse, load):
    customers(warehouse, "TYPE2")
    load([(1, "Rome", None)], JAN)
    load([(1, "ROME", None)], FEB)
    warehouse.execute("UPDATE d_customer SET is_current = TRUE")
    load([(1, None, None)], MAR)
    query = "SELECT dim_key, id, city, is_current, load_dt FROM d_customer ORDER BY dim_key"
    assert warehouse.rows(query) == [
        (0, None, None, True, JAN),
        (1, 1, "Rome", False, JAN),
        (2, 1, "ROME", False, FEB),
        (3, 1, None, True, MAR),
    ]


def test_null_keys_are_skipped_and_partly_null_keys_match(warehouse, load):
    warehouse.model(MODEL, dimension("d_customer", ["id", "city"], attributes={"moved": "TYPE1"}))
    for date in (JAN, FEB, MAR):
        assert load([(None, None, date), (1, None, date), (None, "Rome", date)])["rejected"] == 1
    rows = warehouse.bag("SELECT id, city, moved FROM d_customer")
    assert rows == bag([(1, None, MAR), (None, "Rome", MAR)])


def test_a_previous_value_is_kept_in_the_open_row(warehouse, load):
    customers(warehouse, "TYPE3_PREVIOUS")
    seen = []
    for number, city in enumerate(["Rome", "Oslo", "Oslo", "Bern"], 1):
        load([(1, city, None)], month(number))
        seen += warehouse.rows("SELECT city, city_prev FROM d_customer WHERE id = 1")
    assert seen == [("Rome", None), ("Oslo", "Rome"), ("Oslo", "Rome"), ("Bern", "Oslo")]
    assert warehouse.rows(HISTORY) == [("Bern", START, END, True)]


def test_a_hybrid_punches_through_and_takes_effect_at_the_sources_load_date(warehouse, load):
    attributes = {
        "city": "TYPE2",
        "city_now": {"sourceFieldName": "city", "scdUpdatePolicy": "TYPE1_PUNCH_THROUGH"},
    }
    sql = "SELECT id, city, moved AS load_dt FROM src_customer"
    own = dimension("d_customer", ["id"], sql, attributes=attributes)
    warehouse.model(MODEL, own, config={"storeLoadCycleId": True})
    for row in [(1, "Rome", JAN), (1, "Oslo", FEB), (1, "Bern", MAR)]:
        load([row])
    query = """SELECT city, city_now, date_from, load_dt, load_cycle_id FROM d_customer
        WHERE id = 1 ORDER BY version"""
    assert warehouse.rows(query) == [
        ("Rome", "Bern", START, MAY, 3),
        ("Oslo", "Bern", FEB, MAY, 3),
        ("Bern", "Bern", MAR, MAY, 3),
    ]


@pytest.mark.parametrize(("mode", "kept"), [("OVERWRITE", FEB), ("SKIP_UNCHANGED", JAN)])
def test_type_1_stores_the_sources_load_date(warehouse, load, mode, kept):
    sql = "SELECT id, city, moved AS load_dt FROM src_customer"
    customers(warehouse, "TYPE1", sql, type1UpdateMode=mode)
    load([(1, "Rome", JAN), (2, "Oslo", JAN)])
    load([(1, "Rome", FEB), (2, "Bern", FEB)])
    assert warehouse.bag("SELECT * FROM d_customer") == bag([(1, "Rome", kept), (2, "Bern", FEB)])


def test_type_1_without_a_load_date_stamps_only_real_changes(warehouse, load):
    customers(warehouse, "TYPE1")
    assert "has no load_dt" in said(warehouse.check(MODEL), errors=False)
    load([(1, "Rome", None), (2, "Oslo", None)], JAN)
    load([(1, "Rome", None), (2, "Oslo ", None)], FEB)
    assert warehouse.bag("SELECT * FROM d_customer") == bag([(1, "Rome", JAN), (2, "Oslo ", FEB)])


@pytest.mark.parametrize(
    ("strategy", "keys"),
    [("USE_SOURCE_FIELD", ["?", "h1", "h2", "h3"]), ("TABLE_MAXIMUM", [0, 1, 2, 3])],
)
def test_a_surrogate_that_is_added_is_filled_in_stored_rows(warehouse, load, strategy, keys):
    sql = "SELECT *, 'h' || CAST(id AS TEXT) AS hk FROM src_customer"
    customers(warehouse, "TYPE1", sql)
    load([(2, "Oslo", None), (1, "Rome", None)])
    customers(warehouse, "TYPE1", sql, surrogateKeyStrategy=strategy, surrogateKeyField="hk")
    load([(3, "Bern", None), (2, "Oslo", None), (1, "Rome", None)])
    rows = warehouse.rows("SELECT hk FROM d_customer ORDER BY id NULLS FIRST")
    assert [key for (key,) in rows] == keys


@pytest.mark.parametrize(
    ("key", "problem"), [("NULLIF(id, 2)", "rows have no hk"), ("7", "share one dim_key")]
)
def test_a_copied_surrogate_must_name_one_member(warehouse, load, key, problem):
    sql = f"SELECT *, {key} AS hk FROM src_customer"
    copied = {"surrogateKeyStrategy": "USE_SOURCE_FIELD", "surrogateKeySourceField": "hk"}
    customers(warehouse, "TYPE2", sql, **copied)
    warehouse.fill("src_customer", [(1, "Rome", None), (2, "Oslo", None)])
    warehouse.refused(MODEL, match=problem)
    assert warehouse.rows("SELECT * FROM d_customer") == []


def test_a_binary_surrogate_has_zero_bytes_for_its_unknown_row(warehouse):
    warehouse.execute("CREATE TABLE src_customer (id INTEGER, city TEXT, dim_key BYTEA)")
    warehouse.fill("src_customer", [(1, "Rome", b"\x01" * 16), (-1, "ghost", bytes(16))])
    customers(warehouse, "TYPE2", surrogateKeyStrategy="USE_SOURCE_FIELD")
    assert counts(warehouse.update(MODEL), "d_customer")["rejected"] == 1
    rows = warehouse.bag("SELECT dim_key, id FROM d_customer")
    assert rows == bag([(bytes(16), None), (b"\x01" * 16, 1)])


def test_a_type_1_table_can_become_type_2(warehouse, load):
    customers(warehouse, "TYPE1")
    load([(1, "Rome", None), (2, "Oslo", None)], JAN)
    customers(warehouse, "TYPE2")
    load([(1, "Bern", None)], FEB)
    assert warehouse.rows(HISTORY) == [
        ("Rome", START, FEB, False),
        ("Bern", FEB, END, True),
        ("Oslo", START, END, True),
    ]
    assert warehouse.value("SELECT COUNT(DISTINCT dim_key) FROM d_customer") == 4


def test_a_table_of_hops_making_is_continued_as_it_is(warehouse, load):
    warehouse.execute(
        """CREATE TABLE d_customer (dim_key INTEGER, id INTEGER, version INTEGER,
        date_from TIMESTAMP, date_to TIMESTAMP, is_current CHAR(1), city TEXT, load_dt TIMESTAMP)"""
    )
    warehouse.fill("d_customer", [(7, 1, 1, JAN, END, "Y", "Rome", JAN)])
    customers(warehouse, "TYPE2")
    warehouse.fill("src_customer", [(1, "Oslo", None)])
    warehouse.update(MODEL, FEB, {"fail_if_ddl_needed": True})
    rows = warehouse.bag("SELECT dim_key, is_current FROM d_customer")
    assert rows == bag([(0, "Y"), (7, "N"), (8, "Y")])


def test_outriggers_are_copied_or_looked_up(warehouse, load):
    keys = [role("d_city", "city_key"), role("d_city", "home_key"), role("d_team", "team_key")]
    sql = "SELECT id, city, 2 AS home_key FROM src_customer"
    cities = "SELECT 'Oslo' AS city UNION ALL SELECT 'Rome'"
    warehouse.model(
        MODEL,
        dimension("d_customer", ["id"], sql, scdType="TYPE2", outriggers={"outrigger": keys}),
        dimension("d_city", ["city"], cities, surrogateKeyStrategy="SEQUENCE"),
        dimension("d_team", ["team"], "SELECT 'red' AS team"),
    )
    assert "'team_key' of dimension 'd_customer' is never" in said(
        warehouse.check(MODEL), errors=False
    )
    load([(1, "Oslo", None), (2, "Bern", None)], JAN)
    load([(1, "Rome", None), (2, "Bern", None)], FEB)
    query = "SELECT id, version, city_key, home_key, team_key FROM d_customer WHERE id > 0"
    assert warehouse.bag(query) == bag([(1, 1, 1, 2, None), (1, 2, 2, 2, None), (2, 1, 0, 2, None)])
    assert columns(warehouse, "d_customer")["city_key"] == "bigint"


def test_an_incremental_dimension_continues_from_its_members_not_its_unknown_row(warehouse, load):
    sql = "SELECT id, city, moved AS load_dt FROM src_customer WHERE moved > '${DM_LOAD_FROM}'"
    strategy = {"strategy": "INCREMENTAL", "baseline_column": "load_dt"}
    customers(warehouse, "TYPE1", sql, load_strategy=strategy, surrogateKeyStrategy="SEQUENCE")
    first = (1, "Rome", datetime(2024, 1, 1, 0, 0, 0, 500))
    load([first])
    assert load([first, (2, "Oslo", FEB)]) == {"read": 1, "inserted": 1}
