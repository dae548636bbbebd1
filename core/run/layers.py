"""Each layer's parts, in the one form that the update path uses."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from vaultflow.core.compile.compiler import TableCompiler
from vaultflow.core.compile.context import Context
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import Finding, Location, VaultflowError
from vaultflow.core.model.tables import Layer, Model, ModelTable

Compiler = TableCompiler[Any, Any]

_MODULES = {
    Layer.DATA_VAULT: "vault",
    Layer.BUSINESS_VAULT: "business",
    Layer.DIMENSIONAL: "dimensional",
}


@dataclass(frozen=True)
class LayerParts:
    open: Callable[[Project, Path, Location | None], Model]
    check: Callable[[Any], Iterator[Finding]]
    compilers: Mapping[type[ModelTable], type[Compiler]]


@cache
def parts(layer: Layer) -> LayerParts:
    """Imported on first use, so that a run pays only for the layers that it has."""
    name = _MODULES[layer]
    return LayerParts(
        open=getattr(import_module(f"vaultflow.core.formats.resolve.{name}"), f"open_{name}"),
        check=getattr(import_module(f"vaultflow.core.compile.{name}.checks"), f"check_{name}"),
        compilers=import_module(f"vaultflow.core.compile.{name}.kinds").COMPILERS,
    )


def layer_of(path: Path) -> Layer:
    if layer := Layer.of(path):
        return layer
    suffixes = ", ".join(suffix for layer in Layer for suffix in layer.suffixes)
    raise VaultflowError(f"{path} is not a model file", f"Name a file that ends in {suffixes}.")


def open_model(project: Project, path: Path, at: Location | None = None) -> Model:
    return parts(layer_of(path)).open(project, path, at)


def compiler_for(model: Model, table: ModelTable, context: Context) -> Compiler:
    return parts(model.layer).compilers[type(table)](model, table, context)
