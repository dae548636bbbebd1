"""Tagging and listing versions, and the actions as flows."""

import hashlib
import json

import pytest

from support.runs import artifacts, last_run
from vaultflow.core.actions.results import ActionFailed


def test_a_version_freezes_the_source_records(small):
    assert small.run("versions").json["versions"] == []
    assert not (small.catalog / "catalog-versions").exists()
    content, name = small.path("sources/f").read_bytes(), "hop/project/sources/f.json"
    small.run("tag", "V 2", "--description=first")
    small.record({"fax": "fax"})
    small.run("tag", "a")
    assert [version["tag"] for version in small.run("versions").json["versions"]] == ["V 2", "a"]
    entry = json.loads((small.catalog / "catalog-versions/versions.json").read_text())["versions"][
        0
    ]
    assert entry["snapshotId"].endswith("Z-v-2")
    assert entry["contentHash"] == f"sha256:{hashlib.sha256(name.encode() + content).hexdigest()}"
    frozen = small.catalog / "catalog-versions/snapshots" / entry["snapshotId"] / "records" / name
    assert frozen.read_bytes() == content
    frozen.write_bytes(content + b"\n")
    assert "do not match their hash" in small.run("validate", "--baseline=V 2").err


@pytest.mark.parametrize("tag", ["v1", " ", "a/b", "a\\b", "..", "x" * 101])
def test_a_bad_or_taken_tag_changes_nothing(small, tag):
    small.run("tag", "v1")
    before = small.files()
    assert small.run("tag", tag).code == 1
    assert small.files() == before


def test_a_missing_record_stops_a_tag(small):
    small.path("sources/f").unlink()
    assert "there is no feed 'f'" in small.run("tag", "v1").err
    assert small.files() == {}


def test_a_literal_key_is_warned_of_but_not_shown(small):
    table = {"catalogUri": "http://127.0.0.1", "namespace": "n", "tableName": "t"}
    table["s3SecretKey"] = "hunter2hunter2"
    small.record(source={"sourceType": "ICEBERG"}, physicalIcebergTable=table)
    outcome = small.run("tag", "v1")
    assert "holds its s3SecretKey as text" in outcome.err
    assert "hunter2" not in outcome.out + outcome.err


@pytest.mark.usefixtures("prefect_api")
def test_each_flow_leaves_its_result_as_an_artifact(small):
    from vaultflow import flows

    project = str(small.warehouse.folder)

    def shown(kind):
        return artifacts(last_run(project))[f"vaultflow-{kind}-all"].data

    for flow, parameters, kind, text in (
        (flows.tag_catalog_version, {"tag": "v1"}, "tag", "as v1"),
        (flows.list_catalog_versions, {}, "versions", "| v1 |"),
        (flows.harvest_source_metadata, {}, "harvest", "SUCCESS"),
        (flows.export_lineage, {}, "lineage", "2 tables"),
        (flows.export_architecture, {}, "architecture", "solution.drawio"),
        (flows.export_docs, {}, "docs", "index.html"),
        (flows.export_dbt_sources, {}, "dbt-sources", "sources.yml"),
    ):
        flow("all", project, **parameters)
        assert text in shown(kind)
    small.source(name=None)
    with pytest.raises(ActionFailed, match=r"MAPPING_BROKEN f.name.*affects sat.name"):
        flows.validate_resource_definitions("all", project)
    assert "CRITICAL_BLOCKED" in shown("gate")
    assert "MAPPING_BROKEN" in last_run(project).state.message
    stored = flows.export_lineage.serialize_parameters({"http_url": "http://u:pw@127.0.0.1/a?k=pw"})
    assert stored == {"http_url": "http://127.0.0.1/a"}
