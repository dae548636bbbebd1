"""What a run of some tables says of the others, so that it hides no bad night."""

from collections.abc import Sequence
from datetime import datetime

from vaultflow.core.run.results import RunResult, State

_NAMES = 5


def since_whole_run(earlier: Sequence[RunResult]) -> list[RunResult]:
    """Oldest first: the last run of all tables, if there is one, and the runs after it."""
    runs = sorted(earlier, key=lambda run: run.started or datetime.min)
    start = max((number for number, run in enumerate(runs) if _is_whole(run)), default=0)
    return runs[start:]


def last_whole_run(runs: Sequence[RunResult]) -> str:
    """`runs` are those since it."""
    if not (runs and _is_whole(runs[0])):
        return ""
    return f"The last run of all tables, of {_date(runs[0])}, has the verdict {runs[0].verdict}."


def left_unloaded(result: RunResult, runs: Sequence[RunResult]) -> list[str]:
    """A concern, if the last load of a table that `result` leaves out has failed."""
    if runs and _is_whole(runs[0]) and runs[0].verdict == "failed" and not runs[0].tables:
        return [f"The last run of all tables, of {_date(runs[0])}, failed before it loaded any."]
    left: dict[tuple[str, str], str] = {}
    for run in (*runs, result):
        for model in run.models:
            for table in model.tables:
                if table.state is State.COMPLETED or run is result:
                    left.pop((model.path, table.name), None)
                else:
                    left[model.path, table.name] = table.name
    if not left:
        return []
    names = [*left.values()]
    more = f" and {len(names) - _NAMES:,} more" if len(names) > _NAMES else ""
    listed = ", ".join(names[:_NAMES]) + more
    return [f"A failed run did not load {listed}, and neither has this one."]


def _is_whole(run: RunResult) -> bool:
    return not (run.is_partial or run.is_replay)


def _date(run: RunResult) -> str:
    return f"{run.load_date or run.started:%Y-%m-%d %H:%M}"
