"""DATE_FORMAT and TO_DATE, made of parts that every engine computes alike, in English."""

import re

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.types import FLOAT, INTEGER, TEXT
from vaultflow.core.sql.trees import Expr, Operand, case, concat, eq, fn, lit, not_null, op

_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday"
_SHORTHANDS = {"%r": "%h:%i:%s %p", "%T": "%H:%i:%s"}


def _names(names: str, length: int | None = None) -> list[str]:
    return [name[:length].upper() for name in names.split()]


# Longest first, each with the part of a timestamp that it gives.
_TOKENS = {
    "MONTH": ("month", "|".join(_names(_MONTHS))),
    "YYYY": ("year", "[0-9]{4}"),
    "HH24": ("hour", "[0-9]{1,2}"),
    "HH12": ("hour", "[0-9]{1,2}"),
    "MON": ("month", "|".join(_names(_MONTHS, 3))),
    **dict.fromkeys(("YY", "RR"), ("year", "[0-9]{2}")),
    "MM": ("month", "[0-9]{1,2}"),
    "DD": ("day", "[0-9]{1,2}"),
    "DY": ("", "|".join(_names(_DAYS, 3))),
    "HH": ("hour", "[0-9]{1,2}"),
    "MI": ("minute", "[0-9]{1,2}"),
    "SS": ("second", "[0-9]{1,2}"),
    **dict.fromkeys((*(f"FF{n}" for n in range(1, 10)), "FF"), ("", "[0-9]{1,9}")),
    **dict.fromkeys(("AM", "PM"), ("half", "AM|PM")),
    "D": ("", "[1-7]"),
}


def format_date(dialect: Dialect, moment: Expr, pattern: str) -> Expr:
    """By MySQL's codes."""

    def part(name: str) -> Expr:
        return dialect.cast(fn("FLOOR", fn("DATE_PART", name, moment)), INTEGER)

    def digits(number: Expr, width: int = 0) -> Expr:
        text = dialect.cast(number, TEXT)
        return fn("LPAD", text, width, "0") if width else text

    month = fn("SPLIT_PART", _MONTHS, " ", part("month"))
    weekday = fn("SPLIT_PART", _DAYS, " ", op(part("dow"), "+", 1))
    hour12 = op(op(op(part("hour"), "+", 11), "%", 12), "+", 1)
    codes = {
        "Y": digits(part("year"), 4),
        "y": digits(op(part("year"), "%", 100), 2),
        "m": digits(part("month"), 2),
        "c": digits(part("month")),
        "M": month,
        "b": fn("LEFT", month, 3),
        "d": digits(part("day"), 2),
        "e": digits(part("day")),
        "j": digits(part("doy"), 3),
        "H": digits(part("hour"), 2),
        "k": digits(part("hour")),
        **dict.fromkeys("hI", digits(hour12, 2)),
        "l": digits(hour12),
        "i": digits(part("minute"), 2),
        **dict.fromkeys("sS", digits(part("second"), 2)),
        "f": digits(op(part("microseconds"), "%", 1_000_000), 6),
        "p": case((op(part("hour"), "<", 12), "AM"), otherwise="PM"),
        "W": weekday,
        "a": fn("LEFT", weekday, 3),
        "w": digits(part("dow")),
    }
    spelled = re.sub("%.", lambda code: _SHORTHANDS.get(code[0], code[0]), pattern)
    pieces = [
        codes.get(code, lit(code)) if code else lit(plain)
        for code, plain in re.findall("%(.)|([^%]+|%)", spelled, re.DOTALL)
    ]
    return case((not_null(moment), concat(dialect.constant("", TEXT), *pieces)))


def parse_date(dialect: Dialect, text: Expr, pattern: str) -> Expr:
    """By Oracle's tokens. Text of another shape gives NULL, and an impossible date an error."""
    pieces = re.findall("|".join([*_TOKENS, "."]), pattern.upper(), re.DOTALL)
    given = {_TOKENS[piece][0]: piece for piece in pieces if piece in _TOKENS}
    if not {"year", "month"} <= given.keys():
        problem = f"uses the format '{pattern}', which lacks a year or a month"
        raise VaultflowError(problem, "Add them: a calculation cannot depend on today's date.")
    text = dialect.upper(fn("TRIM", text))

    def shape(caught: str | None) -> str:
        def regex(piece: str) -> str:
            if piece not in _TOKENS:
                return re.escape(piece) if piece.isascii() and piece.isprintable() else piece
            return f"({'' if piece == caught else '?:'}{_TOKENS[piece][1]})"

        return f"^{''.join(map(regex, pieces))}$"

    def found(part: str) -> Expr:
        return fn("REGEXP_REPLACE", text, shape(given[part]), r"\1")

    def number(part: str, default: int = 0) -> Operand:
        return dialect.cast(found(part), INTEGER) if part in given else default

    year, month, hour = number("year"), number("month"), number("hour")
    if given["year"] != "YYYY":
        century = case((op(year, "<", 50 if given["year"] == "RR" else 100), 2000), otherwise=1900)
        year = op(year, "+", century)
    if given["month"] != "MM":
        name = fn("LEFT", found("month"), 3)
        month = case(*((eq(name, short), n) for n, short in enumerate(_names(_MONTHS, 3), 1)))
    if "half" in given and given.get("hour") != "HH24":
        hour = op(op(hour, "%", 12), "+", case((eq(found("half"), "PM"), 12), otherwise=0))
    second = dialect.cast(number("second"), FLOAT)
    moment = fn("MAKE_TIMESTAMP", year, month, number("day", 1), hour, number("minute"), second)
    return case((dialect.matches(text, shape(None)), moment))
