"""Keeping a regex within what every engine compiles, and answers in good time."""

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.sql.regexes.automata import Automaton, Effort, TooIntricate
from vaultflow.core.sql.regexes.characters import Characters
from vaultflow.core.sql.regexes.nodes import (
    Anchor,
    Choice,
    Regex,
    Repeat,
    Series,
    choice,
    repeat,
    series,
)

MAX_LENGTH, MAX_DEPTH = 5000, 30
# RE2's, which also holds for the product of nested counts.
MAX_COUNT = 1000
# With every count written out: the places for a character, and the ranges that they list.
_MAX_PLACES, _MAX_RANGES = 5000, 200_000
# A program of PCRE's has at most 65,535.
_MAX_PCRE_BYTES = 60_000
# So few rounds of an ambiguous group cost no more than `.+@.+\..+` does.
_FEW_ROUNDS = 3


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
            return 1, len(spans)
        case Repeat(part):
            places, ranges = _written_out(part)
            return _copies(regex) * places, _copies(regex) * ranges
        case _:
            sizes = list(map(_written_out, regex.parts))
            return sum(places for places, _ in sizes), sum(ranges for _, ranges in sizes)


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


def untangled(regex: Regex) -> Regex:
    r"""The same, without a repeated group that can match a text in several ways.

    PCRE and Joni try every way before they give up, and `(\w+ ?)+` has a billion for 31 letters.
    """
    try:
        return _untangled(regex, 1, Effort())
    except TooIntricate:
        raise VaultflowError(
            "the regex repeats a group that is too intricate to be matched quickly on every engine",
            r"Let each round start or end with a character of its own, as in \w+(,\w+)*.",
        ) from None


def _untangled(regex: Regex, rounds: int, effort: Effort) -> Regex:
    """`rounds`: how often the groups around it repeat it."""
    match regex:
        case Series(parts):
            return series(_untangled(part, rounds, effort) for part in parts)
        case Choice(parts):
            return choice(_untangled(part, rounds, effort) for part in parts)
        case Repeat(part, least, most) if most and most * rounds <= _FEW_ROUNDS:
            return repeat(_untangled(part, most * rounds, effort), least, most)
        case Repeat(part) if not isinstance(part, Characters):
            if Automaton(Repeat(part, 0, None), effort).is_ambiguous:
                return Automaton(regex, effort).regex()
    return regex
