"""What only the rows can tell: the types of a CSV's columns, and keys that nothing declares."""

import logging
import re
import tempfile
from collections.abc import Container, Iterator
from contextlib import closing
from itertools import combinations, islice
from pathlib import Path

import duckdb
import pyarrow as pa

from vaultflow.core.engines.connections import Connections
from vaultflow.core.feeds.kinds import open_reader
from vaultflow.core.feeds.typed import TypedReader
from vaultflow.core.model.feeds import Feed, Format, ParentKey
from vaultflow.core.model.sources import CsvSource
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.starter.discovery import Found
from vaultflow.core.starter.names import KEY_WORDS, is_code, singular, stem
from vaultflow.core.starter.spellings import TypeGuess

log = logging.getLogger("vaultflow")

_MAX_KEY_PARTS, _MAX_COMBINATIONS = 3, 60
# A row's place under its parent, which is a part of a key but no key.
_POSITION = re.compile(r"(^|_)(line|seq|sequence|pos|position)(_?(no|nr|num|number))?$")
_KEY_KINDS = (Kind.STRING, Kind.INTEGER, Kind.DATE, Kind.TIMESTAMP)


def profile(everything: list[Found], connections: Connections) -> None:
    """Reads every row of the feeds that have no key, into a scratch database on disk."""
    keyless = [found for found in everything if not found.feed.primary_key and not found.is_view]
    with (
        tempfile.TemporaryDirectory(prefix="vaultflow-init-") as folder,
        closing(duckdb.connect(Path(folder, "profile.duckdb"))) as database,
    ):
        profiler = _Profiler(database)
        for found in keyless:
            log.info("Reading %s.", found.feed.name)
            profiler.copy(found, connections)
        feeds = [found.feed for found in everything]
        for found in keyless:
            key = profiler.key(found, feeds)
            found.feed = found.feed.but(primary_key=key, guessed_keys=bool(key))
        for found in keyless:
            keys = found.feed.foreign_keys or tuple(profiler.references(found, everything))
            found.feed = found.feed.but(foreign_keys=keys)
    for found in keyless:
        if isinstance(found.feed.source, CsvSource):
            _keep_keys_as_text(found)


class _Profiler:
    """Feeds and fields have plain names, so quotes around them are enough."""

    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self.database = database
        # How many different rows each feed has.
        self.counts: dict[str, int] = {}

    def copy(self, found: Found, connections: Connections) -> None:
        feed = found.feed
        names = [field.name for field in feed.fields]
        guesses = {
            position: TypeGuess(field)
            for position, field in enumerate(feed.fields)
            if isinstance(feed.source, CsvSource) and not is_code(field.name)
        }
        # The values are stored trimmed, with a hash of the row as it was written.
        texts = [f"""NULLIF(trim("{name}"::VARCHAR), '') AS "{name}\"""" for name in names]
        texts.append(f"hash({_listed(names)})")
        layout = ", ".join(f'"{name}" VARCHAR' for name in names)
        self.database.execute(f'CREATE TABLE "{feed.name}" ({layout}, "As written" UBIGINT)')
        reader = TypedReader(open_reader(feed, connections), feed.fields)
        with closing(reader.read(names)) as chunks:
            for chunk in chunks:
                for position, guess in guesses.items():
                    guess.see(chunk.arrays[position])
                self.database.register("The batch", pa.Table.from_arrays(chunk.arrays, names))
                self.database.execute(
                    f'INSERT INTO "{feed.name}" SELECT {", ".join(texts)} FROM "The batch"'
                )
        self.counts[feed.name] = self._value(
            f'SELECT count(DISTINCT hash({_listed(names)})) FROM "{feed.name}"'
        )
        fields = list(feed.fields)
        for position, guess in guesses.items():
            fields[position], decision = guess.result()
            if decision:
                found.decisions[names[position]] = decision
        found.feed = feed.but(fields=tuple(fields))
        as_written = self._value(f'SELECT count(DISTINCT "As written") FROM "{feed.name}"')
        if as_written > self.counts[feed.name]:
            _trim_texts(found)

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


def _trim_texts(found: Found) -> None:
    """Rows that differ only in blanks would be conflicting rows for their key."""
    fields = (
        field.but(format=Format(trim="both")) if field.type.kind is Kind.STRING else field
        for field in found.feed.fields
    )
    found.feed = found.feed.but(fields=tuple(fields))
    why = "its texts are trimmed, since some rows repeat but for the blanks around a value."
    found.decisions[""] = " ".join(filter(None, (found.decisions.get(""), why)))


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
