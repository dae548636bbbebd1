"""A RunResult on the screen."""

from typing import Any

from vaultflow.cli.screen import Screen
from vaultflow.core.export import overview
from vaultflow.core.model.base import plural
from vaultflow.core.run.results import ModelResult, RunResult, State, TableResult

_HEADINGS = ("Table", "Kind", "State", "Read", "Written", "Rejected", "Seconds")


def show_result(screen: Screen, result: RunResult) -> None:
    screen.json(as_json(result))
    if any(part.state is not State.SKIPPED for part in result.parts):
        screen.table(_HEADINGS, map(_row, result.parts))
        screen.say()
    for model in result.models:
        if remark := _remark(model, result):
            screen.say(f"{model.path}: {remark}")
    if any(part.rejected for part in result.parts):
        screen.say("`vaultflow rejects` shows the rejected rows.")
    for path in result.reports:
        screen.say(f"Report: {path}")
    if tests := overview.tests_line(result):
        screen.say(tests)
    show_concerns(screen, result)
    if result.state is State.FAILED:
        screen.complain("error", result.failure())
    else:
        screen.say(summary(result), "yellow" if result.concerns else "green")


def show_concerns(screen: Screen, result: RunResult) -> None:
    for concern in result.concerns:
        screen.say(f"Look: {concern}", "yellow")


def as_json(result: RunResult) -> dict[str, Any]:
    tests = {"tests": overview.tally(result.verdicts, result.quality_gate)}
    found = result.model_dump(mode="json") | {"verdict": result.verdict}
    return found | (tests if result.verdicts else {})


def summary(result: RunResult) -> str:
    if result.structure_only:
        look = " Verdict: look." if result.concerns else ""
        took = f"Completed {result.name} in {result.seconds:.1f} s."
        return f"{took} Structure only: no rows were loaded.{look}"
    tables = plural(len(result.tables), "table")
    rows = plural(sum(table.written for table in result.tables), "row")
    scope = ", for the chosen tables only" if result.is_partial else ""
    return (
        f"Completed {result.name} in {result.seconds:.1f} s: {tables}, {rows} written, "
        f"load date {result.load_date:%Y-%m-%d %H:%M:%S}. Verdict: {result.verdict}{scope}."
    )


def _row(table: TableResult) -> tuple[object, ...]:
    counts = (table.read, overview.written(table), table.rejected or None, table.seconds)
    shown = counts if table.state is State.COMPLETED else (None,) * len(counts)
    return table.name, table.kind, table.status, *shown


def _remark(model: ModelResult, result: RunResult) -> str | None:
    if model.state is State.SKIPPED and result.state is not State.FAILED:
        return f"skipped, since {model.note}."
    if model.ddl and model.state is State.COMPLETED:
        done = "ran" if model.ddl_executed else "left pending"
        return f"{done} {plural(len(model.ddl), 'DDL statement')}."
    return None
