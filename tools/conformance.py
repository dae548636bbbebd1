"""Run a conformance suite's cases on DuckDB, PostgreSQL and MariaDB, on servers of their own."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

from support import prefect_server
from support.engines import SERVERS

ENGINES = ["duckdb", "postgresql", "mariadb"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="the folder that holds `run` and the cases")
    parser.add_argument("cases", nargs="*", help="default: all")
    parser.add_argument("--engine", action="append", choices=ENGINES, help="default: all")
    options = parser.parse_args()

    def run(engine: str) -> int:
        # A Prefect server each: one answers 503 when two busy clients lock its SQLite file.
        with (
            SERVERS[engine].server() if engine in SERVERS else nullcontext(engine) as url,
            prefect_server.server() as api,
            tempfile.TemporaryDirectory() as home,
        ):
            backend = url + "/postgres" * (engine == "postgresql")
            command = [sys.executable, options.suite / "run", "--backend", backend, *options.cases]
            env = os.environ | prefect_server.QUIET | {"PREFECT_API_URL": api, "PREFECT_HOME": home}
            done = subprocess.run(command, capture_output=True, text=True, check=False, env=env)
        print(f"== {engine}\n{done.stdout}{done.stderr}", flush=True)
        return done.returncode

    with ThreadPoolExecutor() as pool:
        return int(any(list(pool.map(run, options.engine or ENGINES))))


if __name__ == "__main__":
    sys.exit(main())
