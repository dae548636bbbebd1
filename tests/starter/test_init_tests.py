"""The data tests that `init` drafts: they hold for its rows, and warn of a bad delivery."""

import logging

import yaml

from support.starter import files, init
from support.warehouse import day

HEADER = "order_id,shop_id,status,marital_status,pin_type,size_class,qty,amount,net_amount,"
HEADER += "shipped,note\n"


def orders(count):
    return HEADER + "".join(
        f"{n},S{n % 3},{('NO', 'null ok')[n % 2]},{'ms'[n % 2]},{'ab'[n % 2]},"
        f"{'XL' if n == 7 else 'SM'[n % 2]},{n},{n - 2}.50,{n}.50,2024-01-31,{'x' * (n % 2)}\n"
        for n in range(1, count + 1)
    )


def drafted(warehouse, feed):
    tests = yaml.safe_load((warehouse.folder / f"feeds/{feed}.yaml").read_text()).get("tests", [])
    assert all(test.pop("severity") == "warn" for test in tests)
    return tests


def warnings(warehouse, number, caplog):
    caplog.clear()
    warehouse.update("new", day(number))
    return " ".join(r.getMessage() for r in caplog.records if r.levelno >= logging.WARNING)


def test_drafted_tests_pass_on_an_ordinary_day_and_warn_on_a_bad_one(duck, caplog):
    source = files(duck, shops="id,city\nS0,Ely\nS1,Rye\nS2,Ayr\n", orders=orders(60))
    init(duck, source)
    assert drafted(duck, "shops") == [
        {"not_null": ["id"]},
        {"unique": ["id"]},
        {"row_count": {"min": 1}},
    ]
    assert drafted(duck, "orders") == [
        {"not_null": HEADER.split(",")[:-2]},
        {"unique": ["order_id"]},
        {"accepted_values": {"field": "status", "values": ["NO", "null ok"]}},
        {"range": {"field": "qty", "min": 0}},
        {"references": {"field": "shop_id", "table": "hub_shop"}},
        {"row_count": {"min": 1, "max_drop": "20%"}},
    ]
    assert warnings(duck, 1, caplog) == ""
    (source / "orders.csv").write_text(orders(66))
    assert warnings(duck, 2, caplog) == ""
    (source / "orders.csv").write_text(orders(40) + "99,S9,lost,m,a,S,-1,,1.50,,\n" * 2)
    said = warnings(duck, 3, caplog)
    for rule in (
        "not_null amount",
        "unique",
        "accepted_values",
        "range",
        "references",
        "row_count",
    ):
        assert rule in said
    assert duck.value("SELECT qty FROM sat_order WHERE status = 'lost'") == -1


def test_deliveries_are_judged_one_by_one(duck, caplog):
    days = {"2024-01-01": "1,Ann\n2,Bo\n", "2024-01-02": "1,Ann\n2,Bob\n"}
    contents = {f"customers_{date}": f"customer_id,name\n{rows}" for date, rows in days.items()}
    init(duck, files(duck, **contents, twice="id,name\n1,a\n1,a\n2,b\n"))
    assert drafted(duck, "customers") == [
        {"not_null": ["customer_id"]},
        {"unique": ["customer_id"]},
    ]
    assert drafted(duck, "twice") == [{"not_null": ["id"]}, {"row_count": {"min": 1}}]
    assert warnings(duck, 1, caplog) == ""


def test_declared_references_are_tested_where_they_hold_and_make_no_cycle(warehouse_on, caplog):
    warehouse = warehouse_on("duckdb", crm="postgresql")
    warehouse.execute(
        """CREATE TABLE shops (id INT PRIMARY KEY, boss INT);
        CREATE TABLE staff (id INT PRIMARY KEY, shop INT REFERENCES shops,
            boss INT REFERENCES staff);
        CREATE TABLE tills (id INT PRIMARY KEY, shop INT);
        CREATE TABLE sales (id INT PRIMARY KEY, updated_at DATE);
        CREATE TABLE unused (id INT PRIMARY KEY);
        CREATE TABLE job_queue (id INT PRIMARY KEY, cost FLOAT);
        INSERT INTO job_queue SELECT generate_series(1, 60), 'NaN';
        INSERT INTO shops VALUES (1, 5); INSERT INTO staff VALUES (5, 1, 5);
        INSERT INTO tills VALUES (1, 1), (2, 404);
        INSERT INTO sales SELECT generate_series(1, 20000), '2023-01-01';
        ALTER TABLE shops ADD FOREIGN KEY (boss) REFERENCES staff;
        ALTER TABLE tills ADD FOREIGN KEY (shop) REFERENCES shops NOT VALID""",
        on="CRM",
    )
    init(warehouse, warehouse.urls["CRM"])
    tests = (test for feed in ("shops", "staff", "tills") for test in drafted(warehouse, feed))
    references = [test["references"] for test in tests if "references" in test]
    assert references == [{"field": "boss", "table": "hub_staff", "column": "staff_id"}]
    assert drafted(warehouse, "sales") == [{"row_count": {"min": 1}}]
    assert drafted(warehouse, "unused") == []
    assert drafted(warehouse, "job_queue") == [{"not_null": ["id", "cost"]}, {"unique": ["id"]}]
    warehouse.execute("DELETE FROM sales WHERE id > 1", on="CRM")
    assert warnings(warehouse, 1, caplog) == "Feed unused is empty."
