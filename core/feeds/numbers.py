"""Text to numbers by a Java number mask, a whole array at a time."""

import re
from dataclasses import dataclass

import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.feeds.arrays import MaskError, Parser, literal, require
from vaultflow.core.model.feeds import Format
from vaultflow.core.model.types import Family, SqlType

_AFFIX = r"(?:'[^']*'|[^#0-9,.;'])*"
_FORM = re.compile(rf"({_AFFIX})([#0,]*\.?[#0]*(?:E0+)?)({_AFFIX})")
_SCALES = {"%": -2, "‰": -3}
_WIDEST = 76  # The digits of Arrow's widest decimal.
_SPACES = " \u00a0\u202f"


@dataclass(frozen=True)
class _NumberMask:
    decimal: str
    grouping: str
    # The patterns of what stands before and after the digits.
    positive: tuple[str, str]
    negative: tuple[str, str] | None
    exponent: int


def number_parser(spelled: Format, wanted: SqlType) -> Parser:
    mask = _parsed_mask(spelled)
    point, group = literal(mask.decimal), literal(mask.grouping)
    group = f"[{_SPACES}]" if mask.grouping and mask.grouping in _SPACES else group
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}|\d+)" if group else r"\d+"
    digits = rf"(?:{whole}(?:{point}\d*)?|{point}\d+)"
    digits += "" if mask.exponent else r"(?:[eE][-+]?\d{1,3})?"
    before, after = mask.positive
    positive = rf"^(?:[-+]?{before}|{before}[-+]){digits}{after}$"
    negative = mask.negative and f"^{mask.negative[0]}{digits}{mask.negative[1]}$"
    has_affix = any((*mask.positive, *(mask.negative or ())))
    cause = f"is not a number written like {_example(spelled, mask)}"
    is_whole = wanted.family is Family.INTEGER or wanted.scale == 0
    declares_point = spelled.decimal or "." in (spelled.mask or "")

    def parse(text: pa.Array) -> pa.Array:
        if is_whole and not has_affix and pc.all(pc.ascii_is_decimal(text)).as_py():
            return to_number(text, wanted)
        matched = pc.match_substring_regex(text, positive)
        other = negative and pc.and_not(pc.match_substring_regex(text, negative), matched)
        require(pc.or_(matched, other) if negative else matched, cause)
        if is_whole and not declares_point and mask.decimal == ".":
            unclear = pc.match_substring_regex(text, r"^[-+]?[1-9]\d{0,2}\.000$")
            require(pc.invert(unclear), "may have a decimal point or a thousands separator")
        if has_affix:
            minus = pc.match_substring_regex(text, f"^(?:{before})?-")
            text = _without_affixes(text, mask, digits)
            minus = pc.or_(minus, other) if negative else minus
            text = pc.if_else(minus, pc.utf8_replace_slice(text, 0, 0, "-"), text)
        if group:
            text = pc.replace_substring_regex(text, group, "")
        if mask.decimal != ".":
            text = pc.replace_substring(text, mask.decimal, ".")
        if mask.exponent:
            text = pc.binary_join_element_wise(text, f"e{mask.exponent}", "")
        return to_number(pc.ascii_ltrim(text, "+"), wanted)

    return parse


def _without_affixes(text: pa.Array, mask: _NumberMask, digits: str) -> pa.Array:
    forms = [mask.positive, *filter(None, [mask.negative])]
    before, after = ("|".join(sides) for sides in zip(*forms, strict=True))
    pattern = f"^[-+]?(?:{before})[-+]?(?P<digits>{digits})(?:{after})$"
    return pc.struct_field(pc.extract_regex(text, pattern), "digits")


def to_number(plain: pa.Array, wanted: SqlType) -> pa.Array:
    """From digits with a point and perhaps an exponent. An unlimited decimal stays text."""
    if wanted.family is Family.FLOAT:
        numbers = plain.cast(pa.float64())
        require(pc.is_finite(numbers), "is too large for a double")
        return numbers
    if wanted.family is Family.DECIMAL and wanted.length is None:
        return plain
    try:
        if wanted.family is Family.DECIMAL:
            return _exact(plain, wanted.length or 0, wanted.scale or 0)
        try:
            return plain.cast(pa.int64())
        except pa.ArrowInvalid:
            return _exact(plain, 19, 0).cast(pa.int64())
    except ValueError:
        room = wanted if wanted.family is Family.DECIMAL else "a whole number of 64 bits"
        raise ValueError(f"does not fit {room} without rounding") from None


def _exact(plain: pa.Array, length: int, scale: int) -> pa.Array:
    narrow = pa.decimal128(length, scale) if length <= 38 else None
    longest = pc.max(pc.binary_length(plain)).as_py() or 0
    has_exponent = pc.any(pc.match_substring(pc.ascii_lower(plain), "e")).as_py()
    if narrow and longest + scale <= 38 and not has_exponent:
        return plain.cast(narrow)
    # Arrow does not notice every overflow, so the digits that it must handle are bounded first.
    powers = pc.struct_field(pc.extract_regex(plain, r"[eE][-+]?(?P<power>\d+)"), "power")
    size = pc.add(pc.binary_length(plain), powers.cast(pa.int32()).fill_null(0))
    require(pc.less_equal(size, _WIDEST - scale), "is too long")
    exact = plain.cast(pa.decimal256(min(length, _WIDEST), scale))
    return exact.cast(narrow) if narrow else exact


def _parsed_mask(spelled: Format) -> _NumberMask:
    mask = spelled.mask or "#"
    texts = re.findall(r"(?:'[^']*'|[^;])+", mask)
    forms = [form for text in texts if (form := _FORM.fullmatch(text))]
    if not 0 < len(forms) == len(texts) < 3 or not re.search("[#0]", forms[0][2]):
        raise MaskError(f"the mask '{mask}', which is not a number mask")
    decimal = spelled.decimal or ("," if spelled.grouping == "." else ".")
    usual = ("." if decimal == "," else ",") if "," in forms[0][2] else ""
    grouping = spelled.grouping or usual
    if decimal == grouping or re.search(r"[-+\deE]", decimal + grouping):
        raise MaskError(f"'{decimal}' for decimals and '{grouping}' for grouping, which is unclear")
    positive, *others = ((_affix(f[1], spelled), _affix(f[3], spelled)) for f in forms)
    signed = (_affix("-", spelled) + positive[0], positive[1])
    unquoted = re.sub("'[^']*'", "", texts[0])
    return _NumberMask(
        decimal,
        grouping,
        positive,
        negative=next((form for form in others if form not in (positive, signed)), None),
        exponent=sum(power for sign, power in _SCALES.items() if sign in unquoted),
    )


def _affix(text: str, spelled: Format) -> str:
    pattern = ""
    for quoted, sign in re.findall(r"'([^']*)'|(¤+|[^'])", text):
        if "¤" in sign and not spelled.currency:
            raise MaskError(f"the mask '{spelled.mask}', but no currency symbol")
        word = (spelled.currency or "") if "¤" in sign else sign or quoted or "'"
        pattern += "".join(f"[{_SPACES}]*{literal(part)}[{_SPACES}]*" for part in word.split())
    return pattern


def _example(spelled: Format, mask: _NumberMask) -> str:
    example = f"-1{mask.grouping}234{mask.decimal}5"
    return f"{example} under the mask '{spelled.mask}'" if spelled.mask else example
