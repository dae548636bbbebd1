"""Running one of a group's actions from the command line. None needs a Prefect server."""

from collections.abc import Callable

from vaultflow.cli.errors import FAILED, blaming_the_call
from vaultflow.cli.options import Options
from vaultflow.cli.runs import RunOpener, request_for
from vaultflow.cli.screen import Screen
from vaultflow.core.actions.results import ActionResult, run_action
from vaultflow.core.actions.scope import Scope
from vaultflow.core.run.state import Request, Run

_TABLE_WIDTH = 100


def run_and_print(
    title: str,
    action: Callable[[Run], ActionResult],
    group: str | None,
    options: Options,
    report: str | None = None,
) -> int:
    return run_request_and_print(title, action, request_for(options, group=group), options, report)


def run_request_and_print(
    title: str,
    action: Callable[[Run], ActionResult],
    request: Request,
    options: Options,
    report: str | None = None,
) -> int:
    screen, opener = options.screen(), RunOpener(options)
    with opener.open(request) as run, screen.working(title):
        with blaming_the_call():
            Scope.opened(run)
        result = run_action(run, action, report)
    print_json(screen, result)
    for heading, rows in result.sections().items():
        if rows:
            screen.say(heading, "bold")
            _show(screen, rows)
            screen.say()
    for line in result.warnings:
        screen.complain("warning", line)
    screen.say(result.headline, "red" if result.failure else "green")
    if result.failure:
        screen.complain("error", result.failure)
    return FAILED if result.failure else 0


def print_json(screen: Screen, result: ActionResult) -> None:
    state = "failed" if result.failure else "completed"
    screen.json({"state": state, **result.model_dump(mode="json")})


def _show(screen: Screen, rows: list[dict[str, object]]) -> None:
    """Rows that are too long for a table get a line for each value."""
    if all(sum(len(str(value)) for value in row.values()) < _TABLE_WIDTH for row in rows):
        screen.table([name.capitalize() for name in rows[0]], (list(row.values()) for row in rows))
        return
    for row in rows:
        first, *others = row.items()
        lines = (f"    {name}: {value}" for name, value in others if value)
        screen.say("\n".join([f"  {first[1]}", *lines]))
