"""Loads that would lose most of a table, or block the later ones, and how to say they are meant."""

from datetime import datetime, timedelta

import pytest
from dimensional.stars import YAML_MODEL, counts, month, said, write_yaml

from support.warehouse import bag

ONE = {"kind": "dimension", "source": "SELECT 1 AS one", "natural_keys": "one"}
ROLES = [{"dimension": "dim_one", "column": "one"}]
FACT = {"kind": "fact", "roles": ROLES, "degenerates": ["id", "since"], "measures": "n"}
LOSING = {
    "replace": FACT | {"write_mode": "replace"},
    "merge": FACT | {"write_mode": "merge", "merge_key": "one"},
    "bridge": {
        "kind": "bridge",
        "write_mode": "replace",
        "keys": [*ROLES, {"dimension": "dim_one", "column": "id"}],
        "weight": "n",
    },
    "snapshot": FACT
    | {"kind": "accumulating_snapshot", "write_mode": "replace", "grain_keys": "id"}
    | {"degenerates": []},
}
MEMBERS = {"kind": "dimension", "natural_keys": "id"}
STAMPED = {"source": "SELECT id, n, since AS load_dt FROM src"}
INCREMENTAL = {
    "source": "SELECT * FROM src WHERE since >= TIMESTAMP '${DM_LOAD_FROM}'",
    "strategy": {"kind": "incremental", "baseline_column": "since"},
}
DATED = {
    "effective date": MEMBERS | {"attributes": {"n": "version"}, "effective_field": "since"},
    "hybrid's load date": MEMBERS | STAMPED | {"attributes": ["n"], "scd": "hybrid"},
    "type 1's load date": MEMBERS | STAMPED | {"attributes": ["n"]},
    "fact's baseline": FACT | INCREMENTAL | {"write_mode": "grow"},
    "dimension's baseline": MEMBERS | INCREMENTAL | {"attributes": ["n", "since"]},
}
TOO_MANY = "(?s)would take many rows out.*--allow-deletes.*max_deleted_share"


def start(warehouse, table):
    warehouse.execute("CREATE TABLE src (id INTEGER, n INTEGER, since TIMESTAMP, one INTEGER)")
    model(warehouse, table)


def model(warehouse, table, **keys):
    write_yaml(warehouse, dim_one=ONE, t={"source": "SELECT * FROM src"} | table | keys)


def deliver(warehouse, keys, n=1):
    warehouse.fill("src", [(key, n, month(1), 1) for key in keys])


def size(warehouse):
    return warehouse.value("SELECT COUNT(*) FROM t")


@pytest.mark.parametrize("kind", LOSING)
def test_a_load_may_correct_every_row_but_not_lose_most(warehouse, kind):
    start(warehouse, LOSING[kind])
    for n in (1, 2):
        deliver(warehouse, range(100), n)
        warehouse.update(YAML_MODEL)
    deliver(warehouse, range(49), 3)
    warehouse.refused(YAML_MODEL, match="rows to delete = 51, of = 100")
    assert warehouse.bag("SELECT n FROM t") == bag([[2]] * 100)
    warehouse.update(YAML_MODEL, allow_deletes=True)
    assert warehouse.bag("SELECT n FROM t") == bag([[3]] * 49)


def test_the_share_is_the_tables_own_and_a_few_rows_may_always_go(duck):
    start(duck, LOSING["replace"] | {"max_deleted_share": 0.1})
    deliver(duck, range(100))
    duck.update(YAML_MODEL)
    deliver(duck, range(80))
    duck.refused(YAML_MODEL, match=TOO_MANY)
    duck.options(tables={"t": {"max_deleted_share": 0.8}})
    for rows in (20, 1):
        deliver(duck, range(rows))
        duck.update(YAML_MODEL)
        assert size(duck) == rows


def test_other_keys_are_a_loss_to_a_snapshot_and_a_correction_to_a_bridge(duck):
    start(duck, {})
    source = {"source": "SELECT * FROM src"}
    write_yaml(duck, dim_one=ONE, t=LOSING["snapshot"] | source, b=LOSING["bridge"] | source)
    deliver(duck, range(30))
    duck.update(YAML_MODEL)
    deliver(duck, range(30, 60))
    duck.refused(YAML_MODEL, match=TOO_MANY, selected_table_names=["t"])
    duck.update(YAML_MODEL, selected_table_names=["b"])
    assert duck.value("SELECT MIN(id) FROM b") == 30


@pytest.mark.parametrize("kind", ["replace", "bridge"])
@pytest.mark.parametrize("way", [{"allow_empty": True}, {"max_deleted_share": 1}, {}])
def test_an_empty_source_passes_only_if_that_is_meant(duck, kind, way):
    start(duck, LOSING[kind])
    deliver(duck, range(30))
    duck.update(YAML_MODEL)
    deliver(duck, [])
    duck.refused(YAML_MODEL, match="source is empty")
    model(duck, LOSING[kind], **way)
    assert counts(duck.update(YAML_MODEL, allow_deletes=not way), "t")["deleted"] == 30


@pytest.mark.parametrize("kind", DATED)
def test_a_date_in_the_future_is_refused_unless_it_is_meant(warehouse, kind):
    start(warehouse, DATED[kind])
    warehouse.fill("src", [(1, 1, month(1), 1), (2, 2, datetime.now() + timedelta(days=30), 1)])
    warehouse.refused(YAML_MODEL, match="(?s)in the future.*id = 2.*max_days_ahead")
    assert size(warehouse) == 0
    warehouse.options(tables={"t": {"max_days_ahead": 31}})
    warehouse.update(YAML_MODEL)
    assert warehouse.bag("SELECT id, n FROM t WHERE id > 0") == bag([(1, 1), (2, 2)])


@pytest.mark.parametrize(
    ("kind", "problem"),
    [("effective date", "version starts in the future"), ("fact's baseline", "baseline is in")],
)
def test_a_stored_date_in_the_future_does_not_silently_keep_changes_out(duck, kind, problem):
    start(duck, DATED[kind] | {"max_days_ahead": 36_500})
    duck.fill("src", [(1, 1, datetime.now() + timedelta(days=9000), 1)])
    duck.update(YAML_MODEL)
    model(duck, DATED[kind])
    deliver(duck, [1], n=2)
    duck.refused(YAML_MODEL, match=problem)


def test_a_late_delivery_fails_but_a_members_older_history_is_only_kept(duck):
    start(duck, DATED["effective date"])
    duck.fill("src", [(1, 5, month(5), 1)])
    duck.update(YAML_MODEL)
    duck.fill("src", [(1, 1, month(1), 1)])
    duck.refused(YAML_MODEL, match="rejects 1 of 1 rows")
    duck.fill("src", [(1, n, month(n), 1) for n in (1, 2, 3, 6)])
    assert counts(duck.update(YAML_MODEL), "t")["rejected"] == 3
    assert duck.rows("SELECT n FROM t WHERE id = 1 ORDER BY version") == [(5,), (6,)]


def test_a_yaml_fact_must_name_its_mode(duck):
    start(duck, FACT)
    errors = said(duck.check(YAML_MODEL), errors=True)
    for line in ("replace", "grow", "merge\n    merge_key: [id, since]", "append"):
        assert f"    write_mode: {line}" in errors
    unchecked = {"abort_on_model_check_failures": False}
    duck.refused(YAML_MODEL, match="names no write_mode", settings=unchecked)
    duck.options(tables={"t": {"write_mode": "grow"}})
    deliver(duck, range(3))
    duck.update(YAML_MODEL)
    assert size(duck) == 3


@pytest.mark.parametrize(("earlier_rows", "amounts"), [("replace", [5, 11]), ("keep", [5, 10, 11])])
def test_an_incremental_merge_asks_what_a_keys_earlier_rows_are(warehouse, earlier_rows, amounts):
    merged = FACT | INCREMENTAL | {"write_mode": "merge", "merge_key": "id"}
    start(warehouse, merged)
    warehouse.fill("src", [(1, 10, month(1), 1), (2, 5, month(2), 1)])
    warehouse.update(YAML_MODEL)
    warehouse.fill("src", [(1, 11, month(3), 1), (2, 5, month(2), 1)])
    warehouse.refused(YAML_MODEL, match="(?s)lie before it.*n = 10.*earlier_rows: replace")
    warehouse.options(tables={"t": {"earlier_rows": earlier_rows}})
    for _ in range(2):
        warehouse.update(YAML_MODEL)
        assert warehouse.bag("SELECT n FROM t") == bag([n] for n in amounts)


@pytest.mark.parametrize("own", [LOSING["replace"], LOSING["bridge"], DATED["effective date"]])
def test_a_users_table_of_the_same_name_is_left_alone(duck, own):
    start(duck, own)
    deliver(duck, [1])
    duck.execute("CREATE TABLE t AS SELECT 'mine' AS note, 7 AS n")
    duck.refused(YAML_MODEL, match="(?s)has rows with other columns .note.*another table_name")
    assert duck.rows("SELECT * FROM t") == [("mine", 7)]
