"""The hash keys that a feed's rows carry for the parents of a link or satellite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vaultflow.core.compile.vault.feed_rows import FeedRows
from vaultflow.core.model.vault.model import KeyFields, VaultModel
from vaultflow.core.model.vault.tables import Hub, Link
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED
from vaultflow.core.sql.trees import Expr, Join, Query, col, select


@dataclass(frozen=True)
class Parent:
    """A hub or link whose hash key the feed's rows carry in `column`."""

    column: str
    table: Hub | Link
    model: VaultModel
    # None for a link.
    keys: KeyFields | None
    # Holds for a hashed row whose key is NULL or blank as a whole.
    is_keyless: Expr
    # Whether other rows too may have no hash key.
    may_lack_hash: bool

    @property
    def hash_key(self) -> Expr:
        return col(self.column, FEED)

    @property
    def missing_column(self) -> str:
        return f"{self.column}_missing"


def hubs_of(rows: FeedRows, groups: Sequence[KeyFields]) -> list[Parent]:
    hubs = []
    for number, group in enumerate(groups, 1):
        if role := group.role:
            column, may_lack_hash = f"_vf_hub_{number}", not rows.always_hashes(group)
            keyless = col(f"{column}_keyless", FEED)
            hubs.append(Parent(column, role.hub, role.model, group, keyless, may_lack_hash))
    return hubs


def hub_hashes(
    rows: FeedRows, fields: Mapping[str, Expr], hubs: Sequence[Parent], where: Expr | None
) -> Query:
    """Those fields of the feed, and the hash key of each hub."""
    columns = dict(fields)
    for hub in hubs:
        assert hub.keys is not None
        columns[hub.column] = rows.hasher.key(rows.parts(hub.keys))
        columns[hub.is_keyless.name] = rows.is_keyless(hub.keys)
    return select(columns, rows.source, where=where)


def with_columns(rows: FeedRows, hashed: Query, more: Mapping[str, Expr], *joins: Join) -> Query:
    """Add to hashed rows. The fence has each hash key computed once, however often it is used."""
    source = sql.stage("hashed_rows", rows.context.dialect.fence(hashed), FEED)
    return sql.extended(source, FEED, more, *joins)
