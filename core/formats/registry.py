"""The named definitions of one kind, from `vaultflow.yaml` and from Hop's metadata folders."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from vaultflow.core.formats.hop.elements import Element
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.model.base import Location, VaultflowError, choices

T = TypeVar("T")


@dataclass(frozen=True)
class ObjectKind(Generic[T]):
    label: str
    hop_folder: str
    read_hop: Callable[[Element], T]


@dataclass(frozen=True)
class Registry(Generic[T]):
    """Of two with one name, that of `vaultflow.yaml` counts."""

    home: HopHome
    from_yaml: Mapping[str, T]
    kind: ObjectKind[T]

    def names(self) -> list[str]:
        return sorted({*self.from_yaml, *self.home.names(self.kind.hop_folder)})

    def find(self, name: str) -> T | None:
        if name in self.from_yaml:
            return self.from_yaml[name]
        found = self.home.find(self.kind.hop_folder, name)
        return self.kind.read_hop(found) if found else None

    def require(self, name: str, at: Location | None = None) -> T:
        if (found := self.find(name)) is not None:
            return found
        problem = f"there is no {self.kind.label} '{name}' in the project {self.home.folder}"
        plural = re.sub("y$", "ie", self.kind.label) + "s"
        raise VaultflowError(problem, choices(name, self.names(), plural), at)
