"""No load takes the place of its own input, a feed's source or another model's table."""

import pytest

from support.warehouse import day

VAULT = """tables:
  hub_c: {kind: hub, keys: id, feeds: c}
  sat_c: {kind: satellite, parent: hub_c, feed: c, status: sts_c}
"""
CARELESS = {"abort_on_model_check_failures": False}


@pytest.fixture
def shop(warehouse):
    warehouse.execute("CREATE TABLE people (id TEXT, n INT)", "INSERT INTO people VALUES ('A', 7)")
    source = "source: {connection: Vault, table: people}"
    warehouse.write(
        "feeds/c.yaml", f"{source}\nfields: {{id: string(9), n: integer}}\nfull_snapshot: true"
    )
    warehouse.write("v.dv.yaml", VAULT)
    return warehouse


def sql_table(shop, name, sql="SELECT 1 AS one", file="b.bv.yaml"):
    shop.write(file, f'tables:\n  {name}: {{sql: "{sql}", materialization: table}}')


def fact(shop, name, sql, mode="replace", settings=""):
    members = "{kind: dimension, source: SELECT 'A' AS id, natural_keys: id}"
    columns = "roles: [{dimension: dim, column: id}], measures: n"
    table = f'{{kind: fact, source: "{sql}", write_mode: {mode}, {columns}}}'
    shop.write("m.dm.yaml", f"{settings}\ntables:\n  dim: {members}\n  {name}: {table}")


@pytest.mark.parametrize("name", ["sat_c", "STS_C"])
def test_a_sql_table_leaves_a_vault_alone_that_is_not_in_the_run(shop, name):
    shop.update("v.dv.yaml", day(1))
    before = shop.rows(f"SELECT * FROM {name.lower()}")
    sql_table(shop, name)
    shop.refused("b.bv.yaml", settings=CARELESS, match="holds satellite 'sat_c' of v.dv.yaml")
    assert shop.rows(f"SELECT * FROM {name.lower()}") == before


def test_a_sql_table_leaves_a_feeds_source_alone(shop):
    sql_table(shop, "people")
    shop.refused("b.bv.yaml", match="the source of feed 'c'")
    assert shop.rows("SELECT * FROM people") == [("A", 7)]


def test_a_feed_may_say_that_it_reads_what_the_warehouse_builds(duck):
    sql_table(duck, "pairs", "SELECT 'A' AS id")
    feed = "source: {connection: Vault, table: pairs}\nfields: {id: string}\nreads_warehouse: true"
    duck.write("feeds/c.yaml", feed)
    duck.write("v.dv.yaml", "tables: {hub_c: {kind: hub, keys: id, feeds: c}}")
    duck.update("b.bv.yaml")
    duck.update("v.dv.yaml")
    assert duck.rows("SELECT id FROM hub_c WHERE record_source = 'c'") == [("A",)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM sales",
        "SELECT * FROM {schema}.SALES",
        "WITH sales AS (SELECT * FROM sales) SELECT * FROM sales",
        "SELECT * FROM people WHERE id NOT IN (SELECT id FROM sales)",
    ],
)
def test_a_fact_does_not_replace_its_own_source(shop, sql):
    shop.execute("CREATE TABLE sales AS SELECT id, n, 1 AS more FROM people")
    fact(shop, "sales", sql.format(schema=shop.schema()))
    shop.refused("m.dm.yaml", match="would overwrite 'sales', which is its own source")
    assert shop.rows("SELECT * FROM sales") == [("A", 7, 1)]


def test_a_second_connection_to_the_target_is_seen_through(shop, monkeypatch):
    monkeypatch.setenv("VAULTFLOW_CONNECTION_TWIN", shop.urls["Vault"])
    shop.execute("CREATE TABLE sales AS SELECT * FROM people")
    fact(shop, "sales", "SELECT * FROM sales", settings="settings: {source: Twin}")
    shop.refused("m.dm.yaml", match="its own source")


def test_a_table_may_share_its_sources_name_in_another_schema_or_database(duck):
    duck.execute("CREATE TABLE sales AS SELECT 'A' AS id, 7 AS n")
    duck.execute("CREATE TABLE sales AS SELECT 'B' AS id, 8 AS n", on="CRM")
    fact(duck, "sales", "SELECT * FROM main.sales", settings="settings: {schema_name: dw}")
    duck.update("m.dm.yaml")
    fact(duck, "sales", "SELECT * FROM sales", settings="settings: {source: CRM}")
    duck.update("m.dm.yaml")
    assert duck.rows("SELECT * FROM dw.sales UNION ALL SELECT * FROM main.sales") == [
        ("A", 7),
        ("B", 8),
    ]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM src WHERE n > (SELECT MAX(n) FROM f)",
        "WITH m AS (SELECT COALESCE(MAX(n), 0) AS t FROM f) SELECT id, n FROM src, m WHERE n > t",
    ],
)
def test_a_fact_that_keeps_its_rows_may_ask_which_it_has(duck, sql):
    duck.execute("CREATE TABLE src AS SELECT 'A' AS id, 7 AS n")
    fact(duck, "f", "SELECT * FROM src", "append")
    duck.update("m.dm.yaml", day(1))
    duck.execute("INSERT INTO src VALUES ('B', 8)")
    fact(duck, "f", sql, "append")
    duck.update("m.dm.yaml", day(2))
    assert duck.value("SELECT SUM(n) FROM f") == 15


def test_two_models_of_a_project_do_not_take_turns_in_one_table(duck):
    duck.options(groups={"one": "a.bv.yaml", "two": "b.bv.yaml"})
    sql_table(duck, "t", "SELECT 1 AS n", "a.bv.yaml")
    sql_table(duck, "t", "SELECT 2 AS n", "draft.bv.yaml")
    sql_table(duck, "t", "SELECT 1 AS n")
    duck.update("one")
    duck.refused("draft.bv.yaml", match="holds SQL table 't' of a.bv.yaml")
    assert duck.rows("SELECT * FROM t") == [(1,)]


@pytest.mark.parametrize("name", ["vaultflow_rejects", "dv_orphan_quarantine", "dv_load_cycle"])
def test_vaultflows_own_tables_are_taken(duck, name):
    duck.write("feeds/c.yaml", "source: {kind: csv, file: c.csv}\nfields: {id: string}")
    duck.write(
        "v.dv.yaml", "settings: {load_cycle: {}}\ntables: {hub_c: {kind: hub, keys: id, feeds: c}}"
    )
    sql_table(duck, name)
    duck.refused("b.bv.yaml", match="vaultflow's own")


def test_a_reference_table_leaves_a_users_table_of_its_name_alone(shop):
    shop.execute("CREATE TABLE codes (id TEXT, n INT)", "INSERT INTO codes VALUES ('Z', 1)")
    shop.write(
        "r.dv.yaml", "tables: {codes: {kind: reference, keys: id, attributes: [n], feeds: c}}"
    )
    shop.refused("r.dv.yaml", match="rows that no vault loaded")
    assert shop.rows("SELECT * FROM codes") == [("Z", 1)]


def test_satellites_with_other_attributes_do_not_share_a_table(shop):
    shop.write("w.dv.yaml", VAULT.replace("status: sts_c", "attributes: []"))
    shop.options(groups={"all": "*.dv.yaml"})
    shop.refused("all", match="holds satellite 'sat_c' of")
