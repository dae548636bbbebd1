"""Types as a model declares them (`DataType`) and as a column stores them (`SqlType`)."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

from vaultflow.core.model.base import Value


class Family(StrEnum):
    TEXT = "text"
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"
    INSTANT = "instant"  # a timestamp with a zone
    BINARY = "binary"
    OTHER = "other"  # uuid, json, time and the like, which are read as text


NUMBERS = frozenset({Family.INTEGER, Family.DECIMAL, Family.FLOAT})
TIMES = frozenset({Family.DATE, Family.TIMESTAMP, Family.INSTANT})


@dataclass(frozen=True)
class SqlType:
    """A column type on any engine.

    `length` counts characters for text and digits for numbers: 4, 9 or 18 for the integers, 6 for
    a single-precision float. `scale` counts decimals, of a second for timestamps. None is
    unlimited. `spelling` is set for a live column or a mapped type, and only its engine reads it.
    """

    family: Family
    length: int | None = None
    scale: int | None = None
    padded: bool = False
    spelling: str | None = None

    def portable(self) -> "SqlType":
        """The type that holds these values in a new column on any engine."""
        if self.family is Family.OTHER:
            return TEXT
        if self.family in (Family.INSTANT, Family.TIMESTAMP):
            return TIMESTAMP
        return replace(self, padded=False, spelling=None)

    def holds(self, other: "SqlType") -> bool:
        """Whether every value of `other` can be stored in this type unchanged."""
        if self.family is Family.DECIMAL and other.family in (Family.INTEGER, Family.DECIMAL):
            if self.length is None or other.length is None:
                return self.length is None
            mine, theirs = self.scale or 0, other.scale or 0
            return mine >= theirs and self.length - mine >= other.length - theirs
        if self.family is Family.FLOAT and other.family is Family.INTEGER:
            return (other.length or 18) <= (self.length or 15)
        if self.family in (Family.TIMESTAMP, Family.INSTANT) and other.family in TIMES:
            return other.family is Family.DATE or _covers(self.scale, other.scale)
        if self.family is Family.OTHER:
            return self == other
        return self.family is other.family and _covers(self.length, other.length)

    def __str__(self) -> str:
        sizes = ",".join(str(size) for size in (self.length, self.scale) if size is not None)
        return self.spelling or (f"{self.family}({sizes})" if sizes else str(self.family))


def _covers(limit: int | None, needed: int | None) -> bool:
    return limit is None or (needed is not None and limit >= needed)


TEXT = SqlType(Family.TEXT)
INTEGER = SqlType(Family.INTEGER, 9)
BIGINT = SqlType(Family.INTEGER, 18)
DECIMAL = SqlType(Family.DECIMAL)
FLOAT = SqlType(Family.FLOAT)
BOOLEAN = SqlType(Family.BOOLEAN)
DATE = SqlType(Family.DATE)
TIMESTAMP = SqlType(Family.TIMESTAMP)
BINARY = SqlType(Family.BINARY)

# Hop's mark for text without a limit.
_UNLIMITED_TEXT = 9_999_999


def text(length: int | None) -> SqlType:
    return SqlType(Family.TEXT, length if length and length < _UNLIMITED_TEXT else None)


def whole_number(digits: int) -> SqlType:
    if digits > 18:
        return SqlType(Family.DECIMAL, digits, 0)
    return SqlType(Family.INTEGER, next(size for size in (4, 9, 18) if digits <= size))


class Kind(StrEnum):
    STRING = "string"
    INTEGER = "integer"
    NUMBER = "number"  # a double
    DECIMAL = "decimal"
    DATE = "date"  # with a time, to the millisecond
    TIMESTAMP = "timestamp"
    BOOLEAN = "boolean"
    BINARY = "binary"


# The kind that declares the values of each family. Those of `OTHER` have none.
KIND_OF = {
    Family.TEXT: Kind.STRING,
    Family.INTEGER: Kind.INTEGER,
    Family.DECIMAL: Kind.DECIMAL,
    Family.FLOAT: Kind.NUMBER,
    Family.BOOLEAN: Kind.BOOLEAN,
    Family.DATE: Kind.DATE,
    Family.TIMESTAMP: Kind.TIMESTAMP,
    Family.INSTANT: Kind.TIMESTAMP,
    Family.BINARY: Kind.BINARY,
}


class DataType(Value):
    """A declared type. What it leaves out comes from the feed. Without any kind, it is a string."""

    kind: Kind | None = None
    """The kind of value. A `number` is a double, and a `date` is stored with a time."""
    length: int | None = None
    """The number of characters, or of digits before the point."""
    scale: int | None = None
    """The number of digits after the point."""

    def completed_by(self, other: "DataType") -> Self:
        return self.but(
            kind=self.kind or other.kind,
            length=self.length or other.length,
            scale=self.scale or (self.scale if other.scale is None else other.scale),
        )

    def stored(self) -> SqlType:
        """The type of a new column: Hop's, unless that would lose values."""
        match self.kind:
            case Kind.INTEGER:
                return whole_number(self.length or 18)
            case Kind.NUMBER | Kind.DECIMAL if self.length and self.scale:
                return SqlType(Family.DECIMAL, self.length + self.scale, self.scale)
            case Kind.DECIMAL:
                return whole_number(self.length) if self.length and self.scale == 0 else DECIMAL
            case Kind.NUMBER:
                return FLOAT
            case Kind.DATE | Kind.TIMESTAMP:
                return TIMESTAMP
            case Kind.BOOLEAN:
                return BOOLEAN
            case Kind.BINARY:
                return BINARY
            case _:
                return text(self.length)

    def stored_by_hop(self) -> SqlType:
        """The column that Hop may have made instead, which is accepted as it is."""
        if self.kind is Kind.BOOLEAN:
            return text(1)
        if self.kind not in (Kind.INTEGER, Kind.NUMBER, Kind.DECIMAL):
            return self.stored()
        if not self.length:
            return FLOAT
        return self.stored() if self.scale else whole_number(self.length)

    def __str__(self) -> str:
        sizes = ",".join(str(size) for size in (self.length, self.scale) if size)
        return f"{self.kind or Kind.STRING}{f'({sizes})' if sizes else ''}"
