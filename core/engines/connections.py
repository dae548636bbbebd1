"""A run's open databases, by connection name."""

import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

from vaultflow.core.engines.database import Address, Database, Lease
from vaultflow.core.engines.registry import ENGINES
from vaultflow.core.model.base import Location


class Connections:
    lease: Lease | None = None
    is_leased: Callable[[str], bool] | None = None

    def __init__(
        self,
        address_of: Callable[[str, Location | None], Address],
        time_zone: str,
        mask: Callable[[str], str],
    ) -> None:
        self.address_of, self.time_zone, self.mask = cache(address_of), time_zone, mask
        self._guard = threading.RLock()
        self._by_name: dict[str, Database] = {}
        self._opened: list[Database] = []
        self._targets: frozenset[str] = frozenset()
        self._write = False

    def expect(self, targets: Collection[str], *, write: bool) -> None:
        """Say which connections are targets, and whether the run may write to them."""
        self._targets, self._write = self._targets | set(targets), write

    def has_engine(self, name: str, at: Location | None = None) -> bool:
        """Whether `database` can open it. Any other can only be read, through SQLAlchemy."""
        return self.address_of(name, at).url.backend in ENGINES

    def database(self, name: str, at: Location | None = None) -> Database:
        """Names that reach the same database in the same way share one Database."""
        with self._guard:
            if name not in self._by_name:
                address = self.address_of(name, at)
                twins = [db for db in self._opened if _way(db.address) == _way(address)]
                self._by_name[name] = twins[0] if twins else self._open(address, at)
            return self._by_name[name]

    def is_open(self, name: str) -> bool:
        return name in self._by_name

    def reaches(self, name: str, database: Database, at: Location | None = None) -> bool:
        return _way(self.address_of(name, at)) == _way(database.address)

    def _open(self, address: Address, at: Location | None) -> Database:
        backend, placed = address.url.backend, replace(address, at=address.at or at)
        if backend not in ENGINES:
            problem = f"is a {backend} database, which cannot be a target"
            raise placed.fault(problem, f"Use one of: {', '.join(ENGINES)}.")
        try:
            engine: type[Database] = ENGINES[backend].part("Database")
        except ModuleNotFoundError as failure:
            remedy = f"Install vaultflow with its extra '{ENGINES[backend].extra}'."
            raise placed.fault(f"needs the package {failure.name}", remedy) from None
        database = engine(address, self.time_zone, self.mask)
        database.lease, database.is_leased = self.lease, self.is_leased
        target = any(self.reaches(name, database) for name in self._targets)
        self._opened.append(database)
        try:
            with database.translated_errors():
                database.open(write=target and self._write, target=target)
        except BaseException:
            self._opened.pop().close()
            raise
        return database

    @property
    def opened(self) -> list[Database]:
        return list(self._opened)

    def cancel(self) -> None:
        for database in self.opened:
            database.cancel()

    def reconnect(self) -> None:
        for database in self.opened:
            database.reconnect()

    def close(self) -> None:
        with ExitStack() as closing:
            for database in self._opened:
                closing.callback(database.close)
            self._opened, self._by_name = [], {}


def _way(address: Address) -> tuple[object, ...]:
    url = address.url
    if url.backend == "duckdb":
        url = replace(url, database=str(Path(url.database or "").resolve()))
    return url, address.connect_args, address.on_connect, address.schema, address.name_case
