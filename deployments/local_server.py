"""A real Prefect server on loopback, which runs while any command uses it, and a little longer.

Each user holds a shared lock on one file. The server stops once it has been able to lock that file
alone for its idle time, or at once if it has been asked to. So commands share one server, and a
killed command leaves none behind for long.
"""

import fcntl
import os
import secrets
import shlex
import socket
import subprocess
import sys
import threading
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import httpx

from vaultflow.core.model.base import VaultflowError
from vaultflow.deployments import NO_TELEMETRY

HOST = "127.0.0.1"
_START_SECONDS, _POLL_SECONDS = 300, 0.1
# While this file is there, the server stops as soon as no command uses it.
_STOP = "stop"
_LEASES_IN_FILES = "prefect.server.concurrency.lease_storage.filesystem"


@dataclass(frozen=True)
class LocalServer:
    api_url: str
    # False if another command had started it.
    started_here: bool
    # As `user:password`.
    login: str = field(repr=False)
    # None if the login is a configured one.
    login_file: Path | None

    def how_to_log_in(self) -> str:
        """For the UI. It never holds the login, since what a command prints ends up in logs."""
        if self.login_file:
            return f"Log in with what this prints: cat {shlex.quote(str(self.login_file))}"
        return "Log in with the auth string that you have configured."

    def exports(self) -> str:
        """The shell command after which Prefect's own commands reach the local server."""
        export = f"export PREFECT_API_URL={self.api_url}"
        if self.login_file:
            return f'{export} PREFECT_API_AUTH_STRING="$(cat {shlex.quote(str(self.login_file))})"'
        return f"{export}  # with your login in PREFECT_API_AUTH_STRING"


@contextmanager
def local_server(
    prefect_home: Path,
    ports: tuple[int, ...] = (0,),
    configured_login: str | None = None,
    idle_seconds: float = 0,
) -> Iterator[LocalServer]:
    """Join the running server, or start one on the first of `ports` that is free (0: any).

    Without `idle_seconds`, it takes the place of an idle one, and ends with its last user.
    """
    folder = prefect_home / "vaultflow"
    prefect_home.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    address, process, login = folder / "address", None, None
    try:
        with (folder / "users.lock").open("a") as users:
            with (folder / "start.lock").open("a") as starting:
                fcntl.flock(starting, fcntl.LOCK_EX)
                logins = [configured_login] if configured_login else []
                logins.append(_generated_login(folder / "login"))
                # An idle server may have another login. It then makes way at the second try.
                for replaces_idle in (False, True) if idle_seconds else (True,):
                    if replaces_idle:
                        fcntl.flock(users, fcntl.LOCK_UN)
                        stop_local_server(prefect_home)
                    fcntl.flock(users, fcntl.LOCK_SH)
                    with address.open("a") as held:
                        if _is_free(held) or not address.read_text():
                            fcntl.flock(held, fcntl.LOCK_EX)
                            process = _start(folder, held, ports, logins[0], idle_seconds)
                    url = address.read_text()
                    if login := _accepted(logins, url, folder):
                        break
            if not login:
                raise VaultflowError(
                    "the local Prefect server was started with another login",
                    "Set PREFECT_API_AUTH_STRING as it was set for the command that started it.",
                )
            login_file = None if login == configured_login else folder / "login"
            yield LocalServer(url, process is not None, login, login_file)
    finally:
        if process and not idle_seconds and _is_stopping(address):
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)


def stop_local_server(prefect_home: Path) -> bool | None:
    """None if there is none. False if commands use it: it then stops when the last one ends."""
    address = prefect_home / "vaultflow" / "address"
    if not address.is_file():
        return None
    with address.open() as held:
        if _is_free(held):
            return None
        (address.parent / _STOP).touch()
        if is_stopping := _is_stopping(address):
            fcntl.flock(held, fcntl.LOCK_SH)  # Until its process is gone.
        return is_stopping


def is_local_server(prefect_home: Path, api_url: str) -> bool:
    """Whether this is the address of the local server, and it still runs there."""
    address = prefect_home / "vaultflow" / "address"
    url = api_url.rstrip("/").replace("//localhost:", f"//{HOST}:")
    if not (address.is_file() and address.read_text() == url):
        return False
    with address.open() as held:
        return not _is_free(held)


def _generated_login(file: Path) -> str:
    """It outlasts the server, so that a browser stays logged in."""
    file.touch(mode=0o600)
    file.chmod(0o600)
    if not file.read_text().strip():
        file.write_text(f"vaultflow:{secrets.token_urlsafe(32)}\n")
    return file.read_text().strip()


def _is_free(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _listen(ports: tuple[int, ...]) -> socket.socket:
    for port in ports:
        with suppress(OSError):
            return socket.create_server((HOST, port))
    raise VaultflowError(f"port {ports[0]} is not free", "Choose another with --port.")


def _start(
    folder: Path, address: IO[str], ports: tuple[int, ...], login: str, idle_seconds: float
) -> "subprocess.Popen[bytes]":
    """The server inherits the lock on its address, which so is held exactly while it lives."""
    (folder / _STOP).unlink(missing_ok=True)
    # It may outlast the command, and has no use for the project's connections.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("VAULTFLOW_")}
    with _listen(ports) as listener, (folder / "server.log").open("w") as log:
        port = listener.getsockname()[1]
        url = f"http://{HOST}:{port}/api"
        Path(address.name).write_text(url)
        settings = {
            "PREFECT_HOME": str(folder.parent),
            "PREFECT_API_URL": url,
            "PREFECT_SERVER_API_AUTH_STRING": login,
            "PREFECT_API_AUTH_STRING": login,
            # The database keeps a taken slot over a restart. Leases in memory would not outlast
            # one, and then nothing would ever give that slot back.
            "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": _LEASES_IN_FILES,
            "PREFECT_SERVER_UI_API_URL": "/api",
            # Prefect's default lets any web page that the user opens read the blocks.
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": url.removesuffix("/api"),
            "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
            "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        }
        arguments = map(str, (folder, listener.fileno(), idle_seconds))
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *arguments],
            env=inherited | NO_TELEMETRY | settings,
            pass_fds=(listener.fileno(), address.fileno()),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # Ctrl-C must reach only the command, which still has to report how its run ended.
            start_new_session=True,
        )


def _accepted(logins: list[str], url: str, folder: Path) -> str | None:
    """The port listens already, so the first request waits until the server answers or dies."""
    try:
        for login in logins:
            basic = {"Authorization": f"Basic {b64encode(login.encode()).decode()}"}
            answer = httpx.get(
                f"{url}/hello", headers=basic, timeout=_START_SECONDS, trust_env=False
            )
            if answer.status_code != httpx.codes.UNAUTHORIZED:
                answer.raise_for_status()
                return login
    except httpx.HTTPError:
        remedy = f"Read {folder / 'server.log'}, or set PREFECT_API_URL to another server."
        raise VaultflowError("the local Prefect server did not start", remedy) from None
    return None


def _is_stopping(address: Path) -> bool:
    """A server that is to stop clears its address at once, unless a command still uses it."""
    deadline = time.monotonic() + 1
    while address.read_text() and time.monotonic() < deadline:
        time.sleep(0.02)
    return not address.read_text()


def _wait_until_idle(folder: Path, users: int, idle_seconds: float) -> None:
    """Return with the users' lock."""
    last_used = time.monotonic()
    while True:
        try:
            fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            last_used = time.monotonic()
        else:
            if time.monotonic() - last_used >= idle_seconds or (folder / _STOP).exists():
                return
            fcntl.flock(users, fcntl.LOCK_UN)
        time.sleep(_POLL_SECONDS)


def _run(folder: Path, listener: socket.socket, idle_seconds: float) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    from vaultflow.deployments.local_database import lock_before_reading

    lock_before_reading()
    # A web page whose own host name resolves to this machine would not count as cross-origin.
    app = TrustedHostMiddleware(create_app(), [HOST, "localhost"])
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    # Never closed: a new command waits for this lock until the process is gone.
    users = os.open(folder / "users.lock", os.O_RDONLY)

    def stop_when_unused() -> None:
        _wait_until_idle(folder, users, idle_seconds)
        with suppress(OSError):  # Its folder may have been removed meanwhile.
            (folder / "address").write_text("")
        server.should_exit = True

    threading.Thread(target=stop_when_unused, daemon=True).start()
    server.run([listener])


if __name__ == "__main__":
    _run(Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])), float(sys.argv[3]))
