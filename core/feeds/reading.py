"""How a feed reaches its target: as a subquery, or as Arrow batches for a work table."""

from collections.abc import Generator
from typing import TYPE_CHECKING

from vaultflow.core.compile.context import Context, FeedUse, FoundFeed
from vaultflow.core.compile.convert import convert
from vaultflow.core.engines.connections import Connections
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.session import Database
from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.feeds import Feed, Field, GeneratedSource, QuerySource, TableSource
from vaultflow.core.model.types import NUMBERS, Family, Kind, SqlType
from vaultflow.core.sql.pipeline import StagedFeed
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, col, cols, select, sub, table, verbatim

if TYPE_CHECKING:
    import pyarrow as pa


def describe_feed(
    use: FeedUse, connections: Connections, target: Database, context: Context
) -> FoundFeed:
    """Look at the live source. Raises if it, or a field that is used, is not there."""
    if isinstance(source := use.feed.source, GeneratedSource):
        columns = tuple(Column(*column) for column in source.column_types().items())
    else:
        database, columns, query = _database_rows(use, connections)
        if database is target:
            return FoundFeed(columns, query)
    columns = tuple(Column(c.name, target.dialect.native(c.type.portable())) for c in columns)
    work_table = context.work_table(f"feed_{use.feed.name}")
    staged = StagedFeed(use.feed, work_table, columns)
    return FoundFeed(columns, select(cols(c.name for c in columns), table(work_table)), staged)


def read_feed(
    staged: StagedFeed, connections: Connections
) -> Generator["pa.RecordBatch", None, None]:
    """Stream the staged columns, in their order, in bounded memory."""
    names = tuple(column.name for column in staged.columns)
    if isinstance(source := staged.feed.source, GeneratedSource):
        import pyarrow

        yield pyarrow.RecordBatch.from_pydict(source.column_values()).select(names)
        return
    database, _, query = _database_rows(FeedUse(staged.feed, names), connections)
    with database.session() as session:
        yield from session.read(database.dialect.render(query))


def _database_rows(
    use: FeedUse, connections: Connections
) -> tuple[Database, tuple[Column, ...], Query]:
    feed, source = use.feed, use.feed.source
    assert isinstance(source, TableSource | QuerySource)
    database = connections.database(source.connection, feed.at)
    live, rows = _live(feed, source, database)
    declared = feed.fields or tuple(
        {c.name.lower(): Field(name=c.name) for c in live.columns}.values()
    )
    by_name = {field.name.lower(): field for field in declared}
    columns, values = [], {}
    for name in dict.fromkeys(map(str.lower, use.fields or by_name)):
        field = by_name.get(name, Field(name=name))
        column = live.find(field.source_name or field.name)
        if column is None:
            problem = f"feed '{feed.name}' needs the column '{field.name}', which its source lacks"
            known = [column.name for column in live.columns]
            raise VaultflowError(problem, choices(field.name, known, "columns"), feed.at)
        wanted = _read_as(database.dialect, field, column.type)
        label = f"field '{field.name}' of feed '{feed.name}'"
        values[field.name] = convert(database.dialect, col(column.name), column.type, wanted, label)
        columns.append(Column(field.name, wanted))
    return database, tuple(columns), select(values, rows)


def _live(feed: Feed, source: TableSource | QuerySource, database: Database) -> tuple[Table, Expr]:
    with database.session() as session:
        if isinstance(source, QuerySource):
            sql = database.dialect.without_ending(source.sql)
            described = Table(Relation(feed.name), session.describe_query(sql))
            return described, sub(verbatim(sql), "source")
        schema = source.schema_name or database.default_schema
        for found in session.describe_schema(schema, source.table):
            return found, table(found.relation)
        known = [other.relation.name for other in session.describe_schema(schema)]
    problem = (
        f"feed '{feed.name}' reads {schema}.{source.table}, "
        f"which connection '{source.connection}' does not have"
    )
    raise VaultflowError(problem, choices(source.table, known, "tables"), feed.at)


def _read_as(dialect: Dialect, field: Field, live: SqlType) -> SqlType:
    """The catalog's type decides, but a number keeps its digits and a length cuts nothing."""
    declared, live = field.type.stored(), live.portable()
    exact_enough = field.type.kind is not Kind.INTEGER and {declared.family, live.family} <= NUMBERS
    if field.type.kind is None or declared.family is live.family or exact_enough:
        return live
    keeps_size = declared.family is Family.DECIMAL and field.type.kind is Kind.INTEGER
    return dialect.native(declared if keeps_size else SqlType(declared.family))
