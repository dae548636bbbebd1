"""`vaultflow retry`."""

import os
from typing import Any
from uuid import UUID

from vaultflow.cli.errors import FAILED, WrongCall
from vaultflow.cli.options import ProjectOptions
from vaultflow.cli.results import show_result
from vaultflow.cli.server import prefect_server
from vaultflow.cli.status import newest_run
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.results import RunResult, State


def retry(
    name: str | None = None,
    /,
    *,
    allow_deletes: bool = False,
    options: ProjectOptions | None = None,
) -> int:
    """Retry the newest run: load the tables that it failed or skipped, under its load date.

    Args:
        name: A group, or a model's file name. Default: any.
        allow_deletes: Let this one run delete, or mark deleted, most of a table.
    """
    options = options or ProjectOptions()
    screen = options.screen()
    with prefect_server(screen):
        from prefect import get_client
        from prefect.flow_engine import run_flow
        from prefect.states import Scheduled

        from vaultflow import flows

        with get_client(sync_client=True) as client:
            earlier = newest_run(client, name)
            if earlier.state in (State.COMPLETED, State.RUNNING):
                problem = f"the newest run of {earlier.subject} is {earlier.state}"
                raise WrongCall(problem, "Only a run that failed or was cancelled is retried.")
            run_id = UUID(earlier.flow_run_id)
            flow_run = client.read_flow_run(run_id)
            flow = getattr(flows, client.read_flow(flow_run.flow_id).name.replace("-", "_"), None)
            if flow is None:
                problem = f"{earlier.subject} is a wave of a flow of your own"
                raise WrongCall(problem, "Name the model that failed, or run that flow again.")
            again = {} if flow_run.deployment_id else _secrets_again(earlier, options)
            if allow_deletes:
                flow_run.parameters["allow_deletes"] = True
                client.update_flow_run(run_id, parameters=flow_run.parameters)
            client.set_flow_run_state(run_id, Scheduled(message="vaultflow retry"), force=True)
            if flow_run.deployment_id:
                screen.say(f"Run '{flow_run.name}' is scheduled again; see `vaultflow status`.")
                return 0
            variables = (flow_run.parameters.get("variables") or {}) | again | options.variables()
            parameters = flow_run.parameters | {"variables": variables}
            with screen.working(f"Retrying {earlier.subject}"):
                state: Any = run_flow(
                    flow, client.read_flow_run(run_id), parameters, return_type="state"
                )
            result = newest_run(client, earlier.subject)
    if result.id == earlier.id:
        raise VaultflowError(f"the retry ended as {state.name}: {state.message}")
    show_result(screen, result)
    return 0 if result.state is State.COMPLETED else FAILED


def _secrets_again(earlier: RunResult, options: ProjectOptions) -> dict[str, str]:
    """Without one, the project's own value would count, which may name another warehouse."""
    known = {**os.environ, **options.variables()}
    for name in earlier.secret_variables:
        if name not in known:
            problem = f"the run was given the variable {name}, which is secret and was not stored"
            raise WrongCall(problem, f"Set {name} in the environment, or add --var {name}=VALUE.")
    return {name: known[name] for name in earlier.secret_variables}
