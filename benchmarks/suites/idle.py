"""A run with nothing to do, on 20 tables, beside dbt's run of a project with nothing in it.

The floor is a bare Prefect flow with as many tasks, all empty, as a call and as a command.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median

import bare_flow
from harness import Bench, timed
from peers import Peer

from support.hop import hub, satellite
from support.warehouse import Warehouse

ROUNDS = 5


def project(warehouse: Warehouse) -> str:
    tables = []
    for number in range(10):
        feed = f"feed_{number}"
        warehouse.feed(feed, ["id", "name", "n:Integer"], [(f"K{n}", "x", n) for n in range(100)])
        tables.append(hub(f"hub_{number}", ["id"], [feed]))
        tables.append(satellite(f"sat_{number}", f"hub_{number}", feed, ["name", "n:Integer"]))
    warehouse.model("idle.hdv", *tables)
    return "idle.hdv"


def _alone(way: Callable[[], object]) -> float:
    time.sleep(2)  # The Prefect server is still recording the run before.
    return timed(way)


def run(bench: Bench) -> None:
    for engine in bench.engines:
        with bench.warehouse(engine) as warehouse:
            model, dbt = project(warehouse), Peer("dbt", warehouse.urls["Vault"], warehouse.folder)
            bench.flow(warehouse, model)
            ways = {
                "flow": lambda model=model: bench.flow(warehouse, model, settings={}),
                "command": lambda model=model: bench.command(warehouse, model),
                "bare_flow": bare_flow.bare,
                "bare_command": lambda: subprocess.run(
                    [sys.executable, "-P", bare_flow.__file__], check=True, capture_output=True
                ),
                "dbt_run": lambda dbt=dbt: dbt.run("dbt", "run"),
            }
            rounds = [{name: _alone(way) for name, way in ways.items()} for _ in range(ROUNDS)]
            bench.record(engine=engine, **{name: median(r[name] for r in rounds) for name in ways})
