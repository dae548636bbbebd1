"""A rebuild keeps the star whole for readers, and what is attached to it, also if it stops."""

from contextlib import suppress
from itertools import count, groupby

import pytest

from support.sales_star import AFTER, BEFORE, CORRECTED, STAR, goes_on, mart, rebuilt, two_nights
from support.warehouse import bag
from vaultflow.core.engines.session import Session
from vaultflow.core.repair.rebuild import rebuilding
from vaultflow.core.repair.rebuild.swap import Replacement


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
