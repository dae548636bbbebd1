"""The parameters that flows share: their descriptions, and the Request that they make."""

from collections.abc import Callable
from inspect import cleandoc, signature
from typing import Any, TypeVar

from vaultflow.core.run.state import Request

F = TypeVar("F", bound=Callable[..., object])

_DESCRIPTIONS = {
    "group": "The group's name. Default: the project's only group.",
    "project": "The project's folder.",
    "variables": "Values that beat the project's own. Never a password.",
    "environments": "Environment files, or their names in the environments folder.",
    "load_date": "The date of the rows that this run writes. Default: now.",
    "selected_table_names": "Load only these tables. Default: all.",
    "do_not_update_target_database": "Stop after the structure update.",
    "report": "Also write the result to this .md or .html file.",
    "settings": "The name of an UpdateSettings block, or its fields.",
    "allow_deletes": "Let this one run delete, or mark deleted, most of a table.",
}


def described(function: F) -> F:
    """Add its shared parameters to a function's docstring, which Prefect's form shows."""
    lines = cleandoc(function.__doc__ or "").splitlines()
    if "Args:" not in lines:
        lines += ["", "Args:"]
    shared = (name for name in signature(function).parameters if name in _DESCRIPTIONS)
    lines += [f"    {name}: {_DESCRIPTIONS[name]}" for name in shared]
    function.__doc__ = "\n".join(lines)
    return function


def request_from(**parameters: Any) -> Request:
    """A parameter that is None takes the Request's default."""
    return Request(**{name: value for name, value in parameters.items() if value is not None})
