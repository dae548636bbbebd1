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

from vaultflow.deployments.overdue import drop_overtaken_runs
from vaultflow.deployments.updates import pause

POLL_SECONDS = 1
_STOP_POLL_SECONDS = 0.1


class _Registered(RunnerDeployment):
    """A Runner applies each deployment that it is given, which would undo the edits."""

    id: UUID

    async def aapply(self, *arguments: Any, **named: Any) -> UUID:
        return self.id


class _Runner(Runner):
    """It stops on a signal at any moment.

    Prefect's own handler raises SystemExit while the Runner starts. A signal can arrive in code
    that swallows every exception, such as a callback of pydantic's, and the Runner then runs on.
    """

    _must_stop = False

    def handle_sigterm(self, *arguments: Any, **named: Any) -> None:
        self._must_stop = True
        # A further Ctrl-C does not wait.
        signal.signal(signal.SIGINT, signal.default_int_handler)

    async def serve(self) -> None:
        serving = asyncio.create_task(self.start())
        while not serving.done():
            if self._must_stop and self.started:
                await self.astop()
            await asyncio.wait([serving], timeout=_STOP_POLL_SECONDS)
        await serving


def serve_until_stopped(
    deployments: Sequence[DeploymentResponse], announce: Callable[[], None], *, watched: bool
) -> None:
    """Then pause them, unless they are `watched`: a paused deployment has no run to miss."""
    runner = _Runner("vaultflow", query_seconds=POLL_SECONDS, pause_on_shutdown=False)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, runner.handle_sigterm)
    with get_client(sync_client=True) as client:
        try:
            for deployment in deployments:
                drop_overtaken_runs(client, deployment)
                runner.add_deployment(_Registered(name=deployment.name, id=deployment.id))
            announce()
            asyncio.run(runner.serve())
        finally:
            for deployment in () if watched else deployments:
                with suppress(ObjectNotFound):
                    pause(client, client.read_deployment(deployment.id))
