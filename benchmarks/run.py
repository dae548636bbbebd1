"""Run benchmark suites against a Prefect server and a PostgreSQL server of their own."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent / folder) for folder in ("tests", "tools")]

from harness import Bench  # noqa: E402

from support import postgres, prefect_server  # noqa: E402

SERVER_SETTINGS = {"fsync": "on", "shared_buffers": "1GB", "max_wal_size": "8GB"}
# What vaultflow sets for its own sessions, so that no peer runs with less.
SERVER_SETTINGS |= {"work_mem": "128MB", "jit": "off"}


def main() -> None:
    suites = sorted(file.stem for file in (HERE / "suites").glob("[a-z]*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites)}; default: all")
    parser.add_argument("--engines", nargs="+", default=["duckdb", "postgresql"])
    parser.add_argument("--sizes", nargs="+", type=int, help="in place of each suite's own")
    parser.add_argument(
        "--parts", nargs="+", default=[], help="of the suites engines, init, race and shapes"
    )
    options = parser.parse_args()
    os.environ |= prefect_server.QUIET | {"PREFECT_LOGGING_LEVEL": "WARNING"}
    with prefect_server.server() as api, postgres.server(**SERVER_SETTINGS) as url:
        os.environ["PREFECT_API_URL"] = api
        bench = Bench(options.engines, options.sizes, {"postgresql": url}, options.parts)
        with bench.warehouse("duckdb") as warm_up:  # Imports and registration are paid once.
            warm_up.model("empty.hdv")
            bench.flow(warm_up, "empty.hdv", settings={"log_model_check_failures": False})
        for name in options.suites or suites:
            import_module(f"suites.{name}").run(bench)
            print(f"\n## {name}\n\n{bench.table()}", flush=True)


if __name__ == "__main__":
    main()
