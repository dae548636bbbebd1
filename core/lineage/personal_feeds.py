"""Whose a feed's personal fields are: which hub's, and where the feed has that hub's key."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from vaultflow.core.compile.erasure import Holder, KeyShape
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import Model, TableId
from vaultflow.core.model.vault.model import KeyFields, VaultModel
from vaultflow.core.model.vault.tables import Hub, Link, Reference, Satellite, VaultTable


@dataclass
class Personal:
    """What some rows hold of the people of one hub. Names are in lower case."""

    # Each personal column, with what says whose its value is. Nothing does, if that was lost.
    columns: dict[str, tuple[Holder, ...]] = field(default_factory=dict)
    # Those that have lost it since a dimension fills them from another row than the key.
    parted: set[str] = field(default_factory=set)
    # All that names a key of the hub.
    holders: list[Holder] = field(default_factory=list)
    # The personal columns that stay, since rows are found, dated or ordered by them.
    keys: set[str] = field(default_factory=set)
    # A feed's personal fields that belong to other hubs, with the names of those.
    foreign: dict[str, set[str]] = field(default_factory=dict)
    # Whether it has values straight from a source, which no erasure changes.
    is_source: bool = False
    # Whether personal values may be in columns that could not be followed.
    has_gap: bool = False


def role_name(feed: str, group: KeyFields) -> str:
    return f"{feed}: {', '.join(group.names)}".lower()


def is_of(hub: TableId, group: KeyFields) -> bool:
    return group.role is not None and group.role.model.id_of(group.role.hub) == hub


def personal_in_feed(feed: Feed, hub: Hub, hub_id: TableId, models: Sequence[Model]) -> Personal:
    """A field is of the hubs whose satellites store it, or else of those that the feed is about."""
    groups: dict[type, list[KeyFields]] = defaultdict(list)
    stored_under: dict[str, list[KeyFields]] = defaultdict(list)
    operation = feed.operation.field if feed.operation else None
    keys = [feed.timestamp, feed.cursor, feed.order_by, feed.record_source_field, operation]
    for model, table in _readers(feed, models):
        if isinstance(table, Reference):
            keys += (name for key in table.keys for name in key.fields_in(feed.name) or ())
        if not isinstance(table, Hub | Link | Satellite):
            continue
        own = model.key_fields(table, feed.name)
        keys += (name for group in own for name in group.names)
        groups[type(table)] += (group for group in own if group.role)
        if isinstance(table, Satellite):
            keys.append(table.driving_key.source if table.driving_key else None)
            for attribute in table.attributes:
                stored_under[attribute.source.lower()] += (group for group in own if group.role)

    every = [group for own in groups.values() for group in own]
    about = groups[Satellite] or groups[Hub] or every
    own_groups = [group for group in about if is_of(hub_id, group)]
    subject = own_groups[0].names if len({tuple(g.names) for g in own_groups}) == 1 else None

    def holders(candidates: Sequence[KeyFields]) -> tuple[Holder, ...]:
        found = (
            replace(_holder(feed, group), roles=frozenset({role_name(feed.name, group)}))
            if group.names != subject
            else _holder(feed, group)
            for group in candidates
            if is_of(hub_id, group)
        )
        return tuple(dict.fromkeys(found))

    personal = Personal(holders=list(holders(every)), is_source=True)
    if not every:  # Only marts read it.
        usual = KeyFields(None, tuple((key, key.usual_fields(feed.name)) for key in hub.keys))
        if all(map(feed.field, usual.names)):
            personal.holders, keys = [_holder(feed, usual)], [*keys, *usual.names]
    for name in map(str.lower, feed.personal_fields):
        owners = stored_under[name] or about
        if name in {key.lower() for key in keys if key} and personal.holders:
            personal.keys.add(name)
        elif not every:
            personal.columns[name] = tuple(personal.holders)
        elif own_holders := holders(owners):
            personal.columns[name] = own_holders
        elif personal.holders:
            personal.foreign[name] = {group.role.hub.name for group in owners if group.role}
    return personal


def _readers(feed: Feed, models: Sequence[Model]) -> Iterator[tuple[VaultModel, VaultTable]]:
    for model in models:
        own = model.feeds.get(feed.name)
        if isinstance(model, VaultModel) and own and own.at == feed.at:
            yield from ((model, t) for t in model.tables if feed.name in t.feed_names)


def _holder(feed: Feed, group: KeyFields) -> Holder:
    """As a load hashes them: the parts of a composite key under their fields' types."""
    shapes = []
    for key, names in group.keys:
        fields = filter(None, map(feed.field, names))
        types = tuple(own.type for own in fields) if key.composite else (key.type,)
        shapes.append(KeyShape(key.composite, types))
    return Holder(tuple(map(str.lower, group.names)), tuple(shapes))
