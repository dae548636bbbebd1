"""CSV files, streamed in blocks that end where a record does."""

import codecs
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv

from vaultflow.core.feeds import csv_second_header as second_header
from vaultflow.core.feeds.arrays import empty_as_null
from vaultflow.core.feeds.csv_header import CsvHeader, bind_fields
from vaultflow.core.feeds.csv_layout import HeaderError
from vaultflow.core.feeds.csv_remedies import totals_remedy
from vaultflow.core.feeds.csv_syntax import Syntax, line_breaks
from vaultflow.core.feeds.csv_totals import find_subtotals, find_totals, hints_at_subtotals
from vaultflow.core.feeds.errors import TotalsError
from vaultflow.core.feeds.files import FileReader
from vaultflow.core.feeds.packing import UTF16_MARKS
from vaultflow.core.feeds.reader import Chunk, ValuePlace
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.sources import CsvSource
from vaultflow.core.model.types import TEXT
from vaultflow.core.sql.tables import Column

BLOCK_SIZE = 8 * 2**20
MAX_RECORD_SIZE = 32 * 2**20
_HEAD_SIZE = 2**18
# One mark of UTF-32 begins like one of UTF-16.
_MARKS = {
    (codecs.BOM_UTF8,): "UTF-8",
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "UTF-32",
    UTF16_MARKS: "UTF-16",
}
_JSON_OBJECT = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:')


class CsvReader(FileReader):
    source: CsvSource

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        source = self.source
        has_line_end = {*source.delimiter, *source.quote, *source.escape} & {*"\r\n\0"}
        clash = source.quote and source.quote in source.delimiter
        if not source.delimiter or len(source.quote.encode()) > 1 or clash or has_line_end:
            problem = f"has the delimiter {source.delimiter!r} and the enclosure {source.quote!r}"
            raise self.fault(problem, "Use a delimiter, and one other ASCII character or none.")
        columns = self.pick([Column(field.column, TEXT) for field in self.feed.fields], names)
        for file in self.files():
            self._header(file, [column.name for column in columns])
        return columns

    def read_file(self, file: Path, names: Sequence[str]) -> Generator[Chunk, None, None]:
        header = self._header(file, names)
        for text, line in self._row_blocks(file, header):
            rows = self._parse(file, header, text, line)
            arrays = [column.combine_chunks() for column in rows.columns]
            if header.is_padded:
                arrays = list(map(_unpadded, arrays, header.columns))
            yield Chunk(arrays, partial(_place, file, header, text, line))

    def head(self, file: Path) -> str:
        """The start of a file, in which its layout is looked for."""
        with self._opened(file) as stream:
            syntax = Syntax(self.source.delimiter, self.source.quote, self.source.escape)
            head = self._checked(file, syntax, stream.read(_HEAD_SIZE), 1)
        # Without a header, the first value may well be a document.
        if self.source.header_lines and _JSON_OBJECT.match(head):
            remedy = "If each line is one object, read it as JSON Lines, with `kind: jsonl`."
            raise self.fault("expects CSV, but finds JSON", remedy, Location(file=file, line=1))
        return head

    def _header(self, file: Path, names: Sequence[str]) -> CsvHeader:
        try:
            return bind_fields(self.head(file), self.feed, self.source, names)
        except HeaderError as failure:
            at = Location(file=file, line=failure.line)
            raise self.fault(failure.problem, failure.remedy, at) from None

    @contextmanager
    def _opened(self, file: Path) -> Iterator[TextIO]:
        encoding = self.source.encoding
        remedy = (
            "Save the file as UTF-8, or name its encoding in the feed, such as windows-1252. "
            "For `init`, name it with --encoding."
        )
        try:
            self._refuse_other_mark(file)
            # A compressed stream cannot go back, so the mark is looked for in one of its own.
            with self._text(file) as stream:
                has_mark = stream.read(1) == "\ufeff"
            with self._text(file, newline="") as stream:
                if has_mark:
                    stream.read(1)
                yield stream
        except LookupError:
            raise self.fault(f"has the unknown encoding '{encoding}'", remedy) from None
        except UnicodeError:
            with self._text(file, errors="replace") as lines:
                line = next((n for n, text in enumerate(lines, 1) if "\ufffd" in text), None)
            at = Location(file=file, line=line)
            raise self.fault(f"finds bytes that are not {encoding}", remedy, at) from None

    @contextmanager
    def _text(self, file: Path, **options: Any) -> Iterator[TextIO]:
        with self.unpacked(file) as stream:
            yield TextIOWrapper(stream, self.source.encoding, **options)

    def _refuse_other_mark(self, file: Path) -> None:
        """Most other encodings accept any bytes, and would turn Zoë into ZoÃ«."""
        encoding, start = self.source.encoding, self.text_start(file)
        marked = next((name for marks, name in _MARKS.items() if start.startswith(marks)), None)
        if marked and not codecs.lookup(encoding).name.startswith(marked.lower()):
            raise self.fault(
                f"has the encoding {encoding}, but this file begins with the mark of {marked}",
                f"Set the feed's encoding to {marked}, or save the file as {encoding}. "
                "For `init`, name it with --encoding.",
                Location(file=file, line=1),
            )

    def _checked(self, file: Path, syntax: Syntax, text: str, line: int) -> str:
        if (position := syntax.forbidden(text)) >= 0:
            at = Location(file=file, line=line + line_breaks(text, position))
            remedy = "If the file is UTF-16, name that encoding in the feed. Else deliver it again."
            raise self.fault(f"finds the character U+{ord(text[position]):04X}", remedy, at)
        return text

    def _row_blocks(self, file: Path, header: CsvHeader) -> Iterator[tuple[str, int]]:
        """The blocks without a line of totals. Each is held back until another follows."""
        held, first = "", header.lines + 1
        for text, line in self._without_subtotals(file, header):
            # The file's short end stays with the block before, which may hold the totals.
            if held and len(text) >= BLOCK_SIZE // 2 and not header.syntax.is_blank(text):
                yield held, first
                held, first = "", line
            held += text
        if held := self._without_totals(file, header, held, first):
            yield held, first

    def _without_subtotals(self, file: Path, header: CsvHeader) -> Iterator[tuple[str, int]]:
        subtotals: set[int] = set()
        for number, (text, line) in enumerate(self._blocks(file, header)):
            if number == 0 and self.source.totals != "load" and hints_at_subtotals(text, header):
                subtotals = set(find_subtotals(self._blocks(file, header), header))
            if subtotals and self.source.totals == "fail":
                raise self._totals_fault(file, min(subtotals))
            yield (_emptied(text, line, subtotals, header.syntax) if subtotals else text), line

    def _blocks(self, file: Path, header: CsvHeader) -> Iterator[tuple[str, int]]:
        """Whole records as simplified text, with the number of their first line."""
        syntax, line = header.syntax, header.lines + 1
        with self._opened(file) as stream:

            def lines(size: int, first: int) -> str:
                """So many characters, and the rest of the line that they end in."""
                start, rest = stream.read(size), stream.readline(MAX_RECORD_SIZE)
                if len(rest) == MAX_RECORD_SIZE:
                    problem = f"finds a line of more than {MAX_RECORD_SIZE // 2**20} MB"
                    raise self.fault(problem, "Check that the file is CSV.", Location(file=file))
                return syntax.simplified(self._checked(file, syntax, start + rest, first))

            for _ in range(header.lines):
                stream.readline()
            while text := lines(BLOCK_SIZE, line):
                # A quoted value may hold line breaks, so the block grows until it is closed.
                bad: int | None = 0
                breaks = line_breaks(text)
                while (bad := syntax.bad_quote(text, bad or 0)) is not None:
                    size = len(text) - bad
                    is_open = size < MAX_RECORD_SIZE and syntax.may_close_later(text, bad)
                    # Line by line, then by doubling, so that a long value is not scanned often.
                    more = is_open and lines(size if size > 4096 else 0, line + breaks)
                    if not more:
                        raise self.fault(
                            f"finds a value that begins with {syntax.quote} and is not closed "
                            "before a delimiter or the end of a line",
                            "Close it, and double each quote inside it. If quotes mean nothing "
                            "in this file, set the feed's enclosure to an empty text.",
                            Location(file=file, line=line + line_breaks(text, bad)),
                        )
                    text, breaks = text + more, breaks + line_breaks(more)
                # Files that were joined keep their byte-order marks, which belong to no value.
                yield text.removeprefix("\ufeff").replace("\n\ufeff", "\n"), line
                line += breaks

    def _parse(self, file: Path, header: CsvHeader, text: str, line: int) -> pa.Table:
        try:
            rows = _filled_rows(text, header, header.columns)
        except pa.ArrowInvalid as failure:
            misfits = (row for row in header.syntax.records(text) if len(row.cells) != header.width)
            found = str(failure)
            if record := next(misfits, None):
                line += line_breaks(text, record.start)
                found = f"{len(record.cells)} columns where others have {header.width}"
            remedy = "Correct the line. A value that holds the delimiter needs quotes around it."
            raise self.fault(f"finds {found}", remedy, Location(file=file, line=line)) from None
        names = header.names or [field.column for field in self.feed.fields]
        every_column = partial(_filled_rows, text, header, range(header.width))
        if (row := second_header.find(names, header.width, rows, every_column)) is not None:
            at = _place(file, header, text, line, row, 0).at
            raise self.fault(second_header.PROBLEM, second_header.REMEDY, at)
        for stand_in, meaning in header.syntax.meanings.items():
            columns = [pc.replace_substring(column, stand_in, meaning) for column in rows.columns]
            rows = pa.Table.from_arrays(columns, rows.column_names)
        return rows

    def _without_totals(self, file: Path, header: CsvHeader, text: str, line: int) -> str:
        """`text` is the file's last block."""

        def reread(positions: list[int]) -> Iterator[pa.Table]:
            for block in self._blocks(file, header):
                yield self._parse(file, replace(header, columns=positions), *block)

        if self.source.totals == "load":
            return text
        while (start := find_totals(text, header, reread)) is not None:
            if self.source.totals == "fail":
                raise self._totals_fault(file, line + line_breaks(text, start))
            text = text[:start]
        return text

    def _totals_fault(self, file: Path, line: int) -> VaultflowError:
        at = Location(file=file, line=line)
        problem = "finds a line of totals below the rows"
        return self.fault_as(TotalsError, problem, totals_remedy(self.feed), at)


def _emptied(text: str, line: int, unwanted: set[int], syntax: Syntax) -> str:
    """Empty lines take the place of some records, so that the other lines keep their numbers."""
    kept, position = [], 0
    for record in syntax.records(text):
        written, before = text[record.start : record.end], text[position : record.start]
        line += line_breaks(before)
        kept += [before, "\r\n" * line_breaks(written) if line in unwanted else written]
        line, position = line + line_breaks(written), record.end
    return "".join(kept) + text[position:]


def _filled_rows(text: str, header: CsvHeader, wanted: Sequence[int]) -> pa.Table:
    data = text.encode()
    rows = _columns(data, header, wanted)
    if pc.any(_blank(rows)).as_py():
        return rows.filter(pc.invert(_blank(_columns(data, header, range(header.width)))))
    return rows


def _columns(data: bytes, header: CsvHeader, wanted: Sequence[int]) -> pa.Table:
    syntax, names = header.syntax, [str(position) for position in wanted]
    return csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(
            column_names=[str(position) for position in range(header.width)],
            block_size=len(data) + 1,
            use_threads=False,
        ),
        csv.ParseOptions(
            delimiter=syntax.delimiter,
            quote_char=syntax.quote or False,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "skip" if syntax.is_blank(row.text) else "error",
        ),
        csv.ConvertOptions(
            include_columns=names,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )


def _unpadded(values: pa.Array, column: int) -> pa.Array:
    """Without the blank that follows the delimiter."""
    if column == 0:
        return values
    trimmed = pc.if_else(pc.starts_with(values, " "), pc.utf8_slice_codeunits(values, 1), values)
    return empty_as_null(trimmed)


def _blank(rows: pa.Table) -> pa.ChunkedArray:
    """Which rows hold nothing but spaces."""
    blank = None
    for column in rows.columns:
        is_space = pc.utf8_is_space(column).fill_null(True)
        blank = is_space if blank is None else pc.and_(blank, is_space)
        if not pc.any(blank).as_py():
            break
    return blank


def _place(file: Path, header: CsvHeader, text: str, line: int, row: int, array: int) -> ValuePlace:
    record = next(islice(header.syntax.records(text), row, None), None)
    line += line_breaks(text, record.start if record else 0)
    words = f"line {line}, column {header.columns[array] + 1}"
    return ValuePlace(Location(file=file, line=line), words)
