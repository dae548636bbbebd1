"""The table of rejects, and the steps that fill it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import row_json
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import TEXT, TIMESTAMP, text
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.increments import AWAITED
from vaultflow.core.sql.pipeline import REJECTED, Change, Prepare, Step
from vaultflow.core.sql.tables import Column, Layout
from vaultflow.core.sql.trees import Query, col, cols, eq, select, table

REJECTS = "vaultflow_rejects"

# Why a row is among the rejects.
CONFLICT, NO_TIMESTAMP = "conflicting duplicate", "no timestamp"
NULL_KEY, MISSING_PARENT = "NULL key", "missing parent"


def no_identity(input_number: int) -> str:
    return f"no identity (input {input_number})"


class Rejects(NamedTuple):
    """Rows that are not loaded. `counter` is EXPECTED or SET_ASIDE if they are no accident."""

    reason: str
    rows: Query
    counter: str = REJECTED
    # They may load later, and their feed would not deliver them again by itself.
    are_awaited: bool = False


def rejects_layout(schema: str | None) -> Layout:
    columns = (
        Column("table_name", TEXT),
        Column("reason", text(40)),
        Column("content", TEXT),
        Column("content_hash", text(32)),
        Column("load_date", TIMESTAMP),
    )
    return Layout(
        REJECTS, schema, columns, unique=("content_hash", "table_name", "reason"), on_demand=True
    )


def keep_rejects(
    context: Context,
    owner: ModelTable | str,
    rejected: Sequence[Rejects],
    columns: Iterable[Column],
    scratch: str = "_vf_rejected",
    when: Query | None = None,
) -> list[Step]:
    """Count rows that are not loaded, and keep each as JSON, once per table, reason and content.

    All the queries select the same columns, whose types `columns` gives. A text as the `owner`
    stands for a feed.
    """
    if not rejected:
        return []
    dialect, types = context.dialect, {column.name: column.type for column in columns}
    counters = sorted({part.counter for part in rejected} - {REJECTED})

    def labelled(part: Rejects) -> Query:
        labels = {"_vf_reason": part.reason, "_vf_counter": part.counter}
        if not counters:
            del labels["_vf_counter"]
        return part.rows.select(
            *(dialect.constant(label, TEXT).as_(sql.name(name)) for name, label in labels.items())
        )

    fields = {name: (col(name, "r"), types[name]) for name in rejected[0].rows.named_selects}
    found = {"reason": col("_vf_reason"), "content": row_json(dialect, fields)}
    if counters:
        found["counter"] = col("_vf_counter")
    every_row = sql.stage("rejected_rows", sql.union_all(map(labelled, rejected)), "r")
    title = f"Collect the rejected rows: {', '.join(dict.fromkeys(p.reason for p in rejected))}"
    steps: list[Step] = [
        Prepare(scratch, select(found, every_row), REJECTED, title=title, when=when)
    ]
    if context.is_replay:  # They are kept already, perhaps under their feed or another reason.
        return steps
    some = sql.any_row(scratch)
    for number, counter in enumerate(counters, 1):
        counted = select({"_vf_one": 1}, table(scratch), where=eq(col("counter"), counter))
        title = f"Count the {counter}"
        steps.append(Prepare(f"{scratch}_{number}", counted, counter, title=title, when=some))
    for reason in {part.reason for part in rejected if part.are_awaited}:
        counted = select({"_vf_one": 1}, table(scratch), where=eq(col("reason"), reason))
        title = "Count those that the next load must read again"
        steps.append(Prepare(f"{scratch}_awaited", counted, AWAITED, title=title, when=some))
    return [*steps, _store_rejects(context, owner, scratch)]


def _store_rejects(context: Context, owner: ModelTable | str, scratch: str) -> Change:
    rejects = context.table(rejects_layout(context.home_schema))
    content_hash = context.dialect.digest("md5", col("content", "r"), binary=False)
    filed_under = col(rejects["table_name"].name, "kept")
    name = owner if isinstance(owner, str) else owner.name
    is_own = eq(filed_under, name)
    if isinstance(owner, ModelTable) and owner.table_name != name:
        is_own = sql.is_in(filed_under, [name, owner.table_name])  # Stored ones may have either.
    unseen = sql.not_exists(
        table(rejects.relation, "kept"),
        is_own,
        eq(col(rejects["reason"].name, "kept"), col("reason", "r")),
        eq(col(rejects["content_hash"].name, "kept"), content_hash),
    )
    new: dict[str, sql.Operand] = {
        "table_name": name,
        **cols(["reason", "content"], "r"),
        "content_hash": content_hash,
        "load_date": context.load_date,
    }
    rows = select(new, table(scratch, "r"), where=unseen, distinct=True)
    title = "Store the rejects that are not stored yet"
    return Change(rejects, "add", rows, counter=None, title=title, when=sql.any_row(scratch))
