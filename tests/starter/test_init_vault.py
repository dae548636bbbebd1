"""The vault that `init` drafts, on the nights after its first load."""

import logging

import pytest

from support.fleet import Fleet
from support.starter import files, init
from support.warehouse import bag, day


def present(table, hash_key, condition):
    return f"""(SELECT * FROM (SELECT *, row_number() OVER
        (PARTITION BY {hash_key} ORDER BY load_date DESC) AS newest FROM {table}) ranked
        WHERE newest = 1 AND {condition}) {table}"""


def test_deletions_moves_and_returns_load_without_an_edit(duck, caplog):
    header, orders = "id,shop_id,coupon_code\n", "1,S1,\n2,S1,\n3,S2,X\n"
    source = files(duck, shops="id\nS1\nS2\n", coupons="code\nX\n", orders=header + orders)
    init(duck, source)
    held = f"""SELECT order_id, shop_id, coupon_code
        FROM {present("eff_order", "lnk_order_hk", "is_active")}
        JOIN lnk_order USING (lnk_order_hk) JOIN hub_order USING (order_hk)
        JOIN hub_shop USING (shop_hk) JOIN hub_coupon USING (coupon_hk)"""
    deleted = present("sts_shop", "shop_hk", "record_status = 'DELETED'")
    for number, rows, shops in ((1, orders, "S2"), (2, "1,S2,\n3,S2,\n", ""), (3, orders, "S2")):
        (source / "orders.csv").write_text(header + rows)
        (source / "shops.csv").write_text(f"id\nS1\n{shops}\n")
        duck.update("new", day(number))
        assert duck.bag(held) == bag([v or None for v in row.split(",")] for row in rows.split())
        gone = duck.rows(f"SELECT shop_id FROM {deleted} JOIN hub_shop USING (shop_hk)")
        assert gone == ([] if shops else [("S2",)])
    assert [r.message for r in caplog.records if r.levelno >= logging.WARNING] == []


def test_equal_lines_are_two_rows_in_any_order(warehouse):
    lines, header = ["O1,P1,3", "O1,P1,3", "O1,P1,4", "O2,,5"], "order_id,product_id,price"
    content = "\n".join([header, *lines])
    source = files(warehouse, orders="id\nO1\nO2\n", products="id\nP1\n", items=content)
    init(warehouse, source, "--target", warehouse.urls["Vault"])
    prices = f"""SELECT price FROM {present("sat_item", "item_hk", "TRUE")}
        JOIN {present("sts_item", "item_hk", "record_status = 'ACTIVE'")} USING (item_hk)"""
    nights = [lines, lines[::-1], [*lines[1:], "O2, P1,6", "O2,P1,6"]]
    for number, rows in enumerate(nights, 1):
        (source / "items.csv").write_text("\n".join([header, *rows]))
        result = warehouse.update("new", day(number))
        assert warehouse.bag(prices) == bag([int(row[-1])] for row in rows)
        assert ("inserted" in result.counts) == (number != 2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"row_number": "n", "incremental": {"cursor": "seq"}}, "Remove `incremental`"),
        ({"row_number": "seq"}, "has a field of that name"),
        ({"row_number": {"field": "n", "per": "vann"}}, "Did you mean 'van'"),
    ],
)
def test_a_row_number_that_cannot_work_is_refused(duck, keys, message):
    assert message in Fleet(duck, **keys).errors()


def test_a_reader_gets_what_it_may_read_and_can_take_the_offered_cursor(warehouse_on):
    warehouse = warehouse_on("duckdb", crm="postgresql")
    role = f"reader_{warehouse.urls['CRM'].rpartition('/')[2]}"
    warehouse.execute(
        f"""CREATE ROLE {role} LOGIN; CREATE TABLE salaries (id INT PRIMARY KEY);
        CREATE TABLE customers (id INT PRIMARY KEY, name TEXT, pin TEXT, updated_at TIMESTAMP);
        CREATE TABLE payments (day DATE, customer INT, fee INT) PARTITION BY RANGE (day);
        CREATE TABLE payments_1 PARTITION OF payments DEFAULT;
        ALTER TABLE payments_1 ADD FOREIGN KEY (customer) REFERENCES customers;
        INSERT INTO customers VALUES (1, 'Ann', '1234', '2023-01-01');
        INSERT INTO payments VALUES ('2023-01-01', 1, 5), ('2023-01-01', 1, 5);
        GRANT USAGE ON SCHEMA public TO {role}; GRANT SELECT ON payments TO {role};
        GRANT SELECT (id, name, updated_at) ON customers TO {role}""",
        on="CRM",
    )
    said = " ".join(
        init(warehouse, warehouse.urls["CRM"].replace("tester@", f"{role}@")).err.split()
    )
    assert "salaries has no feed" in said and "customers lacks pin" in said
    feed, model = (warehouse.folder / f for f in ("feeds/customers.yaml", "models/vault.dv.yaml"))
    offered = "incremental: {cursor: updated_at}"
    assert f"# {offered}\nfull_snapshot: true" in feed.read_text()
    feed.write_text(feed.read_text().replace("\nfull_snapshot: true", f"\n{offered}"))
    model.write_text(model.read_text().replace("    status: sts_customer\n", ""))
    warehouse.update("new", day(1))
    warehouse.execute("UPDATE customers SET name = 'Bo', updated_at = '2023-02-01'", on="CRM")
    warehouse.update("new", day(2))
    assert warehouse.rows("SELECT name FROM sat_customer ORDER BY load_date") == [("Ann",), ("Bo",)]
    paid = "SELECT customer_id, fee FROM sat_payment JOIN lnk_payment USING (payment_hk)"
    assert warehouse.rows(f"{paid} JOIN hub_customer USING (customer_hk)") == [(1, 5), (1, 5)]
