"""The ways to write a date that need no mask, as patterns whose groups name its parts."""

import re
from itertools import product

import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.feeds.arrays import TwoReadingsError, require

MONTHS = re.findall(
    r"\w+", "january february march april may june july august september october november december"
)
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
OFFSET = r"(?:Z|UTC|GMT|(?:GMT|UTC)?[-+]\d\d(?::?\d\d)?)"


def in_full_or_short(words: list[str]) -> str:
    return "|".join(f"{word}|{word[:3]}" for word in words)


_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_NAME = rf"(?P<month_name>{in_full_or_short(MONTHS)}|sept)\.?"
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th|\.)?"
# The first that fits counts. A year of two digits could be a day, or in another century.
_DAYS = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_MONTH}\. ?(?P<day>1[3-9]|[23]\d)\. ?{_YEAR}",
    rf"{_DAY}\. ?{_MONTH}\. ?{_YEAR}",
    rf"{_MONTH}[-/](?P<day>1[3-9]|[23]\d)[-/]{_YEAR}",
    rf"{_DAY}[-/]{_MONTH}[-/]{_YEAR}",
    rf"{_ORDINAL}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
    rf"{_NAME}[-/ ]{_ORDINAL}(?:, ?|[-/ ]){_YEAR}",
    rf"{_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}",
    # With the year last, its 19 or 20 would stand where this has the month.
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_YEAR}年{_MONTH}月{_DAY}日",
)
_MINUTES = r":(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
_ZONE = rf" ?(?P<offset>{OFFSET})?"
_TIMES = (
    rf"(?:(?:,? |T)(?P<hour>\d\d?){_MINUTES}{_ZONE})?",
    rf",? (?P<clock_hour>\d\d?){_MINUTES}[ \x{{202f}}]?(?P<half>[ap]m){_ZONE}",
)
_WEEKDAY = ("", rf"(?P<weekday>{in_full_or_short(WEEKDAYS)}),? ")
PATTERNS = [weekday + day + time for weekday, time, day in product(_WEEKDAY, _TIMES, _DAYS)]
# Arrow's fast parser reads an hour alone, and a value must not depend on the others in its batch.
PATTERNS.append(rf"{_YEAR}-{_MONTH}-{_DAY}[ T](?P<hour>\d\d)")


def refuse_two_readings(text: pa.Array) -> None:
    """PATTERNS would read 01/02/2024 and 01.02.2024 with the day first."""
    mark = r"(?:[-/]|\. ?)"
    pattern = rf"^(?:\pL+,? )?(?P<one>\d\d?){mark}(?P<other>\d\d?){mark}\d{{4}}"
    found = pc.extract_regex(text, pattern)
    one, other = (part.cast(pa.int8()) for part in found.drop_null().flatten())
    is_clear = pc.or_(pc.equal(one, other), pc.greater(pc.max_element_wise(one, other), 12))
    require(is_clear, "has two readings: its day or its month may come first", TwoReadingsError)
