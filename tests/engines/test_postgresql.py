"""PostgreSQL as it is met: behind a pooler, beside other jobs, and with settings of its own."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import psycopg
import pytest

from support import postgres
from support.runs import eventually
from support.small_vault import MODEL, as_written, small_vault, values
from support.warehouse import Threads, day
from vaultflow.core.catalog.steps import ACTIONS
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request, started
from vaultflow.core.run.update import update

LOCKS = """SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database
    WHERE locktype = 'advisory' AND datname = current_database()"""
# Vault, CRM, and the connection that the feed reads: in place, by binary COPY, and as Arrow.
ROUTES = [
    ("postgresql", "duckdb", "Vault"),
    ("postgresql", "postgresql", "CRM"),
    ("duckdb", "postgresql", "CRM"),
]
needs_pgbouncer = pytest.mark.skipif(not postgres.pgbouncer(), reason="pgbouncer is not installed")


@pytest.fixture
def pg(warehouse_on):
    return warehouse_on("postgresql")


@pytest.fixture
def pooled(pg, monkeypatch):
    as_written(pg, "CREATE TABLE src AS SELECT 1 AS id, 'a' AS v")
    small_vault(pg)
    with postgres.pooler(pg.urls["Vault"]) as url:
        monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", url)
        yield pg


@pytest.mark.parametrize("second_is_pooled", [True, False])
@needs_pgbouncer
def test_runs_take_turns_through_a_pooler(pooled, second_is_pooled, monkeypatch):
    request = Request(project=str(pooled.folder), model=MODEL)
    with ThreadPoolExecutor(2) as pool, started(request, Settings(), {}, writes=True) as second:
        with started(request, Settings(), {}, writes=True) as first:
            update(first, Threads(pool), ACTIONS)
            if not second_is_pooled:
                monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", pooled.urls["Vault"])
            waiting = pool.submit(update, second, Threads(pool), ACTIONS)
            assert "another run" in eventually(lambda: second.result.stalled)
        assert "inserted" not in waiting.result().counts
    assert (values(pooled), as_written(pooled, LOCKS)) == (["a"], [])


@needs_pgbouncer
def test_a_killed_run_leaves_no_lock_behind_a_pooler(pooled):
    hold = """import sys
from vaultflow.core.model.settings import Settings
from vaultflow.core.run import locks, preview
from vaultflow.core.run.state import Request, started
with started(Request(project=sys.argv[1], model=sys.argv[2]), Settings(), {}, writes=True) as run:
    preview.check(run)
    locks.lock_targets(run)
    input()"""
    command = [sys.executable, "-c", hold, pooled.folder, MODEL]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as holder:
        eventually(lambda: as_written(pooled, LOCKS))
        holder.kill()
    eventually(lambda: not as_written(pooled, LOCKS), 10)


@pytest.mark.parametrize(("vault", "crm", "on"), ROUTES)
@needs_pgbouncer
def test_settings_hold_behind_a_pooler_and_reach_no_other_client(
    warehouse_on, monkeypatch, vault, crm, on
):
    db = warehouse_on(vault, crm)
    asked = "concat_ws(' ', current_setting('jit'), current_setting('app.tenant', true), user)"
    small_vault(db, {"kind": "query", "connection": on, "sql": f"SELECT 1 AS id, {asked} AS v"})
    role = f"role_{db.urls[on][-12:]}"
    as_written(db, f"CREATE ROLE {role} SUPERUSER", on=on)
    with postgres.pooler(db.urls[on]) as url:
        monkeypatch.delenv(f"VAULTFLOW_CONNECTION_{on.upper()}")
        own = {"url": url, "on_connect": f"SET app.tenant = 'ours'; SET ROLE {role}"}
        db.options(connections={on: own})
        db.update(MODEL)
        assert values(db) == [f"off ours {role}"]
        with psycopg.connect(url, autocommit=True, prepare_threshold=None) as other:
            seen = {other.execute(f"SELECT {asked}").fetchone()[0] for _ in range(20)}
    assert {" ".join(text.split()) for text in seen} == {"on tester"}


@pytest.mark.parametrize(("vault", "crm", "on"), ROUTES)
@pytest.mark.parametrize(
    "refill",
    [
        "TRUNCATE rows; INSERT INTO rows VALUES (1, 'new')",
        "DROP TABLE rows; CREATE TABLE rows AS SELECT 1 AS id, text 'new' AS v",
    ],
    ids=["truncated", "remade"],
)
def test_a_table_that_is_refilled_under_the_snapshot_is_read_again(
    warehouse_on, vault, crm, on, refill
):
    db = warehouse_on(vault, crm)
    # Behind a function, the table is first met when the load has taken its snapshot.
    as_written(
        db,
        "CREATE TABLE rows AS SELECT 1 AS id, text 'old' AS v",
        """CREATE FUNCTION delivered() RETURNS TABLE (id int, v text) STABLE LANGUAGE plpgsql
        AS 'BEGIN RETURN QUERY SELECT * FROM rows; END'""",
        "CREATE VIEW src AS SELECT * FROM delivered()",
        on=on,
    )
    small_vault(db, on=on)
    waits = """SELECT 1 FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event = 'relation'"""
    with ThreadPoolExecutor(1) as pool, psycopg.connect(db.urls[on]) as other:
        other.execute(refill)
        loading = pool.submit(db.update, MODEL)
        eventually(lambda: as_written(db, waits, on=on))
        other.commit()
        loading.result()
    assert values(db) == ["new"]


def test_a_partition_is_a_feed_and_money_is_a_decimal(pg):
    as_written(
        pg,
        "CREATE TABLE sales (id int, v money) PARTITION BY LIST (id)",
        "CREATE TABLE src PARTITION OF sales FOR VALUES IN (1)",
        "CREATE TABLE rest PARTITION OF sales DEFAULT",
        "INSERT INTO sales VALUES (1, -1234.5), (2, 1)",
    )
    small_vault(pg, v="decimal(9,2)")
    pg.update(MODEL)
    assert values(pg) == [Decimal("-1234.50")]


@pytest.mark.parametrize(("vault", "crm", "on"), ROUTES)
def test_the_servers_settings_change_no_text(warehouse_on, vault, crm, on):
    db = warehouse_on(vault, crm)
    row = """ROW(interval '1 day 2 hours', date '2024-01-02', float8 '0.30000000000000004',
        bytea 'a', timestamptz '2024-01-02 00:00Z')"""
    small_vault(db, {"kind": "query", "connection": on, "sql": f"SELECT 1 AS id, {row}::text AS v"})
    db.update(MODEL, day(1))
    alter = f"ALTER DATABASE {db.urls[on].rpartition('/')[2]} SET"
    settings = ["IntervalStyle = iso_8601", "DateStyle = German", "extra_float_digits = -3"]
    settings += ["bytea_output = escape", "TimeZone = 'Asia/Tokyo'", "quote_all_identifiers = on"]
    as_written(db, *(f"{alter} {setting}" for setting in settings), on=on)
    db.update(MODEL, day(2), {"fail_if_ddl_needed": True})
    assert values(db) == [
        r'("1 day 02:00:00",2024-01-02,0.30000000000000004,"\\x61","2024-01-02 00:00:00+00")'
    ]


def test_a_server_that_refuses_to_watch_its_clients_is_loaded_all_the_same(pg, monkeypatch):
    refused = "SET client_connection_check_interval = -1"
    monkeypatch.setattr("vaultflow.core.engines.postgres.settings.CHECK_CLIENT", refused)
    as_written(pg, "CREATE TABLE src AS SELECT 1 AS id, 'a' AS v")
    small_vault(pg)
    pg.update(MODEL)
    assert values(pg) == ["a"]


def test_upper_case_names_keep_the_ledger_in_the_default_schema(warehouse_on):
    db = warehouse_on("postgresql")
    db.options(connections={"Vault": {"url": db.urls["Vault"], "name_case": "upper"}})
    db.write("feeds/c.yaml", "source: {kind: csv, file: c.csv}\nfields: {id: string}")
    db.write("c.csv", "id\nA\n")
    db.write("v.dv.yaml", "tables: {hub_c: {kind: hub, keys: id, feeds: c}}")
    db.update("v.dv.yaml")
    assert db.value("""SELECT COUNT(*) FROM public."HUB_C" WHERE "ID" = 'A'""") == 1
    assert db.value('SELECT COUNT(*) FROM public."VAULTFLOW_LOADS"') == 1
