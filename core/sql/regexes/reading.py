"""Reading a regex as Java, Python and PCRE write it. What they read differently is refused."""

import re
import sys
from functools import lru_cache

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.sql.regexes.ambiguity import untangled
from vaultflow.core.sql.regexes.characters import (
    ANY,
    LINE_BREAKS,
    POSIX,
    SHORTHANDS,
    SURROGATES,
    Characters,
    with_property,
)
from vaultflow.core.sql.regexes.limits import (
    MAX_COUNT,
    MAX_DEPTH,
    MAX_LENGTH,
    require_small,
)
from vaultflow.core.sql.regexes.nodes import Anchor, Regex, choice, repeat, series

_ANCHORS = {"^": Anchor.START, r"\A": Anchor.START}
_ANCHORS |= dict.fromkeys(("$", r"\z", r"\Z"), Anchor.END)
_CONTROLS = {"a": "\a", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_QUANTIFIER = r"[*+?]|\{([0-9]+)(,([0-9]*))?\}"
_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
# With iu, Java ignores the case of all letters, as vaultflow always does.
_FLAGS = r"\(\?(?!\))((?:iu|ui|[is]){0,3})(?:-([is]+))?"
_HEX = "[0-9A-Fa-f]"
_CODE = rf"\\(?:x({_HEX}{{2}})|x\{{({_HEX}{{1,8}})\}}|u({_HEX}{{4}})|U({_HEX}{{8}}))"
_SURROGATE_PAIR = rf"\\u([Dd][89ABab]{_HEX}{{2}})\\u([Dd][C-Fc-f]{_HEX}{{2}})"

_USE_SQL = "Say it without, or in a `sql` test, which may use all that your database has."
# What starts a construct that some engine lacks, or that has several meanings.
_REFUSED_GROUPS = {
    r"\(\?<?[=!]": ("a lookahead or lookbehind", "Use several patterns, or a `sql` test."),
    r"\(\?>": ("an atomic group", "Use a plain group."),
    r"\(\?P=": ("a backreference", _USE_SQL),
    r"\(\?[a-zA-Z-]+[:)]": ("a flag that is not supported", "Use only i and s, as in (?i)."),
    r"\(\?.?|\(\*": ("a kind of group that is not supported", _USE_SQL),
}
_REFUSED_ESCAPES = {
    r"\\[1-9kg]": ("a backreference", _USE_SQL),
    r"\\[bB]": ("a word boundary", r"Write (^|\W) before a word, and (\W|$) after it."),
    r"\\[0c]": ("a character code that is not supported", r"Write it as \xHH or \uHHHH."),
    r"\\[xuU]": ("an incomplete character code", r"Write it as \xHH, \uHHHH or \x{HHHHH}."),
    r"\\[<>]": ("a word boundary to some engines", "For the character, leave out the backslash."),
    r"\\[A-Za-z0-9]": ("an escape that is not supported", "List the characters in [...]."),
    r"\\\Z": ("a backslash with nothing after it", r"For the character, write \\."),
}
_REFUSED_IN_CLASS = {
    r"\[": ("a bracket inside a class", r"For the character, write \[. Classes do not nest."),
    "&&": ("an intersection of classes", "List the characters that are left."),
}


@lru_cache(maxsize=1024)
def parse_regex(text: str, *, whole: bool, ignore_case: bool) -> Regex:
    """`whole`: it describes the whole value, and not any part of it."""
    if len(text) > MAX_LENGTH:
        problem = f"the regex has {len(text):,} characters, and the limit is {MAX_LENGTH:,}"
        raise VaultflowError(problem, "For a list of values, use `accepted_values`.")
    regex = _Reader(text, "i" if ignore_case else "").regex()
    require_small(regex)
    regex = untangled(regex)
    require_small(regex)
    return series([Anchor.START, regex, Anchor.END]) if whole else regex


class _Reader:
    def __init__(self, text: str, flags: str) -> None:
        self.text, self.at = text, 0
        self.flags = set(flags)

    def regex(self) -> Regex:
        regex = self._choice(0)
        self._refuse({r"\)": ("a bracket that closes no group", r"For the character, write \).")})
        return regex

    # The text

    def _peek(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.DOTALL).match(self.text, self.at)

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := self._peek(pattern):
            self.at = found.end()
        return found

    def _fault(self, start: int, what: str, remedy: str) -> VaultflowError:
        """For what has been read since `start`."""
        excerpt = self.text[start : self.at].encode(errors="backslashreplace").decode()
        shown = excerpt if len(excerpt) <= 60 else f"{excerpt[:57]}..."
        return VaultflowError(f"the regex has {what} at position {start + 1}: {shown}", remedy)

    def _refuse(self, constructs: dict[str, tuple[str, str]]) -> None:
        for pattern, (what, remedy) in constructs.items():
            if found := self._take(pattern):
                raise self._fault(found.start(), what, remedy)

    # Structure

    def _choice(self, depth: int) -> Regex:
        options = [self._series(depth)]
        while self._take(r"\|"):
            options.append(self._series(depth))
        return choice(options)

    def _series(self, depth: int) -> Regex:
        parts: list[Regex] = []
        while self._peek("[^|)]"):
            start = self.at
            if found := self._take(r"\^|\$|\\[AzZ]"):
                parts.append(_ANCHORS[found[0]])
            elif found := self._take(rf"{_FLAGS}\)"):
                if not re.fullmatch(rf"\^?(?:{_FLAGS}\)){{1,3}}", self.text[: self.at]):
                    remedy = "Move it to the start, or give it a group, as in (?i:abc)."
                    raise self._fault(start, "a flag after its start", remedy)
                self._set_flags(found)
            elif found := self._take(r"\\Q(.*?)(?:\\E|\Z)"):
                quoted = [self._range(ord(c), ord(c), start) for c in found[1]]
                parts += quoted[:-1]
                parts += [self._repeated(last) for last in quoted[-1:]]
            else:
                parts.append(self._repeated(self._atom(depth)))
        return series(parts)

    def _atom(self, depth: int) -> Regex:
        start = self.at
        if self._take(_QUANTIFIER):
            remedy = "For any text, write .* and for the character, put a backslash before it."
            raise self._fault(start, "a quantifier with nothing to repeat", remedy)
        if self._take(r"\{[0-9, ]*\}|\{[0-9]"):
            remedy = r"Write {2}, {2,} or {0,5}, without blanks. For the character, write \{."
            raise self._fault(start, "a count that is not well formed", remedy)
        if self._peek(r"\("):
            return self._group(depth + 1)
        if self._take(r"\."):
            return ANY if "s" in self.flags else ~LINE_BREAKS
        if self._peek(r"\["):
            return self._class()
        if named := self._named_class():
            return named
        code = self._code()
        return self._range(code, code, start)

    def _group(self, depth: int) -> Regex:
        start, outer_flags = self.at, self.flags
        if found := self._take(f"{_FLAGS}:"):
            self._set_flags(found)
        elif not self._take(r"\(\?P?<[^\W\d]\w*>"):
            self._refuse(_REFUSED_GROUPS)
            self.at += 1
        if depth > MAX_DEPTH:
            raise self._fault(start, f"more than {MAX_DEPTH} nested groups", "Use fewer.")
        inner = self._choice(depth)
        if not self._take(r"\)"):
            remedy = r"Close it. For the character, write \(."
            raise self._fault(start, "a group that is not closed", remedy)
        self.flags = outer_flags
        return inner

    def _set_flags(self, found: re.Match[str]) -> None:
        self.flags = (self.flags | set(found[1])) - set(found[2] or "")

    def _repeated(self, part: Regex) -> Regex:
        if not (found := self._take(_QUANTIFIER)):
            return part
        least, most = _COUNTS.get(found[0]) or self._counts(found)
        if self._take(r"\+"):
            raise self._fault(found.start(), "a possessive quantifier", "Leave out the last +.")
        self._take(r"\?")  # Laziness changes what is matched, but not whether.
        if self._take(_QUANTIFIER):
            remedy = "Put the first in a group, as in (a{2})*."
            raise self._fault(found.start(), "two quantifiers in a row", remedy)
        return repeat(part, least, most)

    def _counts(self, found: re.Match[str]) -> tuple[int, int | None]:
        least, most = found[1], found[3] if found[2] else found[1]
        # As floats, since `int` refuses thousands of digits.
        if max(float(least), float(most or 0)) > MAX_COUNT:
            remedy = "Write + or *, and limit the length with a `length` test."
            raise self._fault(found.start(), f"a count above {MAX_COUNT:,}", remedy)
        if most and float(most) < float(least):
            raise self._fault(found.start(), "counts in the wrong order", "Put the lower first.")
        return int(float(least)), int(float(most)) if most else None

    # Characters

    def _class(self) -> Characters:
        start = self.at
        if self._take(r"\[:\^?[a-z]+:\]"):
            remedy = f"Write [{self.text[start : self.at]}]."
            raise self._fault(start, "a POSIX class outside brackets", remedy)
        is_negated = self._peek(r"\[\^") is not None
        self._take(r"\[\^?")
        members: list[Characters] = []
        # A bracket that comes first is a member.
        while not (members and self._take(r"\]")):
            if self.at == len(self.text):
                remedy = r"Close it. For the character, write \[."
                raise self._fault(start, "a class that is not closed", remedy)
            members.append(self._member())
        listed = Characters.of(span for member in set(members) for span in member.spans)
        return ~listed if is_negated else listed

    def _member(self) -> Characters:
        start = self.at
        if found := self._take(r"\[:(\^?)([a-z]+):\]"):
            if found[2] not in POSIX:
                raise self._fault(start, "an unknown class", f"Use one of {', '.join(POSIX)}.")
            posix = self._cased(POSIX[found[2]])
            return ~posix if found[1] else posix
        if found := self._take(r"\\Q(.+?)\\E(?!-[^\]])"):
            quoted = (self._range(ord(c), ord(c), start) for c in found[1])
            return Characters.of(span for member in quoted for span in member.spans)
        # A dash after it starts no range, as in [\w-.].
        if named := self._named_class():
            if self._take(r"--(?!\])"):
                raise self._fault(start, "a difference of classes", "List what is left.")
            return named
        self._refuse(_REFUSED_IN_CLASS)
        first = last = self._code()
        if self._take(r"-(?=[^\]])"):
            self._refuse(_REFUSED_IN_CLASS)
            if self._named_class():
                remedy = r"For a dash, write \- or put it last."
                raise self._fault(start, "a range that ends with a class", remedy)
            last = self._code()
        return self._range(first, last, start)

    def _named_class(self) -> Characters | None:
        if not (found := self._take(r"\\([dswDSW])|\\([pP])(?:\{([^}]*)\}|(.?))")):
            return None
        letter = found[1] or found[2]
        named = SHORTHANDS.get(letter.lower()) or with_property(found[3] or found[4] or "")
        if named is None:
            remedy = r"Use a category such as \p{L} or \p{Lu}, or a class such as \p{Alpha}."
            raise self._fault(found.start(), "a property that is not supported", remedy)
        return ~self._cased(named) if letter.isupper() else self._cased(named)

    def _code(self) -> int:
        """Of the next character, which may be escaped."""
        start = self.at
        if found := self._take(_SURROGATE_PAIR):
            return ord(bytes.fromhex(found[1] + found[2]).decode("utf-16-be"))
        if found := self._take(_CODE):
            code = int(next(filter(None, found.groups())), 16)
            if code > sys.maxunicode:
                raise self._fault(start, "a code beyond Unicode", r"The last is \x{10FFFF}.")
            return code
        if found := self._take(r"\\([aefnrt])"):
            return ord(_CONTROLS[found[1]])
        if self._peek(r"\\"):
            self._refuse(_REFUSED_ESCAPES)
            self.at += 1
        self.at += 1
        return ord(self.text[self.at - 1])

    def _range(self, first: int, last: int, start: int) -> Characters:
        if last < first:
            remedy = r"Put the lower end first. For a dash, write \- or put it last."
            raise self._fault(start, "a range in the wrong order", remedy)
        if first in SURROGATES and last in SURROGATES:
            remedy = r"Write the whole character, as in \x{1F600}."
            raise self._fault(start, "half of a surrogate pair", remedy)
        return self._cased(Characters.of([(first, last)]))

    def _cased(self, characters: Characters) -> Characters:
        return characters.in_any_case() if "i" in self.flags else characters
