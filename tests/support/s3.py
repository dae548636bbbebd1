"""A throwaway S3 server on loopback: moto's, in a process of its own."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from support.postgres import free_port

ACCESS_KEY, SECRET_KEY = "key-of-the-tests", "secret-of-the-tests"


@contextmanager
def server():
    """Yield its URL, and a file system that may create buckets there."""
    from pyarrow import fs

    port = free_port()
    words = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while not _answers(port):
            assert process.poll() is None, "The S3 server did not start."
            time.sleep(0.1)
        url, keys = f"http://127.0.0.1:{port}", {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
        yield (
            url,
            fs.S3FileSystem(
                **keys, endpoint_override=url, region="us-east-1", allow_bucket_creation=True
            ),
        )
    finally:
        process.kill()
        process.wait()


def _answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
