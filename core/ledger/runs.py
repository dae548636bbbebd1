"""What the ledger keeps of a run: an entry when it starts, and another when it ends."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import RUNS
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, col, select, sub, table

RUNNING, COMPLETED, UNDOING, UNDONE = "running", "completed", "undoing", "undone"
# More than the hour by which the clocks change.
_NEAR = timedelta(minutes=90)


class RunEntry(BaseModel):
    """The fields up to `recorded_utc` are columns of `vaultflow_runs`. The rest are its details."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    run_id: str
    flow_run_id: str | None
    project_key: str | None
    """Only if `vaultflow.yaml` sets one."""
    project_folder: str
    subject: str
    """The group's name, or the model's file name."""
    environments: str
    state: str
    load_date: datetime | None
    started_utc: datetime
    recorded_utc: datetime

    loaders: list[str]
    """Every table of its models, selected or not. A project that has moved is known by them."""
    request: dict[str, Any]
    settings: str | dict[str, Any]
    """A block's name, or the fields that were set."""
    withheld_variables: list[str] = []
    withheld_settings: list[str] = []
    """The names of what the run was given and the ledger must not hold. A retry asks for them."""
    result: dict[str, Any]
    """Its RunResult so far, without the texts of errors."""

    @property
    def has_ended(self) -> bool:
        return self.state != RUNNING


def add_entry(ledger: Ledger, session: Session, entry: RunEntry) -> None:
    columns = {name for name in RunEntry.model_fields if ledger.tables[RUNS].find(name)}
    origin = json.dumps([entry.project_key, sorted(entry.loaders)])
    row = entry.model_dump(include=columns) | {
        "origin": hashlib.sha256(origin.encode()).hexdigest()[:32],
        "details": entry.model_dump_json(exclude=columns),
    }
    ledger.add(session, RUNS, [row])


def recent_entries(
    ledger: Ledger, session: Session, subject: str | None, limit: int
) -> list[RunEntry]:
    """Of the newest `limit` runs of each origin, so that a busy project cannot hide another's."""
    run_id, origin, started, own_subject = (
        ledger.column(RUNS, name, None) for name in ("run_id", "origin", "started_utc", "subject")
    )
    runs = select(
        {"id": run_id, "origin": origin, "started": started},
        table(ledger.tables[RUNS].relation),
        where=sql.eq(own_subject, subject) if subject else None,
        distinct=True,
    )
    age = sql.row_number([col("origin")], [sql.desc(col("started"))])
    aged = select({"id": col("id"), "age": age}, sub(runs, "r"))
    recent = select([col("id")], sub(aged, "a"), where=sql.op(col("age"), "<=", limit))
    return _entries(ledger, session, sql.is_in(ledger.column(RUNS, "run_id"), recent))


def nearest_entries(
    ledger: Ledger, session: Session, subject: str, moments: Sequence[datetime], but: Set[str]
) -> list[RunEntry]:
    """Of the completed run whose load date is nearest to each moment, unless its id is in `but`."""
    run_id, load_date, own_subject, state = (
        ledger.column(RUNS, name) for name in ("run_id", "load_date", "subject", "state")
    )
    windows = (
        sql.all_of(sql.op(load_date, ">=", own - _NEAR), sql.op(load_date, "<=", own + _NEAR))
        for own in moments
    )
    where = sql.all_of(sql.eq(own_subject, subject), sql.eq(state, COMPLETED), sql.any_of(*windows))
    query = select([run_id, load_date], table(ledger.tables[RUNS].relation, "l"), where=where)
    dates = dict(session.query(ledger.dialect.render(query)).values)

    def nearest(moment: datetime) -> str:
        return str(min(dates, key=lambda own: abs(dates[own] - moment)))

    wanted = sorted(set(map(nearest, moments)) - but) if dates else []
    return _entries(ledger, session, sql.is_in(run_id, wanted)) if wanted else []


def entries_of(ledger: Ledger, session: Session, run_or_flow_run_id: str) -> list[RunEntry]:
    """Prefect retries a flow run under its own id, so that one may have several runs."""
    ids = (ledger.column(RUNS, name) for name in ("run_id", "flow_run_id"))
    return _entries(ledger, session, sql.any_of(*(sql.eq(own, run_or_flow_run_id) for own in ids)))


def last_to_lock(ledger: Ledger, session: Session) -> str | None:
    """The id of the run that took the writer's lock last: only its holder writes `running`."""
    run_id, state, recorded = (
        ledger.column(RUNS, name) for name in ("run_id", "state", "recorded_utc")
    )
    query = select([run_id], table(ledger.tables[RUNS].relation, "l"), where=sql.eq(state, RUNNING))
    rows = session.query(ledger.dialect.render(query.order_by(sql.desc(recorded)).limit(1))).values
    return str(rows[0][0]) if rows else None


def trim_runs(ledger: Ledger, session: Session, subject: str, before_utc: datetime) -> None:
    is_own = sql.eq(ledger.column(RUNS, "subject", None), subject)
    is_old = sql.op(ledger.column(RUNS, "started_utc", None), "<", before_utc)
    session.execute(ledger.delete_sql(RUNS, sql.all_of(is_own, is_old)))


def last_entries(entries: Iterable[RunEntry]) -> list[RunEntry]:
    """Each run's last entry, newest run first."""
    in_order = sorted(entries, key=lambda entry: (entry.has_ended, entry.recorded_utc))
    last = {entry.run_id: entry for entry in in_order}
    return sorted(last.values(), key=lambda entry: entry.started_utc, reverse=True)


def _entries(ledger: Ledger, session: Session, where: Expr) -> list[RunEntry]:
    return last_entries(filter(None, map(_entry, ledger.rows(session, RUNS, where))))


def _entry(row: Mapping[str, Any]) -> RunEntry | None:
    """One that was edited beyond reading counts as lost."""
    try:
        return RunEntry.model_validate({**json.loads(row["details"]), **row})
    except (ValidationError, ValueError, TypeError):
        return None
