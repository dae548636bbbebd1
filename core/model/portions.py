"""The part of an incremental feed that one run reads."""

from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import TypeAlias

from vaultflow.core.model.base import Value

CursorValue: TypeAlias = datetime | Decimal


class CursorRange(Value):
    """From `start` on, and before `end`."""

    start: CursorValue | None = None
    end: CursorValue | None = None
    with_nulls: bool = True


class Delivery(Value):
    file: Path
    # Files of one place are one delivery, since their names do not put them in order.
    place: int


class Deliveries(Value):
    """In order. A file's number is its position here."""

    files: tuple[Delivery, ...]
    # The load date, if nothing else dates the rows and each delivery needs a moment of its own.
    first_moment: datetime | None = None

    def moment(self, place: int) -> datetime:
        assert self.first_moment is not None
        return self.first_moment + timedelta(microseconds=place)


class SnapshotRange(Value):
    """Of an Iceberg table: what was appended after one snapshot, up to another."""

    after: int | None
    last: int | None


Portion: TypeAlias = CursorRange | Deliveries | SnapshotRange
