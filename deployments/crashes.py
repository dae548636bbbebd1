"""Keeping a run that died unnoticed from holding its deployment's one slot for good.

A slot comes back when its run ends or its lease expires. If the machine goes down, nobody ends the
run, and a server that holds leases in memory forgets the lease but not that the slot is taken.
"""

from collections.abc import Sequence

import httpx
from prefect.client.base import ServerType
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.states import Crashed
from pydantic import ValidationError

from vaultflow.core.run.state import log
from vaultflow.tasks.corrections import correct_cards

# If a run really lasts longer, the next one starts and waits for the database's lock.
_LONGEST_HOLD_SECONDS = 3600
# What a live run renews its lease for, so that asking shortens none.
_LEASE_SECONDS = 300
_UNFINISHED = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]


def let_slot_decay(client: SyncPrefectClient, deployment: DeploymentResponse) -> None:
    """For workers, which come back without a new `deploy`. Cloud keeps its leases."""
    limit = deployment.global_concurrency_limit
    if limit and not limit.slot_decay_per_second and client.server_type is not ServerType.CLOUD:
        decay = GlobalConcurrencyLimitUpdate(slot_decay_per_second=1 / _LONGEST_HOLD_SECONDS)
        client.update_global_concurrency_limit(limit.name, decay)


def end_dead_runs(
    client: SyncPrefectClient, deployments: Sequence[DeploymentResponse], *, all_are_dead: bool
) -> list[FlowRun]:
    """Mark them as crashed, which frees their slots and lets them be retried."""
    unfinished = filters.FlowRunFilter(
        deployment_id=filters.FlowRunFilterDeploymentId(any_=[own.id for own in deployments]),
        state=filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=_UNFINISHED)),
    )
    runs = client.read_flow_runs(flow_run_filter=unfinished)
    dead = [run for run in runs if all_are_dead or _has_lost_its_lease(client, run)]
    for run in dead:
        message = "Its process ended unnoticed, as when a machine goes down."
        crashed: State = Crashed(message=message)
        client.set_flow_run_state(run.id, crashed, force=True)
        try:
            correct_cards(client, run, crashed)
        except (httpx.HTTPError, ValidationError) as failure:  # Its slot matters more.
            log.warning("The page of %s still says that it runs: %s", run.name, failure)
    return dead


def _has_lost_its_lease(client: SyncPrefectClient, run: FlowRun) -> bool:
    """Prefect stops a run that cannot renew its lease, and renewing is the only way to ask."""
    lease = run.state.state_details.deployment_concurrency_lease_id if run.state else None
    # A worker that takes long to start a run gets it a new lease.
    if lease is None or (run.state_type is StateType.PENDING and run.work_pool_name):
        return False
    try:
        client.renew_concurrency_lease(lease, _LEASE_SECONDS)
    except httpx.HTTPStatusError as failure:
        if failure.response.status_code not in (httpx.codes.GONE, httpx.codes.NOT_FOUND):
            raise
        return True
    return False
