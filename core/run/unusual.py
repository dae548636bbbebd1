"""Why a run needs a look: one concern for each cause. docs/page.md states the method."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from vaultflow.core.model.base import plural
from vaultflow.core.model.verdicts import Outcome, Verdict
from vaultflow.core.run.baseline import Baseline, Measure, habitual
from vaultflow.core.run.nights import Subject
from vaultflow.core.run.results import TableResult
from vaultflow.core.run.usual import FEW_ROWS, HEADROOM, ROBUST, is_weekend
from vaultflow.core.sql.pipeline import FEED_KIND

# A feed that has not changed is harmless, unless it has changed on so many days like this one.
_DAYS_OF_CHANGE = 5
# Of a feed's rows, so many rejects are a fault however few they are.
_REJECTED_SHARE = 0.1
_SLOWER, _LEAST_SECONDS = 5, 60


class Concern(NamedTuple):
    text: str
    subject: Subject


def concerns_of(baseline: Baseline, may_be_empty: Collection[str] = ()) -> list[Concern]:
    """The feeds first. What follows from a feed or a table that is named is not named again."""
    return list(_Judge(baseline, may_be_empty).concerns())


class _Judge:
    def __init__(self, baseline: Baseline, may_be_empty: Collection[str]) -> None:
        self.baseline, self.night, self.may_be_empty = baseline, baseline.night, may_be_empty
        self.feeds = [subject for subject in self.night.counts if subject.is_feed]
        self.tables = [subject for subject in self.night.counts if not subject.is_feed]
        self._readers: defaultdict[str, list[TableResult]] = defaultdict(list)
        for table in self.night.result.tables:
            for read in (*table.reads, *map(_feed_node, table.feeds)):
                self._readers[read].append(table)
        # The feeds and tables whose rows a concern accounts for.
        self._explained: set[str] = set()

    def concerns(self) -> Iterator[Concern]:
        is_compared = self.night.is_alike and not self.baseline.is_backfill
        for feed in self.feeds:
            if said := self._delivery(feed) if is_compared else self._old_delivery(feed):
                self._explain(feed)
                yield Concern(f"Feed {feed.name} {said}.", feed)
        rejects, tests = list(self._rejects()), list(self._tests())
        yield from (*rejects, *tests)
        for concern in rejects:
            self._explain(concern.subject)
        if is_compared:
            yield from self._writes()
            yield from self._slow_loads()

    # Causes and their effects

    def _nodes(self, subject: Subject) -> list[str]:
        first = self.night.parts[subject][0]
        return list(map(_feed_node, first.feeds)) if subject.is_feed else [first.target]

    def _explain(self, subject: Subject) -> None:
        self._explained |= {*self._nodes(subject), *self._behind(self._nodes(subject))}

    def _is_explained(self, subject: Subject) -> bool:
        return not self._explained.isdisjoint(self._nodes(subject))

    def _behind(self, nodes: Iterable[str]) -> set[str]:
        found, pending = set[str](), list(nodes)
        while pending:
            readers = {table.target for table in self._readers[pending.pop()]} - found
            found |= readers
            pending += readers
        return found

    # Feeds

    def _delivery(self, feed: Subject) -> str | None:
        baseline, counts = self.baseline, self.night.counts[feed]
        read, usual = baseline.rows_read(feed)[-1], baseline.usual(feed, "read")
        if read == 0 and self._should_have_rows(feed):
            state = "has no new rows" if baseline.is_incremental(feed) else "is empty"
            return f"{state}, and usually has {_rows(usual.value)}" if usual else state
        if counts.read and usual and self._is_far(feed, counts.read, "read"):
            return f"has {_rows(counts.read)}, and usually has {usual.value:,.0f}"
        usual = baseline.usual(feed, "written")
        if usual and self._has_stopped(feed):
            return f"has brought no change, and its tables usually write {_rows(usual.value)}"
        return None

    def _old_delivery(self, feed: Subject) -> str | None:
        """A backfill may have any number of rows, but it too reads most feeds whole."""
        if self.night.result.is_replay or self.baseline.is_incremental(feed):
            return None
        is_empty = self.baseline.rows_read(feed)[-1] == 0
        return "is empty" if is_empty and self._should_have_rows(feed) else None

    def _should_have_rows(self, feed: Subject) -> bool:
        """A feed that holds all there is should, unless it is known not to."""
        baseline, usual = self.baseline, self.baseline.usual(feed, "read")
        if baseline.is_incremental(feed):
            return bool(usual and not usual.may_be_zero and not baseline.may_have_fewer(feed))
        # A file of the day's orders, unlike a snapshot, may be empty on a quiet day.
        later_loads = [own for own in baseline.last_loads(feed)[1:] if own.read]
        if later_loads and all(2 * own.written >= (own.read or 0) for own in later_loads):
            return not (usual.may_be_zero if usual else is_weekend(self.night.moment))
        sizes = [size for size in baseline.rows_read(feed)[:-1] if size is not None]
        was_never_filled = bool(sizes) and not any(sizes)
        is_often_empty = usual and usual.may_be_zero and sizes.count(0) > 1 and sizes[-1]
        is_empty_today = usual and not usual.value
        is_allowed = feed.name in self.may_be_empty and (not usual or usual.may_be_zero)
        return not (was_never_filled or is_often_empty or is_empty_today or is_allowed)

    def _has_stopped(self, subject: Subject) -> bool:
        usual = self.baseline.usual(subject, "written")
        if self.night.counts[subject].written or self.baseline.may_have_fewer(subject):
            return False
        return bool(usual and usual.days >= _DAYS_OF_CHANGE and not usual.may_be_zero)

    def _is_far(self, subject: Subject, rows: int, measure: Measure) -> bool:
        usual = self.baseline.usual(subject, measure)
        if not usual or usual.days < ROBUST:
            return False
        if rows < usual.low:
            return not self.baseline.may_have_fewer(subject)
        owed = self.baseline.runs_owed(subject)
        return rows > usual.high and (owed < HEADROOM or rows > usual.high * owed / HEADROOM)

    # Rejects and tests

    def _rejects(self) -> Iterator[Concern]:
        """A feed's are named once, however many of its tables reject them."""
        named: set[int] = set()
        for subject in (*self.feeds, *self.tables):
            counts, parts = self.night.counts[subject], self.night.parts[subject]
            if not counts.faults or id(parts[0]) in named:
                continue
            loads = self.baseline.last_loads(subject)
            is_first = not any(own.faults for own in loads)
            is_large_share = counts.faults >= _REJECTED_SHARE * (counts.read or math.inf)
            is_more = _exceeds(counts.faults, self.baseline.usual_faults(subject))
            if is_more or (is_first and is_large_share):
                named.update(map(id, parts))
                rows = _rows(counts.faults)
                if counts.read and counts.read >= counts.faults:
                    rows = f"{counts.faults:,} of {_rows(counts.read)}"
                said = f"{_label(subject)} had {rows} rejected"
                if loads:
                    usual = habitual([own.faults for own in loads])
                    said += f", and usually has {usual:,.0f}" if usual else ", and usually has none"
                yield Concern(f"{said}.", subject)

    def _tests(self) -> Iterator[Concern]:
        """Those that warn. The ones that reject rows are judged by their rejects."""
        result, warned = self.night.result, defaultdict[tuple[bool, str], list[Verdict]](list)
        for verdict in result.verdicts:
            is_warning = verdict.outcome(result.quality_gate) is Outcome.WARNED
            if is_warning and verdict.severity != "reject" and not self._is_known(verdict):
                warned[verdict.kind == FEED_KIND, verdict.subject].append(verdict)
        for subject in self.night.counts:
            verdicts = warned.pop((subject.is_feed, subject.name), [])
            if self._is_explained(subject):  # An empty feed also fails its test of a row count.
                verdicts = [verdict for verdict in verdicts if verdict.faulty_rows]
            if verdicts:
                first, *others = verdicts
                more = f" and {len(others)} more" if others else ""
                said = f"{_label(subject)} fails the test {first.test}{more}: {first.found}"
                yield Concern(f"{said.rstrip('.')}.", subject)

    def _is_known(self, verdict: Verdict) -> bool:
        """Whether about as many rows have failed it in most of the last runs."""
        last = [
            sum(
                own.faulty_rows or 0
                for own in night.result.verdicts
                if (own.kind, own.subject, own.test)
                == (verdict.kind, verdict.subject, verdict.test)
            )
            for night in self.baseline.last_nights[-ROBUST:]
        ]
        usual = habitual(last)
        return bool(usual and verdict.faulty_rows and not _exceeds(verdict.faulty_rows, usual))

    # Tables

    def _writes(self) -> Iterator[Concern]:
        far = [own for own in self.tables if not self._is_explained(own) and self._wrote_far(own)]
        behind = self._behind(node for table in far for node in self._nodes(table))
        # The tables of one feed have one cause.
        by_feeds: defaultdict[object, list[Subject]] = defaultdict(list)
        for table in far:
            (part,) = self.night.parts[table]
            if part.target not in behind:
                by_feeds[tuple(part.feeds) or table].append(table)
        for first, *others in by_feeds.values():
            usual = self.baseline.usual(first, "written")
            assert usual is not None
            said = f"wrote {_rows(self.night.counts[first].written)}"
            said += f", and usually writes {usual.value:,.0f}."
            if others:
                said += f" So it is with {plural(len(others), 'more table')} of its feed."
            yield Concern(f"{_label(first)} {said}", first)
        for table in far:
            self._explain(table)

    def _wrote_far(self, table: Subject) -> bool:
        counts, (part,) = self.night.counts[table], self.night.parts[table]
        if part.unchanged:
            return False
        if not counts.written:
            return self._has_stopped(table)
        usual = self.baseline.usual(table, "written")
        # One that follows other tables may read only what has changed, and those are judged.
        is_partial = (part.reads and not part.feeds) or 2 * counts.written < (counts.read or 0)
        if usual and usual.may_be_zero and is_partial:
            return False  # A table that changes now and then has no usual amount.
        return self._is_far(table, counts.written, "written")

    def _slow_loads(self) -> Iterator[Concern]:
        """A slow database slows them all, so only the slowest is named."""
        slow: list[tuple[float, float, Subject]] = []
        for table in (own for own in self.tables if not self._is_explained(own)):
            seconds, usual = self.night.counts[table].seconds, self.baseline.usual_seconds(table)
            if seconds and usual and seconds > max(_SLOWER * usual, usual + _LEAST_SECONDS):
                slow.append((seconds, usual, table))
        if slow:
            seconds, usual, table = max(slow)
            said = f"{_label(table)} took {seconds:,.0f} s, and usually takes {usual:,.1f} s."
            if len(slow) > 1:
                said += f" So it is with {plural(len(slow) - 1, 'more table')}."
            yield Concern(said, table)


def _exceeds(faults: int, usual: float) -> bool:
    return faults >= 2 * usual + ROBUST * math.sqrt(usual) + FEW_ROWS


def _feed_node(name: str) -> str:
    return f"feed {name}"


def _label(subject: Subject) -> str:
    return f"{'Feed' if subject.is_feed else 'Table'} {subject.name}"


def _rows(count: float) -> str:
    return plural(round(count), "row")
