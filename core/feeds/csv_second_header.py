"""Finding a header among a CSV file's rows, as where two exports were joined."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

PROBLEM = "finds the header again, among the rows"
REMEDY = "Remove the line, or deliver the parts as files of their own."
_AROUND_A_NAME = " \t\xa0\ufeff\"'"


def find(
    names: Sequence[str], width: int, used: pa.Table, every_column: Callable[[], pa.Table]
) -> int | None:
    """The first row that has most of the names, in any order and letter case."""
    distinct = list(filter(None, _plain(pa.array(names, pa.string())).unique().to_pylist()))
    numbered = {
        re.sub(r"[ _-]", between, name): number
        for number, name in enumerate(distinct)
        for between in ("", " ", "_", "-")
    }
    numbered |= {name: number for number, name in enumerate(distinct)}
    spellings = pa.array(list(numbered), pa.string())
    numbers = pa.array(list(numbered.values()), pa.int32())

    def name_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return numbers.take(pc.index_in(_plain(column), spellings))

    # The other columns are parsed only if a used one holds a name.
    if not any(name_numbers(column).null_count < len(column) for column in used.columns[:2]):
        return None
    found = [name_numbers(column).fill_null(-1).to_numpy() for column in every_column().columns]
    different = (np.diff(np.sort(np.column_stack(found)), prepend=-1) > 0).sum(axis=1)
    # One word may be a coincidence, unless a row has no more.
    enough = max(len(distinct) // 2 + 1, min(width, 2))
    return next(map(int, np.flatnonzero(different >= enough)), None)


def _plain(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim(texts, _AROUND_A_NAME))
