"""The race's loads on a DuckDB that may use 2 GB. A size is a number of customers."""

from functools import partial

import workload
from harness import Bench

from support.warehouse import Warehouse

SIZES = [2_000_000]
LIMIT = "2GB"


def run(bench: Bench) -> None:
    for customers in bench.sizes or SIZES:
        with bench.warehouse("duckdb") as db:
            bench.limit_memory(LIMIT)
            load = partial(_load, bench, db, customers)
            vault, star = workload.vault_model(db, "HEX"), workload.star_model(db)
            for wave, which in enumerate(("first load", "5% changed")):
                workload.deliver(db, ["orders", "customer", *workload.COLUMNS], customers, wave)
                load(f"Raw vault, {which}", vault, wave)
                load(f"Dimension and fact, {which}", star, wave)
        with bench.warehouse("duckdb") as db:
            bench.limit_memory(LIMIT)
            raw, load = workload.history(db, customers), partial(_load, bench, db, customers)
            timeline = workload.timeline_table(buildMode="INCREMENTAL")
            raw.model(timeline, workload.pit_table(12))
            load("SCD2 and PIT", "b.hbv", 400)
            workload.late_wave(db, customers)
            raw.model(timeline, workload.pit_table(13))
            load("SCD2 and PIT, incremental", "b.hbv", 400)


def _load(bench: Bench, db: Warehouse, customers: int, title: str, model: str, wave: int) -> None:
    measured = bench.loads(db, model, "--load-date", workload.wave_date(wave).isoformat())
    bench.record(
        customers=customers, load=title, command=measured["command"], peak_mb=measured["peak_mb"]
    )
