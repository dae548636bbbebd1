"""Where a converted project's files go, and how they refer to each other and to the data."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.tables import Layer, model_stem
from vaultflow.core.model.variables import literal

# The Hop project's folder. Data files and DuckDB databases are not copied: a copy would go stale.
DATA_HOME = "DATA_HOME"


@dataclass(frozen=True)
class Places:
    project: Project
    folder: Path

    @property
    def data_home(self) -> str:
        return f"${{PROJECT_HOME}}/{literal(os.path.relpath(self.project.folder, self.folder))}"

    def model(self, path: Path) -> Path:
        """The YAML file that a model becomes."""
        layer, old = Layer.of(path), self.project.folder
        if layer is None or not path.is_relative_to(old):
            return path
        return self.folder / path.relative_to(old).with_name(model_stem(path) + layer.yaml_suffix)

    def listed(self, entry: str, at: Location) -> str:
        """A group's entry."""
        if self._varies(entry) and (layer := Layer.of(entry)):
            stem = entry.removesuffix(layer.suffix).removesuffix(layer.yaml_suffix)
            return stem + layer.yaml_suffix
        return self.relative(self.project.home.path(entry, at=at), self.folder)

    def reference(self, text: str, at: Location) -> str:
        """A model's reference to another."""
        if self._varies(text):
            return self.listed(text, at)
        return self.relative(self.project.home.model_path(text, at), self.model(at.file).parent)

    def relative(self, model: Path, start: Path) -> str:
        return literal(os.path.relpath(self.model(model), start))

    def data(self, text: str, base: Path | None = None) -> str:
        """A path that still leads to the same file. A relative one started at `base`."""
        with suppress(VaultflowError):  # With a variable that is not set, it is taken as absolute.
            if not re.match(r"/|\w+://", self.project.variables.expand(text)):
                start = self.project.home.portable(base) if base else "${PROJECT_HOME}"
                text = f"{start}/{text}"
        return self.moved(text)

    def moved(self, text: str) -> str:
        return re.sub(r"\$\{PROJECT_HOME\}|%%PROJECT_HOME%%", f"${{{DATA_HOME}}}", text)

    def _varies(self, text: str) -> bool:
        """Whether a path must keep its variables, as `${MODELS}/sales.hdv` must.

        Not if MODELS is `${PROJECT_HOME}/models`: that now leads to the data's folder, where the
        YAML files are not.
        """
        names_behind = self.project.variables.names_behind
        is_via_home = "PROJECT_HOME" in names_behind(self.moved(text))
        return bool(names_behind(text) - {"PROJECT_HOME"}) and not is_via_home
