"""Columns as SHOW CREATE TABLE defines them. MODIFY drops whatever it does not say again."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from vaultflow.core.engines.maria.calls import text_sql
from vaultflow.core.engines.maria.catalog import Ask
from vaultflow.core.engines.session import DatabaseError

_TEXT = r"'(?:[^'\\]|\\.|'')*'"
_NAME = r"""`(?:[^`]|``)*`|"(?:[^"]|"")*\""""
_TOKEN = re.compile(rf" COMMENT {_TEXT}| CHECK (?=\()|{_TEXT}|{_NAME}|[(),]", re.DOTALL)
_NAME_AND_TYPE = re.compile(
    rf"({_NAME}) (\w+(?:\((?:{_TEXT}|[^')])*\))?"
    r"(?: unsigned| zerofill| /\*.*?\*/| CHARACTER SET \w+| COLLATE \w+)*)"
)
_DEFAULT = re.compile(rf"(?: NOT NULL)?(?: INVISIBLE)? DEFAULT ({_TEXT})")


class Definition(NamedTuple):
    """Its parts, in their order. Each of the last three is empty, or starts with a blank."""

    quoted_name: str
    type: str
    attributes: str
    comment: str
    check: str

    @property
    def name(self) -> str:
        mark = self.quoted_name[0]
        return self.quoted_name[1:-1].replace(mark * 2, mark)

    @property
    def modify_sql(self) -> str:
        return f"MODIFY {self.quoted_name} {self.type}{self.attributes}{self.comment}{self.check}"


def definitions(ask: Ask, table_sql: str, names: Collection[str]) -> list[Definition]:
    """Of the columns with these names."""
    show = f"SET STATEMENT sql_quote_show_create = 1 FOR SHOW CREATE TABLE {table_sql}"
    ((_, create),) = ask(show)
    return [_with_true_default(ask, table_sql, own) for own in _parsed(create) if own.name in names]


def _with_true_default(ask: Ask, table_sql: str, column: Definition) -> Definition:
    """MariaDB shows an emoji in a default as `?`, and so it is asked for the value itself."""
    attributes = column.attributes
    shown = _DEFAULT.match(attributes)
    if not shown or "?" not in shown[1]:
        return column
    ((value,),) = ask(
        f"""SELECT DEFAULT(t.{column.quoted_name})
        FROM (SELECT 1) AS one LEFT JOIN {table_sql} AS t ON TRUE LIMIT 1"""
    )
    if not isinstance(value, str):  # It is binary, or NOT NULL in a table without rows.
        raise DatabaseError(
            f"the default of column '{column.name}' of {table_sql} shows a '?', which may stand "
            "for another character, and so changing the column might change that default",
            "Change the column yourself, or drop its default.",
        )
    start, end = shown.span(1)
    return column._replace(attributes=attributes[:start] + text_sql(value) + attributes[end:])


def _parsed(create: str) -> Iterator[Definition]:
    depth, start = 0, 0
    # Where its comment is, or belongs: before its CHECK, or else at the end.
    gap: tuple[int, int] | None = None
    for token in _TOKEN.finditer(create):
        word = token[0]
        if depth == 1 and word in (",", ")"):
            cut, resume = gap or (token.start(), token.start())
            before, check = create[start:cut].strip(), create[resume : token.start()].rstrip()
            if head := _NAME_AND_TYPE.match(before):  # Keys and constraints start with a bare word.
                yield Definition(head[1], head[2], before[head.end() :], create[cut:resume], check)
            if word == ")":
                return
            start, gap = token.end(), None
        elif depth == 1 and word.startswith(" COMMENT"):
            gap = token.span()
        elif depth == 1 and word == " CHECK ":
            gap = gap or (token.start(), token.start())
        elif word == "(":
            depth += 1
            start = token.end() if depth == 1 else start
        elif word == ")":
            depth -= 1
