"""Tables and queries of a database that only SQLAlchemy reaches."""

import json
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

import pyarrow as pa

from vaultflow.core.engines.foreign import ForeignSession, foreign_session
from vaultflow.core.feeds.cursors import comparable_cursor, in_any_zone
from vaultflow.core.feeds.nested_values import plain_json
from vaultflow.core.feeds.reader import Chunk, Reader, numbered
from vaultflow.core.model.changes import cursor_field
from vaultflow.core.model.feeds import Format, QuerySource, TableSource
from vaultflow.core.model.portions import CursorRange
from vaultflow.core.model.types import TEXT, Family, Kind
from vaultflow.core.sql.tables import Column, Relation, Table

# Fewer than elsewhere, because a driver's rows are Python objects.
_BATCH_ROWS = 20_000


class ForeignReader(Reader):
    source: TableSource | QuerySource

    def _session(self) -> AbstractContextManager[ForeignSession]:
        address = self.connections.address_of(self.source.connection, self.feed.at)
        return foreign_session(address, self.connections.mask)

    def _sql(self, session: ForeignSession) -> str:
        assert isinstance(self.source, QuerySource)
        sql = self.source.sql.rstrip().rstrip(";")
        for marked in self.source.marked:
            table = marked.table
            if table.connection != self.source.connection:
                raise self.across_connections(table)
            sql = sql.replace(marked.text, session.quoted(table.schema_name, table.table))
        return sql

    @cached_property
    def _table(self) -> Table:
        source = self.source
        with self._session() as session:
            if isinstance(source, QuerySource):
                return Table(Relation(self.feed.name), session.describe_query(self._sql(session)))
            known = session.table_names(source.schema_name)
            if alike := [name for name in known if name.lower() == source.table.lower()]:
                name = source.table if source.table in alike else alike[0]
                return session.describe_table(source.schema_name, name)
        raise self.no_table(source.table, source, known)

    def describe(self, names: Sequence[str] | None) -> list[Column]:
        """A column of SQLite holds values of any type, so a declared type counts for more."""
        fields = {field.column.lower(): field for field in self.feed.fields}

        def described(column: Column) -> Column:
            field = fields.get(column.name.lower())
            if field is None or field.type.kind in (None, Kind.STRING, Kind.BINARY):
                return column
            as_text = field.format == Format() or column.type.family is Family.TIMESTAMP
            return Column(column.name, TEXT) if as_text else column

        return list(map(described, self.pick(self._table.columns, names)))

    def _range(self) -> tuple[str, CursorRange] | None:
        """The cursor's column, if the source can compare it. A mask means that it holds text."""
        wanted = self.feed.portion
        if not isinstance(wanted, CursorRange) or cursor_field(self.feed).format != Format():
            return None
        column = comparable_cursor(self, self._table.columns)
        return (column.name, in_any_zone(wanted)) if column else None

    def read(self, names: Sequence[str]) -> Generator[Chunk, None, None]:
        table, first = self._table, 0
        with self._session() as session:
            if isinstance(self.source, QuerySource):
                sql, order = self._sql(session), [column.name for column in table.columns]
            else:
                sql, order = session.table_sql(table.relation, names), list(names)
            for columns in session.read(sql, _BATCH_ROWS, self._range()):
                yield Chunk([_array(columns[order.index(n)]) for n in names], numbered(first))
                first += len(columns[0])


def _array(values: tuple[Any, ...]) -> pa.Array:
    """Values of several types go as text: Arrow would bend them all to the first one's."""
    classes = set(map(type, values)) - {type(None)}
    if len(classes) < 2 and not classes & {dict, list, Decimal}:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    return pa.array([value if value is None else _text(value) for value in values], pa.string())


def _text(value: object) -> str:
    if isinstance(value, dict | list):
        return json.dumps(plain_json(value), ensure_ascii=False)
    if isinstance(value, Decimal):
        digits = format(value, "f")
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return value.hex() if isinstance(value, bytes) else str(value)
