"""A bridge for a link of two things, with the pairs that hold now."""

from vaultflow.core.draft.entities import Entity, Reference
from vaultflow.core.draft.facts import FactDraft
from vaultflow.core.draft.sketch import Sketch
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.sources import SqlRows


def is_bridge(sketch: Sketch, link: Entity) -> bool:
    has_more = link.keys or sketch.entities.foreign_roles(link.table)
    return len(link.references) == 2 and not has_more and link not in sketch.events


def add_bridges(sketch: Sketch, link: Entity) -> None:
    """One for each side that facts come from, if any of those sides has versions.

    A fact points to the version of its own time, so its side needs every version's key. The far
    side must have only the current one, or the join would repeat the fact.
    """
    facts = (table for table in sketch.tables if isinstance(table, dm.Fact))
    used = {role.dimension for fact in facts for role in fact.roles}
    starts: list[Reference | None] = [
        own for own in link.references if sketch.dimensions[own.hub.name].name in used
    ]
    if not any(start and sketch.dimensions[start.hub.name].is_versioned for start in starts):
        starts = [None]
    for number, start in enumerate(starts):
        suffix = f"_from_{start.role}" if start and number else ""
        query, keys = _pairs(sketch, link, start)
        named = sketch.named_after(link.origin, "bridge_", "bridge_", suffix)
        bridge = dm.Bridge(**named, **sketch.mirroring(link), source=SqlRows(sql=query), keys=keys)
        why = "it joins two hubs, and has no amounts"
        sketch.add(link.origin, bridge, f"{why}; facts join it by {start.role}" if start else why)
        sketch.to_review.append(f"Give {bridge} a weight if measures are to be shared over it.")
    for satellite in link.satellites:
        names = (own.attribute.name for own in link.values if own.satellite is satellite)
        sketch.leave_out(satellite, names, "a bridge holds only keys")


def _pairs(
    sketch: Sketch, link: Entity, start: Reference | None
) -> tuple[str, tuple[dm.DimensionKey, ...]]:
    """The rows of the link's fact, with the dimensions' keys in place of its columns.

    A pair without a member is left out, or it would join every fact that has none.
    """
    sql, fact = sketch.sql, FactDraft(sketch, link)
    query, columns = fact.rows.query, {}
    for reference, role in zip(link.references, fact.roles, strict=True):
        dimension = sketch.dimensions[reference.hub.name]
        alias = query.aliases.new(f"d_{reference.role}")
        member = sql.column(alias, dimension.natural_keys[0])
        conditions = [f"{member} = {query.columns[role.field or '']}"]
        if dimension.is_versioned and reference is not start:
            conditions.append(sql.column(alias, sketch.settings.current_column))
        query.join(sql.table(dimension), alias, conditions, "INNER")
        key = sql.column(alias, dimension.surrogate_column or sketch.settings.key_column)
        columns[role.column] = key
    query.columns = columns
    keys = (dm.DimensionKey(dimension=role.dimension, column=role.column) for role in fact.roles)
    return query.text(), tuple(keys)
