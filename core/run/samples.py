"""Rows as the lines that an error shows."""

from collections.abc import Iterable, Sequence


def sample_lines(names: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    def value(item: object) -> str:
        if isinstance(item, bytes):
            return item.hex()
        return "NULL" if item is None else str(item)[:200]

    return [", ".join(f"{n} = {value(v)}" for n, v in zip(names, row, strict=True)) for row in rows]
