"""The functions that compilers call, as Trino computes them."""

from collections.abc import Sequence

from sqlglot import exp

from vaultflow.core.engines.translating import Call, ignoring_null, renamed
from vaultflow.core.sql import trees
from vaultflow.core.sql.trees import Expr, case, cast_as, coalesce, fn, lit, not_null, op

# A call or an array takes at most 127 or 254 values.
_MOST_VALUES = 120


def array(items: Sequence[Expr]) -> Expr:
    starts = range(0, len(items), _MOST_VALUES)
    parts = (list(items[at : at + _MOST_VALUES]) for at in starts)
    return trees.concat(*(exp.Array(expressions=part) for part in parts))


def function(parameter: str, result: Expr) -> Expr:
    return exp.Lambda(this=result, expressions=[trees.name(parameter)])


def let(name: str, value: Expr, result: Expr) -> Expr:
    """The result, in which `name` stands for a value that is computed once."""
    return fn("element_at", fn("transform", array([value]), function(name, result)), 1)


def _ascii(text: Expr) -> Expr:
    """The first character's code, and 0 for an empty text. The cast cuts the rest off."""
    return fn("codepoint", cast_as(fn("concat", text, fn("chr", 0)), "VARCHAR(1)"))


def _concat_ws(separator: Expr, *texts: Expr) -> Expr:
    return fn("concat_ws", separator, *([array(texts)] if len(texts) > _MOST_VALUES else texts))


def _date_part(part: Expr, moment: Expr) -> Expr:
    if part.name == "dow":
        return exp.Paren(this=op(fn("day_of_week", moment), "%", 7))
    if part.name == "microseconds":
        return cast_as(fn("substr", cast_as(moment, "VARCHAR"), -6), "INTEGER")
    return fn(part.name, moment)


def _make_timestamp(*parts: Expr) -> Expr:
    return cast_as(fn("format", "%04d-%02d-%02d %02d:%02d:%02.0f", *parts), "TIMESTAMP(6)")


def _regexp_replace(text: Expr, pattern: Expr, replacement: Expr) -> Expr:
    return fn("regexp_replace", text, pattern, replacement.name.replace("\\", "$"))


def _number_hex(number: Expr) -> Expr:
    return fn("regexp_replace", fn("to_hex", fn("to_big_endian_64", number)), "^0+(?=.)")


CALLS: dict[str, Call] = {
    "ASCII": _ascii,
    "CONCAT_WS": _concat_ws,
    "DATE_PART": _date_part,
    "GREATEST": ignoring_null("GREATEST"),
    "ISFINITE": lambda moment: lit(True),
    "LEAST": ignoring_null("LEAST"),
    "LEFT": lambda text, length: fn("substr", text, 1, length),
    "MAKE_TIMESTAMP": _make_timestamp,
    "OCTET_LENGTH": renamed("length"),
    "REGEXP_REPLACE": _regexp_replace,
    "SPLIT_PART": lambda text, *rest: coalesce(
        fn("split_part", text, *rest), case((not_null(text), ""))
    ),
    "TO_HEX": _number_hex,
    "TRIM": lambda text, characters=" ": fn("trim", text, characters),
    "TRUNC": renamed("truncate"),
}
