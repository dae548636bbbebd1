from datetime import date, datetime

import pytest
from dimensional.stars import MODEL, calendar, counts, date_field, month, said

from vaultflow.core.model.dimensional.date_generator import (
    Calendar,
    CalendarRows,
    DateField,
    usual_fields,
)
from vaultflow.core.model.types import DataType

KEY = date_field("date_key", "Integer", "YYYYMMDD")


def values(mask, kind, first, last=None, locale="en_US", **options):
    field = DateField(name="x", type=DataType(kind=kind), mask=mask, locale=locale)
    span = {"start": first, "end": last or first, "reference": "2024-05-15"}
    rows = CalendarRows(calendar=Calendar(**span, fields=[field], **options), now=month(1))
    return rows.column_values(())["x"]


@pytest.mark.parametrize(
    ("mask", "day", "expected"),
    [
        ("@day_of_week", "2024-03-03", 7),
        ("@IS_WEEKEND", "2024-03-02", True),
        ("", "2024-03-01", False),
        ("@rel_day", "2024-05-13", -2),
        ("@rel_week", "2024-05-13", 0),
        ("@rel_week", "2024-05-12", -1),
        ("@rel_month", "2023-12-31", -5),
        ("@rel_quarter", "2025-01-01", 3),
        ("@rel_year", "2023-12-31", -1),
        ("@rel_label_month", "2024-03-31", "M-2"),
        ("@rel_label_quarter", "2024-06-30", "Q"),
        ("@rel_label_week", "2024-05-20", "W+1"),
        ("@ytd", "2024-05-15", True),
        ("@ytd", "2023-01-01", False),
        ("@ytg", "2024-05-15", False),
        ("@ytg", "2024-05-16", True),
        ("@rolling12", "2023-05-15", True),
        ("@rolling12", "2023-05-14", False),
        ("yy/M/d D QQQ", "2024-02-09", "24/2/9 40 Q1"),
        ("EEE EEEE, dd MMM 'o''clock' ''", "2024-02-09", "Fri Friday, 09 Feb o'clock '"),
        ("YYYY-ww e", "2023-12-31", "2024-01 1"),
        ("yyyyMM", "2024-02-09", 202402),
    ],
)
def test_masks(mask, day, expected):
    kind = {bool: "boolean", int: "integer", str: "string"}[type(expected)]
    assert values(mask, kind, day) == [expected]


def test_fiscal_fields_follow_the_offsets():
    parts = ["year", "quarter", "month", "day_of_year", "week"]
    found = [values(f"@fiscal_{p}", "integer", "2024-07-01", month_offset=6)[0] for p in parts]
    assert found == [2025, 1, 1, 1, 1]
    offsets = {"day_offset": 1, "week_offset": 1, "month_offset": 1}
    assert values("@fiscal_day_of_year", "integer", "2024-01-23", **offsets) == [60]


def test_weeks_and_names_follow_the_locale():
    days = ["2021-01-01", "2021-01-03", "2023-12-31"]
    assert [values("w", "integer", day)[0] for day in days] == [1, 2, 1]
    assert [values("w", "integer", day, locale="en-GB")[0] for day in days] == [53, 53, 52]
    assert values("EEEE d. MMMM, e", "string", "2024-03-03", locale="de_DE") == [
        "Sonntag 3. März, 7"
    ]
    iso = [f"{date.fromordinal(n):%G-%V}" for n in range(730120, 730120 + 10_000)]
    assert values("YYYY-ww", "string", "2000-01-01", "2027-05-18", "de_DE") == iso


@pytest.mark.parametrize(
    ("generator", "problem"),
    [
        ({"fields": {"field": date_field("x", "String", "HH:mm")}}, "has 'HH' in its mask"),
        ({"fields": {"field": date_field("x", "String", "'open")}}, "unclosed quote"),
        ({"fields": {"field": date_field("x", "String")}}, "has no mask"),
        ({"fields": {"field": date_field("x", "Integer", "@rel_dya")}}, "mean '@rel_day'"),
        ({"fields": {"field": date_field("x", "Integer", "MMMM")}}, "cannot make a integer"),
        ({"fields": {"field": date_field("x", "String", "M", "xx_YY")}}, "unknown locale"),
        ({"fields": None, "dayOffset": 1}, "has no fields"),
        ({"startDate": "2031-01-01"}, "after its end"),
        ({"startDate": "0001-01-01"}, "more than 400,000 days"),
        ({"endDate": "31.12.2030"}, "endDate is '31.12.2030'"),
    ],
)
def test_a_wrong_generator_is_named(duck, generator, problem):
    duck.model(MODEL, calendar(**{"fields": {"field": KEY}} | generator))
    assert problem in said(duck.check(MODEL), errors=True)


def test_the_usual_calendar_loads_once(warehouse):
    warehouse.model(MODEL, calendar(attributes=[field.name for field in usual_fields()[1:]]))
    assert counts(warehouse.update(MODEL, month(1)), "d_date")["inserted"] == 11_323
    assert counts(warehouse.update(MODEL, month(2)), "d_date") == {"read": 11_323}
    assert warehouse.rows("SELECT * FROM d_date WHERE date_key = 20240229") == [
        (20240229, datetime(2024, 2, 29), 4, 29, 60, 9, 2, "February", 1, 2024, False, month(1))
    ]


def test_relative_fields_move_with_the_load_and_the_clock_is_no_change(warehouse):
    fields = [KEY, date_field("past", "Boolean", "@ytd"), date_field("half", "Number", "d'.5'")]
    fields += [date_field("load_dt", "Timestamp", "@now"), date_field("made", "Timestamp")]
    span = {"startDate": "2024-01-01", "endDate": "2024-01-02 00:00", "fields": {"field": fields}}
    warehouse.model(MODEL, calendar(attributes=["past", "half", "load_dt", "made"], **span))
    for number in (1, 2, 3):
        warehouse.update(MODEL, month(number))
    assert warehouse.rows("SELECT * FROM d_date ORDER BY 1") == [
        (20240101, True, 1.5, month(1), month(1)),
        (20240102, True, 2.5, month(2), month(2)),
    ]
