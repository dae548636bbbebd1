"""`changed()` gives the rows of the keys that have changed, and all rows in doubt."""

import pytest

from support.club import lose_ledger
from support.warehouse import day
from vaultflow.core.compile.changed_keys import with_changed_rows
from vaultflow.core.engines.duck.dialect import DuckDialect
from vaultflow.core.run import following
from vaultflow.core.sql.tables import Relation

GROUP = "all"
VAULT = """settings: {%s}
tables:
  hub_t: {kind: hub, keys: id, feeds: t}
  sat_t: {kind: satellite, parent: hub_t, feed: t}
"""
BUSINESS = """vault: t.dv.yaml
tables:
  history: {kind: scd2, hub: hub_t, inputs: sat_t, business_keys: stored, incremental: true}
"""
MART = """tables:
  dim_t:
    kind: dimension
    source: SELECT history.id, v, valid_from FROM {{ changed('history') }}
    natural_keys: id
    attributes: {v: version}
    effective_field: valid_from
  fact_t:
    kind: fact
    grain: One member
    source: SELECT id, COUNT(*) AS versions FROM {{ changed('dim_t') }} d WHERE id > 0 GROUP BY id
    write_mode: merge
    merge_key: id
    roles: [dim_t]
    degenerates: id
    measures: versions
"""
VERSIONS = "SELECT id, versions FROM fact_t ORDER BY id"


def project(warehouse, settings=""):
    warehouse.options(groups={GROUP: "*.*.yaml"})
    for name, text in {"dv": VAULT % settings, "bv": BUSINESS, "dm": MART}.items():
        warehouse.write(f"t.{name}.yaml", text)
    feed = "source: {kind: csv, file: t.csv}\nfields: {id: integer, v: string(9)}"
    warehouse.write("feeds/t.yaml", feed)


def night(warehouse, number, letters, **more):
    """Each letter is a key's value. Gives how many rows each mart has read."""
    rows = "".join(f"{key},{letter}\n" for key, letter in enumerate(letters, 1))
    warehouse.write("t.csv", f"id,v\n{rows}")
    result = warehouse.update(GROUP, day(number), **more)
    return [table.read for table in result.tables if table.name in ("dim_t", "fact_t")]


def test_only_the_changed_keys_are_read(warehouse):
    project(warehouse)
    assert night(warehouse, 1, "aaaa") == [4, 4]
    assert night(warehouse, 2, "baaaa") == [3, 2]
    # What the marts miss on one night, they get on the next.
    night(warehouse, 3, "bbaaa", selected_table_names=["hub_t", "sat_t", "history"])
    assert night(warehouse, 4, "bbbaa") == [4, 2]
    assert night(warehouse, 5, "bbbaa") == [0, 0]
    assert warehouse.rows(VERSIONS) == [(1, 2), (2, 2), (3, 2), (4, 1), (5, 1)]


@pytest.mark.parametrize("engine", ["duckdb", "postgresql", "mariadb"])
def test_binary_hash_keys_are_followed_too(warehouse_on, engine):
    project(warehouse := warehouse_on(engine), "hashing: {encoding: binary}")
    night(warehouse, 1, "aaaa")
    assert night(warehouse, 2, "baaa") == [2, 1]
    assert warehouse.rows(VERSIONS) == [(1, 2), (2, 1), (3, 1), (4, 1)]


def trim_keys(warehouse):
    night(warehouse, 2, "abaa", selected_table_names=["sat_t", "history", "dim_t"])
    warehouse.execute("DELETE FROM vaultflow_changed_keys")


DOUBTS = {
    "the ledger is lost": lose_ledger,
    "keys are trimmed": trim_keys,
    "its input is edited": lambda db: db.execute(
        "UPDATE dim_t SET load_dt = date_from WHERE id = 4"
    ),
    "it is edited": lambda db: db.execute("UPDATE fact_t SET versions = 9 WHERE id = 4"),
    "its SQL changes": lambda db: db.write("t.dm.yaml", MART.replace("id > 0", "id >= 1")),
}


@pytest.mark.parametrize("engine", ["duckdb", "postgresql"])
@pytest.mark.parametrize("doubt", DOUBTS)
def test_all_rows_come_in_doubt(warehouse_on, engine, doubt):
    project(warehouse := warehouse_on(engine))
    night(warehouse, 1, "aaaa")
    DOUBTS[doubt](warehouse)
    assert night(warehouse, 3, "bbaa")[1] == 4
    assert warehouse.rows(VERSIONS) == [(1, 2), (2, 2), (3, 1), (4, 1)]
    assert night(warehouse, 4, "bbba") == [2, 1]


def test_a_watched_timeline_reads_the_recorded_keys_and_is_still_repaired(
    warehouse_on, monkeypatch
):
    project(warehouse := warehouse_on("postgresql"))
    night(warehouse, 1, "aaa")
    doubts = []
    monkeypatch.setattr(following.log, "info", lambda text, *_: doubts.append("reads all" in text))
    night(warehouse, 1, "aaaa")
    assert doubts
    assert not any(doubts)
    (script,) = warehouse.plan(GROUP)[1].scripts
    assert "checksum" not in script.text()
    warehouse.execute("UPDATE sat_t SET v = 'z'", "DELETE FROM history WHERE id = 3")
    night(warehouse, 2, "bzzz")
    assert any(doubts)
    history = warehouse.rows("SELECT id, v FROM history ORDER BY id, valid_from")
    assert history == [(1, "z"), (1, "b"), (2, "z"), (3, "z"), (4, "z")]


NEWS = (
    BUSINESS
    + """  news: {materialization: table, sql: "SELECT id FROM {{ changed('history') }}"}\n"""
)


def test_a_sql_table_holds_the_last_changes_and_no_table_may_read_it(warehouse):
    project(warehouse)
    warehouse.write("t.bv.yaml", NEWS)
    for number, (letters, ids) in enumerate([("aa", [1, 2]), ("ba", [1, 1]), ("ba", [])], 1):
        night(
            warehouse, number, letters, selected_table_names=["hub_t", "sat_t", "history", "news"]
        )
        assert warehouse.rows("SELECT id FROM news ORDER BY id") == [(key,) for key in ids]
    warehouse.write("t.dm.yaml", MART.replace("changed('dim_t')", "ref('news')"))
    warehouse.refused(
        "t.bv.yaml", day(4), match="'fact_t' reads SQL table 'news', which holds only"
    )


def test_a_watched_pit_equals_a_new_one_after_rows_that_are_on_time_or_late(warehouse_on):
    project(warehouse := warehouse_on("postgresql"))
    fields = "fields: {id: integer, v: string(9), at: timestamp}"
    warehouse.write("feeds/t.yaml", f"source: {{kind: csv, file: t.csv}}\n{fields}\ntimestamp: at")
    warehouse.options(groups={GROUP: ["t.dv.yaml", "t.bv.yaml"]})
    pit = "{kind: pit, hub: hub_t, inputs: sat_t, start: 2024-01-01, end: 2024-01-%02d}"
    # Keys and the days of their rows: after the last snapshot, before it, and before others' rows.
    nights = [[(1, 1), (2, 1)], [(1, 12)], [(2, 5)], [(1, 13), (2, 7)], [(3, 2), (1, 20)]]
    for end, rows in enumerate(nights, 10):
        warehouse.write(
            "t.bv.yaml", f"vault: t.dv.yaml\ntables: {{p: {pit % end}, q: {pit % end}}}"
        )
        lines = "".join(f"{key},v{number},{day(number)}\n" for key, number in rows)
        warehouse.write("t.csv", f"id,v,at\n{lines}")
        warehouse.execute("DROP TABLE IF EXISTS q")
        warehouse.update(GROUP, day(25))
        assert warehouse.bag("SELECT * FROM p") == warehouse.bag("SELECT * FROM q"), rows


def test_a_pit_that_is_still_empty_loads_again(warehouse_on):
    project(warehouse := warehouse_on("postgresql"))
    pit = "  pit: {kind: pit, hub: hub_t, inputs: sat_t, end: 2024-01-0%d}"
    for number, end in enumerate([1, 1, 4], 2):
        warehouse.write("t.bv.yaml", BUSINESS + pit % end)
        night(warehouse, number, "abcde"[number])
    assert warehouse.value("SELECT COUNT(DISTINCT sat_t_ldts) FROM pit") == 3


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("dm", MART.replace("merge\n    merge_key: id", "replace"), "write mode replace would"),
        ("dm", MART.replace("merge\n    merge_key: id", "append"), "add them twice"),
        ("bv", BUSINESS + "  v: {sql: \"FROM {{ changed('sat_t') }}\"}", "cannot be used here"),
    ],
)
def test_changed_rows_are_refused_where_they_would_lose_or_double_others(duck, file, text, said):
    project(duck)
    duck.write(f"t.{file}.yaml", text)
    duck.refused(GROUP, day(1), match=said)


def test_an_alias_is_added_only_where_the_query_has_none():
    query = "SELECT * FROM @ JOIN @ AS b USING (k) WHERE k IN (SELECT k FROM @ c)"
    spelled = with_changed_rows(query, "@", Relation("tea", "main"), DuckDialect())
    assert [part.split()[:2] for part in spelled.split("*/)")[1:]] == [
        ["AS", '"tea"'],
        ["AS", "b"],
        ["c)"],
    ]
