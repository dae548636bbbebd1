"""Where the clocks are put back, 02:15 may come after 02:45, and local times do not tell."""

from collections.abc import Mapping

from vaultflow.core.compile.vault.feed_rows import FeedRows
from vaultflow.core.model.clocks import repeated_hours
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Guard, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, stage

_EARLIER, _LATER = "one time", "the other"


def neighbours(
    shown: Mapping[str, Expr], earlier: Expr, later: Expr, source: Expr, *joins: sql.Join
) -> Query:
    """Two times of one key. Few are on one day, and only those are compared with each hour."""
    is_near = sql.op(later, "<", sql.op(earlier, "+", sql.interval("day")))
    where = all_of(sql.op(earlier, "<", later), is_near)
    return select({**shown, _EARLIER: earlier, _LATER: later}, source, *joins, where=where)


def refuse_repeated_hour(rows: FeedRows, pairs: Query, when: Query) -> list[Step]:
    """`pairs` are the `neighbours` whose order matters."""
    feed, context = rows.feed, rows.context
    if not feed.timestamp or feed.repeated_hour == "by_clock":
        return []
    if not (hours := repeated_hours(context.time_zone, context.now)):
        return []
    is_within = (
        all_of(sql.op(col(_EARLIER), ">=", start), sql.op(col(_LATER), "<", end))
        for start, end in hours
    )
    near = stage("neighbours", context.dialect.fence(pairs), "n")
    guard = Guard(
        select(cols(pairs.named_selects), near, where=sql.any_of(*is_within)),
        f"feed '{feed.name}' has several rows for a key in an hour that the clocks of "
        f"{context.time_zone} show twice, so their times do not tell their order",
        "Correct the times that are out of order, if any, and give the feed "
        "`repeated_hour: by_clock`. A project whose time_zone is UTC has no such hour.",
        title="Refuse rows whose order is lost in a repeated hour",
        when=when,
    )
    return [guard]
