"""The shop's project and its feeds. The same size always gives the same rows."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import duckdb

GROUP = "shop"
CONNECTIONS = ("ShopSource", "ShopWarehouse")
WAREHOUSE_FILE = "data/warehouse.duckdb"
# The feeds as they stand at the end of January and of February.
LOAD_DATES = {1: datetime(2025, 1, 31, 23), 2: datetime(2025, 2, 28, 23)}
DAMAGED_LOAD_DATE = datetime(2025, 3, 1, 23)

_VANS = Path(__file__).with_name("vans")

_MACROS = """
CREATE TEMP MACRO draw(seed, n, size) AS (md5_number_lower(seed || n) % size::UBIGINT)::BIGINT;
CREATE TEMP MACRO digits(n, width) AS repeat('0', width - length(n::VARCHAR)) || n;
CREATE TEMP MACRO price(product) AS (3 + draw('price', product, 9000) / 100)::DECIMAL(9, 2);
"""

# In February every seventh customer changes segment, every sixth moves, and 5% more sign up.
_FEEDS = """
CREATE TEMP TABLE people AS
SELECT n, getvariable('wave') = 2 AND n <= getvariable('customers') AS may_change,
       CASE WHEN n <= getvariable('customers') THEN TIMESTAMP '2024-12-01'
            ELSE TIMESTAMP '2025-02-01' END AS joined
FROM range(1, getvariable('customers') * (19 + getvariable('wave')) // 20 + 1) AS numbers (n);

CREATE OR REPLACE TABLE customers AS
SELECT 'C' || digits(n, 4) AS customer_no, 'Customer ' || digits(n, 4) AS customer_name,
       ['Consumer', 'Business', 'Wholesale'][1 + (draw('segment', n, 3) + changed::INT) % 3]
           AS segment,
       CASE WHEN changed THEN TIMESTAMP '2025-02-10 09:00' ELSE joined END AS changed_at
FROM (SELECT *, may_change AND n % 7 = 0 AS changed FROM people);

CREATE OR REPLACE TABLE addresses AS
SELECT 'C' || digits(n, 4) AS customer_no,
       ['Ghent', 'Lyon', 'Porto', 'Turin', 'Utrecht'][place] AS city,
       ['BE', 'FR', 'PT', 'IT', 'NL'][place] AS country,
       CASE WHEN moved THEN TIMESTAMP '2025-02-18 14:30' ELSE joined END AS changed_at
FROM (SELECT *, may_change AND n % 6 = 0 AS moved,
             1 + (draw('city', n, 5) + moved::INT) % 5 AS place
      FROM people);

CREATE OR REPLACE TABLE orders AS
SELECT 'O' || digits(n + 1, 6) AS order_no,
       'C' || digits(1 + draw('buyer', n, getvariable('customers') * (19 + month) // 20), 4)
           AS customer_no,
       make_timestamp(2025, month, 1, 0, 0, 0) + to_minutes(draw('time', n, 27 * 1440))
           AS ordered_at,
       CASE WHEN month = getvariable('wave') AND day(ordered_at) > 24 THEN 'open'
            ELSE 'shipped' END AS status
FROM (SELECT n, 1 + n // getvariable('customers') AS month
      FROM range(getvariable('customers') * getvariable('wave')) AS numbers (n));

CREATE OR REPLACE TABLE order_lines AS
SELECT order_no, line_no::SMALLINT AS line_no, 'P' || digits(product, 3) AS product_code,
       (1 + draw('quantity', order_no || line_no, 4))::SMALLINT AS quantity,
       price(product) AS unit_price
FROM (SELECT *, 1 + draw('product', order_no || line_no, 60) AS product
      FROM orders, range(1, 4) AS lines (line_no)
      WHERE line_no <= 1 + draw('lines', order_no, 3));

CREATE TEMP TABLE products AS
SELECT 'P' || digits(n, 3) AS product_code, 'Product ' || digits(n, 3) AS product_name,
       ['Coffee', 'Tea', 'Equipment', 'Gifts'][1 + n % 4] AS category,
       price(n) + (getvariable('wave') = 2 AND n % 10 = 0)::INT AS list_price
FROM range(1, 61) AS numbers (n);

-- February's file lists one product twice, to have something in the rejects.
INSERT INTO products SELECT * REPLACE (0 AS list_price) FROM products
WHERE product_code = 'P060' AND getvariable('wave') = 2;
"""


def copy_project(folder: Path) -> None:
    shutil.copytree(
        Path(__file__).with_name("shop"), folder, copy_function=shutil.copyfile, dirs_exist_ok=True
    )


def add_vans(folder: Path) -> None:
    """Put the YAML models of the shop's vans into its group."""
    for part in ("feeds", "models"):
        shutil.copytree(
            _VANS / part, folder / part, copy_function=shutil.copyfile, dirs_exist_ok=True
        )
    file = folder / "metadata" / "resource-definition-group" / f"{GROUP}.json"
    group = json.loads(file.read_text())
    for layer, key in {"dv": "data_vault", "bv": "business_vault", "dm": "dimensional"}.items():
        group[f"{key}_model"].append(f"${{PROJECT_HOME}}/models/vans.{layer}.yaml")
    file.write_text(json.dumps(group, indent=2) + "\n")


def deliver_vans(folder: Path, wave: int) -> None:
    name, inbox = f"vans_{LOAD_DATES[wave]:%Y-%m}.csv", folder / "data" / "vans"
    inbox.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(_VANS / "deliveries" / name, inbox / name)


def write_feeds(folder: Path, wave: int, customers: int) -> None:
    """Replace the project's source tables and its product file with those of wave 1 or 2."""
    data = folder / "data"
    data.mkdir(exist_ok=True)
    with duckdb.connect(data / "source.duckdb") as source:
        source.execute("SET enable_progress_bar = false")
        source.execute("SET VARIABLE wave = $1::BIGINT", [wave])
        source.execute("SET VARIABLE customers = $1::BIGINT", [customers])
        source.execute(_MACROS + _FEEDS)
        source.table("products").write_csv(str(data / "products.csv"), header=True)


@contextmanager
def damaged_products(folder: Path) -> Iterator[None]:
    """Meanwhile, the product file is cut short, and its last price is negative."""
    file = folder / "data" / "products.csv"
    whole = file.read_text()
    *lines, last = whole.splitlines()[:40]
    start, _, price = last.rpartition(",")
    file.write_text("\n".join([*lines, f"{start},-{price}", ""]))
    try:
        yield
    finally:
        file.write_text(whole)
