"""What each engine supplies."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.types import SqlType
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import Expr, Query

# The numbers of calculations: 38 digits, of which at most 18 are decimals.
DIGITS, DECIMALS = 38, 18
QUOTIENT_DIGITS = 16


class Functions(ABC):
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    @abstractmethod
    def row_hash(self, values: Iterable[tuple[Expr, SqlType]]) -> Expr:
        """64 bits, mixed well enough that their sum notices values swapped between rows."""

    @abstractmethod
    def series(self, first: Expr, last: Expr, step: Expr) -> Expr:
        """For a select list: a row for each timestamp from `first` to `last`."""

    @abstractmethod
    def time_lists(self, rows: Query, key: str, time: str) -> Query:
        """Each key once, with its times under the same name in a list for `latest_until`."""

    @abstractmethod
    def latest_until(self, times: Expr, moment: Expr) -> Expr:
        """The greatest of the times that is not after the moment, else NULL."""

    @abstractmethod
    def distinct_list(self, text: Expr, separator: str) -> Expr:
        """An aggregate: the distinct texts, joined in code point order."""

    @abstractmethod
    def divide(self, dividend: Expr, divisor: Expr) -> Expr:
        """Of two decimals: to 16 significant digits and 18 decimals, and NULL for a zero."""

    def view_options(self, view: Relation) -> str | None:
        """A query for the clause that gives a new view the options of this one."""
        return None
