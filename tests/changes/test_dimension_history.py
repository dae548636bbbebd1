"""Dimensions whose source corrects the past, or delivers it late."""

import json
from datetime import datetime

import pytest

from support import fleet
from support.fleet import Fleet
from support.warehouse import day

MERGING = {
    "kind": "dimension",
    "source": "SELECT van, colour, seen FROM van_log",
    "natural_keys": "van",
    "attributes": {"colour": "version"},
    "effective_field": "seen",
}
MIRROR = MERGING | {"write_mode": "replace"}
TYPE_1 = MERGING | {"source": "SELECT van, colour, seen AS load_dt FROM van_log"}
TYPE_1 |= {"attributes": ["colour"], "effective_field": None}
VERSIONS = """SELECT dim_key, version, date_from, date_to, is_current, colour FROM dim_van
    WHERE van = 'A' ORDER BY version"""
TRIPS = "SELECT trip, colour FROM fact_trip LEFT JOIN dim_van ON dim_key = van_key ORDER BY 1"


def mart(warehouse, dimension, fact=None):
    own = Fleet(warehouse, {})
    own.model("dm", {"dim_van": dimension} | ({"fact_trip": fact} if fact else {}))
    warehouse.execute("CREATE TABLE trips (trip BIGINT, van TEXT, driven TIMESTAMP, km BIGINT)")
    return own


def history(**colours):
    return [("U", since, "A", colour) for colour, since in colours.items()]


def late_rejects(warehouse):
    rows = warehouse.rows("SELECT content FROM vaultflow_rejects WHERE reason = 'late'")
    return [json.loads(content)["colour"] for (content,) in rows]


def test_a_mirror_adds_corrects_and_removes_versions_and_its_facts_follow(warehouse):
    own = mart(warehouse, MIRROR, fleet.FACT)
    warehouse.fill("trips", [(n, "A", day(n), 1) for n in (2, 4, 6, 9)])
    own.load(*history(red=1, blew=5, junk=8), ("U", 1, "B", "red"))
    warehouse.fill("trips", [])
    own.load(*history(red=1, blue=5))
    assert own.rows(VERSIONS) == [(1, 1, 1, 5, False, "red"), (2, 2, 5, None, True, "blue")]
    assert own.rows(TRIPS) == [(2, "red"), (4, "red"), (6, "blue"), (9, "blue")]
    own.load(*history(red=1, green=3, blue=5))
    assert own.rows(VERSIONS) == [
        (1, 1, 1, 3, False, "red"),
        (5, 2, 3, 5, False, "green"),
        (2, 3, 5, None, True, "blue"),
    ]
    assert own.rows(TRIPS) == [(2, "red"), (4, "green"), (6, "blue"), (9, "blue")]
    assert own.rows("SELECT colour FROM dim_van WHERE van = 'B'") == [("red",)]


@pytest.mark.parametrize(
    "keys",
    [
        {"write_mode": "grow", "merge_key": []},
        {"write_mode": "replace", "merge_key": []},
        {"write_mode": "append", "merge_key": []},
        {"lookup_date_field": None},
    ],
)
def test_no_fact_keeps_a_removed_key_and_none_is_given_out_twice(duck, keys):
    own = mart(duck, MIRROR, fleet.FACT | keys)
    duck.fill("trips", [(1, "A", day(9), 1)])
    own.load(*history(red=1, junk=8))
    if keys.get("write_mode") in (None, "append"):
        duck.fill("trips", [])
    own.load(*history(red=1), selected_table_names=["dim_van"])
    own.load(("U", 1, "B", "blue"))
    assert own.rows(TRIPS) == [(1, "red")]
    assert own.rows("SELECT dim_key FROM dim_van WHERE van = 'B'") == [(3,)]


def test_a_mirror_refuses_a_source_that_has_lost_its_history(duck):
    own = mart(duck, MIRROR)
    own.load(*(("U", n, "A", f"c{n}") for n in range(1, 26)))
    own.refused(("U", 25, "A", "c25"), match="lacks many of the stored versions")


def test_a_late_return_to_an_earlier_value_is_rejected(warehouse):
    own = mart(warehouse, MERGING)
    stored = ("U", 1, "A", "red"), ("U", 3, "A", "blue"), ("U", 9, "A", "red")
    own.load(*stored)
    own.load(("U", 5, "A", "red"), ("U", 5, "B", "red"), ("U", 5, "C", "red"))
    assert late_rejects(warehouse) == ["red"]
    assert [row[2:4] for row in own.rows(VERSIONS)] == [(1, 3), (3, 9), (9, None)]


def test_a_late_row_is_held_against_the_version_of_its_time_in_another_loaders_table(warehouse):
    """Its first version has no start, and its second one has no length."""
    own = mart(warehouse, MERGING)
    warehouse.execute(
        """CREATE TABLE dim_van (dim_key BIGINT, van VARCHAR(20), colour VARCHAR(20),
        version INTEGER, date_from TIMESTAMP, date_to TIMESTAMP, is_current BOOLEAN)"""
    )
    stored = [
        (1, "A", "red", 1, None, day(5), False),
        (3, "A", "blue", 3, day(5), day(9), False),
        (2, "A", "blew", 2, day(5), day(5), False),
        (4, "A", "green", 4, day(9), datetime(9999, 12, 31, 23, 59, 59), True),
    ]
    warehouse.fill("dim_van", stored)
    late = {2: "red", 3: "green", 5: "blue", 6: "blew", 7: "blue"}
    others = [("U", 1, van, "red") for van in "BCDEFG"]
    own.load(*(("U", since, "A", colour) for since, colour in late.items()), *others)
    assert sorted(late_rejects(warehouse)) == ["blew", "green"]


@pytest.mark.parametrize("dimension", [MERGING, TYPE_1, TYPE_1 | {"skip_unchanged": True}])
def test_an_older_row_does_not_overwrite_a_newer_one(warehouse, dimension):
    own = mart(warehouse, dimension)
    own.load(*history(red=1))
    own.load(*history(red=10))
    own.load(*history(blue=5), ("U", 5, "B", "red"))
    assert own.rows("SELECT colour FROM dim_van WHERE van = 'A'") == [("red",)]
    assert late_rejects(warehouse) == ["blue"]


def test_a_late_row_that_comes_with_all_after_it_is_applied(duck):
    own = mart(duck, MERGING)
    own.load(("U", 1, "A", "red"), ("U", 10, "A", "red"))
    own.load(("U", 5, "A", "blue"), ("U", 10, "A", "red"))
    assert [(row[2], row[5]) for row in own.rows(VERSIONS)] == [
        (1, "red"),
        (5, "blue"),
        (10, "red"),
    ]


def test_a_type_1_mirror_takes_an_older_row(duck):
    own = mart(duck, TYPE_1 | {"write_mode": "replace"})
    own.load(*history(junk=9))
    own.load(*history(red=1))
    assert own.rows("SELECT colour FROM dim_van") == [("red",)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (MIRROR | {"effective_field": None}, "nothing dates its source's rows"),
        (MERGING | {"end_field": "seen"}, "needs versions and the write mode replace"),
    ],
)
def test_the_check_says_what_a_mirror_needs(duck, table, message):
    assert message in mart(duck, table).errors()


def test_a_version_keeps_its_key_when_it_gains_or_loses_the_open_start(warehouse):
    own = mart(warehouse, MIRROR, fleet.FACT | {"lookup_date_field": None})
    keyed = "SELECT dim_key, version, date_from, colour FROM dim_van WHERE van = 'A' ORDER BY 2"

    def load(*rows):
        own.deliver(*rows)
        warehouse.execute(
            "UPDATE van_log SET seen = TIMESTAMP '1900-01-01 00:00:00' WHERE op = 'I'"
        )
        warehouse.update(fleet.GROUP, day(28))
        warehouse.fill("trips", [])
        return own.rows(keyed)

    warehouse.fill("trips", [(1, "A", day(9), 1)])
    load(("I", 1, "A", "blue"))
    assert load(("I", 1, "A", "red"), *history(blue=5)) == [(2, 1, None, "red"), (1, 2, 5, "blue")]
    assert own.rows(TRIPS) == [(1, "blue")]
    assert load(("I", 1, "A", "blue")) == [(1, 1, None, "blue")]
    assert load(("I", 1, "A", "pink")) == [(1, 1, None, "pink")]


def test_a_member_with_rejected_conflicts_stays_as_it_is(duck):
    own, others = mart(duck, MIRROR | {"conflicts": "reject"}), [("U", 1, v, "x") for v in "BC"]
    own.load(*history(red=1, blue=5), *others)
    own.load(*history(red=1, blue=5, pink=5), *others)
    assert [row[-1] for row in own.rows(VERSIONS)] == ["red", "blue"]


def test_a_bridge_has_one_row_where_two_versions_become_one(warehouse):
    source = "SELECT dim_key AS van_key, 1 AS o_key FROM {{ ref('dim_van') }} WHERE dim_key > 0"
    other = {"kind": "dimension", "source": "SELECT 1 AS o", "natural_keys": "o"}
    tables = {"dim_van": MIRROR, "dim_o": other | {"surrogate": "generated"}}
    own = Fleet(warehouse, {})
    bridge = {"kind": "bridge", "source": source, "keys": list(tables)}
    own.model("dm", tables | {"pairs": bridge})
    own.load(*history(red=1, blue=5))
    own.load(*history(red=1))
    assert own.rows("SELECT van_key, o_key FROM pairs") == [(1, 1)]


@pytest.mark.parametrize("change", [{}, {"degenerates": ["km"], "measures": ["trip"]}])
def test_an_appended_batch_is_known_again_after_a_change_of_the_model(duck, change):
    fact = fleet.FACT | {"write_mode": "append", "merge_key": []}
    own = mart(duck, MERGING, fact)
    duck.fill("trips", [(n, "A", day(n), 1) for n in (2, 6)])
    own.load(*history(red=1, blue=5))
    own.model("dm", {"dim_van": MIRROR, "fact_trip": fact | change})
    own.load(*history(red=1, blue=5))
    assert own.rows(TRIPS) == [(2, "red"), (6, "blue")]


def test_a_later_row_in_the_batch_does_not_excuse_a_late_one(duck):
    own = mart(duck, MERGING)
    for rows in (history(red=1), history(red=10), history(blue=5, green=12)):
        own.load(*rows)
    assert [(row[2], row[-1]) for row in own.rows(VERSIONS)] == [(1, "red"), (12, "green")]
    assert late_rejects(duck) == ["blue"]


@pytest.mark.parametrize(("before", "after"), [(["trip"], []), ([], ["trip"])])
def test_an_appended_batch_is_not_doubled_when_the_fact_has_other_fields(duck, before, after):
    fact = fleet.FACT | {"write_mode": "append", "merge_key": [], "degenerates": before}
    own = mart(duck, MERGING, fact)
    duck.fill("trips", [(1, "A", day(2), 10)])
    own.load(*history(red=1))
    own.model("dm", {"dim_van": MERGING, "fact_trip": fact | {"degenerates": after}})
    own.refused(*history(red=1), match="all rows of this one are stored")
    duck.fill("trips", [(2, "A", day(3), 20)])
    own.load(*history(red=1))
    assert duck.rows("SELECT km FROM fact_trip ORDER BY 1") == [(10,), (20,)]


def test_a_history_goes_on_when_its_indexed_key_widens_to_any_text(warehouse):
    narrow = "SELECT CAST(van AS VARCHAR(9)) AS van, colour, seen FROM van_log"
    own = mart(warehouse, MERGING | {"source": narrow})
    own.load(*history(red=1))
    own.model("dm", {"dim_van": MERGING})
    own.load(*history(blue=3), ("U", 3, "A" * 300, "red"), ("U", 3, "A" * 301, "red"))
    assert [(row[2], row[5]) for row in own.rows(VERSIONS)] == [(1, "red"), (3, "blue")]
    assert own.rows("SELECT COUNT(*) FROM dim_van WHERE van LIKE 'AA%'") == [(2,)]
