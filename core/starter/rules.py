"""The data tests that one feed's rows support.

A test that warns on an ordinary day teaches people to overlook warnings. So each needs all of the
rows, enough of them, and for a list of values or a lowest one, a name that promises it too.
"""

import re
from collections.abc import Iterator
from typing import Any

from vaultflow.core.draft.words import is_later_date, is_secret
from vaultflow.core.model.feeds import Feed, Field
from vaultflow.core.model.types import Kind
from vaultflow.core.starter.evidence import Evidence

# As YAML has it, without the severity.
Rule = dict[str, Any]

# What holds for fewer rows may well be chance.
MANY_ROWS = 50
_MOST_REQUIRED = 20
# Where one value is rare, there are likely others that have not come yet.
_MOST_CODES, _FEWEST_OF_A_CODE = 10, 5
_CODE_NAME = re.compile(
    r"(^|_)(status|type|kind|channel|method|mode|priority|currency|category|flag|tier|segment|level"
    r"|class|stage|severity|unit)(_code|_cd)?$"
)
_PERSONAL = re.compile(
    r"gender|sex|marital|civil|relig|ethnic|(^|_)race|nationality|citizen|immigra|visa|politic"
    r"|union|blood|health|medic|diagnos|disab|disease|hiv|pregnan|smok|crim|offen[cs]e|income|salary"
)
_CODE = re.compile(r"\w[\w /&+.-]{0,29}")
_AMOUNT_NAME = re.compile(
    r"(^|_)(price|amount|amt|total|subtotal|cost|fee|fare|freight|qty|quantity|count|units|weight"
    r"|distance|duration)$"
)
_SIGNED_NAME = re.compile(r"(^|_)(net|balance|profit|change|delta|diff|adjust|refund|transaction)")
# Such a table fills and empties in the course of a day.
_TRANSIENT_NAME = re.compile(r"(^|_)(queue|outbox|session|cart|basket|lock|cache|pending)s?(_|$)")
_NUMBERS = (Kind.INTEGER, Kind.DECIMAL, Kind.NUMBER)


def row_rules(feed: Feed, evidence: Evidence, *, declares_key: bool) -> Iterator[Rule]:
    """For a feed whose every row has been read."""
    rows, empty = evidence.rows(feed), evidence.empty(feed)
    if not rows:
        return
    keys = {*feed.primary_key, *(name for key in feed.foreign_keys for name in key.fields)}
    filled = [
        field.name
        for field in feed.fields
        if not empty[field.name] and (field.name in keys or not _is_filled_later(field))
    ]
    if rows < MANY_ROWS:
        filled = [name for name in filled if name in feed.primary_key]
    elif len(filled) > _MOST_REQUIRED:
        filled = [name for name in filled if name in keys]
    if filled:
        yield {"not_null": filled}
    # A row's number is no field of the source, and makes any key unique.
    is_keyed = feed.primary_key and set(feed.primary_key) <= set(filled)
    if is_keyed and not _repeats_a_key(feed, evidence, is_found=not declares_key):
        yield {"unique": list(feed.primary_key)}
    others = [
        field
        for field in feed.fields
        if field.name not in keys and rows - empty[field.name] >= MANY_ROWS
    ]
    for field in filter(_is_code, others):
        if codes := _codes(feed, field, evidence):
            yield {"accepted_values": {"field": field.name, "values": codes}}
    amounts = [field.name for field in others if _is_amount(feed, field)]
    for name in evidence.never_negative(feed, amounts):
        yield {"range": {"field": name, "min": 0}}


def row_count_rule(feed: Feed, rows: int, *, may_get_cursor: bool) -> Iterator[Rule]:
    """A delivery of changes may have any number of rows, and one row is much of a few."""
    if feed.full_snapshot and rows and not _TRANSIENT_NAME.search(feed.name):
        drop = {"max_drop": "20%"} if rows >= MANY_ROWS and not may_get_cursor else {}
        yield {"row_count": {"min": 1, **drop}}


def _repeats_a_key(feed: Feed, evidence: Evidence, *, is_found: bool) -> bool:
    """A key that was found tells a delivery's different rows apart, so only equal ones share it."""
    if not is_found:  # Not every database enforces the keys that it declares.
        return not evidence.is_unique(feed)
    if not evidence.repeated_rows(feed):
        return False
    return not feed.is_by_file or evidence.repeated_in_a_file(feed) > 0


def _is_filled_later(field: Field) -> bool:
    """Every order so far may have been shipped, and the next one will not have been."""
    return field.type.kind in (Kind.DATE, Kind.TIMESTAMP) and is_later_date(field.name)


def _is_code(field: Field) -> bool:
    is_private = _PERSONAL.search(field.name) or any(map(is_secret, field.name.split("_")))
    is_private = is_private or is_secret(field.name) or is_secret(field.column)
    is_named = _CODE_NAME.search(field.name) and not field.name.endswith("per_unit")
    return field.type.kind is Kind.STRING and bool(is_named) and not is_private


def _codes(feed: Feed, field: Field, evidence: Evidence) -> list[str]:
    if not evidence.is_as_loaded(feed, field):
        return []
    counts = evidence.few_values(feed, field.name, _MOST_CODES)
    are_common = all(n >= _FEWEST_OF_A_CODE and _CODE.fullmatch(v) for v, n in counts.items())
    is_few = 1 < len(counts) <= sum(counts.values()) / (2 * _FEWEST_OF_A_CODE)
    return sorted(counts) if are_common and is_few else []


def _is_amount(feed: Feed, field: Field) -> bool:
    is_signed = _SIGNED_NAME.search(f"{feed.name}_{field.name}")
    return field.type.kind in _NUMBERS and bool(_AMOUNT_NAME.search(field.name)) and not is_signed
