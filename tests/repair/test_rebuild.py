"""`rebuild` makes tables anew, and the facts that only the warehouse has keep their members."""

import pytest

from support.sales_star import (
    AFTER,
    BEFORE,
    CORRECTED,
    CUSTOMERS,
    GROUP,
    STAR,
    act,
    goes_on,
    mart,
    quick_on,
    rebuilt,
    two_nights,
)
from support.warehouse import day
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.repair.rebuild.rebuilding import rebuild


@pytest.mark.parametrize("engine", quick_on("mariadb"))
def test_facts_follow_their_member_and_date_into_a_corrected_history(warehouse_on, engine):
    two_nights(warehouse := warehouse_on(engine))
    warehouse.execute(f"CREATE VIEW star AS {STAR}")
    warehouse.fill("customers", CORRECTED)
    shown = rebuilt(warehouse, "dim_customer+", confirm=False)
    assert shown == {
        "dim_customer": "puts 3 rows in place of 3; loses 2 rows with values that its source no "
        "longer gives; loses 1 member altogether",
        "fact_sales": "gets a new customer_key in 2 rows, with the unknown member in 1 that "
        "had one",
    }
    assert warehouse.rows(STAR) == BEFORE
    assert rebuilt(warehouse, "dim_customer+") == shown
    assert warehouse.rows("SELECT * FROM star ORDER BY amount") == AFTER
    keys = "SELECT city, customer_key FROM dim_customer WHERE id = 1 ORDER BY date_from"
    assert warehouse.rows(keys) == [("Rome", 1), ("Lima", 4), ("Oslo", 2)]
    goes_on(warehouse)


PLAIN = {"attributes": ["city", "code"], "effective_field": None, "surrogate_column": None}
PLAIN |= {"source": "SELECT * FROM customers WHERE city <> 'Olso'"}
BY_ID = {"roles": [{"dimension": "dim_customer", "column": "id"}]}
CHANGES = {
    "other natural keys": (
        {},
        {},
        {"natural_keys": "code", "attributes": {"city": "version", "id": "version"}},
        {},
    ),
    "a copied surrogate": ({}, {}, {"surrogate": "source", "surrogate_field": "code"}, {}),
    "a first surrogate and versions": (PLAIN, BY_ID, {}, {}),
    "another type": (
        {},
        {},
        {"source": "SELECT id, CAST(code AS INTEGER) AS code, city, since FROM customers"},
        {},
    ),
}


@pytest.mark.parametrize("engine", quick_on("postgresql", "trino"))
@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_definition_loads_again_after_a_rebuild(warehouse_on, engine, change):
    warehouse = warehouse_on(engine)
    two_nights(warehouse, *CHANGES[change][:2])
    mart(warehouse, *CHANGES[change][2:])
    if change != "another type":
        warehouse.refused(GROUP, day(12), match="`vaultflow rebuild")
    rebuilt(warehouse, "dim_customer+")
    star = """SELECT amount, d.id, city FROM fact_sales f JOIN dim_customer d
    ON d.customer_key = f.customer_key AND sold >= date_from AND sold < date_to ORDER BY amount"""
    assert warehouse.rows(star) == BEFORE
    code = warehouse.value("SELECT code FROM dim_customer WHERE id = 2")
    assert code == (22 if change == "another type" else "22")
    goes_on(warehouse)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["duckdb", "postgresql", "mariadb"])
def test_bridges_outriggers_junk_and_date_keys(warehouse_on, engine):
    warehouse = warehouse_on(engine)
    keys = [{"dimension": "dim_customer", "column": name} for name in ("one", "other")]
    others = {
        "dim_date": {
            "kind": "dimension",
            "source": {"kind": "calendar", "start": "2024-01-01", "end": "2024-01-31"},
            "natural_keys": "date_key",
        },
        "dim_flags": {
            "kind": "junk_dimension",
            "source": {"kind": "fact", "fact": "fact_sales"},
            "fields": "code",
        },
        "dim_shop": {
            "kind": "dimension",
            "source": "SELECT amount AS shop, id FROM sales",
            "natural_keys": "shop",
            "outriggers": ["dim_customer"],
        },
        "pairs": {
            "kind": "bridge",
            "source": "SELECT customer_key AS one, 0 AS other FROM dim_customer WHERE id = 1",
            "keys": keys,
        },
    }
    roles = ["dim_customer", {"dimension": "dim_date", "field": "sold", "date_key": True}]
    sales = {"roles": roles, "degenerates": None, "merge_key": "date_key"}
    sales |= {"junk_roles": ["dim_flags"]}
    two_nights(warehouse, {}, sales, **others)
    others["dim_flags"] |= {"surrogate": "hash"}
    mart(warehouse, {}, sales, **others)
    warehouse.fill("customers", [(1, "11", "Rome", day(2)), *CORRECTED[1:]])
    rebuilt(warehouse, "dim_customer+", "dim_flags")
    assert warehouse.rows(STAR) == AFTER
    flags = "SELECT amount, code FROM fact_sales JOIN dim_flags USING (dim_key) ORDER BY amount"
    flags = flags.replace("USING (dim_key)", "ON dim_key = flags_key")
    assert [code for _, code in warehouse.rows(flags)] == ["11", "11", "11", "22", "99"]
    shops = "SELECT city FROM dim_shop JOIN dim_customer USING (customer_key) ORDER BY shop"
    assert warehouse.rows(shops) == [("Oslo",)] * 3 + [(None,)] * 2
    pairs = "SELECT city FROM pairs JOIN dim_customer ON customer_key = one ORDER BY city"
    assert warehouse.rows(pairs) == [("Oslo",), ("Rome",)]
    goes_on(warehouse)


VAULT = """tables:
  hub_t: {kind: hub, keys: id, feeds: t}
  sat_t: {kind: satellite, parent: hub_t, feed: t}
"""
BUSINESS = """vault: t.dv.yaml
tables:
  history: {kind: scd2, hub: hub_t, inputs: sat_t, business_keys: stored, incremental: true}
  sizes: {materialization: table, sql: "SELECT COUNT(*) AS n FROM {{ ref('history') }}"}
  durable: {kind: identity_map, hub: hub_t, external: true}
"""
FOLLOWER = """tables:
  dim_t:
    kind: dimension
    source: SELECT id, v, valid_from FROM {{ changed('history') }} WHERE id > 0
    natural_keys: id
    attributes: {v: version}
    effective_field: valid_from
"""


@pytest.mark.parametrize("engine", quick_on("postgresql"))
def test_a_timeline_is_made_anew_and_its_followers_read_all(warehouse_on, engine):
    warehouse = warehouse_on(engine)
    warehouse.options(groups={GROUP: "*.*.yaml"})
    for layer, text in {"dv": VAULT, "bv": BUSINESS, "dm": FOLLOWER}.items():
        warehouse.write(f"t.{layer}.yaml", text)
    feed = "source: {kind: csv, file: t.csv}\nfields: {id: integer, v: string(9)}"
    warehouse.write("feeds/t.yaml", feed)
    for number, letter in enumerate("ab", 1):
        warehouse.write("t.csv", f"id,v\n1,{letter}\n2,z\n")
        warehouse.update(GROUP, day(number))
    for name, cause in {"sat_t+": "in the raw vault", "durable": "holds durable keys"}.items():
        with pytest.raises(VaultflowError, match=f"'{name.strip('+')}' (is )?{cause}"):
            rebuilt(warehouse, name)
    warehouse.execute("UPDATE sat_t SET v = 'y' WHERE v = 'z'")
    assert "loses 1 row " in rebuilt(warehouse, "history")["history"]
    result = warehouse.update("t.dm.yaml", day(3))
    assert [table.read for table in result.tables if table.name == "dim_t"] == [3]
    warehouse.execute("UPDATE sat_t SET v = 'c' WHERE v = 'a'", "DELETE FROM sizes")
    assert list(rebuilt(warehouse, "history+")) == ["history", "sizes", "dim_t"]
    versions = "SELECT v FROM dim_t WHERE id > 0 ORDER BY id, date_from"
    assert warehouse.rows(versions) == [("c",), ("b",), ("y",)]
    assert warehouse.value("SELECT n FROM sizes") == 3


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["duckdb", "postgresql", "mariadb"])
def test_a_mirror_an_appending_fact_and_another_time_zone(warehouse_on, engine):
    warehouse = warehouse_on(engine)
    two_nights(warehouse, {"write_mode": "replace"}, {"write_mode": "append", "merge_key": None})
    warehouse.fill("customers", [*CORRECTED, CUSTOMERS[2]])
    warehouse.update(GROUP, day(11), selected_table_names=("dim_customer",))
    warehouse.options(groups={GROUP: "*.*.yaml"}, time_zone="Europe/Oslo")
    warehouse.fill("customers", CORRECTED)
    result = act(warehouse, rebuild, tables=["dim_customer+"], confirm=True)
    assert "loaded under another time zone" in result.warnings[0]
    assert warehouse.rows(STAR) == AFTER
    warehouse.refused(GROUP, day(11), match="vaultflow rebuild fact_sales")
    warehouse.update(GROUP, day(11), {"adopt_tables": "fact_sales"})
    assert warehouse.rows(STAR) == AFTER  # It still knows its last batch.
    assert "loses 3 rows" in rebuilt(warehouse, "fact_sales")["fact_sales"]
    warehouse.update(GROUP, day(11))
    assert warehouse.rows(STAR) == AFTER[3:]


@pytest.mark.slow
def test_a_copied_outrigger_does_not_follow_the_date_of_its_row(duck):
    home = {
        "kind": "dimension",
        "source": """SELECT 1 AS home, 'a' AS name, TIMESTAMP '2024-01-02' AS since,
        MAX(customer_key) AS customer_key FROM dim_customer WHERE id = 1""",
        "natural_keys": "home",
        "attributes": {"name": "version"},
        "effective_field": "since",
        "outriggers": ["dim_customer"],
    }
    two_nights(duck, dim_home=home)
    duck.fill("customers", CORRECTED)
    rebuilt(duck, "dim_customer")
    city = "SELECT city FROM dim_home JOIN dim_customer USING (customer_key) WHERE home = 1"
    assert duck.rows(city) == [("Oslo",)]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["duckdb", "postgresql", "mariadb"])
def test_a_junk_dimension_that_facts_fill_keeps_its_types(warehouse_on, engine):
    flags = {"kind": "junk_dimension", "source": {"fact": "fact_sales"}, "fields": ["big", "id"]}
    sales = {"source": "SELECT s.*, amount > 1 AS big FROM sales s", "junk_roles": "dim_flags"}
    two_nights(warehouse := warehouse_on(engine), {}, sales, dim_flags=flags)
    star = "SELECT amount, big, id, dim_key FROM fact_sales JOIN dim_flags ON dim_key = flags_key"
    before = warehouse.bag(star)
    assert rebuilt(warehouse, "dim_flags")["dim_flags"] == "puts 4 rows in place of 4"
    assert warehouse.bag(star) == before
    goes_on(warehouse)


@pytest.mark.slow
def test_confirmations_go_with_the_rows_that_they_confirmed(duck):
    two_nights(duck, customers=[*CUSTOMERS, (2, "22", "Bern", day(8))])
    assert duck.value("SELECT COUNT(*) FROM vaultflow_seen_dim_customer") == 1
    mart(duck, {"write_mode": "replace"})
    rebuilt(duck, "dim_customer")
    assert duck.value("SELECT COUNT(*) FROM vaultflow_seen_dim_customer") == 0
