"""Asking a source for only the rows whose cursor is in a range."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from vaultflow.core.feeds.reader import Reader
from vaultflow.core.model.changes import cursor_field, follows_time
from vaultflow.core.model.portions import CursorRange
from vaultflow.core.model.types import NUMBERS, TIMES, Family
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Column
from vaultflow.core.sql.trees import Expr

_DAY = timedelta(days=1)


def within(value: Expr, wanted: CursorRange) -> Expr:
    bounds = sql.all_of(
        None if wanted.start is None else sql.op(value, ">=", wanted.start),
        None if wanted.end is None else sql.op(value, "<", wanted.end),
    )
    return sql.any_of(bounds, sql.is_null(value)) if wanted.with_nulls else bounds


def in_any_zone(wanted: CursorRange) -> CursorRange:
    """Wide enough for a source that reads the range's times in another zone."""
    start, end = wanted.start, wanted.end
    return wanted.but(
        start=max(start, datetime.min + _DAY) - _DAY if isinstance(start, datetime) else start,
        end=min(end, datetime.max - _DAY) + _DAY if isinstance(end, datetime) else end,
    )


def comparable_cursor(reader: Reader, columns: Sequence[Column]) -> Column | None:
    """The source's own column. None if it is text, whose order is not that of its values."""
    field = cursor_field(reader.feed)
    (column,) = reader.pick(columns, [field.column])
    if column.type.family in (TIMES if follows_time(reader.feed) else NUMBERS):
        return column
    if column.type.family in (Family.TEXT, Family.OTHER):
        return None
    problem = (
        f"has the cursor field '{field.name}' as {field.type}, and its source as {column.type}"
    )
    raise reader.fault(problem, "Give the field its column's type.")
