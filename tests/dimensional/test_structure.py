"""Columns, types, constraints and indexes, and tables that have no source yet."""

import pytest
from dimensional.stars import MODEL, alias, bridge, columns, dimension, fact, junk, role, said

from support import gaps, hop

SQL = (
    "SELECT 1 AS id, 'h' AS hk, 'x' AS a, DATE '2024-01-01' AS sold, CAST(0.1 AS NUMERIC(9,2)) AS n"
)
LOGICAL = {"sourceType": "NONE"}
DDL_ONLY = {"do_not_update_target_database": True}


def star(warehouse, **config):
    copied = {"surrogateKeyStrategy": "USE_SOURCE_FIELD", "surrogateKeyField": "hk"}
    roles = [role("d_own", "first", "id"), role("again", "second", "id"), role("d_copied", "third")]
    warehouse.model(
        MODEL,
        fact("f_x", [*roles, role("d_plain", "day", "sold", truncateToDateKey=True)], ["n"], SQL),
        bridge("b_x", [role("again", "id"), role("d_copied", "hk")], SQL),
        alias("again", "d_own"),
        dimension("d_own", ["id"], SQL, attributes={"n": "TYPE3_PREVIOUS", "a": "TYPE2"}),
        dimension("d_copied", ["id"], SQL, attributes={"a": "TYPE2"}, **copied),
        dimension("d_plain", ["id"], SQL),
        junk("d_junk", ["a", "id"], SQL, hashCodeStrategy="NONE"),
        config=config,
    )


def indexes(warehouse):
    listing = {
        "duckdb": "index_name FROM duckdb_indexes()",
        "postgresql": "indexname FROM pg_indexes",
        "mariadb": "index_name FROM information_schema.statistics WHERE table_schema = DATABASE()",
        "trino": "'none'",
    }
    names = warehouse.rows(f"SELECT {listing[warehouse.engine]}")
    own = (name for (name,) in names if name.startswith("idx_") and "vaultflow" not in name)
    return {name.removeprefix("idx_") for name in own}


def test_columns_take_their_sources_types(warehouse):
    star(warehouse)
    warehouse.update(MODEL)
    own, sales = columns(warehouse, "d_own"), columns(warehouse, "f_x")
    technical = ["version", "date_from", "date_to", "is_current"]
    assert list(own) == ["dim_key", "id", *technical, "n", "n_prev", "a", "load_dt"]
    assert (own["dim_key"], sales["first"], sales["day"]) == ("bigint", "bigint", "integer")
    assert own["n_prev"] == sales["n"] in ("numeric", "decimal(9,2)")
    assert columns(warehouse, "d_junk")["id"] == "integer"
    assert warehouse.plan(MODEL)[0].ddl == []


@gaps.INDEXES
def test_lookup_indexes_are_made_and_made_again(warehouse):
    star(warehouse)
    warehouse.update(MODEL)
    expected = {"d_own_nk", "d_own_tk", "d_copied_nk", "d_copied_tk", "d_plain_nk", "d_junk_nk"}
    expected.add("b_x_lookup")
    assert indexes(warehouse) == expected
    warehouse.execute("DROP INDEX idx_d_own_nk" + " ON d_own" * (warehouse.engine == "mariadb"))
    warehouse.update(MODEL, settings={"fail_if_ddl_needed": True})
    assert indexes(warehouse) == expected


@gaps.KEYS
def test_constraints_are_those_that_can_hold(warehouse):
    star(warehouse, generatePrimaryKeys=True, generateForeignKeys=True)
    ddl = " ".join(warehouse.plan(MODEL)[0].ddl).replace('"', "").replace("`", "")
    assert "PRIMARY KEY (hk, version)" in ddl
    assert [part.split(")")[0] for part in ddl.split("FOREIGN KEY (")[1:]] in (
        ["first", "second", "id"],
        ["id", "first", "second"],
    )
    warehouse.update(MODEL)
    model = warehouse.folder / MODEL
    model.write_text(model.read_text().replace("'x' AS a", "'y' AS a"))
    warehouse.update(MODEL)
    assert warehouse.value("SELECT COUNT(*) FROM d_copied WHERE hk = 'h'") == 2
    assert warehouse.value("SELECT COUNT(*) FROM d_own WHERE id = 1") == 2


def test_ddl_needs_no_source_and_a_later_load_retypes_the_empty_tables(warehouse):
    warehouse.model(
        MODEL,
        fact("f_x", [role("d_x", "x_key")], ["n"]),
        dimension("d_x", ["id"], attributes={"sold": "TYPE1"}),
    )
    warehouse.refused(MODEL, match="src_x")
    assert warehouse.tables() == set()
    warehouse.update(MODEL, **DDL_ONLY)
    assert columns(warehouse, "f_x")["x_key"] in ("text", "varchar")
    warehouse.execute(f"CREATE TABLE src_x AS {SQL}")
    warehouse.update(MODEL)
    assert columns(warehouse, "f_x")["x_key"] == "integer"
    assert columns(warehouse, "d_x")["sold"] == "date"
    assert warehouse.value("SELECT x_key FROM f_x") == 1


def test_a_guessed_measure_becomes_the_decimal_that_its_source_has(warehouse):
    warehouse.model(MODEL, fact("f_x", [role("d_x", "x_key")], ["n"]), dimension("d_x", ["id"]))
    warehouse.update(MODEL, **DDL_ONLY)
    warehouse.execute(
        "CREATE TABLE src_x (id INTEGER, n NUMERIC)", "INSERT INTO src_x VALUES (1, 7)"
    )
    warehouse.update(MODEL)
    assert columns(warehouse, "f_x")["n"].startswith(("numeric", "decimal"))


def test_an_undescribed_source_takes_its_types_from_the_models_that_it_reads(warehouse):
    warehouse.feed("crm", ["id:Integer:9"])
    warehouse.model("raw.hdv", hop.hub("hub_x", ["id:Integer:9"], ["crm"]))
    sql = "SELECT id FROM hub_x JOIN not_there_yet USING (id)"
    warehouse.model(MODEL, dimension("d_x", ["id"], sql))
    warehouse.group("all", "raw.hdv", MODEL)
    warehouse.update("all", **DDL_ONLY)
    assert columns(warehouse, "d_x")["id"] == "integer"


def test_logical_tables_only_warn_and_are_skipped(duck):
    broken = fact("f_plan", [role("nowhere", "")], **LOGICAL)
    duck.model(MODEL, broken, dimension("d_plan", [], **LOGICAL), dimension("d_x", ["id"], SQL))
    warnings = said(duck.check(MODEL), errors=False)
    assert all(text in warnings for text in ("is logical", "no measures", "no natural key"))
    duck.update(MODEL)
    assert duck.tables() == {"d_x", "vaultflow_rejects"}


@pytest.mark.parametrize("selected", [[], ["f_plan", "again"]])
def test_an_update_of_only_logical_tables_fails(duck, selected):
    own = dimension("d_x", ["id"], SQL, **({} if selected else LOGICAL))
    duck.model(MODEL, fact("f_plan", [], **LOGICAL), own, alias("again", "d_x"))
    duck.refused(MODEL, match="is logical", selected_table_names=selected)


def test_a_logical_dimension_can_be_looked_up_once_its_table_exists(warehouse):
    sales = fact("f_x", [role("d_x", "x_key")], ["n"], SQL)
    warehouse.model(MODEL, sales, dimension("d_x", ["id"], **LOGICAL))
    warehouse.refused(MODEL, match="is logical and has no table")
    warehouse.execute("CREATE TABLE d_x AS SELECT 1 AS id")
    warehouse.update(MODEL)
    assert warehouse.value("SELECT x_key FROM f_x") == 1


def test_a_pipeline_source_is_refused_even_with_the_check_off(duck):
    piped = {"sourceType": "PIPELINE", "sourcePipelineFile": "${NOT_SET}/load.hpl"}
    duck.model(MODEL, dimension("d_x", ["id"], **piped))
    unchecked = {"abort_on_model_check_failures": False, "log_model_check_failures": False}
    for settings in ({}, unchecked):
        duck.refused(MODEL, match="(?s)load.hpl.*SQL or record definition", settings=settings)


def test_staging_removes_only_its_own_files_and_only_after_success(duck):
    foreign = duck.write("../staging/mine.txt", "mine")
    duck.model(MODEL, dimension("d_x", ["id"], SQL))
    duck.update(MODEL)
    assert [file.name for file in foreign.parent.iterdir()] == ["mine.txt"]
    duck.model(MODEL, dimension("d_x", ["id"], "SELECT CAST('one' AS INTEGER) AS id"))
    duck.refused(MODEL, match="one")
    assert [file.name for file in foreign.parent.rglob("*.sql")] == ["001-dm-dim-d_x.sql"]


@gaps.KEYS
@gaps.LONG_KEYS
def test_a_foreign_key_on_unlimited_text(warehouse):
    warehouse.feed("src_x", ["code", "id:Integer"], [("k", 1)])
    own = dimension(
        "d_x", ["id"], surrogateKeyStrategy="USE_SOURCE_FIELD", surrogateKeyField="code"
    )
    sales = fact("f_x", [role("d_x", "x_key", "id")], kind="FACTLESS_FACT")
    warehouse.model(MODEL, own, sales, config={"generateForeignKeys": True})
    warehouse.update(MODEL)
    assert warehouse.rows("SELECT x_key FROM f_x") == [("k",)]
