"""Finding the tables in SQL that no parser can read, by the words around them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_PART = r"""(?:"(?:[^"]|"")*"|`[^`]*`|[\w$]+)"""
TEXT_OR_COMMENT = r"'[^']*'|--[^\n]*|/\*.*?\*/|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$"
_TOKEN = re.compile(rf"{TEXT_OR_COMMENT}|(?P<token>{_PART}(?:\s*\.\s*{_PART})*|\S)", re.DOTALL)
_BEFORE_TABLES = {"from", "join", "table", "pivot", "unpivot"}
_AFTER_TABLES = {"select", "values", "where", "group", "having", "window", "qualify", "order"}
_KEYWORDS = {*_BEFORE_TABLES, *_AFTER_TABLES, "with", "lateral", "only"}


class TableName(NamedTuple):
    """In lower case. A part that the SQL leaves out is empty."""

    catalog: str
    schema: str
    name: str
    in_brackets: bool


def table_names(sql: str) -> Iterator[TableName]:
    """`SELECT a! FROM x, raw.y` names `x` and `raw.y`."""
    tokens = [found["token"].lower() for found in _TOKEN.finditer(sql) if found["token"]]
    with_queries: set[str] = set()
    # For each open bracket: whether a comma there starts another table, and the WITH query in it.
    brackets: list[tuple[bool, str | None]] = []
    in_from = expects_table = False
    for position, token in enumerate(tokens):
        if token in ("(", "["):
            is_with_query = position > 1 and tokens[position - 1] == "as"
            brackets.append((in_from, tokens[position - 2] if is_with_query else None))
            in_from = expects_table
        elif token in (")", "]") and brackets:
            in_from, with_query = brackets.pop()
            expects_table = False
            if with_query:
                with_queries.add(with_query)
        elif token == "from" and tokens[position - 1] == "distinct":
            continue  # IS DISTINCT FROM compares values.
        elif token in _BEFORE_TABLES or (token == "," and in_from):
            in_from = expects_table = True
        elif token in _AFTER_TABLES or token == "with":
            in_from = expects_table = False
        elif expects_table and token not in _KEYWORDS:
            expects_table = False
            is_call = tokens[position + 1 : position + 2] == ["("]
            parts = [part.strip('"`') for part in re.findall(_PART, token)]
            if parts and not is_call and token not in with_queries:
                catalog, schema, name = ["", "", *parts][-3:]
                yield TableName(catalog, schema, name, in_brackets=bool(brackets))
