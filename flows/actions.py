"""The parameters that the flows of a group's actions share."""

from collections.abc import Callable, Sequence
from inspect import cleandoc
from typing import TypeVar

from vaultflow.core.run.state import Request

F = TypeVar("F", bound=Callable[..., object])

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
    if "\nArgs:" not in text:
        text += "\n\nArgs:"
    function.__doc__ = text + _SHARED_PARAMETERS
    return function


def group_request(
    group: str | None,
    project: str,
    variables: dict[str, str] | None,
    environments: Sequence[str] | None,
) -> Request:
    chosen = tuple(environments or ())
    return Request(group=group, project=project, variables=variables or {}, environments=chosen)
