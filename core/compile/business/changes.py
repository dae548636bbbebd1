"""Writing only the rows that differ from the stored ones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vaultflow.core.compile.accidents import FEW_ROWS
from vaultflow.core.compile.business.base import AnyCompiler
from vaultflow.core.model.types import INTEGER, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

# The scratch table of the rows that the table should have.
NEW = "_vf_new"
# The rows that differ. WEIGHT is 1 for a row to add, and -1 for one to remove.
DIFFERENT, WEIGHT = "_vf_different", "_vf_weight"
_SINCE = "_vf_since"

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
    compiler: AnyCompiler,
    key: Sequence[str],
    *comparisons: Comparison,
    start: str | None = None,
    missed: Expr | None = None,
) -> list[Step]:
    """Make the compared rows equal to those of NEW, by replacing the keys that differ.

    The `when` of exactly one comparison holds. No new row has NULL first in its key.
    With `start`, a key keeps its rows that start before the first one that differs.
    With `missed`, only such rows count as a loss.
    """
    target, removal = compiler.target, "Delete the stored rows that are outdated"
    is_different = _is_outdated(compiler, key, start)
    first = target[key[0]].name
    # Only a plain test finds the rows quickly, and the comparison of their starts is none.
    has_key = sql.is_in(col(first, TARGET), select([col(first, "d")], table(DIFFERENT, "d")))
    match = all_of(has_key, is_different) if start else is_different
    keyless = select([sql.lit(1)], table(DIFFERENT), where=sql.is_null(col(first)), limit=1)
    outdated = sql.exists(table(DIFFERENT), sql.op(col(WEIGHT), "<", 0))
    changed, only_new = (select([sql.lit(1)], where=t) for t in (outdated, sql.not_(outdated)))
    return [
        *(_compare(compiler, comparison) for comparison in comparisons),
        *_refuse_losses(compiler, missed),
        Change(target, "remove", match=match, title=removal, when=changed, lookups=True),
        Change(
            target,
            "remove",
            match=sql.is_null(col(first, TARGET)),
            title="Delete the rows that an edit has left without a key",
            when=keyless,
        ),
        compiler.add(compiler.rows_in(NEW, is_different), "Insert the new rows", changed),
        # A search of the table for rows to remove is spared when there are none.
        compiler.add(compiler.rows_in(DIFFERENT), "Insert the rows that are missing", only_new),
    ]


def _compare(compiler: AnyCompiler, comparison: Comparison) -> Prepare:
    names, weight = [column.name for column in compiler.content], sql.fn("SUM", col(WEIGHT))
    new = select({**cols(names), WEIGHT: sql.lit(1)}, table(NEW))
    target = table(compiler.target.relation, TARGET)
    stored = (
        select({**cols(names), WEIGHT: sql.lit(-1)}, target, where=part)
        for part in comparison.parts
    )
    rows = select(
        {**cols(names), WEIGHT: compiler.dialect.cast(weight, INTEGER)},
        stage("new_and_stored", sql.union_all([new, *stored]), "b"),
        group_by=cols(names).values(),
        having=sql.op(weight, "<>", 0),
    )
    return Prepare(DIFFERENT, rows, title=comparison.title, when=comparison.when, lookups=True)


def _is_outdated(compiler: AnyCompiler, key: Sequence[str], start: str | None) -> Expr:
    """Whether a row of TARGET is one to replace."""
    target, dialect = compiler.target, compiler.dialect
    first, *rest = (target[name] for name in key)
    match = [
        eq(col(first.name, TARGET), col(first.name, ROWS)),
        *(dialect.same_key(col(c.name, TARGET), col(c.name, ROWS), c.type) for c in rest),
    ]
    names = cols(column.name for column in (first, *rest))
    keys = select(names, table(DIFFERENT))
    if start is not None:
        # One row for each key, so that a key with many versions is not compared with each of them.
        own = target[start].name
        since = {_SINCE: sql.fn("MIN", col(own))}
        keys = select(names | since, table(DIFFERENT), group_by=names.values())
        # Only an edit by hand leaves a row without a start.
        is_later = sql.op(col(own, TARGET), ">=", col(_SINCE, ROWS))
        match.append(sql.any_of(is_later, sql.is_null(col(own, TARGET))))
    return sql.exists(stage("different_keys", keys, ROWS), *match)


def _refuse_losses(compiler: AnyCompiler, missed: Expr | None) -> list[Step]:
    """Counting the stored rows reads all of them, so it waits for a loss that could be refused."""
    lost, different = sql.op(0, "-", sql.fn("SUM", col(WEIGHT))), table(DIFFERENT)
    loses_many = select([lost], different, where=missed, having=sql.op(lost, ">=", FEW_ROWS))
    before = sql.row_count(table(compiler.target.relation))
    return compiler.refuse_shrinking(
        lost, sql.scalar(before), different, where=missed, when=loses_many
    )
