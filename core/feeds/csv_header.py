"""Finding a CSV file's header by the feed's field names, and binding the fields to columns."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from vaultflow.core.feeds.csv_syntax import Record, Syntax, line_breaks
from vaultflow.core.model.base import choices
from vaultflow.core.model.feeds import Field
from vaultflow.core.model.sources import CsvSource

MAX_TITLE_ROWS = 50
_USUAL_DELIMITERS = ",;\t|"


class HeaderError(Exception):
    def __init__(self, problem: str, remedy: str, line: int) -> None:
        self.problem, self.remedy, self.line = problem, remedy, line


@dataclass(frozen=True)
class Header:
    syntax: Syntax
    width: int
    # The column of each field that is used.
    columns: list[int]
    # The lines before the first row, and the header's own cells if it has the fields' names.
    lines: int
    names: list[str] | None


@dataclass(frozen=True)
class _Candidate:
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


def find_header(head: str, source: CsvSource, fields: Sequence[Field], used: list[int]) -> Header:
    """`head` is the start of the file, and `used` holds positions in `fields`."""
    candidates = _candidates(head, source, fields)
    if not candidates:
        if source.header_lines:
            raise HeaderError("finds no header: the file is empty", "Deliver it again.", 1)
        return Header(Syntax(source.delimiter, source.quote, source.escape), 1, used, 0, None)
    # One word may be a coincidence, unless it stands where the header should be.
    enough = min(2, len(fields)) if source.header_lines else len(fields)
    best = max(candidates, key=lambda found: (found.known, found.is_declared))
    if best.known < enough or (not source.header_lines and best.record.start):
        best = next((found for found in candidates if found.is_declared), candidates[-1])
    if _is_spaced(best):
        return find_header(head, source.but(delimiter=f"{best.syntax.written} "), fields, used)
    has_header = bool(source.header_lines) or best.known == len(fields)
    line = line_breaks(best.text, best.record.start) + 1
    if has_header and set(used) <= set(best.fields):
        for field in used:
            if best.fields.count(field) > 1:
                problem = f"finds two columns named '{fields[field].column}'"
                raise HeaderError(problem, "Rename or remove one.", line)
        columns = [best.fields.index(field) for field in used]
    else:
        _require_positions(best, fields, used, line, has_header=has_header)
        columns = used
    end = max(best.record.end, best.declared_end) if has_header else 0
    lines = line_breaks(best.text, end) + (end > 0 and best.text[end - 1] not in "\r\n")
    names = best.record.cells if has_header and best.known > 1 else None
    return Header(best.syntax, len(best.record.cells), columns, lines, names)


def _candidates(head: str, source: CsvSource, fields: Sequence[Field]) -> list[_Candidate]:
    """Rows that may be the header, up to the first that names every field."""
    key = _name_key(fields)
    by_name = {key(f.name): n for n, f in enumerate(fields)}
    by_name |= {key(f.column): n for n, f in enumerate(fields)}
    others = _USUAL_DELIMITERS if len(fields) > 1 else ""
    found = []
    for delimiter in dict.fromkeys([source.delimiter, *others]):
        syntax = Syntax(delimiter, source.quote, source.escape)
        text = syntax.simplified(head)
        lines = re.match(rf"(?:[^\r\n]*(?:\r\n?|\n|\Z)){{0,{source.header_lines}}}", text)
        declared_end = lines.end() if lines else 0
        records = list(islice(syntax.records(text), MAX_TITLE_ROWS + source.header_lines))
        within = [record for record in records if record.start < declared_end] or records[:1]
        for record in records:
            named = [by_name.get(key(cell)) for cell in record.cells]
            is_declared = delimiter == source.delimiter and record is within[-1]
            found.append(_Candidate(syntax, text, record, named, is_declared, declared_end))
            if found[-1].known == len(fields):
                return found
    return found


def _is_spaced(header: _Candidate) -> bool:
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


def _require_positions(
    found: _Candidate, fields: Sequence[Field], used: list[int], line: int, *, has_header: bool
) -> None:
    cells = found.record.cells
    if not has_header:
        if len(cells) < len(fields):
            problem = f"has {len(fields)} fields, but finds {len(cells)} columns"
            raise HeaderError(problem, "Correct the file, or the feed's delimiter.", line)
        return
    missing = next(fields[field].column for field in used if field not in found.fields)
    problem = f"needs the column '{missing}', which the header lacks"
    remedy = choices(missing, [cell[:50] for cell in cells], "columns")
    if not found.known and any(re.fullmatch(r"[-+\d.,:/ ]*\d", cell) for cell in cells):
        remedy = "This line looks like data. Add the header, or set headerPresent to false."
        raise HeaderError(problem, remedy, line)
    if len(cells) < len(fields) or not all(cells[field].strip() for field in used):
        raise HeaderError(problem, remedy, line)
    for position, field in enumerate(found.fields):
        if field not in (None, position):
            problem += f", and its column '{cells[position]}' is not in the place of that field"
            raise HeaderError(problem, remedy, line)
