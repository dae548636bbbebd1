"""The raw vault through datavault4sqlglot, which only writes SQL: stage views, then two lanes."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from datavault4sqlglot import config
from datavault4sqlglot.generators import (
    HubGenerator,
    LinkGenerator,
    SatelliteGenerator,
    StageGenerator,
)
from datavault4sqlglot.metadata import SourceBinding, SourceModel, StageModel

SCHEMA = "datavault4sqlglot"
SATELLITES = {
    "profile": ["name", "segment", "born"],
    "address": ["street", "city", "zip"],
    "contact": ["email", "phone"],
    "credit": ["credit", "rating"],
}
date, is_first = sys.argv[1], sys.argv[2] == "first"

if os.environ["BENCH_ENGINE"] == "duckdb":
    import duckdb

    config.dialect, database = "duckdb", duckdb.connect(os.environ["BENCH_DATABASE"])
    connect = database.cursor
else:
    import psycopg

    def connect():
        return psycopg.connect(os.environ["BENCH_URL"], autocommit=True)

    config.dialect = "postgres"


def execute(sql):
    with connect() as connection:
        connection.execute(sql)


def staged(table, hashes):
    stamps = {"ldts": f"CAST('{date}' AS TIMESTAMP)", "rsrc": "CAST('feed' AS TEXT)"}
    model = StageModel(table_name=table, hashed_columns=hashes, derived_columns=stamps)
    execute(f"CREATE OR REPLACE VIEW {SCHEMA}.stage_{table} AS {StageGenerator(model).to_sql()}")
    return SourceModel(schema=SCHEMA, table_name=f"stage_{table}")


def load(generator):
    name = f"{SCHEMA}.{generator.target_table}"
    execute(
        f"{f'CREATE TABLE {name} AS' if is_first else f'INSERT INTO {name}'} {generator.to_sql()}"
    )


execute(f"CREATE SCHEMA IF NOT EXISTS {SCHEMA}")
customer, order = {"customer_hk": ["customer_id"]}, {"order_hk": ["order_id"]}
orders = [
    SourceBinding(staged("orders", customer | order | {"lnk_hk": ["customer_id", "order_id"]}))
]
stages = {
    name: staged(name, customer | {"hashdiff": {"is_hashdiff": True, "columns": own}})
    for name, own in SATELLITES.items()
}
usual = {"target_schema": SCHEMA, "is_incremental": not is_first}
generators = [
    LinkGenerator("lnk", orders, "lnk_hk", ["customer_hk", "order_hk"], **usual),
    HubGenerator("hub_order", orders, "order_hk", ["order_id"], **usual),
    HubGenerator(
        "hub_customer", [SourceBinding(stages["profile"])], "customer_hk", ["customer_id"], **usual
    ),
    *(
        SatelliteGenerator(
            f"sat_{name}",
            stages[name],
            "customer_hk",
            "hashdiff",
            payload=own,
            source_is_single_batch=True,
            **usual,
        )
        for name, own in SATELLITES.items()
    ),
]
with ThreadPoolExecutor(2) as lanes:
    list(lanes.map(load, generators))
