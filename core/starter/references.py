"""References that nothing declares: by a column's name and its values, or by its values alone.

Codes such as `04G` prove a reference by being found. Small numbers prove nothing, since 1, 2 and 3
are keys of every table; their name must also hint at one feed, through whose keys they reach.
"""

from collections.abc import Container, Iterator, Mapping

from vaultflow.core.model.feeds import Feed, Field, ParentKey
from vaultflow.core.model.types import Kind
from vaultflow.core.starter.evidence import Evidence, Match, Values
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import (
    CALENDARS,
    KEY_WORDS,
    OWN_KEYS,
    are_synonyms,
    is_id,
    is_key_of,
    is_position,
    stem,
)

# The share of a column's rows that must be found, if its name tells the feed, and if it does not.
_NAMED_SHARE, _UNNAMED_SHARE = 0.5, 0.9
# From this many different numbers on, it is no chance that all are among scattered keys. Those that
# fill keys which count up from 1 are worth a question, and no more: 30 groups fit 30 products.
_MANY_SCATTERED, _MANY_COUNTED = 5, 20
# Lists of two letters overlap: CA, MA and PA are states, and countries too.
_MANY_SHORT_CODES = 10
_ONE_OF_ITS_OWN = ("parent", "manager", "boss", "supervisor", "reports_to")


def names_key(name: str, parent: Feed, entity: str) -> bool:
    """As `order_id`, `orderid` and `first_order_no` do for `orders`, or its key's own name."""
    key = parent.primary_key[0] if len(parent.primary_key) == 1 else None
    if key and key not in OWN_KEYS and f"_{name}".endswith(f"_{key}"):
        return True
    return is_key_of(name, entity) or f"_{stem(name)}".endswith(f"_{entity}")


class ReferenceFinder:
    def __init__(
        self, everything: list[Found], entities: Mapping[str, str], evidence: Evidence
    ) -> None:
        self._entities, self._evidence = entities, evidence
        self._tables = [found.feed.name for found in everything if not found.is_view]
        read = (found for found in everything if evidence.has(found.feed))
        parents = [found for found in read if self._can_be_parent(found.feed)]
        self._keys = {found.feed.name: evidence.add_keys(found.feed) for found in parents}
        self._parents = sorted(parents, key=self._likeliest_first)
        # A feed that was not read might have the same numbers as its keys.
        self._knows_all = all(evidence.has(f.feed) or f.is_view for f in everything)

    def _can_be_parent(self, feed: Feed) -> bool:
        """Rows that share a time do not refer to each other, unless one is a calendar's."""
        key = feed.field(feed.primary_key[0]) if len(feed.primary_key) == 1 else None
        if key and key.type.kind in (Kind.DATE, Kind.TIMESTAMP):
            return self._entities[feed.name] in CALENDARS
        return key is not None

    def _likeliest_first(self, parent: Found) -> tuple[bool, int]:
        feed = parent.feed
        (key,), entity = feed.primary_key, self._entities[feed.name]
        return not (key in KEY_WORDS or is_key_of(key, entity)), -self._keys[feed.name].different

    def references(self, child: Found, names: Container[str]) -> Iterator[ParentKey]:
        for field in (field for field in child.feed.fields if field.name in names):
            if parent := self._parent(child, field):
                key = parent.feed.field(parent.feed.primary_key[0])
                assert key is not None
                columns = (key.column,)
                yield ParentKey(fields=(field.name,), parent=parent.table, parent_columns=columns)

    def _parent(self, child: Found, field: Field) -> Found | None:
        name, named = field.name, list(self._named(child, field.name))
        is_key = child.feed.primary_key == (name,)
        entity = self._entities[child.feed.name]
        is_own = name == "id" or is_key_of(name, entity) or is_position(name)
        may_refer = field.type.kind is Kind.STRING or is_id(name) or name in _ONE_OF_ITS_OWN
        if not self._parents or not (named or (may_refer and not is_key and not is_own)):
            return None
        values, matches = self._evidence.matches(child.feed, name)
        for parent in named:
            found = matches.get(parent.feed.name, Match())
            if found.rows >= _NAMED_SHARE * values.rows and (values.rows or is_id(name)):
                return parent
        if named and is_id(name):
            feed = named[0].feed
            found = matches.get(feed.name, Match())
            child.decide(
                name,
                f"it is named like the key of {feed.name}, which has its value for only "
                f"{found.rows:,} of {values.rows:,} rows. So it has no link.",
            )
        if named or is_key or is_own:
            return None
        if namesake := self._namesake(child, name):
            child.decide(
                name,
                f"it is named like the key of {namesake}, which has no key of one field. So it "
                "has no link.",
            )
            return None
        return self._by_values(child, name, values, matches)

    def _named(self, child: Found, name: str) -> Iterator[Found]:
        for parent in self._parents:
            if parent is child and child.feed.primary_key == (name,):
                return  # Of the feeds with this key, it is the likeliest owner.
            if names_key(name, parent.feed, self._entities[parent.feed.name]):
                yield parent

    def _namesake(self, child: Found, name: str) -> str | None:
        """`member_id` is no user's while there are members, even if those cannot be referred to."""
        others = (feed for feed in self._tables if feed != child.feed.name)
        return next((feed for feed in others if is_key_of(name, self._entities[feed])), None)

    def _by_values(
        self, child: Found, name: str, values: Values, matches: Mapping[str, Match]
    ) -> Found | None:
        holders = [parent for parent in self._parents if parent.feed.name in matches]
        if values.highest is None:
            enough = _UNNAMED_SHARE * values.rows
            likely = [p for p in holders if matches[p.feed.name].rows >= enough]
            # One letter is a flag or a grade, as likely as a key.
            proven = likely = likely if values.different > 1 and values.shortest > 1 else []
            if values.shortest == 2:
                many = max(_MANY_SHORT_CODES, _UNNAMED_SHARE * values.different)
                proven = [p for p in likely if matches[p.feed.name].different >= many]
        else:
            holders = [p for p in holders if matches[p.feed.name].rows == values.rows]
            likely = [p for p in holders if self._is_synonym(child, name, p)]
            proven = [p for p in likely if p is child or self._reaches(values, p, 0.5)]
            if not likely and is_id(name) and stem(name) and self._knows_all:
                likely = [p for p in holders if p is not child and self._fills(values, p)]
                proven = [p for p in likely if self._are_scattered(values, p)]
        proven = self._owners(proven)
        if len(proven) == 1:
            feed = proven[0].feed
            child.decide(
                name,
                f"it is taken to refer to {feed.name}, whose {feed.primary_key[0]} has its value "
                f"for {matches[feed.name].rows:,} of {values.rows:,} rows. If that is chance, "
                "remove it from foreign_keys and from its link.",
            )
            return proven[0]
        if likely:
            child.decide(
                name,
                f"it may refer to {' or '.join(p.feed.name for p in likely)}, but its values do "
                "not prove it. So it has no link. If it does, add it to foreign_keys and a link.",
            )
        return None

    def _owners(self, parents: list[Found]) -> list[Found]:
        """Without those that only extend another of them, as `airport_details` does `airports`."""
        return [
            parent
            for parent in parents
            if not any(
                owner is other
                for owner in self._named(parent, parent.feed.primary_key[0])
                for other in parents
            )
        ]

    def _is_synonym(self, child: Found, name: str, parent: Found) -> bool:
        if parent is child and stem(name) in _ONE_OF_ITS_OWN:
            return True
        word, entity = stem(name).rpartition("_")[2], self._entities[parent.feed.name]
        # `cust` is short for a customer, but `order` is no order line.
        is_short = len(word) in (3, 4) and entity.startswith(word) and "_" not in entity
        return is_id(name) and (is_short or are_synonyms(word, entity))

    def _reaches(self, values: Values, parent: Found, share: float) -> bool:
        """Whether the highest value is that far up among the parent's keys."""
        keys = self._keys[parent.feed.name]
        if keys.lowest is None or keys.highest is None or values.highest is None:
            return False
        return values.highest - keys.lowest >= share * (keys.highest - keys.lowest)

    def _are_scattered(self, values: Values, parent: Found) -> bool:
        keys = self._keys[parent.feed.name]
        return (keys.highest or 0) > 10 * keys.different and (values.lowest or 0) > keys.different

    def _fills(self, values: Values, parent: Found) -> bool:
        keys = self._keys[parent.feed.name]
        if self._are_scattered(values, parent):
            return values.different >= _MANY_SCATTERED
        is_many = values.different >= max(_MANY_COUNTED, keys.different / 2)
        return is_many and self._reaches(values, parent, 0.95)
