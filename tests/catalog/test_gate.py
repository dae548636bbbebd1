"""The schema gate's findings, status and exit code."""

import json
import sqlite3
from contextlib import closing

import pytest

from support.hop import catalog_field, xml

PASS = (0, "PASS", [])


def warned(kind):
    return 0, "WARNING", [("WARNING", kind)]


def blocked(kind):
    return 1, "CRITICAL_BLOCKED", [("BLOCKING", kind)]


# The change to the table, the same change to its record, and the verdict.
CHANGES = {
    "none": ({}, {}, PASS),
    "add": ({"fax": "TEXT"}, {"fax": "fax"}, warned("FIELD_ADDED")),
    "drop unused": ({"note": None}, {"note": None}, warned("FIELD_REMOVED")),
    "drop": ({"name": None}, {"name": None}, blocked("MAPPING_BROKEN")),
    "retype unused": ({"note": "INT"}, {"note": "note:Integer"}, warned("FIELD_TYPE_CHANGED")),
    "retype": ({"name": "INT"}, {"name": "name:Integer"}, blocked("FIELD_TYPE_CHANGED")),
    "narrow": (
        {"price": "DECIMAL(6,2)"},
        {"price": "price:BigNumber:4:2"},
        blocked("FIELD_TYPE_CHANGED"),
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_each_mode_gives_the_same_verdict(shop, change):
    columns, fields, verdict = CHANGES[change]
    assert shop.run("tag", "v1").code == 0
    shop.source(**columns)
    before = shop.files()
    assert shop.gate() == verdict
    assert shop.run("harvest").code == 0
    assert shop.gate("--mode=harvest") == verdict
    assert shop.files() == before
    shop.record(fields)
    assert shop.gate() == PASS
    assert shop.gate("--baseline=v1") == verdict
    assert shop.gate("--mode=working", "--baseline=v1") == verdict
    assert shop.run("tag", "v2").code == 0
    assert shop.gate("--mode=versions", "--baseline=v1", "--target=v2") == verdict
    assert shop.gate("--mode=harvest", "--fail-on=never")[0] == 0
    assert shop.gate("--mode=harvest", "--fail-on=warnings")[0] == (change != "none")


@pytest.mark.parametrize("kind", ["VARCHAR(20)", "VARCHAR(150)", "VARCHAR(255)", "TEXT"])
def test_true_text_lengths_count_where_the_engine_keeps_them(warehouse_on, small, kind):
    small.source(name=kind)
    assert small.gate() == PASS
    small.warehouse = warehouse_on("duckdb", crm="postgresql")
    small.source(name=kind)
    assert small.gate() == blocked("FIELD_TYPE_CHANGED")
    small.group(detailedDataTypeChecking=False)
    assert small.gate() == PASS


def test_keys_are_compared(shop):
    shop.warehouse.execute("CREATE TABLE p (code TEXT PRIMARY KEY)", on="CRM")
    key = catalog_field("id:String:10") | {"primaryKeyPosition": 1}
    shop.record({"id": key})
    shop.source("PRIMARY KEY (id)", "FOREIGN KEY (note) REFERENCES p (code)")
    (found,) = shop.run("validate", "--fail-on=warnings").json["findings"]
    assert (found["severity"], found["kind"]) == ("INFO", "FOREIGN_KEY_ADDED")
    reference = {"fkConstraintName": found["field"], "fkReferencedTable": "p"}
    shop.record({"id": key, "note": {"name": "note", "fkReferencedColumn": "code", **reference}})
    assert shop.gate() == PASS
    shop.source("PRIMARY KEY (name, id)")
    shop.run("harvest")
    for mode in ("live", "harvest"):
        ids = [f["issue_id"] for f in shop.run("validate", f"--mode={mode}").json["findings"]]
        assert ids == [
            "PRIMARY_KEY_CHANGED||[id] -> [name, id]",
            f"FOREIGN_KEY_REMOVED|{found['field'].lower()}|",
        ]


def test_an_acknowledgement_hides_exactly_its_finding(small):
    issue = "FIELD_TYPE_CHANGED|name|type expected String → actual Integer"
    small.source(name="INT")
    small.run("harvest")
    small.record(validationAcknowledgements=[{"issueId": issue}])
    assert small.gate() == blocked("FIELD_TYPE_CHANGED")
    small.record(validationAcknowledgements=[{"issueId": issue, "comment": "agreed"}])
    assert small.gate() == small.gate("--mode=harvest") == PASS
    assert small.run("validate").json["acknowledged"] == 1
    small.source(name="DATE")
    assert small.gate() == blocked("FIELD_TYPE_CHANGED")


def test_the_gate_stops_an_update_and_names_what_would_be_hurt(shop):
    shop.source(id=None)
    message = r"MAPPING_BROKEN f.id: .* affects hub_c.c_hk, hub_c.id, sat.c_hk"
    shop.warehouse.refused("all", settings={"schema_gate": "FAIL_ON_BLOCKING"}, match=message)
    assert shop.warehouse.tables() == set()
    shop.source(fax="TEXT")
    shop.warehouse.update("all", settings={"schema_gate": "FAIL_ON_BLOCKING"})
    assert {"hub_c", "sat"} <= shop.warehouse.tables()


def test_what_cannot_be_reached_or_read_is_named(small, monkeypatch, tmp_path):
    for words in (("--baseline=v9",), ("--mode=working", "--baseline=v9")):
        assert "has no version 'v9'" in small.run("validate", *words).err
    assert "has no version 'v9'" in small.run("harvest", "--baseline=v9").err
    assert "has no harvest" in small.run("validate", "--mode=harvest").err
    assert small.run("validate", "--mode=working").code == small.run("validate", "other").code == 2
    monkeypatch.setenv("VAULTFLOW_CONNECTION_CRM", f"duckdb:///{tmp_path}/gone.duckdb")
    harvested = small.run("harvest")
    assert (harvested.code, harvested.json["status"]) == (0, "FAILED")
    assert "gone.duckdb" in small.run("harvest", "--fail-on-errors").err
    assert small.gate() == small.gate("--mode=harvest") == blocked("SOURCE_UNAVAILABLE")
    small.path("sources/f").write_text("{")
    assert "f.json:1: this is not valid JSON" in small.run("validate").err
    assert list(small.files()) == [small.path("sources/f")]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Name,ID,note,price\na,1,,2.5\n", PASS),
        ("id,name,price,note,fax\n1,a,2.5,,\n", warned("FIELD_ADDED")),
        ("id,name,price\n1,a,2.5\n", warned("FIELD_REMOVED")),
        ("id,price,note\n1,2.5,\n", blocked("MAPPING_BROKEN")),
        ("id,name,price,note\n1,a,dear,\n", blocked("SOURCE_UNREADABLE")),
    ],
)
def test_a_csv_file_is_judged_by_its_header_and_first_rows(small, text, verdict):
    small.warehouse.write("in/f.csv", text)
    small.record(source={"sourceType": "CSV"}, physicalFile={"folder": "in"})
    small.run("harvest")
    assert small.gate() == small.gate("--mode=harvest") == verdict


def test_a_parquet_file_is_judged_by_its_schema(small):
    folder = small.warehouse.write("in/readme", "").parent
    files = {"folder": "in", "includeFileMask": r".*\.parquet"}
    small.record(source={"sourceType": "PARQUET"}, physicalFile=files)
    for columns, verdict in (({}, PASS), ({"name": "INT"}, blocked("FIELD_TYPE_CHANGED"))):
        small.source(**columns)
        small.warehouse.execute(f"COPY f TO '{folder}/f.parquet'", on="CRM")
        assert small.gate() == verdict


def test_a_composite_feed_is_compared_with_the_tables_behind_it(shop):
    names = ("id", "name", "price", "note")
    columns = [{"tableName": "f", "columnName": name} for name in names]
    table = {
        "name": "f",
        "databaseName": "CRM",
        "columns": {"column": [{"name": n} for n in names]},
    }
    query = {"name": "q", "drivingTableName": "f", "columns": {"column": columns}}
    model = {"tables": {"table": table}, "queries": {"query": query}}
    shop.warehouse.write("s.hsm", xml("source-model", model))
    keys = {"compositeSourceModelFilename": "s.hsm", "compositeSourceQueryName": "q"}
    shop.record(source={"sourceType": "COMPOSITE", **keys})
    assert shop.gate() == PASS
    shop.source(name="INT")
    assert shop.gate() == blocked("FIELD_TYPE_CHANGED")
    shop.source(name=None)
    assert "needs the column 'name'" in shop.run("validate").err


def test_a_database_without_an_engine_is_compared_by_names_and_types(small, monkeypatch, tmp_path):
    monkeypatch.setenv("VAULTFLOW_CONNECTION_CRM", f"sqlite:///{tmp_path}/crm.db")
    with closing(sqlite3.connect(tmp_path / "crm.db")) as crm:
        crm.execute("CREATE TABLE f (id TEXT, name TEXT, price DECIMAL(12,2), note TEXT)")
        assert small.gate() == PASS
        crm.execute("ALTER TABLE f DROP COLUMN price")
        assert small.gate() == blocked("MAPPING_BROKEN")


def test_harvests_are_kept_in_the_ops_database(shop):
    shop.warehouse.write(
        "project-config.json",
        json.dumps(
            {"config": {"variables": [{"name": "SCHEMA_HARVEST_DATABASE", "value": "Vault"}]}}
        ),
    )
    first = shop.run("harvest").json["id"]
    shop.source(name=None)
    shop.run("harvest")
    changes = "SELECT subject_key, change_kind, field_name, severity FROM schema_harvest_change"
    assert shop.warehouse.rows(changes) == [
        ("hop/project/sources/f", "REMOVED", "name", "BLOCKING")
    ]
    assert shop.gate("--mode=harvest") == blocked("MAPPING_BROKEN")
    assert shop.gate("--mode=harvest", f"--harvest-id={first}") == PASS
    assert not (shop.warehouse.folder / "work").exists()


def test_targets_and_published_lineage_are_compared(shop):
    assert shop.gate("--check-targets")[2] == [("WARNING", "TARGET_DDL_REQUIRED")] * 2
    assert shop.gate("--check-targets", "--expect-new-tables") == PASS
    shop.warehouse.update("all")
    assert shop.gate("--check-targets") == PASS
    shop.vault(attributes=["name:String:50", "note"])
    assert shop.gate("--check-targets")[2] == [
        ("WARNING", "TARGET_FIELD_REMOVED"),
        ("WARNING", "TARGET_DDL_REQUIRED"),
        ("INFO", "TARGET_FIELD_ADDED"),
    ]
    shop.vault("sat_new")
    assert shop.gate() == blocked("TABLE_RENAMED")
    shop.vault("sat_new", tableName="sat")
    assert shop.gate() == PASS


def test_reports_keep_text_as_text(small):
    small.source(**{'"<b>x</b>"': "TEXT"})
    for name in ("gate.html", "gate.md"):
        small.run("validate", f"--report={name}")
        text = (small.warehouse.folder / name).read_text()
        assert "&lt;b&gt;x" in text
        assert "<b>x" not in text


def test_a_column_that_a_json_source_passes_through_has_its_own_type(small):
    db = small.warehouse
    fields = {"n": {"source_name": "price"}, "id": {"path": "$.id"}}
    parent = {"name": "raw", "source": {"connection": "CRM", "table": "f"}}
    source = {"kind": "json", "parent": parent, "document": "note", "fields": fields}
    db.write("feeds/f.yaml", json.dumps({"source": source, "fields": {"n": "integer", "id": {}}}))
    small.vault(attributes=["n:Integer"])
    small.source(price="INT")
    assert small.gate() == PASS
    small.source(price="TEXT")
    assert small.gate() == blocked("FIELD_TYPE_CHANGED")
