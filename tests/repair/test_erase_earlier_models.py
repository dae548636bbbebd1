"""An erasure after a change of the model, whose lineage says nothing of the older rows."""

import json

import pytest

from support.personal import (
    MART,
    PEOPLE,
    PEOPLE_VAULT,
    VAULT,
    act,
    erased,
    load,
    open_shop,
    tables_with,
)
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.repair.rebuild.rebuilding import rebuild
from vaultflow.core.repair.undo.undoing import undo

DIMENSION = """tables:
  dim_person:
    {kind: dimension, source: {record: people}, natural_keys: person, attributes: [name],
     surrogate: generated}
"""


def with_sql_table(warehouse, columns, materialization="table"):
    query = f"SELECT {columns} FROM {{{{ ref('sat_person') }}}}"
    tables = {"s": {"materialization": materialization, "sql": query}}
    warehouse.write("models/shop.bv.yaml", json.dumps({"vault": "shop.dv.yaml", "tables": tables}))


@pytest.mark.parametrize(
    ("before", "after", "materialization"),
    [
        ("person_hk, name AS label", "person_hk, tier AS label", "table"),
        pytest.param("name", "person_hk, name", "table", marks=pytest.mark.slow),
        pytest.param("person_hk, name", "tier", "view", marks=pytest.mark.slow),
    ],
)
def test_undo_keeps_no_rows_of_an_earlier_model(duck, before, after, materialization):
    open_shop(duck, dv=PEOPLE_VAULT)
    with_sql_table(duck, before)
    load(duck, 1, "p1,Secret,gold\n")
    with_sql_table(duck, after)
    assert "s" in {own.place for own in erased(duck, "p1", confirm=False).unreached}
    load(duck, 2, "p1,Secret,gold\n")
    if materialization == "view":
        duck.execute("DROP TABLE s")
        with_sql_table(duck, after, materialization)
        load(duck, 3, "p1,Secret,gold\n")
    changes = [own.change for own in erased(duck, "p1").tables if own.table == "s"]
    assert "2024-01-02 00:00:00 can no longer be undone" in changes[0]
    assert tables_with(duck, "secret") == set()
    first = duck.value("SELECT run_id FROM vaultflow_loads ORDER BY load_date LIMIT 1")
    with pytest.raises(VaultflowError, match="s: nothing is kept of its load"):
        act(duck, undo, to=first, confirm=True)


@pytest.mark.slow
def test_rows_that_undo_kept_under_an_earlier_model_of_a_column_go(warehouse_on):
    warehouse = warehouse_on("postgresql")
    open_shop(warehouse, dv=PEOPLE_VAULT, dm=DIMENSION)
    load(warehouse, 1, "p1,Secret Ann,gold\n")
    load(warehouse, 2, "p1,Secret Anne,gold\n")
    warehouse.execute("ALTER TABLE dim_person RENAME name TO label")
    warehouse.write("models/shop.dm.yaml", DIMENSION.replace("[name]", "{label: {field: name}}"))
    erased(warehouse, "p1")
    assert tables_with(warehouse, "secret") == set()


@pytest.mark.slow
def test_a_field_of_a_reject_from_an_earlier_model_is_listed(duck):
    open_shop(duck, dv=PEOPLE_VAULT)
    load(duck, 1, "p1,Secret,gold\np1,Secret,\n")
    duck.execute("ALTER TABLE sat_person RENAME name TO label")
    duck.write("feeds/people.yaml", PEOPLE.replace("name", "label"))
    assert "vaultflow_rejects: name" in {own.place for own in erased(duck, "p1").unreached}
    assert "vaultflow_rejects: name" not in {own.place for own in erased(duck, "p2").unreached}


@pytest.mark.slow
def test_no_fact_row_with_a_key_of_an_earlier_model_outlasts_a_rebuild(warehouse):
    open_shop(warehouse, dv=VAULT, dm=DIMENSION + "  fact_sale:" + MART.partition("fact_sale:")[2])
    load(warehouse, 1, "p1,Ann,gold\n")
    load(warehouse, 2, "p1,Ann,gold\n", "1,p1,Secret gate,11\n")
    warehouse.write("people.csv", "person,name,tier\np2,Bob,gold\n")
    assert act(warehouse, rebuild, tables=["dim_person"], confirm=True).failure is None
    erased(warehouse, "p1")
    # The fact's own row now has the unknown member, which the erasure lists.
    assert tables_with(warehouse, "secret") == {"fact_sale"}
