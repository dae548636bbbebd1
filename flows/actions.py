"""Making a flow of an action on a group."""

from collections.abc import Callable
from functools import partial
from inspect import Parameter, signature
from typing import Any

from vaultflow.core.actions.results import R
from vaultflow.core.model.settings import Settings
from vaultflow.flows.parameters import Parameters, request_from
from vaultflow.flows.path import ProjectFlow, project_flow
from vaultflow.tasks.actions import run_as_task


def action_flow(
    module: str,
    name: str,
    action: Callable[..., R],
    *,
    task: str,
    with_report: bool = False,
    first: Callable[[Parameters], None] | None = None,
) -> ProjectFlow[..., R]:
    """The flow `name` of `module`, which runs `action` as one task.

    The action's parameters after its Run, and their descriptions, become the flow's. For
    `tag_version(run, tag, description)` that gives
    `(group, project, variables, environments, tag, description, settings)`. `first` is given the
    action's parameters before the settings or the project can fail the run.
    """

    def run(
        group: str | None = None,
        project: str = ".",
        variables: dict[str, str] | None = None,
        environments: list[str] | None = None,
        report: str | None = None,
        settings: str | Settings | None = None,
        **own: Any,
    ) -> R:
        if first:
            first(own)
        request = request_from(
            group=group, project=project, variables=variables, environments=environments
        )
        return run_as_task(task, partial(action, **own), request, settings, report)

    *shared, report, settings, _ = signature(run).parameters.values()
    _, *own = signature(action).parameters.values()
    last: list[Parameter] = [report, settings] if with_report else [settings]
    public = signature(action).replace(parameters=[*shared, *own, *last])

    def flow(*arguments: Any, **named: Any) -> R:
        return run(**public.bind(*arguments, **named).arguments)

    # Prefect reads the parameters from these, and finds a deployment's flow again by its name.
    flow.__signature__ = public  # type: ignore[attr-defined]
    flow.__annotations__ = {key: given.annotation for key, given in public.parameters.items()}
    flow.__module__, flow.__doc__ = module, action.__doc__
    flow.__name__ = flow.__qualname__ = name
    return project_flow(flow)
