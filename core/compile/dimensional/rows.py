"""Comparing and converting whole rows, as every load of this layer does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from vaultflow.core.compile.convert import comparable, convert
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.types import BIGINT, NUMBERS, TIMES, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, eq, select, table

# The scratch table that holds a source's rows.
SOURCE = "_vf_source"
# The scratch table that holds the rows of a fact or bridge as the table stores them.
BATCH = "_vf_batch"


@dataclass(frozen=True)
class SourceRows:
    """The fields of a described source."""

    described: Table
    dialect: Dialect

    def has(self, field: str) -> bool:
        return self.described.find(field) is not None

    def raw(self, field: str) -> Expr:
        return col(self.described[field].name, FEED)

    def value(self, field: str, sql_type: SqlType) -> Expr:
        source = self.described[field].type
        return convert(self.dialect, self.raw(field), source, sql_type, f"source column '{field}'")

    def compared(self, field: str, sql_type: SqlType) -> Expr:
        """For matching with a column, where a value that would not fit is simply not found."""
        source = self.described[field].type
        families = {source.family, sql_type.family}
        if families <= TIMES or families <= NUMBERS:
            return self.dialect.matched(self.raw(field), source, sql_type)
        return self.value(field, comparable(sql_type))


def same_keys(dialect: Dialect, columns: Iterable[Column], left: str, right: str) -> Expr:
    """A join condition in which NULL matches NULL."""
    return all_of(
        *(dialect.same_key(col(c.name, left), col(c.name, right), c.type) for c in columns)
    )


def equal_keys(columns: Iterable[Column], left: str, right: str) -> Expr:
    """A join condition that an index can serve, for keys without NULLs."""
    return all_of(*(eq(col(c.name, left), col(c.name, right)) for c in columns))


def same_members(dialect: Dialect, keys: Sequence[Column], left: str, right: str) -> Expr:
    """A natural key of one column is never NULL. Parts of a longer one may be."""
    return (
        equal_keys(keys, left, right) if len(keys) == 1 else same_keys(dialect, keys, left, right)
    )


def same_values(names: Iterable[str], left: str, right: str) -> Expr:
    return all_of(*(sql.same(col(name, left), col(name, right)) for name in names))


def any_differs(names: Iterable[str], left: str, right: str) -> Expr:
    return sql.any_of(*(sql.differs(col(name, left), col(name, right)) for name in names))


def without(rows: Query, others: Query) -> Query:
    """The rows that are left when each of the others takes one equal row away."""
    if isinstance(others, exp.Union):
        others = select([sql.STAR], sql.stage("compared_rows", others, "u"))
    return exp.Except(this=rows, expression=others, distinct=False)


def size(scratch: str) -> Expr:
    return sql.scalar(sql.row_count(table(scratch)))


def holds(condition: Expr) -> Query:
    """For a step's `when`."""
    return select([sql.lit(1)], where=condition)


def next_keys(
    dialect: Dialect, target: Table, key: str, number: Expr, removed: Table | None = None
) -> Expr:
    """The highest key so far, with those of `removed` rows, plus the row's number."""
    highest = sql.fn("MAX", dialect.cast(col(key), BIGINT))
    if target[key].type.family in NUMBERS:
        highest = sql.fn("MAX", col(key))  # An index answers this.
    so_far = sql.lit(0)
    for own in filter(None, (target, removed)):
        stored = sql.scalar(select([highest], table(own.relation)))
        so_far = sql.fn("GREATEST", sql.coalesce(stored, 0), so_far)
    return dialect.cast(sql.op(so_far, "+", number), target[key].type)


def has_value(names: Iterable[str], alias: str | None = None) -> Expr:
    """Of a dimension's natural keys, this holds for all but the unknown row."""
    return sql.any_of(*(sql.not_null(col(name, alias)) for name in names))


def unknown_key(dialect: Dialect, key_type: SqlType) -> Expr:
    """The key of a dimension's unknown row."""
    if key_type.family is Family.BINARY:
        return dialect.constant(bytes(key_type.length or 16), key_type)
    if key_type.family in TIMES:
        return dialect.constant("1900-01-01", key_type)
    return dialect.constant("?" if key_type.family is Family.TEXT else 0, key_type)
