"""Time moves forward: a table remembers the latest load date that it was loaded under."""

from dataclasses import replace
from datetime import datetime

from vaultflow.core.compile.kinds import Compiler
from vaultflow.core.compile.old_deliveries import changing_nothing
from vaultflow.core.ledger.loads import ledger_name
from vaultflow.core.model.types import TIMES, TIMESTAMP
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Pipeline
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import col, select, table


def moving_forward(inspector: TargetInspector, compiler: Compiler, pipeline: Pipeline) -> Pipeline:
    """An empty table starts afresh, so that its history can be loaded again."""
    context, relation = compiler.context, pipeline.relation
    stored, newest = context.stored(relation.name, relation.schema), None
    if stored and not stored.is_empty:
        last = ledger_of(inspector.run, inspector.model).newest(ledger_name(relation))
        newest = (last and last.latest_load_date) or _newest_stamp(inspector, compiler, stored)
    if not stored or not newest or newest <= context.load_date:
        return replace(pipeline, latest_load_date=context.load_date)
    steps = pipeline.steps
    if compiler.is_undated():
        cycle = inspector.model.settings.load_cycle
        stamps = [name for name in (compiler.stamp_column(), cycle and cycle.column) if name]
        steps = changing_nothing(steps, stored, stamps, newest, context)
    return replace(pipeline, steps=steps, latest_load_date=newest)


def _newest_stamp(inspector: TargetInspector, compiler: Compiler, stored: Table) -> datetime | None:
    """Without the ledger, the rows tell of the newest load that changed any.

    A row that is dated in the future is no load's, so a load under the clock need not ask.
    """
    context, name = compiler.context, compiler.stamp_column()
    column = stored.find(name) if name and compiler.is_undated() else None
    if column is None or column.type.family not in TIMES or context.load_date >= context.now:
        return None
    stamp = context.dialect.cast(col(column.name), TIMESTAMP)
    past = sql.op(stamp, "<=", context.now)
    query = select([sql.fn("MAX", stamp)], table(stored.relation), where=past)
    with inspector.database.session() as session:
        newest: datetime | None = session.query(context.dialect.render(query)).values[0][0]
    return newest
