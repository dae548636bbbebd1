"""A feed's `row_number`, which keeps equal rows apart.

It follows the rows' values and never their order, so the same rows get the same numbers each night.
Rows that tie are equal, and it does not matter which of them gets which number.
"""

from dataclasses import replace

from vaultflow.core.compile.context import FoundFeed
from vaultflow.core.compile.hashing import Hasher, Part
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.feeds import FILE_ORDER, RowNumber
from vaultflow.core.model.types import BIGINT, DataType, Family, Kind
from vaultflow.core.model.vault.settings import Hashing
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Column, Relation, Table, shortened
from vaultflow.core.sql.trees import Expr, col, cols, select


def numbered_feed(found: FoundFeed, numbering: RowNumber, dialect: Dialect) -> FoundFeed:
    """`found` has all of the feed's fields, so that every table gives a row the same number."""
    rows = Table(Relation(""), found.columns)
    per = [_as_hashed(rows[name], dialect) for name in numbering.per]
    ordering = list(found.columns)
    if numbering.by_file:
        ordering.sort(key=lambda column: column.name != FILE_ORDER)
    order = [sql.asc(dialect.exact(col(c.name, "r"), c.type)) for c in ordering]
    name = shortened(numbering.field, dialect.max_name_bytes)
    full_name = None if name == numbering.field else numbering.field
    number = Column(name, dialect.native(BIGINT), full_name=full_name)
    values = cols((column.name for column in found.columns), "r")
    values[name] = dialect.cast(sql.row_number(per, order), number.type)
    query = select(values, sql.stage("unnumbered", found.query, "r"))
    return replace(found, columns=(*found.columns, number), query=query)


def _as_hashed(column: Column, dialect: Dialect) -> Expr:
    """`a1` and ` A1` may get one hash key, so they must not both have a row 1."""
    value = col(column.name, "r")
    if column.type.family is Family.TEXT:
        loosest = Hasher(Hashing(casing="upper", trim=True), dialect)
        value = loosest.normalised(Part(value, column.type, DataType(kind=Kind.STRING)))
    return dialect.exact(value, column.type)
