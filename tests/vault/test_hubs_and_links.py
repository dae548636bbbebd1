"""Hubs, links, their special records, and tables shared between models."""

import json

import pytest

from support.hop import hub, link, satellite, table, typed
from support.warehouse import bag, day

GHOSTS = {"generateUnknownRecord": True, "unknownBusinessKeyValue": "N/A"}
ZEROS = "0" * 32


def test_spellings_of_one_key_are_one_row(warehouse):
    warehouse.feed("f", ["id"], [("abc",), ("ABC",), ("abc ",), ("apple",), ("Zebra",)])
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]))
    warehouse.update("v.hdv", day(1))
    warehouse.fill("f", [("abc",), ("apple",), ("banana",), ("Zebra",)])
    assert warehouse.update("v.hdv", day(2)).counts["inserted"] == 1
    assert warehouse.bag("SELECT id FROM hub_c") == bag(
        [("ABC",), ("apple",), ("Zebra",), ("banana",)]
    )


def test_the_first_feed_wins_and_within_it_the_lowest_record_source(warehouse):
    warehouse.feed(
        "one", ["id", "via"], [("1", "WEB"), ("1", "POS"), ("2", "WEB")], sourceIndicatorField="via"
    )
    warehouse.feed("two", ["cust_no"], [("2",), ("3",)], on="CRM")
    keys = [typed("id") | {"recordSourceName": "one"}]
    keys += [typed("id") | {"recordSourceName": "two", "sourceFieldName": "cust_no"}]
    warehouse.model("v.hdv", hub("hub_c", keys, ["one", "two"]))
    for number in (1, 2):
        warehouse.update("v.hdv", day(number))
        expected = [("1", "POS"), ("2", "WEB"), ("3", "two")]
        assert warehouse.bag("SELECT id, record_source FROM hub_c") == bag(expected)


def test_there_is_one_unknown_row_and_a_real_key_may_look_like_it(warehouse):
    warehouse.feed("f", ["id", "n:Integer"])
    keyed = hub("hub_c", ["id"], ["f"], hashKeyFieldName="")
    joined = link("lnk", {"hub_c": {}, "hub_n": {}}, ["f"], recordSourceFieldName="origin")
    warehouse.model("v.hdv", keyed, hub("hub_n", ["n:Integer"], ["f"]), joined, config=GHOSTS)
    for number, rows in enumerate([[], [("N/A", 1)], [("N/A", 1), ("B", 2)]], 1):
        warehouse.fill("f", rows)
        warehouse.update("v.hdv", day(number))
        assert warehouse.value("SELECT count(*) FROM hub_c") == len(rows) + 1
        ghost = f"SELECT id_hk, n_hk, origin, load_date FROM lnk WHERE lnk_hk = '{ZEROS}'"
        assert warehouse.rows(ghost) == [(ZEROS, ZEROS, "UNKNOWN", day(1))]
    assert warehouse.rows(f"SELECT n FROM hub_n WHERE n_hk = '{ZEROS}'") == [(None,)]
    assert warehouse.value("SELECT count(DISTINCT id_hk) FROM hub_c WHERE id = 'N/A'") == 2


def test_special_records_can_be_left_out(warehouse):
    warehouse.feed("f", ["id"], [("a",)])
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]), config=GHOSTS)
    warehouse.update("v.hdv", settings={"ensure_special_records": False})
    assert warehouse.rows("SELECT id FROM hub_c") == [("a",)]


@pytest.mark.parametrize("ghosts", [True, False])
def test_no_null_hash_key_is_ever_stored(warehouse, ghosts):
    warehouse.feed("f", ["o", "k", "x"], [("O1", "K1", "a"), ("O2", None, "b"), ("O3", None, "b")])
    hubs = hub("hub_o", ["o"], ["f"]), hub("hub_k", ["k"], ["f"])
    children = link("lnk", {"hub_o": {}, "hub_k": {}}, ["f"]), satellite("sat", "hub_k", "f", ["x"])
    config = {"nullPlaceholder": "", "generateUnknownRecord": ghosts}
    warehouse.model("v.hdv", *hubs, *children, config=config)
    first, second = (warehouse.update("v.hdv", day(n), {"max_reject_share": 1}) for n in (1, 2))
    assert "inserted" not in second.counts
    assert warehouse.value("SELECT count(o) FROM hub_o") == 3
    assert first.table("hub_k").rejected == 2
    assert (first.table("lnk").rejected, first.table("sat").rejected) == (0 if ghosts else 2, 2)
    assert "unknown parents" not in first.table("lnk").counts
    links = "SELECT o, k FROM lnk JOIN hub_o USING (o_hk) JOIN hub_k USING (k_hk) WHERE o <> ''"
    assert warehouse.bag(links) == bag([("O1", "K1"), *[("O2", None), ("O3", None)] * ghosts])
    kept = warehouse.rows(
        "SELECT reason, content FROM vaultflow_rejects WHERE table_name = 'hub_k'"
    )
    assert [(reason, json.loads(content)) for reason, content in kept] == [
        ("NULL key", {"k": None})
    ]


@pytest.mark.parametrize("composite", [False, True])
def test_parts_that_run_together_are_refused_by_name(warehouse, composite):
    warehouse.feed("f", ["a", "b"], [("4", "56"), ("45", "6"), ("X", None), (None, "X")])
    whole = typed("id") | {"composite": True, "sourceFieldNames": {"sourceFieldName": ["a", "b"]}}
    warehouse.model("v.hdv", hub("hub_c", [whole] if composite else ["a", "b"], ["f"]))
    warehouse.update("v.hdv", day(1))
    warehouse.fill("f", [("x", ""), ("P||Q", "R"), ("P", "Q||R")])
    warehouse.refused("v.hdv", day(2), match=r"\('P', 'Q\|\|R'\).*\('P\|\|Q', 'R'\)")
    assert warehouse.value("SELECT count(DISTINCT c_hk) FROM hub_c") == 4


@pytest.mark.parametrize("composite", [False, True])
def test_a_new_key_may_not_take_the_hash_of_a_stored_one(warehouse, composite):
    warehouse.feed("f", ["a", "b"], [("1", "23")])
    whole = typed("id") | {"composite": True, "sourceFieldNames": {"sourceFieldName": ["a", "b"]}}
    keys = [whole] if composite else ["a", "b"]
    warehouse.model("v.hdv", hub("hub_c", keys, ["f"]), config={"businessKeyDelimiter": ""})
    assert "empty delimiter" in warehouse.update("v.hdv", day(1)).findings[0].problem
    warehouse.fill("f", [("12", "3")])
    warehouse.refused("v.hdv", day(2), match=r"\('1', '23'\).*\('12', '3'\)")


def test_a_link_plays_one_hub_twice_and_keeps_dependent_keys_apart(warehouse):
    warehouse.feed(
        "f", ["id", "to_id", "no:Integer", "x"], [("A", "B", 1, "p"), ("A", "B", 2, "q")]
    )
    role = table("LINKED_TABLE", "hub_to", referencedTableName="hub_c", referencedTableType="HUB")
    line = {"dependentChildKey": typed("line:Integer") | {"sourceFieldName": "no"}}
    renamed = {"attributeSource": {"attributeField": "label", "sourceFieldName": "x"}}
    fields = {"satelliteSourceKeyField": {"satelliteName": "sat", "attributeSources": renamed}}
    joined = link(
        "lnk",
        {"hub_c": {}, "hub_to": {"id": "to_id"}},
        ["f"],
        dependentChildKeys=line,
        linkSatelliteSources={
            "linkSatelliteSource": {"source": "f", "satelliteSourceKeyFields": fields}
        },
    )
    warehouse.model(
        "v.hdv", satellite("sat", "lnk", "f", ["label"]), joined, role, hub("hub_c", ["id"], ["f"])
    )
    warehouse.update("v.hdv", day(1))
    warehouse.fill("f", [("A", "B", 1, "p"), ("A", "B", 2, "r"), ("B", "A", 1, "s")])
    warehouse.update("v.hdv", day(2))
    query = """SELECT a.id, b.id, line, label FROM lnk JOIN sat USING (lnk_hk)
        JOIN hub_c a ON a.c_hk = lnk.c_hk JOIN hub_c b ON b.c_hk = to_hk"""
    expected = [("A", "B", 1, "p"), ("A", "B", 2, "q"), ("A", "B", 2, "r"), ("B", "A", 1, "s")]
    assert warehouse.bag(query) == bag(expected)


def test_a_hub_of_another_model_is_used_and_must_load_first(warehouse):
    warehouse.feed("f", ["id", "x"], [("A", "x")])
    warehouse.model("models/core.hdv", hub("hub_c", ["id"], ["f"]))
    borrowed = table(
        "LINKED_TABLE", "hub_c", referencedTableName="hub_c", referencedTableType="HUB"
    )
    borrowed["referencedModelFilename"] = "/another/machine/models/core.hdv"
    sat = satellite("sat", "hub_c", "f", ["x"], orphanPolicy="FAIL")
    warehouse.model("models/more.hdv", borrowed, sat)
    warehouse.group("all", "models/more.hdv", "models/core.hdv")
    warehouse.refused("all", match="List core.hdv before more.hdv")
    assert warehouse.tables() == {"f"}
    warehouse.group("all", "models/core.hdv", "models/more.hdv")
    warehouse.update("all")
    assert warehouse.rows("SELECT id, x FROM sat JOIN hub_c USING (c_hk)") == [("A", "x")]


def test_an_external_hub_gets_no_ddl_and_no_rows(warehouse):
    warehouse.feed("f", ["id", "x"], [("A", "x")])
    external = hub("hub_c", ["id"], ["gone"], integrationMode="EXTERNAL_READ")
    warehouse.model("v.hdv", external, satellite("sat", "hub_c", "f", ["x"]))
    for number in (1, 2):
        warehouse.update("v.hdv", day(number))
    assert "hub_c" not in warehouse.tables()
    assert warehouse.rows("SELECT x FROM sat") == [("x",)]


def test_a_table_with_custom_pipelines_loads_only_with_a_replacement(duck):
    duck.feed("f", ["id"], [("A",)])
    duck.model("v.hdv", hub("hub_c", ["id"], ["f"], integrationMode="CUSTOM_PIPELINES"))
    for settings in ({}, {"abort_on_model_check_failures": False}):
        duck.refused("v.hdv", settings=settings, match="hub_c.replacement")
    duck.options(tables={"hub_c": {"replacement": "generated"}})
    assert duck.update("v.hdv").counts["inserted"] == 1


def test_a_record_source_group_loads_only_its_feeds(warehouse):
    warehouse.feed("day", ["id", "x"], [("A", "x")], group="daily")
    warehouse.feed("other", ["id", "x"], [("B", "x")])
    tables = hub("hub_c", ["id"], ["other", "day"]), satellite("sat", "hub_c", "other", ["x"])
    warehouse.model("v.hdv", *tables)
    result = warehouse.update("v.hdv", settings={"record_source_group": "daily"})
    assert [loaded.name for loaded in result.tables] == ["hub_c"]
    assert warehouse.rows("SELECT id FROM hub_c") == [("A",)]
    assert warehouse.rows("SELECT x FROM sat") == []


def test_each_load_stamps_its_rows_with_a_new_cycle_id(warehouse):
    warehouse.feed("f", ["id", "x"])
    tables = hub("hub_c", ["id"], ["f"]), satellite("sat", "hub_c", "f", ["x"])
    warehouse.model("v.hdv", *tables, config={"storeLoadCycleId": True})
    for number in (1, 2):
        warehouse.update("v.hdv", do_not_update_target_database=True)
        warehouse.fill("f", [("A", str(number))])
        warehouse.update("v.hdv", day(number))
    assert warehouse.rows("SELECT load_cycle_id FROM hub_c") == [(1,)]
    assert warehouse.bag("SELECT x, load_cycle_id FROM sat") == bag([("1", 1), ("2", 2)])
    assert warehouse.rows("SELECT cycle_id FROM dv_load_cycle") == [(2,)]
