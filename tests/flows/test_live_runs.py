"""What an operator sees and can do while a run on PostgreSQL waits for a real lock."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context

import pytest
from prefect.client.orchestration import get_client
from prefect.states import Cancelling

from support.commands import running
from support.hop import hub, satellite
from support.runs import artifacts, events, eventually, last_run, task_runs, vaultflow
from support.warehouse import day
from vaultflow.flows import data_vault_update
from vaultflow.tasks.artifacts import artifact_key

pytestmark = [pytest.mark.usefixtures("prefect_api"), pytest.mark.slow]
# So that a second satellite waits behind the blocked one.
ONE_LANE = {"parallel_pipeline_copies": 1}
STATEMENTS = """SELECT pid FROM pg_stat_activity WHERE datname = current_database()
    AND application_name = 'vaultflow' AND wait_event_type = 'Lock'"""


@pytest.fixture
def shop(warehouse_on):
    warehouse = warehouse_on("postgresql")
    warehouse.feed("f", ["id", "x"], [("C1", "x"), ("C2", "y")], on="CRM")
    satellites = [satellite(name, "hub_c", "f", ["x"]) for name in ("sat_a", "sat_b")]
    warehouse.model("live.hdv", hub("hub_c", ["id"], ["f"]), *satellites)
    warehouse.update("live.hdv", do_not_update_target_database=True)
    return warehouse


@contextmanager
def writes_blocked(shop, table):
    with shop.cursor() as cursor:
        cursor.execute(f"BEGIN; LOCK TABLE {table} IN SHARE MODE")
        yield cursor.connection.info.backend_pid
        cursor.execute("ROLLBACK")


def live_table(shop):
    run = last_run(shop.folder)
    shown = artifacts(run) if run else {}
    table = next((found for found in shown.values() if found.type == "table"), None)
    rows = json.loads(table.data) if table else []
    return {row["table"]: row for row in rows if row["kind"] != "Data Vault model"}


def states(shop):
    return {name: row["state"] for name, row in live_table(shop).items()}


def test_the_live_table_shows_a_stall_and_what_it_waits_for_until_it_clears(shop):
    settings = {"stall_seconds": 1, **ONE_LANE}
    with ThreadPoolExecutor(1) as pool, writes_blocked(shop, "sat_a") as holder:
        call = data_vault_update, "live.hdv", str(shop.folder)
        flow = pool.submit(copy_context().run, *call, settings=settings)
        eventually(
            lambda: states(shop) == {"hub_c": "completed", "sat_a": "stalled", "sat_b": "queued"}
        )
        assert (
            f"a lock on sat_a, held by server process {holder}" in live_table(shop)["sat_a"]["note"]
        )
        run = last_run(shop.folder)
        (progress,) = (found for found in artifacts(run).values() if found.type == "progress")
        assert 0 < progress.data < 100
        assert "1 of 1 copies busy" in progress.description
        watched = vaultflow("status", "live.hdv", "--once", f"--project={shop.folder}")
        assert any(line.split()[:2] == ["sat_a", "stalled"] for line in watched.stdout.splitlines())
    execution_id = flow.result().execution_id
    assert set(states(shop).values()) == {"completed"}
    assert artifacts(run)[progress.key].id == progress.id
    assert artifacts(run)[progress.key].data == 100

    def announced():
        own = [
            e for e in events("vaultflow.table.") if e["payload"]["execution_id"] == execution_id
        ]
        return [e["event"] for e in own if e["resource"]["prefect.resource.name"] == "sat_a"]

    eventually(
        lambda: sorted(announced()) == ["vaultflow.table.resumed", "vaultflow.table.stalled"]
    )


def test_a_dropped_connection_is_retried_and_writes_each_row_once(shop):
    with ThreadPoolExecutor(1) as pool, writes_blocked(shop, "sat_a"):
        update = pool.submit(shop.update, "live.hdv", day(1))
        eventually(lambda: shop.rows(STATEMENTS))
        shop.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE datname = current_database() AND application_name = 'vaultflow'"""
        )
    assert update.result().counts["inserted"] == 6
    assert shop.rows("SELECT count(*) FROM sat_a UNION ALL SELECT count(*) FROM sat_b") == [
        (2,),
        (2,),
    ]


def assert_rolled_back(shop):
    eventually(lambda: not shop.rows(STATEMENTS), seconds=10)
    eventually(
        lambda: states(shop) == {"hub_c": "completed", "sat_a": "cancelled", "sat_b": "skipped"}
    )
    assert shop.tables() == {"hub_c", "sat_a", "sat_b", "vaultflow_rejects"}
    run = last_run(shop.folder)
    eventually(
        lambda: ("load sat_a", "Cancelled") in {(t.name, t.state_name) for t in task_runs(run)}
    )
    page, progress = (artifacts(run)[artifact_key(k, "live.hdv")] for k in ("overview", "progress"))
    assert page.description.startswith("Cancelled") and progress.data < 100


def test_ctrl_c_stops_the_statement_and_rolls_back(shop):
    # A shell's background job ignores Ctrl-C, and so would its children.
    start = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", f"{start}; from vaultflow.cli.main import main; main()"]
    command += [
        "dv",
        "update",
        "live.hdv",
        "--project",
        shop.folder,
        "--settings",
        json.dumps(ONE_LANE),
    ]
    with writes_blocked(shop, "sat_a"), running(command) as (process, _):
        eventually(lambda: shop.rows(STATEMENTS))
        process.send_signal(signal.SIGINT)
        assert_rolled_back(shop)
        assert process.wait(60) == 130
    assert shop.rows("SELECT * FROM sat_a") == []


def test_cancelling_a_deployments_run_stops_the_statement_and_rolls_back(shop):
    serve = "from vaultflow.flows import data_vault_update as f; f.serve('cancel-me')"
    environment = os.environ | {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    runner = subprocess.Popen([sys.executable, "-c", serve], env=environment, cwd=shop.folder)
    try:
        with writes_blocked(shop, "sat_a"), get_client(sync_client=True) as client:
            served = eventually(
                lambda: [d for d in client.read_deployments() if d.name == "cancel-me"]
            )
            parameters = {"model": "live.hdv", "project": str(shop.folder), "settings": ONE_LANE}
            run = client.create_flow_run_from_deployment(served[0].id, parameters=parameters)
            eventually(lambda: shop.rows(STATEMENTS), seconds=120)
            client.set_flow_run_state(run.id, Cancelling())
            assert_rolled_back(shop)
            eventually(lambda: client.read_flow_run(run.id).state.is_cancelled())
    finally:
        runner.terminate()
        runner.wait()
    assert shop.rows("SELECT * FROM sat_a") == []
