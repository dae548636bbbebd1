"""What every update flow does with its Request."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from prefect import Flow
from prefect.task_runners import ThreadPoolTaskRunner

from vaultflow.blocks.loading import load_addresses, load_settings
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.results import RunFailed, RunResult, State
from vaultflow.core.run.state import Request, log, started
from vaultflow.core.run.update import update
from vaultflow.tasks.executor import TaskExecutor
from vaultflow.tasks.logs import connect_logs
from vaultflow.tasks.report import artifact_key, report

P = ParamSpec("P")
R = TypeVar("R")


class ProjectFlow(Flow[P, R]):
    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What the server is told of a call leaves out the variables that a password uses."""
        if variables := parameters.get("variables"):
            secret = frozenset(variables)
            with suppress(VaultflowError):
                folder, environments = parameters.get("project"), parameters.get("environments")
                secret = Project(folder or ".", variables, environments or ()).secret_variables
            public = {name: value for name, value in variables.items() if name not in secret}
            parameters = parameters | {"variables": public}
        return super().serialize_parameters(parameters)


def project_flow(function: Callable[P, R]) -> ProjectFlow[P, R]:
    """The flow of an action on a project. Its result is the caller's, and is not stored."""
    return ProjectFlow(function, persist_result=False)


def run_update(request: Request, settings: str | Settings | Mapping[str, Any] | None) -> RunResult:
    connect_logs()
    chosen = load_settings(settings)
    with (
        started(request, chosen, load_addresses(chosen), writes=True) as run,
        ThreadPoolTaskRunner[Any](max_workers=chosen.parallel_pipeline_copies) as runner,
    ):
        executor = TaskExecutor(runner)
        result = update(run, executor)
        name = Path(request.model).name if request.model else result.name
        reported = executor.submit("report", report, artifact_key("metrics", name), result)
        if failure := reported.exception():
            log.warning("The metrics artifact could not be written: %s", failure)
    if result.state is State.FAILED:
        raise RunFailed(result)
    return result
