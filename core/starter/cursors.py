"""The offer to read a feed by a cursor, which only its owner can weigh against lost deletions."""

import re
from collections.abc import Iterable

from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault import tables as dv

_CHANGE_TIME = re.compile(
    r"(date_)?(last_?)?(updated?|modified|changed)(_?(at|on|date|time|timestamp|ts|utc))?"
)


def cursor_offer(feed: Feed, tables: Iterable[dv.VaultTable]) -> list[str]:
    """The lines of a comment. There are none unless a field dates the changes."""
    times = [
        field.name
        for field in feed.fields
        if field.type.kind in (Kind.TIMESTAMP, Kind.DATE) and _CHANGE_TIME.fullmatch(field.name)
    ]
    satellites = [t for t in tables if isinstance(t, dv.Satellite) and t.feed == feed.name]
    # Without a snapshot, such an effectivity could end no pair.
    only_pairs = any(isinstance(t, dv.Effectivity) and not t.driving for t in satellites)
    statuses = [t.status.table_name for t in satellites if t.status]
    if not times or not statuses or feed.row_number or only_pairs:
        return []
    offer = (
        f"each load reads all rows. If every change sets {times[0]}, it can read only the newer "
        "ones, but then it cannot see deletions. For that, remove the line "
        f"`status: {statuses[0]}` from the vault, and replace `full_snapshot: true` here with"
    )
    return [offer, f"incremental: {{cursor: {times[0]}}}"]
