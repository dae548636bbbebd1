"""Parquet files, whose columns bind by name."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from vaultflow.core.feeds.files import FileReader
from vaultflow.core.feeds.reader import BATCH_ROWS, Chunk, numbered
from vaultflow.core.feeds.values import columns_of, nanoseconds_as_text
from vaultflow.core.model.base import Location
from vaultflow.core.model.types import BINARY, DECIMAL, NUMBERS, TEXT, TIMESTAMP, Kind, SqlType
from vaultflow.core.sql.tables import Column


class ParquetReader(FileReader):
    def describe(self, names: Sequence[str] | None) -> list[Column]:
        self._refuse_delta_table()
        # By position: the column's name, and its types in the files.
        found: dict[int, tuple[str, set[SqlType]]] = {}
        for file in self.files():
            with self._opened(file) as opened:
                schema = opened.schema_arrow
            columns = self.pick(columns_of(schema), names, Location(file=file))
            self._refuse_repeated_names(file, schema.names, names or ())
            names = names or [column.name for column in columns]
            untyped = {field.name for field in schema if pa.types.is_null(field.type)}
            spelled = {field.name for field in schema if self._is_spelled(field)}
            for position, column in enumerate(columns):
                _, types = found.setdefault(position, (column.name, set()))
                if column.name not in untyped:
                    types.add(TEXT if column.name in spelled else column.type)
        if not found:
            return self.pick([Column(field.column, TEXT) for field in self.feed.fields], names)
        return [Column(name, self._common_type(name, types)) for name, types in found.values()]

    def _refuse_delta_table(self) -> None:
        """Its folder also holds the files of rows that have been changed or deleted."""
        if self.source.folder:
            log = Path(self.source.folder, "_delta_log")
            with self.reading(log):
                if self.store.walk(log, subfolders=False):
                    problem = "finds a Delta table, whose files also hold its outdated rows"
                    raise self.fault(problem, "Export it as Parquet.", Location(file=log))

    def _is_spelled(self, column: pa.Field) -> bool:
        """Nanoseconds go to a string field as text, since a work table's timestamp lacks them."""
        if not pa.types.is_timestamp(column.type) or column.type.unit != "ns":
            return False
        own = (field for field in self.feed.fields if field.column.lower() == column.name.lower())
        return any(field.type.kind is Kind.STRING and not field.format.mask for field in own)

    def _values(self, batch: pa.RecordBatch, name: str) -> pa.Array:
        position = batch.schema.names.index(name)
        if self._is_spelled(batch.schema.field(position)):
            return nanoseconds_as_text(batch[position], self.connections.time_zone)
        return batch[position]

    def _refuse_repeated_names(self, file: Path, present: list[str], names: Sequence[str]) -> None:
        """Letter case tells two columns apart only if the field is spelled as one of them is."""
        for name in names:
            alike = [other for other in present if other.lower() == name.lower()]
            if len(alike) > 1 and alike.count(name) != 1:
                remedy = "Rename one. If their case differs, spell the field as its column is."
                raise self.fault(f"finds two columns named '{name}'", remedy, Location(file=file))

    def _common_type(self, name: str, found: set[SqlType]) -> SqlType:
        """The type that holds a column of every file. One of only NULLs is text."""
        found = found or {TEXT}
        strings = {f.column.lower() for f in self.feed.fields if f.type.kind is Kind.STRING}
        if BINARY in found and found <= {BINARY, TEXT} and name.lower() in strings:
            return TEXT  # Some writers do not mark their strings as such.
        if found == {TEXT, TIMESTAMP} and name.lower() in strings:
            return TIMESTAMP  # Only some of the files have nanoseconds.
        for candidate in found:
            if all(map(candidate.holds, found)):
                return candidate
        if all(sql_type.family in NUMBERS for sql_type in found):
            return DECIMAL
        spelled = " and ".join(sorted(map(str, found)))
        problem = f"finds the column '{name}' as {spelled} in its files"
        raise self.fault(problem, "Write it with one type, or load the files separately.")

    def read_file(self, file: Path, names: Sequence[str]) -> Generator[Chunk, None, None]:
        at, first = Location(file=file), 0
        with self._opened(file) as opened:
            in_file = [c.name for c in self.pick(columns_of(opened.schema_arrow), names, at)]
            for batch in opened.iter_batches(BATCH_ROWS, columns=in_file):
                yield Chunk([self._values(batch, name) for name in in_file], numbered(first, at))
                first += len(batch)

    @contextmanager
    def _opened(self, file: Path) -> Iterator[parquet.ParquetFile]:
        # Buffered, so that a large row group is not read at once. Spark's old INT96 timestamps
        # would overflow as nanoseconds.
        options = {"buffer_size": 2**20, "pre_buffer": False, "coerce_int96_timestamp_unit": "us"}
        try:
            with (
                self.reading(file),
                self.store.open(file) as stream,
                parquet.ParquetFile(stream, page_checksum_verification=True, **options) as opened,
            ):
                yield opened
        except pa.ArrowException as failure:
            remedy = "Deliver the file again, or leave it out with the feed's masks."
            problem = f"cannot read this file as Parquet: {failure}"
            raise self.fault(problem, remedy, Location(file=file)) from None
