"""Java's date and number masks, read strictly."""

from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vaultflow.core.feeds.arrays import MaskError, first_failure
from vaultflow.core.feeds.reader import read_as
from vaultflow.core.feeds.values import converter
from vaultflow.core.model.feeds import Field, Format
from vaultflow.core.model.types import DECIMAL, TEXT, DataType, Family, SqlType


def parser(kind, zone="UTC", **spelled):
    field = Field(name="x", type=DataType(kind=kind), format=Format(**spelled))
    wanted = read_as(field, TEXT)
    return converter(field, SqlType(Family.DECIMAL, 38, 18) if wanted == DECIMAL else wanted, zone)


def parse(text, kind, **arguments):
    value, null, blank = parser(kind, **arguments)(pa.array([text, None, " "])).to_pylist()
    assert null is None and blank is None
    return value


@pytest.mark.parametrize(
    ("mask", "text", "expected"),
    [
        (None, "2024-03-04", "2024-03-04"),
        (None, "2024/3/4 5:06:07.25", "2024-03-04 05:06:07.250"),
        (None, "2024-03-04T05:06:07+02:00", "2024-03-04 03:06:07"),
        (None, "25 Mar 1984", "1984-03-25"),
        (None, "25MAR1984", "1984-03-25"),
        (None, "Sept. 1st, 1984 3:05 PM", "1984-09-01 15:05"),
        (None, "Sun, 25 Mar 1984 10:00:00 +0100", "1984-03-25 09:00"),
        (None, "25.3.1984 10:00", "1984-03-25 10:00"),
        (None, "03.25.1984", "1984-03-25"),
        (None, "25/03/1984", "1984-03-25"),
        (None, "3/25/1984 12:00:01 am", "1984-03-25 00:00:01"),
        (None, "03-03-1984", "1984-03-03"),
        (None, "19840325", "1984-03-25"),
        ("yyyy-MM-dd", "2024-3-4", "2024-03-04"),
        ("yyyy-MM-dd HH:mm:ss", "9999-12-31 23:59:59", "9999-12-31 23:59:59"),
        ("dd/MM/yyyy", "03/04/2025", "2025-04-03"),
        ("M/d/yyyy h:mm a", "3/4/2025 12:05 AM", "2025-03-04 00:05"),
        ("M/d/yyyy hh:mm a", "3/4/2025 12:05 pm", "2025-03-04 12:05"),
        ("yyyyMMddHHmmss", "20240229235958", "2024-02-29 23:59:58"),
        ("EEE, d MMM yyyy", "Thu, 29 FEB 2024", "2024-02-29"),
        ("MMMM d, yyyy", "September 1, 0001", "0001-09-01"),
        ("yyyy.DDD", "2024.366", "2024-12-31"),
        ("dd.MM.yy", "01.02.24", "2024-02-01"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-01-01T00:30:00.5-01:30", "2024-01-01 02:00:00.5"),
        ("yyyy-MM-dd HH:mm z", "2024-01-01 00:30 GMT", "2024-01-01 00:30"),
        ("yyyy HH 'o''clock'", "2024 07 o'clock", "2024-01-01 07:00"),
    ],
)
def test_dates(mask, text, expected):
    assert parse(text, "timestamp", mask=mask) == datetime.fromisoformat(expected)


def test_one_batch_may_hold_dates_of_several_spellings():
    texts = ["25 Mar 1984", None, "2024-3-4", "12/31/1999", "25 Mar 1984", "2000-01-02T00"]
    days = ["1984-03-25", None, "2024-03-04", "1999-12-31", "1984-03-25", "2000-01-02"]
    expected = [day and datetime.fromisoformat(day) for day in days]
    assert parser("date")(pa.array(texts)).to_pylist() == expected


@pytest.mark.parametrize(
    "batches", [[["1.500", "2,5"]], [["1.500"], ["2,5"]], [["2,5"], ["7"], ["1.500"]]]
)
def test_a_decimal_comma_anywhere_puts_three_decimals_in_doubt(batches):
    read = parser("decimal")
    with pytest.raises(ValueError, match="two readings"):
        for batch in batches:
            read(pa.array(batch))


def test_two_digit_years_reach_eighty_years_back():
    first = date.today().year - 80
    years = [parse(f"{year % 100:02}", "date", mask="yy").year for year in (first, first + 99)]
    assert years == [first, first + 99]


def test_a_date_counts_milliseconds_where_a_timestamp_has_a_fraction():
    assert parse("1.5", "date", mask="s.S").microsecond == 5_000
    assert parse("1.5", "timestamp", mask="s.S").microsecond == 500_000


def test_zones_end_in_the_projects():
    noon = datetime(2024, 7, 1, 12)
    assert parse("2024-07-01 10:00:00Z", "timestamp", zone="Europe/Brussels") == noon
    assert parse("2024-07-01 12:00:00", "timestamp", zone="Europe/Brussels") == noon
    assert parse("2024-07-01 21:00:00", "timestamp", time_zone="Asia/Tokyo") == noon
    with pytest.raises(ValueError, match="clock change"):
        parse("2024-10-27 02:30:00", "timestamp", time_zone="Europe/Brussels")


@pytest.mark.parametrize(
    ("kind", "spelled", "text", "expected"),
    [
        ("integer", {}, " -007 ", -7),
        ("integer", {}, "+12.00", 12),
        ("integer", {}, "1e3", 1000),
        ("integer", {}, "1.234.567", 1234567),
        ("integer", {}, "12,34,567", 1234567),
        ("integer", {}, "1\u202f500", 1500),
        ("decimal", {}, "1,299.50", "1299.5"),
        ("decimal", {}, "\u22121.299,50", "-1299.5"),
        ("decimal", {}, "0,125", "0.125"),
        ("decimal", {}, "1234,567", "1234.567"),
        ("decimal", {}, "(1'299.50)", "-1299.5"),
        ("decimal", {}, "12,5-", "-12.5"),
        ("decimal", {}, "1.500", "1.5"),
        ("integer", {"mask": "#"}, str(2**63 - 1), 2**63 - 1),
        ("integer", {"mask": "#,##0"}, "1,234", 1234),
        ("integer", {"grouping": "."}, "1.000", 1000),
        ("number", {"mask": "0.00"}, "1.23456", 1.23456),
        ("number", {"decimal": ","}, "1,234", 1.234),
        ("number", {"mask": "0.0E0"}, "1.5E-3", 0.0015),
        ("number", {"mask": " ###0.0#;-###0.0#"}, "-.5", -0.5),
        ("decimal", {"mask": "#,##0.00", "decimal": ","}, "-1.234.567,89", "-1234567.89"),
        ("decimal", {"grouping": " ", "decimal": ","}, "1\u00a0234,5", "1234.5"),
        ("decimal", {"grouping": ","}, "12,34,567", "1234567"),
        ("decimal", {"mask": "#.#%"}, "12.5%", "0.125"),
        ("decimal", {"mask": "#,##0.00;(#,##0.00)"}, "(1,000.10)", "-1000.1"),
        ("decimal", {"mask": "0.00;0.00-"}, "3.10-", "-3.1"),
        ("decimal", {"mask": "¤#,##0.00", "currency": "$"}, "-$1,000.10", "-1000.1"),
        ("decimal", {"mask": "0.00 ¤", "currency": "€"}, "5.25 €", "5.25"),
        ("boolean", {}, "yes", True),
        ("boolean", {}, "0", False),
    ],
)
def test_numbers_and_flags(kind, spelled, text, expected):
    assert parse(text, kind, **spelled) == (Decimal(expected) if kind == "decimal" else expected)


@pytest.mark.parametrize(
    ("kind", "spelled", "text", "cause"),
    [
        ("date", {}, "03/04/2025", "two readings"),
        ("date", {}, "Mon 3-4-2025 10:00", "two readings"),
        ("date", {}, "25/03/84", "four digits"),
        ("date", {}, "03.04.2025", "two readings"),
        ("date", {}, "3. 4. 2025 10:00", "two readings"),
        ("date", {}, "13.25.1984", "month"),
        ("date", {}, "Mon, 25 Mar 1984", "weekday"),
        ("date", {}, "45000", "not a date"),
        ("date", {}, "2023-02-29", "calendar"),
        ("date", {}, "0000-01-01", "year"),
        ("date", {"mask": "yyyy-MM-dd"}, "2024-01-01 10:00", "not a date"),
        ("date", {"mask": "dd/MM/yyyy"}, "01/13/2024", "month"),
        ("date", {"mask": "dd/MM/yyyy"}, "01/02/24", "not a date"),
        ("date", {"mask": "yyyyMMdd"}, "2024111", "not a date"),
        ("date", {"mask": "yyyy DDD"}, "2023 366", "calendar"),
        ("date", {"mask": "E yyyy-MM-dd"}, "Mon 2024-01-02", "weekday"),
        ("date", {"mask": "yyyy-MM-dd z"}, "2024-01-02 CST", "not a date"),
        ("timestamp", {}, "2024-01-01 24:00:00", "hour"),
        ("timestamp", {}, "2024-01-01 00:00:00.1234567", "microsecond"),
        ("integer", {}, "1,234", "two readings"),
        ("number", {}, "-1,500", "two readings"),
        ("number", {}, "1,2,3", "not a number"),
        ("number", {}, "12 34", "not a number"),
        ("number", {}, "1.299,500.5", "not a number"),
        ("number", {}, "(-5)", "not a number"),
        ("number", {}, "$5", "not a number"),
        ("integer", {}, "1.000", "thousands"),
        ("integer", {}, "1.500", "two readings"),
        ("integer", {}, "1.5", "rounding"),
        ("integer", {}, "0x10", "not a number"),
        ("integer", {}, str(2**63), "64 bits"),
        ("number", {"grouping": ","}, "1,5", "not a number"),
        ("number", {"grouping": ","}, "0,125", "not a number"),
        ("number", {"decimal": ","}, "1.5", "not a number"),
        ("number", {"mask": "#%"}, "12", "not a number"),
        ("number", {}, "nan", "not a number"),
        ("number", {}, "1e999", "too large"),
        ("decimal", {}, "0." + "1" * 19, "rounding"),
        ("decimal", {}, str(2**128 + 1), "does not fit"),
        ("boolean", {}, "maybe", "none of"),
    ],
)
def test_refused_values(kind, spelled, text, cause):
    row, found = first_failure(parser(kind, **spelled), pa.array([None, "", text, None, text]))
    assert row == 2 and cause in str(found)


@pytest.mark.parametrize(
    ("kind", "spelled", "cause"),
    [
        ("date", {"mask": "YYYY-MM-dd"}, "letter Y"),
        ("date", {"mask": "yyyy-mm-dd"}, "no month"),
        ("date", {"mask": "yyyy-MM-DD"}, "day of the year"),
        ("date", {"mask": "yyyy-MM-dd hh:mm"}, "AM and PM"),
        ("date", {"mask": "yyyy 'x"}, "not closed"),
        ("date", {"mask": "d MMM yyyy", "locale": "fr_FR"}, "English"),
        ("date", {"time_zone": "Mars/Olympus"}, "not known"),
        ("number", {"mask": "yyyy"}, "not a number mask"),
        ("number", {"mask": "¤0"}, "currency"),
        ("number", {"decimal": ",", "grouping": ","}, "unclear"),
    ],
)
def test_refused_formats(kind, spelled, cause):
    with pytest.raises(MaskError, match=cause):
        parser(kind, **spelled)


@settings(max_examples=300)
@given(st.from_regex(r"-?[0-9]{1,45}(\.[0-9]{0,45})?(e-?[0-9]{1,2})?", fullmatch=True))
def test_a_decimal_is_exact_or_refused(text):
    try:
        value = parse(text, "decimal")
    except ValueError:
        whole, _, fraction = text.lstrip("-").partition(".")
        assert "e" in text or len(whole) > 20 or len(fraction) > 18
    else:
        assert value == Decimal(text)


@given(st.lists(st.datetimes(), min_size=1))
def test_any_moment_comes_back(moments):
    texts = [f"{m.day}.{m.month}.{m.year:04} {m:%H%M%S,%f}" for m in moments]
    assert (
        parser("timestamp", mask="d.M.yyyy HHmmss,SSSSSS")(pa.array(texts)).to_pylist() == moments
    )


@settings(max_examples=300)
@given(st.text("yMdDHhmsSaEXZ'#0,.;%¤-(\\[ é", max_size=8), st.text("0123456789,.-% (", max_size=8))
def test_any_mask_parses_or_is_refused_in_words(mask, text):
    for kind in ("date", "decimal"):
        with suppress(MaskError):
            try:
                parse(text, kind, mask=mask, currency="$")
            except ValueError as failure:
                assert type(failure) is ValueError  # Not one of Arrow's.
