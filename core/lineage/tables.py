"""Tying the origins in a table's layout to the nodes that they name."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from vaultflow.core.compile.context import Context, FoundFeed
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.lineage.nodes import Node, Nodes, Origin
from vaultflow.core.lineage.sql import TracedRows, input_rows
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Model, ModelTable, TableId, table_id
from vaultflow.core.model.types import DataType
from vaultflow.core.sql.tables import Column, InputColumn, Way
from vaultflow.core.sql.trees import STAR, select


def trace_table(nodes: Nodes, node: Node, model: Model, table: ModelTable) -> None:
    context = Context.offline(model)
    inputs = {
        name: input_rows(nodes, node, name, given)
        for name, given in compiler_for(model, table, context).inputs().items()
    }
    node.inputs = inputs
    node.described_feeds = feeds = {name: _described(nodes, rows) for name, rows in inputs.items()}
    try:
        layouts = compiler_for(model, table, replace(context, feeds=feeds)).layouts()
    except VaultflowError as failure:
        node.gap = failure.problem
        return
    if not layouts:
        for rows in inputs.values():
            node.described, node.passes_on = not (rows.open or node.gap), rows.open
            for name, origins in rows.columns:
                node.add(name, origins)
        return

    def resolved(columns: Iterable[InputColumn]) -> Iterator[Origin]:
        for source, name, way in columns:
            if isinstance(source, TableId):
                yield from TracedRows.of(nodes[source]).origins(name, way)
            elif source in inputs:
                yield from inputs[source].origins(name, way)

    # The other layouts are those of tables that it only adds to, such as the rejects.
    stored = list(model.stored_as(table))
    for layout in (own for own in layouts if (own.schema, own.name) in stored):
        target = node
        if layout.kind:
            key = table_id(model.settings.target, layout.schema, layout.name)
            target = nodes[key] = Node(key, layout.name, layout.kind, model, table)
            target.built, target.reads = node.built, list(node.reads)
        target.layout = layout
        target.uses += resolved(layout.uses)
        # A column may come from another of its own table, as a recursive outrigger does.
        for column in layout.columns:
            target.add(column.name, declared=column.stated)
        for column in layout.columns:
            target.add(column.name, list(resolved(column.origins)))


def copied_type(nodes: Nodes, origins: Sequence[Origin]) -> DataType | None:
    """The type of the one column that a value is a copy of."""
    if [origin.way for origin in origins] != [Way.COPIED]:
        return None
    source = nodes[origins[0].node].columns.get(origins[0].column.lower())
    return source.type if source else None


def _described(nodes: Nodes, rows: TracedRows) -> FoundFeed:
    """With the columns that declared fields or parsed SQL tell of."""
    columns = tuple(
        Column(name, (copied_type(nodes, origins) or DataType()).stored())
        for name, origins in rows.columns
    )
    return FoundFeed(columns, select([STAR]), is_partial=bool(rows.open))
