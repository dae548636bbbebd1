"""What the ledger notes of a load, so that it can be undone."""

from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from vaultflow.core.sql.tables import Relation

# It stands for any stamp, where none can be told.
ANY_STAMP = "*"


class KeptStep(NamedTuple):
    """One Change. Its rows in the table's copy have its `number`.

    - added: the `key` of each new row.
    - removed: the rows that it deleted.
    - updated: the rows as they were before it set their `columns`, none of which is in the `key`.
    - filled: nothing. It added all the rows that the table has.
    """

    number: int
    action: Literal["added", "removed", "updated", "filled"]
    key: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    # Whether the key tells all rows apart. If not, it is the whole row.
    is_unique: bool = True


class KeptTable(BaseModel):
    """How one table that a load has written gets its rows back."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    relation: Relation
    way: Literal["empty", "compute", "reverse"]
    """It had no rows; it follows from other tables; or `steps` are taken back one by one."""
    steps: tuple[KeptStep, ...] = ()
    copy_name: str | None = None
    """The table that holds the steps' rows."""
    rows: int = 0
    """How many the load has put there, or into a table that was empty."""
    as_of: datetime | None = None
    """The load date under which it is computed."""
    is_shared: bool = False
    """Any table's load may add to it, as to the rejects, so it has no stamps."""
    shape: str = ""
    """A hash of its columns. Stamps under different columns cannot be compared."""
    found: str | None = None
    left: str | None = None
    """Its stamps before and after the load, where they were taken."""

    @property
    def copy_relation(self) -> Relation | None:
        return Relation(self.copy_name, self.relation.schema) if self.copy_name else None
