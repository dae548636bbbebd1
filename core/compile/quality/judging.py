"""What the numbers of a scan say of each test, in words that quote no row."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from vaultflow.core.compile.quality.examination import CHOSEN, DELIVERY, FOUND, ROWS, Measure
from vaultflow.core.compile.quality.limits import max_age
from vaultflow.core.engines.stamps import stamp_of
from vaultflow.core.model.base import spelled
from vaultflow.core.model.data_tests import DataTest, Distinct, Length, Range, RowCount
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.portions import Deliveries, SnapshotRange

# The names of the marks that a good load leaves for the next one's tests.
_ROWS_MARK, _DELIVERY_MARK, _NEWEST_MARK = "rows tested", "delivery tested", "newest "


class Delivery(NamedTuple):
    # Its first file, if each is a delivery of its own.
    name: str
    numbers: Mapping[str, Any]

    def count(self, column: str) -> int:
        return int(self.numbers.get(column) or 0)


def deliveries_in(scanned: Sequence[Mapping[str, Any]], feed: Feed | None) -> list[Delivery]:
    """Oldest first. A file without rows is one, and a night without a new file has none."""
    portion = feed.portion if feed else None
    if isinstance(portion, Deliveries):
        by_place = {numbers[DELIVERY]: numbers for numbers in scanned}
        names = {own.place: spelled(own.file) for own in reversed(portion.files)}
        return [Delivery(names[place], by_place.get(place, {})) for place in sorted(names)]
    if isinstance(portion, SnapshotRange) and portion.after and portion.after == portion.last:
        return []
    return [Delivery("", numbers) for numbers in scanned]


class Judge:
    def __init__(
        self,
        deliveries: Sequence[Delivery],
        marks: Mapping[str, str],
        load_date: datetime,
        *,
        is_partial: bool,
        allows_drops: bool,
    ) -> None:
        """`marks` are those of the last good load. Rows that are `partial` are only the new."""
        self.deliveries, self.marks, self.load_date = deliveries, marks, load_date
        self.is_partial, self.allows_drops = is_partial, allows_drops
        self.rows = self.total(ROWS)
        # The marks for the next load, and the load date up to which these rows stay fresh.
        self.measured: dict[str, str] = {}
        self.fresh_until: datetime | None = None
        if deliveries:
            self.measured[_ROWS_MARK] = str(deliveries[-1].count(ROWS))
            self.measured[_DELIVERY_MARK] = stamp_of(deliveries[-1].name)

    def total(self, column: str) -> int:
        return sum(delivery.count(column) for delivery in self.deliveries)

    def faulty_rows(self, measure: Measure) -> int:
        """Of `unique`, only whether it is above zero counts."""
        found = self.total(f"{FOUND}{measure.number}")
        return self.total(f"{CHOSEN}{measure.number}") - found if measure.test.unique else found

    def faults(self, measure: Measure) -> Iterator[str]:
        """Of a rule on all rows together, but for its `drops`."""
        test = measure.test
        chosen, found = f"{CHOSEN}{measure.number}", f"{FOUND}{measure.number}"
        if test.freshness:
            yield from self._staleness(test, found)
            return
        for delivery in self.deliveries:
            place = f" in {delivery.name}" if delivery.name else ""
            rows, count = delivery.count(chosen), delivery.count(found)
            if test.row_count and (beyond := _beyond(rows, test.row_count)):
                yield f"the number of rows{place} is {rows:,}, {beyond}"
            if test.distinct and (beyond := _beyond(count, test.distinct)):
                yield f"the number of different values{place} is {count:,}, {beyond}"
            if test.null_share and count > _exact(test.null_share.max) * rows:
                limit = _percent(test.null_share.max)
                yield f"{count:,} of {rows:,} rows{place} are NULL, which is more than {limit}"

    def drops(self, measure: Measure) -> Iterator[str]:
        """The deliveries that have shrunk by more than a test's `max_drop`."""
        test, column = measure.test, f"{CHOSEN}{measure.number}"
        if not test.row_count or (share := test.row_count.max_drop) is None:
            return
        mark = f"{_ROWS_MARK} {stamp_of(test.written_where)}" if test.where else _ROWS_MARK
        before, new = self.marks.get(mark), self.deliveries
        # Files that are read again were judged in their turn, and are not compared with later ones.
        names = [stamp_of(delivery.name) for delivery in new]
        if len(new) > 1 and (last := self.marks.get(_DELIVERY_MARK)) in names:
            new = new[names.index(last) :]
        for delivery in new:
            rows = delivery.count(column)
            if before and rows < int(before) * (1 - _exact(share)) and not self.allows_drops:
                place = f" in {delivery.name}" if delivery.name else ""
                yield (
                    f"the number of rows has dropped from {int(before):,} to {rows:,}{place}, "
                    f"by more than {_percent(share)}"
                )
            before = self.measured[mark] = str(rows)

    def _staleness(self, test: DataTest, column: str) -> Iterator[str]:
        assert test.freshness is not None
        mark = _NEWEST_MARK + stamp_of(test.freshness.field.lower(), test.written_where)
        times: list[datetime] = [own.numbers.get(column) for own in self.deliveries]  # type: ignore[misc]
        if self.is_partial and mark in self.marks:
            times.append(datetime.fromisoformat(self.marks[mark]))
        if (newest := max(filter(None, times), default=None)) is None:
            yield f"no row has a time in {test.freshness.field} that is past"
            return
        self.measured[mark] = newest.isoformat()
        until = newest + max_age(test.freshness)
        self.fresh_until = min(until, self.fresh_until or until)
        if until < self.load_date:
            hours = (self.load_date - newest).total_seconds() / 3600
            age = f"{hours / 24:,.1f} days" if hours > 72 else f"{hours:.1f} hours"
            yield f"the newest row is {age} old, which is more than {test.freshness.max_age}"


def row_fault(test: DataTest, faulty: int, rows: int) -> str:
    """Such as "3 of 120 rows have no email"."""
    counted = f"{faulty:,} of {rows:,} rows {'has' if faulty == 1 else 'have'}"
    fields = " and ".join(test.fields)
    if test.unique:
        return f"{counted} the same {fields} as another"
    if test.not_null or test.not_empty:
        return f"{counted} no value in {fields}"
    if test.references:
        return f"{counted} a value in {fields} that {test.references.table} lacks"
    if test.pattern:
        return f"{counted} a value in {fields} that does not fit {test.pattern.regex}"
    if test.range:
        return f"{counted} a value in {fields} that is {_outside(test.range)}"
    if test.length:
        return f"{counted} a value in {fields} whose length is {_outside(test.length)}"
    return f"{counted} a value in {fields} that is not accepted"


def _outside(rule: Range | Length) -> str:
    ends = {"below": rule.min, "above": rule.max}
    return " or ".join(f"{word} {end}" for word, end in ends.items() if end is not None)


def _beyond(count: int, rule: RowCount | Distinct) -> str | None:
    if rule.min is not None and count < rule.min:
        return f"below {rule.min:,}"
    return f"above {rule.max:,}" if rule.max is not None and count > rule.max else None


def _exact(share: float) -> Decimal:
    """As a float, 0.29 of 100 rows would be less than 29."""
    return Decimal(str(share))


def _percent(share: float) -> str:
    return f"{(_exact(share) * 100).normalize():f}%"
