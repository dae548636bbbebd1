"""The files that each table has loaded from a feed that is incremental by files."""

from collections.abc import Iterable, Sequence

from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import FILES
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.increments import LoadedFile

_ROWS_PER_STATEMENT = 200


def loaded_files(ledger: Ledger, session: Session, series: str) -> dict[str, LoadedFile]:
    """By name, each as it was last loaded."""
    rows = ledger.rows(session, FILES, sql.eq(ledger.column(FILES, "series"), series))
    rows.sort(key=lambda row: row["load_number"])
    return {
        row["name"]: LoadedFile(series, row["name"], row["status"], row["digest"]) for row in rows
    }


def record_files(
    ledger: Ledger, session: Session, files: Iterable[LoadedFile], load_number: int
) -> None:
    rows: Sequence[dict[str, str | int]] = [
        {**file._asdict(), "load_number": load_number} for file in files
    ]
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        ledger.add(session, FILES, rows[start : start + _ROWS_PER_STATEMENT])
