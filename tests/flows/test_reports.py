"""What is told about a run once it has ended, and going on from one that failed."""

import json
import os
import re
import shutil
import subprocess
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt
from prefect import flow

from support.hop import hub, satellite, table
from support.runs import artifacts, eventually, last_run, task_runs, vaultflow
from support.warehouse import bag, day
from vaultflow.core.run.results import RunFailed
from vaultflow.flows import (
    begin_vault_update,
    business_vault_update,
    data_vault_update,
    end_vault_update,
    resource_group_update,
)
from vaultflow.tasks.artifacts import artifact_key

pytestmark = pytest.mark.usefixtures("prefect_api")

REPORTS = dict.fromkeys(
    ("write_markdown_report", "write_html_report", "write_validation_report"), True
)
MARKUP = "<img src=x onerror=document.title=1>**b**|[l](u)`_i_"


def stock(warehouse, number="1", first="sat_n"):
    """A hub, two satellites, and an SCD2 on the first, which `number` can make fail."""
    warehouse.feed("f", ["id", "x", "n"], [("C1", "x", number)], on="CRM")
    satellites = (
        satellite(first, "hub_c", "f", ["n:Integer"]),
        satellite("sat_x", "hub_c", "f", ["x"]),
    )
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]), *satellites)
    leg = {"derivative": {"dvTableName": first, "dvTableType": "SATELLITE"}}
    warehouse.model("v.hbv", table("SCD2", "timeline", derivatives=leg), dataVaultModelPath="v.hdv")
    group = f"g-{uuid.uuid4().hex[:8]}"
    warehouse.group(group, "v.hdv", "v.hbv")
    return group, str(warehouse.folder)


def failed(*arguments, **parameters):
    with pytest.raises(RunFailed) as failure:
        resource_group_update(*arguments, **parameters)
    return failure.value


def test_a_failed_table_fails_the_run_and_a_retry_loads_only_what_is_left(warehouse):
    group, project = stock(warehouse, "one")
    insert = "INSERT INTO control VALUES ('%s', TIMESTAMP '${DV_LOAD_DATE}')"
    hooks = {f"{moment}_sql": [{"sql": insert % moment}] for moment in ("before", "after")}
    warehouse.execute("CREATE TABLE control (moment TEXT, dated TIMESTAMP)")
    command = vaultflow("group", "update", "-p", project, "--settings", json.dumps(hooks))
    assert command.returncode == 1
    told = r"(?s)'sat_n' was not loaded.*'one'.*Loaded: hub_c, sat_x.*Not loaded .*: sat_n, "
    assert re.search(told, command.stderr)
    assert last_run(project).state.is_failed()
    assert "timeline" not in warehouse.tables()

    warehouse.fill("f", [("C1", "changed", "1")], on="CRM")
    assert vaultflow("retry", group).returncode == 0
    date = warehouse.value("SELECT load_date FROM hub_c")
    assert warehouse.rows("SELECT x FROM sat_x ORDER BY load_date") == [("x",), ("changed",)]
    assert warehouse.rows("SELECT n, load_date FROM timeline") == [(1, date)]
    assert warehouse.bag("SELECT * FROM control") == bag([("before", date), ("after", date)])
    assert last_run(project).state.is_completed()
    listed = json.loads(vaultflow("history", group, "-p", project, "--json").stdout)
    assert [run["state"] for run in listed] == ["completed", "failed"]


def test_a_name_with_a_plus_selects_all_that_it_feeds(duck):
    group, project = stock(duck)
    result = resource_group_update(group, project, selected_table_names=["sat_n+"])
    assert [loaded.name for loaded in result.tables] == ["sat_n", "timeline"]


def test_markup_in_names_and_errors_stays_text(duck):
    group, project = stock(duck, MARKUP, first=MARKUP)
    result = failed(group, project, settings=REPORTS).result
    files = {Path(path).name: Path(path).read_text() for path in result.reports}
    assert len(files) == 4
    shown = artifacts(last_run(project))
    cells = [row["table"] for row in json.loads(shown[f"vaultflow-metrics-{group}"].data)]
    markdown = [text for name, text in files.items() if name.endswith(".md")]
    markdown += [shown[f"vaultflow-overview-{group}"].data, "\n\n".join(cells)]
    pages = [text for name, text in files.items() if name.endswith(".html")]
    for page in [*pages, *map(MarkdownIt().enable("table").render, markdown)]:
        assert MARKUP.replace("<", "&lt;").replace(">", "&gt;") in page
        assert not re.search("<img|<strong>b|<em|<a ", page)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.slow
def test_the_html_report_in_a_browser(duck, tmp_path):
    group, project = stock(duck, MARKUP)
    (report,) = failed(group, project, settings={"write_html_report": True}).result.reports
    switches = "headless disable-gpu no-first-run disable-background-networking disable-quic"
    switches += f" disable-component-update disable-sync user-data-dir={tmp_path / 'profile'}"
    switches += " dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *(f"--{switch}" for switch in switches.split()), Path(report).as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert f"<title>{group}: failed</title>" in page
    assert page.index("was not loaded") < page.index("Timeline") < page.index("Dependencies")
    drawn = sorted(re.findall(r'<g class="(\w+)"', page))
    assert drawn == ["completed", "completed", "failed", "skipped"]
    assert len(re.findall('class="bar ', page)) == 3
    assert not re.search(r"<(img|script|link)\b", page)


def test_a_profile_fills_the_ops_tables_and_the_metrics_folder(warehouse):
    group, project = stock(warehouse, "one")
    profile = {"metricsOutputFolder": "${PROJECT_HOME}/metrics", "operationsSchema": "dv_ops"}
    warehouse.metadata("execution-metrics-profile", "p", **profile)
    settings = {"execution_metrics_profile": "p", "keep_sql": True}
    first = failed(group, project, settings=settings).result
    warehouse.fill("f", [("C1", "x", "1")], on="CRM")
    second = resource_group_update(group, project, settings=settings)
    waves = """SELECT workflow_execution_id, o.success, model_type, m.success, m.errors
        FROM dv_ops.workflow_load_overview o JOIN dv_ops.workflow_load_overview_model m
        USING (overview_id) ORDER BY started_at, sequence_no"""
    assert warehouse.rows(waves) == [
        (first.execution_id, False, "dv", False, 1),
        (first.execution_id, False, "bv", False, 0),
        (second.execution_id, True, "dv", True, 0),
        (second.execution_id, True, "bv", True, 0),
    ]
    loads = f"""SELECT element_type, element_name, source_name, target_rows_inserted, errors
        FROM dv_ops.load_pipeline_metric JOIN dv_ops.load_run USING (run_id)
        WHERE workflow_execution_id = '{first.execution_id}'"""
    expected = [
        ("hub", "hub_c", "f", 1, 0),
        ("sat", "sat_n", "f", 0, 1),
        ("sat", "sat_x", "f", 1, 0),
    ]
    assert warehouse.bag(loads) == bag(expected)
    documents = [json.loads(file.read_text()) for file in (warehouse.folder / "metrics").iterdir()]
    assert sorted(document["pipelineCount"] for document in documents) == [1, 3, 3]
    kept = Path(second.staging_folder)
    assert (kept.parent, len([*kept.glob("*/*.sql")])) == (warehouse.folder / "work/reports", 4)


def test_reporting_cannot_fail_a_load(duck):
    group, project = stock(duck)
    duck.metadata("execution-metrics-profile", "p", autoCreateTables=False)
    blocked = {"report_output_folder": "v.hdv/reports", "metrics_output_folder": "v.hdv/metrics"}
    result = resource_group_update(
        group, project, settings=REPORTS | blocked | {"execution_metrics_profile": "p"}
    )
    assert (result.state, result.reports) == ("completed", [])


def test_begin_and_end_make_one_wave_of_single_updates(duck):
    name, project = stock(duck)
    duck.metadata("execution-metrics-profile", "p")
    settings = {"execution_metrics_profile": "p"}

    @flow
    def own():
        wave = begin_vault_update(name, project, load_date=day(5))
        for update, model in ((data_vault_update, "v.hdv"), (business_vault_update, "v.hbv")):
            update(model, project, wave.variables, load_date=wave.load_date, settings=settings)
        return end_vault_update(wave, settings | {"write_markdown_report": True})

    result = own()
    assert [loaded.name for loaded in result.tables] == ["hub_c", "sat_n", "sat_x", "timeline"]
    assert result.load_date == day(5)
    assert "timeline" in Path(result.reports[0]).read_text()
    joined = """SELECT r.workflow_execution_id, r.model_type FROM load_run r
        JOIN workflow_load_overview_model ON load_run_id = run_id"""
    assert duck.bag(joined) == bag([(result.execution_id, "dv"), (result.execution_id, "bv")])
    run = SimpleNamespace(id=result.flow_run_id)
    eventually(lambda: "report" in [task.name for task in task_runs(run)])


def test_a_concern_reaches_the_page_the_command_and_the_metrics(duck):
    group, project = stock(duck)
    duck.fill("f", [], on="CRM")
    settings = json.dumps({"metrics_output_folder": "metrics"})
    command = vaultflow("group", "update", "-p", project, "--settings", settings)
    assert command.returncode == 0
    assert re.search(r"Look: Feed f is empty\.\nCompleted .* Verdict: look\.", command.stdout)
    page = artifacts(last_run(project))[f"vaultflow-overview-{group}"]
    assert page.description.startswith("Look: Feed f is empty. Completed")
    documents = [json.loads(file.read_text()) for file in (duck.folder / "metrics").iterdir()]
    said = [insight["message"] for own in documents for insight in own["insights"]]
    assert said == ["Feed f is empty."]


def test_any_name_has_a_valid_artifact_key_of_its_own():
    names = [
        "shop",
        "Shop",
        "shop.hdv",
        "shop.hbv",
        "shop-hdv",
        "shop_hdv",
        "größe",
        "中",
        "文",
        "-",
    ]
    keys = [artifact_key("overview", name) for name in [*names, "x" * 300, "x" * 301]]
    assert len(set(keys)) == len(keys)
    assert all(re.fullmatch(r"[a-z0-9-]{1,255}", key) for key in keys)
