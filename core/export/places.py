"""Where a table or a feed is, in words that hold no secret."""

import re
from pathlib import Path

from vaultflow.core.actions.scope import Scope
from vaultflow.core.lineage.nodes import FeedId, Node
from vaultflow.core.model.feeds import QuerySource, Source, TableSource
from vaultflow.core.model.sources import FileSource, IcebergSource


def without_credentials(url: str) -> str:
    """Drop the user and password, and whatever follows the path."""
    return re.split(r"[?;#]", re.sub(r"(?s)(?<=//).*@", "", url))[0]


def location_of(scope: Scope, node: Node) -> dict[str, str]:
    found: dict[str, str | None] = {}
    if not isinstance(node.id, FeedId):
        found = {"connection": node.id.connection, "schema": node.id.schema, "table": node.id.name}
    elif node.feed:
        found = _of_source(scope, node.feed.source)
    return {name: value for name, value in found.items() if value}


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
