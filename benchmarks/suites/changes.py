"""10,000 changed rows, from a feed with a cursor to a type 2 dimension, beside dlt's merge.

A size is a number of customers. Each figure is the median of three nights, after two that are not
timed. vaultflow loads a hub, a satellite, an SCD2 table and the dimension, and dlt the dimension.
"""

import json
from datetime import timedelta
from functools import partial
from statistics import median

import workload
from contest import Race, content
from harness import Bench
from workload import ATTRIBUTES, SATELLITES, wave_date

from support.warehouse import Warehouse

SIZES, CHANGED_ROWS, NIGHTS = [200_000, 2_000_000], 10_000, 5
GROUP = "changes"


def _write_group(warehouse: Warehouse) -> None:
    specs = (spec for own in SATELLITES.values() for spec in own)
    fields = {spec.partition(":")[0]: "integer" if ":" in spec else "string" for spec in specs}
    feed = {
        "source": {"connection": "Vault", "table": "customer"},
        "fields": {"customer_id": "string", **fields, "updated_at": "timestamp"},
        "timestamp": "updated_at",
        "incremental": {"cursor": "updated_at"},
    }
    vault = {
        "hub_c": {"kind": "hub", "keys": "customer_id", "feeds": "customer"},
        "sat_c": {"kind": "satellite", "parent": "hub_c", "feed": "customer"},
    }
    history = {"kind": "scd2", "inputs": "sat_c", "business_keys": "stored", "incremental": True}
    dimension = {
        "kind": "dimension",
        "source": "SELECT * FROM {{ changed('history') }}",
        "write_mode": "replace",
        "natural_keys": "customer_id",
        "attributes": dict.fromkeys(ATTRIBUTES, "version"),
        "effective_field": "valid_from",
    }
    files = {
        "feeds/customer.yaml": feed,
        "models/c.dv.yaml": {"tables": vault},
        "models/c.bv.yaml": {"vault": "c.dv.yaml", "tables": {"history": history}},
        "models/c.dm.yaml": {"tables": {"dim": dimension}},
    }
    warehouse.options(groups={GROUP: "models/*.yaml"})
    for path, keys in files.items():
        warehouse.write(path, json.dumps(keys))


def _change_source(warehouse: Warehouse, customers: int, night: int) -> None:
    """The rows of a night are spread over the day before it, and the first night's over a year."""
    start, number = (
        wave_date(night) - timedelta(1 if night else 365),
        "CAST(substr(customer_id, 2) AS BIGINT)",
    )
    seconds = f"{number} * 7919 % {86_400 * (1 if night else 365)}"
    updated = f"TIMESTAMP '{start}' + {seconds} * INTERVAL '1 second'"
    if night:
        is_changed = f"{number} % {customers // CHANGED_ROWS} = {night}"
        change = f"city = 'City of night {night}', updated_at = {updated}"
        warehouse.execute(f"UPDATE customer SET {change} WHERE {is_changed}")
        return
    workload.deliver(warehouse, ["first_rows"], customers, 0)
    warehouse.execute(
        f"CREATE TABLE customer AS SELECT *, {updated} AS updated_at FROM first_rows",
        "DROP TABLE first_rows",
    )
    if warehouse.engine == "postgresql":
        warehouse.execute("CREATE INDEX ON customer (updated_at)")


def run(bench: Bench) -> None:
    for engine in bench.engines:
        for customers in bench.sizes or SIZES:
            with bench.warehouse(engine) as warehouse:
                race, ours, theirs = Race(bench, warehouse, customers), [], []
                dlt = race.peer("dlt")
                _write_group(warehouse)
                for night in range(NIGHTS):
                    _change_source(warehouse, customers, night)
                    date = wave_date(night)
                    ours.append(race.whole(GROUP, date))
                    theirs.append(race.timed(partial(dlt.load_changes, date)))
                current = (
                    "dim WHERE is_current AND dim_key > 0",
                    "dlt.dim WHERE _dlt_valid_to IS NULL",
                )
                race.agree(
                    *(content(["customer_id", *ATTRIBUTES], t) for t in (*current, "customer"))
                )
                rivals = {"dlt": median(theirs[2:])}
                race.record("10,000 changed rows", {"command": median(ours[2:])}, rivals=rivals)
