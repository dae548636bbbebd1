"""A wrong estimate must not make a user's query quadratic."""

import pytest
from dimensional.stars import MODEL, dimension

from vaultflow.core.engines.postgres.dialect import PostgresDialect
from vaultflow.core.model.types import DATE, TIMESTAMP
from vaultflow.core.sql.trees import col


@pytest.mark.parametrize(
    ("source", "key", "matches"), [(DATE, TIMESTAMP, 2), (TIMESTAMP, DATE, 1), (DATE, DATE, 2)]
)
def test_postgresql_hashes_a_lookup_by_another_type_of_time(warehouse_on, source, key, matches):
    warehouse, dialect = warehouse_on("postgresql"), PostgresDialect()
    warehouse.execute(f"CREATE TABLE f (t {source})", f"CREATE TABLE d (t {key})")
    warehouse.fill("f", [("2024-01-01 00:00",), ("2024-01-01 09:00",)])
    warehouse.fill("d", [("2024-01-01",)])
    value = dialect.render(dialect.matched(col("t", "f"), source, key))
    query = f"SELECT COUNT(*) FROM f JOIN d ON {value} = d.t"
    with warehouse.cursor() as cursor:
        cursor.execute("SET enable_nestloop = off; SET enable_mergejoin = off")
        assert "Hash Join" in str(cursor.execute(f"EXPLAIN {query}").fetchall())
    assert warehouse.value(query) == matches


def test_postgresql_joins_a_sources_tables_as_whole_sets(warehouse_on):
    warehouse = warehouse_on("postgresql")
    sql = "SELECT 1 AS id, current_setting('enable_nestloop') AS loops"
    warehouse.model(MODEL, dimension("dim", ["id"], sql, attributes={"loops": "TYPE2"}))
    warehouse.update(MODEL)
    assert warehouse.rows("SELECT loops FROM dim WHERE id = 1") == [("off",)]
