"""`vaultflow history`."""

from vaultflow.cli.options import Options
from vaultflow.cli.past_runs import environment_of, past_runs
from vaultflow.cli.results import as_json
from vaultflow.core.export import overview
from vaultflow.core.run.results import State

_HEADINGS = (
    "Run",
    "Started",
    "Run of",
    "Environment",
    "State",
    "Verdict",
    "Tables",
    "Written",
    "Rejected",
    "Seconds",
    "Note",
)


def history(name: str | None = None, /, *, limit: int = 20, options: Options = Options()) -> int:
    """List the project's runs, newest first.

    Args:
        name: A group, or a model's file name. Default: all.
        limit: How many to list. Default: 20.
    """
    screen = options.screen()
    with past_runs(options) as runs:
        results = runs.recent(name, max(limit, 1))
    screen.json(list(map(as_json, results)))
    rows = []
    for result in results:
        totals = overview.totals(result)
        notes = [
            *(error.splitlines()[0] for error in result.errors),
            *(f"{overview.label(own)} failed" for own in result.parts if own.state is State.FAILED),
            *result.concerns,
            *(["No rows were loaded."] if result.structure_only else []),
        ]
        counts = (
            totals[key] for key in ("tables loaded", "rows written", "rows rejected", "seconds")
        )
        started = f"{result.started:%Y-%m-%d %H:%M:%S}"
        run = (result.id[:8], started, result.subject, environment_of(result), result.status)
        is_structure = result.structure_only and result.verdict == "normal"
        verdict = "structure only" if is_structure else result.verdict
        rows.append((*run, verdict, *counts, next(iter(notes), "")))
    if rows:
        screen.table(_HEADINGS, rows)
    else:
        screen.say("No runs yet.")
    return 0
