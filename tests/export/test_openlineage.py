"""The exported events, as files and as posts to a mock on loopback."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry, Resource

from support.commands import vaultflow
from vaultflow.core.engines.database import Address
from vaultflow.core.engines.url import Url
from vaultflow.core.export.places import table_dataset

# A copy of the folder `spec` of OpenLineage's repository. Its client ships no JSON Schema.
USUAL_SCHEMAS = Path(__file__).parents[3] / "shared/openlineage"
SCHEMAS = Path(os.environ.get("OPENLINEAGE_SCHEMAS", USUAL_SCHEMAS))


@pytest.fixture
def validate():
    if not SCHEMAS.is_dir():
        pytest.skip(f"OpenLineage's schemas are not in {SCHEMAS}; set OPENLINEAGE_SCHEMAS")
    schemas = {file.stem: json.loads(file.read_text()) for file in SCHEMAS.rglob("*.json")}
    resources = [(own["$id"], Resource.from_contents(own)) for own in schemas.values()]
    registry = Registry().with_resources(resources)

    def check(name, value):
        formats = Draft202012Validator.FORMAT_CHECKER
        Draft202012Validator(schemas[name], registry=registry, format_checker=formats).validate(
            value
        )

    def check_event(event):
        check("OpenLineage", event)
        for dataset in event["inputs"] + event["outputs"]:
            for name in ("ColumnLineage", "Datasource", "Schema", "Symlinks"):
                check(f"{name}DatasetFacet", dataset.get("facets", {}))

    return check_event


def exported(folder):
    assert vaultflow("export", "lineage", "--project", folder).code == 0
    summary = json.loads((folder / "work/lineage/export-summary.json").read_text())
    files = [folder / path for path in summary["writtenPaths"]]
    return {file.stem: json.loads(file.read_text()) for file in files}


def test_the_events_have_the_shape_of_the_specification(demo, validate):
    events = exported(demo)
    for event in events.values():
        validate(event)
    fact = events["dm_sales_fact_sales"]
    del fact["outputs"][0]["facets"]["columnLineage"]["fields"]["amount"]["inputFields"][0]["field"]
    with pytest.raises(ValidationError, match="'field'"):
        validate(fact)


def test_each_table_has_a_run_that_starts_and_completes(demo):
    events, runs = exported(demo), {}
    for event in events.values():
        runs.setdefault(event["run"]["runId"], []).append(event["eventType"])
    assert list(runs.values()) == [["START", "COMPLETE"]] * (len(events) // 2)
    fact = events["dm_sales_fact_sales"]
    assert fact["job"]["namespace"] == "hop-data-vault/shop"
    assert (fact["job"]["name"], fact["eventType"]) == ("dm/sales/fact_sales", "COMPLETE")


@pytest.mark.parametrize(
    ("url", "schema", "namespace", "name"),
    [
        ("postgresql://ann:x@db/edw", None, "postgres://db:5432", "edw.public.t"),
        ("postgresql://[::1]:6/edw", "raw", "postgres://[::1]:6", "edw.raw.t"),
        ("postgresql://one:7,two:8/edw", None, "postgres://one:7", "edw.public.t"),
        ("mariadb://db/edw", None, "mysql://db:3306", "edw.t"),
        ("mysql://db/edw", "raw", "mysql://db:3306", "raw.t"),
        ("trino://ann@db:443/lake/edw", None, "trino://db:443", "lake.edw.t"),
        ("mssql+pymssql://db/erp", None, "mssql://db:1433", "erp.dbo.t"),
        ("duckdb:////data/edw.duckdb", None, "duckdb:///data/edw.duckdb", "edw.main.t"),
    ],
)
def test_a_table_is_named_by_its_server_and_database(url, schema, namespace, name):
    assert table_dataset(Address("any", Url.parse(url)), schema, "t") == (namespace, name)


def test_feeds_are_named_after_what_they_read(duck, monkeypatch):
    monkeypatch.setenv("VAULTFLOW_CONNECTION_CRM", "postgresql://127.0.0.1/crm")
    fields = "fields: {id: {source_name: No}}"
    duck.write("feeds/a.yaml", f"source: {{kind: csv, file: a.csv}}\n{fields}")
    query = "{kind: query, connection: CRM, sql: SELECT no FROM old.people}"
    duck.write("feeds/b.yaml", f"source: {query}\n{fields}")
    duck.write("v.dv.yaml", "tables: {hub: {kind: hub, keys: id, feeds: [a, b]}}")
    duck.options(groups={"all": ["v.dv.yaml"]})
    event = exported(duck.folder)["dv_v_hub"]
    file, _, table = [(own["namespace"], own["name"]) for own in event["inputs"]]
    assert file == ("file", str(duck.folder / "a.csv"))
    assert table == ("postgres://127.0.0.1:5432", "crm.old.people")
    origins = event["outputs"][0]["facets"]["columnLineage"]["fields"]["id"]["inputFields"]
    assert [origin["field"] for origin in origins] == ["No", "id"]


def test_the_events_lead_from_a_measure_to_its_source_field(demo):
    outputs = {e["outputs"][0]["name"]: e["outputs"][0] for e in exported(demo).values()}
    field, path = {"name": "warehouse.main.fact_sales", "field": "quantity"}, []
    while field["name"] in outputs:
        facet = outputs[field["name"]]["facets"]["columnLineage"]
        (field,) = facet["fields"][field["field"]]["inputFields"]
        path.append((field["name"], field["field"]))
    assert path == [
        ("warehouse.main.sales_lines", "quantity"),
        ("warehouse.main.sat_order_line", "quantity"),
        ("source.main.order_lines", "quantity"),
    ]
    (key,) = outputs["warehouse.main.hub_order"]["facets"]["columnLineage"]["fields"]["order_hk"][
        "inputFields"
    ]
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
    assert [post[2]["eventType"] for post in collector.posts[:2]] == ["START", "COMPLETE"]
    collector.status = 307
    outcome = vaultflow(*words, f"--url={collector.url}/api?token=hunter2")
    assert (outcome.code, "answers 307" in outcome.err) == (1, True)
    assert "hunter2" not in outcome.out + outcome.err
    assert "/elsewhere" not in {path for path, _, _ in collector.posts}
