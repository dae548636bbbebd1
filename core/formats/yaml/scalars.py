"""A text as the type that its field has, and back."""

import re
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from typing import Annotated, Any

from pydantic import BeforeValidator, FiniteFloat, NaiveDatetime, SecretStr, TypeAdapter

from vaultflow.core.model.base import Share, VaultflowError, choices
from vaultflow.core.model.types import DataType, Kind

_TYPE = re.compile(r"([^()]*?) *(?:\( *(\d{1,9}) *(?:, *(\d{1,9}) *)?\))?")


# What each type's values are called in an error.
DESCRIBED: dict[type, str] = {
    str: "text",
    SecretStr: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    Share: "a number from 0 to 1, or a percentage such as 20%",
    Decimal: "a number",
    date: "a date, as in 2024-01-31",
    datetime: "a time without a zone, as in 2024-01-31 23:59:59",
}


def _as_share(text: str) -> object:
    found = re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?%", text)
    return float(Decimal(found[1]) / 100) if found else text


# Left to itself, pydantic takes `nan` for a number, and a number for a date.
_STRICTER: dict[type, Any] = {
    float: FiniteFloat,
    Share: Annotated[Share, BeforeValidator(_as_share)],
    date: Annotated[date, BeforeValidator(date.fromisoformat)],
    datetime: Annotated[NaiveDatetime, BeforeValidator(datetime.fromisoformat)],
}


@cache
def validator(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(_STRICTER.get(kind, kind))


def untyped(text: str) -> Any:
    """For an unquoted text in a field of any type. Only what spells back alike is converted."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?\d{1,18}", text) and str(int(text)) == text:
        return int(text)
    return float(text) if re.fullmatch(r"-?\d+\.\d+", text) and str(float(text)) == text else text


def parse_type(text: str) -> DataType:
    if not (found := _TYPE.fullmatch(text)):
        remedy = "Write it as string, string(20) or, between { }, with quotes: 'decimal(9,2)'."
        raise VaultflowError(f"'{text}' is not a type", remedy)
    if found[1].lower() not in list(Kind):
        raise VaultflowError(f"'{text}' is not a type", choices(found[1], Kind, "types"))
    length, scale = (None if size is None else int(size) for size in found.group(2, 3))
    return DataType(kind=Kind(found[1].lower()), length=length, scale=scale)


def spell_type(declared: DataType) -> str | None:
    """None if only the long form can say it."""
    if declared.kind is None or (declared.length is None and declared.scale is not None):
        return None
    sizes = ",".join(str(size) for size in (declared.length, declared.scale) if size is not None)
    return f"{declared.kind}({sizes})" if sizes else str(declared.kind)
