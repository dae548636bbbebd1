"""Who depends on a feed's fields, in any model of the project."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from vaultflow.core.catalog.subjects import Subject
from vaultflow.core.lineage.graph import Lineage, Spot
from vaultflow.core.lineage.nodes import feed_id
from vaultflow.core.model.feeds import Feed, Field, Source
from vaultflow.core.model.tables import Layer, Model
from vaultflow.core.model.types import DataType
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.run.opening import other_models
from vaultflow.core.sql.tables import Way


class FieldUses:
    """A feed's file is shared by all groups, so their models count too."""

    def __init__(self, subject: Subject, feed: Feed) -> None:
        self._feed, self._run = feed, subject.scope.run
        models = [*subject.scope.models, *other_models(self._run)]
        self._models: list[Model] = sorted(models, key=lambda own: list(Layer).index(own.layer))
        self._lineage = Lineage(self._models)
        self._node = self._lineage.nodes[feed_id(feed.name, feed)]

    def columns(self, field: Field) -> list[str]:
        """All that are made from it."""
        return self._lineage.impact(Spot(self._node, field.name))

    def copies(self, field: Field) -> list[str]:
        """The columns that hold its values, and not just a hash of them."""
        found, pending = dict[Spot, None](), [Spot(self._node, field.name)]
        while pending:
            for spot, way in self._lineage.readers(pending.pop()):
                if spot.column and way is not Way.HASHED and spot not in found:
                    found[spot] = None
                    pending.append(spot)
        return list(map(str, found))

    def others(self, field: Field) -> list[str]:
        """The feed's own options and tests that name it, and the feeds that may."""
        feed, name = self._feed, field.name.lower()
        options: dict[str, Sequence[str | None]] = {
            "record_source_field": [feed.record_source_field],
            "incremental": [feed.cursor],
            "order_by": [feed.order_by],
            "timestamp": [feed.timestamp],
            "operation": [feed.operation.field] if feed.operation else [],
            "row_number": feed.row_number.per if feed.row_number else [],
        }
        found = [
            f"the feed's {key}"
            for key, names in options.items()
            if name in (own.lower() for own in names if own)
        ]
        in_sql = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
        for test in feed.tests:
            sql = f"{test.where or ''} {test.sql.query if test.sql else ''}"
            if name in map(str.lower, test.fields) or in_sql.search(sql):
                found.append(f"the test '{test.title}'")
        return found + [f"feed {name}, which is made from this one" for name in self._made_from]

    def keyed_tables(self, field: Field) -> list[str]:
        """Those whose rows it tells apart, or whose hashes are made from it."""
        readers = self._lineage.readers(Spot(self._node, field.name))
        found = [
            spot.node.name
            for spot, way in readers
            if way is Way.HASHED and not isinstance(spot.node.model, VaultModel)
        ]
        for model, table in self._vault_tables:
            if field.name.lower() in map(str.lower, self._key_fields(model, table)):
                found.append(table.name)
        return list(dict.fromkeys(found))

    def taking_all(self) -> list[str]:
        """The satellites that list no attributes, and so have every field."""
        return [
            table.name
            for table in self._as_written
            if isinstance(table, dv.Satellite) and table.attributes == dv.ALL_FIELDS
        ]

    def stated_types(self, field: Field) -> Iterator[tuple[str, DataType]]:
        """The vault's columns that do not take their whole type from the field."""
        name = field.name.lower()
        for table in self._as_written:
            columns: list[dv.Key | dv.Attribute] = []
            if isinstance(table, dv.Hub | dv.Reference):
                for key in table.keys:
                    if [own.lower() for own in key.fields_in(self._feed.name) or ()] == [name]:
                        columns.append(key)
            if isinstance(table, dv.Satellite | dv.Reference):
                columns += [own for own in table.attributes if own.source.lower() == name]
            for column in columns:
                if column.type != DataType():
                    yield f"{table.name}.{column.name}", column.type

    def column_names(self) -> set[str]:
        """Those that the tables which read the feed have already, such as a load date."""
        readers = self._lineage.readers(Spot(self._node))
        return {name for spot, _ in readers for name in spot.node.columns}

    def _key_fields(self, model: VaultModel, table: dv.VaultTable) -> Iterator[str]:
        if isinstance(table, dv.Reference):
            yield from (n for key in table.keys for n in key.fields_in(self._feed.name) or ())
        elif isinstance(table, dv.Hub | dv.Link | dv.Satellite):
            yield from (n for part in model.key_fields(table, self._feed.name) for n in part.names)
        if isinstance(table, dv.Satellite) and table.driving_key:
            yield table.driving_key.source

    @cached_property
    def _vault_tables(self) -> list[tuple[VaultModel, dv.VaultTable]]:
        name = self._feed.name
        return [
            (model, table)
            for model in self._models
            if isinstance(model, VaultModel)
            and feed_id(name, model.feeds.get(name)) == self._node.id
            for table in model.tables
            if name in table.feed_names
        ]

    @cached_property
    def _as_written(self) -> list[dv.VaultTable]:
        """Before they were completed from the feed."""
        read = self._run.project.read
        found = (read(model.path, VaultModel).find(own.name) for model, own in self._vault_tables)
        return list(filter(None, found))

    @cached_property
    def _made_from(self) -> list[str]:
        feeds = {feed.name: feed for model in self._models for feed in model.feeds.values()}
        return [name for name, feed in feeds.items() if self._feed.source in _parts(feed.source)]


def _parts(source: Source) -> Iterator[Source]:
    for part in source.parts():
        yield part
        yield from _parts(part)
