"""One connection to MariaDB, on which a warning is an error: it means that a value was changed."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import pyarrow as pa
import pymysql
from pymysql.constants import ER, FIELD_TYPE
from pymysql.cursors import SSCursor

from vaultflow.core.engines.arrow import csv_bytes
from vaultflow.core.engines.dialect import Command
from vaultflow.core.engines.maria import catalog, types
from vaultflow.core.engines.maria.definitions import definitions
from vaultflow.core.engines.maria.dialect import FAILURE_VARIABLE, MariaDialect
from vaultflow.core.engines.session import WORK_PREFIX, QueryResult, Session, ViewOptions
from vaultflow.core.model.types import Family, SqlType
from vaultflow.core.sql.tables import Column, Relation, Table, shortened

# A driver's rows are Python objects, so a batch has few.
_BATCH_ROWS = 20_000
_OUT_OF_RANGE = 1690
# A server may be set to cut every result short.
ALL_ROWS = f"sql_select_limit = {2**64 - 1}"
_ARROW_TYPES = {
    Family.INTEGER: pa.int64(),
    Family.BOOLEAN: pa.int64(),
    Family.FLOAT: pa.float64(),
    Family.DATE: pa.date32(),
    Family.TIMESTAMP: pa.timestamp("us"),
    Family.INSTANT: pa.timestamp("us"),
}


class MariaSession(Session):
    def __init__(self, connect: Callable[..., Any], dialect: MariaDialect) -> None:
        self._connect, self.dialect = connect, dialect
        self._connection = connect()
        self.process_id: int = self._connection.thread_id()
        self._scratch: list[str] = []

    @contextmanager
    def _cursor(self, sql: str, connection: Any = None, kind: Any = None) -> Iterator[Any]:
        self.advance()
        connection = connection or self._connection
        cursor = connection.cursor(kind)
        try:
            cursor.execute(sql)
            yield cursor
        except pymysql.Error as failure:
            if failure.args[:1] == (_OUT_OF_RANGE,):
                cursor = connection.cursor()
                cursor.execute(f"SELECT {FAILURE_VARIABLE}")
                if message := cursor.fetchone()[0]:
                    raise pymysql.DataError(_OUT_OF_RANGE, message) from None
            raise
        if not cursor.warning_count:
            return
        for level, code, message in connection.show_warnings():
            if level != "Note":
                raise pymysql.DataError(code, message)

    def execute(self, sql: str) -> int:
        with self._cursor(sql) as cursor:
            count: int = cursor.rowcount
        return max(count, 0)

    def run(self, command: Command) -> int:
        count = self.execute(command.sql)
        if command.scratch:
            self._scratch.append(self.dialect.quote(command.scratch))
        return count

    def execute_script(self, sql: str) -> None:
        for statement in self.dialect.statements_of(sql):
            self.execute(statement)

    def query(self, sql: str) -> QueryResult:
        with self._cursor(sql) as cursor:
            return QueryResult([column[0] for column in cursor.description or ()], list(cursor))

    def ask(self, sql: str) -> Sequence[Sequence[Any]]:
        """Without minding warnings, which a broken view of someone else's gives."""
        with self._connection.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor)

    def cancel(self) -> None:
        with suppress(pymysql.Error), closing(self._connect()) as other:
            other.query(f"KILL QUERY {self.process_id}")

    def close(self) -> None:
        with suppress(pymysql.Error):
            self._connection.close()

    def describe_schema(self, schema: str, name: str | None = None) -> list[Table]:
        return catalog.tables(self.ask, self.dialect, schema, name)

    def _key_rows(self) -> Iterable[Sequence[Any]]:
        return catalog.keys(self.ask)

    def describe_query(self, sql: str) -> tuple[Column, ...]:
        # A subquery could not have two columns of one name.
        self.execute("SET sql_select_limit = 0")
        try:
            with self._cursor(sql) as cursor:
                return self._columns(cursor)
        finally:
            self._connection.query(f"SET {ALL_ROWS}")

    def _columns(self, cursor: Any) -> tuple[Column, ...]:
        # The public description does not tell bytes from text.
        fields, parse = cursor._result.fields, self.dialect.parse_type
        return tuple(Column(field.name, parse(catalog.result_spelling(field))) for field in fields)

    def read(self, sql: str) -> Iterator[pa.RecordBatch]:
        # Without converters, values arrive as the server's text, which Arrow parses far faster.
        with self._own_line(conv={}) as line, self._cursor(sql, line, SSCursor) as cursor:
            columns = self._columns(cursor)
            bits = [field.type_code == FIELD_TYPE.BIT for field in cursor._result.fields]
            while rows := cursor.fetchmany(_BATCH_ROWS):
                self.advance()
                arrays = map(_array, zip(*rows, strict=True), columns, bits)
                yield pa.RecordBatch.from_arrays(list(arrays), [c.name for c in columns])

    @contextmanager
    def _own_line(self, **options: Any) -> Iterator[Any]:
        with closing(self._connect(**options)) as line:
            usual, self.process_id = self.process_id, line.thread_id()
            try:
                yield line
            finally:
                self.process_id = usual

    def bulk_load(self, relation: Relation, batches: Iterable[pa.RecordBatch]) -> int:
        loaded = 0
        (table,) = self.describe_schema(relation.schema or "", relation.name)
        fields, decoded = [], []
        for number, column in enumerate(table.columns):
            name = self.dialect.quote(column.name)
            if column.type.family is Family.BINARY:
                decoded.append(f"{name} = UNHEX(SUBSTR(@b{number}, 3))")
                name = f"@b{number}"
            fields.append(name)
        # Only this line lets the server ask for a file, and the file has no name to leave behind.
        with self._own_line(local_infile=True) as line, tempfile.TemporaryFile() as file:
            load = f"""LOAD DATA LOCAL INFILE '/dev/fd/{file.fileno()}'
                INTO TABLE {self.dialect.relation_sql(relation)} CHARACTER SET utf8mb4
                FIELDS TERMINATED BY ',' ENCLOSED BY '"' ESCAPED BY ''
                ({", ".join(fields)}) {"SET" if decoded else ""} {", ".join(decoded)}"""
            for batch in batches:
                arrays = [a.cast(pa.int8()) if a.type == pa.bool_() else a for a in batch.columns]
                rows = pa.RecordBatch.from_arrays(arrays, batch.schema.names)
                file.truncate(0)
                file.write(csv_bytes(rows, "NULL"))
                file.seek(0)
                with self._cursor(load, line) as cursor:
                    loaded += cursor.rowcount
                file.seek(0)
        return loaded

    def retype_sql(
        self, table: Table, column: Column, wanted: SqlType, using: str | None = None
    ) -> list[str]:
        name = self.dialect.relation_sql(table.relation)
        (stored,) = definitions(self.ask, name, [column.name])
        retyped = stored._replace(type=self.dialect.type_sql(wanted))
        changes, altered = [retyped.modify_sql], table.retyped(column.name, wanted)
        # MariaDB refuses a type that makes an index too long, so that one gets the texts' starts.
        for index, names in catalog.plain_indexes(self.ask, name).items():
            columns, quoted = [altered[own] for own in names], self.dialect.quote(index)
            if column.name in names and any(types.prefixes(columns)):
                key = self.dialect.key_sql(columns)
                changes += [f"DROP INDEX {quoted}", f"ADD INDEX {quoted} ({key})"]
        return [f"ALTER TABLE {name} {', '.join(changes)}"]

    def _aside(self, relation: Relation, role: str) -> Relation:
        name = shortened(f"{WORK_PREFIX}{role}_{relation.name}", self.dialect.max_name_bytes)
        return Relation(name, relation.schema)

    def is_defined_as(self, view: Relation, sql: str) -> bool:
        trial = self._aside(view, "trial")
        name = self.dialect.relation_sql(trial)
        self.execute(f"CREATE OR REPLACE SQL SECURITY INVOKER VIEW {name} AS\n{sql}")
        try:
            stored, wanted = self._view_query(view), self._view_query(trial)
        finally:
            self.ask(f"DROP VIEW {name}")
        return stored is not None and stored == wanted

    def _view_query(self, view: Relation) -> str | None:
        """None without the privilege SHOW VIEW. information_schema would spell every emoji `?`."""
        try:
            ((_, create, *_),) = self.ask(f"SHOW CREATE VIEW {self.dialect.relation_sql(view)}")
        except pymysql.OperationalError as failure:
            if failure.args[0] != ER.TABLEACCESS_DENIED_ERROR:
                raise
            return None
        return str(create).partition(" AS ")[2]

    def view_options(self, view: Relation) -> ViewOptions:
        definer, security = catalog.about(self.ask, "definer, security_type", "views", view)
        if security == "INVOKER":
            return ViewOptions("SQL SECURITY INVOKER ", as_invoker=True)
        user, _, host = definer.rpartition("@")
        parts = filter(None, (user, host))  # A role has no host.
        return ViewOptions(f"DEFINER = {'@'.join(map(self.dialect.quote, parts))} ")

    def remake_sql(self, stored: Table, query: str) -> list[str]:
        """DDL commits, so the new one is made aside, and the two change places in one statement.

        Grants belong to the name, and so stay.
        """
        name = self.dialect.relation_sql(stored.relation)
        new = self.dialect.relation_sql(self._aside(stored.relation, "new"))
        old = self.dialect.relation_sql(self._aside(stored.relation, "old"))
        return [
            f"CREATE OR REPLACE TABLE {new} AS {query}",
            f"RENAME TABLE {name} TO {old}, {new} TO {name}",
            f"DROP {'VIEW' if stored.is_view else 'TABLE'} {old}",
        ]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        # Unlike BEGIN, this starts a new transaction after DDL has ended one.
        self._connection.autocommit(False)
        try:
            yield
            self._connection.commit()
        finally:
            with suppress(pymysql.Error):
                self._connection.rollback()
                self._connection.autocommit(True)
                names, self._scratch = ", ".join(self._scratch), []
                self._connection.query(f"DROP TEMPORARY TABLE {names}" if names else "DO 0")
                self._connection.query("SET lock_wait_timeout = DEFAULT")

    def limit_lock_waits(self) -> None:
        self.execute("SET lock_wait_timeout = 10")


def _array(values: tuple[Any, ...], column: Column, is_bit: bool) -> pa.Array:
    if column.type.family is Family.BINARY:
        return pa.array(values, pa.large_binary())
    if is_bit:
        return pa.array([value and value != b"\0" for value in values], pa.bool_())
    return pa.array(values, pa.string()).cast(_ARROW_TYPES.get(column.type.family, pa.string()))
