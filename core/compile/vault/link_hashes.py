"""The hash key that a link gives each row of a feed, for the tables that describe the link."""

from collections.abc import Mapping
from typing import Any

from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_rows import HASH, FeedRows
from vaultflow.core.compile.vault.orphans import NEVER, Orphans
from vaultflow.core.compile.vault.parents import Parent, hub_hashes, hubs_of, with_columns
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Satellite
from vaultflow.core.sql.pipeline import FEED
from vaultflow.core.sql.trees import Expr, Query, col


def with_link_hash(
    child: VaultCompiler[Satellite],
    rows: FeedRows,
    fields: Mapping[str, Expr],
    where: Expr | None = None,
) -> tuple[Query, Parent]:
    """Those fields and the hubs' hash keys, with the link's under the link's own orphan policy."""
    (link, owner), context = child.model.parent(child.table), child.context
    groups = child.model.key_fields(child.table, rows.feed.name)
    hubs = hubs_of(rows, groups)
    is_loaded_here = owner.owns(link) and owner.settings.target in context.target_names
    orphans = Orphans(VaultCompiler[Any](owner, link, context), rows, hubs, is_loaded_here)
    hashed = hub_hashes(rows, fields, hubs, where)
    if orphans.policy is OrphanPolicy.SENTINEL:
        hashed = orphans.looked_up(hashed)
    may_lack_hash = not rows.hasher.keeps_hash_parts
    column = "_vf_link" if may_lack_hash else HASH
    added, keyless = {column: orphans.link_hash(groups)}, orphans.lacks_key()
    if keyless != NEVER:
        added["_vf_link_keyless"], keyless = keyless, col("_vf_link_keyless", FEED)
    parent = Parent(column, link, owner, None, keyless, may_lack_hash)
    return with_columns(rows, hashed, added), parent
