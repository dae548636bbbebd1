"""What tells one feed's rows apart: a field, several, or else a number for each row.

A key that is unique only by chance fails on a later night, or makes one row of two equal lines. So
an amount is never a part of one, and rows that have no identity of their own are numbered.
"""

from collections.abc import Collection, Iterator
from itertools import combinations, islice

from vaultflow.core.model.feeds import Feed, RowNumber
from vaultflow.core.model.types import Kind
from vaultflow.core.starter.evidence import Evidence
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import (
    CALENDAR,
    OWN_KEYS,
    Names,
    is_code,
    is_id,
    is_key_of,
    is_position,
    stem,
)

_MAX_KEY_PARTS, _MAX_COMBINATIONS = 4, 200
_TIMES, _NUMBERS = (Kind.DATE, Kind.TIMESTAMP), (Kind.INTEGER, Kind.DECIMAL, Kind.NUMBER)
# A line of units or a bare sum lacks the key. More rows than this share say that it is no key.
_FEW_ROWS, _FEW_SHARE = 1, 0.001


class KeyFinder:
    def __init__(
        self, found: Found, entity: str, others: Collection[str], evidence: Evidence
    ) -> None:
        """`others` are the entities of the other feeds."""
        self.found, self._entity, self._others, self._evidence = found, entity, others, evidence
        feed = found.feed
        self._kinds = {field.name: field.type.kind for field in feed.fields}
        self._first, self._empty = feed.fields[0].name, evidence.empty(feed)
        self._repeats = evidence.repeated_rows(feed)
        # In a feed without rows, every column's type is open, and one must still be the key.
        unclear = set(found.decisions) if evidence.different_rows(feed) else set()
        self._usable = [
            name
            for name, kind in self._kinds.items()
            if kind in (Kind.STRING, Kind.INTEGER, *_TIMES)
            and not self._empty[name]
            and (name not in unclear or is_id(name))
        ]

    @property
    def _feed(self) -> Feed:
        return self.found.feed

    def propose(self) -> None:
        """Gives the feed a key of one field, if it has one, so that others can refer to it."""
        for name in self._single_keys():
            if self._evidence.tells_apart(self._feed, [name]):
                self.found.feed = self._feed.but(primary_key=(name,))
                return

    def _single_keys(self) -> Iterator[str]:
        rows = self._evidence.different_rows(self._feed)
        few = min(max(_FEW_ROWS, _FEW_SHARE * rows), rows / 3)
        own = [name for name in self._kinds if self._is_own(name) and self._empty[name] <= few]
        yield from sorted(own, key=self._empty.__getitem__)
        rest = [name for name in self._usable if name not in own and not is_position(name)]
        # A key of another feed is unique here only if this one extends that one, or by chance.
        rest = [name for name in rest if name == self._first or stem(name) not in self._others]
        yield from (name for name in rest if is_id(name) or name == self._first)
        if any(name == "id" or is_key_of(name, self._entity) for name in own):
            return  # A name does not tell apart the customers whose id repeats.
        yield from (
            name
            for name in rest
            if self._kinds[name] is Kind.STRING and not is_id(name) and name != self._first
        )

    def settle(self, *, is_parent: bool) -> None:
        """Once its references are known: keeps the proposed key, finds a longer one, or numbers."""
        key = self._feed.primary_key
        if not key or not (is_parent or self._is_sound(key[0])):
            key = self._longer_key()
        if key:
            self.found.feed = self._feed.but(primary_key=key, guessed_keys=True)
        else:
            self._number_rows()
        self._explain()

    def _is_sound(self, name: str) -> bool:
        if self._is_own(name):
            return True
        has_texts = any(
            kind is Kind.STRING and other != name and not is_id(other)
            for other, kind in self._kinds.items()
        )
        are_events = self._kinds[name] in _TIMES or (self._has_amounts([name]) and not has_texts)
        if self._repeats and are_events:
            return False  # They are equal lines, and not one customer twice.
        if name in self._referring:
            return self._referring == {name}
        is_likely = is_id(name) or (name == self._first and self._kinds[name] is Kind.STRING)
        return is_likely or not self._referring

    def _longer_key(self) -> tuple[str, ...]:
        ranks = {name: rank for name in self._usable if (rank := self._rank(name))}
        parts = sorted(ranks, key=ranks.__getitem__)
        keys = (key for size in range(2, _MAX_KEY_PARTS + 1) for key in combinations(parts, size))
        for key in islice(keys, _MAX_COMBINATIONS):
            if self._evidence.tells_apart(self._feed, key):
                return tuple(n for n in self._usable if n in key) if self._will_last(key) else ()
        return ()

    def _rank(self, name: str) -> int | None:
        """How likely a field is a part of a key. 1 is the likeliest."""
        if self._is_own(name) or is_position(name) or name == self._entity:
            return 1
        is_label = name == self._first and self._kinds[name] is Kind.STRING
        if name in self._referring or is_code(name) or is_label:
            return 2
        if self._kinds[name] in _TIMES:
            return 3
        return 4 if name in CALENDAR else None

    def _will_last(self, key: tuple[str, ...]) -> bool:
        """An order may get the same product twice, and a customer may pay twice on one day."""
        # A bare `code` may be a product's, as `product_code` is.
        if any(self._rank(name) == 1 and name not in ("code", "ref") for name in key):
            return True
        if self._repeats:
            return False
        only_refers = all(
            name in self._referring or is_id(name) or self._kinds[name] is Kind.DATE for name in key
        )
        return not (only_refers and self._has_amounts(key))

    def _number_rows(self) -> None:
        """Within what a row refers to and when it happened, so that a new row moves few others."""
        feed = self._feed
        ids = [name for name in self._usable if is_id(name)]
        times = [name for name in self._usable if self._kinds[name] in _TIMES]
        chosen = {*self._referring, *ids, *times[:1]} or set(self._usable[:1])
        parts = [name for name in self._kinds if name in chosen]
        # A link takes (a, NULL) and (b, NULL) for one unknown key, so their rows share a count.
        paired = {name for key in feed.foreign_keys if len(key.fields) > 1 for name in key.fields}
        number = RowNumber(
            field=Names(self._kinds).new("occurrence"),
            per=tuple(name for name in parts if name not in paired),
        )
        key = (*parts, number.field)
        self.found.feed = feed.but(primary_key=key, row_number=number, guessed_keys=True)

    def _explain(self) -> None:
        found, key = self.found, self._feed.primary_key
        is_numbered = self._feed.row_number is not None
        if self._repeats and not is_numbered:
            found.decide(
                "",
                f"rows that repeat an earlier one: {self._repeats:,}. Each loads once, under its "
                f"key ({', '.join(key)}).",
            )
        has_own = any(map(self._is_own, key)) and not is_numbered
        for name in filter(self._is_own, self._kinds):
            empty = self._empty[name]
            if has_own and name in key and empty:
                found.decide(name, f"rows that lack this key, and will be rejected: {empty:,}.")
            elif not has_own:
                fault = f"is empty in {empty:,} of the rows" if empty else "different rows share it"
                found.decide(
                    name,
                    f"it is named like the key, but {fault}. If it is the key, correct the source "
                    "and run init again.",
                )

    @property
    def _referring(self) -> set[str]:
        return {name for key in self._feed.foreign_keys for name in key.fields}

    def _is_own(self, name: str) -> bool:
        """As `id` and `order_no` are in `orders`."""
        is_named = name in OWN_KEYS or is_key_of(name, self._entity)
        return is_named and (name not in self._referring or self._feed.primary_key == (name,))

    def _has_amounts(self, key: Collection[str]) -> bool:
        others = self._kinds.keys() - {*key, *self._referring, *CALENDAR}
        return any(self._kinds[name] in _NUMBERS and not is_code(name) for name in others)
