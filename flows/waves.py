"""Begin and End: one execution id, load date and overview for a flow of the user's own."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from uuid import UUID, uuid4

from prefect.context import FlowRunContext

from vaultflow.blocks.loading import load_addresses, load_settings
from vaultflow.core.export.reports import best_effort
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.variables import EXECUTION_ID
from vaultflow.core.run.results import RunFailed, RunResult, State
from vaultflow.core.run.state import Request, clock, started
from vaultflow.flows.path import introduce
from vaultflow.tasks.artifacts import Artifacts, read_results
from vaultflow.tasks.logs import connect_logs
from vaultflow.tasks.named import named_task
from vaultflow.tasks.report import report
from vaultflow.tasks.watchdog import Watchdog

# By execution id, from Begin to End. A Wave stays a plain value, which a task can be given.
_WATCHDOGS: dict[str, Watchdog] = {}


@dataclass(frozen=True)
class Wave:
    """Give its `variables` and `load_date` to each update that belongs to it."""

    name: str
    project: str
    environments: tuple[str, ...]
    variables: dict[str, str]
    started: datetime
    load_date: datetime

    @property
    def execution_id(self) -> str:
        return self.variables[EXECUTION_ID]

    @property
    def request(self) -> Request:
        return Request(
            group=self.name,
            project=self.project,
            variables=self.variables,
            environments=self.environments,
        )


def begin_vault_update(
    name: str,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    load_date: datetime | None = None,
) -> Wave:
    """Start a wave. It gets a new execution id, unless `variables` holds one."""
    now = clock(Project(project, variables, environments or ()))
    with_id = {EXECUTION_ID: str(uuid4()), **(variables or {})}
    wave = Wave(name, project, tuple(environments or ()), with_id, now, load_date or now)
    if FlowRunContext.get():
        _show_as_running(wave)
    return wave


def _show_as_running(wave: Wave) -> None:
    """Or the page of a wave that never reaches its End would be that of the night before."""
    with started(wave.request, Settings(), {}, writes=False) as run, best_effort(run, "the page"):
        _, artifacts = introduce(run)
        run.result.is_wave = True
        run.result.step = "its updates have pages of their own until it ends"
        artifacts.follow_earlier_try(run.result)
        artifacts.show(run.result)
        if wave.execution_id not in _WATCHDOGS:
            _WATCHDOGS[wave.execution_id] = Watchdog(run)


def end_vault_update(wave: Wave, settings: str | Settings | None = None) -> RunResult:
    """Publish one overview of the wave's updates, with the reports that `settings` ask for.

    Call it inside the flow, also after a failure. It raises if an update failed.
    """
    context = FlowRunContext.get()
    if context is None:
        raise VaultflowError("end_vault_update was called outside a flow", "Call it in a @flow.")
    connect_logs()
    chosen = load_settings(settings)
    with started(wave.request, chosen, load_addresses(chosen), writes=True) as run:
        result = run.result
        client, artifacts = introduce(run)
        told = list(read_results(client, execution_id=wave.execution_id))
        result.is_wave = True
        result.gather([one for one in reversed(told) if not one.is_wave])
        # Begin may have been in another flow run, and an update's cards may be newer than its own.
        with best_effort(run, "the page"):
            for begun in (one for one in told if one.is_wave and one.subject == result.subject):
                if begun.state is State.RUNNING or begun.flow_run_id == result.flow_run_id:
                    Artifacts(client, UUID(begun.flow_run_id)).withdraw(begun.subject)
        result.started, result.seconds = wave.started, (run.clock() - wave.started).total_seconds()
        call = partial(report, run, artifacts, of_models=False, of_wave=True)
        named_task("report", report.__doc__)("report", call)
    if watchdog := _WATCHDOGS.pop(wave.execution_id, None):
        watchdog.close()
    if result.state is State.FAILED:
        raise RunFailed(result)
    return result
