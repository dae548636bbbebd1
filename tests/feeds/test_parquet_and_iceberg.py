"""Sources that bring their own types."""

import json
import threading
from datetime import UTC, date, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pyarrow as pa
import pytest
from pyarrow import parquet
from pyiceberg.catalog.sql import SqlCatalog

from vaultflow.core.formats.project import Project
from vaultflow.core.formats.resolve.feeds import find_feed

FIELDS = ["id:Integer", "s", "d:BigNumber:9:2", "t:Timestamp", "day:Date", "x:Binary", "nested"]
TABLE = pa.table(
    {
        "unused": [0, 0],
        "S": ["", None],
        "id": pa.array([1, 2], pa.int32()),
        "d": [Decimal("1.25"), None],
        "t": [datetime(2024, 7, 1, 10, tzinfo=UTC), None],
        "day": [date(2024, 2, 29), None],
        "x": [b"\0\xff", None],
        "nested": [{"a": [1]}, None],
    }
)
ROWS = [
    (
        1,
        "",
        Decimal("1.25"),
        datetime(2024, 7, 1, 12),
        datetime(2024, 2, 29),
        b"\0\xff",
        '{"a":[1]}',
    ),
    (2, *[None] * 6),
]


def write(things, name, table):
    parquet.write_table(pa.table(table), things.write(f"in/{name}.parquet", ""))


@pytest.fixture
def lake(tmp_path):
    uri = f"sqlite:///{tmp_path}/lake.db"
    catalog = SqlCatalog("default", uri=uri, warehouse=f"file://{tmp_path}/lake")
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.things", TABLE.schema)
    table.append(TABLE)
    return table, {"catalogUri": uri, "namespace": "shop", "tableName": "things"}


def test_parquet_binds_by_name(things_on_each):
    write(things_on_each, "a", TABLE)
    things_on_each.warehouse.options(time_zone="Europe/Brussels")
    assert things_on_each.files(FIELDS, "PARQUET").load() == ROWS


def test_parquet_takes_the_catalogs_types(things_on_each):
    things = things_on_each
    columns = {"id": [7.0], "flag": [True], "day": pa.array(["03/04/2025"]).dictionary_encode()}
    write(things, "a", columns | {"r": pa.array([0.1], pa.float32()), "n": pa.nulls(1)})
    write(things, "b", columns | {"id": [8], "r": [0.2], "n": pa.array([2**64 - 1], pa.uint64())})
    fields = ["id:Integer", "flag", "day:Date", "r:Number", "n"]
    things.files(fields, "PARQUET", options={"day": {"conversion": {"conversionMask": "d/M/yyyy"}}})
    assert things.load() == [
        (7, "Y", datetime(2025, 4, 3), 0.1, None),
        (8, "Y", datetime(2025, 4, 3), 0.2, str(2**64 - 1)),
    ]


def test_parquet_bytes_are_decoded_for_a_string_field(things):
    things.files(["id", "name"], "PARQUET")
    write(things, "a", {"id": [1], "name": [b"\xff"]})
    things.refused("field 'name' in row 1")
    write(things, "a", {"id": [1], "name": ["é".encode()]})
    assert things.load() == [("1", "é")]


def test_parquet_faults(things):
    things.files(["id:Integer", "t:Timestamp"], "PARQUET")
    write(things, "a", {"id": [1, 2], "t": pa.array([1000, 1001], pa.timestamp("ns"))})
    things.refused(r"a.parquet: .*'t' in row 2: .*000001001' is finer")
    write(things, "a", {"id": [1.5], "t": [datetime(2024, 1, 1)]})
    things.refused("holds '1.5'")
    write(things, "b", {"id": [1]})
    assert "b.parquet: feed 'things' needs the column 't'" in things.errors()
    write(things, "b", {"id": [1], "t": [True]})
    assert "as boolean and timestamp" in things.errors()
    things.write("in/b.parquet", "id,t\n1,2\n")
    assert "as Parquet" in things.errors()


def test_iceberg_on_a_local_catalog(things_on_each, lake):
    things_on_each.warehouse.options(time_zone="Europe/Brussels")
    assert things_on_each.define(FIELDS, "ICEBERG", physicalIcebergTable=lake[1]).load() == ROWS


def test_iceberg_snapshots_and_branches(things, lake):
    table, place = lake
    first = table.current_snapshot().snapshot_id
    table.delete("id = 1")
    table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, "audit").commit()
    table.overwrite(TABLE[:1])

    def reading(**keys):
        things.warehouse.reset()
        return things.define(FIELDS[:2], "ICEBERG", physicalIcebergTable=place | keys)

    assert reading().load() == [(1, "")]
    assert reading(branch="audit").load() == [(2, None)]
    assert reading(branch="audit", snapshotId=str(first)).load() == [(1, ""), (2, None)]
    assert "Did you mean 'audit'" in reading(branch="audits").errors()
    assert "snapshot 5" in reading(snapshotId="5").errors()
    assert "shop.nothing" in reading(tableName="nothing").errors()


def test_iceberg_through_a_mock_of_the_rest_catalog(things, lake):
    table, place = lake
    answers = {
        "/v1/config": {"defaults": {}, "overrides": {}},
        "/v1/namespaces/shop/tables/things": {
            "metadata-location": table.metadata_location,
            "metadata": json.loads(table.metadata.model_dump_json()),
        },
    }
    refusal = {"error": {"message": "key topsecret42 refused", "type": "Missing", "code": 404}}

    class Catalog(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.get(self.path.partition("?")[0])
            self.send_response(200 if answer else 404)
            self.end_headers()
            self.wfile.write(json.dumps(answer or refusal).encode())

    with HTTPServer(("127.0.0.1", 0), Catalog) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        place |= {"catalogUri": f"http://127.0.0.1:{server.server_port}"}
        place |= {"s3AccessKey": "keyname42", "s3SecretKey": "topsecret42"}
        try:
            rows = things.define(FIELDS[:2], "ICEBERG", physicalIcebergTable=place).load()
            things.define(FIELDS[:2], "ICEBERG", physicalIcebergTable=place | {"tableName": "x"})
            errors = things.errors()
        finally:
            server.shutdown()
    assert rows == [(1, ""), (2, None)]
    assert "key ******** refused" in errors
    project = Project(things.folder)
    assert "42" not in repr(
        find_feed(project, "things", None, project.options_at).source.s3_secret_key
    )
    assert project.secrets.mask("keyname42") == "********"


PARQUET = {"kind": "parquet", "folder": "in"}


def damage(file, table):
    """Write the file with checksums, and change one letter of the text `Rome` in it."""
    plain = {"compression": "none", "write_statistics": False, "use_dictionary": False}
    parquet.write_table(table, file, write_page_checksum=True, **plain)
    file.write_bytes(file.read_bytes().replace(b"Rome", b"Rume"))


def test_a_parquet_page_that_fails_its_checksum_is_refused(feed):
    damage(feed.write("in/a.parquet", ""), pa.table({"code": ["A"], "city": ["Rome"]}))
    feed.declare(PARQUET, {"code": "string", "city": "string"}).refused("a.parquet.*checksum")


def test_an_iceberg_page_that_fails_its_checksum_is_refused(things, lake, tmp_path):
    table, place = lake
    (file,) = (tmp_path / "lake").rglob("*.parquet")
    rows = parquet.read_table(file)
    damage(file, rows.set_column(1, rows.field(1), pa.array(["Rome", None], rows.field(1).type)))
    table.update_schema().rename_column("S", "city").commit()
    things.define(["id:Integer", "city"], "ICEBERG", physicalIcebergTable=place)
    things.refused(f"{file.name}.*checksum")


def test_nested_values_are_json(feed):
    by_day = pa.map_(pa.date32(), pa.list_(pa.float64()))
    columns = {
        "code": ["A"],
        "struct": [{"b": b"\xff", "d": Decimal("1.50"), "t": datetime(2024, 1, 2), "s": 'é"'}],
        "map": pa.array([[(date(2024, 1, 2), [float("nan"), float("-inf"), 0.5, None])]], by_day),
    }
    feed.declare(PARQUET, dict.fromkeys(columns, "string"))
    write(feed, "a", columns | {"map": pa.array([[(date(2024, 1, 2), [])] * 2], by_day)})
    feed.refused("'map' in row 1: .*keys repeat")
    write(feed, "a", columns)
    struct = '{"b":"/w==","d":"1.50","t":"2024-01-02 00:00:00","s":"é\\""}'
    assert feed.load() == [("A", struct, '{"2024-01-02":["NaN","-Infinity",0.5,null]}')]


def test_long_field_names_load_under_short_attributes(feed_on_each):
    feed, (one, two) = feed_on_each, (f"{'Question_' * 30}{n}" for n in (1, 2))
    write(feed, "a", {"code": ["A"], one: ["x"], two: ["y"]})
    feed.declare(PARQUET, dict.fromkeys(("code", one, two), "string"))
    model = json.loads((feed.folder / feed.model_file).read_text())
    model["tables"]["sat_thing"]["attributes"] = {"x": {"field": one}, "y": {"field": two.lower()}}
    feed.write(feed.model_file, json.dumps(model))
    feed.names = ["code", "x", "y"]
    assert feed.load() == [("A", "x", "y")]


def test_a_field_that_fits_two_columns_is_refused(feed):
    write(feed, "a", {"code": ["A"], "City": ["Rome"], "CITY": ["Oslo"]})
    feed.declare(PARQUET, {"code": "string", "city": "string"}).refused("two columns named 'city'")
    fields = {"code": "string", "city": {"source_name": "CITY"}}
    assert feed.declare(PARQUET, fields).load() == [("A", "Oslo")]


def test_a_nul_in_text_is_stored_or_named_where_it_cannot_be(feed_on_each):
    write(feed_on_each, "a", {"code": ["A", "B"], "remark": ["", "a\0b"]})
    feed = feed_on_each.declare(PARQUET, {"code": "string", "remark": "string"})
    if feed.warehouse.engine == "postgresql":
        feed.refused(r"a.parquet: .*'remark' in row 2: .*U\+0000")
    else:
        assert feed.load() == [("A", ""), ("B", "a\0b")]
