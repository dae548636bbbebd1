r"""Repeated groups that can match a text in several ways.

PCRE and Joni try every way before they give up, and `(\w+ ?)+` has a billion for 31 letters.
"""

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.sql.regexes.automata import Automaton, Effort, TooIntricate
from vaultflow.core.sql.regexes.characters import Characters
from vaultflow.core.sql.regexes.nodes import Choice, Regex, Repeat, Series, choice, repeat, series

# So few rounds of an ambiguous group cost no more than `.+@.+\..+` does.
_FEW_ROUNDS = 3
# They take milliseconds to try, and MariaDB gives up only after 10,000,000 steps.
_FEW_WAYS = 100_000


def untangled(regex: Regex) -> Regex:
    """One that fits the same texts, and has no group with exponentially many ways."""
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
                return _rewritten(regex, effort)
    return regex


def _rewritten(group: Repeat, effort: Effort) -> Regex:
    automaton = Automaton(group, effort)
    try:
        return automaton.regex()
    except TooIntricate:
        # Small counts, as in `(\d{1,3} ?){2,6}`, make a large automaton but few ways.
        if automaton.has_more_ways(_FEW_WAYS):
            raise
        return group
