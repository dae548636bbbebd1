"""Reading `vaultflow.yaml`."""

from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from vaultflow.core.formats.yaml.nodes import read_nodes
from vaultflow.core.formats.yaml.reading import YamlReader
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.project.options import ProjectOptions

OPTIONS_FILE = "vaultflow.yaml"


def read_options(path: Path) -> ProjectOptions:
    if not path.is_file():
        return ProjectOptions()
    options = YamlReader(path).read(ProjectOptions)
    try:
        ZoneInfo(options.time_zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise VaultflowError(
            f"time_zone '{options.time_zone}' is not known",
            "Use a name such as UTC or Europe/Brussels.",
            place_of(path, "time_zone"),
        ) from None
    return options


def place_of(path: Path, *keys: int | str) -> Location:
    """Where a file that `read_options` has accepted says something."""
    return Location(file=path, line=read_nodes(path).line_of(*keys) if path.is_file() else None)
