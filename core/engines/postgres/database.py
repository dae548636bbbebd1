"""PostgreSQL at run time."""

from contextlib import closing

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.sql import Literal

from vaultflow.core.engines.database import MOST_USUAL_COPIES
from vaultflow.core.engines.postgres.dialect import UNICODE_COLLATION
from vaultflow.core.engines.postgres.line import Line
from vaultflow.core.engines.postgres.options import connection_string
from vaultflow.core.engines.postgres.session import DIALECT, TRANSIENT_STATES, PostgresSession
from vaultflow.core.engines.postgres.settings import session_settings
from vaultflow.core.engines.server import ServerDatabase, unreachable
from vaultflow.core.engines.session import DatabaseError, Session

# Never the other statement's text, which may hold another user's secrets.
_WAITS = """
SELECT CASE WHEN b.pid IS NULL THEN w.wait_event_type || ' ' || w.wait_event
       ELSE format('a lock%%s, held by server process %%s (user %%s, %%s)',
                   (SELECT ' on ' || min(relation::regclass::text) FROM pg_locks
                    WHERE pid = w.pid AND NOT granted),
                   b.pid, b.usename, coalesce(b.state, 'state unknown')) END
FROM pg_stat_activity w LEFT JOIN pg_stat_activity b ON b.pid = ANY (pg_blocking_pids(w.pid))
WHERE w.pid = %s"""


class PostgresDatabase(ServerDatabase):
    dialect = DIALECT
    driver_errors = (psycopg.Error,)
    dump_format = "PostgreSQL's binary COPY"
    # Worked out on the first connection.
    _setup: list[str] | None = None

    def open(self, *, write: bool, target: bool) -> None:
        address = self.address
        self._conninfo = connection_string(address, write=write)
        self._preferred = address.schema and DIALECT.spell(address.schema, address.name_case)
        with self.session() as session:
            schema, self.identity, encoding, quotes_all = session.query(
                """SELECT current_schema(), current_database() || ' ' || pg_postmaster_start_time(),
                    current_setting('server_encoding'), reset_val::boolean
                FROM pg_settings WHERE name = 'quote_all_identifiers'"""
            ).values[0]
            self.usual_copies = _usual_copies(session)
        if quotes_all:
            # ADBC looks its types up by name as it connects, before any statement of ours.
            own = conninfo_to_dict(self._conninfo).get("options", "")
            options = f"{own} -c quote_all_identifiers=off"
            self._conninfo = make_conninfo(self._conninfo, options=options)
            self.reconnect()
        self.default_schema = self._preferred or schema or "public"
        if target and encoding != "UTF8":
            problem = f"is a {encoding} database, not a Unicode one"
            raise address.fault(problem, "Use a database created with ENCODING 'UTF8'.")

    def _connect(self) -> PostgresSession:
        try:
            line = Line(self._conninfo)
        except psycopg.OperationalError as failure:
            cause = self.mask(str(failure)).splitlines()[0].removeprefix("connection failed: ")
            raise unreachable(self.address, cause) from None
        self._setup = self._setup or self._setup_for(line)
        line.set_up(self._setup)
        return PostgresSession(line, self._conninfo)

    def _setup_for(self, line: Line) -> list[str]:
        setup = session_settings(line, self.time_zone)
        if self._preferred:
            first = Literal(f"{DIALECT.quote(self._preferred)}, ").as_string()
            path = f"{first} || current_setting('search_path')"
            setup.append(f"SELECT set_config('search_path', {path}, false)")
        return [*setup, *filter(None, [self.address.on_connect])]

    def _try_lock(self, holder: Session, name: str) -> bool:
        assert isinstance(holder, PostgresSession)
        return holder.line.try_lock(_lock_key(name))

    def _unlock(self, holder: Session) -> None:
        assert isinstance(holder, PostgresSession)
        holder.line.unlock()

    def _locked_by(self, holder: Session, name: str) -> str:
        others = holder.query(
            f"""SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database
            WHERE locktype = 'advisory' AND objid = {_lock_key(name)} AND granted
            AND datname = current_database()"""
        )
        return ", ".join(str(pid) for (pid,) in others.values)

    def is_transient(self, failure: Exception) -> bool:
        state = getattr(failure, "sqlstate", None)
        cut = state is None and type(failure) is psycopg.OperationalError
        return cut or (state or "").startswith(TRANSIENT_STATES)

    def waits_for(self, session: Session) -> str | None:
        assert isinstance(session, PostgresSession)
        with self.translated_errors(), closing(self._connect()) as other:
            waits = other.line.execute(_WAITS, [session.line.process_id]).fetchall()
        return "; ".join(wait for (wait,) in waits if wait) or None

    def require_digest(self, algorithm: str, *, install: bool) -> bool:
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
                return True
            if not can_install:
                remedy = "Run CREATE EXTENSION pgcrypto there, in a schema on the search path."
                raise DatabaseError(f"{where} cannot compute SHA-1 without pgcrypto", remedy)
            if install:
                session.execute("CREATE EXTENSION IF NOT EXISTS pgcrypto")
            return install


def _usual_copies(session: Session) -> int:
    """A statement that writes uses one core. But a pool or a limit may be made for one lane."""
    assert isinstance(session, PostgresSession)
    is_limited = """SELECT FROM pg_roles, pg_database WHERE rolname = session_user
        AND datname = current_database() AND GREATEST(rolconnlimit, datconnlimit) >= 0"""
    return 1 if session.line.is_pooled or session.execute(is_limited) else MOST_USUAL_COPIES


def _lock_key(name: str) -> int:
    return int(name[:8], 16) >> 1
