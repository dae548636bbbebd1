"""Finding the layout that a source has now, through the readers that load it."""

from collections.abc import Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from vaultflow.core.catalog.due_files import with_due_files, with_files
from vaultflow.core.catalog.shapes import UNLIMITED, Shape, ShapeField, declared_as
from vaultflow.core.catalog.subjects import Subject
from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.database import Database
from vaultflow.core.feeds.cell_files import CellReader
from vaultflow.core.feeds.csv_files import CsvReader
from vaultflow.core.feeds.databases import DatabaseReader
from vaultflow.core.feeds.kinds import open_reader, reader_of_kind
from vaultflow.core.feeds.parquet_files import ParquetReader
from vaultflow.core.feeds.path_fields import PathFields, may_have_path_fields
from vaultflow.core.feeds.reader import Reader
from vaultflow.core.feeds.typed import TypedReader
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.feeds import FILE_TIMESTAMP, Feed, Field, TableSource
from vaultflow.core.model.sources import (
    CsvSource,
    ExcelSource,
    FileSource,
    JsonLinesSource,
    JsonSource,
    XmlSource,
)
from vaultflow.core.model.types import DataType, Family, Kind, text
from vaultflow.core.sql.tables import Column, Keys, Relation, Table

UNAVAILABLE, UNREADABLE = "SOURCE_UNAVAILABLE", "SOURCE_UNREADABLE"


class NoLayout(NamedTuple):
    """Why a side of a comparison has no layout."""

    kind: str
    message: str


class Discovery:
    """Asks each database once for a schema's tables, and tries one that is down only once."""

    def __init__(self, connections: Connections) -> None:
        self.connections = connections
        self._down: dict[str, VaultflowError] = {}
        self._schemas: dict[tuple[Database, str], dict[str, list[Table]]] = {}
        self._keys: dict[Database, dict[Relation, Keys]] = {}

    def shape(self, subject: Subject) -> Shape | NoLayout:
        if subject.feed is None:
            return NoLayout(UNAVAILABLE, self.connections.mask(str(subject.problem)))
        kind, feed = UNAVAILABLE, subject.feed
        try:
            feed = with_due_files(subject.scope.run, feed)
            found = self._shape(feed)
            kind = UNREADABLE
            if isinstance(feed.source, CsvSource | ExcelSource | JsonLinesSource):
                present = {field.name for field in found.fields}
                used = [
                    f for f in feed.fields if f.column in present and subject.is_mapped(f.column)
                ]
                self._parse_first_rows(feed, used)
        except VaultflowError as failure:
            return NoLayout(kind, self.connections.mask(str(failure.finding.but(remedy=""))))
        return found

    def _shape(self, feed: Feed) -> Shape:
        whole = open_reader(feed, self.connections) if may_have_path_fields(feed) else None
        if not isinstance(whole, PathFields):
            return self._own_shape(feed)
        # The time in a file's name is no field that the feed declares.
        names = whole.names - ({FILE_TIMESTAMP} if feed.timestamp_from_name else set())
        in_path = _as_declared([f for f in feed.fields if f.column.lower() in names])
        return Shape((*self._own_shape(whole.inner.feed).fields, *in_path.fields))

    def _own_shape(self, feed: Feed) -> Shape:
        source = feed.source
        if isinstance(source, TableSource) and (found := self._table(feed, source)):
            return found
        if isinstance(source, CsvSource):
            return _CsvHeaders(feed, self.connections).shape()
        if isinstance(source, ExcelSource | JsonLinesSource) and feed.fields:
            return _cells_shape(feed, self.connections)
        # Without the fields, a reader tells the source's own types.
        reader = open_reader(feed.but(fields=()), self.connections)
        if isinstance(source, FileSource) and not reader.files():
            return _as_declared(feed.fields)
        if isinstance(reader, ParquetReader) and len(files := list(reader.files())) > 1:
            return _parquet_shape(feed, files, self.connections)
        if isinstance(reader, DatabaseReader):
            return Shape(_sized(reader.database, reader.rows.columns))
        columns = reader.describe(None)
        if isinstance(source, JsonSource):
            # A field without a path passes the parent's column through, in that column's type.
            types = {column.name: declared_as(column.type) for column in columns}
            fields = (f if f.path else f.but(type=types[f.name]) for f in source.fields)
            return _as_declared([field.but(source_name=None) for field in fields])
        if isinstance(source, XmlSource):
            return _as_declared([field.but(source_name=None) for field in source.fields])
        return Shape(tuple(map(_unsized, columns)))

    def _table(self, feed: Feed, source: TableSource) -> Shape | None:
        """None if only its reader can describe it, or say what is wrong."""
        if not self.connections.has_engine(name := source.connection, feed.at):
            return None
        if name in self._down:
            raise self._down[name]
        try:
            database = self.connections.database(name, feed.at)
        except VaultflowError as failure:
            self._down[name] = failure
            raise
        schema = source.schema_name or database.default_schema
        if (database, schema) not in self._schemas:
            with database.session() as session:
                tables = session.describe_schema(schema)
                self._keys[database] = session.describe_keys()
            by_name = self._schemas[database, schema] = {}
            for table in tables:
                by_name.setdefault(table.relation.name.lower(), []).append(table)
        alike = self._schemas[database, schema].get(source.table.lower(), [])
        if len(alike) != 1:
            return None
        keys = None if alike[0].is_view else self._keys[database].get(alike[0].relation, Keys())
        return Shape(_sized(database, alike[0].columns), keys)

    def _parse_first_rows(self, feed: Feed, fields: Sequence[Field]) -> None:
        """A CSV file declares no types, so a changed one shows only in its values."""
        if fields:
            reader: Reader = TypedReader(open_reader(feed, self.connections), fields)
            with closing(reader.read([field.name for field in fields])) as chunks:
                next(chunks, None)


def _sized(database: Database, columns: Sequence[Column]) -> tuple[ShapeField, ...]:
    keeps_lengths = database.dialect.native(text(1)).length is not None
    limit = UNLIMITED if keeps_lengths else None
    return tuple(
        ShapeField(
            column.name,
            declared_as(column.type, text_limit=limit),
            str(column.type),
            column.type.family is Family.OTHER,
        )
        for column in columns
    )


def _unsized(column: Column) -> ShapeField:
    return ShapeField(column.name, DataType(kind=declared_as(column.type).kind), str(column.type))


def _as_declared(fields: Sequence[Field]) -> Shape:
    return Shape(
        tuple(ShapeField(f.column, DataType(kind=f.type.kind or Kind.STRING)) for f in fields)
    )


def _cells_shape(feed: Feed, connections: Connections) -> Shape:
    """Such files declare no types either, so only the names of their columns count."""
    reader = reader_of_kind(feed, connections)
    assert isinstance(reader, CellReader)
    columns = [reader.column_names(file) for file in reader.files()]
    if not any(columns):
        return _as_declared(feed.fields)
    if isinstance(source := feed.source, JsonLinesSource):
        declared = {field.column for field in feed.fields}
        columns = [[*chain(*columns), *declared.intersection(source.optional)]]
    return _of_headers(feed, columns)


def _of_headers(feed: Feed, headers: Sequence[Sequence[str]]) -> Shape:
    """A field counts as present only if a load would find it in every file."""
    present = [field for field in feed.fields if all(field.column in own for own in headers)]
    known = {field.column.lower() for field in feed.fields}
    names = dict.fromkeys(chain(*headers))
    new = [Field(name=name) for name in names if name.strip().lower() not in known]
    return _as_declared([*present, *new])


def _parquet_shape(feed: Feed, files: list[Path], connections: Connections) -> Shape:
    """The files may differ in their columns. Each column has the type of those that have it."""
    spelled = {field.column.lower(): field.column for field in feed.fields}

    def described(some: Sequence[Path], names: Sequence[str] | None = None) -> list[Column]:
        return ParquetReader(with_files(feed.but(fields=()), some), connections).describe(names)

    headers = [[spelled.get(c.name.lower(), c.name) for c in described([file])] for file in files]
    fields = _of_headers(feed, headers).fields
    by_files: dict[tuple[Path, ...], list[str]] = {}
    for field in fields:
        having = (file for file, names in zip(files, headers, strict=True) if field.name in names)
        by_files.setdefault(tuple(having), []).append(field.name)
    typed = {
        name: _unsized(column)
        for some, names in by_files.items()
        for name, column in zip(names, described(some, names), strict=True)
    }
    return Shape(tuple(typed[field.name]._replace(name=field.name) for field in fields))


class _CsvHeaders(CsvReader):
    def shape(self) -> Shape:
        return _of_headers(self.feed, [self._column_names(file) for file in self.files()])

    def _column_names(self, file: Path) -> list[str]:
        """One that a field reads is spelled as the field has it."""
        columns = [field.column for field in self.feed.fields]
        try:
            header = self._header(file, columns)
        except VaultflowError:
            if not (columns := [name for name in columns if self._has(file, name)]):
                raise
            header = self._header(file, columns)
        cells = enumerate(header.names or ())
        return columns + [cell for n, cell in cells if n not in header.columns and cell.strip()]

    def _has(self, file: Path, column: str) -> bool:
        try:
            self._header(file, [column])
        except VaultflowError:
            return False
        return True
