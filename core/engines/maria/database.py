"""MariaDB at run time, through PyMySQL. MySQL 8 can be read in the same way."""

import re
from contextlib import closing
from typing import Any

import pymysql
from pymysql.constants import CLIENT

from vaultflow.core.engines.maria.calls import text_sql
from vaultflow.core.engines.maria.dialect import MariaDialect, MySqlDialect
from vaultflow.core.engines.maria.options import connect_arguments
from vaultflow.core.engines.maria.session import ALL_ROWS, MariaSession
from vaultflow.core.engines.server import ServerDatabase, unreachable
from vaultflow.core.engines.session import DatabaseError, Session

_OLDEST = (10, 11)
# Users' SQL keeps the server's way of reading quotes and pipes. No other mode of its own is kept.
_MODE = """sql_mode = CONCAT_WS(',',
    'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,NO_UNSIGNED_SUBTRACTION,NO_ENGINE_SUBSTITUTION',
    IF(FIND_IN_SET('ANSI_QUOTES', @@sql_mode), 'ANSI_QUOTES', NULL),
    IF(FIND_IN_SET('PIPES_AS_CONCAT', @@sql_mode), 'PIPES_AS_CONCAT', NULL))"""
_YEAR, _MEGABYTE = 31_536_000, 2**20
# These are only ever raised.
_AT_LEAST = {"wait_timeout": _YEAR, "net_write_timeout": 3600, "group_concat_max_len": 2**30}
_AT_LEAST_TO_LOAD = {
    # A window tells partitions apart by this many bytes of their keys.
    "max_sort_length": 65_536,
    "max_recursive_iterations": 2**32 - 1,
    # Hash joins, where users' SQL has no index to use.
    "join_cache_level": 6,
    "join_buffer_size": 64 * _MEGABYTE,
    # It must hold 15 rows of keys at their longest.
    "sort_buffer_size": 256 * _MEGABYTE,
    **dict.fromkeys(
        ("join_buffer_space_limit", "tmp_table_size", "max_heap_table_size"), 256 * _MEGABYTE
    ),
}
_TO_LOAD = (
    "default_storage_engine = InnoDB",
    "default_tmp_storage_engine = Aria",
    "default_regex_flags = 'DOTALL'",
    "optimizer_switch = 'exists_to_in=off,subquery_cache=off,split_materialized=off'",
)
# A lock timeout, a deadlock, a server that stops, a connection that is cut.
_TRANSIENT_CODES = (1053, 1205, 1213, 1927, 2003, 2006, 2013)


class MariaDatabase(ServerDatabase):
    dialect: MariaDialect = MariaDialect()
    driver_errors = (pymysql.Error,)

    def open(self, *, write: bool, target: bool) -> None:
        address = self.address
        self._options = connect_arguments(address)
        self._options |= {"charset": "utf8mb4", "autocommit": True, "local_infile": False}
        self._options["client_flag"] = CLIENT.FOUND_ROWS
        self._setup: list[str] = []
        with closing(self._connect()) as session:
            version, self.identity, self._may_load = session.query(
                "SELECT VERSION(), CONCAT(@@hostname, ':', @@port), @@local_infile"
            ).values[0]
            known = f"SELECT CONVERT_TZ('2000-01-01', '+00:00', {text_sql(self.time_zone)})"
            if address.schema and (address.schema,) in session.query("SHOW DATABASES").values:
                self._options["database"] = address.schema
            has_zone = session.query(known).values != [(None,)]
        release = tuple(map(int, re.findall(r"\d+", version)[:2]))
        is_fit = "MariaDB" in version and release >= _OLDEST
        if target and not is_fit:
            problem = f"is a server of version {version}, which can only be read"
            raise address.fault(problem, "Load into MariaDB 10.11 or newer.")
        if not (schema := address.schema or address.url.database):
            raise address.fault("names no database", "Add it to the URL.")
        self.default_schema = schema
        self.dialect = MariaDialect() if "MariaDB" in version else MySqlDialect()
        # A named zone needs the server's zone tables, which UTC can do without.
        self.dialect.has_zone = has_zone or self.time_zone == "UTC"
        zone = text_sql(self.time_zone if has_zone else "+00:00")
        limits = _AT_LEAST | (_AT_LEAST_TO_LOAD if is_fit else {})
        raised = (f"{name} = GREATEST(@@{name}, {least})" for name, least in limits.items())
        settings = [_MODE, f"time_zone = {zone}", "sql_notes = 0", ALL_ROWS, *raised]
        if is_fit:
            settings += _TO_LOAD
        self._setup = [
            f"SET NAMES utf8mb4 COLLATE {self.dialect.exact_collation}",
            f"SET {', '.join(settings)}",
            # Under REPEATABLE READ, a statement that writes would lock every row that it reads.
            "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
            *self.dialect.statements_of(address.on_connect),
        ]

    def _line(self, **options: Any) -> Any:
        try:
            line: Any = pymysql.connect(**self._options | options)
        except pymysql.OperationalError as failure:
            raise unreachable(self.address, self.mask(self.error_text(failure))) from None
        # The driver would read all of the machine's certificates again for each connection.
        if line.server_capabilities & CLIENT.SSL and line.ssl:
            self._options["ssl"] = line.ctx
        else:
            self._options["ssl_disabled"] = True
        for statement in self._setup:
            line.query(statement)
        return line

    def _connect(self) -> MariaSession:
        return MariaSession(self._line, self.dialect)

    def _try_lock(self, holder: Session, name: str) -> bool:
        return bool(holder.query(f"SELECT GET_LOCK('{name}', 0)").values[0][0])

    def _unlock(self, holder: Session) -> None:
        holder.execute("DO RELEASE_ALL_LOCKS()")

    def _locked_by(self, holder: Session, name: str) -> str:
        return str(holder.query(f"SELECT IS_USED_LOCK('{name}')").values[0][0] or "")

    def require_bulk_load(self) -> None:
        if not self._may_load:
            problem = f"connection '{self.address.name}' does not allow LOAD DATA LOCAL"
            raise DatabaseError(problem, "Set local_infile on the server.")

    def error_text(self, failure: Exception) -> str:
        return str(failure.args[-1] or "the connection is closed")

    def is_transient(self, failure: Exception) -> bool:
        return failure.args[0] in _TRANSIENT_CODES or isinstance(failure, pymysql.InterfaceError)

    def waits_for(self, session: Session) -> str | None:
        assert isinstance(session, MariaSession)
        with self.translated_errors(), closing(self._connect()) as other:
            states = other.query(
                "SELECT state FROM information_schema.processlist "
                f"WHERE id = {session.process_id} AND state LIKE '%lock%'"
            )
        return next((f"a lock ({state})" for (state,) in states.values), None)
