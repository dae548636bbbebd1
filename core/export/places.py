"""Where a table or a feed is, in words that hold no secret.

Datasets follow OpenLineage's naming rules, so that other tools' lineage joins ours.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultflow.core.actions.scope import Scope
from vaultflow.core.engines.database import Address
from vaultflow.core.engines.registry import written_for
from vaultflow.core.lineage.nodes import FeedId, Node
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.feeds import QuerySource, Source, TableSource
from vaultflow.core.model.sources import FileSource, IcebergSource
from vaultflow.core.model.tables import table_id

_SCHEMES = {"postgresql": "postgres", "mariadb": "mysql"}
# What a URL may leave out, by scheme.
_PORTS = {"postgres": 5432, "mysql": 3306, "trino": 8080, "mssql": 1433, "oracle": 1521}
_SCHEMAS = {"postgres": "public", "duckdb": "main", "sqlite": "main", "mssql": "dbo"}


class Dataset(NamedTuple):
    namespace: str
    name: str


def without_credentials(url: str) -> str:
    """Drop the user and password, and whatever follows the path."""
    return re.split(r"[?;#]", re.sub(r"(?s)(?<=//).*@", "", url))[0]


def location_of(scope: Scope, node: Node) -> dict[str, str]:
    found: dict[str, str | None] = {}
    if not isinstance(node.id, FeedId):
        found = {"connection": node.id.connection, "schema": node.id.schema, "table": node.id.name}
    elif node.feed:
        found = _of_source(scope, node.feed.source)
    return {name: scope.run.mask(value) for name, value in found.items() if value}


def _of_source(scope: Scope, source: Source) -> dict[str, str | None]:
    match source:
        case TableSource():
            return {
                "connection": source.connection,
                "schema": source.schema_name,
                "table": source.table,
            }
        case QuerySource():
            return {"connection": source.connection}
        case FileSource(file=str(file)):
            return {
                "folder": scope.run.project.home.portable(Path(file).parent),
                "file": Path(file).name,
            }
        case FileSource():
            masks = {"includeFileMask": source.include, "excludeFileMask": source.exclude}
            return {"folder": scope.run.project.home.portable(Path(source.folder or ""))} | masks
        case IcebergSource():
            uri = without_credentials(source.catalog_uri)
            return {"catalogUri": uri, "namespace": source.namespace, "table": source.table}
    connections = {_of_source(scope, part).get("connection") for part in source.parts()}
    return {"connection": connections.pop()} if len(connections) == 1 else {}


def dataset_of(scope: Scope, node: Node) -> Dataset:
    """A feed that is one table, file or folder has that one's name. Any other has its record's."""
    if not isinstance(node.id, FeedId):
        schema, name = node.id.schema or None, node.id.name
        if node.model and node.table:
            schema, name = next(node.model.stored_as(node.table), (schema, name))
        return _table(scope, node.id.connection, schema, name)
    source = node.feed.source if node.feed else None
    if isinstance(source, TableSource):
        key = table_id(source.connection, source.schema_name, source.table)
        if (built := scope.lineage.nodes.get(key)) and built.table:
            return dataset_of(scope, built)
        return _table(scope, source.connection, source.schema_name, source.table)
    if isinstance(source, FileSource):
        place = scope.run.mask(source.file or source.folder or "")
        if not source.is_on_s3:
            return Dataset("file", place)
        bucket, _, path = place.removeprefix("s3://").partition("/")
        return Dataset(f"s3://{bucket}", path or "/")
    record = scope.record_key(node.id.record)
    return Dataset(record.partition("/")[0], record)


def source_column(node: Node, name: str) -> str:
    """A column as its dataset calls it. A feed's field may have another name there."""
    if node.feed and isinstance(node.feed.source, TableSource | FileSource):
        field = node.feed.field(name)
        return field.column if field else name
    return name


def _table(scope: Scope, connection: str, schema: str | None, name: str) -> Dataset:
    try:
        address = scope.run.connections.address_of(connection, None)
    except VaultflowError:  # Lineage needs no working connection.
        return Dataset(connection, _dotted(schema, name))
    if scope.run.connections.has_engine(connection):
        spell = written_for(address.url.backend).spell
        schema, name = schema and spell(schema, address.name_case), spell(name, address.name_case)
    return table_dataset(address, schema, name)


def usual_schema(address: Address) -> str | None:
    """Of the tables that name none, as far as that can be told without asking the database."""
    scheme = _SCHEMES.get(address.url.backend, address.url.backend)
    database = without_credentials(address.url.database or "")
    in_url = {"mysql": database, "trino": database.partition("/")[2]}
    return address.schema or (_SCHEMAS | in_url).get(scheme)


def learn_secrets(scope: Scope) -> None:
    """A connection's are known, and so masked, only once its address has been worked out."""
    for name in scope.run.project.connections.names():
        with suppress(VaultflowError):
            scope.run.connections.address_of(name, None)


def stored_name(node: Node) -> tuple[str | None, str]:
    """A model's table's schema and name, as the model spells them."""
    assert node.model and node.table
    if node.layout:
        return node.layout.schema, node.layout.name
    return next(node.model.stored_as(node.table))


def table_dataset(address: Address, schema: str | None, name: str) -> Dataset:
    url = address.url
    scheme = _SCHEMES.get(url.backend, url.backend)
    database = without_credentials(url.database or "")
    schema = schema or usual_schema(address)
    if scheme in ("duckdb", "sqlite"):
        file = Path(database).resolve()
        return Dataset(f"{scheme}://{file}", _dotted(file.name.partition(".")[0], schema, name))
    if scheme == "mysql":  # Its schemas are its databases.
        database = ""
    elif scheme == "trino":
        database = database.partition("/")[0]
    # libpq also takes a list of servers, or a socket's folder, as options.
    host = url.host or str(url.query.get("host", "")).partition(",")[0]
    port = url.port or str(url.query.get("port", "")).partition(",")[0] or _PORTS.get(scheme)
    if not host or host.startswith("/"):
        host = "localhost"
    server = f"[{host}]" if ":" in host else host
    namespace = f"{scheme}://{server}:{port}" if port else f"{scheme}://{server}"
    return Dataset(namespace, _dotted(database, schema, name))


def _dotted(*parts: str | None) -> str:
    return ".".join(filter(None, parts))
