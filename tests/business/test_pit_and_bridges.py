"""Point-in-time tables and bridges."""

from datetime import UTC, datetime, timedelta

import pytest

from support.business import Vault, bridge, pit, source_query, sql_table
from support.hop import hub, link
from support.warehouse import bag, day

INPUTS = ["hub_c", "sat_a"]
MIDNIGHT = {"snapshotAnchor": "START_OF_PERIOD"}


@pytest.fixture
def one_key(vault):
    vault.fill("hub_c", [("K", day(1), "C1")])
    vault.satellite("sat_a", ["a"], [("K", day(2), "x")])
    return vault


def pointers(vault):
    return vault.db.rows("SELECT snapshot_date, sat_a_ldts FROM pit WHERE c_hk = 'K' ORDER BY 1")


def test_a_row_on_the_boundary_counts(one_key):
    second = day(2) + timedelta(seconds=1)
    one_key.fill("sat_a", [("K", day(2), "x"), ("K", second, "y")])
    one_key.build(pit("pit", INPUTS, "2024-01-01", "2024-01-03", **MIDNIGHT))
    assert pointers(one_key) == [(day(1), None), (day(2), day(2)), (day(3), second)]


def test_only_new_snapshots_and_corrections_are_written(one_key):
    def written(first, last):
        counts = one_key.build(
            pit("pit", INPUTS, f"2024-01-0{first}", f"2024-01-0{last}", **MIDNIGHT)
        ).counts
        return counts.get("inserted", 0), counts.get("deleted", 0)

    assert [written(3, 5), written(3, 5), written(3, 6), written(2, 6)] == [
        (3, 0),
        (0, 0),
        (1, 0),
        (1, 0),
    ]
    one_key.db.execute("INSERT INTO sat_a VALUES ('K', '2024-01-04', 'y')")
    assert written(5, 6) == (2, 2)
    assert [pointer for _, pointer in pointers(one_key)] == [day(2)] * 3 + [day(4)] * 2
    assert written(2, 6) == (1, 1)
    one_key.db.execute("INSERT INTO hub_c VALUES ('L', '2024-01-06', 'C2')")
    assert written(2, 6) == (5, 0)
    one_key.db.execute("DELETE FROM pit WHERE snapshot_date = '2024-01-03'")
    assert written(2, 6) == (2, 0)


def test_a_new_snapshot_does_not_compute_the_old_ones(one_key, scratch_rows):
    one_key.build(pit("pit", INPUTS, "2024-01-01", "2024-01-10"))
    sizes = scratch_rows("_vf_new")
    for last in (11, 12):
        one_key.db.execute(f"INSERT INTO sat_a VALUES ('K', '2024-01-{last}', 'y')")
        one_key.build(pit("pit", INPUTS, "2024-01-01", f"2024-01-{last}"))
    assert sizes == [1, 1]


@pytest.mark.parametrize(
    ("cadence", "anchor", "last", "snapshots"),
    [
        ("MONTHLY", "END", "03-10", ["01-31 23:59:59", "02-29 23:59:59"]),
        ("MONTHLY", "START", "03-10", ["02-01", "03-01"]),
        ("WEEKLY", "END", "01-28", ["01-21 23:59:59", "01-28 23:59:59"]),
        ("WEEKLY", "START", "01-28", ["01-15", "01-22"]),
        ("DAILY", "END", "01-14", []),
    ],
)
def test_a_snapshot_counts_when_its_date_is_in_the_range(one_key, cadence, anchor, last, snapshots):
    one_key.build(
        pit("pit", INPUTS, "2024-01-15", f"2024-{last}", snapshotAnchor="START_OF_PERIOD")
    )
    schedule = {"cadence": cadence, "snapshotAnchor": f"{anchor}_OF_PERIOD"}
    one_key.build(pit("pit", INPUTS, "2024-01-15", f"2024-{last}", **schedule))
    assert [at for at, _ in pointers(one_key)] == [
        datetime.fromisoformat(f"2024-{s}") for s in snapshots
    ]


def test_the_range_follows_the_loads_and_the_clock(one_key):
    one_key.build(pit("pit", INPUTS, horizonDays=3, **MIDNIGHT))
    today = datetime.now(UTC).date()
    assert (pointers(one_key)[0][0], (today - pointers(one_key)[-1][0].date()).days) == (day(2), 3)
    one_key.build(pit("pit", INPUTS, rangeStart="EARLIEST_HUB_LOAD", rangeEnd="NOW", **MIDNIGHT))
    assert (pointers(one_key)[0][0], pointers(one_key)[-1][0].date()) == (day(1), today)
    one_key.fill("sat_a", [])
    assert one_key.build(pit("other", INPUTS)).counts == {"read": 1}
    one_key.model(pit("pit", INPUTS, "1900-01-01"))
    one_key.db.refused("b.hbv", match="more than 20,000 snapshots")


def test_long_pointer_names_stay_apart_and_a_source_query_has_one(one_key):
    names = ["sat_" + "x" * 58 + letter for letter in "ab"]
    for number, name in enumerate(names, 1):
        one_key.satellite(name, ["a"], [("K", day(number), "x")])
    query = source_query("extra", ["c_hk", "load_date:Timestamp"], tableName="sat_a")
    one_key.build(
        query, pit("pit", ["hub_c", *names, "extra"], "2024-01-03", "2024-01-03", **MIDNIGHT)
    )
    assert one_key.db.rows("SELECT * FROM pit") == [("K", day(3), day(1), day(2), day(2))]


def with_link(vault):
    vault.add(hub("hub_p", ["id"], []), ["p_hk TEXT"])
    vault.add(
        link("lnk", {"hub_c": {}, "hub_p": {}}, []), ["lnk_hk TEXT", "c_hk TEXT", "p_hk TEXT"]
    )
    vault.fill("lnk", [(str(n), day(1), "C1", part) for n, part in enumerate(["P1", "P2", "P2"])])
    return vault


def test_a_bridge_holds_each_combination_once_after_every_run(vault):
    with_link(vault).model(
        bridge("br", ["lnk"], weightField="weight"), generatePrimaryKeys=vault.db.has_keys
    )
    assert [vault.build().counts.get("inserted") for _ in range(2)] == [2, None]
    assert vault.db.bag("SELECT * FROM br") == bag([("C1", "P1", None), ("C1", "P2", None)])
    vault.fill("lnk", [])
    vault.build()
    assert vault.db.rows("SELECT * FROM br") == []


@pytest.mark.parametrize("on", ["Vault", "CRM"])
def test_a_bridges_sql_runs_where_the_raw_vault_is(warehouse, on):
    sql = "SELECT 0.5 AS weight, p_hk, c_hk FROM {{ ref('lnk') }};"
    ops = warehouse.other_schema()
    table = bridge("br", ["hub_c", "hub_p"], weightField="weight", sqlQuery=sql, schemaName=ops)
    with_link(Vault(warehouse, on)).build(table)
    expected = bag(("C1", p, 0.5) for p in ("P1", "P2", "P2"))
    assert warehouse.bag(f"SELECT * FROM {ops}.br") == expected


def test_a_bridge_waits_for_the_view_that_it_refers_to(vault):
    view = sql_table("firsts", "SELECT * FROM {{ ref('lnk') }} WHERE p_hk = 'P1'")
    with_link(vault).build(
        bridge("br", ["lnk"], sqlQuery="SELECT * FROM {{ ref('firsts') }}"), view
    )
    assert vault.db.rows("SELECT * FROM br") == [("C1", "P1")]
