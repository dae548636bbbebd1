"""Which column of a CSV file a field reads, and which lines are no rows."""

import random

import pytest

from vaultflow.core.feeds import csv_files
from vaultflow.core.feeds.csv_header import bind_fields
from vaultflow.core.model.feeds import Feed, Field
from vaultflow.core.model.sources import CsvSource

PEOPLE = {"code": "string", "name": "string", "city": "string"}
HEADER = "code,name,city\n"
ANN, BO = ("C1", "Ann", "Rome"), ("C2", "Bo", "Oslo")
CREDITS = {"code": "string", "name": "string", "credit": "integer"}
TWO = "code,name,credit\nC1,Ann,10\nC2,Bo,20\n"


def test_a_missing_column_is_refused_with_a_line_that_settles_it(feed):
    content = "code,name,phone,city_name\nC1,Ann,555,Rome\n"
    feed.in_csv(PEOPLE, content).refused(
        "(?s)things.csv:1: .*'city', which the header lacks: it has 'code', 'name', 'phone', "
        "'city_name'.*`source_name: \"city_name\"`"
    )
    assert feed.in_csv(PEOPLE | {"city": {"source_name": "city_name"}}, content).load() == [ANN]


def test_a_field_reads_its_source_name_only(feed):
    fields = PEOPLE | {"city": {"source_name": "town"}}
    feed.in_csv(fields, HEADER + "C1,Ann,Lazio\n").refused("needs the column 'town'")
    assert feed.in_csv(fields, "code,name,city,town\nC1,Ann,Lazio,Rome\n").load() == [ANN]


def test_two_fields_may_read_one_column(feed):
    fields = {"code": "string", "name": "string", "again": {"source_name": "name"}}
    assert feed.in_csv(fields, "name,code\nAnn,C1\n").load() == [("C1", "Ann", "Ann")]


@pytest.mark.parametrize("header", ["nr,naam,stad", "name,code,x", ",2024,2025", "0,1,2"])
def test_position_counts_when_it_is_asked_for(feed, header):
    content = f"{header}\nC1,Ann,Rome\n"
    feed.in_csv(PEOPLE, content).refused("header")
    assert feed.in_csv(PEOPLE, content, bind="position").load() == [ANN]


def test_a_hop_feed_is_told_its_line_for_vaultflow_yaml(things):
    things.csv(["code", "name"], "nr,naam\nC1,Ann\n")
    things.refused('`feeds: {"things": {bind: position}}` to vaultflow.yaml')
    things.warehouse.options(feeds={"things": {"bind": "position"}})
    assert things.load() == [("C1", "Ann")]


@pytest.mark.parametrize(
    ("content", "source", "message"),
    [
        ("C1,Ann,Rome\nC2,Bo,Oslo\n", {}, "(?s):1: .*finds no header.*`header_lines: 0`"),
        ("1,Ann,Rome\n", {"bind": "position"}, ":1: .*looks like data"),
        ("People,,\nnr,naam,stad\n", {"bind": "position"}, "(?s)a title.*`header_lines: 2`"),
        (f"C1,Ann,Rome\n{HEADER}C2,Bo,Oslo\n", {}, "(?s):1: .*above the header.*_lines: 2`"),
        (f"People\nC1,,Rome\n{HEADER}", {}, ":2: .*above the header"),
        ("C1,Ann,,\ncode,name,city,x\nC2,Bo,,\n", {}, ":1: .*above the header"),
        (f"code,name\nC1,Ann\n{HEADER}C2,Bo,Oslo\n", {}, ":3: .*header again"),
        ("C1,Ann,Rome\ncode,name,city\n", {"header_lines": 0}, ":2: .*header again"),
        (f"{HEADER}C1,Ann,Rome\nC2,Bo,Oslo\n", {"header_lines": 2}, "(?s)rows below.*_lines: 1`"),
        ("nr,b,c\nC1,Ann,Rome\nNR,B,C\n", {"bind": "position"}, ":3: .*header again"),
        (f"\ufeff{HEADER}C1,Zoë,Köln\n", {"encoding": "windows-1252"}, ":1: .*mark of UTF-8"),
    ],
)
def test_what_has_two_readings_is_refused(feed, content, source, message):
    feed.in_csv(PEOPLE, content, **source).refused(message)


@pytest.mark.parametrize(
    "again",
    ['\ufeff"code","name","city"', "CODE, Name ,CITY", "city,code,name", "nr,name,city"],
)
def test_a_second_header_is_refused_however_it_is_written(feed, again):
    feed.in_csv(PEOPLE, f"{HEADER}C1,Ann,Rome\n\n{again}\nC2,Bo,Oslo\n").refused(":4: .*again")


@pytest.mark.parametrize(
    ("content", "source", "rows"),
    [
        (f"By,the,office\n{HEADER}C1,Ann,Rome\n", {"header_lines": 2}, [ANN]),
        ("Printed on,Monday,,\ncode,name,city,x\nC1,Ann,Rome,1\n", {}, [ANN]),
        ("\ufeffC1,Ann,Rome\n\ufeffC2,Bo,Oslo\n", {"header_lines": 0}, [ANN, BO]),
        ('code, name, city\nC1, Ann, Rome\nC2,"Bo", Oslo\n', {}, [ANN, BO]),
        (f"{HEADER}CODE,code,Code\n", {}, [("CODE", "code", "Code")]),
    ],
)
def test_what_has_one_reading_loads(feed, content, source, rows):
    assert feed.in_csv(PEOPLE, content, **source).load() == rows


@pytest.mark.parametrize(
    "second", ["-,-,kg", ",1000,%", ",1000,1000", "Number,2024,2025", "A1,A2,A3", "10,9,9", "0,1,2"]
)
def test_a_counted_line_that_is_not_plainly_a_row_is_left_out(second):
    names, source = ["id", "v", "w"], CsvSource(header_lines=2)
    feed = Feed(name="things", source=source, fields=tuple(Field(name=name) for name in names))
    assert bind_fields(f"id,v,w\n{second}\nC1,5,1\nC2,6,1\n", feed, source, names).lines == 2


@pytest.mark.parametrize(
    "last",
    [
        "Total,,30",
        "GRAND TOTAL:,,31\n,,\n\n",
        "Summe,,30\nPrinted on Monday,,",
        "Total 2025,All,30",
        ",Total,30",
        ",,30",
        "Everyone,,30",
        "Subtotal,,30\nTotal,30",
    ],
)
def test_totals_are_refused_or_left_out(feed, last):
    feed.write("in/u.csv", "code,name,credit\nC3,Cy,5\n")
    feed.in_csv(CREDITS, TWO + last).refused(
        "(?s)things.csv:[45]: .*line of totals.*`totals: skip`"
    )
    rows = [("C1", "Ann", 10), ("C2", "Bo", 20), ("C3", "Cy", 5)]
    assert feed.in_csv(CREDITS, TWO + last, totals="skip").load() == rows


@pytest.mark.parametrize(
    ("content", "source", "last"),
    [
        (TWO + "C3,,30", {}, ("C3", None, 30)),
        (TWO + "C3,Total,30", {}, ("C3", "Total", 30)),
        (TWO + "TOTAL,Total SA,7", {}, ("TOTAL", "Total SA", 7)),
        (TWO + "OTHER,,7", {}, ("OTHER", None, 7)),
        (TWO + 'C3,"a\nTotal",30', {}, ("C3", "a\nTotal", 30)),
        ("code,name,credit\n1,a,1\n2,b,1\n3,,2", {}, ("3", None, 2)),
        (TWO + "TOTAL,,30", {"totals": "load"}, ("TOTAL", None, 30)),
    ],
)
def test_a_last_row_that_is_only_like_totals_loads(feed, content, source, last):
    assert feed.in_csv(CREDITS, content, **source).load()[2:] == [last]


@pytest.mark.parametrize("seed", range(6))
def test_a_bare_sum_is_found_at_any_block_size(feed, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(csv_files, "BLOCK_SIZE", chance.randint(1, 200))
    cents = [chance.randint(-50_000, 900_000) for _ in range(chance.randint(2, 40))]
    rows = [(f"C{n:02}", f"{value / 100:_.2f}") for n, value in enumerate(cents)]
    symbols = str.maketrans("_.", chance.choice([".,", ",.", " ,"]))
    rows = [(code, amount.translate(symbols)) for code, amount in rows]
    total = ("", f"{sum(cents) / 100:_.2f}".translate(symbols))
    content = "\n".join(map(";".join, [("code", "amount"), *rows, total])) + "\n" * seed
    fields = {"code": "string", "amount": "string"}
    feed.in_csv(fields, content).refused(f":{len(rows) + 2}: .*line of totals")
    assert feed.in_csv(fields, content, totals="skip").load() == rows


def test_a_hop_feed_skips_totals_by_a_line_in_vaultflow_yaml(things):
    things.csv(["code", "credit:Integer"], "code,credit\nC1,10\nTotal,10\n")
    things.refused('`feeds: {"things": {totals: skip}}` to vaultflow.yaml')
    things.warehouse.options(feeds={"things": {"totals": "skip"}})
    assert things.load() == [("C1", 10)]


@pytest.mark.parametrize("size", [70, 2**20])
@pytest.mark.parametrize(
    "subtotal", ["Subtotal,,{sum}", "{name} Total,,{sum}", ",Total {name},{sum}"]
)
def test_subtotals_are_refused_or_left_out(feed, monkeypatch, subtotal, size):
    monkeypatch.setattr(csv_files, "BLOCK_SIZE", size)
    north, south = subtotal.format(name="North", sum=30), subtotal.format(name="South", sum=5)
    content = f"{TWO}{north}\nC3,Cy,5\n{south}\nGrand Total,,35\nPrinted on Monday,,\n"
    feed.in_csv(CREDITS, content).refused("things.csv:4: .*line of totals")
    rows = [("C1", "Ann", 10), ("C2", "Bo", 20), ("C3", "Cy", 5)]
    assert feed.in_csv(CREDITS, content, totals="skip").load() == rows


@pytest.mark.parametrize("row", [("Average", None, 7), ("3", "Total", 30), ("Total", "Oil", 30)])
def test_a_word_of_totals_among_the_rows_is_a_value(feed, row):
    line = ",".join(str(value or "") for value in row)
    assert row in feed.in_csv(CREDITS, f"{TWO}{line}\nC4,Di,1\n").load()


def test_a_repeated_year_is_no_subtotal(feed):
    fields = {"firm": "string", "year": "integer", "sales": "integer"}
    content = "firm,year,sales\nEni,2024,10\nTotal,2024,99\nShell,2024,5\n"
    assert ("Total", 2024, 99) in feed.in_csv(fields, content).load()
