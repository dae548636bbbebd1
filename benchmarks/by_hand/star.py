"""A type 2 dimension and a fact, without indexes, rejects or checks."""

from datetime import datetime

from workload import ATTRIBUTES, OPEN_END, OPEN_START


def _versions(rows: str, start: str, highest: str) -> str:
    return f"""SELECT {highest} + row_number() OVER () AS dim_key, {start} AS date_from,
        {OPEN_END} AS date_to, * FROM {rows}"""


def first_load() -> list[list[str]]:
    return [[f"CREATE TABLE hand.dim AS {_versions('customer', OPEN_START, '0')}"]]


def next_load(date: datetime) -> list[list[str]]:
    equal = " AND ".join(f"d.{name} IS NOT DISTINCT FROM c.{name}" for name in ATTRIBUTES)
    is_open, now = (
        f"d.customer_id = c.customer_id AND d.date_to = {OPEN_END}",
        f"TIMESTAMP '{date}'",
    )
    return [
        [
            f"""CREATE TEMPORARY TABLE changed AS SELECT * FROM customer c
            WHERE NOT EXISTS (SELECT 1 FROM hand.dim d WHERE {is_open} AND {equal});
        ANALYZE changed;
        UPDATE hand.dim d SET date_to = {now} FROM changed c WHERE {is_open};
        INSERT INTO hand.dim {_versions("changed", now, "(SELECT max(dim_key) FROM hand.dim)")}"""
        ]
    ]


def fact() -> list[list[str]]:
    return [
        [
            """CREATE TABLE hand.fact AS
        SELECT coalesce(dim_key, 0) AS customer_key, order_id, ordered_at, amount FROM orders o
        LEFT JOIN hand.dim d
        ON d.customer_id = o.customer_id AND ordered_at >= date_from AND ordered_at < date_to"""
        ]
    ]
