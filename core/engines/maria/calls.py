"""The functions that compilers call, as MariaDB computes them."""

from collections.abc import Mapping

from sqlglot import exp

from vaultflow.core.engines.translating import Call, ignoring_null, renamed
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, all_of, eq

_PARTS = {"doy": "DAYOFYEAR", "microseconds": "MICROSECOND"}


def text_sql(text: str) -> str:
    return sql.lit(text).sql("mysql")


def replaced(text: Expr, changes: Mapping[str, str]) -> Expr:
    """One REPLACE inside the other, as a single node: a tree of them would be too deep."""
    if not changes:
        return text
    pairs = (f"{text_sql(old)}, {text_sql(new)}" for old, new in changes.items())
    return sql.fn("(".join(["REPLACE"] * len(changes)), text, exp.Var(this="), ".join(pairs)))


def _trimming(side: str) -> Call:
    """MariaDB's TRIM removes a whole text, and not any of its characters."""

    def trim(text: Expr, characters: Expr | None = None) -> Expr:
        characters = sql.lit(" ") if characters is None else characters
        if characters.is_string and len(characters.name) == 1:
            return exp.Trim(this=text, expression=characters, position=side)
        escaped = sql.fn("REGEXP_REPLACE", characters, r"[\\\[\]^-]", r"\\\0")
        any_of_them = sql.fn("CONCAT", "[", escaped, "]+")
        start, end = sql.fn("CONCAT", "^", any_of_them), sql.fn("CONCAT", any_of_them, r"\z")
        patterns = {"LEADING": start, "TRAILING": end, "BOTH": sql.fn("CONCAT", start, "|", end)}
        trimmed = sql.fn("REGEXP_REPLACE", text, patterns[side], "")
        return sql.case((eq(characters, ""), text), otherwise=trimmed)

    return trim


def _split_part(text: Expr, separator: Expr, number: Expr) -> Expr:
    enough = sql.fn("CONCAT", text, sql.fn("REPEAT", separator, number))
    first_parts = sql.fn("SUBSTRING_INDEX", enough, separator, number)
    return sql.fn("SUBSTRING_INDEX", first_parts, separator, -1)


def _date_part(part: Expr, moment: Expr) -> Expr:
    if part.name == "dow":
        return exp.Paren(this=sql.op(sql.fn("DAYOFWEEK", moment), "-", 1))
    return sql.fn(_PARTS.get(part.name, part.name.upper()), moment)


def _date_trunc(period: Expr, moment: Expr) -> Expr:
    days: dict[str, sql.Operand] = {
        "day": 0,
        "week": sql.fn("WEEKDAY", moment),
        "month": sql.op(sql.fn("DAYOFMONTH", moment), "-", 1),
    }
    return sql.fn("SUBDATE", sql.fn("DATE", moment), days[period.name])


def _make_timestamp(year: Expr, month: Expr, day: Expr, *time: Expr) -> Expr:
    date = sql.fn("CONCAT_WS", "-", sql.fn("LPAD", year, 4, "0"), month, day)
    return sql.cast_as(sql.fn("CONCAT", date, " ", sql.fn("CONCAT_WS", ":", *time)), "DATETIME(6)")


def _is_date(moment: Expr) -> Expr:
    """MariaDB has no infinity, but dates whose month or day is zero, or such as 31 February."""
    parts = (sql.op(sql.fn(part, moment), ">", 0) for part in ("MONTH", "DAYOFMONTH"))
    last_day = sql.fn("DAYOFMONTH", sql.fn("LAST_DAY", moment))
    in_month = sql.op(sql.fn("DAYOFMONTH", moment), "<=", last_day)
    return exp.Paren(this=all_of(*parts, in_month))


CALLS: dict[str, Call] = {
    "DATE_PART": _date_part,
    "DATE_TRUNC": _date_trunc,
    "GREATEST": ignoring_null("GREATEST"),
    "ISFINITE": _is_date,
    "LEAST": ignoring_null("LEAST"),
    "LENGTH": renamed("CHAR_LENGTH"),
    "LTRIM": _trimming("LEADING"),
    "MAKE_TIMESTAMP": _make_timestamp,
    "RTRIM": _trimming("TRAILING"),
    "SPLIT_PART": _split_part,
    "STRPOS": renamed("INSTR"),
    "TO_HEX": renamed("HEX"),
    "TRANSLATE": lambda text, old, new: replaced(text, dict(zip(old.name, new.name, strict=True))),
    "TRIM": _trimming("BOTH"),
    "TRUNC": lambda number: sql.fn("TRUNCATE", number, 0),
}
