"""`vaultflow status`: a run's live view, from any process."""

import time
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from vaultflow.cli.errors import FAILED, WrongCall
from vaultflow.cli.options import ProjectOptions
from vaultflow.cli.screen import Screen
from vaultflow.cli.server import prefect_server
from vaultflow.core.export import overview
from vaultflow.core.run.results import RunResult, State

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

_COLUMNS = ("state", "rows read", "rows written", "rows rejected", "seconds", "note")


def status(
    name: str | None = None,
    /,
    *,
    once: Annotated[bool, Parameter(help="Print where it stands, and do not wait.")] = False,
    options: ProjectOptions | None = None,
) -> int:
    """Follow the newest run until it ends. Exits with 1 unless it runs or has completed.

    Args:
        name: A group, or a model's file name. Default: any.
    """
    screen = (options or ProjectOptions()).screen()
    with prefect_server(screen):
        from prefect import get_client

        with get_client(sync_client=True) as client:
            result = newest_run(client, name)
            if not once:
                result = _follow(screen, client, result)
    _show(screen, result)
    screen.json(result.model_dump(mode="json"))
    for error in result.errors:
        screen.complain("error", error)
    return 0 if result.state in (State.RUNNING, State.COMPLETED) else FAILED


def newest_run(client: "SyncPrefectClient", name: str | None) -> RunResult:
    from vaultflow.tasks.artifacts import read_results

    result = next(read_results(client, name, limit=1), None)
    if result is None:
        problem = f"the Prefect server knows no run{f' of {name}' if name else ''}"
        raise WrongCall(
            problem, "Name a group, or a model with its suffix; see `vaultflow history`."
        )
    return result


def _follow(screen: Screen, client: "SyncPrefectClient", result: RunResult) -> RunResult:
    """On a terminal the view is redrawn; in a file, each change adds one."""
    from rich.console import Console

    from vaultflow.tasks.artifacts import read_results

    console, shown = Console(), None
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
            result = next(read_results(client, flow_run_id=result.flow_run_id, limit=1), result)
    return result


def _show(screen: Screen, result: RunResult) -> None:
    lines: list[list[object]] = []
    for model in result.models:
        rows = {model.path: overview.model_row(model)}
        rows |= {f"  {table.name}": overview.table_row(model, table) for table in model.tables}
        for label, row in rows.items():
            row["note"] = "" if row["state"] == State.FAILED else row["note"]  # Shown below.
            lines.append([label, *(row[column] for column in _COLUMNS)])
    screen.say(f"{result.subject}: {overview.headline(result)}", "bold")
    if lines:
        screen.table(["Model and table", *(column.capitalize() for column in _COLUMNS)], lines)
