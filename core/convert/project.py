"""Converting a whole project. The Hop project is only read."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vaultflow.core.convert.deployments import Deployments
from vaultflow.core.convert.models import converted, converted_test, written_model
from vaultflow.core.convert.places import DATA_HOME, Places
from vaultflow.core.convert.secrets import WithheldSecrets
from vaultflow.core.convert.variables import NotingVariables, pipeline_parameters, reading_with
from vaultflow.core.formats.environments import (
    ENVIRONMENTS_FOLDER,
    configured_variables,
    read_environment,
)
from vaultflow.core.formats.hop.catalog import catalog_root, enabled_catalogs, sources_namespace
from vaultflow.core.formats.hop.jdbc import FILE_DRIVERS
from vaultflow.core.formats.project import Project
from vaultflow.core.formats.registry import Registry
from vaultflow.core.formats.resolve.feeds import with_sources, written_feed
from vaultflow.core.formats.yaml.new_project import NewProject
from vaultflow.core.formats.yaml.writing import dump, to_yaml
from vaultflow.core.model.base import Finding, Location, Value, VaultflowError, error, warning
from vaultflow.core.model.dimensional.sources import RecordRows
from vaultflow.core.model.dimensional.tables import SourcedTable
from vaultflow.core.model.feeds import Feed, QuerySource, Source
from vaultflow.core.model.project.connections import Connection
from vaultflow.core.model.project.options import Group, ProjectOptions
from vaultflow.core.model.sources import FileSource, IcebergSource
from vaultflow.core.model.tables import Model
from vaultflow.core.model.variables import Variables
from vaultflow.core.model.vault.tables import VaultTable


class Conversion(Value):
    folder: str
    models: list[str]
    feeds: list[str]
    deployments: list[str]
    # The variables that held a secret, which the environment has to set.
    variables_to_set: list[str]
    # An error is about something that could not be converted.
    notes: list[Finding]


def convert(project: Project, folder: Path) -> Conversion:
    if DATA_HOME in configured_variables(project.home.config) | project.options.variables:
        problem = f"the project has a variable {DATA_HOME}, which the conversion needs for itself"
        raise VaultflowError(problem, "Rename it.", project.home.config.at)
    new = NewProject(folder)
    conversion = _Converter(project, new, Places(project, new.folder)).run()
    new.write()
    return conversion


@dataclass
class _Converter:
    project: Project
    new: NewProject
    places: Places
    notes: list[Finding] = field(default_factory=list)
    feeds: dict[str, Feed] = field(default_factory=dict)
    read: set[tuple[str, str | None, str]] = field(default_factory=set)

    def run(self) -> Conversion:
        project, environments = self.project, self._environments()
        configured = configured_variables(project.home.config)
        defined = project.options.variables | configured
        self.withheld = WithheldSecrets(
            [defined, *(defined | values | configured for values in environments.values())]
        )
        parameters = pipeline_parameters(project.home, self.notes)
        # A pipeline's reader fills in a parameter's default only where no variable has its name.
        variables = project.variables.with_values({**parameters, **project.variables.values})
        with reading_with(project.home, variables):
            models = self._models()
            self._unused_feeds()
        options = self._options()
        used = Variables(parameters).names_behind(" ".join(map(to_yaml, self.feeds.values())))
        defaults = {name: value for name, value in parameters.items() if name in used}
        public = self._public(defaults | defined)
        for name, values in environments.items():
            # In Hop the project's variables win, and in YAML an environment's do.
            kept = self._public({k: v for k, v in values.items() if k not in configured})
            self.new.files[self.new.folder / ENVIRONMENTS_FOLDER / f"{name}.yaml"] = dump(kept)
        options = options.but(variables=self._kept_built_ins(options, public) | public)
        remarks = [_DATA_HOME_REMARK] if DATA_HOME in options.variables else []
        self.new.add_options(options, {("variables",): remarks})
        return Conversion(
            folder=str(self.new.folder),
            models=models,
            feeds=sorted(self.feeds),
            deployments=list(options.deployments),
            variables_to_set=sorted(self.withheld.names),
            notes=list(dict.fromkeys(self.notes)),
        )

    @contextmanager
    def _noting_failure(self, what: str) -> Iterator[None]:
        try:
            yield
        except VaultflowError as failure:
            problem = self.project.secrets.mask(f"{what} is not converted: {failure.problem}")
            self.notes.append(error(failure.at, problem, failure.remedy))

    # Models and feeds

    def _models(self) -> list[str]:
        done, home = [], self.project.home
        for path in self.project.model_files():
            with self._noting_failure(path.name):
                with reading_with(home, NotingVariables(home.variables.values, notes=self.notes)):
                    model = written_model(self.project, path)
                if self.places.model(path) in self.new.files:
                    raise VaultflowError("a YAML model has the same name", "Rename one.", model.at)
                self.new.add_model(converted(model, self.places))
                done.append(self.places.relative(path, self.new.folder))
                for rows, at in _feeds_of(model):
                    with self._noting_failure(f"feed '{rows.record}'"):
                        self._feed(rows, at)
        return done

    def _unused_feeds(self) -> None:
        project, names = self.project, list(self.project.feed_files)
        with suppress(VaultflowError):  # Without one default catalog, the models' feeds are all.
            root = catalog_root(project.home, None, None)
            sources = root / sources_namespace(project.home, root, project.options.project_key)
            names += sorted(file.stem for file in sources.glob("*.json"))
        for name in names:
            if name in self.feeds:
                continue
            try:
                self._feed(RecordRows(record=name), project.options_at)
            except VaultflowError as failure:
                problem = f"feed '{name}' is left out: {failure.problem}"
                if not any(note.problem.startswith(f"feed '{name}'") for note in self.notes):
                    self.notes.append(warning(failure.at, problem, failure.remedy))

    def _feed(self, rows: RecordRows, at: Location) -> None:
        name = self.project.variables.expand(rows.record, at)
        namespace = self.project.variables.expand(rows.namespace or "", at)
        if (name, rows.catalog, namespace) in self.read:
            return
        self.read.add((name, rows.catalog, namespace))
        feed = written_feed(self.project, name, rows.catalog, at, namespace or None)
        feed = with_sources(feed, lambda source, _: self._source(source, name))
        feed = feed.but(tests=tuple(converted_test(test, self.places) for test in feed.tests))
        if name not in self.feeds:
            self.new.add_feed(feed)
            self.feeds[name] = feed
        elif to_yaml(self.feeds[name]) != to_yaml(feed):
            raise VaultflowError("two catalog records have that name", "Rename one.", feed.at)

    def _source(self, source: Source, feed: str) -> Source:
        if isinstance(source, QuerySource):
            return source.but(sql=self.places.moved(source.sql))
        if isinstance(source, FileSource):
            source = source.but(**self.withheld.s3_keys(source, feed))
            file = source.file and self.places.data(source.file)
            return source.but(file=file, folder=source.folder and self.places.data(source.folder))
        return self.withheld.iceberg(source) if isinstance(source, IcebergSource) else source

    # vaultflow.yaml

    def _options(self) -> ProjectOptions:
        project = self.project
        deployments = Deployments(self.places, self._public, self.new.files, self.notes)
        groups = {}
        for name, group in self._all(project.groups).items():
            with self._noting_failure(f"group '{name}'"):
                groups[name] = self._group(group)
        return ProjectOptions(
            project_key=project.options.project_key or project.folder.name,
            time_zone=project.options.time_zone,
            connections={n: self._connection(c) for n, c in self._all(project.connections).items()},
            groups=groups,
            catalogs=enabled_catalogs(project.home, None),
            type_mappings=self._all(project.type_mappings),
            metrics_profiles=self._all(project.metrics_profiles),
            macro_libraries=self._all(project.macro_libraries),
            deployments=deployments.converted(),
        )

    def _all(self, registry: Registry[Any]) -> dict[str, Any]:
        found = {}
        for name in registry.names():
            with self._noting_failure(f"{registry.kind.label} '{name}'"):
                found[name] = registry.require(name)
        return found

    def _group(self, group: Group) -> Group:
        if any("*" in entry for entry in group.models):
            paths = self.project.group_paths(group)
            models = [self.places.relative(path, self.new.folder) for path in paths]
        else:
            models = [self.places.listed(entry, group.at) for entry in group.models]
        return group.but(models=tuple(models))

    def _connection(self, connection: Connection) -> Connection:
        if connection.driver in FILE_DRIVERS:
            file = connection.url.split(":", 2)[-1] or connection.database
            connection = connection.but(url="", database=file and self.places.data(file))
        elif found := re.fullmatch(rf"((?:{'|'.join(FILE_DRIVERS)}):///)(.+)", connection.url):
            connection = connection.but(url=found[1] + self.places.data(found[2]))
        on_connect = self.places.moved(connection.on_connect)
        return self.withheld.connection(connection.but(on_connect=on_connect))

    def _environments(self) -> dict[str, dict[str, str]]:
        found = {}
        for file in sorted((self.project.folder / ENVIRONMENTS_FOLDER).glob("*.*")):
            if file.suffix in (".json", ".yaml"):
                with self._noting_failure(f"environment '{file.stem}'"):
                    found[file.stem] = read_environment(file)
        return found

    def _public(self, variables: Mapping[str, str]) -> dict[str, str]:
        return {name: self.places.moved(v) for name, v in self.withheld.public(variables).items()}

    def _kept_built_ins(self, options: ProjectOptions, public: Mapping[str, str]) -> dict[str, str]:
        """Those that the new folder would change, if any file uses them."""
        text = " ".join([to_yaml(options), *public.values(), *self.new.files.values()])
        values = {DATA_HOME: self.places.data_home, "HOP_PROJECT_NAME": self.project.folder.name}
        return {name: value for name, value in values.items() if name in text}


_DATA_HOME_REMARK = f"{DATA_HOME} is the Hop project's folder, where the data files still are."


def _feeds_of(model: Model) -> Iterator[tuple[RecordRows, Location]]:
    catalog = model.settings.catalog
    for table in model.tables:
        if isinstance(table, VaultTable) and model.owns(table):
            yield from ((RecordRows(record=n, catalog=catalog), table.at) for n in table.feed_names)
        if isinstance(table, SourcedTable) and isinstance(rows := table.source, RecordRows):
            yield rows.but(catalog=rows.catalog or catalog), table.at
