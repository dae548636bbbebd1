"""The columns and keys that the layouts of a dimensional model are made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from vaultflow.core.compile.compiler import TableInput, as_input
from vaultflow.core.compile.context import Context
from vaultflow.core.model.dimensional.model import DimensionalModel, ResolvedDimension
from vaultflow.core.model.dimensional.sources import FactRows, RecordRows
from vaultflow.core.model.dimensional.tables import (
    Dimension,
    DimensionKey,
    Fact,
    JunkDimension,
    Role,
    SourcedTable,
    same_name,
)
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.types import (
    BIGINT,
    DECIMAL,
    INTEGER,
    KIND_OF,
    TEXT,
    DataType,
    Family,
    Kind,
    SqlType,
)
from vaultflow.core.sql import tables
from vaultflow.core.sql.tables import (
    Column,
    InputColumn,
    KeyReference,
    Layout,
    Relation,
    Table,
    Way,
)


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
        return self._as_table(f"the source of {table}", found.columns) if found else None

    def _as_table(self, name: str, columns: tuple[Column, ...]) -> Table:
        """The same one each time, since a Table indexes its columns when one is first asked for."""
        known = self._tables.get(name)
        if known is None or known.columns is not columns:
            known = self._tables[name] = Table(Relation(name), columns)
        return known

    @cached_property
    def _tables(self) -> dict[str, Table]:
        return {}

    def _upstream(self, table: TableId) -> Table | None:
        layout = self.context.upstream.get(table)
        return self._as_table(layout.name, layout.columns) if layout else None

    def input(self, table: SourcedTable) -> dict[str, TableInput]:
        """Its source, if it has one of its own."""
        name = self._input_name(table)
        if table.name in self.model.feed_names:
            return {name: as_input(self.model.feeds[name])}
        if isinstance(table.source, RecordRows):
            return {name: None}
        problem = self.model.feed_problems.get(table.name)
        return {name: problem} if problem else {}

    def _input_name(self, table: SourcedTable) -> str:
        unresolved = table.source.record if isinstance(table.source, RecordRows) else table.name
        return self.model.feed_names.get(table.name, unresolved)

    def fields(
        self, table: SourcedTable, *names: str | None, way: Way = Way.COPIED
    ) -> list[InputColumn]:
        return tables.columns_of(self._input_name(table), *names, way=way)

    def has_field(self, table: SourcedTable, name: str) -> bool:
        source = self.described(table)
        return bool(source and source.find(name))

    def facts_filling(self, junk: JunkDimension) -> list[Fact]:
        return self.model.facts_using(junk) if isinstance(junk.source, FactRows) else []

    def stored(self, table: SourcedTable) -> Table | None:
        settings = self.model.settings
        if settings.target not in self.context.target_names:
            return None
        return self.context.stored(table.table_name, settings.schema_name)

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
            return _copying(role.column, parent, fields)
        namesake = source.find(role.column) if source else None
        # A source that is not described yet must at least have the field that the role reads.
        has_namesake = namesake or same_name(role.column, *fields)
        if same_name(role.column, *keys) and (has_namesake or self._seems_copied(fact, role)):
            return _copying(role.column, parent, (role.column,))
        fields = fields if len(keys) == 1 else keys
        # The field that is looked up holds a natural key, which is no substitute for a surrogate.
        stands_in = (
            namesake
            and namesake.type.family is self.key_type(parent).family
            and not any(same_name(role.column, field) for field in fields)
        )
        return Pointer(role.column, parent, "lookup", fields, role.column if stands_in else None)

    def _seems_copied(self, fact: Fact, role: Role) -> bool:
        """Where the source's columns are not all known, the stored column's type tells."""
        found = self.context.feeds.get(self._input_name(fact))
        if found is None or not found.is_partial:
            return False
        parent = self.model.dimension(role.dimension, fact)
        both = self.stored(fact), self.of(parent.model).stored(parent.dimension)
        own, natural = (table.find(role.column) if table else None for table in both)
        return bool(own and natural and own.type.family is natural.type.family)

    def outrigger(self, table: Dimension, key: DimensionKey) -> Pointer:
        parent = self.model.dimension(key.dimension, table)
        is_natural = same_name(key.column, *parent.dimension.natural_keys)
        if is_natural or self.has_field(table, key.column):
            return Pointer(key.column, parent, "copy", (key.column,))
        return Pointer(key.column, parent, "lookup", parent.dimension.natural_keys)

    def key_type(self, parent: ResolvedDimension) -> SqlType:
        """As the dimension's key will be once the pending DDL has run."""
        star = self.of(parent.model)
        wanted = star.own_key(parent).type
        stored = star.stored(parent.dimension)
        live = stored and not stored.is_empty and stored.find(parent.key)
        return (live.type if live and not wanted.holds(live.type) else wanted).portable()

    def own_key(self, parent: ResolvedDimension) -> Column:
        if parent.dimension.keyed_by == "generated":
            return self.generated(parent.dimension, parent.key)
        return self.sourced(parent.dimension, parent.key, parent.key_field)

    def generated(self, table: SourcedTable, name: str) -> Column:
        """Keys that Hop began keep their width."""
        stored = self.stored(table)
        live = stored and stored.find(name)
        return typed_column(
            name, live.type if live and live.type.family is Family.INTEGER else BIGINT
        )

    def sourced(
        self,
        table: SourcedTable,
        name: str,
        field: str | None = None,
        fallback: SqlType = TEXT,
        fed_by: SourcedTable | None = None,
    ) -> Column:
        field, fed_by = field or name, fed_by or table
        if declared := self._declared_decimal(table, name, fed_by, field):
            return typed_column(name, declared)
        places = [
            (self.described(fed_by), field),
            (self.stored(table), name),
            (self._upstream(self.model.id_of(table)), name),
            *((read, field) for read in self._tables_read(fed_by)),
        ]
        found = next(filter(None, (place and place.find(n) for place, n in places)), None)
        return typed_column(name, found.type if found else fallback)

    def _declared_decimal(
        self, table: SourcedTable, name: str, fed_by: SourcedTable, field: str
    ) -> SqlType | None:
        """A file's decimal is read with room to spare, so that no digit is lost unnoticed.

        Its column has the field's own size, as in the raw vault, unless it already has that room.
        """
        feed = self.model.feeds.get(self.model.feed_names.get(fed_by.name, ""))
        declared = feed.field(field) if feed and feed.source.has_files else None
        if not declared or declared.type.kind is not Kind.DECIMAL or not declared.type.scale:
            return None
        source, stored = self.described(fed_by), self.stored(table)
        read, live = source and source.find(field), stored and stored.find(name)
        if not read or read.type.portable() != self.context.dialect.native(DECIMAL).portable():
            return None
        return None if live and live.type.holds(read.type) else declared.type.stored()

    def _tables_read(self, table: SourcedTable) -> list[Table | None]:
        feed = self.model.feeds.get(self.model.feed_names.get(table.name, ""))
        if feed is None or self.described(table):
            return []
        return [
            self._upstream(read) or self.context.stored(read.name, read.schema)
            for read in sorted(source_reads(feed.source))
            if read in self.context.upstream or read.connection in self.context.target_names
        ]

    def copied(
        self, table: SourcedTable, name: str, field: str | None = None, fallback: SqlType = TEXT
    ) -> Column:
        column = self.sourced(table, name, field, fallback)
        return column.made_from(self.fields(table, field or name))

    def reference(self, pointer: Pointer) -> KeyReference:
        """A foreign key needs the surrogate alone as a primary key at its other end."""
        parent = pointer.parent
        settings, dimension = parent.model.settings, parent.dimension
        if pointer.way in ("date", "natural"):
            natural = dimension.natural_keys[0] if pointer.way == "date" else pointer.fields[0]
            return KeyReference(pointer.column, dimension, settings, natural)
        enforced = (
            self.model.settings.foreign_keys
            and (settings.primary_keys or settings.foreign_keys)
            and parent.model.owns(dimension)
            and settings.target in self.context.target_names
            and primary_key(parent) == (parent.key,)
            and not pointer.fallback
            and not dimension.mirrors  # It removes a version before its facts have left it.
        )
        is_natural = pointer.way == "copy" and parent.mistakes_natural_key(pointer.fields[0])
        if is_natural and not enforced:
            return KeyReference(pointer.column, dimension, settings, pointer.fields[0])
        return KeyReference(pointer.column, dimension, settings, parent.key, enforced)

    def pointer_column(self, table: SourcedTable, pointer: Pointer) -> Column:
        name, parent = pointer.column, pointer.parent
        if pointer.way == "natural":
            return self.copied(table, name, pointer.fields[0])
        way = Way.COPIED if pointer.way == "copy" else Way.DERIVED
        origins = self.fields(table, *pointer.fields, way=way)
        if pointer.way == "date":
            return typed_column(name, INTEGER).made_from(origins)
        if pointer.way == "lookup":
            origins += tables.columns_of(parent.model.id_of(parent.dimension), parent.key)
            origins += self.fields(table, pointer.fallback)
        return typed_column(name, self.key_type(parent)).made_from(origins)

    def laid_out(
        self,
        table: SourcedTable,
        columns: Sequence[Column],
        indexed: Mapping[str, Sequence[str]],
        *,
        for_scans: bool = False,
        **more: Any,
    ) -> Layout:
        """`indexed` has the columns of each index, by the end of its name."""
        name, schema = table.table_name, self.model.settings.schema_name
        wanted = {end: names for end, names in indexed.items() if names}
        indexes = [tables.index(name, end, wanted[end], for_scans=for_scans) for end in wanted]
        watermark = [c.name for c in columns if same_name(c.name, table.strategy.watermark)]
        if watermark and not any(same_name(other.columns[0], *watermark) for other in indexes):
            indexes.append(tables.index(name, "baseline", watermark))
        return Layout(name, schema, tuple(columns), indexes=tuple(indexes), adapts=True, **more)


def _copying(column: str, parent: ResolvedDimension, fields: tuple[str, ...]) -> Pointer:
    is_natural = parent.mistakes_natural_key(fields[0])
    return Pointer(column, parent, "natural" if is_natural else "copy", fields)


def primary_key(own: ResolvedDimension) -> tuple[str, ...]:
    """All the versions of a member share a copied surrogate."""
    shared = own.dimension.is_versioned and own.key_field
    version = (own.model.settings.version_column,) if shared else ()
    return (own.surrogate, *version) if own.surrogate else ()


def typed_column(name: str, sql_type: SqlType) -> Column:
    """With the type as Hop would declare it, which type mappings match on."""
    sql_type = sql_type.portable()
    scale = sql_type.scale if sql_type.family is Family.DECIMAL else None
    sized = sql_type.length and sql_type.family is not Family.FLOAT
    length = (sql_type.length or 0) - (scale or 0) if sized else None
    kind = KIND_OF.get(sql_type.family, Kind.STRING)
    return Column(name, sql_type, DataType(kind=kind, length=length, scale=scale))
