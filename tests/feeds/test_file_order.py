"""Which file of a folder is the later one."""

import random
from datetime import date, timedelta

import pytest

from vaultflow.core.feeds.file_order import file_order


@pytest.mark.parametrize(
    "names",
    [
        "a.csv B.csv c.csv",
        "part-9.csv part-10.csv part-100.csv",
        "c.csv c(1).csv c(2).csv",
        "99998.csv 99999.csv 100000.csv 100101.csv",
        "31-01-2025.csv 01-02-2025.csv",
        "12.31.2024.csv 1.2.2025.csv",
        "c_31122024.csv c_01012025.csv",
        "31-Jan-2025.csv 01-Feb-2025.csv",
        "december_2024.csv january_2025.csv april_2025.csv",
        "q4-2024.csv q1-2025.csv",
        "2024/12/31/z.csv 2025/1/1/a.csv",
        "full_20250101.csv delta_20250102.csv",
        "full_202501010800.csv delta_202501010900.csv",
        "2025-01-31-2000.csv 2025-02-01-1900.csv",
        "0_initial.csv 2025-01-01.csv 2025-01-02.csv",
    ],
)
def test_names_that_tell_the_order(names):
    expected = [(name, place) for place, name in enumerate(names.split())]
    assert list(file_order(names.split()[::-1]).items()) == expected


@pytest.mark.parametrize(
    "names",
    [
        "01-02-2025.csv 02-01-2025.csv",
        "31-01-25.csv 01-02-25.csv",
        "sales_dec.csv sales_jan.csv",
        "initial.csv 31-01-2025.csv 01-02-2025.csv",
        "initial.csv 2025-01-31.csv",
        "c_full.csv c_delta.csv",
        "c.csv c_old.csv",
        "c.csv c_2025-01-31.csv",
        "east.csv west.csv",
    ],
)
def test_names_with_two_readings_put_no_file_before_another(names):
    assert file_order(names.split()) == dict.fromkeys(names.split(), 0)


@pytest.mark.parametrize("mask", ["%Y%m%d", "%d-%m-%Y", "%m%d%Y", "%d%b%Y", "%y%m%d", "%d.%m.%y"])
def test_an_earlier_day_is_never_the_later_file(mask):
    chance = random.Random(mask)
    for _ in range(200):
        days = sorted(chance.sample(range(900), chance.randint(2, 5)))
        names = [f"c_{date(2024, 1, 1) + timedelta(day):{mask}}.csv" for day in days]
        places = list(map(file_order(names).get, names))
        assert places in (list(range(len(names))), [0] * len(names)), names


def test_the_later_files_row_wins(feed_on_each):
    feed = feed_on_each.in_csv({"code": "string", "tier": "string"}, "", exclude="things.csv")
    feed.write("in/31-01-2025.csv", "code,tier\nA,silver\nB,gold\n")
    feed.write("in/01-02-2025.csv", "code,tier\nA,gold\nB,bronze\n")
    assert feed.load() == [("A", "gold"), ("B", "bronze")]


def test_files_without_an_order_load_until_their_rows_conflict(feed):
    feed.in_csv({"code": "string", "tier": "string"}, "", exclude="things.csv")
    feed.write("in/01-02-2025.csv", "code,tier\nA,silver\n")
    feed.write("in/02-01-2025.csv", "code,tier\nB,gold\n")
    assert feed.load() == [("A", "silver"), ("B", "gold")]
    feed.write("in/02-01-2025.csv", "code,tier\nA,gold\n")
    feed.warehouse.refused(feed.model_file, match="order_by")
