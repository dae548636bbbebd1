"""Reading `vaultflow.yaml`."""

from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from vaultflow.core.formats.hop.elements import read_bytes
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.options import ProjectOptions

OPTIONS_FILE = "vaultflow.yaml"


def read_options(path: Path) -> ProjectOptions:
    if not path.is_file():
        return ProjectOptions()
    try:
        document = YAML().load(read_bytes(path, "the file")) or {}
        options = ProjectOptions.model_validate(document)
    except RecursionError:
        problem = "this YAML is nested too deeply"
        raise VaultflowError(problem, "Correct the file.", Location(file=path)) from None
    except YAMLError as failure:
        mark = getattr(failure, "problem_mark", None)
        raise VaultflowError(
            f"this is not valid YAML: {getattr(failure, 'problem', failure)}",
            "Correct the file.",
            Location(file=path, line=mark and mark.line + 1),
        ) from None
    except ValidationError as failure:
        first = failure.errors()[0]
        unknown = first["type"] == "extra_forbidden"
        raise VaultflowError(
            f"{'.'.join(map(str, first['loc']))}: {'unknown key' if unknown else first['msg']}",
            "docs/projects.md lists the keys of this file.",
            Location(file=path, line=_line(document, first["loc"])),
        ) from None
    except ValueError as failure:  # Such as a date that does not exist.
        raise VaultflowError(str(failure), "Correct it.", Location(file=path)) from None
    try:
        ZoneInfo(options.time_zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise VaultflowError(
            f"time_zone '{document['time_zone']}' is not known",
            "Use a name such as UTC or Europe/Brussels.",
            Location(file=path, line=_line(document, ("time_zone",))),
        ) from None
    return options


def place_of(path: Path, *keys: int | str) -> Location:
    """Where a file that `read_options` has accepted says something."""
    document = YAML().load(read_bytes(path, "the file")) if path.is_file() else None
    return Location(file=path, line=_line(document, keys))


def _line(node: Any, keys: tuple[int | str, ...]) -> int | None:
    """The line of the deepest of these nested keys that the document has."""
    line = None
    for key in keys:
        if not hasattr(node, "lc") or key not in (node.lc.data or {}):
            break
        line, node = node.lc.data[key][0] + 1, node[key]
    return line
