"""The gate's findings, and those on how a model has drifted since it was last published."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vaultflow.core.actions.results import brief
from vaultflow.core.actions.scope import Scope
from vaultflow.core.catalog.lineage_records import SNAPSHOT, fields_of, lineage_namespace
from vaultflow.core.catalog.records import PUBLISHER, json_property, property_of, stored_record
from vaultflow.core.catalog.shapes import Level
from vaultflow.core.formats.hop.catalog import record_path
from vaultflow.core.formats.hop.elements import Element
from vaultflow.core.lineage.graph import Spot
from vaultflow.core.model.base import Value
from vaultflow.core.model.tables import Model, ModelTable


class GateFinding(Value):
    severity: Level
    kind: str
    # A feed, or a model's table.
    subject: str
    field: str = ""
    message: str
    # What an acknowledgement in the feed's record names. A table's finding has none.
    issue_id: str = ""
    impact: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        return f"{self.subject}.{self.field}" if self.field else self.subject

    def __str__(self) -> str:
        affected = f"; affects {brief(self.impact)}" if self.impact else ""
        return f"{self.kind} {self.place}: {self.message}{affected}"


class _Published(NamedTuple):
    stored_as: str
    # By lower-case column: the fields that fill it.
    fields: dict[str, frozenset[str]]
    # Hop traces columns in a way of its own, so of its records only the names count.
    traced_here: bool = True

    def continues(self, old: "_Published") -> bool:
        """Whether it is the same table under another name."""
        return old.fields == self.fields or old.stored_as == self.stored_as


def drift(scope: Scope, model: Model) -> Iterator[GateFinding]:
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
        new = _Published(table.table_name, _mappings(scope, fields_of(scope, model, table), path))
        if (old := published(name)) is None:
            same = (old_name for old_name in gone if new.continues(gone[old_name]))
            old = gone.pop(earlier) if (earlier := next(same, None)) else None
        if old and (cycle := model.settings.load_cycle) and cycle.column.lower() not in new.fields:
            old.fields.pop(cycle.column.lower(), None)  # A stored record may list it for a fact.
        yield from _table_drift(scope, model, table, old, new)
    for name, old in gone.items():
        message = f"has left the model; {old.stored_as} stays"
        yield GateFinding(severity="WARNING", kind="TABLE_REMOVED", subject=name, message=message)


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
    scope: Scope, model: Model, table: ModelTable, old: _Published | None, new: _Published
) -> Iterator[GateFinding]:
    def found(kind: str, level: Level, message: str, field: str = "") -> GateFinding:
        spot = Spot(scope.lineage.nodes[model.id_of(table)], field or None)
        impact = tuple(scope.lineage.impact(spot))
        return GateFinding(
            severity=level,
            kind=kind,
            subject=table.name,
            field=field,
            message=message,
            impact=impact,
        )

    if old is None:
        yield found("TABLE_ADDED", "INFO", "is new")
        return
    if old.stored_as and old.stored_as.lower() != new.stored_as.lower():
        message = f"was stored as {old.stored_as}, and would start empty as {new.stored_as}"
        # A table name of its own was chosen on purpose; any other just followed the logical name.
        level: Level = "BLOCKING" if table.name == new.stored_as else "WARNING"
        yield found("TABLE_RENAMED", level, message)
    added = {name: sources for name, sources in new.fields.items() if name not in old.fields}
    for name, sources in old.fields.items():
        if name in new.fields:
            if old.traced_here and sources != new.fields[name]:
                message = f"came from {_listed(sources)}, now from {_listed(new.fields[name])}"
                yield found("FIELD_REMAPPED", "WARNING", message, name)
        elif renamed := next((n for n, own in added.items() if sources and own == sources), None):
            del added[renamed]
            yield found("FIELD_RENAMED", "WARNING", f"is now {renamed}, without its history", name)
        else:
            yield found("TARGET_FIELD_REMOVED", "WARNING", "is no longer loaded", name)
    for name in added:
        yield found("TARGET_FIELD_ADDED", "INFO", "is new", name)


def _listed(fields: frozenset[str]) -> str:
    return ", ".join(sorted(fields)) or "nothing"
