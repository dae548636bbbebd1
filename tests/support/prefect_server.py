"""A real Prefect server on loopback, with telemetry off."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import httpx

from support.postgres import free_port
from vaultflow.cli.server import send_what_is_queued

QUIET = {"PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}


@contextmanager
def server():
    """Yield its API URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/api"
    with tempfile.TemporaryDirectory(prefix="vaultflow-prefect-") as home:
        environment = os.environ | QUIET | {"PREFECT_HOME": home, "PREFECT_API_URL": url}
        command = [sys.executable, "-m", "prefect", "server", "start", "--no-ui"]
        process = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            deadline = time.monotonic() + 240
            while not _answers(url):
                assert process.poll() is None, "The Prefect server stopped."
                assert time.monotonic() < deadline, "The Prefect server did not start."
                time.sleep(0.2)
            yield url
            send_what_is_queued()  # Or Prefect would go on trying for a minute at exit.
        finally:
            process.terminate()
            process.wait()


def _answers(url):
    with suppress(httpx.HTTPError):
        return httpx.get(f"{url}/health").is_success
    return False
