"""The type of a text column: the one spelling that all its values have, or else text."""

import re
from dataclasses import dataclass, field

import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.feeds.dates import mask_pattern
from vaultflow.core.feeds.reader import read_as
from vaultflow.core.feeds.values import converter
from vaultflow.core.model.feeds import Field, Format
from vaultflow.core.model.types import TEXT, DataType, Kind

_DIGITS = 18
# No leading zero and no plus sign, which a number would lose.
_WHOLE = rf"(?:0|[1-9]\d{{0,{_DIGITS - 1}}})"
_DAYS = (
    "d/M/yyyy",
    "M/d/yyyy",
    "d.M.yyyy",
    "d-M-yyyy",
    "M-d-yyyy",
    "d MMM yyyy",
    "d-MMM-yyyy",
    "MMM d, yyyy",
)
_TIMES = ("", " H:mm", " H:mm:ss", " h:mm a", " h:mm:ss a")
_ISO_DAY = r"\d{4}[-/]\d\d?[-/]\d\d?"
_LOOKS_TYPED = r"^\D{0,3}\d[-\d.,:/' ]*\D{0,3}$"


@dataclass(frozen=True)
class _Spelling:
    kind: Kind
    pattern: str
    format: Format = field(default_factory=Format)

    @property
    def words(self) -> str:
        if self.format.mask:
            return f"mask: {self.format.mask}"
        return f"decimal: '{self.format.decimal}', grouping: '{self.format.grouping or ''}'"


def _decimal(point: str, grouping: str | None) -> _Spelling:
    marks = " \u00a0\u202f" if grouping == " " else grouping
    grouped = rf"|[1-9]\d{{0,2}}(?:[{marks}]\d{{3}}){{1,5}}" if grouping else ""
    pattern = rf"-?(?:{_WHOLE}{grouped})(?:[{point}]\d{{1,{_DIGITS}}})?"
    return _Spelling(Kind.DECIMAL, pattern, Format(decimal=point, grouping=grouping))


def _masked(mask: str) -> _Spelling:
    pattern = f"(?i:{mask_pattern(mask)})"
    return _Spelling(Kind.TIMESTAMP if ":" in mask else Kind.DATE, pattern, Format(mask=mask))


_SPELLINGS = (
    _Spelling(Kind.INTEGER, f"-?{_WHOLE}"),
    *(_decimal(*marks) for marks in ((".", None), (",", None), (".", ","), (",", "."))),
    *(_decimal(point, grouping) for point in ".," for grouping in " '"),
    _Spelling(Kind.NUMBER, r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,17})?(?:[eE][-+]\d\d?)?"),
    _Spelling(Kind.BOOLEAN, "(?i:true|false)"),
    _Spelling(Kind.DATE, _ISO_DAY),
    _Spelling(Kind.TIMESTAMP, rf"{_ISO_DAY}(?:[ T].*)?"),
    *(_masked(day + time) for day in _DAYS for time in _TIMES),
)


class TypeGuess:
    """Is shown all of a column's values, batch by batch. The load's own parsers judge them."""

    def __init__(self, declared: Field) -> None:
        self._field = declared
        self._left = list(_SPELLINGS)  # Those that every value so far has.
        self._example: str | None = None
        self._misfit: str | None = None
        self._scale = 2

    def see(self, texts: pa.Array) -> None:
        if not self._left:
            return
        values = pc.unique(pc.ascii_trim_whitespace(texts)).drop_null()
        values = values.filter(pc.not_equal(values, ""))
        if not len(values):
            return
        self._example = self._example or values[0].as_py()
        before, self._left = self._left, [one for one in self._left if self._reads(one, values)]
        if not self._left:
            self._misfit = _misfit(before, values, self._example)
        elif self._left[0].kind is Kind.DECIMAL:
            decimals = pc.extract_regex(values, rf"[{self._left[0].format.decimal}](?P<d>\d+)$")
            longest = pc.max(pc.utf8_length(pc.struct_field(decimals, "d"))).as_py()
            self._scale = max(self._scale, longest or 0)

    def result(self) -> tuple[Field, str | None]:
        """The field, and what a person must decide if it stays text."""
        if self._example is None:
            return self._field, "it has no value yet, so it is text. Give it its type."
        if not self._left:
            why = (
                f"it stays text because of '{self._misfit}'. If it is a number or a date, "
                "give it a type and a format."
            )
            return self._field, self._misfit and why
        first = self._left[0]
        rivals = [one for one in self._left[1:] if one.kind is first.kind and _differ(first, one)]
        if rivals:
            return self._field, (
                f"it stays text, since '{self._example}' can be read in two ways. Give it the type "
                f"{first.kind} and the format {{{first.words}}} or {{{rivals[0].words}}}."
            )
        return self._typed(first, self._scale), None

    def _typed(self, spelling: _Spelling, scale: int) -> Field:
        sizes = {"length": _DIGITS, "scale": scale} if spelling.kind is Kind.DECIMAL else {}
        spelled = Format() if spelling.format == Format(decimal=".") else spelling.format
        return self._field.but(type=DataType(kind=spelling.kind, **sizes), format=spelled)

    def _reads(self, spelling: _Spelling, values: pa.Array) -> bool:
        if not all(pc.all(_matches(spelling, part)).as_py() for part in (values[:8], values)):
            return False
        if spelling.kind in (Kind.DATE, Kind.TIMESTAMP):
            typed = self._typed(spelling, 0)
            try:
                converter(typed, read_as(typed, TEXT), "UTC")(values)
            except ValueError:
                return False
        return True


def _matches(spelling: _Spelling, values: pa.Array) -> pa.Array:
    return pc.match_substring_regex(values, f"^(?:{spelling.pattern})$")


def _differ(first: _Spelling, other: _Spelling) -> bool:
    """`1.234` is two numbers, and `01/02/2024` two days. `1 234` is one with either point."""
    one, two = first.format, other.format
    if first.kind is Kind.DECIMAL:
        return one.decimal == two.grouping or one.grouping == two.decimal
    return one.mask != two.mask


def _misfit(spellings: list[_Spelling], values: pa.Array, example: str) -> str | None:
    """A value that keeps a column of mostly numbers or dates from being one."""
    values = values[:1000]
    typed = pc.match_substring_regex(values, _LOOKS_TYPED)
    best = max((_matches(one, values) for one in spellings), key=lambda m: m.true_count)
    is_mostly_typed = 2 * max(best.true_count, typed.true_count) > len(values)
    if not is_mostly_typed and not re.match(_LOOKS_TYPED, example):
        return None
    odd: str = (values.filter(pc.invert(best)) if best.false_count else values)[0].as_py()
    is_code = re.fullmatch(r"[A-Za-z]{1,3}-?\d[\d-]*|[0+]\d[\d ]*", odd)
    return None if is_code else odd[:40]
