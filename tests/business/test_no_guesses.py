"""Deletions, empty values, rows in no order and emptied inputs: right, or refused by name."""

import hashlib
import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import gaps
from support.business import END, START, Vault, scd2
from support.hop import link, table
from support.warehouse import bag, day

BUILDS = {"whole": {}, "by key": {"incremental": True}, "in parts": {"partitions": 4}}
MODEL = "b.bv.yaml"


def model(vault, **tables):
    vault.db.write(MODEL, json.dumps({"vault": "v.hdv", "tables": tables}))
    return vault.db


def timeline(*inputs, **keys):
    return {"kind": "scd2", "inputs": inputs, **keys}


def mapped(satellite, field, **keys):
    return {"input": satellite, "field": field, "column": field, **keys}


CHANGES = {"name": "sat_a", "operation_field": "op"}


@pytest.mark.parametrize("rank", [None, 1])
def test_a_delete_row_ends_the_value(vault, rank):
    codes = ["I", "delete", "Update", " d ", None]
    vault.satellite("sat_a", ["op", "a"], [("K", day(n), c, "x") for n, c in enumerate(codes, 1)])
    model(vault, bv=timeline(CHANGES, mappings=[mapped("sat_a", "a", rank=rank)])).update(MODEL)
    assert vault.versions("a") == [
        ("K", "x", START, day(2)),
        ("K", None, day(2), day(3)),
        ("K", "x", day(3), day(4)),
        ("K", None, day(4), day(5)),
        ("K", "x", day(5), END),
    ]


def test_a_delete_keeps_its_code_and_the_fields_of_other_inputs(duck_vault):
    vault = duck_vault
    vault.satellite("sat_a", ["op", "a"], [("K", day(1), "I", "x"), ("K", day(2), "D", "x")])
    vault.satellite("sat_b", ["b"], [("K", day(1), "y")])
    mappings = [mapped("sat_a", "op"), mapped("sat_a", "a"), mapped("sat_b", "b")]
    model(vault, bv=timeline(CHANGES, "sat_b", mappings=mappings)).update(MODEL)
    assert vault.versions("op, a, b")[-1] == ("K", "D", None, "y", day(2), END)


@pytest.mark.parametrize("rank", [None, 1])
def test_an_unknown_operation_is_named_with_the_line_that_settles_it(vault, rank):
    vault.satellite("sat_a", ["op", "a"], [("K", day(1), "I", "x"), ("K", day(2), "gone", "x")])
    db = model(vault, bv=timeline(CHANGES, mappings=[mapped("sat_a", "a", rank=rank)]))
    result = db.refused(MODEL, match="unknown operation 'GONE' in 'op'")
    line = "tables: {bv: {operation_codes: {'GONE': upsert}}}"
    assert line in result.errors[0]
    db.write("vaultflow.yaml", line.replace("upsert", "delete"))
    db.update(MODEL)
    assert vault.versions("a") == [("K", "x", START, day(2)), ("K", None, day(2), END)]


def test_a_present_flag_is_not_passed_over_for_want_of_ranks(duck_vault):
    duck_vault.satellite("sat_a", ["has", "a"])
    flagged = timeline("sat_a", mappings=[mapped("sat_a", "a", present_flag="has")])
    model(duck_vault, bv=flagged).refused(MODEL, match="Add `rank: 1`")


def test_a_query_without_columns_or_mappings_makes_no_empty_timeline(duck_vault):
    duck_vault.satellite("sat_a", ["a"])
    query = {"kind": "source_query", "table_name": "sat_a", "hash_key": "c_hk"}
    db = model(duck_vault, rows=query, bv=timeline("rows", hub="hub_c"))
    db.refused(MODEL, match="it would hold no values")


@given(values=st.lists(st.sampled_from([None, "x", "y"]), min_size=3, max_size=3))
def test_the_lowest_rank_with_a_value_wins_unless_nulls_apply(duck, values):
    duck.reset()
    vault, names = Vault(duck), ["sat_a", "sat_b", "sat_c"]
    for name, value in zip(names, values, strict=True):
        vault.satellite(name, ["v"], [("K", day(1), value)])
    ranked = timeline(*names, mappings=[mapped(s, "v", rank=n) for n, s in enumerate(names, 1)])
    model(vault, usual=ranked, strict=ranked | {"null_policy": "apply"}).update(MODEL)
    assert duck.value("SELECT v FROM usual") == next(filter(None, values), None)
    assert duck.value("SELECT v FROM strict") == values[0]


@pytest.mark.parametrize("build", BUILDS)
def test_rows_in_no_order_fail_until_a_later_load_settles_them(vault, build):
    rows = [("K", day(1), day(1), "x")] * 2
    vault.satellite("sat_a", ["since:Timestamp", "a"], rows)
    db = model(vault, bv=timeline("sat_a", timestamp_column="since", **BUILDS[build]))
    db.update(MODEL)
    rows += [("K", day(2), day(2), value) for value in ("y", "Y", "y")]
    vault.fill("sat_a", rows)
    db.refused(MODEL, match=r"(?s)nothing says which is newer.*c_hk = K, since = .*, a = Y")
    assert vault.versions("a") == [("K", "x", START, END)]
    vault.fill("sat_a", [*rows, ("K", day(3), day(2), "z")])
    db.update(MODEL)
    assert vault.versions("a") == [("K", "x", START, day(2)), ("K", "z", day(2), END)]


def test_vaultflow_yaml_lets_a_hop_table_keep_one(duck_vault):
    vault = duck_vault
    vault.satellite("sat_a", ["a"], [("K", day(1), "x"), ("K", day(1), "y")])
    vault.model(scd2("bv", ["sat_a"]))
    vault.db.refused("b.hbv", match="tables: {bv: {conflicts: keep_one}}")
    vault.db.options(tables={"bv": {"conflicts": "reject"}})
    vault.db.refused("b.hbv", match="Write fail or keep_one")
    vault.db.options(tables={"bv": {"conflicts": "keep_one"}})
    vault.build()
    assert vault.versions("a") == [("K", "y", START, END)]


IDS = {"kind": "identity_map", "hub": "hub_c", "link": "lnk"}
IDS |= {"master_column": "master_hk", "duplicate_column": "c_hk"}
IDS |= {"preferred_key_column": "bk", "mdm_id_column": "mdm"}


def same_as(vault):
    alias = {"referencedTableName": "hub_c", "referencedTableType": "HUB"}
    vault.tables["hub_master"] = table("LINKED_TABLE", "hub_master", **alias)
    columns = [f"{name} TEXT" for name in ("lnk_hk", "master_hk", "c_hk", "bk", "mdm")]
    vault.add(link("lnk", {"hub_master": {}, "hub_c": {}}, []), columns)


def edge(ends, loaded=1, bk=None, mdm=None):
    """From a master to its duplicate."""
    return ends, day(loaded), *ends, bk, mdm


@pytest.mark.parametrize(
    ("edges", "what"),
    [
        ([edge("AC"), edge("BC")], "masters"),
        ([edge("AB", bk="a"), edge("AC", bk="b")], "preferred keys"),
        ([edge("AB", mdm="1"), edge("AC", mdm="2")], "MDM ids"),
    ],
)
@gaps.IDENTITY_MAPS
def test_edges_that_leave_a_cluster_open_fail_its_map(vault, edges, what):
    same_as(vault)
    vault.fill("lnk", edges)
    model(vault, ids=IDS).refused(MODEL, match=f"a cluster has several {what}")
    model(vault, ids=IDS | {"conflicts": "keep_one"}).update(MODEL)
    assert vault.db.rows("SELECT DISTINCT hk_master FROM ids") == [("A",)]


@gaps.IDENTITY_MAPS
def test_a_new_key_between_two_clusters_takes_neither_key_by_chance(vault):
    same_as(vault)
    vault.fill("lnk", [edge("AB"), edge("XY")])
    model(vault, ids=IDS).update(MODEL)
    vault.fill("lnk", [edge("AB"), edge("XY"), edge("NA", 2), edge("NX", 2)])
    vault.db.refused(MODEL, match="several durable keys for its new members")


@pytest.mark.parametrize("chain", ["ABC", "CBA"])
@gaps.IDENTITY_MAPS
def test_the_master_speaks_for_its_cluster(vault, chain):
    master, middle, _ = chain
    same_as(vault)
    vault.fill("lnk", [edge(chain[:2], 1, master, master), edge(chain[1:], 1, middle, middle)])
    vault.satellite("sat_a", ["a"], [(key, day(1), key) for key in chain])
    model(vault, ids=IDS, bv=timeline("sat_a", identity_map="ids")).update(MODEL)
    durable = hashlib.md5(master.encode()).hexdigest()
    assert vault.versions("a, preferred_bk") == [(durable, master, master, START, END)]
    vault.fill("sat_a", [(key, day(1), key) for key in chain[1:]])
    vault.db.refused(MODEL, match="nothing says which is newer")


SHRINKING = {name: timeline("sat_a", **keys) for name, keys in BUILDS.items()} | {
    "pit": {"kind": "pit", "hub": "hub_c", "inputs": "sat_a", "end": "2024-01-01"},
    "bridge": {"kind": "bridge", "tables": "lnk"},
    "sql": {"sql": "SELECT id FROM {{ ref('hub_c') }}", "materialization": "table"},
}


def deliver(vault, size):
    keys = [f"{number:032x}" for number in range(size)]
    for name in ("hub_c", "sat_a"):
        vault.fill(name, [(key, day(1), key) for key in keys])
    vault.fill("lnk", [(key, day(1), key, key, None, None) for key in keys])


@pytest.mark.parametrize("kind", SHRINKING)
def test_a_table_does_not_lose_most_of_its_rows_unasked(vault, kind):
    same_as(vault)
    vault.satellite("sat_a", ["a"])
    db = model(vault, bv=SHRINKING[kind])
    for size in (80, 40):
        deliver(vault, size)
        db.update(MODEL)
    before = db.bag("SELECT * FROM bv")
    deliver(vault, 19)
    db.refused(MODEL, match=r"(?s)rows to delete = 21, of = 40.*{bv: {max_deleted_share: 1}}")
    assert db.bag("SELECT * FROM bv") == before
    db.update(MODEL, allow_deletes=True)
    assert db.value("SELECT count(*) FROM bv") == 19


def test_a_table_sets_its_own_share_and_vaultflow_yaml_beats_it(duck_vault):
    same_as(vault := duck_vault)
    vault.satellite("sat_a", ["a"])
    db = model(vault, bv=SHRINKING["sql"] | {"max_deleted_share": 0.1})
    deliver(vault, 100)
    db.update(MODEL)
    deliver(vault, 80)
    db.refused(MODEL, match="more than 10%")
    db.options(tables={"bv": {"max_deleted_share": 0.2}})
    db.update(MODEL)
    assert db.value("SELECT count(*) FROM bv") == 80


def test_a_pit_may_move_its_window(duck_vault):
    vault = duck_vault
    vault.fill("hub_c", [("K", day(1), "k")])
    vault.satellite("sat_a", ["a"], [("K", day(1), "x")])
    for start, end in (("01", "29"), ("30", "31")):
        window = {"start": f"2024-01-{start}", "end": f"2024-01-{end}"}
        model(vault, bv=SHRINKING["pit"] | window).update(MODEL)
    assert vault.db.bag("SELECT snapshot_date FROM bv") == bag(
        (datetime(2024, 1, n, 23, 59, 59),) for n in range(1, 32)
    )
