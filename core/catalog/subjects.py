"""The catalog sources that a group's loads read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vaultflow.core.actions.scope import Scope
from vaultflow.core.formats.hop.catalog import catalog_root, record_path, sources_namespace
from vaultflow.core.formats.hop.elements import read_json
from vaultflow.core.formats.hop.feed_fields import acknowledgements
from vaultflow.core.formats.yaml.files import FEEDS_FOLDER
from vaultflow.core.lineage.graph import Spot
from vaultflow.core.lineage.nodes import feed_id
from vaultflow.core.model.base import Finding, Location, VaultflowError
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.sources import RecordRows
from vaultflow.core.model.feeds import Feed, TableSource
from vaultflow.core.model.tables import Model, is_yaml
from vaultflow.core.model.variables import Variables
from vaultflow.core.model.vault.model import VaultModel


@dataclass
class Subject:
    """Without a `feed`, the `problem` says why its record gives none."""

    scope: Scope
    name: str
    file: Path
    feed: Feed | None
    problem: Finding | None

    @cached_property
    def key(self) -> str:
        if is_yaml(self.file):
            return f"{FEEDS_FOLDER}/{self.file.stem}"
        return self.scope.record_key(self.file)

    @property
    def file_name(self) -> str:
        """In a version's folder."""
        return self.key + self.file.suffix

    @property
    def table(self) -> TableSource | None:
        source = self.feed.source if self.feed else None
        return source if isinstance(source, TableSource) else None

    def spot(self, name: str | None = None) -> Spot:
        """Of a field, by its own name or its name in the source."""
        node = self.scope.lineage.nodes[feed_id(self.name, self.feed)]
        fields = self.feed.fields if self.feed and name else ()
        own = (field.name for field in fields if field.column.lower() == (name or "").lower())
        return Spot(node, next(own, name))

    def is_mapped(self, name: str) -> bool:
        return bool(self.scope.lineage.readers(self.spot(name)))

    def acknowledged(self) -> set[str]:
        """An acknowledgement counts only with a comment."""
        listed = self.feed.acknowledged if self.feed else {}
        if not self.feed and not is_yaml(self.file):
            with suppress(VaultflowError):
                listed = acknowledgements(read_json(self.file, "the record", Variables()))
        return {issue for issue, comment in listed.items() if comment}


def subjects(scope: Scope) -> list[Subject]:
    """Those of the tables and the record source group that the run has chosen."""
    found: dict[Path, Subject] = {}
    group = scope.run.settings.record_source_group
    for model in scope.models:
        for subject in _read_by(scope, model):
            in_other_group = group and subject.feed and subject.feed.group != group
            if not (in_other_group and isinstance(model, VaultModel)):
                found.setdefault(subject.file, subject)
    return sorted(found.values(), key=lambda subject: subject.key)


def _read_by(scope: Scope, model: Model) -> Iterator[Subject]:
    project = scope.run.project
    chosen = {table.name for table in scope.run.selected(model)}

    def subject(
        rows: RecordRows, at: Location, feed: Feed | None, problem: Finding | None
    ) -> Subject:
        if feed and feed.at:
            return Subject(scope, rows.record, feed.at.file, feed, None)
        if file := project.feed_files.get(rows.record):
            return Subject(scope, rows.record, file, None, problem)
        root = catalog_root(project.home, rows.catalog or model.settings.catalog, at)
        place = rows.namespace or sources_namespace(project.home, root, project.options.project_key)
        file = record_path(root, place, rows.record, at)
        return Subject(scope, rows.record, file, None, problem)

    if isinstance(model, VaultModel):
        for own in (own for own in model.tables if own.name in chosen):
            for name in own.feed_names:
                feed, problem = model.feeds.get(name), model.feed_problems.get(name)
                yield subject(RecordRows(record=name), own.at, feed, problem)
    elif isinstance(model, DimensionalModel):
        for table in model.tables:
            if table.name in chosen and (rows := model.record_of(table)):
                feed = model.feeds.get(model.feed_names.get(table.name, ""))
                yield subject(rows, table.at, feed, model.feed_problems.get(table.name))
