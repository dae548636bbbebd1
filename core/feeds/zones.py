"""Between UTC and a zone's clock, a whole array at a time.

Arrow's own kernels know only the clock changes that a zone's file lists, which end in 2037 or
sooner. Python's zoneinfo also follows the rule for later years.
"""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

from vaultflow.core.feeds.arrays import require
from vaultflow.core.model.clocks import DAY, FIRST, LAST, SPAN, clock_changes

MICROSECONDS = pa.timestamp("us")
Numbers: TypeAlias = "np.ndarray[Any, Any]"

_SECOND = 1_000_000


def local(instants: pa.Array, zone: str) -> pa.Array:
    """Timestamps in UTC, or with any zone, as a clock in `zone` shows them."""
    instants = instants.cast(pa.timestamp("us", "UTC")).cast(MICROSECONDS)
    if zone == "UTC":
        return instants
    return _moved(instants, _offsets(_seconds(instants), zone))


def universal(clocks: pa.Array, zone: str) -> pa.Array:
    """What a clock in `zone` shows, in UTC. Raises if it never shows that, or does so twice."""
    seconds = _seconds(clocks)
    before, after = _offsets(seconds - DAY, zone), _offsets(seconds + DAY, zone)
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
    seconds = seconds.clip(FIRST, LAST)
    spans = sorted(pc.unique(seconds // SPAN).to_pylist())
    starts, offsets = np.array([change for span in spans for change in clock_changes(zone, span)]).T
    return np.asarray(offsets[np.searchsorted(starts, seconds, side="right") - 1])
