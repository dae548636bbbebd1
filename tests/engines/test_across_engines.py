"""One model gives the same rows on every engine, and rows pass between engines unchanged."""

from datetime import datetime
from decimal import Decimal

import pytest
from dimensional.stars import dimension

from support.hop import hub, satellite
from support.shop import load_shop, open_shop
from support.warehouse import Warehouse, bag, day

FIELDS = ["id:Integer", "s", "n:Number", "p:BigNumber:22:8", "t:Timestamp", "b:Boolean", "x:Binary"]
TEXTS = ["", " a ", "A", "a", "NULL", "\\N", "é😀ß", 'it\'s "q", \\\r\n\t%s ?', "x" * 70_000]
VALUES = [
    (
        0.1,
        Decimal("1234567890123456789012.12345678"),
        datetime(2024, 2, 29, 1, 2, 3, 456789),
        True,
        b"\0\xff\n",
    ),
    (
        -1.7976931348623157e308,
        Decimal("-0.00000001"),
        datetime(9999, 12, 31, 23, 59, 59, 999999),
        False,
        b"",
    ),
    (5e-324, Decimal(0), datetime(1582, 10, 10), None, bytes(range(256))),
]
ROWS = [(2**63 - 1 - n, text, *VALUES[n % 3]) for n, text in enumerate(TEXTS)]
ROWS.append((-(2**63), *[None] * 6))
COLUMNS = "id, s, n, p, t, b, x"


@pytest.mark.parametrize("vault", ["mariadb", "trino"])
def test_every_type_makes_the_trip_from_postgresql_through_a_vault_to_duckdb(
    warehouse_on, vault, monkeypatch, tmp_path
):
    warehouse = warehouse_on(vault, crm="postgresql")
    warehouse.urls["Mart"] = f"duckdb:///{tmp_path}/mart.duckdb"
    monkeypatch.setenv("VAULTFLOW_CONNECTION_MART", warehouse.urls["Mart"])
    warehouse.feed("f", FIELDS, ROWS, on="CRM")
    warehouse.model(
        "v.hdv", hub("hub_c", FIELDS[:1], ["f"]), satellite("sat", "hub_c", "f", FIELDS[1:])
    )
    stored = f"SELECT {COLUMNS} FROM hub_c JOIN sat USING (c_hk)"
    attributes = dict.fromkeys("snptbx", "TYPE2")
    things = dimension("d_x", ["id"], stored, attributes=attributes, sourceConnection="Vault")
    warehouse.model("m.hdm", things, config={"targetDatabase": "Mart"})
    warehouse.group("all", "v.hdv", "m.hdm")
    warehouse.update("all", day(1))
    assert warehouse.bag(stored) == bag(ROWS)
    assert warehouse.bag(f"SELECT {COLUMNS} FROM d_x WHERE id IS NOT NULL", on="Mart") == bag(ROWS)
    assert sum(table.written for table in warehouse.update("all", day(2)).tables) == 0


def contents(warehouse):
    """Markers hold an engine's own checksums, and rejects its own spelling of JSON."""
    names = warehouse.tables() - {"vaultflow_rejects"}
    found = {name: warehouse.bag(f"SELECT * FROM {name}") for name in names}
    return found | {
        "": warehouse.bag("SELECT table_name, reason, load_date FROM vaultflow_rejects")
    }


@pytest.mark.parametrize(
    ("engine", "waves"),
    [
        *((engine, (1, 2)) for engine in ("postgresql", "mariadb", "trino")),
        pytest.param("trino", (1,), id="first_month"),
    ],
)
@pytest.mark.slow
def test_the_demo_gives_the_tables_that_it_gives_on_duckdb(
    warehouse_on, engine, waves, tmp_path, monkeypatch
):
    usual = Warehouse(
        tmp_path / "usual" / "shop", "duckdb", {"Vault": f"duckdb:///{tmp_path}/u.duckdb"}
    )
    load_shop(open_shop(usual, monkeypatch), *waves)
    other = open_shop(warehouse_on(engine), monkeypatch)
    load_shop(other, *waves)
    expected, found = contents(usual), contents(other)
    assert len(expected) > 15
    # Only the second month has a reject.
    empty = [name for name, rows in expected.items() if not (rows or "_seen_" in name)]
    assert empty == [""] * (2 not in waves)
    assert found.keys() == expected.keys()
    for name, rows in expected.items():
        assert found[name] == rows, name
