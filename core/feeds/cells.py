"""Columns that mix texts with numbers, dates and flags, as workbooks and JSON do.

Every value travels as text. One that had a type in its file is marked, and has one plain spelling:
the number 1.5 is `1.5`, whatever the field's decimal symbol. Only texts follow the field's format.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from types import NoneType

import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.model import types
from vaultflow.core.model.types import Family, SqlType

CELLS = pa.struct([("text", pa.string()), ("_vf_is_typed", pa.bool_())])
_USUAL_DIGITS, _MOST_DIGITS = 18, 38
_DAY = r"\d{4}-\d\d-\d\d"
# The first that all values of a column have is its type.
_SPELLINGS = {
    Family.BOOLEAN: "true|false",
    Family.DATE: _DAY,
    Family.TIMESTAMP: f"{_DAY}(?: .*)?",
    Family.DECIMAL: r"-?(?:0|[1-9]\d*)(?:\.\d+)?",
    Family.FLOAT: r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?",
}


class Typed(str):
    """The plain spelling of a number, a date or a flag."""

    __slots__ = ()


def cells_of(values: Sequence[str | None]) -> pa.Array:
    text, kinds = pa.array(values, pa.string()), set(map(type, values)) - {NoneType}
    if Typed not in kinds:
        return joined(text, pa.repeat(False, len(text)))
    if len(kinds) == 1:
        return joined(text, text.is_valid())
    return joined(text, pa.array([type(value) is Typed for value in values], pa.bool_()))


def joined(text: pa.Array, is_typed: pa.Array) -> pa.Array:
    return pa.StructArray.from_arrays([text, is_typed], fields=list(CELLS))


def text_of(values: pa.Array) -> pa.Array:
    """Any other array stays as it is."""
    return values.field("text") if values.type == CELLS else values


def without_nulls(values: pa.Array, nulls: Sequence[str]) -> pa.Array:
    """Text or cells, with NULL for each of these texts. Spaces around them do not count."""
    text = text_of(values)
    markers = pa.array([marker.strip() for marker in nulls], pa.string())
    text = pc.if_else(pc.is_in(pc.ascii_trim_whitespace(text), markers), None, text)
    return joined(text, values.field(1)) if values.type == CELLS else text


@dataclass
class CellType:
    """Is shown a column batch by batch. One text among its values makes it text."""

    families: list[Family] = field(default_factory=lambda: list(_SPELLINGS))
    has_value: bool = False
    whole_digits: int = 0
    decimals: int = 0

    def see(self, cells: pa.Array) -> None:
        text, is_typed = cells.filter(text_of(cells).is_valid()).flatten()
        if not len(text):
            return
        self.has_value = True
        if is_typed.false_count:
            self.families = []
        self.families = [
            family
            for family in self.families
            if not pc.match_substring_regex(text, f"^(?:{_SPELLINGS[family]})$").false_count
        ]
        if Family.DECIMAL in self.families:
            whole, decimals = pc.extract_regex(text, r"(?P<w>\d+)\.?(?P<d>\d*)").flatten()
            self.whole_digits = max(self.whole_digits, pc.max(pc.binary_length(whole)).as_py())
            self.decimals = max(self.decimals, pc.max(pc.binary_length(decimals)).as_py())

    def result(self, most_decimals: int) -> SqlType:
        """Numbers with more decimals than that are doubles."""
        if not self.has_value or not self.families:
            return types.TEXT
        if self.families[0] is not Family.DECIMAL:
            return SqlType(self.families[0])
        if self.decimals > most_decimals:
            return types.FLOAT
        # Prices that all end in a zero would otherwise leave no room for cents.
        scale = max(self.decimals, 2) if self.decimals else 0
        digits = self.whole_digits + scale
        if digits > _MOST_DIGITS:
            return types.TEXT
        if digits > _USUAL_DIGITS:
            return SqlType(Family.DECIMAL, _MOST_DIGITS, scale)
        return SqlType(Family.DECIMAL, _USUAL_DIGITS, scale) if scale else types.BIGINT
