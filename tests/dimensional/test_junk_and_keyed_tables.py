"""Junk and range dimensions, bridges and accumulating snapshots."""

from decimal import Decimal

import pytest
from dimensional.stars import MODEL, bridge, counts, dimension, fact, junk, listed, month, role

from support import hop
from support.warehouse import bag

ONE = dimension("d_one", ["one"], "SELECT 1 AS one")
TEXT = dimension("d_text", ["code"], "SELECT 'A' AS code")
ROLES = [role("d_one", "one")]
HASHED = {"surrogateKeyStrategy": "COMPUTE_HASH_KEY", "useSurrogateKeyAsHashCodeField": True}


def junk_role(name="d_flags"):
    own = {"junkDimensionTableName": name, "foreignKeyColumn": "flags_key"}
    return {"junk_dimension_roles": {"junk_dimension_role": own}}


@pytest.fixture
def flags(warehouse):
    warehouse.execute("CREATE TABLE src_flags (a TEXT, b TEXT, c TEXT)")
    return warehouse


def test_a_junk_dimension_stores_each_combination_once(flags):
    own = junk("d_flags", "abc", hashCodeStrategy="MD5")
    flags.model(MODEL, own, config={"storeLoadCycleId": True})
    flags.fill("src_flags", [("a", "b", "c")] * 2)
    flags.update(MODEL, month(1))
    flags.fill("src_flags", [("a", "b", "c"), (None, "b", "c"), ("null", "b", "c")])
    for number in (2, 3):
        flags.update(MODEL, month(number))
    rows = flags.rows("SELECT dim_key, a, load_dt, load_cycle_id, hashcode FROM d_flags ORDER BY 1")
    assert [row[:4] for row in rows] == [
        (1, "a", month(1), 1),
        (2, "null", month(2), 2),
        (3, None, month(2), 2),
    ]
    assert rows[0][4] == "46-7-123-62-197-147-42-195-207-145-78-189-242-66-180-238"
    assert rows[1][4] == rows[2][4]


def test_combinations_that_share_a_hash_key_are_refused(flags):
    flags.model(MODEL, junk("d_flags", "ab", **HASHED))
    flags.fill("src_flags", [("a|b", "c", None)])
    flags.update(MODEL)
    flags.fill("src_flags", [("a", "b|c", None)])
    flags.refused(MODEL, match=r"(?s)would share a key.*b = b\|c")
    assert flags.value("SELECT COUNT(*) FROM d_flags") == 1


@pytest.mark.parametrize(
    "keyed",
    [
        {"sourceType": "FACT_TABLE", "sourceFactTableName": "f_first"},
        {"loadFromFactTable": True, "factTableName": "f_first", "hashCodeStrategy": "SHA512"}
        | HASHED,
        {"sourceType": "FACT_TABLE", "factTableName": "f_first"}
        | {"surrogateKeyStrategy": "USE_SOURCE_FIELD", "surrogateKeySourceField": "c"},
    ],
)
def test_facts_fill_and_share_a_junk_dimension(flags, keyed):
    flags.fill("src_flags", [("Y", None, "k1"), ("N", "x", "k2"), ("Y", None, "k3")])
    sql = "SELECT *, 1 AS one FROM src_flags"
    queries = {"f_first": f"{sql} WHERE a = 'Y'", "f_second": sql}
    facts = [
        fact(name, ROLES, sql=query, kind="FACTLESS_FACT", degenerates=["c"], **junk_role())
        for name, query in queries.items()
    ]
    # `test_a_foreign_key_on_unlimited_text` has what the other engines lack.
    config = {"generateForeignKeys": flags.engine in ("duckdb", "postgresql")}
    flags.model(MODEL, *facts, junk("d_flags", "ab", **keyed), ONE, config=config)
    for _ in range(2):
        flags.update(MODEL, settings={"parallel_pipeline_copies": 4})
    joined = "SELECT a, b, c FROM f_second JOIN d_flags ON dim_key = flags_key"
    assert flags.bag(joined) == flags.bag("SELECT * FROM src_flags")
    assert flags.value("SELECT COUNT(*) FROM d_flags") == 2


def test_bands_label_a_value(warehouse):
    warehouse.execute("CREATE TABLE src_x (one INTEGER, amount DECIMAL(9,2))")
    labels = {"-1": "none", "0": "low", "9.99": "low", "10": "mid", "25": "mid,high", None: "none"}
    amounts = {text and Decimal(text): label for text, label in labels.items()}
    warehouse.fill("src_x", [(1, amount) for amount in amounts])
    bands = [(0, 10, "low"), (10, 30, "mid"), (20, None, "high")]
    items = [dict(zip(("lowerBound", "upperBound", "label"), b, strict=True)) for b in bands]
    ranged = {"rangeDimensionTableName": "sizes", "sourceFieldName": "amount"}
    roles = {"range_dimension_role": ranged | {"targetFieldName": "size"}}
    warehouse.model(
        MODEL,
        fact("f_x", ROLES, ["amount"], range_dimension_roles=roles),
        hop.table("RANGE_DIMENSION", "sizes", bands={"band": items}, fallBackLabel="none"),
        ONE,
    )
    warehouse.update(MODEL)
    assert dict(warehouse.rows("SELECT amount, size FROM f_x")) == amounts
    assert "sizes" not in warehouse.tables()


def test_a_bridge_is_updated_by_its_keys(warehouse):
    warehouse.execute("CREATE TABLE src_x (one INTEGER, code TEXT, share DECIMAL(3,2))")
    keys = [*ROLES, role("d_text", "code")]
    weighted, bare = bridge("b_x", keys, weightField="share"), bridge("bare_x", keys)
    warehouse.model(
        MODEL, weighted, bare, ONE, TEXT, config={"generatePrimaryKeys": warehouse.has_keys}
    )
    low, high = Decimal("0.4"), Decimal("0.6")
    warehouse.fill("src_x", [(1, "A", low), (1, "A", low), (1, "B", high), (None, "C", low)])
    assert counts(warehouse.update(MODEL), "b_x") == {"read": 4, "inserted": 2, "rejected": 1}
    warehouse.fill("src_x", [(1, "B", low), (2, "B", None)])
    assert counts(warehouse.update(MODEL), "b_x") == {"read": 2, "inserted": 1, "updated": 1}
    stored = bag([(1, "A", low), (1, "B", low), (2, "B", None)])
    assert warehouse.bag("SELECT * FROM bare_x") == bag([(1, "A"), (1, "B"), (2, "B")])
    warehouse.fill("src_x", [(3, "A", low), (1, "B", low), (1, "B", high)])
    warehouse.refused(MODEL, match="(?s)different rows for one key.*one = 1, code = B")
    assert warehouse.bag("SELECT * FROM b_x") == stored
    warehouse.options(tables={"b_x": {"write_mode": "replace"}})
    warehouse.fill("src_x", [(1, "B", high)])
    warehouse.update(MODEL)
    assert warehouse.rows("SELECT * FROM b_x") == [(1, "B", high)]


def test_an_accumulating_snapshot_is_updated_by_its_grain(warehouse):
    warehouse.execute("CREATE TABLE src_x (no INTEGER, one INTEGER, state TEXT, amount INTEGER)")
    kind = {"kind": "ACCUMULATING_SNAPSHOT_FACT", **listed("grain_key", ["no"])}
    warehouse.model(MODEL, fact("f_x", ROLES, ["amount"], degenerates=["state"], **kind), ONE)
    for rows in ([(1, 1, "new", 10)] * 2 + [(2, 1, "new", 5)], [(1, 1, "paid", None)]):
        warehouse.fill("src_x", rows)
        warehouse.update(MODEL)
    assert counts(warehouse.update(MODEL), "f_x") == {"read": 1}
    warehouse.fill("src_x", [(None, 1, "lost", 1), (3, 1, "new", 1)])
    warehouse.refused(MODEL, match="(?s)NULL grain key.*state = lost")
    warehouse.fill("src_x", [(3, 1, "new", 1), (3, 1, "new", 2)])
    warehouse.refused(MODEL, match="different rows for one key")
    assert warehouse.bag("SELECT * FROM f_x") == bag([(1, 1, "paid", None), (2, 1, "new", 5)])
