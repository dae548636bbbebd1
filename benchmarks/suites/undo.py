"""What keeping rows for undo costs the race's whole night, and how long its undo takes.

Two warehouses get the same deliveries, and take turns: one keeps rows, and one has `undo_days=0`.
Each figure is of whole commands. That of a delta is the mean of three nights.
"""

import os
from statistics import mean

import night
import workload
from harness import Bench, measured, timed

from support.warehouse import Warehouse

SIZES = [2_000_000]
_NIGHTS = 3
_DAYS = {"plain": 0, "keeping": 7}
_TOTALS = """SELECT (SELECT sum(credit) FROM sat_credit), (SELECT count(*) FROM bv),
    (SELECT count(*) FROM pit), (SELECT sum(version) FROM dim), sum(amount) FROM fact"""


def run(bench: Bench) -> None:
    for engine in bench.engines:
        for customers in bench.sizes or SIZES:
            with bench.warehouse(engine) as plain, bench.warehouse(engine) as keeping:
                _compare(bench, {"plain": plain, "keeping": keeping}, customers)


def _load(bench: Bench, warehouse: Warehouse, days: int, customers: int, wave: int) -> float:
    os.environ["VAULTFLOW_CONNECTION_VAULT"] = warehouse.urls["Vault"]
    night.write_group(warehouse, snapshots=2)
    workload.deliver(warehouse, night.SOURCES, customers, wave)
    bench.settle(warehouse)
    date = workload.wave_date(70 + wave).isoformat()
    return bench.command(
        warehouse, night.GROUP, "--load-date", date, f"--settings=undo_days={days}"
    )


def _compare(bench: Bench, warehouses: dict[str, Warehouse], customers: int) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in warehouses}
    keeping, totals = warehouses["keeping"], []
    for wave in range(_NIGHTS + 1):
        for name in sorted(warehouses, reverse=wave % 2 == 0):
            seconds[name].append(_load(bench, warehouses[name], _DAYS[name], customers, wave))
        totals.append(keeping.rows(_TOTALS))
    os.environ["VAULTFLOW_CONNECTION_VAULT"] = keeping.urls["Vault"]
    bench.settle(keeping)
    undoing = timed(lambda: measured("undo", "--yes", "--project", str(keeping.folder)))
    assert keeping.rows(_TOTALS) == totals[-2] != totals[-1]
    (first, *deltas), (kept_first, *kept_deltas) = seconds["plain"], seconds["keeping"]
    bench.record(
        engine=keeping.engine,
        customers=customers,
        first_load=first,
        first_keeping_over_plain=kept_first / first,
        delta=mean(deltas),
        delta_keeping_over_plain=mean(kept_deltas) / mean(deltas),
        undo=undoing,
        undo_over_its_load=undoing / kept_deltas[-1],
    )
