"""How `init` reads files: their headers, their types and their missing values."""

import gzip
import re
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest
import yaml
from pyarrow import parquet

from support.starter import files, init
from support.warehouse import bag, day

TWO_ROWS = "C1,Ann,10\nC2,Bo,20\n"


def start(warehouse, contents):
    """Run init on files by their paths."""
    for path, content in contents.items():
        warehouse.write(f"in/{path}", content)
    outcome = init(warehouse, warehouse.folder / "in")
    assert outcome.code == 0, outcome
    return outcome


def feed(warehouse, name):
    return yaml.safe_load((warehouse.folder / f"feeds/{name}.yaml").read_text())


def comments(warehouse, name):
    text = (warehouse.folder / f"feeds/{name}.yaml").read_text()
    return " ".join(re.findall(r"(?m)^ *# (.*)", text)[1:])


def as_parquet(**columns):
    stream = pa.BufferOutputStream()
    parquet.write_table(pa.table(columns), stream)
    return stream.getvalue().to_pybytes()


def test_files_as_people_save_them_give_the_same_rows(duck):
    contents = [
        "id,area,day,amount\n1,007,2024-01-31,1299.5\n2,12,2024-02-01,0.25\n",
        "\ufeffExport;;;\r\n\r\nID;Area;Day;Amount\r\n"
        "1;007;31.01.2024;1.299,50\r\n;;;\r\n2;12;1.2.2024;0,25",
        "Sales, by day\nid\tarea\tday\tamount\n"
        '1\t007\t1/31/2024\t"1,299.50"\n2\t12\t2/1/2024\t0.25\n',
        '"id", "area", "day", "amount"\n1, "007", 2024-01-31, 1299.5\n2, "12", 2024-02-01, 0.25\n',
        "sep=|\nid|area|day|amount|\n1|007|31 Jan 2024|1 299,5|\n2|12|1 Feb 2024|0,25|\n",
    ]
    names = ["plain", "german", "american", "spaced", "piped"]
    assert init(duck, files(duck, **dict(zip(names, contents, strict=True)))).code == 0
    duck.update("new")
    for name in names:
        assert duck.bag(f"SELECT area, day, amount FROM sat_{name}") == bag(
            [("007", datetime(2024, 1, 31), Decimal("1299.5")), ("12", datetime(2024, 2, 1), 0.25)]
        )


def test_titles_units_and_totals_are_no_rows(duck):
    header = "no,name,credit\n"
    contents = {
        "titles.csv": f"Customer list,Sales team,\n{header}{TWO_ROWS}",
        "details.csv": f"Report,Customers,All\nRows,2,3\n\n{header}{TWO_ROWS}",
        "remarks.csv": f"# by finance, do not edit, ever\n{header}{TWO_ROWS}",
        "units.csv": f"{header},,EUR\n{TWO_ROWS}",
        "dashes.csv": f"{header},,-\n{TWO_ROWS}",
        "sums.csv": f"{header}{TWO_ROWS},,30\n",
    }
    start(duck, contents)
    duck.update("new")
    assert duck.bag("SELECT credit FROM sat_dash") == bag([(10,), (20,)])
    for name, line in {"title": 2, "detail": 4, "remark": 2, "unit": 2, "sum": 4}.items():
        rows = duck.bag(f"SELECT name, credit FROM sat_{name}")
        assert rows == bag([("Ann", 10), ("Bo", 20)])
        assert f"line {line} of {name}s.csv" in comments(duck, f"{name}s")


def test_a_header_is_told_from_rows_or_else_asked_about(duck):
    contents = {
        "years.csv": "country,2023,2024\nPeru,1.5,2.5\nChad,3.5,4.5\n",
        "scores.csv": "player,score\nAnn,absent\nBo,3\nCy,4\n",
        "words.csv": "Ann,Rome\nBo,Oslo\n",
        "gaps.csv": "id,,a,,b,\n1,,x,y,z,w\n2,,x,y,z,w\n",
        "notes.csv": f"no,name,credit\n{TWO_ROWS},see below,7\nC3,Cy,5\n",
    }
    start(duck, contents)
    assert list(feed(duck, "years")["fields"]) == ["country", "n_2023", "n_2024"]
    assert "DECIDE" not in comments(duck, "years")
    assert "line 2 of scores.csv is loaded as a row" in comments(duck, "scores")
    assert "line 1 of words.csv is taken for the header" in comments(duck, "words")
    assert "not loaded: column 4, 6." in comments(duck, "gaps")
    assert "no is empty in line 4" in comments(duck, "notes")


def test_a_column_has_the_type_of_all_its_values_or_names_the_odd_one(duck):
    columns = {
        "days": ("01/01/2024", "01/02/2024", "'01/02/2024' can be read in two ways"),
        "visits": ("3", "1,500", "'1,500' can be read in two ways"),
        "weight": ("1.5", "heavy", "because of 'heavy'"),
        "due": ("2024-02-28", "2024-02-30", "because of '2024-02-30'"),
        "seen": ("2024-01-31T10:00:00Z", "2024-01-31T10:00:00+02:00", datetime(2024, 1, 31, 8)),
        "price": ("$5.25", "$1,299.50", Decimal("1299.5")),
        "gain": ("1.25", "(3.75)", Decimal("-3.75")),
        "sent": ("Mon, 1st Jan 2024", "2 February 2024", datetime(2024, 2, 2)),
        "paid_on": ("20240131", "20240201", datetime(2024, 2, 1)),
        "faa": ("04G", "06A", "06A"),
    }
    first, second, _ = (";".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    start(duck, {"things.csv": f"id;{';'.join(columns)}\n1;{first}\n2;{second}\n"})
    duck.update("new")
    said = comments(duck, "things")
    assert said.count("DECIDE") == 4
    for name, (_, written, outcome) in columns.items():
        is_unclear = str(outcome).endswith(("ways", "'"))
        assert (written if is_unclear else outcome,) in duck.rows(f"SELECT {name} FROM sat_thing")
        assert not is_unclear or outcome in said


def test_a_marker_among_numbers_is_missing_unless_it_may_be_a_country(duck):
    contents = {
        "planes.csv": "id,seats,maker\n1,55,NA\n2,NA,Airbus\n",
        "lands.csv": "id,area,land\n1,55,NA\n2,NA,DE\n",
    }
    start(duck, contents)
    duck.update("new")
    assert duck.bag("SELECT seats, maker FROM sat_plane") == bag([(55, None), (None, "Airbus")])
    assert "NULL in maker too" in comments(duck, "planes")
    assert duck.bag("SELECT area, land FROM sat_land") == bag([("55", "NA"), ("NA", "DE")])
    assert "'NA' may be a code in land" in comments(duck, "lands")


def test_each_format_keeps_its_own_types(duck):
    book = openpyxl.Workbook()
    book.active.title = "Pumps"
    for row in (["Our pumps"], [], ["id", "bar", "built", "room"]):
        book.active.append(row)
    book.active.append([1, 1.234, date(2024, 1, 31), "12"])
    book.active.append([2, "#DIV/0!", date(2024, 2, 1), "13"])
    book.create_sheet("Figures").append([1, 2])
    book.save(duck.write("in/plant.xlsx", ""))
    moments = [1_700_000_000_123_456_789], [1_700_000_000_000_000_000]
    fine, whole = (pa.array(moment, pa.timestamp("ns")) for moment in moments)
    lines = b'{"id":1,"kg":1.234,"tags":["a"]}\n{"id":2,"on":"2024-01-31"}\n'
    contents = {
        "crates.jsonl.gz": gzip.compress(lines),
        "ticks.parquet": as_parquet(id=[1], fine=fine, whole=whole, more=[{"a": 1}]),
        "settings.json": '[\n{"a": 1}\n]',
    }
    outcome = start(duck, contents)
    assert "'Figures'" in outcome.err and "settings.json" in outcome.err
    duck.update("new")
    assert duck.bag("SELECT bar, built, room FROM sat_pump") == bag(
        [(Decimal("1.234"), datetime(2024, 1, 31), "12"), (None, datetime(2024, 2, 1), "13")]
    )
    assert duck.bag('SELECT kg, tags, "on" FROM sat_crate') == bag(
        [(Decimal("1.234"), '["a"]', None), (None, None, datetime(2024, 1, 31))]
    )
    assert duck.rows("SELECT fine, whole, more FROM sat_tick") == [
        ("2023-11-14 22:13:20.123456789", datetime(2023, 11, 14, 22, 13, 20), '{"a":1}')
    ]


def test_a_feed_has_room_for_the_next_delivery_and_quotes_no_secret(duck):
    contents = {
        "users.csv": "id,Password,pin\n1,123456,1111\n2,654321,2222\n3,hunter2!,NA\n",
        "days.csv": "id,unsure,german,american\n1,03.04.2025,25.03.1984,03.25.1984\n",
        "rates.jsonl": (
            '{"id":1,"third":0.3333333333333333,"large":33333.3333333333,"mixed":1.234,"":1,'
            '"exact":0.123456789012345678,"unclear":1.5}\n'
            '{"id":2,"third":1,"large":1,"mixed":"2,5","exact":1,"unclear":"1,500","coupon":"X"}'
        ),
        "logs/part-00000.json": "",
        "logs/part-00001.json": '{"id":1,"a":1,"b":1,"error":"x"}\n{"id":2,"a":1,"b":1}',
    }
    assert "part-00000" not in start(duck, contents).err
    assert set(feed(duck, "users")["fields"]) == {"id", "password", "pin"}
    assert not re.search("hunter|NA|integer", (duck.folder / "feeds/users.yaml").read_text())
    masks = [field["format"]["mask"] for field in list(feed(duck, "days")["fields"].values())[1:]]
    assert masks == ["d.M.yyyy", "d.M.yyyy", "M.d.yyyy"]
    assert comments(duck, "days").count("read with the day first") == 1
    rates, logs = feed(duck, "rates"), feed(duck, "logs")["source"]
    assert rates["fields"] == {
        "id": "string",
        "third": "number",
        "large": "number",
        "mixed": {"type": "decimal(18,3)", "format": {"decimal": ","}},
        "exact": "decimal(18,18)",
        "unclear": "string",
        "coupon": "string",
    }
    assert "a key without a name" in comments(duck, "rates")
    assert "coupon" in rates["source"]["optional"]
    assert "error" in logs["optional"] and "exclude" not in logs


def test_what_stands_beside_or_below_a_table_is_named(duck):
    book = openpyxl.Workbook()
    rows = [["id", "n"], *([n, 5] for n in range(1, 310)), [310, 5, "late"], []]
    for row in (*rows, ["code", "label"], ["X", "ex"]):
        book.active.append(row)
    book.save(duck.write("in/sheets.xlsx", ""))
    contents = {
        "pairs.csv": "id,n\n1,2\n2,3\n\ncode,label\nX,ex\n",
        "years.csv": "product,2023,2024\na,2021,2022\nb,5,6\nc,7,19\n",
    }
    start(duck, contents)
    assert "not loaded: column C." in comments(duck, "sheets")
    assert "line 313 of sheets.xlsx looks like the header of a second" in comments(duck, "sheets")
    assert "line 5 of pairs.csv looks like the header of a second" in comments(duck, "pairs")
    assert "words" not in comments(duck, "years")


def test_like_files_are_parts_or_deliveries_of_one_feed(duck):
    source = duck.folder / "in"
    contents = {
        "trips/_SUCCESS": "",
        "stops/land=NA/part-00000.csv": "id,km\n1,NA\n2,5\n",
        "stops/land=NA/part-00001.csv": "",
        "trips/day=2024-01-31/part-0.parquet": as_parquet(id=[1], km=[5]),
        "trips/day=2024-02-01/part-0.parquet": as_parquet(id=[2], km=[7]),
        "shops/north.csv": "id,city\n1,Oslo\n",
        "shops/south.csv": "id,city\n2,Rome\n",
        "members/m_2024-01-01.csv": "id,city\n1,Oslo\n2,Rome\n",
        "members/m_2024-01-02.csv": "id,city\n1,Bern\n",
    }
    start(duck, contents)
    duck.update("new", day(1))
    (source / "members/m_2024-01-03.csv").write_text("id,city\n2,Nice\n")
    (source / "stops/land=NA/part-00001.csv").write_text("id,km\n3,7\n")
    (source / "stops/land=NA/part-00002.csv").write_text("")
    duck.update("new", day(2))
    assert duck.bag("SELECT km, land FROM sat_stop") == bag([(None, None), (5, None), (7, None)])
    assert duck.bag("SELECT km, day FROM sat_trip") == bag(
        [(5, datetime(2024, 1, 31)), (7, datetime(2024, 2, 1))]
    )
    assert duck.bag("SELECT city FROM sat_shop") == bag([("Oslo",), ("Rome",)])
    assert "parts of one snapshot" in comments(duck, "shops")
    history = "SELECT member_id, city FROM sat_member s JOIN hub_member USING (member_hk) "
    assert duck.rows(history + "ORDER BY member_id, s.load_date") == [
        ("1", "Oslo"),
        ("1", "Bern"),
        ("2", "Rome"),
        ("2", "Nice"),
    ]


def test_files_that_are_unlike_or_no_plain_table_are_named(duck):
    contents = {
        "sales_2023.csv": "id,qty\n1,5\n",
        "sales_2024.csv": "id,qty,tip\n2,5,1\n",
        "sales_2025.csv": "nr,amount\n3,5\n",
        "crm/people.csv": "id,name\n1,Ann\n",
        "crm/towns.csv": "id,town\n1,Oslo\n",
        "lists/colours.csv": "id,name\n1,red\n",
        "lists/sizes.csv": "id,name\n1,big\n",
        "lake/_delta_log/0.json": "{}",
        "lake/part-0.parquet": as_parquet(id=[1]),
    }
    warnings = " ".join(start(duck, contents).err.split())
    names = {file.stem for file in (duck.folder / "feeds").iterdir()}
    assert names == {"sales", "people", "towns", "lists"}
    assert all(word in warnings for word in ("sales_2025.csv", "towns.csv", "lake is a Delta"))
    assert feed(duck, "sales")["source"]["exclude"] == r"sales_2025\.csv"
    assert "not loaded: 'tip'" in comments(duck, "sales")
    assert "colours.csv and sizes.csv have rows with the same id" in comments(duck, "lists")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,Ann\n2,Bo\n", "things.csv:1: the file has no header"),
        ("C1,Ann\nC2,Bo\n", "things.csv:1: the file has no header"),
        ("id,name\nC1,Ann,\nC2,Bo,\n", "things.csv:1: the header has 2 columns"),
        ("id,a,A\n1,2,3\n", "things.csv:1: two columns are named"),
        ("id,a\n1,x\0\n", "things.csv:2: feed 'things' finds the character U+0000"),
        ("id,a\n1,é\n".encode("cp1252"), "--encoding"),
        ("", "the file is empty"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_is_written(duck, content, message):
    outcome = init(duck, files(duck, things=content))
    assert (outcome.code, message in outcome.err, duck.folder.exists()) == (1, True, False), outcome


def test_rows_that_repeat_but_for_blanks_load_as_one(duck):
    cities = "city_code,city,note\nA,Oslo,x\nB,Rome,\nB,Rome ,\n"
    assert init(duck, files(duck, cities=cities)).code == 0
    duck.update("new", day(1))
    assert duck.bag("SELECT city, note FROM sat_city") == bag([("Oslo", "x"), ("Rome", None)])
