"""The physical tables of a dimensional model, in the plugin's column order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from vaultflow.core.compile.compiler import TableInput, as_input
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.vault.layouts import cycle_columns
from vaultflow.core.model.dimensional.model import DimensionalModel, ResolvedDimension
from vaultflow.core.model.dimensional.sources import FactRows, RecordRows
from vaultflow.core.model.dimensional.tables import (
    AccumulatingSnapshot,
    Bridge,
    Dimension,
    DimensionKey,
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
    KIND_OF,
    TEXT,
    TIMESTAMP,
    DataType,
    Family,
    Kind,
    SqlType,
    text,
)
from vaultflow.core.model.vault.settings import DIGEST_BYTES
from vaultflow.core.sql.tables import (
    Column,
    Index,
    InputColumn,
    KeyReference,
    Layout,
    Relation,
    Table,
    Validity,
    Way,
    columns_of,
    index,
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
        return Table(Relation(f"the source of {table}"), found.columns) if found else None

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

    def _fields(
        self, table: SourcedTable, *names: str | None, way: Way = Way.COPIED
    ) -> list[InputColumn]:
        return columns_of(self._input_name(table), *names, way=way)

    def _has_field(self, table: SourcedTable, name: str) -> bool:
        source = self.described(table)
        return bool(source and source.find(name))

    def facts_filling(self, junk: JunkDimension) -> list[Fact]:
        return self.model.facts_using(junk) if isinstance(junk.source, FactRows) else []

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
        # A source that is not described yet must at least have the field that the role reads.
        has_namesake = namesake or same_name(role.column, *fields)
        if same_name(role.column, *keys) and (has_namesake or self._seems_copied(fact, role)):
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

    def _seems_copied(self, fact: Fact, role: Role) -> bool:
        """Where the source's columns are not all known, the stored column's type tells."""
        found = self.context.feeds.get(self._input_name(fact))
        if found is None or not found.is_partial:
            return False
        parent = self.model.dimension(role.dimension, fact)
        tables = self.stored(fact), self.of(parent.model).stored(parent.dimension)
        own, natural = (table.find(role.column) if table else None for table in tables)
        return bool(own and natural and own.type.family is natural.type.family)

    def outrigger(self, table: Dimension, key: DimensionKey) -> Pointer:
        parent = self.model.dimension(key.dimension, table)
        is_natural = same_name(key.column, *parent.dimension.natural_keys)
        if is_natural or self._has_field(table, key.column):
            return Pointer(key.column, parent, "copy", (key.column,))
        return Pointer(key.column, parent, "lookup", parent.dimension.natural_keys)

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

    def _copied(
        self, table: SourcedTable, name: str, field: str | None = None, fallback: SqlType = TEXT
    ) -> Column:
        column = self._sourced(table, name, field, fallback)
        return column.made_from(self._fields(table, field or name))

    def _reference(self, pointer: Pointer) -> KeyReference:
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
            and _primary_key(parent) == (parent.key,)
            and not pointer.fallback
        )
        if (
            not enforced
            and pointer.way == "copy"
            and parent.mistakes_natural_key(pointer.fields[0])
        ):
            return KeyReference(pointer.column, dimension, settings, pointer.fields[0])
        return KeyReference(pointer.column, dimension, settings, parent.key, enforced)

    # Layouts

    def dimension_layout(self, own: ResolvedDimension) -> Layout:
        table, settings = own.dimension, self.model.settings
        columns = [self._copied(table, key) for key in table.natural_keys]
        shared = own.key_field and any(same_name(own.key, key) for key in table.natural_keys)
        if own.surrogate and not shared:
            columns.insert(0, self._own_key(own).made_from(self._fields(table, own.key_field)))
        validity = None
        if table.is_versioned:
            bounds = settings.from_column, settings.to_column
            validity = Validity(table.natural_keys, *bounds, settings.open_end)
            effective = self._fields(table, table.effective_field, way=Way.DERIVED)
            columns += [
                _column(settings.version_column, INTEGER),
                *(_column(name, TIMESTAMP).made_from(effective) for name in bounds),
                _column(settings.current_column, BOOLEAN),
            ]
        for attribute in table.attributes:
            column = self._copied(table, attribute.name, attribute.source)
            if same_name(attribute.name, settings.load_date_column):
                columns.append(_column(attribute.name, TIMESTAMP).made_from(column.origins))
            else:
                columns.append(column)
            if attribute.previous_column:
                earlier = self._fields(table, attribute.source, way=Way.DERIVED)
                columns.append(_column(attribute.previous_column, column.type).made_from(earlier))
        references = []
        for pointer in (self.outrigger(table, key) for key in table.outriggers):
            columns.append(self._pointer_column(table, pointer))
            key = self._reference(pointer)
            is_recursive = pointer.parent.dimension is table
            references.append(key._replace(enforced=False) if is_recursive else key)
        stamp = settings.load_date_column
        if not any(same_name(attribute.name, stamp) for attribute in table.attributes):
            given = self._fields(table, stamp) if self._has_field(table, stamp) else []
            columns.append(_column(stamp, TIMESTAMP).made_from(given))
        lookup = [*table.natural_keys, *([settings.from_column] if table.is_versioned else [])]
        indexes = {"nk": lookup}
        if own.surrogate and not same_name(own.surrogate, *lookup):
            indexes["tk"] = [own.surrogate]
        return self._layout(
            table,
            [*columns, *cycle_columns(settings)],
            _lookup_indexes(table, indexes),
            unique=() if table.is_versioned else table.natural_keys,
            primary_key=_primary_key(own) if settings.primary_keys or settings.foreign_keys else (),
            references=tuple(references),
            validity=validity,
        )

    def junk_layout(self, table: JunkDimension) -> Layout:
        settings, key, feeder = self.model.settings, self.model.key_column(table), None
        if isinstance(table.source, FactRows):
            # Any fact's types will do for a new table. A stored one follows the fact that it names.
            named = self.model.require(table.source.fact, Fact, table)
            facts = [named, *([] if self.stored(table) else self.model.facts_using(table))]
            feeder = next((fact for fact in facts if self.described(fact)), named)
        hashed = text(4 * DIGEST_BYTES[table.algorithm] - 1) if table.algorithm else INTEGER

        def fields(*names: str, way: Way = Way.COPIED) -> list[InputColumn]:
            filling: Sequence[SourcedTable] = self.facts_filling(table) or [table]
            return [found for own in filling for found in self._fields(own, *names, way=way)]

        hash_parts = fields(*table.fields, way=Way.HASHED) if table.algorithm else []
        if table.surrogate == "generated":
            columns = [self._generated(table, key)]
        elif table.surrogate == "source":
            surrogate = self._sourced(table, key, table.surrogate_field, fed_by=feeder)
            columns = [surrogate.made_from(fields(table.surrogate_field or key))]
        else:
            columns = [_column(key, hashed).made_from(hash_parts)]
        if table.hash_column:
            columns.append(_column(table.hash_column, hashed).made_from(hash_parts))
        for name in table.fields:
            columns.append(self._sourced(table, name, fed_by=feeder).made_from(fields(name)))
        columns += [_column(settings.load_date_column, TIMESTAMP), *cycle_columns(settings)]
        hash_column = table.hash_column or (key if table.surrogate == "hash" else None)
        indexes = {"hk": [hash_column]} if hash_column else {"nk": list(table.fields)}
        primary_key = (key,) if settings.primary_keys or settings.foreign_keys else ()
        return self._layout(
            table, columns, _lookup_indexes(table, indexes), unique=(key,), primary_key=primary_key
        )

    def bridge_pointers(self, table: Bridge) -> list[Pointer]:
        return [
            Pointer(key.column, self.model.dimension(key.dimension, table), "copy", (key.column,))
            for key in table.keys
        ]

    def bridge_layout(self, table: Bridge) -> Layout:
        pointers, key = self.bridge_pointers(table), tuple(own.column for own in table.keys)
        columns = [self._pointer_column(table, pointer) for pointer in pointers]
        if table.weight:
            columns.append(self._copied(table, table.weight, fallback=FLOAT))
        return self._layout(
            table,
            columns,
            _lookup_indexes(table, {"lookup": list(key)}),
            unique=key,
            primary_key=key if self.model.settings.primary_keys else (),
            references=tuple(map(self._reference, pointers)),
        )

    def fact_layout(self, table: Fact) -> Layout:
        settings, pointers = self.model.settings, [self.pointer(table, r) for r in table.roles]
        first_type = TIMESTAMP if isinstance(table, PeriodicSnapshot) else TEXT
        columns = [self._copied(table, name, fallback=first_type) for name in table.grain_columns]
        columns += [self._pointer_column(table, pointer) for pointer in pointers]
        columns += [self._copied(table, name) for name in table.degenerates]
        for banded in table.range_roles:
            value = self._fields(table, banded.field, way=Way.DERIVED)
            columns.append(_column(banded.column, TEXT).made_from(value))
        references = list(map(self._reference, pointers))
        for role in table.junk_roles:
            junk = self.model.require(role.dimension, JunkDimension, table)
            key = self.junk_layout(junk).columns[0]
            origins = columns_of(self.model.id_of(junk), key.name)
            origins += self._fields(table, *junk.fields, way=Way.DERIVED)
            columns.append(_column(role.column, key.type).made_from(origins))
            references.append(
                KeyReference(role.column, junk, settings, key.name, settings.foreign_keys)
            )
        columns += [self._copied(table, name, fallback=FLOAT) for name in table.measures]
        if isinstance(table, AccumulatingSnapshot):
            unique, indexes = (
                table.grain_keys,
                _lookup_indexes(table, {"lookup": list(table.grain_keys)}),
            )
        else:
            unique, merge_key = (), table.merge_key
            indexes = [index(table.table_name, "lookup", merge_key)] if merge_key else []
        uses = tuple(self._fields(table, table.lookup_date_field))
        return self._layout(
            table, columns, indexes, unique=unique, references=tuple(references), uses=uses
        )

    def _pointer_column(self, table: SourcedTable, pointer: Pointer) -> Column:
        name, parent = pointer.column, pointer.parent
        if pointer.way == "natural":
            return self._copied(table, name, pointer.fields[0])
        way = Way.COPIED if pointer.way == "copy" else Way.DERIVED
        origins = self._fields(table, *pointer.fields, way=way)
        if pointer.way == "date":
            return _column(name, INTEGER).made_from(origins)
        if pointer.way == "lookup":
            origins += columns_of(parent.model.id_of(parent.dimension), parent.key)
            origins += self._fields(table, pointer.fallback)
        return _column(name, self.key_type(parent)).made_from(origins)

    def _layout(
        self, table: SourcedTable, columns: Sequence[Column], indexes: list[Index], **more: Any
    ) -> Layout:
        settings, name = self.model.settings, table.table_name
        watermark = [c.name for c in columns if same_name(c.name, table.strategy.watermark)]
        if watermark and not any(same_name(other.columns[0], *watermark) for other in indexes):
            indexes = [*indexes, index(name, "baseline", watermark)]
        return Layout(
            name, settings.schema_name, tuple(columns), indexes=tuple(indexes), adapts=True, **more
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
    kind = KIND_OF.get(sql_type.family, Kind.STRING)
    return Column(name, sql_type, DataType(kind=kind, length=length, scale=scale))


def _as_table(layout: Layout | None) -> Table | None:
    return Table(Relation(layout.name), layout.columns) if layout else None
