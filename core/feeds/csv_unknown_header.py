"""Telling a header from titles and rows, where no feed says yet what the columns are called.

Only the look of the cells can tell. In a column of `C1` and `C2`, `C7` is a value and `no` a name.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

MAX_TITLE_ROWS = 50
# How many lines are compared with a line, and how many may stand between a title and the header.
_COMPARED, _MAX_DETAILS = 40, 15
_NUMBER_OR_DATE = re.compile(r"[-+\d.,:/T ]*\dZ?")
_PERIOD = re.compile(r"(19|20)\d\d([-/.]\d\d?){0,2}( 00:00:00)?|\d\d?[-/.]\d\d?[-/.](19|20)?\d\d")
_USUAL_NAME = re.compile(r"(?i:(.*[\W_])?(id|no|nr|code|key|name|date|number))\.?|.*[a-z]I[dD]")
_NO_VALUE = re.compile(r"#?n/?a|nan|null|none|\\n|[-?.]", re.IGNORECASE)


class Line(NamedTuple):
    """A record that is not blank, with trimmed cells."""

    cells: list[str]
    is_after_blank: bool

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Candidate:
    """A line, and what the lines below it say of it. All of them have one width."""

    def __init__(self, lines: Sequence[Line], place: int) -> None:
        self.place, self.line = place, lines[place]
        following = lines[place + 1 : place + 1 + _COMPARED]
        below = [line.cells for line in following if line.cells != self.line.cells]
        # Each cell, with the values below it.
        self._columns = [
            (cell, [row[n] for row in below if row[n] and not _NO_VALUE.fullmatch(row[n])])
            for n, cell in enumerate(self.line.cells)
        ]

    @property
    def gaps(self) -> int:
        """How many columns with values it leaves without a name."""
        return sum(not cell and bool(values) for cell, values in self._columns)

    @property
    def is_comment(self) -> bool:
        first = self.line.cells[0]
        return (first.startswith(("#", "//")) and " " in first) or first.endswith(":")

    @property
    def has_usual_name(self) -> bool:
        # Further right, `no` is as likely the answer to a question.
        first, *others = self.line.cells
        cells = [first, *(cell for cell in others if cell.lower() != "no")]
        return not self.is_comment and any(map(_USUAL_NAME.fullmatch, cells))

    @cached_property
    def stands_out(self) -> bool:
        """Whether it has words or years above columns of numbers, dates or codes."""
        return (self.has_words_over_digits or len(self.periods) > 1) and not self.is_like_a_row

    @property
    def has_words_over_digits(self) -> bool:
        over_digits = (cell for cell, values in self._columns if cell and _have_digits(values))
        return not all(map(_has_digit, over_digits))

    @property
    def is_plainly_a_row(self) -> bool:
        """As `C1,Ann,5` is above `C2,Bo,7`. `Unit,1000` above `Ann,7` may be a line of units."""
        filled = [(c, values) for c, values in self._columns if c and not _NO_VALUE.fullmatch(c)]
        for cell, values in filled:
            is_word_among_words = not _has_digit(cell) and not _have_digits(values)
            if values and not is_word_among_words and _shape(cell) not in map(_shape, values):
                return False
        first, below_first = self._columns[0]
        has_key = _has_digit(first) and bool(below_first)
        return has_key or any(cell[0].isalpha() and cell in values for cell, values in filled)

    @cached_property
    def is_like_a_row(self) -> bool:
        numbers = [cell for cell in self.line.cells if _NUMBER_OR_DATE.fullmatch(cell)]
        if numbers and not self._may_name_columns(numbers):
            return True
        words = [(cell, values) for cell, values in self._columns if cell and cell not in numbers]
        if 2 * sum(cell in values for cell, values in words) > len(self.line.cells) > 1:
            return True
        over_digits = [(cell, values) for cell, values in words if _have_digits(values)]
        if any(_USUAL_NAME.fullmatch(cell) and not _has_digit(cell) for cell, _ in over_digits):
            return False
        return any(
            _NO_VALUE.fullmatch(cell) or (_has_digit(cell) and _shape(cell) in map(_shape, values))
            for cell, values in over_digits
        )

    @property
    def is_surely_names(self) -> bool:
        """In `carrier,name` above `AA,American Airlines`, the lower case shows it too."""
        is_lower = all(re.fullmatch(r"[a-z]\w*", cell) for cell in self.line.filled)
        has_capitals = any(
            values and not any(map(str.islower, values)) for _, values in self._columns
        )
        return self.stands_out or self.has_usual_name or (is_lower and has_capitals)

    @property
    def is_units(self) -> bool:
        """As `,,EUR` is: it has only words, only above numbers, and no first cell."""
        filled = [(cell, values) for cell, values in self._columns if cell]
        # A dash stands for no unit.
        is_dashes = all(cell == "-" for cell, _ in filled)
        if self.line.cells[0] or (self.is_like_a_row and not is_dashes):
            return False
        return all(_have_digits(values) for _, values in filled)

    @cached_property
    def periods(self) -> list[str]:
        """Its years, months and days, above values that are none."""
        return [
            cell
            for cell, values in self._columns
            if _PERIOD.fullmatch(cell) and not (values and all(map(_PERIOD.fullmatch, values)))
        ]

    def _may_name_columns(self, numbers: list[str]) -> bool:
        """Years and days may. One day alone, or 1, 2, 3, needs a name such as `id` beside it."""
        if numbers == self.periods and len(set(numbers)) == len(numbers):
            return len(numbers) > 1 or numbers[0].isdigit() or self.has_usual_name
        counts_up = any(
            numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1)
        )
        return counts_up and len(numbers) > 1 and self.has_usual_name


def choose_header(lines: Sequence[Line]) -> Candidate | None:
    """The first line of names, unless a later one shows that to be a title."""
    best, has_rows_above = None, False
    for place in range(min(len(lines), MAX_TITLE_ROWS + 1)):
        if best and place > best.place + _MAX_DETAILS:
            break
        candidate = Candidate(lines, place)
        if len(candidate.line.filled) < candidate.gaps or _is_one_title_cell(candidate):
            continue
        if candidate.is_like_a_row:
            has_rows_above = has_rows_above or best is not None or not candidate.gaps
        elif has_rows_above:
            # Those may have been details of the export, as `Rows,12` is.
            is_sure = candidate.stands_out and candidate.has_usual_name
            if is_sure and not (best and best.has_usual_name):
                return candidate
        elif best is None or _is_title(best, candidate):
            best = candidate
    return best


def _is_one_title_cell(candidate: Candidate) -> bool:
    """`Sales,` above two columns. `,amount` is the header that pandas writes."""
    return candidate.gaps > 0 and not any(candidate.line.cells[1:])


def _is_title(first: Candidate, later: Candidate) -> bool:
    if later.gaps > first.gaps:
        return False
    is_set_apart = later.line.is_after_blank or later.gaps < first.gaps
    if first.is_comment:
        return later.stands_out or later.has_usual_name or is_set_apart or later.is_comment
    if first.has_usual_name != later.has_usual_name:
        return later.has_usual_name and (later.stands_out or is_set_apart)
    # `Date,2024-01-31` may be a table's header, but not above another.
    return later.stands_out and (is_set_apart or len(first.periods) == 1)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _have_digits(values: list[str]) -> bool:
    return 2 * sum(map(_has_digit, values)) > len(values)


def _shape(text: str) -> str:
    return re.sub(r"\d+([.,]\d+)*", "9", text)
