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
    with (
        prefect_server.server() as api,
        postgres.server() as url,
        tempfile.TemporaryDirectory() as home,
        ThreadPoolExecutor() as pool,
    ):
        os.environ |= prefect_server.QUIET | {"PREFECT_API_URL": api, "PREFECT_HOME": home}

        def run(backend: str) -> int:
            command = [sys.executable, options.suite / "run", "--backend", backend, *options.cases]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            print(f"== {backend.partition(':')[0]}\n{done.stdout}{done.stderr}", flush=True)
            return done.returncode

        return int(any(list(pool.map(run, ("duckdb", f"{url}/postgres")))))


if __name__ == "__main__":
    sys.exit(main())
