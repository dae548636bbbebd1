"""Rows as the lines that an error shows."""

from collections.abc import Iterable, Sequence
from decimal import Decimal


def sample_lines(names: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    def value(item: object) -> str:
        if isinstance(item, bytes):
            return item.hex()
        if isinstance(item, Decimal) and "." in (digits := f"{item:f}"):
            return digits.rstrip("0").rstrip(".")  # A feed's decimals are read with 18 places.
        return "NULL" if item is None else str(item)[:200]

    return [", ".join(f"{n} = {value(v)}" for n, v in zip(names, row, strict=True)) for row in rows]
