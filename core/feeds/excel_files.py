"""Excel workbooks. A sheet's header and totals are found as in the CSV file that it would be."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
from openpyxl.utils import get_column_letter

from vaultflow.core.feeds import csv_second_header as second_header
from vaultflow.core.feeds.cell_files import CellReader
from vaultflow.core.feeds.cells import cells_of, text_of
from vaultflow.core.feeds.csv_header import CsvHeader, bind_fields
from vaultflow.core.feeds.csv_layout import HeaderError, find_layout, suggest_layout
from vaultflow.core.feeds.csv_remedies import option_line, totals_remedy
from vaultflow.core.feeds.csv_syntax import line_breaks
from vaultflow.core.feeds.csv_totals import find_subtotals, find_totals, hints_at_subtotals
from vaultflow.core.feeds.errors import CellError, TotalsError
from vaultflow.core.feeds.reader import Chunk, ValuePlace
from vaultflow.core.feeds.workbooks import SheetRow, Valueless, Workbook, WorkbookError
from vaultflow.core.model.base import Location, choices
from vaultflow.core.model.sources import CsvSource, ExcelSource

BLOCK_ROWS = 20_000
_HEAD_ROWS = 300


@dataclass(frozen=True)
class _Block:
    """Rows below the header, as one array of cells for each column."""

    numbers: list[int]
    columns: list[pa.Array]
    # By row number and column.
    valueless: dict[tuple[int, int], str]

    def texts(self, positions: Iterable[int]) -> pa.Table:
        return pa.table({str(position): text_of(self.columns[position]) for position in positions})

    def as_csv(self) -> tuple[str, int]:
        """With the number of its first line."""
        cells = zip(*(text_of(column).to_pylist() for column in self.columns), strict=True)
        rows = map(SheetRow, self.numbers, map(list, cells))
        return _as_csv(rows, len(self.columns), self.numbers[0]), self.numbers[0]


class ExcelReader(CellReader):
    source: ExcelSource
    # More are what a division leaves.
    most_decimals = 6

    @cached_property
    def as_csv(self) -> CsvSource:
        """The source that would read the text of `head`."""
        return CsvSource(header_lines=self.source.header_lines, bind=self.source.bind)

    def head(self, file: Path) -> str:
        """The sheet's first rows as CSV, with one line for each row."""
        with self.rows(file) as rows:
            return _head(list(islice(rows, _HEAD_ROWS)))

    def column_names(self, file: Path) -> list[str]:
        declared = [field.column for field in self.feed.fields]
        if declared and (self.source.bind == "position" or not self.source.header_lines):
            return declared
        head = self.head(file)
        if not declared:
            with self._faults_of(file):
                return list(filter(None, suggest_layout(head, self.as_csv).header.record.cells))
        header, _ = find_layout(head, self.as_csv, declared)
        cells = zip(header.record.cells, header.fields, strict=True) if header else ()
        return [cell if field is None else declared[field] for cell, field in cells if cell]

    def require(self, names: Sequence[str]) -> None:
        for file in self.files():
            self._header(file, self.head(file), names)

    def read_file(self, file: Path, names: Sequence[str]) -> Generator[Chunk, None, None]:
        with self.rows(file) as rows:
            first = list(islice(rows, _HEAD_ROWS))
            header = self._header(file, _head(first), names)
            below = (row for row in chain(first, rows) if row.number > header.lines)
            # A row of totals shows only at the end, and a sheet has at most a million rows.
            blocks = list(_blocks(below, header.width))
        totals = self._totals(file, header, blocks)
        for block in blocks:
            self._refuse_second_header(file, header, block)
            self._refuse_valueless(file, header, block, totals)
            kept = pa.array([number not in totals for number in block.numbers])
            arrays = [block.columns[position].filter(kept) for position in header.columns]
            numbers = [number for number in block.numbers if number not in totals]
            yield Chunk(arrays, partial(_place, file, header, numbers))

    @contextmanager
    def _faults_of(self, file: Path) -> Iterator[None]:
        try:
            yield
        except WorkbookError as failure:
            raise self.fault(failure.problem, failure.remedy, Location(file=file)) from None
        except HeaderError as failure:
            at = Location(file=file, line=failure.line)
            raise self.fault(failure.problem, failure.remedy, at) from None

    @contextmanager
    def rows(self, file: Path) -> Iterator[Iterator[SheetRow]]:
        with self.reading(file), self.store.open(file) as stream:
            data = stream.read()
        with self._faults_of(file):
            workbook = Workbook(data)
            yield workbook.rows(self._sheet(workbook))

    def _sheet(self, workbook: Workbook) -> str:
        if (wanted := self.source.sheet) is not None:
            # Excel does not let two names differ only in their letter case.
            every = workbook.all_sheets()
            if found := [name for name in every if name.casefold() == wanted.casefold()]:
                return found[0]
            problem = f"reads the sheet '{wanted}', which this workbook lacks"
            raise WorkbookError(problem, choices(wanted, every, "sheets"))
        filled = workbook.filled_sheets()
        if not filled:
            problem = "finds a workbook whose sheets are all empty or hidden"
            raise WorkbookError(problem, "Deliver it again, or name a hidden one as `sheet`.")
        if len(filled) > 1:
            filled = [name for name in filled if self._may_be_its(workbook, name)] or filled
        if len(filled) > 1:
            listed = ", ".join(f"'{name}'" for name in filled)
            remedy = "Name the one to read: add `sheet: ITS NAME` to the feed's source."
            raise WorkbookError(f"finds several sheets: {listed}", remedy)
        return filled[0]

    def _may_be_its(self, workbook: Workbook, sheet: str) -> bool:
        """A sheet of notes names no field, and is too narrow to continue the feed's rows."""
        columns = {field.column.casefold() for field in self.feed.fields}
        with closing(workbook.rows(sheet)) as rows:
            for row in islice(rows, _HEAD_ROWS):
                texts = [cell.strip().casefold() for cell in row.cells if cell]
                if len(texts) >= len(columns) or columns.intersection(texts):
                    return True
        return False

    def _header(self, file: Path, head: str, names: Sequence[str]) -> CsvHeader:
        with self._faults_of(file):
            header = bind_fields(head, self.feed.but(fields=self.fields), self.as_csv, names)
            if header.syntax.written != self.as_csv.delimiter:
                problem = "finds several names of columns in one cell"
                raise HeaderError(problem, "Split the text into columns.", header.lines)
        return header

    def _totals(self, file: Path, header: CsvHeader, blocks: list[_Block]) -> set[int]:
        """The numbers of the rows to leave out."""
        if self.source.totals == "load" or not blocks:
            return set()

        def reread(positions: list[int]) -> Iterator[pa.Table]:
            return (block.texts(positions) for block in blocks)

        found: set[int] = set()
        text, line = blocks[-1].as_csv()
        ends = [text, *(block.as_csv()[0] for block in blocks[:-1][:1])]
        if any(hints_at_subtotals(end, header) for end in ends):
            found.update(find_subtotals((block.as_csv() for block in blocks), header))
        while (start := find_totals(text, header, reread)) is not None:
            found.update(range(line + line_breaks(text, start), blocks[-1].numbers[-1] + 1))
            text = text[:start]
        if found and self.source.totals == "fail":
            at = Location(file=file, line=min(found))
            problem = "finds a row of totals below the rows"
            raise self.fault_as(TotalsError, problem, totals_remedy(self.feed), at)
        return found

    def _refuse_second_header(self, file: Path, header: CsvHeader, block: _Block) -> None:
        names = header.names or [field.column for field in self.fields]
        every_column = partial(block.texts, range(header.width))
        row = second_header.find(names, header.width, block.texts(header.columns), every_column)
        if row is not None:
            at = Location(file=file, line=block.numbers[row])
            raise self.fault(second_header.PROBLEM, second_header.REMEDY, at)

    def _refuse_valueless(
        self, file: Path, header: CsvHeader, block: _Block, left_out: set[int]
    ) -> None:
        for (number, column), text in block.valueless.items():
            if column not in header.columns or number in left_out or text in self.source.nulls:
                continue
            cell, at = _cell_name(number, column), Location(file=file, line=number)
            if text.startswith("="):
                problem = f"finds the formula {text[:200]} in {cell}, but no stored result of it"
                raise self.fault(problem, "Open the workbook in Excel, and save it.", at)
            as_null = option_line(self.feed, "nulls", f"['{text}']")
            remedy = f"Correct its formula. If it stands for a missing value, {as_null}."
            refusal = self.fault_as(CellError, f"finds the error {text} in {cell}", remedy, at)
            refusal.text = str(text)
            raise refusal


def _blocks(rows: Iterator[SheetRow], width: int) -> Iterator[_Block]:
    """Notes to the right of the table belong to no row of it."""
    cut = (SheetRow(number, _padded(cells, width)) for number, cells in rows)
    filled = (row for row in cut if any(cell and not cell.isspace() for cell in row.cells))
    part = list(islice(filled, BLOCK_ROWS))
    while part:
        following = list(islice(filled, BLOCK_ROWS))
        # A short end stays with the block before, which may hold the totals.
        if len(following) < BLOCK_ROWS:
            part, following = part + following, []
        valueless: dict[tuple[int, int], str] = {
            (number, column): cell
            for number, cells in part
            for column, cell in enumerate(cells)
            if type(cell) is Valueless
        }
        columns = [cells_of(column) for column in zip(*(row.cells for row in part), strict=True)]
        yield _Block([row.number for row in part], columns, valueless)
        part = following


def _padded(cells: list[str | None], width: int) -> list[str | None]:
    return cells[:width] + [None] * (width - len(cells))


def _head(rows: list[SheetRow]) -> str:
    filled = (column for row in rows for column, cell in enumerate(row.cells) if cell)
    return _as_csv(rows, max(filled, default=0) + 1, 1)


def _as_csv(rows: Iterable[SheetRow], width: int, first: int) -> str:
    """Each row is in the line of its number, so a line break in a cell becomes a space."""
    lines, following = [], first
    for number, cells in rows:
        texts = (
            " ".join((cell or "").split()).replace('"', '""') for cell in _padded(cells, width)
        )
        lines += ["\n" * (number - following), ",".join(f'"{text}"' for text in texts), "\n"]
        following = number + 1
    return "".join(lines)


def _cell_name(number: int, column: int) -> str:
    return f"cell {get_column_letter(column + 1)}{number}"


def _place(file: Path, header: CsvHeader, numbers: list[int], row: int, array: int) -> ValuePlace:
    at = Location(file=file, line=numbers[row])
    return ValuePlace(at, _cell_name(numbers[row], header.columns[array]))
