"""A few rows for a large vault are looked up, and not compared with all that it holds."""

from support.hop import hub, link, satellite
from support.scans import rows_scanned
from support.warehouse import bag, day

TABLES = ("hub_c", "lnk", "sat")


def test_a_small_feed_scans_no_large_table(warehouse_on):
    warehouse, keys = warehouse_on("postgresql"), 60_000
    warehouse.execute(
        f"CREATE TABLE f AS SELECT 'K' || n AS id, n, 'old' AS v FROM generate_series(1, {keys}) n"
    )
    source = {"databaseMetaName": "Vault", "tableName": "f"}
    warehouse.record("f", ["id", "n:Integer", "v"], physicalTable=source)
    warehouse.model(
        "v.hdv",
        hub("hub_c", ["id"], ["f"]),
        hub("hub_n", ["n:Integer"], ["f"]),
        link("lnk", {"hub_c": {}, "hub_n": {}}, ["f"]),
        satellite("sat", "hub_c", "f", ["v"]),
    )
    warehouse.update("v.hdv", day(1))
    rows = "('K1', 1, 'old'), (' k2', 2, 'new'), ('K0', 0, 'new')"
    warehouse.execute("TRUNCATE f", f"INSERT INTO f VALUES {rows}", "ANALYZE f")
    before = rows_scanned(warehouse, TABLES)
    result = warehouse.update("v.hdv", day(2))
    assert rows_scanned(warehouse, TABLES) - before < keys
    assert [result.table(name).counts["inserted"] for name in TABLES] == [1, 1, 2]
    changes = "SELECT id FROM sat JOIN hub_c USING (c_hk) WHERE v = 'new'"
    assert warehouse.bag(changes) == bag([("K0",), ("K2",)])
