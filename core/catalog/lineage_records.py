"""A table's lineage as its catalog record holds it."""

from vaultflow.core.actions.scope import Scope, table_type
from vaultflow.core.catalog.records import Record
from vaultflow.core.catalog.shapes import sizes, type_name
from vaultflow.core.lineage.nodes import FeedId, Node, NodeColumn, Origin
from vaultflow.core.model.tables import Layer, Model, ModelTable
from vaultflow.core.model.types import DataType
from vaultflow.core.model.vault.tables import Hub, Link, Satellite
from vaultflow.core.sql.tables import Way

SNAPSHOT = "_snapshot"


def flat(name: str) -> str:
    """A model's name as one segment of a key."""
    return name.replace(" ", "_").replace("/", "_").replace("\\", "_")


def namespace_of(scope: Scope, folder: str, model: Model) -> str:
    name = model.name if model.layer is Layer.DATA_VAULT else flat(model.name)
    return f"hop/{scope.project_key}/{folder}/{name}"


def lineage_namespace(scope: Scope, model: Model) -> str:
    return namespace_of(scope, f"lineage/{model.layer}", model)


def sources_of(scope: Scope, model: Model, table: ModelTable) -> list[Record]:
    nodes = scope.lineage.nodes
    return [
        {
            "kind": _kind(source),
            "name": source.name,
            "catalogKey": _key(scope, source),
            "physicalRef": None if isinstance(source.id, FeedId) else source.id.key,
            "role": _role(table, source),
        }
        for source in (nodes[key] for key in nodes[model.id_of(table)].reads)
    ]


def fields_of(scope: Scope, model: Model, table: ModelTable) -> list[Record]:
    return [
        {
            "targetFieldName": column.name,
            "dataType": type_name(column.type) if column.type else None,
            **sizes(column.type or DataType()),
            "technical": not column.origins,
            "contributions": [_contribution(scope, column, origin) for origin in column.origins],
        }
        for column in scope.lineage.nodes[model.id_of(table)].columns.values()
    ]


def _contribution(scope: Scope, column: NodeColumn, origin: Origin) -> Record:
    source = scope.lineage.nodes[origin.node]
    copied = "IDENTITY" if origin.column.lower() == column.name.lower() else "RENAME"
    transforms = {Way.COPIED: copied, Way.DERIVED: "DERIVED", Way.HASHED: "HASH_INPUT"}
    return {
        "sourceKind": _kind(source),
        "sourceName": source.name,
        "sourceCatalogKey": _key(scope, source),
        "sourceFieldName": origin.column,
        "transform": transforms[origin.way],
        "reasons": [],
    }


def _kind(source: Node) -> str:
    return f"{source.model.layer.upper()}_TABLE" if source.model else "DV_SOURCE"


def _key(scope: Scope, source: Node) -> str | None:
    return scope.record_key(source.id.record) if isinstance(source.id, FeedId) else None


def _role(table: ModelTable, source: Node) -> str:
    if isinstance(source.id, FeedId):
        return "SAT_FEED" if isinstance(table, Satellite) else "RECORD_SOURCE"
    if isinstance(table, Satellite):
        return "PARENT_HUB" if isinstance(source.table, Hub) else "PARENT_LINK"
    if isinstance(table, Link):
        return "PARTICIPATING_HUB"
    return "SCD2_INPUT" if table_type(table) == "SCD2" else "OTHER"
