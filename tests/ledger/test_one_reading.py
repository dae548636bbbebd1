"""A feed's tables see the same rows, whatever happens to its source while they load."""

import pytest

from support.small_vault import MODEL, TABLES, small_vault, values
from support.warehouse import day
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.run.entries import Entry

ORPHANS = "SELECT COUNT(*) FROM sat_t WHERE t_hk NOT IN (SELECT t_hk FROM hub_t)"
MOVE = ["INSERT INTO src VALUES (3, 'c')", "UPDATE src SET v = 'moved' WHERE id = 1"]
SOURCES = {
    "table": None,
    "query": {"kind": "query", "connection": "Vault", "sql": "SELECT id, v FROM src"},
    "view": {"connection": "Vault", "table": "seen"},
}


def with_source(warehouse, source=None):
    warehouse.execute("CREATE TABLE src (id BIGINT, v VARCHAR(9))")
    warehouse.fill("src", [(1, "a"), (2, "b")])
    warehouse.execute("CREATE VIEW seen AS SELECT * FROM src")
    small_vault(warehouse, source)
    return warehouse


@pytest.fixture
def after_the_hub(monkeypatch):
    """Have something happen once, when the hub has committed."""
    due, committed = [], Entry.committed

    def then(entry):
        committed(entry)
        while due and entry.script.table == "hub_t":
            due.pop()()

    monkeypatch.setattr(Entry, "committed", then)
    return due.append


@pytest.mark.parametrize("source", SOURCES)
def test_a_source_that_moves_is_read_as_it_was(warehouse, after_the_hub, source):
    if warehouse.engine == "duckdb":
        pytest.skip("No other program can write to the file meanwhile.")
    with_source(warehouse, SOURCES[source])
    after_the_hub(lambda: warehouse.execute(*MOVE))
    result = warehouse.update(MODEL, day(1))
    assert [(table.name, table.read) for table in result.tables] == [("hub_t", 2), ("sat_t", 2)]
    assert (values(warehouse), warehouse.value(ORPHANS)) == (["a", "b"], 0)

    warehouse.update(MODEL, day(2))
    assert values(warehouse) == ["a", "moved", "b", "c"]
    assert warehouse.tables() == {"src", "seen", "hub_t", "sat_t", "vaultflow_rejects"}


def test_a_table_is_copied_only_where_it_cannot_be_held(warehouse):
    (model,) = with_source(warehouse).plan(MODEL)
    assert any(script.feeds for script in model.scripts) == (warehouse.engine == "mariadb")


def test_a_query_that_gives_other_rows_each_time_is_run_once(duck):
    query = "SELECT CAST(random() * 1e12 AS BIGINT) + 1 AS id, 'a' AS v FROM range(5)"
    small_vault(duck, {"kind": "query", "connection": "Vault", "sql": query})
    duck.update(MODEL, day(1))
    assert values(duck) == ["a"] * 5


def test_a_feed_that_asks_its_own_hub_is_read_before_the_hub_loads(duck):
    with_source(duck).update(MODEL, day(1))
    query = "SELECT id, v FROM src WHERE id > (SELECT MAX(id) FROM hub_t)"
    small_vault(duck, {"kind": "query", "connection": "Vault", "sql": query})
    duck.execute(*MOVE)
    duck.update(MODEL, day(2))
    assert values(duck) == ["a", "b", "c"]


def test_a_truncated_source_fails_the_tables_that_would_read_it_otherwise(
    warehouse_on, after_the_hub
):
    warehouse = with_source(warehouse_on("postgresql"))
    after_the_hub(lambda: warehouse.execute("TRUNCATE src", *MOVE))
    warehouse.refused(MODEL, day(1), match="cannot be read again as hub_t read it")
    assert warehouse.value("SELECT COUNT(*) FROM sat_t") == 0


def with_file(warehouse):
    small_vault(warehouse, {"kind": "csv", "file": "t.csv"})
    warehouse.write("t.csv", "id,v\n1,a\n2,b\n")
    return lambda: warehouse.write("t.csv", "id,v\n1,moved\n2,b\n3,c\n")


def test_a_file_is_read_once_for_all_models(warehouse, after_the_hub):
    after_the_hub(with_file(warehouse))
    hub, satellite = TABLES.splitlines()[1:]
    warehouse.write(MODEL, f"tables:\n{hub}")
    linked = f"  hub_t: {{kind: linked, target: hub_t, model: {MODEL}}}"
    warehouse.write("w.dv.yaml", f"tables:\n{linked}\n{satellite}")
    warehouse.options(groups={"both": "*.dv.yaml"})
    warehouse.update("both", day(1))
    assert (values(warehouse), warehouse.value(ORPHANS)) == (["a", "b"], 0)
    assert warehouse.tables() == {"hub_t", "sat_t", "vaultflow_rejects"}


def test_a_file_is_read_once_for_all_tries(duck, after_the_hub, monkeypatch):
    deliver_again, begin = with_file(duck), Entry.begin

    def deadlock(entry):
        monkeypatch.setattr(Entry, "begin", begin)
        raise DatabaseError("deadlock").as_transient()

    after_the_hub(deliver_again)
    after_the_hub(lambda: monkeypatch.setattr(Entry, "begin", deadlock))
    duck.update(MODEL, day(1))
    assert (values(duck), duck.value(ORPHANS)) == (["a", "b"], 0)


@pytest.mark.skipping
def test_a_retry_loads_the_tables_of_a_feed_together(warehouse):
    deliver_again = with_file(warehouse)
    warehouse.write("t.csv", "id,v\n1,a\n1,b\n")
    first = warehouse.refused(MODEL, day(1), match="sat_t")
    second = warehouse.refused(MODEL, match="sat_t", retry_of=first.id)
    assert second.table("hub_t").counts == first.table("hub_t").counts

    deliver_again()
    assert warehouse.update(MODEL, retry_of=second.id).load_date == day(1)
    assert (values(warehouse), warehouse.value(ORPHANS)) == (["moved", "b", "c"], 0)


def test_a_retry_does_not_mistake_a_model_for_its_namesake(duck):
    for name, key in {"a": "1", "b": "oops"}.items():
        feed = f"source: {{kind: csv, file: {name}.csv}}\nfields: {{id: integer}}"
        duck.write(f"feeds/{name}.yaml", feed)
        duck.write(
            f"{name}/raw.dv.yaml", f"tables: {{hub_t: {{kind: hub, keys: id, feeds: {name}}}}}"
        )
        duck.write(f"{name}.csv", f"id\n{key}\n")
    duck.options(groups={"both": ["a/raw.dv.yaml", "b/raw.dv.yaml"]})
    failed = duck.refused("both", day(1), match="oops")
    duck.write("b.csv", "id\n2\n")
    duck.update("both", retry_of=failed.id)
    assert duck.value("SELECT COUNT(*) FROM hub_t WHERE id > 0") == 2
