"""Finding a CSV file's delimiter and its header line, under any title lines.

The header is the line that names most of a feed's fields, and the delimiter is what splits it so.
With the fields `id` and `day`, that is line 2 and `;` here:

    Sales, by day
    id;day
    1;2024-01-31
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from vaultflow.core.feeds.csv_syntax import CsvRecord, Syntax, line_breaks
from vaultflow.core.feeds.csv_unknown_header import MAX_TITLE_ROWS, Candidate, Line, choose_header
from vaultflow.core.model.base import repeated
from vaultflow.core.model.sources import CsvSource

SAMPLE_ROWS = 200
_USUAL_DELIMITERS = ",;\t|"


class HeaderError(Exception):
    def __init__(self, problem: str, remedy: str, line: int) -> None:
        self.problem, self.remedy, self.line = problem, remedy, line


@dataclass(frozen=True)
class HeaderLine:
    """A line that may be the header, as one delimiter splits it."""

    syntax: Syntax
    text: str
    record: CsvRecord
    # For each cell, the position of the field that it names.
    fields: list[int | None]
    # Whether the feed's own `delimiter` and `header_lines` point at this line.
    is_declared: bool
    # Where the declared header lines end.
    declared_end: int

    @property
    def fields_named(self) -> int:
        return len(set(self.fields) - {None})

    @property
    def line(self) -> int:
        return line_breaks(self.text, self.record.start) + 1

    def rows_from(self, start: int, count: int) -> list[list[str]]:
        """Of the next records, those that are as wide as this line."""
        records = islice(self.syntax.records(self.text[start:]), count)
        return [row.cells for row in records if len(row.cells) == len(self.record.cells)]


@dataclass(frozen=True)
class Suggestion:
    """The header of a file that has no feed yet."""

    header: HeaderLine
    # Whether its cells differ from the rows' in more than their place.
    is_sure: bool
    # The next line's number, if that holds units, and if it is a row with words for its numbers.
    units_line: int | None
    wordy_line: int | None
    # Whether that row has years or days there, and no words.
    has_periods: bool = False


def find_layout(
    head: str, source: CsvSource, names: Sequence[str]
) -> tuple[HeaderLine | None, list[HeaderLine]]:
    """The line that has most of the names, or else the declared one; and the lines above it."""
    candidates = _candidates(head, source, names)
    if not candidates:
        return None, []
    every = len(set(names))
    # One word may be a coincidence, unless it stands where the header should be.
    enough = min(2, every) if source.header_lines else every
    best = max(candidates, key=lambda found: (found.fields_named, found.is_declared))
    if best.fields_named < enough or (not source.header_lines and best.record.start):
        best = next((found for found in candidates if found.is_declared), candidates[-1])
    if _is_spaced(best):
        return find_layout(head, source.but(delimiter=f"{best.syntax.written} "), names)
    alike = (other for other in candidates if other.syntax is best.syntax)
    return best, [other for other in alike if other.record.start < best.record.start]


def suggest_layout(head: str, source: CsvSource) -> Suggestion:
    """For a new feed. The delimiter gives most rows one width, and their look tells the header."""
    samples = _samples(head, source, _USUAL_DELIMITERS, SAMPLE_ROWS)
    syntax, text, records = max(samples, key=lambda sample: _regularity(sample[2]))
    if not records:
        raise HeaderError("the file is empty", "Remove it, or add its header.", 1)
    rows, lines = _table(records)
    width = len(rows[0].cells) if rows else 1

    def line_of(record: CsvRecord) -> int:
        return line_breaks(text, record.start) + 1

    chosen = choose_header(lines)
    first = rows[chosen.place if chosen else 0] if rows else records[0]
    above = next((record for record in records if record.end == first.start), None)
    if above and not (chosen and chosen.is_surely_names) and _is_misfit_header(above, first):
        raise HeaderError(
            f"the header has {len(above.cells)} columns, and the rows below it have {width}",
            f"Give each line as many, also where it ends in {syntax.written!r}. If this line is a "
            "title, remove it.",
            line_of(above),
        )
    if chosen is None:
        raise HeaderError(
            "the file has no header: this line holds values, or too few names",
            "Start the file with a line that names each column, in words.",
            line_of(first),
        )
    if twice := repeated(chosen.line.filled):
        raise HeaderError(f"two columns are named '{twice[0]}'", "Rename one.", line_of(first))
    header, _ = find_layout(head, source.but(delimiter=syntax.written), chosen.line.filled)
    assert header is not None
    if chosen.place + 1 == len(lines):
        return Suggestion(header, chosen.is_surely_names, None, None)
    below, line = Candidate(lines, chosen.place + 1), line_of(rows[chosen.place + 1])
    if below.is_units:
        return Suggestion(header, chosen.is_surely_names, line, None)
    wordy_line, has_periods = line if below.stands_out else None, not below.has_words_over_digits
    return Suggestion(header, chosen.is_surely_names, None, wordy_line, has_periods)


def _table(records: list[CsvRecord]) -> tuple[list[CsvRecord], list[Line]]:
    """The records that have the table's width, also as lines."""
    apart = [later for above, later in pairwise(records) if later.start > above.end]
    if len(apart) + 1 == len(records) > 3:  # Every line is followed by an empty one.
        apart = []
    width = _width(records) if _regularity(records)[0] else 1
    # Details such as `Author,Finance` may outnumber the rows of a short table below them.
    last = records[records.index(apart[-1]) :] if apart else []
    if width == 2 and len(last) > 1 and {len(row.cells) for row in last} == {_width(last)}:
        width = _width(last)
    rows = [record for record in records if len(record.cells) == width]
    return rows, [Line([cell.strip() for cell in row.cells], row in apart) for row in rows]


def _is_misfit_header(above: CsvRecord, row: CsvRecord) -> bool:
    """As `id,name` is above `1,Ann,`. Prose, as in `Sales, by day`, is a title."""
    names = [cell for cell in above.cells if cell.strip()]
    is_prose = all(cell[:1] == " " for cell in names[1:])
    values = sum(bool(cell.strip()) for cell in row.cells)
    return len(above.cells) != len(row.cells) and not is_prose and len(names) >= values - 1


def _samples(
    head: str, source: CsvSource, delimiters: Iterable[str], rows: int
) -> Iterator[tuple[Syntax, str, list[CsvRecord]]]:
    """For each delimiter: its syntax, the simplified text, and its first records."""
    for delimiter in dict.fromkeys(delimiters):
        syntax = Syntax(delimiter, source.quote, source.escape)
        text = syntax.simplified(head)
        yield syntax, text, list(islice(syntax.records(text), rows))


def _candidates(head: str, source: CsvSource, names: Sequence[str]) -> list[HeaderLine]:
    """Rows that may be the header, up to the first that names every field."""
    key = _name_key(names)
    by_name = {key(name): n for n, name in reversed(list(enumerate(names)))}
    others = _USUAL_DELIMITERS if len(names) > 1 else ""
    found, rows = [], MAX_TITLE_ROWS + source.header_lines
    for syntax, text, records in _samples(head, source, [source.delimiter, *others], rows):
        lines = re.match(rf"(?:[^\r\n]*(?:\r\n?|\n|\Z)){{0,{source.header_lines}}}", text)
        declared_end = lines.end() if lines else 0
        within = [record for record in records if record.start < declared_end] or records[:1]
        for record in records:
            named = [by_name.get(key(cell)) for cell in record.cells]
            is_declared = syntax.written == source.delimiter and record is within[-1]
            found.append(HeaderLine(syntax, text, record, named, is_declared, declared_end))
            if found[-1].fields_named == len(by_name):
                return found
    return found


def _is_spaced(header: HeaderLine) -> bool:
    """Whether a space follows every delimiter, of the header and of the rows: `a, b`."""
    syntax, cells = header.syntax, header.record.cells
    if header.fields_named < 2 or syntax.meanings or not all(cell[:1] == " " for cell in cells[1:]):
        return False
    spaced = Syntax(f"{syntax.written} ", syntax.quote, "")
    rows = list(islice(spaced.records(spaced.simplified(header.text[header.record.end :])), 1000))
    # In `8,"Bo, Jr"` the blank is the value's own.
    if syntax.quote and any(syntax.written + syntax.quote in c for row in rows for c in row.cells):
        return False
    # The last row may be cut short, where the head of the file ends.
    return all(len(row.cells) == len(cells) for row in rows[:-1] or rows)


def _name_key(names: Sequence[str]) -> Callable[[str], str]:
    """Case and spacing do not count, unless only they tell two fields apart."""

    def loose(name: str) -> str:
        return re.sub(r"[\s_\-\"]", "", unicodedata.normalize("NFKC", name).casefold())

    distinct = len(set(map(loose, names))) == len(set(names))
    return loose if distinct else lambda name: name.strip().casefold()


def _width(records: list[CsvRecord]) -> int:
    """The most common one of more than one column; of two as common, the later."""
    widths = Counter(len(record.cells) for record in reversed(records) if len(record.cells) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def _regularity(records: list[CsvRecord]) -> tuple[int, int]:
    """How many rows have one width, from the first that has it on, if most do; and that width."""
    widths = [len(record.cells) for record in records]
    if (width := _width(records)) == 1:
        return 0, 1
    rest = widths[widths.index(width) :]
    return (rest.count(width), width) if 2 * rest.count(width) > len(rest) else (0, 0)
