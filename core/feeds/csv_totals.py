"""Telling a CSV file's lines of totals and subtotals from its rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, takewhile

import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.feeds.csv_header import CsvHeader
from vaultflow.core.feeds.csv_syntax import CsvRecord, Syntax, line_breaks

_WORDS = (
    r"(?:grand |sub-?|overall )?totals?|total (?:general|général|geral)|totale|totaal|totalt|totaux"
    r"|sum|summe|summa|suma|somme|gesamt(?:summe|ergebnis)?|insgesamt|average|razem|итого|всего"
    r"|合计|合計|总计|總計|합계"
)
_LABEL = re.compile(rf"\W*(?:{_WORDS})\W*(?:\(.*\))?", re.IGNORECASE)
_HAS_WORD = re.compile(rf"\b(?:{_WORDS})\b", re.IGNORECASE)
# With a sign, brackets, a percent sign or a currency around it.
_NUMBER = re.compile(r"(?:\W|[A-Z]{3} )*\d[\d.,'\u2019\s]*(?:\W|[A-Z]{3})*")
# How far from the end a line of totals is looked for, in characters.
_TAIL = 2**16

# A column's position and a decimal symbol. `1.234` is another number with each.
_Reading = tuple[int, str]
_Numbers = dict[_Reading, float]
# Reads the columns at some positions again, from the whole file, block by block.
Reread = Callable[[list[int]], Iterable[pa.Table]]


def find_totals(text: str, header: CsvHeader, reread: Reread) -> int | None:
    """Where a line of totals begins, if the file's last block ends in one."""
    for line in _last_lines(text, header.syntax):
        cells = [cell.strip() for cell in line.cells]
        if header.width > 1 and _is_totals(cells, header, reread):
            return line.start
        # A note such as "Printed on Monday" may stand below the totals.
        if not _is_note(cells):
            break
    return None


def hints_at_subtotals(head: str, header: CsvHeader) -> bool:
    """Whether a file's first block is worth the slow search for subtotals.

    Its ends are enough: the first group may be short, and the last one ends the file.
    """
    end = head[-_TAIL:].partition("\n")[2] if len(head) > _TAIL else ""
    for text in filter(_HAS_WORD.search, (head[:_TAIL], end)):
        rows = (list(map(str.strip, record.cells)) for record in header.syntax.records(text))
        if any(_is_labelled(cells, above) for above, cells in pairwise(rows)):
            return True
    return False


def find_subtotals(blocks: Iterable[tuple[str, int]], header: CsvHeader) -> Iterator[int]:
    """The number of each line that has a word such as Total and sums up the rows just above it.

    Any other text in it repeats the row above, as the name of its group does. The word alone
    is not enough here: in a list of ratings, `Average,3` is a row. Closing notes count too.
    """
    sums: _Numbers = {}
    # Where `sums` stood at the file's start and at each subtotal, for groups within groups.
    starts = [dict(sums)]
    above: list[str] = []
    # Lines such as `Printed on Monday,,` below the latest subtotal. No row has followed them.
    notes: list[int] | None = None
    for text, line in blocks:
        counted = 0
        for record in header.syntax.records(text):
            line, counted = line + line_breaks(text[counted : record.start]), record.start
            cells = [cell.strip() for cell in record.cells]
            numbers = dict(_readings(cells))
            if _is_labelled(cells, above) and any(
                _is_sum(sums.get(at, 0) - start.get(at, 0), number, cells, at)
                for start in reversed(starts)
                for at, number in _possible_sums(numbers, cells, above).items()
            ):
                starts.append(dict(sums))
                notes = []
                yield line
            elif notes is not None and _is_note(cells):
                notes.append(line)
            else:
                above, notes = cells, None
                for at, number in numbers.items():
                    sums[at] = sums.get(at, 0) + number
    yield from notes or ()


def _possible_sums(numbers: _Numbers, cells: list[str], above: list[str]) -> _Numbers:
    """Below `2024,tea,5`, only 12 in `2024,Total,12` may be a sum. In `2024,Total,5`, both may."""
    new = {at: number for at, number in numbers.items() if cells[at[0]] not in above}
    return new or numbers


def _is_note(cells: list[str]) -> bool:
    return not any(cells[1:]) and not _NUMBER.fullmatch(cells[0])


def _is_labelled(cells: list[str], above: list[str]) -> bool:
    """Whether its one new text has a word such as Total: `North,Total,12` below `North,tea,5`."""
    changed = (cell for cell, before in zip(cells, above, strict=False) if cell != before)
    texts = [cell for cell in changed if cell and not _NUMBER.fullmatch(cell)]
    # After a key of its own, as in `3,Total,30`, the word is a value.
    has_own_key = bool(above) and cells[0] != above[0] and _NUMBER.fullmatch(cells[0]) is not None
    return len(texts) == 1 and not has_own_key and _HAS_WORD.search(texts[0]) is not None


def _readings(cells: list[str]) -> Iterator[tuple[_Reading, float]]:
    """Each number under its position and a decimal symbol, of which both are tried."""
    for position, cell in enumerate(cells):
        if _NUMBER.fullmatch(cell):
            for decimal in ".,":
                plain = re.sub(rf"[^-\d{decimal}]", "", cell.replace("(", "-"))
                with suppress(ValueError):
                    yield (position, decimal), float(plain.replace(",", "."))


def _is_sum(total: float, number: float, cells: Sequence[str], at: _Reading) -> bool:
    """A spreadsheet adds up before it rounds, so the last digit may be off."""
    position, decimal = at
    decimals = len(re.sub(r"\D", "", cells[position].partition(decimal)[2]))
    allowed = 1.5 / 10**decimals if decimals else 0.5
    return number != 0 and abs(total - number) <= max(allowed, abs(number) / 10**12)


def _last_lines(text: str, syntax: Syntax) -> Iterator[CsvRecord]:
    """From the end upwards, as long as each is surely a whole record."""
    for line in reversed(list(re.compile(r"[^\r\n]+").finditer(text, max(len(text) - _TAIL, 0)))):
        is_cut = line.start() > 0 and text[line.start() - 1] not in "\r\n"
        if is_cut or (syntax.quote and line[0].count(syntax.quote) % 2):
            return
        for record in syntax.records(line[0]):
            yield CsvRecord(line.start(), line.end(), record.cells)


def _is_totals(cells: list[str], header: CsvHeader, reread: Reread) -> bool:
    first, *others = [position for position, cell in enumerate(cells) if cell]
    numbers = [position for position in (first, *others) if _NUMBER.fullmatch(cells[position])]
    has_text = not {*others} <= {*numbers}
    if _LABEL.fullmatch(cells[first]) and not has_text:
        return True
    if not numbers or len(cells) != header.width:
        return False
    if _HAS_WORD.search(cells[first]):  # With more text, Total may be a company.
        return _has_sum(cells, numbers, reread, addends=1)
    above = list(takewhile(lambda row: list(map(str.strip, row)) != cells, header.first_rows))
    if has_text or not above:
        return False
    has_gap = any(not cell and all(row[n].strip() for row in above) for n, cell in enumerate(cells))
    if first > 0:
        return has_gap and _has_sum(cells, numbers, reread, addends=1)
    if not _has_digit(cells[0]) and all(_has_digit(row[0]) for row in above):
        return _has_sum(cells, numbers, reread, addends=2)  # A word, under keys such as C1 and C2.
    # The first cell may be a key, as in `3,,30`, and two rows can add up by chance.
    return has_gap and _has_sum(cells, numbers, reread, addends=3)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _has_sum(cells: Sequence[str], positions: list[int], reread: Reread, *, addends: int) -> bool:
    """Whether a cell is the sum of at least so many other values of its column."""
    # Unused columns have no declared format, so each decimal symbol is tried.
    readings = [(position, decimal) for position in positions for decimal in ".,"]
    sums, counts = dict.fromkeys(readings, 0.0), dict.fromkeys(readings, 0)
    for rows in reread(positions):
        for position, decimal in readings:
            values = _values(rows[str(position)], decimal)
            sums[position, decimal] += pc.sum(values).as_py() or 0
            counts[position, decimal] += pc.sum(pc.not_equal(values, 0)).as_py() or 0
    for at in readings:
        position, decimal = at
        number = _values(pa.array([cells[position]]), decimal)[0].as_py() or 0
        # The column's sum and count include the cell itself.
        if counts[at] > addends and _is_sum(sums[at] - number, number, cells, at):
            return True
    return False


def _values(texts: pa.Array, decimal: str) -> pa.Array:
    """NULL for what is no number."""
    signed = pc.replace_substring(texts, "(", "-")
    digits = pc.replace_substring_regex(signed, rf"[^-\d{decimal}]", "")
    plain = pc.replace_substring(digits, ",", ".")
    is_number = pc.match_substring_regex(plain, r"^-?\d*\.?\d+$")
    return pc.if_else(is_number, plain, None).cast(pa.float64())
