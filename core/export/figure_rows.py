"""A run's review as rows, which the page and the HTML report share."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from vaultflow.core.run.results import RunResult, State
from vaultflow.core.run.review import Figure, Figures, Review
from vaultflow.core.sql.pipeline import UNCHANGED

Row = dict[str, object]

_BARS = "▁▂▃▄▅▆▇█"
# In a trend: a run in which it did not load, and one without a row.
_GAP, _ZERO = "·", "_"
_LOOK, _FAILED = "⚠ ", "✕ "


def review_or_counts(result: RunResult) -> Review:
    """A run that was killed or cancelled has not read the ledger, and has only its own counts."""
    if result.review:
        return result.review
    tables = [
        Figures(
            name=table.name,
            status=table.status,
            read=Figure(rows=table.read),
            written=Figure(rows=table.written),
            rejected=Figure(rows=table.rejected),
        )
        for table in result.tables
        if table.state is State.COMPLETED
    ]
    return Review(tables=tables)


def is_notable(figures: Figures) -> bool:
    return figures.needs_look or figures.status == State.FAILED or bool(figures.rejected.rows)


def notable_first(figures: Sequence[Figures]) -> list[Figures]:
    def rank(own: Figures) -> tuple[bool, ...]:
        return own.status != State.FAILED, not own.needs_look, not is_notable(own)

    return sorted(figures, key=rank)


def figure_rows(figures: Sequence[Figures], noun: str, result: RunResult) -> list[Row]:
    rows: list[Row] = []
    for own in notable_first(figures):
        mark = _FAILED if own.status == State.FAILED else _LOOK if own.needs_look else ""
        is_counted = own.status == State.COMPLETED
        rows.append(
            {
                noun: mark + own.name,
                "read": _beside(own.read, "" if is_counted else own.status),
                "written": _beside(own.written),
                "rejected": _beside(own.rejected)
                if own.rejected.rows or own.rejected.usual
                else "",
                "last change": _when(own.last_change, result.load_date),
                "trend": sparkline(own.trend),
            }
        )
    return rows


def _beside(figure: Figure, instead: str = "") -> str:
    if instead == UNCHANGED or figure.rows is None:
        return instead
    return f"{figure.rows:,}" if figure.usual is None else f"{figure.rows:,} ({figure.usual:,})"


def _when(moment: datetime | None, load_date: datetime | None) -> str:
    if moment is None:
        return ""
    if moment == load_date:
        return "this run"
    is_this_year = load_date and load_date.year == moment.year
    return f"{moment:%b} {moment.day}, {moment:{'%H:%M' if is_this_year else '%Y'}}"


def sparkline(values: Sequence[int | None]) -> str:
    """From zero. One value far above the rest, such as a first load, does not flatten them."""
    if len(values) < 2:
        return ""
    second, highest = sorted([0, 0, *filter(None, values)])[-2:]
    top = min(highest, 2 * second) or highest

    def bar(value: int | None) -> str:
        if not value:
            return _GAP if value is None else _ZERO
        return _BARS[round((len(_BARS) - 1) * min(value / top, 1))]

    return "".join(map(bar, values))


def trend_line(review: Review) -> str:
    """Such as "Last 14 runs: 13 normal, 1 look."."""
    counts = Counter(run.outcome for run in review.runs).most_common()
    said = ", ".join(f"{count} {outcome}" for outcome, count in counts)
    return f"Last {len(review.runs)} runs: {said}." if len(review.runs) > 1 else ""


def run_rows(review: Review) -> list[Row]:
    """Newest first."""
    marks = {"look": _LOOK, "failed": _FAILED}
    return [
        {
            "load date": ("" if run.has_load_date else "none, began ")
            + f"{run.date:%a %Y-%m-%d %H:%M}",
            "verdict": marks.get(run.outcome, "") + run.outcome,
            "rows read": run.read,
            "rows written": run.written,
            "rows rejected": run.rejected,
            "seconds": run.seconds,
        }
        for run in reversed(review.runs)
    ]


def reject_rows(result: RunResult) -> list[Row]:
    return [
        {
            "rejected by": own.owner,
            "reason": own.reason,
            "since": _when(own.load_date, result.load_date),
            "row": own.row,
        }
        for own in (result.review.rejects if result.review else ())
    ]
