"""The update commands and `connect`, against a real Prefect server."""

import io
import json
import sys
import uuid

import httpx
import pytest
from prefect_sqlalchemy import SqlAlchemyConnector

from support.commands import command, finished, stock, vaultflow
from support.hop import hub
from support.warehouse import day
from vaultflow.blocks import UpdateSettings

pytestmark = pytest.mark.usefixtures("prefect_api")


@pytest.fixture
def block_name():
    return f"block-{uuid.uuid4().hex}"


def test_an_update_prints_its_tables_and_nothing_of_prefect(duck):
    outcome = finished(command("vaultflow", "group", "update", stock(duck)))
    assert outcome.code == 0
    assert "error" not in outcome.err
    assert "Flow run" not in outcome.err
    rows = [line.split()[:5] for line in outcome.out.splitlines()]
    assert ["sat", "satellite", "completed", "2", "2"] in rows
    assert "2 tables, 4 rows written" in outcome.out


def test_the_options_reach_the_flow(duck):
    project = stock(duck)
    assert vaultflow("dv", "update", "all.hdv", project, "--do-not-update").code == 0
    assert duck.rows("SELECT * FROM hub_c") == []
    dated = "--load-date=2024-01-02T02:00:00+02:00"
    result = vaultflow("group", "update", "all", project, dated, "-t", "hub_c", "--json").json
    assert [table["name"] for table in result["models"][0]["tables"]] == ["hub_c"]
    assert duck.rows("SELECT DISTINCT load_date FROM hub_c") == [(day(2),)]
    assert duck.rows("SELECT * FROM sat") == []
    assert "has no model to run" in vaultflow("group", "update", project, "--no-dv").err


def test_a_failed_table_exits_with_1_and_is_said_once(duck):
    project = stock(duck)
    duck.fill("f", [("C1", "one"), ("C1", "another")], on="CRM")
    staging = f"--settings=pipeline_staging_folder={duck.folder}"
    strict = "--settings=max_reject_share=0"
    outcome = finished(command("vaultflow", "group", "update", project, staging, strict))
    assert outcome.code == 1
    assert outcome.err.count("satellite 'sat' was not loaded") == 1
    assert "Traceback" not in outcome.err
    assert ["sat", "satellite", "failed"] in [line.split() for line in outcome.out.splitlines()]


def test_settings_are_a_block_or_fields(duck, block_name):
    project = stock(duck)
    UpdateSettings(fail_if_ddl_needed=True).save(block_name)
    for settings in (block_name, "fail_if_ddl_needed=true", '{"fail_if_ddl_needed": true}'):
        outcome = vaultflow("group", "update", project, "--settings", settings, "--json")
        assert (outcome.code, outcome.json["state"]) == (1, "failed")
        assert "DDL is needed" in outcome.json["note"]
    outcome = vaultflow("group", "update", project, "--settings", "absent")
    assert outcome.code == 1
    assert "no UpdateSettings block 'absent'" in outcome.err
    assert duck.tables() == set()


def test_a_saved_connection_is_used_when_the_settings_name_it(warehouse, block_name, monkeypatch):
    project = stock(warehouse)
    assert vaultflow("connect", "Vault", "--block", block_name, project).code == 0
    monkeypatch.delenv("VAULTFLOW_CONNECTION_VAULT")
    settings = f"--settings=connections.Vault={block_name}"
    assert vaultflow("check", project).code == 1
    assert vaultflow("check", project, settings).code == 0
    assert vaultflow("group", "update", project, settings).code == 0
    assert warehouse.value("SELECT count(*) FROM sat") == 2


@pytest.mark.parametrize(
    "url",
    ["postgresql://me:hunter%402@127.0.0.1/db", "postgresql://me@127.0.0.1/db?password=hunter%402"],
)
def test_a_saved_password_is_masked(url, block_name, prefect_api, monkeypatch):
    def connect(*options):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{url}\n"))
        return vaultflow("connect", "Vault", "--prompt", "--block", block_name, *options)

    outcome = connect()
    path = f"block_types/slug/sqlalchemy-connector/block_documents/name/{block_name}"
    document = httpx.get(f"{prefect_api}/{path}").json()
    assert document["data"]["connection_info"]["username"] == "me"
    assert "hunter" not in json.dumps(document) + outcome.out + outcome.err
    assert SqlAlchemyConnector.load(block_name).connection_info.create_url().password == "hunter@2"
    assert "--overwrite" in connect().err
    assert connect("--overwrite").code == 0


def test_connect_refuses_what_a_block_would_show_or_lose(duck, block_name, monkeypatch):
    arguments = "connect", "Sales", "--block", block_name, stock(duck)
    defined = {"hostname": "127.0.0.1", "attributes": {"SQL_CONNECT": "SET search_path = sales"}}
    duck.metadata("rdbms", "Sales", rdbms={"POSTGRESQL": defined})
    assert "cannot hold the connect SQL" in vaultflow(*arguments).err
    monkeypatch.setenv("VAULTFLOW_CONNECTION_SALES", "postgresql://127.0.0.1/db?sslpassword=x1")
    assert "sslpassword of 'Sales' in plain text" in vaultflow(*arguments).err
    with pytest.raises(ValueError, match="Unable to find"):
        SqlAlchemyConnector.load(block_name)


@pytest.mark.parametrize("engine", ["duckdb", "postgresql"])
def test_an_update_inside_one_database_imports_no_library_that_it_does_not_use(
    warehouse_on, engine
):
    warehouse = warehouse_on(engine)
    warehouse.feed("f", ["id"], [("C1",)])
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]))
    script = f"""
import sys
from vaultflow.cli.main import run
assert run(["dv", "update", "v.hdv", "--project", {str(warehouse.folder)!r}]) == 0
print(sys.modules.keys() & {{"fastapi", "jinja2", "numpy", "pyarrow", "sqlalchemy"}})
"""
    outcome = finished([sys.executable, "-c", script])
    assert (outcome.code, outcome.out.splitlines()[-1]) == (0, "set()")
