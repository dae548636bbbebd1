"""Which file of a folder is the later one, as far as the names tell."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import TypeAlias

from vaultflow.core.feeds.date_spellings import MONTHS
from vaultflow.core.feeds.packing import plain_name

_Key: TypeAlias = tuple[list[int], list[str | int], list[str | int], str]

_MONTH_NAME = f"(?<![a-z])(?:{'|'.join(f'{name}|{name[:3]}' for name in MONTHS)})(?![a-z])"
# One digit needs something else on both sides: 2025111 is no date.
_PARTS = {
    "yyyy": r"(?P<year>(?:19|20)\d\d)",
    "yy": r"(?P<year>\d\d)",
    "m": rf"(?P<month>0[1-9]|1[0-2]|(?<!\d)[1-9](?!\d)|{_MONTH_NAME})",
    "d": r"(?P<day>0[1-9]|[12]\d|3[01]|(?<!\d)[1-9](?!\d))",
    # A month, a week or a quarter.
    "n": rf"(?P<month>\d\d?(?!\d)|{_MONTH_NAME})",
}


def _spelling(parts: str) -> re.Pattern[str]:
    date = "[-_./ ]?".join(_PARTS[part] for part in parts.split())
    # A time of day may follow a whole date at once, as in 202501312359.
    time = r"(?:\d{4}|\d{6})?" if {"yyyy", "d"} <= {*parts.split()} else ""
    return re.compile(rf"(?<!\d){date}(?={time}(?!\d))")


# The surest first. The spellings of one group can be mistaken for each other.
_SPELLINGS = [
    [_spelling(parts) for parts in group]
    for group in (
        ["yyyy m d"],
        ["d m yyyy", "m d yyyy"],
        ["yyyy m"],
        ["yy m d", "d m yy", "m d yy"],
        ["n yyyy"],
    )
]


def file_order(names: Sequence[str]) -> dict[str, int]:
    """Each name with its place, the earliest first. If the names do not tell, all have place 0."""
    by_name = sorted(names, key=_key)
    orders = _possible_orders(by_name)
    if orders and all(order == orders[0] for order in orders):
        return {name: place for place, name in enumerate(orders[0])}
    return dict.fromkeys(by_name, 0)


def _possible_orders(by_name: list[str]) -> list[list[str]]:
    """One for each way to read a date in every name. Without dates, that of the names."""
    for group in _SPELLINGS:
        fitting = [one for one in group if all(one.search(name.casefold()) for name in by_name)]
        if fitting:
            return [_by_date(by_name, spelling) for spelling in fitting]
    # Only some have a date. The names count unless they contradict those dates.
    for spelling in (*_SPELLINGS[0], *_SPELLINGS[1]):
        dated = [name for name in by_name if spelling.search(name.casefold())]
        if dated != _by_date(dated, spelling):
            return []
    return [by_name] if all(_counts_up(*pair) for pair in pairwise(by_name)) else []


def _counts_up(*names: str) -> bool:
    """Whether two names first differ in a number or a single letter, and so are of one series.

    The alphabet says nothing about `full` and `delta`, `new` and `old`, or `dec` and `jan`.
    """
    shorter, longer = sorted((re.findall(r"\d+|[^\W\d_]+", _stem(n)) for n in names), key=len)
    for one, other in zip(shorter, longer, strict=False):
        if one != other:
            return (one + other).isdigit() or len(one) == len(other) == 1
    # `c(1)` is the download after `c`, but `c_2025-01-31` may be a copy that was put aside.
    return re.fullmatch(r"\d{1,3}", "".join(longer[len(shorter) :][:1])) is not None


def _stem(name: str) -> str:
    name = plain_name(name)
    return name.removesuffix(PurePosixPath(name).suffix).casefold()


def _by_date(names: list[str], spelling: re.Pattern[str]) -> list[str]:
    return sorted(names, key=lambda name: _key(name, spelling.search(name.casefold())))


def _key(name: str, date: re.Match[str] | None = None) -> _Key:
    """The date, then what follows it, such as a time, then the whole name."""
    stem = _stem(name)
    if date is None:
        return [], [], _with_numbers(stem), name
    parts = [_number(date.groupdict().get(part, "0")) for part in ("year", "month", "day")]
    return parts, _with_numbers(stem[date.end() :]), _with_numbers(stem), name


def _number(part: str) -> int:
    return int(part) if part.isdigit() else [name[:3] for name in MONTHS].index(part[:3]) + 1


def _with_numbers(text: str) -> list[str | int]:
    """So that part-9 comes before part-10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", text))]
