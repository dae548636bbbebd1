"""Status tracking and reference tables: the loads in which a missing row means something."""

import pytest

from support.hop import hub, link, satellite, table, typed
from support.warehouse import bag, day

STATUSES = "SELECT id, record_status, s.load_date FROM sts_hub_c s JOIN hub_c USING (c_hk)"
WAVES = [["C1", "C2"], ["C2", "C2"], ["C2"], ["C1", "C2"]]
HISTORY = [("C1", "ACTIVE", day(1)), ("C1", "DELETED", day(2)), ("C1", "ACTIVE", day(4))]
HISTORY += [("C2", "ACTIVE", day(number)) for number in (1, 2, 3, 4)]


@pytest.fixture
def tracked(warehouse):
    warehouse.feed("f", ["id", "x", "at:Timestamp"])
    sat = satellite("sat", "hub_c", "f", ["x"], statusTrackingEnabled=True)
    warehouse.model(
        "v.hdv", hub("hub_c", ["id"], ["f"]), sat, config={"generateUnknownRecord": True}
    )
    return warehouse


def snapshot(warehouse, keys, number):
    warehouse.fill("f", [(key, "x", None) for key in keys])
    return warehouse.update("v.hdv", day(number))


def test_deleted_once_then_back_and_every_load_can_be_repeated(tracked):
    for number, keys in enumerate(WAVES, 1):
        snapshot(tracked, keys, number)
        assert snapshot(tracked, keys, number).counts.keys() == {"read"}
    assert tracked.bag(STATUSES) == bag(HISTORY)
    assert tracked.value("SELECT count(*) FROM sat") == 2


def test_a_backlog_of_dated_snapshots_equals_loading_them_in_turn(tracked):
    tracked.options(feeds={"f": {"timestamp": "at", "dated_snapshots": True}})
    rows = [(key, "x", day(number)) for number, keys in enumerate(WAVES, 1) for key in keys]
    for batch in (rows[:2], rows[2:], rows):
        tracked.fill("f", batch)
        tracked.update("v.hdv")
    assert tracked.bag(STATUSES) == bag(HISTORY)


def test_an_empty_snapshot_deletes_only_when_allowed(tracked):
    snapshot(tracked, ["C1"], 1)
    tracked.fill("f", [])
    tracked.refused("v.hdv", day(2), match="empty snapshot")
    assert tracked.rows(STATUSES) == [("C1", "ACTIVE", day(1))]
    tracked.options(feeds={"f": {"allow_empty": True}})
    tracked.update("v.hdv", day(2))
    assert tracked.bag(STATUSES) == bag(HISTORY[:2])


def test_a_late_snapshot_leaves_the_satellite_and_its_statuses_alone(tracked):
    snapshot(tracked, ["C1"], 1)
    snapshot(tracked, ["C1"], 3)
    tracked.fill("f", [("C2", "x", None)])
    tracked.refused("v.hdv", day(2), match="the snapshot is late", selected_table_names=["sat"])
    assert tracked.value("SELECT count(*) FROM sat") == 1
    assert tracked.value("SELECT count(*) FROM sts_hub_c") == 2


def test_a_relationship_moves_and_returns(warehouse):
    warehouse.feed("f", ["van", "depot"])
    hubs = hub("hub_v", ["van"], ["f"]), hub("hub_d", ["depot"], ["f"])
    sat = satellite("sat", "lnk", "f", [], statusTrackingEnabled=True, storeRecordSource=False)
    warehouse.model("v.hdv", *hubs, link("lnk", {"hub_v": {}, "hub_d": {}}, ["f"]), sat)
    for number, depot in enumerate(["North", "South", "North"], 1):
        warehouse.fill("f", [("V1", depot)])
        warehouse.update("v.hdv", day(number))
    query = """SELECT depot, record_status FROM sts_lnk s JOIN lnk USING (lnk_hk)
        JOIN hub_d USING (d_hk) ORDER BY depot, s.load_date"""
    north = [("North", status) for status in ("ACTIVE", "DELETED", "ACTIVE")]
    assert warehouse.rows(query) == [*north, ("South", "ACTIVE"), ("South", "DELETED")]
    assert warehouse.value("SELECT count(*) FROM lnk") == 2


def countries(warehouse, mode, *feeds):
    reference = table("REFERENCE", "ref", naturalKeys=typed("code"), attributes=typed("name"))
    reference |= {"loadMode": mode, "recordSources": {"recordSource": list(feeds)}}
    warehouse.model("v.hdv", reference)


COUNTRIES = "SELECT code, name, record_source FROM ref"


def test_a_reference_table_is_replaced_once_by_all_its_feeds(warehouse):
    warehouse.feed("one", ["code", "name"], [("BE", "b"), ("FR", "f"), (None, "?")], group="g")
    warehouse.feed("two", ["code", "name"], [("FR", "other"), ("NL", "n")], on="CRM", group="h")
    countries(warehouse, "FULL_REPLACE", "one", "two")
    assert warehouse.update("v.hdv").counts == {"read": 5, "inserted": 3, "rejected": 2}
    first = [("BE", "b", "one"), ("FR", "f", "one")]
    assert warehouse.bag(COUNTRIES) == bag([*first, ("NL", "n", "two")])
    warehouse.fill("two", [("FR", "other"), ("LU", "l")], on="CRM")
    warehouse.update("v.hdv", settings={"record_source_group": "h"})
    assert warehouse.bag(COUNTRIES) == bag([*first, ("LU", "l", "two")])


@pytest.mark.parametrize("mode", ["DELETE_INSERT", "MERGE"])
def test_a_merged_reference_table_keeps_the_keys_that_are_not_delivered(warehouse, mode):
    warehouse.feed("f", ["code", "name"], [("BE", "b"), ("FR", "f")], on="CRM")
    countries(warehouse, mode, "f")
    warehouse.update("v.hdv")
    warehouse.fill("f", [("FR", "g"), ("FR", "h")], on="CRM")
    warehouse.options(feeds={"f": {"conflicts": "keep_one"}})
    assert warehouse.update("v.hdv").counts["rejected"] == 1
    assert warehouse.bag(COUNTRIES) == bag([("BE", "b", "f"), ("FR", "h", "f")])


def test_an_empty_feed_empties_a_reference_table_only_when_allowed(warehouse):
    warehouse.feed("f", ["code", "name"], [("BE", "b")])
    countries(warehouse, "FULL_REPLACE", "f")
    warehouse.update("v.hdv")
    warehouse.fill("f", [])
    warehouse.refused("v.hdv", match="feeds.f.allow_empty")
    assert len(warehouse.rows(COUNTRIES)) == 1
    warehouse.options(feeds={"f": {"allow_empty": True}})
    warehouse.update("v.hdv")
    assert warehouse.rows(COUNTRIES) == []
