"""The reader of each kind of source."""

from functools import partial
from pkgutil import resolve_name

from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.feeds.databases import DatabaseReader
from vaultflow.core.feeds.path_fields import PathFields, may_have_path_fields
from vaultflow.core.feeds.reader import Reader
from vaultflow.core.model import sources
from vaultflow.core.model.feeds import Feed, QuerySource, Source, TableSource

# Imported on first use, so that a run loads only the libraries that its feeds need.
_READERS: dict[type[Source], str] = {
    TableSource: "foreign:ForeignReader",
    QuerySource: "foreign:ForeignReader",
    sources.CsvSource: "csv_files:CsvReader",
    sources.ExcelSource: "excel_files:ExcelReader",
    sources.JsonLinesSource: "json_lines:JsonLinesReader",
    sources.ParquetSource: "parquet_files:ParquetReader",
    sources.XmlSource: "xml_files:XmlReader",
    sources.IcebergSource: "iceberg:IcebergReader",
    sources.JsonSource: "json_documents:JsonReader",
    sources.JoinSource: "combined:CombinedReader",
    sources.FreeSqlSource: "combined:CombinedReader",
}


def open_reader(feed: Feed, connections: Connections) -> Reader:
    """A reader of the source's own columns. The feed's fields are not applied yet."""
    source = feed.source
    if (name := _connection_of(feed)) and connections.has_engine(name, feed.at):
        lacks = connections.database(name, feed.at).dialect.lacks
        if not (Feature.FULL_JOINS in lacks and _has_full_join(source)):
            return DatabaseReader(feed, connections)
    if may_have_path_fields(feed):
        open_own = partial(_own_columns, connections=connections)
        return PathFields(open_own(feed), open_own)
    return _own_columns(feed, connections)


def reader_of_kind(feed: Feed, connections: Connections) -> Reader:
    """Without anything around it."""
    reader: Reader = resolve_name(f"{__package__}.{_READERS[type(feed.source)]}")(feed, connections)
    return reader


def _own_columns(feed: Feed, connections: Connections) -> Reader:
    reader, source = reader_of_kind(feed, connections), feed.source
    if isinstance(source, sources.XmlSource | sources.JsonSource):
        from vaultflow.core.feeds.typed import TypedReader

        return TypedReader(reader, [field.but(source_name=None) for field in source.fields])
    return reader


def _has_full_join(source: Source) -> bool:
    return isinstance(source, sources.JoinSource) and any(t.kind == "FULL" for t in source.tables)


def _connection_of(feed: Feed) -> str | None:
    """The one connection that can run the whole source."""
    source = feed.source
    if isinstance(source, TableSource | QuerySource):
        return source.connection
    if not isinstance(source, sources.JoinSource) or any(t.feed.fields for t in source.tables):
        return None
    names = {part.connection if isinstance(part, TableSource) else None for part in source.parts()}
    return names.pop() if len(names) == 1 else None
