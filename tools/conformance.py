"""Run a conformance suite's cases on DuckDB and PostgreSQL at once, on servers of their own."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import postgres, prefect_server


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="the folder that holds `run` and the cases")
    parser.add_argument("cases", nargs="*", help="default: all")
    options = parser.parse_args()

    def run(backend: str) -> int:
        command = [sys.executable, options.suite / "run", "--backend", backend, *options.cases]
        # A Prefect server each: one answers 503 when two busy clients lock its SQLite file.
        with prefect_server.server() as api, tempfile.TemporaryDirectory() as home:
            env = os.environ | prefect_server.QUIET | {"PREFECT_API_URL": api, "PREFECT_HOME": home}
            done = subprocess.run(command, capture_output=True, text=True, check=False, env=env)
        print(f"== {backend.partition(':')[0]}\n{done.stdout}{done.stderr}", flush=True)
        return done.returncode

    with postgres.server() as url, ThreadPoolExecutor() as pool:
        return int(any(list(pool.map(run, ("duckdb", f"{url}/postgres")))))


if __name__ == "__main__":
    sys.exit(main())
