"""Deep and wide satellites take ways of their own to the usual rows."""

import json

import pytest

from support.small_vault import MODEL, small_vault, values
from support.warehouse import day
from vaultflow.core.compile.vault.satellite import history


@pytest.mark.parametrize("settings", ["", "load_end_date_column: ended"])
def test_a_deep_history_is_compared_by_its_newest_rows(warehouse_on, monkeypatch, settings):
    monkeypatch.setattr(history, "DEEP_HISTORY", -1)
    warehouse = warehouse_on("postgresql")
    warehouse.execute("CREATE TABLE src (id BIGINT, v TEXT)")
    small_vault(warehouse, settings=settings)
    for number, delivered in enumerate(["ax", "bx", "ax", "ay", "ay"], 1):
        warehouse.fill("src", enumerate(delivered, 1))
        warehouse.update(MODEL, day(2 * number))
        warehouse.execute("ANALYZE")
    assert "LATERAL" in warehouse.plan(MODEL)[0].scripts[1].text()
    warehouse.fill("src", [(1, "c"), (2, "x")])
    warehouse.refused(MODEL, day(5), match="load date")
    assert values(warehouse) == ["a", "b", "a", "x", "y"]


def test_a_satellite_of_300_columns_keeps_each_change_once(duck):
    fields = {"id": "integer"} | {f"c{n}": "string" for n in range(300)}
    feed = {"source": {"kind": "csv", "file": "t.csv"}, "fields": fields}
    duck.write("feeds/t.yaml", json.dumps(feed))
    satellite = {"kind": "satellite", "parent": "hub_t", "feed": "t"}
    tables = {"hub_t": {"kind": "hub", "keys": "id", "feeds": "t"}, "sat_t": satellite}
    duck.write(MODEL, json.dumps({"tables": tables}))
    for number, value in enumerate("ab", 1):
        rows = [fields, *([key, *value * 300] for key in "122")]
        duck.write("t.csv", "\n".join(map(",".join, rows)))
        duck.update(MODEL, day(number))
    stored = duck.rows("SELECT c0, c299 FROM sat_t WHERE c0 IN ('a', 'b') ORDER BY c0")
    assert stored == [("a", "a")] * 2 + [("b", "b")] * 2
