"""On PostgreSQL a table reads only its feeds' changed rows, and ends up as if it read all."""

import json
import logging
import random
import re
import uuid
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import postgres as servers
from support.club import contents, ran
from support.small_vault import MODEL, as_written, small_vault, values
from support.warehouse import day
from vaultflow.core.engines.digests import DigestBatch
from vaultflow.core.engines.postgres import digests as engine
from vaultflow.core.ledger import digests
from vaultflow.core.run import scans
from vaultflow.core.run.results import RunFailed

pytestmark = pytest.mark.skipping


@pytest.fixture
def postgres(warehouse_on, monkeypatch, caplog):
    monkeypatch.setattr(scans, "LARGE_ROWS", 1)
    monkeypatch.setattr(engine, "_BATCH_PAGES", 1)
    monkeypatch.setattr(digests, "PARTS", 4)
    monkeypatch.setattr(digests, "_FETCHED_AT_ONCE", 3)
    caplog.set_level(logging.INFO, "vaultflow")
    return warehouse_on("postgresql")


@pytest.fixture
def deltas(caplog):
    """By table, the size of the deltas that were read since the last call."""

    def since_last_call():
        found = re.findall(r"(\w+) reads (\d+) of the \d+ rows of feed", caplog.text)
        caplog.clear()
        return {table: int(rows) for table, rows in found}

    return since_last_call


@pytest.fixture
def loaded(postgres):
    postgres.execute("CREATE TABLE src AS SELECT id, 'a' AS v FROM generate_series(1, 600) AS id")
    small_vault(postgres)
    postgres.update(MODEL, day(1))
    return postgres


def change(warehouse, number, value, *, key=1, **arguments):
    warehouse.execute(f"UPDATE src SET v = '{value}' WHERE id = {key}")
    return warehouse.update(MODEL, day(number), **arguments)


def test_a_night_reads_the_changed_rows_and_counts_all(loaded, deltas):
    loaded.execute("INSERT INTO src VALUES (601, 'new')", "DELETE FROM src WHERE id = 7")
    result = change(loaded, 2, "b")
    assert deltas() == {"hub_t": 2, "sat_t": 2}
    assert result.table("sat_t").counts == {"read": 600, "inserted": 2}

    change(loaded, 3, "a")
    assert deltas() == {"hub_t": 1, "sat_t": 1}
    assert values(loaded)[:4] == ["a", "b", "a", "a"]
    assert "_vf_delta_1" in loaded.plan(MODEL)[0].scripts[1].text()


def test_a_source_that_is_filled_again_with_its_rows_is_unchanged(loaded):
    for number in (2, 3):
        loaded.fill("src", [(key, "a") for key in range(600, 0, -1)])
        assert ran(loaded.update(MODEL, day(number))) == set()


def test_a_table_that_missed_a_night_gets_that_nights_changes(loaded, deltas):
    change(loaded, 2, "b", selected_table_names=["hub_t"])
    change(loaded, 3, "c", key=2)
    assert deltas()["sat_t"] == 2
    assert values(loaded)[:4] == ["a", "b", "a", "c"]


@pytest.mark.parametrize(
    "accident",
    [
        "DELETE FROM sat_t WHERE t_hk = (SELECT t_hk FROM hub_t WHERE id = 9)",
        "TRUNCATE vaultflow_digests",
        "DELETE FROM vaultflow_digests WHERE part = 2",
        "DROP TABLE vaultflow_digests",
    ],
)
def test_in_doubt_all_rows_are_read_once(loaded, deltas, accident):
    loaded.execute(accident)
    change(loaded, 2, "b")
    assert "sat_t" not in deltas()
    change(loaded, 3, "c")
    assert deltas()["sat_t"] == 1
    assert Counter(values(loaded)) == {"a": 600, "b": 1, "c": 1}


def test_digests_hold_no_value_and_old_ones_go(loaded):
    for number in (2, 3, 4):
        change(loaded, number, f"secret {number}")
    assert loaded.value("SELECT COUNT(DISTINCT name) FROM vaultflow_digests") == 2
    assert loaded.value("SELECT SUM(LENGTH(digests)) FROM vaultflow_digests") == 2 * 600 * 8


def test_a_role_without_rights_on_the_digests_loads_all_the_same(loaded, deltas, monkeypatch):
    role = f"loader_{uuid.uuid4().hex}"
    as_written(
        loaded,
        f"CREATE ROLE {role} LOGIN",
        f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}",
        f"REVOKE ALL ON vaultflow_digests FROM {role}",
    )
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", loaded.urls["Vault"].replace("tester", role))
    change(loaded, 2, "b")
    assert (deltas(), values(loaded)[:3]) == ({}, ["a", "b", "a"])


def test_a_role_with_three_connections_has_them(postgres, deltas, monkeypatch):
    role = f"loader_{uuid.uuid4().hex}"
    as_written(
        postgres,
        "CREATE TABLE src AS SELECT id, 'a' AS v FROM generate_series(1, 9) AS id",
        f"CREATE ROLE {role} LOGIN CONNECTION LIMIT 3",
        f"GRANT ALL ON SCHEMA public TO {role}",
        f"GRANT ALL ON src TO {role}",
    )
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", postgres.urls["Vault"].replace("tester", role))
    small_vault(postgres)
    assert [change(postgres, number, number).copies for number in (1, 2)] == [1, 1]
    assert (deltas()["sat_t"], values(postgres)[:3]) == (1, ["1", "2", "a"])


def test_through_a_pool_of_three(loaded, deltas, monkeypatch):
    with servers.pooler(loaded.urls["Vault"], size=3) as url:
        monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", url)
        change(loaded, 2, "b")
        change(loaded, 3, "c")
    assert (deltas()["sat_t"], values(loaded)[:3]) == (1, ["a", "b", "c"])


def test_a_file_under_a_new_name_each_night(postgres, deltas):
    small_vault(postgres, {"kind": "csv", "file": "${DAY}.csv"})
    for number in (1, 2):
        postgres.write(f"{number}.csv", f"id,v\n1,{number}\n2,a\n3,a\n")
        postgres.update(MODEL, day(number), variables={"DAY": str(number)})
    assert (deltas()["sat_t"], values(postgres)) == (1, ["1", "2", "a", "a"])


# Pairs of values that PostgreSQL's own hash functions take for one.
ALIKE = {
    "BIGINT": (1, 2**32),
    "NUMERIC": (5, -5),
    "TIMESTAMP": ("'2000-01-01 00:00:00.000001'", "'2000-01-01 01:11:34.967296'"),
    "INTERVAL": ("'1 day'", "'24 hours'"),
    "TEXT": ("NULL", "''"),
    "BOOLEAN": ("NULL", "false"),
    "BYTEA": ("'a'", "'b'"),
    "REAL": (1.5, -1.5),
    "DATE": ("'2024-01-01'", "'2024-01-02'"),
}


def test_a_change_of_any_type_is_found(postgres, deltas):
    names = [f"c{number}" for number in range(len(ALIKE))]
    before = ", ".join(f"CAST({v} AS {t}) AS c{n}" for n, (t, (v, _)) in enumerate(ALIKE.items()))
    postgres.execute(f"CREATE TABLE src AS SELECT id, {before} FROM generate_series(0, 40) AS id")
    dimension = {"kind": "dimension", "source": "SELECT * FROM src", "natural_keys": "id"}
    dimension["attributes"] = dict.fromkeys(names, "version")
    postgres.write("m.dm.yaml", json.dumps({"tables": {"d": dimension}}))
    postgres.update("m.dm.yaml", day(1))
    for number, (_, after) in enumerate(ALIKE.values()):
        postgres.execute(f"UPDATE src SET c{number} = {after} WHERE id = {number}")
    postgres.update("m.dm.yaml", day(2))
    assert deltas() == {"d": len(ALIKE)}
    assert postgres.value("SELECT COUNT(*) FROM d WHERE version = 2") == len(ALIKE)


@pytest.mark.parametrize(
    ("query", "has_places"),
    [
        ("SELECT id, UPPER(v) AS v FROM src AS s WHERE id > 0", True),
        ("-- All rows.\nSELECT /* both */ * FROM src", True),
        ("SELECT DISTINCT id, v FROM src", False),
        ("SELECT id, v FROM src ORDER BY 1", False),
        ("SELECT id, MAX(v) AS v FROM src GROUP BY id", False),
        ("SELECT id, MAX(v) OVER (PARTITION BY id) AS v FROM src", False),
        ("SELECT id, s.v FROM src AS s JOIN src USING (id)", False),
        ("SELECT id, v FROM src WHERE id IN (SELECT id FROM src)", False),
        ("SELECT id, v FROM src UNION SELECT id, v FROM src", False),
        ("SELECT id, v FROM src AS s(id, v)", False),
        ("SELECT id, v FROM seen", False),
        ("SELECT id, v FROM divided", False),
    ],
)
def test_only_a_query_whose_rows_are_one_tables_has_deltas(postgres, deltas, query, has_places):
    postgres.execute(
        "CREATE TABLE divided (id INT, v TEXT) PARTITION BY LIST (id)",
        "CREATE TABLE src PARTITION OF divided DEFAULT",
        "CREATE VIEW seen AS SELECT * FROM src",
        "INSERT INTO src VALUES (1, 'A'), (2, 'A'), (3, 'A')",
    )
    dimension = {"kind": "dimension", "source": query, "natural_keys": "id", "attributes": ["v"]}
    postgres.write("m.dm.yaml", json.dumps({"tables": {"d": dimension}}))
    for number, value in enumerate("AB", 1):
        postgres.execute(f"UPDATE src SET v = '{value}' WHERE id = 2")
        postgres.update("m.dm.yaml", day(number))
    assert deltas() == ({"d": 1} if has_places else {})
    assert postgres.rows("SELECT v FROM d WHERE id > 0 ORDER BY id") == [("A",), ("B",), ("A",)]


def test_a_source_further_down_the_search_path(postgres):
    database = postgres.value("SELECT current_database()")
    as_written(
        postgres,
        "CREATE SCHEMA staging",
        f'ALTER DATABASE "{database}" SET search_path = public, staging',
        "CREATE TABLE staging.src AS SELECT 1 AS id, 'a' AS v",
    )
    dimension = {"kind": "dimension", "source": "SELECT * FROM src", "natural_keys": "id"}
    postgres.write("m.dm.yaml", json.dumps({"tables": {"d": dimension | {"attributes": ["v"]}}}))
    for number, value in enumerate("bcd", 1):
        postgres.execute(f"UPDATE staging.src SET v = '{value}'")
        postgres.update("m.dm.yaml", day(number))
        assert postgres.rows("SELECT v FROM d WHERE id = 1") == [(value,)]


def test_a_fact_follows_a_logical_dimension_whose_keys_change(postgres):
    postgres.execute(
        "CREATE TABLE people AS SELECT 1 AS id, 'x' AS badge UNION SELECT 2, 'y'",
        "CREATE TABLE sales AS SELECT id AS sale, 1 AS amount, badge FROM people",
    )
    keyed = "kind: dimension, surrogate: generated, surrogate_column: person_key"
    filled = "source: SELECT * FROM people, natural_keys: id, attributes: [badge]"
    postgres.write("a.dm.yaml", f"tables:\n  person: {{{keyed}, {filled}}}")
    fact = f"f: {{{_FACT}, write_mode: replace, roles: [person]}}"
    postgres.write("b.dm.yaml", f"tables:\n  person: {{{keyed}, natural_keys: badge}}\n  {fact}")
    for number, expected in enumerate([[(1,), (2,)], [(2,), (1,)]], 1):
        for model in ("a.dm.yaml", "b.dm.yaml"):
            postgres.update(model, day(number))
        assert postgres.rows("SELECT person_key FROM f ORDER BY sale") == expected
        postgres.execute("UPDATE people SET badge = CASE badge WHEN 'x' THEN 'y' ELSE 'x' END")


ROWS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2), st.booleans()), max_size=12)


@given(before=ROWS, after=ROWS, allows_several=st.booleans())
@settings(max_examples=4 * settings.default.max_examples)
def test_a_delta_has_the_keys_that_differ_conflict_or_may_be_rejected(
    before, after, allows_several
):
    def digested(rows):
        def packed(numbers):
            return np.array(list(numbers), ">u8").tobytes()

        places = b"".join(place.to_bytes(6) for place in range(len(rows)))
        keys = packed(key * 0x2A00_0000_0000_0001 for key, _, _ in rows)
        hashes = packed(2 * (10 * key + value + 1) + is_sound for key, value, is_sound in rows)
        batches = [DigestBatch(hashes, places, keys)] if rows else []
        return digests.FeedDigests(batches, allows_several=allows_several)

    def of_key(rows, key):
        own = [row for row in rows if row[0] == key]
        return Counter(own if allows_several else set(own))

    def is_in_delta(key):
        rows = of_key(after, key)
        conflicts = len(rows) > 1 and not allows_several
        return rows != of_key(before, key) or conflicts or not all(row[2] for row in rows)

    found = b"".join(digested(after).since(digested(before).parts()).places())
    places = {int.from_bytes(found[start : start + 6]) for start in range(0, len(found), 6)}
    assert places == {place for place, (key, _, _) in enumerate(after) if is_in_delta(key)}


# Random nights

FEEDS = {
    "people": ({"id": "string", "town": "string", "score": "integer"}, {"conflicts": "keep_one"}),
    "phones": ({"id": "string", "kind": "integer", "phone": "string"}, {}),
    "moves": ({"id": "string", "town": "string", "at": "timestamp"}, {"timestamp": "at"}),
    "sales": ({"sale": "integer", "id": "string", "amount": "integer", "at": "timestamp"}, {}),
}
VAULT = """tables:
  hub_person: {kind: hub, keys: id, feeds: [people, moves]}
  hub_sale: {kind: hub, keys: sale, feeds: sales}
  lnk_buyer: {kind: link, hubs: [hub_person, hub_sale], feeds: sales, orphan_policy: POLICY}
  sat_town: {kind: satellite, parent: hub_person, feed: people, attributes: [town]}
  sat_score: {kind: satellite, parent: hub_person, feed: people, attributes: [score]}
  sat_move: {kind: satellite, parent: hub_person, feed: moves, attributes: [town]}
  sat_sale:
    {kind: satellite, parent: lnk_buyer, feed: sales, attributes: [amount], conflicts: reject}
  sat_phone:
    kind: satellite
    parent: hub_person
    feed: phones
    driving_key: kind
    attributes: [phone]
    conflicts: reject
    orphan_policy: POLICY
"""
_FACT = (
    "kind: fact, grain: A sale, source: SELECT * FROM sales, degenerates: sale, measures: amount"
)
MART = f"""tables:
  dim_person:
    kind: dimension
    source: SELECT * FROM people
    natural_keys: id
    attributes: {{town: version, score: overwrite}}
    conflicts: keep_one
  dim_move:
    kind: dimension
    source: SELECT id, town, at FROM moves
    natural_keys: id
    attributes: {{town: version}}
    effective_field: at
    conflicts: keep_one
  dim_now: {{kind: dimension, source: SELECT * FROM people, natural_keys: id, attributes: [town],
    conflicts: reject}}
  f_replace: {{{_FACT}, write_mode: replace, roles: [dim_person], lookup_date_field: at}}
  f_grow: {{{_FACT}, write_mode: grow, roles: [dim_person]}}
  f_merge:
    {{{_FACT}, write_mode: merge, merge_key: sale, roles: [dim_move, dim_now],
    lookup_date_field: at}}
"""
PEOPLE = 16
# Each is a statement with the fields n (a person), m (any number) and the night's `now`.
USUAL = [
    "UPDATE people SET town = 't' || {m} % 2 WHERE id = 'p{n}'",
    "UPDATE people SET score = {m} % 2 WHERE id = 'p{n}'",
    "UPDATE phones SET phone = 'n' || {m} % 2 WHERE id = 'p{n}' AND kind = {m} % 2",
    "INSERT INTO moves VALUES ('p{n}', 't' || {m} % 2, TIMESTAMP '{now}' - INTERVAL '{m} seconds')",
    "INSERT INTO sales VALUES (100 + {m}, 'p{n}', 1, TIMESTAMP '{now}' - INTERVAL '1 hour')",
]
UNUSUAL = [
    "INSERT INTO people SELECT * FROM people WHERE id = 'p{n}' LIMIT 1",
    "INSERT INTO people VALUES (' P{n}', 't' || {m} % 2, 0)",
    "INSERT INTO people VALUES ('p{n}', 't' || {m} % 3, {m} % 2)",
    "INSERT INTO people VALUES (NULL, 't0', {m})",
    "INSERT INTO people VALUES ('new', 't0', 0)",
    "DELETE FROM people WHERE id IS NULL OR id LIKE ' %' OR id = 'p{n}'",
    "INSERT INTO phones VALUES ('P{n}', 0, 'n' || {m} % 2)",
    "INSERT INTO phones VALUES ('new', NULL, 'n0')",
    "DELETE FROM phones WHERE id <> LOWER(id) OR id = 'new'",
    "INSERT INTO sales VALUES (100 + {m}, 'p{n}', 1, TIMESTAMP '{now}' + INTERVAL '30 hours')",
    "INSERT INTO sales SELECT * FROM sales WHERE sale = {n} LIMIT 1",
    "INSERT INTO sales VALUES (200, CASE WHEN {m} % 2 = 0 THEN 'new' END, 1, '2024-01-01')",
    "UPDATE sales SET amount = {m} % 2 WHERE sale = {n}",
    "DELETE FROM sales WHERE sale IN ({n}, 200)",
    "DELETE FROM moves WHERE id = 'p{n}'",
    "DELETE FROM hub_person WHERE id = 'p{n}'",
    "DELETE FROM sat_town WHERE town = 't1'",
    "DELETE FROM f_merge WHERE sale = {n}",
    "UPDATE dim_person SET is_current = FALSE WHERE id = 'p{n}'",
    "UPDATE dim_now SET id = 'gone {m}' WHERE id = 'p{n}'",
]


def nights(warehouse, seed, *, with_deltas):
    """After each: every table's rows, and what its load has read and rejected."""
    warehouse.reset()
    draw, seen = random.Random(seed), []
    policy = ["pass", "infer", "quarantine", "sentinel", "fail"][seed % 5]
    for name, (fields, options) in FEEDS.items():
        feed = {"source": {"connection": "Vault", "table": name}, "fields": fields, **options}
        warehouse.write(f"feeds/{name}.yaml", json.dumps(feed))
    warehouse.write("v.dv.yaml", VAULT.replace("POLICY", policy))
    warehouse.write("m.dm.yaml", MART)
    each, start = f"'p' || n AS id FROM generate_series(1, {PEOPLE}) AS n", "TIMESTAMP '2023-12-01'"
    as_written(
        warehouse,
        f"CREATE TABLE people AS SELECT 't0' AS town, 0 AS score, {each}",
        f"CREATE TABLE phones AS SELECT k AS kind, 'n0' AS phone, {each}, generate_series(0, 1) k",
        f"CREATE TABLE moves AS SELECT 't0' AS town, {start} AS at, {each}",
        f"CREATE TABLE sales AS SELECT n AS sale, 0 AS amount, {start} AS at, {each}",
    )
    chosen = {"skip_unchanged_tables": with_deltas, "parallel_pipeline_copies": 2}
    for night in range(1, 7):
        events = draw.sample(USUAL, 3) + draw.sample(UNUSUAL, draw.randint(0, 3))
        for event in events if night > 1 else ():
            filled = event.format(n=draw.randint(1, 3), m=draw.randint(1, 99), now=day(night))
            columns = {name: f"{name} ({', '.join(own)})" for name, (own, _) in FEEDS.items()}
            as_written(warehouse, re.sub(r"\w+(?= VALUES)", lambda m: columns[m[0]], filled))  # noqa: B023
        tables = []
        for model in ("v.dv.yaml", "m.dm.yaml"):
            try:
                tables += warehouse.update(model, day(night), chosen).tables
            except RunFailed as failure:
                assert night > 1, failure
                tables += failure.result.tables
        counts = {table.name: (table.state, table.counts.get("rejected")) for table in tables}
        rejects = warehouse.bag("SELECT * FROM vaultflow_rejects")
        seen.append((contents(warehouse), rejects, counts))
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(settings.default.max_examples // 7))
def test_random_nights_leave_the_rows_of_whole_loads(postgres, deltas, seed):
    expected = nights(postgres, seed, with_deltas=False)
    assert deltas() == {}
    for found, whole in zip(nights(postgres, seed, with_deltas=True), expected, strict=True):
        assert found == whole
    assert {"hub_person", "sat_town", "sat_move", "dim_person", "dim_move"} <= deltas().keys()
