"""The peak memory of the command that loads one large CSV file. `--sizes` gives its megabytes."""

import duckdb
from harness import Bench

from suites.sources import FIELDS, MODEL, customers, write_model

SIZES = [5120]
DUCKDB_LIMIT = "2GB"
_ROW_BYTES = 250
_NOTES = "md5(name) || md5(email) || ' ' || md5(id::TEXT) || md5(city) || md5(joined::TEXT)"


def run(bench: Bench) -> None:
    fields = [*FIELDS, "notes:String:200"]
    for engine in bench.engines:
        for megabytes in bench.sizes or SIZES:
            rows = megabytes * 2**20 // _ROW_BYTES
            with bench.warehouse(engine) as warehouse:
                file = warehouse.write("in/customers.csv", "")
                duckdb.sql(
                    f"COPY (SELECT *, {_NOTES} AS notes FROM ({customers(rows, 1)})) TO '{file}'"
                )
                source = {"sourceType": "CSV"}
                warehouse.record("customers", fields, source, physicalFile={"folder": "in"})
                write_model(warehouse, fields)
                if engine == "duckdb":
                    bench.limit_memory(DUCKDB_LIMIT)
                measured = bench.loads(warehouse, MODEL)
                seconds, peak = measured["command"], measured["peak_mb"]
                assert warehouse.value("SELECT COUNT(*) FROM sat_customer") == rows
                bench.record(
                    engine=engine,
                    file_mb=file.stat().st_size // 2**20,
                    rows=rows,
                    seconds=seconds,
                    peak_mb=peak,
                    peak_to_file=peak * 2**20 / file.stat().st_size,
                )
