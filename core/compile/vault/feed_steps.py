"""The steps that every table has for a feed of changes."""

from vaultflow.core.compile import conflicts
from vaultflow.core.compile.vault.feed_rows import FeedRows
from vaultflow.core.model.changes import cursor_field, follows_time
from vaultflow.core.model.types import TEXT, TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, Guard, Note, Step
from vaultflow.core.sql.trees import Query, select


def first_steps(rows: FeedRows) -> list[Step]:
    return [*_refuse_unknown_operations(rows), *_note_cursor(rows)]


def _refuse_unknown_operations(rows: FeedRows) -> list[Guard]:
    """Each table of the feed asks, so that none takes such a delivery for loaded."""
    if not (operation := rows.feed.operation):
        return []
    is_unknown = sql.not_(rows.has_code([*operation.delete, *operation.upsert]))
    codes = {operation.field: rows.raw(operation.field)}
    guard = Guard(
        select(codes, rows.source, where=is_unknown, distinct=True),
        f"feed '{rows.feed.name}' has unknown operation codes",
        "List each in the feed's `operation`, under `delete` or `upsert`. '' stands for NULL.",
        title="Refuse unknown operation codes",
    )
    return [guard]


def _note_cursor(rows: FeedRows) -> list[Note]:
    """A time in the future would make the next load pass over all that comes before it."""
    if not (rows.increment and (mark := rows.increment.cursor)):
        return []
    dialect, field = rows.context.dialect, cursor_field(rows.feed).name
    value, counts = rows.raw(field), None
    if follows_time(rows.feed):
        value = rows.value(field, TIMESTAMP)
        counts = sql.op(value, "<=", rows.context.now)
    highest = sql.fn("MAX", value)
    is_higher = (
        sql.not_null(highest) if mark.earlier is None else sql.op(highest, ">", mark.earlier)
    )
    text = sql.concat(mark.prefix, dialect.cast(highest, TEXT))
    query = select([sql.lit(mark.name), text], rows.source, where=counts, having=is_higher)
    return [Note(query, title=f"Note how far feed '{rows.feed.name}' has come")]


def refuse_lasting_rows(rows: FeedRows, ranked: str, when: Query) -> list[Guard]:
    """A row without a cursor is read by each load, and would win once its rival is not."""
    feed = rows.feed
    if feed.timestamp or not feed.cursor:
        return []
    lasts = sql.all_of(sql.is_null(rows.raw(feed.cursor)), conflicts.is_superseded(sql.lit(False)))
    guard = Guard(
        select(rows.carried(), sql.table(ranked, FEED), where=lasts),
        f"feed '{feed.name}' has outdated rows without a cursor, which each load would read again",
        f"Give them a {feed.cursor}, or give the feed a timestamp.",
        title="Refuse outdated rows without a cursor",
        when=when,
    )
    return [guard]
