"""A source's Arrow arrays as the arrays that a work table's column takes, value for value."""

import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.compile.convert import FALSE_TEXTS, TRUE_TEXTS
from vaultflow.core.feeds.arrays import Parser, empty_as_null, require
from vaultflow.core.feeds.cells import CELLS
from vaultflow.core.feeds.dates import date_parser
from vaultflow.core.feeds.nested_values import as_text
from vaultflow.core.feeds.number_spellings import AnySpelling
from vaultflow.core.feeds.numbers import number_parser
from vaultflow.core.feeds.zones import MICROSECONDS, local
from vaultflow.core.model import types
from vaultflow.core.model.feeds import Field, Format
from vaultflow.core.model.types import NUMBERS, TIMES, Family, Kind, SqlType
from vaultflow.core.sql.tables import Column

_FLAGS = dict.fromkeys(TRUE_TEXTS, True) | dict.fromkeys(FALSE_TEXTS, False)
_TRIMS = {"left": pc.ascii_ltrim_whitespace, "right": pc.ascii_rtrim_whitespace}
_TRIMS |= {"both": pc.ascii_trim_whitespace}
_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())


def type_of(arrow: pa.DataType) -> SqlType:
    """Whatever has no SQL type of its own is text."""
    if pa.types.is_dictionary(arrow):
        return type_of(arrow.value_type)
    if pa.types.is_integer(arrow):
        return types.whole_number(20) if arrow == pa.uint64() else types.BIGINT
    if pa.types.is_decimal(arrow):
        return SqlType(Family.DECIMAL, arrow.precision, arrow.scale)
    if arrow in _BYTES or pa.types.is_fixed_size_binary(arrow):
        return types.BINARY
    tests = {
        pa.types.is_floating: types.FLOAT,
        pa.types.is_boolean: types.BOOLEAN,
        pa.types.is_date: types.DATE,
        pa.types.is_timestamp: types.TIMESTAMP,
    }
    return next((found for test, found in tests.items() if test(arrow)), types.TEXT)


def columns_of(schema: pa.Schema) -> list[Column]:
    return [Column(field.name, type_of(field.type)) for field in schema]


def converter(field: Field, wanted: SqlType, zone: str) -> Parser:
    """Raises MaskError if the field's format cannot be used."""
    by_format = _text_parser(field, wanted, zone)
    # An array of another type, which only loosely typed sources give, goes through its own text.
    plainly = _text_parser(field.but(format=Format(decimal=".")), wanted, zone)

    # A date in a workbook is a time on the same clock as the texts beside it.
    of_cell = Format(decimal=".", time_zone=field.format.time_zone)
    as_typed = _text_parser(field.but(format=of_cell), wanted, zone)

    def convert_cells(cells: pa.Array) -> pa.Array:
        text, is_typed = cells.flatten()
        if wanted.family in TIMES:  # The number 20240131 is a date only by the field's mask.
            is_typed = pc.and_(is_typed, pc.match_substring_regex(text, r"^\d{4}-"))
        typed, others = pc.if_else(is_typed, text, None), pc.if_else(is_typed, None, text)
        return pc.coalesce(as_typed(typed), by_format(others))

    def convert(values: pa.Array) -> pa.Array:
        if values.type == CELLS:
            return convert_cells(values)
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        if values.type in _TEXTS:
            return by_format(values.cast(pa.string()))
        found = type_of(values.type)
        if found.family is Family.TEXT:
            return by_format(as_text(values))
        if found.family is Family.TIMESTAMP:
            values = _timestamps(values, zone)
        if found.family is Family.FLOAT and values.type != pa.float64():
            # A REAL means its shortest digits.
            values = values.cast(pa.string()).cast(pa.float64())
        if found.family is not wanted.family or not wanted.holds(found):
            return plainly(values.cast(pa.string()))
        return values.cast(pa.large_binary()) if found.family is Family.BINARY else values

    return convert


def _timestamps(values: pa.Array, zone: str) -> pa.Array:
    try:
        return local(values, zone) if values.type.tz else values.cast(MICROSECONDS)
    except pa.ArrowInvalid:
        if values.type.unit != "ns":
            raise ValueError("is beyond the years that a timestamp holds") from None
        cause = "is finer than the microsecond that a timestamp holds; a string field keeps it"
        raise ValueError(cause) from None


def nanoseconds_as_text(values: pa.Array, zone: str) -> pa.Array:
    """Spelled as SQL spells any timestamp for a string field: local, and without last zeros."""
    whole = pc.floor_temporal(values.cast(pa.timestamp("ns")), unit="microsecond")
    nanoseconds = pc.subtract(values.cast(pa.int64()), whole.cast(pa.int64())).cast(pa.string())
    clocks = _timestamps(whole.cast(values.type), zone).cast(pa.string())
    text = pc.binary_join_element_wise(clocks, pc.ascii_lpad(nanoseconds, 3, "0"), "")
    return pc.ascii_rtrim(pc.ascii_rtrim(text, "0"), ".")


def _text_parser(field: Field, wanted: SqlType, zone: str) -> Parser:
    if wanted.family in (Family.TEXT, Family.BINARY):
        trim = _TRIMS.get(field.format.trim or "", lambda text: text)
        return lambda text: trim(text).cast(_BYTES[1] if wanted == types.BINARY else _TEXTS[0])
    parse: Parser = _flags
    if wanted.family in NUMBERS:
        spelled = field.format
        parse = number_parser(spelled, wanted)
        if not (spelled.mask or spelled.decimal or spelled.grouping):
            parse = AnySpelling(parse, 0 if field.type.kind is Kind.INTEGER else field.type.scale)
    elif wanted.family in TIMES:
        parse = date_parser(field.format, zone, counts_milliseconds=field.type.kind is Kind.DATE)

    def parse_trimmed(text: pa.Array) -> pa.Array:
        values = parse(empty_as_null(pc.ascii_trim_whitespace(text)))
        if wanted.family is not Family.DATE:
            return values
        require(pc.equal(pc.floor_temporal(values, unit="day"), values), "is not only a date")
        return values.cast(pa.date32())

    return parse_trimmed


def _flags(text: pa.Array) -> pa.Array:
    found = pc.index_in(pc.ascii_upper(text), pa.array(list(_FLAGS)))
    require(pc.equal(found.is_null(), text.is_null()), f"is none of {', '.join(_FLAGS)}")
    return pa.array(list(_FLAGS.values())).take(found)
