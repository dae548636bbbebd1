"""What each table of a vault becomes in the draft, and why."""

from collections import Counter
from pathlib import Path

from vaultflow.core.draft import words
from vaultflow.core.draft.bridges import add_bridges, is_bridge
from vaultflow.core.draft.calendar import add_calendar
from vaultflow.core.draft.dimensions import DimensionDraft, add_history
from vaultflow.core.draft.entities import Entities
from vaultflow.core.draft.events import find_events
from vaultflow.core.draft.facts import FactDraft
from vaultflow.core.draft.queries import Spelling
from vaultflow.core.draft.sketch import Sketch
from vaultflow.core.model.base import Location
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.vault import tables as dv


def draft_star(sql: Spelling, output: Path, *, bridges: bool) -> Sketch:
    entities = Entities(sql.vault)
    settings = dm.DimensionalSettings(target=sql.written.settings.target)
    sketch = Sketch(sql, entities, find_events(entities), Location(file=output), settings)
    things = [hub for hub in entities.hubs if hub not in sketch.events]
    if sql.has_templates:
        for thing in things:
            add_history(sketch, thing)
    for thing in things:
        DimensionDraft(sketch, thing).add()
    facts, bridged = dict(sketch.events), []
    for link in entities.links:
        if link in facts:
            continue
        if holder := entities.repeats(link):
            why = f"it has every pair ever seen, and the satellite of {holder.name} the present one"
            sketch.decide(link.origin, "nothing", why)
        elif bridges and is_bridge(sketch, link):
            bridged.append(link)
        else:
            facts[link] = "it relates hubs, and has no amounts"
    drafts = {FactDraft(sketch, entity): why for entity, why in facts.items()}
    dates = [own.stored for draft in drafts for own in draft.dates]
    calendar = add_calendar(sketch, dates) if dates else None
    for draft, why in drafts.items():
        draft.add(calendar, why)
    for link in bridged:  # Last, since their rows depend on which dimensions the facts use.
        add_bridges(sketch, link)
    _account_for_the_rest(sketch)
    return sketch


def bus_matrix(sketch: Sketch) -> dict[str, dict[str, int]]:
    """For each fact, how many roles each dimension has in it. By the tables' own names."""
    facts = (table for table in sketch.tables if isinstance(table, dm.Fact))
    counts = {fact.table_name: Counter(role.dimension for role in fact.roles) for fact in facts}
    used = [table for table in sketch.tables if any(table.name in own for own in counts.values())]
    return {fact: {d.table_name: own[d.name] for d in used} for fact, own in counts.items()}


def _account_for_the_rest(sketch: Sketch) -> None:
    entities, vault, review = sketch.entities, sketch.sql.vault, sketch.to_review
    for link, owner in entities.driven.items():
        sketch.decide(link.origin, f"part of {owner.name}", f"each {owner.name} has one pair")
        read = [own.drive.link for own in owner.references if own.drive]
        if any(own is link.table and not entities.activities(own) for own in read):
            review.append(
                f"{link.table} has no effectivity, so each {owner.name} takes its newest pair: one "
                "that returns is missed, and two of one load give the unknown member. Add an "
                f"effectivity, with {owner.table.name} driving only if it has one pair at a time."
            )
        for satellite in link.satellites:
            names = (own.attribute.name for own in link.described if own.satellite is satellite)
            sketch.leave_out(satellite, names, "it describes a pair")
    for link in entities.links:
        is_untracked = isinstance(link.table, dv.Link) and not entities.activities(link.table)
        if is_untracked and not entities.repeats(link):
            review.append(
                f"{link.table} has no effectivity and no status table, so a pair that leaves its "
                "source stays in the star, and one that returns unchanged is missed. Add one if "
                "pairs are deleted or corrected."
            )
    if shared := [t.table_name for t in sketch.tables if t.table_name in sketch.sql.other_tables]:
        review.append(
            f"Other models have tables called {', '.join(shared)} too. If they load into the same "
            "schema, rename the draft's."
        )
    for event in sketch.events:
        untracked = [own.name for own in event.describing if not event.tracker(own)]
        if untracked and any(own.status for own in event.satellites):
            review.append(
                f"No status table speaks for {', '.join(untracked)}, so a deleted {event.name} "
                "stays in its fact if that has amounts of it. Give it one."
            )
    for entity in entities.multi_active:
        if entity not in sketch.events:
            names = (own.attribute.name for own in entity.described)
            sketch.leave_out(entity.satellites[0], names, "it has several rows for each key")
    for entity in (*entities.hubs, *entities.links):
        repeated = Counter(own.attribute.name.lower() for own in entity.described)
        if twice := [name for name, count in repeated.items() if count > 1]:
            review.append(
                f"Several satellites of {entity.table} have {', '.join(twice)}. The later ones' "
                "columns start with their satellite's name; merge them if they mean the same."
            )
        if keys := [key.name for key in entity.keys if words.is_secret(key.name)]:
            review.append(
                f"Left out of {entity.table}, as a likely secret: {', '.join(keys)}. A dimension "
                "has its hash key, from which a short key can be guessed."
            )
    for satellite, attribute in entities.secrets:
        sketch.leave_out(satellite, [attribute.name], "it looks like a secret")
    for table in vault.tables:
        if type(table) is dv.Satellite and vault.parent(table)[1] is not vault:
            review.append(f"{table} is left out: its parent is in another model.")
        elif isinstance(table, dv.Reference) or (isinstance(table, dv.LinkedTable) and table.model):
            review.append(f"{table} is left out; add a dimension for it if needed.")
    if "${" in (sketch.sql.written.settings.schema_name or ""):
        review.append(
            "The vault's schema is a variable, and the draft's is the connection's. If "
            "environments share a database, give the draft's settings a schema_name too."
        )
