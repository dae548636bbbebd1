"""A night with a few changes reads a few rows, all the way from the feed to the star."""

from support.scans import rows_scanned
from support.warehouse import day

FILES = {
    "feeds/t.yaml": """
        source: {connection: Vault, table: src}
        fields: {id: string, city: string, changed: timestamp}
        timestamp: changed
        incremental: {cursor: changed, lookback: "0"}""",
    "models/t.dv.yaml": """
        tables:
          hub_t: {kind: hub, keys: id, feeds: t}
          sat_t: {kind: satellite, parent: hub_t, feed: t}""",
    "models/t.bv.yaml": """
        vault: t.dv.yaml
        tables:
          history: {kind: scd2, inputs: sat_t, business_keys: stored, incremental: true}""",
    "models/t.dm.yaml": """
        tables:
          dim:
            kind: dimension
            source: SELECT * FROM {{ changed('history') }}
            write_mode: replace
            natural_keys: id
            attributes: {city: version}
            effective_field: valid_from""",
}
TABLES, KEYS = ("hub_t", "sat_t", "history", "dim"), 60_000


def test_a_few_changes_scan_no_large_table(warehouse_on):
    warehouse = warehouse_on("postgresql")
    warehouse.options(groups={"all": "models/*.yaml"})
    for path, text in FILES.items():
        warehouse.write(path, text)
    warehouse.execute(
        "CREATE TABLE src AS SELECT 'K' || n AS id, 'Ghent' AS city, "
        f"TIMESTAMP '2023-01-01' + n * INTERVAL '1 s' AS changed FROM generate_series(1, {KEYS}) n"
    )
    warehouse.update("all", day(1))
    for night in (2, 3):
        moved = f"city = 'Town {night}', changed = '{day(night)}'"
        warehouse.execute(f"UPDATE src SET {moved} WHERE id LIKE 'K1%00'", "VACUUM ANALYZE")
        before = rows_scanned(warehouse, TABLES)
        warehouse.update("all", day(night))
    assert rows_scanned(warehouse, TABLES) - before < KEYS
    versions = "SELECT city, is_current FROM dim WHERE id = 'K1200' ORDER BY date_from"
    assert warehouse.rows(versions) == [("Ghent", False), ("Town 2", False), ("Town 3", True)]
