"""What a test says, read as values. All of it raises on a test that cannot mean anything."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import TypeVar

from vaultflow.core.compile.convert import FALSE_TEXTS, TRUE_TEXTS
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.changes import duration
from vaultflow.core.model.data_tests import (
    ROW_RULES,
    THIS,
    Assertion,
    DataTest,
    Freshness,
    Pattern,
    Range,
)
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.types import NUMBERS, TIMES, Family, SqlType
from vaultflow.core.sql.regexes import Regex, parse_regex

_NUMBER = re.compile(r"[-+]?(\d{1,38}(\.\d{0,38})?|\.\d{1,38})([eE][-+]?\d\d?)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_End = TypeVar("_End", Decimal, int, date)


def check_test(test: DataTest, feed: Feed | None) -> None:
    """The checks that need no column. `feed` is None for a table's test."""
    if test.severity == "reject":
        _check_reject(test, feed)
    if test.accepted_values and not test.accepted_values.values:
        raise VaultflowError("it accepts no value", "List them under `values`.")
    if test.pattern:
        regex_of(test.pattern)
    if test.freshness:
        max_age(test.freshness)
    if test.range:
        _check_range(test.range)
    if test.sql:
        _check_assertion(test.sql, test)
    if counted := test.length or test.distinct or test.row_count:
        max_drop = test.row_count.max_drop if test.row_count else None
        if counted.min is None and counted.max is None and max_drop is None:
            raise VaultflowError("it has no limit", "Give it a `min` or a `max`.")
        _check_order(counted.min, counted.max)
        if max_drop is not None and max_drop >= 1:
            problem = "a max_drop of 1 is 100%, which no drop exceeds"
            raise VaultflowError(problem, "Write a percentage, such as 1%.")
        if max_drop is not None and feed and feed.incremental and not feed.is_by_file:
            problem = "max_drop compares whole deliveries, and this feed reads only what is new"
            raise VaultflowError(problem, "Put it on a table, or use `freshness`.")


def _check_reject(test: DataTest, feed: Feed | None) -> None:
    if feed is None:
        problem = "only a feed's test can have the severity reject"
        raise VaultflowError(problem, "Write error or warn, or move it to the feed.")
    if test.rule not in ROW_RULES:
        remedy = "Write error or warn."
        if test.unique:
            remedy += " To set different rows of one key aside, give the feed `conflicts: reject`."
        raise VaultflowError(f"{test.rule} judges no single row, so it can reject none", remedy)


def _check_order(low: _End | None, high: _End | None) -> None:
    if low is not None and high is not None and low > high:
        raise VaultflowError(f"its min {low} is above its max {high}", "Swap them.")


def _check_range(rule: Range) -> None:
    if rule.min is None and rule.max is None:
        raise VaultflowError("it has no limit", "Give it a `min` or a `max`.")
    _check_order(number_in(rule.min or ""), number_in(rule.max or ""))
    low, high = _time_in(rule.min or ""), _time_in(rule.max or "")
    if type(low) is type(high):
        _check_order(low, high)


def _check_assertion(rule: Assertion, test: DataTest) -> None:
    if not rule.query.strip():
        raise VaultflowError("it has no SQL", "Write a query that finds the faulty rows.")
    if (rule.expect == "value") != (rule.value is not None):
        raise VaultflowError("`expect: value` and `value` go together", "Write both, or neither.")
    if rule.timeout is not None and rule.timeout <= 0:
        raise VaultflowError("its timeout is not above 0", "Give seconds, or leave it out.")
    if test.where and THIS not in rule.query:
        problem = "`where` chooses the rows of {{ this }}, which its SQL does not read"
        raise VaultflowError(problem, "Put the condition in the query.")


def regex_of(rule: Pattern) -> Regex:
    return parse_regex(rule.regex, whole=rule.match == "whole", ignore_case=rule.ignore_case)


def max_age(rule: Freshness) -> timedelta:
    if (age := duration(rule.max_age)) is None:
        problem = f"its max_age '{rule.max_age}' is no length of time"
        raise VaultflowError(problem, "Write it as 90s, 30m, 26h or 7d.")
    return age


def number_in(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text.strip()) else None


def truth_in(text: str) -> bool | None:
    word = text.strip().upper()
    return word in TRUE_TEXTS if word in TRUE_TEXTS + FALSE_TEXTS else None


def _time_in(text: str) -> date | None:
    with suppress(ValueError):
        if _DATE.fullmatch(text):
            return date.fromisoformat(text)
        if _DATE.match(text) and not (time := datetime.fromisoformat(text)).tzinfo:
            return time
    return None


def value_of(text: str, field: str, sql_type: SqlType) -> str | Decimal | bool | date:
    """A test's text, as a value to compare a field of that type with."""
    value: Decimal | bool | date | None
    if sql_type.family in NUMBERS:
        value, example = number_in(text), "a number, as in 12.5"
    elif sql_type.family in TIMES:
        value, example = _time_in(text.strip()), "2024-01-31 or 2024-01-31 23:59:59"
    elif sql_type.family is Family.BOOLEAN:
        value, example = truth_in(text), "true or false"
    else:
        return text
    if value is None:
        problem = f"'{text}' is no value of {field}, whose type is {sql_type}"
        raise VaultflowError(problem, f"Write {example}.")
    return value
