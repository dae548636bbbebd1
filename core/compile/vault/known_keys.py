"""Hashing late: recognise the feed rows that the vault already holds by their business keys.

Comparing keys costs far less than hashing them, and most rows of a daily load are known. A row
that is missed here, such as a key in another spelling, is found by its hash afterwards.
The comparison reads the whole table, so a feed that is far smaller is hashed at once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.vault.feed_rows import FeedRows
from vaultflow.core.compile.vault.special import is_real
from vaultflow.core.model.vault.model import KeyFields, VaultModel
from vaultflow.core.model.vault.tables import Hub, Link, VaultTable
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Prepare, Step
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, Join, Query, all_of, col, eq, select, table

KNOWN, SIZE = "k", "size"
# A feed is small if it has at most this share of the keys of a table with `LARGE_ROWS` or more.
SMALL_SHARE, LARGE_ROWS = 0.1, 50_000


class KnownKeys(NamedTuple):
    """The parts of a query for the business keys that a hub or link holds."""

    hash_key: Expr
    columns: dict[str, Expr]
    source: Expr
    joins: list[Join]
    is_real: Expr
    # Pairs such a query, under the alias KNOWN, with the feed.
    match: Expr


class FeedSize(NamedTuple):
    """After `steps`, the `when` of a small feed and of any other. Neither, for a small table."""

    steps: Sequence[Step] = ()
    small: Query | None = None
    other: Query | None = None


def known_keys(
    rows: FeedRows, model: VaultModel, holder: Hub | Link, groups: Sequence[KeyFields]
) -> KnownKeys | None:
    """None where there is nothing to compare with, or only the composed text of a key."""
    context, hasher = rows.context, rows.hasher
    stored = _filled(context, model, holder)
    if stored is None or not stored.find(holder.hash_key):
        return None
    own_hash = col(stored[holder.hash_key].name, "p")
    columns: dict[str, Expr] = {}
    # A link's special records point to those of its model's hubs, which are left out below.
    has_own_hub = isinstance(holder, Link) and any(r and r.model is model for r, _ in groups)
    real = [] if has_own_hub else [is_real(hasher, model, holder, own_hash)]
    joins, match = [], []
    for number, (role, keys) in enumerate(groups):
        owner, alias = stored, "p"
        if role and isinstance(holder, Link):
            hub, alias = _filled(context, role.model, role.hub), f"h{number + 1}"
            if hub is None or not hub.find(role.hub.hash_key) or not stored.find(role.column):
                return None
            owner, hub_hash = hub, col(hub[role.hub.hash_key].name, alias)
            in_link = col(stored[role.column].name, "p")
            joins.append(sql.join(table(hub.relation, alias), eq(hub_hash, in_link)))
            real.append(is_real(hasher, role.model, role.hub, hub_hash))
        for key, fields in keys:
            column = owner.find(key.name)
            if key.composite or column is None:
                return None
            name = f"_vf_key_{len(columns) + 1}"
            columns[name] = col(column.name, alias)
            match.append(eq(rows.compared(fields[0], column), col(name, KNOWN)))
    source = table(stored.relation, "p")
    return KnownKeys(own_hash, columns, source, joins, all_of(*real), all_of(*match))


def size_probe(context: Context, model: VaultModel, holder: Hub | Link) -> dict[str, Query]:
    stored = _filled(context, model, holder)
    return {SIZE: context.dialect.row_estimate(stored.relation)} if stored else {}


def feed_size(rows: FeedRows, answer: Sequence[tuple[Any, ...]], scratch: str) -> FeedSize:
    stored = int(answer[0][0]) if answer else 0
    if stored < LARGE_ROWS:
        return FeedSize()
    limit, small = int(stored * SMALL_SHARE) + 1, f"{scratch}_is_small"
    first = sql.stage("first_rows", select({"_vf_one": 1}, rows.source, limit=limit), "s")
    counted = select({"_vf_rows": sql.count()}, first, having=sql.op(sql.count(), "<", limit))
    step = Prepare(small, counted, title=f"Find out whether feed '{rows.feed.name}' is small")
    return FeedSize((step,), sql.any_row(small), sql.no_row(small))


def _filled(context: Context, model: VaultModel, holder: VaultTable) -> Table | None:
    if model.settings.target not in context.target_names:
        return None
    stored = context.stored(holder.table_name, model.settings.schema_name)
    return stored if stored and not stored.is_empty else None
