"""`vaultflow test`."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from cyclopts import Parameter

from vaultflow.cli.actions import print_json
from vaultflow.cli.errors import FAILED, blaming_the_call
from vaultflow.cli.options import Feeds, Options, Report, Tables, parse_load_date
from vaultflow.cli.runs import models_of, requests_to_audit
from vaultflow.cli.screen import Screen
from vaultflow.cli.server import prefect_server
from vaultflow.core.actions.results import ActionFailed, run_action
from vaultflow.core.audit.tested import Choice
from vaultflow.core.export.verdicts import QualityReport
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.verdicts import Outcome, Verdict
from vaultflow.core.run.state import Request, Run, started

_STYLES = {Outcome.FAILED: "red", Outcome.WARNED: "yellow", Outcome.PASSED: "green"}


def test(
    *targets: str,
    feeds: Feeds = None,
    tables: Tables = None,
    no_feeds: bool = False,
    no_tables: bool = False,
    load_date: Annotated[
        str | None, Parameter(help="The date that freshness is judged by. Default: now.")
    ] = None,
    report: Report = None,
    options: Options = Options(),
) -> int:
    """Run the data tests, and load nothing. Exits with 1 if one would stop a load.

    Args:
        targets: Model files and group names. Default: the whole project.
        no_feeds: Leave out the rows that the next load would read.
        no_tables: Leave out the rows that the tables hold.
    """
    screen, date = options.screen(), parse_load_date(load_date)
    settings = options.chosen_settings() or None
    choice = Choice(
        feeds=tuple(feeds or ()),
        tables=tuple(tables or ()),
        include_feeds=not no_feeds,
        include_tables=not no_tables,
    )
    requests = [request.but(load_date=date) for request in requests_to_audit(options, targets)]
    opened = [(request, models_of(request)) for request in requests]
    with blaming_the_call():
        choice.check([model for _, models in opened for model in models])
    calls = [
        _parameters(request, choice.within(models)) | {"settings": settings}
        for request, models in opened
        if choice.finds_tests(models)
    ]
    with started(requests[0], Settings(), {}, writes=False) as run:
        found = run_action(run, partial(_run_flows, screen, calls), report)
    _show(screen, found)
    return FAILED if found.failure else 0


def _parameters(request: Request, choice: Choice) -> dict[str, Any]:
    given = {"group", "model", "project", "variables", "environments", "load_date"}
    return request.model_dump(include=given) | choice.model_dump()


def _run_flows(screen: Screen, calls: Sequence[dict[str, Any]], run: Run) -> QualityReport:
    """One flow run for each group or model, and one report of them all."""
    if not calls:
        return QualityReport.of(None, [], run.settings.quality_gate)
    reports = []
    with prefect_server(screen):
        from vaultflow.flows.quality import measure_data_quality

        for call in calls:
            with screen.working(f"Testing {call['model'] or call['group']}"):
                try:
                    reports.append(measure_data_quality(**call))
                except ActionFailed as failure:
                    assert isinstance(failure.result, QualityReport)
                    reports.append(failure.result)
    verdicts: list[Verdict] = []
    for own in reports:  # Groups may share a feed or a model.
        earlier = set(verdicts)
        verdicts += (verdict for verdict in own.verdicts if verdict not in earlier)
    group = reports[0].group if len(reports) == 1 else None
    return QualityReport.of(group, verdicts, reports[0].quality_gate)


def _show(screen: Screen, found: QualityReport) -> None:
    print_json(screen, found)
    if rows := found.overview_rows():
        screen.table([name.capitalize() for name in rows[0]], (list(row.values()) for row in rows))
        screen.say()
    for verdict in found.not_passed:
        screen.say(f"{found.heading(verdict)}, {verdict.at}", "bold")
        screen.say(f"  {verdict}\n")
    screen.say(f"{found.headline}.", _STYLES[found.outcome])
    if found.failure:
        screen.complain("error", found.failure)
