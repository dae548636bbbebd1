"""Which tables keep row digests, and which of them share one scan of a feed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlglot import exp

from vaultflow.core.compile.context import Context, FoundFeed
from vaultflow.core.engines.database import Database
from vaultflow.core.engines.digests import Scan, digests_class
from vaultflow.core.engines.translating import relation_of
from vaultflow.core.model.feeds import FILE_ORDER
from vaultflow.core.model.types import Family
from vaultflow.core.run.recipes import tables_behind
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.pipeline import FEED
from vaultflow.core.sql.tables import Relation, Table

# A smaller feed is compared about as quickly as its digests are.
LARGE_ROWS = 100_000


def is_large(rows: int) -> bool:
    return rows >= LARGE_ROWS


def shared_rule(rule: DeltaRule, others: Sequence[DeltaRule]) -> DeltaRule:
    """A rule whose deltas hold those of this one, and that its sharers come to as well.

    Satellites of one key pool their fields. A hub or link takes the pool that has its fields, or
    else the widest hub's or link's. `others` are the raw vault's rules, with this one.
    """
    of_feed = [other for other in others if other.feed == rule.feed]
    pools: list[list[DeltaRule]] = []
    for own in sorted(of_feed, key=lambda own: (not own.key, -len(own.fields))):
        if pool := next((pool for pool in pools if _fits(own, pool)), None):
            pool.append(own)
        else:
            pools.append([own])
    pool = next(pool for pool in pools if any(own is rule for own in pool))
    faults = dict.fromkeys(own.may_reject for own in pool)
    return replace(pool[0], fields=_fields(pool), may_reject=sql.any_of(*faults))


def _fits(rule: DeltaRule, pool: Sequence[DeltaRule]) -> bool:
    return rule.key == pool[0].key if rule.key else {*rule.fields} <= {*_fields(pool)}


def _fields(rules: Iterable[DeltaRule]) -> tuple[str, ...]:
    return tuple(sorted({name for rule in rules for name in rule.fields}))


def scan_for(rule: DeltaRule, number: int, context: Context, database: Database) -> Scan | None:
    """None unless each of the feed's rows is one row of one table, and its keys can be hashed."""
    found = context.feeds[rule.feed]
    stored = _only_table(found, database)
    rows = stored and digests_class(context.dialect).placed(found.query)
    if not (stored and rows) or any(own.family is Family.OTHER for _, own in rule.key):
        return None
    described = Table(Relation(rule.feed), found.columns)
    order = [FILE_ORDER] if described.find(FILE_ORDER) else []
    # A file's place in its folder matters only among rows that conflict.
    fields = [name for name in rule.fields if name != FILE_ORDER or rule.allows_several]
    return Scan(
        feed=rule.feed,
        rows=rows,
        table=stored,
        fields=tuple((sql.col(name, FEED), described[name].type) for name in fields),
        key=rule.key,
        allows_several=rule.allows_several,
        may_reject=rule.may_reject,
        delta=f"_vf_delta_{number}",
        columns=tuple(dict.fromkeys([*rule.fields, *order])),
    )


def _only_table(found: FoundFeed, database: Database) -> Relation | None:
    tables = set(map(relation_of, found.query.find_all(exp.Table)))
    for text in filter(None, map(sql.users_text, found.query.find_all(exp.Var))):
        tables |= tables_behind(text, database) or set()
    return tables.pop() if len(tables) == 1 else None


def with_deltas(context: Context, scans: Iterable[Scan]) -> Context:
    """In which each of these feeds is its delta."""
    feeds = dict(context.feeds)
    for scan in scans:
        delta = sql.select(sql.cols(scan.columns), sql.table(scan.delta))
        feeds[scan.feed] = FoundFeed(feeds[scan.feed].columns, delta)
    return replace(context, feeds=feeds, reads_deltas=True)
