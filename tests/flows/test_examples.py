"""The code that the docs hand to users."""

import shutil
from pathlib import Path

import duckdb
import pytest
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.workers.process import ProcessWorker

from support.manual import ROOT, commands, follow
from support.shop import deliver, open_shop
from vaultflow.core.formats.project import Project
from vaultflow.deployments.definitions import chosen, project_deployments
from vaultflow.examples.own_flow import nightly_shop

pytestmark = pytest.mark.usefixtures("prefect_api")


@pytest.mark.slow
def test_the_own_flow_loads_the_star_and_reports(duck, monkeypatch):
    deliver(open_shop(duck, monkeypatch), 1)
    nightly_shop(str(duck.folder))
    duck.urls["Source"] = f"duckdb:///{duck.folder}/data/source.duckdb"
    sold = duck.rows("SELECT count(*), sum(quantity * unit_price) FROM order_lines", on="Source")
    assert duck.rows("SELECT count(*), sum(amount) FROM fact_sales") == sold
    (report,) = duck.folder.rglob("*.html")
    assert all(name in report.read_text() for name in ("hub_order", "sales_lines", "fact_sales"))


@pytest.mark.slow
def test_the_yaml_project_loads_and_deploys_to_both_environments(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/bikes", tmp_path / "bikes"))
    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client:
        for words in commands("examples/bikes/README.md"):
            if words[:3] == ["prefect", "work-pool", "create"]:  # Quicker than its command.
                pool = WorkPoolCreate(name=words[3], type=words[5], base_job_template=template)
                client.create_work_pool(pool)
            else:
                follow(words, monkeypatch)
        name = "resource-group-update/bikes-{}".format
        test, production = (client.read_deployment_by_name(name(e)) for e in ("test", "production"))
        assert (test.work_pool_name, test.parameters["environments"]) == ("test", ["test"])
        assert [own.schedule.cron for own in production.schedules] == ["30 2 * * *"]
        client.create_flow_run_from_deployment(production.id)
    with Path("data/trips.csv").open("a") as trips:
        trips.write("105,1,007,007,2025-05-03 09:00:00,1.00\n")
    follow(["prefect", "worker", "start", "--pool", "production", "--run-once"], monkeypatch)
    query = (
        "SELECT plan, sum(km) FROM fact_trip JOIN dim_rider USING (rider_key) GROUP BY 1 ORDER BY 1"
    )
    for file, by_day in (("warehouse.duckdb", 3.5), ("production.duckdb", 4.5)):
        with duckdb.connect(file) as warehouse:
            assert warehouse.sql(query).fetchall() == [("day", by_day), ("year", 10.5)]
    served = chosen(Project(), project_deployments(Project()), (), for_workers=False)
    assert not any("/bikes-" in own.full_name for own in served)
