"""Writing only the rows that differ from the stored ones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vaultflow.core.compile.business.base import AnyCompiler
from vaultflow.core.model.types import INTEGER, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

# Scratch tables: the rows that the table should have, and the `totals` of those that it has.
NEW, STORED_TOTALS = "_vf_new", "_vf_stored_totals"
# The rows that differ. WEIGHT is 1 for a row to add, and -1 for one to remove.
DIFFERENT, WEIGHT = "_vf_different", "_vf_weight"

TOTAL = SqlType(Family.DECIMAL, 38, 0)


class Comparison(NamedTuple):
    """The stored rows to compare: conditions on the table as TARGET, which no row meets twice."""

    title: str
    parts: Sequence[Expr | None] = (None,)
    when: Query | None = None


def totals(
    compiler: AnyCompiler,
    values: Iterable[tuple[Expr, SqlType]] | None = None,
    weight: Expr | None = None,
) -> dict[str, Expr]:
    """Aggregates: the number of rows, and a checksum of the values, or of the table's columns."""
    cast, own = compiler.dialect.cast, ((col(c.name), c.type) for c in compiler.content)
    rows, hashed = sql.count(), compiler.functions.row_hash(values or own)
    if weight is not None:
        rows = sql.coalesce(sql.fn("SUM", weight), 0)
        hashed = sql.op(cast(hashed, SqlType(Family.DECIMAL, 20, 0)), "*", weight)
    checksum = sql.coalesce(sql.fn("SUM", hashed), 0)
    return {"rows": cast(rows, TOTAL), "checksum": cast(checksum, TOTAL)}


def replace_if_different(compiler: AnyCompiler, rows: Query) -> list[Step]:
    """For rows that are cheap to read twice."""
    if compiler.target.is_empty:
        return compiler.replace(rows)
    sides = stage("new_rows", rows, "n"), table(compiler.target.relation)
    both = sql.union_all(select(totals(compiler), side) for side in sides)
    distinct = select([sql.STAR], stage("totals", both, "t"), distinct=True)
    several = sql.op(sql.count(), ">", 1)
    return compiler.replace(rows, select([sql.count()], sql.sub(distinct, "d"), having=several))


def rewrite(
    compiler: AnyCompiler, key: Sequence[str], *comparisons: Comparison, missed: Expr | None = None
) -> list[Step]:
    """Make the compared rows equal to those of NEW, by replacing the keys that differ.

    The `when` of exactly one comparison holds, and STORED_TOTALS is filled. Only the first column
    of the key is never NULL. With `missed`, only such rows count as a loss.
    """
    target, names = compiler.target, [column.name for column in compiler.content]
    weight = sql.fn("SUM", col(WEIGHT))

    def compare(comparison: Comparison) -> Prepare:
        new = select({**cols(names), WEIGHT: sql.lit(1)}, table(NEW))
        stored = (
            select({**cols(names), WEIGHT: sql.lit(-1)}, table(target.relation, TARGET), where=part)
            for part in comparison.parts
        )
        rows = select(
            {**cols(names), WEIGHT: compiler.dialect.cast(weight, INTEGER)},
            stage("new_and_stored", sql.union_all([new, *stored]), "b"),
            group_by=cols(names).values(),
            having=sql.op(weight, "<>", 0),
        )
        return Prepare(DIFFERENT, rows, title=comparison.title, when=comparison.when, lookups=True)

    first, *rest = (target[name] for name in key)
    match = all_of(
        eq(col(first.name, TARGET), col(first.name, ROWS)),
        *(compiler.dialect.same_key(col(c.name, TARGET), col(c.name, ROWS), c.type) for c in rest),
    )
    keys = select(cols(column.name for column in (first, *rest)), table(DIFFERENT))
    is_different = sql.exists(stage("different_keys", keys, ROWS), match)
    outdated = sql.exists(table(DIFFERENT), sql.op(col(WEIGHT), "<", 0))
    changed, only_new = (select([sql.lit(1)], where=t) for t in (outdated, sql.not_(outdated)))
    lost, before = sql.op(0, "-", weight), sql.scalar(select([col("rows")], table(STORED_TOTALS)))
    removal = "Delete the stored rows of the keys that differ"
    return [
        *map(compare, comparisons),
        *compiler.refuse_shrinking(lost, before, table(DIFFERENT), where=missed, when=changed),
        Change(target, "remove", keys, match, title=removal, when=changed, lookups=True),
        compiler.add(compiler.rows_in(NEW, is_different), "Insert those keys' new rows", changed),
        # A search of the table for rows to remove is spared when there are none.
        compiler.add(compiler.rows_in(DIFFERENT), "Insert the rows that are missing", only_new),
    ]
