"""Begin and End: one execution id, load date and overview for a flow of the user's own."""

import uuid
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from prefect.context import FlowRunContext

from vaultflow.blocks.loading import load_addresses, load_settings
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.variables import EXECUTION_ID
from vaultflow.core.run.results import RunFailed, RunResult, State
from vaultflow.core.run.state import Request, clock, started
from vaultflow.flows.path import introduce
from vaultflow.tasks.artifacts import read_results
from vaultflow.tasks.logs import connect_logs
from vaultflow.tasks.named import named_task
from vaultflow.tasks.report import report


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


def begin_vault_update(
    name: str,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    load_date: datetime | None = None,
) -> Wave:
    """Start a wave. It gets a new execution id, unless `variables` holds one."""
    now = clock(Project(project, variables, environments or ()))
    with_id = {EXECUTION_ID: str(uuid.uuid4()), **(variables or {})}
    return Wave(name, project, tuple(environments or ()), with_id, now, load_date or now)


def end_vault_update(wave: Wave, settings: str | Settings | None = None) -> RunResult:
    """Publish one overview of the wave's updates, with the reports that `settings` ask for.

    Call it inside the flow, also after a failure. It raises if an update failed.
    """
    context = FlowRunContext.get()
    if context is None:
        raise VaultflowError("end_vault_update was called outside a flow", "Call it in a @flow.")
    connect_logs()
    chosen = load_settings(settings)
    request = Request(
        group=wave.name,
        project=wave.project,
        variables=wave.variables,
        environments=wave.environments,
    )
    with started(request, chosen, load_addresses(chosen), writes=True) as run:
        result = run.result
        client, artifacts = introduce(run)
        result.gather(list(read_results(client, execution_id=wave.execution_id))[::-1])
        result.started, result.seconds = wave.started, (run.clock() - wave.started).total_seconds()
        call = partial(report, run, artifacts, of_models=False, of_wave=True)
        named_task("report", report.__doc__)("report", call)
    if result.state is State.FAILED:
        raise RunFailed(result)
    return result
