"""The values of calculations: their types, conversions and decimal arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vaultflow.core.compile.convert import convert, plain_text
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.functions import DECIMALS, DIGITS
from vaultflow.core.engines.registry import functions_of
from vaultflow.core.model import types
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.types import BIGINT, NUMBERS, TEXT, TIMESTAMP, Family, SqlType
from vaultflow.core.sql.trees import Expr, case, fn, op

# A product with more decimals would leave too few digits before the point.
_PRODUCT_DECIMALS = 24


class Typed(NamedTuple):
    """A bare NULL has no type."""

    value: Expr
    type: SqlType | None

    @property
    def family(self) -> Family | None:
        return self.type.family if self.type else None


def decimal_type(scale: int) -> SqlType:
    return SqlType(Family.DECIMAL, DIGITS, min(scale, DECIMALS))


def _scale(typed: Typed) -> int:
    if typed.type is None or typed.family in (Family.INTEGER, Family.BOOLEAN):
        return 0
    exact = typed.family is Family.DECIMAL and typed.type.length is not None
    return min(typed.type.scale or 0, DECIMALS) if exact else DECIMALS


@dataclass(frozen=True)
class Values:
    """Every conversion is spelled out, so that no engine's own coercions have a say."""

    dialect: Dialect
    label: str

    def cast(self, typed: Typed, wanted: SqlType) -> Typed:
        """Numbers are rounded half away from zero. Text that is no such value is an error."""
        dialect, (value, source) = self.dialect, typed
        if source is None:
            return Typed(dialect.cast(value, wanted), wanted)
        families = {source.family, wanted.family}
        if len(families) > 1 and not _convertible(source.family, wanted.family):
            problem = f"uses a {source.family} value where a {wanted.family} value is needed"
            raise VaultflowError(problem, "Correct the expression, or its type.")
        if wanted.family is Family.TEXT and source.family is Family.FLOAT:
            value = plain_text(dialect, *self._decimal(typed, DECIMALS))
        elif wanted.family is Family.FLOAT and source.family is Family.DECIMAL:
            # Text finds the nearest double.
            value = dialect.cast(dialect.cast(value, TEXT), wanted)
        elif wanted.family in NUMBERS - {Family.FLOAT} and source.family is not Family.BOOLEAN:
            scale = _scale(Typed(value, wanted))
            value = dialect.cast(self._decimal(typed, scale)[0], wanted)
        elif wanted.family is Family.DATE:
            value, wanted = fn("DATE_TRUNC", "day", self.cast(typed, TIMESTAMP).value), TIMESTAMP
            value = dialect.cast(value, TIMESTAMP)
        else:
            value = convert(dialect, value, source, wanted, self.label)
        return Typed(value, wanted)

    def _decimal(self, typed: Typed, scale: int) -> tuple[Expr, SqlType]:
        value, wanted = typed.value, decimal_type(scale)
        if typed.family is Family.FLOAT:  # A double means its shortest digits.
            value = self.dialect.cast(value, TEXT)
        return self.dialect.cast(value, wanted), wanted

    def text(self, typed: Typed) -> Expr:
        return self.cast(typed, TEXT).value

    def flag(self, typed: Typed) -> Expr:
        return self.cast(typed, types.BOOLEAN).value

    def whole(self, typed: Typed) -> Expr:
        return self.cast(typed, BIGINT).value

    def alike(self, items: Sequence[Typed]) -> list[Typed]:
        """In one type, in which text gives way to any other."""
        families = {item.family for item in items} - {None}
        others = [item for item in items if item.type and item.family is not Family.TEXT]
        if not others:
            wanted = TEXT
        elif others[0].family in NUMBERS:
            exact = decimal_type(max(map(_scale, items)))
            wanted = types.FLOAT if Family.FLOAT in families else exact
            wanted = BIGINT if families == {Family.INTEGER} else wanted
        else:
            wanted = others[0].type or TEXT
        return [item if item.type == wanted else self.cast(item, wanted) for item in items]

    def number(self, typed: Typed) -> Typed:
        return self.cast(typed, decimal_type(_scale(typed)))

    def arithmetic(self, left: Typed, operator: str, right: Typed) -> Typed:
        one, other = self.number(left), self.number(right)
        scales = _scale(one), _scale(other)
        if operator == "/":
            quotient = functions_of(self.dialect).divide(one.value, other.value)
            return Typed(quotient, decimal_type(DECIMALS))
        scale = sum(scales) if operator == "*" else max(scales)
        value = op(one.value, operator, other.value)
        if scale > _PRODUCT_DECIMALS:
            value = self._long_product(one.value, other.value)
        whole = {left.family, right.family} <= {Family.INTEGER, None}
        result = BIGINT if whole else decimal_type(scale)
        return Typed(self.dialect.cast(value, result), result)

    def _long_product(self, one: Expr, other: Expr) -> Expr:
        """Whole parts and fractions apart, so that no partial product passes 38 digits."""
        cast = self.dialect.cast
        wholes = [cast(fn("TRUNC", side), decimal_type(0)) for side in (one, other)]
        fraction = SqlType(Family.DECIMAL, DECIMALS + 1, DECIMALS)
        parts = [
            cast(op(side, "-", w), fraction) for side, w in zip((one, other), wholes, strict=True)
        ]
        small = cast(op(parts[0], "*", parts[1]), decimal_type(DECIMALS))
        return op(op(op(wholes[0], "*", other), "+", op(parts[0], "*", wholes[1])), "+", small)

    def choice(self, branches: Sequence[tuple[Expr, Typed]], otherwise: Typed) -> Typed:
        *results, last = self.alike([*(result for _, result in branches), otherwise])
        pairs = zip((test for test, _ in branches), (r.value for r in results), strict=True)
        return Typed(case(*pairs, otherwise=last.value), last.type)


def _convertible(source: Family, wanted: Family) -> bool:
    both = {source, wanted}
    return Family.TEXT in both or both <= types.TIMES or both <= NUMBERS | {Family.BOOLEAN}
