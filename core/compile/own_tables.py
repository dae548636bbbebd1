"""vaultflow's own tables on a target: the rejects and the markers."""

from collections.abc import Iterable, Mapping, Sequence

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import row_json
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import TEXT, TIMESTAMP, text
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import REJECTED, Change, Prepare, Step
from vaultflow.core.sql.tables import Column, Layout
from vaultflow.core.sql.trees import Expr, Query, col, cols, eq, select, sub, table

REJECTS = "vaultflow_rejects"
STATE = "vaultflow_state"


def rejects_layout(schema: str | None) -> Layout:
    columns = (
        Column("table_name", TEXT),
        Column("reason", text(40)),
        Column("content", TEXT),
        Column("content_hash", text(32)),
        Column("load_date", TIMESTAMP),
    )
    return Layout(REJECTS, schema, columns, on_demand=True)


def state_layout(schema: str | None) -> Layout:
    """What a table's last load noted down, to save the next one work."""
    columns = (
        Column("table_name", TEXT),
        Column("marker", TEXT),
        Column("value", TEXT),
        Column("load_date", TIMESTAMP),
    )
    return Layout(STATE, schema, columns, on_demand=True)


def keep_rejects(
    context: Context,
    owner: ModelTable,
    rows_by_reason: Mapping[str, Query],
    columns: Iterable[Column],
    scratch: str = "_vf_rejected",
    when: Query | None = None,
) -> list[Step]:
    """Count rows that are not loaded, and keep each as JSON, once per table, reason and content.

    `columns` gives the types of what the queries select.
    """
    types = {column.name: column.type for column in columns}
    dialect = context.dialect
    rejects = context.table(rejects_layout(context.home_schema))

    def content(rows: Query) -> Expr:
        return row_json(dialect, {n: (col(n, "_vf_row"), types[n]) for n in rows.named_selects})

    rejected = sql.union_all(
        select(
            {"reason": dialect.constant(reason, TEXT), "content": content(rows)},
            sub(rows, "_vf_row"),
        )
        for reason, rows in rows_by_reason.items()
    )
    content_hash = dialect.digest("md5", col("content", "r"), binary=False)
    filed_under = col(rejects["table_name"].name, "kept")
    is_own = eq(filed_under, owner.name)
    if owner.table_name != owner.name:  # Stored rejects may have either name.
        is_own = sql.is_in(filed_under, [owner.name, owner.table_name])
    unseen = sql.not_exists(
        table(rejects.relation, "kept"),
        is_own,
        eq(col(rejects["reason"].name, "kept"), col("reason", "r")),
        eq(col(rejects["content_hash"].name, "kept"), content_hash),
    )
    new: dict[str, sql.Operand] = {
        "table_name": owner.name,
        **cols(["reason", "content"], "r"),
        "content_hash": content_hash,
        "load_date": context.load_date,
    }
    rows = select(new, table(scratch, "r"), where=unseen, distinct=True)
    return [
        Prepare(scratch, rejected, REJECTED, when=when),
        Change(rejects, "add", rows, None, when=sql.any_row(scratch)),
    ]


def count_rejects(
    scratch: str, rejected: Sequence[Query], counter: str, when: Query | None = None
) -> list[Step]:
    """Count some of the rejects a second time, as EXPECTED or SET_ASIDE."""
    marks = [select({"_vf_one": 1}, sub(rows, "r")) for rows in rejected]
    return [Prepare(scratch, sql.union_all(marks), counter, when=when)] if marks else []
