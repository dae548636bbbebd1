"""A text as the type that its field has, and back."""

import math
import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from pydantic import SecretStr

from vaultflow.core.model.base import Share, VaultflowError, choices
from vaultflow.core.model.types import DataType, Kind

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPE = re.compile(r"([^()]*?) *(?:\( *(\d{1,9}) *(?:, *(\d{1,9}) *)?\))?")


def _finite(number: Any) -> Any:
    if not math.isfinite(number):
        raise ValueError(number)
    return number


def _share(text: str) -> float:
    if not 0 <= (share := float(text)) <= 1:
        raise ValueError(text)
    return share


def _moment(text: str) -> datetime:
    if (moment := datetime.fromisoformat(text)).tzinfo:
        raise ValueError(text)
    return moment


# A parser raises ValueError, ArithmeticError or KeyError for what the words do not describe.
PARSERS: dict[type, tuple[Callable[[str], Any], str]] = {
    str: (str, "text"),
    SecretStr: (SecretStr, "text"),
    bool: (lambda text: _FLAGS[text.lower()], "true or false"),
    int: (int, "a whole number"),
    float: (lambda text: _finite(float(text)), "a number"),
    Share: (_share, "a number from 0 to 1"),
    Decimal: (lambda text: _finite(Decimal(text)), "a number"),
    date: (date.fromisoformat, "a date, as in 2024-01-31"),
    datetime: (_moment, "a time without a zone, as in 2024-01-31 23:59:59"),
}


def untyped(text: str) -> Any:
    """For an unquoted text in a field of any type. Only what spells back alike is converted."""
    if text.lower() in ("true", "false"):
        return _FLAGS[text.lower()]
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
