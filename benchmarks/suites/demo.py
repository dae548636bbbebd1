"""The demo's shop, from feeds to star: through the flow, the command and a deployment."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial

from harness import Bench

from support.commands import command, finished, running
from support.runs import eventually
from support.warehouse import Warehouse
from vaultflow.examples import shop_data

SIZES = (1_000, 200_000)
# The wave that the feeds hold, and the load date.
STEPS = {
    "first_load": (1, shop_data.LOAD_DATES[1]),
    "second_wave": (2, shop_data.LOAD_DATES[2]),
    "nothing_to_do": (2, datetime(2025, 3, 1)),
}

Load = Callable[[datetime], float]


@contextmanager
def flow(bench: Bench, warehouse: Warehouse) -> Iterator[Load]:
    yield lambda date: bench.flow(warehouse, shop_data.GROUP, date)[0]


@contextmanager
def cli(bench: Bench, warehouse: Warehouse) -> Iterator[Load]:
    update = partial(bench.command, warehouse, shop_data.GROUP)
    yield lambda date: update(f"--load-date={date}")


@contextmanager
def deployment(bench: Bench, warehouse: Warehouse) -> Iterator[Load]:
    start = command("prefect", "deployment", "run", f"resource-group-update/{shop_data.GROUP}")
    start += ["--watch", "--watch-interval=1"]

    def load(date: datetime) -> float:
        began = time.perf_counter()
        outcome = finished([*start, f'--param=load_date="{date.isoformat()}"'])
        assert outcome.code == 0, outcome.out + outcome.err
        return time.perf_counter() - began

    serve = command("vaultflow", "serve", "--replace", "--project", warehouse.folder)
    with running(serve) as (process, output):
        eventually(lambda: "Ctrl-C" in output() or process.poll() is not None, seconds=300)
        assert process.poll() is None, output()
        time.sleep(1)  # Its first poll.
        yield load


def run(bench: Bench) -> None:
    for engine in bench.engines:
        for customers in bench.sizes or SIZES:
            for way in (flow, cli, deployment):
                with bench.warehouse(engine) as warehouse:
                    shop_data.copy_project(warehouse.folder)
                    os.environ["VAULTFLOW_CONNECTION_SHOPWAREHOUSE"] = warehouse.urls["Vault"]
                    warehouse.urls["Source"] = f"duckdb:///{warehouse.folder}/data/source.duckdb"
                    with way(bench, warehouse) as load:
                        figures = _time_steps(bench, warehouse, customers, load)
                bench.record(engine=engine, customers=customers, through=way.__name__, **figures)


def _time_steps(bench: Bench, warehouse: Warehouse, customers: int, load: Load) -> dict[str, float]:
    seconds = {}
    for step, (wave, date) in STEPS.items():
        shop_data.write_feeds(warehouse.folder, wave, customers)
        bench.settle(warehouse)
        seconds[step] = load(date)
        sold = "SELECT count(*), sum(quantity * unit_price) FROM order_lines"
        loaded = "SELECT count(*), sum(amount) FROM fact_sales WHERE customer_key > 0"
        assert warehouse.rows(loaded) == warehouse.rows(sold, on="Source")
    return {**seconds, "nothing_to_do_over_first": seconds["nothing_to_do"] / seconds["first_load"]}
