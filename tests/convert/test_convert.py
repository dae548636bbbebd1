"""A Hop project as YAML: the same SQL, and no password."""

import json

import pytest

from support import hop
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
