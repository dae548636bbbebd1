"""Binding a feed's fields to the columns of a CSV file's header, or refusing the header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from vaultflow.core.feeds import csv_second_header as second_header
from vaultflow.core.feeds.csv_layout import HeaderError, HeaderLine, find_layout
from vaultflow.core.feeds.csv_remedies import header_lines_line, option_line, source_name_line
from vaultflow.core.feeds.csv_syntax import Syntax, line_breaks
from vaultflow.core.feeds.csv_unknown_header import Candidate, Line
from vaultflow.core.model.feeds import Feed, Field
from vaultflow.core.model.sources import CsvSource
from vaultflow.core.model.types import Kind

_FIRST_ROWS = 20


@dataclass(frozen=True)
class CsvHeader:
    """How to read the rows of one file."""

    syntax: Syntax
    width: int
    # The column of each field that is used.
    columns: list[int]
    # The lines before the first row, and the header's own cells if there is one.
    lines: int
    names: list[str] | None
    # A sample of what rows look like.
    first_rows: list[list[str]]

    @property
    def is_padded(self) -> bool:
        """Whether a blank follows each delimiter of the header, and most of those of the rows."""
        if not self.names or not all(name[:1] == " " for name in self.names[1:]):
            return False
        values = [cell for row in self.first_rows for cell in row[1:] if cell]
        return 2 * sum(value[0] == " " for value in values) > len(values)


def bind_fields(head: str, feed: Feed, source: CsvSource, used: Sequence[str]) -> CsvHeader:
    """`head` is the start of the file, and `used` names the columns that are read."""
    every = [field.column for field in feed.fields]
    # Of several fields that read one column, the first stands for all.
    columns = [every.index(name) for name in used]
    best, above = find_layout(head, source, every)
    if best is None:
        if source.header_lines:
            raise HeaderError("finds no header: the file is empty", "Deliver it again.", 1)
        syntax = Syntax(source.delimiter, source.quote, source.escape)
        return CsvHeader(syntax, 1, columns, lines=0, names=None, first_rows=[])
    has_header = bool(source.header_lines) or best.fields_named == len(set(every))
    if has_header and source.bind == "name":
        columns = [_named_column(best, feed, position) for position in columns]
    else:
        _require_positions(best, feed, has_header=has_header)
    end = max(best.record.end, best.declared_end) if has_header else 0
    lines = line_breaks(best.text, end)
    if end > 0 and best.text[end - 1] not in "\r\n":  # The file ends with its header.
        lines += 1
    first_rows = best.rows_from(end, _FIRST_ROWS)
    if best.record.start >= best.declared_end:
        for title in above:
            _require_title(title, best, first_rows, feed)
    if has_header and source.bind == "name":
        _require_no_skipped_row(best, first_rows, feed)
    names = best.record.cells if has_header else None
    return CsvHeader(best.syntax, len(best.record.cells), columns, lines, names, first_rows)


def _named_column(header: HeaderLine, feed: Feed, position: int) -> int:
    field = feed.fields[position]
    if header.fields.count(position) > 1:
        problem = f"finds two columns named '{field.column}'"
        raise HeaderError(problem, "Rename or remove one.", header.line)
    if position in header.fields:
        return header.fields.index(position)
    cells = [cell.strip() for cell in header.record.cells]
    listed = ", ".join(f"'{cell[:80]}'" for cell in cells[:100]) + (", ..." if cells[100:] else "")
    by_position = option_line(feed, "bind", "position")
    if not header.fields_named:
        raise HeaderError(
            f"finds no header with the column '{field.column}': this line has {listed}",
            f"If the line is data, add the header, or {header_lines_line(feed, 0)}. If it is a "
            f"header with other names, in the order of the fields, {by_position}.",
            header.line,
        )
    pairs = zip(cells, header.fields, strict=True)
    spare = [cell for cell, named in pairs if cell and named is None]
    remedy = "Deliver the file with that column."
    if spare:
        likely = spare if len(spare) == 1 else get_close_matches(field.column, spare)
        renamed = source_name_line(feed, field, likely[0] if likely else "ITS NAME")
        remedy += f" If it was only renamed, {renamed}."
    in_place = all(named in (None, place) for place, named in enumerate(header.fields))
    if in_place and len(cells) == len(feed.fields):
        remedy += f" To ignore the names, and read the columns in the fields' order, {by_position}."
    problem = f"needs the column '{field.column}', which the header lacks: it has {listed}"
    raise HeaderError(problem, remedy, header.line)


def _require_positions(first: HeaderLine, feed: Feed, *, has_header: bool) -> None:
    cells = [cell.strip() for cell in first.record.cells]
    if len(cells) < len(feed.fields):
        problem = f"has {len(feed.fields)} fields, but finds {len(cells)} columns"
        raise HeaderError(problem, "Correct the file, or the feed's delimiter.", first.line)
    if not has_header or first.fields_named:
        return
    if len(cells) > 1 and not any(cells[1:]):
        remedy = f"If the header is the next line, {header_lines_line(feed, first.line + 1)}."
        raise HeaderError("finds a title where the header should be", remedy, first.line)
    if _holds_values(cells, feed.fields):
        remedy = f"Add the header, or {header_lines_line(feed, 0)}."
        raise HeaderError("finds no header: this line looks like data", remedy, first.line)


def _holds_values(cells: list[str], fields: Sequence[Field]) -> bool:
    """Columns may be named after years or days, or be numbered, but not after other numbers."""
    if cells in ([str(n + start) for n in range(len(cells))] for start in (0, 1)):
        return False
    for cell, field in zip(cells, fields, strict=False):
        if field.type.kind in (Kind.DATE, Kind.TIMESTAMP) and re.match(r"\d+[-./]\w", cell):
            return True
        if re.fullmatch(r"(?!(19|20)\d\d$)[-+]?\d+([.,]\d+)?", cell):
            return True
    return False


def _require_title(
    above: HeaderLine, header: HeaderLine, first_rows: list[list[str]], feed: Feed
) -> None:
    """A title is passed over, so it must be nothing that could be a row."""
    if above.fields_named > 1:
        raise HeaderError(second_header.PROBLEM, second_header.REMEDY, header.line)
    filled = _filled(above.record.cells)
    if len(filled) != len(header.record.cells):
        return
    # A spreadsheet pads `Printed on,Monday` to the table's width.
    like_a_row = sum(filled) > 1 and filled in map(_filled, first_rows)
    if like_a_row or 2 * sum(filled) > len(filled):
        raise HeaderError(
            f"finds a row above the header, which is in line {header.line}",
            "If the row is data, move the header to the top. If every file has such a title, "
            f"{header_lines_line(feed, header.line)}.",
            above.line,
        )


def _require_no_skipped_row(header: HeaderLine, first_rows: list[list[str]], feed: Feed) -> None:
    """A file may come without the title, or the line of units, that `header_lines` counts."""
    skipped = header.syntax.records(header.text[header.record.end : header.declared_end])
    rows = [record.cells for record in skipped if len(record.cells) == len(header.record.cells)]
    numberings = [[str(n + start) for n in range(len(header.record.cells))] for start in (0, 1)]
    rows = [row for row in rows if row not in numberings]
    lines = [Line([cell.strip() for cell in row], False) for row in (*rows, *first_rows)]
    candidates = (Candidate(lines, place) for place in range(len(rows)))
    if any(line.is_plainly_a_row for line in candidates):
        remedy = f"If the rows begin right below this line, {header_lines_line(feed, header.line)}."
        problem = "finds rows below the header, among the lines that are counted as header lines"
        raise HeaderError(problem, remedy, header.line)


def _filled(cells: list[str]) -> list[bool]:
    return [bool(cell.strip()) for cell in cells]
