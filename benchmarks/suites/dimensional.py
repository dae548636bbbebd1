"""A type 2 delta, a fact's first load, and a fact's next day on a small and a large table.

A size is the number of stored fact rows. The dimension has a fiftieth as many members.
"""

from datetime import datetime
from typing import Any

from dimensional.stars import MODEL, counts, dimension, fact, role
from harness import Bench, timed

from support.warehouse import Warehouse

SIZES = [10_000_000]
DAYS = 1000
ATTRIBUTES = ["name", "email", "city", "tier"]
FIRST, SECOND = datetime(2020, 1, 1), datetime(2021, 1, 1)
OPEN = "TIMESTAMP '9999-12-31 23:59:59'"


def run(bench: Bench) -> None:
    for size in bench.sizes or SIZES:
        for engine in bench.engines:
            with bench.warehouse(engine) as warehouse:
                _model(warehouse)
                members = size // 50
                _type2_delta(bench, warehouse, members)
                _first_load(bench, warehouse, members)
                _next_day(bench, warehouse, members, size)


def _model(warehouse: Warehouse) -> None:
    roles = [
        role("d_customer", "customer_key"),
        role("d_day", "day_key", "sold", truncateToDateKey=True),
    ]
    warehouse.model(
        MODEL,
        dimension("d_customer", ["id"], attributes=dict.fromkeys(ATTRIBUTES, "TYPE2")),
        dimension("d_day", ["day_key"], "SELECT 20200101 AS day_key"),
        fact(
            "f_sales", roles, ["amount"], degenerates=["sale_no"], dimensionLookupDateField="sold"
        ),
    )
    warehouse.options(tables={"f_sales": {"write_mode": "merge", "key": ["day_key"]}})
    warehouse.execute("CREATE TABLE src_sales AS " + _sales(1, 0, 1, 1))


def _sales(first: int, last: int, per_day: int, members: int) -> str:
    return f"""SELECT CAST(n AS BIGINT) AS sale_no, CAST(n * 31 % {members} + 1 AS INTEGER) AS id,
        CAST(DATE '2020-01-01' + CAST(FLOOR(n / {per_day}) AS INTEGER) AS TIMESTAMP) AS sold,
        CAST(n % 9973 / 100.0 AS DECIMAL(9,2)) AS amount
        FROM generate_series({first}, {last}) AS s(n)"""


def _day_key(column: str) -> str:
    parts = [f"DATE_PART('{part}', {column})" for part in ("year", "month", "day")]
    return f"CAST({parts[0]} * 10000 + {parts[1]} * 100 + {parts[2]} AS INTEGER)"


def _load(
    bench: Bench, warehouse: Warehouse, name: str, date: datetime, inserted: int
) -> dict[str, Any]:
    bench.settle(warehouse)
    flow, result = bench.flow(warehouse, MODEL, date, selected_table_names=[name])
    assert counts(result, name).get("inserted", 0) == inserted, counts(result, name)
    return {"flow": flow, "table": result.models[0].tables[0].seconds}


def _record(
    bench: Bench, warehouse: Warehouse, load: str, rows: int, times: dict[str, Any], by_hand: str
) -> None:
    hand = timed(lambda: warehouse.execute(by_hand))
    ratio = times["table"] / hand
    bench.record(engine=warehouse.engine, load=load, rows=rows, **times, by_hand=hand, ratio=ratio)


def _type2_delta(bench: Bench, warehouse: Warehouse, members: int) -> None:
    warehouse.execute(
        f"""CREATE TABLE src_customer AS SELECT CAST(n AS INTEGER) AS id, 'name ' || n AS name,
        n || '@example.com' AS email, 'city ' || n % 500 AS city, 'tier ' || n % 4 AS tier
        FROM generate_series(1, {members}) AS s(n)"""
    )
    times = _load(bench, warehouse, "d_customer", FIRST, members + 1)
    bench.record(engine=warehouse.engine, load="type 2, first load", rows=members, **times)
    warehouse.execute(
        "CREATE TABLE by_hand AS SELECT * FROM d_customer",
        "CREATE INDEX by_hand_nk ON by_hand (id, date_from)",
        "CREATE INDEX by_hand_tk ON by_hand (dim_key)",
        "UPDATE src_customer SET city = 'moved' WHERE id % 20 = 0",
    )
    times = _load(bench, warehouse, "d_customer", SECOND, members // 20)
    equal = " AND ".join(f"d.{name} IS NOT DISTINCT FROM s.{name}" for name in ATTRIBUTES)
    by_hand = f"""CREATE TEMPORARY TABLE changed AS SELECT * FROM src_customer s WHERE NOT EXISTS (
            SELECT 1 FROM by_hand d WHERE d.id = s.id AND d.date_to = {OPEN} AND {equal});
        UPDATE by_hand d SET date_to = '{SECOND}', is_current = FALSE FROM changed c
            WHERE d.id = c.id AND d.date_to = {OPEN};
        INSERT INTO by_hand SELECT {members} + ROW_NUMBER() OVER (), id, 2, '{SECOND}', {OPEN},
            TRUE, {", ".join(ATTRIBUTES)}, '{SECOND}' FROM changed"""
    _record(bench, warehouse, "type 2, 5% changed", members, times, by_hand)


def _looked_up(rows: str) -> str:
    return f"""SELECT COALESCE(d.dim_key, 0) AS customer_key, {_day_key("s.sold")} AS day_key,
        s.sale_no, s.amount FROM {rows} s LEFT JOIN d_customer d
        ON d.id = s.id AND s.sold >= d.date_from AND s.sold < d.date_to"""


def _first_load(bench: Bench, warehouse: Warehouse, members: int) -> None:
    rows = 3 * members
    warehouse.execute("INSERT INTO src_sales " + _sales(1, rows, rows // DAYS + 1, members))
    times = _load(bench, warehouse, "f_sales", SECOND, rows)
    by_hand = f"CREATE TABLE f_by_hand AS {_looked_up('src_sales')}"
    _record(bench, warehouse, "fact, first load", rows, times, by_hand)
    assert warehouse.rows("SELECT * FROM f_sales EXCEPT ALL SELECT * FROM f_by_hand") == []
    times = _load(bench, warehouse, "f_sales", SECOND, 0)
    bench.record(engine=warehouse.engine, load="fact, all rows again", rows=rows, **times)


def _next_day(bench: Bench, warehouse: Warehouse, members: int, size: int) -> None:
    """The batch is the last stored day again and a new one, whatever the size of the table."""
    per_day, seconds = size // DAYS, []
    warehouse.execute("TRUNCATE f_sales")
    filled = 0
    for stored in (per_day * DAYS // 10, per_day * DAYS):
        history = _looked_up(f"({_sales(filled, stored - 1, per_day, members)})")
        batch = _sales(stored - per_day, stored + per_day - 1, per_day, members)
        warehouse.execute(
            f"INSERT INTO f_sales {history} ORDER BY s.sale_no",
            "TRUNCATE src_sales",
            f"INSERT INTO src_sales {batch}",
        )
        times = _load(bench, warehouse, "f_sales", SECOND, per_day)
        filled = stored + per_day
        assert warehouse.value("SELECT COUNT(*) FROM f_sales") == filled
        seconds.append(times["table"])
        growth = {"against_a_tenth": seconds[1] / seconds[0]} if len(seconds) > 1 else {}
        load = f"fact, next day of {per_day:,} rows"
        bench.record(engine=warehouse.engine, load=load, rows=stored, **times, **growth)
