"""Tests without a load, and how the results of tests are kept and told."""

import json
import uuid

import pytest

from support import small_vault
from support.commands import vaultflow
from support.quality import MODEL, deliver, loaded_ids, people, write_project
from support.runs import artifacts, events, eventually, last_run, task_runs
from support.warehouse import day
from vaultflow.core.audit.measure import measure
from vaultflow.core.audit.tested import Choice
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request, started
from vaultflow.tasks.artifacts import artifact_key

NAMED, GOLD = {"not_null": "name"}, {"accepted_values": {"field": "tier", "values": ["gold"]}}
KEPT = "SELECT run_kind, tested_name, test_name, outcome, faulty_rows FROM vaultflow_tests"


def measured(warehouse, gate="FAIL_ON_BLOCKING", model=MODEL, **choice):
    request = Request(project=str(warehouse.folder), model=model)
    with started(request, Settings(quality_gate=gate), {}, writes=False) as run:
        return measure(run, Choice(**choice))


def outcomes(report):
    return {(v.subject, v.test): v.outcome(report.quality_gate) for v in report.verdicts}


def test_each_test_is_judged_whatever_becomes_of_the_others(warehouse):
    wrong_query = {"name": "query", "sql": "SELECT nothing FROM {{ this }}"}
    wrong_scan = {"name": "scan", "not_null": "id", "where": "nothing = 1"}
    known = {"references": {"field": "country", "table": "ref_country", "column": "code"}}
    last = {"name": "last", "sql": "SELECT * FROM {{ this }} WHERE id > 9"}
    tests = [wrong_query, wrong_scan, NAMED | {"severity": "reject"}, GOLD, known, last]
    write_project(warehouse, tests, [NAMED])
    deliver(warehouse, *people(2), "3,,tin,1,BE,")
    report = measured(warehouse)
    assert outcomes(report) == {
        ("people", "accepted_values tier"): "failed",
        ("people", "query"): "could not run",
        ("people", "scan"): "could not run",
        ("people", "references country"): "could not run",
        ("sat_person", "not_null name"): "could not run",
        ("people", "not_null name"): "warned",
        ("people", "last"): "passed",
    }
    assert report.verdicts[0].samples[0].endswith("people.csv:4)")
    assert warehouse.tables() == set()
    assert {row[1:3]: row[3] for row in warehouse.rows(KEPT)} == outcomes(report)


def test_a_feed_is_tested_as_the_next_load_reads_it_and_no_mark_moves(duck):
    write_project(duck, [{"row_count": {"max_drop": "50%"}}], feed={"incremental": "files"})
    feed = json.loads((duck.folder / "feeds/people.yaml").read_text())
    duck.write("feeds/people.yaml", json.dumps(feed | {"source": {"kind": "csv", "folder": "in"}}))
    deliver(duck, *people(8), file="in/1.csv")
    duck.update(MODEL, day(1))
    deliver(duck, *people(5, first=9), file="in/2.csv")
    assert [(v.passed, v.rows) for v in measured(duck).verdicts] == [(True, 5)]
    deliver(duck, *people(3, first=9), file="in/2.csv")
    assert "dropped from 8 to 3" in measured(duck).verdicts[0].found
    duck.refused(MODEL, day(2), match="dropped from 8 to 3")
    deliver(duck, *people(5, first=9), file="in/2.csv")
    duck.update(MODEL, day(3))
    assert loaded_ids(duck) == list(range(1, 14))


def test_a_feed_fails_if_its_load_would_for_too_many_rejects(duck):
    write_project(duck, [NAMED | {"severity": "reject"}, GOLD | {"severity": "reject"}])
    faulty = [f"{number},,tin,1,BE," for number in range(100, 120)]
    deliver(duck, *people(20), *faulty)
    assert set(outcomes(measured(duck)).values()) == {"warned"}
    deliver(duck, *people(19), *faulty)
    assert outcomes(measured(duck))["people", "max_reject_share"] == "failed"
    duck.refused(MODEL, day(1), match="rejects 20 of 39 rows")


def test_tables_are_tested_while_their_feed_is_gone(duck):
    write_project(duck, [NAMED], [GOLD | {"severity": "warn"}])
    deliver(duck, *people(2), "3,C,tin,1,BE,")
    duck.update(MODEL, day(1))
    (duck.folder / "people.csv").unlink()
    unread, stored = measured(duck).verdicts
    assert (unread.found, stored.rows, stored.faulty_rows) == ("the feed cannot be read", 3, 1)
    assert "people.csv" in unread.samples[0]
    assert measured(duck, include_feeds=False).failure is None
    assert "sat_person" in measured(duck, "FAIL_ON_WARNINGS", tables=["sat_person"]).failure


def test_a_feed_that_another_is_made_from_is_tested(duck):
    write_project(duck, [NAMED])
    source = {"kind": "free_sql", "sql": "SELECT id, name AS v FROM people", "feeds": ["people"]}
    small_vault.small_vault(duck, source)
    deliver(duck, "2,,,,,")
    report = measured(duck, model=small_vault.MODEL)
    assert outcomes(report) == {("people in t", "not_null name"): "failed"}


def test_the_ledger_keeps_each_runs_results_for_a_while(duck):
    write_project(duck)
    deliver(duck, *people(1))
    duck.update(MODEL, day(1))
    assert not duck.rows("FROM information_schema.tables WHERE table_name = 'vaultflow_tests'")
    write_project(duck, [GOLD], [NAMED])
    duck.update(MODEL, day(2))
    assert duck.value("SELECT COUNT(*) FROM vaultflow_tests WHERE outcome = 'passed'") == 2
    duck.execute("UPDATE vaultflow_tests SET started_utc = started_utc - INTERVAL 46 DAY")
    deliver(duck, "1,A,private,1,BE,")
    duck.refused(MODEL, day(3), match="private")
    measured(duck, include_feeds=False)
    assert sorted(duck.rows(KEPT)) == [
        ("test", "sat_person", "not_null name", "passed", 0),
        ("update", "people", "accepted_values tier", "failed", 1),
    ]
    assert "private" not in str(duck.rows("FROM vaultflow_tests"))
    assert duck.value("SELECT COUNT(DISTINCT run_id) FROM vaultflow_runs") == 3


def test_a_role_that_may_not_keep_the_results_loads_all_the_same(warehouse_on, monkeypatch, caplog):
    postgres, role = warehouse_on("postgresql"), f"loader_{uuid.uuid4().hex}"
    write_project(postgres, [NAMED])
    deliver(postgres, *people(1))
    postgres.update(MODEL, day(1))
    small_vault.as_written(
        postgres,
        f"CREATE ROLE {role} LOGIN",
        f"GRANT ALL ON SCHEMA public TO {role}",
        f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}",
        f"REVOKE ALL ON vaultflow_tests FROM {role}",
    )
    monkeypatch.setenv("VAULTFLOW_CONNECTION_VAULT", postgres.urls["Vault"].replace("tester", role))
    deliver(postgres, *people(2))
    postgres.update(MODEL, day(2))
    assert (loaded_ids(postgres), len(postgres.rows(KEPT))) == ([1, 2], 1)
    assert "The results of the tests are not in the ledger" in caplog.text


def test_the_command_refuses_a_name_without_tests_and_says_if_there_are_none(duck):
    write_project(duck)
    project = f"--project={duck.folder}"
    assert vaultflow("test", project)[:2] == (0, "There are no tests to run.\n")
    write_project(duck, [NAMED])
    for words in (["--feed=countries"], ["-t", "people"], ["--feed=people", "--no-feeds"]):
        assert vaultflow("test", project, *words).code == 2


def told(folder):
    """The last flow run's artifact of the tests, and the one event that is related to that run."""
    run = last_run(folder)

    def own():
        related = f"prefect.flow-run.{run.id}"
        return [event for event in events("vaultflow.tests.") if related in str(event["related"])]

    (event,) = eventually(own)
    return artifacts(run)[artifact_key("tests", MODEL)].data, event


@pytest.mark.usefixtures("prefect_api")
def test_the_command_and_an_update_tell_of_their_tests(duck):
    write_project(duck, [NAMED | {"severity": "reject"}, GOLD | {"name": "<i>gold</i>"}])
    deliver(duck, *people(2), "3,,```tin,1,BE,")
    project = f"--project={duck.folder}"
    tested = vaultflow("test", project, "--json", "--report=tests.html")
    assert (tested.code, tested.json["state"]) == (1, "failed")
    assert last_run(duck.folder).state.is_failed()
    text, event = told(duck.folder)
    assert text.index("````text") < text.index("```tin") < text.index("not_null name")
    assert "| &lt;i&gt;gold" in text and "<i>" not in (duck.folder / "tests.html").read_text()
    assert event["event"] == "vaultflow.tests.failed" and "tin" not in str(event["payload"])
    assert [own["outcome"] for own in event["payload"]["not_passed"]] == ["failed", "warned"]

    loaded = vaultflow("dv", "update", MODEL, project, "--settings=quality_gate=ALERT_ONLY")
    assert loaded.out.splitlines()[1].split()[:5] == ["people", "feed", "completed", "3", "1"]
    assert "Tests: 2 warned." in loaded.out
    assert told(duck.folder)[1]["event"] == "vaultflow.tests.warned"
    run = last_run(duck.folder)
    overview = artifacts(run)[artifact_key("overview", MODEL)].data
    assert "| feed people | " in overview and "Tests that did not pass" in overview
    eventually(lambda: "vaultflow.test" in {task.task_key for task in task_runs(run)})

    for words in ([MODEL], ["--feed=people"], ["-t", "people"]):
        (found,) = vaultflow("rejects", project, "--json", *words).json
        assert (found["table"], found["reason"]) == ("feed people", "not_null name")
    (plan,) = vaultflow("plan", MODEL, project, "--feed=people", "--json").json["models"]
    assert list(plan["sql"]) == ["feed people", "hub_person", "sat_person"]
