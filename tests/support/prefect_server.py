"""A real Prefect server on loopback, with telemetry off."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from support.postgres import free_port
from vaultflow.cli.server import send_what_is_queued

QUIET = {"PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}


@contextmanager
def server(*, ui=False):
    """Yield its API URL. Prefect only logs it if it cannot copy its UI, and serves on without."""
    for _ in range(3):
        with _started(ui) as (url, log):
            if not ui or _has_its_own_ui(url):
                yield url
                send_what_is_queued()  # Or Prefect would go on trying for a minute at exit.
                return
            said = log.read_text()
    raise AssertionError(f"The Prefect server has no UI:\n{said}")


@contextmanager
def _started(ui):
    port = free_port()
    url = f"http://127.0.0.1:{port}/api"
    with tempfile.TemporaryDirectory(prefix="vaultflow-prefect-") as home:
        environment = os.environ | QUIET | {"PREFECT_HOME": home, "PREFECT_API_URL": url}
        environment["PREFECT_UI_STATIC_DIRECTORY"] = f"{home}/ui"
        command = [sys.executable, "-m", "prefect", "server", "start", "--ui" if ui else "--no-ui"]
        command += ["--host", "127.0.0.1", "--port", str(port)]
        log = Path(home, "server.log")
        with log.open("w") as output:
            process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 240
            while not _answers(url):
                assert process.poll() is None, f"The Prefect server stopped:\n{log.read_text()}"
                assert time.monotonic() < deadline, "The Prefect server did not start."
                time.sleep(0.2)
            yield url, log
        finally:
            process.terminate()
            process.wait()


def _has_its_own_ui(url):
    """False too if another test's server, which has none, has taken the port meanwhile."""
    page = f"{url.removesuffix('/api')}/artifacts"
    headers = {"accept": "text/html"}
    return httpx.get(page, headers=headers, follow_redirects=True, timeout=120).is_success


def _answers(url):
    with suppress(httpx.HTTPError):
        return httpx.get(f"{url}/health").is_success
    return False
