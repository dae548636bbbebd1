"""A database that has no engine here. It can be read, through SQLAlchemy and its own driver."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, SQLAlchemyError

from vaultflow.core.engines.database import Address
from vaultflow.core.engines.options import refuse_unknown
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.model import types
from vaultflow.core.model.portions import CursorRange, CursorValue
from vaultflow.core.model.types import SqlType
from vaultflow.core.sql.tables import Column, ForeignKey, Keys, Relation, Table

_SAMPLE_ROWS = 10_000
# SQLAlchemy only warns of any other.
_SQLITE_OPTIONS = (
    *("uri", "timeout", "isolation_level", "detect_types", "check_same_thread"),
    "cached_statements",
)
_TYPES: dict[type, SqlType] = {
    bool: types.BOOLEAN,
    int: types.BIGINT,
    float: types.FLOAT,
    Decimal: types.DECIMAL,
    date: types.DATE,
    datetime: types.TIMESTAMP,
    bytes: types.BINARY,
}


class ForeignSession:
    def __init__(
        self, connection: sa.Connection, address: Address, mask: Callable[[str], str]
    ) -> None:
        self._connection, self._address, self._mask = connection, address, mask

    def table_names(self, schema: str | None) -> list[str]:
        inspector, schema = sa.inspect(self._connection), schema or self._address.schema
        return inspector.get_table_names(schema) + inspector.get_view_names(schema)

    def describe_table(self, schema: str | None, name: str) -> Table:
        relation = Relation(name, schema or self._address.schema)
        found = sa.inspect(self._connection).get_columns(name, relation.schema)
        return Table(relation, tuple(Column(c["name"], _reflected(c["type"])) for c in found))

    def describe_keys(self, relation: Relation) -> Keys:
        """There are none where the driver cannot tell them."""
        inspector, name, schema = sa.inspect(self._connection), relation.name, relation.schema
        try:
            primary = inspector.get_pk_constraint(name, schema)["constrained_columns"]
            declared = inspector.get_foreign_keys(name, schema)
        except NotImplementedError:
            return Keys()
        foreign = (
            ForeignKey(
                key["name"] or key["referred_table"],
                tuple(key["constrained_columns"]),
                key["referred_table"],
                key["referred_schema"] or schema,
                tuple(key["referred_columns"]),
            )
            for key in declared
        )
        return Keys(tuple(primary or ()), tuple(foreign))

    def probe(self, relation: Relation, names: Sequence[str]) -> None:
        """Select these columns of no row. A refusal leaves the session usable."""
        try:
            self._execute(f"{self.table_sql(relation, names)} WHERE 1 = 0").close()
        except DBAPIError as failure:
            if failure.connection_invalidated:
                raise
            self._connection.rollback()
            raise DatabaseError(self._mask(str(failure.orig))) from None

    def quoted(self, *parts: str | None) -> str:
        """A name of one or more parts, as this database's SQL writes it."""
        quote = self._connection.dialect.identifier_preparer.quote
        name = ".".join(map(quote, filter(None, parts)))
        # SQLAlchemy doubles a name's percent signs for drivers that it gives parameters to.
        return name.replace("%%", "%") if "%%" in quote("%") else name

    def table_sql(self, relation: Relation, names: Sequence[str]) -> str:
        columns = ", ".join(map(self.quoted, names))
        return f"SELECT {columns} FROM {self.quoted(relation.schema, relation.name)}"

    def describe_query(self, sql: str) -> tuple[Column, ...]:
        """Drivers do not agree on how they tell a result's types, so its first rows do."""
        with self._execute(sql) as result:
            names, rows = list(result.keys()), result.fetchmany(_SAMPLE_ROWS)
        return tuple(
            Column(name, _common({type(row[n]) for row in rows})) for n, name in enumerate(names)
        )

    def read(
        self, sql: str, size: int, cursor: tuple[str, CursorRange] | None = None
    ) -> Iterator[list[tuple[Any, ...]]]:
        """Batches as lists of columns, with the driver's own values."""
        with self._in_range(sql, *cursor) if cursor else self._execute(sql) as result:
            while rows := result.fetchmany(size):
                yield list(zip(*rows, strict=True))

    def _in_range(self, sql: str, name: str, wanted: CursorRange) -> sa.CursorResult[Any]:
        """The bounds are parameters, since each database spells a time in its own way."""
        cursor: sa.ColumnClause[Any] = sa.column(name)
        start, end = map(_parameter, (wanted.start, wanted.end))
        where = sa.and_(
            sa.true() if start is None else cursor >= start,
            sa.true() if end is None else cursor < end,
        )
        # A colon would start a parameter's name.
        source = sa.text("({}\n) source".format(sql.replace(":", "\\:")))
        query = sa.select(sa.text("*")).select_from(source)
        query = query.where(sa.or_(where, cursor.is_(None)) if wanted.with_nulls else where)
        return self._connection.execute(query, execution_options={"stream_results": True})

    def _execute(self, sql: str) -> sa.CursorResult[Any]:
        options = {"stream_results": True, "no_parameters": True}
        return self._connection.exec_driver_sql(sql, execution_options=options)


@contextmanager
def foreign_session(address: Address, mask: Callable[[str], str]) -> Iterator[ForeignSession]:
    """Never commits. The driver's errors leave it as DatabaseError, with secrets masked."""
    url = address.url
    is_file = url.backend == "sqlite" and "uri" not in url.query
    if is_file and not Path(url.database or "").is_file():  # Connecting would create it.
        problem = f"names {url.database}, which does not exist"
        raise address.fault(problem, "Correct the path of the SQLite file.")
    if is_file:
        refuse_unknown(address, url.query, _SQLITE_OPTIONS)
    try:
        with _connect(address, mask) as connection:
            for statement in filter(str.strip, address.on_connect.split(";")):
                connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
            yield ForeignSession(connection, address, mask)
    except SQLAlchemyError as failure:
        cause = failure.orig if isinstance(failure, DBAPIError) else failure
        raise DatabaseError(f"connection '{address.name}' says: {mask(str(cause))}") from None


def _connect(address: Address, mask: Callable[[str], str]) -> sa.Connection:
    url, arguments = address.url.for_sqlalchemy(), dict(address.connect_args)
    try:
        return sa.create_engine(url, connect_args=arguments, poolclass=sa.NullPool).connect()
    except (ImportError, NoSuchModuleError) as failure:
        remedy = "Install it, or name another in the connection's URL, as in mssql+pymssql://."
        problem = f"needs a driver that is not installed: {failure}"
        raise address.fault(problem, remedy) from None
    except (TypeError, ValueError) as failure:
        problem = f"has an option that its driver does not take: {mask(str(failure))}"
        raise address.fault(problem) from None


def _parameter(value: CursorValue | None) -> CursorValue | int | None:
    """A driver without decimals would round a large whole number."""
    return int(value) if isinstance(value, Decimal) and value == int(value) else value


def _reflected(column_type: sa.types.TypeEngine[Any]) -> SqlType:
    if isinstance(column_type, sa.Float):
        return types.FLOAT
    try:
        return _TYPES.get(column_type.python_type, types.TEXT)
    except NotImplementedError:
        return types.TEXT


def _common(classes: set[type]) -> SqlType:
    found = {_TYPES.get(own, types.TEXT) for own in classes - {type(None)}}
    if found == {types.BIGINT, types.FLOAT}:
        return types.DECIMAL
    return found.pop() if len(found) == 1 else types.TEXT
