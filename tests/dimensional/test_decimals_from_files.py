"""A mart that reads a file stores a decimal in the size that its field declares."""

from decimal import Decimal

from support.warehouse import day

FEED = "source: {kind: csv, file: items.csv}\nfields: {sku: string, price: '%s'}\n"
MART = """
tables:
  dim_item:
    kind: dimension
    source: {kind: record, record: items}
    natural_keys: sku
    attributes: price
"""


def deliver(warehouse, declared, price):
    warehouse.write("feeds/items.yaml", FEED % declared)
    warehouse.write("items.dm.yaml", MART)
    warehouse.write("items.csv", f"sku,price\nA,{price}\n")


def test_a_new_column_has_the_declared_size_and_rounds_nothing(warehouse):
    deliver(warehouse, "decimal(9,2)", "1.5")
    warehouse.update("items.dm.yaml", day(1))
    deliver(warehouse, "decimal(9,2)", "1.5625")
    warehouse.refused("items.dm.yaml", day(2), match="1.5625")
    assert str(warehouse.value("SELECT price FROM dim_item")) == "1.50"


def test_a_column_that_has_more_room_keeps_it(duck):
    deliver(duck, "decimal", "1.5")
    duck.update("items.dm.yaml", day(1))
    deliver(duck, "decimal(9,2)", "1.5625")
    duck.update("items.dm.yaml", day(2))
    assert duck.value("SELECT price FROM dim_item") == Decimal("1.5625")
