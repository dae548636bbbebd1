"""What every update flow does with its Request."""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext, suppress
from contextvars import ContextVar
from typing import Any, cast

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.exceptions import Pause
from prefect.logging import get_run_logger
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic_core import to_jsonable_python

from vaultflow.blocks.loading import load_addresses, load_settings
from vaultflow.core.catalog.steps import ACTIONS
from vaultflow.core.engines.database import MOST_USUAL_COPIES
from vaultflow.core.export import overview
from vaultflow.core.export.places import without_credentials
from vaultflow.core.export.reports import best_effort
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.variables import EXECUTION_ID
from vaultflow.core.run.planned import name_unreached_tables
from vaultflow.core.run.results import RunFailed, RunResult, State
from vaultflow.core.run.reviewing import RUNS_COMPARED, share_environments
from vaultflow.core.run.state import Request, Run, started
from vaultflow.core.run.update import update
from vaultflow.flows.parameters import P, R, described, with_deployment_values
from vaultflow.flows.state_hooks import keep_page_true
from vaultflow.tasks.artifacts import Artifacts, read_results
from vaultflow.tasks.cluster import dask_cluster
from vaultflow.tasks.leases import prefect_lease
from vaultflow.tasks.logs import connect_logs, shorten_prefects_logs
from vaultflow.tasks.monitor import monitored
from vaultflow.tasks.report import report
from vaultflow.tasks.run_names import OWN_FLOWS, name_update, own_flow_run
from vaultflow.tasks.update import TaskExecutor
from vaultflow.tasks.watchdog import Watchdog

# The run that a new flow run goes on from, since Prefect no longer has its own.
RETRY_OF: ContextVar[str | None] = ContextVar("vaultflow_retry_of", default=None)


class ProjectFlow(Flow[P, R]):
    """A flow that tells Prefect no secret."""

    def with_options(self, **options: Any) -> "ProjectFlow[P, R]":
        """Prefect's own copy is a plain Flow, which would store every parameter."""
        copy = super().with_options(**options)
        copy.__class__ = type(self)
        OWN_FLOWS.add(copy.name)
        if keep_page_true in self.on_failure_hooks:
            _add_hooks(copy)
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
shorten_prefects_logs()


def project_flow(function: Callable[P, R]) -> ProjectFlow[P, R]:
    """The flow of an action on a project. Its result is the caller's, and is not stored."""
    flow = ProjectFlow(with_deployment_values(described(function)), persist_result=False)
    OWN_FLOWS.add(flow.name)
    return flow


def loading_flow(function: Callable[P, R]) -> ProjectFlow[P, R]:
    """The flow of an update, which has a page to keep true."""
    flow = project_flow(function)
    _add_hooks(flow)
    return flow


def _add_hooks(flow: Flow[P, R]) -> None:
    for hooks in (flow.on_failure_hooks, flow.on_crashed_hooks, flow.on_cancellation_hooks):
        if keep_page_true not in hooks:
            hooks.insert(0, keep_page_true)


def _flow_run() -> FlowRun:
    """`prefect.runtime` would ask the server for it."""
    context = FlowRunContext.get()
    assert context is not None and context.flow_run is not None
    return context.flow_run


def introduce(run: Run) -> tuple[SyncPrefectClient, Artifacts]:
    """Tie a run to the current flow run."""
    client, flow_run = get_client(sync_client=True), _flow_run()
    run.result.flow_run_id, run.connections.lease = str(flow_run.id), prefect_lease
    run.result.tries = flow_run.run_count
    return client, Artifacts(client, flow_run.id)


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
        client, artifacts = introduce(run)
        run.result.secret_variables = sorted(run.project.secret_variables & {*request.variables})
        run.settings_block = settings if isinstance(settings, str) else None
        run.retry_of = run.result.flow_run_id if _goes_on(run, artifacts) else RETRY_OF.get()
        if request.is_partial:
            with best_effort(run, "what became of the other tables"):
                run.unrecorded = _unrecorded_failures(client, run.result)
        of_wave = request.model is None or EXECUTION_ID not in request.variables
        reporting = (run, artifacts, True, of_wave)

        def show() -> None:
            artifacts.show(run.result)
            _name(client, run)

        with closing(Watchdog(run)):
            try:
                with monitored(run, show):
                    update(run, executor, ACTIONS)
                name_unreached_tables(run)
            except BaseException as stop:
                if isinstance(stop, Pause):
                    run.result.note = "It is suspended, and goes on when it is resumed."
                report(*reporting)  # A flow run that is being cancelled starts no more tasks.
                raise
            else:
                with best_effort(run, "the report"):
                    executor.call("report", report, *reporting)
            finally:
                with best_effort(run, "the run's name"):
                    _name(client, run)
                _log_summary(run)
    if run.result.state is State.FAILED:
        raise RunFailed(run.result, run.result.with_short_paths().failure())
    return run.result


def _goes_on(run: Run, artifacts: Artifacts) -> bool:
    """Prefect retries a flow run under its own id. It resumes one so too, but counts no new try."""
    is_retry = run.result.tries > 1
    # Only a deployment's run can be suspended, and with it its subflows.
    flow_run = _flow_run()
    may_be_resumed = bool(flow_run.deployment_id or flow_run.parent_task_run_id)
    return ((is_retry or may_be_resumed) and artifacts.follow_earlier_try(run.result)) or is_retry


def _unrecorded_failures(client: SyncPrefectClient, result: RunResult) -> list[RunResult]:
    """A run that fails before its lock, as with faulty YAML, may be known only to Prefect."""
    return [
        past
        for past in read_results(client, result.subject, limit=RUNS_COMPARED)
        if past.verdict == "failed" and not (past.load_date or past.structure_only)
        if share_environments(past, result) and past.flow_run_id != result.flow_run_id
        if past.project_folder in ("", result.project_folder)
    ]


def _name(client: SyncPrefectClient, run: Run) -> None:
    if own := own_flow_run():
        name_update(client, own, run.result, run.request.load_date)


def _log_summary(run: Run) -> None:
    """To Prefect's log only, since the command prints its own."""
    result = run.result.with_short_paths()
    lines = [overview.headline(result)]
    if result.state is State.FAILED:
        lines.append(result.failure())
    levels = {"look": logging.WARNING, "failed": logging.ERROR}
    level = levels.get(result.verdict or "", logging.INFO)
    get_run_logger().log(level, "%s", run.mask("\n".join(lines)))
