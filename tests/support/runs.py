"""What the Prefect server knows about a flow run."""

import subprocess
import sys
import time
from pathlib import Path

from prefect.client.orchestration import get_client
from prefect.client.schemas import filters
from prefect.client.schemas.sorting import FlowRunSort


def eventually(probe, seconds=60):
    """The first true value of `probe`. The server learns of tasks and logs a moment later."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.1)
    return value


def last_run(project):
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(sort=FlowRunSort.EXPECTED_START_TIME_DESC, limit=50)
    return next((run for run in runs if run.parameters.get("project") == str(project)), None)


def _only(run):
    return filters.FlowRunFilter(id={"any_": [run.id]})


def task_runs(run):
    with get_client(sync_client=True) as client:
        return client.read_task_runs(flow_run_filter=_only(run))


def waited_for(run):
    """By task name: the tasks that the graph of Prefect's UI draws an edge from."""
    with get_client(sync_client=True) as client:
        graph = client.request("GET", "/flow_runs/{id}/graph-v2", path_params={"id": run.id}).json()
    nodes = dict(graph["nodes"])
    return {
        node["label"]: {nodes[parent["id"]]["label"] for parent in node["parents"]}
        for node in nodes.values()
    }


def logs(run):
    with get_client(sync_client=True) as client:
        return client.read_logs(filters.LogFilter(flow_run_id={"any_": [run.id]}))


def artifacts(run):
    """By key."""
    with get_client(sync_client=True) as client:
        return {found.key: found for found in client.read_artifacts(flow_run_filter=_only(run))}


def events(prefix):
    with get_client(sync_client=True) as client:
        wanted = {"filter": {"event": {"prefix": [prefix]}}}
        return client.request("POST", "/events/filter", json=wanted).json()["events"]


def vaultflow(*arguments):
    """Run the command in a process of its own."""
    program = Path(sys.executable).with_name("vaultflow")
    return subprocess.run([program, *arguments], capture_output=True, text=True, check=False)
