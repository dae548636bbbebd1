"""Running the `vaultflow` and `prefect` commands, and a small project to run them on."""

import io
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from support.hop import hub, satellite
from vaultflow.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def vaultflow(*arguments):
    """In this process, which is quick. An exception that escapes fails the test."""
    with (
        patch.dict(os.environ),  # Or later commands would inherit the log level that it sets.
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        code = main.run([str(argument) for argument in arguments])
    return Outcome(code, out.getvalue(), err.getvalue())


def command(program, *arguments):
    return [str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def finished(words, **options):
    done = subprocess.run(words, capture_output=True, text=True, timeout=600, **options)
    return Outcome(done.returncode, done.stdout, done.stderr)


@contextmanager
def running(words, **options):
    """Yield the process and a function that gives its output so far."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(words, stdout=log, stderr=log, **options)
        try:
            yield process, Path(log.name).read_text
        finally:
            process.terminate()
            try:
                process.wait(90)
            finally:
                process.kill()


def without_server(home):
    """The environment of a user who has configured no Prefect server."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    return kept | {"PREFECT_HOME": str(home), "VAULTFLOW_SERVER_IDLE_MINUTES": "0"}


def stock(warehouse, name="all"):
    """A hub and a satellite in `NAME.hdv`, in the group NAME. Gives the --project option."""
    warehouse.feed("f", ["id", "x"], [("C1", "x"), ("C2", "y")], on="CRM")
    tables = hub("hub_c", ["id"], ["f"]), satellite("sat", "hub_c", "f", ["x:String:10"])
    warehouse.model(f"{name}.hdv", *tables)
    warehouse.group(name, f"{name}.hdv")
    return f"--project={warehouse.folder}"
