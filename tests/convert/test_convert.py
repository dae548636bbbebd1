"""A Hop project as YAML: the same SQL, and no password."""

import json

import pytest
import yaml
from dimensional import stars

from support import business, hop
from support.commands import stock, vaultflow
from support.conversion import as_yaml, compiled
from support.shop import deliver, load_shop, open_shop
from vaultflow.core.formats.project import Project
from vaultflow.deployments.definitions import project_deployments

ENCODED = "Encrypted 2be98afc86aa7f2e4cb1aa265cd86aac8"


def convert(warehouse):
    new = warehouse.folder.with_name("new")
    outcome = vaultflow("convert", new, "-p", warehouse.folder)
    texts = [file.read_text() for file in new.rglob("*.yaml")]
    return new, outcome, "".join(texts)


def workflow(warehouse, name, *actions, off=()):
    steps = [{"name": "Start", "type": "SPECIAL"}, *actions]
    hops = [{"from": "Start", "to": a["name"], "enabled": a["name"] not in off} for a in actions]
    content = {"actions": {"action": steps}, "hops": {"hop": hops}}
    warehouse.write(f"{name}.hwf", hop.xml("workflow", content))


def test_the_shop_compiles_alike_and_its_yaml_continues_the_vault(duck, monkeypatch):
    load_shop(open_shop(duck, monkeypatch), 1)
    new, outcome, _ = convert(duck)
    assert outcome.code == 0
    for model in ("models/shop.hdv", "models/shop.hbv", "models/sales.hdm"):
        before = compiled(duck.folder, model)
        assert sum(key.startswith("table") for key in before) >= 3
        assert compiled(new, as_yaml(model)) == before
    load_date, duck.folder = deliver(duck, 2), new
    duck.update("shop", load_date)
    assert duck.value("SELECT count(*) FROM customer_history WHERE customer_no = 'C0042'") == 3


def test_sql_still_finds_the_files_of_the_old_folder(duck):
    duck.write("places.csv", "id\nX\n")
    sql = "SELECT id FROM read_csv('${PROJECT_HOME}/places.csv', header = true)"
    duck.model(
        "b.hbv", hop.table("BUSINESS_TABLE", "places", sqlQuery=sql, materialization="TABLE")
    )
    duck.folder = convert(duck)[0]
    duck.update("b.bv.yaml")
    assert duck.rows("SELECT id FROM places") == [("X",)]


def test_variables_stay_and_no_password_is_carried_over(duck, monkeypatch):
    stock(duck)
    duck.record("f", ["id", "x"], physicalTable={"databaseMetaName": "CRM", "tableName": "${T}"})
    for name, keys in {
        "A": {"hostname": "${HOST}", "password": ENCODED},
        "B": {"manualUrl": "jdbc:postgresql://127.0.0.1/d?password=hush1"},
        "C": {"password": "${WORD}", "attributes": {"SQL_CONNECT": "SET x.token = 'hush2'"}},
    }.items():
        duck.metadata("rdbms", name, rdbms={"POSTGRESQL": keys})

    def listed(**values):
        return {"variables": [{"name": name, "value": value} for name, value in values.items()]}

    duck.write("project-config.json", json.dumps({"config": listed(T="f", API_TOKEN="hush3")}))
    values = listed(HOST="127.0.0.1", T="g", WORD="${INNER}", INNER="hush4", URL="x://u:hush5@h")
    duck.write("environments/test.json", json.dumps(values))
    new, outcome, text = convert(duck)
    assert "hush" not in text + outcome.out and "Encrypted" not in text
    assert "${T}" in text and "${HOST}" in text
    assert all(f"export {name}=" in outcome.out for name in ("A_PASSWORD", "B_PASSWORD", "WORD"))
    monkeypatch.setenv("A_PASSWORD", "given")
    project = Project(new, environments=["test"])
    url = project.address("A", None).url
    assert (url.host, url.password, project.variables.expand("${T}")) == ("127.0.0.1", "given", "f")


def test_update_actions_become_deployments_and_the_others_are_listed(duck):
    stock(duck)
    group = {"type": "UPDATE_RESOURCE_DEFINITION_GROUP", "resourceDefinitionGroup": "all"}
    first = group | {
        "name": "Load",
        "loadDate": "2024/01/01 00:00:00.000",
        "parallelPipelineCopies": 3,
    }
    nightly = group | {"name": "Load", "failIfDdlNeeded": True, "includeDimensional": False}
    vault = {
        "name": "Vault",
        "type": "DATA_VAULT_UPDATE",
        "dataVaultModelFile": "${PROJECT_HOME}/all.hdv",
    }
    workflow(duck, "first", first, {"name": "Tell", "type": "MAIL"})
    workflow(duck, "nightly", nightly, vault | {"name": "Old"}, off=["Old"])
    workflow(duck, "debug", vault | {"ddlSqlFilename": "${OUT}/ddl.sql"})
    new, outcome, text = convert(duck)
    assert "2024/01/01" not in text
    for line in (
        "'Tell' (MAIL) is left out",
        "'Old' is left out",
        "the load date of action 'Load'",
    ):
        assert line in outcome.out
    found = {own.full_name: own.parameters for own in project_deployments(Project(new))}
    assert found["resource-group-update/all-first"]["settings"] == {"parallel_pipeline_copies": 3}
    assert found["resource-group-update/all-nightly"] == {
        "group": "all",
        "project": str(new),
        "include_dimensional": False,
        "settings": {"fail_if_ddl_needed": True},
    }
    assert found["data-vault-update/all"]["settings"] == {"ddl_sql_filename": "${OUT}/ddl.sql"}


@pytest.mark.parametrize("broken", ["<data-vault-model>", "<other/>"])
def test_a_model_that_cannot_be_read_fails_the_command_but_not_the_others(duck, broken):
    stock(duck)
    duck.write("bad.hdv", broken)
    new, outcome, _ = convert(duck)
    assert (outcome.code, "bad.hdv is not converted" in outcome.out) == (1, True)
    assert [file.name for file in new.glob("*.dv.yaml")] == ["all.dv.yaml"]


def test_sql_with_tabs_and_trailing_blanks_stays_on_its_lines(duck):
    sql = "SELECT 'a \n\tb' AS text, \n\t1 AS n\n  "
    duck.model("b.hbv", hop.table("BUSINESS_TABLE", "t", sqlQuery=sql, materialization="TABLE"))
    duck.folder, _, text = convert(duck)
    assert "\\n" not in text
    duck.update("b.bv.yaml")
    assert duck.rows("SELECT text, n FROM t") == [("a \n\tb", 1)]


def test_an_export_action_is_answered_with_its_command(duck):
    stock(duck)
    kinds = {"lineage": "EXPORT_DATA_LINEAGE", "architecture": "EXPORT_ARCHITECTURE"}
    workflow(duck, "docs", *({"name": name, "type": kind} for name, kind in kinds.items()))
    said = convert(duck)[1].out
    assert all(f"`vaultflow export {name}`" in said for name in kinds)


def xml_feed(warehouse, name, default):
    """A pipeline that reads the file which its parameter TOWN names."""
    read = {"name": "read", "type": "getXMLData", "loopxpath": "/all/one"}
    read["file"] = {"name": "${PROJECT_HOME}/${TOWN}.xml"}
    read["fields"] = {"field": [{"name": "id", "xpath": "@id", "type": "String"}]}
    info = {"parameters": {"parameter": [{"name": "TOWN", "default_value": default}]}}
    warehouse.write(f"{name}.hpl", hop.xml("pipeline", {"info": info, "transform": read}))
    source = {"sourceType": "PIPELINE", "pipelineFilename": f"${{PROJECT_HOME}}/{name}.hpl"}
    warehouse.record(name, ["id"], source | {"pipelineTransformName": "read"})
    for town in ("ghent", "liege"):
        warehouse.write(f"{town}.xml", f'<all><one id="{town}"/></all>')


def test_a_pipeline_parameter_becomes_a_variable_with_its_default(duck):
    xml_feed(duck, "f", "ghent")
    duck.model("v.hdv", hop.hub("hub_c", ["id"], ["f"]))
    duck.folder = convert(duck)[0]
    duck.update("v.dv.yaml")
    assert duck.rows("SELECT id FROM hub_c") == [("ghent",)]
    duck.update("v.dv.yaml", variables={"TOWN": "liege"})
    assert duck.rows("SELECT id FROM hub_c ORDER BY id") == [("ghent",), ("liege",)]


def test_pipelines_keep_their_own_defaults_for_one_parameter(duck):
    xml_feed(duck, "f", "ghent")
    xml_feed(duck, "g", "liege")
    duck.model("v.hdv", hop.hub("hub_c", ["id"], ["f", "g"]))
    duck.folder, outcome, _ = convert(duck)
    assert "different defaults for TOWN" in outcome.out
    duck.update("v.dv.yaml")
    assert duck.rows("SELECT id FROM hub_c ORDER BY id") == [("ghent",), ("liege",)]


def test_a_satellite_of_all_fields_still_leaves_out_the_staging_columns(duck):
    duck.feed("f", ["id", "x", "record_source"], [("C1", "x", "stage")], on="CRM")
    duck.model("v.hdv", hop.hub("hub_c", ["id"], ["f"]), hop.satellite("sat", "hub_c", "f", []))
    duck.folder = convert(duck)[0]
    duck.update("v.dv.yaml")
    assert duck.rows("SELECT x, record_source FROM sat") == [("x", "f")]


def test_what_vaultflow_yaml_adds_to_hop_goes_into_the_new_files(duck):
    stock(duck)
    duck.record("c", ["id"], {"sourceType": "CSV", "csvFormat": {"singleFilename": "c.csv"}})
    ranked = business.scd2("bv", ["sat"], [business.mapping("sat.x", rank=1)])
    duck.model("b.hbv", ranked, dataVaultModelPath="all.hdv")
    dimension = stars.dimension("d_c", ["id"], "SELECT id FROM hub_c")
    facts = (stars.fact(n, [stars.role("d_c", "id")], sql="SELECT 1") for n in ("f_a", "f_b"))
    duck.model("s.hdm", dimension, *facts)
    both = {"conflicts": "keep_one", "max_deleted_share": 0.9}
    tables = {"sat": both, "bv": both | {"operation_codes": {"X": "delete"}}}
    tables |= {"d_c": {"conflicts": "reject"}}
    tables |= {"f_b": {"write_mode": "replace", "max_deleted_share": 0.9}}
    duck.options(feeds={"c": both | {"bind": "position"}}, tables=tables)
    new = convert(duck)[0]
    written = {}
    for file in new.glob("*.*.yaml"):
        written |= yaml.safe_load(file.read_text())["tables"]
    tables |= {"bv": tables["bv"] | {"null_policy": "apply"}, "f_a": {"write_mode": "grow"}}
    for name, options in tables.items():
        assert {key: written[name].get(key) for key in options} == options, name
    feed = yaml.safe_load((new / "feeds/c.yaml").read_text())
    assert ({key: feed[key] for key in both}, feed["source"]["bind"]) == (both, "position")
