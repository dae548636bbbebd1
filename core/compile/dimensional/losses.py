"""The guards of a load that takes rows out of a fact or a bridge."""

from collections.abc import Sequence

from vaultflow.core.compile.accidents import (
    DELETED_ROWS,
    FEW_ROWS,
    STORED_ROWS,
    may_delete_all,
    refuse_mass_deletion,
)
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.dimensional.rows import BATCH, holds
from vaultflow.core.model.dimensional.tables import WrittenTable
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Guard, Step
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, Query, all_of, select, table


def refuse_empty(context: Context, own: WrittenTable, when: Query | None = None) -> list[Step]:
    if own.allow_empty or may_delete_all(context, own.max_deleted_share):
        return []
    guard = Guard(
        select({"rows": 0}, where=sql.not_exists(table(BATCH))),
        "its source is empty, and replacing would delete every row",
        "If that is meant, run once with --allow-deletes, or add to vaultflow.yaml:\n"
        f"    tables: {{{own.name}: {{allow_empty: true}}}}",
        title="Refuse an empty source",
        when=when,
    )
    return [guard]


def refuse_shrinking(
    context: Context, own: WrittenTable, target: Table, lost: Expr, batch: Sequence[str] = (BATCH,)
) -> list[Step]:
    """An empty batch is left to `refuse_empty`. The table is counted only if enough is `lost`."""
    has_rows = sql.any_of(*(sql.exists(table(scratch)) for scratch in batch))
    counts = select(
        {DELETED_ROWS: lost, STORED_ROWS: sql.scalar(sql.row_count(table(target.relation)))}
    )
    return refuse_mass_deletion(
        context,
        counts,
        own.max_deleted_share,
        "its source would take many rows out of the table",
        f"tables.{own.name}",
        when=holds(all_of(has_rows, sql.op(lost, ">=", FEW_ROWS))),
    )
