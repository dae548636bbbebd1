"""What the ledger keeps of comments, by which vaultflow tells its own from those of users."""

from collections.abc import Collection
from typing import NamedTuple

from vaultflow.core.engines.session import Session
from vaultflow.core.engines.stamps import stamp_of
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import COMMENTS
from vaultflow.core.sql import trees as sql

# A comment's author is one of these two.
VAULTFLOW, USER = "vaultflow", "user"
# Each row is a branch of one UNION, and engines limit how deep that may be.
_ROWS_AT_ONCE = 100


class Note(NamedTuple):
    """An update had a description for this column, and gave it a comment or left it a user's."""

    # The group or model that was updated. Empty for a user's comment.
    subject: str
    table_name: str
    # Empty for the table itself.
    column_name: str
    # Of the comment.
    digest: str
    author: str

    @property
    def id(self) -> str:
        return stamp_of(*self)


def read_notes(ledger: Ledger, session: Session) -> set[Note]:
    return {Note(*(row[name] for name in Note._fields)) for row in ledger.rows(session, COMMENTS)}


def add_notes(ledger: Ledger, session: Session, notes: Collection[Note]) -> None:
    rows = [{"note_id": note.id, **note._asdict()} for note in sorted(notes)]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        ledger.add(session, COMMENTS, rows[start : start + _ROWS_AT_ONCE])


def forget_notes(ledger: Ledger, session: Session, notes: Collection[Note]) -> None:
    if notes:
        ids = sorted(note.id for note in notes)
        is_listed = sql.is_in(ledger.column(COMMENTS, "note_id", None), ids)
        session.execute(ledger.delete_sql(COMMENTS, is_listed))
