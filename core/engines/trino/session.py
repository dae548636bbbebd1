"""One thread's line to Trino, which keeps a transaction's scratch tables and pending changes."""

import re
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
from trino import exceptions

from vaultflow.core.engines import session as engine
from vaultflow.core.engines.dialect import Command
from vaultflow.core.engines.session import WORK_PREFIX, QueryResult, Session, ViewOptions
from vaultflow.core.engines.trino import deferred
from vaultflow.core.engines.trino.dialect import TrinoDialect
from vaultflow.core.engines.trino.staging import Staging, file_columns
from vaultflow.core.model.types import SqlType
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import col, lit, select, table

DIALECT = TrinoDialect()
ERRORS = (exceptions.Error, exceptions.HttpError)

# A driver's rows are Python objects, so a batch has few.
_BATCH_ROWS = 20_000
_WRITE = re.compile(r'\s*(INSERT INTO|CREATE (?:OR REPLACE )?TABLE) (?:"(?:[^"]|"")*"\.?)+( AS)?')
_TEXT = r"'[^']*'"
_VIEW = re.compile(rf"""CREATE VIEW (?:"[^"]*"|[^"\s])+((?:{_TEXT}|[^'])*?)\sAS\s(.*)""", re.DOTALL)
# Of two statements that delete from one table at once, Iceberg refuses one.
_writing: defaultdict[Relation, threading.Lock] = defaultdict(threading.Lock)


def _text(text: str) -> str:
    return DIALECT.render(lit(text))


class TrinoSession(Session):
    def __init__(self, connection: Any, staging: Staging | None) -> None:
        self._connection, self._staging = connection, staging
        self._running: Any = None
        self._processed: object = None
        # Of the transaction: a query for each scratch name, its work tables, and its changes.
        self._scratch: dict[str, str] = {}
        self._work: list[Relation] = []
        self._pending: dict[Relation, deferred.Pending] = {}

    def _start(self, sql: str) -> Any:
        self.advance()
        self._running = self._connection.cursor(stats_callback=self._note)
        return self._running.execute(sql)

    def _note(self, stats: dict[str, Any]) -> None:
        self.percent = stats.get("progressPercentage")
        processed = stats.get("processedRows"), stats.get("completedSplits")
        if processed != self._processed:
            self._processed, self.last_progress = processed, time.monotonic()

    def _run(self, sql: str) -> QueryResult:
        cursor = self._start(sql)
        values = list(map(tuple, cursor.fetchall()))
        self.percent = None
        self.advance()  # A query that was cancelled just ends.
        return QueryResult([column[0] for column in cursor.description or ()], values)

    def _count(self, sql: str) -> int:
        values = self._run(sql).values
        return values[0][0] if values and type(values[0][0]) is int else 0

    def _bound(self, query: str) -> str:
        """The query, with a definition of each scratch table and changed table that it names."""
        named = {name: rows for name, rows in self._scratch.items() if DIALECT.quote(name) in query}
        for relation in self.changed:
            if DIALECT.quote(name := deferred.as_changed(relation)) in query:
                pending = self._pending.get(relation)
                whole = f"SELECT * FROM {DIALECT.relation_sql(relation)}"
                named[name] = DIALECT.render(pending.rows()) if pending else whole
        if not named:
            return query
        listed = (f"{DIALECT.quote(name)} AS ({rows})" for name, rows in named.items())
        definitions = ",\n".join(listed)
        return f"WITH {definitions}\nSELECT * FROM (\n{query}\n)"

    def execute(self, sql: str) -> int:
        if self._scratch and (head := _WRITE.match(sql)):
            sql = f"{head[0]}\n{self._bound(sql[head.end() :])}"
        return self._count(sql)

    def run(self, command: Command) -> int:
        if not isinstance(command, deferred.Fill):
            return self.execute(command.sql)
        query = self._bound(command.query)
        work = Relation(f"{WORK_PREFIX}{uuid.uuid4().hex}", self.home_schema)
        name = DIALECT.relation_sql(work)
        if isinstance(command, deferred.Deferred) and command.effect == "clear":
            count = self._count(query)
        else:
            self._work.append(work)
            count = self._count(deferred.creation_sql(name, query))
        if command.scratch:
            # The planner drops every part of a query that needs a row of an empty table.
            where = "" if count else " WHERE FALSE"
            self._scratch[command.scratch] = f"SELECT * FROM {name}{where}"
        elif count and isinstance(command, deferred.Deferred):
            new = deferred.Pending(command.table, DIALECT)
            self._pending.setdefault(command.table.relation, new).add(command.effect, work)
        return count

    def execute_script(self, sql: str) -> None:
        for statement in DIALECT.statements_of(sql):
            self._run(statement)

    def query(self, sql: str) -> QueryResult:
        return self._run(self._bound(sql))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            yield
            for pending in deferred.in_write_order(self._pending.values()):
                with _writing[pending.table.relation]:
                    self._write(pending)
        finally:
            work, self._work, self._scratch, self._pending = self._work, [], {}, {}
            with suppress(*ERRORS):  # The next run removes what is left.
                for relation in work:
                    self._drop(relation)

    def _drop(self, relation: Relation) -> None:
        """Also in a run that is being cancelled."""
        drop = f"DROP TABLE IF EXISTS {DIALECT.relation_sql(relation)}"
        self._connection.cursor().execute(drop).fetchall()

    def _write(self, pending: deferred.Pending) -> None:
        if not pending.is_cleared:
            self._run(pending.statement())
            return
        # A new snapshot of the same table, which must be told its properties and comments again.
        name = DIALECT.relation_sql(pending.table.relation)
        properties = self._run(f"SHOW CREATE TABLE {name}").values[0][0].partition("\n)\n")[2]
        columns = self._run(f"SHOW COLUMNS FROM {name}").values
        self._run(pending.statement(properties))
        for column, _, _, comment in columns:
            if comment:
                self._run(f"COMMENT ON COLUMN {name}.{DIALECT.quote(column)} IS {_text(comment)}")

    def cancel(self) -> None:
        with suppress(*ERRORS):
            if self._running:
                self._running.cancel()

    def close(self) -> None:
        self._connection.close()

    def describe_schema(self, schema: str, name: str | None = None) -> list[Table]:
        where = f"WHERE table_schema = {_text(schema.lower())}"
        where += f" AND table_name = {_text(name.lower())}" if name else ""
        listing = """SELECT table_name, ordinal_position, column_name, data_type
            FROM information_schema.columns"""
        if not (found := sorted(self._run(f"{listing} {where}").values)):
            return []
        views = self._run(f"SELECT table_name FROM information_schema.views {where}").values
        columns = [
            (schema.lower(), owner, (owner,) in views, column, spelling, False)
            for owner, _, column, spelling in found
        ]
        return engine.described_tables(DIALECT, columns)

    def _key_rows(self) -> Iterable[Sequence[Any]]:
        return ()

    def describe_query(self, sql: str) -> tuple[Column, ...]:
        cursor = self._start(self._bound(f"SELECT * FROM (\n{sql}\n) LIMIT 0"))
        cursor.fetchall()
        return tuple(Column(c[0].lower(), DIALECT.parse_type(c[1])) for c in cursor.description)

    def read(self, sql: str) -> Iterator[pa.RecordBatch]:
        cursor = self._start(sql)
        names = [column[0] for column in cursor.description]
        are_decimal = [column[1].startswith("decimal") for column in cursor.description]
        while rows := cursor.fetchmany(_BATCH_ROWS):
            self.advance()
            arrays = map(_array, zip(*rows, strict=True), are_decimal)
            yield pa.RecordBatch.from_arrays(list(arrays), names)
        self.advance()

    def bulk_load(self, relation: Relation, batches: Iterable[pa.RecordBatch]) -> int:
        assert self._staging is not None
        (target,) = self.describe_schema(relation.schema or "", relation.name)
        name = f"{staged_prefix(self._connection.catalog, relation.schema or '')}{uuid.uuid4().hex}"
        external, columns = self._staging.relation(name), file_columns(target.columns)
        pairs = zip(columns, target.columns, strict=True)
        values = [DIALECT.cast(col(own.name), stored.type) for own, stored in pairs]

        sizes: list[int] = []

        def advancing() -> Iterator[pa.RecordBatch]:
            for batch in batches:
                self.advance()
                sizes.append(len(batch))
                yield batch

        with self._staging.written(name, target.columns, advancing()):
            try:
                location = _text(self._staging.location_of(name))
                self._run(
                    f"CREATE TABLE {DIALECT.relation_sql(external)} "
                    f"({', '.join(map(DIALECT.column_sql, columns))}) "
                    f"WITH (format = 'PARQUET', external_location = {location})"
                )
                rows = DIALECT.render(select(values, table(external)))
                count = self._count(f"INSERT INTO {DIALECT.relation_sql(relation)}\n{rows}")
            except exceptions.TrinoQueryError as failure:
                if "location" in failure.message.lower():
                    raise self._staging.unseen(self.lender.mask(failure.message)) from None
                raise
            finally:
                self._drop(external)
        # A Hive catalog may take a folder that it does not find for an empty one.
        if count != sum(sizes):
            raise self._staging.unseen(f"it read {count:,} of {sum(sizes):,}")
        return count

    def retype_sql(
        self, table: Table, column: Column, wanted: SqlType, using: str | None = None
    ) -> list[str]:
        alter = f"ALTER TABLE {DIALECT.relation_sql(table.relation)}"
        name = DIALECT.quote(column.name)
        if using:
            # The table is empty, but may have rows by the time that saved DDL is run.
            new, old = (DIALECT.quote(f"{WORK_PREFIX}{age}") for age in ("new", "old"))
            return [
                f"{alter} DROP COLUMN IF EXISTS {new}",
                f"{alter} ADD COLUMN {new} {DIALECT.type_sql(wanted)}",
                f"UPDATE {DIALECT.relation_sql(table.relation)} SET {new} = {using}",
                f"{alter} RENAME COLUMN {name} TO {old}",
                f"{alter} RENAME COLUMN {new} TO {name}",
                f"{alter} DROP COLUMN {old}",
            ]
        same_kind = column.type.family is wanted.family and column.type.scale == wanted.scale
        if not same_kind:
            raise engine.DatabaseError(
                f"Iceberg cannot widen column '{column.name}' of {table.relation} from "
                f"{column.type} to {DIALECT.type_sql(wanted)}",
                "Give the attribute a new name, or rewrite the table with that type yourself.",
            )
        return [f"{alter} ALTER COLUMN {name} SET DATA TYPE {DIALECT.type_sql(wanted)}"]

    def _view_parts(self, view: Relation) -> tuple[str, str]:
        """What follows the view's name in its definition: its options, and its query."""
        ((create,),) = self._run(f"SHOW CREATE VIEW {DIALECT.relation_sql(view)}").values
        parts = _VIEW.fullmatch(create)
        assert parts is not None
        return parts[1], parts[2]

    def is_defined_as(self, view: Relation, sql: str) -> bool:
        def described(own: Relation) -> object:
            # The columns as they were when it was made: the text keeps its `*`.
            (found,) = self.describe_schema(own.schema or "", own.name)
            return self._view_parts(own)[1], found.columns

        trial = Relation(f"{WORK_PREFIX}{uuid.uuid4().hex}", view.schema)
        self._run(f"CREATE VIEW {DIALECT.relation_sql(trial)} SECURITY INVOKER AS\n{sql}")
        try:
            return described(view) == described(trial)
        finally:
            self._count(f"DROP VIEW {DIALECT.relation_sql(trial)}")

    def view_options(self, view: Relation) -> ViewOptions:
        options = self._view_parts(view)[0]
        as_invoker = "SECURITY INVOKER" in re.sub(_TEXT, "", options)
        return ViewOptions(after=options, as_invoker=as_invoker)

    def remake_sql(self, stored: Table, query: str) -> list[str]:
        if stored.is_view:
            return super().remake_sql(stored, query)
        return [f"CREATE OR REPLACE TABLE {DIALECT.relation_sql(stored.relation)} AS {query}"]


def staged_prefix(catalog: str, schema: str) -> str:
    """How the names start under which rows for a schema are staged."""
    return f"{WORK_PREFIX}{uuid.uuid5(uuid.NAMESPACE_URL, f'{catalog}.{schema}').hex[:12]}_"


def _array(values: tuple[Any, ...], is_decimal: bool) -> pa.Array:
    return pa.array([v if v is None else f"{v:f}" for v in values] if is_decimal else values)
