"""What SQL templates draw on: macro libraries, and the catalog's registry of models."""

import re
from collections.abc import Iterator
from pathlib import Path

from vaultflow.core.formats.hop.catalog import catalog_root
from vaultflow.core.formats.hop.elements import Element, read_json
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.project.options import Macro, Macros


def read_macro_library(library: Element) -> Macros:
    """One that is disabled is empty."""
    if not library.flag("enabled", True):
        return Macros()
    macros: list[Macro] = []
    variables: dict[str, str] = {}
    for item in library.all("var") + library.all("vars"):
        variables.setdefault(item.required("name", "a variable"), item.raw("value") or "")
    for item in library.all("macro") + library.all("macros"):
        source = item.raw("jinjaSource") or ""
        if not re.search(r"\{%[-+]?\s*macro\b", source):
            called = item.required("name", "a macro")
            source = f"{{% macro {called}() %}}{source}{{% endmacro %}}"
        macros.append(Macro(source=source, at=library.at))
    return Macros(macros=tuple(macros), variables=variables)


def registered_models(home: HopHome, name: str, at: Location) -> Iterator[Path]:
    """The model files that the catalogs know by this name, Data Vault ones first."""
    for layer in ("dv", "bv"):
        for catalog in home.names("data-catalog"):
            try:
                root = catalog_root(home, catalog, at)
            except VaultflowError:  # A catalog that cannot be opened registers nothing.
                continue
            for file in sorted(root.glob(f"hop/*/models-registry/{layer}/*.json")):
                if file.stem.lower() == name.lower().replace(" ", "_"):
                    record = read_json(file, "the registry entry", home.variables, at)
                    if path := record.text("origin/modelFilename"):
                        yield home.model_path(path, at)
