"""The expressions in which engines differ, and which only the Business Vault needs."""

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.functions.base import Functions
from vaultflow.core.engines.functions.duck import DuckFunctions
from vaultflow.core.engines.functions.postgres import PostgresFunctions
from vaultflow.core.model.base import VaultflowError

_BY_DIALECT: dict[str, type[Functions]] = {"duckdb": DuckFunctions, "postgres": PostgresFunctions}


def functions_of(dialect: Dialect) -> Functions:
    if dialect.name not in _BY_DIALECT:
        problem = f"a Business Vault cannot be built on {dialect.name}"
        raise VaultflowError(problem, "Give it a DuckDB or a PostgreSQL connection.")
    return _BY_DIALECT[dialect.name](dialect)
