"""Saving a connection as a SqlAlchemyConnector block, in the form that masks its password."""

from pathlib import Path

from prefect_sqlalchemy import ConnectionComponents, SqlAlchemyConnector

from vaultflow.core.engines.database import Address
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.project.connections import SECRET_OPTION


def connector_for(address: Address) -> SqlAlchemyConnector:
    url, options = address.url, dict(address.url.query)
    password = options.pop("password", None) or url.password
    for key, value in options.items():
        if SECRET_OPTION.search(key):
            problem = f"a block would show the option {key} of '{address.name}' in plain text"
        elif not isinstance(value, str):
            problem = f"a block cannot hold the option {key} of '{address.name}' twice"
        else:
            continue
        raise VaultflowError(problem, "Keep this connection's URL in the environment instead.")
    database = url.database
    if database and url.backend in ("duckdb", "sqlite"):
        database = str(Path(database).resolve())  # A run may start in any folder.
    components = ConnectionComponents(
        driver=url.driver,
        username=url.username,
        password=password,
        host=url.host,
        port=url.port,
        database=database,
        query=options or None,
    )
    return SqlAlchemyConnector(connection_info=components)


def save_connector(connector: SqlAlchemyConnector, name: str, *, overwrite: bool) -> None:
    try:
        connector.save(name, overwrite=overwrite)
    except ValueError:
        if overwrite:
            raise
        remedy = "Choose another name with --block, or replace it with --overwrite."
        raise VaultflowError(f"there is a block '{name}' already", remedy) from None
