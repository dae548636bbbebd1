"""The keys and references that `init` finds where nothing declares them."""

import sqlite3
from contextlib import closing

import pytest

from support.starter import files, init
from support.warehouse import bag, day
from vaultflow.core.starter.names import plain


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
        "raw_calls": "lnk_call_caller",
        "raw_edits": None,
    }
    assert "may refer to raw_customers" in comments(duck, "raw_edits")
    assert "for only 0 of 30 rows" in comments(duck, "raw_edits")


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


def test_names_keep_their_vowel_signs():
    assert [plain(name) for name in ("पूरा नाम", "ชื่อ")] == ["पूरा_नाम", "ชื่อ"]
