"""Which loads an undo takes back, and whether it can."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from typing import NamedTuple

from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.ledger.loads import TableLoad, position_name
from vaultflow.core.ledger.runs import UNDOING, UNDONE, RunEntry
from vaultflow.core.ledger.store import KEPT_DAYS, Ledger
from vaultflow.core.ledger.tables import LOADS
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.history import History
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.results import RunResult
from vaultflow.core.run.state import Run
from vaultflow.core.sql import trees as sql

_SHOWN_ID = 8


class FiledLoad(NamedTuple):
    ledger: Ledger
    load: TableLoad

    @property
    def table(self) -> str:
        """Its name in the model."""
        return self.load.loader.partition("/")[2] or self.load.loader

    @property
    def has_written(self) -> bool:
        return not self.load.skipped and self.load.kept != []


@dataclass(frozen=True)
class PastLoad:
    """A run, with its retries. Both lists are newest first."""

    entries: Sequence[RunEntry]
    loads: Sequence[FiledLoad]

    def __str__(self) -> str:
        newest = self.entries[0]
        date, run_id = newest.load_date, newest.run_id[:_SHOWN_ID]
        which = f"dated {date:%Y-%m-%d %H:%M:%S}" if date else "that failed before it began"
        return f"the load of {newest.subject} {which} (run {run_id})"

    @property
    def is_begun(self) -> bool:
        return any(entry.state == UNDOING for entry in self.entries)


def loads_to_undo(run: Run, ledgers: Sequence[Ledger], to: str | None) -> list[PastLoad]:
    """Newest first."""
    entries = [
        entry
        for entry in History(run, run.models, ledgers).entries()
        if _is_of_group(run, entry) and entry.state != UNDONE
        if not entry.request.get("do_not_update_target_database")
    ]
    tries = [list(own) for _, own in groupby(entries, _as_one)]
    if not tries:
        raise VaultflowError(
            f"the ledger has no load of {run.result.subject} that is not undone",
            "A load from before the ledger, or of another program, cannot be undone.",
        )
    chosen = tries[:1] if to is None else tries[: _position(tries, to)]
    past = _with_loads(chosen, ledgers)
    for each in past:
        _refuse_another_environment(run, each)
    return past


def _refuse_another_environment(run: Run, past: PastLoad) -> None:
    """Environments that share a vault share its ledger, so each sees the other's loads there."""
    homes = {
        loader_name(model, table): ledger_of(run, model)
        for model in filter(run.wanted, run.models)
        for table in model.tables
    }
    for filed in past.loads:
        if (home := homes.get(filed.load.loader, filed.ledger)) is not filed.ledger:
            raise VaultflowError(
                f"{past} is another environment's: it loaded {filed.load.table_name}, "
                f"and here that table is in {home.schema}",
                "To undo it, give the --env and --var that it had.",
            )


def _is_of_group(run: Run, entry: RunEntry) -> bool:
    """Another group's model may have the same file name, in another folder."""
    return entry.subject == run.result.subject or any(
        loader_name(model, table) in entry.loaders
        for model in run.models
        if model.path.name == entry.subject
        for table in model.tables
    )


def _as_one(entry: RunEntry) -> tuple[object, ...]:
    """A retry goes on under its first try's id and load date."""
    return entry.result.get("execution_id"), entry.load_date


def _position(tries: Sequence[Sequence[RunEntry]], to: str) -> int:
    wanted = to.strip().lower().replace("-", "")

    def is_meant(entry: RunEntry) -> bool:
        ids = (entry.run_id, (entry.flow_run_id or "").replace("-", ""))
        return bool(wanted) and any(own.startswith(wanted) for own in ids)

    found = [number for number, own in enumerate(tries) if any(map(is_meant, own))]
    if len(found) != 1:
        problem = (
            f"{'several loads have' if found else 'no load that stands has'} the run id '{to}'"
        )
        raise VaultflowError(problem, "Take one from `vaultflow history`.")
    return found[0]


def _with_loads(tries: Sequence[Sequence[RunEntry]], ledgers: Sequence[Ledger]) -> list[PastLoad]:
    run_ids, loads = [entry.run_id for own in tries for entry in own], list[FiledLoad]()
    for ledger in ledgers:
        with ledger.database.session() as session:
            found = ledger.loads(session, sql.is_in(ledger.column(LOADS, "run_id"), run_ids))
        loads += (FiledLoad(ledger, load) for load in _each_once(found))
    loads.sort(key=lambda own: (own.load.recorded_at, own.load.load_number), reverse=True)
    return [
        PastLoad(own, [filed for filed in loads if filed.load.run_id in {e.run_id for e in own}])
        for own in tries
    ]


def _each_once(loads: Sequence[TableLoad]) -> Iterable[TableLoad]:
    """A killed undo may have computed a table, under its load's id, and so have left it last."""
    by_id: dict[str, TableLoad] = {}
    for load in loads:
        if first := by_id.get(load.load_id):
            kept = [
                own.model_copy(update={"left": load.positions.get(position_name(own.relation))})
                for own in first.kept or ()
            ]
            by_id[load.load_id] = first.model_copy(update={"kept": first.kept and kept})
        else:
            by_id[load.load_id] = load
    return by_id.values()


def later_loads(past: Sequence[PastLoad], ledgers: Sequence[Ledger]) -> list[FiledLoad]:
    """Those of other runs, since the oldest of these began."""
    own = [filed.load for each in past for filed in each.loads]
    if not own:
        return []
    since, run_ids, found = min(load.recorded_at for load in own), {o.run_id for o in own}, []
    for ledger in ledgers:
        with ledger.database.session() as session:
            loads = ledger.loads(session, sql.op(ledger.column(LOADS, "recorded_at"), ">=", since))
        found += [FiledLoad(ledger, load) for load in loads if load.run_id not in run_ids]
    return found


def gaps(run: Run, past: PastLoad) -> Iterator[str]:
    """Why the ledger alone shows that it cannot be undone."""
    if any(own.load.recorded_at < run.now - timedelta(KEPT_DAYS) for own in past.loads):
        yield f"it is older than the {KEPT_DAYS} days that the ledger keeps"
    for filed in past.loads:
        if filed.has_written and filed.load.kept is None:
            yield f"{filed.table}: nothing is kept of its load, or no longer (see undo_days)"
    recorded = {filed.table for filed in past.loads}
    for entry in () if past.is_begun else past.entries:
        for table in RunResult.model_validate(entry.result).tables:
            if table.written and table.name not in recorded:
                yield f"{table.name}: its load is not in the ledgers of these models"
