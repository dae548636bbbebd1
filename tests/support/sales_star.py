"""A dimension of customers and a fact of sales, whose first night only the warehouse has."""

import json

import pytest

from support.engines import ENGINES
from support.repairs import act_on
from support.warehouse import day
from vaultflow.core.audit.verify import verify
from vaultflow.core.repair.rebuild.rebuilding import rebuild

GROUP = "all"
CUSTOMER = {
    "kind": "dimension",
    "source": "SELECT * FROM customers",
    "natural_keys": "id",
    "attributes": {"city": "version", "code": "version"},
    "surrogate_column": "customer_key",
    "effective_field": "since",
}
SALES = {
    "kind": "fact",
    "grain": "One sale",
    "source": "SELECT * FROM sales",
    "write_mode": "merge",
    "merge_key": "sold",
    "lookup_date_field": "sold",
    "roles": ["dim_customer"],
    "degenerates": "sold",
    "measures": "amount",
}
STAR = """SELECT amount, id, city FROM fact_sales JOIN dim_customer USING (customer_key)
ORDER BY amount"""
CUSTOMERS = [(1, "11", "Rome", day(1)), (1, "11", "Olso", day(5)), (2, "22", "Bern", day(1))]


def quick_on(engine, *left_out):
    """The other engines run with the slow tests."""
    slow = pytest.mark.slow
    return [
        pytest.param(own, marks=() if own == engine else slow)
        for own in ENGINES
        if own not in left_out
    ]


def mart(warehouse, customer=None, sales=None, settings=None, **others):
    tables = {"dim_customer": CUSTOMER | (customer or {}), "fact_sales": SALES | (sales or {})}
    tables = {name: {k: v for k, v in t.items() if v is not None} for name, t in tables.items()}
    warehouse.write(
        "m.dm.yaml", json.dumps({"settings": settings or {}, "tables": tables | others})
    )


def two_nights(warehouse, *changes, customers=CUSTOMERS, **more):
    """The first night's sales are then in the fact alone."""
    warehouse.options(groups={GROUP: "*.*.yaml"})
    warehouse.execute(
        "CREATE TABLE customers (id INTEGER, code VARCHAR(9), city VARCHAR(9), since TIMESTAMP)",
        "CREATE TABLE sales (id INTEGER, code VARCHAR(9), sold TIMESTAMP, amount INTEGER)",
    )
    mart(warehouse, *changes, **more)
    warehouse.fill("customers", customers)
    night(warehouse, 10, (1, "11", day(2), 1), (1, "11", day(4), 2), (1, "11", day(6), 4))
    night(warehouse, 11, (2, "22", day(7), 8), (9, "99", day(7), 16))


def night(warehouse, number, *sales):
    warehouse.fill("sales", sales)
    return warehouse.update(GROUP, day(number))


def act(warehouse, action, **arguments):
    return act_on(warehouse, GROUP, action, **arguments)


def rebuilt(warehouse, *names, confirm=True):
    result = act(warehouse, rebuild, tables=list(names), confirm=confirm)
    assert result.failure is None
    return {table.table: table.change for table in result.tables}


def goes_on(warehouse):
    """The next load passes, adds its sale and nothing else, and leaves nothing for `verify`."""
    members = warehouse.bag("SELECT * FROM dim_customer")
    night(warehouse, 12, (1, "11", day(9), 32))
    assert warehouse.bag("SELECT * FROM dim_customer") == members
    assert warehouse.value("SELECT SUM(amount) FROM fact_sales") == 63
    assert act(warehouse, verify).faults == []
    assert not [name for name in warehouse.tables() if name.startswith("vaultflow_work")]


CORRECTED = [(1, "11", "Rome", day(1)), (1, "11", "Lima", day(3)), (1, "11", "Oslo", day(6))]
BEFORE = [(1, 1, "Rome"), (2, 1, "Rome"), (4, 1, "Olso"), (8, 2, "Bern"), (16, None, None)]
AFTER = [(1, 1, "Rome"), (2, 1, "Lima"), (4, 1, "Oslo"), (8, None, None), (16, None, None)]
