"""A regex as a tree. Only whether a text fits matters, so it has no groups, and nothing is lazy."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from vaultflow.core.sql.regexes.characters import Characters


class Anchor(Enum):
    """Of the whole text, never of a line."""

    START = "start"
    END = "end"


@dataclass(frozen=True)
class Series:
    parts: tuple["Regex", ...]


@dataclass(frozen=True)
class Choice:
    parts: tuple["Regex", ...]


@dataclass(frozen=True)
class Repeat:
    part: "Regex"
    least: int
    most: int | None


Regex: TypeAlias = Characters | Anchor | Series | Choice | Repeat
EMPTY = Series(())


def series(parts: Iterable[Regex]) -> Regex:
    flat: list[Regex] = []
    for part in parts:
        flat += part.parts if isinstance(part, Series) else [part]
    return flat[0] if len(flat) == 1 else Series(tuple(flat))


def choice(parts: Iterable[Regex]) -> Regex:
    """Of at least one. Single characters become one class, and an empty option becomes `?`."""
    flat: list[Regex] = []
    for part in parts:
        flat += part.parts if isinstance(part, Choice) else [part]
    options: list[Regex] = [
        p for p in dict.fromkeys(flat) if p != EMPTY and not isinstance(p, Characters)
    ]
    if classes := [part for part in flat if isinstance(part, Characters)]:
        options.append(Characters.of(span for part in classes for span in part.spans))
    if not options:
        return EMPTY
    either = options[0] if len(options) == 1 else Choice(tuple(options))
    return repeat(either, 0, 1) if EMPTY in flat else either


def repeat(part: Regex, least: int, most: int | None) -> Regex:
    if most == 0 or part == EMPTY:
        return EMPTY
    if isinstance(part, Anchor):
        return part if least else EMPTY
    if isinstance(part, Repeat) and (least == most or _leaves_no_gap(part, least)):
        return repeat(part.part, part.least * least, part.most and most and part.most * most)
    return part if least == most == 1 else Repeat(part, least, most)


def _leaves_no_gap(part: Repeat, rounds: int) -> bool:
    """Whether one more round goes on where these end. `(a{2,3})+` does, but `(a{3})+` skips 4."""
    if part.most is None:
        return rounds > 0 or part.least <= 1
    return (rounds + 1) * part.least <= rounds * part.most + 1


def walk(regex: Regex) -> Iterator[Regex]:
    pending = [regex]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Repeat):
            pending.append(node.part)
        elif isinstance(node, Series | Choice):
            pending += node.parts
