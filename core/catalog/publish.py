"""Publishing a model: its tables' layouts, their lineage, and its entry in the registry."""

import json
import time
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from vaultflow.core.actions.scope import Scope, table_type
from vaultflow.core.catalog import lineage_records as lineage
from vaultflow.core.catalog.records import Record, json_property, properties, stored_record
from vaultflow.core.catalog.shapes import TYPE_NUMBERS, declared_as, key_position, sizes, type_name
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.formats.hop.catalog import flat, record_path, tables_namespace
from vaultflow.core.model.business.tables import SqlTable
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.tables import Fact
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import LinkedTable, VaultTable
from vaultflow.core.run.contexts import with_tables
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.sql.tables import Column, Layout


class ModelRecords:
    def __init__(self, scope: Scope, inspector: TargetInspector) -> None:
        self.scope, self.inspector, self.model = scope, inspector, inspector.model
        self.layer, self.model_type = self.model.layer.upper(), f"{self.model.layer.name}_MODEL"
        self.namespace = tables_namespace(scope.project_key, self.model)
        self.lineage_namespace = lineage.lineage_namespace(scope, self.model)

    def all(self) -> Iterator[tuple[Path, Record]]:
        model, selection = self.model, self.scope.run.selection
        chosen = [table for table in model.tables if selection is None or table.name in selection]
        layouts = dict(self._layouts(chosen))
        for table in chosen:
            if layout := layouts.get(table.name):
                yield self._table(table, layout)
            if model.owns(table):
                yield self._lineage(table)
        yield self._snapshot()
        yield self._record(
            f"hop/{self.scope.project_key}/models-registry/{model.layer}",
            flat(model.name),
            f"{self.layer}_MODEL",
            self.model_type,
            ["MODEL_REGISTRY", self.model_type],
            fileExtension=model.layer.suffix.lstrip("."),
            tableNamespace=self.namespace,
            modelKind=self.layer,
        )

    def _layouts(self, tables: Sequence[ModelTable]) -> Iterator[tuple[str, Layout]]:
        """A table that no compiler lays out, such as a view, is published as it is stored."""
        model, context, unknown = self.model, self.inspector.context, {}
        inspected = {table.name for table in self.inspector.tables}
        described = inspected - self.inspector.undescribed.keys()
        for table in tables:
            real, owner = model.real_table(table)
            if real is table and not model.is_stored(table):
                continue
            found = compiler_for(owner, real, context).layouts()
            # A layout that adapts has guessed types, unless this run described its source.
            if found and (table.name in described or not found[0].adapts):
                yield table.name, found[0]
            else:
                unknown[table.name] = owner.id_of(real)
        if unknown:
            with self.inspector.database.session() as session:
                schemas = {key.schema or context.default_schema for key in unknown.values()}
                context = with_tables(context, session, schemas)
        for name, key in unknown.items():
            if stored := context.stored(key.name, key.schema):
                yield name, Layout(stored.relation.name, key.schema or None, stored.columns)

    def _record(
        self, namespace: str, name: str, kind: str, origin: str, tags: list[str], **custom: object
    ) -> tuple[Path, Record]:
        return record_path(self.scope.catalog, namespace, name, self.model.at), {
            "namespace": namespace,
            "name": name,
            "type": kind,
            "origin": {
                "modelType": origin,
                "modelName": self.model.name,
                "modelFilename": self.scope.run.project.home.portable(self.model.path),
                "modelElementName": name,
                "hopProject": self.scope.project_key,
            },
            "tags": tags,
            "customProperties": properties(**custom),
        }

    def _table(self, table: ModelTable, layout: Layout) -> tuple[Path, Record]:
        model, tags, source = self.model, [f"{self.layer} {table_type(table)}"], None
        if isinstance(model, VaultModel) and isinstance(table, VaultTable):
            kind = "UNKNOWN" if isinstance(table, LinkedTable) else f"DV_{table_type(table)}"
            named = model.record_source_column(table)
            if any(column.name.lower() == named.lower() for column in layout.columns):
                source = named
        elif isinstance(model, DimensionalModel):
            kind = "FACT_TABLE" if isinstance(table, Fact) else "DIM_TABLE"
        else:
            kind = "BV_TABLE"
            if isinstance(table, SqlTable):
                tags.append(f"BV {table.materialization.upper()}")
        origin, tags = self.model_type, [*tags, model.name]
        path, record = self._record(
            self.namespace, table.name, kind, origin, tags, recordSourceField=source
        )
        record["physicalTable"] = {
            "databaseMetaName": model.settings.target,
            "schemaName": layout.schema or self.inspector.database.address.schema,
            "tableName": layout.name,
            "fields": [_field(column, layout.primary_key) for column in layout.columns],
        }
        return path, record

    def _lineage(self, table: ModelTable) -> tuple[Path, Record]:
        return self._record(
            self.lineage_namespace,
            table.name,
            "UNKNOWN",
            f"{self.layer}_LINEAGE",
            ["LINEAGE", self.layer, table_type(table), self.model.name],
            lineageLayer=self.layer,
            physicalTableName=table.table_name,
            tableType=table_type(table),
            tableReasonsJson=[],
            tableSourcesJson=lineage.sources_of(self.scope, self.model, table),
            fieldsJson=lineage.fields_of(self.scope, self.model, table),
        )

    def _snapshot(self) -> tuple[Path, Record]:
        """Its id follows its content, and its time changes only with its id."""
        model, scope = self.model, self.scope
        content = {
            "modelLayer": self.layer,
            "modelName": model.name,
            "modelFilename": scope.run.project.home.portable(model.path),
            "projectKey": scope.project_key,
            "tables": [
                {
                    "logicalName": table.name,
                    "physicalTableName": table.table_name,
                    "tableType": table_type(table),
                }
                for table in filter(model.owns, model.tables)
            ],
        }
        own = str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(content)))
        path = record_path(scope.catalog, self.lineage_namespace, lineage.SNAPSHOT, model.at)
        old = json_property(stored_record(path), "lineageSnapshotJson", path)
        unchanged = isinstance(old, dict) and old.get("id") == own
        captured = old.get("capturedAt") if unchanged else time.time_ns() // 1_000_000
        return self._record(
            self.lineage_namespace,
            lineage.SNAPSHOT,
            "UNKNOWN",
            f"{self.layer}_LINEAGE",
            ["LINEAGE", "LINEAGE_SNAPSHOT", self.layer, model.name],
            lineageLayer=self.layer,
            lineageTableCount=len(content["tables"]),
            lineageSnapshotJson={"id": own, "capturedAt": captured, **content},
        )


def _field(column: Column, primary_key: Sequence[str]) -> Record:
    declared = column.declared or declared_as(column.type)
    return {
        "name": column.name,
        "sourceDataType": type_name(declared),
        "hopType": TYPE_NUMBERS[declared.kind or Kind.STRING],
        **sizes(declared),
        "primaryKeyPosition": key_position(column.name, primary_key),
    }
