"""What a rebuild refuses, and the losses that its preview tells of."""

import json

import pytest

from support.sales_star import (
    CORRECTED,
    GROUP,
    SALES,
    STAR,
    mart,
    night,
    rebuilt,
    two_nights,
)
from support.warehouse import bag, day
from vaultflow.core.model.base import VaultflowError


def test_what_has_no_sound_meaning_is_refused(duck):
    two_nights(duck)

    def refused(match, name="dim_customer"):
        before = duck.rows(STAR)
        with pytest.raises(VaultflowError, match=match):
            rebuilt(duck, name)
        assert duck.rows(STAR) == before

    mart(duck, {"source": "SELECT * FROM customers WHERE id < 0"})
    refused("gives no row, so all 3 would be lost")
    mart(duck, {"source": "SELECT *, city AS town FROM customers", "natural_keys": ["id", "town"]})
    refused("keys of fact 'fact_sales' would each stand for several new members")
    refused("dim_customer', whose definition has changed", "fact_sales")
    mart(duck, {"source": "SELECT *, id AS n FROM customers", "natural_keys": "n"})
    refused("Keep the old natural keys as attributes")
    mart(duck)
    duck.execute("UPDATE dim_customer SET id = 3 - id")
    refused("the keys in 'customer_key' are no longer those of")


@pytest.mark.slow
def test_a_copied_key_that_another_member_has_taken_is_refused(duck):
    two_nights(duck, {"surrogate": "source", "surrogate_field": "code"})
    duck.fill("customers", [*CORRECTED, (3, "22", "Kyiv", day(1))])
    with pytest.raises(VaultflowError, match="from a member that is gone to another"):
        rebuilt(duck, "dim_customer")
    duck.execute("UPDATE dim_customer SET id = 3 WHERE id = 2")
    rebuilt(duck, "dim_customer")
    assert (8, 3, "Kyiv") in duck.rows(STAR)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["duckdb", "postgresql", "mariadb"])
def test_the_preview_tells_of_merged_bridge_rows(warehouse_on, engine):
    pairs = {
        "kind": "bridge",
        "source": "SELECT customer_key AS one, 0 AS other FROM dim_customer WHERE id > 0",
        "keys": [{"dimension": "dim_customer", "column": name} for name in ("one", "other")],
    }
    two_nights(warehouse := warehouse_on(engine), pairs=pairs)
    warehouse.fill("customers", [(1, "11", "Rome", day(1))])
    shown = rebuilt(warehouse, "dim_customer", confirm=False)
    assert shown["pairs"].endswith("loses 1 row whose new keys another row has too")
    rebuilt(warehouse, "dim_customer")
    assert warehouse.bag("SELECT one, other FROM pairs") == bag([(0, 0), (1, 0)])


@pytest.mark.slow
def test_a_lost_row_counts_though_only_its_member_differs(duck):
    two_nights(duck)
    duck.fill("sales", [(1, "11", day(7), 8), (9, "99", day(7), 16)])
    assert "loses 4 rows" in rebuilt(duck, "fact_sales", confirm=False)["fact_sales"]
    shown = rebuilt(duck, "dim_customer", "fact_sales", confirm=False)
    assert "may also lose rows that differ only in customer_key" in shown["fact_sales"]


@pytest.mark.slow
def test_no_fact_of_another_model_is_left_with_the_old_keys(duck):
    two_nights(duck)
    alias = {"kind": "dimension_alias", "target": "dim_customer", "model": "m.dm.yaml"}
    other = json.dumps({"tables": {"dim_customer": alias, "fact_other": SALES}})
    duck.write("other.dm.yaml", other)
    night(duck, 12, (1, "11", day(4), 32))
    duck.fill("customers", CORRECTED)
    duck.options(groups={GROUP: "m.dm.yaml"})
    with pytest.raises(VaultflowError, match=r"fact_other holds the keys .* no model of a group"):
        rebuilt(duck, "dim_customer")
    duck.options(groups={GROUP: "m.dm.yaml", "other": "other.dm.yaml"})
    duck.write("other.dm.yaml", "tables: [")
    with pytest.raises(VaultflowError, match=r"other\.dm\.yaml may have tables that need the new"):
        rebuilt(duck, "dim_customer")
    duck.write("other.dm.yaml", other)
    rebuilt(duck, "dim_customer")
    assert duck.rows(STAR.replace("fact_sales", "fact_other")) == [(32, 1, "Lima")]


@pytest.mark.slow
def test_a_dimension_that_copies_its_own_generated_keys_is_refused(duck):
    boss = [{"dimension": "dim_customer", "column": "boss_key"}]
    two_nights(duck, {"source": "SELECT *, 3 AS boss_key FROM customers", "outriggers": boss})
    with pytest.raises(VaultflowError, match="own generated keys in 'boss_key'"):
        rebuilt(duck, "dim_customer")
