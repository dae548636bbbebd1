"""What every update flow does with its Request."""

import logging
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from contextvars import ContextVar
from typing import Any, cast

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.context import FlowRunContext
from prefect.runtime import flow_run
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic_core import to_jsonable_python

from vaultflow.blocks.loading import load_addresses, load_settings
from vaultflow.core.catalog.steps import ACTIONS
from vaultflow.core.engines.session import MOST_USUAL_COPIES
from vaultflow.core.export.places import without_credentials
from vaultflow.core.export.reports import best_effort
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.variables import EXECUTION_ID
from vaultflow.core.run.results import RunFailed, RunResult, State
from vaultflow.core.run.state import Request, Run, started
from vaultflow.core.run.update import update
from vaultflow.flows.parameters import P, R, described, with_deployment_values
from vaultflow.tasks.artifacts import Artifacts
from vaultflow.tasks.cluster import dask_cluster
from vaultflow.tasks.leases import prefect_lease
from vaultflow.tasks.logs import connect_logs
from vaultflow.tasks.monitor import monitored
from vaultflow.tasks.report import report
from vaultflow.tasks.update import TaskExecutor

# The run that a new flow run goes on from, since Prefect no longer has its own.
RETRY_OF: ContextVar[str | None] = ContextVar("vaultflow_retry_of", default=None)


class ProjectFlow(Flow[P, R]):
    """A flow that tells Prefect no secret."""

    def with_options(self, **options: Any) -> "ProjectFlow[P, R]":
        """Prefect's own copy is a plain Flow, which would store every parameter."""
        copy = super().with_options(**options)
        copy.__class__ = type(self)
        return cast("ProjectFlow[P, R]", copy)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What the server is told of a call leaves out credentials, in variables or a URL."""
        if url := parameters.get("http_url"):
            parameters = parameters | {"http_url": without_credentials(str(url))}
        if variables := parameters.get("variables"):
            secret = frozenset(variables)
            with suppress(VaultflowError):
                folder, environments = parameters.get("project"), parameters.get("environments")
                texts = {name: str(value) for name, value in variables.items()}
                secret = Project(folder or ".", texts, environments or ()).secret_variables
            public = {name: value for name, value in variables.items() if name not in secret}
            parameters = parameters | {"variables": public}
        # Prefect's own way imports FastAPI, which takes longer than the check of a model.
        return dict(to_jsonable_python(parameters, fallback=lambda v: f"<{type(v).__name__}>"))


def _not_the_parameters(record: logging.LogRecord) -> bool:
    """Prefect logs all the values of a call that has a wrong one. Its error says which one."""
    return not str(record.msg).startswith("Parameter validation failed")


logging.getLogger("prefect.flows").addFilter(_not_the_parameters)


def project_flow(function: Callable[P, R]) -> ProjectFlow[P, R]:
    """The flow of an action on a project. Its result is the caller's, and is not stored."""
    return ProjectFlow(with_deployment_values(described(function)), persist_result=False)


def introduce(run: Run) -> tuple[SyncPrefectClient, Artifacts]:
    """Tie a run to the current flow run."""
    context = FlowRunContext.get()
    assert context is not None and context.flow_run is not None
    client = get_client(sync_client=True)
    run.result.flow_run_id, run.connections.lease = str(context.flow_run.id), prefect_lease
    return client, Artifacts(client, context.flow_run.id)


def run_update(request: Request, settings: str | Settings | Mapping[str, Any] | None) -> RunResult:
    connect_logs()
    chosen = load_settings(settings)
    copies = chosen.parallel_pipeline_copies or MOST_USUAL_COPIES
    with (
        started(request, chosen, load_addresses(chosen), writes=True) as run,
        ThreadPoolTaskRunner[Any](max_workers=copies) as threads,
        dask_cluster(run) if chosen.task_runner == "dask" else nullcontext() as cluster,
    ):
        executor = TaskExecutor(threads, cluster)
        _, artifacts = introduce(run)
        run.result.secret_variables = sorted(run.project.secret_variables & {*request.variables})
        run.settings_block = settings if isinstance(settings, str) else None
        # Prefect retries a flow run under its own id.
        run.retry_of = run.result.flow_run_id if flow_run.run_count > 1 else RETRY_OF.get()
        of_wave = request.model is None or EXECUTION_ID not in request.variables
        reporting = (run, artifacts, True, of_wave)
        try:
            with monitored(run, artifacts):
                update(run, executor, ACTIONS)
        except BaseException:
            report(*reporting)  # A flow run that is being cancelled starts no more tasks.
            raise
        with best_effort(run, "the report"):
            executor.call("report", report, *reporting)
    if run.result.state is State.FAILED:
        raise RunFailed(run.result)
    return run.result
