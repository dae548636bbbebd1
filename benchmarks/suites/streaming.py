"""The peak memory of the command that loads one large CSV file. `--sizes` gives its megabytes."""

import os
import subprocess
import sys
import time
from pathlib import Path

import duckdb
from harness import Bench

from suites.sources import FIELDS, MODEL, customers, write_model

SIZES = [500]
DUCKDB_LIMIT = "400MB"
_ROW_BYTES = 250
_NOTES = "md5(name) || md5(email) || ' ' || md5(id::TEXT) || md5(city) || md5(joined::TEXT)"
# A process inherits its parent's peak, so a small one starts the command and reports on it.
_MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def _peak_megabytes(command: list[str]) -> int:
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *command], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout) // (2**20 if sys.platform == "darwin" else 2**10)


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
                    os.environ["VAULTFLOW_CONNECTION_VAULT"] += f"?memory_limit={DUCKDB_LIMIT}"
                program = str(Path(sys.executable).with_name("vaultflow"))
                began = time.perf_counter()
                peak = _peak_megabytes(
                    [program, "dv", "update", MODEL, "--project", str(warehouse.folder)]
                )
                seconds = time.perf_counter() - began
                assert warehouse.value("SELECT COUNT(*) FROM sat_customer") == rows
                bench.record(
                    engine=engine,
                    file_mb=file.stat().st_size // 2**20,
                    rows=rows,
                    seconds=seconds,
                    peak_mb=peak,
                    peak_to_file=peak * 2**20 / file.stat().st_size,
                )
