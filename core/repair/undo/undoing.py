"""Returning a group's tables to what they were before its newest load.

Each table's load is taken back in a transaction of its own, which also takes it out of the ledger.
So whatever a killed undo leaves is a load that got less far, and running it again finishes it.
"""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from math import inf

from vaultflow.core.actions.scope import Scope
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.engines.session import Session, unchanging_tables
from vaultflow.core.engines.stamps import stamps_of
from vaultflow.core.ledger.kept import KeptTable
from vaultflow.core.ledger.runs import UNDOING, UNDONE, RunEntry, add_entry
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import RUNS
from vaultflow.core.ledger.undo import restamp
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.repair.results import Repair
from vaultflow.core.repair.undo.checks import Survey, declared, described
from vaultflow.core.repair.undo.computing import compute_again
from vaultflow.core.repair.undo.plan import FiledLoad, PastLoad, gaps, later_loads, loads_to_undo
from vaultflow.core.repair.undo.reversal import Reversal
from vaultflow.core.repair.undo.unrecorded import unrecorded_writes
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.locks import lock_schemas, lock_targets
from vaultflow.core.run.results import State
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql.tables import Relation


class Undone(Repair):
    # By the id of each run that was undone: the flow run whose cards show it.
    flow_run_ids: dict[str, str] = {}


def undo(run: Run, to: str | None = None, confirm: bool = False) -> Undone:
    """Return every table of a group, with its marks and rejects, to before the newest load.

    Args:
        to: Undo all the loads after this run, given by the start of its id.
        confirm: Change the tables. Without it, only show what would change.
    """
    run = Scope.opened(run).run
    models = list(filter(run.wanted, run.models))
    run.connections.expect({model.settings.target for model in models}, write=confirm)
    if confirm:
        lock_targets(run)  # It also drops the copies of feeds that a killed load has left.
    else:
        lock_schemas(run, models)
    ledgers = list(dict.fromkeys(ledger_of(run, model) for model in models))
    past = loads_to_undo(run, ledgers, to)
    later = later_loads(past, ledgers)
    with unchanging_tables():
        survey = Survey(run, past, later)
        purpose = f"undo {' and '.join(map(str, past)) or 'nothing, since that run is the newest'}"
        obstacles = [gap for each in past for gap in gaps(run, each)]
        if obstacles := [*obstacles, *unrecorded_writes(run, past), *survey.obstacles]:
            listed = "".join(f"\n    {obstacle}" for obstacle in dict.fromkeys(obstacles))
            remedy = (
                "Undo the later load first, or take back the change. If you are sure that a table "
                "has only the rows that the load left, add --settings adopt_tables=NAME."
            )
            raise VaultflowError(f"cannot {purpose}:{listed}", remedy)
    for each in past if confirm else ():
        _Undoing(run, ledgers, each, later, survey.taken_back).undo()
    entries = (entry for each in past if confirm for entry in each.entries)
    return Undone(
        flow_run_ids={own.run_id: own.flow_run_id for own in entries if own.flow_run_id},
        group=run.request.group,
        confirmed=confirm,
        purpose=purpose,
        tables=survey.changes,
        warnings=tuple(dict.fromkeys(survey.warnings)),
    )


class _Undoing:
    def __init__(
        self,
        run: Run,
        ledgers: Sequence[Ledger],
        past: PastLoad,
        later: Sequence[FiledLoad],
        taken_back: Collection[tuple[str, Relation]],
    ) -> None:
        self.run, self.ledgers, self.past, self.later = run, ledgers, past, later
        self.taken_back = taken_back

    def undo(self) -> None:
        self._mark(UNDOING)
        written = [filed for filed in self.past.loads if filed.load.kept]
        self._forget_idle_loads()
        computed = [f for f in written if any(k.way == "compute" for k in f.load.kept or ())]
        with unchanging_tables():
            for filed in written:
                self._take_back(filed, is_done=filed not in computed)
        for filed in reversed(computed):  # Each after the tables that it reads.
            self._compute(filed)
        self._mark(UNDONE)

    def _mark(self, state: str) -> None:
        """Without its tables, which a retry of it would take for loaded."""
        for ledger in (own for own in self.ledgers if own.tables[RUNS].exists):
            with ledger.database.session() as session:
                for entry in self.past.entries:
                    add_entry(ledger, session, _marked(entry, state))

    def _forget_idle_loads(self) -> None:
        """They have moved marks. So have other runs' later loads of the same tables, from these."""
        for ledger in self.ledgers:
            own = [filed for filed in self.past.loads if filed.ledger is ledger]
            numbers = {filed.load.table_name: filed.load.load_number for filed in own}
            after = [
                filed
                for filed in self.later
                if filed.ledger is ledger
                and filed.load.load_number > numbers.get(filed.load.table_name, inf)
            ]
            with ledger.database.session() as session, session.transaction():
                ledger.forget(session, [f.load for f in (*own, *after) if not f.has_written])

    def _take_back(self, filed: FiledLoad, *, is_done: bool) -> None:
        """A load whose own table is yet to be computed stays in the ledger, with only that."""
        ledger, load = filed
        tables = [kept for kept in load.kept or () if kept.way != "compute"]
        if not tables:
            return
        log.info("Undoing the load of %s.", filed.table)
        changed = {own for kept in tables for own in (kept.relation, kept.copy_relation) if own}
        is_atomic = Feature.TRANSACTIONS not in ledger.dialect.lacks

        def record(session: Session) -> None:
            if is_done:
                ledger.forget(session, [load])
            else:
                left = [kept for kept in load.kept or () if kept not in tables]
                ledger.rewrite(session, [load.model_copy(update={"kept": left})])
            for kept in tables:
                self._restamp(session, filed, kept)

        with ledger.database.session() as session:
            with session.loading(ledger.schema, changed):
                reversal = Reversal(session, load.load_id, changed)
                for kept in reversed(tables):  # A fact goes before its junk dimension.
                    if (load.load_id, kept.relation) in self.taken_back:
                        continue
                    copy = described(session, kept.copy_relation) if kept.copy_relation else None
                    if stored := described(session, kept.relation):
                        reversal.reverse(kept, stored, copy)
                if is_atomic:
                    record(session)
                session.lender.assert_may_commit()
            if not is_atomic:
                record(session)

    def _compute(self, filed: FiledLoad) -> None:
        ledger, load = filed
        kept = next(kept for kept in load.kept or () if kept.way == "compute")
        log.info("Computing %s again.", filed.table)
        assert kept.as_of is not None
        compute_again(self.run, *declared(self.run)[load.loader], load.run_id, kept.as_of)
        with ledger.database.session() as session, session.transaction():
            # That load has the id of the undone one, so both go.
            ledger.forget(session, [load])
            self._restamp(session, filed, kept, is_settled=True)

    def _restamp(
        self, session: Session, filed: FiledLoad, kept: KeptTable, *, is_settled: bool = False
    ) -> None:
        """So that the load before finds the table as it left it."""
        if kept.is_shared:
            return
        stamps, relation = stamps_of(session), kept.relation
        before = self.past.loads[self.past.loads.index(filed) + 1 :]
        of_run = [own for f in before for own in f.load.kept or () if own.relation == relation]
        if stamps.are_checksums and not of_run:
            return
        if not is_settled:
            stamps.settle([relation], [relation])
        stamp = stamps.kept([relation]).get(relation) or stamps.scanned(relation, None)
        # Two loads of one run may both have found it empty, and the first to go empties it.
        restamp(self.ledgers, session, relation, of_run[0].left if of_run else kept.found, stamp)


def _marked(entry: RunEntry, state: str) -> RunEntry:
    shown = State.UNDONE if state == UNDONE else State.HALF_UNDONE
    result = {**entry.result, "state": shown.value, "models": [], "before_sql_ran": False}
    now = datetime.now(UTC).replace(tzinfo=None)
    return entry.model_copy(update={"state": state, "result": result, "recorded_utc": now})
