"""One update adds a column to a table, and to the mart that reads it with `SELECT *`."""

import pytest

from support.manual import ROOT, blocks
from support.warehouse import day

MART = """
tables:
  dim_customer:
    kind: dimension
    source: SELECT * FROM {{ ref('%s') }}
    natural_keys: customer_no
    attributes: [%s]
"""
VIEW = """
vault: shop.dv.yaml
tables:
  everyone:
    kind: sql
    sql: SELECT %s FROM {{ ref('hub_customer') }} JOIN {{ ref('sat_customer') }} USING (customer_hk)
"""


def open_shop(warehouse):
    for text in blocks(ROOT / "docs/how-to/README.md", "yaml"):
        warehouse.write(text.splitlines()[0].removeprefix("# "), text)
    warehouse.write("customers.csv", "customer_no,name,city,tier\nC1,Ann,Ghent,gold\n")


def test_a_mart_gains_the_column_that_its_view_gains(warehouse):
    open_shop(warehouse)
    warehouse.write("models/shop.bv.yaml", VIEW % "customer_no, name")
    warehouse.write("models/shop.dm.yaml", MART % ("everyone", "name"))
    warehouse.update("shop", day(1))
    warehouse.write("models/shop.bv.yaml", VIEW % "customer_no, name, city")
    warehouse.write("models/shop.dm.yaml", MART % ("everyone", "name, city"))
    warehouse.update("shop", day(2))
    assert warehouse.rows("SELECT name, city FROM dim_customer") == [("Ann", "Ghent")]


@pytest.mark.parametrize("timeline_gains_a_column", [False, True])
def test_a_misspelt_attribute_becomes_no_column(duck, timeline_gains_a_column):
    open_shop(duck)
    duck.write("models/shop.dm.yaml", MART % ("customer_history", "name"))
    duck.update("shop", day(1))
    if timeline_gains_a_column:
        with (duck.folder / "feeds/customers.yaml").open("a") as feed:
            feed.write("  tier: string\n")
    duck.write("models/shop.dm.yaml", MART % ("customer_history", "name, teir"))
    is_found_early = any(finding.is_error for finding in duck.check("shop"))
    assert is_found_early == (not timeline_gains_a_column)
    duck.refused("shop", day(2), match="needs the column 'teir'")
    assert not duck.rows("SELECT 1 FROM information_schema.columns WHERE column_name = 'teir'")


def test_a_misspelt_attribute_over_an_unchanged_view_is_found_before_any_load(duck):
    open_shop(duck)
    duck.write("models/shop.bv.yaml", VIEW % "customer_no, name")
    duck.write("models/shop.dm.yaml", MART % ("everyone", "name"))
    duck.update("shop", day(1))
    duck.write("models/shop.dm.yaml", MART % ("everyone", "name, teir"))
    (fault,) = (finding for finding in duck.check("shop") if finding.is_error)
    assert "needs the column 'teir'" in fault.problem


ONE_MODEL = """
settings: {primary_keys: true, foreign_keys: true}
tables:
  dim_item:
    kind: dimension
    source: SELECT * FROM items
    natural_keys: sku
    attributes: [%(attributes)s]
  dim_copy:
    kind: dimension
    source: SELECT * FROM {{ ref('dim_item') }}
    natural_keys: sku
    attributes: [%(attributes)s]
    surrogate: generated
  fact_item:
    kind: factless_fact
    grain: One item
    source: SELECT sku FROM items
    write_mode: replace
    roles: dim_copy
"""


def test_a_table_follows_the_columns_of_another_in_its_own_model(warehouse_on):
    warehouse = warehouse_on("postgresql")

    def load(number, attributes, price):
        warehouse.execute(
            "DROP TABLE IF EXISTS items",
            f"CREATE TABLE items AS SELECT 'A' AS sku, 'red' AS colour, {price} AS price",
        )
        warehouse.write("items.dm.yaml", ONE_MODEL % {"attributes": attributes})
        warehouse.update("items.dm.yaml", day(number))

    load(1, "price", "CAST(1.5 AS DECIMAL(5,2))")
    load(2, "price", "CAST(1234.125 AS DECIMAL(9,3))")
    load(3, "price, colour", "CAST(1234.125 AS DECIMAL(9,3))")
    rows = warehouse.rows("SELECT colour, price FROM dim_copy WHERE sku = 'A'")
    assert rows == [("red", 1234.125)]
