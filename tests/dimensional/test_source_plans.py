"""A wrong estimate must not make a user's query quadratic."""

from dimensional.stars import MODEL, dimension


def test_postgresql_joins_a_sources_tables_as_whole_sets(warehouse_on):
    warehouse = warehouse_on("postgresql")
    sql = "SELECT 1 AS id, current_setting('enable_nestloop') AS loops"
    warehouse.model(MODEL, dimension("dim", ["id"], sql, attributes={"loops": "TYPE2"}))
    warehouse.update(MODEL)
    assert warehouse.rows("SELECT loops FROM dim WHERE id = 1") == [("off",)]
