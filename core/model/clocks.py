"""When a zone's clocks change."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise
from zoneinfo import ZoneInfo

DAY = 86_400
# Clock changes are looked up for so many seconds at a time.
SPAN = 366 * DAY
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# The seconds at which any zone's clock is within Python's calendar.
FIRST = int(datetime(1, 1, 2, tzinfo=UTC).timestamp())
LAST = int(datetime(9999, 12, 30, tzinfo=UTC).timestamp())


@cache
def clock_changes(zone: str, span: int) -> list[tuple[int, int]]:
    """The span's first second and each one at which the offset changes, with the new offset."""
    rules = ZoneInfo(zone)

    def offset(second: int) -> int:
        instant = _EPOCH + timedelta(seconds=min(max(second, FIRST), LAST))
        return (instant.astimezone(rules).utcoffset() or timedelta()) // timedelta(seconds=1)

    def first_second_with(new: int, day: int) -> int:
        return day + bisect_left(range(day, day + DAY), True, key=lambda at: offset(at) == new)

    changes = [(span * SPAN, offset(span * SPAN))]
    for day in range(span * SPAN, (span + 1) * SPAN, DAY):
        if (new := offset(day + DAY)) != changes[-1][1]:
            changes.append((first_second_with(new, day), new))
    return changes


def repeated_hours(zone: str, until: datetime) -> list[tuple[datetime, datetime]]:
    """The start and end of each time that the clocks show twice, from 1970 to past `until`."""
    epoch = _EPOCH.replace(tzinfo=None)
    spans = range(0 if zone == "UTC" else (until - epoch) // timedelta(seconds=SPAN) + 2)
    changes = (change for span in spans for change in clock_changes(zone, span))
    return [
        (epoch + timedelta(seconds=second + after), epoch + timedelta(seconds=second + before))
        for (_, before), (second, after) in pairwise(changes)
        if after < before
    ]
