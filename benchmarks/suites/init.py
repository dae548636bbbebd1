"""The time and the peak memory of the whole `vaultflow init`, on orders and their customers."""

import json
import tempfile
import time
from pathlib import Path

import duckdb
import yaml
from harness import Bench, measured

SIZES = [1_000_000]
# By part: the orders' file, and DuckDB's options for writing it.
FILES = {
    "csv": ("orders.csv", "NULLSTR 'NA'"),
    "csv_without_key": ("orders.csv", "NULLSTR 'NA'"),
    "gzip": ("orders.csv.gz", "NULLSTR 'NA'"),
    "parquet": ("orders.parquet", "FORMAT parquet"),
    "jsonl": ("orders.jsonl", "FORMAT json"),
}
CUSTOMERS = "SELECT 'C' || n AS customer_id, md5(n::TEXT) AS name FROM range({customers}) t(n)"
ORDERS = """SELECT
    n AS order_id,
    'C' || hash(n) % {customers} AS customer_id,
    'P-' || hash(n, 1) % 5000 AS product_code,
    strftime(TIMESTAMP '2020-01-01' + to_seconds(n // 2 * 97), '%Y-%m-%dT%H:%M:%SZ') AS ordered_at,
    strftime(DATE '2020-01-01' + (hash(n, 2) % 2000)::INT, '%d/%m/%Y') AS due_on,
    1 + hash(n, 3) % 9 AS quantity,
    (hash(n, 4) % 1000000 / 100)::DECIMAL(9, 2) AS amount,
    CASE WHEN n % 7 > 0 THEN hash(n, 5) % 30 END AS discount,
    ['open', 'paid', 'sent'][1 + n % 3] AS status,
    n % 2 = 0 AS is_gift,
    'user' || hash(n, 6) % 900000 || '@example.com' AS email,
    'Ring twice, ' || md5((hash(n, 7) % 900000)::TEXT) AS note
FROM range({rows}) t(n)"""


def write_files(folder: Path, part: str, rows: int) -> Path:
    name, options = FILES[part]
    sizes = {"rows": rows, "customers": max(rows // 10, 1)}
    columns = "* EXCLUDE (order_id)" if part == "csv_without_key" else "*"
    folder.mkdir()
    duckdb.sql(f"COPY ({CUSTOMERS.format(**sizes)}) TO '{folder}/customers.csv'")
    orders = f"SELECT {columns} FROM ({ORDERS.format(**sizes)})"
    duckdb.sql(f"COPY ({orders}) TO '{folder / name}' ({options})")
    return folder / name


def run(bench: Bench) -> None:
    for rows in bench.sizes or SIZES:
        for part in filter(bench.wants, FILES):
            with tempfile.TemporaryDirectory(prefix="vaultflow-") as folder:
                file, project = write_files(Path(folder, "in"), part, rows), Path(folder, "edw")
                began = time.perf_counter()
                output, peak = measured("init", str(project), "--from", str(file.parent), "--json")
                seconds = time.perf_counter() - began
                keys = {name: key for name, key, _ in json.loads(output)["feeds"]}
                assert (keys["orders"] == "order_id") == (part != "csv_without_key"), keys
                orders = yaml.safe_load((project / "feeds/orders.yaml").read_text())
                assert [key["parent"] for key in orders["foreign_keys"]] == ["customers"]
                assert orders["fields"]["amount"].startswith("decimal")
                megabytes = file.stat().st_size // 2**20
                bench.record(
                    orders=part, rows=rows, file_mb=megabytes, seconds=seconds, peak_mb=peak
                )
