"""A run as the counts that are compared, and which earlier runs it is compared with.

A night is any run, whatever its hour.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

from vaultflow.core.run.results import RunResult, State, TableResult

_DAY = timedelta(days=1)
# A run so long after the last regular one is the next day's, at whatever hour.
NEXT_DAY = timedelta(hours=20)
# How late a schedule's run may start.
_ON_TIME = timedelta(minutes=10)


class Subject(NamedTuple):
    """A table of a model, or without a model a feed. Feeds that are counted together are one."""

    model: str
    name: str

    @property
    def is_feed(self) -> bool:
        return not self.model


class Counts(NamedTuple):
    # None if it was left unchanged, and so not counted.
    read: int | None
    written: int
    rejected: int
    # The rejects that a sound delivery does not have.
    faults: int
    seconds: float | None


@dataclass(eq=False)
class Night:
    result: RunResult
    moment: datetime
    # It loaded what the run in question loads, and neither old rows nor rejects.
    is_alike: bool = True
    # The tables of each feed, and each table alone.
    parts: dict[Subject, list[TableResult]] = field(default_factory=dict)
    counts: dict[Subject, Counts] = field(default_factory=dict)


def night_of(result: RunResult, feeds: Collection[str], *, is_alike: bool = True) -> Night:
    """`feeds` are those that come from outside the warehouse."""
    night = Night(result, result.load_date or result.started or datetime.min, is_alike)
    for model in result.models:
        for table in model.tables:
            night.parts[Subject(model.path, table.name)] = [table]
            if table.state is State.COMPLETED:
                night.counts[Subject(model.path, table.name)] = _counts([table], [table])
    readers: defaultdict[str, list[TableResult]] = defaultdict(list)
    for part in result.parts:
        for name in filter(feeds.__contains__, part.feeds):
            readers[name].append(part)
    for parts in readers.values():
        # A table of several feeds has only the sum of their rows.
        alone = [part for part in parts if len(part.feeds) == 1]
        own = alone or [part for part in parts if part.feeds == parts[0].feeds]
        subject = Subject("", " + ".join(own[0].feeds))
        night.parts[subject] = own
        if counted := [part for part in own if part.state is State.COMPLETED]:
            night.counts[subject] = _counts(counted, own)
    return night


def _counts(counted: Sequence[TableResult], parts: Sequence[TableResult]) -> Counts:
    """A feed's tables may each reject the same row, and none reads what its tests have rejected."""
    tests, tables = [p for p in counted if p.is_feed], [p for p in counted if not p.is_feed]
    is_unchanged = not any(part.was_loaded for part in counted)
    return Counts(
        read=max((part.read for part in counted if part.read is not None), default=None),
        written=sum(table.written for table in tables),
        rejected=sum(max((p.rejected for p in own), default=0) for own in (tests, tables)),
        faults=sum(max((p.faults for p in own), default=0) for own in (tests, tables)),
        seconds=None if is_unchanged else max(part.seconds for part in parts),
    )


def regular_nights(nights: Iterable[Night]) -> list[Night]:
    """Oldest first: those that keep a schedule's hour, or are the first of a day. No reruns."""
    alike = [own for own in nights if own.is_alike]
    by_day = _by_day(sorted(alike, key=lambda own: own.moment))
    regular: list[Night] = []
    for night in (own for day in by_day.values() for own in day):
        is_next_day = not regular or night.moment - regular[-1].moment >= NEXT_DAY
        if is_next_day or _keeps_an_hour(night, by_day):
            regular.append(night)
    return regular


def _keeps_an_hour(night: Night, by_day: Mapping[date, Sequence[Night]]) -> bool:
    """Whether another day has a run at its time, and it is its own day's nearest to that one."""
    today = by_day[night.moment.date()]
    twins = (_nearest(day, night) for day in by_day.values() if day is not today)
    return any(_apart(twin, night) <= _ON_TIME and _nearest(today, twin) is night for twin in twins)


def peers_of(night: Night, earlier: Iterable[Night]) -> list[Night]:
    """Of each earlier day, the run that is nearest to its time of day."""
    today = night.moment.date()
    return [_nearest(own, night) for day, own in _by_day(earlier).items() if day < today]


def _by_day(nights: Iterable[Night]) -> dict[date, list[Night]]:
    days: defaultdict[date, list[Night]] = defaultdict(list)
    for night in nights:
        days[night.moment.date()].append(night)
    return days


def _nearest(nights: Sequence[Night], to: Night) -> Night:
    return min(nights, key=lambda night: _apart(night, to))


def _apart(one: Night, other: Night) -> timedelta:
    """By the clock, whatever their days."""
    later = (one.moment - other.moment) % _DAY
    return min(later, _DAY - later)
