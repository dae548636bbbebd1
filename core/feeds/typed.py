"""A source's columns under the names of declared fields, with text parsed by their formats."""

import json
import re
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from vaultflow.core.feeds.arrays import (
    MaskError,
    Parser,
    TwoReadingsError,
    first_failure,
    first_nul,
)
from vaultflow.core.feeds.cells import text_of
from vaultflow.core.feeds.csv_remedies import option_line
from vaultflow.core.feeds.reader import OPEN_SCALE, Chunk, Reader, read_as
from vaultflow.core.feeds.values import converter
from vaultflow.core.model.feeds import DELIVERED, FILE_ORDER, FILE_ROW, OF_FILES, Field, Format
from vaultflow.core.model.portions import Deliveries
from vaultflow.core.model.sources import CsvSource, ExcelSource, JsonLinesSource
from vaultflow.core.model.types import TEXT, Family, Kind, SqlType
from vaultflow.core.sql.tables import Column

_CORRECT_TYPE = "Correct the value, or the field's type."
_CORRECT_FORMAT = (
    "Correct the value, or declare how it is written: the field's mask, decimal symbol and "
    "grouping symbol."
)
_SETTLE_NUMBER = (
    "Declare the field's symbols: `format: {decimal: '.', grouping: ','}` or "
    "`format: {decimal: ',', grouping: '.'}`."
)
_TIME_KINDS = (Kind.DATE, Kind.TIMESTAMP)
_LIKE_A_NULL = re.compile(
    r"(?i)[#(<\[]?(null|nil|none|n[./]?a\.?|nan|nat|missing|unknown|blank|empty)[)>\]]?|\\N|[-–—.?]+"
)


class _Plan(NamedTuple):
    """How the column `source` becomes a field."""

    field: Field
    source: str
    convert: Parser
    is_parsed: bool


class TypedReader(Reader):
    """A column that is not text keeps its type: SQL converts it, as it does a database's."""

    def __init__(self, raw: Reader, fields: Sequence[Field]) -> None:
        super().__init__(raw.feed, raw.connections)
        self._raw = raw
        self._fields = {field.name.lower(): field for field in reversed(fields)}
        self._names = list(dict.fromkeys(field.name for field in fields)) or None

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        columns = []
        for field, live in self._with_live_columns(names):
            sql_type = read_as(field, TEXT) if _is_text(live) else live.type.portable()
            self._plan(field, live, sql_type)  # Refuses a format that cannot be used.
            columns.append(Column(field.name, sql_type))
        return columns

    def read(self, names: Sequence[str]) -> Generator[Chunk, None, None]:
        return self._chunks(self.describe(names))

    def files(self) -> dict[Path, int]:
        return self._raw.files()

    def batches(
        self, columns: Sequence[Column], *, refuse_nul: bool = False
    ) -> Generator[pa.RecordBatch, None, None]:
        """Stream fields for a table that has these columns, of which the last may be OF_FILES."""
        fields = [column for column in columns if column.name not in OF_FILES]
        rows = 0
        with closing(self._chunks(fields)) as chunks:
            for chunk in chunks:
                if refuse_nul:
                    self._refuse_nul(chunk, fields)
                batch = pa.RecordBatch.from_arrays(chunk.arrays, [field.name for field in fields])
                for column in columns[len(fields) :]:
                    if column.name == FILE_ROW:
                        values = pa.arange(rows, rows + len(batch))
                    else:
                        values = pa.repeat(self._of_file(chunk, column.name), len(batch))
                    batch = batch.append_column(column.name, values)
                rows += len(batch)
                yield batch

    def _of_file(self, chunk: Chunk, name: str) -> int | datetime:
        if name != DELIVERED:
            return chunk.file_order if name == FILE_ORDER else chunk.file_number
        assert isinstance(self.feed.portion, Deliveries)
        return self.feed.portion.moment(chunk.file_order)

    def _refuse_nul(self, chunk: Chunk, fields: Sequence[Column]) -> None:
        for position, (field, values) in enumerate(zip(fields, chunk.arrays, strict=True)):
            if (row := first_nul(values)) is not None:
                at, words = chunk.place(row, position)
                raise self.fault(
                    f"cannot load field '{field.name}' in {words}: it holds the character U+0000, "
                    "which the target cannot store in text",
                    "Remove it in the source, or give the field the type binary.",
                    at,
                )

    def _chunks(self, columns: Sequence[Column]) -> Generator[Chunk, None, None]:
        found = self._with_live_columns([column.name for column in columns])
        plans = [self._plan(*pair, c.type) for pair, c in zip(found, columns, strict=True)]
        sources = list(dict.fromkeys(plan.source for plan in plans))
        positions = [sources.index(plan.source) for plan in plans]
        with closing(self._raw.read(sources)) as chunks:
            for chunk in chunks:
                yield self._typed(chunk, plans, positions)

    def _typed(self, chunk: Chunk, plans: list[_Plan], positions: list[int]) -> Chunk:
        arrays = [self._convert(chunk, at, plan) for plan, at in zip(plans, positions, strict=True)]
        return replace(chunk, arrays=arrays, place=lambda row, n: chunk.place(row, positions[n]))

    def _convert(self, chunk: Chunk, position: int, plan: _Plan) -> pa.Array:
        values = chunk.arrays[position]
        try:
            return plan.convert(values)
        except ValueError:
            row, cause = first_failure(plan.convert, values)
        at, words = chunk.place(row, position)
        bad = text_of(values)[row : row + 1]
        shown = bad.cast(pa.string())[0] if pa.types.is_temporal(bad.type) else bad[0]
        problem = f"cannot read field '{plan.field.name}' in {words}: '{str(shown)[:200]}' {cause}"
        remedy = _CORRECT_FORMAT if plan.is_parsed else _CORRECT_TYPE
        if isinstance(cause, TwoReadingsError):
            remedy = _SETTLE_NUMBER
            if plan.field.type.kind in _TIME_KINDS:
                remedy = _settle_date(str(shown))
        raise self.fault(problem, self._nulls_remedy(str(shown).strip()) or remedy, at)

    def _nulls_remedy(self, text: str) -> str | None:
        source = self.feed.source
        if not isinstance(source, CsvSource | ExcelSource | JsonLinesSource):
            return None
        if not _LIKE_A_NULL.fullmatch(text):
            return None
        nulls = json.dumps([*source.nulls, text], ensure_ascii=False)
        line = option_line(self.feed, "nulls", nulls)
        return f"If it stands for a missing value, {line}. Otherwise correct it."

    def _with_live_columns(self, names: Sequence[str] | None) -> list[tuple[Field, Column]]:
        names = names or self._names or [column.name for column in self._raw.describe(None)]
        declared = [self._fields.get(name.lower()) for name in names]
        wanted = [f.column if f else name for f, name in zip(declared, names, strict=True)]
        return [
            (field or Field(name=live.name), live)
            for field, live in zip(declared, self._raw.describe(wanted), strict=True)
        ]

    def _plan(self, field: Field, live: Column, wanted: SqlType) -> _Plan:
        is_text = _is_text(live)
        try:
            if not is_text:
                _refuse_spelling_mask(field, live.type)
                field = field.but(format=Format(decimal="."))
            convert = converter(field, wanted, self.connections.time_zone)
        except MaskError as failure:
            problem = f"cannot read field '{field.name}': it has {failure}"
            raise self.fault(problem, "docs/sources.md lists the formats that are read.") from None
        is_open = live.type.family is Family.DECIMAL and wanted.scale == OPEN_SCALE
        if is_open and not wanted.holds(live.type):
            convert = _left_to_the_engine
        return _Plan(field, live.name, convert, is_text)


def _settle_date(text: str) -> str:
    mark = next(character for character in text if character in "/.-")
    day_first, month_first = mark.join(["dd", "MM", "yyyy"]), mark.join(["MM", "dd", "yyyy"])
    return (
        f"Declare the field's mask, as in `format: {{mask: {day_first}}}` or "
        f"`format: {{mask: {month_first}}}`."
    )


def _is_text(column: Column) -> bool:
    return column.type.portable().family is Family.TEXT


def _left_to_the_engine(decimals: pa.Array) -> pa.Array:
    """A quotient has endless decimals. The engine rounds them, and refuses an overflow."""
    return decimals.cast(pa.string())


def _refuse_spelling_mask(field: Field, live: SqlType) -> None:
    """Hop would write the value out by the mask, and a key would hash differently without it."""
    mask = field.format.mask
    plain = live.family is Family.INTEGER and mask in ("#", "0", "####0;-####0")
    if field.type.kind is Kind.STRING and mask and not plain:
        raise MaskError(
            f"the mask '{mask}' to turn a {live.family} into text, which is not supported; "
            "spell the value in a view, or remove the mask"
        )
