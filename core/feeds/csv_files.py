"""CSV files, streamed in blocks that end where a record does."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv

from vaultflow.core.feeds.csv_header import Header, HeaderError, find_header
from vaultflow.core.feeds.csv_syntax import Syntax, line_breaks
from vaultflow.core.feeds.files import FileReader
from vaultflow.core.feeds.reader import Chunk, Place
from vaultflow.core.model.base import Location
from vaultflow.core.model.sources import CsvSource
from vaultflow.core.model.types import TEXT
from vaultflow.core.sql.tables import Column

BLOCK_SIZE = 8 * 2**20
MAX_RECORD_SIZE = 32 * 2**20
_HEAD_SIZE = 2**18


class CsvReader(FileReader):
    @property
    def source(self) -> CsvSource:
        assert isinstance(self.feed.source, CsvSource)
        return self.feed.source

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        source = self.source
        marks = source.delimiter + source.quote + source.escape
        clash = source.quote and source.quote in source.delimiter
        if (
            not source.delimiter
            or len(source.quote.encode()) > 1
            or clash
            or {*marks} & {*"\r\n\0"}
        ):
            problem = f"has the delimiter {source.delimiter!r} and the enclosure {source.quote!r}"
            raise self.fault(problem, "Use a delimiter, and one other ASCII character or none.")
        columns = self.pick([Column(field.column, TEXT) for field in self.feed.fields], names)
        for file in self.files():
            self._header(file, [column.name for column in columns])
        return columns

    def read_file(self, file: Path, names: Sequence[str]) -> Generator[Chunk, None, None]:
        header = self._header(file, names)
        for text, line in self._blocks(file, header):
            rows = self._parse(file, header, text, line)
            arrays = [column.combine_chunks() for column in rows.columns]
            yield Chunk(arrays, partial(_place, file, header, text, line))

    def _header(self, file: Path, names: Sequence[str]) -> Header:
        known = [field.column for field in self.feed.fields]
        with self._opened(file) as stream:
            syntax = Syntax(self.source.delimiter, self.source.quote, self.source.escape)
            head = self._checked(file, syntax, stream.read(_HEAD_SIZE), 1)
        try:
            return find_header(head, self.source, self.feed.fields, list(map(known.index, names)))
        except HeaderError as failure:
            at = Location(file=file, line=failure.line)
            raise self.fault(failure.problem, failure.remedy, at) from None

    @contextmanager
    def _opened(self, file: Path) -> Iterator[TextIO]:
        encoding = self.source.encoding
        remedy = "Save the file as UTF-8, or name its encoding in the feed, such as windows-1252."
        try:
            with self.reading(file), file.open(encoding=encoding, newline="") as stream:
                if stream.read(1) != "\ufeff":
                    stream.seek(0)
                yield stream
        except LookupError:
            raise self.fault(f"has the unknown encoding '{encoding}'", remedy) from None
        except UnicodeError:
            with file.open(encoding=encoding, errors="replace") as lines:
                line = next((n for n, text in enumerate(lines, 1) if "\ufffd" in text), None)
            at = Location(file=file, line=line)
            raise self.fault(f"finds bytes that are not {encoding}", remedy, at) from None

    def _checked(self, file: Path, syntax: Syntax, text: str, line: int) -> str:
        if (position := syntax.forbidden(text)) >= 0:
            at = Location(file=file, line=line + line_breaks(text, position))
            remedy = "If the file is UTF-16, name that encoding in the feed. Else deliver it again."
            raise self.fault(f"finds the character U+{ord(text[position]):04X}", remedy, at)
        return text

    def _blocks(self, file: Path, header: Header) -> Iterator[tuple[str, int]]:
        """Whole records as simplified text, with the number of their first line."""
        syntax, line = header.syntax, header.lines + 1
        with self._opened(file) as stream:

            def lines(size: int, first: int) -> str:
                start, rest = stream.read(size), stream.readline(MAX_RECORD_SIZE)
                if len(rest) == MAX_RECORD_SIZE:
                    problem = f"finds a line of more than {MAX_RECORD_SIZE // 2**20} MB"
                    raise self.fault(problem, "Check that the file is CSV.", Location(file=file))
                return syntax.simplified(self._checked(file, syntax, start + rest, first))

            for _ in range(header.lines):
                stream.readline()
            while text := lines(BLOCK_SIZE, line):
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
                yield text, line
                line += breaks

    def _parse(self, file: Path, header: Header, text: str, line: int) -> pa.Table:
        data = text.encode()
        try:
            rows = _columns(data, header, header.columns)
            if pc.any(_blank(rows)).as_py():
                rows = rows.filter(pc.invert(_blank(_columns(data, header, range(header.width)))))
        except pa.ArrowInvalid as failure:
            record = next(
                (r for r in header.syntax.records(text) if len(r.cells) != header.width), None
            )
            at = Location(file=file, line=line + line_breaks(text, record.start if record else 0))
            found = (
                f"{len(record.cells)} columns where others have {header.width}" if record else ""
            )
            remedy = "Correct the line. A value that holds the delimiter needs quotes around it."
            raise self.fault(f"finds {found or failure}", remedy, at) from None
        self._refuse_second_header(file, header, rows, text, line)
        for stand_in, meaning in header.syntax.meanings.items():
            columns = [pc.replace_substring(column, stand_in, meaning) for column in rows.columns]
            rows = pa.Table.from_arrays(columns, rows.column_names)
        return rows

    def _refuse_second_header(
        self, file: Path, header: Header, rows: pa.Table, text: str, line: int
    ) -> None:
        if header.names and pc.any(pc.equal(rows[0], header.names[header.columns[0]])).as_py():
            for record in header.syntax.records(text):
                if record.cells == header.names:
                    at = Location(file=file, line=line + line_breaks(text, record.start))
                    remedy = "Remove the line, or deliver the parts as files of their own."
                    raise self.fault("finds the header again, among the rows", remedy, at)


def _columns(data: bytes, header: Header, wanted: Sequence[int]) -> pa.Table:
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


def _blank(rows: pa.Table) -> pa.ChunkedArray:
    """Which rows hold nothing but spaces."""
    blank = None
    for column in rows.columns:
        own = pc.utf8_is_space(column).fill_null(True)
        blank = own if blank is None else pc.and_(blank, own)
        if not pc.any(blank).as_py():
            break
    return blank


def _place(file: Path, header: Header, text: str, line: int, row: int, array: int) -> Place:
    record = next(islice(header.syntax.records(text), row, None), None)
    line += line_breaks(text, record.start if record else 0)
    return Place(Location(file=file, line=line), f"line {line}, column {header.columns[array] + 1}")
