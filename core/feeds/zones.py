"""Between UTC and a zone's clock, a whole array at a time.

Arrow's own kernels know only the clock changes that a zone's file lists, which end in 2037 or
sooner. Python's zoneinfo also follows the rule for later years.
"""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.feeds.arrays import require

MICROSECONDS = pa.timestamp("us")
Numbers: TypeAlias = "np.ndarray[Any, Any]"

_SECOND = 1_000_000
_DAY = 86_400
# Clock changes are looked up for so many seconds at a time.
_SPAN = 366 * _DAY
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# The seconds at which any zone's clock is within Python's calendar.
_FIRST = int(datetime(1, 1, 2, tzinfo=UTC).timestamp())
_LAST = int(datetime(9999, 12, 30, tzinfo=UTC).timestamp())


def local(instants: pa.Array, zone: str) -> pa.Array:
    """Timestamps in UTC, or with any zone, as a clock in `zone` shows them."""
    instants = instants.cast(pa.timestamp("us", "UTC")).cast(MICROSECONDS)
    if zone == "UTC":
        return instants
    return _moved(instants, _offsets(_seconds(instants), zone))


def universal(clocks: pa.Array, zone: str) -> pa.Array:
    """What a clock in `zone` shows, in UTC. Raises if it never shows that, or does so twice."""
    seconds = _seconds(clocks)
    before, after = _offsets(seconds - _DAY, zone), _offsets(seconds + _DAY, zone)
    fits_before = _offsets(seconds - before, zone) == before
    fits_after = _offsets(seconds - after, zone) == after
    is_once = (before == after) | (fits_before != fits_after)
    cause = f"is skipped or repeated by a clock change in {zone}"
    require(pc.or_(is_once, clocks.is_null()), cause)
    return _moved(clocks, -np.where(fits_before, before, after))


def _seconds(moments: pa.Array) -> Numbers:
    return np.asarray(moments.cast(pa.int64()).fill_null(0).to_numpy() // _SECOND)


def _moved(moments: pa.Array, seconds: Numbers) -> pa.Array:
    return pc.add(moments, pa.array(seconds * _SECOND, pa.duration("us")))


def _offsets(seconds: Numbers, zone: str) -> Numbers:
    """How many seconds the zone's clock is ahead of UTC at each instant."""
    if not len(seconds):
        return seconds
    seconds = seconds.clip(_FIRST, _LAST)
    spans = sorted(pc.unique(seconds // _SPAN).to_pylist())
    starts, offsets = np.array([change for span in spans for change in _changes(zone, span)]).T
    return np.asarray(offsets[np.searchsorted(starts, seconds, side="right") - 1])


@cache
def _changes(zone: str, span: int) -> list[tuple[int, int]]:
    """The span's first second and each one at which the offset changes, with the new offset."""
    rules = ZoneInfo(zone)

    def offset(second: int) -> int:
        instant = _EPOCH + timedelta(seconds=min(max(second, _FIRST), _LAST))
        return (instant.astimezone(rules).utcoffset() or timedelta()) // timedelta(seconds=1)

    def first_second_with(new: int, day: int) -> int:
        return day + bisect_left(range(day, day + _DAY), True, key=lambda at: offset(at) == new)

    changes = [(span * _SPAN, offset(span * _SPAN))]
    for day in range(span * _SPAN, (span + 1) * _SPAN, _DAY):
        if (new := offset(day + _DAY)) != changes[-1][1]:
            changes.append((first_second_with(new, day), new))
    return changes
