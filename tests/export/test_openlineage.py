"""The exported events, as files and as posts to a mock on loopback."""

import json
import threading
import typing
from enum import Enum
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import UnionType

import attrs
import pytest
from openlineage.client.generated import base
from openlineage.client.generated.column_lineage_dataset import ColumnLineageDatasetFacet
from openlineage.client.generated.datasource_dataset import DatasourceDatasetFacet
from openlineage.client.generated.schema_dataset import SchemaDatasetFacet

from support.commands import vaultflow

FACETS = {
    "columnLineage": ColumnLineageDatasetFacet,
    "dataSource": DatasourceDatasetFacet,
    "schema": SchemaDatasetFacet,
}


def conform(value, kind):
    """The client ships no JSON Schema, but classes generated from it: hold JSON against those."""
    if isinstance(kind, UnionType):
        (kind,) = set(typing.get_args(kind)) - {type(None)}
    if (container := typing.get_origin(kind)) is not None:
        assert isinstance(value, container)
        for key, item in value.items() if container is dict else enumerate(value):
            own = typing.get_args(kind)[-1]
            conform(item, FACETS.get(key, own) if own is base.DatasetFacet else own)
    elif attrs.has(kind):
        hints, fields = typing.get_type_hints(kind), attrs.fields(kind)
        assert kind in (base.RunFacet, base.DatasetFacet) or set(value) <= {f.name for f in fields}
        for field in fields:
            if field.name in value:
                conform(value[field.name], hints[field.name])
                if field.validator:
                    field.validator(None, field, value[field.name])
            else:
                assert type(None) in typing.get_args(hints[field.name]), field.name
    else:
        assert kind(value) if issubclass(kind, Enum) else type(value) is kind


def exported(folder):
    assert vaultflow("export", "lineage", "--project", folder).code == 0
    summary = json.loads((folder / "work/lineage/export-summary.json").read_text())
    files = [folder / path for path in summary["writtenPaths"]]
    return {file.stem: json.loads(file.read_text()) for file in files}


def test_the_events_have_the_shape_of_the_specification(demo):
    events = exported(demo)
    for event in events.values():
        conform(event, base.RunEvent)
    fact = events["dm_sales_fact_sales"]
    assert fact["job"]["namespace"] == "hop-data-vault/shop"
    assert (fact["job"]["name"], fact["eventType"]) == ("dm/sales/fact_sales", "COMPLETE")
    del fact["outputs"][0]["facets"]["columnLineage"]["fields"]["amount"]["inputFields"][0]["field"]
    with pytest.raises(AssertionError, match="field"):
        conform(fact, base.RunEvent)


def test_the_events_lead_from_a_measure_to_its_source_field(demo):
    outputs = {e["outputs"][0]["name"]: e["outputs"][0] for e in exported(demo).values()}
    field, path = {"name": "fact_sales", "field": "quantity"}, []
    while field["name"] in outputs:
        facet = outputs[field["name"]]["facets"]["columnLineage"]
        (field,) = facet["fields"][field["field"]]["inputFields"]
        path.append((field["namespace"], field["name"], field["field"]))
    assert path == [
        ("ShopWarehouse", "sales_lines", "quantity"),
        ("ShopWarehouse", "sat_order_line", "quantity"),
        ("hop", "hop/shop/sources/order_lines", "quantity"),
    ]
    (key,) = outputs["hub_order"]["facets"]["columnLineage"]["fields"]["order_hk"]["inputFields"]
    assert key["transformations"] == [
        {"type": "DIRECT", "subtype": "TRANSFORMATION", "masking": True}
    ]


def test_no_export_holds_a_password(demo, monkeypatch):
    url = "postgresql://ann:hunter2a@127.0.0.1:6543/edw?sslpassword=hunter2b"
    monkeypatch.setenv("VAULTFLOW_CONNECTION_SHOPWAREHOUSE", url)
    jdbc = {
        "manualUrl": "jdbc:postgresql://127.0.0.1/crm?password=hunter2c",
        "password": "hunter2d",
    }
    (demo / "metadata/rdbms/ShopSource.json").write_text(
        json.dumps({"rdbms": {"POSTGRESQL": jdbc}})
    )
    event = exported(demo)["dv_shop_hub_order"]
    uris = [own["facets"]["dataSource"]["uri"] for own in event["inputs"] + event["outputs"]]
    assert uris == ["postgresql://127.0.0.1/crm", "postgresql://127.0.0.1:6543/edw"]
    assert vaultflow("export", "architecture", "--project", demo).code == 0
    files = [file for file in (demo / "work").rglob("*") if file.is_file()]
    assert [file for file in files if "hunter2" in file.read_text()] == []


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.posts.append((self.path, self.headers["X-Key"], event))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.status, server.url = [], 201, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_events_are_posted_only_to_the_url_that_is_given(demo, collector, monkeypatch):
    monkeypatch.setenv("LINEAGE_API_KEY", "Bearer hunter2")
    monkeypatch.setenv("OPENLINEAGE_URL", collector.url)
    events = exported(demo)
    assert collector.posts == []
    words = "export", "lineage", "--project", demo, "--key-header=X-Key"
    assert vaultflow(*words, f"--url={collector.url}/api").code == 0
    assert [post[:2] for post in collector.posts] == [("/api", "Bearer hunter2")] * len(events)
    conform(collector.posts[0][2], base.RunEvent)
    collector.status = 307
    outcome = vaultflow(*words, f"--url={collector.url}/api?token=hunter2")
    assert (outcome.code, "answers 307" in outcome.err) == (1, True)
    assert "hunter2" not in outcome.out + outcome.err
    assert "/elsewhere" not in {path for path, _, _ in collector.posts}
