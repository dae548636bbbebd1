"""How a feed reaches its target: as a subquery, or as Arrow batches for a work table."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from vaultflow.core.compile.context import Context, FeedUse, FoundFeed, merged_uses
from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.database import Database
from vaultflow.core.engines.dialect import Dialect, Feature
from vaultflow.core.engines.session import Session
from vaultflow.core.feeds.ahead import ahead
from vaultflow.core.feeds.cursors import comparable_cursor, within
from vaultflow.core.feeds.databases import DatabaseReader, Selectable, converted
from vaultflow.core.feeds.file_stamps import Files
from vaultflow.core.feeds.kinds import open_reader
from vaultflow.core.feeds.reader import Reader
from vaultflow.core.feeds.row_numbers import numbered_feed
from vaultflow.core.model.changes import cursor_field
from vaultflow.core.model.feeds import (
    DELIVERED,
    FILE_NUMBER,
    FILE_ORDER,
    FILE_ROW,
    OF_FILES,
    Feed,
    Field,
    GeneratedSource,
)
from vaultflow.core.model.portions import CursorRange, Deliveries, SnapshotRange
from vaultflow.core.model.sources import FileSource
from vaultflow.core.sql.pipeline import StagedFeed
from vaultflow.core.sql.tables import Column, refuse_reserved, shortened
from vaultflow.core.sql.trees import Query, col, cols, select, stage, table

if TYPE_CHECKING:
    import pyarrow as pa

    from vaultflow.core.feeds.typed import TypedReader


def describe_feed(
    use: FeedUse, connections: Connections, target: Database, context: Context
) -> FoundFeed:
    """Look at the live source. Raises if it, or a field that is used, is not there."""
    feed = use.feed
    if feed.tests:
        (use,) = merged_uses([use, FeedUse(feed, feed.tested_fields)])
    if feed.row_number and (use.fields is None or any(map(feed.is_row_number, use.fields))):
        whole = _describe_fields(FeedUse(feed), connections, target, context)
        return numbered_feed(whole, feed.row_number, target.dialect)
    return _describe_fields(use, connections, target, context)


def _describe_fields(
    use: FeedUse, connections: Connections, target: Database, context: Context
) -> FoundFeed:
    feed, native = use.feed, target.dialect.native
    work_table = context.work_table(f"feed_{feed.name}")
    if isinstance(feed.source, GeneratedSource):
        target.require_bulk_load()
        types = feed.source.column_types()
        columns = tuple(Column(name, native(types[name].portable())) for name in types)
        query = select(cols(types), table(work_table))
        return FoundFeed(columns, query, StagedFeed(feed, work_table, columns))
    reader = open_reader(feed, connections)
    if feed.cursor:  # Refuses a column of another kind, also where all rows are read.
        comparable_cursor(reader, reader.describe([cursor_field(feed).column]))
    used, limit = _fields(reader, use.fields), target.dialect.max_name_bytes
    fields, full_names = [], {}
    for field in used:
        refuse_reserved(field.name, feed.at)
        # PostgreSQL would cut long names, and so make two of them the same.
        name = shortened(field.name, limit)
        fields.append(field.but(name=name, source_name=field.column))
        if name != field.name:
            full_names[name] = field.name

    def with_full_names(columns: Sequence[Column]) -> tuple[Column, ...]:
        return tuple(replace(column, full_name=full_names.get(column.name)) for column in columns)

    if (direct := _in_sql(reader, fields)) and (rows := direct.rows_for(target)):
        columns, query = converted(reader, target, rows, fields)
        return FoundFeed(with_full_names(columns), _in_range(feed, query, limit))
    target.require_bulk_load()
    copied = _to_copy(reader, fields).describe(None)
    for name in _of_files(feed):
        copied.append(Column(name, OF_FILES[name]))
        fields.append(Field(name=name))
    columns = tuple(target.dialect.storable([Column(c.name, native(c.type)) for c in copied]))
    stored = Selectable(columns, table(work_table))
    found, query = converted(reader, target, stored, [f.but(source_name=None) for f in fields])
    staged = StagedFeed(feed, work_table, with_full_names(columns))
    return FoundFeed(with_full_names(found), _in_range(feed, query, limit), staged)


def _of_files(feed: Feed) -> list[str]:
    """The columns that say which file a row is from."""
    row = [FILE_ROW] if feed.tests and feed.source.has_files else []
    if isinstance(portion := feed.portion, Deliveries):
        return [FILE_ORDER, FILE_NUMBER, *([DELIVERED] if portion.first_moment else []), *row]
    is_folder = isinstance(feed.source, FileSource) and feed.source.folder
    return [FILE_ORDER, *row] if is_folder or isinstance(portion, SnapshotRange) else row


def _in_range(feed: Feed, query: Query, max_name_bytes: int) -> Query:
    """A source that can filter may have done so roughly, and a file cannot at all."""
    if not isinstance(feed.portion, CursorRange):
        return query
    cursor = shortened(cursor_field(feed).name, max_name_bytes)
    where = within(col(cursor), feed.portion)
    return select(cols(query.named_selects), stage("all_rows", query, "r"), where=where)


def files_of(feed: Feed, connections: Connections) -> Files:
    """Those whose bytes tell whether the feed has changed."""
    source = feed.source
    if isinstance(source, GeneratedSource) or feed.portion:
        return {}
    # S3 would have to send them twice, and a name with a time gives the same bytes other rows.
    if isinstance(source, FileSource) and (source.is_on_s3 or feed.timestamp_from_name):
        return {}
    return open_reader(feed, connections).files()


def copy_feed(staged: StagedFeed, connections: Connections, target: Session) -> int:
    """Fill the work table, and count its rows."""
    if (form := target.lender.dump_format) and not isinstance(staged.feed.source, GeneratedSource):
        reader = open_reader(staged.feed, connections)
        if isinstance(reader, DatabaseReader) and reader.database.dump_format == form:
            fields = _staged_fields(reader, staged)
            if direct := _in_sql(reader, fields):
                with closing(direct.with_fields(fields).dump(staged.columns)) as dumped:
                    return target.restore(staged.work_table, dumped)
    with closing(_batches(staged, connections, target.lender.dialect)) as batches:
        return target.bulk_load(staged.work_table, batches)


def _batches(
    staged: StagedFeed, connections: Connections, dialect: Dialect
) -> Generator["pa.RecordBatch", None, None]:
    """Stream the staged columns, in their order, in bounded memory."""
    import pyarrow

    if isinstance(source := staged.feed.source, GeneratedSource):
        names = [column.name for column in staged.columns]
        given: set[object] = set()
        for part in source.parts():
            asked = open_reader(staged.feed.but(source=part), connections)
            with closing(asked.read([asked.describe(None)[0].name])) as chunks:
                given.update(v for chunk in chunks for v in chunk.arrays[0].unique().to_pylist())
        yield pyarrow.RecordBatch.from_pydict(source.column_values(given)).select(names)
        return
    typed = typed_reader(staged, connections)
    yield from ahead(typed.batches(staged.columns, refuse_nul=Feature.NUL_IN_TEXT in dialect.lacks))


def typed_reader(staged: StagedFeed, connections: Connections) -> "TypedReader":
    reader = open_reader(staged.feed, connections)
    return _to_copy(reader, _staged_fields(reader, staged))


def _fields(reader: Reader, used: Sequence[str] | None) -> list[Field]:
    by_name = {field.name.lower(): field for field in reader.all_fields()}
    wanted = {name.lower(): name for name in used or by_name if name not in OF_FILES}
    return [by_name.get(key, Field(name=name)) for key, name in wanted.items()]


def _staged_fields(reader: Reader, staged: StagedFeed) -> list[Field]:
    """Under the names of the work table's columns."""
    columns = [column for column in staged.columns if column.name not in OF_FILES]
    fields = _fields(reader, [column.full_name or column.name for column in columns])
    return [f.but(name=c.name, source_name=f.column) for f, c in zip(fields, columns, strict=True)]


def _in_sql(reader: Reader, fields: Sequence[Field]) -> DatabaseReader | None:
    if isinstance(reader, DatabaseReader) and not reader.follows_formats(fields):
        return reader
    return None


def _to_copy(reader: Reader, fields: Sequence[Field]) -> "TypedReader":
    """A reader of the fields, which the source's own SQL converts if it can."""
    from vaultflow.core.feeds.typed import TypedReader

    if direct := _in_sql(reader, fields):
        return TypedReader(direct.with_fields(fields), ())
    return TypedReader(reader, fields)
