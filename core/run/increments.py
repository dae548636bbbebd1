"""Choosing what a run reads of an incremental feed: all that any of its tables lacks."""

from collections.abc import Sequence
from typing import TypeAlias

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.changes import cursor_value, start_after
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.portions import CursorRange, Portion, SnapshotRange
from vaultflow.core.model.tables import Writes
from vaultflow.core.model.vault.tables import Effectivity
from vaultflow.core.run.progress import Progress, window_of
from vaultflow.core.run.state import Run
from vaultflow.core.sql.increments import CURSOR_MARK, SNAPSHOT_MARK, CursorMark, Increment

# None is the whole feed. The increments are by loader.
Choice: TypeAlias = tuple[Portion | None, dict[str, Increment]]


def choose(run: Run, feed: Feed, tables: Sequence[Progress]) -> Choice:
    if feed.cursor:
        return _by_cursor(run, feed, tables)
    if feed.is_by_file:
        from vaultflow.core.run.deliveries import by_files

        return by_files(run, feed, tables)
    return _by_snapshot(run, feed, tables)


def _by_cursor(run: Run, feed: Feed, tables: Sequence[Progress]) -> Choice:
    """A table that is further than another gets rows that it has had, which change nothing."""
    if window := window_of(run, feed):
        has_end = window.end is not None
        if has_end:
            _refuse_old_values(feed, tables)
        part = Increment(may_be_outdated=has_end and not feed.timestamp, choice=repr(window))
        return window, {own.loader: part for own in tables}
    zone, increments, starts = run.project.options.time_zone, {}, []
    for own in tables:
        text = None if run.request.reread else own.position(CURSOR_MARK)
        earlier = cursor_value(feed, text, zone) if text else None
        mark = CursorMark(own.mark_name(CURSOR_MARK), own.prefix, earlier)
        increments[own.loader] = Increment(cursor=mark)
        starts.append(None if earlier is None else start_after(feed, earlier, zone))
    known = [start for start in starts if start is not None]
    return CursorRange(start=min(known)) if len(known) == len(starts) else None, increments


def _refuse_old_values(feed: Feed, tables: Sequence[Progress]) -> None:
    """An undated satellite may take new keys, so its own load looks for old values."""
    for table in (own.table for own in tables):
        if table.writes is not Writes.HISTORY:
            cause = f"{table} keeps no history"
        elif isinstance(table, Effectivity) and not feed.timestamp:
            cause = f"the feed of {table} has no timestamp"
        else:
            continue
        raise VaultflowError(
            f"{cause}, so the rows of a window that has an end could take the place of newer ones",
            "Leave out --to, or leave that table out of the run.",
            table.at,
        )


def _by_snapshot(run: Run, feed: Feed, tables: Sequence[Progress]) -> Choice:
    from vaultflow.core.feeds.iceberg import IcebergReader

    window_of(run, feed)  # Refuses one.
    appends = [str(own) for own in IcebergReader(feed, run.connections).appends()]
    reached = {None if run.request.reread else own.position(SNAPSHOT_MARK) for own in tables}
    oldest = [int(own) for own in appends if own in reached][-1:] if reached <= {*appends} else []
    last = appends[0] if appends else ""
    portion = SnapshotRange(after=oldest[0] if oldest else None, last=int(last) if last else None)
    return portion, {
        own.loader: Increment(marks={own.mark_name(SNAPSHOT_MARK): own.prefix + last}, choice=last)
        for own in tables
    }
