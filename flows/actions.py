"""What the flow of a group's action does around the action itself."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from inspect import cleandoc
from typing import TypeVar

from prefect.artifacts import create_markdown_artifact

from vaultflow.blocks.loading import load_addresses, load_settings
from vaultflow.core.actions.results import ActionFailed, ActionResult
from vaultflow.core.catalog.reports import reported
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request, Run, log, started
from vaultflow.tasks.artifacts import artifact_key
from vaultflow.tasks.leases import prefect_lease
from vaultflow.tasks.logs import connect_logs

R = TypeVar("R", bound=ActionResult)
F = TypeVar("F", bound=Callable[..., object])

# More than this is no longer read in a browser. A report file has it all.
_ARTIFACT_SIZE = 900_000
_SHARED_PARAMETERS = """
    group: The group's name. Default: the project's only group.
    project: The project's folder.
    variables: Values that beat the project's own. Never a password.
    environments: Environment files, or their names in the environments folder.
    settings: The name of an UpdateSettings block, or its fields.
"""


def described(function: F) -> F:
    """Add the parameters that all actions have to a docstring, which Prefect's form shows."""
    text = cleandoc(function.__doc__ or "")
    function.__doc__ = text + "\n\nArgs:" * ("\nArgs:" not in text) + _SHARED_PARAMETERS
    return function


def group_request(
    group: str | None,
    project: str,
    variables: dict[str, str] | None,
    environments: Sequence[str] | None,
) -> Request:
    chosen = tuple(environments or ())
    return Request(group=group, project=project, variables=variables or {}, environments=chosen)


@contextmanager
def reading(request: Request, settings: str | Settings | None) -> Iterator[Run]:
    connect_logs()
    chosen = load_settings(settings)
    with started(request, chosen, load_addresses(chosen), writes=False) as run:
        run.connections.lease = prefect_lease
        yield run


def publish_artifact(kind: str, subject: str, text: str) -> None:
    if len(text) > _ARTIFACT_SIZE:
        text = text[:_ARTIFACT_SIZE].rpartition("\n")[0] + "\n\nThe rest is left out."
    create_markdown_artifact(text, key=artifact_key(kind, subject))


def run_action(
    kind: str,
    action: Callable[[Run], R],
    request: Request,
    settings: str | Settings | None,
    report: str | None = None,
) -> R:
    """A result that fails the flow run is published first."""
    with reading(request, settings) as run:
        result = reported(run, action, report)
        for line in result.warnings:
            log.warning("%s.", line)
        log.info("%s.", result.headline)
        publish_artifact(kind, result.group, run.mask(result.markdown()))
        if result.failure:
            raise ActionFailed.of(result)
    return result
