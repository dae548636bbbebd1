"""The SQL that tells an erased person's rows, and a feed without their personal values."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, TypeAlias

from sqlglot import exp

from vaultflow.core.compile.context import FeedUse, FoundFeed, merged_uses
from vaultflow.core.compile.convert import if_convertible, plain_text
from vaultflow.core.compile.hashing import Hasher, Part
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.types import TEXT, DataType, Kind
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import Typed
from vaultflow.core.sql.pipeline import FEED
from vaultflow.core.sql.tables import Relation, Table
from vaultflow.core.sql.trees import Expr, Query, col, select

# Gives a column of some rows by its name, or None if they lack it.
Values: TypeAlias = Callable[[str], Typed | None]


class KeyShape(NamedTuple):
    """A key column of a hub, with the type of each field that it is made of."""

    is_composite: bool
    types: tuple[DataType, ...]


class Lookup(NamedTuple):
    """The table that says whose key some columns hold, as a link does of its hash keys."""

    table: TableId
    columns: tuple[str, ...]
    holders: tuple["Holder", ...]


@dataclass(frozen=True)
class Holder:
    """Columns that name a key of one hub: by default its hash key. Names are in lower case."""

    columns: tuple[str, ...]
    # If they hold the business key.
    shapes: tuple[KeyShape, ...] = ()
    lookup: Lookup | None = None
    # Where a row only refers to the key, the ways in which it does, such as buyer and seller.
    roles: frozenset[str] = frozenset()


def values_of(stored: Table, alias: str | None = None) -> Values:
    def value(name: str) -> Typed | None:
        column = stored.find(name)
        return (col(column.name, alias), column.type) if column else None

    return value


def hash_text(hasher: Hasher, shapes: Sequence[KeyShape], values: Iterable[Typed]) -> Expr:
    """A business key's hash key, as the record of erasures spells it."""
    remaining, parts = iter(values), list[Part]()
    for shape in shapes:
        given = zip(islice(remaining, len(shape.types)), shape.types, strict=True)
        own = [Part(*typed, declared) for typed, declared in given]
        if shape.is_composite and hasher.hashing.composed:
            own = [Part(hasher.composed(own), TEXT, DataType(kind=Kind.STRING))]
        parts += own
    return plain_text(hasher.dialect, hasher.key(parts), hasher.key_type)


@dataclass(frozen=True)
class ErasedKeys:
    """Of one hub. They stand in the SQL as constants, so any database can be asked about them."""

    hasher: Hasher
    hashes: Sequence[str]
    # The stored tables that have a table's rows. There are none if the SQL cannot read it.
    stored: Callable[[TableId], Sequence[Table]]

    def conditions(self, holders: Iterable[Holder], values: Values) -> Iterator[Expr]:
        """That a row is of an erased key, once for each holder that can be asked."""
        for holder in holders:
            given = list(filter(None, map(values, holder.columns)))
            if len(given) < len(holder.columns):
                continue
            if holder.lookup:
                yield from self._looked_up(holder.lookup, given, only_erased=True)
            elif holder.shapes:
                parts = self._readable(holder.shapes, given)
                yield sql.is_in(hash_text(self.hasher, holder.shapes, parts), self.hashes)
            else:
                yield sql.is_in(plain_text(self.hasher.dialect, *given[0]), self.hashes)

    def _readable(self, shapes: Sequence[KeyShape], given: Sequence[Typed]) -> Iterator[Typed]:
        """A rejected row's key may not be of its type, and must not end the statement."""
        dialect = self.hasher.dialect
        declared = (own for shape in shapes for own in shape.types)
        for (value, source), own in zip(given, declared, strict=True):
            if own.kind not in (None, Kind.STRING):
                # Hashing takes any number that has up to 18 digits, whatever its declared length.
                widest = own if (own.length or 0) > 18 else DataType(kind=own.kind)
                value = if_convertible(dialect, value, source, dialect.native(widest.stored()))
            yield value, source

    def names_a_key(self, holders: Iterable[Holder], values: Values) -> Expr:
        """A fact's row with the unknown member does not. Never NULL."""
        found: list[Expr] = []
        for holder in holders:
            given = list(filter(None, map(values, holder.columns)))
            if holder.lookup and len(given) == len(holder.columns):
                found += self._looked_up(holder.lookup, given, only_erased=False)
            else:
                found += (sql.not_null(value) for value, _ in given)
        return sql.coalesce(sql.any_of(*found), False)

    def _looked_up(
        self, lookup: Lookup, given: Sequence[Typed], *, only_erased: bool
    ) -> Iterator[Expr]:
        for parent in self.stored(lookup.table):
            values = values_of(parent, "_vf_parent")
            theirs = list(filter(None, map(values, lookup.columns)))
            askable = (own for own in lookup.holders if all(map(values, own.columns)))
            if not (holders := list(askable)) or len(theirs) < len(given):
                continue
            own, keys = zip(*map(self._comparable, given, theirs), strict=True)
            if not only_erased:
                where = self.names_a_key(holders, values)
            elif conditions := list(self.conditions(holders, values)):
                where = sql.any_of(*conditions)
            else:
                continue
            rows = select(keys, sql.table(parent.relation, "_vf_parent"), where=where)
            yield sql.is_in(own[0] if len(own) == 1 else exp.Tuple(expressions=list(own)), rows)

    def _comparable(self, one: Typed, other: Typed) -> tuple[Expr, Expr]:
        if one[1].family is other[1].family:
            return one[0], other[0]
        return plain_text(self.hasher.dialect, *one), plain_text(self.hasher.dialect, *other)


class Mask(NamedTuple):
    """The personal columns of a feed or table, in lower case, with what says whose each is."""

    keys: ErasedKeys
    columns: Mapping[str, tuple[Holder, ...]]
    # Those of a feed that no table stores. Its tables still read them, as they may order its rows.
    still_read: frozenset[str] = frozenset()

    @property
    def holders(self) -> list[Holder]:
        return list(dict.fromkeys(holder for own in self.columns.values() for holder in own))


def is_erased(masks: Sequence[Mask], names: Callable[[str], bool], values: Values) -> Expr | None:
    """Whether a row's value is erased in any of the columns that `names` picks. Never NULL."""
    conditions: list[Expr] = []
    for mask in masks:
        chosen = {name: own for name, own in mask.columns.items() if names(name)}
        conditions += mask.keys.conditions(Mask(mask.keys, chosen).holders, values)
    return sql.coalesce(sql.any_of(*conditions), False) if conditions else None


def with_key_fields(use: FeedUse, masks: Sequence[Mask]) -> FeedUse:
    """Only the key says whose a value is, so it is read even if no table needs it."""
    names = (name for mask in masks for holder in mask.holders for name in holder.columns)
    keys = tuple(field.name for field in map(use.feed.field, names) if field)
    return merged_uses([use, FeedUse(use.feed, keys)])[0] if keys else use


def masked(found: FoundFeed, masks: Sequence[Mask]) -> FoundFeed:
    """Its tables, its tests and its rejects all get NULL for the erased values."""
    if not masks:
        return found
    for_tables = [
        Mask(keys, {name: own for name, own in columns.items() if name not in still_read})
        for keys, columns, still_read in masks
    ]
    tested = found.delivered
    return replace(
        found,
        query=_with_nulls(found, found.query, for_tables),
        rejected=found.rejected and _with_nulls(found, found.rejected, for_tables),
        delivered=tested and replace(tested, query=_with_nulls(tested, tested.query, masks)),
    )


def _with_nulls(found: FoundFeed, query: Query, masks: Sequence[Mask]) -> Query:
    """Within the query's own SELECT, since row digests are taken only of such a plain one."""
    if not isinstance(query, exp.Select) or query.is_star or query.args.get("distinct"):
        names = (column.name for column in found.columns)
        query = select(sql.cols(names, FEED), sql.stage("delivered", query, FEED))
    described = Table(Relation(""), found.columns)
    selected = {own.alias_or_name: own.unalias() for own in query.selects}

    def values(name: str) -> Typed | None:
        column = described.find(name)
        return (selected[column.name], column.type) if column and column.name in selected else None

    shown = dict(selected)
    for keys, columns, _ in masks:
        for name, holders in columns.items():
            column, conditions = described.find(name), list(keys.conditions(holders, values))
            if column and column.name in shown and conditions:
                is_gone = sql.any_of(*conditions)
                shown[column.name] = sql.case((is_gone, None), otherwise=shown[column.name])
    return type(query)(**query.args | {"expressions": select(shown).selects})
