"""PostgreSQL at run time: psycopg for statements and COPY, ADBC for reading rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.sql import Literal

from vaultflow.core.engines.postgres.dependents import find_dependents
from vaultflow.core.engines.postgres.dialect import UNICODE_COLLATION, PostgresDialect
from vaultflow.core.engines.server import ServerDatabase, unreachable
from vaultflow.core.engines.session import DatabaseError, Dependents, Rows, Session
from vaultflow.core.sql.tables import Column, Relation, Table

if TYPE_CHECKING:
    import pyarrow as pa

DIALECT = PostgresDialect()
_BLOCK_BYTES = 2**20

# The memory settings are only ever raised: a set-based load sorts and hashes whole tables.
_SESSION_SETTINGS = """
SELECT set_config(s.name, wanted, false)
FROM pg_settings s JOIN (VALUES
    ('standard_conforming_strings', 'on'), ('DateStyle', 'ISO'), ('extra_float_digits', '1'),
    ('jit', 'off'), ('default_statistics_target', '10'), ('TimeZone', {zone}),
    ('idle_session_timeout', '0'), ('client_connection_check_interval', '1s'),
    ('work_mem', '128MB'), ('maintenance_work_mem', '256MB'), ('temp_buffers', '128MB')
) AS v(name, wanted) ON v.name = s.name
WHERE CASE WHEN wanted LIKE '%MB'
    THEN pg_size_bytes(current_setting(s.name)) < pg_size_bytes(wanted)
    ELSE s.name <> 'client_connection_check_interval' OR version() !~* 'visual|windows|mingw' END"""

_RELATIONS = """
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace {join}
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
  AND lower(n.nspname) = lower(%(schema)s)
  AND lower(c.relname) = lower(coalesce(%(name)s, c.relname))"""

_COLUMNS = f"""
SELECT n.nspname, c.relname, c.relkind IN ('v', 'm'), a.attname,
       CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod)
            ELSE format_type(a.atttypid, a.atttypmod) END
{
    _RELATIONS.format(
        join='''JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0
JOIN pg_type t ON t.oid = a.atttypid'''
    )
}
ORDER BY c.oid, a.attnum"""

_INDEXES = f"""
SELECT n.nspname, c.relname, ARRAY(
    SELECT coalesce(attname::text, '') FROM unnest(i.indkey) WITH ORDINALITY AS k(number, position)
    LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = number ORDER BY position)
{_RELATIONS.format(join="JOIN pg_index i ON i.indrelid = c.oid AND i.indpred IS NULL")}"""


# Never the other statement's text, which may hold another user's secrets.
_WAITS = """
SELECT CASE WHEN b.pid IS NULL THEN w.wait_event_type || ' ' || w.wait_event
       ELSE format('a lock%%s, held by server process %%s (user %%s, %%s)',
                   (SELECT ' on ' || min(relation::regclass::text) FROM pg_locks
                    WHERE pid = w.pid AND NOT granted),
                   b.pid, b.usename, coalesce(b.state, 'state unknown')) END
FROM pg_stat_activity w LEFT JOIN pg_stat_activity b ON b.pid = ANY (pg_blocking_pids(w.pid))
WHERE w.pid = %s"""

# A lost connection, a deadlock or serialisation failure, a lock timeout, a server that restarts.
_TRANSIENT_STATES = ("08", "40", "55P03", "57P01", "57P02", "57P03")


class PostgresSession(Session):
    # information_schema would hide the keys of a table that the user may only read.
    keys_query = """
        SELECT n.nspname, t.relname, c.conname,
               ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = t.oid
                     AND attnum = ANY(c.conkey) ORDER BY array_position(c.conkey, attnum)),
               p.relname, pn.nspname,
               ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = p.oid
                     AND attnum = ANY(c.confkey) ORDER BY array_position(c.confkey, attnum))
        FROM pg_constraint c
        JOIN pg_class t ON t.oid = c.conrelid JOIN pg_namespace n ON n.oid = t.relnamespace
        LEFT JOIN pg_class p ON p.oid = c.confrelid
        LEFT JOIN pg_namespace pn ON pn.oid = p.relnamespace
        WHERE c.contype = 'p' OR (c.contype = 'f' AND c.conparentid = 0)"""

    def __init__(self, conninfo: str, setup: Sequence[str]) -> None:
        self._conninfo, self._setup = conninfo, setup
        self._reader: Any = None
        self.connection = psycopg.connect(conninfo, autocommit=True, prepare_threshold=None)
        self.process_id = self.connection.info.backend_pid
        self.connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        for statement in setup:
            self.execute(statement)

    def execute(self, sql: str) -> int:
        self.advance()
        return max(self.connection.execute(sql).rowcount, 0)

    def query(self, sql: str) -> Rows:
        self.advance()
        cursor = self.connection.execute(sql)
        return Rows([column.name for column in cursor.description or ()], cursor.fetchall())

    def cancel(self) -> None:
        if reader := self._reader:
            reader.adbc_cancel()
        with suppress(psycopg.Error):
            self.connection.cancel_safe(timeout=5)

    def close(self) -> None:
        self.connection.close()

    def describe_schema(self, schema: str, name: str | None = None) -> list[Table]:
        wanted = {"schema": schema, "name": name}
        columns: defaultdict[tuple[Relation, bool], list[Column]] = defaultdict(list)
        for row in self.connection.execute(_COLUMNS, wanted):
            column = Column(row[3], DIALECT.parse_type(row[4]))
            columns[Relation(row[1], row[0]), row[2]].append(column)
        indexes: defaultdict[Relation, list[tuple[str, ...]]] = defaultdict(list)
        for found_schema, table, names in self.connection.execute(_INDEXES, wanted):
            indexes[Relation(table, found_schema)].append(tuple(names))
        return [
            Table(relation, tuple(found), is_view=is_view, indexes=tuple(indexes[relation]))
            for (relation, is_view), found in columns.items()
        ]

    def describe_query(self, sql: str) -> tuple[Column, ...]:
        cursor = self.connection.execute(f"SELECT * FROM (\n{sql}\n) AS q LIMIT 0")
        result, described = cursor.pgresult, cursor.description or []
        assert result is not None
        spellings = self.connection.execute(
            "SELECT format_type(t, m) FROM unnest(%s::oid[], %s::int[]) AS u(t, m)",
            [[c.type_code for c in described], [result.fmod(i) for i in range(len(described))]],
        )
        return tuple(
            Column(column.name, DIALECT.parse_type(spelling))
            for column, (spelling,) in zip(described, spellings, strict=True)
        )

    def read(self, sql: str) -> Iterator["pa.RecordBatch"]:
        import pyarrow as pa
        from adbc_driver_postgresql import dbapi

        try:
            with dbapi.connect(self._conninfo, autocommit=True) as line, line.cursor() as cursor:
                self._reader = cursor
                for statement in self._setup:
                    cursor.executescript(statement)
                cursor.execute(sql)
                for batch in cursor.fetch_record_batch():
                    self.advance()
                    # NUMERIC arrives as exact text, wrapped in an extension type.
                    plain = [getattr(array, "storage", array) for array in batch.columns]
                    yield pa.RecordBatch.from_arrays(plain, batch.schema.names)
        except (dbapi.Error, OSError, pa.ArrowException) as failure:
            state = getattr(failure, "sqlstate", None) or ""
            passing = state.startswith(_TRANSIENT_STATES) or "closed the connection" in str(failure)
            raise (psycopg.OperationalError if passing else psycopg.DataError)(
                str(failure)
            ) from None
        finally:
            self._reader = None

    def bulk_load(self, relation: Relation, batches: Iterable["pa.RecordBatch"]) -> int:
        from vaultflow.core.engines.arrow import csv_bytes

        return self._copy_in(relation, "CSV", map(csv_bytes, batches))

    def dump(self, sql: str) -> Iterator[bytes]:
        statement, block = f"COPY (\n{sql}\n) TO STDOUT (FORMAT BINARY)", bytearray()
        self.advance()
        with self.connection.cursor() as cursor, cursor.copy(statement) as copy:
            for message in copy:
                block += message
                if len(block) >= _BLOCK_BYTES:
                    self.advance()
                    yield bytes(block)
                    block.clear()
        yield bytes(block)

    def restore(self, relation: Relation, dumped: Iterable[bytes]) -> int:
        return self._copy_in(relation, "BINARY", dumped)

    def _copy_in(self, relation: Relation, form: str, blocks: Iterable[bytes | memoryview]) -> int:
        statement = f"COPY {DIALECT.relation_sql(relation)} FROM STDIN (FORMAT {form})"
        with self.connection.cursor() as cursor:
            with cursor.copy(statement) as copy:
                for block in blocks:
                    self.advance()
                    copy.write(block)
            return cursor.rowcount

    def create_work_table(self, relation: Relation, columns: Sequence[Column]) -> None:
        name, definitions = DIALECT.relation_sql(relation), map(DIALECT.column_sql, columns)
        self.execute(f"DROP TABLE IF EXISTS {name}")
        self.execute(
            f"CREATE UNLOGGED TABLE {name} ({', '.join(definitions)}) "
            "WITH (autovacuum_enabled = false)"
        )

    def dependents(self, relation: Relation, *, dropped: bool) -> Dependents:
        return find_dependents(self.connection, DIALECT.relation_sql(relation), dropped=dropped)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.connection.transaction():
            yield

    def limit_lock_waits(self) -> None:
        self.execute("SET LOCAL lock_timeout = '10s'")

    def refresh_statistics(self, relation: Relation, written: int) -> None:
        name = DIALECT.relation_sql(relation)
        known = "SELECT 1 FROM pg_class WHERE oid = %s::regclass AND reltuples >= 10.0 * %s"
        if written and not self.connection.execute(known, [name, written]).fetchone():
            self.execute(f"ANALYZE (SKIP_LOCKED) {name}")


class PostgresDatabase(ServerDatabase):
    dialect = DIALECT
    driver_errors = (psycopg.Error,)
    dump_format = "PostgreSQL's binary COPY"
    unlock_sql = "SELECT pg_advisory_unlock_all()"

    def open(self, *, write: bool, target: bool) -> None:
        url = self.address.url
        login = {"user": url.username, "password": url.password}
        place = {"host": url.host, "port": url.port, "dbname": url.database}
        parts = {key: value for key, value in (login | place).items() if value}
        defaults = {"application_name": "vaultflow", "connect_timeout": 10}
        options: dict[str, Any] = {**defaults, **parts, **url.query, **self.address.connect_args}
        self._conninfo = make_conninfo(**options | {"client_encoding": "UTF8"})
        self._setup = [_SESSION_SETTINGS.format(zone=Literal(self.time_zone).as_string())]
        preferred = self.address.schema and DIALECT.spell(
            self.address.schema, self.address.name_case
        )
        if preferred:
            first = Literal(f"{DIALECT.quote(preferred)}, ").as_string()
            path = f"{first} || current_setting('search_path')"
            self._setup.append(f"SELECT set_config('search_path', {path}, false)")
        self._setup += filter(None, [self.address.on_connect])
        with self.session() as session:
            schema, self.identity, encoding = session.query(
                "SELECT current_schema(), current_database() || ' ' || pg_postmaster_start_time(),"
                " current_setting('server_encoding')"
            ).values[0]
        self.default_schema = preferred or schema or "public"
        if target and encoding != "UTF8":
            raise DatabaseError(
                f"connection '{self.address.name}' is a {encoding} database, not a Unicode one",
                "Use a database created with ENCODING 'UTF8'.",
                self.address.at,
            )

    def _connect(self) -> PostgresSession:
        try:
            return PostgresSession(self._conninfo, self._setup)
        except psycopg.OperationalError as failure:
            cause = self.mask(str(failure)).splitlines()[0].removeprefix("connection failed: ")
            raise unreachable(self.address, cause) from None

    def _try_lock(self, holder: Session, name: str) -> bool:
        return bool(holder.query(f"SELECT pg_try_advisory_lock({_lock_key(name)})").values[0][0])

    def _locked_by(self, holder: Session, name: str) -> str:
        others = holder.query(
            "SELECT pid FROM pg_locks "
            f"WHERE locktype = 'advisory' AND objid = {_lock_key(name)} AND granted"
        )
        return ", ".join(str(pid) for (pid,) in others.values)

    def is_transient(self, failure: Exception) -> bool:
        state = getattr(failure, "sqlstate", None)
        cut = state is None and type(failure) is psycopg.OperationalError
        return cut or (state or "").startswith(_TRANSIENT_STATES)

    def waits_for(self, session: Session) -> str | None:
        assert isinstance(session, PostgresSession)
        with self.translated_errors(), closing(self._connect()) as other:
            waits = other.connection.execute(_WAITS, [session.process_id]).fetchall()
        return "; ".join(wait for (wait,) in waits if wait) or None

    def require_digest(self, algorithm: str, *, install: bool) -> None:
        with self.session() as session:
            has_icu, has_sha1, can_install = session.query(
                f"""SELECT EXISTS (SELECT FROM pg_collation WHERE collname = '{UNICODE_COLLATION}'),
                to_regprocedure('digest(text, text)') IS NOT NULL,
                has_database_privilege(current_database(), 'CREATE') AND EXISTS (
                    SELECT FROM pg_available_extensions
                    WHERE name = 'pgcrypto' AND installed_version IS NULL)"""
            ).values[0]
            where = f"connection '{self.address.name}'"
            if not has_icu:
                problem = f"{where} has no ICU collations, which hash keys beyond ASCII need"
                raise DatabaseError(problem, "Use a PostgreSQL that was built with ICU.")
            if algorithm != "sha1" or has_sha1:
                return
            if not can_install:
                remedy = "Run CREATE EXTENSION pgcrypto there, in a schema on the search path."
                raise DatabaseError(f"{where} cannot compute SHA-1 without pgcrypto", remedy)
            if install:
                session.execute("CREATE EXTENSION IF NOT EXISTS pgcrypto")


def _lock_key(name: str) -> int:
    return int(name[:8], 16) >> 1
