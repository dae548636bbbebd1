"""Joins across connections and free SQL, run on copies of their parts in a scratch database."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial

from vaultflow.core.engines.database import Database
from vaultflow.core.engines.scratch_database import scratch_database
from vaultflow.core.feeds.databases import Selectable, converted, joined_rows, query_rows, stream
from vaultflow.core.feeds.kinds import open_reader
from vaultflow.core.feeds.reader import Chunk, Reader
from vaultflow.core.feeds.typed import TypedReader
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.sources import FreeSqlSource, JoinSource
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import table


class CombinedReader(Reader):
    source: JoinSource | FreeSqlSource

    @cached_property
    def _columns(self) -> list[Column]:
        with self._prepared(fill=False) as (_, rows):
            return [Column(column.name, column.type.portable()) for column in rows.columns]

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        return self.pick(self._columns, names)

    def read(self, names: Sequence[str]) -> Generator[Chunk, None, None]:
        with self._prepared(fill=True) as (database, rows):
            yield from stream(self, database, rows, names)

    @contextmanager
    def _prepared(self, *, fill: bool) -> Iterator[tuple[Database, Selectable]]:
        source = self.source
        if isinstance(source, JoinSource):
            parts = {joined.alias: joined.feed for joined in source.tables}
        else:
            parts = {feed.name: feed for feed in source.feeds}
        with scratch_database(self.connections) as database:
            copy = partial(self._copy, database, fill=fill)
            tables = {name: copy(name, part) for name, part in parts.items()}
            if isinstance(source, JoinSource):
                yield database, joined_rows(self, database, source, tables)
            else:
                yield database, query_rows(database, source.sql)

    def _copy(self, database: Database, name: str, part: Feed, *, fill: bool) -> Table:
        """Make a view of that name, with the part's columns that the query may use."""
        raw = open_reader(part.but(name=self.feed.name), self.connections)
        dialect = database.dialect
        every = raw.all_fields()
        fields = [field for field in every if self._may_use(name, field.name)] or every[:1]
        reader = TypedReader(raw, fields)
        copied = tuple(Column(c.name, dialect.native(c.type)) for c in reader.describe(None))
        stored, view = Relation(f"_vf_{name}", "main"), Relation(name, "main")
        as_copied = [field.but(source_name=None) for field in fields]
        columns, query = converted(self, database, Selectable(copied, table(stored)), as_copied)
        with database.session() as session:
            session.create_work_table(stored, copied)
            session.execute(f"CREATE VIEW {dialect.relation_sql(view)} AS {dialect.render(query)}")
            if fill:
                with closing(reader.batches(copied)) as batches:
                    session.bulk_load(stored, batches)
        return Table(view, columns)

    def _may_use(self, alias: str, column: str) -> bool:
        source = self.source
        if isinstance(source, FreeSqlSource):
            takes_all = re.search(r"(?i)(select|distinct|all|[.,])\s*\*|\bnatural\b", source.sql)
            return bool(takes_all) or column.lower() in source.sql.lower().replace('""', '"')
        used = [*source.columns.values(), *(left for t in source.tables for left, _ in t.on)]
        names = [aliased.column for aliased in used if aliased.alias == alias]
        names += [right for t in source.tables if t.alias == alias for _, right in t.on]
        return column.lower() in map(str.lower, names) or column.lower() in source.where.lower()
