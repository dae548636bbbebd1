"""The syntax of delimited text: where records end, and where a quote is out of place.

Arrow parses the rows. It cannot tell a line, and lets an unclosed quote swallow the rows after
it, so this does both.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Noncharacters, which stand for what Arrow must not take for syntax.
_STAND_INS = "\ufdd0\ufdd1\ufdd2\ufdd3"
_UNIT_SEPARATOR = "\x1f"


class CsvRecord(NamedTuple):
    start: int
    end: int
    cells: list[str]


class Syntax:
    """All but `simplified` work on simplified text: no escapes, and a delimiter of one byte."""

    def __init__(self, delimiter: str, quote: str, escape: str) -> None:
        self.written, self.quote = delimiter, quote
        self.delimiter = delimiter if len(delimiter.encode()) == 1 else _UNIT_SEPARATOR
        self._swaps: list[tuple[str, str]] = []
        # What each stand-in means inside a value.
        self.meanings: dict[str, str] = {}
        if escape and escape != quote:
            for meaning, stand_in in zip((escape, quote, delimiter), _STAND_INS, strict=False):
                if meaning:
                    self._swaps.append((escape + meaning, stand_in))
                self.meanings[stand_in] = meaning
        if self.delimiter != delimiter:
            self._swaps += [(_UNIT_SEPARATOR, _STAND_INS[3]), (delimiter, _UNIT_SEPARATOR)]
            self.meanings |= {_UNIT_SEPARATOR: delimiter, _STAND_INS[3]: _UNIT_SEPARATOR}
        ends, q = rf"{re.escape(self.delimiter)}\r\n", re.escape(quote or "\0")
        inside = f"[^{q}]*+(?:{q}{q}[^{q}]*+)*+"
        quoted = f"(?<![^{ends}]){q}{inside}{q}(?![^{ends}])"
        self._well_quoted = re.compile(f"[^{q}]*+(?:(?:{quoted}|(?<=[^{ends}]){q})[^{q}]*+)*+")
        self._open = re.compile(rf"{q}{inside}\Z")
        self._cell = re.compile(rf"(?:{q}({inside}){q})?([^{ends}]*)(\r\n|[{ends}]|\Z)")

    def simplified(self, text: str) -> str:
        for written, stand_in in self._swaps:
            text = text.replace(written, stand_in)
        return text

    def forbidden(self, text: str) -> int:
        """Where written text has a character that cannot be carried, or -1."""
        found = map(text.find, "\0" + _STAND_INS if self.meanings else "\0")
        return min((position for position in found if position >= 0), default=-1)

    def bad_quote(self, text: str, start: int) -> int | None:
        """Where the first quoted value begins that does not end at a delimiter or a line end."""
        if not self.quote or (start := text.find(self.quote, start)) < 0:
            return None
        well_quoted = self._well_quoted.match(text, start)
        assert well_quoted is not None
        return well_quoted.end() if well_quoted.end() < len(text) else None

    def may_close_later(self, text: str, quote_at: int) -> bool:
        return self._open.match(text, quote_at) is not None

    def is_blank(self, line: str) -> bool:
        return not line.strip(f" \t\r\n{self.delimiter}{self.quote}")

    def records(self, text: str) -> Iterator[CsvRecord]:
        """The records that are not blank. Slow: for a header, and for placing an error."""
        position = 0
        while position < len(text):
            start, cells, ending = position, [], self.delimiter
            while ending == self.delimiter:
                cell = self._cell.match(text, position)
                assert cell is not None
                cells.append((cell[1] or "").replace(self.quote * 2, self.quote) + cell[2])
                position, ending = cell.end(), cell[3]
            if any(cell.strip() for cell in cells):
                yield CsvRecord(start, position, cells)


def line_breaks(text: str, end: int | None = None) -> int:
    feeds = text.count("\n", 0, end)
    return feeds + text.count("\r", 0, end) - text.count("\r\n", 0, end) if "\r" in text else feeds
