"""Trino at run time, through its Python client."""

from collections.abc import Callable
from dataclasses import replace

from trino import dbapi, exceptions

from vaultflow.core.engines.database import Database, is_leased_in_process, process_lease
from vaultflow.core.engines.server import unreachable
from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.engines.trino.options import connect_arguments
from vaultflow.core.engines.trino.session import DIALECT, ERRORS, TrinoSession, staged_prefix
from vaultflow.core.engines.trino.staging import Staging
from vaultflow.core.sql.tables import Relation

_TRANSIENT = (
    "ICEBERG_COMMIT_ERROR",
    "NO_NODES_AVAILABLE",
    "REMOTE_HOST_GONE",
    "REMOTE_TASK_ERROR",
    "SERVER_SHUTTING_DOWN",
    "SERVER_STARTING_UP",
    "TOO_MANY_REQUESTS_FAILED",
)


class TrinoDatabase(Database):
    dialect = DIALECT
    driver_errors = ERRORS
    _staging: Staging | None = None
    _locked: tuple[str, ...] = ()

    def open(self, *, write: bool, target: bool) -> None:
        address, url = self.address, self.address.url
        self._options = options = connect_arguments(address)
        self._options |= {"source": "vaultflow", "timezone": self.time_zone}
        self._options["schema"] = schema = (address.schema or options.get("schema") or "").lower()
        if not schema:
            remedy = "Write its URL as trino://user@host:port/catalog/schema."
            raise address.fault("names no schema", remedy)
        self.default_schema, self._catalog = schema, options["catalog"]
        self.identity = f"{url.host}:{url.port}/{self._catalog}"
        folder, location, place = (
            str(url.query.get(f"staging_{key}", "")) for key in ("folder", "location", "schema")
        )
        if folder and "." in place:
            self._staging = Staging(folder, location, *place.lower().split(".", 1))
        catalogs = "SELECT catalog_name, connector_name FROM system.metadata.catalogs"
        with self.session() as session:
            try:
                found = session.query(catalogs)
            except (exceptions.TrinoConnectionError, exceptions.HttpError) as failure:
                raise unreachable(address, self.mask(str(failure))[:300]) from None
        if target and (connector := dict(found.values).get(self._catalog, "no")) != "iceberg":
            problem = f"catalog '{self._catalog}' of '{address.name}' has {connector} connector"
            raise DatabaseError(problem, "Load into an Iceberg catalog.", address.at)

    def _connect(self) -> TrinoSession:
        session = TrinoSession(dbapi.connect(**self._options), self._staging)  # type: ignore[no-untyped-call]
        session.execute_script(self.address.on_connect)
        return session

    def lock(self, schema: str, waiting: Callable[[str], None]) -> None:
        if schema not in self._locked:
            lease = self.lease or process_lease  # Every flow brings one.
            self._leases.enter_context(lease(f"{self.identity}/{schema}", waiting))
            self._locked += (schema,)

    def is_locked(self, schema: str) -> bool:
        return (self.is_leased or is_leased_in_process)(f"{self.identity}/{schema}")

    def remove_staged(self, schema: str) -> None:
        if self._staging is None:
            return
        prefix = staged_prefix(self._catalog, schema)
        for name in self._staging.names():
            if name.startswith(prefix):
                external = DIALECT.relation_sql(self._staging.relation(name))
                with self.session() as session:
                    session.execute(f"DROP TABLE IF EXISTS {external}")
                self._staging.remove(name)

    def require_bulk_load(self) -> None:
        if self._staging is None:
            raise DatabaseError(
                f"connection '{self.address.name}' has no place to stage rows from outside Trino",
                "Add staging_folder=FOLDER and staging_schema=CATALOG.SCHEMA to its URL.",
            )

    def seen_from(self, other: Database, relation: Relation) -> Relation | None:
        own, theirs = (replace(db.address.url, database="", query={}) for db in (self, other))
        return replace(relation, catalog=self._catalog) if own == theirs else None

    def error_text(self, failure: Exception) -> str:
        return failure.message if isinstance(failure, exceptions.TrinoQueryError) else str(failure)

    def is_transient(self, failure: Exception) -> bool:
        cut = isinstance(failure, exceptions.TrinoConnectionError | exceptions.Http503Error)
        return cut or getattr(failure, "error_name", None) in _TRANSIENT

    def close(self) -> None:
        super().close()
        self._leases.close()
