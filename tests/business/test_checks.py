"""What the model check refuses."""

import re

import pytest

from support.business import Vault, bridge, mapping, pit, scd2, source_query, sql_table
from support.hop import hub, link, table

BOTH, MAPPED = ["sat_a", "sat_b"], ["sat_a.a", "sat_b.b"]
QUERY = ["hk", "at:Timestamp", "q"]


def one(*mappings, **elements):
    return scd2("bv", ["sat_a"], mappings, **elements)


def leg(**options):
    return one(legs={"sat_a": options})


def calendar(*spans):
    entries = [{"sourceId": "s", "effectiveFrom": a, "effectiveTo": b} for a, b in spans]
    return table("SOURCE_CALENDAR", "cal", entries={"entry": entries})


def identity(**elements):
    usual = {"parentHubName": "hub_c", "sameAsLinkName": "lnk", "masterHashField": "c_hk"}
    return table("IDENTITY_MAP", "ids", **usual | {"duplicateHashField": "p_hk"} | elements)


FAULTS = {
    "not a known value": [table("CUBE", "x")],
    "two tables are named": [one(), one(tableName="other")],
    "would replace satellite 'sat_b'": [sql_table("x", "SELECT 1", "TABLE", tableName="sat_b")],
    "'sat_x' is not a table of v.hdv": [scd2("bv", ["sat_x"])],
    "is referred to as a hub": [
        one() | {"derivatives": {"derivative": {"dvTableName": "sat_a", "dvTableType": "HUB"}}}
    ],
    "has no input": [scd2("bv", [])],
    "refers to 'hub_x'": [one(parentHubName="hub_x")],
    "Use only satellites of one parent": [scd2("bv", ["sat_a", "sat_l"], ["sat_a.a", "sat_l.l"])],
    "follows the timestamp 'when'": [leg(functionalTimestampField="when")],
    "not one of its inputs": [one(legs={"sat_b": {}})],
    "Set its hubHashKeyField to c_hk": [source_query("q", QUERY), scd2("bv", ["hub_c", "q"])],
    "maps no field of 'sat_b'": [scd2("bv", BOTH, MAPPED[:1])],
    "uses the field 'z'": [one("sat_a.z")],
    "maps sat_a.a twice": [one("sat_a.a", "sat_a.a>again")],
    "the key or the timestamp": [one("sat_a.load_date>x")],
    "two columns named 'valid_to'": [one("sat_a.a>valid_to")],
    "two columns named 'A'": [one(calculations={"A": "1"})],
    "maps several fields to 'a'": [scd2("bv", BOTH, ["sat_a.a", "sat_b.b>a"])],
    "the rank 0": [one(mapping("sat_a.a", rank=0))],
    "its own present flag": [one(mapping("sat_a.a", rank=1, presentFlagField="a"))],
    "uses the field 'op'": [leg(opField="op")],
    "as a seed": [leg(op="seed")],
    "a sourceId, and names no source calendar": [leg(sourceId="s")],
    "a priorityOverride": [leg(priorityOverride=1)],
    "no sourceId that its calendar knows": [
        calendar(("2024-01-01", None)),
        one(sourceCalendarName="cal"),
    ],
    "no identity map of this model": [one(identityMapName="bv")],
    "Use a map of the same hub": [identity(parentHubName="hub_p"), one(identityMapName="ids")],
    "its parent is no hub": [scd2("bv", ["sat_l"], includeHubBusinessKeys=True)],
    "Set includeHashKey": [one(includeHubBusinessKeys=True, includeHashKey=False)],
    "incremental and has partitions": [one(buildMode="INCREMENTAL", hashKeyPartitionCount=4)],
    "has no hub": [pit("pit", ["sat_a"])],
    "has 2 hubs": [pit("pit", ["hub_c", "hub_p", "sat_a"])],
    "'sat_l' about link": [pit("pit", ["hub_c", "sat_l"])],
    "two pointers": [pit("pit", ["hub_c", "sat_a", "sat_a"])],
    "horizon of -1": [pit("pit", ["hub_c", "sat_a"], horizonDays=-1)],
    "has no rangeEndFixed": [pit("pit", ["hub_c", "sat_a"], rangeEnd="FIXED_DATE")],
    "which is not a date": [pit("pit", ["hub_c", "sat_a"], "2024-02-30")],
    "fewer than two key columns": [bridge("br", ["hub_c"], sqlQuery="SELECT 1")],
    "neither a link nor SQL": [bridge("br", ["hub_c", "hub_p"])],
    "named like a key column": [bridge("br", ["lnk"], weightField="C_HK")],
    "has no SQL": [sql_table("x", " ")],
    "several statements": [sql_table("x", "SELECT 1; SELECT 2")],
    "reads itself": [sql_table("x", "SELECT * FROM {{ this }}", "TABLE")],
    "read each other": [
        sql_table("x", "FROM {{ ref('y') }}"),
        sql_table("y", "FROM {{ ref('x') }}"),
    ],
    "has no sqlQuery": [source_query("q", QUERY, sourceKind="SQL")],
    "not among its columns": [source_query("q", QUERY, hashKeyField="key")],
    "two timestamps": [source_query("q", QUERY, loadDateField="q")],
    "does not end after its start": [calendar(("2024-01-02", "2024-01-02"))],
    "overlap": [calendar(("2024-01-01", None), ("2024-02-01", None))],
    "one column for the master and the duplicate": [identity(duplicateHashField="c_hk")],
    "has no column 'nope'": [identity(duplicateHashField="nope")],
    "without both of its columns": [identity(effectivitySatelliteName="sat_l")],
}


def shop(warehouse, on="Vault"):
    vault = Vault(warehouse, on)
    vault.add(hub("hub_p", ["id"], []), ["p_hk TEXT"])
    vault.add(
        link("lnk", {"hub_c": {}, "hub_p": {}}, []), ["lnk_hk TEXT", "c_hk TEXT", "p_hk TEXT"]
    )
    for name, parent in (("sat_a", "hub_c"), ("sat_b", "hub_c"), ("sat_l", "lnk")):
        vault.satellite(name, [name[-1]], parent=parent)
    return vault


def test_each_fault_is_an_error_with_its_place(duck):
    vault = shop(duck)
    assert vault.errors(scd2("bv", BOTH, MAPPED), identity(), bridge("br", ["lnk"])) == []
    found = {message: vault.errors(*tables) for message, tables in FAULTS.items()}
    missed = {
        message: list(map(str, errors))
        for message, errors in found.items()
        if not any(message in str(e) and re.search(r"b.hbv:\d+", str(e.at)) for e in errors)
    }
    assert missed == {}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"openEndSentinel": "1800-01-01 00:00:00"}, "open start is not before"),
        ({"targetTableBatchSize": 0}, "not a positive whole number"),
        ({"jinjaMacroLibraries": "lost"}, "no macro library 'lost'"),
    ],
)
def test_a_wrong_configuration_is_an_error(duck_vault, config, message):
    (found,) = duck_vault.errors(sql_table("x", "SELECT 1"), **config)
    assert message in found.problem


def test_the_raw_vault_is_checked_too_but_needs_no_feeds(duck):
    vault = shop(duck)
    vault.tables["hub_p"] = hub("hub_p", ["id"], ["not_in_the_catalog"])
    vault.satellite("sat_c", ["c"])
    assert vault.errors(one()) == []
    vault.add(link("lnk_lonely", {"hub_c": {}}, []), ["hk TEXT"])
    (found,) = vault.errors(one())
    assert (found.at.file.name, found.problem) == (
        "v.hdv",
        "link 'lnk_lonely' joins fewer than two hubs",
    )


def test_sql_cannot_refer_to_another_connection(duck):
    duck.execute("SELECT 1")
    (found,) = shop(duck, "CRM").errors(sql_table("x", "SELECT * FROM {{ ref('sat_a') }}"))
    assert "which is on 'CRM'" in found.problem


def test_ready_tables_load_by_kind_with_partitioned_ones_first(duck):
    tables = [
        sql_table("x", "SELECT 1 AS one"),
        bridge("br", ["lnk"]),
        pit("pit", ["hub_c", "sat_a"]),
    ]
    tables += [one(), identity(), scd2("parts", ["sat_a"], hashKeyPartitionCount=4)]
    loaded = sorted(shop(duck).build(*tables).models[0].tables, key=lambda table: table.started)
    assert [table.name for table in loaded] == ["parts", "ids", "bv", "pit", "br", "x"]


def test_a_source_query_needs_its_connection(duck_vault):
    (found,) = duck_vault.errors(source_query("q", QUERY, connectionName="Lost"), scd2("bv", ["q"]))
    assert "no connection 'Lost'" in found.problem
