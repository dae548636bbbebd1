"""Pointing out the loads that differ much from a table's usual ones."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from vaultflow.core.run.results import RunResult, State, TableResult

RUNS_COMPARED, _FEWEST_RUNS = 10, 3
_FACTOR = 5
# Smaller differences are noise, whatever their ratio.
_LEAST_SECONDS, _LEAST_ROWS = 10, 100


def mark_unusual(result: RunResult, earlier: Sequence[RunResult]) -> None:
    """A table that was left unchanged has written no row, but says nothing of a load's time."""
    usual: defaultdict[str, list[TableResult]] = defaultdict(list)
    for table in (table for run in earlier for table in run.tables):
        if table.state is State.COMPLETED:
            usual[table.target].append(table)
    for table in result.tables:
        before = usual[table.target]
        if table.state is not State.COMPLETED or len(before) < _FEWEST_RUNS:
            continue
        seconds = median([t.seconds for t in before if t.was_loaded] or [table.seconds])
        rows = median(t.written for t in before)
        table.unusual = []
        if table.seconds > max(_FACTOR * seconds, seconds + _LEAST_SECONDS):
            table.unusual.append(f"took {table.seconds:,.0f} s, and usually takes {seconds:,.1f} s")
        fewer, more = sorted((table.written, rows))
        if more > max(_FACTOR * fewer, fewer + _LEAST_ROWS):
            table.unusual.append(f"wrote {table.written:,} rows, and usually writes {rows:,.0f}")
