"""What a count usually is on a given day of the week, and how far from that it may be."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from statistics import median
from typing import NamedTuple

_SATURDAY = 5
# So many values have a median that one accident among them does not move.
ROBUST = 3
# The days that tell whether the count has moved to another level.
_LATEST = 5
# Even a count that has never moved may differ by this factor.
_LEAST_FACTOR = 1.25
_DEVIATIONS = 5
# Makes a median absolute deviation the standard deviation of a normal distribution.
_MAD_TO_DEVIATION = 1.4826
# Smaller differences are noise, whatever their ratio.
_LEAST_FEWER, _LEAST_MORE = 20, 100
# Chance gives no rows once in 22,000 days where this many are usual.
FEW_ROWS = 10
# Above a peak that has come twice, or the rows of the days that were missed.
HEADROOM = 1.5


class Point(NamedTuple):
    moment: datetime
    value: int


class Usual(NamedTuple):
    value: float
    low: float
    high: float
    # Whether a day without any row is nothing special.
    may_be_zero: bool
    # How many earlier days it rests on.
    days: int


def usual_at(moment: datetime, points: Sequence[Point]) -> Usual | None:
    """From one point a day, oldest first. None if too few of those days are like this one."""
    by_weekday: defaultdict[int, list[int]] = defaultdict(list)
    for point in points:
        by_weekday[point.moment.weekday()].append(point.value)
    alike = [point for point in points if is_weekend(point.moment) == is_weekend(moment)]
    same_day = by_weekday.get(moment.weekday(), [])
    if not same_day and len(alike) < ROBUST - 1:
        return None

    medians = {weekday: median(values) for weekday, values in by_weekday.items()}
    latest = median(point.value for point in alike[-ROBUST:])
    if len(same_day) >= ROBUST:
        value = median(same_day)
        # After a lasting step, the weekday's own median would take weeks to follow.
        level = median((p.value + 1) / (medians[p.moment.weekday()] + 1) for p in points[-_LATEST:])
        plausible = [value, value * level]
    else:
        # One or two values may be an accident, and the other days may have another rhythm.
        value = median([*same_day, latest])
        plausible = [*same_day, latest]

    factor = _factor(by_weekday, alike) ** (1 if same_day else 2)
    least, most = min(plausible), max(plausible)
    # Each earlier day as it would have been on this day of the week.
    scaled = (
        p.value * (value / own if (own := medians[p.moment.weekday()]) else 1) for p in points
    )
    peak = sorted(scaled)[-2:][0]
    return Usual(
        value=value,
        low=min(least / factor, least - _DEVIATIONS * math.sqrt(least) - _LEAST_FEWER),
        high=max(most * factor, max(most, peak) * HEADROOM + _LEAST_MORE),
        may_be_zero=least < FEW_ROWS or _pauses(alike, medians),
        days=len(points if same_day else alike),
    )


def is_weekend(moment: datetime) -> bool:
    return moment.weekday() >= _SATURDAY


def _factor(by_weekday: dict[int, list[int]], alike: Sequence[Point]) -> float:
    """From how much the count changes from week to week, or in the first weeks from day to day."""
    pairs = [pair for values in by_weekday.values() for pair in pairwise(values) if all(pair)]
    if len(pairs) < _LATEST:
        pairs += [pair for pair in pairwise(point.value for point in alike) if all(pair)]
    if not pairs:
        return math.e * _LEAST_FACTOR
    changes = [math.log(after / before) for before, after in pairs]
    # Steady growth is no noise.
    growth = median(changes) if len(changes) >= _LATEST else 0
    deviation = _MAD_TO_DEVIATION * median(abs(own - growth) for own in changes) / math.sqrt(2)
    # A deviation from few values may be far too small.
    return _LEAST_FACTOR * math.exp(_DEVIATIONS * deviation * (1 + ROBUST / len(pairs)))


def _pauses(alike: Sequence[Point], medians: dict[int, float]) -> bool:
    """Whether it often has no rows on a day that usually has some. An outage counts once."""
    busy = [point.value for point in alike if medians[point.moment.weekday()]]
    pauses = sum(1 for before, value in pairwise([1, *busy]) if before and not value)
    return pauses >= ROBUST or 4 * pauses >= len(busy)
