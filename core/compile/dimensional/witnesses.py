"""Proof that a dimension's generated keys still stand for the members that a table found.

A dimension that is emptied or restored hands its numbers out again. So each load of a table that
holds such keys notes the highest one, and a count and checksum of the keys with their members:

    members behind 'customer_key'   2041|731|409918273645501928374
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import steady_checksum
from vaultflow.core.compile.definitions import SAMPLE_ROWS
from vaultflow.core.compile.dimensional.removed_versions import removed_behind
from vaultflow.core.model.dimensional.tables import Dimension, JunkDimension
from vaultflow.core.model.types import BIGINT, NUMBERS, TEXT
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Note
from vaultflow.core.sql.tables import KeyReference
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, table

# The newest keys are the first to be handed out again, so none of them is left out.
_NEWEST_KEYS = 100


def witness_name(key: KeyReference) -> str:
    return f"members behind '{key.column.lower()}'"


def witness(key: KeyReference, context: Context, highest: int | None = None) -> Query | None:
    """One text, of the keys up to `highest`, or of all. None if the dimension has no such keys."""
    dialect, parent = context.dialect, key.parent
    assert isinstance(parent, Dimension | JunkDimension)
    stored = context.stored(parent.table_name, key.settings.schema_name)
    column = stored and stored.find(key.parent_column)
    if not stored or not column or column.type.family not in NUMBERS:
        return None
    names = parent.natural_keys if isinstance(parent, Dimension) else parent.fields
    member = cols(own.name for own in map(stored.find, names) if own)
    number, rows = dialect.cast(col(column.name), BIGINT), table(stored.relation)
    if removed := removed_behind(context, key):
        columns = cols([column.name]) | member
        both = (select(columns, table(own.relation)) for own in (stored, removed))
        rows = sql.stage("all_versions", sql.union_all(both), "v")
    top: Expr = sql.lit(highest)
    if highest is None:
        top = sql.scalar(select([dialect.cast(sql.fn("MAX", col(column.name)), BIGINT)], rows))
    # Of a large dimension, evenly spaced keys show any run of members that has shifted.
    spacing = sql.fn("FLOOR", sql.op(top, "*", Decimal(1) / SAMPLE_ROWS))
    step = sql.op(dialect.cast(spacing, BIGINT), "+", 1)
    is_sampled = sql.any_of(
        sql.op(number, ">", sql.op(top, "-", _NEWEST_KEYS)), sql.eq(sql.op(number, "%", step), 0)
    )
    values = (dialect.cast(value, TEXT) for value in (number, *member.values()))
    content = sql.fn("CONCAT_WS", "|", *values)
    totals = sql.fn("MAX", number), sql.count(), steady_checksum(dialect, content)
    text = sql.fn("CONCAT_WS", "|", *(dialect.cast(total, TEXT) for total in totals))
    where = all_of(sql.op(number, ">", 0), sql.op(number, "<=", top), is_sampled)
    return select({"witness": text}, rows, where=where)


def highest_in(noted: str) -> int | None:
    """None if the dimension had no member."""
    highest, *rest = noted.split("|")
    return int(highest) if rest and highest.isdecimal() else None


def witness_notes(keys: Iterable[KeyReference], context: Context) -> Iterator[Note]:
    for key in keys:
        if query := witness(key, context):
            mark = select([sql.lit(witness_name(key)), col("witness")], sql.stage("w", query, "w"))
            yield Note(mark, title=f"Note which members the keys in {key.column} stand for")
