"""The OpenLineage events of one run for each table that a group builds."""

import uuid
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from openlineage.client import event_v2 as events
from openlineage.client.generated import base
from openlineage.client.generated import column_lineage_dataset as columns
from openlineage.client.generated.datasource_dataset import DatasourceDatasetFacet
from openlineage.client.generated.schema_dataset import SchemaDatasetFacet, SchemaDatasetFacetFields
from openlineage.client.generated.symlinks_dataset import Identifier, SymlinksDatasetFacet
from openlineage.client.serde import Serde

from vaultflow.core.actions.scope import Scope, table_type
from vaultflow.core.export.places import (
    Dataset,
    dataset_of,
    location_of,
    source_column,
    without_credentials,
)
from vaultflow.core.lineage.nodes import FeedId, Node, NodeId, Origin
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.feeds import TableSource
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.tables import Layer
from vaultflow.core.sql.tables import Way

Event = dict[str, Any]


class EventMaker:
    def __init__(
        self, scope: Scope, export_id: str, job_namespace: str, dataset_namespace: str | None
    ) -> None:
        self.scope, self.nodes, self.export_id = scope, scope.lineage.nodes, export_id
        self.jobs = (
            job_namespace if "/" in job_namespace else f"{job_namespace}/{scope.project_key}"
        )
        self.datasets, self.producer = dataset_namespace, f"urn:vaultflow:{version('vaultflow')}"
        self._name, self._uri = cache(self._find_name), cache(self._find_uri)
        self._aliases: dict[NodeId, list[str]] = {}
        for model in scope.models:
            for table in model.tables:
                real, owner = model.real_table(table)
                if real is not table and model.layer is Layer.DIMENSIONAL:
                    self._aliases.setdefault(owner.id_of(real), []).append(table.name)

    def all(self, layers: Collection[Layer], *, with_columns: bool) -> Iterator[Event]:
        """The specification asks for a START and an ending of each run."""
        for node in self.scope.lineage.built:
            if node.model is None or node.model.layer not in layers:
                continue
            facets = self._facets(node)
            if with_columns:
                facets["columnLineage"] = self._column_lineage(node)
            run = events.Run(str(uuid.uuid4()), {"hop_export": self._export_facet(node)})
            for state in (events.RunState.START, events.RunState.COMPLETE):
                event = events.RunEvent(
                    eventTime=datetime.now(UTC).isoformat(),
                    eventType=state,
                    producer=self.producer,
                    run=run,
                    job=events.Job(self.jobs, f"{node.model.layer}/{node.model.name}/{node.name}"),
                    inputs=self._inputs(node),
                    outputs=[events.OutputDataset(*self._name(node.id), facets=facets)],
                )
                yield Serde.to_dict(event)

    def _inputs(self, node: Node) -> list[events.InputDataset]:
        """Other tools know no feed, so the tables that a feed's query reads are inputs too."""
        read = [self.nodes[key] for key in node.reads]
        feeds = [own.feed for own in read if own.feed]
        feeds = [feed for feed in feeds if not isinstance(feed.source, TableSource)]
        behind = sorted({key for feed in feeds for key in source_reads(feed.source)})
        found: dict[Dataset, dict[str, Any]] = {}
        for own in read:
            found.setdefault(self._name(own.id), self._facets(own))
        for key in behind:
            found.setdefault(self._name(key), {})
        return [events.InputDataset(*name, facets=facets) for name, facets in found.items()]

    def _find_name(self, key: NodeId) -> Dataset:
        # `get`, since the graph would add a table that it does not know.
        node = self.nodes.get(key) or Node(key, "", "table")
        namespace, name = dataset_of(self.scope, node)
        return Dataset(self.datasets or namespace, name)

    def _field(self, key: NodeId, name: str, how: columns.Transformation) -> columns.InputField:
        return columns.InputField(*self._name(key), source_column(self.nodes[key], name), [how])

    def _custom(self, kind: type[base.BaseFacet], **values: object) -> Any:
        return Serde.to_dict(kind(producer=self.producer)) | values

    def _export_facet(self, node: Node) -> Any:
        model, table, scope = node.model, node.table, self.scope
        assert model is not None and table is not None and not isinstance(node.id, FeedId)
        return self._custom(
            base.RunFacet,
            modelLayer=model.layer.upper(),
            modelName=model.name,
            modelFilename=scope.run.project.home.portable(model.path),
            tableType=table_type(table),
            logicalName=node.name,
            physicalTableName=".".join(filter(None, (node.id.schema, node.id.name))),
            targetDatabase=model.settings.target,
            projectKey=scope.project_key,
            resourceGroup=scope.name,
            catalogConnection=scope.catalog_name,
            exportRunId=self.export_id,
        )

    def _facets(self, node: Node) -> dict[str, Any]:
        location, facets = location_of(self.scope, node), dict[str, Any]()
        if node.described:
            fields = [
                SchemaDatasetFacetFields(
                    source_column(node, column.name), str(column.type) if column.type else None
                )
                for column in node.columns.values()
            ]
            facets["schema"] = SchemaDatasetFacet(fields, producer=self.producer)
        if location:
            facets["hop_location"] = self._custom(base.DatasetFacet, **location)
        if name := location.get("connection"):
            facets["dataSource"] = DatasourceDatasetFacet(
                name, self._uri(name), producer=self.producer
            )
        if aliases := self._aliases.get(node.id):
            namespace = self._name(node.id).namespace
            names = [Identifier(namespace, alias, "TABLE") for alias in dict.fromkeys(aliases)]
            facets["symlinks"] = SymlinksDatasetFacet(names, producer=self.producer)
        return facets

    def _find_uri(self, connection: str) -> str | None:
        """Of the host, port and database alone."""
        try:
            url = self.scope.run.connections.address_of(connection, None).url
        except VaultflowError:  # Lineage needs no working connection.
            return None
        kind, database = url.backend, without_credentials(url.database or "")
        if url.host:
            host = f"[{url.host}]" if ":" in url.host else url.host
            port = f":{url.port}" if url.port else ""
            return f"{kind}://{host}{port}/{database}"
        if Path(database).is_absolute():
            return kind + Path(database).as_uri().removeprefix("file")
        return None

    def _column_lineage(self, node: Node) -> columns.ColumnLineageDatasetFacet:
        def direct(origin: Origin) -> columns.InputField:
            subtype = "IDENTITY" if origin.way is Way.COPIED else "TRANSFORMATION"
            how = columns.Transformation("DIRECT", subtype, masking=origin.way is Way.HASHED)
            return self._field(origin.node, origin.column, how)

        own = [column for column in node.columns.values() if column.origins]
        stored = {origin[:2] for column in own for origin in column.origins}
        choosing = [key for key in dict.fromkeys(o[:2] for o in node.uses) if key not in stored]
        return columns.ColumnLineageDatasetFacet(
            {column.name: columns.Fields(list(map(direct, column.origins))) for column in own},
            [self._field(key, name, columns.Transformation("INDIRECT")) for key, name in choosing],
            producer=self.producer,
        )
