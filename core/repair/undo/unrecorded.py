"""Where a table and the ledger do not commit together, a run may stop between the two."""

from collections.abc import Iterator, Sequence

from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.engines.session import Session
from vaultflow.core.engines.stamps import stamps_of
from vaultflow.core.ledger.kept import ANY_STAMP
from vaultflow.core.ledger.loads import TableLoad, ledger_name, position_name
from vaultflow.core.ledger.runs import RunEntry
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.repair.undo.plan import PastLoad
from vaultflow.core.run.contexts import base_context, with_tables
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.results import RunResult, State
from vaultflow.core.run.state import Run
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Relation


def unrecorded_writes(run: Run, past: Sequence[PastLoad]) -> Iterator[str]:
    """The tables that an undo would leave with a load's rows, since the ledger lacks that load."""
    undone = [filed.load for each in past for filed in each.loads]
    entries = [entry for each in past if not each.is_begun for entry in each.entries]
    for model in filter(run.wanted, run.models):
        database = run.target(model)
        if Feature.TRANSACTIONS not in database.dialect.lacks:
            continue
        stopped = [(entry, t) for entry in entries for t in _stopped(run, model, entry, undone)]
        if not stopped:
            continue
        context = base_context(run, database, model.settings.schema_name)
        with database.session() as session:
            context = with_tables(context, session, [context.home_schema])
            loads = ledger_of(run, model).loads(session)
            for entry, table in stopped:
                name = ledger_name(context.relation_for(model, table))
                own = [load for load in loads if load.table_name == name]
                began = RunResult.model_validate(entry.result).started
                following = next((o for o in own if began and o.recorded_at >= began), None)
                earlier = own[: own.index(following)] if following else own
                for schema, table_name in model.stored_as(table):
                    stored = context.stored(table_name, schema)
                    stamp = stored and _stamp_after(session, stored.relation, following)
                    if stored and stamp and not _is_known(stamp, stored.relation, earlier, loads):
                        yield (
                            f"{stored.relation}: run {entry.run_id[:8]} may have written to it, "
                            "and stopped before the ledger knew. Roll it back to its snapshot "
                            "from before that run"
                        )


def _stopped(
    run: Run, model: Model, entry: RunEntry, loads: Sequence[TableLoad]
) -> Iterator[ModelTable]:
    """Those whose load the run may have begun, and has not recorded."""
    recorded = {load.loader for load in loads if load.run_id == entry.run_id}
    results = RunResult.model_validate(entry.result).tables
    unsure = {own.name for own in results if own.state not in (State.SKIPPED, State.COMPLETED)}
    unrecorded = {*entry.loaders} - recorded
    for table in run.selected(model):
        may_have_begun = table.name in unsure or not entry.has_ended
        is_due = may_have_begun and loader_name(model, table) in unrecorded
        if is_due and not run.settings.adopts(table.name):
            yield table


def _stamp_after(session: Session, relation: Relation, following: TableLoad | None) -> str | None:
    """As the next load found it, or as it is now. None if it had no rows."""
    if following:
        ways = (kept.way for kept in following.kept or () if kept.relation == relation)
        return None if "empty" in ways else following.found.get(position_name(relation))
    any_row = sql.select([sql.lit(1)], sql.table(relation), limit=1)
    has_rows = session.query(session.lender.dialect.render(any_row)).values
    return stamps_of(session).kept([relation]).get(relation) if has_rows else None


def _is_known(
    stamp: str, relation: Relation, earlier: Sequence[TableLoad], every: Sequence[TableLoad]
) -> bool:
    """Whether one of its earlier loads, or another table's, has left it so."""
    left = {load.positions.get(position_name(relation)) for load in earlier}
    left |= {kept.left for load in every for kept in load.kept or () if kept.relation == relation}
    return not left.isdisjoint((stamp, ANY_STAMP))
