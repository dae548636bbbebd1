"""The update flows on a real Prefect server."""

import json
import logging
import uuid

import pytest
from prefect_sqlalchemy import ConnectionComponents, SqlAlchemyConnector
from sqlalchemy import make_url

from support.hop import hub, satellite, table
from support.runs import artifacts, eventually, last_run, logs, task_runs, waited_for
from support.warehouse import day
from vaultflow import flows
from vaultflow.blocks import UpdateSettings
from vaultflow.core.model.base import VaultflowError
from vaultflow.flows import business_vault_update, data_vault_update, resource_group_update

pytestmark = pytest.mark.usefixtures("prefect_api")


def stock(warehouse):
    warehouse.feed("f", ["id", "x"], [("C1", "x"), ("C2", "y")], on="CRM")
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]), satellite("sat", "hub_c", "f", ["x"]))
    warehouse.group("all", "v.hdv")
    return str(warehouse.folder)


def test_a_run_shows_its_tasks_by_name_and_its_metrics(warehouse):
    project = stock(warehouse)
    result = resource_group_update("all", project, load_date=day(1))
    assert result.counts == {"read": 4, "inserted": 4}
    run = last_run(project)
    names = {"check", "DDL v.hdv", "generate pipelines v.hdv", "stage SQL v.hdv", "stage f"}
    names |= {"load hub_c", "load sat", "report"}
    eventually(lambda: names <= {t.name for t in task_runs(run) if t.state_name == "Completed"})
    rows = json.loads(artifacts(run)["vaultflow-metrics-all"].data)
    shown = {(row["table"], row["state"], row["rows read"], row["rows written"]) for row in rows}
    assert shown == {
        ("", "completed", 4, 4),
        ("hub_c", "completed", 2, 2),
        ("sat", "completed", 2, 2),
    }
    warehouse.fill("f", [("C1", "z")], on="CRM")
    assert resource_group_update("all", project, load_date=day(2)).counts["inserted"] == 1


def test_the_graph_shows_which_task_waited_for_which(duck):
    duck.feed("f", ["id", "x"], [("C1", "x")], on="CRM")
    duck.feed("g", ["id"], [("P1",)])
    tables = hub("hub_c", ["id"], ["f"]), satellite("sat", "hub_c", "f", ["x"])
    duck.model("v.hdv", *tables, hub("hub_p", ["id"], ["g"]))
    duck.group("all", "v.hdv")
    duck.update("all", day(1))
    resource_group_update("all", str(duck.folder), load_date=day(2))
    run = last_run(duck.folder)
    eventually(lambda: [task.state_name for task in task_runs(run)] == ["Completed"] * 9)
    assert waited_for(run) == {
        "check": set(),
        "DDL v.hdv": {"check"},
        "generate pipelines v.hdv": {"DDL v.hdv"},
        "stage SQL v.hdv": {"generate pipelines v.hdv"},
        "stage f": {"stage SQL v.hdv"},
        "load hub_p": {"stage SQL v.hdv"},
        "load hub_c": {"stage f"},
        "load sat": {"stage f", "load hub_c"},
        "report": {"load hub_p", "load sat"},
    }


def test_a_model_of_another_layer_is_refused(duck):
    with pytest.raises(VaultflowError, match=r"v.hdv is a Data Vault model"):
        business_vault_update("v.hdv", stock(duck))


def test_settings_come_from_a_block_or_inline_and_a_typo_is_refused(duck):
    project, name = stock(duck), f"guard-{uuid.uuid4().hex}"
    UpdateSettings(fail_if_ddl_needed=True).save(name)
    for settings in (name, {"fail_if_ddl_needed": True}, UpdateSettings.load(name)):
        with pytest.raises(VaultflowError, match="DDL is needed"):
            data_vault_update("v.hdv", project, settings=settings)
    with pytest.raises(VaultflowError, match="no UpdateSettings block 'absent'"):
        data_vault_update("v.hdv", project, settings="absent")
    with pytest.raises(Exception, match="fail_if_dll_needed"):
        data_vault_update("v.hdv", project, settings={"fail_if_dll_needed": True})
    with pytest.raises(ValueError, match="Did you mean 'fail_if_ddl_needed'"):
        UpdateSettings(fail_if_dll_needed=True)
    assert duck.tables() == set()


def test_a_connection_can_be_a_block(warehouse, monkeypatch):
    project, name = stock(warehouse), f"vault-{uuid.uuid4().hex}"
    url = make_url(warehouse.urls["Vault"])
    options = dict(url.query) or None
    parts = ConnectionComponents(
        driver=url.drivername, query=options, **url.translate_connect_args()
    )
    SqlAlchemyConnector(connection_info=parts).save(name)
    monkeypatch.delenv("VAULTFLOW_CONNECTION_VAULT")
    data_vault_update("v.hdv", project, settings={"connections": {"Vault": name}})
    assert warehouse.value("SELECT count(*) FROM sat") == 2


@pytest.mark.parametrize("user", ["tester", "nobody"])
def test_a_password_reaches_no_file_and_nothing_that_prefect_keeps(
    warehouse_on, monkeypatch, caplog, user
):
    warehouse = warehouse_on("postgresql")
    project, url = stock(warehouse), make_url(warehouse.urls["Vault"])
    monkeypatch.delenv("VAULTFLOW_CONNECTION_VAULT")
    keys = {"hostname": url.host, "port": url.port, "databaseName": url.database}
    keys |= {"username": user, "password": "${PW}"}
    warehouse.metadata("rdbms", "Vault", rdbms={"POSTGRESQL": keys})
    variables = {"PW": "p@ss/w0rd", "ENV": "test"}
    written = ("write_html_report", "write_markdown_report", "write_validation_report", "keep_sql")
    settings = dict.fromkeys(written, True) | {"metrics_output_folder": "work/metrics"}
    settings |= {"publish_to_catalog": True, "data_catalog_connection": "local-catalog"}
    caplog.set_level(logging.DEBUG, "prefect.task_runs")
    caplog.set_level(logging.DEBUG, "prefect.flow_runs")
    state = data_vault_update("v.hdv", project, variables, settings=settings, return_state=True)
    files = [file.read_text() for file in warehouse.folder.rglob("*") if file.is_file()]
    assert state.is_completed() == (user == "tester")
    run = last_run(project)
    assert run.parameters["variables"] == {"ENV": "test"}
    eventually(lambda: any("Finished in state" in log.message for log in logs(run)))
    assert "w0rd" not in repr([run, state, logs(run), artifacts(run), task_runs(run), files])


def test_each_partition_is_a_task(duck):
    project = stock(duck)
    leg = {"derivative": {"dvTableName": "sat", "dvTableType": "SATELLITE"}}
    timeline = table("SCD2", "timeline", derivatives=leg, hashKeyPartitionCount=4)
    duck.model("v.hbv", timeline, dataVaultModelPath="v.hdv")
    duck.update("v.hdv")
    assert business_vault_update("v.hbv", project).table("timeline").written == 2
    names = {"load timeline", *(f"load timeline partition {n} of 4" for n in (1, 2, 3, 4))}
    eventually(lambda: names <= {task.name for task in task_runs(last_run(project))})


@pytest.mark.parametrize(
    ("flow", "target", "task"),
    [("dimensional_publish", "v.hdv", "draft"), ("verify_warehouse", "all", "verify")],
)
def test_any_other_action_is_one_task(duck, flow, target, task):
    project = stock(duck)
    assert getattr(flows, flow)(target, project=project).failure is None
    run = last_run(project)
    eventually(lambda: [(t.name, t.state_name) for t in task_runs(run)] == [(task, "Completed")])


def test_every_public_name_can_be_imported():
    assert all(callable(getattr(flows, name)) for name in flows.__all__)
    assert not hasattr(flows, "data_vault_updates")
