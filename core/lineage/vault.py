"""Where the columns of the raw vault come from."""

from collections.abc import Iterable

from vaultflow.core.lineage.nodes import Node, Nodes, Origin, Way
from vaultflow.core.model.feeds import Feed, Source
from vaultflow.core.model.tables import table_id
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Hub, Link, Reference, Satellite, VaultTable

MOMENT = DataType(kind=Kind.TIMESTAMP)


def trace_vault(nodes: Nodes, node: Node, model: VaultModel, table: VaultTable) -> None:
    _declare(node, model, table)
    for name in table.feed_names if model.owns(table) else ():
        feed = nodes.of_feed(name, model.feeds.get(name))
        node.reads.append(feed.id)
        _map(node, model, table, feed)
    if isinstance(table, Satellite) and table.status:
        key = table_id(model.settings.target, model.settings.schema_name, table.status.table_name)
        status = Node(key, table.status.table_name, "status satellite", model, table)
        status.built, status.reads, nodes[key] = node.built, list(node.reads), status
        grain = list(node.columns.values())[: 2 if table.driving_key else 1]
        for column in grain:
            status.add(column.name, column.origins, column.type)
        status.add(table.status.column)
        status.add(model.settings.record_source_column if table.stores_record_source else None)
        status.add(model.settings.load_date_column, declared=MOMENT)
        status.add_cycle(model.settings)


def _hash_key(model: VaultModel, table: Hub | Link | Satellite) -> str:
    return (model.parent(table)[0] if isinstance(table, Satellite) else table).hash_key


def _declare(node: Node, model: VaultModel, table: VaultTable) -> None:
    settings = model.settings
    if isinstance(table, Hub | Link | Satellite):
        node.add(_hash_key(model, table))
    if isinstance(table, Hub | Reference):
        for key in table.keys:
            node.add(key.name, declared=key.type)
    if isinstance(table, Link):
        for role in model.roles(table):
            node.add(role.column)
        for dependent in table.dependent_keys:
            node.add(dependent.name, declared=dependent.type)
    if isinstance(table, Satellite) and table.driving_key:
        node.add(table.driving_key.name, declared=table.driving_key.type)
    for attribute in table.attributes if isinstance(table, Satellite | Reference) else ():
        node.add(attribute.name, declared=attribute.type)
    if not isinstance(table, Satellite) or table.stores_record_source:
        node.add(model.record_source_column(table), declared=DataType(kind=Kind.STRING))
    node.add(settings.load_date_column, declared=MOMENT)
    node.add(settings.load_end_date_column if isinstance(table, Satellite) else None, (), MOMENT)
    node.add_cycle(settings)
    node.add(settings.inferred_flag_column if isinstance(table, Hub) else None)


def _map(node: Node, model: VaultModel, table: VaultTable, source: Node) -> None:
    feed = source.feed or Feed(name=source.name, source=Source())

    def fields(names: Iterable[str | None], way: Way = Way.COPIED) -> list[Origin]:
        return [source.origin(name, way) for name in names if name]

    node.uses += fields(model.fields_read(table, feed))
    if isinstance(table, Hub | Link | Satellite):
        node.add(model.settings.load_date_column, fields([feed.timestamp]))
        for group in model.key_fields(table, feed.name):
            node.add(_hash_key(model, table), fields(group.names, Way.HASHED))
            if isinstance(table, Link) and group.role:
                node.add(group.role.column, fields(group.names, Way.HASHED))
            elif not isinstance(table, Satellite):
                for key, names in group.keys:
                    node.add(key.name, fields(names, Way.DERIVED if names[1:] else Way.COPIED))
    for key in table.keys if isinstance(table, Reference) else ():
        node.add(key.name, fields((key.fields_in(feed.name) or (key.name,))[:1]))
    if isinstance(table, Satellite) and table.driving_key:
        node.add(table.driving_key.name, fields([table.driving_key.source]))
    for attribute in table.attributes if isinstance(table, Satellite | Reference) else ():
        node.add(attribute.name, fields([attribute.source]))
    if not isinstance(table, Satellite) or table.stores_record_source:
        node.add(model.record_source_column(table), fields([feed.record_source_field]))
