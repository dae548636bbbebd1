"""Telling the Prefect server about a project's deployments, to serve them or for a work pool."""

from collections.abc import Sequence
from contextlib import suppress

from prefect import get_client
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect_sqlalchemy import SqlAlchemyConnector

from vaultflow.blocks import UpdateSettings
from vaultflow.core.model.base import VaultflowError

POLL_SECONDS = 1


def runner_for(deployments: Sequence[RunnerDeployment], *, replace: bool = False) -> Runner:
    """Register them, and give the Runner whose `start` runs them in processes of this machine."""
    _prepare(deployments, replace=replace)
    runner = Runner("vaultflow", query_seconds=POLL_SECONDS)
    for deployment in deployments:
        runner.add_deployment(deployment)
    return runner


def send_to_work_pool(deployments: Sequence[RunnerDeployment], *, replace: bool = False) -> None:
    with get_client(sync_client=True) as client:
        for pool in {deployment.work_pool_name or "" for deployment in deployments}:
            try:
                client.read_work_pool(pool)
            except ObjectNotFound:
                remedy = "Create it with `prefect work-pool create`."
                problem = f"the Prefect server has no work pool '{pool}'"
                raise VaultflowError(problem, remedy) from None
    _prepare(deployments, replace=replace)
    for deployment in deployments:
        # An earlier `serve` has paused it on its way out.
        deployment.model_copy(update={"paused": False}).apply()


def _prepare(deployments: Sequence[RunnerDeployment], *, replace: bool) -> None:
    with get_client(sync_client=True) as client:
        for deployment in () if replace else deployments:
            with suppress(ObjectNotFound):
                other = client.read_deployment_by_name(deployment.full_name).parameters
                if other.get("project") != deployment.parameters["project"]:
                    raise VaultflowError(
                        f"deployment '{deployment.full_name}' belongs to the project in "
                        f"{other.get('project')}",
                        "Rename the group or model, or take the name over with --replace.",
                    )
    for block_type in (UpdateSettings, SqlAlchemyConnector):
        block_type.register_type_and_schema()
