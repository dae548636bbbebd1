"""A regex as an engine's text, in the few forms that need no flag."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from vaultflow.core.sql.regexes.characters import ANY, Characters
from vaultflow.core.sql.regexes.nodes import Anchor, Choice, Regex, Repeat, Series, repeat, series

_PLAIN = "_@,:;/=<>! "
_ESCAPED = r"\.+*?()[]{}|^$-&#~"
_QUANTIFIERS: dict[tuple[int, int | None], str] = {(0, None): "*", (1, None): "+", (0, 1): "?"}


@dataclass(frozen=True)
class Flavour:
    """How an engine's syntax differs from that of RE2 and PCRE."""

    end: str = r"\z"
    escape: Callable[[int], str] = r"\x{{{:X}}}".format
    # The highest number in `{}`, if it is below what `parse_regex` allows.
    max_count: int | None = None

    def written(self, regex: Regex) -> str:
        match regex:
            case Anchor():
                return r"\A" if regex is Anchor.START else self.end
            case Characters():
                return self._class(regex)
            case Series(parts):
                return "".join(map(self.written, parts)) or "(?:)"
            case Choice(parts):
                return f"(?:{'|'.join(map(self.written, parts))})"
            case Repeat():
                return self._repeat(regex)

    def _repeat(self, regex: Repeat) -> str:
        part, least, most, limit = regex.part, regex.least, regex.most, self.max_count
        if limit and max(least, most or 0) > limit:
            first = Repeat(part, min(least, limit), limit)
            rest = repeat(part, least - first.least, most and most - limit)
            return self.written(series([first, rest]))
        counts = f"{{{least}}}" if least == most else f"{{{least},{most or ''}}}"
        text = self.written(part)
        grouped = text if isinstance(part, Characters | Choice) else f"(?:{text})"
        return grouped + _QUANTIFIERS.get((least, most), counts)

    def _class(self, characters: Characters) -> str:
        # Brackets cannot be empty.
        if not characters.spans:
            return f"[^{self._spans(ANY)}]"
        if sys.maxunicode in characters and (others := ~characters).spans:
            return f"[^{self._spans(others)}]"
        is_single = characters.spans[0][0] == characters.spans[-1][1]
        return self._spans(characters) if is_single else f"[{self._spans(characters)}]"

    def _spans(self, characters: Characters) -> str:
        ends = (dict.fromkeys(span) for span in characters.spans)
        return "".join("-".join(map(self._character, codes)) for codes in ends)

    def _character(self, code: int) -> str:
        character = chr(code)
        if character.isascii() and (character.isalnum() or character in _PLAIN):
            return character
        return f"\\{character}" if character in _ESCAPED else self.escape(code)
