"""The rows that data tests look at: a feed's, or a table's."""

from dataclasses import dataclass
from typing import NamedTuple

from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import TableId
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Query


class Parent(NamedTuple):
    """Where a sample row finds the business key behind one of its hash or surrogate keys."""

    column: str
    table: Table
    key: str
    business_key: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class RowsUnderTest:
    name: str
    # `feed`, or the table's kind.
    kind: str
    tests: tuple[DataTest, ...]
    query: Query
    # None if only running the query tells them, as for a SQL table.
    columns: tuple[Column, ...] | None
    # The columns that a sample row is shown by.
    key: tuple[str, ...] = ()
    parents: tuple[Parent, ...] = ()
    feed: Feed | None = None
    # Of a table: those that its load writes, its own first.
    places: tuple[TableId, ...] = ()

    def __str__(self) -> str:
        return f"{self.kind} '{self.name}'"
