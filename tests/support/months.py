"""Generated months of a shop: a file of the day's orders, and a snapshot of its customers."""

import random
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from vaultflow.core.model.tables import Layer
from vaultflow.core.run.baseline import Baseline
from vaultflow.core.run.nights import night_of
from vaultflow.core.run.results import ModelResult, RunResult, State, TableResult
from vaultflow.core.run.reviewing import RUNS_COMPARED
from vaultflow.core.run.unusual import concerns_of

# Of an ordinary day's rows, from Monday on.
RHYTHMS = {
    "quiet weekends": (1.2, 1, 1, 1, 1.1, 0.35, 0.2),
    "closed weekends": (1.3, 1, 1, 1, 0.9, 0, 0),
    "busy Saturdays": (0.7, 0.7, 0.8, 1, 1.5, 3, 0.3),
    "closed on Friday and Saturday": (1, 1, 1, 1.1, 0, 0, 1.2),
    "none": (1,) * 7,
}
ACCIDENTS = ("empty", "cut off", "surge", "rejects", "stale")
# The first night with one: by then each day of the week has followed the first load.
FIRST_ACCIDENT = 9
NIGHTS = 30


@dataclass(frozen=True)
class Delivery:
    date: datetime
    orders: int
    # Among the orders.
    keyless: int
    customers: int
    # Of the customers.
    new: int
    moved: int
    accident: str | None = None


def deliveries(seed, rhythm="quiet weekends", *, noise=0.12, growth=0.005, planted=5, first=None):
    """Each accident is on a night of its own, drawn from those on which the shop is open."""
    chance = random.Random(seed)
    first = first or datetime(2024, 1, 1 + chance.randrange(7), 2, 30)
    dates = [first + timedelta(number) for number in range(NIGHTS)]
    weights = [RHYTHMS[rhythm][date.weekday()] for date in dates]
    open_nights = [n for n in range(FIRST_ACCIDENT, NIGHTS) if weights[n]]
    accidents = dict(zip(chance.sample(open_nights, planted), ACCIDENTS, strict=False))

    def about(mean):
        rows = mean * chance.lognormvariate(0, noise)
        return max(round(chance.gauss(rows, rows**0.5)), 0)

    customers, found = 3000, []
    for number, (date, weight) in enumerate(zip(dates, weights, strict=True)):
        level = weight * (1 + growth) ** number
        orders = about(1200 * level) if number else 9000
        keyless, new, moved = (about(mean * level) for mean in (2, 20, 100))
        sound = Delivery(date, orders, min(keyless, orders), customers + new, new, moved)
        own = _with(accidents.get(number), sound)
        customers += own.new
        found.append(own if number else replace(own, new=customers, moved=0))
    return found


def _with(accident, sound):
    changes = {
        None: {},
        "empty": {"orders": 0, "keyless": 0},
        "cut off": {"customers": sound.customers * 6 // 10, "new": 0},
        "surge": {"orders": sound.orders * 8},
        "rejects": {"keyless": sound.keyless + sound.orders // 12},
        "stale": {"customers": sound.customers - sound.new, "new": 0, "moved": 0},
    }
    return replace(sound, accident=accident, **changes[accident])


def as_result(*shops):
    """What loading one night of each shop would give, without a database."""
    tables = []
    for number, own in enumerate(shops):
        loaded = {"read": own.orders, "inserted": own.orders - own.keyless, "rejected": own.keyless}
        counts = {
            "hub_order": ("orders", loaded),
            "sat_order": ("orders", loaded),
            "hub_customer": ("customers", {"read": own.customers, "inserted": own.new}),
            "sat_customer": ("customers", {"read": own.customers, "inserted": own.new + own.moved}),
        }
        for name, (feed, counted) in counts.items():
            names = dict.fromkeys(("name", "pipeline", "target"), f"{name}{number or ''}")
            table = TableResult(**names, kind=name[:3], feeds=[f"{feed}{number or ''}"], seconds=1)
            table.complete(counted)
            tables.append(table)
    model = ModelResult(name="shop", layer=Layer.DATA_VAULT, path="shop", tables=tables)
    date, state = shops[0].date, State.COMPLETED
    return RunResult(id="", name="shop", load_date=date, models=[model], state=state)


def judged(results):
    """For each result, its concerns after those before it."""
    feeds = {name for table in results[0].tables for name in table.feeds}
    nights = [night_of(result, feeds) for result in results]
    for number, night in enumerate(nights):
        baseline = Baseline(night, nights[max(number - RUNS_COMPARED, 0) : number], ())
        night.result.concerns = [concern.text for concern in concerns_of(baseline)]
    return [result.concerns for result in results]
