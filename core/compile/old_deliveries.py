"""Refusing an undated delivery that would put an older state over a newer one."""

from collections.abc import Sequence
from datetime import datetime

from vaultflow.core.compile.context import Context
from vaultflow.core.engines.registry import functions_of
from vaultflow.core.model.types import Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Guard, Prepare, Step
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import col, select, stage, table


def changing_nothing(
    steps: Sequence[Step], target: Table, stamps: Sequence[str], newest: datetime, context: Context
) -> tuple[Step, ...]:
    """The steps, which fail unless they leave the table as it was, but for its `stamps`.

    Counting the rows written would not do, since some loads write equal rows again.
    """
    dialect, stamped = context.dialect, [target.find(name) for name in stamps]
    before = f"_vf_content_before_{len(steps)}"  # A load may guard several tables.
    content = [(col(c.name), c.type) for c in target.columns if c not in stamped]
    checksum = sql.fn("SUM", functions_of(dialect).row_hash(content))
    totals = select(
        {
            "row_count": sql.count(),
            "checksum": dialect.cast(checksum, SqlType(Family.DECIMAL, 38, 0)),
        },
        table(target.relation),
    )
    changed = select(
        {"rows before": col("row_count", "b"), "rows after": col("row_count", "a")},
        table(before, "b"),
        sql.join(stage("content_after", totals, "a")),
        where=sql.any_of(*(sql.differs(col(n, "b"), col(n, "a")) for n in totals.named_selects)),
    )
    return (
        Prepare(before, totals, title="Sum up the table, which has had a later load"),
        *steps,
        Guard(
            changed,
            f"its load date, {context.load_date}, is before that of its newest load, {newest}, "
            "and its rows would change",
            "An older state would become the current one. If the delivery is current, load it "
            "under a later load date. If it is old, leave it out, or date its rows by a field.",
            title="Refuse any change under an earlier load date",
        ),
    )
