"""What a fact does with rows that it may have seen before. A Hop fact without a mode grows."""

from datetime import date, datetime

import pytest
from dimensional.stars import MODEL, counts, dimension, fact, month, role

from support import gaps
from support.warehouse import bag, day
from vaultflow.core.run.results import RunFailed

STORED = [(1, "A", 10), (1, "A", 10), (2, "B", 5)]
SQL = "SELECT * FROM src_sales"
LACKING = (
    "(?s)no longer returns these stored rows.*vaultflow: replace.*merge key.*vaultflow: append"
)


class Shop:
    """Sales of (day of January, product, amount), and a type 2 dimension of the products."""

    def __init__(self, warehouse):
        self.warehouse, self.loads = warehouse, 0
        warehouse.execute(
            "CREATE TABLE src_sales (sold TIMESTAMP, product TEXT, amount INTEGER)",
            "CREATE TABLE src_product (product TEXT, price INTEGER, since TIMESTAMP)",
        )
        self.products(*((name, 1, 1) for name in "ABC"))
        self.model()

    def products(self, *rows):
        self.warehouse.fill("src_product", [(name, price, day(n)) for name, price, n in rows])

    def model(self, mode=None, sql=SQL, *, dated=True, **elements):
        roles = [role("d_product", "product_key")]
        roles += [role("d_day", "day_key", "sold", truncateToDateKey=True)] * dated
        sql = f"-- vaultflow: {mode}\n{sql}" if mode else sql
        self.warehouse.model(
            MODEL,
            fact(
                "f_sales", roles, ["amount"], sql, **{"dimensionLookupDateField": "sold"} | elements
            ),
            dimension("d_day", ["day_key"], "SELECT 20240101 AS day_key"),
            dimension(
                "d_product",
                ["product"],
                attributes={"price": "TYPE2"},
                effectiveDateSourceField="since",
            ),
        )

    def deliver(self, rows):
        dated = [(day(n) if isinstance(n, int) else n, *rest) for n, *rest in rows]
        self.warehouse.fill("src_sales", dated)

    def load(self, rows):
        self.deliver(rows)
        self.loads += 1
        return counts(self.warehouse.update(MODEL, month(self.loads + 1)), "f_sales")

    def refuses(self, rows, match=LACKING):
        before = self.warehouse.bag("SELECT * FROM f_sales")
        self.deliver(rows)
        result = self.warehouse.refused(MODEL, match=match)
        assert self.warehouse.bag("SELECT * FROM f_sales") == before
        return str(RunFailed(result))

    def sales(self, columns="day_key - 20240100, product, amount"):
        return self.warehouse.bag(
            f"SELECT {columns} FROM f_sales JOIN d_product ON dim_key = product_key"
        )


@pytest.fixture
def shop(warehouse):
    return Shop(warehouse)


@pytest.mark.parametrize("mode", [None, "grow"])
def test_grow_stores_each_sale_once(shop, mode):
    shop.model(mode)
    shop.load(STORED)
    batch = [*STORED, (3, "A", 7), (1, "A", 10)]
    assert shop.load(batch) == {"read": 5, "inserted": 2, "already stored": 3}
    assert shop.load(batch) == {"read": 5, "already stored": 5}
    assert shop.sales() == bag(batch)


def test_grow_refuses_a_batch_that_lacks_a_stored_row_and_shows_only_that(shop):
    shop.load(STORED)
    said = shop.refuses([*STORED[:2], (2, "B", 6)], "(?s)amount = 5.*merge key: .day_key.")
    assert "amount = 10" not in said
    shop.refuses([(2, "C", 7)])  # Only new rows.
    shop.refuses(STORED[1:])  # One of two equal sales.
    shop.refuses([*STORED[:2], (3, "B", 5)])  # A corrected date.
    shop.refuses([*STORED[:2], (2, "C", 5)])  # An equal sale of another product.
    shop.refuses([])
    shop.model("grow, allow_empty")
    assert shop.load([]) == {"read": 0}
    assert shop.sales() == bag(STORED)


def test_late_members_are_repaired_one_for_one(shop):
    batch = [(1, "X", 10), (1, "Y", 10), (1, "Y", 10), (1, "Z", 10)]
    assert shop.load(batch)["unknown"] == 4
    shop.products(("X", 1, 9), ("Y", 1, 9))
    assert shop.load([*batch, (1, "X", 10)]) == {
        "read": 5,
        "inserted": 1,
        "updated": 3,
        "already stored": 1,
        "unknown": 1,
    }
    assert shop.sales("product") == bag([*"XXYY", [None]])


def test_grow_never_empties_a_column_that_the_model_lacks(shop):
    batch = [(1, "A", 10), (1, "X", 10), (2, "Y", 5)]
    shop.load(batch)
    shop.warehouse.execute(
        "ALTER TABLE f_sales ADD note TEXT", "UPDATE f_sales SET note = 'mine' WHERE amount = 10"
    )
    shop.products(("Y", 1, 9))
    assert shop.load(batch)["updated"] == 1
    assert shop.sales("product, note") == bag([("A", "mine"), (None, "mine"), ("Y", None)])
    shop.products(("X", 1, 9))
    shop.refuses(batch, "(?s)would lose their values.*note = mine")


def test_part_of_a_day_with_a_late_member_is_refused_and_not_doubled(shop):
    shop.load([(1, "X", 10), (1, "A", 3)])
    shop.products(("X", 1, 1))
    shop.refuses([(1, "X", 10)])


def test_a_row_moves_to_the_version_of_its_lookup_date(shop):
    shop.load(STORED)
    shop.products(("B", 2, 2), ("A", 2, 2))
    assert "inserted" not in shop.load(STORED)
    assert shop.sales("price") == bag([[1], [1], [2]])


def test_without_a_lookup_date_a_row_keeps_the_version_that_it_was_loaded_with(shop):
    shop.model(dimensionLookupDateField=None)
    shop.load(STORED)
    shop.products(("B", 2, 2), ("A", 2, 2))
    batch = [*STORED, (1, "A", 10)]
    assert shop.load(batch) == {"read": 4, "inserted": 1, "already stored": 3}
    shop.products(("A", 3, 3))
    shop.model(
        sql="SELECT *, product AS code FROM src_sales",
        degenerates=["code"],
        dimensionLookupDateField=None,
    )
    shop.load([*batch, (1, "A", 10)])
    assert shop.sales("code, price") == bag([("A", 1), ("A", 1), ("A", 2), ("A", 3), ("B", 1)])
    first_of_b = shop.warehouse.value("SELECT product_key FROM f_sales WHERE code = 'B'")
    shop.refuses([(1, "A", 10)] * 4, f"product_key = {first_of_b}, .*amount = 5")


def test_a_restated_snapshot_keeps_its_versions(shop):
    shop.model(
        kind="PERIODIC_SNAPSHOT_FACT", snapshotDateField="sold", dimensionLookupDateField=None
    )
    shop.load([(1, "A", 1), (1, "B", 2)])
    shop.products(("A", 2, 2), ("B", 2, 2))
    shop.load([(1, "A", 5), (1, "B", 2), (2, "A", 3)])
    assert shop.sales("product, amount, price") == bag([("A", 5, 1), ("B", 2, 1), ("A", 3, 2)])


def test_a_column_added_since_is_filled_but_a_real_null_is_not(shop):
    shop.load(STORED)
    shop.model(sql="SELECT *, NULLIF(product, 'B') AS code FROM src_sales", degenerates=["code"])
    assert shop.load(STORED)["updated"] == 2
    assert shop.sales("code") == bag(["A", "A", [None]])
    shop.model(sql="SELECT *, product AS code FROM src_sales", degenerates=["code"])
    shop.refuses(STORED)


def test_a_day_that_is_added_doubles_nothing(shop):
    shop.model(dated=False)
    shop.load([*STORED, (None, "C", 1)])
    shop.model()
    assert shop.load([*STORED, (None, "C", 1)])["updated"] == 3
    shop.refuses([*STORED, (3, "C", 1)])
    assert shop.sales() == bag([*STORED, (None, "C", 1)])


def test_a_fact_of_hops_is_continued_and_its_reruns_need_a_replace(shop):
    shop.warehouse.execute(
        "CREATE TABLE f_sales (product_key INTEGER, day_key INTEGER, amount DOUBLE PRECISION)"
    )
    shop.warehouse.update(MODEL, month(1), selected_table_names=["d_product"])
    # Hop's lookups missed on its first run.
    by_hop = [(key, 20240100 + n, amount) for key, n, amount in [(0, 1, 10), (0, 1, 10), (2, 2, 5)]]
    shop.warehouse.fill("f_sales", by_hop)
    batch = [*STORED, (3, "A", 7)]
    assert shop.load(batch) == {"read": 4, "inserted": 1, "updated": 2, "already stored": 1}
    assert shop.sales() == bag(batch)
    shop.warehouse.fill("f_sales", by_hop * 2)
    shop.refuses(batch, "reruns in Hop")
    shop.model("replace")
    shop.load(batch)
    assert shop.sales() == bag(batch)


@pytest.mark.parametrize(
    "elements",
    [
        {"kind": "PERIODIC_SNAPSHOT_FACT", "snapshotDateField": "sold"},
        {"kind": "AGGREGATE_FACT", "baseFactTableName": "f_sales"},
    ],
)
def test_snapshots_and_aggregates_restate_their_measures(shop, elements):
    shop.model(**elements)
    shop.load([(1, "A", 1), (2, "A", 2), (2, "B", 3)])
    assert shop.load([(1, "A", 1), (2, "A", 2), (2, "B", 4), (3, "A", 5)])["updated"] == 1
    assert shop.sales() == bag([(1, "A", 1), (2, "A", 2), (2, "B", 4), (3, "A", 5)])
    shop.refuses([(2, "B", 9)])


def test_replace_mirrors_the_source_but_not_an_empty_one(shop):
    shop.model("replace")
    shop.load(STORED)
    assert shop.load(STORED) == {"read": 3, "already stored": 3}
    shop.load([*STORED[:2], (2, "B", 6)])
    assert shop.sales() == bag([*STORED[:2], (2, "B", 6)])
    shop.refuses([], "source is empty")
    shop.warehouse.options(tables={"f_sales": {"allow_empty": True}})
    assert shop.load([])["deleted"] == 3


def test_merge_replaces_the_days_that_the_batch_names(shop):
    shop.model("append")
    shop.warehouse.options(tables={"f_sales": {"write_mode": "merge", "key": ["DAY_KEY"]}})
    shop.load([*STORED, (None, "A", 1), (3, "C", 3)])
    batch = [(1, "C", 4), (None, "B", 2), (4, "A", 1)]
    assert shop.load(batch) == {"read": 3, "deleted": 3, "inserted": 3}
    assert shop.load(batch) == {"read": 3, "already stored": 3}
    assert shop.sales() == bag([*batch, (2, "B", 5), (3, "C", 3)])


def test_merge_on_a_looked_up_key_finds_late_members_and_other_versions(shop):
    shop.model("merge key: [day_key, product_key]")
    shop.load([(2, "A", 1), (2, "X", 2), (2, "Y", 3), (2, "B", 4)])
    shop.products(("A", 2, 2), ("X", 1, 1))
    shop.load([(2, "A", 7), (2, "X", 2)])
    assert shop.sales() == bag([(2, "A", 7), (2, "X", 2), (2, None, 3), (2, "B", 4)])


def test_merge_never_takes_one_missing_member_for_another(shop):
    shop.model("merge key: [day_key, product_key]")
    shop.load([(2, "X", 2)])
    shop.refuses([(2, "Y", 3)], "may be another's")
    shop.load([(2, "X", 2), (2, "Y", 3)])
    assert shop.sales() == bag([(2, None, 2), (2, None, 3)])


@gaps.APPEND
def test_append_inserts_everything_but_a_retry(shop):
    shop.model("append")
    shop.load([(1, "X", 10)])
    shop.products(("X", 1, 1))
    assert shop.load([(1, "X", 10)]) == {"read": 1, "already stored": 1}
    shop.load([(1, "A", 10), (1, "X", 10)])
    shop.load([])
    assert "inserted" not in shop.load([(1, "X", 10), (1, "A", 10)])
    assert shop.sales() == bag([(1, None, 10), (1, "A", 10), (1, "X", 10)])


@pytest.mark.parametrize("comparison", [">", ">="])
@pytest.mark.parametrize(
    "mode", [None, "replace", "merge key: day_key", pytest.param("append", marks=gaps.APPEND)]
)
def test_an_incremental_load_neither_skips_nor_repeats_nor_deletes(shop, mode, comparison):
    strategy = {"strategy": "INCREMENTAL", "baseline_column": "sold", "value_binding": "BOTH"}
    sql = f"{SQL} WHERE sold {comparison} {{DmLoadFrom}} AND sold < '${{DM_LOAD_TO}}'"
    shop.model(mode, sql, degenerates=["sold"], load_strategy=strategy)
    rows = [(datetime(2024, 1, 1, 10), "A", 1), (datetime(2024, 1, 1, 12, 0, 0, 500), "A", 2)]
    shop.load(rows)
    rows.append((datetime(2024, 1, 1, 13), "A", 3))
    assert shop.load(rows)["read"] == len(comparison)
    assert "inserted" not in shop.load(rows)
    assert shop.sales("sold, product, amount") == bag(rows)


def test_an_incremental_load_refuses_what_it_cannot_place(shop):
    strategy = {"strategy": "INCREMENTAL", "baseline_column": "sold"}
    shop.model("replace", degenerates=["sold"], load_strategy=strategy)
    shop.load([(None, "A", 1)])
    shop.refuses(STORED, "none has a baseline")
    shop.warehouse.execute(f"UPDATE f_sales SET sold = '{date(2024, 1, 2)}'")
    shop.refuses(STORED, "the source returns others")
