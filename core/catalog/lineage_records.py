"""A table's lineage as its catalog record holds it."""

from vaultflow.core.actions.scope import Scope, table_type
from vaultflow.core.catalog.records import Record
from vaultflow.core.catalog.shapes import sizes, type_name
from vaultflow.core.formats.hop.catalog import model_namespace
from vaultflow.core.lineage.nodes import FeedId, Node, NodeColumn, Origin
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.model.types import DataType
from vaultflow.core.model.vault.tables import Hub, Link, Satellite
from vaultflow.core.sql.tables import Way

SNAPSHOT = "_snapshot"


def lineage_namespace(scope: Scope, model: Model) -> str:
    return model_namespace(scope.project_key, f"lineage/{model.layer}", model)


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
