"""The race's workload as one group of YAML models: a raw vault, a timeline, a PIT and a star."""

import json

from workload import ATTRIBUTES, COLUMNS, SATELLITES, business_model

from support.warehouse import Warehouse

GROUP = "night"
SOURCES = ["orders", "customer", *COLUMNS]


def write_group(warehouse: Warehouse, snapshots: int) -> None:
    warehouse.options(groups={GROUP: "models/*.yaml"})
    fields = {
        name: {spec.partition(":")[0]: "integer" if ":" in spec else "string" for spec in own}
        for name, own in SATELLITES.items()
    }
    for name, own in (fields | {"orders": {"order_id": "string"}}).items():
        source = {"connection": "Vault", "table": name}
        feed = {"source": source, "fields": {"customer_id": "string", **own}}
        warehouse.write(f"feeds/{name}.yaml", json.dumps(feed))
    business = business_model("night.dv.yaml", COLUMNS, snapshots, incremental=True)
    for layer, model in {"dv": _vault(), "bv": business, "dm": _star()}.items():
        warehouse.write(f"models/night.{layer}.yaml", json.dumps(model))


def _vault() -> dict[str, object]:
    tables = {
        "hub_order": {"kind": "hub", "keys": "order_id", "feeds": "orders"},
        "hub_c": {"kind": "hub", "keys": "customer_id", "feeds": "profile", "hash_key": "c_hk"},
        "lnk": {"kind": "link", "hubs": ["hub_c", "hub_order"], "feeds": "orders"},
        **{
            f"sat_{name}": {"kind": "satellite", "parent": "hub_c", "feed": name, "attributes": own}
            for name, own in COLUMNS.items()
        },
    }
    hashing = {"algorithm": "md5", "casing": "upper"}
    return {"settings": {"hashing": hashing, "unknown": None, "invalid": None}, "tables": tables}


def _star() -> dict[str, object]:
    dimension = {
        "kind": "dimension",
        "source": "SELECT * FROM customer",
        "natural_keys": "customer_id",
        "attributes": dict.fromkeys(ATTRIBUTES, "version"),
    }
    fact = {
        "kind": "fact",
        "source": "SELECT * FROM orders",
        "grain": "One order",
        "write_mode": "replace",
        "roles": ["dim"],
        "lookup_date_field": "ordered_at",
        "degenerates": ["order_id", "ordered_at"],
        "measures": "amount",
    }
    return {"tables": {"dim": dimension, "fact": fact}}
