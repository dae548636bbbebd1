"""DuckDB at run time: one connection per run, and a cursor per Session."""

import hashlib
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from duckdb.func import PythonUDFType
from duckdb.sqltypes import BLOB, VARCHAR

from vaultflow.core.engines import session as engine
from vaultflow.core.engines.database import Database, is_leased_in_process, process_lease
from vaultflow.core.engines.duck import dialect as duck
from vaultflow.core.engines.duck.dialect import SHA512, WORK_DATABASE
from vaultflow.core.engines.options import flag, refuse_repeated
from vaultflow.core.engines.session import DatabaseError, Dependents, QueryResult, Session
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import lit

if TYPE_CHECKING:
    import pyarrow as pa

DIALECT = duck.DuckDialect()
FILE_WAIT_SECONDS = 3600.0
_READER_WAIT_SECONDS = 5.0
# These would change which keys a load takes for equal, and which row for the first.
_COMPARING = ("default_collation", "default_order", "default_null_order", "null_order")

_IN_SCHEMA = """database_name = current_database() AND lower(schema_name) = lower($1)
  AND lower(table_name) = lower(coalesce($2, table_name))"""
# Only a table's definition shows a collation, so all of its texts count as having one.
_COLUMNS = f"""
SELECT schema_name, table_name, table_oid IN (SELECT view_oid FROM duckdb_views),
       column_name, data_type, data_type = 'VARCHAR'
         AND table_oid IN (SELECT table_oid FROM duckdb_tables WHERE sql LIKE '% COLLATE %')
FROM duckdb_columns WHERE {_IN_SCHEMA} ORDER BY lower(table_name), column_index"""
_INDEXES = f"""
SELECT schema_name, table_name, [trim(name, '"') FOR name IN expressions::VARCHAR[]]
FROM duckdb_indexes() WHERE {_IN_SCHEMA}
UNION ALL
SELECT schema_name, table_name, constraint_column_names FROM duckdb_constraints()
WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE') AND {_IN_SCHEMA}"""


def _set(option: str, value: str) -> str:
    return f"SET {DIALECT.quote(option)} = {DIALECT.render(lit(value))}"


def _sha512(values: Any) -> list[str]:
    """DuckDB lacks it, and would look up the name of the Arrow array's type."""
    return [hashlib.sha512(value).hexdigest() for value in values.to_pylist()]


class DuckSession(Session):
    keys_query = """
        SELECT schema_name, table_name, constraint_name, constraint_column_names,
               referenced_table, schema_name, referenced_column_names
        FROM duckdb_constraints()
        WHERE database_name = current_database()
          AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')"""

    def __init__(self, open_cursor: Callable[[], duckdb.DuckDBPyConnection]) -> None:
        self._open_cursor = open_cursor
        self._cursor = open_cursor()

    def execute(self, sql: str) -> int:
        self.advance()
        row = self._cursor.execute(sql).fetchone()
        return row[0] if row and type(row[0]) is int else 0

    def query(self, sql: str) -> QueryResult:
        self.advance()
        result = self._cursor.execute(sql)
        return QueryResult([column[0] for column in result.description], result.fetchall())

    def cancel(self) -> None:
        with suppress(duckdb.ConnectionException):
            self._cursor.interrupt()

    def close(self) -> None:
        self._cursor.close()

    def describe_schema(self, schema: str, name: str | None = None) -> list[Table]:
        columns = self._cursor.execute(_COLUMNS, [schema, name]).fetchall()
        indexes = self._cursor.execute(_INDEXES, [schema, name]).fetchall()
        return engine.described_tables(DIALECT, columns, indexes)

    def describe_query(self, sql: str) -> tuple[Column, ...]:
        rows = self.query(f"DESCRIBE SELECT * FROM (\n{sql}\n)").values
        return tuple(Column(row[0], DIALECT.parse_type(row[1])) for row in rows)

    def written_names(self, sql: str, described: Sequence[Column]) -> list[str]:
        # As a subquery, its second `id` would be `id_1`.
        return [row[0] for row in self.query(f"DESCRIBE (\n{sql}\n)").values]

    def read(self, sql: str) -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa

        reader: pa.RecordBatchReader = self._cursor.sql(sql).to_arrow_reader(122_880)
        try:
            for batch in reader:
                self.advance()
                yield batch
        except (OSError, pa.ArrowException) as failure:  # How Arrow passes on a late error.
            raise duckdb.InvalidInputException(str(failure)) from None

    def bulk_load(self, relation: Relation, batches: Iterable["pa.RecordBatch"]) -> int:
        import pyarrow as pa

        target, loaded = self.lender.dialect.relation_sql(relation), 0
        for batch in batches:
            self._cursor.register("_vf_batch", pa.Table.from_batches([batch]))
            loaded += self.execute(f"INSERT INTO {target} SELECT * FROM _vf_batch")
            self._cursor.unregister("_vf_batch")
        return loaded

    def dependents(self, relation: Relation, remade: engine.Remade | None = None) -> Dependents:
        # Views are bound when they are read, so only indexes stand in the way.
        indexes = self._cursor.execute(
            """SELECT index_name, sql FROM duckdb_indexes()
            WHERE database_name = current_database() AND schema_name = $1 AND table_name = $2""",
            [relation.schema, relation.name],
        ).fetchall()
        relations = [Relation(name, relation.schema) for name, _ in indexes]
        names = map(self.lender.dialect.relation_sql, relations)
        creates = [self._index_sql(sql) for _, sql in indexes]
        return Dependents([f"DROP INDEX {name}" for name in names], creates)

    def _index_sql(self, listed: str) -> str:
        """DuckDB lists an index without its catalog, which a schema of the same name needs."""
        ((catalog,),) = self.query("SELECT current_database()").values
        ambiguous = re.compile(rf' ON (?="?{re.escape(catalog)}"?\.)', re.IGNORECASE)
        return ambiguous.sub(lambda _: f" ON {DIALECT.quote(catalog)}.", listed.rstrip(";"), 1)

    def is_defined_as(self, view: Relation, sql: str) -> bool:
        def described(catalog: str, relation: Relation) -> tuple[str, list[tuple[str, str]]]:
            where = f"WHERE database_name = {catalog} AND schema_name = $1 AND"
            names = [relation.schema, relation.name]
            text = f"SELECT sql FROM duckdb_views {where} view_name = $2"
            # The columns as they were when it was made: the text keeps its `*`.
            columns = f"SELECT column_name, data_type FROM duckdb_columns {where} table_name = $2"
            ((create,),) = self._cursor.execute(text, names).fetchall()
            return create, self._cursor.execute(columns, names).fetchall()

        self.execute(f"CREATE OR REPLACE TEMPORARY VIEW _vf_trial AS\n{sql}")
        wanted, wanted_columns = described("'temp'", Relation("_vf_trial", "main"))
        stored, stored_columns = described("current_database()", view)
        is_same_query = stored.endswith(wanted.partition("_vf_trial")[2])
        return is_same_query and stored_columns == wanted_columns

    def change_structure(self, statements: Sequence[str]) -> None:
        # An index blocks a change of type until its removal has been committed.
        drops = [statement for statement in statements if statement.startswith("DROP INDEX")]
        listing = "SELECT sql FROM duckdb_indexes() WHERE database_name = current_database()"
        before = set(self.query(listing).values) if drops else set()
        try:
            super().change_structure(drops)
            super().change_structure([sql for sql in statements if sql not in drops])
        finally:
            for (create,) in before and before - set(self.query(listing).values):
                self.execute(self._index_sql(create))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._cursor.begin()
        try:
            yield
            self._cursor.commit()
        finally:
            # Closing rolls back, and takes the scratch tables along.
            finished, self._cursor = self._cursor, self._open_cursor()
            finished.close()


class DuckDatabase(Database):
    dialect = DIALECT
    driver_errors = (duckdb.Error,)
    usual_copies = 2  # A statement uses all cores, but not while it is planned or committed.
    _connection: duckdb.DuckDBPyConnection
    _locked = False
    _has_sha512 = False

    def open(self, *, write: bool, target: bool) -> None:
        if (self.address.url.database or ":memory:") == ":memory:":
            remedy = "Give it one, as in duckdb:///warehouse.duckdb"
            raise self.address.fault("names no DuckDB file", remedy)
        path = Path(self.address.url.database or "").resolve()
        self.identity = str(path)
        options = self._options(write=write, target=target)
        if path.exists():
            self._connection = self._open_file(path, write=write)
        elif write:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = self._open_file(path, write=True)
        elif target:
            self._connection = duckdb.connect()  # As empty as the file that a load would make.
        else:
            problem = f"names {path}, which does not exist"
            raise self.address.fault(problem, "Correct the path of the DuckDB file.")
        self._connection.execute("SET autoinstall_known_extensions = false")
        self.default_schema = self.address.schema or "main"
        # Where no file is yet, the name that DuckDB will give its catalog.
        catalog = self._connection.sql("SELECT current_database()").fetchall()[0][0]
        self.dialect = duck.dialect_for(catalog if path.exists() else path.name.partition(".")[0])
        self._settings = [_set("TimeZone", self.time_zone), "SET enable_progress_bar = false"]
        for option, value in options.items():
            self._connection.execute(_set(option, value))
            # A cursor is a connection of its own, which shares only some settings.
            asked = "SELECT current_setting($1)", [option]
            with self._connection.cursor() as cursor:
                if cursor.execute(*asked).fetchall() != self._connection.execute(*asked).fetchall():
                    self._settings.append(_set(option, value))

    def _options(self, *, write: bool, target: bool) -> dict[str, str]:
        """The URL's options that are left for DuckDB to take or refuse."""
        address = self.address
        refuse_repeated(address, address.url.query)
        given = {**address.url.query, **address.connect_args}
        given |= given.pop("config", {})  # As a block has them.
        options = {name.lower(): str(value) for name, value in given.items()}
        is_read_only = flag(address, options, "read_only")
        options.pop("read_only", None)
        if (options.pop("access_mode", "").lower() == "read_only" or is_read_only) and write:
            raise address.fault("is read-only, and a target", "Remove that option.")
        if options.pop("timezone", self.time_zone) != self.time_zone:
            remedy = "Remove it, and write `time_zone:` in vaultflow.yaml."
            raise address.fault("has a time zone other than the project's", remedy)
        for name in _COMPARING:
            if target and name in options:
                problem = f"has the option '{name}', which would change how a load compares rows"
                raise address.fault(problem, "Remove it, and say it in the SQL that needs it.")
        return options

    def _open_file(self, path: Path, *, write: bool) -> duckdb.DuckDBPyConnection:
        deadline = time.monotonic() + (FILE_WAIT_SECONDS if write else _READER_WAIT_SECONDS)
        said, read_only = False, not write
        while True:
            try:
                return duckdb.connect(path, read_only=read_only)
            except duckdb.ConnectionException:
                # This process has the file open for writing, and DuckDB allows one mode at a time.
                if not read_only:
                    raise
                read_only = False
            except duckdb.IOException as failure:
                if "Could not set lock" not in str(failure):
                    raise
                holder = re.search(r"held in (.*?\(PID \d+\))", str(failure))
                held = f"DuckDB file {path} is held by {holder[1] if holder else 'another program'}"
                if time.monotonic() > deadline or self.cancelled:
                    remedy = "Close that program, or wait for its load, and run again."
                    raise DatabaseError(held, remedy, self.address.at) from None
                if not said:
                    engine.log.warning("Waiting: %s.", held)
                    said = True
                time.sleep(0.2)

    def _cursor(self) -> duckdb.DuckDBPyConnection:
        cursor = self._connection.cursor()
        cursor.execute("; ".join(self._settings))
        if self.address.schema:
            with suppress(duckdb.CatalogException):  # The structure update will create it.
                cursor.execute("SET search_path = $1", [DIALECT.quote(self.address.schema)])
        if self.address.on_connect:
            cursor.execute(self.address.on_connect)
        return cursor

    def _connect(self) -> Session:
        return DuckSession(self._cursor)

    def lock(self, schema: str, waiting: Callable[[str], None]) -> None:
        if self._locked:
            return
        # DuckDB's file lock keeps other processes out, but not other runs of this one.
        self._leases.enter_context(process_lease(self.identity, waiting))
        self._locked = True
        with self.session() as session:
            session.execute(f"ATTACH ':memory:' AS {WORK_DATABASE} (READ_WRITE)")
            session.execute(";".join(duck.macro_definitions()))

    def is_locked(self, schema: str) -> bool:
        """A writer in another process would have kept this one from opening the file."""
        return is_leased_in_process(self.identity)

    def require_digest(self, algorithm: str, *, install: bool) -> bool:
        # A function is shared by all runs of this process, so only the lock's holder adds it.
        if algorithm == "sha512" and self._locked and not self._has_sha512:
            with self.translated_errors():
                self._connection.create_function(
                    SHA512, _sha512, [BLOB], VARCHAR, type=PythonUDFType.ARROW
                )
            self._has_sha512 = True
        return self._locked

    def is_transient(self, failure: Exception) -> bool:
        return isinstance(failure, duckdb.TransactionException) and "onflict" in str(failure)

    def work_table(self, schema: str, name: str) -> Relation:
        return Relation(name, "main", WORK_DATABASE)

    @contextmanager
    def hashing(self, algorithms: Collection[str], *, install: bool) -> Iterator[bool]:
        """Only the lock's holder has the functions for that, so a check borrows the lock."""
        is_borrowed = not self._locked
        self.lock("", lambda _: None)
        try:
            with super().hashing(algorithms, install=install) as can_hash:
                yield can_hash
        finally:
            if is_borrowed:
                self._unlock()

    def _unlock(self) -> None:
        with self._leases, suppress(duckdb.Error):
            if self._locked:
                self._connection.execute(f"DETACH DATABASE IF EXISTS {WORK_DATABASE}")
            if self._has_sha512:
                self._connection.remove_function(SHA512)
        self._locked = self._has_sha512 = False

    def close(self) -> None:
        super().close()
        if hasattr(self, "_connection"):
            with self._connection:
                self._unlock()
