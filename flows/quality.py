"""Running data tests without loading."""

from datetime import datetime

from vaultflow.core.audit.measure import measure
from vaultflow.core.audit.tested import Choice
from vaultflow.core.export.verdicts import QualityReport
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Run
from vaultflow.flows.parameters import request_from
from vaultflow.flows.path import introduce, project_flow
from vaultflow.tasks.actions import run_as_task
from vaultflow.tasks.verdicts import TESTS, announce


@project_flow
def measure_data_quality(
    group: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    model: str | None = None,
    feeds: list[str] | None = None,
    tables: list[str] | None = None,
    include_feeds: bool = True,
    include_tables: bool = True,
    load_date: datetime | None = None,
    report: str | None = None,
    settings: str | Settings | None = None,
) -> QualityReport:
    """Run the data tests of a group, and load nothing. It fails if one would stop a load.

    Args:
        model: Test this model file in place of the group.
        feeds: Test only these feeds, and the tables that are named.
        tables: Test only these tables, and the feeds that are named.
        include_feeds: Test the rows that the next load would read.
        include_tables: Test the rows that the tables hold.
        load_date: The date that freshness is judged by. Default: now.
    """
    request = request_from(
        group=None if model else group,
        model=model or None,
        project=project,
        variables=variables,
        environments=environments,
        load_date=load_date,
    )
    choice = Choice(
        feeds=tuple(feeds or ()),
        tables=tuple(tables or ()),
        include_feeds=include_feeds,
        include_tables=include_tables,
    )

    def test(run: Run) -> QualityReport:
        introduce(run)
        found = measure(run, choice)
        announce(run, found, "test")
        return found

    return run_as_task(TESTS, test, request, settings, report)
