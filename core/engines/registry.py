"""The expressions in which engines differ, and which only the Business Vault needs."""

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.duck.functions import DuckFunctions
from vaultflow.core.engines.functions import Functions
from vaultflow.core.engines.maria.functions import MariaFunctions
from vaultflow.core.engines.postgres.functions import PostgresFunctions
from vaultflow.core.engines.trino.functions import TrinoFunctions

_BY_DIALECT: dict[str, type[Functions]] = {
    "duckdb": DuckFunctions,
    "postgres": PostgresFunctions,
    "mysql": MariaFunctions,
    "trino": TrinoFunctions,
}


def functions_of(dialect: Dialect) -> Functions:
    return _BY_DIALECT[dialect.name](dialect)
