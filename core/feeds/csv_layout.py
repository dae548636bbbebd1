"""Finding a CSV file's delimiter and its header line, under any title lines.

A feed's field names tell both. `init` has no names yet, and goes by the shape of the rows.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from vaultflow.core.feeds.csv_syntax import Record, Syntax, line_breaks
from vaultflow.core.model.base import repeated
from vaultflow.core.model.feeds import Field
from vaultflow.core.model.sources import CsvSource

_MAX_TITLE_ROWS, _SAMPLE_ROWS = 50, 200
_USUAL_DELIMITERS = ",;\t|"
_VALUE = re.compile(r"[-+\d.,:/T ]*\dZ?")


class HeaderError(Exception):
    def __init__(self, problem: str, remedy: str, line: int) -> None:
        self.problem, self.remedy, self.line = problem, remedy, line


@dataclass(frozen=True)
class HeaderLine:
    """A line that may be the header, as one delimiter splits it."""

    syntax: Syntax
    text: str
    record: Record
    # For each cell, the field that it names.
    fields: list[int | None]
    is_declared: bool
    # Where the declared header lines end.
    declared_end: int

    @property
    def known(self) -> int:
        return len(set(self.fields) - {None})

    @property
    def line(self) -> int:
        return line_breaks(self.text, self.record.start) + 1


def find_layout(
    head: str, source: CsvSource, fields: Sequence[Field]
) -> tuple[HeaderLine | None, list[HeaderLine]]:
    """The line that names most fields, or else the declared one; and the lines above it."""
    candidates = _candidates(head, source, fields)
    if not candidates:
        return None, []
    every = len({field.column for field in fields})
    # One word may be a coincidence, unless it stands where the header should be.
    enough = min(2, every) if source.header_lines else every
    best = max(candidates, key=lambda found: (found.known, found.is_declared))
    if best.known < enough or (not source.header_lines and best.record.start):
        best = next((found for found in candidates if found.is_declared), candidates[-1])
    if _is_spaced(best):
        return find_layout(head, source.but(delimiter=f"{best.syntax.written} "), fields)
    alike = (other for other in candidates if other.syntax is best.syntax)
    return best, [other for other in alike if other.record.start < best.record.start]


def guess_layout(head: str, source: CsvSource) -> tuple[str, list[str]]:
    """The delimiter, and each column's name. A column that has values but no name has ""."""
    samples = _samples(head, source, _USUAL_DELIMITERS, _SAMPLE_ROWS)
    syntax, _, records = max(samples, key=lambda sample: _regularity(sample[2]))
    if not records:
        raise HeaderError("the file is empty", "Remove it, or add its header.", 1)
    width = _width(records) if _regularity(records)[0] else 1
    rows = [record for record in records if len(record.cells) == width]
    used = [n for n in range(width) if any(row.cells[n].strip() for row in rows)]
    first = next(iter(rows), records[0])
    for row in rows[:_MAX_TITLE_ROWS]:
        filled = [cell for n in used if (cell := row.cells[n].strip())]
        if 2 * len(filled) <= len(used):
            continue
        if not any(map(_VALUE.fullmatch, filled)):
            for name in repeated(filled):
                line = line_breaks(head, row.start) + 1
                raise HeaderError(f"two columns are named '{name}'", "Rename one.", line)
            return syntax.written, [row.cells[n].strip() for n in used]
        first = row
        if len(filled) == len(used):
            break
    raise HeaderError(
        "the file has no header: this line holds numbers or dates, or too few names",
        "Start the file with a line that names each column, in words.",
        line_breaks(head, first.start) + 1,
    )


def _samples(
    head: str, source: CsvSource, delimiters: Iterable[str], rows: int
) -> Iterator[tuple[Syntax, str, list[Record]]]:
    """For each delimiter: its syntax, the simplified text, and its first records."""
    for delimiter in dict.fromkeys(delimiters):
        syntax = Syntax(delimiter, source.quote, source.escape)
        text = syntax.simplified(head)
        yield syntax, text, list(islice(syntax.records(text), rows))


def _candidates(head: str, source: CsvSource, fields: Sequence[Field]) -> list[HeaderLine]:
    """Rows that may be the header, up to the first that names every field."""
    key = _name_key(fields)
    by_name = {key(field.column): n for n, field in reversed(list(enumerate(fields)))}
    others = _USUAL_DELIMITERS if len(fields) > 1 else ""
    found, rows = [], _MAX_TITLE_ROWS + source.header_lines
    for syntax, text, records in _samples(head, source, [source.delimiter, *others], rows):
        lines = re.match(rf"(?:[^\r\n]*(?:\r\n?|\n|\Z)){{0,{source.header_lines}}}", text)
        declared_end = lines.end() if lines else 0
        within = [record for record in records if record.start < declared_end] or records[:1]
        for record in records:
            named = [by_name.get(key(cell)) for cell in record.cells]
            is_declared = syntax.written == source.delimiter and record is within[-1]
            found.append(HeaderLine(syntax, text, record, named, is_declared, declared_end))
            if found[-1].known == len(by_name):
                return found
    return found


def _is_spaced(header: HeaderLine) -> bool:
    """Whether a space follows every delimiter, of the header and of the rows: `a, b`."""
    syntax, cells = header.syntax, header.record.cells
    if header.known < 2 or syntax.meanings or not all(cell[:1] == " " for cell in cells[1:]):
        return False
    spaced = Syntax(f"{syntax.written} ", syntax.quote, "")
    rows = list(islice(spaced.records(spaced.simplified(header.text[header.record.end :])), 1000))
    # In `8,"Bo, Jr"` the blank is the value's own.
    if syntax.quote and any(syntax.written + syntax.quote in c for row in rows for c in row.cells):
        return False
    # The last row may be cut short, where the head of the file ends.
    return all(len(row.cells) == len(cells) for row in rows[:-1] or rows)


def _name_key(fields: Sequence[Field]) -> Callable[[str], str]:
    """Case and spacing do not count, unless only they tell two fields apart."""

    def loose(name: str) -> str:
        return re.sub(r"[\s_\-\"]", "", unicodedata.normalize("NFKC", name).casefold())

    distinct = len({loose(field.column) for field in fields}) == len({f.column for f in fields})
    return loose if distinct else lambda name: name.strip().casefold()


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
