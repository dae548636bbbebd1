"""Compressed files, Spark's folders, marks for missing values, and files of the wrong format."""

import gzip

import pyarrow as pa
import pytest
from pyarrow import parquet

FIELDS = {"id": "string", "n": "integer"}
CSV = b"id,n\na,1\n"
XML = {"kind": "xml", "rows": "/all/one", "fields": [{"name": n, "path": f"@{n}"} for n in FIELDS]}


@pytest.mark.parametrize(
    ("source", "suffix", "earlier", "later"),
    [
        ({"kind": "csv"}, "csv", b"\xef\xbb\xbfid,n\na,1\nb,2\n", b"id,n\nb,3\n"),
        ({"kind": "jsonl"}, "json", b'{"id":"a","n":1}\n{"id":"b","n":2}', b'{"id":"b","n":3}'),
        (XML, "xml", b'<all><one id="a" n="1"/></all>', b'<all><one id="b" n="3"/></all>'),
    ],
    ids=["csv", "jsonl", "xml"],
)
def test_compressed_parts_in_a_folder_of_sparks(feed, source, suffix, earlier, later):
    feed.write(f"in/part-00009.{suffix}.gz", gzip.compress(earlier))
    feed.write(f"in/part-00010.{suffix}.ZST", pa.compress(later, "zstd", asbytes=True))
    for name in ("_SUCCESS", "._SUCCESS.crc", "_committed_17", f"_temporary/0/part-00011.{suffix}"):
        feed.write(f"in/{name}", b"\0")
    if suffix != "xml":
        feed.write(f"in/part-00007.{suffix}", b"")
        feed.write(f"in/part-00008.{suffix}.gz", gzip.compress(b""))
    feed.declare({**source, "folder": "in", "subfolders": True}, FIELDS, incremental="files")
    feed.warehouse.update(feed.model_file)
    latest = (
        "SELECT id, MAX(n) FROM hub_thing JOIN sat_thing USING (thing_hk) GROUP BY 1 ORDER BY 1"
    )
    assert feed.warehouse.rows(latest) == [("a", 1), ("b", 3)]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv.gz", gzip.compress(CSV)[:-9], "cannot unpack this file as gzip"),
        ("a.csv", gzip.compress(CSV), "gzip has compressed"),
        ("a.xlsx", b"PK\x03\x04\x14\0", "kind: excel"),
        ("a.json", b'{"id": "a", "n": 1}\n', "kind: jsonl"),
    ],
    ids=range(4),
)
def test_a_csv_feed_says_what_a_file_is(feed, name, data, message):
    feed.write(f"in/{name}", data)
    assert message in feed.declare({"kind": "csv", "folder": "in"}, FIELDS).errors()


@pytest.mark.parametrize("empty", ["02/part-00000.csv", "01/data_2.csv", "01/part-2.csv"])
def test_an_empty_part_that_is_alone_or_not_sparks_is_refused(feed, empty):
    feed.write("in/2025-01-01/part-00000.csv", CSV)
    feed.write(f"in/2025-01-{empty}", b"")
    feed.declare({"kind": "csv", "folder": "in", "subfolders": True}, FIELDS)
    assert "the file is empty" in feed.errors()


def test_a_delta_table_is_not_read_as_its_files(feed):
    feed.write("in/_delta_log/0.json", "{}")
    parquet.write_table(pa.table({"id": ["a"], "n": [1]}), feed.folder / "in/part-0.parquet")
    assert "Delta table" in feed.declare({"kind": "parquet", "folder": "in"}, FIELDS).errors()


@pytest.mark.skipping
def test_nulls_names_missing_values_and_is_a_change_of_the_feed(feed):
    fields, content = {**FIELDS, "note": "string"}, "id,n,note\na, NULL,NA\nb,2,NAN\n"
    feed.in_csv(fields, content).refused(r'add `nulls: \["NULL"\]` to the feed')
    assert feed.in_csv(fields, content, nulls=["NULL"]).load() == [
        ("a", None, "NA"),
        ("b", 2, "NAN"),
    ]
    feed.in_csv(fields, content, nulls=["NULL", "NA"]).warehouse.update(feed.model_file)
    notes = feed.warehouse.rows("SELECT note FROM sat_thing ORDER BY 1 NULLS LAST")
    assert notes == [("NA",), ("NAN",), (None,)]


def test_nulls_is_refused_where_it_cannot_apply(feed):
    feed.declare({"kind": "parquet", "folder": "in", "nulls": ["NA"]}, FIELDS)
    assert "only for CSV, Excel and JSON Lines" in feed.errors()


def test_three_decimals_are_in_doubt_for_a_field_of_two(feed):
    feed.in_csv({"id": "string", "n": "decimal(9,2)"}, "id,n\na,2.25\nb,1.500\n")
    feed.refused(r"csv:3: .*'1.500' has two readings.*\n.*decimal: ','")


def test_times_that_a_timestamp_cannot_hold_load_as_text(feed_on_each):
    feed, moment = feed_on_each, 1_700_000_000_120_000_000
    fine, far = pa.timestamp("ns", "Asia/Tokyo"), pa.timestamp("us")
    visit = pa.struct([("at", pa.list_(fine)), ("end", pa.map_(pa.string(), far))])
    columns = {
        "id": ["a", "b", "c"],
        "seen": pa.array([moment + 1, moment, -1], fine),
        "coarse": pa.array([None, moment // 1000, None], pa.timestamp("us", "Asia/Tokyo")),
        "visit": pa.array([{"at": [moment + 1], "end": [("x", 16 * 10**17)]}, None, None], visit),
    }
    parquet.write_table(pa.table(columns), feed.folder / "things.parquet")
    feed.declare({"kind": "parquet", "file": "things.parquet"}, dict.fromkeys(columns, "string"))
    nested = (
        '{"at":["2023-11-14 22:13:20.120000001+00:00"],"end":{"x":"52671-12-25 12:26:40.000000"}}'
    )
    assert feed.load() == [
        ("a", "2023-11-14 22:13:20.120000001", None, nested),
        ("b", "2023-11-14 22:13:20.12", "2023-11-14 22:13:20.12", None),
        ("c", "1969-12-31 23:59:59.999999999", None, None),
    ]
