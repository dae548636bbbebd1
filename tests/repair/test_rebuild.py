"""`rebuild` makes tables anew, and the facts that only the warehouse has keep their members."""

import json
from contextlib import suppress
from itertools import count, groupby

import pytest

from support.engines import ENGINES
from support.warehouse import bag, day
from vaultflow.core.audit.verify import verify
from vaultflow.core.engines.session import Session
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.repair.rebuild import rebuilding
from vaultflow.core.repair.rebuild.rebuilding import rebuild
from vaultflow.core.repair.rebuild.swap import Replacement
from vaultflow.core.repair.undo.undoing import undo
from vaultflow.core.run.state import Request, started

GROUP = "all"
CUSTOMER = {
    "kind": "dimension",
    "source": "SELECT * FROM customers",
    "natural_keys": "id",
    "attributes": {"city": "version", "code": "version"},
    "surrogate_column": "customer_key",
    "effective_field": "since",
}
SALES = {
    "kind": "fact",
    "grain": "One sale",
    "source": "SELECT * FROM sales",
    "write_mode": "merge",
    "merge_key": "sold",
    "lookup_date_field": "sold",
    "roles": ["dim_customer"],
    "degenerates": "sold",
    "measures": "amount",
}
STAR = """SELECT amount, id, city FROM fact_sales JOIN dim_customer USING (customer_key)
ORDER BY amount"""
CUSTOMERS = [(1, "11", "Rome", day(1)), (1, "11", "Olso", day(5)), (2, "22", "Bern", day(1))]


def quick_on(engine, *left_out):
    """The other engines run with the slow tests."""
    slow = pytest.mark.slow
    return [
        pytest.param(own, marks=() if own == engine else slow)
        for own in ENGINES
        if own not in left_out
    ]


def mart(warehouse, customer=None, sales=None, settings=None, **others):
    tables = {"dim_customer": CUSTOMER | (customer or {}), "fact_sales": SALES | (sales or {})}
    tables = {name: {k: v for k, v in t.items() if v is not None} for name, t in tables.items()}
    warehouse.write(
        "m.dm.yaml", json.dumps({"settings": settings or {}, "tables": tables | others})
    )


def two_nights(warehouse, *changes, customers=CUSTOMERS, **more):
    """The first night's sales are then in the fact alone."""
    warehouse.options(groups={GROUP: "*.*.yaml"})
    warehouse.execute(
        "CREATE TABLE customers (id INTEGER, code VARCHAR(9), city VARCHAR(9), since TIMESTAMP)",
        "CREATE TABLE sales (id INTEGER, code VARCHAR(9), sold TIMESTAMP, amount INTEGER)",
    )
    mart(warehouse, *changes, **more)
    warehouse.fill("customers", customers)
    night(warehouse, 10, (1, "11", day(2), 1), (1, "11", day(4), 2), (1, "11", day(6), 4))
    night(warehouse, 11, (2, "22", day(7), 8), (9, "99", day(7), 16))


def night(warehouse, number, *sales):
    warehouse.fill("sales", sales)
    return warehouse.update(GROUP, day(number))


def act(warehouse, action, **arguments):
    request = Request(project=str(warehouse.folder), group=GROUP)
    with started(request, Settings(), {}, writes=False) as run:
        return action(run, **arguments)


def rebuilt(warehouse, *names, confirm=True):
    result = act(warehouse, rebuild, tables=list(names), confirm=confirm)
    assert result.failure is None
    return {table.table: table.change for table in result.tables}


def goes_on(warehouse):
    """The next load passes, adds its sale and nothing else, and leaves nothing for `verify`."""
    members = warehouse.bag("SELECT * FROM dim_customer")
    night(warehouse, 12, (1, "11", day(9), 32))
    assert warehouse.bag("SELECT * FROM dim_customer") == members
    assert warehouse.value("SELECT SUM(amount) FROM fact_sales") == 63
    assert act(warehouse, verify).faults == []
    assert not [name for name in warehouse.tables() if name.startswith("vaultflow_work")]


CORRECTED = [(1, "11", "Rome", day(1)), (1, "11", "Lima", day(3)), (1, "11", "Oslo", day(6))]
BEFORE = [(1, 1, "Rome"), (2, 1, "Rome"), (4, 1, "Olso"), (8, 2, "Bern"), (16, None, None)]
AFTER = [(1, 1, "Rome"), (2, 1, "Lima"), (4, 1, "Oslo"), (8, None, None), (16, None, None)]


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


class Killed(BaseException):
    pass


@pytest.mark.slow
@pytest.mark.parametrize("owner, step", [(Replacement, "_record"), (rebuilding, "after_rows")])
def test_a_stopped_rebuild_is_finished_by_the_next(warehouse_on, monkeypatch, owner, step):
    """On the engine whose DDL commits by itself: before the rows, and before the last DDL."""
    warehouse = warehouse_on("mariadb")
    two_nights(warehouse, {"surrogate": "source", "surrogate_field": "code"})
    mart(warehouse)
    before = warehouse.bag(STAR)

    def kill(*_):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, step, kill)
        rebuilt(warehouse, "dim_customer")
    assert warehouse.bag(STAR) == (before if owner is Replacement else bag(BEFORE))
    rebuilt(warehouse, "dim_customer")
    assert warehouse.rows(STAR) == BEFORE
    assert warehouse.value("SELECT MAX(customer_key) FROM fact_sales") == 3
    goes_on(warehouse)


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
def test_foreign_keys_stay(warehouse_on, engine):
    two_nights(warehouse := warehouse_on(engine), settings={"foreign_keys": True})
    warehouse.fill("customers", CORRECTED)
    rebuilt(warehouse, "dim_customer+")
    assert warehouse.rows(STAR) == AFTER
    with pytest.raises(Exception, match=r"(?i)foreign key"):
        warehouse.execute("INSERT INTO fact_sales (customer_key) VALUES (77)")


@pytest.mark.slow
def test_grants_policies_and_a_view_over_two_retyped_keys_stay(warehouse_on):
    two_nights(warehouse := warehouse_on("postgresql"))
    warehouse.execute(
        f"CREATE VIEW star AS {STAR}",
        "GRANT SELECT ON star, dim_customer TO PUBLIC",
        "ALTER TABLE dim_customer ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY no_bern ON dim_customer USING (city <> 'Bern')",
        "CREATE INDEX own_index ON fact_sales (customer_key)",
    )
    attached = """SELECT relname::text, relacl::text, relrowsecurity FROM pg_class
    WHERE relname IN ('star', 'dim_customer', 'own_index')
    UNION ALL SELECT polname, NULL, NULL FROM pg_policy"""
    before = warehouse.bag(attached)
    for customer in ({"surrogate": "source", "surrogate_field": "code"}, {}):
        mart(warehouse, customer)
        rebuilt(warehouse, "dim_customer")
    assert warehouse.rows("SELECT * FROM star ORDER BY amount") == BEFORE
    assert warehouse.bag(attached) == before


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
@pytest.mark.parametrize("engine", ["postgresql", "mariadb"])
def test_a_reader_sees_the_old_star_or_the_new_one(warehouse_on, monkeypatch, engine):
    two_nights(warehouse := warehouse_on(engine))
    warehouse.fill("customers", CORRECTED)
    seen, advance = [], Session.advance

    def read(session):
        seen.append(warehouse.rows(STAR))
        advance(session)

    monkeypatch.setattr(Session, "advance", read)
    rebuilt(warehouse, "dim_customer+")
    assert [rows for rows, _ in groupby(seen)] == [BEFORE, AFTER]


@pytest.mark.slow
def test_only_the_rebuilt_tables_stand_in_the_way_of_an_undo(duck):
    other = {"kind": "dimension", "source": "SELECT amount FROM sales", "natural_keys": "amount"}
    two_nights(duck, dim_amount=other)
    duck.fill("customers", CORRECTED)
    rebuilt(duck, "dim_customer")
    with pytest.raises(VaultflowError, match="fact_sales") as refusal:
        act(duck, undo, confirm=True)
    assert "dim_amount" not in str(refusal.value)
    night(duck, 12, (1, "11", day(9), 32))
    act(duck, undo, confirm=True)
    assert duck.rows(STAR) == AFTER


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["duckdb", "postgresql"])
def test_whichever_statement_is_the_last_the_star_is_whole(warehouse_on, monkeypatch, engine):
    """With a foreign key, for which DuckDB commits twice."""
    two_nights(warehouse := warehouse_on(engine), settings={"foreign_keys": True})
    warehouse.fill("customers", CORRECTED)
    commit, advance, left = Replacement.commit, Session.advance, []

    def counted(session):
        if left and not left.pop():
            raise Killed
        advance(session)

    def doomed(*arguments):
        left[:] = [False, *[True] * statements]
        commit(*arguments)
        left.clear()

    monkeypatch.setattr(Session, "advance", counted)
    monkeypatch.setattr(Replacement, "commit", doomed)
    for statements in count(1, 3):  # noqa: B007 - `doomed` reads it
        with suppress(Killed):
            rebuilt(warehouse, "dim_customer")
            break
        assert warehouse.rows(STAR) in (BEFORE, AFTER)
    assert statements > 10
    assert warehouse.rows(STAR) == AFTER
    assert warehouse.value("SELECT COUNT(*) FROM dim_customer") == 4
    goes_on(warehouse)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["duckdb", "postgresql", "mariadb"])
def test_a_column_gets_a_type_that_its_old_values_do_not_fit(warehouse_on, engine):
    def customer(x):
        source = f"SELECT id, code, city, since, {x} AS x FROM customers"
        return {"source": source, "attributes": {"city": "version", "x": "version"}}

    two_nights(warehouse := warehouse_on(engine), customer("CAST(since AS DATE)"))
    mart(warehouse, customer("id * 7"))
    warehouse.fill("customers", CORRECTED)
    rebuilt(warehouse, "dim_customer")
    assert warehouse.rows("SELECT x FROM dim_customer WHERE id = 1") == [(7,)] * 3
    assert warehouse.rows(STAR) == AFTER
    goes_on(warehouse)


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
def test_no_undo_brings_old_keys_back_to_a_fact_that_was_empty(duck):
    two_nights(duck, {}, {"write_mode": "replace", "merge_key": None, "allow_empty": True})
    night(duck, 12)
    duck.fill("customers", CORRECTED)
    rebuilt(duck, "dim_customer")
    with pytest.raises(VaultflowError, match="fact_sales"):
        act(duck, undo, confirm=True)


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
