"""Keeping a regex within what every engine compiles."""

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.sql.regexes.characters import Characters, Span
from vaultflow.core.sql.regexes.nodes import (
    Anchor,
    Choice,
    Regex,
    Repeat,
    Series,
    walk,
)

MAX_LENGTH, MAX_DEPTH = 5000, 30
# RE2's, which also holds for the product of nested counts.
MAX_COUNT = 1000
# With every count written out: the places for a character, and the ranges that they list.
_MAX_PLACES, _MAX_RANGES = 5000, 300_000
# PostgreSQL's time to compile grows with their squares and products.
_MAX_QUANTIFIERS, _MAX_ANCHORS, _MAX_CLASSES = 200, 12, 500
# A program of PCRE's has at most 65,535.
_MAX_PCRE_BYTES = 60_000


def require_small(regex: Regex) -> None:
    remedy = "Write + or * for the large counts, and limit the length with a `length` test."
    if _rounds(regex) > MAX_COUNT:
        problem = f"the regex has nested counts that multiply to more than {MAX_COUNT:,}"
        raise VaultflowError(problem, remedy)
    places, ranges = _written_out(regex)
    if places > _MAX_PLACES:
        problem = f"the regex has more than {_MAX_PLACES:,} characters with its counts written out"
        raise VaultflowError(problem, remedy)
    if ranges > _MAX_RANGES or _pcre_bytes(regex) > _MAX_PCRE_BYTES:
        problem = "the regex is too large with its counts and classes written out"
        raise VaultflowError(problem, rf"{remedy} Use classes such as \p{{L}} in fewer places.")
    quantifiers, anchors = _in_sequence(regex)
    classes = len({node for node in walk(regex) if isinstance(node, Characters)})
    for count, limit, what in (
        (quantifiers, _MAX_QUANTIFIERS, "quantifiers one after another"),
        (anchors, _MAX_ANCHORS, "anchors one after another"),
        (classes, _MAX_CLASSES, "different characters and classes"),
    ):
        if count > limit:
            problem = f"the regex has more than {limit} {what}"
            raise VaultflowError(problem, "Shorten it, or split it into several tests.")


def _copies(regex: Repeat) -> int:
    return regex.most or max(regex.least, 1)


def _rounds(regex: Regex) -> int:
    if isinstance(regex, Repeat):
        return _copies(regex) * _rounds(regex.part)
    return max(map(_rounds, regex.parts), default=1) if isinstance(regex, Series | Choice) else 1


def _written_out(regex: Regex) -> tuple[int, int]:
    match regex:
        case Anchor():
            return 1, 0
        case Characters(spans):
            return 1, sum(map(_byte_ranges, spans))
        case Repeat(part):
            places, ranges = _written_out(part)
            return _copies(regex) * places, _copies(regex) * ranges
        case _:
            sizes = list(map(_written_out, regex.parts))
            return sum(places for places, _ in sizes), sum(ranges for _, ranges in sizes)


def _byte_ranges(span: Span) -> int:
    """About how many RE2 needs: it reads UTF-8, and splits a range where a leading byte changes."""
    first, last = span
    return 1 + 4 * sum(first >> bits != last >> bits for bits in (6, 12) if last > 0x7F)


def _in_sequence(regex: Regex) -> tuple[int, int]:
    """The most quantifiers, and the most anchors, on any way through it."""
    match regex:
        case Repeat(part):
            quantifiers, anchors = _in_sequence(part)
            return quantifiers + 1, _copies(regex) * anchors
        case Series(parts) | Choice(parts):
            total = sum if isinstance(regex, Series) else max
            counts = list(map(_in_sequence, parts))
            return total(each for each, _ in counts), total(each for _, each in counts)
        case _:
            return 0, int(isinstance(regex, Anchor))


def _pcre_bytes(regex: Regex) -> int:
    """At most. PCRE copies a group for each round of a count, but not a class."""
    match regex:
        case Anchor():
            return 1
        case Characters([(first, last)]) if first == last:
            return 5
        case Characters(spans):
            return 40 + 9 * sum(last > 0xFF for _, last in spans)
        case Repeat(Characters() as part):
            return 2 * _pcre_bytes(part) if len(part.spans) == 1 else 5 + _pcre_bytes(part)
        case Repeat(part):
            return _copies(regex) * (14 + _pcre_bytes(part))
        case Choice(parts):
            return 3 + sum(3 + _pcre_bytes(part) for part in parts)
        case _:
            return sum(map(_pcre_bytes, regex.parts))
