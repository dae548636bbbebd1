"""The parameters that flows share, and how a deployment's run gets its values."""

from collections.abc import Callable, Mapping
from functools import wraps
from inspect import cleandoc, signature
from typing import Any, ParamSpec, TypeVar

from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.context import FlowRunContext
from prefect.utilities.callables import call_with_parameters

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request
from vaultflow.tasks.artifacts import last_try
from vaultflow.tasks.logs import connect_logs

P = ParamSpec("P")
R = TypeVar("R")

Parameters = Mapping[str, Any]


_DESCRIPTIONS = {
    "group": "The group's name. Default: the project's only group.",
    "project": "The project's folder.",
    "variables": "Values that beat the project's own. Never a password.",
    "environments": "Environment files, or their names in the environments folder.",
    "load_date": "The date of the rows that this run writes. Default: now.",
    "selected_table_names": "Load only these tables. NAME+ adds all that read it. Default: all.",
    "do_not_update_target_database": "Stop after the structure update.",
    "report": "Also write the result to this .md or .html file.",
    "settings": "The name of an UpdateSettings block, or its fields.",
    "allow_deletes": "Let this one run delete, or mark deleted, most of a table.",
    "reread": "Read incremental feeds whole, whatever their marks say.",
    "read_from": "Read incremental feeds from this time or number on, and leave their marks.",
    "read_to": "Read incremental feeds up to just before this, and leave their marks.",
}


def described(function: Callable[P, R]) -> Callable[P, R]:
    """Add the shared parameters that its docstring lacks, which Prefect's form shows."""
    lines = cleandoc(function.__doc__ or "").splitlines()
    if "Args:" not in lines:
        lines += ["", "Args:"]
    shared = (name for name in signature(function).parameters if name in _DESCRIPTIONS)
    own = {line.strip().partition(":")[0] for line in lines}
    lines += [f"    {name}: {_DESCRIPTIONS[name]}" for name in shared if name not in own]
    function.__doc__ = "\n".join(lines)
    return function


def request_from(**parameters: Any) -> Request:
    """A parameter that is None takes the Request's default."""
    return Request(**{name: value for name, value in parameters.items() if value is not None})


def merged(weaker: Parameters, stronger: Parameters) -> dict[str, Any]:
    """Prefect would let one variable or setting of `stronger` drop all the others of `weaker`."""
    result = dict(weaker)
    for name, value in stronger.items():
        both = _has_fields(value) and _has_fields(weaker.get(name))
        result[name] = merged(weaker[name], value) if both else value
    return result


def _has_fields(value: Any) -> bool:
    """A reference to a block is a mapping too, but stands for one value."""
    return isinstance(value, Mapping) and "$ref" not in value


def refuse_lasting(stored: Parameters, *, scheduled: bool = False) -> None:
    """Refuse what is meant for one run, among parameters that every run would get."""
    if stored.get("allow_deletes"):
        raise VaultflowError(
            "allow_deletes is for one run, so neither a deployment nor a schedule can have it",
            "Remove it there, and give it to a custom run. To allow it for good, set "
            "max_deleted_share on the feed or table.",
        )
    if stored.get("confirm"):
        raise VaultflowError(
            "confirm is for one run, so neither a deployment nor a schedule can have it",
            "Remove it there, and give it to a custom run.",
        )
    if any(stored.get(name) not in (None, "") for name in ("read_from", "read_to")):
        raise VaultflowError(
            "read_from and read_to are for one run, so neither a deployment nor a schedule can "
            "have them",
            "Remove them there, and give them to a custom run.",
        )
    settings = stored.get("settings")
    if isinstance(settings, Mapping | Settings) and dict(settings).get("adopt_tables"):
        raise VaultflowError(
            "adopt_tables is for one run, so neither a deployment nor a schedule can have it",
            "Remove it there, and give it to a custom run.",
        )
    if scheduled and stored.get("load_date"):
        raise VaultflowError(
            "a schedule cannot have a fixed load_date: every run would write under it",
            "Remove load_date. Each run then takes its own start time.",
        )


def with_deployment_values(function: Callable[P, R]) -> Callable[P, R]:
    """In a deployment's run, a parameter that is null has the deployment's value.

    Saving a schedule in Prefect's UI stores null for each optional parameter, and Prefect lets
    that beat the deployment's. A nightly run would lose its environment, and load another one's
    warehouse.
    """

    @wraps(function)
    def run(*arguments: P.args, **named: P.kwargs) -> R:
        context = FlowRunContext.get()
        flow, flow_run = (context.flow, context.flow_run) if context else (None, None)
        # Through `.fn`, the function can be called inside a deployment of another flow.
        if not (flow and flow.fn is run and flow_run and flow_run.deployment_id):
            return function(*arguments, **named)
        connect_logs()
        with get_client(sync_client=True) as client:
            # What the deployment has gained since would resume the load in another warehouse.
            if flow_run.run_count > 1 and last_try(client, str(flow_run.id)):
                parameters = flow_run.parameters
            else:
                parameters = _of_run(flow_run, client.read_deployment(flow_run.deployment_id))
            if parameters != flow_run.parameters:
                # So that the run's page shows what it ran with, and a retry gets the same.
                client.update_flow_run(flow_run.id, parameters=parameters)
        return call_with_parameters(function, flow.validate_parameters(parameters))

    return run


def _of_run(flow_run: FlowRun, deployment: DeploymentResponse) -> dict[str, Any]:
    maker = flow_run.created_by.id if flow_run.created_by else None
    schedule = next((own for own in deployment.schedules if own.id == maker), None)
    stored = merged(deployment.parameters, _not_null(schedule.parameters if schedule else {}))
    refuse_lasting(stored, scheduled=schedule is not None)
    return merged(deployment.parameters, _not_null(flow_run.parameters))


def _not_null(parameters: Parameters) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}
