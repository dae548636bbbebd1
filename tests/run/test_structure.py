"""DDL creates, adds and widens, and never loses a value."""

import re
from decimal import Decimal

import pytest

from support import gaps
from support.hop import hub, satellite
from support.warehouse import bag, day

GUARDED = {"fail_if_ddl_needed": True}


def shop(warehouse, attributes, rows=(), fields=None, **config):
    warehouse.feed("f", ["id:String:9", *(fields or attributes)], rows)
    tables = hub("hub_c", ["id:String:9"], ["f"]), satellite("sat", "hub_c", "f", attributes)
    warehouse.model("v.hdv", *tables, config=config)


def test_a_new_attribute_versions_only_the_keys_that_have_a_value(warehouse):
    shop(warehouse, ["tier"], [("C1", "gold"), ("C2", "iron")])
    warehouse.update("v.hdv", day(1))
    shop(warehouse, ["tier", "region"], [("C1", "gold", "EU"), ("C2", "iron", None)])
    (plan,) = warehouse.plan("v.hdv")
    assert plan.ddl_needed
    (added,) = plan.ddl
    assert re.search(r" ADD COLUMN .region. (TEXT$|LONGTEXT |VARCHAR$)", added)
    warehouse.refused("v.hdv", day(2), settings=GUARDED, match="ADD COLUMN .region.")
    warehouse.update("v.hdv", day(2))
    expected = [("gold", None, day(1)), ("iron", None, day(1)), ("gold", "EU", day(2))]
    assert warehouse.bag("SELECT tier, region, load_date FROM sat") == bag(expected)


def test_a_column_that_left_the_source_is_not_read_as_null(warehouse):
    shop(warehouse, ["tier"], [("C1", "gold")])
    warehouse.execute("ALTER TABLE f DROP COLUMN tier")
    warehouse.refused("v.hdv", match="tier")
    assert warehouse.tables() == {"f"}


def test_a_column_that_left_the_model_keeps_its_values(warehouse):
    shop(warehouse, ["tier", "old:String:50"], [("C1", "gold", "kept")])
    warehouse.update("v.hdv", day(1))
    shop(warehouse, ["tier"], [("C1", "iron")])
    assert "lacks: old" in warehouse.update("v.hdv", day(2), GUARDED).findings[0].problem
    assert warehouse.bag("SELECT tier, old FROM sat") == bag([("gold", "kept"), ("iron", None)])


@gaps.INDEXES
def test_widening_works_under_views_and_indexes_and_narrowing_never_happens(warehouse):
    narrow = ["name:String:4", "n:Integer:4", "price:BigNumber:5:2"]
    shop(warehouse, narrow, [("C1", "Four", 9999, Decimal("1234.56"))])
    warehouse.update("v.hdv", day(1))
    warehouse.execute(
        "CREATE VIEW lower_view AS SELECT name, n, price FROM sat",
        "CREATE VIEW upper_view AS SELECT * FROM lower_view",
        "CREATE INDEX mine ON sat (n)",
    )
    if warehouse.engine == "postgresql":
        warehouse.execute(
            "GRANT SELECT ON upper_view TO PUBLIC", "COMMENT ON VIEW upper_view IS 'x'"
        )
    wide = ("C1", "Longer now", 2**40, Decimal("1.2345"))
    shop(warehouse, ["name:String:20", "n:Integer:15", "price:BigNumber:2:4"], [wide])
    warehouse.update("v.hdv", day(2))
    shop(warehouse, narrow)
    warehouse.update("v.hdv", day(3), GUARDED)
    expected = [("Four", 9999, Decimal("1234.56")), wide[1:]]
    assert warehouse.bag("SELECT * FROM upper_view") == bag(expected)
    warehouse.execute("DROP INDEX mine" + " ON sat" * (warehouse.engine == "mariadb"))
    if warehouse.engine == "postgresql":
        kept = """SELECT has_table_privilege('public', 'upper_view', 'SELECT'),
            obj_description('upper_view'::regclass)"""
        assert warehouse.rows(kept) == [(True, "x")]


@gaps.CONVERSIONS
def test_another_family_is_refused_unless_allowed_and_exact(warehouse):
    shop(warehouse, ["code"], [("C1", "7"), ("C2", "7.5")])
    warehouse.update("v.hdv", day(1))
    shop(warehouse, ["code:Integer"])
    warehouse.refused("v.hdv", match="allow_type_changes")
    warehouse.refused("v.hdv", settings={"allow_type_changes": True}, match="holds '7.5'")
    warehouse.execute("UPDATE sat SET code = '8' WHERE code = '7.5'")
    warehouse.update("v.hdv", settings={"allow_type_changes": True})
    assert warehouse.bag("SELECT code FROM sat") == bag([(7,), (8,)])


def test_tables_of_hops_making_need_no_ddl_and_lose_nothing_in_silence(warehouse):
    warehouse.execute(
        'CREATE TABLE hub_c (c_hk VARCHAR(32), id VARCHAR(9), "RECORD_SOURCE" VARCHAR(100), '
        '"LOAD_DATE" TIMESTAMP)',
        'CREATE TABLE sat ("LOAD_DATE" TIMESTAMP, c_hk VARCHAR(32), n DOUBLE PRECISION, '
        'weight INTEGER, ok CHAR(1), price NUMERIC(11,2), "RECORD_SOURCE" VARCHAR(100))',
    )
    attributes = ["n:Integer", "weight:Number:9", "ok:Boolean", "price:Number:9:2"]
    shop(warehouse, attributes, [("C1", 5, 2.0, True, 0.1 + 0.2)])
    warehouse.update("v.hdv", day(1), GUARDED)
    assert warehouse.update("v.hdv", day(2), GUARDED).table("sat").written == 0
    assert warehouse.rows("SELECT n, weight, ok, price FROM sat") == [(5, 2, "Y", Decimal("0.30"))]
    warehouse.fill("f", [("C1", 5, 2.4, True, 0.3)])
    warehouse.refused("v.hdv", day(3), match="field 'weight' of feed 'f' holds '2.4'")


@pytest.mark.parametrize(
    ("column", "field", "value"),
    [
        ("x:Number:9:2", "x:Number", 1.234),
        ("x:BigNumber:9:2", "x:BigNumber", Decimal("1.234")),
        ("x:Integer", "x", "1.5"),
        ("x:Boolean", "x", "maybe"),
        ("x:Timestamp", "x", "03/04/2025"),
    ],
)
def test_a_value_that_would_change_fails_the_table(warehouse, column, field, value):
    shop(warehouse, [column], [("C1", value)], fields=[field])
    warehouse.refused("v.hdv", match=f"field 'x' of feed 'f' holds '{value}")
    assert warehouse.rows("SELECT x FROM sat") == []


def test_text_is_never_cut_not_even_by_its_blanks(warehouse_on):
    warehouse = warehouse_on("postgresql")
    shop(warehouse, ["x:String:3"], [("C1", "abc ")])
    warehouse.refused("v.hdv", match=r"holds 'abc ', which does not fit .*\(3\)")


@gaps.CHAR
def test_a_type_mapping_decides_new_columns(warehouse):
    shop(warehouse, ["flag:String:1", "n:Integer:4"], [("C1", " ", 1)])
    rules = [
        {"matchHopType": "Str", "matchMaxLength": "1", "targetSqlType": "CHAR({length})"},
        {"matchFieldNamePattern": "N", "targetSqlType": "NUMERIC({length},{precision})"},
        {"matchFieldNamePattern": "n", "targetSqlType": "${WHOLE}"},
    ]
    warehouse.metadata("target-type-mapping", "m", targetDatabase="vault", rule=rules)
    variables = {"WHOLE": "BIGINT"}
    (plan,) = warehouse.plan("v.hdv", variables=variables)
    assert re.search(r"flag. CHAR\(1\).*,\n  .n. BIGINT", plan.ddl[1])
    warehouse.update("v.hdv", day(1), variables=variables)
    assert warehouse.update("v.hdv", day(2), GUARDED, variables=variables).counts == {"read": 2}


def test_a_missing_index_is_added_and_does_not_trip_the_guard(warehouse_on):
    warehouse = warehouse_on("postgresql")
    shop(warehouse, ["x"])
    warehouse.update("v.hdv")
    warehouse.execute("DROP INDEX idx_sat_lookup")
    warehouse.update("v.hdv", settings=GUARDED)
    indexes = (
        "SELECT indexname FROM pg_indexes WHERE schemaname = 'public' AND tablename !~ '^vaultflow'"
    )
    assert warehouse.bag(indexes) == bag([("idx_hub_c_hk",), ("idx_sat_lookup",)])


def test_awkward_names_load_in_a_schema_of_their_own(warehouse):
    names = ["order", "Net Weight", "größe", "a'b;--{x}"]
    warehouse.feed(
        "f", ["id", *names], [("C", "1", "2", "3", "4")], on="CRM", sourceIndicator="o'%s\\"
    )
    long_names = ["s" * 62 + end for end in "ab"]
    satellites = [satellite(name, "hub_c", "f", names) for name in long_names]
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]), *satellites)
    warehouse.options(models={"v.hdv": {"target_schema": "Raw Vault"}})
    for number in (1, 2):
        warehouse.update("v.hdv", day(number))
    for name in long_names:
        (row,) = warehouse.rows(f'SELECT * FROM "Raw Vault".{name}')
        assert row[1:] == ("1", "2", "3", "4", "o'%s\\", day(1))
    assert warehouse.plan("v.hdv")[0].ddl == []


def test_a_name_over_the_limit_is_refused_before_any_ddl(warehouse_on):
    warehouse = warehouse_on("postgresql")
    warehouse.feed("f", ["id"])
    warehouse.model("v.hdv", hub("hub_a", ["id"], ["f"]), hub("h" * 64, ["id"], ["f"]))
    warehouse.refused("v.hdv", match="longer than the 63 bytes")
    assert warehouse.tables() == {"f"}
