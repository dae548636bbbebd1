"""Feeds that are read from the mark of a cursor on."""

import json
import sqlite3
from datetime import datetime, timedelta

import pytest

from support import small_vault
from support.commands import vaultflow
from support.hop import hub, satellite
from support.small_vault import MODEL, values
from support.warehouse import day

NOON = datetime(2024, 1, 1, 12)
CREATE = "CREATE TABLE src (id BIGINT, v TEXT, changed {})"


def at(minutes):
    return NOON + timedelta(minutes=minutes)


def cursor_feed(warehouse, on="Vault", kind="timestamp", source=None, **keys):
    feed = {
        "source": source or {"connection": on, "table": "src"},
        "fields": {"id": "integer", "v": "string", "changed": kind},
        "incremental": {"cursor": "changed"} | keys.pop("incremental", {}),
    }
    warehouse.write("feeds/t.yaml", json.dumps(feed | keys))
    warehouse.write(MODEL, small_vault.TABLES)


def read(warehouse, number, **parameters):
    result = warehouse.update(MODEL, day(number), **parameters)
    return result.table("sat_t").counts["read"]


@pytest.fixture
def started(duck):
    cursor_feed(duck)
    duck.execute(CREATE.format("TIMESTAMP"))
    duck.fill("src", [(1, "a", at(-600)), (2, "b", at(0))])
    assert read(duck, 2) == 2
    return duck


@pytest.mark.parametrize("on", ["Vault", "CRM"])
def test_a_cursor_reads_from_an_hour_before_its_mark(warehouse, on):
    cursor_feed(warehouse, on)
    warehouse.execute(CREATE.format("TIMESTAMP"), on=on)
    future = datetime(2999, 1, 1)
    warehouse.fill("src", [(1, "a", at(-600)), (2, "b", at(0)), (9, "ahead", future)], on=on)
    assert read(warehouse, 2) == 3
    rows = [(1, "unseen", at(-61)), (3, "committed late", at(-60)), (4, "undated", None)]
    warehouse.fill("src", [*rows, (2, "c", at(90))], on=on)
    assert read(warehouse, 3) == 3
    assert values(warehouse) == ["a", "b", "c", "committed late", "undated", "ahead"]
    assert read(warehouse, 4) == 2


def test_a_zoned_cursor_is_compared_in_the_projects_zone(warehouse_on):
    warehouse = warehouse_on("duckdb", crm="postgresql")
    warehouse.options(time_zone="Asia/Tokyo")
    cursor_feed(warehouse, "CRM", incremental={"lookback": "0"})
    insert = "INSERT INTO src VALUES ({}, 'x', '2024-01-01 {}+00')"
    warehouse.execute(CREATE.format("TIMESTAMPTZ"), insert.format(1, "10:00"), on="CRM")
    read(warehouse, 2)
    warehouse.execute(insert.format(2, "10:01"), insert.format(3, "09:59"), on="CRM")
    assert read(warehouse, 3) == 2


def test_the_repeated_hour_is_read_again(duck):
    duck.options(time_zone="Europe/Brussels")
    cursor_feed(duck, incremental={"lookback": "5m"})
    insert = "INSERT INTO src VALUES ({0}, 'x{0}', '2023-10-29 {1}')"
    duck.execute(CREATE.format("TIMESTAMPTZ"), insert.format(1, "02:50:00+02"))
    read(duck, 2)
    duck.execute(insert.format(2, "02:10:00+01"))
    read(duck, 3)
    assert values(duck) == ["x1", "x2"]


@pytest.mark.parametrize(
    ("kind", "marked", "older", "late"),
    [("timestamp", at(0), at(-90), at(-30)), ("integer", 2**60 + 9, 2**60 + 3, 2**60 + 5)],
)
@pytest.mark.parametrize("where", ["sqlite", "csv"])
def test_other_sources_follow_a_cursor_too(duck, where, kind, marked, older, late):
    query = "SELECT * FROM src WHERE v NOT LIKE '%:no'"
    source = {"kind": "query", "connection": "Old", "sql": query}
    duck.options(connections={"Old": "sqlite:///old.db"})
    lookback = {"lookback": 5} if kind == "integer" else {}
    source = source if where == "sqlite" else {"kind": "csv", "file": "t.csv"}
    cursor_feed(duck, kind=kind, source=source, incremental=lookback)
    for number, rows in enumerate([[(1, "a", marked)], [(2, "old", older), (3, "b", late)]], 2):
        duck.write("t.csv", "id,v,changed\n" + "".join("{},{},{}\n".format(*row) for row in rows))
        with sqlite3.connect(duck.folder / "old.db") as old:
            old.execute(CREATE.format(kind).replace("TABLE", "TABLE IF NOT EXISTS"))
            old.executemany("INSERT INTO src VALUES (?, ?, ?)", [tuple(map(str, r)) for r in rows])
        read(duck, number)
    assert values(duck) == ["a", "b"]


def test_a_table_that_failed_was_added_or_was_emptied_reads_what_it_lacks(started):
    duck = started
    duck.fill(
        "src", [(1, "a", at(-600)), (3, "c", at(300)), (3, "other", at(300)), (4, "d", at(900))]
    )
    duck.refused(MODEL, day(3), match="conflicting rows")
    duck.execute("DELETE FROM src WHERE v = 'other'")
    assert read(duck, 4) == 2
    duck.write(MODEL, small_vault.TABLES + "  sat_new: {kind: satellite, parent: hub_t, feed: t}")
    assert read(duck, 5) == 3
    assert duck.value("SELECT COUNT(*) FROM sat_new") == 3
    assert read(duck, 6) == 1
    duck.execute("DELETE FROM sat_t")
    read(duck, 7)
    assert values(duck) == ["a", "c", "d"]


def test_another_source_or_attribute_is_read_whole(started):
    started.execute("CREATE TABLE other AS SELECT id + 10 AS id, v, changed FROM src")
    cursor_feed(started, source={"connection": "Vault", "table": "other"})
    assert read(started, 3) == 2
    started.write(MODEL, small_vault.TABLES.replace("[v]", "[v, changed]"))
    assert read(started, 4) == 2


def test_a_window_leaves_the_mark_and_a_reread_ignores_it(started, prefect_api):
    duck, project = started, f"--project={started.folder}"
    duck.fill("src", [(n, f"v{n}", at(m)) for n, m in {3: -300, 4: -200, 5: 100, 6: 900}.items()])
    window = "--from", str(at(-300)), "--to", str(at(-200))
    assert vaultflow("dv", "update", MODEL, project, *window).code == 0
    assert values(duck) == ["a", "b", "v3"]
    duck.update(MODEL, read_from=str(at(800)))
    duck.update(MODEL)
    assert values(duck) == ["a", "b", "v3", "v5", "v6"]
    assert vaultflow("dv", "update", MODEL, project, "--reread").code == 0
    assert values(duck) == ["a", "b", "v3", "v4", "v5", "v6"]


def test_a_window_of_an_undated_log_makes_no_old_value_current(warehouse):
    cursor_feed(warehouse)
    warehouse.execute(CREATE.format("TIMESTAMP"))
    warehouse.fill("src", [(1, "old", at(-600)), (1, "new", at(0))])
    read(warehouse, 2)
    warehouse.fill("src", [(1, "old", at(-600)), (1, "new", at(0)), (2, "missed", at(-400))])
    warehouse.refused(MODEL, day(3), match="may be older than the stored", read_to=str(at(-300)))
    assert values(warehouse) == ["new"]
    read(warehouse, 2, read_from=str(at(-500)), read_to=str(at(-300)))
    assert values(warehouse) == ["new", "missed"]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ("ref_t: {kind: reference, keys: id, feeds: t, load_mode: merge}", "keeps no history"),
        (
            "hub_v: {kind: hub, keys: v, feeds: t}\n"
            "  lnk: {kind: link, hubs: [hub_t, hub_v], feeds: t}\n"
            "  eff: {kind: effectivity, link: lnk, driving: hub_t, feed: t}",
            "has no timestamp",
        ),
    ],
)
def test_a_window_with_an_end_is_refused_for_a_current_state(started, tables, message):
    started.write(MODEL, f"{small_vault.TABLES}  {tables}")
    started.refused(MODEL, day(3), match=message, read_to=str(at(-300)))


@pytest.mark.parametrize(
    ("keys", "window", "message"),
    [
        ({}, {"read_from": "17"}, "needs a time, and '17' is none"),
        ({}, {"read_from": "2024-02-01", "read_to": "2024-01-01"}, "is empty"),
        ({"order_by": "changed"}, {"read_to": "2024-01-01"}, "would become the current ones"),
    ],
)
def test_a_window_that_cannot_be_meant_is_refused(started, keys, window, message):
    cursor_feed(started, **keys)
    started.refused(MODEL, match=message, **window)


@pytest.mark.parametrize(
    ("kind", "keys", "message"),
    [
        ("timestamp", {"incremental": {"cursor": "chnaged"}}, "Did you mean 'changed'"),
        ("string", {}, "has the cursor field 'changed', whose type is string"),
        ("integer", {}, "has the cursor field 'changed' as integer, and its source as timestamp"),
        ("timestamp", {"incremental": {"lookback": "2"}}, "Write it as 90s"),
        ("timestamp", {"full_snapshot": True}, "is incremental and a full snapshot"),
    ],
)
def test_a_wrong_cursor_is_named_and_moves_no_mark(started, kind, keys, message):
    started.execute(
        "INSERT INTO src VALUES (3, 'c', '2024-01-01 15:00'), (4, 'd', '2024-01-01 20:00')"
    )
    cursor_feed(started, kind=kind, **keys)
    started.refused(MODEL, day(3), match=message)
    cursor_feed(started)
    assert read(started, 4) == 3


def test_a_hop_feed_is_made_incremental_in_vaultflow_yaml(duck):
    duck.feed("f", ["id", "op", "seq:Integer", "x"], [("A", "I", 1, "a"), ("B", "I", 2, "b")])
    sat = satellite("sat", "hub_c", "f", ["x"], statusTrackingEnabled=True)
    duck.model("v.hdv", hub("hub_c", ["id"], ["f"]), sat)
    changes = {"full_snapshot": False, "operation": "op", "incremental": {"cursor": "seq"}}
    duck.options(feeds={"f": changes | {"order_by": "seq"}})
    duck.update("v.hdv", day(1))
    duck.execute("INSERT INTO f VALUES ('A', 'D', 3, NULL)")
    assert duck.update("v.hdv", day(2)).table("sat").counts == {"read": 2, "statuses": 1}
