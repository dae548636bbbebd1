"""What stands in for transactions, locks and bulk loads on Trino."""

from pathlib import Path

import pytest
from sqlalchemy import make_url

from support.hop import hub, satellite
from support.warehouse import bag, day
from vaultflow.core.engines.trino.session import TrinoSession
from vaultflow.core.model.base import VaultflowError

pytestmark = pytest.mark.trino

HUB = hub("hub_c", ["id"], ["f"])


@pytest.fixture
def lake(warehouse_on):
    return warehouse_on("trino")


def test_closing_and_adding_is_one_commit_and_a_load_that_breaks_off_is_made_good(
    lake, monkeypatch
):
    lake.feed("f", ["id", "x"], [("A", "old")])
    lake.model("v.hdv", HUB, satellite("sat", "hub_c", "f", ["x"]), config={"useLoadEndDate": True})
    lake.update("v.hdv", day(1))
    lake.fill("f", [("A", "new"), (None, "keyless")])
    snapshots = 'SELECT COUNT(*) FROM "sat$snapshots"'
    rejects = "SELECT COUNT(*) FROM vaultflow_rejects WHERE table_name = 'sat'"
    before, write = lake.value(snapshots), TrinoSession._write

    def break_off(session, pending):
        if pending.table.relation.name == "sat":
            raise VaultflowError("the line was cut")
        write(session, pending)

    with monkeypatch.context() as patch:
        patch.setattr(TrinoSession, "_write", break_off)
        lake.refused("v.hdv", day(2), match="the line was cut")
    assert lake.rows("SELECT x, load_end_date FROM sat") == [("old", None)]
    assert lake.value(rejects) == 1
    lake.update("v.hdv", day(2))
    assert lake.bag("SELECT x, load_end_date FROM sat") == bag([("old", day(2)), ("new", None)])
    assert lake.value(snapshots) == before + 1
    assert lake.value(rejects) == 1
    assert lake.tables() == {"f", "hub_c", "sat", "vaultflow_rejects"}


def test_another_catalog_is_read_in_place_and_any_other_feed_needs_staging(
    warehouse_on, monkeypatch
):
    lake = warehouse_on("trino")
    url = make_url(lake.urls["Vault"])
    bare, name = url.set(query={}), lake.schema()
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", bare.render_as_string())
    lake.feed("f", ["id"], [("A",)], on="CRM")
    lake.model("v.hdv", HUB)
    lake.refused("v.hdv", match="staging_folder=FOLDER")
    assert lake.tables() == set()
    lake.execute(f"CREATE TABLE memory.default.{name} AS SELECT 'B' AS id")
    lake.record("f", ["id"], physicalTable={"databaseMetaName": "CRM", "tableName": name})
    monkeypatch.setenv(
        "VAULTFLOW_CONNECTION_CRM", bare.set(database="memory/default").render_as_string()
    )
    lake.update("v.hdv")
    assert lake.rows("SELECT id FROM hub_c") == [("B",)]


def test_what_a_killed_run_staged_is_removed(lake, monkeypatch):
    folder = Path(make_url(lake.urls["Vault"]).query["staging_folder"]) / lake.schema()
    url = make_url(lake.urls["Vault"]).update_query_dict({"staging_folder": str(folder)})
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", url.render_as_string())
    lake.feed("f", ["id"], [("A",)], on="CRM")
    lake.model("v.hdv", HUB)
    with monkeypatch.context() as patch:
        patch.setattr("vaultflow.core.engines.trino.staging.Staging.remove", lambda *_: None)
        lake.update("v.hdv")
    assert len(list(folder.rglob("*.parquet"))) == 1
    lake.update("v.hdv")
    assert list(folder.iterdir()) == []


def test_a_column_is_widened_as_far_as_iceberg_can(lake):
    def model(*attributes):
        lake.model("v.hdv", HUB, satellite("sat", "hub_c", "f", attributes))

    lake.feed("f", ["id", "n:Integer", "p:BigNumber"], [("A", 1, 2)])
    model("n:Integer:4", "p:BigNumber:3:2")
    lake.update("v.hdv", day(1))
    model("n:Integer:15", "p:BigNumber:3:4")
    lake.refused("v.hdv", day(2), match="Iceberg cannot widen column 'p'")
    model("n:Integer:15", "p:BigNumber:9:2")
    lake.fill("f", [("A", 2**40, 10**8)])
    lake.update("v.hdv", day(2))
    assert lake.bag("SELECT n, p FROM sat") == bag([(1, 2), (2**40, 10**8)])


def test_trino_may_know_the_staging_folder_by_another_name(lake, monkeypatch, tmp_path):
    def staged_at(location):
        names = {"staging_folder": str(tmp_path / "ours"), "staging_location": location.as_uri()}
        url = make_url(lake.urls["Vault"]).update_query_dict(names)
        monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", url.render_as_string())

    lake.feed("f", ["id"], [("A",)], on="CRM")
    lake.model("v.hdv", HUB)
    staged_at(tmp_path / "theirs")
    lake.refused("v.hdv", match="(?s)does not find the rows.*staging_location=")
    (tmp_path / "theirs").symlink_to(tmp_path / "ours")
    lake.update("v.hdv")
    assert lake.rows("SELECT id FROM hub_c") == [("A",)]


def test_a_view_keeps_its_security_and_its_comment(lake):
    lake.execute("CREATE TABLE src AS SELECT 1 AS a")
    with lake.cursor() as cursor:
        create = "CREATE VIEW pay COMMENT 'it''s AS is' SECURITY INVOKER AS SELECT 2 AS b"
        cursor.execute(create).fetchall()
        lake.write("b.bv.yaml", "tables: {pay: {sql: SELECT a FROM src}}")
        lake.update("b.bv.yaml", settings={"adopt_tables": "pay"})
        ((definition,),) = cursor.execute("SHOW CREATE VIEW pay").fetchall()
    assert "COMMENT 'it''s AS is' SECURITY INVOKER AS" in " ".join(definition.split())
    assert lake.rows("SELECT a FROM pay") == [(1,)]
