"""The dialect for SQL that goes into a user's file, chosen without a driver or a connection."""

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.maria.dialect import MariaDialect
from vaultflow.core.engines.postgres.dialect import PostgresDialect
from vaultflow.core.engines.trino.dialect import TrinoDialect


def written_for(backend: str) -> Dialect:
    """PostgreSQL's spelling serves DuckDB too, and a backend that is not known."""
    others = {"mysql": MariaDialect, "mariadb": MariaDialect, "trino": TrinoDialect}
    return others[backend]() if backend in others else PostgresDialect()
