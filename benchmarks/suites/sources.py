"""A hub and a satellite from each kind of source, against a table on the target's connection."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import duckdb
import pyarrow as pa
from harness import Bench

from support import hop
from support.warehouse import Warehouse, day

SIZES = [200_000]
MODEL = "customers.hdv"
FIELDS = ["id:Integer:9", "name:String:60", "email:String:80", "city:String:40"]
FIELDS += ["score:Integer:9", "balance:Number:9:2", "joined:Timestamp"]
NAMES = [hop.typed(spec)["name"] for spec in FIELDS]


def customers(size: int, wave: int) -> str:
    """The second wave changes one row in twenty. Both engines run this."""
    return f"""SELECT CAST(n AS INTEGER) AS id, 'Customer ' || n AS name,
        'customer' || n || '@example.com' AS email, 'City ' || n % 997 AS city,
        CAST(n % 1000 + CASE WHEN n % 20 = 0 THEN {wave} ELSE 0 END AS INTEGER) AS score,
        CAST(n % 99991 * 0.01 AS NUMERIC(11, 2)) AS balance,
        TIMESTAMP '2020-01-01' + n * INTERVAL '7 seconds' AS joined
        FROM generate_series(1, {size}) AS numbers(n)"""


def write_model(warehouse: Warehouse, fields: list[str] = FIELDS) -> None:
    warehouse.model(
        MODEL,
        hop.hub("hub_customer", fields[:1], ["customers"]),
        hop.satellite("sat_customer", "hub_customer", "customers", fields[1:]),
    )


def _create(warehouse: Warehouse, name: str, rows: str, on: str) -> None:
    analyze = f"ANALYZE {name}"
    warehouse.execute(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} AS {rows}", analyze, on=on)


def _table_record(warehouse: Warehouse, on: str) -> None:
    place = {"databaseMetaName": on, "tableName": "customers"}
    warehouse.record("customers", FIELDS, physicalTable=place)


def _table(on: str) -> Callable[[Warehouse, str], None]:
    def deliver(warehouse: Warehouse, rows: str) -> None:
        _create(warehouse, "customers", rows, on)
        _table_record(warehouse, on)

    return deliver


def _sqlite(warehouse: Warehouse, rows: str) -> None:
    file = warehouse.write("customers.db", "")
    os.environ["VAULTFLOW_CONNECTION_OLD"] = f"sqlite:///{file}"
    plain = f"SELECT * REPLACE (balance::DOUBLE AS balance, joined::TEXT AS joined) FROM ({rows})"
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute(
            """CREATE TABLE customers (id INT, name TEXT, email TEXT, city TEXT, score INT,
            balance REAL, joined DATETIME)"""
        )
        values = duckdb.sql(plain).fetchall()
        connection.executemany("INSERT INTO customers VALUES (?, ?, ?, ?, ?, ?, ?)", values)
    _table_record(warehouse, "OLD")


def _file(warehouse: Warehouse, name: str, rows: str, options: str = "") -> Path:
    file = warehouse.write(f"in/{name}", "")
    duckdb.sql(f"COPY ({rows}) TO '{file}' {options}")
    return file


def _files(kind: str, options: str = "") -> Callable[[Warehouse, str], None]:
    def deliver(warehouse: Warehouse, rows: str) -> None:
        _file(warehouse, f"customers.{kind.lower()}", rows, options)
        warehouse.record("customers", FIELDS, {"sourceType": kind}, physicalFile={"folder": "in"})

    return deliver


def _xml(warehouse: Warehouse, rows: str) -> None:
    values = " || ".join(f"'<{name}>' || {name} || '</{name}>'" for name in NAMES)
    lines = f"SELECT '<customer>' || {values} || '</customer>' FROM ({rows})"
    file = _file(warehouse, "customers.xml", lines, "(FORMAT CSV, HEADER false)")
    file.write_bytes(b"<customers>" + file.read_bytes() + b"</customers>")
    fields = [{"name": name, "path": name} for name in NAMES]
    keys = {"kind": "xml", "folder": "in", "rows": "/customers/customer", "fields": fields}
    warehouse.record("customers", FIELDS)
    warehouse.options(feeds={"customers": {"replacement": keys}})


def _iceberg(warehouse: Warehouse, rows: str) -> None:
    from pyiceberg.catalog.sql import SqlCatalog

    uri = f"sqlite:///{warehouse.write('lake.db', '')}"
    catalog = SqlCatalog("default", uri=uri, warehouse=f"file://{warehouse.folder}/lake")
    catalog.create_namespace("shop")
    data: pa.Table = duckdb.sql(rows).to_arrow_table()
    catalog.create_table("shop.customers", data.schema).append(data)
    place = {"catalogUri": uri, "namespace": "shop", "tableName": "customers"}
    warehouse.record("customers", FIELDS, {"sourceType": "ICEBERG"}, physicalIcebergTable=place)


def _json(warehouse: Warehouse, rows: str) -> None:
    _create(warehouse, "events", f"SELECT CAST(to_json(r) AS TEXT) AS body FROM ({rows}) r", "CRM")
    source = {"name": "j", "parentSourceName": "events", "jsonFieldName": "body"}
    source |= {"fields": {"field": [{"path": f"$.{name}"} for name in NAMES]}}
    model = {"tables": {"table": {"name": "events", "databaseName": "CRM"}}}
    model |= {"json-sources": {"json-source": source}}
    warehouse.write("crm.hsm", hop.xml("source-model", model))
    keys = {"sourceType": "JSON", "jsonSourceModelFilename": "crm.hsm", "jsonSourceName": "j"}
    warehouse.record("customers", FIELDS, keys)


def _composite(second: str) -> Callable[[Warehouse, str], None]:
    def deliver(warehouse: Warehouse, rows: str) -> None:
        places = {"a": ("Vault", NAMES[:4]), "b": (second, ["id", *NAMES[4:]])}
        for name, (on, columns) in places.items():
            _create(warehouse, name, f"SELECT {', '.join(columns)} FROM ({rows}) r", on)
        join = {"tableName": "b", "left_columns": {"left_column": "id"}}
        join |= {"right_columns": {"right_column": "id"}}
        picked = [{"tableName": "ab"[n > 3], "columnName": name} for n, name in enumerate(NAMES)]
        query = {"name": "q", "drivingTableName": "a", "joins": {"join": join}}
        model = {
            "tables": {"table": [{"name": n, "databaseName": on} for n, (on, _) in places.items()]},
            "queries": {"query": query | {"columns": {"column": picked}}},
        }
        warehouse.write("crm.hsm", hop.xml("source-model", model))
        keys = {"compositeSourceModelFilename": "crm.hsm", "compositeSourceQueryName": "q"}
        warehouse.record("customers", FIELDS, {"sourceType": "COMPOSITE", **keys})

    return deliver


# Each kind's delivery of a wave, and the engine behind the connection CRM. The first is the base.
KINDS = {
    "table, same connection": (_table("Vault"), "duckdb"),
    "table in DuckDB": (_table("CRM"), "duckdb"),
    "table in PostgreSQL": (_table("CRM"), "postgresql"),
    "table in SQLite": (_sqlite, "duckdb"),
    "CSV": (_files("CSV"), "duckdb"),
    "CSV, all quoted": (_files("CSV", "(FORCE_QUOTE *)"), "duckdb"),
    "Parquet": (_files("PARQUET"), "duckdb"),
    "Iceberg": (_iceberg, "duckdb"),
    "XML": (_xml, "duckdb"),
    "JSON": (_json, "duckdb"),
    "join, same connection": (_composite("Vault"), "duckdb"),
    "join, two connections": (_composite("CRM"), "duckdb"),
}


def _measure(bench: Bench, engine: str, kind: str, size: int) -> list[float]:
    deliver, crm = KINDS[kind]
    seconds = []
    with bench.warehouse(engine, crm) as warehouse:
        write_model(warehouse)
        for wave in (1, 2):
            deliver(warehouse, customers(size, wave))
            bench.settle(warehouse)
            seconds.append(bench.flow(warehouse, MODEL, day(wave))[0])
            assert warehouse.value("SELECT COUNT(*) FROM hub_customer") == size
            versions = warehouse.value("SELECT COUNT(*) FROM sat_customer")
            assert versions == size + (wave - 1) * (size // 20)
    return seconds


def run(bench: Bench) -> None:
    for engine in bench.engines:
        for size in bench.sizes or SIZES:
            _measure(bench, engine, "CSV", 100)  # The engine's imports are paid once.
            base: list[float] = []
            for kind in KINDS:
                first, delta = _measure(bench, engine, kind, size)
                base = base or [first, delta]
                bench.record(
                    engine=engine,
                    source=kind,
                    rows=size,
                    first_load_s=first,
                    first_ratio=first / base[0],
                    delta_load_s=delta,
                    delta_ratio=delta / base[1],
                )
