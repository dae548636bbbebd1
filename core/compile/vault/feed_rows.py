"""A feed's fields as SQL values: converted to columns, or as the parts of hash keys."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import HASHED_DATE, comparable, convert
from vaultflow.core.compile.hashing import Hasher, Part
from vaultflow.core.compile.operations import has_code
from vaultflow.core.compile.own_tables import MISSING_PARENT, Rejects
from vaultflow.core.compile.rejected_rows import HELD_BACK, Rivalry, readable_rejects
from vaultflow.core.model.feeds import DELIVERED, FILE_NUMBER, FILE_ORDER, Feed
from vaultflow.core.model.types import TEXT, TIMESTAMP, DataType, Kind, SqlType
from vaultflow.core.model.vault.model import KeyFields
from vaultflow.core.model.vault.tables import Key
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import Typed
from vaultflow.core.sql.increments import Increment
from vaultflow.core.sql.pipeline import EXPECTED, FEED, REJECTED
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, col, cols, select, table

# The column of a feed's scratch tables that holds the hash key under which a row is stored.
HASH = "_vf_hash"


@dataclass(frozen=True)
class FeedRows:
    feed: Feed
    fields: Sequence[str]
    context: Context
    hasher: Hasher
    # Its table's part, if the feed is incremental.
    increment: Increment | None = None
    # The rows to read in place of the feed's, and the good ones that are left out of them.
    part: Query | None = None
    held_back: tuple[Rejects, ...] = ()

    @cached_property
    def _described(self) -> Table:
        return Table(Relation(self.feed.name), self.context.feeds[self.feed.name].columns)

    @property
    def columns(self) -> tuple[Column, ...]:
        return self._described.columns

    @property
    def source(self) -> Expr:
        if self.part is not None:
            return sql.stage("feed_part", self.part, FEED)
        return self._due(self.context.feeds[self.feed.name].source(FEED))

    def _due(self, rows: Expr) -> Expr:
        if self.increment is None or self.increment.file_numbers is None:
            return rows
        is_due = sql.is_in(self.raw(FILE_NUMBER), self.increment.file_numbers)
        return sql.stage("new_files", select([sql.STAR], rows, where=is_due), FEED)

    def rejected(self, types: Mapping[str, SqlType]) -> "FeedRows | None":
        """Those that a test rejects, to be read only by the fields in `types`, as those types."""
        found = self.context.feeds[self.feed.name]
        if found.rejected is None:
            return None
        rows = readable_rejects(self.context.dialect, found, types)
        return replace(self, part=select([sql.STAR], self._due(sql.stage("readable", rows, FEED))))

    def unless_outdated(
        self, rejected: "FeedRows | None", key: Sequence[Typed], where: Expr | None = None
    ) -> "FeedRows":
        """Without the rows whose key has a newer one that is rejected."""
        if rejected is None or not self.recency():
            return self
        names = (column.name for column in self.columns)
        rivalry = Rivalry(key, self.recency(), where)
        split = rivalry.split(self.context.dialect, self.source, rejected.source, names)
        outdated = select(self.carried(), sql.stage("held_back", split.held_back, FEED))
        held_back = (*self.held_back, Rejects(HELD_BACK, outdated, EXPECTED))
        return replace(self, part=split.loaded, held_back=held_back)

    def key_types(self, groups: Iterable[KeyFields]) -> dict[str, SqlType]:
        """What hashing and dating convert the fields to."""
        types = {self.feed.timestamp: TIMESTAMP} if self.feed.timestamp else {}
        for key, fields in (own for group in groups for own in group.keys):
            for field in filter(None, map(self.feed.field, fields)):
                declared = field.type if key.composite else key.type
                is_date = declared.kind is Kind.DATE
                types[field.name] = HASHED_DATE if is_date else comparable(declared.stored())
        return types

    def identity(self, groups: Iterable[KeyFields]) -> list[Typed]:
        """What the rows of one key and date share."""
        exact, hash_input = self.context.dialect.exact, self.hasher.hash_input
        key = [(exact(hash_input(self.parts(group)), TEXT), TEXT) for group in groups]
        return [*key, (self.delivery_date(), TIMESTAMP)] if self.has_dates else key

    def carried(self) -> dict[str, Expr]:
        """The mapped fields, unconverted."""
        return {self._described[name].name: self.raw(name) for name in self.fields}

    def rejects(self, scratch: str, reason: str, fault: Expr, counter: str = REJECTED) -> Rejects:
        """The mapped fields of the scratch table's rows that have a fault."""
        faulty = select(self.carried(), table(scratch, FEED), where=fault)
        return Rejects(reason, faulty, counter, reason == MISSING_PARENT and bool(self.increment))

    def file_order(self) -> dict[str, Expr]:
        """The place of the row's file in its folder, for a feed that reads one."""
        return cols([FILE_ORDER], FEED) if self._described.find(FILE_ORDER) else {}

    def recency(self) -> list[Expr]:
        """What puts the rows of one key in order, with the newest highest."""
        field = self.feed.order_by or self.feed.cursor
        named = [self.sortable(field)] if field else []
        return [*named, *self.file_order().values()]

    def raw(self, field: str) -> Expr:
        return col(self._described[field].name, FEED)

    def sortable(self, field: str) -> Expr:
        return self.context.dialect.exact(self.raw(field), self._described[field].type)

    def value(self, field: str, sql_type: SqlType) -> Expr:
        source = self._described[field].type
        return convert(self.context.dialect, self.raw(field), source, sql_type, self._label(field))

    def compared(self, field: str, column: Column) -> Expr:
        return self.value(field, comparable(column.type))

    def record_source(self, column: Column) -> Expr:
        if self.feed.record_source_field:
            return self.value(self.feed.record_source_field, column.type)
        return self.context.dialect.constant(self.feed.record_source, TEXT)

    def load_date(self) -> Expr:
        if self.feed.timestamp:
            return self.value(self.feed.timestamp, TIMESTAMP)
        return sql.lit(self.context.load_date)

    @property
    def has_dates(self) -> bool:
        """Whether one load may have rows of several `delivery_date`s."""
        return bool(self.feed.timestamp) or self._described.find(DELIVERED) is not None

    def delivery_date(self) -> Expr:
        """For a history. Undated files that are loaded together each have a moment of their own."""
        if self.feed.timestamp or not self.has_dates:
            return self.load_date()
        first = self.increment.first_moment if self.increment else None
        return sql.fn("GREATEST", self.raw(DELIVERED), first) if first else self.raw(DELIVERED)

    def has_code(self, codes: Sequence[str]) -> Expr:
        assert self.feed.operation is not None
        return has_code(self.context.dialect, self.value(self.feed.operation.field, TEXT), codes)

    def is_delete(self) -> Expr:
        operation = self.feed.operation
        return self.has_code(operation.delete) if operation else sql.lit(False)

    def key_values(self, group: KeyFields, stored: Table) -> dict[str, Expr]:
        """The keys as their hub or link stores them."""
        return {key.name: self._key_value(key, f, stored[key.name]) for key, f in group.keys}

    def _key_value(self, key: Key, fields: Sequence[str], column: Column) -> Expr:
        if not key.composite:
            return self.value(fields[0], column.type)
        composed = self.hasher.composed(self._own_parts(fields))
        return convert(self.context.dialect, composed, TEXT, column.type, f"key '{key.name}'")

    def parts(self, group: KeyFields, *, composed: bool | None = None) -> list[Part]:
        composed = self.hasher.hashing.composed if composed is None else composed
        parts: list[Part] = []
        for key, fields in group.keys:
            if not key.composite:
                parts.append(self._part(fields[0], key.type))
            elif composed:
                whole = self.hasher.composed(self._own_parts(fields))
                parts.append(Part(whole, TEXT, DataType(kind=Kind.STRING)))
            else:
                parts += self._own_parts(fields)
        return parts

    def is_keyless(self, group: KeyFields) -> Expr:
        """Whether every part of the key is NULL or blank."""
        return self.hasher.is_empty(self.parts(group, composed=False))

    def always_hashes(self, group: KeyFields) -> bool:
        return self.hasher.always_hashes(self.parts(group, composed=False))

    def hash_unless_keyless(self, group: KeyFields) -> Expr:
        parts = self.parts(group)
        if len(parts) == 1 and not any(key.composite for key, _ in group.keys):
            return self.hasher.key_unless_empty(parts[0])
        return sql.case((sql.not_(self.is_keyless(group)), self.hasher.key(parts)))

    def has_null(self, group: KeyFields) -> Expr:
        return sql.any_of(*(sql.is_null(self.raw(name)) for name in group.names))

    def _own_parts(self, fields: Sequence[str]) -> list[Part]:
        declared = [self.feed.field(name) for name in fields]
        return [self._part(f.name, f.type) for f in declared if f]

    def _part(self, field: str, declared: DataType) -> Part:
        return Part(self.raw(field), self._described[field].type, declared, self._label(field))

    def _label(self, field: str) -> str:
        return f"field '{field}' of feed '{self.feed.name}'"
