"""Time moves forward: a table remembers the latest load date that it was loaded under."""

from dataclasses import replace
from datetime import datetime, timedelta

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.kinds import Compiler
from vaultflow.core.compile.old_deliveries import changing_nothing
from vaultflow.core.engines.stamps import stamps_of
from vaultflow.core.ledger.loads import TableLoad, ledger_name, position_name
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import TIMES, TIMESTAMP
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Pipeline
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import col, select, table


def context_for(inspector: TargetInspector, own: ModelTable) -> Context:
    """With the table's own load date, which is the run's unless a retry has had to move it."""
    run, model, context = inspector.run, inspector.model, inspector.context
    if model.id_of(own).key not in run.loaded_later:
        return context
    last = ledger_of(run, model).newest(ledger_name(context.relation_for(model, own)))
    latest = (last and last.latest_load_date) or context.load_date
    # Anything much later is another run's load, which this one must not outdate.
    if not timedelta(0) <= latest - context.load_date < timedelta(seconds=1):
        return context
    return replace(context, load_date=latest + timedelta(milliseconds=1))


def moving_forward(inspector: TargetInspector, compiler: Compiler, pipeline: Pipeline) -> Pipeline:
    """An empty table starts afresh, so that its history can be loaded again."""
    context, relation = compiler.context, pipeline.relation
    stored = context.stored(relation.name, relation.schema)
    newest = _newest_load(inspector, compiler, pipeline, stored) if stored else None
    if not stored or not newest or newest <= context.load_date:
        return replace(pipeline, latest_load_date=context.load_date)
    steps = pipeline.steps
    if compiler.is_undated():
        cycle = inspector.model.settings.load_cycle
        stamps = [name for name in (compiler.stamp_column(), cycle and cycle.column) if name]
        places = compiler.model.stored_as(compiler.table)
        for own in filter(None, (context.stored(name, schema) for schema, name in places)):
            steps = changing_nothing(steps, own, stamps, newest, context)
    return replace(pipeline, steps=steps, latest_load_date=newest)


def _newest_load(
    inspector: TargetInspector, compiler: Compiler, pipeline: Pipeline, stored: Table
) -> datetime | None:
    run, name = inspector.run, ledger_name(stored.relation)
    ledger = ledger_of(run, inspector.model)
    last = None if run.settings.adopts(pipeline.table) else ledger.newest(name)
    if stored.is_empty or (compiler.only_gains_keys and run.settings.record_source_group):
        return None
    if last and compiler.only_gains_keys:
        own = ledger.newest(name, pipeline.loader)
        return own.latest_load_date if own else None
    if last and last.latest_load_date and _is_as_left(inspector, stored, last):
        return last.latest_load_date
    # A ledger that was restored may be behind the rows.
    dates = (last.latest_load_date if last else None, _newest_stamp(inspector, compiler, stored))
    return max(filter(None, dates), default=None)


def _is_as_left(inspector: TargetInspector, stored: Table, last: TableLoad) -> bool:
    """As far as that can be told without a scan."""
    if stored.relation not in inspector.context.watched:
        return False
    with inspector.database.session() as session:
        stamp = stamps_of(session).kept([stored.relation]).get(stored.relation)
    return stamp is not None and stamp == last.positions.get(position_name(stored.relation))


def _newest_stamp(inspector: TargetInspector, compiler: Compiler, stored: Table) -> datetime | None:
    """The rows tell of the newest load that changed any.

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
