"""Opening and checking a model file of any layer."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from vaultflow.core.compile.business.checks import check_business
from vaultflow.core.compile.dimensional.checks import check_dimensional
from vaultflow.core.compile.vault.checks import check_vault
from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.business import open_business
from vaultflow.core.formats.resolve.data_tests import with_data_tests
from vaultflow.core.formats.resolve.dimensional import open_dimensional
from vaultflow.core.formats.resolve.vault import open_vault
from vaultflow.core.model.base import Finding, Location, VaultflowError
from vaultflow.core.model.tables import Layer, Model

_OPENERS: dict[Layer, Callable[[Project, Path, Location | None], Model]] = {
    Layer.DATA_VAULT: open_vault,
    Layer.BUSINESS_VAULT: open_business,
    Layer.DIMENSIONAL: open_dimensional,
}
_CHECKS: dict[Layer, Callable[[Any], Iterator[Finding]]] = {
    Layer.DATA_VAULT: check_vault,
    Layer.BUSINESS_VAULT: check_business,
    Layer.DIMENSIONAL: check_dimensional,
}


def layer_of(path: Path) -> Layer:
    if layer := Layer.of(path):
        return layer
    suffixes = ", ".join(suffix for layer in Layer for suffix in layer.suffixes)
    raise VaultflowError(f"{path} is not a model file", f"Name a file that ends in {suffixes}.")


def open_model(project: Project, path: Path, at: Location | None = None) -> Model:
    return with_data_tests(project, _OPENERS[layer_of(path)](project, path, at))


def check_model(model: Model) -> Iterator[Finding]:
    return _CHECKS[model.layer](model)
