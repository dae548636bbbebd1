"""A regex as a deterministic automaton, and back."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from vaultflow.core.sql.regexes.characters import Characters
from vaultflow.core.sql.regexes.nodes import (
    EMPTY,
    Anchor,
    Choice,
    Regex,
    Repeat,
    Series,
    choice,
    repeat,
    series,
    walk,
)

# An anchor counts as a letter of its own, and so keeps its place among the others.
Letter: TypeAlias = Characters | Anchor

_MAX_STATES, _MAX_NODES = 40, 500
# States of both automata. The other numbers are counted up from 0.
_ACCEPT, _BEGIN = -1, -2


class TooIntricate(Exception):
    """An automaton or its regex would grow too large."""


@dataclass
class Effort:
    """Some automata have exponentially many states, so the steps are counted."""

    left: int = 500_000

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise TooIntricate


class Automaton:
    """Thompson's automaton, and then the subset construction."""

    def __init__(self, regex: Regex, effort: Effort) -> None:
        # Whether the regex can match some text in two ways.
        self.is_ambiguous = False
        self._effort = effort
        # A state of Thompson's either reads a letter and goes on, or forks without reading.
        self._reads: dict[int, tuple[Letter, int]] = {}
        self._forks: dict[int, list[int]] = {}
        self._start = self._entry(regex, _ACCEPT)
        self._letters, self._held = _alphabet({read for read, _ in self._reads.values()}, effort)

        # For each state of ours: the next one, by the number of a letter.
        self._moves: list[dict[int, int]] = []
        subsets = [self._closure([self._start])]
        numbers = {subsets[0]: 0}
        for subset in subsets:
            reached = defaultdict(list)
            for state in subset - {_ACCEPT}:
                read, after = self._reads[state]
                for letter in self._held[read]:
                    reached[letter].append(after)
            self._moves.append({})
            for letter in sorted(reached):
                following = self._closure(reached[letter])
                if following not in numbers:
                    numbers[following] = len(subsets)
                    subsets.append(following)
                self._moves[-1][letter] = numbers[following]
        self._accepts = [_ACCEPT in subset for subset in subsets]

    def _entry(self, regex: Regex, after: int) -> int:
        """Add states that read the regex and lead to `after`, and give the first of them."""
        self._effort.spend(1)
        match regex:
            case Series(parts):
                for part in reversed(parts):
                    after = self._entry(part, after)
                return after
            case Choice(parts):
                return self._fork([self._entry(part, after) for part in parts])
            case Repeat(part, least, None):
                loop = self._fork([after])
                self._forks[loop].append(again := self._entry(part, loop))
                return self._entry(Series((part,) * (least - 1)), again) if least else loop
            case Repeat(part, least, most):
                entry = after
                for _ in range((most or 0) - least):
                    entry = self._fork([self._entry(part, entry), after])
                return self._entry(Series((part,) * least), entry)
            case _:
                state = len(self._reads) + len(self._forks)
                self._reads[state] = regex, after
                return state

    def _fork(self, targets: list[int]) -> int:
        state = len(self._reads) + len(self._forks)
        self._forks[state] = targets
        return state

    def _closure(self, pending: list[int]) -> frozenset[int]:
        seen: set[int] = set()
        while pending:
            self._effort.spend(1)
            if (state := pending.pop()) in seen:
                self.is_ambiguous = True
            else:
                seen.add(state)
                pending += self._forks.get(state, ())
        return frozenset(state for state in seen if state not in self._forks)

    def has_more_ways(self, limit: int) -> bool:
        """Whether a backtracking engine may have more ways than that to read the start of a text.

        Each state keeps the highest counts that any text brings to it, so it errs towards yes.
        """
        highest: defaultdict[int, Counter[int]] = defaultdict(Counter)
        highest[0] = self._spread([(self._start, 1)])
        pending = [0]
        while pending:
            state = pending.pop(0)
            if highest[state].total() > limit:
                return True
            reading = [
                (*self._reads[s], ways) for s, ways in highest[state].items() if s != _ACCEPT
            ]
            for letter, following in self._moves[state].items():
                moved = [
                    (after, ways) for read, after, ways in reading if letter in self._held[read]
                ]
                if not (counts := self._spread(moved)) <= highest[following]:
                    highest[following] |= counts
                    pending += [] if following in pending else [following]
        return False

    def _spread(self, pending: list[tuple[int, int]]) -> Counter[int]:
        """As `_closure`, for states that come with the number of ways to them."""
        counts: Counter[int] = Counter()
        while pending:
            self._effort.spend(1)
            state, ways = pending.pop()
            if state in self._forks:
                pending += [(target, ways) for target in self._forks[state]]
            else:
                counts[state] += ways
        return counts

    def regex(self) -> Regex:
        """One that matches the same texts, each in only one way.

        The states are taken out one by one, and the ways through them become regexes.
        """
        groups = self._equivalents()
        ways: dict[tuple[int, int], Regex] = {(_BEGIN, groups[0]): EMPTY}

        def add(source: int, target: int, way: Regex) -> None:
            known = ways.get((source, target))
            ways[source, target] = way = way if known is None else choice([known, way])
            size = sum(1 for _ in walk(way))
            self._effort.spend(size)
            if size > _MAX_NODES:
                raise TooIntricate

        def ways_through(state: int) -> int:
            entering = sum(source != state == target for source, target in ways)
            return entering * sum(source == state != target for source, target in ways)

        states = {group: state for state, group in enumerate(groups)}
        if len(states) > _MAX_STATES:
            raise TooIntricate
        for group, state in states.items():
            for letter, following in self._moves[state].items():
                add(group, groups[following], self._letters[letter])
            if self._accepts[state]:
                add(group, _ACCEPT, EMPTY)
        while states:
            self._effort.spend(len(ways))
            state = min(states, key=ways_through)
            del states[state]
            loop = repeat(ways.pop((state, state), EMPTY), 0, None)
            entries = {ends[0]: ways.pop(ends) for ends in list(ways) if ends[1] == state}
            exits = {ends[1]: ways.pop(ends) for ends in list(ways) if ends[0] == state}
            for source, entering in entries.items():
                for target, leaving in exits.items():
                    add(source, target, series([entering, loop, leaving]))
        return ways.get((_BEGIN, _ACCEPT), Characters(()))

    def _equivalents(self) -> list[int]:
        """A number for each state, the same for those that accept the same texts."""
        groups = list(map(int, self._accepts))
        while True:
            self._effort.spend(sum(map(len, self._moves)))
            numbers: dict[object, int] = {}
            finer = []
            for group, moves in zip(groups, self._moves, strict=True):
                behaviour = group, *((letter, groups[to]) for letter, to in moves.items())
                finer.append(numbers.setdefault(behaviour, len(numbers)))
            if finer == groups:
                return groups
            groups = finer


def _alphabet(reads: set[Letter], effort: Effort) -> tuple[list[Letter], dict[Letter, list[int]]]:
    """Letters that do not overlap, and for each of `reads` the numbers of those that it holds."""
    classes = [read for read in reads if isinstance(read, Characters)]
    edges = {edge for c in classes for first, last in c.spans for edge in (first, last + 1)}
    effort.spend(len(edges) * len(classes))
    alike = defaultdict(list)
    for first, beyond in pairwise(sorted(edges)):
        alike[tuple(n for n, c in enumerate(classes) if first in c)].append((first, beyond - 1))
    letters: list[Letter] = list(Anchor)
    held: dict[Letter, list[int]] = defaultdict(list, {a: [n] for n, a in enumerate(Anchor)})
    for holders, spans in alike.items():
        for holder in holders:
            held[classes[holder]].append(len(letters))
        letters.append(Characters.of(spans))
    return letters, held
