"""Having a Prefect server: the configured one, else the local one, started if need be."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vaultflow.cli.screen import Screen
from vaultflow.core.model.base import VaultflowError

if TYPE_CHECKING:
    from vaultflow.deployments.local_server import LocalServer

USUAL_PORT = 4200
IDLE_MINUTES, _USUAL_IDLE_MINUTES = "VAULTFLOW_SERVER_IDLE_MINUTES", 5


@dataclass(frozen=True)
class Server:
    api_url: str
    ui_url: str
    # None for a configured server, which Prefect's own commands reach too.
    local: "LocalServer | None" = None


def quiet_prefect(screen: Screen, level: str = "CRITICAL") -> None:
    """Only before Prefect is imported. The server still gets the whole log."""
    if not screen.verbose:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", level)


@contextmanager
def prefect_server(screen: Screen, *, ports: tuple[int, ...] = ()) -> Iterator[Server]:
    """Enter this before anything imports Prefect.

    A command that shows a local server's address names `ports`, of which it takes the first that
    is free (0: any), and that server ends with it. Any other stays for the next command.
    """
    quiet_prefect(screen)
    import httpx
    from prefect import get_client
    from prefect.settings import get_current_settings

    from vaultflow.deployments.local_server import is_local_server

    settings = get_current_settings()
    with ExitStack() as stack:
        if settings.api.url and not is_local_server(settings.home, settings.api.url):
            server = Server(settings.api.url, settings.ui_url or "")
        else:
            server = stack.enter_context(_local(screen, ports))
        try:
            if not server.local:
                with get_client(sync_client=True) as client:
                    client.hello()
            yield server
        except httpx.HTTPError as failure:
            answered = isinstance(failure, httpx.HTTPStatusError) and failure.response
            said = f"answers {answered.status_code}" if answered else "does not answer"
            raise VaultflowError(
                f"the Prefect server at {re.sub('//[^/]*@', '//', server.api_url)} {said}",
                "Check that it runs, and PREFECT_API_URL and its key or auth string. "
                "With none set, vaultflow starts a local server.",
            ) from None


@contextmanager
def _local(screen: Screen, ports: tuple[int, ...]) -> Iterator[Server]:
    from prefect.settings import get_current_settings, temporary_settings

    from vaultflow.deployments.local_server import HOST, local_server

    settings = get_current_settings()
    configured = settings.server.api.auth_string or settings.api.auth_string
    login = configured.get_secret_value() if configured else None
    minutes = 0 if ports else _idle_minutes()
    with ExitStack() as stack:
        with screen.working("Starting a local Prefect server"):
            server = local_server(settings.home, ports or (0,), login, 60 * minutes)
            local = stack.enter_context(server)
        if local.started_here and minutes:
            screen.note(
                f"Started a local Prefect server, which stays until it is idle for {minutes:g} min."
                f" `vaultflow stop-server` ends it, and {IDLE_MINUTES}=0 turns that off."
            )
        # Without this, a proxy that the environment names would be asked for the server.
        unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = ",".join(filter(None, (unproxied, HOST)))
        stack.enter_context(
            temporary_settings({"api.url": local.api_url, "api.auth_string": local.login})
        )
        stack.callback(send_what_is_queued)
        yield Server(local.api_url, local.api_url.removesuffix("/api"), local)


def _idle_minutes() -> float:
    text = os.environ.get(IDLE_MINUTES) or str(_USUAL_IDLE_MINUTES)
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", text):
        remedy = "Give it a number of minutes, or 0 to end the server with each command."
        raise VaultflowError(f"{IDLE_MINUTES} is '{text}'", remedy)
    return float(text)


def stop_server() -> None:
    """Stop the local Prefect server, which otherwise stays for a few idle minutes."""
    from prefect.settings import get_current_settings

    from vaultflow.deployments.local_server import stop_local_server

    said = {
        None: "No local Prefect server is running.",
        True: "Stopped the local Prefect server.",
        False: "The local Prefect server is in use. It stops when the last command ends.",
    }
    print(said[stop_local_server(get_current_settings().home)])


def send_what_is_queued() -> None:
    """Prefect would send task runs and logs at exit, when the server may be gone."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(timeout=60)
