"""`vaultflow status`: a run's live view, from any process."""

import time
from typing import Annotated

from cyclopts import Parameter

from vaultflow.cli.errors import FAILED
from vaultflow.cli.options import Options
from vaultflow.cli.past_runs import PastRuns, past_runs
from vaultflow.cli.results import as_json, show_concerns
from vaultflow.cli.screen import Screen
from vaultflow.core.export import overview
from vaultflow.core.run.results import RunResult, State

_COLUMNS = ("state", "rows read", "rows written", "rows rejected", "seconds", "note")
# A live run shows itself to Prefect at least twice as often.
_SILENT_SECONDS = 10


def status(
    name: str | None = None,
    /,
    *,
    once: Annotated[bool, Parameter(help="Print where it stands, and do not wait.")] = False,
    options: Options = Options(),
) -> int:
    """Follow the newest run until it ends. Exits with 1 unless it runs or has completed.

    Args:
        name: A group, or a model's file name. Default: any.
    """
    screen = options.screen()
    with past_runs(options) as runs:
        newest = runs.newest(name)
        result = runs.own_run(newest)
        for place, other in enumerate(newest):
            if other is not result and (place < newest.index(result) or other.verdict == "failed"):
                problem = f"{other.subject} has a run in {runs.place_of(other)} ({other.status})"
                screen.complain("warning", f"{problem}: see it with {runs.option_for(other)}")
        if not once:
            result = _follow(screen, runs, result)
    _show(screen, result)
    if len(result.concerns) > 1:  # The headline has the first.
        show_concerns(screen, result)
    screen.json(as_json(result))
    for error in result.errors:
        screen.complain("error", error)
    return 0 if result.state in (State.RUNNING, State.COMPLETED) else FAILED


def _follow(screen: Screen, runs: PastRuns, result: RunResult) -> RunResult:
    """On a terminal the view is redrawn; in a file, each change adds one."""
    from rich.console import Console

    console, shown, heard_at = Console(), None, time.monotonic()
    with console.screen(hide_cursor=False):
        while result.state is State.RUNNING:
            states = [
                result.status,
                *((row["table"], row["state"]) for row in overview.live_rows(result)),
            ]
            if console.is_terminal or states != shown:
                console.clear()
                _show(screen, result)
            shown = states
            time.sleep(1)
            live = runs.live(result)
            if live and live != result:
                result, heard_at = live, time.monotonic()
            elif not live or time.monotonic() - heard_at > _SILENT_SECONDS:  # Has it been killed?
                recent = runs.recent(result.subject, 5)
                result = next((run for run in recent if run.id == result.id), result)
    return result


def _show(screen: Screen, result: RunResult) -> None:
    lines: list[list[object]] = []
    for model in result.models:
        rows = {model.path: overview.model_row(model)}
        rows |= {f"  {overview.label(own)}": overview.table_row(model, own) for own in model.parts}
        for label, row in rows.items():
            row["note"] = "" if row["state"] == State.FAILED else row["note"]  # Shown below.
            lines.append([label, *(row[column] for column in _COLUMNS)])
    screen.say(f"{result.subject}: {overview.headline(result)}", "bold")
    if lines:
        screen.table(["Model and table", *(column.capitalize() for column in _COLUMNS)], lines)
