"""A draft vault from the feeds' primary and foreign keys.

Each feed has a satellite at its own grain, which also keeps its foreign keys: a link tells every
pair that was ever seen, and only a satellite tells which one holds now.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vaultflow.core.formats.yaml.shapes import written
from vaultflow.core.model.base import Location
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import KEY_WORDS, Names, singular, stem


class _Reference(NamedTuple):
    """Fields that hold a feed's primary key, in that key's order."""

    parent: str
    fields: tuple[str, ...]


@dataclass
class VaultDraft:
    found: dict[str, Found]
    at: Location
    tables: dict[str, dv.VaultTable] = field(default_factory=dict)
    # By table name; under "" for the whole model.
    decisions: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    became: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        self._names = {prefix: Names() for prefix in ("hub", "lnk", "sat")}
        self._columns = Names(
            f.name for own in self.found.values() for f in own.feed.fields if f.name.endswith("_hk")
        )
        self._hubs: dict[str, dv.Hub] = {}
        feeds = [own.feed for own in self.found.values() if own.feed.primary_key]
        self._references = {feed.name: self._references_of(feed) for feed in feeds}
        for own in self.found.values():
            if not own.feed.primary_key:
                why = "it is a view" if own.is_view else "no columns tell its rows apart"
                self.decisions[""].append(
                    f"feed {own.feed.name} is not loaded, since {why}. "
                    "To load it, add a hub or link and a satellite."
                )
        for feed in feeds:
            self._draft(feed)

    def _references_of(self, feed: Feed) -> list[_Reference]:
        by_table = {own.table: own.feed for own in self.found.values()}
        references = []
        for key in feed.foreign_keys:
            parent = None if key.parent_schema else by_table.get(key.parent)
            columns = {own.name: own.column for own in parent.fields} if parent else {}
            wanted = [columns[name] for name in parent.primary_key] if parent else []
            if parent and sorted(wanted) == sorted(key.parent_columns):
                pairs = dict(zip(key.parent_columns, key.fields, strict=True))
                references.append(_Reference(parent.name, tuple(pairs[name] for name in wanted)))
            else:
                self.decisions[""].append(
                    f"{', '.join(key.fields)} of feed {feed.name} has no link: it refers to "
                    f"{key.parent}, but not to the key of a hub here. Add one if you need it."
                )
        return list(dict.fromkeys(references))

    def _draft(self, feed: Feed) -> None:
        references, key = self._references[feed.name], set(feed.primary_key)
        within = [own for own in references if set(own.fields) < key]
        is_parent = any(
            own.parent == feed.name for all_ in self._references.values() for own in all_
        )
        dependent: list[str] = []
        parent: dv.Hub | dv.Link
        extended = self._extended(feed)
        if within and not is_parent and not extended:
            grain = within
            dependent = [n for n in feed.primary_key if not any(n in own.fields for own in within)]
            parent = self._link(singular(feed.name), feed, grain, dependent)
            own_fields: tuple[str, ...] = ()
        else:
            parent = self._hub(feed.name)
            grain = [extended or _Reference(feed.name, feed.primary_key)]
            own_fields = grain[0].fields
            if not extended:
                self.became[feed.name].append(parent.name)
        if feed.guessed_keys:
            self.decisions[parent.name].append(
                f"the key ({', '.join(feed.primary_key)}) is unique in {feed.name} today. "
                "Check that it always will be: a key cannot change after the first load."
            )
        self._satellite(feed, parent, own_fields)
        for reference in (own for own in references if own not in grain):
            role = stem(reference.fields[0]) if len(reference.fields) == 1 else ""
            name = f"{singular(feed.name)}_{role or singular(reference.parent)}"
            self._link(name, feed, [*grain, reference], dependent)

    def _extended(self, feed: Feed) -> _Reference | None:
        """The reference that is its whole key. Two feeds do not extend each other."""
        for own in self._references[feed.name]:
            if set(own.fields) == set(feed.primary_key) and not self._leads(own.parent, feed.name):
                return own
        return None

    def _leads(self, start: str, goal: str) -> bool:
        reached, pending = set(), [start]
        while pending:
            reached.add(name := pending.pop())
            key = set(self.found[name].feed.primary_key)
            parents = (own.parent for own in self._references[name] if set(own.fields) == key)
            pending += [parent for parent in parents if parent not in reached]
        return goal in reached

    def _hub(self, name: str) -> dv.Hub:
        """The hub whose keys are the feed's."""
        if name not in self._hubs:
            feed = self.found[name].feed
            if extended := self._extended(feed):
                return self._also_fed(name, extended)
            entity = singular(name)
            keys = (
                dv.Key(name=f"{entity}_{own}", fields={"": (own,)})
                if own in KEY_WORDS and not feed.field(f"{entity}_{own}")
                else dv.Key(name=own)
                for own in feed.primary_key
            )
            self._hubs[name] = self._add(dv.Hub, "hub", entity, keys=tuple(keys), feeds=(name,))
        return self._hubs[name]

    def _also_fed(self, name: str, extended: _Reference) -> dv.Hub:
        shared = self._hub(extended.parent)
        fields = dict(
            zip(self.found[extended.parent].feed.primary_key, extended.fields, strict=True)
        )
        hub = self.tables[shared.name]
        assert isinstance(hub, dv.Hub)
        keys = (
            key
            if key.first_fields == (own,)
            else key.but(fields={"": key.first_fields, **key.fields, name: (own,)})
            for key, own in zip(hub.keys, fields.values(), strict=True)
        )
        self._hubs[name] = self.tables[hub.name] = hub.but(
            keys=tuple(keys), feeds=(*hub.feeds, name)
        )
        return self._hubs[name]

    def _link(
        self, name: str, feed: Feed, roles: list[_Reference], dependent: list[str]
    ) -> dv.Link:
        mapped: dict[str, dict[str, tuple[str, ...]]] = {}
        for role in roles:
            hub = self._hub(role.parent)
            used = hub.name
            if used in mapped:
                own_name = stem(role.fields[0]) or "other"
                used = self._add(dv.LinkedTable, "hub", own_name, target=hub.name).name
            pairs = zip(hub.keys, role.fields, strict=True)
            mapped[used] = {key.name: (own,) for key, own in pairs if own != key.name}
        link: dv.Link = self._add(
            dv.Link,
            "lnk",
            name,
            hubs=tuple(mapped),
            dependent_keys=tuple(dv.Attribute(name=own) for own in dependent),
            feeds=(
                dv.LinkFeed(
                    feed=feed.name, keys={hub: keys for hub, keys in mapped.items() if keys}
                ),
            ),
        )
        self.became[feed.name].append(link.name)
        return link

    def _satellite(self, feed: Feed, parent: dv.Hub | dv.Link, key_fields: tuple[str, ...]) -> None:
        if len(feed.fields) == len(feed.primary_key):
            return
        usual = tuple(key.name for key in parent.keys) if isinstance(parent, dv.Hub) else ()
        listed = () if key_fields == usual else key_fields
        name = self._add(
            dv.Satellite,
            "sat",
            singular(feed.name),
            parent=parent.name,
            feed=feed.name,
            parent_key_fields=listed,
        ).name
        self.became[feed.name].append(name)

    def _add(self, kind: type[dv.VaultTable], prefix: str, text: str, **keys: Any) -> Any:
        name = self._names[prefix].new(text)
        if kind is not dv.Satellite:
            column = self._columns.new(f"{name}_hk")
            if column != f"{name}_hk":
                keys["hash_key"] = column
        table = self.tables[f"{prefix}_{name}"] = written(
            kind, name=f"{prefix}_{name}", at=self.at, **keys
        )
        return table
