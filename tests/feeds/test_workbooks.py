"""Sheets of .xlsx workbooks."""

import io
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pytest

from vaultflow.core.feeds import excel_files, workbooks

FIELDS = {"id": "string", "amount": "decimal(9,2)"}
HEADER = ["id", "amount"]


def workbook(edits=(), **sheets):
    """`edits` change its XML into what only other programs write."""
    book, saved, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if name == "Codes":
            sheet["A2"].number_format = "00000"
    book.save(saved)
    with zipfile.ZipFile(saved) as before, zipfile.ZipFile(edited, "w") as after:
        for name in before.namelist():
            part = before.read(name)
            for old, new in edits:
                part = part.replace(old, new)
            after.writestr(name, part)
    return edited.getvalue()


def declared(feed, data, fields=FIELDS, **source):
    feed.write("in/things.xlsx", data)
    feed.write("in/~$things.xlsx", b"the lock of an open workbook")
    return feed.declare({"kind": "excel", "folder": "in", **source}, fields)


def test_real_dates_and_numbers_need_no_format_but_texts_follow_it(feed_on_each):
    rows = [
        ["ID", "Amount", "Day", "Opens", "Note"],
        [1234, 0.1 + 0.2, date(2024, 2, 1), time(9, 30), 'a\n"b"'],
        ["A7", "1.299,50", "03/04/2024", "#N/A", 1.234],
    ]
    fields = {
        "id": "string",
        "amount": {"type": "decimal(9,2)", "format": {"decimal": ",", "grouping": "."}},
        "day": {"type": "date", "format": {"mask": "dd/MM/yyyy"}},
        "opens": "string",
        "note": "string",
    }
    assert declared(feed_on_each, workbook(Codes=rows), fields, nulls=["#N/A"]).load() == [
        ("01234", Decimal("0.3"), datetime(2024, 2, 1), "09:30:00", 'a\n"b"'),
        ("A7", Decimal("1299.5"), datetime(2024, 4, 3), None, "1.234"),
    ]


def test_titles_gaps_and_totals_are_left_out(feed, monkeypatch):
    monkeypatch.setattr(excel_files, "BLOCK_ROWS", 2)
    table = [HEADER, ["C1", 1], [], ["C2", 2], ["Subtotal", 3], ["C3", 4], ["C4", 8], ["Total", 15]]
    rows = [["Sales, by day"], [], *([None, *row] for row in table)]
    # The size that the sheet states is too small.
    data = workbook([(b'ref="A1:C10"', b'ref="A1:A1"')], Notes=[["Read me"]], Sales=rows)
    loaded = declared(feed, data, sheet="sales", totals="skip").load()
    assert loaded == [("C1", 1), ("C2", 2), ("C3", 4), ("C4", 8)]


def test_a_formula_gives_its_stored_result(feed):
    edits = [(b"<f>2+3</f><v></v>", b"<f>2+3</f><v>5</v>")]
    data = workbook(edits, Sales=[HEADER, ["C1", 1], ["C2", "=2+3"]])
    assert declared(feed, data).load() == [("C1", 1), ("C2", 5)]


def test_a_sheet_of_notes_is_not_the_feeds(feed):
    data = workbook(Notes=[["Sent by finance"]], Sales=[HEADER, ["C1", 1]])
    assert declared(feed, data).load() == [("C1", 1)]


FORMULA = [HEADER, ["C1", "=2+3"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (workbook(A=[HEADER], B=[HEADER]), "several sheets: 'A', 'B'.*\n.*`sheet: "),
        (workbook(A=[HEADER, ["C1", 1]], B=[["C2", 2]]), "several sheets: 'A', 'B'"),
        (workbook(A=[HEADER, ["C1", "#DIV/0!"]]), "xlsx:2: .*#DIV/0! in cell B2\n.*nulls"),
        (workbook(A=FORMULA), r"=2\+3 in cell B2, but no stored result"),
        (workbook([(b"<v></v>", b"<v>0</v>")], A=FORMULA), "no stored result"),
        (workbook(A=[HEADER, ["C1", 1], [], ["Total", 1]]), "xlsx:4: .*totals"),
        (workbook(A=[HEADER, ["C1", 1], HEADER]), "xlsx:3: .*header again"),
        (workbook(A=[HEADER, [], ["C1", "ten"]]), "'amount' in cell B3: 'ten' is not a number"),
        (workbook(A=[HEADER])[:-99], "cannot read this file as an .xlsx workbook"),
        (b"id,amount\n", "no .xlsx workbook\n.*kind: csv"),
    ],
    ids=range(10),
)
def test_faults_are_named(feed, data, message):
    declared(feed, data).refused(message)


def test_a_workbook_that_unpacks_too_far_is_refused(feed, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_SIZE", 1000)
    assert "unpacks to over" in declared(feed, workbook(A=[HEADER])).errors()


def test_a_part_without_fields_has_the_types_of_its_cells(feed):
    rows = [["id", "n", "day", "mixed"], ["C1", 1.5, date(2024, 2, 1), 1], ["C2", 2, None, "x"]]
    feed.write("things.xlsx", workbook(A=rows))
    part = {"name": "sheet", "source": {"kind": "excel", "file": "things.xlsx"}}
    sql = "SELECT id, typeof(n) || typeof(day) || typeof(mixed) AS types FROM sheet WHERE n < 2"
    feed.declare(
        {"kind": "free_sql", "sql": sql, "feeds": [part]}, {"id": "string", "types": "string"}
    )
    assert feed.load() == [("C1", "DECIMAL(18,2)DATEVARCHAR")]
