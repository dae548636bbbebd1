"""Telling a table that works from one that stands still."""

import time
from contextlib import suppress
from typing import NamedTuple

from vaultflow.core.engines.database import Database
from vaultflow.core.engines.session import Session
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.results import ModelResult, State, TableResult
from vaultflow.core.run.state import Run


class Stall(NamedTuple):
    """A table, or outside its loads a model, that has stalled; with no `cause`, that goes on."""

    model: str
    table: str | None
    cause: str | None


def watch(run: Run) -> list[Stall]:
    """Bring the elapsed times and the stalls of the run's result up to date; give what changed.

    Progress is a statement that starts or ends, or a batch of rows that is moved.
    """
    result, now = run.result, run.clock()
    busy = [(db, session) for db in run.connections.opened for session in db.busy_sessions]
    changes = []
    for part in (result, *result.models, *result.parts):
        if part.state is State.RUNNING and part.started:
            part.seconds = (now - part.started).total_seconds()
    for model in result.models:
        parts: list[ModelResult | TableResult] = [model, *model.parts]
        for part in parts:
            table = part.name if isinstance(part, TableResult) else None
            own = [(db, s) for db, s in busy if table in (s.tables or (None,))]
            if isinstance(part, TableResult):
                part.percent = min(
                    (s.percent for _, s in own if s.percent is not None), default=None
                )
            cause = _cause(run, own) if model.state is State.RUNNING else None
            if bool(cause) != bool(part.stalled):
                changes.append(Stall(model.path, table, cause))
            part.stalled = cause
    return changes


def _cause(run: Run, sessions: list[tuple[Database, Session]]) -> str | None:
    if not sessions:
        return None
    still = time.monotonic() - max(session.last_progress for _, session in sessions)
    if still < run.settings.stall_seconds:
        return None
    cause = f"no progress for {still:.0f} s"
    for database, session in sessions:
        with suppress(VaultflowError):
            if wait := database.waits_for(session):
                return run.mask(f"{cause}; it waits for {wait}")
    return cause
