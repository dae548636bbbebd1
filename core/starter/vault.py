"""A draft vault from the feeds' primary and foreign keys.

Each feed has a satellite at its own grain, with a status table for its deleted rows, and at most
one link: its unit of work, which joins all that one of its rows refers to.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count
from typing import Any, NamedTuple

from vaultflow.core.formats.yaml.shapes import written
from vaultflow.core.model.base import Location
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import KEY_WORDS, Names, entities, stem


class _ForeignKey(NamedTuple):
    """Fields that hold a feed's primary key, in that key's order."""

    parent: str
    fields: tuple[str, ...]


class VaultDraft:
    def __init__(self, everything: list[Found], at: Location) -> None:
        self.found, self.at = {found.feed.name: found for found in everything}, at
        self.tables: dict[str, dv.VaultTable] = {}
        # By table name; under "" for the whole model.
        self.decisions: dict[str, list[str]] = defaultdict(list)
        # By feed: the tables that it loads.
        self.tables_of: dict[str, list[str]] = defaultdict(list)
        self._names = {prefix: Names() for prefix in ("hub", "lnk", "sat", "eff")}
        every = [found.feed for found in everything]
        columns = [field.name for feed in every for field in feed.fields]
        self._entities = entities(list(self.found), columns)
        self._hash_keys = Names(columns)
        self._hubs: dict[str, dv.Hub] = {}
        # The linked tables, by role and hub.
        self._roles: dict[tuple[str, str], str] = {}
        feeds = [feed for feed in every if feed.primary_key]
        self._references = {feed.name: self._references_of(feed) for feed in feeds}
        for found in everything:
            if not found.feed.primary_key:
                why = "it is a view" if found.is_view else "it has no key"
                self.decisions[""].append(
                    f"feed {found.feed.name} is not loaded, since {why}. "
                    "To load it, add a hub or link and a satellite."
                )
        # The hubs come first, so that no role takes the name of one.
        for feed in filter(self._has_hub, feeds):
            self._hub(feed.name)
        for feed in feeds:
            self._draft(feed)

    def hubs_referred_to(self, feed: str) -> Iterator[tuple[str, str, dv.Hub]]:
        """For each reference of one field: that field, the feed that it refers to, and its hub."""
        for reference in self._references[feed]:
            hub = self.tables[self._hub(reference.parent).name]
            assert isinstance(hub, dv.Hub)
            if len(reference.fields) == 1:
                yield reference.fields[0], reference.parent, hub

    def _references_of(self, feed: Feed) -> list[_ForeignKey]:
        by_table = {found.table: found.feed for found in self.found.values()}
        references = []
        for key in feed.foreign_keys:
            parent = None if key.parent_schema else by_table.get(key.parent)
            if parent and sorted(wanted := _key_columns(parent)) == sorted(key.parent_columns):
                pairs = dict(zip(key.parent_columns, key.fields, strict=True))
                references.append(_ForeignKey(parent.name, tuple(pairs[name] for name in wanted)))
            else:
                self.decisions[""].append(
                    f"{', '.join(key.fields)} of feed {feed.name} has no link: it refers to "
                    f"{key.parent}, but not to the key of a hub here. Add one if you need it."
                )
        order = [field.name for field in feed.fields]
        return sorted(dict.fromkeys(references), key=lambda ref: order.index(ref.fields[0]))

    def _has_hub(self, feed: Feed) -> bool:
        """A feed that only relates others has none, as `playlist_tracks` with both in its key."""
        references = self._references[feed.name]
        only_relates = all(set(ref.fields) <= set(feed.primary_key) for ref in references)
        is_parent = any(ref.parent == feed.name for ref in chain(*self._references.values()))
        return not (references and only_relates) or is_parent or bool(self._extended(feed))

    def _draft(self, feed: Feed) -> None:
        parent = self._as_hub(feed) if self._has_hub(feed) else self._as_link(feed)
        key = ", ".join(feed.primary_key)
        if feed.row_number:
            self.decisions[parent.name].append(
                f"{feed.name} has no key of its own, so {feed.row_number.field} numbers its rows, "
                f"and equal rows all count. The key is ({key}). If repeated rows are mistakes, "
                "remove them at the source."
            )
        elif not self.found[feed.name].declares_key:
            self.decisions[parent.name].append(
                f"the key ({key}) tells the different rows of {feed.name} apart today, and equal "
                "rows count as one. Check that it always will: a key cannot change after the "
                "first load."
            )

    def _as_hub(self, feed: Feed) -> dv.Hub:
        hub, extended = self._hub(feed.name), self._extended(feed)
        own = extended or _ForeignKey(feed.name, feed.primary_key)
        if not extended:
            self.tables_of[feed.name].append(hub.name)
        keys: dict[str, Any] = {}
        if own.fields != tuple(key.name for key in hub.keys):
            keys["parent_key_fields"] = own.fields
        if len(own.fields) > 1:  # Under `infer`, a row with an empty part would be the unknown one.
            keys["orphan_policy"] = OrphanPolicy.PASS
        self._satellite(feed, hub, **keys)
        if others := [ref for ref in self._references[feed.name] if ref != own]:
            name, hubs = self._entities[feed.name], self._hubs_of(others, {hub.name: own})
            if len(others) == 1:
                name += "_" + list(hubs)[-1].removeprefix("hub_")
            self._effectivity(feed, self._link(name, feed, hubs, []), driving=(hub.name,))
        return hub

    def _as_link(self, feed: Feed) -> dv.Link:
        """`order_notes`, whose key is (order_id, line), has the dependent key `line`."""
        references = self._references[feed.name]
        referring = {name for ref in references for name in ref.fields}
        dependent = [name for name in feed.primary_key if name not in referring]
        hubs = self._hubs_of(references, {})
        link = self._link(self._entities[feed.name], feed, hubs, dependent)
        # A numbered row may have an empty reference, which an effectivity would reject.
        if feed.row_number or len(feed.fields) > len(feed.primary_key):
            self._satellite(feed, link)
        elif feed.full_snapshot:
            self._effectivity(feed, link, driving=())
        return link

    def _extended(self, feed: Feed) -> _ForeignKey | None:
        """The reference that is its whole key, as where `owner_details` extends `owners`.

        The two then share a hub. Two feeds do not extend each other.
        """
        for ref in self._references[feed.name]:
            is_whole_key = set(ref.fields) == set(feed.primary_key)
            if is_whole_key and not self._extends(ref.parent, feed.name):
                return ref
        return None

    def _extends(self, start: str, goal: str) -> bool:
        """Whether `start` is `goal`, or extends it, directly or through others."""
        reached, pending = set(), [start]
        while pending:
            reached.add(name := pending.pop())
            key = set(self.found[name].feed.primary_key)
            parents = (ref.parent for ref in self._references[name] if set(ref.fields) == key)
            pending += [parent for parent in parents if parent not in reached]
        return goal in reached

    def _hub(self, name: str) -> dv.Hub:
        """The hub whose keys are the feed's."""
        if name not in self._hubs:
            feed = self.found[name].feed
            if extended := self._extended(feed):
                return self._shared_hub(name, extended)
            entity = self._entities[name]
            keys = (
                dv.Key(name=f"{entity}_{part}", fields={"": (part,)})
                if part in KEY_WORDS and not feed.field(f"{entity}_{part}")
                else dv.Key(name=part)
                for part in feed.primary_key
            )
            self._hubs[name] = self._add(dv.Hub, "hub", entity, keys=tuple(keys), feeds=(name,))
        return self._hubs[name]

    def _shared_hub(self, name: str, extended: _ForeignKey) -> dv.Hub:
        shared = self._hub(extended.parent)
        hub = self.tables[shared.name]  # With the feeds that were added to it since.
        assert isinstance(hub, dv.Hub)
        keys = []
        for key, part in zip(hub.keys, extended.fields, strict=True):
            fields = {feed: key.fields_in(feed) for feed in hub.feeds} | {name: (part,)}
            keys.append(key if len(set(fields.values())) == 1 else key.but(fields=fields))
        hub = hub.but(keys=tuple(keys), feeds=(*hub.feeds, name))
        self._hubs[name] = self.tables[hub.name] = hub
        return hub

    def _hubs_of(
        self, references: list[_ForeignKey], taken: dict[str, _ForeignKey]
    ) -> dict[str, _ForeignKey]:
        """A link's hubs: those that are `taken`, then each reference's under its role's name."""
        hubs = dict(taken)
        for reference in references:
            hub, role = self._hub(reference.parent), self._role_name(reference)
            name = self._role(role, hub) if role else hub.name
            attempts = count(1)
            while name in hubs:
                role = role or stem(reference.fields[0]) or "other"
                number = next(attempts)
                name = self._role(role if number == 1 else f"{role}_{number}", hub)
            hubs[name] = reference
        return hubs

    def _role_name(self, reference: _ForeignKey) -> str | None:
        """`origin` is a role of an airport. `cust_no`, `type_id` and `tailnum` name none."""
        if len(reference.fields) > 1:
            return None
        role, entity = stem(reference.fields[0]), self._entities[reference.parent]
        (key,) = self.found[reference.parent].feed.primary_key
        names_entity = entity.startswith(role) or entity.endswith(f"_{role}")
        return None if names_entity or role in (stem(key), reference.parent) else role

    def _role(self, role: str, hub: dv.Hub) -> str:
        if (role, hub.name) not in self._roles:
            self._roles[role, hub.name] = self._add(
                dv.LinkedTable, "hub", role, target=hub.name
            ).name
        return self._roles[role, hub.name]

    def _link(
        self, name: str, feed: Feed, hubs: dict[str, _ForeignKey], dependent: list[str]
    ) -> dv.Link:
        mapped = {}
        for used, reference in hubs.items():
            pairs = zip(self._hub(reference.parent).keys, reference.fields, strict=True)
            mapped[used] = {key.name: (part,) for key, part in pairs if part != key.name}
        renamed = {hub: keys for hub, keys in mapped.items() if keys}
        link: dv.Link = self._add(
            dv.Link,
            "lnk",
            name,
            hubs=tuple(mapped),
            dependent_keys=tuple(dv.Attribute(name=part) for part in dependent),
            feeds=(dv.LinkFeed(feed=feed.name, keys=renamed),),
        )
        self.tables_of[feed.name].append(link.name)
        return link

    def _effectivity(self, feed: Feed, link: dv.Link, driving: tuple[str, ...]) -> None:
        keys = {"link": link.name, "driving": driving, "feed": feed.name}
        effectivity = self._add(dv.Effectivity, "eff", link.name.removeprefix("lnk_"), **keys)
        self.tables_of[feed.name].append(effectivity.name)

    def _satellite(self, feed: Feed, parent: dv.Hub | dv.Link, **keys: Any) -> None:
        """A feed that has only its key gets one too, for the sake of the status table."""
        entity = self._entities[feed.name]
        satellite = self._add(
            dv.Satellite, "sat", entity, parent=parent.name, feed=feed.name, **keys
        )
        if feed.full_snapshot:  # Deliveries of changes do not show a deletion.
            status = dv.StatusTracking(table_name=f"sts_{satellite.name.removeprefix('sat_')}")
            self.tables[satellite.name] = satellite.but(status=status)
        self.tables_of[feed.name].append(satellite.name)

    def _add(self, kind: type[dv.VaultTable], prefix: str, text: str, **keys: Any) -> Any:
        name = self._names[prefix].new(text)
        if not issubclass(kind, dv.Satellite):
            # A unit of work is named like its hub, whose hash key it holds beside its own.
            is_taken = kind is dv.Link and f"hub_{name}" in self.tables
            column = self._hash_keys.new(f"lnk_{name}_hk" if is_taken else f"{name}_hk")
            if column != f"{name}_hk":
                keys["hash_key"] = column
        table = written(kind, name=f"{prefix}_{name}", at=self.at, **keys)
        self.tables[table.name] = table
        return table


def _key_columns(feed: Feed) -> list[str]:
    """Its primary key, under the source's names."""
    columns = {field.name: field.column for field in feed.fields}
    return [columns.get(name, name) for name in feed.primary_key]
