"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

# An underscore inside a word means nothing, and table names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def escape(value: object) -> str:
    """For a table cell or a line of text."""
    text = _MARKUP.sub(lambda mark: f"\\{mark[0]}", "" if value is None else str(value))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return "<br>".join(line.strip() for line in text.splitlines())


def inert(text: str) -> str:
    """One line that reads as it is, whether or not it is taken for Markdown."""
    line = " ".join(text.split())
    return line if escape(line) == line else f"{_fence(line, 1)} {line} {_fence(line, 1)}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall(r"`+", text))])


def code_block(text: str) -> str:
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def diagram(title: str, mermaid: str) -> str:
    return f"## {escape(title)}\n\n```mermaid\n{mermaid}\n```"


def table(rows: Iterable[Mapping[str, object]]) -> str:
    listed = list(rows)
    names = list(listed[0]) if listed else []
    values = [[row[name] for name in names] for row in listed]
    return grid([name.capitalize() for name in names], values) if listed else ""


def grid(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [[*map(escape, headings)], ["---"] * len(headings)]
    lines += [[escape(cell(value)) for value in row] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}"
    if isinstance(value, int | Decimal):
        return f"{value:,}"
    return "" if value is None else str(value)
