"""The tables that one file holds: how each is read, and which columns it has."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import pyarrow as pa
from openpyxl.utils import get_column_letter
from pyarrow import compute as pc
from pyarrow import parquet

from vaultflow.core.engines.connections import Connections
from vaultflow.core.feeds.csv_files import CsvReader
from vaultflow.core.feeds.csv_header import bind_fields
from vaultflow.core.feeds.csv_layout import SAMPLE_ROWS, HeaderError, HeaderLine, suggest_layout
from vaultflow.core.feeds.csv_syntax import line_breaks
from vaultflow.core.feeds.excel_files import ExcelReader
from vaultflow.core.feeds.json_lines import JsonLinesReader
from vaultflow.core.feeds.packing import plain_name
from vaultflow.core.feeds.parquet_files import ParquetReader
from vaultflow.core.feeds.reader import BATCH_ROWS
from vaultflow.core.feeds.workbooks import SheetRow, sheet_names
from vaultflow.core.model.base import Location, VaultflowError
from vaultflow.core.model.feeds import Feed, Field
from vaultflow.core.model.sources import (
    CsvSource,
    ExcelSource,
    FileSource,
    JsonLinesSource,
    ParquetSource,
)
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.starter.found import declared_type
from vaultflow.core.starter.strays import Strays, find_strays, rows_of_head, rows_of_sheet

KINDS: dict[str, type[FileSource]] = {
    ".csv": CsvSource,
    ".tsv": CsvSource,
    ".xlsx": ExcelSource,
    ".jsonl": JsonLinesSource,
    ".ndjson": JsonLinesSource,
    ".json": JsonLinesSource,
    ".parquet": ParquetSource,
}
# More lines than this above a header may be a table of their own.
_USUAL_TITLE_LINES = 4


@dataclass
class Layout:
    """A file, or one sheet of it."""

    file: Path
    # Without the file's own name.
    source: FileSource
    # None where only the rows can tell the type.
    columns: dict[str, DataType | None]
    decisions: list[str] = field(default_factory=list)

    @property
    def sheet(self) -> str | None:
        return self.source.sheet if isinstance(self.source, ExcelSource) else None


def kind_of(file: PurePath) -> type[FileSource] | None:
    name = plain_name(file.name)
    kind = KINDS.get(PurePath(name).suffix.lower())
    is_compressed = name != file.name
    return None if is_compressed and kind in (ExcelSource, ParquetSource) else kind


def layouts_of(
    file: Path, encoding: str, connections: Connections
) -> tuple[list[Layout], list[str]]:
    """Also gives a sentence on each sheet that holds no table. Any other file is read as CSV."""
    kind = kind_of(file)
    if kind is ExcelSource:
        return _of_workbook(file, connections)
    if kind is ParquetSource:
        return [_of_parquet(file, connections)], []
    if kind is JsonLinesSource:
        return [_of_json_lines(file, connections)], []
    source = CsvSource(encoding=encoding)
    head = CsvReader(_feed(file, source), connections).head(file)
    return [_under_header(file, source, head, source)], []


def is_empty_part(file: Path, connections: Connections) -> bool:
    """One that cannot be read is not: `layouts_of` says what is wrong with it."""
    if kind_of(file) not in (CsvSource, JsonLinesSource):
        return False
    try:
        return CsvReader(_feed(file, CsvSource()), connections).is_empty_part(file)
    except VaultflowError:
        return False


def _feed(file: Path, source: FileSource) -> Feed:
    name = PurePath(plain_name(file.name)).stem
    return Feed(name=name, source=source.but(file=str(file)), at=Location(file=file))


def _of_workbook(file: Path, connections: Connections) -> tuple[list[Layout], list[str]]:
    sheets = sheet_names(file)
    if not sheets:
        problem = "the workbook's sheets are all empty or hidden"
        raise VaultflowError(problem, "Remove it, or fill one.", Location(file=file))
    layouts, skipped = [], []
    for sheet in sheets:
        # Unnamed, a workbook's only sheet may have another name in each delivery.
        source = ExcelSource(sheet=sheet if len(sheets) > 1 else None)
        reader = ExcelReader(_feed(file, source), connections)
        try:
            with reader.rows(file) as rows:
                layout = _under_header(file, source, reader.head(file), reader.as_csv, rows)
        except VaultflowError as failure:
            if len(sheets) == 1:
                raise
            skipped.append(f"the sheet '{sheet}' of {file.name} has no feed: {failure.problem}")
            continue
        if len(sheets) > 1 and _is_notes(layout):
            skipped.append(f"the sheet '{sheet}' of {file.name} looks like notes, and has no feed")
        else:
            layouts.append(layout)
    return layouts, skipped


def _is_notes(layout: Layout) -> bool:
    """One column, under a line that reads like a sentence."""
    first, *others = layout.columns
    return not others and len(first.split()) > 2


def _under_header(
    file: Path,
    source: CsvSource | ExcelSource,
    head: str,
    as_csv: CsvSource,
    sheet: Iterable[SheetRow] | None = None,
) -> Layout:
    try:
        suggested = suggest_layout(head, as_csv)
    except HeaderError as failure:
        at = Location(file=file, line=failure.line)
        raise VaultflowError(failure.problem, failure.remedy, at) from None
    header, decisions = suggested.header, []
    names = [name for cell in header.record.cells if (name := cell.strip())]
    # Each load sees for itself whether a blank follows the delimiter.
    as_csv = as_csv.but(delimiter=header.syntax.written.rstrip(" "))
    if isinstance(source, CsvSource):
        source = as_csv
    has_wide_title = not _binds(head, names, as_csv)
    if has_wide_title:
        source = source.but(header_lines=line_breaks(header.text, header.record.end))
    if has_wide_title or header.line > _USUAL_TITLE_LINES + 1:
        decisions.append(
            f"line {header.line} of {file.name} is taken for the header, and what stands above it "
            "is not loaded. If that is data, correct the file and run init again."
        )
    elif not suggested.is_sure:
        decisions.append(
            f"line {header.line} of {file.name} is taken for the header, though it looks like the "
            "lines below it. If it is a row or a title, correct the file and run init again."
        )
    if suggested.units_line:
        source = source.but(header_lines=suggested.units_line)
        decisions.append(
            f"line {suggested.units_line} of {file.name} looks like units, and is not loaded. If "
            f"it is a row, write `header_lines: {header.line}`."
        )
    if suggested.wordy_line:
        oddity = "words where the next lines have digits"
        if suggested.has_periods:
            oddity = "years or days where the next lines have other values"
        decisions.append(
            f"line {suggested.wordy_line} of {file.name} is loaded as a row, though it has "
            f"{oddity}. If it belongs to the header, write "
            f"`header_lines: {suggested.wordy_line}`, and give the fields their types."
        )
    rows = rows_of_head(header) if sheet is None else rows_of_sheet(sheet, header)
    strays = find_strays(header.record.cells, rows)
    if strays.second_header:
        decisions.append(
            f"line {strays.second_header} of {file.name} looks like the header of a second table, "
            "but it and the lines below it are read as rows of the first. If it is one, give it a "
            f"{'file' if sheet is None else 'sheet'} of its own and run init again."
        )
    if unnamed := _unnamed_columns(header, strays, is_sheet=sheet is not None):
        spell = get_column_letter if isinstance(source, ExcelSource) else str
        decisions.append(
            f"without a name in {file.name}, and so not loaded: column "
            f"{', '.join(map(spell, unnamed))}. To load one, name it and add it to the fields."
        )
    return Layout(file, source, dict.fromkeys(names), decisions)


def _binds(head: str, names: list[str], source: CsvSource) -> bool:
    """Whether a load passes over the title by itself. It does not if that could be a row."""
    feed = Feed(name="new", source=source, fields=tuple(Field(name=name) for name in names))
    try:
        bind_fields(head, feed, source, names)
    except HeaderError:
        return False
    return True


def _unnamed_columns(header: HeaderLine, strays: Strays, *, is_sheet: bool) -> list[int]:
    """Counted from 1, and without those that are known to be empty."""
    rows = header.rows_from(header.record.end, SAMPLE_ROWS)
    if is_sheet or 2 * len(rows) < SAMPLE_ROWS:  # Every row has been seen.
        return sorted(strays.unnamed)
    return [n + 1 for n, name in enumerate(header.record.cells) if not name.strip()]


def _of_json_lines(file: Path, connections: Connections) -> Layout:
    source = JsonLinesSource()
    keys = JsonLinesReader(_feed(file, source), connections).keys(file)
    named = [key for key in keys if key.strip()]
    if not named:
        raise VaultflowError("the file has no keys", "Remove it, or fill it.", Location(file=file))
    names, decisions = _without_twins(file, named)
    if len(named) < len(keys):
        decisions.append(
            f"{file.name} has a key without a name, which is not loaded. To load it, name it and "
            "add it to the fields."
        )
    optional = tuple(name for name in names if not keys[name])
    return Layout(file, source.but(optional=optional), dict.fromkeys(names), decisions)


def _of_parquet(file: Path, connections: Connections) -> Layout:
    source = ParquetSource()
    live = ParquetReader(_feed(file, source), connections).describe(None)
    columns: dict[str, DataType | None] = {c.name: declared_type(c.type) for c in live}
    with parquet.ParquetFile(file, coerce_int96_timestamp_unit="us") as opened:
        _, decisions = _without_twins(file, opened.schema_arrow.names)
        for column in opened.schema_arrow:
            if column.name in columns and _has_nanoseconds(opened, column):
                columns[column.name] = DataType(kind=Kind.STRING)
                decisions.append(
                    f"'{column.name}' is text, since it has nanoseconds and a timestamp holds "
                    "microseconds. To make it a timestamp, round it where the file is written."
                )
    return Layout(file, source, columns, decisions)


def _has_nanoseconds(opened: parquet.ParquetFile, column: pa.Field) -> bool:
    """pandas writes every time with that unit, though few have any."""
    if not pa.types.is_timestamp(column.type) or column.type.unit != "ns":
        return False
    batches = opened.iter_batches(BATCH_ROWS, columns=[column.name])
    times = (batch[0].cast(pa.timestamp("ns")) for batch in batches)
    return any(pc.not_equal(pc.nanosecond(values), 0).true_count for values in times)


def _without_twins(file: Path, names: list[str]) -> tuple[list[str], list[str]]:
    """The first of names that differ only in their letter case, and a decision on the others."""
    kept: dict[str, str] = {}
    decisions = []
    for name in names:
        if (first := kept.setdefault(name.lower(), name)) != name:
            decisions.append(
                f"{file.name} has both '{first}' and '{name}', and only the first is a field. If "
                "they are two things, add the other, with a `source_name`."
            )
    return list(kept.values()), decisions
