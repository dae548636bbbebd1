from datetime import date
from decimal import Decimal

import pytest
from dimensional.stars import MODEL, alias, columns, counts, dimension, fact, month, role, said

from support.warehouse import bag

VERSIONED = {"attributes": {"price": "TYPE2"}, "effectiveDateSourceField": "since"}
COPIED = {"surrogateKeyStrategy": "USE_SOURCE_FIELD", "surrogateKeyField": "product_hk"}


@pytest.fixture
def shop(warehouse):
    warehouse.execute(
        "CREATE TABLE src_product (product TEXT, product_hk TEXT, price INTEGER, since TIMESTAMP)",
        "CREATE TABLE src_sales (product TEXT, sold DATE, amount DECIMAL(9,2))",
    )
    warehouse.fill("src_product", [("P1", "h1", 1, month(1)), ("P1", "h1", 2, month(2))])
    sales = [("P1", date(2024, 1, 31), 1), ("P1", date(2024, 2, 1), 2), ("P9", date(2024, 2, 1), 3)]
    warehouse.fill("src_sales", sales)
    return warehouse


def sales(*roles, sql=None, **elements):
    roles = roles or [role("d_product", "product_key")]
    return fact("f_sales", roles, ["amount"], sql, dimensionLookupDateField="sold", **elements)


def keys(warehouse, column="product_key"):
    return [key for (key,) in warehouse.rows(f"SELECT {column} FROM f_sales ORDER BY amount")]


def test_a_fact_finds_its_version(shop):
    shop.execute(
        "INSERT INTO src_sales VALUES ('P1', '1800-01-01', 4), ('P1', NULL, 5), (NULL, NULL, 6)"
    )
    shop.model(MODEL, sales(), dimension("d_product", ["product"], **VERSIONED))
    result = shop.update(MODEL, settings={"parallel_pipeline_copies": 3})
    assert keys(shop) == [1, 2, 0, 1, 2, 0]
    assert counts(result, "f_sales") == {"read": 6, "inserted": 6, "unknown": 2}
    assert shop.value("SELECT COUNT(*) FROM f_sales JOIN d_product ON dim_key = product_key") == 6


def test_overlapping_versions_double_no_fact(shop):
    shop.model(MODEL, sales(), dimension("d_product", ["product"], **VERSIONED))
    shop.update(MODEL, selected_table_names=["d_product"])
    shop.execute("UPDATE d_product SET date_to = '9999-12-31 23:59:59'")
    shop.update(MODEL, selected_table_names=["f_sales"])
    assert keys(shop) == [1, 2, 0]


@pytest.mark.parametrize("end", ["2199-12-31", "0001-01-01"])
def test_an_open_end_of_another_spelling_is_still_open(shop, end):
    shop.execute("INSERT INTO src_sales VALUES ('P1', NULL, 4)")
    shop.model(MODEL, sales(), dimension("d_product", ["product"], **VERSIONED))
    shop.update(MODEL, selected_table_names=["d_product"])
    shop.execute(f"UPDATE d_product SET date_to = '{end}' WHERE version = 2")
    shop.update(MODEL)
    assert keys(shop) == [1, 2, 0, 2]
    assert shop.bag("SELECT dim_key, is_current FROM d_product WHERE price > 0") == bag(
        [(1, False), (2, True)]
    )


def test_a_member_that_is_stored_twice_fails_the_fact(shop):
    shop.model(MODEL, sales(), dimension("d_product", ["product"]))
    shop.update(MODEL, selected_table_names=["d_product"])
    shop.execute("INSERT INTO d_product SELECT * FROM d_product")
    shop.refused(MODEL, match="holds the member 'P1' twice")


def test_a_failed_dimension_skips_its_facts(shop):
    shop.execute("UPDATE src_product SET since = NULL")
    shop.model(MODEL, sales(), dimension("d_product", ["product"], **VERSIONED))
    states = {t.name: t.state for t in shop.refused(MODEL, match="NULL").models[0].tables}
    assert states == {"d_product": "failed", "f_sales": "skipped"}


def test_keys_are_looked_up_or_copied(shop):
    roles = [
        role("d_product", "looked_up"),
        role("d_product", "copied", "product_hk"),
        role("d_product", "skipped", "other", skipDimensionLookup=True),
        role("d_product", "falls_back"),
        role("d_product", "product"),
        role("d_plain", "plain"),
        role("d_day", "day", "sold", truncateToDateKey=True),
    ]
    sql = "SELECT *, 'c' AS product_hk, 's' AS other, 'f' AS falls_back FROM src_sales"
    shop.model(
        MODEL,
        sales(*roles, sql=sql),
        dimension("d_product", ["product"], **VERSIONED, **COPIED),
        dimension("d_plain", ["product"], "SELECT product FROM src_product"),
        dimension("d_day", ["day"], "SELECT 19990101 AS day"),
    )
    assert "'product' of fact 'f_sales' stores the natural" in said(shop.check(MODEL), errors=False)
    shop.update(MODEL)
    assert shop.rows("SELECT * FROM f_sales ORDER BY amount") == [
        ("h1", "c", "s", "h1", "P1", "P1", 20240131, 1),
        ("h1", "c", "s", "h1", "P1", "P1", 20240201, 2),
        ("?", "c", "s", "f", "P9", None, 20240201, 3),
    ]


def test_a_natural_key_named_like_the_foreign_key_is_no_fallback(shop):
    sql = "SELECT product AS item, sold, amount FROM src_sales"
    products = dimension("d_product", ["product"], **COPIED)
    shop.model(MODEL, sales(role("d_product", "item", "item"), sql=sql), products)
    shop.update(MODEL)
    assert keys(shop, "item") == ["h1", "h1", "?"]


def test_a_composite_key_is_looked_up_under_its_own_names(shop):
    shop.execute("INSERT INTO src_product VALUES ('P9', NULL, NULL, NULL)")
    sql = "SELECT *, NULLIF(CAST(amount AS BIGINT), 3) AS price FROM src_sales"
    products = dimension("d_product", ["product", "price"], surrogateKeyStrategy="AUTO_INCREMENT")
    shop.model(MODEL, sales(sql=sql), products)
    for _ in range(2):
        shop.update(MODEL)
        assert keys(shop) == [1, 2, 3]


def test_a_dimension_of_another_file_is_read_with_that_files_settings(shop):
    config = {"dimKeyField": "sk", "dateFromField": "x_from", "openEndSentinel": "2999-01-01"}
    shop.model("shared/dims.hdm", dimension("d_product", ["product"], **VERSIONED), config=config)
    conformed = {"conformed_dimension": {"logicalName": "Item", "dimensionTableName": "sold_item"}}
    shop.model(
        MODEL,
        sales(role("Item", "product_key")),
        alias("sold_item", "d_product", "shared/dims.hdm"),
        conformed_dimensions=conformed,
    )
    shop.refused(MODEL, match="Load dims.hdm first")
    shop.group("wrong", MODEL, "shared/dims.hdm")
    shop.refused("wrong", match="List dims.hdm before star.hdm")
    shop.group("marts", "shared/dims.hdm", MODEL)
    shop.update("marts")
    assert keys(shop) == [1, 2, 0]
    assert "sold_item" not in shop.tables()


def test_a_lookup_into_another_database_is_refused(shop):
    products = dimension("d_product", ["product"], sourceConnection="Vault")
    shop.model("dims.hdm", products, config={"targetDatabase": "CRM"})
    shop.update("dims.hdm")
    shop.model(MODEL, sales(), alias("d_product", "d_product", "dims.hdm"))
    shop.refused(MODEL, match="in another database, on 'CRM'")


def test_sources_may_be_on_any_connection_or_in_the_catalog(warehouse):
    warehouse.feed("products", ["product", "price:Integer"], [("P1", 1)], on="CRM")
    warehouse.execute(
        "CREATE TABLE src_sales AS SELECT 'P1' AS product, DATE '2024-01-01' AS sold, "
        "CAST(0.1 AS DECIMAL(9,2)) AS amount, [1] AS unused",
        on="CRM",
    )
    record = {"sourceType": "RECORD_DEFINITION", "sourceRecordName": "products"}
    warehouse.model(
        MODEL,
        sales(sql="-- sales\nSELECT s.* FROM src_sales s; -- all of them"),
        dimension("d_product", ["product"], attributes={"price": "TYPE2"}, **record),
        config={"sourceDatabase": "CRM"},
    )
    warehouse.update(MODEL)
    assert warehouse.rows("SELECT * FROM f_sales") == [(1, Decimal("0.1"))]


def test_two_source_columns_of_one_name_must_agree(shop):
    def model(again):
        sql = f"SELECT s.*, {again} AS product FROM src_sales s"
        shop.model(MODEL, sales(sql=sql), dimension("d_product", ["product"]))

    model("'P9'")
    shop.refused(MODEL, match="column 'product', and its query has two of that name")
    model("s.product")
    shop.update(MODEL)
    assert keys(shop) == ["P1", "P1", None]


def test_awkward_names_load(warehouse):
    sql = """SELECT 'a' AS "order", 1 AS "Net Weight", 'x' AS "größe" """
    long = "d_" + "x" * 60
    own = {"größe": "TYPE3_PREVIOUS", "Net Weight": "TYPE2"}
    dimensions = [dimension(long + end, ["order"], sql, attributes=own) for end in "ab"]
    roles = [role(long + "a", "select"), role(long + "b", "A key")]
    facts = [
        fact(name, roles, ["Net Weight"], f"{mode}\n{sql}", degenerates=["größe"])
        for name, mode in [(long + "f", ""), (long + "g", "-- vaultflow: merge key: [A key]")]
    ]
    warehouse.model(MODEL, *dimensions, *facts, config={"generateForeignKeys": warehouse.has_keys})
    for _ in range(2):
        warehouse.update(MODEL)
    for end in "fg":
        assert warehouse.bag(f"SELECT * FROM {long}{end}") == bag([(1, 1, "x", 1)])
    names = ["select", "A key", "größe", "Net Weight"]
    folded = [name.lower() for name in names] if warehouse.engine == "trino" else names
    assert list(columns(warehouse, long + "f")) == folded
