"""What tells one feed's rows apart: a field, several, or else a number for each row.

A key that is unique only by chance fails on a later night, or makes one row of two equal lines. So
an amount is never a part of one, and rows that have no identity of their own are numbered.

Of dated files, a later row replaces the earlier one with its key. Only a key that is the feed's own
may do that: a customer's second row in `customers` is a version, and in `usage` it is another day.
"""

from collections.abc import Collection, Iterator
from itertools import combinations, islice

from vaultflow.core.model.feeds import Feed, RowNumber
from vaultflow.core.model.types import Kind
from vaultflow.core.starter.deliveries import explain_shared
from vaultflow.core.starter.evidence import Evidence
from vaultflow.core.starter.found import Found
from vaultflow.core.starter.names import (
    CALENDAR,
    CALENDARS,
    OWN_KEYS,
    Names,
    dates_a_state,
    is_code,
    is_description,
    is_id,
    is_id_of,
    is_key_of,
    is_often_referred_to,
    is_position,
    may_be_id,
    stem,
)

_MAX_KEY_PARTS, _MAX_COMBINATIONS = 4, 200
_TIMES, _NUMBERS = (Kind.DATE, Kind.TIMESTAMP), (Kind.INTEGER, Kind.DECIMAL, Kind.NUMBER)
# A line of units or a bare sum lacks the key. More rows than this share say that it is no key.
_FEW_ROWS, _FEW_SHARE = 1, 0.001
# This many whole numbers without a gap count the rows, and measure nothing.
_MANY_COUNTED = 10
# Alone, each may be a product's, as `product_code` is.
_VAGUE_KEYS = ("code", "ref")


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
        self._files = evidence.files(feed)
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
            if self._tells_apart((name,)):
                self.found.feed = self._feed.but(primary_key=(name,))
                return

    def _tells_apart(self, key: tuple[str, ...]) -> bool:
        if self._evidence.tells_apart(self._feed, key):
            return True
        return (
            self._feed.is_by_file
            and self._has_versions(key)
            and self._evidence.tells_apart_in_each_file(self._feed, key)
        )

    def _has_versions(self, key: tuple[str, ...]) -> bool:
        """Whether the key is the feed's own, so that it means the same thing in a later file."""
        if len(key) > 1:
            # The lines of an order are its own. A device's `seq` may start again each day.
            words = self._entity.split("_")
            is_line = words[-1] in ("line", "item") or any(stem(name) in words for name in key)
            is_own = any(self._is_own(name) and name not in _VAGUE_KEYS for name in key)
            are_ids = all(is_id(n) or is_position(n) or n in self._referring for n in key)
            return are_ids and (is_own or (is_line and any(map(is_position, key))))
        (name,) = key
        if name not in OWN_KEYS:
            return self._names_its_rows(name)
        if name in _VAGUE_KEYS and self._has_only_amounts(name):
            return False
        # A bare `id` that always comes back with another time may be a store's, in its daily sales.
        return not self._evidence.files_that_share(self._feed, key) or all(
            self._evidence.files_that_share(self._feed, [name, time])
            for time in self._event_times
            if not self._empty[time]
        )

    def _may_span_files(self, key: tuple[str, ...]) -> bool:
        """Whether a later delivery can be trusted not to use the key for another row."""
        if self._has_versions(key) or any(self._kinds[n] in _TIMES or n in CALENDAR for n in key):
            return True
        if len(key) > 1 or not may_be_id(key[0]) or self._is_anothers(key[0]):
            return False
        # A row that comes again with its id and its time is from two exports that overlap.
        return bool(self._event_times) or not self._evidence.files_that_share(self._feed, key)

    def _single_keys(self) -> Iterator[str]:
        rows = self._evidence.different_rows(self._feed)
        few = min(max(_FEW_ROWS * self._files, _FEW_SHARE * rows), rows / 3)
        own = [name for name in self._kinds if self._is_own(name) and self._empty[name] <= few]
        yield from sorted(own, key=self._empty.__getitem__)
        rest = [name for name in self._usable if name not in own and not is_position(name)]
        # A key of another feed is unique here only if this one extends that one, or by chance.
        rest = [name for name in rest if name == self._first or stem(name) not in self._others]
        yield from (name for name in rest if is_id(name) or self._leads_as_key(name))
        if any(name == "id" or is_key_of(name, self._entity) for name in own):
            return  # A name does not tell apart the customers whose id repeats.
        yield from (
            name
            for name in rest
            if self._kinds[name] is Kind.STRING and not is_id(name) and name != self._first
        )

    def _leads_as_key(self, name: str) -> bool:
        """The first field is often the key. But a number there may as well be an amount."""
        if name != self._first:
            return False
        is_named = may_be_id(name) or name in CALENDAR
        if self._kinds[name] is not Kind.INTEGER or is_named:
            return True
        values = self._evidence.values(self._feed, name)
        if values.lowest is None or values.highest is None:
            return False
        return values.highest - values.lowest + 1 == values.different >= _MANY_COUNTED

    def settle(self, *, is_parent: bool) -> None:
        """Once its references are known: keeps the proposed key, finds a longer one, or numbers."""
        key = self._feed.primary_key
        if not key or not (is_parent or (self._is_sound(key[0]) and self._suits_files(key))):
            key = self._longer_key()
        if key:
            self.found.feed = self._feed.but(primary_key=key, guessed_keys=True)
        else:
            self._number_rows()
        self._explain()
        self._explain_files()

    def _suits_files(self, key: tuple[str, ...]) -> bool:
        return not self._feed.is_by_file or self._may_span_files(key)

    def _is_sound(self, name: str) -> bool:
        if self._is_own(name):
            return True
        kind, has_amounts = self._kinds[name], self._has_amounts([name])
        if self._names_its_rows(name) and self._referring <= {name}:
            return True
        if self._repeats and (kind in _TIMES or self._has_only_amounts(name)):
            return False  # They are equal lines, and not one customer twice.
        if self._is_anothers(name):
            # Each customer may have paid once so far. That makes no payment a part of a customer.
            are_events = (has_amounts or self._event_times) and not is_description(self._entity)
            return self._referring <= {name} and not are_events
        if is_id(name) or (name == self._first and kind is Kind.STRING):
            return True
        # An expense's note, or its day, is unique by chance.
        is_note = kind is Kind.STRING and not is_code(name)
        is_day = kind is Kind.DATE and self._has_texts(name) and self._entity not in CALENDARS
        return not self._referring and not (has_amounts and (is_note or is_day))

    def _longer_key(self) -> tuple[str, ...]:
        ranks = {name: rank for name in self._usable if (rank := self._rank(name))}
        parts = sorted(ranks, key=ranks.__getitem__)
        keys = (key for size in range(2, _MAX_KEY_PARTS + 1) for key in combinations(parts, size))
        for key in islice(keys, _MAX_COMBINATIONS):
            if self._tells_apart(key):
                is_sound = self._will_last(key) and self._suits_files(key)
                return tuple(n for n in self._usable if n in key) if is_sound else ()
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
        if any(self._rank(name) == 1 and name not in _VAGUE_KEYS for name in key):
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
        labels = [n for n in self._usable if self._kinds[n] not in _NUMBERS or n in CALENDAR]
        chosen = {*self._referring, *ids, *times[:1]} or set(labels[:1])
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
        repeats = self._repeats
        if repeats and self._feed.is_by_file:
            repeats = self._evidence.repeated_in_a_file(self._feed)
        if repeats and not is_numbered:
            found.decide(
                "",
                f"rows that repeat an earlier one: {repeats:,}. Each loads once, under its "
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

    def _explain_files(self) -> None:
        """Names the field that would make versions of the rows, which only its owner can know."""
        feed = self._feed
        if self._files == 1 or (len(feed.primary_key) == 1 and not feed.row_number):
            return
        for name in self._usable:
            is_likely = is_code(name) or (name == self._first and self._kinds[name] is Kind.STRING)
            is_key_of_each = is_likely and self._evidence.tells_apart_in_each_file(feed, [name])
            if is_key_of_each and (files := self._evidence.files_that_share(feed, [name])):
                explain_shared(self.found, name, files)
                return

    @property
    def _event_times(self) -> list[str]:
        return [n for n, kind in self._kinds.items() if kind in _TIMES and not dates_a_state(n)]

    @property
    def _referring(self) -> set[str]:
        return {name for key in self._feed.foreign_keys for name in key.fields}

    def _is_own(self, name: str) -> bool:
        """As `id` and `order_no` are in `orders`."""
        is_named = name in OWN_KEYS or is_key_of(name, self._entity)
        return is_named and (name not in self._referring or self._feed.primary_key == (name,))

    def _names_its_rows(self, name: str) -> bool:
        """As `cust_no` does in `customers`, and `customer_id` in `customer_details`."""
        if is_key_of(name, self._entity):
            return True
        if stem(name) in self._others or name in self._referring:
            return is_description(self._entity) and is_id_of(name, self._entity)
        # The other fields tell `crm_customers`, a list, from `sold_products`, which are events.
        is_list = self._has_names and not self._has_amounts([name])
        last_word = self._entity.rpartition("_")[2]
        return is_id_of(name, self._entity) or (is_list and is_id_of(name, last_word))

    def _is_anothers(self, name: str) -> bool:
        """Where no feed lists the customers, `customer_id` is the key only beside their names."""
        if name in self._referring:
            return True
        is_named = is_id(name) and is_often_referred_to(stem(name))
        return is_named and not self._has_names and not self._names_its_rows(name)

    @property
    def _has_names(self) -> bool:
        return any("name" in name or "title" in name for name in self._kinds)

    def _has_texts(self, key: str) -> bool:
        others = (name for name in self._kinds if name != key and not is_id(name))
        return any(self._kinds[name] is Kind.STRING for name in others)

    def _has_only_amounts(self, key: str) -> bool:
        return self._has_amounts([key]) and not self._has_texts(key)

    def _has_amounts(self, key: Collection[str]) -> bool:
        others = self._kinds.keys() - {*key, *self._referring, *CALENDAR}
        return any(self._kinds[name] in _NUMBERS and not is_code(name) for name in others)
