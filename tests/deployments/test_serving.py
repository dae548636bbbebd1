"""Deployments on a real Prefect server, run by `vaultflow serve` and by a worker."""

import json
import uuid
from contextlib import contextmanager

import duckdb
import pytest
from prefect import get_client
from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
from prefect.states import Scheduled
from prefect.workers.process import ProcessWorker

from support.commands import command, finished, running, stock, vaultflow
from support.deployed import (
    PRODUCTION,
    bring_next_run_forward,
    edit_time_in_ui,
    loaded,
    two_warehouses,
)
from support.runs import artifacts, eventually, last_run
from vaultflow.core.formats.project import Project
from vaultflow.deployments.definitions import project_deployments
from vaultflow.deployments.registration import register
from vaultflow.deployments.updates import pause

pytestmark = [pytest.mark.usefixtures("prefect_api"), pytest.mark.slow]


@pytest.fixture
def name():
    """The tests share a server, and so need deployments of their own."""
    return f"n{uuid.uuid4().hex[:8]}"


@contextmanager
def serving(*options):
    with running(command("vaultflow", "serve", *options)) as (process, output):
        eventually(lambda: "Ctrl-C" in output() or process.poll() is not None, seconds=120)
        assert process.poll() is None, output()
        yield
        process.terminate()
        assert process.wait(90) == 0, output()
        assert "Traceback" not in output()


def watch(deployment):
    words = "deployment", "run", deployment, "--watch", "--watch-interval=1", "--watch-timeout=240"
    return finished(command("prefect", *words))


def test_a_served_group_loads_and_a_failed_table_fails_its_run(warehouse_on, name):
    warehouse = warehouse_on("postgresql")
    project, deployment = stock(warehouse, name), f"resource-group-update/{name}"
    settings = {"pipeline_staging_folder": "staging"}
    warehouse.options(deployments={deployment: {"parameters": {"settings": settings}}})

    def states():
        run = last_run(str(warehouse.folder))
        rows = json.loads(artifacts(run)[f"vaultflow-metrics-{name}"].data)
        return run.state_name, {row["table"]: row["state"] for row in rows if row["table"]}

    with serving(project):
        assert watch(deployment).code == 0
        assert states() == ("Completed", {"hub_c": "completed", "sat": "completed"})
        assert warehouse.bag("SELECT x FROM sat") == {("x",): 1, ("y",): 1}
        warehouse.fill("f", [("C1", "far too long a value")], on="CRM")
        assert watch(deployment).code == 1
        assert states() == ("Failed", {"hub_c": "completed", "sat": "failed"})
    with get_client(sync_client=True) as client:
        assert client.read_deployment_by_name(deployment).paused
        assert client.read_block_type_by_slug("vaultflow-update-settings")


def test_a_schedule_fires_with_its_parameters(warehouse_on, name):
    warehouse = warehouse_on("postgresql")
    project = stock(warehouse, name)
    schedule = {"interval": 5, "parameters": {"selected_table_names": ["hub_c"]}}
    warehouse.options(deployments={f"data-vault-update/{name}": {"schedules": [schedule]}})
    with serving(project, "--only=data-vault-update/*"):
        eventually(
            lambda: "hub_c" in warehouse.tables() and warehouse.rows("SELECT * FROM hub_c"),
            seconds=240,
        )
    assert "sat" not in warehouse.tables()


def test_a_worker_runs_what_was_sent_to_its_pool(duck, name):
    project, deployment = stock(duck, name), f"resource-group-update/{name}"
    deploy = "deploy", project, "--work-pool", name, "--only", deployment
    assert f"has no work pool '{name}'" in vaultflow(*deploy).err
    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client:
        pool = WorkPoolCreate(name=name, type="process", base_job_template=template)
        client.create_work_pool(pool)
        duck.options(deployments={deployment: {"schedules": [{"cron": "0 3 1 1 *"}]}})
        sent = vaultflow(*deploy, "--worker-project=/elsewhere", "--json")
        assert sent.json["deployments"][deployment] == ["0 3 1 1 * (UTC)"]
        duck.options()
        assert "belongs to the project in /elsewhere" in vaultflow(*deploy).err
        assert vaultflow(*deploy, "--replace").code == 0
        found = client.read_deployment_by_name(deployment)
        assert found.schedules == []
        run = client.create_flow_run_from_deployment(found.id, name="Practical-Alabai")
        worker = finished(command("prefect", "worker", "start", "--pool", name, "--run-once"))
        assert client.read_flow_run(run.id).state_name == "Completed", worker
        # The run form makes up such names.
        assert client.read_flow_run(run.id).name.startswith(f"{name} 20")
    assert duck.value("SELECT count(*) FROM sat") == 2


def test_a_schedule_edited_in_the_ui_outlasts_a_restart_and_loads_its_warehouse(tmp_path, name):
    folder, deployment = tmp_path / "project", f"resource-group-update/{name}"
    two_warehouses(folder, name, parameters=PRODUCTION, schedules=[{"cron": "30 2 1 1 *"}])
    options = f"--project={folder}", f"--only={deployment}"
    with get_client(sync_client=True) as client:
        (live,) = register(client, project_deployments(Project(folder))[:1]).values()
        edit_time_in_ui(client, live, live.schedules[0], "45 3 1 1 *")
        pause(client, live)  # As an earlier `serve` has left it.
        with serving(*options):
            (schedule,) = client.read_deployment(live.id).schedules
            assert (schedule.schedule.cron, schedule.active) == ("45 3 1 1 *", True)
            run = bring_next_run_forward(client, live)
            assert run.parameters["environments"] is None
            eventually(lambda: client.read_flow_run(run.id).state.is_final(), seconds=240)
        run = client.read_flow_run(run.id)
        assert (run.state_name, run.parameters["environments"]) == ("Completed", ["production"])
        assert run.name.startswith(f"{name} (production) 20")
    assert loaded(folder) == {"production": [("C1",)]}


def test_a_retry_stays_in_its_warehouse_when_the_deployment_has_moved(tmp_path, name):
    folder, deployment = tmp_path / "project", f"resource-group-update/{name}"
    failing = {"settings": {"after_sql": [{"sql": "SELECT * FROM mended"}]}}
    two_warehouses(folder, name, parameters=failing)

    def outcome(run):
        eventually(lambda: client.read_flow_run(run.id).state.is_final(), seconds=240)
        return client.read_flow_run(run.id).state_name

    options = f"--project={folder}", f"--only={deployment}"
    with get_client(sync_client=True) as client, serving(*options):
        live = client.read_deployment_by_name(deployment)
        run = client.create_flow_run_from_deployment(live.id)
        assert outcome(run) == "Failed"
        with duckdb.connect(folder / "trial.duckdb") as trial:
            trial.execute("CREATE TABLE mended (n INTEGER)")
        client.update_deployment(live.id, DeploymentUpdate(parameters=live.parameters | PRODUCTION))
        client.set_flow_run_state(run.id, Scheduled(), force=True)
        retried = outcome(run)
    assert [file.name for file in folder.glob("*.duckdb")] == ["trial.duckdb"]
    assert (retried, loaded(folder)) == ("Completed", {"trial": [("C1",)]})
