"""Finding a header among a CSV file's rows, as where two exports were joined."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

SECOND_HEADER = "finds the header again, among the rows"
REMOVE_SECOND_HEADER = "Remove the line, or deliver the parts as files of their own."
_AROUND_A_NAME = " \t\xa0\ufeff\"'"


class SecondHeader:
    """A row is a header if it has most of the names, in any order and letter case."""

    def __init__(self, names: Sequence[str], width: int) -> None:
        distinct = [
            name for name in _plain(pa.array(names, pa.string())).unique().to_pylist() if name
        ]
        numbered = {
            re.sub(r"[ _-]", between, name): number
            for number, name in enumerate(distinct)
            for between in ("", " ", "_", "-")
        }
        numbered |= {name: number for number, name in enumerate(distinct)}
        self._spellings = pa.array(list(numbered), pa.string())
        self._numbers = pa.array(list(numbered.values()), pa.int32())
        # One word may be a coincidence, unless a row has no more.
        self._enough = max(len(distinct) // 2 + 1, min(width, 2))

    def find(self, used: pa.Table, every_column: Callable[[], pa.Table]) -> int | None:
        """The first such row of `every_column`, which is read only if `used` has a name."""
        if not any(self._names(column).null_count < len(column) for column in used.columns[:2]):
            return None
        names = [self._names(column).fill_null(-1).to_numpy() for column in every_column().columns]
        different = (np.diff(np.sort(np.column_stack(names)), prepend=-1) > 0).sum(axis=1)
        return next(map(int, np.flatnonzero(different >= self._enough)), None)

    def _names(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        """The number of the name that each value is, or NULL."""
        return self._numbers.take(pc.index_in(_plain(column), self._spellings))


def _plain(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim(texts, _AROUND_A_NAME))
