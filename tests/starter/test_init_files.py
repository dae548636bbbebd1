"""How `init` reads files: their headers, their types and their missing values."""

from datetime import datetime
from decimal import Decimal

import pytest

from support.starter import files, init
from support.warehouse import bag, day


@pytest.mark.parametrize(
    "content",
    [
        "id,area,day,amount\n1,007,2024-01-31,1299.5\n2,12,2024-02-01,0.25\n",
        "\ufeffExport;;;\r\n\r\nID;Area;Day;Amount\r\n"
        "1;007;31.01.2024;1.299,50\r\n;;;\r\n2;12;1.2.2024;0,25",
        "Sales, by day\nid\tarea\tday\tamount\n"
        '1\t007\t1/31/2024\t"1,299.50"\n2\t12\t2/1/2024\t0.25\n',
        '"id", "area", "day", "amount"\n1, "007", 2024-01-31, 1299.5\n2, "12", 2024-02-01, 0.25\n',
        "sep=|\nid|area|day|amount|\n1|007|31 Jan 2024|1 299,5|\n2|12|1 Feb 2024|0,25|\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows(duck, content):
    assert init(duck, files(duck, sales=content)).code == 0
    duck.update("new")
    assert duck.bag("SELECT area, day, amount FROM sat_sale") == bag(
        [("007", datetime(2024, 1, 31), Decimal("1299.5")), ("12", datetime(2024, 2, 1), 0.25)]
    )


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (("01/02/2024", "03/04/2024"), "'01/02/2024' can be read in two ways"),
        (("1.234", "12.500"), "'1.234' can be read in two ways"),
        (("1.5", "2.5", "n/a"), "because of 'n/a'"),
    ],
)
def test_an_unclear_column_stays_text_and_asks(duck, values, reason):
    rows = "".join(f"{number};{value}\n" for number, value in enumerate(values))
    init(duck, files(duck, things=f"id;x\n{rows}"))
    assert reason in (duck.folder / "feeds/things.yaml").read_text()
    duck.update("new")
    assert duck.bag("SELECT x FROM sat_thing") == bag(zip(values))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,Ann\n2,Bo\n", "things.csv:1: the file has no header"),
        ("id,a,A\n1,2,3\n", "things.csv:1: two columns are named"),
        ("id,a,n\n1,x,2\nTotal,,2\n", "things.csv:3: feed 'things' finds a line of totals"),
        ("id,a\n1,é\n".encode("cp1252"), "--encoding"),
        ("", "the file is empty"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_is_written(duck, content, message):
    outcome = init(duck, files(duck, things=content))
    assert (outcome.code, message in outcome.err, duck.folder.exists()) == (1, True, False), outcome


def test_a_column_without_a_name_is_told_by_its_place_in_the_file(duck):
    assert init(duck, files(duck, things="id,,a,,b\n1,,x,y,z\n2,,x,y,z\n")).code == 0
    assert "column 4 of the file has no name" in (duck.folder / "feeds/things.yaml").read_text()


def test_rows_that_repeat_but_for_blanks_load_as_one(duck):
    cities = "city_code,city,note\nA,Oslo,x\nB,Rome,\nB,Rome ,\n"
    assert init(duck, files(duck, cities=cities)).code == 0
    duck.update("new", day(1))
    assert duck.bag("SELECT city, note FROM sat_city") == bag([("Oslo", "x"), ("Rome", None)])
