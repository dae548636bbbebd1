"""Numbers whose field declares no format: each is read if it has only one reading."""

import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.feeds.arrays import Parser, TwoReadingsError, require

_SPACES = " \u00a0\u202f"
# These group thousands in every country, and so say nothing of the decimal symbol.
_NEUTRAL = f"[{_SPACES}'\u2019]"
_FIRST_GROUP = r"[1-9]\d{0,2}"
_NEUTRAL_GROUPS = rf"{_FIRST_GROUP}(?:{_NEUTRAL}\d{{3}})+"
# The second is India's 12,34,567.
_COMMA_GROUPS = rf"{_FIRST_GROUP}(?:,\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
_WITH_POINT = rf"(?:{_COMMA_GROUPS}|{_NEUTRAL_GROUPS})(?:\.\d+)?"
_WITH_COMMA = (
    rf"(?:\d+|{_FIRST_GROUP}(?:\.\d{{3}})+|{_NEUTRAL_GROUPS}),\d+(?:[eE][-+]?\d+)?"
    rf"|{_FIRST_GROUP}(?:\.\d{{3}}){{2,}}"
)
_UNCLEAR_COMMA, _UNCLEAR_POINT = rf"{_FIRST_GROUP},\d{{3}}", rf"{_FIRST_GROUP}\.\d{{3}}"


class AnySpelling:
    """A parser for one reading of one field, which is shown its values batch by batch.

    `1.500` is one and a half, as programs write it. That is in doubt only if the field has fewer
    decimals, or if any of its values, earlier or later, has a decimal comma.
    """

    def __init__(self, parse_plain: Parser, declared_decimals: int | None) -> None:
        self._parse_plain = parse_plain
        self._has_three_decimals = declared_decimals is None or declared_decimals >= 3
        # The first value of each kind.
        self._with_comma: str | None = None
        self._unclear: str | None = None

    def __call__(self, text: pa.Array) -> pa.Array:
        try:
            numbers = self._parse_plain(text)
        except ValueError:
            text = _sign_first(pc.utf8_trim(text, _SPACES))
            plain = self._plain(text)
            self._refuse_unclear_point(text)
            return self._parse_plain(plain)
        self._refuse_unclear_point(text)
        return numbers

    def _plain(self, text: pa.Array) -> pa.Array:
        cause = "has two readings: its comma may mark decimals or thousands"
        require(pc.invert(_is(text, _UNCLEAR_COMMA)), cause, TwoReadingsError)
        has_comma = _is(text, _WITH_COMMA)
        self._with_comma = self._with_comma or _first(text, has_comma)
        if self._with_comma and self._unclear:
            cause = f"has a decimal comma, which gives the field's '{self._unclear}' two readings"
            require(pc.invert(has_comma), cause, TwoReadingsError)
        ungrouped = pc.replace_substring_regex(text, _NEUTRAL, "")
        from_comma = pc.replace_substring(pc.replace_substring(ungrouped, ".", ""), ",", ".")
        from_point = pc.replace_substring(ungrouped, ",", "")
        return pc.if_else(
            has_comma, from_comma, pc.if_else(_is(text, _WITH_POINT), from_point, text)
        )

    def _refuse_unclear_point(self, text: pa.Array) -> None:
        # Far quicker than the pattern, and rules out most batches.
        point = pc.find_substring(text, ".")
        is_fourth_last = pc.equal(pc.subtract(pc.binary_length(text), point), 4)
        candidates = text.filter(pc.and_(is_fourth_last, pc.greater(point, 0)))
        if unclear := _first(candidates, _is(candidates, _UNCLEAR_POINT)):
            self._unclear = self._unclear or unclear
            cause = "has two readings: its point may mark decimals or thousands"
            if self._with_comma:
                raise TwoReadingsError(f"{cause}, as the field also has '{self._with_comma}'")
            if not self._has_three_decimals:
                raise TwoReadingsError(cause)


def _is(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, f"^[-+]?(?:{pattern})$")


def _first(text: pa.Array, holds: pa.Array) -> str | None:
    found = text.filter(holds)
    return str(found[0]) if len(found) else None


def _sign_first(text: pa.Array) -> pa.Array:
    """Typesetters have a minus of their own, and accountants write (5) or 5-."""
    text = pc.replace_substring(text, "\u2212", "-")
    text = pc.replace_substring_regex(text, r"^\((\d.*)\)$", r"-\1")
    return pc.replace_substring_regex(text, r"^(\d.*)-$", r"-\1")
