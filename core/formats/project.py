"""An open project: the one way from names and paths to the Model."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from vaultflow.core.engines.database import Address
from vaultflow.core.engines.registry import ENGINES
from vaultflow.core.formats.environments import project_variables
from vaultflow.core.formats.hop import metadata
from vaultflow.core.formats.hop.business import read_business
from vaultflow.core.formats.hop.dimensional import read_dimensional
from vaultflow.core.formats.hop.home import CONFIG_FILE, HopHome, read_config
from vaultflow.core.formats.hop.jdbc import environment_variable, parse_url, to_url
from vaultflow.core.formats.hop.vault import read_vault
from vaultflow.core.formats.registry import Registry
from vaultflow.core.formats.yaml.files import OPTIONS_FILE, feed_files, read_model, read_options
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.project.connections import SECRET_OPTION, TypeMapping, passwords_in
from vaultflow.core.model.project.options import Group, MetricsProfile
from vaultflow.core.model.project.secrets import SECRET_NAME
from vaultflow.core.model.tables import Layer, Model, ModelTable, is_yaml
from vaultflow.core.model.vault.model import VaultModel

M = TypeVar("M", bound=Model)

_HOP_READERS: dict[type[Model], Callable[[Path, HopHome, Location | None], Any]] = {
    VaultModel: read_vault,
    BusinessModel: read_business,
    DimensionalModel: read_dimensional,
}


def model_class(path: Path) -> type[Model]:
    """Of a file whose name is a model's."""
    return next(cls for cls in _HOP_READERS if cls.layer is Layer.of(path))


def is_project(folder: Path) -> bool:
    return any((folder / name).exists() for name in (OPTIONS_FILE, CONFIG_FILE, "metadata"))


class Project:
    def __init__(
        self,
        folder: str | Path = ".",
        variables: Mapping[str, str] | None = None,
        environments: Sequence[str] = (),
    ) -> None:
        self.folder = folder = Path(folder).expanduser().resolve()
        if not is_project(folder):
            raise VaultflowError(
                f"{folder} is not a project: it has no {OPTIONS_FILE}, {CONFIG_FILE} or metadata",
                "Name the project's folder with --project, or make one with `vaultflow init`.",
            )
        self.options_at = Location(file=folder / OPTIONS_FILE)
        self.options = own = read_options(self.options_at.file)
        config = read_config(folder)
        self._given = variables or {}
        self.variables = project_variables(config, own.variables, environments, self._given)
        self.home = home = HopHome(config, self.variables, own.catalogs)
        self.groups = Registry(home, own.groups, metadata.GROUP)
        self.connections = Registry(home, own.connections, metadata.CONNECTION)
        self.type_mappings = Registry(home, own.type_mappings, metadata.TYPE_MAPPING)
        self.metrics_profiles = Registry(home, own.metrics_profiles, metadata.METRICS_PROFILE)
        self.macro_libraries = Registry(home, own.macro_libraries, metadata.MACRO_LIBRARY)
        self.password_seed = self.variables.values.get("HOP_TWO_WAY_PASSWORD_ENCODER_SEED")
        self.secrets = self.variables.secrets
        for name in self.secret_variables:
            self.secrets.add(self.variables.values.get(name))
        self._models: dict[Path, Model] = {}
        self._opening: list[Path] = []
        self._read: dict[Path, Any] = {}

    # Models

    def model_file(self, text: str) -> Path:
        """A path that a user gives: relative to the project, or else to the current folder."""
        path = self.home.path(text)
        return Path(text).resolve() if not path.exists() and Path(text).is_file() else path

    def model_files(self) -> list[Path]:
        """Those under the project's folder, but outside hidden ones."""
        found: list[Path] = []
        for folder, below, names in os.walk(self.folder):
            below[:] = [name for name in below if not name.startswith(".")]
            found += [Path(folder, n) for n in names if Layer.of(n) and not n.startswith(".")]
        return sorted(found)

    def written(self, path: Path, cls: type[M], at: Location | None = None) -> M:
        """A model with its options applied, and its variables unexpanded."""
        if not is_yaml(path):
            model: M = _HOP_READERS[cls](path, self.home, at)
        elif Layer.of(path) is cls.layer:
            model = read_model(cls, path, self.home, at)
        else:
            problem = f"{path.name} is not a {cls.layer.label} model"
            raise VaultflowError(problem, f"Name a file that ends in {cls.layer.yaml_suffix}.", at)
        if self.options.tables:
            model = model.but(tables=tuple(map(self._described, model.tables)))
        options = self.options.models.get(path.name)
        if options and options.target_schema:
            return model.but(settings=model.settings.but(schema_name=options.target_schema))
        return model

    def _described(self, table: ModelTable) -> ModelTable:
        name = replace(self.variables, partial=True).expand(table.name, table.at)
        options = self.options.of_table(name)
        if not (options.description or options.column_descriptions):
            return table
        return table.but(
            description=options.description or table.description,
            column_descriptions=table.column_descriptions | options.column_descriptions,
        )

    def read(self, path: Path, cls: type[M], at: Location | None = None) -> M:
        """A model with its variables expanded, but nothing resolved."""
        if not isinstance(model := self._read.get(path), cls):
            model = self._read[path] = self.variables.expand_all(self.written(path, cls, at))
        return model

    def opened(
        self, path: Path, cls: type[M], at: Location | None, resolve: Callable[["Project", M], M]
    ) -> M:
        """Resolve a model once, however many others refer to it."""
        given, path = path, path.resolve()
        if path in self._opening:
            circle = " > ".join(file.name for file in (*self._opening, path))
            problem = f"these models refer to each other: {circle}"
            raise VaultflowError(problem, "Move the shared tables to a file of their own.", at)
        if path not in self._models:
            self._opening.append(path)
            try:
                self._models[path] = resolve(self, self.read(given, cls, at))
            finally:
                self._opening.pop()
        return self._models[path]  # type: ignore[return-value]

    def linked_file(self, model: Model, written: str, at: Location) -> Path | None:
        """The file that one of a model's tables refers to. None if that is the model's own."""
        path = self.home.model_path(written, at)
        return None if path.resolve() == model.path.resolve() else path

    @cached_property
    def feed_files(self) -> dict[str, Path]:
        return feed_files(self.folder)

    # Groups

    def group(self, name: str) -> Group:
        return self.groups.require(self.variables.expand(name))

    def grouped_paths(self) -> list[Path]:
        """The models of all groups. A broken group is reported by its own check or run."""
        paths: list[Path] = []
        for name in self.groups.names():
            with suppress(VaultflowError):
                paths += self.group_paths(self.group(name))
        return list(dict.fromkeys(paths))

    def group_paths(self, group: Group) -> list[Path]:
        """The group's model files in load order: layer by layer, and within one as listed."""
        paths: list[Path] = []
        named = [self.home.path(e, at=group.at) for e in group.models if "*" not in e]
        for entry in group.models:
            path, listed = self.home.path(entry, at=group.at), f"group '{group.name}' lists {entry}"
            if "*" in entry:
                paths += [file for file in self._matches(path) if file not in (*paths, *named)]
                continue
            if path.suffix.lower() == ".json":
                remedy = "A group lists model files; they name the feeds. Remove the entry."
                raise VaultflowError(f"{listed}, which is a catalog record", remedy, group.at)
            if not Layer.of(path):
                suffixes = ", ".join(suffix for layer in Layer for suffix in layer.suffixes)
                remedy = f"A model's name ends in one of {suffixes}."
                raise VaultflowError(f"{listed}, which is not a model file", remedy, group.at)
            if path in paths:
                raise VaultflowError(f"{listed} twice", "Remove one entry.", group.at)
            paths.append(path)
        return [path for layer in Layer for path in paths if Layer.of(path) is layer]

    def _matches(self, pattern: Path) -> list[Path]:
        """Every file that a pattern matches counts, so a misnamed model is not passed over."""
        found = [f for f in sorted(pattern.parent.glob(pattern.name)) if f.name[0] != "."]
        if others := [file for file in found if not Layer.of(file)]:
            problem = f"a group's pattern {pattern.name} matches this file, which is not a model"
            remedy = "End its name in .dv.yaml, .bv.yaml or .dm.yaml, or move it."
            raise VaultflowError(problem, remedy, Location(file=others[0]))
        if not found:
            problem = f"a group's pattern {pattern.name} matches no file in {pattern.parent}"
            remedy = "Correct it. Only a file's name takes *."
            raise VaultflowError(problem, remedy, self.options_at)
        return found

    # Connections

    @cached_property
    def secret_variables(self) -> frozenset[str]:
        """Those that a password uses, that hold a URL with one, or that are named like one.

        Of the process environment's, only those that one of the project's secrets uses.
        """
        values = self.variables.values
        found: set[str] = set()
        for name, value in values.items():
            if name not in self._given and value == os.environ.get(name):
                continue
            secret_parts = [value] if SECRET_NAME.search(name) else passwords_in(value)
            for part in secret_parts:
                found |= {name} | self.variables.names_behind(part) - {"PROJECT_HOME"}
        for name in self.connections.names():
            with suppress(VaultflowError):  # A broken connection fails the run that uses it.
                connection = self.connections.require(name)
                found |= self.variables.names_behind(connection.secret_text)
                in_url = self.variables.names_behind(connection.url)
                found |= {part for part in in_url if any(passwords_in(values.get(part, "")))}
        return frozenset(found)

    def address(self, name: str, block: Address | None, at: Location | None = None) -> Address:
        """The environment's URL, else the block, else the project's own definition.

        The project's preferred schema and name case hold whichever says where the database is.
        """
        defined, variable = self.connections.find(name), environment_variable(name)
        if text := os.environ.get(variable):
            found = Address(name, parse_url(text, variable))
        elif block:
            found = block
        elif defined:
            defined = self.variables.expand_all(defined.with_password_apart())
            self.secrets.add(defined.password.removeprefix("Encrypted "))
            self.secrets.add(defined.on_connect)
            url, schema = to_url(defined, self.folder, self.password_seed)
            found = Address(name, url, {}, defined.on_connect, schema, at=defined.at)
        else:
            remedy = choices(name, self.connections.names(), "connections")
            problem = f"there is no connection '{name}'"
            raise VaultflowError(problem, f"{remedy} Or give its URL in {variable}.", at)
        self.secrets.add(found.url.password)
        for key, value in {**found.url.query, **found.connect_args}.items():
            self.secrets.add(str(value) if SECRET_OPTION.search(key) else None)
        if defined is None:
            return found
        preferred = self.variables.expand(defined.schema_name or "", defined.at)
        return replace(found, schema=preferred or found.schema, name_case=defined.name_case)

    def sql_dialect(self, connection: str) -> str | None:
        """sqlglot's name for it. None without an engine, or if only a block has the address."""
        with suppress(VaultflowError):
            if engine := ENGINES.get(self.address(connection, None).url.backend):
                return engine.dialect
        return None

    def metrics_profile(self, name: str) -> MetricsProfile:
        return self.variables.expand_all(self.metrics_profiles.require(self.variables.expand(name)))

    def type_mapping(self, named: str | None, target: str) -> TypeMapping | None:
        named = named or self.variables.values.get("DATAVAULT_TARGET_TYPE_MAPPING")
        names = [self.variables.expand(named)] if named else self.type_mappings.names()
        mappings = [self.type_mappings.require(name) for name in names]
        if not named:
            mappings = [mapping for mapping in mappings if mapping.target.lower() == target.lower()]
        return self.variables.expand_all(mappings[0]) if len(mappings) == 1 else None
