"""Feeds in which each file is a delivery: in a folder, on S3, or appended to an Iceberg table."""

import io
import json

import pyarrow as pa
import pytest
from pyarrow import parquet
from pyiceberg.catalog.sql import SqlCatalog

from support import s3, small_vault
from support.club import lose_ledger
from support.commands import vaultflow
from support.postgres import free_port
from support.small_vault import MODEL, values
from support.warehouse import day

FOLDER = {"kind": "csv", "folder": "in"}
BY_NAME = {"timestamp_from_name": {"pattern": r"_(\d{8})\.", "mask": "yyyyMMdd"}}
HISTORY = "SELECT id, v, s.load_date FROM sat_t s JOIN hub_t USING (t_hk) ORDER BY 1, 3"


def files_feed(warehouse, source=FOLDER, fields=None, **keys):
    fields = {"id": "integer", "v": "string"} | (fields or {})
    feed = {"source": source, "fields": fields, "incremental": "files"}
    warehouse.write("feeds/t.yaml", json.dumps(feed | keys))
    warehouse.write(MODEL, small_vault.TABLES)


def drop(warehouse, name, **rows):
    lines = "".join(f"{key.removeprefix('k')},{value}\n" for key, value in rows.items())
    return warehouse.write(f"in/{name}.csv", f"id,v\n{lines}")


def read(warehouse, number, **parameters):
    return warehouse.update(MODEL, day(number), **parameters).table("sat_t").counts.get("read", 0)


def test_each_file_is_one_delivery_and_is_loaded_once(warehouse):
    files_feed(warehouse)
    files = [drop(warehouse, "t9", k1="a"), drop(warehouse, "t10", k1="b", k2="x")]
    files.append(drop(warehouse, "t11", k1="a"))
    assert read(warehouse, 1) == 4
    assert values(warehouse) == ["a", "b", "a", "x"]
    files[0].unlink()
    drop(warehouse, "t10", k1="b", k2="x")
    assert read(warehouse, 2) == 0
    drop(warehouse, "t11", k1="corrected")
    assert read(warehouse, 3) == 1
    for file in files[1:]:
        file.unlink()
    assert read(warehouse, 4) == 0
    assert values(warehouse) == ["a", "b", "a", "corrected", "x"]


@pytest.fixture
def loaded(duck):
    files_feed(duck)
    for number, value in enumerate("abc", 1):
        drop(duck, f"t{2 * number}", k1=value)
    read(duck, 1)
    return duck


@pytest.mark.parametrize("cause", ["reread", "lost ledger", "corrected file", "late file"])
def test_old_files_that_are_read_again_replay_no_history(loaded, cause):
    if cause == "lost ledger":
        lose_ledger(loaded)
    if cause.endswith("file"):
        drop(loaded, "t2" if cause == "corrected file" else "t3", k1="old", k2="x")
    drop(loaded, "t7", k1="d")
    drop(loaded, "t8", k3="y")
    read(loaded, 2, reread=not cause.endswith("file"))
    assert values(loaded) == [*"abcd", *["x"] * cause.endswith("file"), "y"]


@pytest.mark.parametrize("renamed", ["feed", "table", "model"])
def test_loaded_files_stay_loaded_under_other_names(loaded, renamed):
    (loaded.folder / "in/t6.csv").unlink()
    model, tables = MODEL, small_vault.TABLES
    if renamed == "feed":
        (loaded.folder / "feeds/t.yaml").rename(loaded.folder / "feeds/u.yaml")
        tables = tables.replace(": t}", ": u}").replace("feed: t", "feed: u")
    elif renamed == "table":
        tables = tables.replace("sat_t: {", "sat_u: {table_name: sat_t, ")
    else:
        (loaded.folder / MODEL).unlink()
        model = "w.dv.yaml"
    loaded.write(model, tables)
    loaded.update(model, day(2))
    assert values(loaded) == [*"abc"]


def test_loaded_files_stay_loaded_in_another_folder(loaded):
    (loaded.folder / "in/t6.csv").unlink()
    (loaded.folder / "in").rename(loaded.folder / "moved")
    files_feed(loaded, FOLDER | {"folder": "moved"})
    read(loaded, 2)
    assert values(loaded) == [*"abc"]


OTHER_MODEL = "w.dv.yaml"


def second_model(warehouse, folder="in", field="v", **fields):
    """It loads the same satellite, from a feed of its own."""
    fields = {"id": "integer", "v": "string"} | fields
    feed = {"source": FOLDER | {"folder": folder}, "fields": fields, "incremental": "files"}
    warehouse.write("feeds/u.yaml", json.dumps(feed))
    hub = {"kind": "hub", "keys": "id", "feeds": "u"}
    satellite = {"kind": "satellite", "parent": "hub_t", "feed": "u"}
    satellite["attributes"] = [{"name": "v", "field": field}]
    warehouse.write(OTHER_MODEL, json.dumps({"tables": {"hub_t": hub, "sat_t": satellite}}))


@pytest.mark.parametrize(
    "reading",
    [
        {"folder": "other"},
        {"field": "w", "w": "string"},
        {"v": {"type": "string", "source_name": "w"}},
    ],
)
def test_two_models_keep_their_own_files_in_a_satellite_that_they_share(duck, reading):
    files_feed(duck)
    second_model(duck, **reading)
    duck.write("in/1.csv", "id,v,w\n1,a,b\n")
    duck.write("other/1.csv", "id,v,w\n1,b,b\n")
    read(duck, 1)
    duck.refused(OTHER_MODEL, day(2), match="may be older than the table's rows")
    duck.update(OTHER_MODEL, day(2), reread=True)
    for number, model in enumerate((MODEL, OTHER_MODEL), 3):
        duck.update(model, day(number))
    assert values(duck) == ["a", "b"]


def test_a_copied_model_that_turns_to_another_folder_has_its_own_files(loaded):
    second_model(loaded)
    loaded.update(OTHER_MODEL, day(2))
    second_model(loaded, "other")
    loaded.write("other/t6.csv", "id,v\n1,x\n")
    for number, model in enumerate((OTHER_MODEL, MODEL) * 2, 3):
        loaded.update(model, day(number))
    assert values(loaded) == [*"abcx"]
    loaded.write("other/t1.csv", "id,v\n1,old\n")
    loaded.refused(OTHER_MODEL, day(7), match="has loaded t2.csv, and this earlier file")


def test_a_folder_that_one_model_has_left_is_unknown_to_another(loaded):
    (loaded.folder / "in").rename(loaded.folder / "moved")
    files_feed(loaded, FOLDER | {"folder": "moved"})
    read(loaded, 2)
    second_model(loaded)
    drop(loaded, "t6", k1="x")
    loaded.update(OTHER_MODEL, day(3), reread=True)
    for number, model in enumerate((MODEL, OTHER_MODEL), 4):
        loaded.update(model, day(number))
    assert values(loaded) == [*"abcx"]


def test_files_stay_loaded_when_a_name_and_a_folder_come_back(loaded):
    (loaded.folder / MODEL).rename(loaded.folder / OTHER_MODEL)
    loaded.update(OTHER_MODEL, day(2))
    for number, (old, new) in enumerate((("in", "moved"), ("moved", "in")), 3):
        loaded.write(f"{old}/t{number}0.csv", f"id,v\n1,{new}\n")
        loaded.write(f"{old}/t{number}1.csv", "id,v\n1,z\n")
        (loaded.folder / old).rename(loaded.folder / new)
        files_feed(loaded, FOLDER | {"folder": new})
        (loaded.folder / MODEL).unlink()
        loaded.update(OTHER_MODEL, day(number))
    (loaded.folder / OTHER_MODEL).rename(loaded.folder / MODEL)
    assert read(loaded, 5) == 0
    assert values(loaded) == [*"abc", "moved", "z", "in", "z"]


def test_a_name_that_comes_back_with_another_move_replays_no_file(loaded):
    (loaded.folder / MODEL).rename(loaded.folder / OTHER_MODEL)
    loaded.update(OTHER_MODEL, day(2))
    drop(loaded, "t6", k1="d")
    drop(loaded, "t7", k1="e")
    for old, new in (("in", "moved"), ("moved", "again")):
        (loaded.folder / old).rename(loaded.folder / new)
        files_feed(loaded, FOLDER | {"folder": new})
        if new == "moved":
            loaded.update(OTHER_MODEL, day(3))
    loaded.refused(MODEL, day(4), match="may be older than the table's rows")
    loaded.update(MODEL, day(4), reread=True)
    assert values(loaded) == [*"abcde"]


def test_without_the_ledger_undated_files_are_not_taken_for_new(loaded):
    (loaded.folder / "in/t6.csv").unlink()
    lose_ledger(loaded)
    loaded.refused(MODEL, day(2), match="may be older than the table's rows")
    assert values(loaded) == [*"abc"]


def test_a_late_undated_file_is_refused_once_the_later_ones_are_gone(loaded):
    (loaded.folder / "in/t6.csv").unlink()
    drop(loaded, "t5", k1="old")
    loaded.refused(MODEL, day(2), match="t5.csv: feed 't' has loaded t6.csv")


def test_a_new_table_reads_the_files_that_the_others_have(loaded):
    loaded.write(MODEL, small_vault.TABLES + "  sat_new: {kind: satellite, parent: hub_t, feed: t}")
    drop(loaded, "t7", k1="d")
    assert read(loaded, 2) == 1
    assert loaded.rows("SELECT v FROM sat_new ORDER BY load_date") == [(v,) for v in "abcd"]
    assert values(loaded) == [*"abcd"]


@pytest.mark.skipping
def test_a_file_with_the_bytes_of_the_last_one_is_still_a_delivery(duck):
    files_feed(duck, **BY_NAME)
    for number, value in {1: "a", 9: "a", 5: "b"}.items():
        drop(duck, f"t_2024010{number}", k1=value)
        read(duck, 20)
    assert duck.rows(HISTORY) == [(1, "a", day(1)), (1, "b", day(5)), (1, "a", day(9))]
    drop(duck, "t_latest", k1="c")
    duck.refused(MODEL, match="t_latest.csv: feed 't' finds no time in this file's name")


def test_a_window_chooses_files_by_the_time_in_their_names(duck):
    files_feed(duck, **BY_NAME)
    for number in (1, 2, 3):
        drop(duck, f"t_2024010{number}", k1=f"v{number}")
    assert read(duck, 20, read_from="2024-01-02", read_to="2024-01-03") == 1
    assert read(duck, 21) == 3
    assert values(duck) == ["v1", "v2", "v3"]


@pytest.mark.parametrize("keys", [{}, BY_NAME], ids=["undated", "dated"])
def test_each_file_may_be_a_snapshot(warehouse, keys):
    files_feed(warehouse, full_snapshot=True, **keys)
    warehouse.write(MODEL, small_vault.TABLES.replace("[v]}", "[v], status: sts_t}"))
    drop(warehouse, "t_20240101", k1="a", k2="b")
    drop(warehouse, "t_20240102", k2="b")
    read(warehouse, 10)
    read(warehouse, 11)
    drop(warehouse, "t_20240103", k1="a", k2="b")
    read(warehouse, 12)
    query = "SELECT id, record_status FROM sts_t s JOIN hub_t USING (t_hk) ORDER BY 1, s.load_date"
    assert warehouse.rows(query) == [(1, "ACTIVE"), (1, "DELETED"), (1, "ACTIVE"), (2, "ACTIVE")]
    drop(warehouse, "t_20240104")
    warehouse.refused(MODEL, day(13), match="finds a snapshot without rows")


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_hive_folders_give_fields(duck, kind):
    source = {"kind": kind, "folder": "in", "subfolders": True}
    files_feed(duck, source, {"day": "date"}, timestamp="day")
    for number, value in {2: "a%2Fb", 1: "__HIVE_DEFAULT_PARTITION__"}.items():
        file = duck.write(f"in/day=2024-01-0{number}/v={value}/id=7/part.{kind}", "id\n1\n")
        if kind == "parquet":
            parquet.write_table(pa.table({"id": [1]}), file)
        assert read(duck, 20) == 1
    assert duck.rows(HISTORY) == [(1, None, day(1)), (1, "a/b", day(2))]


def test_files_on_s3(duck, caplog):
    secrets = {"s3_access_key": s3.ACCESS_KEY, "s3_secret_key": s3.SECRET_KEY}

    def feed(endpoint, place, kind="csv"):
        source = {"kind": kind, "folder": f"s3://{place}", "s3_endpoint": endpoint}
        files_feed(duck, source | secrets | {"include": rf".*\.{kind}"})

    def put(name, content):
        with files.open_output_stream(f"drop/in/{name}") as stream:
            stream.write(content)

    with s3.server() as (url, files):
        files.create_dir("drop")
        put("t1.csv", b"id,v\n1,a\n")
        feed(url, "drop/in")
        assert read(duck, 1) == 1
        put("t2.csv", b"id,v\n1,b\nx,c\n")
        duck.refused(MODEL, day(2), match="s3://drop/in/t2.csv:3: feed 't' cannot read field 'id'")
        feed(url, "nowhere/in")
        duck.refused(MODEL, day(2), match="reads s3://nowhere/in, which does not exist")
        feed(f"http://127.0.0.1:{free_port()}", "drop/in")
        said = str(duck.refused(MODEL, day(2), match="cannot read s3://drop/in").errors)
        assert s3.SECRET_KEY not in said + caplog.text
        put("t2.csv", b"id,v\n1,b\n")
        feed(url, "drop/in/")
        assert read(duck, 3) == 1
        parquet.write_table(pa.table({"id": [1], "v": ["c"]}), content := io.BytesIO())
        put("t3.parquet", content.getvalue())
        feed(url, "drop/in", "parquet")
        assert read(duck, 4) == 1
    assert values(duck) == ["a", "b", "c"]


def test_an_iceberg_feed_reads_what_was_appended(duck, tmp_path):
    def rows(**by_key):
        return pa.table({"id": [int(key[1:]) for key in by_key], "v": list(by_key.values())})

    uri = f"sqlite:///{tmp_path}/lake.db"
    catalog = SqlCatalog("default", uri=uri, warehouse=tmp_path.as_uri())
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.t", rows(k1="a").schema)
    files_feed(duck, {"kind": "iceberg", "catalog_uri": uri, "namespace": "shop", "table": "t"})
    assert read(duck, 1) == 0
    table.append(rows(k1="a", k2="b"))
    assert read(duck, 2) == 2
    table.append(rows(k3="c"))
    table.append(rows(k4="d"))
    assert read(duck, 3) == 2
    assert read(duck, 4) == 0
    table.delete("id = 1")
    table.append(rows(k1="again"))
    assert read(duck, 5) == 4
    assert values(duck) == ["a", "again", "b", "c", "d"]
    table.append(rows(k2="y"))
    table.append(rows(k2="x"))
    assert read(duck, 6) == 2
    assert values(duck) == ["a", "again", "b", "x", "c", "d"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("t.dv.yaml", "would be replaced by only the new rows of feed 't'"),
        ("t.dm.yaml", "whose changes only a raw vault can follow"),
    ],
)
def test_a_table_that_needs_all_rows_refuses_the_feed(loaded, table, message):
    reference = "{kind: reference, keys: id, attributes: v, feeds: t}"
    dimension = "{kind: dimension, source: {record: t}, natural_keys: id}"
    loaded.write(table, f"tables: {{x: {reference if 'dv' in table else dimension}}}")
    loaded.refused(table, match=message)


def test_the_time_in_a_name_and_a_jobs_marker_are_no_news_to_the_gate(duck, prefect_api):
    files_feed(duck, **BY_NAME)
    drop(duck, "t_20240101", k1="a")
    duck.write("in/_SUCCESS", "")
    duck.options(groups={"g": MODEL})
    strict = "--settings", "schema_gate=FAIL_ON_WARNINGS", f"--project={duck.folder}"
    assert vaultflow("group", "update", *strict).code == 0
    assert values(duck) == ["a"]
