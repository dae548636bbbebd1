"""Shapes that the race lacks: deep histories, wide and skewed tables, and bare transfers."""

import time
from contextlib import ExitStack
from statistics import median

import psycopg
import workload
from adbc_driver_postgresql import dbapi
from harness import Bench, timed
from pyarrow import csv, parquet

from support.hop import hub, satellite
from support.warehouse import Warehouse
from vaultflow.core.engines.arrow import csv_bytes
from vaultflow.core.run import schedule

WAVES = 400
_SERIES = "FROM generate_series(1::bigint, {}) AS numbers(i)"
_ONE_MEMBER = """tables:
  dim:
    {kind: dimension, source: SELECT * FROM f, natural_keys: id, attributes: {i: version},
     effective_field: since}
  fact:
    {kind: fact, source: SELECT * FROM f, grain: One reading, write_mode: replace, roles: [dim],
     lookup_date_field: since, measures: i}
"""


def run(bench: Bench) -> None:
    for engine in bench.engines:
        for measure in (_depth, _versions, _columns, _wide, _transfers):
            if bench.wants(measure.__name__.removeprefix("_")):
                measure(bench, engine)


def _delta(bench: Bench, warehouse: Warehouse, wave: int) -> float:
    bench.settle(warehouse)
    return warehouse.update("v.hdv", workload.wave_date(wave)).table("sat").seconds


def _model(
    warehouse: Warehouse, attributes: list[str], table: str = "f", on: str = "Vault"
) -> None:
    source = {"databaseMetaName": on, "tableName": table}
    warehouse.record("f", ["customer_id", *attributes], physicalTable=source)
    warehouse.model(
        "v.hdv", hub("hub_c", ["customer_id"], ["f"]), satellite("sat", "hub_c", "f", attributes)
    )


def _depth(bench: Bench, engine: str) -> None:
    """The median of three waves. In each, 5% of the keys change."""
    customers, seconds = (bench.sizes or [100_000])[0], []
    with bench.warehouse(engine) as warehouse:
        _model(warehouse, list(workload.SATELLITES["address"]), "address")
        for wave in range(WAVES + 3):
            workload.deliver(warehouse, ["address"], customers, wave)
            if wave in (5, 6, 7) or wave >= WAVES:
                seconds.append(_delta(bench, warehouse, wave))
            else:
                warehouse.update("v.hdv", workload.wave_date(wave))
    shape = f"A delta after {WAVES} waves, against 5"
    _compare(bench, engine, shape, median(seconds[3:]), median(seconds[:3]))


def _compare(bench: Bench, engine: str, shape: str, seconds: float, against: float) -> None:
    ratio = seconds / against
    bench.record(engine=engine, shape=shape, seconds=seconds, against=against, ratio=ratio)


def _versions(bench: Bench, engine: str) -> None:
    """A dimension of one member, and a fact with a row for each of its versions."""
    first, again = [], []
    for versions in (16_000, 64_000):
        with bench.warehouse(engine) as warehouse:
            warehouse.write("m.dm.yaml", _ONE_MEMBER)
            since = "TIMESTAMP '2024-01-01' + i * INTERVAL '1 minute' AS since"
            rows = f"SELECT 1 AS id, i % 5 AS i, {since} {_SERIES.format(versions)}"
            late = "SELECT id, i, since + INTERVAL '1 second' FROM f"
            for seconds, delivery, count in (
                (first, f"CREATE TABLE f AS {rows}", versions),
                (again, f"INSERT INTO f {late}", 2 * versions),
            ):
                warehouse.execute(delivery)
                bench.settle(warehouse)
                seconds.append(sum(table.seconds for table in warehouse.update("m.dm.yaml").tables))
                found = "SELECT count(*) FROM fact f JOIN dim d USING (dim_key) WHERE f.i = d.i"
                assert warehouse.value(found) == count
    _compare(bench, engine, "64,000 versions of one key, against 16,000", *reversed(first))
    _compare(bench, engine, "The same with a late row for each version", *reversed(again))


def _columns(bench: Bench, engine: str) -> None:
    """The higher peak of two commands. A row of PostgreSQL cannot hold 1,000 such columns."""
    if engine != "duckdb":
        return
    for columns in (10, 300, 1000):
        with bench.warehouse(engine) as warehouse:
            _model(warehouse, [f"c{n}" for n in range(columns)])
            peaks = []
            for wave in (0, 1):
                values = ", ".join(f"'v' || (i + {wave}) AS c{n}" for n in range(columns))
                feed = f"SELECT 'K' || i AS customer_id, {values} {_SERIES.format(3)}"
                warehouse.execute(f"CREATE OR REPLACE TABLE f AS {feed}")
                peaks.append(bench.loads(warehouse, "v.hdv")["peak_mb"])
        bench.record(engine=engine, shape=f"Three rows of {columns:,} columns", peak_mb=max(peaks))


def _wide(bench: Bench, engine: str) -> None:
    """Two million values each, so equal times mean that the shape costs nothing."""
    shapes = {
        "200,000 rows of 10 columns": (200_000, 10, "i"),
        "10,000 rows of 200 columns": (10_000, 200, "i"),
        "200,000 rows of 10 columns, half of one key": (200_000, 10, "i % 2 * i"),
    }
    usual = None
    for shape, (rows, columns, key) in shapes.items():
        with bench.warehouse(engine) as warehouse:
            _model(warehouse, [f"c{n}" for n in range(columns)])
            for wave in (0, 1):
                version = f"CASE WHEN {key} % 20 = 1 THEN {wave} ELSE 0 END"
                values = ", ".join(
                    f"'v' || ({key} % 977 + {n} + {version}) AS c{n}" for n in range(columns)
                )
                feed = f"SELECT 'K' || ({key}) AS customer_id, {values} {_SERIES.format(rows)}"
                warehouse.execute("DROP TABLE IF EXISTS f", f"CREATE TABLE f AS {feed}")
                seconds = _delta(bench, warehouse, wave)
        usual = usual or seconds
        _compare(bench, engine, f"A delta of {shape}", seconds, usual)


def _transfers(bench: Bench, engine: str) -> None:
    """The task that stages a feed of a million rows and eight columns, beside the bare drivers."""
    columns = ["a", "b", "c", "n:Integer", "m:Integer", "x:Number", "t:Timestamp"]
    rows = f"""SELECT 'K' || i AS customer_id, md5(CAST(i AS TEXT)) AS a, 'city ' || i % 500 AS b,
        'c' || i || '@example.org' AS c, i AS n, i % 1000 AS m, CAST(i AS FLOAT8) / 7 AS x,
        TIMESTAMP '2024-01-01' + i * INTERVAL '1 second' AS t {_SERIES.format(1_000_000)}"""
    for source in ["postgresql", "Parquet", "CSV", *["duckdb"] * (engine != "duckdb")]:
        with bench.warehouse(engine, "postgresql" if source == "postgresql" else "duckdb") as db:
            db.execute(f"CREATE TABLE f AS {rows}", on="CRM")
            db.execute(f"CREATE {'UNLOGGED' * (engine != 'duckdb')} TABLE bare AS {rows} LIMIT 0")
            _model(db, columns, on="CRM")
            file = db.write(f"in/f.{source.lower()}", "")
            if source in ("Parquet", "CSV"):
                db.execute(f"COPY f TO '{file}'", on="CRM")
                kind = {"sourceType": source.upper()}
                db.record("f", ["customer_id", *columns], kind, physicalFile={"folder": "in"})
            bench.settle(db)
            ours, bare = _staging_seconds(db), timed(lambda: _bare(db, source, str(file)))  # noqa: B023
        _compare(bench, engine, f"A million rows from {source}", ours, bare)


def _staging_seconds(warehouse: Warehouse) -> float:
    """The run ends with the feed, since its tables are not what is measured."""
    stage, seconds = schedule.stage_feed, []

    def staging(*arguments: object) -> None:
        began = time.perf_counter()
        assert stage(*arguments).rows == 1_000_000
        seconds.append(time.perf_counter() - began)
        raise RuntimeError("staged")

    schedule.stage_feed = staging
    try:
        warehouse.refused("v.hdv", match="staged")
    finally:
        schedule.stage_feed = stage
    return seconds[0]


def _bare(db: Warehouse, source: str, file: str) -> None:
    """The fastest way that the libraries offer, with no conversion or check."""
    target = db.urls["Vault"]
    if source == db.engine:
        with (
            psycopg.connect(db.urls["CRM"]) as reader,
            psycopg.connect(target) as writer,
            reader.cursor().copy("COPY f TO STDOUT (FORMAT BINARY)") as out,
            writer.cursor().copy("COPY bare FROM STDIN (FORMAT BINARY)") as into,
        ):
            block = bytearray()
            for row in out:
                block += row
                if len(block) > 2**20:
                    into.write(block)
                    block = bytearray()
            into.write(block)
        return
    with ExitStack() as opened:
        if source == "postgresql":
            cursor = opened.enter_context(
                opened.enter_context(dbapi.connect(db.urls["CRM"])).cursor()
            )
            batches = cursor.execute("SELECT * FROM f").fetch_record_batch()
        elif source == "duckdb":
            batches = opened.enter_context(db.cursor("CRM")).sql("FROM f").to_arrow_reader(122_880)
        else:
            batches = (
                csv.open_csv(file) if source == "CSV" else parquet.read_table(file).to_reader()
            )
        writer = opened.enter_context(db.cursor())
        if db.engine == "duckdb":
            writer.register("batches", batches)
            writer.execute("CREATE TEMPORARY TABLE staged AS FROM batches")
            return
        with writer.copy("COPY bare FROM STDIN (FORMAT CSV)") as copy:
            for batch in batches:
                copy.write(csv_bytes(batch))
