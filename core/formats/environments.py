"""A project's variables, from all the places that set them."""

import getpass
import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from vaultflow.core.formats.hop.elements import Element, read_json
from vaultflow.core.formats.yaml.reading import YamlReader
from vaultflow.core.model.tables import is_yaml
from vaultflow.core.model.variables import STAND_INS, Variables

ENVIRONMENTS_FOLDER = "environments"
_SUFFIXES = (".yaml", ".json")


def project_variables(
    config: Element,
    defaults: Mapping[str, str],
    environments: Sequence[str],
    given: Mapping[str, str],
) -> Variables:
    """Weakest first. As in Hop, the variables of its `config` beat the environment files."""
    folder = config.file.parent
    variables = Variables({**STAND_INS, **os.environ, **_built_in(folder), **defaults, **given})
    for name in environments:
        variables = variables.with_values(read_environment(_file(folder, variables.expand(name))))
    return variables.with_values({**configured_variables(config), **given})


def configured_variables(config: Element) -> dict[str, str]:
    return _listed(config, "config/variables")


def read_environment(file: Path) -> dict[str, str]:
    if is_yaml(file):
        return YamlReader(file).read_texts()
    return _listed(read_json(file, "environment file", Variables()), "variables")


def environment_names(folder: Path) -> list[str]:
    """Of the files in a project's environments folder."""
    files = (folder / ENVIRONMENTS_FOLDER).glob("[!.]*")
    return sorted({file.stem for file in files if file.suffix in _SUFFIXES})


def _file(folder: Path, name: str) -> Path:
    kept = [folder / ENVIRONMENTS_FOLDER / f"{name}{suffix}" for suffix in _SUFFIXES]
    usual = kept[0] if any(kept[0].parent.glob("*.yaml")) else kept[1]
    found = (file for file in (folder / name, *kept, Path(name)) if file.is_file())
    return next(found, folder / name if Path(name).suffix else usual)


def _listed(file: Element, path: str) -> dict[str, str]:
    return {item.required("name", "a variable"): item.raw("value") or "" for item in file.all(path)}


def _built_in(folder: Path) -> dict[str, str]:
    values = {
        "PROJECT_HOME": str(folder),
        "HOP_PROJECT_NAME": folder.name,
        "java.io.tmpdir": tempfile.gettempdir(),
        "user.dir": str(Path.cwd()),
        "file.separator": os.sep,
    }
    with suppress(OSError, KeyError, RuntimeError):  # A container's user may have no name.
        values |= {"user.home": str(Path.home()), "user.name": getpass.getuser()}
    return values
