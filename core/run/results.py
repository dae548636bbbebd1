"""What a run did. Artifacts, the CLI's output and errors are all renderings of a RunResult."""

import re
from collections import Counter
from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from vaultflow.core.model.base import Finding, VaultflowError
from vaultflow.core.model.settings import QualityGate
from vaultflow.core.model.tables import Layer
from vaultflow.core.model.verdicts import Verdict
from vaultflow.core.run.review import Review
from vaultflow.core.sql.pipeline import (
    DELETED,
    EXPECTED,
    FEED_KIND,
    INSERTED,
    READ,
    REJECTED,
    UNCHANGED,
    UPDATED,
)

_ERRORS_SHOWN = 20


class State(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"
    # Of a run, afterwards.
    HALF_UNDONE = "half undone"
    UNDONE = "undone"


class _Result(BaseModel):
    state: State = State.PENDING
    started: datetime | None = None
    seconds: float = 0
    # Why it failed or was skipped.
    note: str | None = None
    # Whether it failed for a cause that may pass.
    transient: bool = False
    # While it makes no progress: for how long, and what it waits for.
    stalled: str | None = None

    def fail(self, note: str, *, transient: bool = False) -> None:
        self.state, self.note, self.transient = State.FAILED, note, transient

    @property
    def status(self) -> str:
        """The state as people are shown it."""
        if self.stalled:
            return "stalled"
        return "queued" if self.state is State.PENDING else self.state.value


class TableResult(_Result):
    name: str
    kind: str
    pipeline: str
    counts: dict[str, int] = {}
    # It completed without a statement, since its definition and inputs had not changed.
    unchanged: bool = False
    # Its node in the graph of tables, the nodes that it reads, and its feeds.
    target: str = ""
    reads: list[str] = []
    feeds: list[str] = []
    # Those of the run's concerns that are about it, or about its feed.
    unusual: list[str] = []
    # The load date of the last run that wrote rows to it.
    last_change: datetime | None = None
    # The rejects that a sound delivery has, such as a key's older versions.
    expected_rejects: int = 0
    # While it runs: how far its statement has come, if the engine tells.
    percent: float | None = None
    verdicts: list[Verdict] = []

    @property
    def status(self) -> str:
        return UNCHANGED if self.unchanged else super().status

    @property
    def was_loaded(self) -> bool:
        return self.state is State.COMPLETED and not self.unchanged

    def complete(self, counters: dict[str, int]) -> None:
        self.state, self.unchanged = State.COMPLETED, UNCHANGED in counters
        self.counts = {name: count for name, count in counters.items() if name != UNCHANGED}
        self.expected_rejects = self.counts.pop(EXPECTED, 0)

    @property
    def is_feed(self) -> bool:
        return self.kind == FEED_KIND

    @property
    def faults(self) -> int:
        return self.rejected - self.expected_rejects

    @property
    def read(self) -> int | None:
        return self.counts.get(READ)

    @property
    def written(self) -> int:
        return sum(self.counts.get(counter, 0) for counter in (INSERTED, UPDATED, DELETED))

    @property
    def rejected(self) -> int:
        return self.counts.get(REJECTED, 0)


class ModelResult(_Result):
    name: str
    layer: Layer
    path: str
    target: str = ""
    # The run that loaded it, in a result that gathers several.
    run_id: str | None = None
    # The statements that were pending, and whether they ran.
    ddl: list[str] = []
    ddl_executed: bool = False
    tables: list[TableResult] = []
    # The tests of each feed that has any, which run before the tables that read it.
    feeds: list[TableResult] = []
    # Until the run ends: all that it is to load. `tables` has them only from the model's turn on.
    planned: list[TableResult] = []

    @property
    def parts(self) -> list[TableResult]:
        return [*self.feeds, *self.tables]

    @property
    def counts(self) -> dict[str, int]:
        return _added(self.tables)


class RunResult(_Result):
    id: str
    # The group's name, or the model's.
    name: str
    # The group's name, or the model's file name: what its history is kept under.
    subject: str = ""
    project_folder: str = ""
    environments: list[str] = []
    # The names of the call's variables that Prefect was not told of. A retry needs them again.
    secret_variables: list[str] = []
    flow_run_id: str | None = None
    # Prefect's count of the flow run's tries, with this one.
    tries: int = 1
    # Shared by the runs between one Begin and its End.
    execution_id: str = ""
    load_date: datetime | None = None
    findings: list[Finding] = []
    models: list[ModelResult] = []
    # Where the run's SQL is, if it was kept.
    staging_folder: str | None = None
    reports: list[str] = []
    before_sql_ran: bool = False
    # It loaded rejects in place of its feeds' rows.
    is_replay: bool = False
    # It was asked to update the structure, and to load no rows.
    structure_only: bool = False
    # It was asked to load only some tables or layers.
    is_partial: bool = False
    # It stands for the updates between a Begin and its End.
    is_wave: bool = False
    # The setting that its verdicts are read under.
    quality_gate: QualityGate = "FAIL_ON_BLOCKING"
    # While it runs: what it is doing, and with how many of its copies.
    step: str | None = None
    copies: int = 1
    busy_copies: int = 0
    # Why it needs a look, in sentences that quote no row.
    concerns: list[str] = []
    review: Review | None = None
    # Where its targets are, without credentials.
    warehouses: list[str] = []

    @property
    def verdict(self) -> Literal["normal", "look", "failed", "undone"] | None:
        """Of the whole run, once it has ended. `verdicts` are those of its data tests."""
        if self.state in (State.PENDING, State.RUNNING):
            return None
        if self.state in (State.FAILED, State.CANCELLED):
            return "failed"
        if self.state in (State.HALF_UNDONE, State.UNDONE):
            return "undone"
        return "look" if self.concerns else "normal"

    @property
    def tables(self) -> list[TableResult]:
        return [table for model in self.models for table in model.tables]

    @property
    def counts(self) -> dict[str, int]:
        return _added(self.tables)

    @property
    def rejected(self) -> int:
        return rejected_in(self.models)

    @property
    def verdicts(self) -> list[Verdict]:
        """Of feeds first. Each model tests its feeds, and the worst that any has found stands."""
        feeds: dict[tuple[str, int], Verdict] = {}
        for feed in (feed for model in self.models for feed in model.feeds):
            for number, verdict in enumerate(feed.verdicts):
                if feeds.setdefault((feed.name, number), verdict).passed:
                    feeds[feed.name, number] = verdict
        return [*feeds.values(), *(verdict for table in self.tables for verdict in table.verdicts)]

    @property
    def parts(self) -> list[TableResult]:
        """The tables, and the feeds that have tests."""
        return [part for model in self.models for part in model.parts]

    def table(self, name: str) -> TableResult:
        return {table.name: table for table in self.tables}[name]

    def settle(self) -> None:
        """Leave nothing queued or running in a run that has ended."""
        self.step, self.stalled, self.busy_copies = None, None, 0
        for model in self.models:
            if model.state is not State.COMPLETED:
                reached = {table.name for table in model.tables}
                model.tables += [table for table in model.planned if table.name not in reached]
            model.planned = []
        for part in (*self.models, *self.parts):
            part.stalled = None
            if part.state is State.PENDING:
                part.state, part.note = State.SKIPPED, "the run ended before it"
            elif part.state is State.RUNNING:
                part.state = State.CANCELLED

    def gather(self, updates: list["RunResult"]) -> None:
        """Become the result of a wave of updates, given oldest first. A retry replaces its try."""
        updates = list({update.flow_run_id: update for update in updates}.values())
        models = [(update, model) for update in updates for model in update.models]
        self.models = [model.model_copy(update={"run_id": update.id}) for update, model in models]
        self.findings = [finding for update in updates for finding in update.findings]
        self.concerns = list(dict.fromkeys(own for update in updates for own in update.concerns))
        if not updates:
            self.concerns = ["No update has run with the wave's variables."]
        self.review = Review.of_wave([update.review for update in updates if update.review])
        self.warehouses = sorted({own for update in updates for own in update.warehouses})
        self.load_date = next((update.load_date for update in updates), None)
        self.quality_gate = next((u.quality_gate for u in updates if u.verdicts), self.quality_gate)
        self.state = State.COMPLETED
        if any(update.state is not State.COMPLETED for update in updates):
            self.fail("\n".join(update.note for update in updates if update.note))

    @property
    def errors(self) -> list[str]:
        parts = (self, *self.models, *self.parts)
        return list(dict.fromkeys(p.note for p in parts if p.state is State.FAILED and p.note))

    def with_short_paths(self) -> "RunResult":
        """Its errors name files from the project's folder on. A browser cannot wrap a long path."""
        if not (self.errors and self.project_folder):
            return self
        short, folder = self.model_copy(deep=True), rf"(?<![\w/.]){re.escape(self.project_folder)}/"
        for part in (short, *short.models, *short.parts):
            part.note = part.note and re.sub(folder, "", part.note)
        return short

    def failure(self) -> str:
        """The original errors first, then what they cost."""
        lines = self.errors[:_ERRORS_SHOWN]
        if loaded := [t.name for t in self.tables if t.was_loaded]:
            lines.append(f"Loaded: {', '.join(loaded)}.")
        if left := [t.name for t in self.tables if t.state is not State.COMPLETED]:
            lines.append(f"Not loaded ({len(left)} of {len(self.tables)}): {', '.join(left)}.")
        if self.staging_folder:
            lines.append(f"The SQL is in {self.staging_folder}")
        return "\n".join(lines)


def rejected_in(models: list[ModelResult]) -> int:
    """Each model that reads a feed tests it, and rejects the same rows."""
    feeds = {feed.name: feed.rejected for model in models for feed in model.feeds if feed.rejected}
    return sum(table.rejected for model in models for table in model.tables) + sum(feeds.values())


def _added(tables: list[TableResult]) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for table in tables:
        totals.update(table.counts)
    return dict(totals)


class RunFailed(VaultflowError):
    """What a flow raises, after it has reported."""

    def __init__(self, result: RunResult, message: str | None = None) -> None:
        super().__init__(message or result.failure())
        self.args, self.result = (result,), result


def list_errors(findings: list[Finding]) -> str:
    lines = [str(finding) for finding in findings[:_ERRORS_SHOWN]]
    if (more := len(findings) - len(lines)) > 0:
        lines.append(f"... and {more} more; `vaultflow check` lists them all.")
    return "\n".join(lines)
