"""SQL views and tables, and their templates."""

import pytest

from support.business import scd2, sql_table
from support.warehouse import bag, day


@pytest.fixture
def shop(vault):
    vault.satellite("sat_a", ["a"], [("K", day(1), "7"), ("L", day(1), "8")])
    return vault


def test_references_order_the_builds_and_keep_their_schema(shop):
    macro = {"name": "base", "jinjaSource": "{{ ref('Middle') }}"}
    shop.db.metadata("jinja-macro-library", "lib", macro=[macro])
    ops = shop.db.other_schema()
    shop.build(
        sql_table("top", "SELECT COUNT(*) AS n FROM {{ base() }};; -- done"),
        sql_table("middle", "SELECT a FROM {{ REF('bv') }}", "TABLE", schemaName=ops),
        sql_table("beside", "SELECT 1 AS one", "TABLE", schemaName=ops),
        scd2("bv", ["sat_a"]),
        settings={"parallel_pipeline_copies": 4},
    )
    assert shop.db.value("SELECT n FROM top") == 2
    assert shop.db.value(f"SELECT COUNT(*) FROM {ops}.middle") == 2


def test_a_failed_table_keeps_its_rows_and_skips_its_readers(shop):
    numbers = sql_table(
        "numbers", "SELECT CAST(a AS INTEGER) AS n FROM {{ ref('sat_a') }}", "TABLE"
    )
    shop.build(numbers, sql_table("above", "SELECT * FROM {{ ref('numbers') }}"))
    assert shop.build().counts == {"read": 2}
    shop.fill("sat_a", [("K", day(1), "nine")])
    result = shop.db.refused("b.hbv", match="nine")
    assert result.table("above").note == "it reads numbers"
    assert shop.db.bag("SELECT n FROM above") == bag([(7,), (8,)])
    shop.fill("sat_a", [("K", day(1), "7"), ("L", day(1), "9")])
    shop.build()
    assert shop.db.bag("SELECT n FROM above") == bag([(7,), (9,)])


@pytest.mark.parametrize("kind", ["VIEW", "TABLE"])
def test_columns_may_change_under_dependent_views(shop, kind):
    def build(columns, used):
        base = sql_table("base", f"SELECT {columns} FROM {{{{ ref('sat_a') }}}}", kind)
        shop.build(base, sql_table("above", f"SELECT {used} FROM {{{{ ref('base') }}}}"))
        return shop.db.bag(f"SELECT {used} FROM above")

    build("c_hk, a", "a")
    shop.db.execute("CREATE VIEW mine AS SELECT c_hk FROM base")
    assert build("c_hk, a, 1 AS one", "one") == bag([(1,), (1,)])
    assert build("a AS renamed, c_hk", "renamed") == bag([("7",), ("8",)])
    assert shop.db.bag("SELECT * FROM mine") == bag([("K",), ("L",)])


def test_grants_and_view_options_survive(warehouse_on):
    db = warehouse_on("postgresql")
    for number, columns in enumerate(["1 AS a", "1 AS a", "2 AS b, 1 AS a"]):
        db.model(
            "b.hbv",
            sql_table("v", f"SELECT {columns}"),
            sql_table("t", f"SELECT {columns}", "TABLE"),
        )
        db.update("b.hbv")
        if number == 0:
            db.execute(
                "GRANT SELECT ON v, t TO PUBLIC", "ALTER VIEW v SET (security_barrier = true)"
            )
        assert db.rows(
            """SELECT has_table_privilege('public', oid, 'SELECT'), reloptions FROM pg_class
            WHERE relname IN ('t', 'v') ORDER BY relname"""
        ) == [(True, None), (True, ["security_barrier=true"])]


def test_a_view_may_become_a_table_but_no_table_is_dropped_for_a_view(shop):
    shop.build(sql_table("thing", "SELECT 1 AS n"))
    shop.build(sql_table("thing", "SELECT 2 AS n", "TABLE"))
    shop.model(sql_table("thing", "SELECT 3 AS n"))
    for settings in ({}, {"abort_on_model_check_failures": False}):
        shop.db.refused("b.hbv", match="is a table in the database", settings=settings)
    assert shop.db.value("SELECT n FROM thing") == 2


def test_templates_have_variables_sources_and_other_models(duck_vault):
    db = duck_vault.db
    macros = [{"jinjaSource": "{% macro down(n) %}{{ n }}{{ down(n - 1) if n }}{% endmacro %}"}]
    variables = [{"name": name, "value": "library"} for name in ("A", "B")]
    db.metadata("jinja-macro-library", "a", macros=macros, vars=variables)
    db.metadata("jinja-macro-library", "off", enabled=False, macro=[{"jinjaSource": "{% macro"}])
    db.execute("CREATE SCHEMA raw", 'CREATE TABLE raw."Odd Name" AS SELECT 5 AS five')
    db.model("models/other.hbv", sql_table("far", "SELECT 6 AS six", tableName="far_away"))
    db.update("models/other.hbv")
    sql = """{{ config(materialized='x') }}
        SELECT '{{ var("A") }} {{ var("B") }} {{ var("C", "default") }} ${A} {{ down(2) }}',
            five AS {{ adapter.quote('a "b"') }}, one.six + two.six, '{{ this }}'
        FROM {{ source('RAW', 'odd name') }}, {{ ref('far') }} one,
            {{ ref('other', 'far_away') }} two
        {% if is_incremental() or not execute %} WHERE false {% endif %}"""
    source = {"sourceName": "raw", "schemaName": "raw", "tableName": "Odd Name"}
    duck_vault.model(sql_table("v", sql, sql_sources={"sql_source": source}))
    db.update("b.hbv", variables={"A": "given"})
    assert db.rows("SELECT * FROM v") == [("given library default given 210", 5, 12, '"main"."v"')]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("{{ ref('hub_x') }}", "ref() names 'hub_x'"),
        ("{{ ref('nowhere', 'hub_c') }}", "the model 'nowhere'"),
        ("{{ ref('v') }}", "refers to itself"),
        ("{{ source('a', 'b') }}", "not declared"),
        ("{{ missing }}", "'missing' is undefined"),
        ("{{ var('MISSING') }}", "MISSING is not set"),
        ("{% if %}", "Expected an expression"),
        ("{{ run_query('x') }}", "run_query is not supported"),
        ("{{ adapter.dispatch('x') }}", "adapter.dispatch is not supported"),
        ("{{ exceptions.raise_compiler_error('No way') }}", "No way"),
        ("{% include 'v.hdv' %}", "cannot include or import"),
        ("{{ ref.__globals__ }}", "unsafe"),
        ("{{ 1 / 0 }}", "division by zero"),
        ("{{ 'x' * 10 ** 10 }}", "more than 2,000,000"),
        ("{{ 9 ** (9 ** 9) }}", "more than 2,000,000"),
        ("{{ 'x' | center(10 ** 12) }}", "more than 2,000,000"),
        ("{{ 'x'.ljust(10 ** 12) }}", "more than 2,000,000"),
        ("{{ range(10 ** 6) }}", "more than 10,000 numbers"),
        (
            "{% set r = range(999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
            "turns",
        ),
        ("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "more than 50 deep"),
        ("{% macro m(s) %}{{ m(s ~ s) }}{% endmacro %}{{ m('x') }}", "more than 2,000,000"),
    ],
)
def test_a_template_error_has_its_file_and_line(duck_vault, fault, message):
    (found,) = duck_vault.errors(sql_table("v", f"\nSELECT *\nFROM {fault}\nWHERE true"))
    assert message in found.problem
    assert found.at.file.read_text().splitlines()[found.at.line - 1].startswith("FROM {")


OVER_A_SQL_TABLE = """
vault: v.hdv
tables:
  above: {sql: "SELECT n FROM {{ ref('bv') }}"}
  bv: {kind: scd2, hub: hub_c, inputs: numbered}
  numbered:
    kind: source_query
    sql: "SELECT * FROM {{ ref('numbers') }}"
    hash_key: c_hk
    columns: {c_hk: {}, load_date: {type: timestamp}, n: {type: integer}}
  numbers:
    materialization: table
    sql: "SELECT c_hk, load_date, CAST(a AS INTEGER) AS n FROM {{ ref('sat_a') }}"
"""


def test_a_source_query_reads_a_sql_table_of_its_model_from_the_first_load(shop):
    shop.db.write("b.bv.yaml", OVER_A_SQL_TABLE)
    result = shop.db.update("b.bv.yaml")
    assert sorted(table.name for table in result.tables) == ["above", "bv", "numbers"]
    assert shop.db.bag("SELECT n FROM above") == bag([(7,), (8,)])
    shop.fill("sat_a", [("K", day(1), "7"), ("L", day(1), "8"), ("K", day(2), "9")])
    shop.db.update("b.bv.yaml")
    assert shop.db.bag("SELECT n FROM above") == bag([(7,), (8,), (9,)])


def test_a_source_query_over_a_sql_table_fails_for_the_real_cause(duck_vault):
    db = duck_vault.db
    duck_vault.satellite("sat_a", ["a"], [("K", day(1), "nine")])
    db.write("b.bv.yaml", OVER_A_SQL_TABLE.replace("n: {type", "lacking: {type"))
    result = db.refused("b.bv.yaml", match="nine")
    assert [result.table(name).status for name in ("bv", "above")] == ["skipped", "skipped"]
    db.execute("UPDATE sat_a SET a = '9'")
    db.refused("b.bv.yaml", match="lacking")


def test_a_type_in_the_place_of_a_source_querys_field_is_pointed_out(duck_vault):
    duck_vault.satellite("sat_a", ["a"])
    duck_vault.db.write("b.bv.yaml", OVER_A_SQL_TABLE.replace("{type: integer}", "integer"))
    problems = [finding.problem for finding in duck_vault.db.check("b.bv.yaml")]
    assert "source query 'numbered' cannot fill 'n' from the field 'integer'" in problems
