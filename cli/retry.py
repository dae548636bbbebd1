"""`vaultflow retry`."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from uuid import UUID

from vaultflow.cli.errors import FAILED, WrongCall
from vaultflow.cli.options import Options
from vaultflow.cli.past_runs import PastRuns, environment_of, past_runs
from vaultflow.cli.results import show_result
from vaultflow.cli.runs import RunOpener
from vaultflow.cli.update import run_update, update_flow
from vaultflow.core.ledger.runs import RunEntry
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.history import models_of_subject, warehouses_of
from vaultflow.core.run.results import RunResult, State
from vaultflow.core.run.state import Request

if TYPE_CHECKING:
    from prefect.client.schemas.objects import FlowRun


def retry(
    name: str | None = None, /, *, allow_deletes: bool = False, options: Options = Options()
) -> int:
    """Retry the project's newest run: load what it left out, under its load date.

    Args:
        name: A group, or a model's file name. Default: any.
        allow_deletes: Let this one run delete, or mark deleted, most of a table.
    """
    more = {"allow_deletes": True} if allow_deletes else {}
    with past_runs(options, needs_prefect=True) as runs:
        newest = runs.newest(name)
        earlier = _to_retry(runs, newest)
        if earlier.is_replay:
            problem = f"the newest run of {earlier.subject} is a replay of its rejects"
            remedy = "Repeat `vaultflow rejects --replay --yes`, or start a new update."
            raise WrongCall(problem, remedy)
        if earlier.state in (State.COMPLETED, State.RUNNING):
            problem = f"the newest run of {earlier.subject} is {earlier.state}"
            remedy = "Only a run that failed or was cancelled is retried."
            if earlier.state is State.RUNNING and earlier.id not in runs.entries:
                remedy += " If it was killed, give the --project, --env and --var that it had."
            for other in (run for run in newest if run.verdict == "failed"):
                remedy += f" For that of {other.subject}, give {runs.option_for(other)}."
            raise WrongCall(problem, remedy)
        flow_run, entry = _flow_run(runs, earlier), runs.entries.get(earlier.id)
        if flow_run and (flow_run.deployment_id or runs.folder in (None, earlier.project_folder)):
            result = _in_its_flow_run(runs, earlier, flow_run, more)
        elif entry:
            result = _in_a_new_flow_run(runs, entry, more)
        else:
            problem = f"the newest run of {earlier.subject} has been deleted in Prefect"
            raise WrongCall(
                problem, "Give the --project and --env that it had, or start a new run."
            )
    if result is None:
        return 0
    show_result(options.screen(), result)
    return 0 if result.state is State.COMPLETED else FAILED


def _to_retry(runs: PastRuns, newest: list[RunResult]) -> RunResult:
    """A call may mean the run that it leads to, or the newest run of all."""
    own, last = runs.own_run(newest), newest[0]
    if last is own or last.verdict != "failed":
        return own
    if own.verdict != "failed":
        return last
    if runs.environments is not None or runs.options.variables():  # It has said which.
        return own
    problem = f"the newest runs of two places have failed: {runs.place_of(own)} and "
    remedy = f"Give {runs.option_for(own)} or {runs.option_for(last)}."
    raise WrongCall(problem + runs.place_of(last), remedy)


def _refuse_to_move(options: Options, earlier: RunResult, parameters: Mapping[str, Any]) -> None:
    """A variable, a block or a connection may have changed since."""
    settings = parameters.get("settings") or {}
    if not isinstance(settings, str):
        settings = {"connections": settings.get("connections") or {}}
    request = Request(
        project=earlier.project_folder,
        variables=parameters["variables"],
        environments=tuple(earlier.environments),
    )
    with RunOpener(options, settings).open(request) as run:
        places = warehouses_of(run, models_of_subject(run, earlier.subject))
    if places and not set(earlier.warehouses) <= set(places):
        raise WrongCall(
            f"the failed run of {earlier.subject} went to {', '.join(earlier.warehouses)}, "
            f"and its retry would go to {', '.join(places)}",
            "Give it the variables and connections that it had, or start a new update.",
        )


def _flow_run(runs: PastRuns, earlier: RunResult) -> "FlowRun | None":
    from prefect.exceptions import ObjectNotFound

    with suppress(ObjectNotFound):
        if runs.client and earlier.flow_run_id:
            return runs.client.read_flow_run(UUID(earlier.flow_run_id))
    return None


def _in_its_flow_run(
    runs: PastRuns, earlier: RunResult, flow_run: "FlowRun", more: dict[str, bool]
) -> RunResult | None:
    """None if a deployment has been asked to run it."""
    from prefect.flow_engine import run_flow
    from prefect.states import Scheduled

    from vaultflow import flows

    client, options, screen = runs.client, runs.options, runs.options.screen()
    assert client is not None
    flow = getattr(flows, client.read_flow(flow_run.flow_id).name.replace("-", "_"), None)
    if flow is None:
        problem = f"{earlier.subject} is a wave of a flow of your own"
        raise WrongCall(problem, "Name the model that failed, or run that flow again.")
    parameters: dict[str, Any] = flow_run.parameters | more
    if not flow_run.deployment_id:
        again = _given_again(earlier.secret_variables, options)
        variables = (parameters.get("variables") or {}) | again | options.variables()
        parameters |= {"variables": variables, "project": earlier.project_folder}
        _refuse_to_move(options, earlier, parameters)
    if more:
        client.update_flow_run(flow_run.id, parameters=flow_run.parameters | more)
    client.set_flow_run_state(flow_run.id, Scheduled(message="vaultflow retry"), force=True)
    if flow_run.deployment_id:
        screen.say(f"Run '{flow_run.name}' is scheduled again; see `vaultflow status`.")
        return None
    with screen.working(_title(earlier)):
        state: Any = run_flow(
            flow,
            client.read_flow_run(flow_run.id),
            parameters,
            return_type="state",
        )
    tries = (run for run in runs.recent(earlier.subject, 5) if run.flow_run_id == str(flow_run.id))
    if (result := next(tries, earlier)).id == earlier.id:
        raise VaultflowError(f"the retry ended as {state.name}: {state.message}")
    return result


def _title(earlier: RunResult) -> str:
    place = f" ({environment_of(earlier)})" if earlier.environments else ""
    return f"Retrying {earlier.subject}{place}"


def _in_a_new_flow_run(runs: PastRuns, entry: RunEntry, more: dict[str, bool]) -> RunResult:
    """For a run that this Prefect server does not have, or whose project has moved."""
    from vaultflow.flows.path import RETRY_OF

    options = runs.options
    request = Request.model_validate({**entry.request, "project": runs.folder, **more})
    variables = _given_again(entry.withheld_variables, options) | options.variables()
    request = request.but(variables=request.variables | variables)
    given, settings = options.chosen_settings(), entry.settings
    for setting in (name for name in entry.withheld_settings if name not in given):
        problem = f"the run was given the setting {setting}, which the ledger does not keep"
        raise WrongCall(problem, "Give it again, with --settings.")
    if given:
        settings = (
            given if isinstance(given, str) or isinstance(settings, str) else settings | given
        )
    flow, parameters = update_flow(request)
    token = RETRY_OF.set(entry.run_id)
    try:
        title = f"Retrying {entry.subject}"
        return run_update(options.screen(), title, flow, parameters | {"settings": settings})
    finally:
        RETRY_OF.reset(token)


def _given_again(secret_variables: Iterable[str], options: Options) -> dict[str, str]:
    """Without one, the project's own value would count, which may name another warehouse."""
    known = {**os.environ, **options.variables()}
    for name in secret_variables:
        if name not in known:
            problem = f"the run was given the variable {name}, which is secret and was not stored"
            raise WrongCall(problem, f"Set {name} in the environment, or add --var {name}=VALUE.")
    return {name: known[name] for name in secret_variables}
