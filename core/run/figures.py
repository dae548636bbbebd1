"""A run's counts beside their usual values, and their trend."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from vaultflow.core.run.baseline import Baseline, Measure, habitual
from vaultflow.core.run.nights import NEXT_DAY, Night, Subject
from vaultflow.core.run.results import State
from vaultflow.core.run.review import TREND_RUNS, Figure, Figures, Review, RunSummary


def review_of(baseline: Baseline, causes: Collection[Subject]) -> Review:
    night = baseline.night
    _date_changes(night, baseline.earlier)
    figures = {own: _figures(baseline, own, needs_look=own in causes) for own in night.parts}
    return Review(
        basis=_basis(baseline),
        earlier_look=_earlier_look(night, baseline.earlier),
        feeds=[own for subject, own in figures.items() if subject.is_feed],
        tables=[own for subject, own in figures.items() if not subject.is_feed],
        runs=[_summary(own) for own in (*baseline.earlier, night)[-TREND_RUNS:]],
    )


def _earlier_look(night: Night, earlier: Sequence[Night]) -> str:
    """A rerun may find a cut-off delivery unchanged, and then has no concern about it."""
    for own in reversed(earlier):
        if own.result.verdict == "look" and timedelta(0) <= night.moment - own.moment < NEXT_DAY:
            return f"The run of {own.moment:%Y-%m-%d %H:%M} needed a look: {own.result.concerns[0]}"
    return ""


def _date_changes(night: Night, earlier: Sequence[Night]) -> None:
    """Each run hands the date on, so that it outlives the runs that the ledger keeps."""
    for subject, (table, *_) in night.parts.items():
        if not subject.is_feed:
            runs = (
                (own, own.parts[subject][0]) for own in (*earlier, night) if subject in own.parts
            )
            dates = (own.moment if part.written else part.last_change for own, part in runs)
            table.last_change = max(filter(None, dates), default=None)


def _figures(baseline: Baseline, subject: Subject, *, needs_look: bool) -> Figures:
    def usual(measure: Measure) -> int | None:
        found = baseline.usual(subject, measure)
        return round(found.value) if found else None

    parts, counts = baseline.night.parts[subject], baseline.night.counts.get(subject)
    read, loads = baseline.rows_read(subject), baseline.last_loads(subject)
    runs = (own.counts.get(subject) for own in (*baseline.earlier, baseline.night))
    trend = read if subject.is_feed else [own.written if own else None for own in runs]
    # A run of some tables may leave out the one that its feed has last changed.
    known = [*parts, *(part for own in baseline.earlier for part in own.parts.get(subject, ()))]
    changes: list[datetime] = [part.last_change for part in known if part.last_change]
    # A feed has loaded if any of its tables has.
    telling = min(parts, key=lambda part: (part.state is not State.COMPLETED, part.unchanged))
    return Figures(
        name=subject.name,
        status=telling.status,
        read=Figure(rows=counts.read if counts else None, usual=usual("read")),
        written=Figure(rows=counts.written if counts else None, usual=usual("written")),
        rejected=Figure(
            rows=counts.rejected if counts else None,
            usual=round(habitual([own.rejected for own in loads])) if loads else None,
        ),
        last_change=max(changes, default=None),
        trend=trend[-TREND_RUNS:],
        needs_look=needs_look,
    )


def _summary(night: Night) -> RunSummary:
    result = night.result
    feeds = [counts for subject, counts in night.counts.items() if subject.is_feed]
    return RunSummary(
        date=night.moment,
        has_load_date=result.load_date is not None,
        outcome=result.verdict or result.status,
        read=sum(counts.read or 0 for counts in feeds),
        written=sum(table.written for table in result.tables),
        rejected=result.rejected,
        seconds=result.seconds,
    )


def _basis(baseline: Baseline) -> str:
    night, days = baseline.night, len(baseline.peers)
    if not night.counts:
        return ""
    if baseline.is_backfill or not night.is_alike:
        return "This run loads old rows again, so its counts are not judged by their usual values."
    if not any(baseline.usual(subject, "written") for subject in night.counts):
        return "There are too few runs like this one for usual values."
    basis = f"Usual values are in brackets: those of a {night.moment:%A}, from {days} earlier days."
    return (
        basis
        if baseline.is_regular
        else f"{basis} This is an extra run, so it may have fewer rows."
    )
