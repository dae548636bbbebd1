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
# "name" ends DuckDB's UNION BY NAME.
_BEFORE_QUERIES = {"(", "as", "materialized", "union", "intersect", "except", "all", "name"}


class TableName(NamedTuple):
    """In lower case. A part that the SQL leaves out is empty."""

    catalog: str
    schema: str
    name: str
    # Not so in WHERE day > (SELECT MAX(day) FROM f_sale).
    gives_rows: bool


class _Bracket(NamedTuple):
    # Whether a comma after it starts another table.
    in_from: bool
    with_query: str | None
    gives_rows: bool


def table_names(sql: str) -> Iterator[TableName]:
    """`SELECT a! FROM x, raw.y` names `x` and `raw.y`."""
    tokens = [found["token"].lower() for found in _TOKEN.finditer(sql) if found["token"]]
    with_queries: set[str] = set()
    brackets: list[_Bracket] = []
    in_from = expects_table = False
    for position, token in enumerate(tokens):
        if token in ("(", "["):
            holds_rows = expects_table or position == 0 or tokens[position - 1] in _BEFORE_QUERIES
            is_one_value = tokens[position + 1 : position + 3] == ["select", "max"]
            with_query = _with_query_name(tokens, position)
            brackets.append(_Bracket(in_from, with_query, holds_rows and not is_one_value))
            in_from = expects_table
        elif token in (")", "]") and brackets:
            in_from, with_query, _ = brackets.pop()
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
                gives_rows = all(bracket.gives_rows for bracket in brackets)
                yield TableName(catalog, schema, name, gives_rows)


def _with_query_name(tokens: list[str], bracket: int) -> str | None:
    """`w` for the last bracket of `w AS (`, and of `w (a, b) AS NOT MATERIALIZED (`."""
    before = tokens[:bracket]
    while before and before[-1] in ("not", "materialized"):
        before.pop()
    if not before or before.pop() != "as":
        return None
    if before and before[-1] == ")":
        while before and before.pop() != "(":
            pass
    return before[-1] if before else None
