"""One thread's line to PostgreSQL: psycopg for statements and COPY, ADBC for reading rows."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Any

import psycopg

from vaultflow.core.engines import session as engine
from vaultflow.core.engines.postgres.dependents import find_dependents
from vaultflow.core.engines.postgres.dialect import PostgresDialect
from vaultflow.core.engines.postgres.line import REPLACED_TABLES, Line, refuse_replaced
from vaultflow.core.engines.session import Dependents, QueryResult, Remade, Session, ViewOptions
from vaultflow.core.sql.tables import Column, Keys, Relation, Table
from vaultflow.core.sql.trees import lit

if TYPE_CHECKING:
    import pyarrow as pa

DIALECT = PostgresDialect()
_BLOCK_BYTES = 2**20

_IN_SCHEMA = """c.relkind IN ('r', 'p', 'v', 'm', 'f')
  AND (NOT c.relispartition OR %(name)s::text IS NOT NULL)
  AND lower(n.nspname) = lower(%(schema)s)
  AND lower(c.relname) = lower(coalesce(%(name)s, c.relname))"""

_COLUMNS = f"""
SELECT n.nspname, c.relname, c.relkind IN ('v', 'm'), a.attname,
       CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod)
            ELSE format_type(a.atttypid, a.atttypmod) END,
       a.attcollation IN (SELECT oid FROM pg_collation WHERE NOT collisdeterministic)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 JOIN pg_type t ON t.oid = a.atttypid
WHERE {_IN_SCHEMA}
ORDER BY c.oid, a.attnum"""

_INDEXES = f"""
SELECT n.nspname, c.relname, ARRAY(
    SELECT coalesce(attname::text, '') FROM unnest(i.indkey) WITH ORDINALITY AS k(number, position)
    LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = number ORDER BY position)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_index i ON i.indrelid = c.oid AND i.indpred IS NULL
WHERE {_IN_SCHEMA}"""

# As `keys_query`, once for all partitions of a table.
_PARTITION_KEYS = """
SELECT n.nspname, t.relname, min(c.conname::text),
       ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.conrelid
             AND attnum = ANY(c.conkey) ORDER BY array_position(c.conkey, attnum)),
       p.relname, pn.nspname,
       ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.confrelid
             AND attnum = ANY(c.confkey) ORDER BY array_position(c.confkey, attnum))
FROM pg_constraint c
JOIN pg_class t ON t.oid = pg_partition_root(c.conrelid) AND t.oid <> c.conrelid
JOIN pg_namespace n ON n.oid = t.relnamespace
JOIN pg_class p ON p.oid = c.confrelid JOIN pg_namespace pn ON pn.oid = p.relnamespace
WHERE c.contype = 'f' AND c.conparentid = 0
GROUP BY 1, 2, 4, 5, 6, 7 ORDER BY 3"""

# A lost connection, a deadlock or serialisation failure, a lock timeout, a server that restarts.
TRANSIENT_STATES = ("08", "40", "55P03", "57P01", "57P02", "57P03")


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

    work_table_sql = "CREATE UNLOGGED TABLE {} WITH (autovacuum_enabled = false)"
    reshapes_views = False

    def __init__(self, line: Line, conninfo: str) -> None:
        self.line, self._conninfo = line, conninfo
        self._reader: Any = None

    def execute(self, sql: str) -> int:
        self.advance()
        return max(self.line.execute(sql).rowcount, 0)

    def query(self, sql: str) -> QueryResult:
        self.advance()
        cursor = self.line.execute(sql)
        return QueryResult([column.name for column in cursor.description or ()], cursor.fetchall())

    def cancel(self) -> None:
        if reader := self._reader:
            reader.adbc_cancel()
        with suppress(psycopg.Error):
            self.line.connection.cancel_safe(timeout=5)

    def close(self) -> None:
        self.line.connection.close()

    def describe_schema(self, schema: str, name: str | None = None) -> list[Table]:
        wanted = {"schema": schema, "name": name}
        columns, indexes = self.line.execute(_COLUMNS, wanted), self.line.execute(_INDEXES, wanted)
        return engine.described_tables(DIALECT, columns, indexes)

    def describe_partition_keys(self) -> dict[Relation, Keys]:
        return engine.described_keys(self.query(_PARTITION_KEYS).values)

    def describe_query(self, sql: str) -> tuple[Column, ...]:
        cursor = self.line.execute(f"SELECT * FROM (\n{sql}\n) AS q LIMIT 0")
        result, described = cursor.pgresult, cursor.description or []
        assert result is not None
        spellings = self.line.execute(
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
                # A rollback ends it, so that a pooler's other clients get none of its settings.
                cursor.executescript("BEGIN ISOLATION LEVEL REPEATABLE READ")
                for statement in self.line.setup:
                    cursor.executescript(statement)
                cursor.execute(sql)
                for batch in cursor.fetch_record_batch():
                    self.advance()
                    # NUMERIC arrives as exact text, wrapped in an extension type.
                    plain = [getattr(array, "storage", array) for array in batch.columns]
                    yield pa.RecordBatch.from_arrays(plain, batch.schema.names)
                cursor.execute(REPLACED_TABLES)
                replaced = cursor.fetch_arrow_table().column(0).to_pylist()
                cursor.executescript("ROLLBACK")
                refuse_replaced(replaced)
        except (dbapi.Error, OSError, pa.ArrowException) as failure:
            state = getattr(failure, "sqlstate", None) or ""
            passing = state.startswith(TRANSIENT_STATES) or "closed the connection" in str(failure)
            kind = psycopg.OperationalError if passing else psycopg.DataError
            raise kind(str(failure)) from None
        finally:
            self._reader = None

    def bulk_load(self, relation: Relation, batches: Iterable["pa.RecordBatch"]) -> int:
        from vaultflow.core.engines.arrow import csv_bytes

        return self._copy_in(relation, "CSV", map(csv_bytes, batches))

    def dump(self, sql: str) -> Iterator[bytes]:
        statement, block = f"COPY (\n{sql}\n) TO STDOUT (FORMAT BINARY)", bytearray()
        self.advance()
        with (
            self.line.snapshot(),
            self.line.connection.cursor() as cursor,
            cursor.copy(statement) as copy,
        ):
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
        with self.line.ready() as connection, connection.cursor() as cursor:
            with cursor.copy(statement) as copy:
                for block in blocks:
                    self.advance()
                    copy.write(block)
            return cursor.rowcount

    def private_sql(self, relations: Iterable[Relation]) -> list[str]:
        names = ", ".join(DIALECT.render(lit(DIALECT.relation_sql(own))) for own in relations)
        body = f"""DECLARE reader record; BEGIN
            FOR reader IN SELECT c.oid::regclass AS name, a.grantee
                FROM pg_class c, aclexplode(c.relacl) a
                WHERE c.oid = ANY(ARRAY[{names}]::regclass[])
                GROUP BY 1, 2 HAVING NOT bool_or(a.privilege_type = 'INSERT')
            LOOP EXECUTE format('REVOKE ALL ON %s FROM %s', reader.name,
                CASE reader.grantee WHEN 0 THEN 'PUBLIC' ELSE reader.grantee::regrole::text END);
            END LOOP; END"""
        return [f"DO {DIALECT.render(lit(body))}"]

    def unwritable(self, relations: Iterable[Relation]) -> list[Relation]:
        by_name = {DIALECT.relation_sql(own): own for own in relations}
        denied = "SELECT n FROM unnest(%s::text[]) AS n WHERE NOT has_table_privilege(n, 'INSERT')"
        return [by_name[name] for (name,) in self.line.execute(denied, [list(by_name)])]

    def dependents(self, relation: Relation, remade: Remade | None = None) -> Dependents:
        with self.line.ready() as connection:
            return find_dependents(connection, DIALECT.relation_sql(relation), remade)

    def is_defined_as(self, view: Relation, sql: str) -> bool:
        name = DIALECT.relation_sql(view)
        # A materialised view has the query, but old rows. And the trial takes a privilege.
        can_compare = """SELECT FROM pg_class WHERE oid = %s::regclass AND relkind = 'v'
            AND has_database_privilege(current_database(), 'TEMPORARY')"""
        if not self.line.execute(can_compare, [name]).rowcount:
            return False
        self.execute(f"CREATE TEMPORARY VIEW _vf_trial AS\n{sql}")
        same = "SELECT pg_get_viewdef(%s::regclass) = pg_get_viewdef('pg_temp._vf_trial'::regclass)"
        ((is_same,),) = self.line.execute(same, [name]).fetchall()
        self.execute("DROP VIEW pg_temp._vf_trial")
        return bool(is_same)

    def view_options(self, view: Relation) -> ViewOptions:
        listed, as_invoker = self.line.execute(
            """SELECT array_to_string(reloptions, ', '), EXISTS (
                SELECT FROM pg_options_to_table(reloptions)
                WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean END)
            FROM pg_class WHERE oid = %s::regclass""",
            [DIALECT.relation_sql(view)],
        ).fetchall()[0]
        return ViewOptions(after=f" WITH ({listed})" if listed else "", as_invoker=as_invoker)

    def transaction(self) -> AbstractContextManager[None]:
        return self.line.snapshot()

    def limit_lock_waits(self) -> None:
        self.execute("SET LOCAL lock_timeout = '10s'")

    def refresh_statistics(self, relation: Relation, written: int) -> None:
        name = DIALECT.relation_sql(relation)
        known = "SELECT 1 FROM pg_class WHERE oid = %s::regclass AND reltuples >= 10.0 * %s"
        if written and not self.line.execute(known, [name, written]).fetchone():
            self.execute(f"ANALYZE (SKIP_LOCKED) {name}")
