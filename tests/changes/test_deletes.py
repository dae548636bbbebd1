"""Deletes, from a feed's operations or its snapshots, to status tables, timelines and PITs."""

import json

import pytest

from support import fleet
from support.fleet import Fleet
from support.warehouse import day

UNDATED = {"operation": "op", "order_by": "seq"}
POINTERS = (
    "SELECT snapshot_date, {} FROM van_days JOIN hub_van USING (van_hk) WHERE van = 'A' ORDER BY 1"
)
LATER_STATUS = """
tables:
  hub_van: {kind: hub, keys: van, feeds: vans}
  sat_van: {kind: satellite, parent: hub_van, feed: vans%s}
"""


def test_operations_write_only_changes_of_status(warehouse):
    own = Fleet(warehouse, **UNDATED)
    own.load(("I", None, "A", "red"), ("i ", None, "B", "red"), ("D", None, "B"), on=1)
    own.load(("U", None, "A", "blue"), ("delete", None, "B", "junk"), on=2)
    own.load(("D", None, "A"), ("I", None, "B", "red"), on=3)
    own.load(("I", None, "A", "blue"), on=4)
    assert own.history() == [("A", 1, "red"), ("A", 2, "blue"), ("B", 3, "red")]
    assert own.statuses() == [
        *[("A", 1, "ACTIVE"), ("A", 3, "DELETED"), ("A", 4, "ACTIVE")],
        *[("B", 1, "DELETED"), ("B", 3, "ACTIVE")],
    ]


def test_snapshots_write_only_changes_of_status(warehouse):
    own = Fleet(warehouse, full_snapshot=True)
    for number, vans in enumerate(["AB", "AB", "B", "AB"], 1):
        own.load(*(("U", None, van, "red") for van in vans), on=number)
    expected = [("A", 1, "ACTIVE"), ("A", 3, "DELETED"), ("A", 4, "ACTIVE"), ("B", 1, "ACTIVE")]
    assert own.statuses() == expected


def test_a_new_status_table_deletes_the_keys_that_left_before_it(warehouse):
    def load(number, vans, status=""):
        warehouse.write("vans.csv", "van,colour\n" + "".join(f"{van},red\n" for van in vans))
        warehouse.write("vans.dv.yaml", LATER_STATUS % status)
        warehouse.update("vans.dv.yaml", day(number))

    feed = "source: {kind: csv, file: vans.csv}\nfields: [van, colour]\nfull_snapshot: true\n"
    warehouse.write("feeds/vans.yaml", feed)
    load(1, "AB")
    load(2, "AC", ", status: sts_van")
    assert warehouse.rows(
        "SELECT van, s.load_date, record_status "
        "FROM sts_van s JOIN hub_van USING (van_hk) ORDER BY 1, 2"
    ) == [("A", day(2), "ACTIVE"), ("B", day(2), "DELETED"), ("C", day(2), "ACTIVE")]


def test_an_old_snapshot_deletes_nothing(duck):
    own = Fleet(duck, full_snapshot=True)
    for number in (1, 3):
        own.load(("U", None, "A"), ("U", None, "B"), on=number)
    own.refused(("U", None, "A"), on=2, match="is before that of its newest load")
    assert own.statuses() == [("A", 1, "ACTIVE"), ("B", 1, "ACTIVE")]


@pytest.mark.parametrize("code", ["X", None])
def test_an_unknown_code_is_named_and_moves_no_mark(duck, code):
    own = Fleet(duck, **fleet.CHANGES)
    own.load(("I", 1, "A", "red"))
    own.refused((code, 2, "B", "red"), ("U", 2, "A", "blue"), match=f"op = {code or 'NULL'}")
    own.feed(**fleet.CHANGES | {"operation": {"field": "op", "upsert": ["U", code or ""]}})
    duck.update(fleet.GROUP)
    assert own.history() == [("A", 1, "red"), ("A", 2, "blue"), ("B", 2, "red")]


def test_a_delete_and_an_upsert_that_nothing_orders_are_refused(duck):
    own = Fleet(duck, operation="op")
    own.refused(("U", None, "A"), ("D", None, "A"), match="conflicting rows for one key")


def test_a_delete_without_its_driving_key_is_refused(duck):
    tables = fleet.VAULT | {"sat_van": fleet.VAULT["sat_van"] | {"driving_key": "depot"}}
    own = Fleet(duck, tables, **fleet.CHANGES)
    own.load(("I", 1, "A", "red", "N"), ("I", 1, "A", "red", "S"), ("D", 2, "A", None, "S"))
    own.refused(("D", 3, "A"), match="lack a part of the satellite's key")


@pytest.mark.parametrize(
    ("feed", "table", "message"),
    [
        ({"operation": "op"}, {"status": None}, "Add `status: sts_van`"),
        ({"operation": "opp"}, {}, "Did you mean 'op'"),
        (
            {"operation": "op", "full_snapshot": True},
            {},
            "has an operation, and is a full snapshot",
        ),
        ({"operation": {"field": "op", "delete": "u"}}, {}, "for a delete and for an upsert"),
    ],
)
def test_the_check_names_what_cannot_follow_deletes(duck, feed, table, message):
    tables = fleet.VAULT | {"sat_van": fleet.VAULT["sat_van"] | table}
    assert message in Fleet(duck, tables, **feed).errors()


@pytest.fixture
def two_inputs(warehouse):
    """A's colour is deleted on the 3rd, and its plate on the 5th. The colour returns on the 7th."""
    plates = {"kind": "satellite", "parent": "hub_van", "feed": "plates", "status": "sts_plate"}
    own = Fleet(warehouse, fleet.VAULT | {"sat_plate": plates}, **fleet.CHANGES)
    fields = {"op": "string", "seen": "date", "van": "string", "plate": "string"}
    feed = {"source": {"kind": "csv", "file": "plates.csv"}, "fields": fields}
    warehouse.write(
        "feeds/plates.yaml", json.dumps(feed | {"timestamp": "seen", "operation": "op"})
    )
    warehouse.write("plates.csv", "op,seen,van,plate\nI,2024-01-02,A,p1\nD,2024-01-05,A,\n")
    own.deliver(("I", 1, "A", "red"), ("D", 3, "A"), ("I", 7, "A", "red"))
    return own


def timelines(ranked):
    inputs = ["sat_van", "sat_plate"]
    columns = ["colour", "colour" if ranked else "plate"]
    mappings = [
        {"input": name, "field": field, "column": column, "rank": rank if ranked else None}
        for rank, (name, field, column) in enumerate(
            zip(inputs, ["colour", "plate"], columns, strict=True), 1
        )
    ]
    return fleet.HISTORY | {"inputs": inputs, "mappings": mappings}


def test_a_timeline_closes_flags_or_ignores(two_inputs):
    own, plain, ranked = two_inputs, timelines(ranked=False), timelines(ranked=True)
    tables = {"van_history": plain, "flagged": plain | {"deletes": "flag"}, "ranked": ranked}
    own.model("bv", tables | {"ignoring": plain | {"deletes": "ignore"}})
    own.warehouse.update(fleet.GROUP)
    assert own.versions("colour, plate, record_source") == [
        ("A", None, 2, "red", None, "sat_van"),
        ("A", 2, 3, "red", "p1", "sat_plate"),
        ("A", 3, 5, None, "p1", "sat_van"),
        ("A", 7, None, "red", None, "sat_van"),
    ]
    assert own.versions("colour, plate, is_deleted", "flagged") == [
        ("A", None, 2, "red", None, False),
        ("A", 2, 5, "red", "p1", False),
        ("A", 5, 7, "red", "p1", True),
        ("A", 7, None, "red", "p1", False),
    ]
    assert own.versions("plate", "ignoring") == [("A", None, 2, None), ("A", 2, None, "p1")]
    assert own.versions(table="ranked") == [
        ("A", None, 3, "red"),
        ("A", 3, 5, "p1"),
        ("A", 7, None, "red"),
    ]


def test_pointers_close_or_flag_as_the_snapshots_are_added(two_inputs):
    own, pit = two_inputs, fleet.PIT | {"inputs": ["sat_van", "sat_plate"]}
    for end in (4, 6, 8):
        pit |= {"end": f"2024-01-0{end}"}
        own.model("bv", {"van_days": pit, "flagged": pit | {"deletes": "flag"}})
        own.warehouse.update(fleet.GROUP)
    both = [
        (1, None),
        (1, 2),
        (None, 2),
        (None, 2),
        (None, None),
        (None, None),
        (1, None),
        (1, None),
    ]
    pointers = POINTERS.format("sat_van_ldts, sat_plate_ldts")
    assert own.rows(pointers) == [(number, *row) for number, row in enumerate(both, 1)]
    flagged = own.rows(POINTERS.format("sat_van_ldts, is_deleted").replace("van_days", "flagged"))
    assert flagged == [(number, 1, number in (5, 6)) for number in range(1, 9)]


@pytest.mark.parametrize("rows", ["changes", "all"])
def test_an_incremental_timeline_follows_a_status_alone(warehouse, rows):
    status = {"status": {"table_name": "sts_van", "rows": rows}}
    own = Fleet(
        warehouse, fleet.VAULT | {"sat_van": fleet.VAULT["sat_van"] | status}, full_snapshot=True
    )
    own.model("bv", {"van_history": fleet.HISTORY})
    for number, vans in enumerate(["AB", "B", "AB"], 1):
        own.load(*(("U", None, van, "red") for van in vans), on=number)
    assert own.versions("record_source") == [
        *[("A", None, 2, "vans"), ("A", 3, None, "vans")],
        ("B", None, None, "vans"),
    ]


def test_models_can_name_a_status_table(duck):
    own = Fleet(duck, **fleet.CHANGES)
    mappings = [
        {"input": "sat_van", "field": "colour", "column": "colour"},
        {"input": "sts_van", "field": "record_status", "column": "status"},
    ]
    history = fleet.HISTORY | {"inputs": ["sat_van", "sts_van"], "mappings": mappings}
    own.model("bv", {"van_history": history, "gone": {"sql": "SELECT * FROM {{ ref('sts_van') }}"}})
    source = "SELECT van_hk, MAX(load_date) AS last FROM {{ ref('sts_van') }} GROUP BY van_hk"
    own.model("dm", {"dim": {"kind": "dimension", "source": source, "natural_keys": "van_hk"}})
    own.load(("I", 1, "A", "red"), ("D", 2, "A"))
    assert own.versions("colour, status") == [
        ("A", None, 2, "red", "ACTIVE"),
        ("A", 2, None, None, "DELETED"),
    ]
    result = duck.update(fleet.GROUP, day(28), selected_table_names=["sat_van+"])
    assert {table.name for table in result.tables} == {"sat_van", "van_history", "gone", "dim"}


def test_a_pointer_ends_with_the_last_driving_key(warehouse):
    tables = fleet.VAULT | {"sat_van": fleet.VAULT["sat_van"] | {"driving_key": "depot"}}
    own = Fleet(warehouse, tables, **fleet.CHANGES)
    own.model("bv", {"van_days": fleet.PIT | {"end": "2024-01-04"}, "van_history": fleet.HISTORY})
    rows = [("I", 1, "N"), ("I", 1, "S"), ("D", 2, "N"), ("D", 3, "S"), ("I", 4, "N")]
    own.load(*((op, number, "A", "red", depot) for op, number, depot in rows))
    assert own.rows(POINTERS.format("sat_van_ldts")) == [(1, 1), (2, 1), (3, None), (4, 1)]
    expected = [("A", None, 2, "N"), ("A", None, 3, "S"), ("A", 4, None, "N")]
    assert sorted(own.versions("depot"), key=lambda row: row[2] or 9) == expected


def test_a_durable_key_ends_with_its_last_raw_key(duck):
    same = {"feed": "same", "keys": {"hub_copy": {"van": "copy"}}}
    tables = {
        "hub_copy": {"kind": "linked", "target": "hub_van"},
        "lnk_same": {"kind": "link", "hubs": ["hub_van", "hub_copy"], "feeds": [same]},
    }
    own = Fleet(duck, fleet.VAULT | tables, **fleet.CHANGES)
    duck.write("feeds/same.yaml", "source: {kind: csv, file: same.csv}\nfields: [van, copy]")
    duck.write("same.csv", "van,copy\nA,B\n")
    ids = {"kind": "identity_map", "hub": "hub_van", "link": "lnk_same"}
    ids |= {"master_column": "van_hk", "duplicate_column": "copy_hk"}
    own.model("bv", {"ids": ids, "van_history": fleet.HISTORY | {"identity_map": "ids"}})
    own.load(("I", 1, "A", "red"), ("I", 1, "B", "red"), ("D", 2, "B"), on=1)
    assert own.versions() == [("A", None, None, "red")]
    own.load(("D", 3, "A"), ("I", 5, "B", "red"))
    assert [row[1:] for row in own.versions()] == [(None, 3, "red"), (5, None, "red")]
