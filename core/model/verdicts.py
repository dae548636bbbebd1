"""What came of a data test."""

from enum import Enum, StrEnum, auto

from pydantic import BaseModel, ConfigDict, Field

from vaultflow.core.model.data_tests import Consequence
from vaultflow.core.model.settings import QualityGate


class Judgement(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    # Its SQL failed, or a table that it needs is missing. That stops a load at any severity.
    BROKEN = "could not run"


class Outcome(StrEnum):
    """What a Judgement comes to under a severity and a gate. The worst is first."""

    FAILED = "failed"
    BROKEN = "could not run"
    WARNED = "warned"
    NOTED = "noted"
    PASSED = "passed"


class Cause(Enum):
    """The reasons for not passing that need a remedy of their own."""

    SHARED_SCAN_FAILED = auto()
    EARLIER_SQL_FAILED = auto()
    ROWS_DROPPED = auto()


def can_stop(severity: Consequence, gate: QualityGate) -> bool:
    stopping = {"FAIL_ON_BLOCKING": ("error",), "FAIL_ON_WARNINGS": ("error", "warn")}
    return severity in stopping.get(gate, ())


class Verdict(BaseModel):
    """Only `samples` may quote rows, so only they stay out of the ledger and of events."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    # The name of the feed or the table, and `feed` or the table's kind.
    subject: str
    kind: str
    # The test's title, the key of its rule, and the fields that it is about.
    test: str
    rule: str
    fields: tuple[str, ...] = ()
    severity: Consequence
    judgement: Judgement
    # How many rows were tested, and for a rule on rows, how many of them fail it.
    rows: int | None = None
    faulty_rows: int | None = None
    # Why it did not pass, such as "3 of 120 rows have no customer_no".
    found: str = ""
    cause: Cause | None = Field(None, exclude=True)
    samples: tuple[str, ...] = ()
    # Where the test is written.
    at: str = ""

    @property
    def passed(self) -> bool:
        return self.judgement is Judgement.PASSED

    def stops(self, gate: QualityGate) -> bool:
        if self.judgement is not Judgement.FAILED:
            return self.judgement is Judgement.BROKEN
        return can_stop(self.severity, gate)

    def outcome(self, gate: QualityGate) -> Outcome:
        if self.judgement is not Judgement.FAILED:
            return Outcome.PASSED if self.passed else Outcome.BROKEN
        if self.stops(gate):
            return Outcome.FAILED
        return Outcome.NOTED if self.severity == "info" else Outcome.WARNED

    def without_samples(self) -> "Verdict":
        return self.model_copy(update={"samples": ()})

    def __str__(self) -> str:
        samples = "".join(f"\n    {sample}" for sample in self.samples)
        return f"{self.test}: {self.found or self.judgement}{samples}"
