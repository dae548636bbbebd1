"""A signal stops `serve`, even at the worst moment."""

import asyncio
import signal
import uuid
from contextlib import suppress

import pytest
from prefect import get_client
from prefect.runner import Runner

from support.deployed import two_warehouses
from vaultflow.core.formats.project import Project
from vaultflow.deployments.definitions import project_deployments
from vaultflow.deployments.registration import register
from vaultflow.deployments.serving import serve_until_stopped


@pytest.mark.parametrize(("stop", "watched"), [(signal.SIGTERM, False), (signal.SIGINT, True)])
def test_a_signal_while_the_runner_starts_stops_it(
    prefect_api, tmp_path, monkeypatch, request, stop, watched
):
    for number in (signal.SIGTERM, signal.SIGINT):
        usual = signal.getsignal(number)
        request.addfinalizer(lambda number=number, usual=usual: signal.signal(number, usual))
    enter = Runner.__aenter__

    async def enter_with_a_signal(runner):
        with suppress(BaseException):  # As some callbacks of compiled code do.
            signal.raise_signal(stop)
        # If the signal is lost, this fails the test instead of hanging it.
        asyncio.get_running_loop().call_later(60, asyncio.current_task().cancel)
        return await enter(runner)

    monkeypatch.setattr(Runner, "__aenter__", enter_with_a_signal)
    two_warehouses(tmp_path, f"n{uuid.uuid4().hex[:8]}", schedules=[{"cron": "30 2 1 1 *"}])
    with get_client(sync_client=True) as client:
        (live,) = register(client, project_deployments(Project(tmp_path))[:1]).values()
        serve_until_stopped([live], lambda: None, watched=watched)
        assert client.read_deployment(live.id).paused is not watched
