"""The faults that tables of any layer can have."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import plain_text
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table


class Audit(NamedTuple):
    """Each row of the query is one case of the fault."""

    fault: str
    remedy: str
    query: Query


def column(stored: Table, name: str) -> Expr:
    return col(stored[name].name, "t")


def shown(stored: Table, names: Sequence[str]) -> dict[str, Expr]:
    return cols((stored[name].name for name in names), "t")


def repeated(stored: Table, key: Sequence[str], where: Expr | None = None) -> Query:
    columns = shown(stored, key)
    return select(
        {**columns, "rows": sql.count()},
        table(stored.relation, "t"),
        where=where,
        group_by=columns.values(),
        having=sql.op(sql.count(), ">", 1),
    )


def unmatched(context: Context, child: Table, name: str, parent: Table, key: str) -> Query:
    """The values of a column that its parent table lacks, each with its number of rows."""
    own, theirs = child[name], parent[key]
    values = [col(own.name, "t"), col(theirs.name, "p")]
    if own.type.family is not theirs.type.family:
        values = [
            plain_text(context.dialect, v, c.type)
            for v, c in zip(values, (own, theirs), strict=True)
        ]
    lacking = sql.not_exists(table(parent.relation, "p"), eq(*values))
    return select(
        {**shown(child, [name]), "rows": sql.count()},
        table(child.relation, "t"),
        where=all_of(sql.not_null(column(child, name)), lacking),
        group_by=[column(child, name)],
    )


def interval_audits(
    stored: Table,
    grain: Sequence[str],
    bounds: tuple[str, str],
    open_end: sql.Operand,
    remedy: str,
    where: Expr | None = None,
) -> Iterator[Audit]:
    """Each version must end where the next starts, and only the last may be open."""
    start, end = (stored[name].name for name in bounds)
    partition = shown(stored, grain)
    next_start = sql.over(sql.fn("LEAD", col(start)), partition.values(), [col(start), col(end)])
    versions = select(
        {**partition, **cols([start, end]), "next starts": next_start},
        table(stored.relation, "t"),
        where=where,
    )
    following = col("next starts")
    is_open = eq(sql.coalesce(col(end), open_end), open_end)
    faults = {
        "versions overlap": all_of(
            sql.not_null(following),
            sql.any_of(is_open, sql.op(col(end), ">", following), eq(col(start), following)),
        ),
        "versions leave a gap": sql.op(col(end), "<", sql.coalesce(following, open_end)),
    }
    for fault, condition in faults.items():
        yield Audit(
            fault, remedy, select(cols(versions.named_selects), sub(versions, "v"), where=condition)
        )
    current = all_of(where, sql.differs(is_open, False))
    yield Audit("keys have several current rows", remedy, repeated(stored, grain, current))
