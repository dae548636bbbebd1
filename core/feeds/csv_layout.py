"""Finding the delimiter and the header of a CSV file whose columns are not known yet."""

import re
from collections import Counter
from itertools import islice

from vaultflow.core.feeds.csv_header import MAX_TITLE_ROWS, USUAL_DELIMITERS, HeaderError
from vaultflow.core.feeds.csv_syntax import Record, Syntax, line_breaks
from vaultflow.core.model.base import repeated

_SAMPLE_ROWS = 200
_VALUE = re.compile(r"[-+\d.,:/T ]*\dZ?")


def guess_layout(head: str) -> tuple[str, list[str]]:
    """The delimiter, and each column's name. A column that has values but no name has ""."""
    by_delimiter = {own: _records(head, own) for own in USUAL_DELIMITERS}
    delimiter = max(by_delimiter, key=lambda own: _regularity(by_delimiter[own]))
    records = by_delimiter[delimiter]
    if not records:
        raise HeaderError("the file is empty", "Remove it, or add its header.", 1)
    width = _width(records) if _regularity(records)[0] else 1
    rows = [record for record in records if len(record.cells) == width]
    used = [n for n in range(width) if any(row.cells[n].strip() for row in rows)]
    first = next(iter(rows), records[0])
    for row in rows[:MAX_TITLE_ROWS]:
        filled = [cell for n in used if (cell := row.cells[n].strip())]
        if 2 * len(filled) <= len(used):
            continue
        if not any(map(_VALUE.fullmatch, filled)):
            for name in repeated(filled):
                line = line_breaks(head, row.start) + 1
                raise HeaderError(f"two columns are named '{name}'", "Rename one.", line)
            return delimiter, [row.cells[n].strip() for n in used]
        first = row
        if len(filled) == len(used):
            break
    raise HeaderError(
        "the file has no header: this line holds numbers or dates, or too few names",
        "Start the file with a line that names each column, in words.",
        line_breaks(head, first.start) + 1,
    )


def _records(head: str, delimiter: str) -> list[Record]:
    return list(islice(Syntax(delimiter, '"', "").records(head), _SAMPLE_ROWS))


def _width(records: list[Record]) -> int:
    """The most common one of more than one column; of two as common, the later."""
    widths = Counter(len(record.cells) for record in reversed(records) if len(record.cells) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def _regularity(records: list[Record]) -> tuple[int, int]:
    """How many rows have one width, from the first that has it on, if most do; and that width."""
    widths = [len(record.cells) for record in records]
    if (width := _width(records)) == 1:
        return 0, 1
    rest = widths[widths.index(width) :]
    return (rest.count(width), width) if 2 * rest.count(width) > len(rest) else (0, 0)
