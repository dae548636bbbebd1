"""Telling the Prefect server about a project's deployments, to serve them or for a work pool."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import cast

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import DeploymentApplyError, RunnerDeployment
from prefect.exceptions import ObjectLimitReached, ObjectNotFound
from prefect_sqlalchemy import SqlAlchemyConnector

from vaultflow.blocks import UpdateSettings
from vaultflow.core.model.base import VaultflowError
from vaultflow.deployments.crashes import let_slot_decay
from vaultflow.deployments.definitions import IDENTITY
from vaultflow.deployments.descriptions import TAG
from vaultflow.deployments.updates import pause, update

_PAGE = 100


def register(
    client: SyncPrefectClient,
    deployments: Sequence[RunnerDeployment],
    *,
    replace: bool = False,
    reset: bool = False,
) -> dict[str, DeploymentResponse]:
    """Gives them by `flow/name` as they then are, with the edits that they have kept."""
    _require_work_pools(client, deployments)
    live: dict[str, DeploymentResponse] = {}
    for wanted in deployments:
        with suppress(ObjectNotFound):
            live[wanted.full_name] = client.read_deployment_by_name(wanted.full_name)
    foreign = [
        own.full_name
        for own in deployments
        if own.full_name in live and _folder(live[own.full_name]) != _folder(own)
    ]
    if foreign and not replace:
        raise VaultflowError(
            f"deployment '{foreign[0]}' belongs to the project in {_folder(live[foreign[0]])}",
            "Rename the group or model, or take the name over with --replace.",
        )
    for block_type in (UpdateSettings, SqlAlchemyConnector):
        block_type.register_type_and_schema()
    live |= _create(client, [own for own in deployments if own.full_name not in live], deployments)
    for wanted in deployments:
        found = live[wanted.full_name]
        try:
            update(client, wanted, found, reset=reset or wanted.full_name in foreign)
        except httpx.HTTPStatusError as failure:
            if failure.response.status_code not in (409, 422):
                raise
            raise _refusal(wanted, failure.response.json().get("detail")) from None
        let_slot_decay(client, found)
    return {own.full_name: client.read_deployment(live[own.full_name].id) for own in deployments}


def _folder(deployment: RunnerDeployment | DeploymentResponse) -> object:
    return deployment.parameters.get("project")


def _require_work_pools(client: SyncPrefectClient, deployments: Sequence[RunnerDeployment]) -> None:
    for pool in {own.work_pool_name for own in deployments if own.work_pool_name}:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            remedy = "Create it with `prefect work-pool create`."
            raise VaultflowError(f"the Prefect server has no work pool '{pool}'", remedy) from None


def _create(
    client: SyncPrefectClient, new: list[RunnerDeployment], asked: Sequence[RunnerDeployment]
) -> dict[str, DeploymentResponse]:
    """All or none, so that a refusal leaves a plan's few places free for the user's choice."""
    created: dict[str, DeploymentResponse] = {}
    for wanted in new:
        try:
            wanted.apply()
        except DeploymentApplyError as failure:
            for own in created.values():
                client.delete_deployment(own.id)
            if isinstance(limit := failure.__cause__, ObjectLimitReached):
                said = cast(httpx.HTTPStatusError, limit.http_exc).response.json().get("detail")
                raise _over_the_limit(asked, len(new), len(created), said) from None
            raise _refusal(wanted, failure) from None
        created[wanted.full_name] = client.read_deployment_by_name(wanted.full_name)
    return created


def _over_the_limit(
    asked: Sequence[RunnerDeployment], new: int, accepted: int, said: str
) -> VaultflowError:
    needed = [own for own in asked if own.schedules] or asked[:1]
    options = " ".join(f"--only {shlex.quote(own.full_name)}" for own in needed)
    return VaultflowError(
        f"Prefect accepted {accepted} of {new} new deployments, so none was kept. It says: {said}",
        "Prefect Cloud limits the deployments of a plan. Delete some there, or register only "
        f"those that you need: {options}",
    )


def _refusal(deployment: RunnerDeployment, said: object) -> VaultflowError:
    return VaultflowError(
        f"Prefect refuses deployment '{deployment.full_name}': {said}",
        "Correct it in vaultflow.yaml, or drop what was edited in Prefect with --reset.",
    )


def on_server(
    client: SyncPrefectClient, project: Sequence[RunnerDeployment]
) -> list[DeploymentResponse]:
    """The project's deployments, whichever command has registered them.

    Another project may have the same folder on its workers, so the group or model must be ours too.
    """
    targets = [_target(own) for own in project]
    return [live for live in _tagged(client) if _target(live) in targets]


def pause_removed(client: SyncPrefectClient, project: Sequence[RunnerDeployment]) -> list[str]:
    """A deployment that `vaultflow.yaml` has dropped or renamed would go on firing for a worker."""
    names = {own.full_name for own in project}
    paused = []
    for live in on_server(client, project):
        if live.paused or not live.schedules:
            continue
        if (name := f"{client.read_flow(live.flow_id).name}/{live.name}") not in names:
            pause(client, live)
            paused.append(name)
    return paused


def _target(deployment: RunnerDeployment | DeploymentResponse) -> list[object]:
    return [deployment.parameters.get(name) for name in IDENTITY]


def _tagged(client: SyncPrefectClient) -> Iterator[DeploymentResponse]:
    ours = filters.DeploymentFilter(tags=filters.DeploymentFilterTags(all_=[TAG]))
    for offset in count(0, _PAGE):
        page = client.read_deployments(deployment_filter=ours, limit=_PAGE, offset=offset)
        yield from page
        if len(page) < _PAGE:
            return
