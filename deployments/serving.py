"""Running registered deployments in processes of this machine."""

import asyncio
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner

from vaultflow.deployments.updates import pause

POLL_SECONDS = 1


class _Registered(RunnerDeployment):
    """A Runner applies each deployment that it is given, which would undo the edits."""

    id: UUID

    async def aapply(self, *arguments: Any, **named: Any) -> UUID:
        return self.id


def serve_until_stopped(
    deployments: Sequence[DeploymentResponse], announce: Callable[[], None]
) -> None:
    """Then pause them, or the runs of the time between would all start at the next `serve`."""
    runner = Runner("vaultflow", query_seconds=POLL_SECONDS, pause_on_shutdown=False)
    # The Runner does this only once it has started. An earlier stop would pause nothing.
    signal.signal(signal.SIGTERM, runner.handle_sigterm)
    try:
        with suppress(KeyboardInterrupt):
            for deployment in deployments:
                runner.add_deployment(_Registered(name=deployment.name, id=deployment.id))
            announce()
            asyncio.run(runner.start())
    finally:
        with get_client(sync_client=True) as client:
            for deployment in deployments:
                with suppress(ObjectNotFound):
                    pause(client, client.read_deployment(deployment.id))
