"""Dated rows in any order: in satellites, and as whole snapshots."""

from datetime import datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import fleet
from support.fleet import Fleet

SATELLITE = {key: value for key, value in fleet.VAULT["sat_van"].items() if key != "status"}
SNAPSHOTS = {"timestamp": "seen", "full_snapshot": True, "dated_snapshots": True}


def dated(warehouse, **keys):
    tables = fleet.VAULT | {"sat_van": SATELLITE | keys}
    return Fleet(warehouse, tables, {"load_end_date_column": "ended"}, timestamp="seen")


def test_a_confirmed_value_holds_again_after_a_late_row(warehouse):
    own = dated(warehouse, attributes={"colour": {}, "depot": {"tracked": False}})
    own.load(("U", 1, "A", "red", "first"), ("U", 1, "B", "red"))
    own.load(("U", 10, "A", "red", "second"), ("U", 20, "A", "red", "third"))
    assert own.history() == [("A", 1, "red"), ("B", 1, "red")]
    rows = ("U", 5, "A", "blue", "late"), ("U", 15, "A", "green", "later")
    own.load(*rows)
    assert own.load(*rows).counts.keys() == {"read"}
    assert own.history(columns="ended, colour, depot") == [
        ("A", 1, 5, "red", "first"),
        ("A", 5, 10, "blue", "late"),
        ("A", 10, 15, "red", "second"),
        ("A", 15, 20, "green", "later"),
        ("A", 20, None, "red", "third"),
        ("B", 1, None, "red", None),
    ]


@pytest.mark.parametrize("known", [1, 10])
def test_another_value_for_a_known_time_is_refused(duck, known):
    own = dated(duck)
    own.load(("U", 1, "A", "red"), ("U", 10, "A", "red"))
    own.refused(("U", known, "A", "blue"), match="differ from those that were loaded for the same")
    assert own.history() == [("A", 1, "red")]


def test_a_deleted_row_takes_its_confirmations_along(duck):
    own = dated(duck)
    own.load(("U", 1, "A", "red"), ("U", 2, "A", "junk"), ("U", 9, "A", "junk"))
    duck.execute("DELETE FROM sat_van WHERE colour = 'junk'")
    own.load(("U", 2, "A", "blue"))
    own.load(("U", 5, "A", "green"))
    assert own.history() == [("A", 1, "red"), ("A", 2, "blue"), ("A", 5, "green")]


def test_each_driving_key_has_its_own_confirmations(duck):
    own = dated(duck, driving_key="depot")
    own.load(("U", 1, "A", "red", None), ("U", 9, "A", "red", None), ("U", 1, "A", "red", "N"))
    own.load(("U", 5, "A", "blue", None), ("U", 4, "A", "blue", "N"))
    assert sorted(own.history(columns="colour, depot"), key=str) == [
        ("A", 1, "red", "N"),
        ("A", 1, "red", None),
        ("A", 4, "blue", "N"),
        ("A", 5, "blue", None),
        ("A", 9, "red", None),
    ]


def test_a_late_snapshot_is_compared_with_those_around_it(warehouse):
    own = Fleet(warehouse, **SNAPSHOTS)
    own.load(("U", 1, "A"), ("U", 1, "B"), ("U", 9, "A"), ("U", 9, "B"))
    own.load(("U", 5, "B"), ("U", 5, "C"))
    assert own.statuses() == [
        *[("A", 1, "ACTIVE"), ("A", 5, "DELETED"), ("A", 9, "ACTIVE")],
        *[("B", 1, "ACTIVE"), ("C", 5, "ACTIVE"), ("C", 9, "DELETED")],
    ]


@pytest.mark.parametrize("keys", ["B", "ABC", "C"])
def test_other_keys_for_a_known_snapshot_are_refused(duck, keys):
    own = Fleet(duck, **SNAPSHOTS)
    own.load(("U", 1, "B"), ("U", 1, "C"), ("U", 2, "A"), ("U", 2, "B"))
    own.refused(*(("U", 2, van) for van in keys), match="other keys than the one that was loaded")


@settings(max_examples=max(settings().max_examples // 3, 1))
@given(
    snapshots=st.lists(
        st.dictionaries(st.sampled_from("AB"), st.sampled_from("NS"), min_size=1),
        min_size=5,
        max_size=5,
    ),
    order=st.permutations(range(1, 6)),
    rows=st.sampled_from(["changes", "all"]),
)
def test_snapshots_in_any_order_say_what_each_held(duck, snapshots, order, rows):
    duck.reset()
    status = {"table_name": "sts_van", "rows": rows}
    tables = fleet.VAULT | fleet.MOVES | {"sat_van": SATELLITE | {"status": status}}
    own = Fleet(duck, tables, **SNAPSHOTS)
    for start, end in pairwise([0, 2, 3, 5]):
        days = [*order[start:end], order[0]]
        own.load(*(("U", n, van, "red", at) for n in days for van, at in snapshots[n - 1].items()))
    statuses, pairs = own.statuses(), own.pairs()
    for number, held in enumerate(snapshots, 1):
        present = {van: status for van, since, status in statuses if since <= number}
        assert {van for van, status in present.items() if status == "ACTIVE"} == held.keys()
        active = {(van, depot): is_so for van, depot, since, is_so in pairs if since <= number}
        assert {pair for pair, is_so in active.items() if is_so} == held.items()


@pytest.mark.parametrize("table", ["sat_van", "eff_base"])
@pytest.mark.parametrize("first_load_has", [1, 2])
def test_an_order_that_a_repeated_hour_hides_is_not_guessed(warehouse, table, first_load_has):
    tables = fleet.VAULT | fleet.MOVES | {"sat_van": SATELLITE}
    del tables["eff_base" if table == "sat_van" else "sat_van"]
    own = Fleet(warehouse, tables, timestamp="seen")
    warehouse.options(groups={fleet.GROUP: "models/*.yaml"}, time_zone="Europe/Brussels")
    rows = [
        (1, "U", datetime(2023, 10, 29, 1, 50), "A", "red", "N"),
        (2, "U", datetime(2023, 10, 29, 2, 45), "A", "blue", "S"),
        (3, "U", datetime(2023, 10, 29, 2, 15), "A", "red", "N"),
    ]
    warehouse.fill("van_log", rows[:first_load_has])
    warehouse.update(fleet.GROUP)
    warehouse.fill("van_log", rows[first_load_has:])
    warehouse.refused(fleet.GROUP, match="an hour that the clocks of Europe/Brussels show twice")
    own.feed(timestamp="seen", repeated_hour="by_clock")
    warehouse.update(fleet.GROUP)
    assert len(warehouse.rows(f"SELECT 1 FROM {table}")) == (2 if table == "sat_van" else 3)


def in_brussels(own, *rows):
    """A row is the minute after 02:00 on the night that has that hour twice, and its values."""
    own.warehouse.options(groups={fleet.GROUP: "models/*.yaml"}, time_zone="Europe/Brussels")
    hour = datetime(2023, 10, 29, 2)
    own.warehouse.fill(
        "van_log", [(1, "U", hour + timedelta(minutes=m), *rest) for m, *rest in rows]
    )


def test_equal_rows_in_a_repeated_hour_need_no_order(duck):
    own = Fleet(duck, fleet.VAULT | fleet.MOVES | {"sat_van": SATELLITE}, timestamp="seen")
    for rows in (
        [(-60, "A", "red", "S"), (15, "A", "red", "N"), (45, "B", "red", "N")],
        [(30, "A", "red", "N"), (15, "B", "red", "N")],
    ):
        in_brussels(own, *rows)
        duck.update(fleet.GROUP)
    assert duck.rows("SELECT count(*) FROM eff_base WHERE NOT is_active") == [(1,)]


def test_two_snapshots_in_a_repeated_hour_are_refused(warehouse):
    own = Fleet(warehouse, **SNAPSHOTS)
    first = [(-60, van, "red", None) for van in "AB"]
    for _ in range(2):
        in_brussels(own, *first, (45, "B", "red", None))
        warehouse.update(fleet.GROUP)
    in_brussels(own, *((15, van, "red", None) for van in "AB"))
    warehouse.refused(fleet.GROUP, match="show twice")
