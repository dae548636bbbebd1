"""What a feed says of its changes: that it holds together, and what its cursor's values are."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.feeds import FILE_TIMESTAMP, Feed, Field, RowNumber
from vaultflow.core.model.portions import CursorValue
from vaultflow.core.model.sources import IcebergSource
from vaultflow.core.model.types import Kind

_TIMES, _NUMBERS = (Kind.TIMESTAMP, Kind.DATE), (Kind.INTEGER, Kind.DECIMAL, Kind.NUMBER)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_NUMBER = r"-?\d{1,30}(?:\.\d{1,18})?"
# Transactions commit some time after they have dated their rows.
_USUAL_LOOKBACK = timedelta(hours=1)


def _fault(feed: Feed, problem: str, remedy: str) -> VaultflowError:
    return VaultflowError(f"feed '{feed.name}' {problem}", remedy, feed.at)


def check_changes(feed: Feed) -> None:
    """Raises on keys that contradict each other, or the feed's fields."""
    if operation := feed.operation:
        _field(feed, operation.field, "operation")
        if feed.full_snapshot:
            problem = "has an operation, and is a full snapshot"
            raise _fault(feed, problem, "If it holds only changes, set full_snapshot to false.")
        upserts = {code.strip().upper() for code in operation.upsert}
        if both := [code for code in operation.delete if code.strip().upper() in upserts]:
            problem = f"takes the operation '{both[0]}' for a delete and for an upsert"
            raise _fault(feed, problem, "List each code under one of the two.")
    if feed.incremental:
        _check_incremental(feed)
    if feed.timestamp_from_name:
        _check_name_timestamp(feed, feed.timestamp_from_name.pattern)
    if feed.row_number:
        _check_row_number(feed, feed.row_number)


def _field(feed: Feed, name: str, use: str) -> Field:
    if field := feed.field(name):
        return field
    remedy = choices(name, (own.name for own in feed.fields), "fields")
    raise _fault(feed, f"has the {use} field '{name}', which is not one of its fields", remedy)


def _check_incremental(feed: Feed) -> None:
    assert feed.incremental is not None
    by_files = feed.incremental.by == "files"
    if by_files == bool(feed.cursor) or (by_files and feed.incremental.lookback):
        remedy = "Write `incremental: files`, or `incremental: {cursor: FIELD}`."
        raise _fault(feed, "must be incremental either by a cursor or by files", remedy)
    if by_files and not (feed.is_by_file or isinstance(feed.source, IcebergSource)):
        raise _fault(feed, "is incremental by files, and reads none", "Give it a cursor.")
    if feed.full_snapshot and not feed.is_by_file:
        problem = (
            "is incremental and a full snapshot, so each row that it leaves out would be deleted"
        )
        raise _fault(feed, problem, "Set full_snapshot to false. An `operation` can tell deletes.")
    if feed.cursor:
        field = _field(feed, feed.cursor, "cursor")
        if field.type.kind not in (*_TIMES, *_NUMBERS):
            problem = f"has the cursor field '{field.name}', whose type is {field.type}"
            raise _fault(feed, problem, "Choose a timestamp, a date or a number.")
        lookback(feed)


def _check_name_timestamp(feed: Feed, pattern: str) -> None:
    if not feed.source.has_files:
        raise _fault(feed, "has timestamp_from_name, and reads no files", "Remove it.")
    if feed.timestamp:
        raise _fault(feed, "has both a timestamp and timestamp_from_name", "Keep one of the two.")
    if feed.field(FILE_TIMESTAMP):
        problem = f"has a field '{FILE_TIMESTAMP}', which is the one that timestamp_from_name adds"
        raise _fault(feed, problem, "Rename it. A field keeps its column as source_name.")
    try:
        re.compile(pattern)
    except re.error as failure:
        problem = f"has the pattern '{pattern}', which is no regular expression: {failure}"
        raise _fault(feed, problem, r"Write it as _(\d{8})\.csv.") from None


def _check_row_number(feed: Feed, numbering: RowNumber) -> None:
    for key in ("incremental", "operation", "timestamp", "timestamp_from_name"):
        if getattr(feed, key):
            problem = f"has a row_number and `{key}`, but rows are numbered in one whole snapshot"
            raise _fault(feed, problem, f"Remove `{key}`, or give the source a key of its own.")
    if any(map(feed.is_row_number, [*(field.name for field in feed.fields), *numbering.per])):
        problem = f"adds the row_number '{numbering.field}', and has a field of that name"
        raise _fault(feed, problem, "Give the row number a name of its own.")
    for name in numbering.per:
        _field(feed, name, "row_number")


def cursor_field(feed: Feed) -> Field:
    return _field(feed, feed.cursor or "", "cursor")


def follows_time(feed: Feed) -> bool:
    """Whether its cursor, or the window of its files, is a time and not a number."""
    return not feed.cursor or cursor_field(feed).type.kind in _TIMES


def lookback(feed: Feed) -> timedelta | Decimal:
    text = feed.incremental.lookback if feed.incremental else None
    if not follows_time(feed):
        if text is None or (re.fullmatch(_NUMBER, text) and text[0] != "-"):
            return Decimal(text or 0)
        raise _fault(feed, f"looks back '{text}' from a number", "Write a number, such as 1000.")
    if text is None or text == "0":
        return _USUAL_LOOKBACK if text is None else timedelta(0)
    if (length := duration(text)) is not None:
        return length
    raise _fault(feed, f"looks back '{text}' from a time", "Write it as 90s, 30m, 2h or 7d.")


def duration(text: str) -> timedelta | None:
    found = re.fullmatch(r"(\d{1,5}) ?([smhd])", text)
    return timedelta(**{_UNITS[found[2]]: int(found[1])}) if found else None


def cursor_value(feed: Feed, text: str, zone: str) -> CursorValue | None:
    """None if the text is no value of the feed's kind. A time is in the project's zone."""
    if not follows_time(feed):
        return Decimal(text) if re.fullmatch(rf"{_NUMBER}(?:[eE][-+]?\d\d?)?", text) else None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return time.astimezone(ZoneInfo(zone)).replace(tzinfo=None) if time.tzinfo else time


def start_after(feed: Feed, mark: CursorValue, zone: str) -> CursorValue | None:
    """Where to read from, for a table that has the rows up to a mark. None is the beginning."""
    back = lookback(feed)
    if isinstance(mark, Decimal):
        assert isinstance(back, Decimal)
        # A single-precision 0.7 is a little less than its own text.
        is_rounded = cursor_field(feed).type.kind is Kind.NUMBER
        return mark - back - (abs(mark) / 1_000_000 if is_rounded else 0)
    assert isinstance(back, timedelta)
    hour = timedelta(hours=1)
    if mark - datetime.min < back + 48 * hour:
        return None
    start = mark - back
    # Where the clocks are put back or forward, a local time may stand for one an hour away.
    if len({ZoneInfo(zone).utcoffset(time) for time in (start - hour, mark + hour)}) > 1:
        start -= hour
    if cursor_field(feed).type.kind is Kind.DATE:
        return start.replace(hour=0, minute=0, second=0, microsecond=0)
    return start
