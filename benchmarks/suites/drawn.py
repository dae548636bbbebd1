"""vaultflow's loads beside textbook SQL, on shapes from new seeds. A size is a seed.

vaultflow's time is that of its tables, without start-up and indexes.
"""

import random

from by_hand import business, vault
from contest import Race, content
from harness import Bench
from shape import BUSINESS, VAULT, Shape
from workload import wave_date

SHAPES, VALUES = 4, 20_000_000


def run(bench: Bench) -> None:
    for seed in bench.sizes or random.sample(range(1_000_000), SHAPES):
        for engine in bench.engines:
            with bench.warehouse(engine) as warehouse:
                warehouse.execute("CREATE SCHEMA textbook")
                shape = Shape.drawn(seed)
                race = Race(bench, warehouse, shape.keys_of_feeds(VALUES))
                times = _vault(race, shape) | _business(race, shape)
            cells = {
                load: f"{ours:.1f} s, {textbook / ours:.2f}"
                for load, (ours, textbook) in times.items()
            }
            bench.record(engine=engine, seed=str(seed), shape=str(shape), **cells)


def _vault(race: Race, shape: Shape) -> dict[str, tuple[float, float]]:
    shape.write_vault(race.db)
    times = {}
    for wave, load in enumerate(("first_load", "5%_changed")):
        shape.deliver(race.db, race.customers, wave)
        textbook = vault.textbook(shape.columns, wave_date(wave), first=not wave)
        times[load] = race.ours(VAULT, wave)["loads"], race.sql(textbook)
    for name, own in shape.columns.items():
        columns = ["c_hk", "load_date", *own[:50]]
        race.agree(*(content(columns, f"{schema}sat_{name}") for schema in ("", "textbook.")))
    return times


def _business(race: Race, shape: Shape) -> dict[str, tuple[float, float]]:
    shape.write_history(race.db, shape.keys_of_history(VALUES))
    shape.write_business(race.db)
    textbook = {"bv": business.textbook_timeline, "pit": business.textbook_pit}
    times = {
        load: (
            race.ours(BUSINESS, 400, "--table", table)["loads"],
            race.sql(textbook[table](shape.columns)),
        )
        for load, table in {"SCD2": "bv", "PIT": "pit"}.items()
    }
    schemas, pointers = ("", "textbook."), ["c_hk", "moment", *shape.columns]
    race.agree(*(content(["c_hk", "valid_to", *shape.attributes[:90]], f"{s}bv") for s in schemas))
    race.agree(*(content(pointers, f"{s}pit p({', '.join(pointers)})") for s in schemas))
    return times
