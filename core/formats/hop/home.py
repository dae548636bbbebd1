"""A Hop project's folder: its variables and its metadata objects."""

import getpass
import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from vaultflow.core.formats.hop.elements import Element, read_json
from vaultflow.core.model.base import Finding, Location, VaultflowError, choices, warning
from vaultflow.core.model.variables import Variables

CONFIG_FILE = "project-config.json"


class HopHome:
    def __init__(
        self, folder: Path, variables: Mapping[str, str], environments: Sequence[str]
    ) -> None:
        self.folder = folder = folder.expanduser().resolve()
        if not (folder / CONFIG_FILE).is_file() and not (folder / "metadata").is_dir():
            raise VaultflowError(
                f"{folder} is not a project: it has neither {CONFIG_FILE} nor a metadata folder",
                "Name the project's folder with --project, or try `vaultflow demo`.",
            )
        # Weakest first. As in Hop, the project's own variables beat its environment files.
        self.variables = Variables({**os.environ, **_built_in(folder), **variables})
        config = Element({}, folder / CONFIG_FILE, self.variables)
        if config.file.is_file():
            config = read_json(config.file, "the project's configuration", self.variables)
        for name in environments:
            file = read_json(self._environment_file(name), "environment file", self.variables)
            self.variables = self.variables.with_values(_listed(file, "variables"))
        self.variables = self.variables.with_values(_listed(config, "config/variables"))
        self.variables = self.variables.with_values(variables)
        listed = config.text("metadataBaseFolder", "${PROJECT_HOME}/metadata").split(",")
        self._metadata = [self.path(part.strip(), at=config.at) for part in listed]

    def path(self, text: str, base: Path | None = None, at: Location | None = None) -> Path:
        """Expand a path's variables. A relative one starts at `base`, or else at the project."""
        expanded = self.variables.expand(text, at).removeprefix("file://").replace("\\", "/")
        return Path(os.path.normpath((base or self.folder) / expanded))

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
        inline, at = model.first("configuration"), model.place_of("configurationName")
        if name := self.variables.expand(model.text("configurationName"), at):
            named = self.require(kind, name, "configuration", at)
            if inline is not None and _contradicts(inline, named):
                problem = f"the inline configuration differs from '{name}', and is ignored"
                remarks.append(warning(inline.at, problem, "Remove one of the two."))
            return named
        return inline or Element({}, model.file, self.variables)

    def _environment_file(self, name: str) -> Path:
        given = Path(self.variables.expand(name))
        candidates = (self.folder / given, self.folder / "environments" / f"{given}.json", given)
        return next((file for file in candidates if file.is_file()), candidates[not given.suffix])


def model_name(model: Element, *, synced_by_default: bool = False) -> str:
    synced = model.flag("name_sync_with_filename", synced_by_default)
    return model.file.stem if synced else model.text("name", model.file.stem)


def _contradicts(inline: Element, named: Element) -> bool:
    """Most files carry both, alike. Only a difference in what decides the rows is worth a word."""
    decisive = ("targetDatabase", "hashAlgorithm", "hashKeyDataType", "hashContentCasing")
    return any(inline.text(key, named.text(key)) != named.text(key) for key in decisive)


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
