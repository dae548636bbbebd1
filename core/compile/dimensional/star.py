"""The physical tables of a dimensional model, in the plugin's column order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from vaultflow.core.compile.constraints import Reference, foreign_keys, index
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.vault.layouts import cycle_columns
from vaultflow.core.model.dimensional.model import DimensionalModel, ResolvedDimension
from vaultflow.core.model.dimensional.sources import FactRows
from vaultflow.core.model.dimensional.tables import (
    AccumulatingSnapshot,
    Bridge,
    Fact,
    JunkDimension,
    PeriodicSnapshot,
    Role,
    SourcedTable,
    same_name,
)
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.types import (
    BIGINT,
    BOOLEAN,
    FLOAT,
    INTEGER,
    TEXT,
    TIMESTAMP,
    DataType,
    Family,
    Kind,
    SqlType,
    text,
)
from vaultflow.core.model.vault.settings import DIGEST_BYTES
from vaultflow.core.sql.tables import Column, Index, Layout, Relation, Table

_KINDS = {
    Family.INTEGER: Kind.INTEGER,
    Family.DECIMAL: Kind.DECIMAL,
    Family.FLOAT: Kind.NUMBER,
    Family.BOOLEAN: Kind.BOOLEAN,
    Family.DATE: Kind.DATE,
    Family.TIMESTAMP: Kind.TIMESTAMP,
    Family.BINARY: Kind.BINARY,
}


class Pointer(NamedTuple):
    """How a column comes by the key of a dimension, from `fields` of the source."""

    column: str
    parent: ResolvedDimension
    way: Literal["date", "copy", "natural", "lookup"]
    fields: tuple[str, ...]
    # A source column that stands in when the lookup misses.
    fallback: str | None = None


@dataclass(frozen=True)
class Star:
    """Types follow the described sources, or else the tables that are stored or being built."""

    model: DimensionalModel
    context: Context
    # False for a linked model, whose sources this run does not describe.
    is_running: bool = True

    def of(self, owner: DimensionalModel) -> "Star":
        return self if owner.path == self.model.path else Star(owner, self.context, False)

    def described(self, table: SourcedTable) -> Table | None:
        name = self.model.feed_names.get(table.name, "")
        found = self.context.feeds.get(name) if self.is_running else None
        return Table(Relation(f"the source of {table}"), found.columns) if found else None

    def stored(self, table: SourcedTable) -> Table | None:
        settings = self.model.settings
        if settings.target not in self.context.target_names:
            return None
        return self.context.stored(table.table_name, settings.schema_name)

    def dimension_table(self, parent: ResolvedDimension) -> Table:
        return self.context.table(self.of(parent.model).dimension_layout(parent))

    # Keys

    def pointer(self, fact: Fact, role: Role) -> Pointer:
        parent = self.model.dimension(role.dimension, fact)
        keys, source = parent.dimension.natural_keys, self.described(fact)
        fields = (role.field,) if role.field else keys[:1]
        if role.date_key:
            return Pointer(role.column, parent, "date", fields)
        plain = parent.surrogate is None and not parent.dimension.is_versioned
        named_alike = same_name(*fields, parent.key_field) or (
            plain and same_name(*fields, role.column, parent.key)
        )
        if role.lookup is False or (named_alike and role.lookup is None):
            way: Literal["natural", "copy"] = (
                "natural" if parent.mistakes_natural_key(fields[0]) else "copy"
            )
            return Pointer(role.column, parent, way, fields)
        namesake = source.find(role.column) if source else None
        if namesake and same_name(role.column, *keys):
            way = "natural" if parent.mistakes_natural_key(role.column) else "copy"
            return Pointer(role.column, parent, way, (role.column,))
        fields = fields if len(keys) == 1 else keys
        # The field that is looked up holds a natural key, which is no substitute for a surrogate.
        stands_in = (
            namesake
            and namesake.type.family is self.key_type(parent).family
            and not any(same_name(role.column, field) for field in fields)
        )
        return Pointer(role.column, parent, "lookup", fields, role.column if stands_in else None)

    def key_type(self, parent: ResolvedDimension) -> SqlType:
        """As the dimension's key will be once the pending DDL has run."""
        star = self.of(parent.model)
        wanted = star._own_key(parent).type
        stored = star.stored(parent.dimension)
        live = stored and not stored.is_empty and stored.find(parent.key)
        return (live.type if live and not wanted.holds(live.type) else wanted).portable()

    def _own_key(self, parent: ResolvedDimension) -> Column:
        if parent.dimension.keyed_by == "generated":
            return self._generated(parent.dimension, parent.key)
        return self._sourced(parent.dimension, parent.key, parent.key_field)

    def _generated(self, table: SourcedTable, name: str) -> Column:
        """Keys that Hop began keep their width."""
        stored = self.stored(table)
        live = stored and stored.find(name)
        return _column(name, live.type if live and live.type.family is Family.INTEGER else BIGINT)

    def _sourced(
        self,
        table: SourcedTable,
        name: str,
        field: str | None = None,
        fallback: SqlType = TEXT,
        fed_by: SourcedTable | None = None,
    ) -> Column:
        field, fed_by = field or name, fed_by or table
        places = [
            (self.described(fed_by), field),
            (self.stored(table), name),
            (_as_table(self.context.upstream.get(self.model.id_of(table))), name),
            *((read, field) for read in self._tables_read(fed_by)),
        ]
        found = next(filter(None, (place and place.find(n) for place, n in places)), None)
        return _column(name, found.type if found else fallback)

    def _tables_read(self, table: SourcedTable) -> list[Table | None]:
        feed = self.model.feeds.get(self.model.feed_names.get(table.name, ""))
        if feed is None or self.described(table):
            return []
        return [
            _as_table(self.context.upstream.get(read))
            or self.context.stored(read.name, read.schema)
            for read in sorted(source_reads(feed.source))
            if read in self.context.upstream or read.connection in self.context.target_names
        ]

    def _reference(self, column: str, parent: ResolvedDimension) -> Reference | None:
        """A foreign key needs the surrogate alone as a primary key at its other end."""
        settings, dimension = parent.model.settings, parent.dimension
        keyed = (settings.primary_keys or settings.foreign_keys) and parent.model.owns(dimension)
        reached = settings.target in self.context.target_names
        if not keyed or not reached or _primary_key(parent) != (parent.key,):
            return None
        return Reference(column, dimension.table_name, settings.schema_name, parent.key)

    # Layouts

    def dimension_layout(self, own: ResolvedDimension) -> Layout:
        table, settings = own.dimension, self.model.settings
        natural = [self._sourced(table, key) for key in table.natural_keys]
        shared = own.key_field and any(same_name(own.key, key) for key in table.natural_keys)
        columns = [self._own_key(own), *natural] if own.surrogate and not shared else natural
        if table.is_versioned:
            columns += [
                _column(settings.version_column, INTEGER),
                _column(settings.from_column, TIMESTAMP),
                _column(settings.to_column, TIMESTAMP),
                _column(settings.current_column, BOOLEAN),
            ]
        for attribute in table.attributes:
            dated = same_name(attribute.name, settings.load_date_column)
            column = self._sourced(table, attribute.name, attribute.source)
            columns.append(_column(attribute.name, TIMESTAMP) if dated else column)
            if attribute.previous_column:
                columns.append(_column(attribute.previous_column, column.type))
        parents = {k.column: self.model.dimension(k.dimension, table) for k in table.outriggers}
        columns += [_column(name, self.key_type(parent)) for name, parent in parents.items()]
        if not any(same_name(a.name, settings.load_date_column) for a in table.attributes):
            columns.append(_column(settings.load_date_column, TIMESTAMP))
        lookup = [*table.natural_keys, *([settings.from_column] if table.is_versioned else [])]
        indexes = {"nk": lookup}
        if own.surrogate and not same_name(own.surrogate, *lookup):
            indexes["tk"] = [own.surrogate]
        return self._layout(
            table,
            [*columns, *cycle_columns(settings)],
            _lookup_indexes(table, indexes),
            _primary_key(own) if settings.primary_keys or settings.foreign_keys else (),
            [self._reference(n, p) for n, p in parents.items() if p.dimension is not table],
        )

    def junk_layout(self, table: JunkDimension) -> Layout:
        settings, key, feeder = self.model.settings, self.model.key_column(table), None
        if isinstance(table.source, FactRows):
            # Any fact's types will do for a new table. A stored one follows the fact that it names.
            named = self.model.require(table.source.fact, Fact, table)
            facts = [named, *([] if self.stored(table) else self.model.facts_using(table))]
            feeder = next((fact for fact in facts if self.described(fact)), named)
        hashed = text(4 * DIGEST_BYTES[table.algorithm] - 1) if table.algorithm else INTEGER
        columns = [
            {
                "generated": self._generated(table, key),
                "source": self._sourced(table, key, table.surrogate_field, fed_by=feeder),
                "hash": _column(key, hashed),
            }[table.surrogate],
            *([_column(table.hash_column, hashed)] if table.hash_column else []),
            *(self._sourced(table, field, fed_by=feeder) for field in table.fields),
            _column(settings.load_date_column, TIMESTAMP),
            *cycle_columns(settings),
        ]
        hash_column = table.hash_column or (key if table.surrogate == "hash" else None)
        indexes = {"hk": [hash_column]} if hash_column else {"nk": list(table.fields)}
        keyed = settings.primary_keys or settings.foreign_keys
        return self._layout(table, columns, _lookup_indexes(table, indexes), [key] * keyed)

    def bridge_layout(self, table: Bridge) -> Layout:
        parents = {key.column: self.model.dimension(key.dimension, table) for key in table.keys}
        columns = [_column(name, self.key_type(parent)) for name, parent in parents.items()]
        if table.weight:
            columns.append(self._sourced(table, table.weight, fallback=FLOAT))
        return self._layout(
            table,
            columns,
            _lookup_indexes(table, {"lookup": list(parents)}),
            list(parents) if self.model.settings.primary_keys else (),
            [self._reference(name, parent) for name, parent in parents.items()],
        )

    def fact_layout(self, table: Fact) -> Layout:
        settings, pointers = self.model.settings, [self.pointer(table, r) for r in table.roles]
        first_type = TIMESTAMP if isinstance(table, PeriodicSnapshot) else TEXT
        columns = [self._sourced(table, name, fallback=first_type) for name in table.grain_columns]
        columns += [self._pointer_column(table, pointer) for pointer in pointers]
        columns += [self._sourced(table, name) for name in table.degenerates]
        columns += [_column(role.column, TEXT) for role in table.range_roles]
        references = [
            self._reference(p.column, p.parent)
            for p in pointers
            if p.way in ("copy", "lookup") and not p.fallback
        ]
        for role in table.junk_roles:
            junk = self.model.require(role.dimension, JunkDimension, table)
            key = self.junk_layout(junk).columns[0]
            columns.append(_column(role.column, key.type))
            references.append(
                Reference(role.column, junk.table_name, settings.schema_name, key.name)
            )
        columns += [self._sourced(table, name, fallback=FLOAT) for name in table.measures]
        if isinstance(table, AccumulatingSnapshot):
            indexes = _lookup_indexes(table, {"lookup": list(table.grain_keys)})
        else:
            merge_key = table.merge_key
            indexes = [index(table.table_name, "lookup", merge_key)] if merge_key else []
        return self._layout(table, columns, indexes, (), references)

    def _pointer_column(self, table: Fact, pointer: Pointer) -> Column:
        if pointer.way == "date":
            return _column(pointer.column, INTEGER)
        if pointer.way == "natural":
            return self._sourced(table, pointer.column, pointer.fields[0])
        return _column(pointer.column, self.key_type(pointer.parent))

    def _layout(
        self,
        table: SourcedTable,
        columns: Sequence[Column],
        indexes: list[Index],
        primary_key: Iterable[str] = (),
        references: Iterable[Reference | None] = (),
    ) -> Layout:
        settings, name = self.model.settings, table.table_name
        watermark = [c.name for c in columns if same_name(c.name, table.strategy.watermark)]
        if watermark and not any(same_name(other.columns[0], *watermark) for other in indexes):
            indexes = [*indexes, index(name, "baseline", watermark)]
        parents = list(filter(None, references)) if settings.foreign_keys else []
        return Layout(
            name,
            settings.schema_name,
            tuple(columns),
            primary_key=tuple(primary_key),
            foreign_keys=foreign_keys(name, parents),
            indexes=tuple(indexes),
            adapts=True,
        )


def _primary_key(own: ResolvedDimension) -> tuple[str, ...]:
    """All the versions of a member share a copied surrogate."""
    shared = own.dimension.is_versioned and own.key_field
    version = (own.model.settings.version_column,) if shared else ()
    return (own.surrogate, *version) if own.surrogate else ()


def _lookup_indexes(table: SourcedTable, columns: dict[str, list[str]]) -> list[Index]:
    name = table.table_name
    return [
        index(name, suffix, names, for_scans=False) for suffix, names in columns.items() if names
    ]


def _column(name: str, sql_type: SqlType) -> Column:
    """With the type as Hop would declare it, which type mappings match on."""
    sql_type = sql_type.portable()
    scale = sql_type.scale if sql_type.family is Family.DECIMAL else None
    sized = sql_type.length and sql_type.family is not Family.FLOAT
    length = (sql_type.length or 0) - (scale or 0) if sized else None
    kind = _KINDS.get(sql_type.family, Kind.STRING)
    return Column(name, sql_type, DataType(kind=kind, length=length, scale=scale))


def _as_table(layout: Layout | None) -> Table | None:
    return Table(Relation(layout.name), layout.columns) if layout else None
