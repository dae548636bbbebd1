"""One connection to PostgreSQL, which behaves alike with and without a pooler in between."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import IsolationLevel
from psycopg.abc import Params
from psycopg.pq import TransactionStatus

from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.model.base import VaultflowError

# The server process, and a statement that gives it back the settings that it has now.
_AS_FOUND = """
SELECT pg_backend_pid(), format('SELECT %s', string_agg(
    format('set_config(%L, %L, false)', name, current_setting(name)), ', '))
FROM (SELECT name FROM pg_settings WHERE source = 'session' AND name NOT LIKE 'transaction%'
      UNION ALL SELECT 'role') AS s"""

# For a transaction that stands idle on purpose. Not every version has both settings.
NO_TIMEOUTS = """SELECT set_config(name, '0', true) FROM pg_settings
WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')"""

# The tables that this transaction has read, and whose file is not the one in its snapshot.
# A query of pg_class sees the snapshot, and pg_relation_filenode the present.
# OFFSET keeps the functions off the tables of other sessions, for which they would wait.
REPLACED_TABLES = """
SELECT relation::regclass::text
FROM (SELECT DISTINCT relation FROM pg_locks WHERE pid = pg_backend_pid() OFFSET 0) AS own
WHERE pg_relation_filenode(relation) IS NOT NULL AND pg_get_indexdef(relation) IS NULL
  AND NOT EXISTS (SELECT FROM pg_class
                  WHERE oid = relation AND relfilenode IN (0, pg_relation_filenode(relation)))"""


def refuse_replaced(tables: Sequence[str]) -> None:
    """To a snapshot, a table is empty once another job has truncated, rewritten or remade it."""
    if tables:
        problem = f"another job replaced the rows of {', '.join(tables)} while they were being read"
        raise DatabaseError(problem, "Run the update again.").as_transient()


class Line:
    """A pooler may give each transaction another server process, which other clients use too.

    So behind one, every statement runs in a transaction that makes the settings and undoes them.
    """

    def __init__(self, conninfo: str) -> None:
        self.connection = psycopg.connect(conninfo, autocommit=True, prepare_threshold=None)
        ((self.process_id,),) = self.connection.execute("SELECT pg_backend_pid()").fetchall()
        # A pooler has to make up the process id that it announces.
        self.is_pooled: bool = self.process_id != self.connection.info.backend_pid
        self.setup: Sequence[str] = ()

    def set_up(self, statements: Sequence[str]) -> None:
        self.setup = statements
        if not self.is_pooled:
            self._run_setup()

    def _run_setup(self) -> None:
        for statement in self.setup:
            self.connection.execute(statement)

    def accepts(self, statement: str) -> bool:
        try:
            with self.connection.transaction(force_rollback=True):
                self.connection.execute(statement)
        except psycopg.DatabaseError:
            return False
        return True

    def execute(self, sql: str, parameters: Params | None = None) -> psycopg.Cursor[Any]:
        with self.ready() as connection:
            return connection.execute(sql, parameters)

    @contextmanager
    def ready(self) -> Iterator[psycopg.Connection[Any]]:
        """The connection, with its settings in force."""
        if self.is_pooled and self._status is TransactionStatus.IDLE:
            with self._transaction(IsolationLevel.READ_COMMITTED):
                yield self.connection
        else:
            yield self.connection

    @property
    def _status(self) -> TransactionStatus:
        return self.connection.info.transaction_status

    @contextmanager
    def _transaction(self, level: IsolationLevel) -> Iterator[None]:
        self.connection.isolation_level = level
        with self.connection.transaction():
            if not self.is_pooled:
                yield
                return
            ((self.process_id, restore),) = self.connection.execute(_AS_FOUND).fetchall()
            self._run_setup()
            yield
            # A rollback undoes them by itself.
            self.connection.execute(f"DISCARD TEMP; RESET ALL; {restore}")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """A transaction in which every table is read as it was at the start."""
        with self._transaction(IsolationLevel.REPEATABLE_READ):
            try:
                yield
            except VaultflowError:
                # A guard may have objected to a table that only seemed empty.
                if self._status is TransactionStatus.INTRANS:
                    self._refuse_replaced()
                raise
            self._refuse_replaced()

    def _refuse_replaced(self) -> None:
        refuse_replaced([name for (name,) in self.connection.execute(REPLACED_TABLES)])

    def try_lock(self, key: int) -> bool:
        """The lock lasts until `unlock`, or until the connection ends."""
        if not self.is_pooled:
            return bool(self.execute(f"SELECT pg_try_advisory_lock({key})").fetchall()[0][0])
        # An open transaction keeps its server process, which the pooler ends if its client dies.
        # At this level it holds no snapshot, and so does not hinder VACUUM.
        if self._status is TransactionStatus.IDLE:
            self.connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
            self.connection.execute(NO_TIMEOUTS)
        return bool(self.execute(f"SELECT pg_try_advisory_xact_lock({key})").fetchall()[0][0])

    def unlock(self) -> None:
        self.connection.execute("ROLLBACK" if self.is_pooled else "SELECT pg_advisory_unlock_all()")
