"""Links and satellites whose hub lacks their key."""

import pytest

from support import gaps
from support.hop import hub, link, satellite, typed
from support.warehouse import bag, day

LINKED = """SELECT o.id, p.p FROM lnk JOIN hub_p p USING (p_hk) LEFT JOIN hub_o o USING (o_hk)
    WHERE lnk.record_source = 'lines'"""
KNOWN = [("7", "P1"), ("7", "P2"), ("7", "P3")]


def vault(warehouse, policy, **config):
    warehouse.feed("orders", ["id"], [("7",)])
    rows = [(*row, "x") for row in [*KNOWN, ("8", "P1"), (None, "P2")]]
    warehouse.feed("lines", ["id", "p", "x"], rows)
    usual = {"generateUnknownRecord": True, "unknownBusinessKeyValue": "?", "orphanPolicy": policy}
    warehouse.model(
        "v.hdv",
        link("lnk", {"hub_o": {}, "hub_p": {}}, ["lines"]),
        satellite("sat", "hub_o", "lines", ["x"]),
        hub("hub_o", ["id"], ["orders"]),
        hub("hub_p", ["p"], ["lines"]),
        config=usual | {"hashKeyDataType": "STRING"} | config,
    )


def twice(warehouse):
    settings = {"parallel_pipeline_copies": 3}
    first = warehouse.update("v.hdv", day(1), settings)
    assert {"inserted", "inferred"}.isdisjoint(warehouse.update("v.hdv", day(2), settings).counts)
    return first


@pytest.mark.parametrize(
    ("policy", "orphans", "described"),
    [
        ("PASS", [(None, "P1"), ("?", "P2")], ["7", None]),
        ("INFER", [("8", "P1"), ("?", "P2")], ["7", "8"]),
        ("SENTINEL", [("?", "P1"), ("?", "P2")], ["7", "?"]),
        ("QUARANTINE", [], ["7"]),
    ],
)
def test_where_each_policy_points_an_orphan(warehouse, policy, orphans, described):
    vault(warehouse, policy)
    twice(warehouse)
    assert warehouse.bag(LINKED) == bag(KNOWN + orphans)
    assert warehouse.bag("SELECT id FROM sat LEFT JOIN hub_o USING (o_hk)") == bag(zip(described))


def test_quarantined_rows_are_logged_and_kept_once_and_load_when_their_parent_has(warehouse):
    vault(warehouse, "QUARANTINE")
    assert twice(warehouse).table("lnk").rejected == 2
    log = "SELECT reason, business_key FROM dv_orphan_quarantine WHERE child_table = 'lnk'"
    assert warehouse.bag(log) == bag([("MISSING_PARENT", "8"), ("NULL_KEY", None)])
    kept = "SELECT reason FROM vaultflow_rejects WHERE table_name = 'lnk'"
    assert warehouse.bag(kept) == bag([("missing parent",), ("NULL key",)])
    warehouse.fill("orders", [("8",)])
    warehouse.update("v.hdv", day(3))
    assert warehouse.bag(LINKED) == bag([*KNOWN, ("8", "P1")])


def test_fail_names_the_keys_and_writes_nothing(warehouse):
    vault(warehouse, "FAIL")
    warehouse.refused("v.hdv", match=r"(?s)link 'lnk' was not loaded.*not in hub 'hub_o'.*id = 8")
    assert warehouse.rows("SELECT * FROM lnk") == []


def test_an_inferred_row_is_complete_and_stays_as_it_is(warehouse):
    warehouse.feed("orders", ["a", "b"])
    warehouse.feed("lines", ["a", "b", "x"], [("A", "1", "x")])
    whole = typed("id") | {"composite": True, "sourceFieldNames": {"sourceFieldName": ["a", "b"]}}
    tables = hub("hub_o", [whole], ["orders"]), satellite("sat", "hub_o", "lines", ["x"])
    config = {"orphanPolicy": "INFER", "storeInferredFlag": True, "storeLoadCycleId": True}
    warehouse.model("v.hdv", *tables, config=config)
    warehouse.update("v.hdv", day(1))
    warehouse.fill("orders", [("A", "1")])
    warehouse.update("v.hdv", day(2))
    assert [row[1:] for row in warehouse.rows("SELECT * FROM hub_o")] == [
        ("A||1", "INFERRED", day(1), 1, True)
    ]


@gaps.KEYS
def test_under_foreign_keys_a_passed_orphan_waits_among_the_rejects(warehouse):
    vault(
        warehouse, "PASS", generateForeignKeys=True, generatePrimaryKeys=True, useLoadEndDate=True
    )
    assert twice(warehouse).table("lnk").rejected == 1
    assert warehouse.bag(LINKED) == bag([*KNOWN, ("?", "P2")])
    warehouse.fill("orders", [("8",)])
    warehouse.execute("UPDATE lines SET x = 'y'")
    warehouse.update("v.hdv", day(3))
    assert warehouse.bag(LINKED) == bag([*KNOWN, ("?", "P2"), ("8", "P1")])
    kinds = """SELECT constraint_type FROM information_schema.table_constraints
        WHERE table_name = 'lnk' AND constraint_type LIKE '% KEY'"""
    assert warehouse.bag(kinds) == bag([("PRIMARY KEY",), ("FOREIGN KEY",), ("FOREIGN KEY",)])
