"""`ref()`, `source()` and `var()` in a mart's SQL and a feed's query, and the order they give."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

from support.warehouse import day
from vaultflow.core.formats.resolve.queries import is_template
from vaultflow.core.model.graph import named_tables
from vaultflow.core.model.table_names import table_names


def write(warehouse, path, **keys):
    warehouse.write(path, json.dumps(keys))


def dimension(sql, **keys):
    return {"kind": "dimension", "source": sql, "natural_keys": "code", **keys}


def query_feed(warehouse, name, sql, **source):
    source = {"kind": "query", "connection": "Vault", "sql": sql, **source}
    write(warehouse, f"feeds/{name}.yaml", source=source, fields={"code": "string(9)"})


def teas(warehouse, **settings):
    query_feed(warehouse, "teas", "SELECT 'T1' AS code UNION ALL SELECT 'T2'")
    hub = {"kind": "hub", "keys": "code", "feeds": "teas", "table_name": "Order Hub"}
    write(warehouse, "raw.dv.yaml", settings=settings, tables={"hub_tea": hub})


def codes(warehouse, table):
    return sorted(
        code for (code,) in warehouse.rows(f"SELECT code FROM {table} WHERE code LIKE 'T_'")
    )


def test_a_mart_finds_its_tables_and_waits_for_them(warehouse):
    teas(warehouse, schema_name=f"{warehouse.schema()}_Raw")
    warehouse.execute("CREATE TABLE sold (code TEXT)", "INSERT INTO sold VALUES ('T2'), ('T3')")
    sold = {
        "sql": "SELECT t.code FROM {{ ref('dim_tea') }} t JOIN {{ source('till', 'SOLD') }} s"
        " ON s.code = t.code",
        "sources": [{"source": "till", "table": "Sold"}],
    }
    every = "SELECT code FROM {{ ref('hub_tea') }} WHERE code LIKE '{{ var('START') }}%'"
    tables = {"dim_sold": dimension(sold), "dim_tea": dimension(every)}
    write(warehouse, "star.dm.yaml", tables=tables)
    warehouse.options(variables={"START": "T"}, groups={"all": ["*.d?.yaml"]})
    warehouse.update("all", day(1))
    assert (codes(warehouse, "dim_tea"), codes(warehouse, "dim_sold")) == (["T1", "T2"], ["T2"])


def test_the_order_comes_from_sql_as_its_own_database_reads_it(warehouse_on):
    maria = warehouse_on("mariadb")
    # To PostgreSQL `#` is an operator, and the two tables would read each other.
    first = "SELECT 'T1' AS code, 1 # + (SELECT COUNT(*) FROM dim_later)\nFROM (SELECT 1) t"
    first = f"SELECT code FROM ({first}) q"
    tables = {"dim_later": dimension("SELECT code FROM dim_first"), "dim_first": dimension(first)}
    write(maria, "star.dm.yaml", tables=tables)
    maria.update("star.dm.yaml")
    assert codes(maria, "dim_later") == ["T1"]


def test_a_feed_that_uses_ref_may_read_the_warehouse(duck):
    table = {"sql": "SELECT 'T7' AS code", "materialization": "table", "schema_name": "extra"}
    write(duck, "rules.bv.yaml", tables={"pairs": table})
    query_feed(duck, "pairs", "SELECT code FROM {{ ref('rules', 'pairs') }}")
    write(duck, "raw.dv.yaml", tables={"hub": {"kind": "hub", "keys": "code", "feeds": "pairs"}})
    duck.update("rules.bv.yaml")
    duck.update("raw.dv.yaml")
    assert codes(duck, "hub") == ["T7"]


def test_ref_in_a_feed_leaves_its_other_tables_guarded(duck):
    duck.execute("CREATE TABLE sold AS SELECT 'T7' AS code")
    pairs = {"sql": "SELECT 'T7' AS code", "materialization": "table"}
    write(duck, "rules.bv.yaml", tables={"pairs": pairs})
    query_feed(duck, "sales", "SELECT code FROM sold JOIN {{ ref('pairs') }} USING (code)")
    write(duck, "raw.dv.yaml", tables={"hub": {"kind": "hub", "keys": "code", "feeds": "sales"}})
    duck.update("rules.bv.yaml")
    write(duck, "star.dm.yaml", tables={"sold": dimension("SELECT 'T8' AS code")})
    duck.refused("star.dm.yaml", match="overwrite 'sold', which is the source of feed 'sales'")
    assert codes(duck, "sold") == ["T7"]


def test_a_vault_table_waits_for_the_hub_that_its_feed_names(duck):
    query_feed(duck, "teas", "SELECT 'T1' AS code")
    query_feed(duck, "again", "SELECT code FROM {{ ref('hub_z') }} WHERE code LIKE 'T_'")
    hub = {"kind": "hub", "keys": "code"}
    tables = {"hub_a": hub | {"feeds": "again"}, "hub_z": hub | {"feeds": "teas"}}
    write(duck, "raw.dv.yaml", tables=tables)
    duck.update("raw.dv.yaml", settings={"parallel_pipeline_copies": 1})
    assert codes(duck, "hub_a") == ["T1"]


def test_a_template_keeps_arrays_and_the_values_of_its_load(duck):
    sql = """SELECT 'T1' AS code, '{{1,2},{3,4}}' AS grid, {DmLoadMode} AS bound,
        '{{ var("DM_LOAD_MODE") }}' AS mode, '{{ var("DV_LOAD_DATE")[:10] }}' AS loaded"""
    columns = ["grid", "bound", "mode", "loaded"]
    table = dimension(sql, attributes=columns, strategy={"binding": "both"})
    write(duck, "star.dm.yaml", tables={"dim": table})
    duck.update("star.dm.yaml", day(5))
    assert duck.rows(f"SELECT {', '.join(columns)} FROM dim WHERE code = 'T1'") == [
        ("{{1,2},{3,4}}", "RELOAD", "RELOAD", "2024-01-05")
    ]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT '{{1,2},{3,4}}'::int[], '{{a}}', '{% if %}', '{#'",
        """SELECT '{"a": {"b": "{{ name }}"}}', $$ {{ upper(x) }} $$""",
        "SELECT MAP {{'a': 1}: 2} WHERE day > {DmLoadFrom}",
        "SELECT 1 -- it's from {{ ref('old') }}\n/* {% if x %} */",
    ],
)
def test_braces_alone_make_no_template(sql):
    assert not is_template(sql)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("SELECT * FROM {{ ref('hub_tee') }}", "Did you mean 'hub_tea'"),
        ("SELECT * FROM {{ ref('twin') }}", r"as in ref\('one.bv.yaml', 'twin'\)"),
        ("SELECT * FROM {{ source('a', 'b') }}", "sources: .{source: a, table: b"),
        ("SELECT {{ var('DM_LOAD_FROM')[:4] }}", r"Write \$\{DM_LOAD_FROM\}"),
        ({"sql": "SELECT * FROM {{ ref('hub_tea') }}", "connection": "CRM"}, "connection: Vault"),
    ],
)
def test_a_template_that_cannot_work_says_what_to_write(duck, source, message):
    teas(duck)
    duck.update("raw.dv.yaml")
    duck.execute("CREATE TABLE other (n INT)", on="CRM")
    for name in ("one", "two"):
        write(duck, f"{name}.bv.yaml", tables={"twin": {"sql": "SELECT 1", "schema_name": name}})
    write(duck, "star.dm.yaml", tables={"dim": dimension(source)})
    duck.refused("star.dm.yaml", match=message)


def test_sql_that_no_parser_reads_waits_for_its_tables(duck):
    top = dimension("SELECT code, 3! AS n FROM (SELECT 1) one, dim_base", attributes="n")
    tables = {"dim_a": top, "dim_base": dimension("SELECT 'T1' AS code")}
    write(duck, "star.dm.yaml", tables=tables)
    duck.update("star.dm.yaml", settings={"parallel_pipeline_copies": 1})
    assert duck.rows("SELECT n FROM dim_a WHERE code = 'T1'") == [(6,)]


def test_sql_that_no_parser_reads_may_ask_its_own_table_but_not_overwrite_it(duck):
    write(duck, "star.dm.yaml", tables={"dim": dimension("SELECT 'T1' AS code")})
    duck.update("star.dm.yaml")
    asks = "SELECT 'T2' AS code, 3! AS n WHERE EXISTS (SELECT code FROM dim)"
    write(duck, "star.dm.yaml", tables={"dim": dimension(asks)})
    duck.update("star.dm.yaml")
    assert codes(duck, "dim") == ["T1", "T2"]
    write(duck, "star.dm.yaml", tables={"dim": dimension("SELECT code, 3! AS n FROM dim")})
    duck.refused("star.dm.yaml", match="which is its own source")


@pytest.mark.parametrize(
    "sql",
    [
        "WITH w AS (SELECT * FROM dim) PIVOT w ON kind USING SUM(n)",
        "SELECT code, 3! AS m FROM (SELECT * FROM dim) q",
        "SELECT 'T2' AS code, 3! AS n UNION ALL (SELECT code, n FROM dim)",
    ],
)
def test_brackets_do_not_hide_that_a_table_is_its_own_source(duck, sql):
    duck.execute("CREATE TABLE dim AS SELECT 'T1' AS code, 'green' AS kind, 1 AS n")
    write(duck, "star.dm.yaml", tables={"dim": dimension(sql)})
    duck.refused("star.dm.yaml", match="which is its own source")


@pytest.mark.parametrize(
    "sql",
    [
        "WITH dim AS MATERIALIZED (SELECT 'T2' AS code) SELECT code, 3! AS n FROM dim",
        "WITH dim (code) AS (SELECT 'T2') SELECT code, 3! AS n FROM dim",
        "WITH top AS (SELECT MAX(code) AS m FROM dim) SELECT 'T2' AS code, 3! AS n FROM top",
    ],
)
def test_a_with_query_that_no_parser_reads_is_not_an_overwrite(duck, sql):
    write(duck, "star.dm.yaml", tables={"dim": dimension("SELECT 'T1' AS code")})
    duck.update("star.dm.yaml")
    write(duck, "star.dm.yaml", tables={"dim": dimension(sql)})
    duck.update("star.dm.yaml")
    assert codes(duck, "dim") == ["T1", "T2"]


def test_the_words_of_a_query_give_the_tables_that_its_tree_does():
    choose = random.Random(17).choice

    def rows(depth):
        plain = ["a", "raw.b", '"C d" AS x', "w", "db.raw.e y", "generate_series(1, n) g"]
        if depth and choose([True, False]):
            return choose([f"({query(depth - 1)}) q", f"(f JOIN {rows(depth - 1)} USING (k, l))"])
        return choose(plain)

    def query(depth):
        joined = choose(["", f", {rows(depth)}", f" LEFT JOIN {rows(depth)} ON k IN (m, n), z"])
        ending = choose(
            ["", " ORDER BY k, l", f" WHERE k IN (SELECT k FROM {rows(0)}) GROUP BY k, l"]
        )
        value = choose(["'from t'", "k IS DISTINCT FROM l", "m /* from u */"])
        return f"SELECT {value}, n FROM {rows(depth)}{joined}{ending}"

    for _ in range(200):
        sql = f"WITH w AS ({query(1)}) {query(2)}"
        wanted = {(table.db, table.name.lower()) for table in named_tables(sql)}
        assert {(own.schema, own.name) for own in table_names(sql)} == wanted, sql


def test_source_is_spelled_for_a_database_that_is_only_read(duck, monkeypatch):
    file = duck.folder / "till.sqlite"
    with closing(sqlite3.connect(file)) as till:
        till.executescript("CREATE TABLE \"order\" AS SELECT 'T4' AS code")
    monkeypatch.setenv("VAULTFLOW_CONNECTION_TILL", f"sqlite:///{file}")
    sources = [{"source": "till", "table": "order"}]
    sql = "SELECT code FROM {{ source('till', 'order') }}"
    query_feed(duck, "orders", sql, connection="Till", sources=sources)
    write(duck, "raw.dv.yaml", tables={"hub": {"kind": "hub", "keys": "code", "feeds": "orders"}})
    duck.update("raw.dv.yaml")
    assert codes(duck, "hub") == ["T4"]
