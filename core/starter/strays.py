"""What stands beside or below a table, and is no part of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from vaultflow.core.feeds.csv_layout import HeaderLine
from vaultflow.core.feeds.csv_syntax import line_breaks
from vaultflow.core.feeds.workbooks import SheetRow
from vaultflow.core.starter.spellings import MARKERS


@dataclass
class Strays:
    # The columns, counted from 1, that have a value but no name.
    unnamed: set[int] = field(default_factory=set)
    # The first line that looks like the header of another table.
    second_header: int | None = None


def find_strays(names: list[str], rows: Iterable[tuple[SheetRow, bool]]) -> Strays:
    """Each row below the header comes with whether an empty line stands above it."""
    named = {n for n, name in enumerate(names) if name.strip()}
    strays, above = Strays(), dict[int, str]()
    is_apart, suspect = False, None
    for row, is_after_blank in rows:
        filled = {n: text for n, cell in enumerate(row.cells) if (text := (cell or "").strip())}
        strays.unnamed.update(n + 1 for n in filled.keys() - named)
        # Without a row below it, it is a closing note.
        strays.second_header = strays.second_header or suspect
        is_apart = is_apart or is_after_blank
        if len(filled) > 1:  # A lone cell may be the second table's title.
            if is_apart and _has_words_for_digits(filled, above):
                suspect = row.number
            above, is_apart = filled, False
    return strays


def rows_of_sheet(rows: Iterable[SheetRow], header: HeaderLine) -> Iterator[tuple[SheetRow, bool]]:
    first = last = header.line
    for row in rows:
        if row.number > first:
            yield row, row.number > last + 1
            last = row.number


def rows_of_head(header: HeaderLine) -> Iterator[tuple[SheetRow, bool]]:
    """Of the start of a CSV file."""
    text, start, end = header.text[header.record.end :], 0, 0
    line = line_breaks(header.text, header.record.end) + 1
    for record in header.syntax.records(text):
        line += line_breaks(text[start : record.start])
        if len(record.cells) == len(header.record.cells):
            yield SheetRow(line, list(record.cells)), record.start > end
        start, end = record.start, record.end


def _has_words_for_digits(filled: dict[int, str], above: dict[int, str]) -> bool:
    """As `code,label` has below `2,3`. `Q1` may be a name too, but a number is none."""
    if any(not cell[0].isalpha() or cell in MARKERS for cell in filled.values()):
        return False
    return any(_has_digit(above.get(n, "")) and not _has_digit(cell) for n, cell in filled.items())


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
