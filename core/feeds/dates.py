"""Text to timestamps by a Java date mask, a whole array at a time, alike on every machine."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.feeds.arrays import MaskError, Parser, empty_as_null, literal, require
from vaultflow.core.feeds.date_spellings import (
    MONTHS,
    OFFSET,
    PATTERNS,
    WEEKDAYS,
    in_full_or_short,
    refuse_two_readings,
)
from vaultflow.core.feeds.zones import MICROSECONDS, Numbers, local, universal
from vaultflow.core.model.feeds import Format

# Masks that Arrow's own, much faster, parser reads alike when the text has the mask's length.
_FIXED = {"yyyy-MM-dd": 10, "yyyy-MM-dd HH:mm:ss": 19, "yyyy-MM-dd'T'HH:mm:ss": 19}
_DIGITS = {
    "y": ("year", 4),
    "M": ("month", 2),
    "d": ("day", 2),
    "D": ("day_of_year", 3),
    "H": ("hour", 2),
    "h": ("clock_hour", 2),
    "m": ("minute", 2),
    "s": ("second", 2),
    "S": ("fraction", 9),
}
_TOKEN = re.compile(r"'(?:[^']|'')+'|''|([A-Za-z])\1*|.", re.DOTALL)


def date_parser(spelled: Format, zone: str, *, counts_milliseconds: bool) -> Parser:
    """Without a mask, any date with only one reading is read. The result is local to `zone`."""
    mask = spelled.mask
    patterns = [mask_pattern(mask, spelled.locale, counts_milliseconds)] if mask else PATTERNS
    usual = "yyyy-MM-dd, or in another usual way with four digits for its year"
    cause = f"is not a date written as {mask or usual}"
    written_in = _known_zone(spelled.time_zone or zone)

    def parse(text: pa.Array) -> pa.Array:
        if written_in == zone and (moments := _fixed(text, mask)) is not None:
            return moments
        encoded = text.dictionary_encode()  # Dates repeat.
        if not mask:
            refuse_two_readings(encoded.dictionary)
        return parse_distinct(encoded.dictionary).take(encoded.indices)

    def parse_distinct(unread: pa.Array) -> pa.Array:
        moments = pa.nulls(len(unread), MICROSECONDS)
        for pattern in patterns:
            found = pc.extract_regex(unread, f"(?i)^{pattern}$")
            if len(fitting := found.drop_null()):
                parts = dict(zip(found.type.names, fitting.flatten(), strict=True))
                own = _zoned(_moments(parts), parts.get("offset"), written_in, zone)
                moments = pc.replace_with_mask(moments, found.is_valid(), own)
                unread = pc.if_else(found.is_valid(), None, unread)
            if unread.null_count == len(unread):
                return moments
        raise ValueError(cause)

    return parse


def _fixed(text: pa.Array, mask: str | None) -> pa.Array | None:
    sizes = pc.min_max(pc.binary_length(text)).as_py()
    if mask is None or sizes["min"] == sizes["max"] == _FIXED.get(mask, 0):
        with suppress(pa.ArrowInvalid):
            moments = text.cast(MICROSECONDS)
            return None if pc.any(pc.starts_with(text, "0000")).as_py() else moments
    return None


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise MaskError(f"the time zone '{name}', which is not known") from None


def mask_pattern(mask: str, locale: str | None = None, counts_milliseconds: bool = False) -> str:
    def refused(reason: str) -> MaskError:
        return MaskError(f"the mask '{mask}', {reason}")

    def is_digits(token: str) -> bool:
        return token[:1] in _DIGITS and not token.startswith("MMM")

    tokens = [match[0] for match in _TOKEN.finditer(mask)]
    pattern, seen = "", set()
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if token == "'":
            raise refused("in which a quote is not closed")
        if not (token.isascii() and token.isalpha()):
            quoted = token[1:-1] if len(token) > 2 else token
            pattern += literal(quoted.replace("''", "'"))
            continue
        if is_digits(token):
            name, most = _DIGITS[token[0]]
            if name == "year":
                name, most = ("short_year", 2) if len(token) == 2 else (name, most)
            elif name == "fraction" and counts_milliseconds and len(token) <= 3:
                name, most = "milliseconds", 3
            least = most if token[0] == "y" else 1
            # Digits that touch can only be told apart by their count.
            if is_digits(following) and token[0] != "y":
                least = most = min(len(token), 9)
            elif pattern.endswith("})") and token[0] != "y":
                least = min(len(token), most)
            body = rf"\d{{{least},{most}}}"
        elif token[0] in "MEa":
            if locale and not locale.lower().startswith("en"):
                raise refused(f"whose names are read in English only, not in '{locale}'")
            name = {"M": "month_name", "E": "weekday", "a": "half"}[token[0]]
            words = MONTHS if token[0] == "M" else WEEKDAYS
            body = "[ap]m" if token[0] == "a" else in_full_or_short(words)
        elif token[0] in "ZXz":
            name, body = "offset", OFFSET
        else:
            raise refused(f"whose letter {token[0]} is not supported")
        if token[0] in seen or f"<{name}>" in pattern:
            raise refused(f"which has {token} twice")
        seen.add(token[0])
        pattern += f"(?P<{name}>{body})"
    if not seen:
        raise refused("which is not a date mask")
    if ("h" in seen) != ("a" in seen) or {"h", "H"} <= seen:
        raise refused("which needs either HH, or hh with a for AM and PM")
    if "D" in seen and seen & {"M", "d"}:
        raise refused("which has DD, the day of the year, beside a month or day")
    if {"y", "d"} <= seen and "M" not in seen:
        raise refused("which has no month: that is MM, and mm is the minute")
    return pattern


def _moments(parts: Mapping[str, pa.Array]) -> Numbers:
    def number(name: str, default: int, low: int = 0, high: int = 999_999_999) -> Numbers:
        if name not in parts:
            return np.full(len(next(iter(parts.values()))), default)
        values = empty_as_null(parts[name]).cast(pa.int64()).fill_null(default).to_numpy()
        require((low <= values) & (values <= high), f"has no valid {name.replace('_', ' ')}")
        return np.asarray(values)

    def position(name: str, words: Sequence[str]) -> Numbers:
        short = pc.utf8_slice_codeunits(pc.utf8_lower(parts[name]), 0, 3)
        found = pc.index_in(short, pa.array([word[:3] for word in words]))
        return np.asarray(found.cast(pa.int64()).to_numpy())

    year, month = number("year", 1970, 1, 9999), number("month", 1, 1, 12) - 1
    if "short_year" in parts:
        earliest = date.today().year - 80
        year = earliest + (number("short_year", 0) - earliest) % 100
    if "month_name" in parts:
        month = position("month_name", MONTHS)
    span = "Y" if "day_of_year" in parts else "M"
    start = ((year - 1970) * 12 + month).astype("datetime64[M]")
    days = start + (number("day", 1, 1) + number("day_of_year", 1, 1) - 2).astype("timedelta64[D]")
    require(days.astype(f"datetime64[{span}]") == start, "is a day that the calendar does not have")
    if "weekday" in parts:
        weekdays = (days.astype(np.int64) + 3) % 7
        require(weekdays == position("weekday", WEEKDAYS), "names the wrong weekday")
    hour = number("hour", 0, 0, 23)
    if "half" in parts:
        hour = number("clock_hour", 0, 1, 12) % 12 + 12 * position("half", ("am", "pm"))
    seconds = (hour * 60 + number("minute", 0, 0, 59)) * 60 + number("second", 0, 0, 59)
    microseconds = seconds * 1_000_000 + number("milliseconds", 0) * 1000
    if "fraction" in parts:
        nanoseconds = pc.utf8_rpad(parts["fraction"], 9, "0").cast(pa.int64()).to_numpy()
        require(nanoseconds % 1000 == 0, "is finer than the microsecond that a timestamp holds")
        microseconds += nanoseconds // 1000
    return np.asarray(days + microseconds.astype("timedelta64[us]"))


def _zoned(moments: Numbers, offsets: pa.Array | None, written_in: str, zone: str) -> pa.Array:
    plain = pa.array(moments, MICROSECONDS)
    if offsets is not None:
        has_offset = pc.not_equal(offsets, "")
        plain = pc.if_else(has_offset, None, plain)
    if written_in != zone:
        plain = local(universal(plain, written_in), zone)
    if offsets is None:
        return plain
    digits = pc.utf8_rpad(pc.replace_substring_regex(offsets, r"\D", ""), 4, "0")
    hours, minutes = np.divmod(digits.cast(pa.int64()).to_numpy(), 100)
    require((hours < 24) & (minutes < 60), "has no valid offset")
    west = pc.match_substring(offsets, "-").to_numpy(zero_copy_only=False)
    ahead = (np.where(west, -1, 1) * (hours * 60 + minutes)).astype("timedelta64[m]")
    return pc.coalesce(plain, local(pa.array(moments - ahead, MICROSECONDS), zone))
