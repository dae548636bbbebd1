"""What the ledger keeps of data tests: a row for each run and test, which only users read."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import TESTS
from vaultflow.core.model.settings import QualityGate
from vaultflow.core.model.verdicts import Verdict
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Operand

# Each row is a branch of one UNION, and engines limit how deep that may be.
_ROWS_AT_ONCE = 100


def add_verdicts(
    ledger: Ledger,
    session: Session,
    of_run: Mapping[str, Operand],
    verdicts: Sequence[Verdict],
    gate: QualityGate,
) -> None:
    """`of_run` has the columns that all of a run's rows share."""
    rows = [{**of_run, **_row(verdict, gate)} for verdict in verdicts]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        ledger.add(session, TESTS, rows[start : start + _ROWS_AT_ONCE])


def trim_verdicts(ledger: Ledger, session: Session, before_utc: datetime) -> None:
    is_old = sql.op(ledger.column(TESTS, "started_utc", None), "<", before_utc)
    session.execute(ledger.delete_sql(TESTS, is_old))


def _row(verdict: Verdict, gate: QualityGate) -> dict[str, Operand]:
    return {
        "tested_kind": verdict.kind,
        "tested_name": verdict.subject,
        "test_name": verdict.test,
        "rule_name": verdict.rule,
        "field_names": ", ".join(verdict.fields) or None,
        "severity": verdict.severity,
        "outcome": verdict.outcome(gate).value,
        "tested_rows": verdict.rows,
        "faulty_rows": verdict.faulty_rows,
        "finding": verdict.found or None,
        "declared_at": verdict.at,
    }
