"""A project's earlier runs, from its ledgers and the writer's lock."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from vaultflow.core.compile.compiler import loader_name
from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.loads import TableLoad
from vaultflow.core.ledger.runs import (
    RunEntry,
    entries_of,
    last_entries,
    last_to_lock,
    nearest_entries,
    recent_entries,
)
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import LOADS, RUNS
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.run.layers import open_model
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.results import RunResult, State, TableResult
from vaultflow.core.run.state import Run
from vaultflow.core.sql import trees as sql

KILLED = "the run was killed, or lost its connection, before it ended"


class PastRun(NamedTuple):
    entry: RunEntry
    result: RunResult


class History:
    """The runs of `run`'s project in the ledgers of some of its models."""

    def __init__(self, run: Run, models: Sequence[Model], ledgers: Iterable[Ledger]) -> None:
        self.project, self.models = run.project, models
        self.ledgers = [ledger for ledger in dict.fromkeys(ledgers) if ledger.tables[RUNS].exists]
        self._loaders = {loader_name(model, table) for model in models for table in model.tables}

    def recent(self, subject: str | None, limit: int) -> list[PastRun]:
        """Newest first. A run that has not ended is running only while it holds the lock."""
        entries = self._recent_entries(subject, limit)
        unended = {entry.run_id for entry in entries if not entry.has_ended}
        lockless = unended - self._lock_holders() if unended else unended
        if lockless:  # It may have ended, and let go of the lock, since it was read.
            entries = self._recent_entries(subject, limit)
        runs = self._past_runs(entries)
        for entry, result in runs:
            if not entry.has_ended and entry.run_id in lockless:
                result.fail(KILLED)
                result.settle()
        return runs

    def before(self, result: RunResult, limit: int) -> list[PastRun]:
        """Newest first. If `result` has had the lock, any other unended run has been killed."""
        entries = self._recent_entries(result.subject, limit + 1)
        others = (entry for entry in entries if entry.run_id != result.id)
        runs = self._past_runs([own for own in others if own.has_ended or result.load_date][:limit])
        for entry, past in runs:
            if not entry.has_ended:
                past.fail(KILLED)
                past.settle()
        return runs

    def nearest(self, subject: str, moments: Sequence[datetime], but: Set[str]) -> list[PastRun]:
        """The completed runs at those moments, without the ones whose ids are in `but`."""
        found = self._read(
            lambda own, session: nearest_entries(own, session, subject, moments, but)
        )
        return self._past_runs(list(filter(self._is_own, found)))

    def entries(self) -> list[RunEntry]:
        """All that the ledgers have, newest first."""
        return self._recent_entries(None, sys.maxsize)

    def last_try(self, run_or_flow_run_id: str) -> RunResult | None:
        """Of those that began to load."""
        tries = self._read(lambda ledger, session: entries_of(ledger, session, run_or_flow_run_id))
        found = self._past_runs([entry for entry in tries if entry.load_date][:1])
        return found[0].result if found else None

    def _read(self, read: Callable[[Ledger, Session], list[RunEntry]]) -> list[RunEntry]:
        entries = []
        for ledger in self.ledgers:
            with ledger.database.session() as session:
                entries += read(ledger, session)
        return last_entries(entries)

    def _recent_entries(self, subject: str | None, limit: int) -> list[RunEntry]:
        found = self._read(lambda ledger, session: recent_entries(ledger, session, subject, limit))
        return list(filter(self._is_own, found))[:limit]

    def _is_own(self, entry: RunEntry) -> bool:
        """Without keys to compare, a run from another folder is ours if its tables are."""
        key = self.project.options.project_key
        if key and entry.project_key:
            return key == entry.project_key
        is_here = entry.project_folder == str(self.project.folder)
        return is_here or self._loaders.issuperset(entry.loaders)

    def _lock_holders(self) -> set[str | None]:
        holders = set()
        for ledger in self.ledgers:
            if ledger.database.is_locked(ledger.schema.lower()):
                with ledger.database.session() as session:
                    holders.add(last_to_lock(ledger, session))
        return holders

    def _past_runs(self, entries: Sequence[RunEntry]) -> list[PastRun]:
        loads = self._loads([entry.run_id for entry in entries if not entry.has_ended])
        runs = []
        for entry in entries:
            with suppress(ValidationError):  # One that was edited beyond reading counts as lost.
                result = RunResult.model_validate(entry.result)
                self._add_loads(result, [load for load in loads if load.run_id == entry.run_id])
                runs.append(PastRun(entry, result))
        return runs

    def _loads(self, run_ids: Sequence[str]) -> list[TableLoad]:
        loads = []
        for ledger in self.ledgers if run_ids else ():
            with ledger.database.session() as session:
                loads += ledger.loads(session, sql.is_in(ledger.column(LOADS, "run_id"), run_ids))
        return loads

    def _add_loads(self, result: RunResult, loads: Sequence[TableLoad]) -> None:
        """What a run has loaded since its last entry, each table has recorded itself."""
        by_loader = {load.loader: load for load in loads}
        parts = {(part.layer, part.name): part for part in result.models}
        for model in self.models:
            own = [
                (t, load) for t in model.tables if (load := by_loader.get(loader_name(model, t)))
            ]
            if own and (part := parts.get((model.layer, model.name))):
                tables = (*part.tables, *(_loaded(model, table, load) for table, load in own))
                part.tables = list({table.name: table for table in tables}.values())
                is_whole = len(part.tables) == sum(map(model.owns, model.tables))
                part.state = State.COMPLETED if is_whole else State.RUNNING
        if loads and result.started:
            last = max(load.recorded_at for load in loads)
            result.seconds = (last - result.started).total_seconds()


def _loaded(model: Model, table: ModelTable, load: TableLoad) -> TableResult:
    return TableResult(
        name=table.name,
        kind=load.kind,
        pipeline=table.name,
        target=model.id_of(table).key,
        reads=sorted(read.key for read in model.reads(table)),
        state=State.COMPLETED,
        started=load.recorded_at - timedelta(seconds=load.seconds),
        seconds=load.seconds,
        counts=load.counts,
        unchanged=load.skipped,
        verdicts=load.verdicts,
    )


class Found(NamedTuple):
    subject: str | None
    runs: list[PastRun]
    # Why a ledger could not be read, such as a DuckDB file that a load holds.
    failures: list[VaultflowError]
    # Where it has looked.
    warehouses: list[str]


def warehouses_of(run: Run, models: Iterable[Model]) -> list[str]:
    """Where they load, also if that cannot be reached. Nothing is connected to."""
    places = []
    for model in filter(run.wanted, models):
        with suppress(VaultflowError):  # The check tells of a connection that is not defined.
            address = run.connections.address_of(model.settings.target, model.at)
            schema = model.settings.schema_name or address.schema
            places.append(f"{address.url.place} ({schema})" if schema else address.url.place)
    return list(dict.fromkeys(map(run.mask, places)))


def find_runs(run: Run, subject: str | None, limit: int) -> Found:
    """The project's newest runs: of a group, of a model's file, or of all. Nothing is written."""
    models, failures, ledgers = models_of_subject(run, subject), [], []
    loading = [model for model in models if run.wanted(model) and model.settings.target]
    targets = {model.settings.target for model in loading}
    run.connections.expect(targets, write=False)
    for target in sorted(targets):
        try:
            ledgers += [ledger_of(run, m) for m in loading if m.settings.target == target]
        except VaultflowError as failure:
            failures.append(failure)
    is_file = subject and subject not in run.project.groups.names()
    name = Path(subject).name if subject and is_file else subject
    runs = History(run, models, ledgers).recent(name, limit)
    return Found(name, runs, failures, warehouses_of(run, loading))


def models_of_subject(run: Run, subject: str | None) -> list[Model]:
    models = []
    for path in _model_paths(run, subject):
        with suppress(VaultflowError):  # A draft has had no run, and others may share its ledger.
            models.append(open_model(run.project, path))
    return models


def _model_paths(run: Run, subject: str | None) -> Iterator[Path]:
    project, groups = run.project, run.project.groups.names()
    if subject and subject in groups:
        yield from project.group_paths(project.group(subject))
        return
    paths = {*project.model_files(), *project.grouped_paths()}
    if subject:
        # The runs of a wave, or of a group that is gone, may be in any of the ledgers.
        paths = {path for path in paths if path.name == Path(subject).name} or paths
    yield from sorted(paths)
