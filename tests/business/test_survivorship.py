"""Source calendars, ranked mappings and identity maps."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import gaps
from support.business import END, START, Vault, mapping, scd2, source_query
from support.hop import link, table
from support.warehouse import bag, day

BOTH = ["sat_a", "sat_b"]


def calendar(*entries):
    names = ("sourceId", "effectiveFrom", "effectiveTo", "mode")
    return table(
        "SOURCE_CALENDAR",
        "cal",
        entries={"entry": [dict(zip(names, e, strict=False)) for e in entries]},
    )


def ranked(first=None, **elements):
    mappings = [mapping("sat_a.a>v", rank=1, **first or {}), mapping("sat_b.b>v", rank=2)]
    return scd2("bv", BOTH, mappings, **elements)


def history(vault):
    return [
        (value, source, at.day)
        for _, value, source, at, *_ in vault.versions("v, record_source, load_date")
    ]


def test_a_calendar_filters_rows_and_makes_no_event(vault):
    vault.satellite("sat_a", ["a"], [("K", day(n), str(n)) for n in range(1, 6)])
    windows = calendar(("old", "2024-01-02", "2024-01-04"), ("new", "2024-01-01"))
    vault.build(
        windows,
        scd2("bv", ["sat_a"], legs={"sat_a": {"sourceId": "old"}}, sourceCalendarName="cal"),
    )
    assert vault.versions("a") == [("K", "2", START, day(3)), ("K", "3", day(3), END)]


def test_the_best_rank_wins_and_a_null_follows_its_policy(vault):
    vault.satellite("sat_a", ["a"], [("K", day(2), "A"), ("K", day(4), None)])
    vault.satellite("sat_b", ["b"], [("K", day(1), "B"), ("K", day(3), "C")])
    start = [("B", "sat_b", 1), ("A", "sat_a", 2)]
    vault.build(ranked())
    assert history(vault) == [*start, (None, "sat_a", 4)]
    vault.build(ranked({"nullPolicy": "inherit"}))
    assert history(vault) == [*start, ("C", "sat_b", 4)]
    legs = {name: {"sourceId": "s"} for name in BOTH}
    delta = calendar(("s", "2024-01-01", None, "delta"))
    vault.build(delta, ranked(legs=legs, sourceCalendarName="cal", buildMode="INCREMENTAL"))
    assert history(vault) == [*start, ("C", "sat_b", 4)]


def test_deletes_and_present_flags(vault):
    rows = [
        ("A", "Y", None),
        ("ignored", "n", None),
        (None, "Y", "upsert"),
        ("ignored", None, None),
    ]
    rows += [
        ("A", "Y", "Delete"),
        ("ignored", " ", None),
        ("D", "1", "U"),
        (None, None, "delete"),
    ]
    vault.satellite(
        "sat_a", ["a", "has", "op"], [("K", day(n), *row) for n, row in enumerate(rows, 1)]
    )
    vault.satellite("sat_b", ["b", "op"], [("K", day(1), "B", None), ("K", day(9), "B", "delete")])
    legs = {name: {"opField": "op"} for name in BOTH}
    vault.build(ranked({"presentFlagField": "has", "nullPolicy": "inherit"}, legs=legs))
    assert history(vault) == [
        ("A", "sat_a", 1),
        (None, "sat_a", 3),
        ("B", "sat_b", 5),
        ("D", "sat_a", 7),
        ("B", "sat_b", 8),
        (None, "sat_b", 9),
    ]


def test_a_seed_wins_only_while_no_other_input_has_a_value(vault):
    vault.satellite("sat_a", ["a"], [("K", day(1), "seeded")])
    vault.satellite("sat_b", ["b"], [("K", day(2), "live"), ("K", day(3), None)])
    seed = source_query("first", ["c_hk", "load_date:Timestamp", "a"], tableName="sat_a")
    mappings = [mapping("first.a>v", rank=1), mapping("sat_b.b>v", rank=2)]
    vault.build(seed, scd2("bv", ["sat_b", "first"], mappings, {"first": {"op": "seed"}}))
    assert history(vault) == [("seeded", "first", 1), ("live", "sat_b", 2), ("seeded", "first", 3)]


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


def identity(**elements):
    columns = {"masterHashField": "master_hk", "duplicateHashField": "c_hk"}
    return table(
        "IDENTITY_MAP", "ids", parentHubName="hub_c", sameAsLinkName="lnk", **columns, **elements
    )


def with_same_as(vault):
    alias = {"referencedTableName": "hub_c", "referencedTableType": "HUB"}
    vault.tables["hub_master"] = table("LINKED_TABLE", "hub_master", **alias)
    keys = [f"{name} {vault.key_type}" for name in ("lnk_hk", "master_hk", "c_hk")]
    vault.add(link("lnk", {"hub_master": {}, "hub_c": {}}, []), [*keys, "bk TEXT", "mdm TEXT"])
    return vault


def edges(vault, *rows):
    """Each is a master, a duplicate, and optionally a preferred key and an MDM id."""
    vault.fill(
        "lnk", [(row[0] + row[1], day(n), *(*row, None, None)[:4]) for n, row in enumerate(rows, 1)]
    )


MAP = "SELECT hk_raw, hk_durable, hk_master, rule_version FROM ids"


@gaps.IDENTITY_MAPS
def test_a_cluster_is_a_connected_component_and_its_key_is_frozen(vault):
    edges(with_same_as(vault), "AB", "BC", "XY", "YX")
    vault.build(identity())
    first = [(key, md5("A"), "A", 1) for key in "ABC"] + [(key, md5("Y"), "Y", 1) for key in "XY"]
    assert vault.db.bag(MAP) == bag(first)
    assert vault.build().counts == {"read": 4}
    edges(vault, "AB", "BC", "XY", "YX", "NA")
    vault.build()
    moved = [(key, md5("A"), "N", 2) for key in "ABC"]
    assert vault.db.bag(MAP) == bag([*moved, ("N", md5("A"), "N", 1), *first[3:]])


@given(pairs=st.lists(st.tuples(*[st.sampled_from("ABCDEFGHIJ")] * 2), min_size=1, max_size=12))
def test_random_edges_give_their_components(duck, pairs):
    duck.reset()
    vault = with_same_as(Vault(duck))
    edges(vault, *pairs)
    vault.build(identity())
    clusters = set()
    for pair in pairs:
        touched = {cluster for cluster in clusters if cluster & set(pair)}
        clusters = clusters - touched | {frozenset(pair).union(*touched)}
    found = duck.rows("SELECT list(hk_raw) FROM ids GROUP BY hk_durable")
    assert {frozenset(keys) for (keys,) in found} == clusters


@gaps.IDENTITY_MAPS
def test_effectivity_preferred_keys_and_mdm_ids(warehouse):
    vault = with_same_as(Vault(warehouse, key_type="BYTEA", hashKeyDataType="BINARY"))
    edges(vault, (b"A", b"B", "late", " "), (b"A", b"C", "early", "m1"))
    spans = [(b"AB", day(1), day(5), day(6)), (b"AC", day(1), day(2), None)]
    vault.satellite("sat_e", ["since:Timestamp", "until:Timestamp"], spans, parent="lnk")
    options = {"effectivityFromField": "since", "effectivityToField": "until", "mdmIdField": "mdm"}
    vault.build(
        identity(effectivitySatelliteName="sat_e", preferredBusinessKeyField="bk", **options)
    )
    assert warehouse.bag("SELECT * FROM ids") == bag(
        (key, bytes.fromhex(md5("M1")), "late", b"A", start, end, "lnk", 1)
        for key, start, end in [(b"A", day(2), END), (b"B", day(5), day(6)), (b"C", day(2), END)]
    )


@pytest.mark.parametrize("mode", [{"hashKeyPartitionCount": 4}, {"buildMode": "INCREMENTAL"}])
@gaps.IDENTITY_MAPS
def test_a_timeline_follows_the_durable_key(vault, mode):
    edges(with_same_as(vault), "AB")
    vault.fill("hub_c", [(key, day(1), key.lower()) for key in "ABZ"])
    rows = [("A", day(1), "1"), ("A", day(2), "2"), ("B", day(2), "lost"), ("Z", day(1), "z")]
    vault.satellite("sat_a", ["a"], rows)
    vault.build(
        scd2("bv", ["sat_a"], identityMapName="ids", includeHubBusinessKeys=True, **mode),
        identity(),
    )
    vault.fill("sat_a", [*rows, ("B", day(3), "3")])
    vault.build()
    assert vault.versions("a, hk_raw, id, map_rule_version") == [
        (md5("A"), "1", "A", "a", 1, START, day(2)),
        (md5("A"), "2", "A", "a", 1, day(2), day(3)),
        (md5("A"), "3", "B", "b", 1, day(3), END),
        ("Z", "z", "Z", "z", None, START, END),
    ]


@gaps.IDENTITY_MAPS
def test_unmapped_rows_are_counted_or_kept(vault):
    edges(with_same_as(vault), "AB")
    vault.satellite("sat_a", ["a"], [("A", day(1), "1"), ("Z", day(1), "z")])
    result = vault.build(
        identity(unmappedPolicy="drop"), scd2("bv", ["sat_a"], identityMapName="ids")
    )
    assert result.table("bv").counts == {"read": 2, "inserted": 1, "unmapped": 1}
    kept = scd2("bv", ["sat_a"], identityMapName="ids", identityUnmappedPolicy="quarantine")
    assert vault.build(identity(mapMode="external"), kept).table("bv").rejected == 1
    assert json.loads(vault.db.value("SELECT content FROM vaultflow_rejects"))["c_hk"] == "Z"
    assert vault.db.rows("SELECT a FROM bv") == [("1",)]
