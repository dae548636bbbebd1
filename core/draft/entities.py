"""A vault as the business sees it: entities, what describes them, and what they refer to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vaultflow.core.draft import words
from vaultflow.core.model.feeds import ParentKey, TableSource
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.model.vault.model import Role, VaultModel

_PREFIXES = {dv.Hub: "hub_", dv.Satellite: "sat_", dv.Link: "lnk_"}


def stem(table: dv.VaultTable) -> str:
    return table.name.removeprefix(_PREFIXES.get(type(table), ""))


def table_stem(table: dv.VaultTable) -> str:
    prefix = _PREFIXES[type(table)]
    is_prefixed = table.table_name.startswith(prefix)
    return table.table_name.removeprefix(prefix) if is_prefixed else stem(table)


class Described(NamedTuple):
    satellite: dv.Satellite
    attribute: dv.Attribute


class Drive(NamedTuple):
    """A link in which each key of one role has one pair at a time."""

    link: dv.Link
    column: str


class Reference(NamedTuple):
    """Many rows of an entity refer to one of `hub`.

    Its hash key is in `column`: of the link that the entity drives, or else of the entity's own
    table. With no column, only the attributes that have `held` its business key tell.
    """

    role: str
    hub: dv.Hub
    column: str | None = None
    drive: Drive | None = None
    held: tuple[Described, ...] = ()


@dataclass(eq=False)
class Entity:
    """A hub or a link with its satellites, or one multi-active satellite."""

    origin: dv.Hub | dv.Link | dv.Satellite
    table: dv.Hub | dv.Link
    satellites: list[dv.Satellite]
    described: list[Described]
    references: list[Reference] = field(default_factory=list)

    @property
    def name(self) -> str:
        return stem(self.origin)

    @property
    def keys(self) -> Sequence[dv.Key | dv.Attribute]:
        """The columns of its table that hold values."""
        return self.table.keys if isinstance(self.table, dv.Hub) else self.table.dependent_keys

    @property
    def values(self) -> list[Described]:
        """What describes it, and is no key of another."""
        held = [own for reference in self.references for own in reference.held]
        return [own for own in self.described if own not in held]

    @property
    def describing(self) -> list[dv.Satellite]:
        return [own for own in self.satellites if any(d.satellite is own for d in self.described)]

    def tracker(self, satellite: dv.Satellite) -> dv.Satellite | None:
        """The satellite whose status tells of this one's rows: itself, or another of its feed."""
        same_feed = (own for own in self.satellites if own.feed == satellite.feed and own.feed)
        return next((own for own in (satellite, *same_feed) if own.status), None)


class Entities:
    """Those whose tables are in the vault's own file."""

    def __init__(self, vault: VaultModel) -> None:
        self.vault = vault
        self.secrets: list[Described] = []
        parents = [table for table in vault.tables if isinstance(table, dv.Hub | dv.Link)]
        self._by_name = {table.name: self._entity(table) for table in parents}
        self.hubs = [own for own in self._by_name.values() if isinstance(own.table, dv.Hub)]
        links = [own for own in self._by_name.values() if isinstance(own.table, dv.Link)]
        self.multi_active = [own for table in parents for own in self._multi_active(table)]
        # The links that only say what one of their hubs refers to, with that hub.
        self.driven: dict[Entity, Entity] = {}
        for link in links:
            self._add_link(link)
        self.links = [link for link in links if link not in self.driven]
        for entity in (*self.hubs, *self.links, *self.multi_active):
            self._add_held(entity)
            self._hide_secret_keys(entity)

    def of(self, table: dv.Hub | dv.Link) -> Entity:
        return self._by_name[table.name]

    def foreign_roles(self, table: dv.Hub | dv.Link) -> list[Role]:
        """Those whose hubs are in other files."""
        roles = self.vault.roles(table) if isinstance(table, dv.Link) else []
        return [role for role in roles if role.model is not self.vault]

    def activities(self, link: dv.Link) -> list[dv.Satellite]:
        """The effectivities of a link, or else its satellites that have a status table."""
        tracked = [own for own in self.of(link).satellites if own.status]
        return list(self.vault.effectivities(link)) or tracked

    def tellers(self, link: dv.Link) -> Sequence[dv.Satellite | None]:
        """Its activities, or None for the link's own load dates."""
        return self.activities(link) or [None]

    def row_key(self, link: dv.Link) -> list[str]:
        """The columns that hold its one feed's primary key, if they are not all of its key."""
        feed = self.vault.feeds.get(link.feed_names[0]) if len(link.feeds) == 1 else None
        key = {name.lower() for name in feed.primary_key} if feed else set()
        if not (feed and key and key < self._fields(link, feed.name)):
            return []
        roles = (role for role in self.vault.roles(link) if role.model is self.vault)
        fields = {role.column: self._fields(link, feed.name, role.column) for role in roles}
        fields |= {own.name: {own.source.lower()} for own in link.dependent_keys}
        inside = {column: own for column, own in fields.items() if own <= key}
        return list(inside) if set().union(*inside.values()) == key else []

    def repeats(self, link: Entity) -> Entity | None:
        """The entity whose satellite has the present value of each pair that this link has seen."""
        table = link.table
        assert isinstance(table, dv.Link)
        feed = self.vault.feeds.get(table.feed_names[0]) if len(table.feeds) == 1 else None
        if not (feed and feed.primary_key) or link.described:
            return None
        fields, key = self._fields(table, feed.name), set(map(str.lower, feed.primary_key))
        for other in (*self.hubs, *self.links):
            held = (own for reference in other.references for own in reference.held)
            told = {own.attribute.source.lower() for own in held if own.satellite.feed == feed.name}
            if key < fields <= key | told:
                return other
        return None

    # Satellites

    def _satellites(self, parent: dv.Hub | dv.Link) -> list[dv.Satellite]:
        found = (table for table in self.vault.tables if type(table) is dv.Satellite)
        return [satellite for satellite in found if self.vault.parent(satellite)[0] is parent]

    def _entity(self, table: dv.Hub | dv.Link) -> Entity:
        satellites = [own for own in self._satellites(table) if not own.driving_key]
        described = [own for satellite in satellites for own in self._described(satellite)]
        return Entity(table, table, satellites, described)

    def _multi_active(self, parent: dv.Hub | dv.Link) -> Iterator[Entity]:
        for satellite in self._satellites(parent):
            if satellite.driving_key:
                described = list(self._described(satellite))
                entity = Entity(satellite, parent, [satellite], described)
                if isinstance(parent, dv.Hub):
                    entity.references.append(Reference(stem(parent), parent, parent.hash_key))
                else:
                    entity.references += self._references(parent)
                yield entity

    def _described(self, satellite: dv.Satellite) -> Iterator[Described]:
        """Without the technical attributes, the keys of its own parent, and secrets."""
        settings, parent = self.vault.settings, self.vault.parent(satellite)[0]
        hubs = [parent] if isinstance(parent, dv.Hub) else [r.hub for r in self.vault.roles(parent)]
        names = ["load_date", "record_source", settings.load_date_column]
        names += [settings.record_source_column, settings.load_end_date_column or ""]
        keys = [key.name for hub in hubs for key in hub.keys]
        if isinstance(parent, dv.Link):  # A line's `name` is not that of a hub with the key `name`.
            keys = [key for key in keys if not words.is_generic_key(key)]
        for attribute in filter(None, (satellite.driving_key, *satellite.attributes)):
            name = attribute.name.lower()
            if name in map(str.lower, (*names, *keys)) or name.endswith(("_hk", "_hash_key")):
                continue
            if words.is_secret(attribute.name) or words.is_secret(attribute.source):
                self.secrets.append(Described(satellite, attribute))
            else:
                yield Described(satellite, attribute)

    # References through links

    def _references(self, link: dv.Link) -> list[Reference]:
        roles = (role for role in self.vault.roles(link) if role.model is self.vault)
        return [Reference(role.name.removeprefix("hub_"), role.hub, role.column) for role in roles]

    def _add_link(self, entity: Entity) -> None:
        link = entity.table
        assert isinstance(link, dv.Link)
        entity.references = self._references(link)
        if not (driver := self._driver(entity)):
            return
        owner, drive = self.of(driver.hub), Drive(link, driver.column)
        self.driven[entity] = owner
        for reference in entity.references:
            if reference.column == driver.column:
                continue
            held = self._holders(owner, link, reference)
            is_secret = any(words.is_secret(key.name) for key in reference.hub.keys)
            if held and not is_secret and not self.activities(link):
                # After A, B and A again, the link's newest row is still B. The satellite has A.
                owner.references.append(reference._replace(column=None, held=held))
            else:
                owner.references.append(reference._replace(drive=drive, held=held))

    def _driver(self, entity: Entity) -> Role | None:
        """The role that has one pair at a time, if the link has no more to say than its pairs."""
        link = entity.table
        assert isinstance(link, dv.Link)
        has_amounts = any(words.is_amount(own.attribute) for own in entity.described)
        is_own_event = has_amounts or any(own.table is link for own in self.multi_active)
        if is_own_event or link.dependent_keys or self.foreign_roles(link):
            return None
        roles = self.vault.roles(link)
        if effectivities := self.vault.effectivities(link):
            driving = {tuple(map(str.lower, own.driving)) for own in effectivities}
            return next((role for role in roles if driving == {(role.name.lower(),)}), None)
        feeds = [self.vault.feeds[name] for name in link.feed_names if name in self.vault.feeds]
        if feeds and all(feed.primary_key for feed in feeds):
            keyed = (
                role
                for role in roles
                if all(
                    self._fields(link, feed.name, role.column)
                    == {*map(str.lower, feed.primary_key)}
                    for feed in feeds
                )
            )
            return next(keyed, None)
        # A feed that describes orders has one row for each, and so one customer for each.
        events = [
            role
            for role in roles
            if role.name == role.hub.name and self._is_feeds_event(self.of(role.hub), link)
        ]
        events = [role for role in events if words.names_line(stem(role.hub))] or events
        return events[0] if len(events) == 1 else None

    def _is_feeds_event(self, entity: Entity, link: dv.Link) -> bool:
        own = [d.attribute for d in entity.described if d.satellite.feed in link.feed_names]
        is_dated_amount = any(map(words.is_amount, own)) and any(map(words.is_time, own))
        if words.names_event(entity.name):
            return bool(own)
        return is_dated_amount and not words.names_thing(entity.name)

    def _fields(self, link: dv.Link, feed: str, column: str | None = None) -> set[str]:
        """Those that hold the link's key, or its part in one column."""
        parts = self.vault.key_fields(link, feed)
        if column:
            parts = [part for part in parts if part.role and part.role.column == column]
        return {name.lower() for part in parts for name in part.names}

    def _holders(self, owner: Entity, link: dv.Link, reference: Reference) -> tuple[Described, ...]:
        """The attributes that are loaded from the fields of a role, one for each of its keys."""
        if len(link.feeds) != 1:
            return ()
        (feed,) = link.feed_names
        parts = self.vault.key_fields(link, feed)
        (part,) = (part for part in parts if part.role and part.role.column == reference.column)
        held = self._loaded_from(owner, feed, part.names)
        return held if len(held) == len(reference.hub.keys) else ()

    def _loaded_from(
        self, entity: Entity, feed: str, fields: Sequence[str]
    ) -> tuple[Described, ...]:
        """One attribute for each field, or none at all."""
        own = {d.attribute.source.lower(): d for d in entity.described if d.satellite.feed == feed}
        has_all = all(name.lower() in own for name in fields)
        return tuple(own[name.lower()] for name in fields) if has_all else ()

    def _hide_secret_keys(self, entity: Entity) -> None:
        """An attribute that holds a secret key is as secret, so only a link can stand for it."""
        for reference in list(entity.references):
            if reference.held and any(words.is_secret(key.name) for key in reference.hub.keys):
                self.secrets += reference.held
                entity.described = [own for own in entity.described if own not in reference.held]
                entity.references.remove(reference)
                if reference.drive:
                    entity.references.append(reference._replace(held=()))

    # References that only a satellite holds

    def _add_held(self, entity: Entity) -> None:
        for satellite in entity.satellites:
            feed = self.vault.feeds.get(satellite.feed)
            if feed and (feed.foreign_keys or feed.guessed_keys):
                found = [self._declared(entity, feed.name, key) for key in feed.foreign_keys]
            else:
                found = [self._named(entity, satellite, other) for other in self.hubs]
            for reference in filter(None, found):
                linked = {own.role for own in entity.references}
                is_known = any(own.held == reference.held for own in entity.references)
                if not is_known and reference.role not in linked:
                    entity.references.append(reference)

    def _declared(self, entity: Entity, feed: str, key: ParentKey) -> Reference | None:
        """To the hub that is loaded from the very columns that the foreign key refers to."""
        by_column = dict(zip(key.parent_columns, key.fields, strict=False))
        for hub in (own.table for own in self.hubs if isinstance(own.table, dv.Hub)):
            for parent in filter(None, map(self.vault.feeds.get, hub.feeds)):
                source = parent.source
                table = source.table if isinstance(source, TableSource) else parent.name
                names = [name for own in hub.keys for name in own.fields_in(parent.name) or ()]
                columns = [own.column for own in map(parent.field, names) if own]
                if table != key.parent or sorted(columns) != sorted(by_column):
                    continue
                held = self._loaded_from(entity, feed, [by_column[name] for name in columns])
                if len(held) == len(hub.keys):
                    return Reference(_role_of(hub, held), hub, held=held)
        return None

    def _named(self, entity: Entity, satellite: dv.Satellite, other: Entity) -> Reference | None:
        """To the hub whose keys have the names of some attributes."""
        hub = other.table
        assert isinstance(hub, dv.Hub)
        names = [key.name.lower() for key in hub.keys]
        namesakes = [own for own in self.hubs if [key.name.lower() for key in own.keys] == names]
        if len(namesakes) > 1 or all(map(words.is_generic_key, names)):
            return None
        own = {d.attribute.name.lower(): d for d in entity.described if d.satellite is satellite}
        if not all(name in own for name in names):
            return None
        return Reference(stem(hub), hub, held=tuple(own[name] for name in names))


def _role_of(hub: dv.Hub, held: Sequence[Described]) -> str:
    """`manager` for a `manager_id` that refers to an employee."""
    name = held[0].attribute.name
    if len(held) > 1 or name.lower() == hub.keys[0].name.lower():
        return stem(hub)
    return name.lower().removesuffix("_id").removesuffix("_code").removesuffix("_no")
