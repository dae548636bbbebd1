"""A table's first load, run by the update path into work tables that no reader sees."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from vaultflow.core.compile.context import Context, FoundFeed
from vaultflow.core.compile.dimensional.junk import junk_from_rows
from vaultflow.core.compile.kinds import Compiler, compiler_for
from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.loads import TableLoad, ledger_name
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.sources import FactRows
from vaultflow.core.model.dimensional.tables import JunkDimension
from vaultflow.core.repair.in_turn import InTurn
from vaultflow.core.repair.rebuild.rows import run_steps
from vaultflow.core.run import steps
from vaultflow.core.run.copies import forget_copies
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.locks import drop_work_tables
from vaultflow.core.run.results import State, TableResult
from vaultflow.core.run.schedule import load_tables
from vaultflow.core.sql.pipeline import Change
from vaultflow.core.sql.tables import Column, Layout, Relation, Table
from vaultflow.core.sql.trees import Operand, cols, select, table

# As in `Context.tables`: a schema and a name, in lower case.
Place = tuple[str, str]


class Built(NamedTuple):
    # Of each table that the load writes, its own first, with the work table that stands for it.
    tables: list[tuple[Layout, Table]]
    # What the ledger would have kept of the load, if it has one of its own.
    load: TableLoad | None

    @property
    def rows(self) -> Table:
        return self.tables[0][1]


class _Unwritten(Ledger):
    """It knows of no earlier load, and keeps a new one only in memory."""

    def add(self, session: Session, name: str, rows: Sequence[Mapping[str, Operand]]) -> None:
        pass


def place_of(context: Context, layout: Layout) -> Place:
    return (layout.schema or context.default_schema).lower(), layout.name.lower()


def is_shared(layout: Layout, own: Layout) -> bool:
    """Whether other loads write to it too, as to a junk dimension or the rejects."""
    return layout is not own and not layout.is_history


def build_aside(
    found: TargetInspector, stand_ins: Mapping[Place, Table], made: list[Relation]
) -> Built:
    """Of the inspector's one table. `made` gains the work tables, for the caller to drop."""
    model, (own,), real = found.model, found.tables, found.context
    stored = compiler_for(model, own, real).target
    known = {**real.tables, **stand_ins}
    # The stored table must have no say in the types, nor give a baseline.
    others = {place: other for place, other in known.items() if other.relation != stored.relation}
    context = replace(real, tables=others)
    if isinstance(own, JunkDimension) and isinstance(own.source, FactRows):
        context = replace(context, feeds={**real.feeds, **_feeds_filling(found, own)})
    layouts, tables = compiler_for(model, own, context).layouts(), dict[Place, Table]()
    with found.database.session() as session:
        for layout in (one for one in layouts if place_of(context, one) not in tables):
            relation = context.work_table(f"anew_{len(made)}")
            made.append(relation)
            earlier = context.table(layout)
            columns = earlier.columns
            if not is_shared(layout, layouts[0]):
                columns = tuple(replace(context, tables={}).new_columns(layout))
            if layout is layouts[0] and isinstance(own, JunkDimension):
                # It keeps its stored combinations, so those must fit too.
                columns = tuple(_wider(column, stored.find(column.name)) for column in columns)
            session.create_work_table(relation, columns)
            aside = Table(relation, columns, is_empty=True)
            if is_shared(layout, layouts[0]) and earlier.exists and not layout.on_demand:
                aside = replace(aside, is_empty=False)
                _copy(compiler_for(model, own, real), known[place_of(real, layout)], aside, session)
            tables[place_of(context, layout)] = aside

    run = replace(found.run, ledgers=dict(found.run.ledgers))
    ledger, kept = _Unwritten(found.database, real), ledger_of(run, model)
    run.ledgers = {place: ledger if one is kept else one for place, one in run.ledgers.items()}
    inspector = TargetInspector(run, model, [own])
    inspector.context = replace(context, tables=others | tables)
    inspector.describe_feeds()
    load(inspector)
    by_place = {place_of(context, layout): layout for layout in reversed(layouts)}
    built = [(by_place[place], aside) for place, aside in tables.items()]
    if isinstance(own, JunkDimension):
        _keep_combinations(inspector, real.tables[place_of(real, layouts[0])])
    return Built(built, ledger.newest(ledger_name(built[0][1].relation)))


def _feeds_filling(found: TargetInspector, junk: JunkDimension) -> Mapping[str, FoundFeed]:
    """It has no source of its own, so its fields get their types from those of its facts."""
    assert isinstance(found.model, DimensionalModel)
    facts = TargetInspector(found.run, found.model, [*found.model.facts_using(junk)])
    facts.look()
    for failure in facts.undescribed.values():
        raise failure
    return facts.context.feeds


def _wider(new: Column, stored: Column | None) -> Column:
    is_wider = stored and stored.type.family is new.type.family and stored.type.holds(new.type)
    return replace(new, type=stored.type) if stored and is_wider else new


def _copy(compiler: Compiler, stored: Table, aside: Table, session: Session) -> None:
    rows = select(cols(column.name for column in stored.columns), table(stored.relation))
    with session.loading(compiler.context.home_schema, [aside.relation]):
        run_steps(compiler, [Change(aside, "add", rows, title="Copy the stored rows")], session)


def _keep_combinations(inspector: TargetInspector, stored: Table) -> None:
    """Facts hold their keys, and a junk dimension has no unknown row to take their place."""
    compiler = compiler_for(inspector.model, inspector.tables[0], inspector.context)
    home, changed = inspector.context.home_schema, [compiler.target.relation]
    with inspector.database.session() as session, session.loading(home, changed):
        run_steps(compiler, junk_from_rows(compiler, stored), session)


def load(inspector: TargetInspector) -> None:
    """Load its tables as an update does, with their feeds' tests and their own."""
    run = inspector.run
    run.stamps.clear()
    scripts = steps.generate(run, inspector)
    parts = {s.target: TableResult(name=s.table, kind=s.kind, pipeline=s.name) for s in scripts}
    work_tables = {feed.work_table for script in scripts for feed in script.feeds}
    work_tables |= {part.work_table for script in scripts for part in script.partitions}
    try:
        load_tables(run, scripts, parts, InTurn())
    finally:
        forget_copies(run, work_tables)
        drop_work_tables(inspector.database, work_tables)
    for part in parts.values():
        if part.state is not State.COMPLETED:
            raise VaultflowError(part.note or f"{part.name} was not loaded")
