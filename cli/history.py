"""`vaultflow history`."""

from vaultflow.cli.options import ProjectOptions
from vaultflow.cli.server import prefect_server
from vaultflow.core.export import overview

_HEADINGS = ("Started", "Run of", "State", "Tables", "Written", "Rejected", "Seconds", "Note")


def history(
    name: str | None = None, /, *, limit: int = 20, options: ProjectOptions | None = None
) -> int:
    """List the runs that the Prefect server knows, newest first.

    Args:
        name: A group, or a model's file name. Default: all.
        limit: How many to list. Default: 20.
    """
    screen = (options or ProjectOptions()).screen()
    with prefect_server(screen):
        from prefect import get_client

        from vaultflow.tasks.artifacts import read_results

        with get_client(sync_client=True) as client:
            results = list(read_results(client, name, limit=max(limit, 1)))
    screen.json([result.model_dump(mode="json") for result in results])
    rows = []
    for result in results:
        totals = overview.totals(result)
        notes = [
            *(error.splitlines()[0] for error in result.errors),
            *overview.unusual_loads(result),
        ]
        counts = (
            totals[key] for key in ("tables loaded", "rows written", "rows rejected", "seconds")
        )
        started = f"{result.started:%Y-%m-%d %H:%M:%S}"
        rows.append((started, result.subject, result.status, *counts, next(iter(notes), "")))
    if rows:
        screen.table(_HEADINGS, rows)
    else:
        screen.say("No runs yet.")
    return 0
