"""Which entities are events, and so become facts. The others are things, and become dimensions."""

from vaultflow.core.draft import words
from vaultflow.core.draft.entities import Entities, Entity
from vaultflow.core.model.vault import tables as dv


def find_events(entities: Entities) -> dict[Entity, str]:
    """Each with the reason."""
    others = (*entities.hubs, *entities.links)
    events: dict[Entity, str] = {}
    for hub in entities.hubs:
        users = [
            o for o in others if o is not hub and any(r.hub is hub.table for r in o.references)
        ]
        if why := _why_hub(hub, users):
            events[hub] = why
    for link in entities.links:
        headers = [r.role for r in link.references if entities.of(r.hub) in events]
        if amounts(link):
            events[link] = "it relates hubs, and has amounts"
        elif headers:
            events[link] = f"it is a line of the event {headers[0]}"
    for entity in entities.multi_active:
        if amounts(entity):
            events[entity] = "it has several rows for each key, with amounts"
    return events


def amounts(entity: Entity) -> list[dv.Attribute]:
    """A multi-active satellite's driving key is none."""
    values = (own for own in entity.values if own.attribute is not own.satellite.driving_key)
    return [own.attribute for own in values if words.is_amount(own.attribute)]


def _dates(entity: Entity) -> list[str]:
    keys = (dv.Attribute(name=key.name, type=key.type) for key in entity.keys)
    times = filter(words.is_time, (*keys, *(own.attribute for own in entity.values)))
    names = (attribute.name for attribute in times)
    return [name for name in names if not (words.is_audit_time(name) or words.is_life_date(name))]


def _why_hub(hub: Entity, users: list[Entity]) -> str | None:
    """`users` refer to it."""
    has_amounts, dates, refers = bool(amounts(hub)), _dates(hub), bool(hub.references)
    if words.names_thing(hub.name):
        return None
    if words.names_event(hub.name) and (has_amounts or dates or refers):
        return "it is named like an event"
    if users:
        # A product too has a price, a supplier and a date, but not a date of its own name.
        is_dated = any(words.is_named_after(name, hub.name) for name in dates)
        return "it has a date of its own name" if is_dated and (has_amounts or refers) else None
    if has_amounts and dates:
        return "it has a date and amounts"
    if has_amounts and refers:
        return "it has amounts, and refers to other hubs"
    if dates and len(hub.references) > 1:
        return "it has a date, and refers to several hubs"
    return None
