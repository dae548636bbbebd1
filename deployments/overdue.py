"""The runs that became due while no `serve` was there to start them."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound

_PAGE = 200


def drop_overtaken_runs(client: SyncPrefectClient, deployment: DeploymentResponse) -> None:
    """Keep each schedule's newest, which loads all that the earlier ones would have loaded.

    A run has the parameters of the day when it was scheduled. If those have changed since, it
    could load another warehouse, so it goes too.
    """
    wanted = {
        schedule.id: deployment.parameters | schedule.parameters
        for schedule in deployment.schedules
        if schedule.active and not deployment.paused
    }
    for run in list(_overdue(client, deployment)):
        schedule = run.created_by.id if run.created_by else None
        if schedule and wanted.pop(schedule, None) == run.parameters:
            continue
        with suppress(ObjectNotFound):
            client.delete_flow_run(run.id)


def _overdue(client: SyncPrefectClient, deployment: DeploymentResponse) -> Iterator[FlowRun]:
    """Newest first. A run that someone has started or retried by hand is not among them."""
    due = filters.FlowRunFilter(
        deployment_id=filters.FlowRunFilterDeploymentId(any_=[deployment.id]),
        state=filters.FlowRunFilterState.model_validate({"type": {"any_": ["SCHEDULED"]}}),
        expected_start_time=filters.FlowRunFilterExpectedStartTime(before_=datetime.now(UTC)),
    )
    for offset in count(0, _PAGE):
        page = client.read_flow_runs(
            flow_run_filter=due,
            sort=FlowRunSort.EXPECTED_START_TIME_DESC,
            limit=_PAGE,
            offset=offset,
        )
        yield from (run for run in page if run.auto_scheduled and not run.run_count)
        if len(page) < _PAGE:
            return
