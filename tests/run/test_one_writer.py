"""Runs that meet: each table still gets each row once."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from support.hop import hub
from support.runs import eventually
from support.warehouse import Threads, bag
from vaultflow.core.catalog.steps import ACTIONS
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request, started
from vaultflow.core.run.update import update


def test_two_runs_on_one_hub_take_turns(warehouse):
    for name, keys in (("a", range(3000)), ("b", range(2000, 5000))):
        warehouse.feed(name, ["id:Integer"], zip(keys))
        warehouse.model(f"{name}.hdv", hub("hub_c", ["id:Integer"], [name]))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(warehouse.update, ["a.hdv", "b.hdv"] * 2))
    assert sum(result.counts.get("inserted", 0) for result in results) == 5000
    assert warehouse.bag("SELECT id FROM hub_c") == bag(zip(range(5000)))


def test_the_second_run_says_what_it_waits_for(warehouse):
    warehouse.feed("f", ["id"], [("A",)])
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]))
    request = Request(project=str(warehouse.folder), model="v.hdv")
    with ThreadPoolExecutor(2) as pool, started(request, Settings(), {}, writes=True) as second:
        with started(request, Settings(), {}, writes=True) as first:
            update(first, Threads(pool), ACTIONS)
            waiting = pool.submit(update, second, Threads(pool), ACTIONS)
            assert "another run" in eventually(lambda: second.result.stalled)
        assert waiting.result().counts == {"read": 1}


def test_a_duckdb_file_that_another_program_holds_is_named(duck, monkeypatch):
    duck.feed("f", ["id"])
    duck.model("v.hdv", hub("hub_c", ["id"], ["f"]))
    monkeypatch.setattr("vaultflow.core.engines.duck.database.FILE_WAIT_SECONDS", 0.3)
    hold = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    command = [sys.executable, "-c", hold, duck.folder.parent / "Vault.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        duck.refused("v.hdv", match=rf"Vault.duckdb is held by .*PID {holder.pid}")
        holder.communicate(b"\n")
    duck.update("v.hdv")


def test_the_work_tables_of_a_killed_run_are_removed(warehouse_on):
    warehouse = warehouse_on("postgresql")
    warehouse.feed("f", ["id"], [("A",)], on="CRM")
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]))
    warehouse.execute("CREATE TABLE vaultflow_work_0123abcd_feed_f (id TEXT)")
    warehouse.update("v.hdv")
    assert warehouse.tables() == {"hub_c", "vaultflow_rejects"}
