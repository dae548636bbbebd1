"""A project with two warehouses, and what users do to its deployment in Prefect."""

import json

import duckdb
from prefect.client.schemas import filters
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Scheduled

PRODUCTION = {"environments": ["production"]}


def two_warehouses(folder, group, *, others=None, **deployment):
    """It loads trial.duckdb, or production.duckdb in that environment."""
    options = {
        "variables": {"WAREHOUSE": "trial"},
        "connections": {"Vault": "duckdb:///${WAREHOUSE}.duckdb"},
        "groups": {group: f"{group}.dv.yaml"},
        "deployments": {f"resource-group-update/{group}": deployment, **(others or {})},
    }
    files = {
        "vaultflow.yaml": json.dumps(options),
        "environments/production.yaml": "WAREHOUSE: production",
        "feeds/c.yaml": "source: {kind: csv, file: c.csv}\nfields: {id: string}",
        "c.csv": "id\nC1\n",
        f"{group}.dv.yaml": "tables: {hub_c: {kind: hub, keys: id, feeds: c}}",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def loaded(folder):
    """The customers of each warehouse that exists."""
    found = {}
    for file in folder.glob("*.duckdb"):
        with duckdb.connect(file, read_only=True) as warehouse:
            found[file.stem] = warehouse.sql("SELECT id FROM hub_c WHERE id LIKE 'C%'").fetchall()
    return found


def edit_time_in_ui(client, deployment, schedule, cron):
    """The request that the dialog of Prefect 3.10 sends, as recorded in Chromium."""
    optional = "group variables environments load_date selected_table_names settings"
    request = {
        "parameters": dict.fromkeys(optional.split()) | schedule.parameters,
        "active": schedule.active,
        "schedule": {"cron": cron, "timezone": "UTC", "day_or": True},
    }
    client.request("PATCH", f"/deployments/{deployment.id}/schedules/{schedule.id}", json=request)


def next_run(client, deployment):
    """As Prefect's scheduler makes it."""
    one_run = {"max_runs": 1, "end_time": "2099-01-01T00:00Z"}
    client.request("POST", f"/deployments/{deployment.id}/schedule", json=one_run)
    waiting = filters.FlowRunFilter(
        deployment_id={"any_": [deployment.id]}, state={"type": {"any_": ["SCHEDULED"]}}
    )
    first = FlowRunSort.NEXT_SCHEDULED_START_TIME_ASC
    (run,) = client.read_flow_runs(flow_run_filter=waiting, sort=first, limit=1)
    return run


def bring_next_run_forward(client, deployment):
    run = next_run(client, deployment)
    client.set_flow_run_state(run.id, Scheduled(), force=True)
    return run
