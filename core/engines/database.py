"""One connection: how to reach it, the Sessions that it lends, and its writer's lock."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeAlias

from vaultflow.core.engines.dialect import FAILURE_MARK, Dialect
from vaultflow.core.engines.session import DatabaseError, Session
from vaultflow.core.engines.url import Url
from vaultflow.core.model.base import Location
from vaultflow.core.sql.tables import Relation

# No engine's `usual_copies` is higher. More would crowd a server that others use too.
MOST_USUAL_COPIES = min(max(os.cpu_count() or 1, 2), 4)

# For an engine without locks: holds the lock of a name, and tells a function if it must wait.
Lease: TypeAlias = Callable[[str, Callable[[str], None]], AbstractContextManager[object]]
_writers: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@contextmanager
def process_lease(name: str, waiting: Callable[[str], None]) -> Iterator[None]:
    """A Lease that keeps out only the other runs of this process."""
    if _writers[name].locked():
        waiting(f"another run is writing to {name}")
    with _writers[name]:
        yield


def is_leased_in_process(name: str) -> bool:
    return _writers[name].locked()


@dataclass(frozen=True)
class Address:
    """How to reach a connection. It holds secrets, so it is never shown or passed to a task."""

    name: str
    url: Url = field(repr=False)
    connect_args: Mapping[str, Any] = field(default_factory=dict, repr=False)
    on_connect: str = field(default="", repr=False)
    schema: str | None = None
    name_case: Literal["lower", "upper", "exact"] | None = None
    at: Location | None = None

    def fault(self, problem: str, remedy: str = "Correct it.") -> DatabaseError:
        """Never give it an option's value, which may be a secret."""
        return DatabaseError(f"connection '{self.name}' {problem}", remedy, self.at)


_current_tables: ContextVar[tuple[str, ...]] = ContextVar("vaultflow_tables", default=())


@contextmanager
def working_on(tables: tuple[str, ...]) -> Iterator[None]:
    """The Sessions lent meanwhile count their progress for these tables."""
    token = _current_tables.set(tables)
    try:
        yield
    finally:
        _current_tables.reset(token)


class Database(ABC):
    dialect: Dialect
    default_schema: str
    # Equal for two connections that reach the same database.
    identity: str
    driver_errors: ClassVar[tuple[type[Exception], ...]]
    # Two databases that have the same one pass rows without decoding them.
    dump_format: ClassVar[str | None] = None
    # How many tables load at once, unless the settings say.
    usual_copies = 1
    lease: Lease | None = None
    # Whether any run holds the lease of a name.
    is_leased: Callable[[str], bool] | None = None

    def __init__(self, address: Address, time_zone: str, mask: Callable[[str], str]) -> None:
        self.address, self.time_zone, self.mask = address, time_zone, mask
        self._guard = threading.Lock()
        self._idle: list[Session] = []
        self._busy: set[Session] = set()
        self._leases = ExitStack()
        self.cancelled = False

    @abstractmethod
    def open(self, *, write: bool, target: bool) -> None:
        """Reach the database. A `target` may not exist yet, and only `write` may create it."""

    @abstractmethod
    def _connect(self) -> Session: ...

    @abstractmethod
    def lock(self, schema: str, waiting: Callable[[str], None]) -> None:
        """Become the schema's only writer until `close`. Tells `waiting` of any other."""

    @abstractmethod
    def is_locked(self, schema: str) -> bool:
        """Whether any run is the schema's writer now. It takes no lock."""

    def work_table(self, schema: str, name: str) -> Relation:
        return Relation(name, schema)

    def assert_may_commit(self) -> None:
        """Raise if the run has been cancelled, or has lost its lock."""
        if self.cancelled:
            raise DatabaseError("the run was cancelled")

    def require_digest(self, algorithm: str, *, install: bool) -> bool:
        """Raise if it cannot compute hash keys with this digest. False until it is installed."""
        return True

    @contextmanager
    def hashing(self, algorithms: Collection[str], *, install: bool) -> Iterator[bool]:
        """Whether its queries can compute hash keys meanwhile, also in a run without its lock."""
        yield all(self.require_digest(algorithm, install=install) for algorithm in algorithms)

    def remove_staged(self, schema: str) -> None:  # noqa: B027
        """Delete the files that a killed run was loading into a schema."""

    def require_bulk_load(self) -> None:  # noqa: B027
        """Raise if rows cannot be copied into it."""

    def seen_from(self, other: "Database", relation: Relation) -> Relation | None:
        """A table of this database as another's SQL names it, if that can read it."""
        return None

    @contextmanager
    def session(self, *, to_tidy_up: bool = False) -> Iterator[Session]:
        """Lend a Session. The driver's errors leave it as DatabaseError, with secrets masked."""
        with self.translated_errors():
            with self._guard:
                if self.cancelled and not to_tidy_up:
                    raise DatabaseError("the run was cancelled")
                idle = self._idle.pop() if self._idle else None
            session = idle or self._connect()
            session.lender = self
            session.tables, session.last_progress = _current_tables.get(), time.monotonic()
            with self._guard:
                session.cancelled = self.cancelled and not to_tidy_up
                self._busy.add(session)
            reusable = False
            try:
                yield session
                reusable = True
            finally:
                with self._guard:
                    self._busy.discard(session)
                    if reusable:
                        self._idle.append(session)
                if not reusable:
                    session.close()

    def spare_session(self) -> Session:
        """One that may stand idle, and so is not watched for stalls. The caller closes it."""
        with self.translated_errors():
            session = self._connect()
        session.lender = self
        return session

    @contextmanager
    def translated_errors(self) -> Iterator[None]:
        try:
            yield
        except self.driver_errors as failure:
            text = self.mask(self.error_text(failure))
            if len(parts := text.split(FAILURE_MARK)) > 2:
                problem, _, remedy = parts[1].rpartition("\n")
                raise DatabaseError(problem or remedy, problem and remedy) from None
            summary = text.split("\nLINE ")[0].split("\n\n")[0].strip()
            refusal = DatabaseError(f"connection '{self.address.name}' says: {summary}")
            raise refusal.as_transient(self.is_transient(failure)) from None

    def error_text(self, failure: Exception) -> str:
        return str(failure)

    def is_transient(self, failure: Exception) -> bool:
        return False

    @property
    def busy_sessions(self) -> list[Session]:
        with self._guard:
            return list(self._busy)

    def waits_for(self, session: Session) -> str | None:
        """What keeps a Session's statement from going on, if the engine can tell."""
        return None

    def cancel(self) -> None:
        """Stop every statement, and wait a little for their transactions to roll back."""
        self.cancelled, deadline = True, time.monotonic() + 10
        while (busy := self.busy_sessions) and time.monotonic() < deadline:
            for session in busy:
                session.cancelled = True
                session.cancel()
            time.sleep(0.05)

    def reconnect(self) -> None:
        """Let go of the lines that a fault may have cut."""
        with self._guard:
            idle, self._idle = self._idle, []
        for session in idle:
            session.close()

    def close(self) -> None:
        with self._guard:
            sessions, self._idle = [*self._idle, *self._busy], []
        for session in sessions:
            session.close()
