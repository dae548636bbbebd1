"""Which pairs of a link hold, and the bridges that follow them."""

import json

import pytest

from support import fleet
from support.fleet import Fleet
from support.warehouse import day

TABLES = {"hub_van": fleet.VAULT["hub_van"]} | fleet.MOVES
EFFECTIVITY = fleet.MOVES["eff_base"]


def at(*pairs):
    return [("U", None, van, None, depot) for van, depot in pairs]


def test_a_new_pair_ends_the_old_one_which_may_return(warehouse):
    own = Fleet(warehouse, TABLES)
    own.model("bv", {"bases": fleet.BRIDGE})
    for number, pairs in enumerate([["AN", "BN"], ["AS", "BN"], ["AN", ("B", None)]], 1):
        own.load(*at(*pairs), on=number)
    assert own.pairs() == [
        *[("A", "N", 1, True), ("A", "N", 2, False), ("A", "S", 2, True)],
        *[("A", "N", 3, True), ("A", "S", 3, False), ("B", "N", 1, True), ("B", "N", 3, False)],
    ]
    assert own.bridged() == [("A", "N")]


def test_a_snapshot_ends_the_pairs_that_it_lacks(warehouse):
    own = Fleet(warehouse, TABLES | {"eff_base": EFFECTIVITY | {"driving": []}}, full_snapshot=True)
    for number, pairs in enumerate([["AN", "AS"], ["AS"], ["AS", "AN"]], 1):
        own.load(*at(*pairs), on=number)
    expected = [("A", "N", 1, True), ("A", "S", 1, True), ("A", "N", 2, False), ("A", "N", 3, True)]
    assert own.pairs() == expected


def test_the_order_of_one_deliverys_operations_counts(warehouse):
    own = Fleet(warehouse, TABLES, operation="op", order_by="seq")
    own.load(*at("AN", "BN", "CN"), on=1)
    rows = [("D", "A", "N"), ("I", "A", "S"), ("I", "B", "S"), ("D", "B", "S")]
    rows += [("D", "C", None), ("I", "C", "N")]
    own.load(*((op, None, van, None, depot) for op, van, depot in rows), on=2)
    last = {(van, depot): is_active for van, depot, _, is_active in own.pairs()}
    assert [pair for pair, is_active in last.items() if is_active] == [("A", "S"), ("C", "N")]


def test_a_delete_ends_one_of_many_pairs(duck):
    own = Fleet(duck, TABLES | {"eff_base": EFFECTIVITY | {"driving": []}}, **fleet.CHANGES)
    own.load(("I", 1, "A", None, "N"), ("I", 1, "A", None, "S"), ("U", 9, "A", None, "N"))
    own.load(("D", 5, "A", None, "N"))
    expected = [("A", "N", 1, True), ("A", "S", 1, True), ("A", "N", 5, False), ("A", "N", 9, True)]
    assert own.pairs() == expected


def test_two_pairs_at_one_time_are_refused(duck):
    own = Fleet(duck, TABLES, timestamp="seen")
    own.refused(("U", 1, "A", None, "N"), ("U", 1, "A", None, "S"), match="conflicting rows")
    own.load(("U", 1, "A", None, "N"))
    own.refused(("U", 1, "A", None, "S"), match="another pair than the one that was loaded")
    assert own.pairs() == [("A", "N", 1, True)]


def test_an_undated_move_under_an_old_load_date_is_refused(duck):
    own = Fleet(duck, TABLES)
    own.load(*at("AW"), on=1)
    own.load(*at("AN"), on=2)
    own.load(*at("AS"), on=5)
    own.refused(*at("AN"), on=5, match="another pair than the one that was loaded")
    own.deliver(*at("AW"))
    duck.refused(
        fleet.GROUP, day(3), match="changed rows are late", selected_table_names=["eff_base"]
    )


def test_a_bridge_leaves_out_the_pairs_from_before_its_effectivity(duck):
    own = Fleet(duck, {name: table for name, table in TABLES.items() if name != "eff_base"})
    own.model("bv", {"bases": fleet.BRIDGE})
    own.load(*at("AN"), on=1)
    own.model("dv", TABLES)
    own.load(*at("AS"), on=2)
    assert own.bridged() == [("A", "S")]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (EFFECTIVITY | {"driving": []}, "nothing can end a pair"),
        (EFFECTIVITY | {"driving": "hub_vans"}, "Did you mean 'hub_van'"),
        (EFFECTIVITY | {"driving": ["hub_van", "hub_depot"]}, "is driven by all hubs"),
        (EFFECTIVITY | {"link": "hub_van"}, "Name a link"),
        (
            {"kind": "satellite", "parent": "lnk_base", "feed": "vans", "driving_key": "van"},
            "eff_base: {kind: effectivity, link: lnk_base, driving: hub_van, feed: vans}",
        ),
    ],
)
def test_the_check_says_what_is_wrong(duck, table, message):
    assert message in Fleet(duck, TABLES | {"eff_base": table}).errors()


def test_a_dropped_effectivity_forgets_what_it_had_seen(duck):
    own = Fleet(duck, TABLES, timestamp="seen")
    own.load(("U", 1, "A", None, "N"), ("U", 10, "A", None, "N"), ("U", 12, "A"))
    duck.execute("DROP TABLE eff_base")
    own.load(("U", 1, "A", None, "N"))
    own.load(("U", 5, "A", None, "S"))
    assert own.pairs() == [("A", "N", 1, True), ("A", "N", 5, False), ("A", "S", 5, True)]


def test_an_effectivity_belongs_in_the_model_of_its_link(duck):
    own = Fleet(duck, {name: table for name, table in TABLES.items() if name != "eff_base"})
    link = {"kind": "linked", "model": "fleet.dv.yaml", "target": "lnk_base", "target_kind": "link"}
    tables = {"lnk_base": link, "eff_base": EFFECTIVITY}
    duck.write("models/other.dv.yaml", json.dumps({"tables": tables}))
    assert "Put it in the link's model" in own.errors()


def test_an_empty_key_leaves_the_other_hubs_of_its_link_paired(warehouse):
    link = TABLES["lnk_base"] | {"hubs": ["hub_van", "hub_depot", "hub_colour"]}
    hub = {"kind": "hub", "keys": "colour", "feeds": "vans"}
    own = Fleet(warehouse, TABLES | {"hub_colour": hub, "lnk_base": link}, operation="op")
    own.load(("U", None, "A", None, "N"), ("U", None, "B", None, "N"), ("U", None, "C"), on=1)
    own.load(("U", None, "A", "red", "N"), ("D", None, "B", None, "N"), on=2)
    assert sorted(own.pairs()) == [
        *[("A", "N", 1, True), ("A", "N", 2, False), ("A", "N", 2, True)],
        *[("B", "N", 1, True), ("B", "N", 2, False)],
    ]


def test_only_keys_that_leave_a_snapshot_count_as_an_accident(duck):
    own, vans = Fleet(duck, TABLES, full_snapshot=True), [f"V{n}" for n in range(30)]
    own.load(*at(*((van, "N") for van in vans)), on=1)
    own.load(*at(*((van, "S") for van in vans)), on=2)
    own.refused(*at((vans[0], "S")), on=3, match="lacks many keys")
    own.load(*at(*((van, None) for van in vans)), on=4)
    assert [pair[1:] for pair in own.pairs() if pair[0] == "V0"] == [
        *[("N", 1, True), ("N", 2, False), ("S", 2, True), ("S", 4, False)]
    ]


def test_keys_that_move_after_a_late_snapshot_are_no_accident(duck):
    own = Fleet(duck, TABLES, full_snapshot=True, timestamp="seen", dated_snapshots=True)
    for number, depot in ((3, "S"), (1, "N")):
        own.load(*(("U", number, f"V{n}", None, depot) for n in range(30)))
    pairs = [pair[1:] for pair in own.pairs() if pair[0] == "V0"]
    assert pairs == [("N", 1, True), ("N", 3, False), ("S", 3, True)]


def test_a_reference_with_an_empty_part_has_lost_no_parent(duck):
    depot = TABLES["hub_depot"] | {"keys": ["colour", "depot"]}
    own = Fleet(duck, TABLES | {"hub_depot": depot}, {"orphan_policy": "infer"})
    assert "unknown parents" not in own.load(("U", None, "A", "red")).table("lnk_base").counts
