"""Work on Dask's workers, and the lock that Prefect lends to an engine without one."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest
from sqlalchemy import make_url

from support.business import scd2
from support.hop import hub, satellite
from support.runs import eventually, last_run, waited_for
from support.warehouse import bag, day
from vaultflow.core.run.results import RunFailed
from vaultflow.flows import resource_group_update
from vaultflow.tasks.leases import prefect_lease

pytestmark = pytest.mark.usefixtures("prefect_api")

DASK = {"task_runner": "dask"}


def shop(warehouse, *rows):
    warehouse.record("f", ["id", "n:Integer"], {"sourceType": "CSV"}, physicalFile={"folder": "in"})
    warehouse.write("in/f.csv", "\n".join(["id,n", *rows]))
    warehouse.model(
        "v.hdv", hub("hub_c", ["id"], ["f"]), satellite("sat", "hub_c", "f", ["n:Integer"])
    )
    warehouse.model(
        "b.hbv", scd2("bv", ["sat"], hashKeyPartitionCount=4), dataVaultModelPath="v.hdv"
    )
    warehouse.group("all", "v.hdv", "b.hbv")
    return {"project": str(warehouse.folder), "load_date": day(1)}


@pytest.mark.slow
def test_feeds_and_partitions_run_on_a_dask_cluster(warehouse_on):
    from distributed import Client, LocalCluster

    warehouse = warehouse_on("postgresql")
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **quiet) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        settings = DASK | {"dask_address": cluster.scheduler_address}
        with pytest.raises(RunFailed, match=r"f\.csv:2: .*'x'"):
            resource_group_update(**shop(warehouse, "A,x"), settings=settings)
        resource_group_update(
            **shop(warehouse, *(f"K{n},{n}" for n in range(50))), settings=settings
        )
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert list(done.values()) == [1 + 1 + 4]
    run, partitions = last_run(warehouse.folder), {f"load bv partition {n} of 4" for n in "1234"}
    eventually(lambda: waited_for(run).get("load bv") == partitions)
    assert waited_for(run)["load bv partition 1 of 4"] == {"stage SQL b.hbv"}
    assert warehouse.bag("SELECT n FROM bv") == bag(zip(range(50)))


def test_dask_is_refused_for_duckdb(duck):
    with pytest.raises(RunFailed, match=r"the task runner dask needs .* DuckDB does not have"):
        resource_group_update(**shop(duck, "A,1"), settings=DASK)
    assert duck.tables() == set()


def test_a_lease_has_one_holder(tmp_path):
    waits, order = [], []

    def second():
        with prefect_lease(str(tmp_path), waits.append):
            order.append("second")

    with ThreadPoolExecutor(1) as pool:
        with prefect_lease(str(tmp_path), waits.append):
            waiting = pool.submit(copy_context().run, second)
            assert "another run holds" in eventually(lambda: waits)[0]
            order.append("first")
        waiting.result()
    assert order == ["first", "second"]


@pytest.mark.trino
def test_a_flow_on_trino_waits_for_the_lease_and_shows_its_progress(warehouse_on, monkeypatch):
    from vaultflow.core.run import watch
    from vaultflow.tasks import monitor

    warehouse, percents, stalls = warehouse_on("trino"), set(), set()
    url = make_url(warehouse.urls["Vault"])

    def watching(run):
        changes = watch.watch(run)
        percents.update(table.percent for table in run.result.tables)
        stalls.add(run.result.stalled)
        return changes

    monkeypatch.setattr(monitor, "watch", watching)
    monkeypatch.setattr(monitor, "_TICK_SECONDS", 0.02)
    parameters = shop(warehouse, "A,1")
    with ThreadPoolExecutor(1) as pool:
        with prefect_lease(f"{url.host}:{url.port}/{url.database}", print):
            flow = pool.submit(copy_context().run, resource_group_update, **parameters)
            eventually(lambda: stalls - {None})
            assert warehouse.tables() == set()
        flow.result()
    assert warehouse.rows("SELECT n FROM bv") == [(1,)]
    assert percents - {None}
