"""An open project: the one way from names and paths to the Model."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from vaultflow.core.engines.session import Address
from vaultflow.core.formats.hop import metadata
from vaultflow.core.formats.hop.home import HopHome
from vaultflow.core.formats.options import OPTIONS_FILE, read_options
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.connections import Connection, TypeMapping
from vaultflow.core.model.groups import Group
from vaultflow.core.model.metrics import MetricsProfile
from vaultflow.core.model.secrets import Secrets
from vaultflow.core.model.tables import Layer, Model

if TYPE_CHECKING:
    from sqlalchemy import URL

M = TypeVar("M", bound=Model)

_GROUPS, _CONNECTIONS, _MAPPINGS = "resource-definition-group", "rdbms", "target-type-mapping"
_SECRET_NAME = re.compile(
    r"(secret|password|access_?key|secret_?key|api_?key|token)$", re.IGNORECASE
)
_PROFILES = "execution-metrics-profile"


class Project:
    def __init__(
        self,
        folder: str | Path = ".",
        variables: Mapping[str, str] | None = None,
        environments: Sequence[str] = (),
    ) -> None:
        self.home = HopHome(Path(folder), variables or {}, environments)
        self.folder, self.variables = self.home.folder, self.home.variables
        self.options_at = Location(file=self.folder / OPTIONS_FILE)
        self.options = read_options(self.options_at.file)
        self.secrets = Secrets()
        for name in self.secret_variables:
            self.secrets.add(self.variables.values.get(name))
        self._models: dict[Path, Model] = {}
        self._opening: list[Path] = []
        self._read: dict[tuple[Path, object], Any] = {}

    # Models

    def model_file(self, text: str) -> Path:
        """A path that a user gives: relative to the project, or else to the current folder."""
        path = self.home.path(text)
        return Path(text).resolve() if not path.exists() and Path(text).is_file() else path

    def read(
        self, path: Path, reader: Callable[[Path, HopHome, Location | None], M], at: Location | None
    ) -> M:
        """A model with its variables expanded and its options applied, but nothing resolved."""
        if (path, reader) not in self._read:
            self._read[path, reader] = self.variables.expand_all(reader(path, self.home, at))
        model: M = self._read[path, reader]
        options = self.options.models.get(path.name)
        if options and options.target_schema:
            schema = self.variables.expand(options.target_schema, self.options_at)
            model = model.but(settings=model.settings.but(schema_name=schema))
        return model

    def opened(self, path: Path, at: Location | None, resolve: Callable[[], M]) -> M:
        """Resolve a model once, however many others refer to it."""
        path = path.resolve()
        if path in self._opening:
            circle = " > ".join(file.name for file in (*self._opening, path))
            problem = f"these models refer to each other: {circle}"
            raise VaultflowError(problem, "Move the shared tables to a file of their own.", at)
        if path not in self._models:
            self._opening.append(path)
            try:
                self._models[path] = resolve()
            finally:
                self._opening.pop()
        return self._models[path]  # type: ignore[return-value]

    # Groups

    def group_names(self) -> list[str]:
        return self.home.names(_GROUPS)

    def group(self, name: str) -> Group:
        name = self.variables.expand(name)
        return metadata.read_group(self.home.require(_GROUPS, name, "group", None))

    def group_paths(self, group: Group) -> list[Path]:
        """The group's model files in load order."""
        paths: list[Path] = []
        for layer in Layer:
            for entry in group.models.get(layer, ()):
                path = self.home.path(entry, at=group.at)
                listed = f"group '{group.name}' lists {entry}"
                if path.suffix.lower() == ".json":
                    remedy = "A group lists model files; they name the feeds. Remove the entry."
                    raise VaultflowError(f"{listed}, which is a catalog record", remedy, group.at)
                if path.suffix.lower() != layer.suffix:
                    remedy = f"That list takes {layer.suffix} files. Move or remove the entry."
                    raise VaultflowError(f"{listed} as a {layer.label} model", remedy, group.at)
                if path in paths:
                    raise VaultflowError(f"{listed} twice", "Remove one entry.", group.at)
                paths.append(path)
        return paths

    # Connections

    def connection_names(self) -> list[str]:
        return self.home.names(_CONNECTIONS)

    def connection(self, name: str) -> Connection | None:
        found = self.home.find(_CONNECTIONS, name)
        return metadata.read_connection(found) if found else None

    @cached_property
    def secret_variables(self) -> frozenset[str]:
        """The variables that a password uses, and the project's that are named like one."""
        own = self.variables.values.keys() - os.environ.keys()
        from_passwords = {name for name in own if _SECRET_NAME.search(name)}
        for name in self.connection_names():
            with suppress(VaultflowError):  # A broken connection fails the run that uses it.
                if connection := self.connection(name):
                    from_passwords |= self.variables.names_behind(connection.secret_text)
        return frozenset(from_passwords)

    def address(self, name: str, block: Address | None, at: Location | None = None) -> Address:
        """The environment's URL, else the block, else the project's own definition.

        The project's preferred schema and name case hold whichever says where the database is.
        """
        from vaultflow.core.formats.hop.jdbc import environment_variable, to_url

        defined, variable = self.connection(name), environment_variable(name)
        if text := os.environ.get(variable):
            found = Address(name, parse_url(text, variable))
        elif block:
            found = block
        elif defined:
            defined = self.variables.expand_all(defined)
            self.secrets.add(defined.password.removeprefix("Encrypted "))
            self.secrets.add(defined.on_connect)
            seed = self.variables.values.get("HOP_TWO_WAY_PASSWORD_ENCODER_SEED")
            url, schema = to_url(defined, self.folder, seed)
            found = Address(name, url, {}, defined.on_connect, schema, at=defined.at)
        else:
            remedy = choices(name, self.connection_names(), "connections")
            problem = f"there is no connection '{name}'"
            raise VaultflowError(problem, f"{remedy} Or give its URL in {variable}.", at)
        self.secrets.add(found.url.password)
        for key, value in {**found.url.query, **found.connect_args}.items():
            self.secrets.add(str(value) if "password" in key.lower() else None)
        if defined is None:
            return found
        preferred = self.variables.expand(defined.schema_name or "", defined.at)
        return found.preferring(preferred or found.schema, defined.name_case)

    def metrics_profile(self, name: str) -> MetricsProfile:
        file = self.home.require(_PROFILES, self.variables.expand(name), "metrics profile", None)
        return self.variables.expand_all(metadata.read_metrics_profile(file), file.at)

    def type_mapping(self, named: str | None, target: str) -> TypeMapping | None:
        named = named or self.variables.values.get("DATAVAULT_TARGET_TYPE_MAPPING")
        names = [self.variables.expand(named)] if named else self.home.names(_MAPPINGS)
        files = [self.home.require(_MAPPINGS, name, "type mapping", None) for name in names]
        if not named:
            files = [f for f in files if f.text("targetDatabase").lower() == target.lower()]
        if len(files) != 1:
            return None
        return self.variables.expand_all(metadata.read_type_mapping(files[0]), files[0].at)


def parse_url(text: str, variable: str) -> "URL":
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(text)
        # The rest of a password with a bare @ would be taken for the host, and shown as such.
        if "@" in (url.host or "") or (url.password and text.split(":", 2)[2].count("@") > 1):
            raise ValueError
    except (ArgumentError, ValueError):
        raise VaultflowError(
            f"{variable} does not hold a database URL",
            "Write it as postgresql://user:password@host/database, with the password "
            "URL-encoded, or as duckdb:///file.",
        ) from None
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url
