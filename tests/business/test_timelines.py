"""Which versions an SCD2 table has."""

import json
from datetime import datetime

import pytest

from support.business import END, START, Vault, mapping, scd2, source_query
from support.hop import hub, link, satellite
from support.warehouse import bag, day

BOTH = ["sat_a", "sat_b"], ["sat_a.a", "sat_b.b"]
INCREMENTAL = {"buildMode": "INCREMENTAL"}


def test_a_version_starts_at_its_own_event(vault):
    rows = [("K", day(1), "A", "crm"), ("K", day(2), "B", "web"), ("K", day(3), "B", "Crm")]
    vault.satellite("sat_a", ["a", "record_source"], [*rows, ("K", day(4), "A", "crm")])
    vault.build(scd2("bv", ["sat_a"]))
    assert vault.versions("a, record_source, load_date") == [
        ("K", "A", "crm", day(1), START, day(2)),
        ("K", "B", "Crm, web", day(3), day(2), day(4)),
        ("K", "A", "crm", day(4), day(4), END),
    ]


def test_simultaneous_events_make_one_state(vault):
    vault.satellite("sat_a", ["a"], [("K", day(1), "x"), ("K", day(2), "y")])
    vault.satellite("sat_b", ["b"], [("K", day(1), "p"), ("K", day(2), "q")])
    same = {"sourceIndicatorValue": "CRM"}
    vault.build(
        scd2("bv", *BOTH, {"sat_a": same, "sat_b": same}), generatePrimaryKeys=vault.db.has_keys
    )
    assert vault.versions("a, b, record_source") == [
        ("K", "x", "p", "CRM", START, day(2)),
        ("K", "y", "q", "CRM", day(2), END),
    ]


def test_null_is_a_value(vault):
    vault.satellite("sat_a", ["a"], [("K", day(1), "a@x"), ("K", day(3), None), ("K", day(4), "")])
    vault.satellite("sat_b", ["b"], [("K", day(2), "gold")])
    vault.build(scd2("bv", *BOTH))
    assert vault.versions("a, b") == [
        ("K", "a@x", None, START, day(2)),
        ("K", "a@x", "gold", day(2), day(3)),
        ("K", None, "gold", day(3), day(4)),
        ("K", "", "gold", day(4), END),
    ]


def test_intervals_tile_within_a_second_over_incremental_runs(vault):
    times = [datetime(2024, 1, 1, 8, 0, 0, 100_000), datetime(2024, 1, 1, 8, 0, 0, 900_000)]
    times.append(datetime(2024, 1, 1, 9, 30))
    vault.satellite("sat_a", ["a"])
    vault.model(scd2("bv", ["sat_a"], **INCREMENTAL), openEndSentinel="9999-12-31 00:00:00")
    for count in (1, 2, 3):
        vault.fill("sat_a", [("K", time, str(n)) for n, time in enumerate(times[:count])])
        vault.build()
        assert vault.build().counts == {"read": count}
    assert vault.versions("a") == [
        ("K", "0", START, times[1]),
        ("K", "1", times[1], times[2]),
        ("K", "2", times[2], datetime(9999, 12, 31)),
    ]


def test_one_input_follows_its_mappings_and_its_own_timestamp(vault):
    rows = [(1, "Ann", "Ghent"), (2, "Ann", "Liege"), (3, "Anne", "Liege")]
    attributes = ["since:Timestamp", "name", "city"]
    vault.satellite("sat_a", attributes, [("K", day(9), day(n), *rest) for n, *rest in rows])
    legs = {"sat_a": {"functionalTimestampField": "since"}}
    vault.build(scd2("bv", ["sat_a"], ["sat_a.name>called"], legs))
    assert vault.versions("called") == [("K", "Ann", START, day(3)), ("K", "Anne", day(3), END)]


def test_with_keep_one_the_row_loaded_last_wins_and_then_the_greatest(vault):
    vault.db.options(tables={"bv": {"conflicts": "keep_one"}})
    rows = [("K", day(2), "z"), ("K", day(3), "B"), ("K", day(3), "a"), ("K", day(3), None)]
    vault.satellite("sat_a", ["a", "since:Timestamp"], [(*row, day(1)) for row in rows])
    vault.build(scd2("bv", ["sat_a"], functionalTimestampField="since"))
    assert vault.versions("a, since") == [("K", "a", day(1), START, END)]


def test_keys_stay_apart_without_their_column(vault):
    vault.satellite("sat_a", ["a"], [("K1", day(1), "A")])
    vault.build(scd2("bv", ["sat_a"], includeHashKey=False, **INCREMENTAL))
    vault.fill("sat_a", [("K1", day(1), "A"), ("K2", day(2), "B")])
    vault.build()
    assert vault.db.bag("SELECT * FROM bv") == bag(
        [("A", "sat_a", day(1), START, END), ("B", "sat_a", day(2), START, END)]
    )


def test_each_driving_key_has_its_timeline_and_changes_alone(vault):
    rows = [("K", day(1), "home", "111"), ("K", day(1), None, "222")]
    driving = {"drivingKey": "kind", "drivingKeySourceField": "kind"}
    vault.satellite("sat_a", ["kind", "phone"], rows, **driving)
    vault.build(scd2("bv", ["sat_a"], **INCREMENTAL))
    vault.fill("sat_a", [*rows, ("K", day(2), None, "333")])
    assert vault.build().counts == {"read": 3, "deleted": 1, "inserted": 2}
    assert bag(vault.versions("kind, phone")) == bag(
        [
            ("K", "home", "111", START, END),
            ("K", None, "222", START, day(2)),
            ("K", None, "333", day(2), END),
        ]
    )
    vault.satellite("sat_b", ["b"])
    (found,) = vault.errors(scd2("bv", BOTH[0], ["sat_a.phone", "sat_b.b"]))
    assert "driving key 'kind', which satellite 'sat_b' lacks" in found.problem


def test_a_link_satellite_has_the_links_key(vault):
    vault.add(hub("hub_p", ["id"], []), ["p_hk TEXT"])
    vault.add(link("lnk", {"hub_c": {}, "hub_p": {}}, []), ["lnk_hk TEXT"])
    vault.satellite("sat_a", ["a"], [("L", day(1), "x")], parent="lnk")
    vault.build(scd2("bv", ["sat_a"]))
    assert vault.db.rows("SELECT lnk_hk, a FROM bv") == [("L", "x")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            ("K", None, "B"),
            "satellite 'sat_a' has a NULL in its timestamp 'LOAD_DATE' for the key K",
        ),
        ((None, day(2), "B"), "satellite 'sat_a' has a NULL hash key"),
        (("K", END, "B"), "K changes at 9999-12-31 23:59:59, which is not between"),
    ],
)
@pytest.mark.parametrize("mode", [INCREMENTAL, {"hashKeyPartitionCount": 4}])
def test_a_row_without_a_place_fails_the_build(vault, row, message, mode):
    vault.satellite("sat_a", ["a"], [("K", day(1), "A")])
    vault.build(scd2("bv", ["sat_a"], **mode))
    vault.fill("sat_a", [("K", day(1), "A"), row])
    vault.db.refused("b.hbv", match=message)
    assert vault.versions("a") == [("K", "A", START, END)]


@pytest.mark.parametrize("partitions", ["NONE", 4])
def test_a_failed_rebuild_leaves_the_old_rows_and_no_work_table(vault, partitions):
    rows = [(f"0{n}", day(1), str(n + 7)) for n in range(3)]
    vault.satellite("sat_a", ["a"], rows)
    numbers = {"n:Integer": "CAST(a AS INTEGER)"}
    table = scd2("bv", ["sat_a"], calculations=numbers, hashKeyPartitionCount=partitions)
    vault.build(table, target_load_mode="STAGING_FILE")
    vault.fill("sat_a", [("00", day(1), "1"), ("01", day(1), "2"), ("02", day(1), "nine")])
    vault.db.refused("b.hbv", match="SCD2 table 'bv' was not loaded.*nine")
    assert vault.db.bag("SELECT n FROM bv") == bag([(7,), (8,), (9,)])
    assert vault.db.tables() == {"hub_c", "sat_a", "bv"}
    assert not list(vault.db.folder.parent.glob("staging/**/*.csv"))


def test_a_staging_file_keeps_every_value(warehouse):
    vault = Vault(warehouse, key_type="BYTEA", hashKeyDataType="BINARY")
    texts = [None, "", 'a,"b"\r\nc\n', "\\N", "NULL", " größe ", "\\."]
    rows = [
        (bytes([n, 0, 255]), day(1), text, n / 3, n % 2 == 0, b"\0\n" * n or None, n)
        for n, text in enumerate(texts)
    ]
    columns = ["t", "x:Number", "flag:Boolean", "raw:Binary", "amount:BigNumber:9:2"]
    vault.satellite("sat_a", columns, rows)
    table = scd2("bv", ["sat_a"], hashKeyPartitionCount=4)
    vault.build(table, target_load_mode="Staging file + bulk command")
    assert warehouse.bag("SELECT c_hk, load_date, t, x, flag, raw, amount FROM bv") == bag(rows)
    assert vault.build().counts == {"read": len(rows)}


@pytest.mark.parametrize(
    ("encoding", "key", "expected"),
    [("HEX", "c946", 6), ("HEX", "C946", 6), ("STRING", "201-70", 3)],
)
def test_a_key_is_in_the_partition_of_its_range(duck, encoding, key, expected):
    vault = Vault(duck, hashKeyDataType=encoding)
    vault.satellite("sat_a", ["a"], [(key, None, "x")])
    vault.model(scd2("bv", ["sat_a"], hashKeyPartitionCount=8))
    (script,) = duck.plan("b.hbv")[0].scripts
    failing = []
    for number, partition in enumerate(script.partitions):
        try:
            duck.execute(*(statement.sql for statement in partition.statements))
        except Exception as failure:
            failing.append((number, "NULL in its timestamp" in str(failure)))
    assert failing == [(expected, True)]


def test_hub_keys_and_unstored_fields_feed_calculations(vault):
    vault.fill("hub_c", [("K", day(1), "C1"), ("K", day(2), "C1")])
    vault.satellite("sat_a", ["a"], [("K", day(1), "x"), ("K", day(2), "y"), ("L", day(1), "z")])
    hidden = [mapping("sat_a.a", calculationOnly=True)]
    options = {"includeHubBusinessKeys": True, **INCREMENTAL}
    vault.build(scd2("bv", ["sat_a"], hidden, calculations={"label": "id || a"}, **options))
    assert [row[1:3] for row in vault.versions("id, label")] == [
        ("C1", "C1x"),
        ("C1", "C1y"),
        (None, None),
    ]
    assert len(vault.db.rows("SELECT * FROM bv")[0]) == 7
    vault.db.execute("INSERT INTO hub_c VALUES ('L', '2024-01-05', 'C2')")
    vault.build()
    assert vault.versions("label")[-1] == ("L", "C2z", START, END)


@pytest.mark.parametrize(("target", "other"), [("duckdb", "postgresql"), ("postgresql", "duckdb")])
def test_the_raw_vault_and_a_source_query_may_be_on_another_connection(warehouse_on, target, other):
    vault = Vault(warehouse_on(target, other), on="CRM")
    vault.fill("hub_c", [("K", day(1), "C1")])
    vault.satellite("sat_a", ["a"], [("K", day(1), "x")])
    sql = "SELECT 'K' AS hk, TIMESTAMP '2024-01-02' AS at, 7 AS b; -- one row"
    columns = ["hk", "at:Timestamp", "b:Integer"]
    query = source_query("extra", columns, sourceKind="SQL", sqlQuery=sql, hubHashKeyField="c_hk")
    options = {"includeHubBusinessKeys": True, **INCREMENTAL}
    vault.build(query, scd2("bv", ["sat_a", "extra"], ["sat_a.a", "extra.b"], **options))
    assert vault.versions("id, a, b") == [
        ("K", "C1", "x", None, START, day(2)),
        ("K", "C1", "x", 7, day(2), END),
    ]
    assert vault.build().counts == {"read": 2}
    loads = "SELECT details FROM vaultflow_loads WHERE loader LIKE '%/bv'"
    first, second = (json.loads(row[0])["marks"] for row in vault.db.rows(loads))
    assert first == second != {}


def test_awkward_names_load(vault):
    vault.satellite("sat_a", ["order", "Net Weight", "größe"], [("K", day(1), "1", "2", "3")])
    names = ["t" * 62 + letter for letter in "ab"]
    vault.build(*(scd2(name, ["sat_a"], hashKeyPartitionCount=4) for name in names))
    for name in names:
        assert vault.db.rows(f'SELECT "order", "Net Weight", "größe" FROM {name}') == [
            ("1", "2", "3")
        ]


def test_it_reads_a_vault_that_its_group_loads_with_keys_and_cycles(warehouse):
    warehouse.feed("crm", ["id", "tier"], [("C1", "gold")])
    keyed = dict.fromkeys(("generatePrimaryKeys", "generateForeignKeys"), warehouse.has_keys)
    tables = hub("hub_c", ["id"], ["crm"]), satellite("sat_a", "hub_c", "crm", ["tier"])
    warehouse.model("v.hdv", *tables, config=keyed)
    config = keyed | {"storeLoadCycleId": True}
    warehouse.model("b.hbv", scd2("bv", ["sat_a"]), config=config, dataVaultModelPath="v.hdv")
    warehouse.refused("b.hbv", match="sat_a does not exist\n  Load v.hdv first")
    warehouse.group("all", "v.hdv", "b.hbv")
    warehouse.update("all", day(1))
    warehouse.fill("crm", [("C1", "iron")])
    warehouse.update("all", day(2))
    assert warehouse.bag("SELECT tier, record_source, valid_to, load_cycle_id FROM bv") == bag(
        [("gold", "crm", day(2), 2), ("iron", "crm", END, 2)]
    )
