"""What earlier runs say of each feed and table of a run."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from itertools import pairwise
from statistics import median, median_low
from typing import Literal, TypeAlias

from vaultflow.core.run.nights import Counts, Night, Subject, peers_of, regular_nights
from vaultflow.core.run.results import State
from vaultflow.core.run.usual import ROBUST, Point, Usual, usual_at

Measure: TypeAlias = Literal["read", "written"]

# Rejects and seconds have no weekly rhythm of their own, and are those of the last loads.
_LAST_LOADS = 7


class Baseline:
    def __init__(self, night: Night, earlier: Sequence[Night], incremental: Collection[str]):
        """`earlier` is in the order in which they ran."""
        self.night, self.earlier, self._incremental = night, earlier, incremental
        completed = [own for own in earlier if own.result.state is State.COMPLETED]
        self.is_backfill = any(own.moment > night.moment for own in completed)
        regular = regular_nights([*(own for own in completed if own.moment <= night.moment), night])
        self.is_regular = night in regular and not self.is_backfill
        self.regular = [own for own in regular if own is not night]
        self.peers = peers_of(night, self.regular)
        # A run of some tables may be the first of its kind, and knows their rejects from others.
        self.last_nights = (self.regular or completed)[-_LAST_LOADS:]
        last = earlier.index(self.regular[-1]) if self.regular else len(earlier)
        # The failed runs, reruns and partial runs since the last regular one.
        self._between = earlier[last + 1 :]
        self._usual: dict[tuple[Subject, str], Usual | None] = {}
        gaps = [b.moment - a.moment for a, b in pairwise(self.regular[-_LAST_LOADS:])]
        self._gap = sorted(gaps)[len(gaps) // 2] if gaps else timedelta(days=1)

    def is_incremental(self, subject: Subject) -> bool:
        parts = self.night.parts[subject]
        return any(name in self._incremental for name in parts[0].feeds)

    def rows_read(self, subject: Subject) -> list[int | None]:
        """In each earlier run, and last in this one. What has not changed has its last size."""
        found: list[int | None] = []
        size = None
        for night in (*self.earlier, self.night):
            counts = night.counts.get(subject)
            if counts and counts.read is not None:
                size = counts.read
            elif counts and self.is_incremental(subject):
                size = 0
            found.append(size if counts else None)
        return found

    def usual(self, subject: Subject, measure: Measure) -> Usual | None:
        if (subject, measure) not in self._usual:
            # The oldest may be the first load, which takes all that there is.
            points = self.points(subject, measure)[1:]
            # However long it has had no rows, that does not become usual by itself.
            while any(point.value for point in points) and not points[-1].value:
                points.pop()
            self._usual[subject, measure] = usual_at(self.night.moment, points)
        return self._usual[subject, measure]

    def points(self, subject: Subject, measure: Measure) -> list[Point]:
        if measure == "read":
            read = dict(zip(self.earlier, self.rows_read(subject), strict=False))
            values = [read[night] for night in self.peers]
        else:
            values = [own.written if own else None for own in self._of_peers(subject)]
        known = zip(self.peers, values, strict=True)
        return [Point(night.moment, value) for night, value in known if value is not None]

    def _of_peers(self, subject: Subject) -> list[Counts | None]:
        return [night.counts.get(subject) for night in self.peers]

    def last_loads(self, subject: Subject) -> list[Counts]:
        return [night.counts[subject] for night in self.last_nights if subject in night.counts]

    def usual_faults(self, subject: Subject) -> float:
        """Their usual number, or their usual share of this run's rows if that is more."""
        loads, read = self.last_loads(subject), self.night.counts[subject].read or 0
        shares = [own.faults / own.read if own.read else 0 for own in loads]
        return max(habitual([own.faults for own in loads]), habitual(shares) * read)

    def usual_seconds(self, subject: Subject) -> float | None:
        seconds = [own.seconds for own in self.last_loads(subject) if own.seconds is not None]
        return median(seconds) if len(seconds) >= ROBUST else None

    def may_have_fewer(self, subject: Subject) -> bool:
        """Whether this run is an extra one, or an extra one has had some of its rows."""
        counts = (night.counts.get(subject) for night in self._between)
        return not self.is_regular or any(own and own.written for own in counts)

    def runs_owed(self, subject: Subject) -> float:
        """For how many regular runs the rows may have piled up."""
        days_off = 0
        for night in reversed(self.regular):
            if (counts := night.counts.get(subject)) and counts.written:
                return (self.night.moment - night.moment) / self._gap - days_off
            days_off += night.result.verdict == "normal"
        return 1


def habitual(values: Sequence[float]) -> float:
    """What most of the last loads had. The loads that there have not been count as none."""
    return median_low([*values, *[0] * (ROBUST - len(values))])
