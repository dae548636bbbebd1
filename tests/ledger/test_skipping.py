"""A table is skipped exactly when the ledger can vouch that its load would change nothing."""

import shutil

import pytest

from support import club
from support.club import GROUP, TABLES, contents, deliver_members, open_club, ran
from support.small_vault import MODEL, small_vault, values
from support.warehouse import day
from vaultflow.core.model.graph import parsed
from vaultflow.core.run import positions
from vaultflow.core.sql.determinism import is_deterministic

pytestmark = pytest.mark.skipping

MEMBER_TABLES = {"hub_member", "sat_member", "member_history", "dim_member", "fact_visit"}


def test_only_what_reads_a_change_is_loaded(warehouse):
    open_club(warehouse)
    assert ran(warehouse.update(GROUP, day(1))) == TABLES
    assert ran(warehouse.update(GROUP, day(2))) == set()

    deliver_members(warehouse, {1: "ghent", 2: "Liège"})
    assert ran(warehouse.update(GROUP, day(3))) == MEMBER_TABLES
    assert warehouse.value("SELECT COUNT(*) FROM dim_member WHERE member = 1") == 2

    # Its tables run and write nothing, so that those which read them are still skipped.
    deliver_members(warehouse, {1: "ghent"})
    assert ran(warehouse.update(GROUP, day(4))) == {"hub_member", "sat_member"}

    warehouse.execute("UPDATE visits SET minutes = 31 WHERE visit = 10")
    loaded = ran(warehouse.update(GROUP, day(5)))
    assert loaded == {"hub_visit", "sat_visit", "visits_now", "fact_visit"}
    assert warehouse.value("SELECT SUM(minutes) FROM fact_visit") == 76


def test_an_edit_by_hand_is_noticed_and_repaired(warehouse):
    open_club(warehouse).update(GROUP, day(1))
    before = contents(warehouse)
    warehouse.execute(
        "UPDATE member_history SET town = 'GHENT' WHERE member = 1",
        "DELETE FROM fact_visit",
        "UPDATE visits_now SET minutes = 75 - minutes",
    )
    assert {"member_history", "fact_visit", "visits_now"} <= ran(warehouse.update(GROUP, day(2)))
    assert contents(warehouse) == before


def test_a_changed_model_or_setting_is_loaded_and_a_moved_project_is_not(duck):
    open_club(duck).update(GROUP, day(1))
    duck.folder = shutil.move(duck.folder, duck.folder.with_name("elsewhere"))
    duck.write("models/club.dm.yaml", f"# A comment moves each line.\n{club.MART}")
    assert ran(duck.update(GROUP, day(2))) == set()

    duck.write("models/club.dv.yaml", club.VAULT.replace("[town]", "[town, plan]"))
    assert "sat_member" in ran(duck.update(GROUP, day(3)))
    assert duck.value("SELECT MAX(plan) FROM sat_member") == "LIÈGE"
    assert ran(duck.update(GROUP, day(4), {"skip_unchanged_tables": False})) == TABLES


def test_a_variable_in_a_template_counts(duck):
    open_club(duck)
    limited = club.BUSINESS.replace("WHERE s.load", "WHERE minutes > {{ var('LEAST') }} AND s.load")
    duck.write("models/club.bv.yaml", limited)
    for number, (least, count) in enumerate([("0", 2), ("40", 1)], 1):
        duck.update(GROUP, day(number), variables={"LEAST": least})
        assert duck.value("SELECT COUNT(*) FROM fact_visit") == count


@pytest.mark.parametrize("engine", ["duckdb", "postgresql"])
def test_sql_that_reads_the_clock_or_a_view_always_runs(warehouse_on, engine):
    warehouse = warehouse_on(engine)
    warehouse.execute(
        "CREATE TABLE src AS SELECT 1 AS id, 'a' AS v", "CREATE VIEW seen AS SELECT * FROM src"
    )
    queries = {
        "SELECT id, UPPER(v) AS v FROM src": set(),
        "SELECT id, v FROM seen": {"dim_t"},
        "SELECT id, v FROM src WHERE NOT EXISTS (SELECT 1 FROM vaultflow_runs)": {"dim_t"},
        "SELECT id, v FROM src WHERE CURRENT_DATE > DATE '2000-01-01'": {"dim_t"},
    }
    for number, (query, loaded) in enumerate(queries.items(), 1):
        dimension = f'{{kind: dimension, natural_keys: id, attributes: [v], source: "{query}"}}'
        warehouse.write("m.dm.yaml", f"tables: {{dim_t: {dimension}}}")
        warehouse.update("m.dm.yaml", day(2 * number))
        warehouse.update("m.dm.yaml", day(2 * number))
        assert ran(warehouse.update("m.dm.yaml", day(2 * number + 1))) == loaded, query


@pytest.mark.parametrize(
    ("dialect", "value"),
    [
        ("postgres", "now()"),
        ("postgres", "CAST('today' AS DATE)"),
        ("postgres", "age(born)"),
        ("postgres", "LOCALTIMESTAMP"),
        ("postgres", "CURRENT_USER"),
        ("postgres", "current_setting('my.limit')"),
        ("postgres", "nextval('numbers')"),
        ("postgres", "own.upper(v)"),
        ("postgres", "(SELECT 1 FROM t TABLESAMPLE SYSTEM (1))"),
        ("duckdb", "today()"),
        ("duckdb", "random()"),
        ("duckdb", "(SELECT 1 FROM read_csv('limits.csv'))"),
        ("mysql", "@limit"),
        ("mysql", "UTC_DATE"),
        ("mysql", "UNIX_TIMESTAMP()"),
        ("mysql", "NEXT VALUE FOR numbers"),
        ("trino", "uuid()"),
    ],
)
def test_a_query_with_more_inputs_than_its_tables_is_not_vouched_for(dialect, value):
    query = "SELECT {} AS v, SUM(n) FROM t WHERE a IN (1, 2) OR b LIKE 'x%' GROUP BY 1"
    assert is_deterministic(parsed(query.format("COALESCE(TRIM(v), 'none')"), dialect))
    assert not is_deterministic(parsed(query.format(value), dialect))


def test_rejects_are_counted_on_each_run(duck):
    duck.execute("CREATE TABLE src (id BIGINT, v TEXT)")
    duck.fill("src", [(1, "a"), (2, "b"), (None, "c")])
    small_vault(duck)
    for number in (1, 2):
        (model,) = duck.update(MODEL, day(number)).models
        assert [table.counts["rejected"] for table in model.tables] == [1, 1]


def test_a_small_delivery_does_not_scan_a_large_table(duck, monkeypatch):
    monkeypatch.setattr(positions, "_ALWAYS_SCANNED_ROWS", 0)
    duck.execute("CREATE TABLE src AS SELECT range AS id, 'a' AS v FROM range(1, 100)")
    small_vault(duck)
    duck.update(MODEL, day(1))
    duck.fill("src", [(1, "b")])
    duck.update(MODEL, day(2))
    # It has no stamp, so the load runs again, which costs less than the stamp would.
    assert "sat_t" in ran(duck.update(MODEL, day(3)))
    assert values(duck)[:3] == ["a", "b", "a"]
