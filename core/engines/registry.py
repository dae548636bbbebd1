"""The engines. Each part is imported on first use, so a run loads only its own drivers."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.functions import Functions


class Engine(NamedTuple):
    """The class `DuckDialect` is in `duck/dialect.py`, and likewise for each engine and part."""

    prefix: str
    # The `name` of its Dialect.
    dialect: str
    # The package's extra that installs its driver.
    extra: str = ""

    def part(self, name: str) -> Any:
        """Its class `Comments`, `Database`, `Dialect`, `Digests`, `Functions` or `Stamps`."""
        module = f"{__package__}.{self.prefix.lower()}.{name.lower()}"
        return resolve_name(f"{module}:{self.prefix}{name}")


# By a URL's backend.
ENGINES = {
    "duckdb": Engine("Duck", "duckdb"),
    "postgresql": Engine("Postgres", "postgres"),
    "mysql": Engine("Maria", "mysql", extra="mariadb"),
    "mariadb": Engine("Maria", "mysql", extra="mariadb"),
    "trino": Engine("Trino", "trino", extra="trino"),
}


def engine_of(dialect: Dialect) -> Engine:
    return next(engine for engine in ENGINES.values() if engine.dialect == dialect.name)


def functions_of(dialect: Dialect) -> Functions:
    functions: Functions = engine_of(dialect).part("Functions")(dialect)
    return functions


def written_for(backend: str) -> Dialect:
    """For SQL that goes into a user's file. PostgreSQL's serves DuckDB, and any unknown backend."""
    if backend == "duckdb" or backend not in ENGINES:
        backend = "postgresql"
    dialect: Dialect = ENGINES[backend].part("Dialect")()
    return dialect
