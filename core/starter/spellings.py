"""The type of a text column: the one spelling that all its values have, or else text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.feeds.arrays import Parser, first_failure, literal
from vaultflow.core.feeds.date_spellings import MONTHS
from vaultflow.core.feeds.dates import mask_pattern
from vaultflow.core.feeds.reader import read_as
from vaultflow.core.feeds.values import converter
from vaultflow.core.model.feeds import Field, Format
from vaultflow.core.model.types import TEXT, DataType, Kind

# What databases, R, pandas and spreadsheets write for a missing value.
MARKERS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "\\N", "NaN", "nan")

_DIGITS = 18
# More decimals than money or a measurement has: a program has printed doubles.
_PRINTED_DOUBLE = 12
# A large double has fewer decimals, but all the digits that programs print of one.
_MEASURED_DECIMALS, _FEWEST_PRINTED, _MOST_PRINTED = 6, 15, 17
# No leading zero and no plus sign, which a number would lose.
_WHOLE = rf"(?:0|[1-9]\d{{0,{_DIGITS - 1}}})"
_DAYS = (
    "d/M/yyyy",
    "M/d/yyyy",
    "d.M.yyyy",
    "M.d.yyyy",
    "d-M-yyyy",
    "M-d-yyyy",
    "yyyy.M.d",
    "d MMM yyyy",
    "d-MMM-yyyy",
    "MMM d, yyyy",
    "MMM d yyyy",
)
_TIMES = ("", " H:mm", " H:mm:ss", " h:mm a", " h:mm:ss a")
_MONTH = f"(?:{'|'.join(name[:3] for name in MONTHS)})"
_NAMES_A_DAY = re.compile(r"(^|_)(date|day|dt|dob|born|birthday)($|_)|_(at|on)$")
# How a spreadsheet counts the days from 1954 to 2064.
_SERIAL_DAY = r"^[2-5]\d{4}(?:[.,]\d+)?$"
_ISO_DAY = r"\d{4}[-/]\d\d?[-/]\d\d?"
# A number with a sign or a unit beside it, or a date, in a spelling that `init` does not choose.
_LOOKS_TYPED = (
    r"^(?:[-(\x{2212}]?(?:\p{Sc} ?|[A-Z]{3} )?-?\d[\d.,' ]*(?: ?[%\p{Sc}]| \pL{1,3})?[-)]?"
    r"|\d\d?[-/. ](?:\d\d?|\pL{3,9})[-/. ]\d\d(?:\d\d)?(?:[ T].*)?)$"
)
_CODE = re.compile(r"[A-Za-z]{1,3}-?\d[\dA-Z-]*|\d+[A-Z][\dA-Z]*|[0+]\d[\d ]*|\d{19,}")
_ONES = bytes.maketrans(b"23456789", b"11111111")


@dataclass(frozen=True)
class _Spelling:
    kind: Kind
    pattern: str
    format: Format = field(default_factory=Format)

    @property
    def words(self) -> str:
        """Its format, as YAML."""
        parts = self.format.model_dump(exclude_none=True)
        return "{" + ", ".join(f"{key}: '{value}'" for key, value in parts.items()) + "}"

    @property
    def is_time(self) -> bool:
        return self.kind in (Kind.DATE, Kind.TIMESTAMP)


def _digits(point: str, grouping: str | None) -> str:
    marks = " \u00a0\u202f" if grouping == " " else grouping
    grouped = rf"|[1-9]\d{{0,2}}(?:[{marks}]\d{{3}}){{1,5}}" if grouping else ""
    return rf"(?:{_WHOLE}{grouped})(?:[{point}]\d{{1,{_DIGITS}}})?"


def _decimal(point: str, grouping: str | None) -> _Spelling:
    spelled = Format(decimal=point, grouping=grouping)
    return _Spelling(Kind.DECIMAL, f"-?{_digits(point, grouping)}", spelled)


def _amounts(point: str, grouping: str) -> list[_Spelling]:
    """With one currency's sign, or negative as accountants and typesetters write it."""
    digits, blank = _digits(point, grouping), "[ \u00a0]?"
    patterns = {
        "0.00;(0.00)": rf"{digits}|\({digits}\)",
        "0.00;0.00-": f"{digits}-?",
        "0.00;\u22120.00": f"\u2212?{digits}",
    }
    for sign in "$€£":
        patterns[f"{sign}0.00"] = f"-?{literal(sign)}{blank}{digits}"
        patterns[f"0.00 {sign}"] = f"-?{digits}{blank}{literal(sign)}"
    return [
        _Spelling(Kind.DECIMAL, pattern, Format(mask=mask, decimal=point, grouping=grouping))
        for mask, pattern in patterns.items()
    ]


def _masked(mask: str) -> _Spelling:
    pattern = f"(?i:{mask_pattern(mask)})"
    return _Spelling(Kind.TIMESTAMP if ":" in mask else Kind.DATE, pattern, Format(mask=mask))


# Of two that fit, the earlier is chosen.
_SPELLINGS = (
    _Spelling(Kind.INTEGER, f"-?{_WHOLE}"),
    *(_decimal(*marks) for marks in ((".", None), (",", None), (".", ","), (",", "."))),
    *(_decimal(point, grouping) for point in ".," for grouping in " '"),
    *_amounts(".", ","),
    *_amounts(",", "."),
    _Spelling(
        Kind.NUMBER,
        r"-?(?:(?:0|[1-9]\d{0,14})(?:[eE][-+]\d{1,2})?|[1-9]e\d{1,2}"
        r"|(?:0?|[1-9]\d{0,14})\.0*\d{1,17}(?:[eE][-+]?\d{1,2})?)",
    ),
    _Spelling(Kind.BOOLEAN, "(?i:true|false)"),
    _Spelling(Kind.DATE, _ISO_DAY),
    _Spelling(Kind.TIMESTAMP, rf"{_ISO_DAY}(?:[ T].*)?"),
    *(_masked(day + time) for day in _DAYS for time in _TIMES),
    # A month's name leaves one reading, so a feed needs no mask for `Mon, 1st Jan 2024`.
    _Spelling(Kind.DATE, rf"(?i:[^:]*{_MONTH}[^:]*\d{{4}})"),
    _Spelling(Kind.TIMESTAMP, rf"(?i:.*{_MONTH}.*\d{{4}}.*)"),
)
# How a workbook's and JSON's own numbers, dates and flags are spelled.
_PLAIN = (Format(), Format(decimal="."))
_PLAIN_DECIMAL = _decimal(".", None)


class TypeGuess:
    """Is shown all of a column's values, batch by batch. The load's own parsers judge them."""

    def __init__(self, declared: Field) -> None:
        self._field = declared
        # Those that every value so far has, markers aside.
        self._left = list(_SPELLINGS)
        self._is_declared_text = True
        self._is_serial_days = _NAMES_A_DAY.search(declared.name) is not None
        if self._is_serial_days:  # Under another name, 20240131 is a number.
            self._left.insert(0, _masked("yyyyMMdd"))
        self._has_values = False
        self._misfit: str | None = None
        self._two_ways: str | None = None
        self._scale = 2
        self._has_own_numbers = False
        self._has_printed_double = self._is_beyond_double = False
        self.markers: set[str] = set()

    @property
    def is_typed(self) -> bool:
        """Whether it has values, and all but the markers are numbers, dates or flags."""
        return self._has_values and bool(self._left)

    def see(self, texts: pa.Array, is_typed: pa.Array | None) -> None:
        """They are trimmed, and a missing one is NULL. A workbook and JSON say which are typed."""
        is_marker = pc.is_in(texts, pa.array(MARKERS))
        if is_marker.true_count:
            self.markers.update(texts.filter(is_marker).unique().to_pylist())
            texts = pc.if_else(is_marker, None, texts)
        if not self._left or not len(values := texts.drop_null()):
            return
        typed = None if is_typed is None else is_typed.true_count
        self._is_declared_text = self._is_declared_text and typed == 0
        if typed == len(values):
            plain = [one for one in self._left if one.is_time or one.format in _PLAIN]
            self._left = plain or self._left
        if self._is_serial_days:
            self._is_serial_days = not pc.match_substring_regex(values, _SERIAL_DAY).false_count
        shapes, before = _shapes(values), self._left
        # A file's own number has a point whatever the format, and so says nothing of the texts.
        own, written, written_shapes = shapes[:0], values, shapes
        if typed:
            own = _shapes(texts.filter(is_typed).drop_null())
            written = texts.filter(pc.invert(is_typed)).drop_null()
            written_shapes = _shapes(written)
            self._has_own_numbers = True
        are_own_decimals = not _matches(_PLAIN_DECIMAL, own).false_count
        self._left = [
            one
            for one in before
            if (
                are_own_decimals and self._reads(one, written, written_shapes)
                if one.kind is Kind.DECIMAL
                else self._reads(one, values, shapes)
            )
        ]
        if not self._left:
            self._misfit = self._find_misfit(before, values)
        elif self._left[0].kind is Kind.DECIMAL:
            self._measure(own, ".")
            self._measure(written_shapes, self._left[0].format.decimal)
        if self._two_ways is None and (rival := self._rival()):
            self._two_ways = self._read_differently(self._left[0], rival, written)
        self._has_values = True

    def _measure(self, shapes: pa.Array, point: str | None) -> None:
        def longest(texts: pa.Array) -> int:
            return pc.max(pc.utf8_length(texts)).as_py() or 0

        found = pc.extract_regex(shapes, rf"[{point}](?P<d>\d+)\D*$")
        decimals = pc.struct_field(found, "d")
        self._scale = max(self._scale, longest(decimals))
        digits = pc.ascii_trim(pc.replace_substring_regex(shapes, r"\D", ""), "0")
        needed = pc.utf8_length(pc.ascii_rtrim(decimals, "0"))
        self._is_beyond_double |= longest(digits) > _MOST_PRINTED
        self._has_printed_double |= (pc.max(needed).as_py() or 0) >= _PRINTED_DOUBLE or (
            longest(digits.filter(pc.greater(needed, _MEASURED_DECIMALS))) >= _FEWEST_PRINTED
        )

    def result(self, nulls: Collection[str]) -> tuple[Field, str | None]:
        """The field if the feed has these `nulls`, and what a person must decide about it."""
        if not self._has_values and self.markers <= set(nulls):
            return self._field, "it has no value yet, so it is text. Give it its type."
        if not self.is_typed:
            why = (
                f"it stays text because of '{self._misfit}'. If it is a number or a date, give it "
                "a type and a format. The source's `nulls` can list texts that stand for no value."
            )
            return self._field, self._misfit and why
        first = self._left[0]
        if first.kind is Kind.INTEGER and self._is_declared_text:
            why = "the file stores its digits as text. If they count, give it the type integer."
            return self._field, why
        if texts := sorted(self.markers - set(nulls)):
            spelled = self._typed(first).format != Format()
            return self._field, (
                f"it stays text because of '{texts[0]}'. Where that is empty, it can have the type "
                f"{first.kind}{f' and the format {first.words}' if spelled else ''}."
            )
        rival = self._rival()
        if rival and (first.format.mask or "").startswith("d.M."):
            return self._typed(first), (
                "it is read with the day first, as is usual with points, though no value shows "
                f"that. If the month comes first, give it the format {rival.words}."
            )
        if rival and (self._two_ways or first.is_time or not self._has_own_numbers):
            why = "no value shows which of two formats it has"
            if self._two_ways:
                why = f"'{self._two_ways}' can be read in two ways"
            return self._field, (
                f"it stays text, since {why}. Give it the type {first.kind} and the format "
                f"{first.words} or {rival.words}."
            )
        if self._is_serial_days:
            return self._typed(first), (
                "it is a number, though its name says that it is a date. If it counts days, as a "
                "spreadsheet does, format it as a date there and run init again."
            )
        return self._typed(first), None

    def _rival(self) -> _Spelling | None:
        return next((one for one in self._left[1:] if _differ(self._left[0], one)), None)

    def _typed(self, spelling: _Spelling) -> Field:
        scale = _DIGITS if self._scale >= _PRINTED_DOUBLE else self._scale
        kind = spelling.kind
        # The next delivery's doubles may be smaller, and have more decimals than any decimal.
        if kind is Kind.DECIMAL and self._has_printed_double and not self._is_beyond_double:
            kind = Kind.NUMBER
        sizes = {"length": _DIGITS, "scale": scale} if kind is Kind.DECIMAL else {}
        spelled = Format() if spelling.format == Format(decimal=".") else spelling.format
        return self._field.but(type=DataType(kind=kind, **sizes), format=spelled)

    def _parser(self, spelling: _Spelling) -> Parser:
        typed = self._typed(spelling)
        return converter(typed, read_as(typed, TEXT), "UTC")

    def _reads(self, spelling: _Spelling, values: pa.Array, shapes: pa.Array) -> bool:
        if any(_matches(spelling, part).false_count for part in (shapes[:8], shapes)):
            return False
        if spelling.is_time:
            try:
                self._parser(spelling)(values)
            except ValueError:
                return False
        return True

    def _read_differently(self, one: _Spelling, other: _Spelling, values: pa.Array) -> str | None:
        if one.is_time:
            differs = pc.not_equal(self._parser(one)(values), self._parser(other)(values))
        else:
            differs = pc.match_substring_regex(values, "[.,]")
        return _first(values, differs)

    def _find_misfit(self, spellings: Sequence[_Spelling], values: pa.Array) -> str | None:
        """A value that keeps a column of numbers or dates from being one."""
        sample = values[:1000]
        best = max(spellings, key=lambda one: _matches(one, sample).true_count)
        is_typed = pc.or_(_matches(best, sample), pc.match_substring_regex(sample, _LOOKS_TYPED))
        if not self._has_values and 2 * is_typed.true_count < len(sample):
            return None
        odd = _first(values, pc.invert(_matches(best, values)))
        if odd is None:  # It has the look of a date, as 2024-02-30 has.
            odd = str(values[first_failure(self._parser(best), values)[0]])
        return None if _CODE.fullmatch(odd) else odd[:40]


def _shapes(values: pa.Array) -> pa.Array:
    """The different values, once each digit but 0 is 1. No pattern can tell, and they are few."""
    validity, offsets, data = values.buffers()
    buffers = [validity, offsets, pa.py_buffer(data.to_pybytes().translate(_ONES))]
    return pa.Array.from_buffers(values.type, len(values), buffers, offset=values.offset).unique()


def _matches(spelling: _Spelling, values: pa.Array) -> pa.Array:
    return pc.match_substring_regex(values, f"^(?:{spelling.pattern})$")


def _first(values: pa.Array, wanted: pa.Array) -> str | None:
    row = pc.index(wanted, True).as_py()
    return str(values[row]) if row >= 0 else None


def _differ(first: _Spelling, other: _Spelling) -> bool:
    """`1.234` is two numbers, and `01/02/2024` two days. `1 234` is one with either point."""
    one, two = first.format, other.format
    if first.kind is not other.kind:
        return False
    if first.kind is Kind.DECIMAL:
        return one.decimal == two.grouping or one.grouping == two.decimal
    return None not in (one.mask, two.mask)
