"""What the parsers share. A parser turns a whole array, or raises ValueError with the cause."""

from collections.abc import Callable
from typing import TypeAlias

import pyarrow as pa
from pyarrow import compute as pc

Parser: TypeAlias = Callable[[pa.Array], pa.Array]


class TwoReadingsError(ValueError):
    """A value is not wrong, but needs a format."""


class MaskError(Exception):
    """A format that cannot be used. Its text follows "field 'x' has"."""


def require(holds: pa.Array, cause: str, kind: type[ValueError] = ValueError) -> None:
    """NULLs pass."""
    if pc.all(holds).as_py() is False:
        raise kind(cause)


def literal(text: str) -> str:
    """Text as a pattern for Arrow's regular expressions, which are RE2's."""
    return "".join(c if c.isalnum() else rf"\x{{{ord(c):x}}}" for c in text)


def empty_as_null(text: pa.Array) -> pa.Array:
    empty = pc.equal(pc.binary_length(text), 0)
    return pc.if_else(empty, None, text) if pc.any(empty).as_py() else text


def first_nul(values: pa.Array) -> int | None:
    """The first row whose text holds U+0000."""
    # One look at all the bytes is many times faster than a look at each value.
    if values.type != pa.string() or b"\0" not in bytes(values.buffers()[2] or b""):
        return None
    row: int = pc.index(pc.match_substring(values, "\0"), True).as_py()
    return row if row >= 0 else None


def first_failure(parse: Parser, values: pa.Array) -> tuple[int, ValueError]:
    """The first row that a failing parser refuses, found by halving, and its cause."""

    def cause(start: int, end: int) -> ValueError | None:
        try:
            parse(values[start:end])
        except ValueError as failure:
            return failure
        return None

    start, end = 0, len(values)
    while end - start > 1:
        middle = (start + end) // 2
        start, end = (start, middle) if cause(start, middle) else (middle, end)
    return start, cause(start, end) or ValueError("cannot be read")
