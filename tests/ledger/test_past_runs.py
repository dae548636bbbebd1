"""`history`, `status` and `retry` are answered from the ledger and the writer's lock."""

import shutil
import uuid

import pytest
from prefect import get_client
from prefect.settings import temporary_settings

from support.club import GROUP, TABLES, deliver_members, open_club
from support.commands import vaultflow
from support.interrupted import PROCESSES, load_and_die
from support.postgres import free_port
from support.warehouse import Warehouse, day
from vaultflow.core.run.entries import Entry

pytestmark = pytest.mark.usefixtures("prefect_api")


def asked(warehouse, *words):
    return vaultflow(*words, f"--project={warehouse.folder}", "--json")


def test_a_killed_run_is_not_running_and_is_retried_without_its_flow_run(warehouse):
    open_club(warehouse).update(GROUP, day(1))
    deliver_members(warehouse, {1: "Namur", 3: "Mons"})
    arguments = warehouse.folder, warehouse.urls, GROUP, day(2), "member_history"
    warehouse.close()
    process = PROCESSES.Process(target=load_and_die, args=arguments)
    process.start()
    process.join()

    killed, first = asked(warehouse, "history").json
    assert (killed["state"], first["state"]) == ("failed", "completed")
    assert "killed" in asked(warehouse, "status").err
    assert len(killed["models"][0]["tables"]) == 4

    warehouse.folder = shutil.move(warehouse.folder, warehouse.folder.with_name("moved"))
    retried = asked(warehouse, "retry", GROUP)
    assert (retried.code, retried.json["load_date"]) == (0, day(2).isoformat()), retried.err
    assert {t["name"] for model in retried.json["models"] for t in model["tables"]} == TABLES
    towns = warehouse.rows("SELECT town FROM dim_member WHERE member > 0 ORDER BY member, version")
    assert towns == [("Ghent",), ("Namur",), ("Liège",), ("Mons",)]


@pytest.mark.parametrize("engine", ["postgresql", "mariadb"])
def test_a_run_that_holds_the_lock_is_running(warehouse_on, monkeypatch, engine):
    warehouse, seen, committed = open_club(warehouse_on(engine)), [], Entry.committed

    def look(entry):
        committed(entry)
        if entry.script.table == "member_history":
            seen.extend(asked(warehouse, *words) for words in (["history"], ["retry"]))

    monkeypatch.setattr(Entry, "committed", look)
    warehouse.update(GROUP, day(1))
    assert [run["state"] for run in seen[0].json] == ["running"]
    assert "is running" in seen[1].err


def test_another_projects_runs_are_not_seen(warehouse_on, tmp_path):
    """It has the same group, the same warehouse and the same Prefect server."""
    ours = open_club(warehouse_on("postgresql"))
    theirs = Warehouse(tmp_path / "other", ours.engine, ours.urls)
    theirs.options(groups={GROUP: "*.dv.yaml"})
    theirs.write("o.dv.yaml", "tables: {hub_other: {kind: hub, keys: id, feeds: o}}")
    theirs.write("feeds/o.yaml", "source: {kind: csv, file: o.csv}\nfields: {id: integer}")
    own_run = asked(ours, "group", "update").json
    assert asked(theirs, "group", "update").code == 1

    assert [run["id"] for run in asked(ours, "history").json] == [own_run["id"]]
    assert "is completed" in asked(ours, "retry", GROUP).err
    assert [run["state"] for run in asked(theirs, "history").json] == ["failed"]


def test_history_outlives_a_flow_run_and_its_server(duck):
    run = asked(open_club(duck), "group", "update").json
    with get_client(sync_client=True) as client:
        client.delete_flow_run(uuid.UUID(run["flow_run_id"]))
    assert [past["id"] for past in asked(duck, "history").json] == [run["id"]]

    with temporary_settings(
        {"api.url": f"http://127.0.0.1:{free_port()}/api", "client.max_retries": 0}
    ):
        status = asked(duck, "status")
    assert (status.code, status.json["id"]) == (0, run["id"])
    assert "only the ledger is read" in status.err
