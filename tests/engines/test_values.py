"""Values and names that an engine would change, or take for others, without a word."""

import random
from datetime import datetime

import numpy as np
import pytest

from support.small_vault import MODEL, as_written, small_vault, values
from support.warehouse import bag, day

# Vault, CRM, and the connection that the feed reads.
FROM_MARIADB = [("mariadb", "duckdb", "Vault"), ("duckdb", "mariadb", "CRM")]
BLIND = {
    "duckdb": ["ALTER TABLE {} ALTER {} TYPE VARCHAR COLLATE NOCASE.NOACCENT"],
    "postgresql": [
        """CREATE COLLATION IF NOT EXISTS blind
        (provider = icu, locale = 'und-u-ks-level1', deterministic = false)""",
        "ALTER TABLE {} ALTER {} TYPE TEXT COLLATE blind",
    ],
}


def test_a_single_precision_number_means_its_shortest_digits(warehouse):
    seeded = random.Random(1)
    numbers = [0, 0.1, 1234567, 16777216, 1e6, -1e-30, 3e38]
    numbers += [seeded.uniform(-1, 1) * 10 ** seeded.randint(-12, 12) for _ in range(200)]
    singles = list(map(np.float32, numbers))
    kind = "FLOAT" if warehouse.engine == "mariadb" else "REAL"
    as_written(warehouse, f"CREATE TABLE src (id INTEGER, v {kind})")
    warehouse.fill("src", enumerate(map(float, singles), 1))
    small_vault(warehouse)
    warehouse.update(MODEL)
    texts = values(warehouse)
    assert texts[:5] == ["0.0", "0.1", "1234567.0", "1.6777216E7", "1000000.0"]
    assert list(map(np.float32, texts)) == singles


@pytest.mark.parametrize(("vault", "crm", "on"), FROM_MARIADB)
def test_a_float_of_mariadb_is_a_whole_number_with_all_digits(warehouse_on, vault, crm, on):
    db = warehouse_on(vault, crm)
    create = "CREATE TABLE src (id INT, v FLOAT UNSIGNED)"
    as_written(db, create, "INSERT INTO src VALUES (1, 1234567)", on=on)
    small_vault(db, on=on, v="integer")
    db.update(MODEL)
    assert values(db) == [1234567]


@pytest.mark.parametrize(("vault", "crm", "on"), FROM_MARIADB)
@pytest.mark.parametrize("kind", ["DATE", "DATETIME"])
def test_a_zero_date_is_null_and_half_a_date_is_refused(warehouse_on, vault, crm, on, kind):
    db = warehouse_on(vault, crm)
    rows = "INSERT INTO src VALUES (1, '0000-00-00'), (2, NULL), (3, '2024-01-02')"
    as_written(db, f"CREATE TABLE src (id INT, v {kind})", rows, on=on)
    small_vault(db, on=on, v="timestamp")
    db.update(MODEL)
    for date in ("1950-06-00", "2023-02-31"):
        change = f"UPDATE src SET v = '{date}' WHERE id = 3"
        as_written(db, "SET sql_mode = ALLOW_INVALID_DATES", change, on=on)
        db.refused(MODEL, match=f"field 'v' of feed 't' holds {date}.*, which is not a date")
    assert values(db) == [None, None, datetime(2024, 1, 2)]


@pytest.mark.parametrize(("vault", "crm", "on"), FROM_MARIADB)
def test_a_tinyint_1_that_holds_2_is_no_boolean(warehouse_on, vault, crm, on):
    db = warehouse_on(vault, crm)
    create = "CREATE TABLE src (id INT, v TINYINT(1))"
    as_written(db, create, "INSERT INTO src VALUES (1, 1), (2, 2), (3, NULL)", on=on)
    for declared in ("string", "boolean"):
        small_vault(db, on=on, v=declared)
        db.refused(MODEL, match="(?s)field 'v' of feed 't' holds 2.*`integer`")
    small_vault(db, on=on, v="integer")
    db.update(MODEL)
    assert values(db) == [1, 2, None]


@pytest.mark.parametrize("engine", BLIND)
def test_a_stored_collation_merges_no_keys_and_hides_no_change(warehouse_on, engine):
    db = warehouse_on(engine)
    db.write("feeds/t.yaml", "source: {kind: csv, file: t.csv}\nfields: {id: string, v: string}")
    db.write(
        MODEL,
        """tables:
          hub_t: {kind: hub, keys: id, feeds: t}
          sat_t: {kind: satellite, parent: hub_t, feed: t}
          ref_t: {kind: reference, keys: id, attributes: [v], feeds: t}""",
    )
    db.write(
        "m.dm.yaml",
        """tables:
          dim_t: {kind: dimension, natural_keys: id, attributes: v, source: SELECT * FROM src}""",
    )
    as_written(db, "CREATE TABLE src (id TEXT, v TEXT)")

    def load(number, *rows):
        db.write("t.csv", "\n".join(["id,v", *map(",".join, rows)]))
        db.fill("src", rows)
        for model in (MODEL, "m.dm.yaml"):
            db.update(model, day(number))

    load(1, ("COTE", "e"))
    if engine == "duckdb":  # It alters no column under an index.
        for (index,) in db.rows("SELECT index_name FROM duckdb_indexes()"):
            db.execute(f"DROP INDEX {index}")
    for place in "hub_t id", "sat_t v", "ref_t id", "ref_t v", "dim_t id", "dim_t v":
        as_written(db, *(sql.format(*place.split()) for sql in BLIND[engine]))
    load(2, ("COTE", "e"), ("CÔTE", "x"))
    load(3, ("COTE", "é"), ("CÔTE", "x"))
    latest = bag([("COTE", "é"), ("CÔTE", "x")])
    assert db.bag("SELECT id, v FROM hub_t JOIN sat_t USING (t_hk)") == latest + bag(
        [("COTE", "e")]
    )
    assert db.bag("SELECT id, v FROM dim_t WHERE LENGTH(id) = 4") == latest
    assert db.bag("SELECT id, v FROM ref_t") >= latest


def test_a_duckdb_schema_may_be_named_like_its_file(duck):
    as_written(duck, "CREATE TABLE src AS SELECT 1 AS id, 5 AS v")
    view = "SELECT v FROM {{ ref('sat_t') }}"
    duck.write("b.bv.yaml", f'vault: {MODEL}\ntables:\n  seen: {{sql: "{view}"}}')
    for number, declared in enumerate(["integer(4)", "integer(15)"], 1):
        small_vault(duck, v=declared, settings="schema_name: vault")
        duck.update(MODEL, day(number))
        duck.update("b.bv.yaml", day(number))
        as_written(duck, "CREATE INDEX IF NOT EXISTS own ON vault.vault.sat_t (t_hk)")
    assert duck.rows("SELECT v FROM seen") == [(5,)]
