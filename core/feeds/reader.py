"""What every kind of source gives: its columns, and its rows as Arrow batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from vaultflow.core.engines.connections import Connections
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.feeds import Feed, Field, Source, TableSource
from vaultflow.core.model.types import BIGINT, DECIMAL, FLOAT, NUMBERS, Family, Kind, SqlType
from vaultflow.core.sql.tables import Column, Relation, Table

if TYPE_CHECKING:
    import pyarrow as pa

BATCH_ROWS = 122_880
# What a double holds exactly, and what the narrowest engine's decimal holds.
_DOUBLE_DIGITS, _DECIMAL_DIGITS = 15, 38
# The decimals that such an engine keeps of an unlimited decimal.
OPEN_SCALE = 18

_Error = TypeVar("_Error", bound=VaultflowError)


class ValuePlace(NamedTuple):
    """Where a value is: a file and line if there is one, and words such as "row 7, column 2"."""

    at: Location | None
    words: str


@dataclass(frozen=True)
class Chunk:
    """Rows with one array per requested column. `place` takes the positions of a row and array."""

    arrays: Sequence["pa.Array"]
    place: Callable[[int, int], ValuePlace]
    # Of a file's rows: the file, its position among those that are read, and its place in the
    # order, which is higher for a later file.
    file: Path | None = None
    file_number: int = 0
    file_order: int = 0


def numbered(first: int, at: Location | None = None) -> Callable[[int, int], ValuePlace]:
    """For a source without lines, whose chunk follows `first` earlier rows."""
    return lambda row, _: ValuePlace(at, f"row {first + row + 1:,}")


class Reader(ABC):
    """`open_reader` chooses a subclass by the kind of source, so each declares its own."""

    def __init__(self, feed: Feed, connections: Connections) -> None:
        self.feed, self.connections = feed, connections
        self.source: Source = feed.source

    @abstractmethod
    def describe(self, names: Sequence[str] | None) -> list[Column]:
        """The named columns in that order, or all. Raises if the source or a column is missing."""

    @abstractmethod
    def read(self, names: Sequence[str]) -> Generator[Chunk, None, None]:
        """Stream described columns. An array may be text where its column's type is not."""

    def files(self) -> dict[Path, int]:
        """Those that all of its rows come from, if any do, each with its place in the order."""
        return {}

    def all_fields(self) -> Sequence[Field]:
        """Those that the feed declares, or else one for each column of its source."""
        return self.feed.fields or [Field(name=column.name) for column in self.describe(None)]

    def fault(self, problem: str, remedy: str, at: Location | None = None) -> VaultflowError:
        return self.fault_as(VaultflowError, problem, remedy, at)

    def fault_as(
        self, kind: type[_Error], problem: str, remedy: str, at: Location | None
    ) -> _Error:
        return kind(f"feed '{self.feed.name}' {problem}", remedy, at or self.feed.at)

    def no_table(self, name: str, source: TableSource, known: Sequence[str]) -> VaultflowError:
        problem = f"reads {name}, which connection '{source.connection}' does not have"
        return self.fault(problem, choices(source.table, known, "tables"))

    def across_connections(self, table: TableSource) -> VaultflowError:
        return self.fault(
            f"refers to {table.table}, which is on '{table.connection}', from another database",
            f"SQL cannot cross databases. Give the query `connection: {table.connection}`.",
        )

    def pick(
        self, columns: Sequence[Column], names: Sequence[str] | None, at: Location | None = None
    ) -> list[Column]:
        """Find columns in any letter case. Of two with one name, the first counts."""
        found = Table(Relation(self.feed.name), tuple(columns))
        if names is None:
            first = {column.name.lower(): column for column in reversed(columns)}
            return [first[name] for name in dict.fromkeys(c.name.lower() for c in columns)]
        for name in names:
            if not found.find(name):
                remedy = choices(name, [column.name for column in columns], "columns")
                raise self.fault(f"needs the column '{name}', which its source lacks", remedy, at)
        return [found[name] for name in names]


def read_as(field: Field, live: SqlType) -> SqlType:
    """The type in which a field's values are read from a `live` column.

    The declared type decides, but a number keeps its digits and a length cuts nothing:
    `string(5)` is read as any text, and `decimal(9,2)` from NUMERIC(20,6) as NUMERIC(20,6).
    """
    kind, declared, live = field.type.kind, field.type.stored(), live.portable()
    if kind is Kind.INTEGER:
        whole = declared if declared.family is Family.DECIMAL else BIGINT
        return live if live.family is Family.INTEGER else whole
    if kind is None or (declared.family is live.family and live.family not in NUMBERS):
        return live
    if declared.family not in NUMBERS:
        return SqlType(declared.family)
    if live == DECIMAL:  # Unlimited, so the declared size says how another engine can hold it.
        return FLOAT if declared == FLOAT else _widened(declared)
    if live.family in NUMBERS:
        return live
    is_double = kind is Kind.NUMBER and (declared.length or 0) <= _DOUBLE_DIGITS
    return FLOAT if is_double else _widened(declared)


def _widened(declared: SqlType) -> SqlType:
    """A decimal with room for the declared one, and for more decimals than it has."""
    length, scale = declared.length or 0, declared.scale or 0
    if length - scale <= _DECIMAL_DIGITS - OPEN_SCALE and scale <= OPEN_SCALE:
        return DECIMAL
    spare = max(_DECIMAL_DIGITS - length, 0)
    return SqlType(Family.DECIMAL, length + spare, scale + spare)
