"""A table's lineage as its catalog record holds it, and how it has drifted since."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vaultflow.core.actions.scope import Scope, table_type
from vaultflow.core.catalog.records import (
    PUBLISHER,
    Record,
    json_property,
    property_of,
    stored_record,
)
from vaultflow.core.catalog.shapes import Level, sizes, type_name
from vaultflow.core.formats.hop.catalog import record_path
from vaultflow.core.formats.hop.elements import Element
from vaultflow.core.lineage.nodes import FeedId, Node, NodeColumn, Origin
from vaultflow.core.model.tables import Layer, Model, ModelTable
from vaultflow.core.model.types import DataType
from vaultflow.core.model.vault.tables import Hub, Link, Satellite
from vaultflow.core.sql.tables import Way

SNAPSHOT = "_snapshot"


def flat(name: str) -> str:
    """A model's name as one segment of a key."""
    return name.replace(" ", "_").replace("/", "_").replace("\\", "_")


def lineage_namespace(scope: Scope, model: Model) -> str:
    name = model.name if model.layer is Layer.DATA_VAULT else flat(model.name)
    return f"hop/{scope.project_key}/lineage/{model.layer}/{name}"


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
    return {
        "sourceKind": _kind(source),
        "sourceName": source.name,
        "sourceCatalogKey": _key(scope, source),
        "sourceFieldName": origin.column,
        "transform": {Way.COPIED: copied, Way.DERIVED: "DERIVED", Way.HASHED: "HASH_INPUT"}[
            origin.way
        ],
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


class Drift(NamedTuple):
    kind: str
    level: Level
    table: str
    message: str
    field: str = ""
    node: Node | None = None


class _Published(NamedTuple):
    stored_as: str
    # By lower-case column: the fields that fill it.
    fields: dict[str, frozenset[str]]
    # Hop traces columns in a way of its own, so of its records only the names count.
    traced_here: bool = True


def drift(scope: Scope, model: Model) -> Iterator[Drift]:
    """The model against its last publish. One that was never published has none."""
    namespace = lineage_namespace(scope, model)
    path = record_path(scope.catalog, namespace, SNAPSHOT, model.at)
    if (snapshot := stored_record(path)) is None:
        return

    def published(name: str) -> _Published | None:
        file = record_path(scope.catalog, namespace, name, model.at)
        if (record := stored_record(file)) is None:
            return None
        fields = _mappings(scope, json_property(record, "fieldsJson", file), file)
        ours = (record.get("origin") or {}).get("updatedBy") == PUBLISHER
        return _Published(property_of(record, "physicalTableName"), fields, ours)

    tables = {table.name: table for table in model.tables if model.owns(table)}
    document = json_property(snapshot, "lineageSnapshotJson", path)
    listed = Element(document, path, scope.run.project.variables).all("tables")
    names = [name for entry in listed if (name := entry.text("logicalName"))]
    gone = {name: old for name in names if name not in tables and (old := published(name))}
    for name, table in tables.items():
        node = scope.lineage.nodes[model.id_of(table)]
        new = _Published(table.table_name, _mappings(scope, fields_of(scope, model, table), path))
        if (old := published(name)) is None:
            same = (
                n
                for n, own in gone.items()
                if own.fields == new.fields or own.stored_as == new.stored_as
            )
            if (earlier := next(same, None)) is None:
                yield Drift("TABLE_ADDED", "INFO", name, "is new", node=node)
                continue
            old = gone.pop(earlier)
        if (cycle := model.settings.load_cycle) and cycle.column.lower() not in new.fields:
            old.fields.pop(cycle.column.lower(), None)  # A stored record may list it for a fact.
        yield from _table_drift(table, node, old, new)
    for name, old in gone.items():
        yield Drift("TABLE_REMOVED", "WARNING", name, f"has left the model; {old.stored_as} stays")


def _mappings(scope: Scope, fields: object, path: Path) -> dict[str, frozenset[str]]:
    return {
        field.text("targetFieldName").lower(): frozenset(
            f"{part.text('sourceName')}.{part.text('sourceFieldName')}".lower()
            for part in field.all("contributions")
            if part.text("sourceFieldName")
        )
        for field in Element({"fields": fields}, path, scope.run.project.variables).all("fields")
    }


def _table_drift(
    table: ModelTable, node: Node, old: _Published, new: _Published
) -> Iterator[Drift]:
    def found(kind: str, level: Level, message: str, field: str = "") -> Drift:
        return Drift(kind, level, table.name, message, field, node)

    if old.stored_as and old.stored_as.lower() != new.stored_as.lower():
        message = f"was stored as {old.stored_as}, and would start empty as {new.stored_as}"
        # A table name of its own was chosen on purpose; any other just followed the logical name.
        yield found(
            "TABLE_RENAMED", "BLOCKING" if table.name == new.stored_as else "WARNING", message
        )
    added = {name: sources for name, sources in new.fields.items() if name not in old.fields}
    for name, sources in old.fields.items():
        if name in new.fields:
            if old.traced_here and sources != new.fields[name]:
                before, after = (
                    ", ".join(sorted(s)) or "nothing" for s in (sources, new.fields[name])
                )
                yield found(
                    "FIELD_REMAPPED", "WARNING", f"came from {before}, now from {after}", name
                )
        elif renamed := next((n for n, own in added.items() if sources and own == sources), None):
            del added[renamed]
            yield found("FIELD_RENAMED", "WARNING", f"is now {renamed}, without its history", name)
        else:
            yield found("TARGET_FIELD_REMOVED", "WARNING", "is no longer loaded", name)
    for name in added:
        yield found("TARGET_FIELD_ADDED", "INFO", "is new", name)
