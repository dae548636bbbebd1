"""Queries for `verify`. Repeated keys, orphans and overlaps follow from a table's layout."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import plain_text
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Layout, Table, Validity
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table


class Audit(NamedTuple):
    """Each row of the query is one case of the fault."""

    fault: str
    remedy: str
    query: Query


class Wording(NamedTuple):
    """How a kind of table words the faults that follow from its layout."""

    repeated: str = "keys are repeated"
    repeated_remedy: str = "Joins to these keys multiply rows. Delete all but one of each."
    # None if the references are not audited.
    orphans: str | None = "keys in {column} are not in {parent}"
    orphans_remedy: str = "Load the parent, then this table again."
    validity_remedy: str = "Correct the dates, so that each version ends where the next starts."


def layout_audits(
    context: Context, layout: Layout, stored: Table, words: Wording, where: Expr | None = None
) -> Iterator[Audit]:
    """`where` leaves out the rows to which the unique key and the validity do not apply."""
    if layout.unique:
        query = repeated_keys(stored, layout.unique, where)
        yield Audit(words.repeated, words.repeated_remedy, query)
    if layout.validity:
        remedy = words.validity_remedy.format(start=layout.validity.start, end=layout.validity.end)
        yield from _validity_audits(stored, layout.validity, remedy, where)
    for key in layout.references:
        parent = context.stored(key.parent.table_name, key.settings.schema_name)
        if words.orphans and parent and key.settings.target in context.target_names:
            yield Audit(
                words.orphans.format(column=key.column, parent=key.parent),
                words.orphans_remedy,
                _unmatched(context, stored, key.column, parent, key.parent_column),
            )


def stored_column(stored: Table, name: str) -> Expr:
    return col(stored[name].name, "t")


def shown(stored: Table, names: Sequence[str]) -> dict[str, Expr]:
    return cols((stored[name].name for name in names), "t")


def repeated_keys(stored: Table, key: Sequence[str], where: Expr | None = None) -> Query:
    columns = shown(stored, key)
    return select(
        {**columns, "rows": sql.count()},
        table(stored.relation, "t"),
        where=where,
        group_by=columns.values(),
        having=sql.op(sql.count(), ">", 1),
    )


def _unmatched(context: Context, child: Table, name: str, parent: Table, key: str) -> Query:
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
        where=all_of(sql.not_null(stored_column(child, name)), lacking),
        group_by=[stored_column(child, name)],
    )


def _validity_audits(
    stored: Table, validity: Validity, remedy: str, where: Expr | None
) -> Iterator[Audit]:
    """Each version must end where the next starts, and only the last may be open."""
    grain, open_end = validity.grain, validity.open_end
    start, end = stored[validity.start].name, stored[validity.end].name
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
    }
    if not validity.has_gaps:
        faults["versions leave a gap"] = sql.op(col(end), "<", sql.coalesce(following, open_end))
    for fault, condition in faults.items():
        yield Audit(
            fault, remedy, select(cols(versions.named_selects), sub(versions, "v"), where=condition)
        )
    current = all_of(where, sql.differs(is_open, False))
    yield Audit("keys have several current rows", remedy, repeated_keys(stored, grain, current))
