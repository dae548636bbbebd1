"""A draft vault from the feeds' primary and foreign keys.

Each feed has a satellite at its own grain, which also keeps its foreign keys: a link tells every
pair that was ever seen, and only a satellite tells which one holds now.
"""

from collections import defaultdict
from itertools import chain
from typing import Any, NamedTuple

from vaultflow.core.formats.yaml.shapes import written
from vaultflow.core.model.base import Location
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import KEY_WORDS, Names, singular, stem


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
        self._names = {prefix: Names() for prefix in ("hub", "lnk", "sat")}
        every = [found.feed for found in everything]
        self._hash_keys = Names(field.name for feed in every for field in feed.fields)
        self._hubs: dict[str, dv.Hub] = {}
        feeds = [feed for feed in every if feed.primary_key]
        self._references = {feed.name: self._references_of(feed) for feed in feeds}
        for found in everything:
            if not found.feed.primary_key:
                why = "it is a view" if found.is_view else "no columns tell its rows apart"
                self.decisions[""].append(
                    f"feed {found.feed.name} is not loaded, since {why}. "
                    "To load it, add a hub or link and a satellite."
                )
        for feed in feeds:
            self._draft(feed)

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
        return list(dict.fromkeys(references))

    def _draft(self, feed: Feed) -> None:
        """A feed gets a hub, unless its key holds other feeds' keys and none refers to it.

        `order_lines`, whose key is (order_id, line), gets a link with the dependent key `line`.
        """
        references = self._references[feed.name]
        in_key = [ref for ref in references if set(ref.fields) < set(feed.primary_key)]
        is_parent = any(ref.parent == feed.name for ref in chain(*self._references.values()))
        dependent: list[str] = []
        parent: dv.Hub | dv.Link
        extended = self._extended(feed)
        if in_key and not is_parent and not extended:
            grain = in_key
            dependent = [n for n in feed.primary_key if not any(n in ref.fields for ref in in_key)]
            parent = self._link(singular(feed.name), feed, grain, dependent)
            key_fields: tuple[str, ...] = ()
        else:
            parent = self._hub(feed.name)
            grain = [extended or _ForeignKey(feed.name, feed.primary_key)]
            key_fields = grain[0].fields
            if not extended:
                self.tables_of[feed.name].append(parent.name)
        if feed.guessed_keys:
            self.decisions[parent.name].append(
                f"the key ({', '.join(feed.primary_key)}) is unique in {feed.name} today. "
                "Check that it always will be: a key cannot change after the first load."
            )
        self._satellite(feed, parent, key_fields)
        for reference in references:
            if reference in grain:
                continue
            role = stem(reference.fields[0]) if len(reference.fields) == 1 else ""
            name = f"{singular(feed.name)}_{role or singular(reference.parent)}"
            self._link(name, feed, [*grain, reference], dependent)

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
            entity = singular(name)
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
        keys = (
            key
            if key.first_fields == (part,)
            else key.but(fields={"": key.first_fields, **key.fields, name: (part,)})
            for key, part in zip(hub.keys, extended.fields, strict=True)
        )
        hub = hub.but(keys=tuple(keys), feeds=(*hub.feeds, name))
        self._hubs[name] = self.tables[hub.name] = hub
        return hub

    def _link(
        self, name: str, feed: Feed, roles: list[_ForeignKey], dependent: list[str]
    ) -> dv.Link:
        mapped: dict[str, dict[str, tuple[str, ...]]] = {}
        for role in roles:
            hub = self._hub(role.parent)
            used = hub.name
            if used in mapped:
                role_name = stem(role.fields[0]) or "other"
                used = self._add(dv.LinkedTable, "hub", role_name, target=hub.name).name
            pairs = zip(hub.keys, role.fields, strict=True)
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

    def _satellite(self, feed: Feed, parent: dv.Hub | dv.Link, key_fields: tuple[str, ...]) -> None:
        if len(feed.fields) == len(feed.primary_key):
            return
        if isinstance(parent, dv.Hub) and key_fields == tuple(key.name for key in parent.keys):
            key_fields = ()  # That is the default.
        keys = {"parent": parent.name, "feed": feed.name, "parent_key_fields": key_fields}
        satellite = self._add(dv.Satellite, "sat", singular(feed.name), **keys)
        self.tables_of[feed.name].append(satellite.name)

    def _add(self, kind: type[dv.VaultTable], prefix: str, text: str, **keys: Any) -> Any:
        name = self._names[prefix].new(text)
        if kind is not dv.Satellite:
            column = self._hash_keys.new(f"{name}_hk")
            if column != f"{name}_hk":
                keys["hash_key"] = column
        table = written(kind, name=f"{prefix}_{name}", at=self.at, **keys)
        self.tables[table.name] = table
        return table


def _key_columns(feed: Feed) -> list[str]:
    """Its primary key, under the source's names."""
    columns = {field.name: field.column for field in feed.fields}
    return [columns[name] for name in feed.primary_key]
