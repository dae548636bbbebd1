"""Converting a value to another type without changing it, and the text form of a value."""

from collections.abc import Mapping
from dataclasses import replace

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model import types
from vaultflow.core.model.types import (
    BIGINT,
    NUMBERS,
    TEXT,
    TIMESTAMP,
    DataType,
    Family,
    Kind,
    SqlType,
)
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, all_of, eq

TRUE_TEXTS = ("Y", "YES", "TRUE", "T", "1")
FALSE_TEXTS = ("N", "NO", "FALSE", "F", "0")
# What a key of the kind `date` is hashed as.
HASHED_DATE = SqlType(Family.TIMESTAMP, scale=3)

# Texts that no engine's cast fails on. A moment's day is one that its month has.
_NUMBER = r"^\s*[-+]?(\d{1,60}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?\s*$"
_DAY = (
    r"(0?[1-9]|1[0-2])[-/](0?[1-9]|1\d|2[0-8])|(0?[13-9]|1[0-2])[-/](29|30)|(0?[13578]|1[02])[-/]31"
)
_LEAP_YEAR = r"\d\d(0[48]|[2468][048]|[13579][26])|([2468][048]|[13579][26])00"
_TIME = r"[ T]([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?\s*(Z|[-+](0?\d|1[0-3])(:?[0-5]\d)?)?"
_MOMENT = rf"^\s*([1-9]\d\d\d[-/]({_DAY})|({_LEAP_YEAR})[-/]0?2[-/]29)({_TIME})?\s*$"
_INTEGER_BITS = {4: 15, 9: 31, 18: 63}


def convert(dialect: Dialect, value: Expr, source: SqlType, target: SqlType, label: str) -> Expr:
    """The value in the target's type. One that would be cut or rounded ends the statement, with
    a message that calls it `label`. Doubles count as equal to 15 digits."""
    if source.family is Family.OTHER and target.family is not Family.OTHER:
        value, source = dialect.cast(value, TEXT), TEXT
    if source.family is Family.INSTANT and target.family is not Family.INSTANT:
        value, source = dialect.local(value), TIMESTAMP
    if source.padded and source.length and dialect.reads_padded and not target.padded:
        value = sql.fn("RPAD", dialect.cast(value, TEXT), source.length)
    if target.holds(source) and not target.padded:
        # A timestamp may have nanoseconds, and would then never equal its stored copy.
        is_cast = source.family in NUMBERS or source.family is Family.TIMESTAMP
        unchanged = source.family is target.family and not is_cast
        return value if unchanged else dialect.widened(value, source, target)
    converted, fits = _attempt(dialect, value, source, target, label)
    if fits is None:
        return converted
    spelled = dialect.java_text(value) if source.family is Family.FLOAT else None
    shown = sql.fn("LEFT", dialect.cast(value, TEXT) if spelled is None else spelled, 200)
    message = sql.concat(
        f"{label} holds '",
        shown,
        f"', which does not fit the type {target}\nCorrect the value, or give the model a type "
        "that holds it.",
    )
    return sql.case((sql.not_(fits), dialect.fail(message, target)), otherwise=converted)


def if_convertible(dialect: Dialect, value: Expr, source: SqlType, target: SqlType) -> Expr:
    """The value as it is, or NULL where `convert` would end the statement."""
    if target.holds(source) or source.family in (Family.OTHER, Family.INSTANT):
        return value
    if source.family is Family.TEXT and target.family in types.TIMES:
        moment = dialect.parse_moment(sql.case((dialect.matches(value, _MOMENT), value)))
        return sql.case((sql.not_null(if_convertible(dialect, moment, TIMESTAMP, target)), value))
    # Each CASE keeps from the next one what its cast would fail on.
    if source.family is Family.TEXT and target.family in NUMBERS:
        value = sql.case((dialect.matches(value, _NUMBER), value))
    if source.family in (Family.TEXT, *NUMBERS) and (limit := _limit(target)):
        size = sql.fn("ABS", dialect.cast(value, types.FLOAT))
        value = sql.case((sql.op(size, "<", float(limit)), value))
    fits = _attempt(dialect, value, source, target, "")[1]
    return value if fits is None else sql.case((fits, value))


def _limit(number: SqlType) -> int | None:
    """The least size that overflows the type."""
    if number.family is Family.INTEGER:
        return 1 << _INTEGER_BITS.get(number.length or 18, 63)
    if number.family is Family.DECIMAL and number.length:
        return int(10 ** (number.length - (number.scale or 0)))
    return None


def comparable(sql_type: SqlType) -> SqlType:
    """The type in which to compare with a column: the same, without a limit to check."""
    if sql_type.family is Family.TEXT:
        return replace(sql_type, length=None, spelling=None)
    return sql_type


def _attempt(
    dialect: Dialect, value: Expr, source: SqlType, target: SqlType, label: str
) -> tuple[Expr, Expr | None]:
    """The converted value, and the condition for it being exact if the engine would not object."""
    cast, families = dialect.cast, (source.family, target.family)
    if target.family is Family.TEXT:
        text = plain_text(dialect, value, source)
        text = sql.fn("RTRIM", text, " ") if target.padded else text
        return text, sql.op(sql.fn("LENGTH", text), "<=", target.length) if target.length else None
    if families == (Family.TEXT, Family.BOOLEAN):
        word = sql.fn("UPPER", sql.fn("TRIM", value))
        return sql.is_in(word, TRUE_TEXTS), sql.is_in(word, TRUE_TEXTS + FALSE_TEXTS)
    if families == (Family.TEXT, Family.BINARY):
        return dialect.utf8(value), None
    if source.family in NUMBERS and target.family is Family.BOOLEAN:
        return eq(value, 1), sql.is_in(value, (0, 1))
    if source.family is Family.BOOLEAN and target.family in NUMBERS:
        return cast(cast(value, types.INTEGER), target), None
    if source.family is Family.TEXT and target.family in (Family.INTEGER, Family.DECIMAL):
        decimals = 0 if target.family is Family.INTEGER else target.scale
        fraction = r"\d*" if decimals is None else rf"\d{{0,{decimals}}}0*"
        fits = dialect.matches(value, rf"^\s*[-+]?(\d+|\d*\.{fraction})\s*$")
        number = sql.fn("TRIM", value)
        number = cast(number, SqlType(Family.DECIMAL, 38, 0)) if decimals == 0 else number
        return cast(number, target), fits
    if source.family is Family.TEXT and target.family in types.TIMES:
        # Only ISO dates mean the same everywhere.
        fits = dialect.matches(value, r"^\s*\d{4}[-/]\d\d?[-/]\d\d?")
        return convert(dialect, dialect.parse_moment(value), TIMESTAMP, target, label), fits
    converted = cast(value, target)
    if source.family in types.TIMES and target.family in types.TIMES:
        return converted, eq(cast(converted, TIMESTAMP), cast(value, TIMESTAMP))
    if source.family not in NUMBERS or target.family not in NUMBERS:
        return converted, None
    if families == (Family.DECIMAL, Family.FLOAT):
        # Beyond this a double skips whole numbers, and so would merge two keys.
        return converted, sql.op(sql.fn("ABS", value), "<=", 2**53)
    if target.family is Family.FLOAT:
        whole = source.family is Family.INTEGER
        return converted, eq(cast(converted, types.BIGINT), value) if whole else None
    if source.family is Family.FLOAT and source.length:  # A REAL means its shortest digits.
        return _attempt(dialect, dialect.shortest(value), types.FLOAT, target, label)
    if target.length is None and target.family is Family.DECIMAL:
        return converted, None
    if source.family is Family.FLOAT:
        error = sql.fn("ABS", sql.op(cast(converted, types.FLOAT), "-", value))
        return converted, sql.op(error, "<=", sql.op(sql.fn("ABS", value), "*", 1e-14))
    keeps_decimals = source.family is Family.INTEGER or (
        source.length is not None and (source.scale or 0) <= (target.scale or 0)
    )
    # Overflow is an error on every engine; rounding is not.
    return converted, None if keeps_decimals else eq(converted, value)


def plain_text(dialect: Dialect, value: Expr, source: SqlType) -> Expr:
    """A value as text, spelled the same on every engine."""
    match source.family:
        case Family.TEXT:
            return value
        case Family.BOOLEAN:
            return sql.case((value, "Y"), (sql.not_(value), "N"))
        case Family.FLOAT:
            return _double_text(dialect, dialect.shortest(value) if source.length else value)
        case Family.DECIMAL if source.scale != 0:
            return _without_last_zeros(dialect, value)
        case Family.DATE | Family.TIMESTAMP | Family.INSTANT:
            moment = dialect.local(value) if source.family is Family.INSTANT else value
            return _without_last_zeros(dialect, dialect.cast(moment, source.portable()))
        case Family.BINARY:
            return dialect.to_hex(value)
        case _:
            return dialect.cast(value, TEXT)


def row_json(dialect: Dialect, values: Mapping[str, tuple[Expr, SqlType]]) -> Expr:
    """The text of a JSON object. What JSON has no type for is spelled as by `plain_text`."""
    own = {*NUMBERS, Family.BOOLEAN}
    return dialect.json_object(
        {
            name: typed if typed[1].family in own else (plain_text(dialect, *typed), TEXT)
            for name, typed in values.items()
        }
    )


def key_text(dialect: Dialect, value: Expr, source: SqlType, key: DataType, label: str) -> Expr:
    """The text that Hop hashes for a key of the declared type. Binary keys have none."""

    def as_type(target: SqlType) -> Expr:
        return convert(dialect, value, source, dialect.native(target), label)

    match key.kind:
        case Kind.INTEGER:
            whole = key.stored() if (key.length or 0) > 18 else types.BIGINT
            return dialect.cast(value if source.family is Family.INTEGER else as_type(whole), TEXT)
        case Kind.NUMBER:
            return _double_text(dialect, as_type(types.FLOAT))
        case Kind.DECIMAL if key.length:
            scale = 2 if key.scale is None else key.scale
            number = as_type(SqlType(Family.DECIMAL, 38, scale))
            return _padded_decimal(dialect, number, key.length - (key.scale or 0))
        case Kind.DECIMAL:
            return _with_decimals(_without_last_zeros(dialect, as_type(types.DECIMAL)))
        case Kind.DATE:
            moment = as_type(HASHED_DATE)
            return sql.fn("LEFT", dialect.timestamp_text(dialect.cast(moment, TIMESTAMP)), 23)
        case Kind.TIMESTAMP:
            return sql.concat(dialect.timestamp_text(as_type(TIMESTAMP)), "000")
        case Kind.BOOLEAN:
            flag, long = as_type(key.stored()), (key.length or 0) >= 3
            return sql.case(
                (flag, "true" if long else "Y"), (sql.not_(flag), "false" if long else "N")
            )
        case _:
            return as_type(TEXT)


def _without_last_zeros(dialect: Dialect, number: Expr) -> Expr:
    text = dialect.cast(number, TEXT)
    return sql.case(
        (_has(text, "."), sql.fn("RTRIM", sql.fn("RTRIM", text, "0"), ".")), otherwise=text
    )


def _has(text: Expr, part: str) -> Expr:
    return sql.op(sql.fn("STRPOS", text, part), ">", 0)


def _with_decimals(text: Expr) -> Expr:
    return sql.case((_has(text, "."), text), otherwise=sql.concat(text, ".0"))


def _padded_decimal(dialect: Dialect, number: Expr, digits: int) -> Expr:
    text = dialect.cast(sql.fn("ABS", number), TEXT)
    whole, decimals = sql.fn("SPLIT_PART", text, ".", 1), sql.fn("SPLIT_PART", text, ".", 2)
    width = dialect.cast(sql.fn("GREATEST", digits, sql.fn("LENGTH", whole)), types.INTEGER)
    sign = sql.case((sql.op(number, "<", 0), "-"), otherwise=" ")
    return sql.concat(sign, sql.fn("LPAD", whole, width, "0"), ".", decimals)


def _double_text(dialect: Dialect, number: Expr) -> Expr:
    """Java's spelling, made from the engine's shortest digits: `12.5`, `1001.0`, `1.0E-4`."""
    if (own := dialect.java_text(number)) is not None:
        return own
    text, size = dialect.cast(number, TEXT), sql.fn("ABS", number)
    digits = sql.fn("TRIM", dialect.without(text, r"e.*|[-.]"), "0")
    exponent = sql.case(
        (_has(text, "e"), dialect.cast(sql.fn("SPLIT_PART", text, "e", 2), types.INTEGER)),
        (
            sql.op(size, "<", 1),
            sql.op(-1, "-", sql.fn("LENGTH", dialect.without(text, r"^-?0\.|[1-9].*"))),
        ),
        otherwise=sql.op(sql.fn("LENGTH", dialect.without(text, r"^-|\..*")), "-", 1),
    )
    scientific = sql.concat(
        sql.case((sql.op(number, "<", 0), "-"), otherwise=""),
        sql.fn("LEFT", digits, 1),
        ".",
        sql.coalesce(sql.fn("NULLIF", sql.fn("SUBSTR", digits, 2), ""), "0"),
        "E",
        dialect.cast(exponent, TEXT),
    )
    ordinary = all_of(sql.op(size, ">=", 1e-3), sql.op(size, "<", 10**7))
    return sql.case(
        (sql.any_of(sql.is_null(number), ordinary, eq(number, 0)), _with_decimals(text)),
        (dialect.matches(text, "[Nn]a[Nn]"), "NaN"),
        (dialect.matches(text, "[Ii]nf"), sql.concat(dialect.without(text, "[^-]"), "Infinity")),
        otherwise=scientific,
    )


def steady_checksum(dialect: Dialect, text: Expr) -> Expr:
    """An aggregate that can be stored. An engine's own hash may change with its version."""
    digits = sql.fn("LEFT", dialect.digest("md5", text, binary=False), 18)
    return sql.fn("SUM", dialect.cast(sql.fn("TRANSLATE", digits, "abcdef", "012345"), BIGINT))
