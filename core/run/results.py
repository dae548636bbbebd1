"""What a run did. Artifacts, the CLI's output and errors are all renderings of a RunResult."""

from collections import Counter
from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from vaultflow.core.model.base import Finding, VaultflowError
from vaultflow.core.model.tables import Layer
from vaultflow.core.sql.pipeline import DELETED, INSERTED, READ, REJECTED, UPDATED

_ERRORS_SHOWN = 20


class State(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    SKIPPED = "skipped"


class _Result(BaseModel):
    model_config = ConfigDict(defer_build=True)

    state: State = State.PENDING
    started: datetime | None = None
    seconds: float = 0
    # Why it failed or was skipped.
    note: str | None = None


class TableResult(_Result):
    name: str
    kind: str
    pipeline: str
    counts: dict[str, int] = {}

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
    # The statements that were pending, and whether they ran.
    ddl: list[str] = []
    ddl_executed: bool = False
    tables: list[TableResult] = []


class RunResult(_Result):
    id: str
    # The group's name, or the model's.
    name: str
    load_date: datetime | None = None
    findings: list[Finding] = []
    models: list[ModelResult] = []
    # Where the run's SQL is, if it was kept.
    staging_folder: str | None = None

    @property
    def tables(self) -> list[TableResult]:
        return [table for model in self.models for table in model.tables]

    @property
    def counts(self) -> dict[str, int]:
        totals: Counter[str] = Counter()
        for table in self.tables:
            totals.update(table.counts)
        return dict(totals)

    def table(self, name: str) -> TableResult:
        return {table.name: table for table in self.tables}[name]

    def failure(self) -> str:
        """The original errors first, then what they cost."""
        errors = [self.note, *(model.note for model in self.models if model.state is State.FAILED)]
        errors += [table.note for table in self.tables if table.state is State.FAILED]
        lines = [text for text in dict.fromkeys(errors) if text][:_ERRORS_SHOWN]
        skipped = [t.name for t in self.tables if t.state is State.SKIPPED]
        if any(model.state is State.FAILED for model in self.models):
            skipped += [model.path for model in self.models if model.state is State.SKIPPED]
        if loaded := [t.name for t in self.tables if t.state is State.COMPLETED]:
            lines.append(f"Loaded: {', '.join(loaded)}.")
        if skipped:
            lines.append(f"Skipped: {', '.join(skipped)}.")
        if self.staging_folder:
            lines.append(f"The SQL is in {self.staging_folder}")
        return "\n".join(lines)


class RunFailed(VaultflowError):
    """What a flow raises, after it has reported."""

    def __init__(self, result: RunResult) -> None:
        super().__init__(result.failure())
        self.args, self.result = (result,), result


def list_errors(findings: list[Finding]) -> str:
    lines = [str(finding) for finding in findings[:_ERRORS_SHOWN]]
    if (more := len(findings) - len(lines)) > 0:
        lines.append(f"... and {more} more; `vaultflow check` lists them all.")
    return "\n".join(lines)
