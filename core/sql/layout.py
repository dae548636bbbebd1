"""Breaking a statement into lines. What fits on a line stays on it.

Only blanks outside quotes change, so the layout cannot change what a statement means. The text
must be sqlglot's, which has no comments, and doubles a quote that stands inside quotes.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

WIDTH = 100
_INDENT = 2

# Where a line may end, from the most to the least welcome place. Each matches one blank.
_BREAKS = {
    "clause": r"(?<!LEFT)(?<!FULL)(?<!CROSS) (?=(?:SELECT|WHERE|GROUP BY|WINDOW|QUALIFY|ORDER BY|"
    r"ROWS BETWEEN|UNION|EXCEPT|UPDATE|SET|DELETE|(?:LEFT |FULL |CROSS |STRAIGHT_)?JOIN) )",
    "short_clause": r"(?<!DISTINCT) (?=FROM |HAVING |LIMIT |OFFSET )",
    "branch": r" (?=WHEN |ELSE |END\b)",
    "item": r"(?<=,) ",
    "result": r" (?=THEN |ON )",
    "either": r" (?=OR )",
    "both": r" (?=AND )",
    "comparison": r" (?=IS DISTINCT FROM |IS NOT DISTINCT FROM )",
    "operator": r" (?=\|\| |[-+] )",
}
_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|`[^`]*`|(?P<open>[(\[]|\bCASE\b)|(?P<close>[)\]]|\bEND\b)|(?= )(?:"""
    + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _BREAKS.items())
    + ")"
)
# How the word starts that stands for a user's SQL. Brackets around it are those of a query.
QUERY_MARK = "VERBATIM"
_QUERY_STARTS = ("(SELECT ", "(WITH ", f"({QUERY_MARK}")


@dataclass(slots=True)
class _Span:
    """A stretch of the text, with the breaks and the brackets that stand directly in it."""

    start: int
    end: int
    breaks: list[tuple[int, str]] = field(default_factory=list)
    brackets: list["_Span"] = field(default_factory=list)

    def split(self, kind: str) -> list["_Span"]:
        cuts = [self.start - 1, *(at for at, own in self.breaks if own == kind), self.end]
        parts = [_Span(before + 1, after) for before, after in pairwise(cuts)]
        number = 0
        for at, own in self.breaks:
            if own == kind:
                number += 1
            else:
                parts[number].breaks.append((at, own))
        number = 0
        for bracket in self.brackets:
            while bracket.start > parts[number].end:
                number += 1
            parts[number].brackets.append(bracket)
        return parts


def laid_out(sql: str) -> str:
    if len(sql) < WIDTH:
        return sql
    page = _Page(sql)
    page.write(_parsed(sql), 0, len(";"))
    return "\n".join([*page.lines, page.line])


def _parsed(sql: str) -> _Span:
    """CASE and END count as brackets."""
    stack = [_Span(0, len(sql))]
    for token in _TOKEN.finditer(sql):
        if token.lastgroup == "open":
            stack.append(_Span(token.start(), len(sql)))
            stack[-2].brackets.append(stack[-1])
        elif token.lastgroup == "close":
            stack.pop().end = token.end()
        elif token.lastgroup:
            stack[-1].breaks.append((token.start(), token.lastgroup))
    return stack[0]


class _Page:
    """In its methods, `tail` is the room to leave for what follows a span on its last line."""

    def __init__(self, sql: str) -> None:
        self.sql, self.line = sql, ""
        self.lines: list[str] = []

    def write(self, span: _Span, indent: int, tail: int) -> None:
        kinds = {kind for _, kind in span.breaks}
        kind = next((kind for kind in _BREAKS if kind in kinds), None)
        if self._fits(span, tail):
            self.line += self.sql[span.start : span.end]
        elif kind is None:
            self._write_brackets(span, tail)
        elif kind in ("clause", "branch") or (
            kind == "item" and self.sql.startswith("WITH ", span.start)
        ):
            self._write_below(span.split(kind), indent, tail)
        else:
            further = indent if kind == "short_clause" else indent + _INDENT
            self._write_filled(span.split(kind), indent, further, tail)

    def _fits(self, span: _Span, tail: int) -> bool:
        return len(self.line) + span.end - span.start + tail <= WIDTH

    def _new_line(self, indent: int) -> None:
        self.lines.append(self.line)
        self.line = " " * indent

    def _write_below(self, parts: list[_Span], indent: int, tail: int) -> None:
        """Each part starts a line."""
        for part in parts:
            is_branch = self.sql.startswith(("WHEN ", "ELSE "), part.start)
            own = indent + _INDENT if is_branch else indent
            if part is not parts[0]:
                self._new_line(own)
            self.write(part, own, tail if part is parts[-1] else 0)

    def _write_filled(self, parts: list[_Span], indent: int, further: int, tail: int) -> None:
        """As many parts on a line as fit. Those after the first line are indented by `further`."""
        own, is_broken = indent, False
        for part in parts:
            room = tail if part is parts[-1] else 0
            if part is not parts[0]:
                if is_broken or not self._fits(part, room + 1):
                    own = further
                    self._new_line(own)
                else:
                    self.line += " "
            before = len(self.lines)
            self.write(part, own, room)
            is_broken = len(self.lines) > before

    def _write_brackets(self, span: _Span, tail: int) -> None:
        at = span.start
        for bracket in span.brackets:
            self.line += self.sql[at : bracket.start]
            at = bracket.end
            self._write_bracket(
                bracket, span.end - at + tail if bracket is span.brackets[-1] else 0
            )
        self.line += self.sql[at : span.end]

    def _write_bracket(self, bracket: _Span, tail: int) -> None:
        indent = len(self.line) - len(self.line.lstrip(" "))
        if self._fits(bracket, tail) or self.sql.startswith("CASE", bracket.start):
            self.write(bracket, indent, tail)
            return
        inside = _Span(bracket.start + 1, bracket.end - 1, bracket.breaks, bracket.brackets)
        self.line += self.sql[bracket.start]
        if self.sql.startswith(_QUERY_STARTS, bracket.start):
            self._new_line(indent + _INDENT)
            self.write(inside, indent + _INDENT, 0)
            self._new_line(indent)
        else:
            # Its contents go on the next line if they fit there whole, or are a window's clauses.
            is_short = indent + _INDENT + inside.end - inside.start + tail < WIDTH
            if is_short or self.sql.startswith("PARTITION BY", inside.start):
                indent += _INDENT
                self._new_line(indent)
            self.write(inside, indent, tail + 1)
        self.line += self.sql[inside.end]
