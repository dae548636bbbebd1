"""A SQL view or table that is made again shows readers what it did, and only when it must be."""

import json
import uuid
from contextlib import closing

import psycopg
import pymysql
import pytest
from sqlalchemy import make_url

from support import mariadb
from support.small_vault import as_written
from vaultflow.core.engines.duck.database import DuckSession
from vaultflow.core.engines.maria.session import MariaSession
from vaultflow.core.engines.postgres.session import PostgresSession
from vaultflow.core.engines.trino.session import TrinoSession

SESSIONS = {"duckdb": DuckSession, "postgresql": PostgresSession}
SESSIONS |= {"mariadb": MariaSession, "trino": TrinoSession}


def define(db, sql, materialization="view"):
    table = {"sql": sql, "materialization": materialization}
    db.write("b.bv.yaml", json.dumps({"tables": {"pay": table}}, ensure_ascii=False))
    return "b.bv.yaml"


@pytest.fixture
def pg(warehouse_on):
    """With a role `reader`, to whom default grants give every new table and view."""
    db = warehouse_on("postgresql")
    db.reader = f"reader_{uuid.uuid4().hex}"
    as_written(
        db,
        f"CREATE ROLE {db.reader}",
        "CREATE TABLE src (who, amount) AS VALUES ('ann', 1), ('bo', 2)",
        f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {db.reader}",
    )
    return db


def seen(db, sql):
    try:
        return sorted(value for (value,) in as_written(db, f"SET ROLE {db.reader}", sql))
    except psycopg.errors.InsufficientPrivilege:
        return "denied"


def test_a_table_keeps_its_policies_and_the_views_over_it_their_rights(pg):
    pg.update(define(pg, "SELECT who, amount FROM src", "table"))
    as_written(
        pg,
        "ALTER TABLE pay ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY everyone ON pay USING (true)",
        f"CREATE POLICY few ON pay AS RESTRICTIVE FOR SELECT TO {pg.reader} USING (who LIKE 'a%')",
        "CREATE VIEW closed AS SELECT who FROM pay",
        f"REVOKE ALL ON closed FROM {pg.reader}",
        "CREATE MATERIALIZED VIEW copied AS SELECT who FROM pay WITH NO DATA",
        f"ALTER TABLE copied OWNER TO {pg.reader}",
        "REFRESH MATERIALIZED VIEW copied",
    )
    for columns in ("who, amount", "amount, who"):
        pg.update(define(pg, f"SELECT {columns} FROM src", "table"))
        found = [seen(pg, f"SELECT who FROM {name}") for name in ("pay", "closed", "copied")]
        assert found == [["ann"], "denied", ["ann"]]
    pg.refused(define(pg, "SELECT amount FROM src", "table"), match="CREATE POLICY few")
    assert seen(pg, "SELECT who FROM pay") == ["ann"]


@pytest.mark.parametrize("kind", ["view", "table"])
def test_revoked_defaults_and_column_grants_stay_as_they_were(pg, kind):
    pg.update(define(pg, "SELECT who, amount, 1 AS gone FROM src", kind))
    only = f"GRANT SELECT (who, gone) ON pay TO {pg.reader}"
    as_written(pg, f"REVOKE ALL ON pay FROM {pg.reader}", only)
    pg.update(define(pg, "SELECT amount, who FROM src", kind))
    assert seen(pg, "SELECT who FROM pay") == ["ann", "bo"]
    assert seen(pg, "SELECT amount FROM pay") == "denied"


@pytest.mark.parametrize("limit", ["SET (security_invoker = on)", "OWNER TO {}"])
def test_a_view_keeps_whose_rights_it_reads_with(pg, limit):
    pg.update(define(pg, "SELECT who FROM src"))
    as_written(pg, f"ALTER VIEW pay {limit.format(pg.reader)}")
    for columns in ("who, amount", "amount, who"):
        pg.update(define(pg, f"SELECT {columns} FROM src"))
        assert seen(pg, "SELECT who FROM pay") == "denied"
    if "invoker" in limit:
        pg.refused(define(pg, "SELECT who FROM src", "table"), match="would show all of its rows")


@pytest.mark.parametrize("limit", ["SQL SECURITY INVOKER", "DEFINER = {}"])
def test_a_view_of_mariadb_keeps_whose_rights_it_reads_with(warehouse_on, limit):
    db, user = warehouse_on("mariadb"), f"reader_{uuid.uuid4().hex[:8]}"
    as_written(db, "CREATE TABLE src AS SELECT 'ann' AS who, 1 AS amount")
    db.update(define(db, "SELECT who FROM src"))
    account = f"{user}@localhost"
    as_written(db, f"CREATE USER {account}", f"GRANT SELECT ON pay TO {account}")
    with closing(mariadb.connect(db.urls["Vault"].replace("root", user))) as reader:
        assert reader.query("SELECT who FROM pay") == 1
        as_written(db, f"ALTER {limit.format(account)} VIEW pay AS SELECT who FROM src")
        db.update(define(db, "SELECT amount, who FROM src"))
        with pytest.raises(pymysql.OperationalError, match=r"lack rights|denied"):
            reader.query("SELECT who FROM pay")
    assert as_written(db, "SHOW COLUMNS FROM pay")[0][0] == "amount"


@pytest.mark.parametrize("engine", ["postgresql", "mariadb"])
def test_an_unchanged_view_waits_for_no_reader(warehouse_on, engine):
    db = warehouse_on(engine)
    as_written(db, "CREATE TABLE src AS SELECT 1 AS a")
    db.update(define(db, "SELECT * FROM src"))
    with db.cursor() as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM pay")
        db.update("b.bv.yaml", settings={"retries": 0})
    assert db.tables() == {"src", "pay"}


def test_a_view_is_remade_only_if_it_is_not_what_its_query_gives(warehouse, monkeypatch):
    def is_remade():
        sent.clear()
        warehouse.update("b.bv.yaml")
        return any("OR REPLACE" in sql and "trial" not in sql for sql in sent)

    def noting(session, sql):
        sent.append(sql)
        return execute(session, sql)

    warehouse.execute("CREATE TABLE src AS SELECT 1 AS a")
    warehouse.update(define(warehouse, "SELECT * FROM src"))
    sent, kind = [], SESSIONS[warehouse.engine]
    execute = kind.execute
    monkeypatch.setattr(kind, "execute", noting)
    assert not is_remade()
    warehouse.execute("CREATE OR REPLACE VIEW pay AS SELECT * FROM src WHERE a = 2")
    assert is_remade() and warehouse.rows("SELECT * FROM pay") == [(1,)]
    warehouse.execute("ALTER TABLE src ADD COLUMN b INTEGER")
    assert is_remade() and warehouse.rows("SELECT * FROM pay") == [(1, None)]
    assert not is_remade()
    assert warehouse.tables() == {"src", "pay"}


def test_a_view_is_remade_for_another_emoji(warehouse):
    for mood in "😀", "😁", "????":
        warehouse.update(define(warehouse, f"SELECT '{mood}' AS mood"))
        assert warehouse.value("SELECT mood FROM pay") == mood


def test_a_materialised_view_does_not_pass_for_the_view(warehouse_on):
    db = warehouse_on("postgresql")
    as_written(db, "CREATE MATERIALIZED VIEW pay AS SELECT 1 AS a")
    db.refused(define(db, "SELECT 1 AS a"), match='"pay" is not a view')


@pytest.mark.parametrize("engine", ["postgresql", "mariadb"])
def test_a_user_who_may_not_compare_views_makes_them(warehouse_on, engine, monkeypatch):
    db, user = warehouse_on(engine), f"maker_{uuid.uuid4().hex[:8]}"
    url = make_url(db.urls["Vault"])
    if engine == "postgresql":
        no_temporary = f'REVOKE TEMPORARY ON DATABASE "{url.database}" FROM PUBLIC'
        as_written(db, f"CREATE USER {user}", f"GRANT ALL ON SCHEMA public TO {user}", no_temporary)
    else:
        rights = (
            "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, CREATE VIEW, CREATE TEMPORARY TABLES"
        )
        account = f"{user}@localhost"
        as_written(db, f"CREATE USER {account}", f"GRANT {rights} ON {url.database}.* TO {account}")
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", str(url.set(username=user)))
    for number in 1, 1, 2:
        db.update(define(db, f"SELECT {number} AS a"))
        assert db.value("SELECT a FROM pay") == number


def test_a_table_of_mariadb_is_refilled_for_a_change_that_its_text_hides(warehouse_on):
    db = warehouse_on("mariadb")
    as_written(db, "CREATE TABLE src (f FLOAT, b TINYINT(1))", "INSERT INTO src VALUES (0, 0)")
    for row in (1234567, 1), (1234568, 1), (1234568, 2):
        db.fill("src", [row])
        db.update(define(db, "SELECT f, b FROM src", "table"))
        assert as_written(db, "SELECT CAST(f AS DOUBLE), b FROM pay") == [row]
