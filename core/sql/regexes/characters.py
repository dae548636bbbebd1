"""Sets of characters, and those that have a name in a regex."""

import sys
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from typing import TypeAlias

# The first and the last code point.
Span: TypeAlias = tuple[int, int]
# No text holds them, and PCRE refuses a range that starts or ends with one.
SURROGATES = range(0xD800, 0xE000)
# No letter from here on has a capital.
_END_OF_CASES = 0x20000


@dataclass(frozen=True)
class Characters:
    """Any one of them."""

    # In order, and with gaps between them.
    spans: tuple[Span, ...]

    @staticmethod
    def of(spans: Iterable[Span]) -> "Characters":
        merged: list[Span] = []
        for first, last in sorted(spans):
            first = SURROGATES.stop if first in SURROGATES else first
            last = SURROGATES.start - 1 if last in SURROGATES else last
            if first > last:
                continue
            if merged and first <= merged[-1][1] + 1:
                merged[-1] = merged[-1][0], max(last, merged[-1][1])
            else:
                merged.append((first, last))
        return Characters(tuple(merged))

    def __contains__(self, code: int) -> bool:
        before = bisect_right(self.spans, (code, sys.maxunicode))
        return before > 0 and code <= self.spans[before - 1][1]

    def __or__(self, other: "Characters") -> "Characters":
        return Characters.of(self.spans + other.spans)

    def __invert__(self) -> "Characters":
        firsts = [0, *(last + 1 for _, last in self.spans)]
        lasts = [*(first - 1 for first, _ in self.spans), sys.maxunicode]
        return Characters.of(zip(firsts, lasts, strict=True))

    @lru_cache(maxsize=1024)  # noqa: B019 - they are small values
    def in_any_case(self) -> "Characters":
        cases = _cases()
        is_few = sum(last - first + 1 for first, last in self.spans) < len(cases)
        if is_few:
            own = [code for first, last in self.spans for code in range(first, last + 1)]
        else:
            own = [code for code in cases if code in self]
        return self | Characters.of((other, other) for c in own for other in cases.get(c, ()))


@cache
def _cases() -> Mapping[int, tuple[int, ...]]:
    """For each letter, the small one and the capital that turn into each other.

    So the Kelvin sign is no K, and Turkish letters are no I: `[a-z]` stays within ASCII.
    """
    cases: dict[int, tuple[int, ...]] = {}
    for small in filter(str.islower, map(chr, range(_END_OF_CASES))):
        capital = small.upper()
        if capital != small and capital.lower() == small:
            cases[ord(small)] = cases[ord(capital)] = ord(small), ord(capital)
    sigmas = tuple(map(ord, "Σσς"))
    return cases | dict.fromkeys(sigmas, sigmas)


def _listed(*spans: str) -> Characters:
    """Each is one character, or the first and the last of a range."""
    return Characters.of((ord(span[0]), ord(span[-1])) for span in spans)


ANY = ~Characters(())
# As in Java.
LINE_BREAKS = _listed("\n", "\r", "\x85", "\u2028\u2029")
POSIX = {
    "alnum": _listed("09", "AZ", "az"),
    "alpha": _listed("AZ", "az"),
    "ascii": _listed("\x00\x7f"),
    "blank": _listed(" ", "\t"),
    "cntrl": _listed("\x00\x1f", "\x7f"),
    "digit": _listed("09"),
    "graph": _listed("!~"),
    "lower": _listed("az"),
    "print": _listed(" ~"),
    "punct": _listed("!/", ":@", "[`", "{~"),
    "space": _listed(" ", "\t\r"),
    "upper": _listed("AZ"),
    "word": _listed("09", "AZ", "az", "_"),
    "xdigit": _listed("09", "AF", "af"),
}
SHORTHANDS = {"d": POSIX["digit"], "s": POSIX["space"], "w": POSIX["word"]}
_JAVA_NAMES = "Alnum Alpha ASCII Blank Cntrl Digit Graph Lower Print Punct Space Upper XDigit"


@lru_cache(maxsize=128)
def with_property(name: str) -> Characters | None:
    r"""What `\p{name}` stands for: Java's name of a POSIX class, or a category of Unicode."""
    if name in _JAVA_NAMES.split():
        return POSIX[name.lower()]
    wanted = name.removeprefix("Is")
    found = [
        spans for category, spans in _categories().items() if wanted in (category, category[0])
    ]
    return Characters.of(span for spans in found for span in spans) if found else None


@cache
def _categories() -> Mapping[str, list[Span]]:
    spans, first = defaultdict(list), 0
    for category, run in groupby(map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))):
        count = len(list(run))
        spans[category].append((first, first + count - 1))
        first += count
    return spans
