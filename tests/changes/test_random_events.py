"""Random changes, repeats, deletes, returns and moves, in any order, against a plain model."""

from itertools import groupby, pairwise

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from support import fleet
from support.fleet import Fleet
from support.interrupted import PROCESSES, load_and_die
from support.warehouse import day

DAYS = range(1, 10)
# By van and day: the operation, colour and depot.
EVENTS = st.dictionaries(
    st.tuples(st.sampled_from("AB"), st.sampled_from(DAYS)),
    st.tuples(
        st.sampled_from("UUD"), st.sampled_from(["red", "blue"]), st.sampled_from(["N", "S", None])
    ),
    min_size=6,
    max_size=14,
)
TABLES = ["hub_van", "sat_van", "eff_base", "van_history", "dim_van", "fact_trip"]
EXAMPLES = max(settings().max_examples // 6, 1)


def states(events, van):
    """For each day: the van's colour and its depot, each None while it has none."""
    colour = depot = None
    for number in DAYS:
        op, given_colour, given_depot = events.get((van, number), (None, None, None))
        if op == "U":
            colour, depot = given_colour, given_depot
        elif op == "D":
            colour, depot = None, depot if given_depot not in (None, depot) else None
        yield number, colour, depot


def versions(events, van):
    runs = [(colour, next(own)[0]) for colour, own in groupby(states(events, van), lambda s: s[1])]
    periods = [(van, a[1], b[1], a[0]) for a, b in pairwise([*runs, (None, None)]) if a[0]]
    return [(van, None, *own[2:]) if own is periods[0] else own for own in periods]


def as_of(rows, number):
    """The last value of rows of (day, value)."""
    return next((value for since, value in reversed(rows) if since <= number), None)


def assert_equals_model(own, events, trips):
    vans = sorted({van for van, _ in events})
    colours, statuses, pairs = own.history(), own.statuses(), own.pairs()
    pointers = own.rows(
        "SELECT van, snapshot_date, colour FROM van_days p JOIN hub_van h ON h.van_hk = p.van_hk "
        "LEFT JOIN sat_van s ON s.van_hk = p.van_hk AND s.load_date = p.sat_van_ldts"
    )
    for van in vans:
        for number, colour, depot in states(events, van):
            status = as_of([row[1:] for row in statuses if row[0] == van], number)
            stored = as_of([row[1:] for row in colours if row[0] == van], number)
            assert (stored if status == "ACTIVE" else None) == colour
            assert (van, number, colour) in pointers
            for other in "NS":
                is_active = as_of([row[2:] for row in pairs if row[:2] == (van, other)], number)
                assert bool(is_active) == (other == depot)
    last = {van: [*states(events, van)][-1][2] for van in vans}
    assert own.bridged() == [(van, depot) for van, depot in last.items() if depot]
    expected = [version for van in vans for version in versions(events, van)]
    assert own.versions() == expected
    dimension = "SELECT van, date_from, date_to, colour FROM dim_van WHERE dim_key > 0"
    assert own.rows(f"{dimension} ORDER BY van, version") == expected
    found = own.rows(
        "SELECT trip, van, date_from, colour FROM fact_trip "
        "LEFT JOIN dim_van ON dim_key = van_key ORDER BY trip"
    )
    begun = [[v for v in expected if v[0] == van and (v[1] or 0) <= on][-1] for van, on in trips]
    assert found == [
        (trip, van, start, colour) for trip, (van, start, _, colour) in enumerate(begun)
    ]


@pytest.mark.skipping
@settings(max_examples=EXAMPLES, phases=[Phase.generate])  # Shrinking would take minutes.
@given(events=EVENTS, chance=st.randoms(use_true_random=False), kill=st.sampled_from(TABLES))
def test_all_three_layers_equal_the_model(warehouse, events, chance, kill):
    warehouse.reset()
    own = Fleet(
        warehouse, fleet.VAULT | fleet.MOVES, {"load_end_date_column": "ended"}, **fleet.CHANGES
    )
    pit = fleet.PIT | {"end": "2024-01-09"}
    own.model("bv", {"van_history": fleet.HISTORY, "van_days": pit, "bases": fleet.BRIDGE})
    own.model("dm", {"dim_van": fleet.DIMENSION, "fact_trip": fleet.FACT})
    warehouse.execute("CREATE TABLE trips (trip BIGINT, van TEXT, driven TIMESTAMP, km BIGINT)")
    order = [*events, *chance.sample([*events], 3)]
    chance.shuffle(order)
    cuts, loaded, trips = sorted(chance.sample(range(1, len(order)), 2)), {}, []
    killed = chance.randrange(3)
    for number, (start, end) in enumerate(pairwise([0, *cuts, len(order)])):
        batch = {key: events[key] for key in order[start:end]}
        loaded |= batch
        own.deliver(*((op, on, van, *rest) for (van, on), (op, *rest) in batch.items()))
        vans = sorted({van for (van, _), (op, *_) in loaded.items() if op == "U"})
        new = [(van, on) for van in vans for on in chance.sample(DAYS, 3)]
        warehouse.fill(
            "trips", [(n, van, day(on), 1) for n, (van, on) in enumerate(new, len(trips))]
        )
        trips += new
        if number == killed:
            arguments = warehouse.folder, warehouse.urls, fleet.GROUP, day(20 + number), kill
            process = PROCESSES.Process(target=load_and_die, args=arguments)
            warehouse.close()
            process.start()
            process.join()
            assert process.exitcode == -9
        warehouse.update(fleet.GROUP, day(20 + number))
        assert_equals_model(own, loaded, trips)
    ends = own.history(columns="ended")
    for (van, _, ended), following in pairwise([*ends, (None,)]):
        assert ended == (following[1] if following[0] == van else None)
