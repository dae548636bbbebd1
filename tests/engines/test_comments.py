"""Descriptions become comments in the database, and no load depends on them."""

import json
import logging
import uuid

import psycopg
import pytest

from support.commands import vaultflow
from support.small_vault import as_written
from support.warehouse import day

AWKWARD = 'It\'s "100%" \\ %s ${UNSET} %%X%% $[41] {{ x }} é; -- `a`, ) CHECK ('
PLANS = "SELECT plan, note AS remark, UPPER(plan) AS loud FROM {{ ref('sat_p') }}"
STRICT = {"fail_if_ddl_needed": True}


def describe(db, plan=AWKWARD, hub="People", first=""):
    """`first` is a further column of the SQL tables, for which they must be made again."""
    fields = {
        "id": {"description": "The number"},
        "plan": {"type": "string(20)", "description": plan},
        "note": "string",
    }
    feed = {"source": {"kind": "table", "connection": "Vault", "table": "src"}, "fields": fields}
    sql = PLANS.replace("SELECT", f"SELECT {first}")
    vault = {
        "hub_p": {"kind": "hub", "keys": "id", "feeds": "f", "description": hub},
        "sat_p": {"kind": "satellite", "parent": "hub_p", "feed": "f"},
    }
    business = {
        "shown": {"sql": sql, "description": "A view"},
        "kept": {"sql": sql, "materialization": "table", "column_descriptions": {"LOUD": "Big"}},
    }
    dimension = {
        "kind": "dimension",
        "source": "SELECT plan AS code, remark, loud FROM kept",
        "natural_keys": "code",
        "attributes": {"remark": "version", "loud": {"description": "Its own"}},
    }
    keys = {"primary_keys": db.has_keys, "foreign_keys": db.has_keys}
    for path, content in {
        "feeds/f.yaml": feed,
        "v.dv.yaml": {"settings": keys, "tables": vault},
        "v.bv.yaml": {"vault": "v.dv.yaml", "tables": business},
        "v.dm.yaml": {"tables": {"dim_plan": dimension}},
    }.items():
        db.write(path, json.dumps(content, ensure_ascii=False))
    db.options(groups={"g": ["v.dv.yaml", "v.bv.yaml", "v.dm.yaml"]})


def fill(db):
    db.execute("CREATE TABLE src (id VARCHAR(9), plan VARCHAR(9), note VARCHAR(9))")
    db.fill("src", [("1", "day", "x")])


def comments(db):
    """By `table` or `table.column`, as each engine's manual says to look them up."""
    schema = db.schema()
    tables, columns = {
        "duckdb": (
            "SELECT table_name, comment FROM duckdb_tables "
            "UNION ALL SELECT view_name, comment FROM duckdb_views",
            "SELECT table_name, column_name, comment FROM duckdb_columns",
        ),
        "postgresql": (
            "SELECT relname, obj_description(oid, 'pg_class') FROM pg_class",
            "SELECT attrelid::regclass::text, attname, col_description(attrelid, attnum) "
            "FROM pg_attribute WHERE attnum > 0",
        ),
        "mariadb": (
            "SELECT table_name, table_comment FROM information_schema.tables "
            f"WHERE table_schema = '{schema}' AND table_type <> 'VIEW'",
            "SELECT table_name, column_name, column_comment FROM information_schema.columns "
            f"WHERE table_schema = '{schema}' AND table_name <> 'shown'",
        ),
        "trino": (
            "SELECT table_name, comment FROM system.metadata.table_comments "
            f"WHERE catalog_name = current_catalog AND schema_name = '{schema}'",
            "SELECT table_name, column_name, comment FROM information_schema.columns "
            f"WHERE table_schema = '{schema}'",
        ),
    }[db.engine]
    rows = [*as_written(db, tables), *as_written(db, columns)]
    found = {".".join(names).lower(): text for *names, text in rows if text}
    return {name: text for name, text in found.items() if not name.startswith("vaultflow_")}


def comment_by_hand(db, table, text):
    if db.engine != "mariadb":
        as_written(db, f"COMMENT ON COLUMN {table}.remark IS '{text}'")
    elif table != "shown":
        as_written(db, f"ALTER TABLE {table} MODIFY remark LONGTEXT COMMENT '{text}'")


def comment_on_hub(db, text):
    words = "ALTER TABLE hub_p COMMENT" if db.engine == "mariadb" else "COMMENT ON TABLE hub_p IS"
    as_written(db, f"{words} '{text}'")


def expected(db, plan, hub, more):
    texts = {"hub_p": hub, "hub_p.id": "The number", "shown": "A view"}
    texts |= dict.fromkeys(["sat_p.plan", "shown.plan", "kept.plan", "dim_plan.code"], plan)
    texts |= {"kept.loud": "Big", "dim_plan.loud": "Its own", **more}
    has_view_comments = db.engine != "mariadb"
    return {k: v for k, v in texts.items() if has_view_comments or not k.startswith("shown")}


@pytest.mark.skipping
def test_descriptions_become_comments_and_leave_the_loads_alone(warehouse, caplog):
    db = warehouse
    fill(db)
    describe(db)
    db.update("g", day(1))
    assert comments(db) == expected(db, AWKWARD, "People", {})

    mine = {f"{table}.remark": "Mine" for table in ("shown", "kept", "dim_plan")}
    for table in ("shown", "kept", "dim_plan"):
        comment_by_hand(db, table, "Mine")
    with caplog.at_level(logging.DEBUG, "vaultflow"):
        db.update("g", day(2), STRICT)
    assert "The number" not in caplog.text

    describe(db, plan="The tariff", hub="Persons")
    with caplog.at_level(logging.DEBUG, "vaultflow"):
        changed = db.update("g", day(3), STRICT)
    assert "The tariff" in caplog.text and "The number" not in caplog.text
    assert comments(db) == expected(db, "The tariff", "Persons", mine)
    assert [table.read for table in changed.models[0].tables] == [None, None]  # Skipped.

    describe(db, plan="The tariff", hub="Persons", first="1 AS one,")
    db.update("g", day(4))
    assert vaultflow("rebuild", "dim_plan", "--yes", "-p", db.folder).code == 0
    assert comments(db) == expected(db, "The tariff", "Persons", mine)


def test_only_its_own_comments_are_changed_or_removed(warehouse, caplog):
    db = warehouse
    fill(db)
    describe(db, plan="The tariff", hub="")
    db.update("g", day(1))
    comment_on_hub(db, "Mine")
    db.update("v.dm.yaml", day(2))  # Alone, it cannot see the feed that describes `code`.
    assert comments(db) == expected(db, "The tariff", "Mine", {})

    describe(db, plan="", hub="People")
    db.update("g", day(3))
    assert comments(db) == {name: own for name, own in expected(db, "", "Mine", {}).items() if own}
    db.update("v.dv.yaml", day(4))
    (warning,) = (line for line in caplog.messages if "else's comments" in line)
    assert "hub_p." in warning

    comment_on_hub(db, "")
    db.update("v.dv.yaml", day(5))
    assert comments(db)["hub_p"] == "People"
    noted = db.rows("SELECT DISTINCT table_name, column_name, digest FROM vaultflow_comments")
    assert len(noted) == len(comments(db))


def test_postgresql_comments_beside_a_reader_and_the_load_can_be_undone(warehouse_on):
    db = warehouse_on("postgresql")
    fill(db)
    describe(db)
    db.update("g", day(1))
    db.fill("src", [("2", "year", "y")])
    describe(db, plan="The tariff", hub="Persons")
    with psycopg.connect(db.urls["Vault"]) as reader:
        reader.execute("SELECT FROM hub_p, sat_p")
        db.update("g", day(2))
    assert comments(db)["sat_p.plan"] == "The tariff"
    undone = vaultflow("undo", "--yes", "-p", db.folder)
    assert undone.code == 0, undone.err
    assert db.bag("SELECT plan FROM sat_p") == {("day",): 1}


def test_mariadb_does_not_take_the_comment_that_it_copies_for_a_users(warehouse_on):
    db = warehouse_on("mariadb")
    fill(db)
    describe(db)
    db.update("v.dv.yaml", day(1))
    describe(db, plan="The tariff")
    db.update("g", day(2))
    assert comments(db)["kept.plan"] == "The tariff"


@pytest.fixture
def uncommented(warehouse_on):
    db = warehouse_on("mariadb")
    fill(db)
    describe(db, plan="")
    db.update("v.dv.yaml", day(1))
    return db


def test_mariadb_keeps_the_rest_of_a_column_that_it_widens(uncommented, caplog):
    db = uncommented
    as_written(
        db,
        "ALTER TABLE sat_p MODIFY plan VARCHAR(9) COLLATE utf8mb4_nopad_bin NOT NULL INVISIBLE "
        "DEFAULT '🚲?' COMMENT 'Mine' CHECK (plan <> ',)')",
    )
    ((_, before),) = as_written(db, "SHOW CREATE TABLE sat_p")
    db.update("v.dv.yaml", day(2))
    ((_, after),) = as_written(db, "SHOW CREATE TABLE sat_p")
    assert after == before.replace("varchar(9)", "varchar(20)") != before
    assert list(as_written(db, "SELECT DEFAULT(plan) FROM sat_p LIMIT 1")) == [("🚲?",)]

    # Without a row, the server does not tell this default.
    as_written(db, "DELETE FROM sat_p", "DELETE FROM src")
    as_written(db, "ALTER TABLE sat_p MODIFY plan VARCHAR(20) NOT NULL DEFAULT '🚲?'")
    describe(db)
    db.update("v.dv.yaml", day(3))
    assert "might change that default" in caplog.text and "sat_p.plan" not in comments(db)


def test_mariadb_keeps_the_rest_of_a_column_and_cuts_what_is_too_long(uncommented, caplog):
    db = uncommented
    as_written(
        db,
        "ALTER TABLE sat_p MODIFY plan VARCHAR(700) CHARACTER SET latin1 NOT NULL INVISIBLE "
        r"DEFAULT 'a, COMMENT ''b'' \\ )' CHECK (plan <> ',)')",
    )
    ((_, before),) = as_written(db, "SHOW CREATE TABLE sat_p")
    describe(db, plan="🚲\n" + "x" * 2000)
    db.update("v.dv.yaml", day(2))
    ((_, after),) = as_written(db, "SHOW CREATE TABLE sat_p")
    comment = "\ufffd\\n" + "x" * 1021 + "…"
    assert after == before.replace(" CHECK (", f" COMMENT '{comment}' CHECK (") != before
    with caplog.at_level(logging.DEBUG, "vaultflow"):
        db.update("v.dv.yaml", day(3))
    assert "MODIFY" not in caplog.text


def test_a_role_that_may_not_comment_loads_all_the_same(warehouse_on, monkeypatch, caplog):
    db, role = warehouse_on("postgresql"), f"loader_{uuid.uuid4().hex}"
    fill(db)
    describe(db)
    db.update("v.dv.yaml", day(1))
    rights = (
        f"GRANT ALL ON {what} public TO {role}" for what in ("SCHEMA", "ALL TABLES IN SCHEMA")
    )
    as_written(db, f"CREATE ROLE {role} LOGIN", *rights)
    describe(db, plan="The tariff", hub="Persons")
    db.update("v.dv.yaml", day(2), {"update_target_database_structure": False})
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", db.urls["Vault"].replace("tester", role))
    db.fill("src", [("2", "year", "y")])
    db.update("v.dv.yaml", day(3))
    assert db.bag("SELECT plan FROM sat_p") == {("day",): 1, ("year",): 1}
    assert comments(db)["hub_p"] == "People"
    assert caplog.text.count("and 1 more could not be written") == 1
