"""The keys and references that `init` finds where nothing declares them."""

import sqlite3
from contextlib import closing

import pytest

from support.starter import files, init
from support.warehouse import bag, day
from vaultflow.core.sql.plain_names import plain


def drafted(warehouse, source):
    """By feed: its key, and its link."""
    feeds = init(warehouse, source, "--json").json["feeds"]
    return {
        name: (key, next((t for t in tables.split(", ") if t.startswith("lnk_")), None))
        for name, key, tables in feeds
    }


def comments(warehouse, feed):
    text = (warehouse.folder / f"feeds/{feed}.yaml").read_text()
    return " ".join(text.replace("#", "").split())


def numbers(header, *columns):
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True))])


@pytest.mark.parametrize(
    ("rows", "key"),
    [
        ("email,name\na@x,Ann\nb@x,Bo\nb@x,Bo\n", "email"),
        ("order_id,line,qty\n1,1,2\n1,2,2\n1,2,2\n2,1,2\n", "order_id, line"),
        ("order_id,sku,qty\n1,A,2\n1,B,3\n2,A,4\n", "order_id, sku, occurrence"),
        ("order_id,sku\n1,A\n1,B\n2,A\n", "order_id, sku"),
        ("product,price\nTea,3.50\nTea,3.50\nJam,4.00\n", "product, occurrence"),
        ("year,month,sum\n2023,1,5\n2023,2,6\n2024,1,7\n", "year, month"),
        ("id,name\n1,Ann\n1,Anne\n2,Bo\n", "id, occurrence"),
        ("share\n0.5\n0.5\n", "occurrence"),
        ("no,name\nC1,Ann\nC2,Bo\nC3,Cy\n,Di\n", "no"),
    ],
)
def test_the_key_of_a_file(duck, rows, key):
    assert drafted(duck, files(duck, things=rows))["things"][0] == key


def test_codes_are_found_by_their_values_and_keep_their_roles(duck):
    at = "2013-01-01 06:00:00"
    source = files(
        duck,
        airports="faa,name,dst\n04G,Lansdowne,A\nEWR,Newark,A\nJFK,Kennedy,N\n",
        planes="tailnum,seats\nN1,55\nN2,55\n",
        flights="year,carrier_code,flight,tailnum,origin,dest,time_hour\n"
        f"2013,UA,1,N1,EWR,04G,{at}\n2013,AA,1,,JFK,EWR,{at}\n2013,UA,2,N1,JFK,EWR,{at}\n"
        "2013,UA,1,N9,EWR,04G,2013-01-02 06:00:00\n",
    )
    assert drafted(duck, source)["flights"] == ("carrier_code, flight, time_hour", "lnk_flight")
    assert not [finding for finding in duck.check("new") if "Hop" in str(finding)]
    duck.update("new", day(1))
    routes = """SELECT tailnum, o.faa, d.faa FROM eff_flight JOIN lnk_flight USING (lnk_flight_hk)
        JOIN hub_plane USING (plane_hk) JOIN hub_airport o ON o.airport_hk = origin_hk
        JOIN hub_airport d ON d.airport_hk = dest_hk WHERE is_active"""
    assert duck.bag(routes) == bag(
        [("N1", "EWR", "04G"), (None, "JFK", "EWR"), ("N1", "JFK", "EWR"), ("N9", "EWR", "04G")]
    )


def test_numbers_refer_only_where_their_name_or_their_spread_proves_it(duck):
    ids, few = range(1, 31), [1, 2, 3] * 10
    source = files(
        duck,
        raw_customers=numbers("id,visits", ids, ids),
        raw_orders=numbers("id,user_id,store_id", range(101, 131), ids, few),
        raw_payments=numbers("id,order_id,qty", range(501, 531), range(101, 131), ids),
        raw_calls=numbers("id,caller_id", range(901, 931), ids),
        raw_edits=numbers("id,user_id,order_id", range(701, 731), few, few),
    )
    assert {name: link for name, (_, link) in drafted(duck, source).items()} == {
        "raw_customers": None,
        "raw_orders": "lnk_order_user",
        "raw_payments": "lnk_payment_order",
        "raw_calls": None,
        "raw_edits": None,
    }
    assert "may refer to raw_customers" in comments(duck, "raw_edits")
    assert "may refer to raw_customers" in comments(duck, "raw_calls")
    assert "for only 0 of 30 rows" in comments(duck, "raw_edits")


def test_amounts_and_events_are_no_keys(duck):
    source = files(
        duck,
        customers="id,name\n1,Ann\n2,Bo\n",
        profiles="customer_id,born,height\n1,1990-01-31,170\n2,1991-01-31,180\n",
        payments="customer_id,paid_on,amount\n1,2024-01-31,3.50\n2,2024-01-31,4.50\n",
        expenses="amount,category\n120,food\n75,rent\n",
        temperatures="temperature,humidity\n20,1\n21,1\n",
        staff="empno,age\n7369,30\n7499,30\n",
    )
    assert {name: key for name, (key, _) in drafted(duck, source).items()} == {
        "customers": "id",
        "profiles": "customer_id",
        "payments": "customer_id, paid_on, occurrence",
        "expenses": "category, occurrence",
        "temperatures": "occurrence",
        "staff": "empno",
    }
    model = (duck.folder / "models/vault.dv.yaml").read_text()
    assert "{customers: id, profiles: customer_id}" in model


def test_only_a_feeds_own_key_makes_versions_of_dated_files(duck):
    # By feed: the header, the rows of two days, and the key.
    cases = {
        "customers": ("customer_id,city", "1,A 1,A 2,A", "1,B 2,A", "customer_id"),
        "vendors": ("vend_no,city", "1,A 2,A", "1,B", "vend_no"),
        "shops": ("shop_id,city", "1,A 2,A 3,A ,B", "1,B 2,A 3,A ,C", "shop_id"),
        "members": ("member_id,seen", "1,2025-01-01 2,2025-01-01", "1,2025-01-02", "member_id"),
        "order_lines": ("order_id,line,qty", "1,1,5 1,2,5 2,1,5", "1,1,6", "order_id, line"),
        "takings": ("id,day,sum", "1,2025-01-01,5 2,2025-01-01,5", "1,2025-01-02,5", "id, day"),
        "sales": ("txn_id,sum", "1,5", "2,5", "txn_id"),
        "usage": ("customer_id,minutes", "1,5 2,5", "1,6", "customer_id, occurrence"),
        "calls": ("customer_id,topic", "1,a", "2,a", "customer_id, occurrence"),
        "refunds": ("a_id,b_id,sum", "1,1,5 1,2,5 2,1,5", "1,1,5", "a_id, b_id, occurrence"),
    }
    for name, (header, *days, _) in cases.items():
        for number, rows in enumerate(days, 1):
            duck.write(f"in/{name}_2025-01-0{number}.csv", "\n".join([header, *rows.split()]))
    for name, (key, _) in drafted(duck, duck.folder / "in").items():
        assert key == cases[name][-1]
        assert ("incremental: files" in comments(duck, name)) == ("occurrence" not in key)
    assert "have rows with the same customer_id" in comments(duck, "usage")


def test_a_weak_reference_is_only_offered(duck):
    source = files(
        duck,
        countries="code\nCA\nMA\nDE\n",
        users="id\n1\n2\n",
        members="member_id,club\n1,a\n1,b\n2,a\n",
        visits="id,member_id,state\n1,1,CA\n2,2,MA\n3,2,MA\n",
    )
    assert drafted(duck, source)["visits"] == ("id", None)
    assert "may refer to countries" in comments(duck, "visits")
    assert "named like the key of members" in comments(duck, "visits")


def test_a_key_with_an_empty_part_keeps_its_satellite_and_its_link(duck):
    rows = "site_code,slot_code,shop_id\nA,1,S\nA,2,S\nB,1,S\n"
    source = files(duck, shops="id\nS\n", bins=rows)
    assert drafted(duck, source)["bins"] == ("site_code, slot_code", "lnk_bin_shop")
    with (source / "bins.csv").open("a") as file:
        file.write("C,,S\nD,,T\n")
    duck.update("new", day(1))
    held = """SELECT site_code, s.shop_id, h.shop_id FROM hub_bin JOIN sat_bin s USING (bin_hk)
        JOIN lnk_bin_shop USING (bin_hk) JOIN eff_bin_shop USING (bin_shop_hk)
        JOIN hub_shop h USING (shop_hk) WHERE slot_code IS NULL"""
    assert duck.bag(held) == bag([("C", "S", "S"), ("D", "T", "T")])


def test_a_shared_time_is_no_reference(duck):
    rows = "at,page\n2024-01-01 10:00:00,a\n2024-01-01 10:00:01,a\n"
    found = drafted(duck, files(duck, clicks=rows, errors=rows + "2024-01-01 10:00:01,a\n"))
    assert found == {"clicks": ("at", None), "errors": ("at, occurrence", None)}


@pytest.mark.parametrize("declared", ["REFERENCES SHOPS (NO)", ""])
def test_a_database_gives_its_references_declared_or_not(duck, declared):
    file = duck.folder / "source.db"
    with closing(sqlite3.connect(file)) as source:
        source.executescript(f"""CREATE TABLE shops (no INT PRIMARY KEY, name TEXT);
            CREATE TABLE sales (ticket INT PRIMARY KEY, shop_no INT {declared});
            INSERT INTO shops VALUES (1, 'A'); INSERT INTO sales VALUES (7, 1)""")
    found = drafted(duck, f"sqlite:///{file}")
    assert found == {"shops": ("no", None), "sales": ("ticket", "lnk_sale_shop")}


def test_an_optional_key_that_looks_like_a_variable_is_none(duck):
    duck.write("in/a.jsonl", '{"id": 1, "${X}": 2}\n{"id": 2}\n')
    init(duck, duck.folder / "in")
    assert not [finding for finding in duck.check("new") if finding.is_error]


def test_names_keep_their_vowel_signs():
    assert [plain(name) for name in ("पूरा नाम", "ชื่อ")] == ["पूरा_नाम", "ชื่อ"]
