"""Where the columns of dimensions, facts and bridges come from."""

from vaultflow.core.lineage.nodes import Node, Nodes, Origin, Way
from vaultflow.core.lineage.sql import Rows, feed_rows
from vaultflow.core.model.dimensional.model import DimensionalModel, ResolvedDimension
from vaultflow.core.model.dimensional.sources import FactRows, RecordRows
from vaultflow.core.model.dimensional.tables import (
    Bridge,
    Dimension,
    Fact,
    JunkDimension,
    SourcedTable,
    same_name,
)


def trace_dimensional(
    nodes: Nodes, node: Node, model: DimensionalModel, table: SourcedTable
) -> None:
    rows = _source(nodes, node, model, table)
    match table:
        case Dimension():
            _dimension(nodes, node, ResolvedDimension(table, model), rows)
        case JunkDimension():
            _junk(nodes, node, model, table, rows)
        case Fact():
            _fact(nodes, node, model, table, rows)
        case Bridge():
            for name in (*(key.column for key in table.keys), table.weight):
                node.add(name, rows.origins(name))
    node.add_cycle(model.settings)


def _source(nodes: Nodes, node: Node, model: DimensionalModel, table: SourcedTable) -> Rows:
    if name := model.feed_names.get(table.name):
        return feed_rows(nodes, node, model.feeds[name])
    if isinstance(table.source, RecordRows):
        missing = nodes.of_feed(table.source.record, None)
        node.reads.append(missing.id)
        return Rows.of(missing)
    if problem := model.feed_problems.get(table.name):
        node.gap = problem.problem
    return Rows()


def _optional(rows: Rows, name: str) -> list[Origin]:
    """A field that is used only if the source has it."""
    return rows.known(name) or []


def _looked_up(
    nodes: Nodes, parent: ResolvedDimension, rows: Rows, fields: tuple[str, ...]
) -> list[Origin]:
    origins = [origin for name in fields for origin in rows.origins(name, Way.DERIVED)]
    return [*origins, nodes[parent.model.id_of(parent.dimension)].origin(parent.key)]


def _dimension(nodes: Nodes, node: Node, own: ResolvedDimension, rows: Rows) -> None:
    table, settings = own.dimension, own.model.settings
    node.add(own.surrogate, rows.origins(own.key_field))
    for key in table.natural_keys:
        node.add(key, rows.origins(key))
    if table.is_versioned:
        node.add(settings.version_column)
        for bound in (settings.from_column, settings.to_column):
            node.add(bound, rows.origins(table.effective_field, Way.DERIVED))
        node.add(settings.current_column)
    for attribute in table.attributes:
        node.add(attribute.name, rows.origins(attribute.source))
        node.add(attribute.previous_column, rows.origins(attribute.source, Way.DERIVED))
    for outrigger in table.outriggers:
        parent = own.model.dimension(outrigger.dimension, table)
        copied = _optional(rows, outrigger.column)
        natural = parent.dimension.natural_keys
        node.add(outrigger.column, copied or _looked_up(nodes, parent, rows, natural))
    node.add(settings.load_date_column, _optional(rows, settings.load_date_column))


def _junk(
    nodes: Nodes, node: Node, model: DimensionalModel, table: JunkDimension, rows: Rows
) -> None:
    facts = model.facts_using(table) if isinstance(table.source, FactRows) else []
    key = model.key_column(table)
    for source in (rows, *(_source(nodes, node, model, fact) for fact in facts)):
        hashed = [origin for name in table.fields for origin in source.origins(name, Way.HASHED)]
        copied = source.origins(table.surrogate_field or key) if table.surrogate == "source" else []
        node.add(key, hashed if table.surrogate == "hash" else copied)
        for name in table.fields:
            node.add(name, source.origins(name))
        node.add(table.hash_column, hashed if table.algorithm else ())
    node.add(model.settings.load_date_column)


def _fact(nodes: Nodes, node: Node, model: DimensionalModel, fact: Fact, rows: Rows) -> None:
    for name in fact.columns:
        node.add(name)
    for name in (*fact.grain_columns, *fact.degenerates, *fact.measures):
        node.add(name, rows.origins(name))
    node.uses += rows.origins(fact.lookup_date_field)
    for role in fact.roles:
        parent = model.dimension(role.dimension, fact)
        keys = parent.dimension.natural_keys
        field = role.field or (keys[0] if keys else parent.key)
        if role.date_key:
            node.add(role.column, rows.origins(field, Way.DERIVED))
        elif role.lookup is False or same_name(field, parent.key_field):
            node.add(role.column, rows.origins(field))
        else:
            node.add(role.column, _looked_up(nodes, parent, rows, keys if keys[1:] else (field,)))
    for banded in fact.range_roles:
        node.add(banded.column, rows.origins(banded.field, Way.DERIVED))
    for pointer in fact.junk_roles:
        junk = model.require(pointer.dimension, JunkDimension, fact)
        node.add(pointer.column, [nodes[model.id_of(junk)].origin(model.key_column(junk))])
        for name in junk.fields:
            node.add(pointer.column, rows.origins(name, Way.DERIVED))
