"""Keys and references that nothing declares, found in the rows."""

import re
from collections.abc import Container, Iterator
from itertools import combinations, islice

from vaultflow.core.engines.connections import Connections
from vaultflow.core.model.feeds import Feed, Format, ParentKey
from vaultflow.core.model.sources import CsvSource
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import KEY_WORDS, is_code, singular, stem
from vaultflow.core.starter.profile import Scratch, profiled

_MAX_KEY_PARTS, _MAX_COMBINATIONS = 3, 60
# A row's place under its parent, which is a part of a key but no key.
_POSITION = re.compile(r"(^|_)(line|seq|sequence|pos|position)(_?(no|nr|num|number))?$")
_KEY_KINDS = (Kind.STRING, Kind.INTEGER, Kind.DATE, Kind.TIMESTAMP)


def find_keys(everything: list[Found], connections: Connections) -> None:
    """Profiles the feeds that have no key."""
    keyless = [found for found in everything if not found.feed.primary_key and not found.is_view]
    with profiled(keyless, connections) as scratch:
        finder = _KeyFinder(scratch)
        feeds = [found.feed for found in everything]
        for found in keyless:
            key = finder.key(found, feeds)
            found.feed = found.feed.but(primary_key=key, guessed_keys=bool(key))
        for found in keyless:
            keys = found.feed.foreign_keys or tuple(finder.references(found, everything))
            found.feed = found.feed.but(foreign_keys=keys)
    for found in keyless:
        if isinstance(found.feed.source, CsvSource):
            _keep_keys_as_text(found)


class _KeyFinder:
    """Feeds and fields have plain names, so quotes around them are enough."""

    def __init__(self, scratch: Scratch) -> None:
        self.database, self.counts = scratch.database, scratch.counts

    def key(self, found: Found, feeds: list[Feed]) -> tuple[str, ...]:
        """The likeliest columns that are never empty and tell all different rows apart."""
        feed = found.feed
        # In a feed without rows, every column's type is open, and one must still be the key.
        unclear = set(found.decisions) if self.counts[feed.name] else set()
        key = self._key(feed, feeds, unclear)
        if any(_is_own_key(part, feed) for part in key):
            return key
        for field in feed.fields:
            if _is_own_key(field.name, feed):
                found.decisions[field.name] = (
                    "it is named like the key, but is empty in some rows or repeats. If it is the "
                    "key, correct the source and run init again."
                )
        return key

    def _key(self, feed: Feed, feeds: list[Feed], unclear: Container[str]) -> tuple[str, ...]:
        usable = [
            f.name for f in feed.fields if f.type.kind in _KEY_KINDS and f.name not in unclear
        ]
        if not usable:
            return ()
        gaps = ", ".join(f'count(*) - count("{name}")' for name in usable)
        (empty,) = self.database.execute(f'SELECT {gaps} FROM "{feed.name}"').fetchall()
        usable = [name for name, count in zip(usable, empty, strict=True) if not count]
        others = {singular(other.name) for other in feeds} - {singular(feed.name)}
        first = feed.fields[0].name
        likely = [n for n in usable if is_code(n) or _POSITION.search(n) or n == first]
        likely.sort(
            key=lambda n: (not _is_own_key(n, feed), not _POSITION.search(n), stem(n) in others)
        )
        rest = [name for name in usable if name not in likely]
        # After a likely column, a number or a date may complete the key: (order_id, day).
        parts = list(likely)
        parts += [f.name for f in feed.fields if f.name in rest and f.type.kind is not Kind.STRING]
        sizes = range(2, _MAX_KEY_PARTS + 1)
        several = (key for size in sizes for key in combinations(parts, size) if key[0] in likely)
        # A key of another feed is unique here only if this one extends that one, or by chance.
        likely_single = [
            (n,) for n in likely if n == first or not (stem(n) in others or _POSITION.search(n))
        ]
        any_single = [(name,) for name in (*likely, *rest)]
        for key in (*likely_single, *islice(several, _MAX_COMBINATIONS), *any_single):
            distinct = f'SELECT count(*) FROM (SELECT DISTINCT {_listed(key)} FROM "{feed.name}")'
            if self._value(distinct) >= self.counts[feed.name]:
                return tuple(name for name in usable if name in key)
        return ()

    def references(self, child: Found, everything: list[Found]) -> Iterator[ParentKey]:
        """A column refers to a feed if it is named after that one's key, and mostly holds it."""

        def likeliest_first(parent: Found) -> tuple[bool, int]:
            feed = parent.feed
            return not _is_own_key(feed.primary_key[0], feed), -self.counts.get(feed.name, 0)

        parents = [found for found in everything if len(found.feed.primary_key) == 1]
        parents.sort(key=likeliest_first)
        for name in (field.name for field in child.feed.fields):
            for parent in parents:
                if parent is child and child.feed.primary_key == (name,):
                    break  # Of the feeds with this key, it is the likeliest owner.
                if _names_key(name, parent.feed) and self._mostly_in(child.feed, name, parent.feed):
                    key = parent.feed.field(parent.feed.primary_key[0])
                    assert key is not None
                    columns = (key.column,)
                    yield ParentKey(fields=(name,), parent=parent.table, parent_columns=columns)
                    break

    def _mostly_in(self, child: Feed, name: str, parent: Feed) -> bool:
        if parent.name not in self.counts:  # Its key is declared, so its rows were not read.
            return True
        among = f'"{name}" IN (SELECT "{parent.primary_key[0]}" FROM "{parent.name}")'
        share = f'SELECT 2 * count(*) FILTER ({among}) >= count("{name}") FROM "{child.name}"'
        return bool(self._value(share))

    def _value(self, query: str) -> int:
        return int(self.database.execute(query).fetchall()[0][0])


def _listed(names: tuple[str, ...] | list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _is_own_key(name: str, feed: Feed) -> bool:
    """As `id` and `order_no` are in `orders`."""
    return name in KEY_WORDS or (is_code(name) and stem(name) == singular(feed.name))


def _names_key(name: str, parent: Feed) -> bool:
    """As `order_id` and `first_order_no` do for `orders`."""
    (key,), entity = parent.primary_key, singular(parent.name)
    by_key = key not in KEY_WORDS and f"_{name}".endswith(f"_{key}")
    return by_key or f"_{stem(name)}".endswith(f"_{entity}")


def _keep_keys_as_text(found: Found) -> None:
    """As a number, a later 007 would become the key 7."""
    feed = found.feed
    keys = {*feed.primary_key, *(name for key in feed.foreign_keys for name in key.fields)}
    fields = (
        field.but(type=DataType(kind=Kind.STRING), format=Format())
        if field.name in keys and field.type.kind is Kind.INTEGER
        else field
        for field in feed.fields
    )
    found.feed = feed.but(fields=tuple(fields))
