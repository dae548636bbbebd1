"""A database server whose locks last as long as the connection that took them."""

import hashlib
import time
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress

from vaultflow.core.engines.database import Address, Database
from vaultflow.core.engines.session import DatabaseError, Session
from vaultflow.core.model.base import VaultflowError


def unreachable(address: Address, cause: str) -> VaultflowError:
    remedy = "Check that the server is up, and the connection's host, port, user and password."
    return address.fault(f"cannot be opened: {cause}", remedy).as_transient()


def _lock_name(schema: str) -> str:
    return hashlib.sha256(f"vaultflow {schema.lower()}".encode()).hexdigest()


class ServerDatabase(Database):
    _holder: Session | None = None

    @abstractmethod
    def _try_lock(self, holder: Session, name: str) -> bool:
        """`name` is 64 hex digits."""

    @abstractmethod
    def _unlock(self, holder: Session) -> None: ...

    @abstractmethod
    def _locked_by(self, holder: Session, name: str) -> str:
        """The server's id of the connection that has the lock. Empty if none has."""

    def lock(self, schema: str, waiting: Callable[[str], None]) -> None:
        name, said = _lock_name(schema), False
        with self.translated_errors():
            holder = self._holder = self._holder or self._connect()
            while not self._try_lock(holder, name):
                if not said:
                    other = f"another run (server process {self._locked_by(holder, name)})"
                    waiting(f"{other} is writing to schema {schema} of '{self.address.name}'")
                    said = True
                time.sleep(0.2)

    def is_locked(self, schema: str) -> bool:
        with self.session() as session:
            return bool(self._locked_by(session, _lock_name(schema)))

    def _has_lost_locks(self) -> bool:
        try:
            if self._holder:
                self._holder.execute("SELECT 1")
        except self.driver_errors:
            return True
        return False

    def assert_may_commit(self) -> None:
        super().assert_may_commit()
        with self._guard:  # Tables that end together share the one connection.
            lost = self._has_lost_locks()
        if lost:
            problem = f"connection '{self.address.name}' was cut, and the run's lock went with it"
            raise DatabaseError(problem, "Run the update again.").as_transient()

    def reconnect(self) -> None:
        super().reconnect()
        if self._holder and self._has_lost_locks():
            self._holder.close()
            self._holder = None

    def close(self) -> None:
        super().close()
        if self._holder:
            with suppress(*self.driver_errors):  # Closing frees the locks only a moment later.
                self._unlock(self._holder)
            self._holder.close()
