"""A Hop project's folder: its paths and its metadata objects."""

import os
from collections.abc import Mapping
from pathlib import Path

from vaultflow.core.formats.hop.elements import Element, read_json
from vaultflow.core.model.base import Finding, Location, VaultflowError, choices, spelled, warning
from vaultflow.core.model.variables import Variables

CONFIG_FILE = "project-config.json"


def read_config(folder: Path) -> Element:
    file = folder / CONFIG_FILE
    if file.is_file():
        return read_json(file, "the project's configuration", Variables())
    return Element({}, file, Variables())


class HopHome:
    def __init__(self, config: Element, variables: Variables, catalogs: Mapping[str, str]) -> None:
        self.config, self.folder, self.variables = config, config.file.parent, variables
        # The folders of the catalogs that vaultflow.yaml defines.
        self.catalogs = catalogs
        listed = config.text("metadataBaseFolder", "${PROJECT_HOME}/metadata").split(",")
        self._metadata = [self.path(part.strip(), at=config.at) for part in listed]

    def path(self, text: str, base: Path | None = None, at: Location | None = None) -> Path:
        """Expand a path's variables. A relative one starts at `base`, or else at the project."""
        expanded = self.variables.expand(text, at).removeprefix("file://").replace("\\", "/")
        return Path(os.path.normpath((base or self.folder) / expanded))

    def portable(self, path: Path) -> str:
        """A path as a project's file would hold it."""
        if path.is_relative_to(self.folder):
            return f"${{PROJECT_HOME}}/{path.relative_to(self.folder).as_posix()}"
        return spelled(path).replace("\\", "/")

    def model_path(self, text: str, referrer: Location) -> Path:
        """The file that a model refers to. Models often hold a path from another machine."""
        path = self.path(text, referrer.file.parent, referrer)
        below_models = path.as_posix().rpartition("/models/")[2].lstrip("/")
        guesses = (f"models/{path.name}", path.name, f"models/{below_models}")
        candidates = (path, *(self.folder / guess for guess in guesses))
        return next((candidate for candidate in candidates if candidate.is_file()), path)

    def names(self, kind: str) -> list[str]:
        return sorted({f.stem for folder in self._metadata for f in (folder / kind).glob("*.json")})

    def find(self, kind: str, name: str) -> Element | None:
        for folder in self._metadata:
            file = folder / kind / f"{name}.json"
            if file.parent == folder / kind and file.is_file():
                return read_json(file, kind, self.variables)
        return None

    def require(self, kind: str, name: str, what: str, at: Location | None) -> Element:
        if found := self.find(kind, name):
            return found
        problem = f"there is no {what} '{name}' in {self._metadata[0] / kind}"
        raise VaultflowError(problem, choices(name, self.names(kind), f"{what}s"), at)

    def configuration(self, model: Element, kind: str, remarks: list[Finding]) -> Element:
        """A model's configuration, whole: the named one, else the inline one, else an empty one."""
        inline = model.child("configuration")
        if name := model.expanded("configurationName"):
            named = self.require(kind, name, "configuration", model.place_of("configurationName"))
            if _contradicts(inline, named):
                problem = f"the inline configuration differs from '{name}', and is ignored"
                remarks.append(warning(inline.at, problem, "Remove one of the two."))
            return named
        return inline


def model_name(model: Element, *, synced_by_default: bool = False) -> str:
    synced = model.flag("name_sync_with_filename", synced_by_default)
    return model.file.stem if synced else model.text("name", model.file.stem)


def _contradicts(inline: Element, named: Element) -> bool:
    """Most files carry both, alike. Only a difference in what decides the rows is worth a word."""
    decisive = ("targetDatabase", "hashAlgorithm", "hashKeyDataType", "hashContentCasing")
    return any(inline.text(key, named.text(key)) != named.text(key) for key in decisive)
