"""A feed's tests from night to night."""

import json

import pytest

from support import small_vault
from support.quality import HEADER, MODEL, deliver, failures, loaded_ids, people, write_project
from support.warehouse import day
from vaultflow.core.run.entries import Entry

DROP = [{"row_count": {"max_drop": "20%"}}]
FRESH = [{"freshness": {"field": "changed", "max_age": "2d"}}]
BY_FILE = {"source": {"kind": "csv", "folder": "in"}, "incremental": "files"}
REJECTS = "SELECT table_name, reason, content FROM vaultflow_rejects"


def test_rejected_rows_are_kept_apart_and_load_once_they_pass(warehouse):
    known = {"field": "country", "table": "ref_country", "column": "code"}
    tests = [{"not_null": "name"}, {"references": known}]
    write_project(warehouse, [test | {"severity": "reject"} for test in tests])
    deliver(warehouse, *people(2), "3,,gold,1,FR,", "4,D,gold,1,FR,")
    result = warehouse.update(MODEL, day(1))
    assert result.models[0].feeds[0].counts == {"read": 4, "rejected": 2}
    assert loaded_ids(warehouse) == [1, 2]
    kept = {(own, why, json.loads(row)["id"]) for own, why, row in warehouse.rows(REJECTS)}
    assert kept == {("feed people", "not_null name", 3), ("feed people", "references country", 4)}

    warehouse.write("countries.csv", "code\nBE\nFR\n")
    warehouse.update(MODEL, day(2))
    assert loaded_ids(warehouse) == [1, 2, 4]
    assert len(warehouse.rows(REJECTS)) == 2


def test_a_delivery_that_is_mostly_rejected_is_stopped(duck):
    write_project(duck, [{"range": {"field": "id", "max": 5}, "severity": "reject"}])
    deliver(duck, *people(40))
    duck.refused(MODEL, day(1), match="feed 'people' was not loaded: it rejects 35 of 40 rows")
    assert loaded_ids(duck) == []


@pytest.mark.parametrize(
    ("severity", "gate", "loads"),
    [
        ("warn", "FAIL_ON_BLOCKING", True),
        ("warn", "FAIL_ON_WARNINGS", False),
        ("info", "FAIL_ON_WARNINGS", True),
        ("error", "ALERT_ONLY", True),
    ],
)
def test_the_gate_says_which_severities_stop_a_load(duck, severity, gate, loads):
    write_project(duck, [{"row_count": {"min": 3}, "severity": severity}])
    deliver(duck, *people(2))
    arguments = {"settings": {"quality_gate": gate}} | ({} if loads else {"match": "below 3"})
    result = (duck.update if loads else duck.refused)(MODEL, day(1), **arguments)
    assert (list(failures(result)), loaded_ids(duck)) == (["row_count"], [1, 2] * loads)


def test_sql_that_fails_stops_the_load_at_any_severity(warehouse):
    write_project(warehouse, [{"sql": "SELECT nope FROM {{ this }}", "severity": "info"}])
    deliver(warehouse, *people(2))
    alert = {"quality_gate": "ALERT_ONLY"}
    warehouse.refused(MODEL, day(1), settings=alert, match=r"(?s)its SQL failed.*nope")
    assert loaded_ids(warehouse) == []


def test_a_slow_query_is_ended_at_its_timeout(duck):
    slow = "SELECT 1 FROM range(100000000000) r(n) WHERE hash(n) = 1"
    write_project(duck, [{"sql": {"query": slow, "timeout": 0.1}}])
    deliver(duck, *people(1))
    duck.refused(MODEL, day(1), match="longer than its timeout of 0.1 s")


def test_a_drop_is_measured_from_the_last_delivery_that_loaded(duck):
    write_project(duck, DROP)
    deliver(duck, *people(10))
    duck.update(MODEL, day(1))
    deliver(duck, *people(30), "1,Other,gold,1,BE,")
    duck.refused(MODEL, day(2), match="sat_person")
    deliver(duck, *people(7))
    for number in (3, 4):
        duck.refused(MODEL, day(number), match=r"(?s)10 to 7, by more than 20%.*--allow-deletes")
    deliver(duck, *people(8))
    duck.update(MODEL, day(5))
    deliver(duck, *people(3))
    duck.update(MODEL, day(6), allow_deletes=True)
    assert failures(duck.update(MODEL, day(7))) == {}


@pytest.mark.skipping
def test_unchanged_files_are_not_read_until_their_rows_grow_old(duck, caplog):
    write_project(duck, [*FRESH, {"not_null": "id"}])
    deliver(duck, *people(2))
    duck.update(MODEL, day(2))
    caplog.set_level("INFO", "vaultflow")
    result = duck.update(MODEL, day(3))
    assert result.models[0].feeds[0].unchanged and len(result.verdicts) == 2
    assert "The files of feed 'people' have not changed" in caplog.text
    duck.refused(MODEL, day(4), match="the newest row is 72.0 hours old")


@pytest.mark.skipping
def test_an_unchanged_feed_is_tested_again_when_a_test_or_its_table_changes(duck):
    known = {"references": {"field": "country", "table": "ref_country", "column": "code"}}
    write_project(duck, [{"not_null": "id"}])
    deliver(duck, *people(2))
    duck.update(MODEL, day(1))
    write_project(duck, [{"row_count": {"min": 3}}])
    duck.refused(MODEL, day(2), match="below 3")
    write_project(duck, [known])
    duck.update(MODEL, day(2))
    duck.write("countries.csv", "code\nNL\n")
    duck.refused(MODEL, day(3), match="2 of 2 rows have a value in country that ref_country lacks")


@pytest.mark.skipping
def test_each_file_is_a_delivery_of_its_own(duck):
    tests = [{"unique": "id"}, {"row_count": {"min": 1, "max_drop": "50%"}}, *FRESH]
    write_project(duck, tests, feed=BY_FILE)
    deliver(duck, *people(4), file="in/1.csv")
    deliver(duck, *people(3), file="in/2.csv")
    assert failures(duck.update(MODEL, day(1))) == {}
    assert failures(duck.update(MODEL, day(2))) == {}
    assert failures(duck.update(MODEL, day(2), reread=True)) == {}
    duck.write("in/3.csv", HEADER + "\n")
    duck.refused(
        MODEL, day(3), match=r"3.csv is 0, below 1; .* 3 to 0 in \S+3.csv.*\s+Correct the rows"
    )
    deliver(duck, *people(2), "", "2,Twice,,,,", file="in/3.csv")
    duck.refused(MODEL, day(3), match=r"id = 2: 2 rows \(\S+3.csv:3 and \S+3.csv:5\)")
    (duck.folder / "in/3.csv").unlink()
    duck.refused(MODEL, day(9), match="the newest row is 8.0 days old")


def test_a_row_that_deletes_needs_only_its_key(duck):
    changes = {"operation": {"field": "tier", "upsert": "gold"}, "primary_key": "id"}
    write_project(duck, [{"not_null": ["id", "name"]}], feed=changes, satellite={"status": "sts"})
    deliver(duck, *people(1), "2,,D,,,", ",,D,,,")
    assert failures(duck.refused(MODEL, day(1), match="not_null id")) == {"not_null id": 1}


@pytest.mark.parametrize("engine", ["postgresql", "mariadb"])
def test_rows_that_arrive_after_the_tests_do_not_load_untested(warehouse_on, engine, monkeypatch):
    warehouse = warehouse_on(engine)
    warehouse.execute(
        "CREATE TABLE src (id BIGINT, v VARCHAR(9))", "INSERT INTO src VALUES (1,'a')"
    )
    small_vault.small_vault(warehouse)
    feed = warehouse.folder / "feeds/t.yaml"
    feed.write_text(json.dumps(json.loads(feed.read_text()) | {"tests": [{"not_null": "v"}]}))
    due, committed = ["INSERT INTO src VALUES (2, NULL)"], Entry.committed

    def then(entry):
        committed(entry)
        while due:
            warehouse.execute(due.pop())

    monkeypatch.setattr(Entry, "committed", then)
    if engine == "mariadb":  # It has copied the source before.
        warehouse.update(MODEL, day(1))
    warehouse.refused(MODEL, day(2), match="id = 2, v = NULL")
    assert None not in small_vault.values(warehouse)


def test_the_ledger_keeps_results_and_no_sample(duck):
    accepted = {"accepted_values": {"field": "tier", "values": "gold"}}
    for number, severity in enumerate(("warn", "error"), 1):
        write_project(duck, [accepted | {"severity": severity}])
        deliver(duck, "1,A,private,,,")
        arguments = {"match": "tier = private"} if severity == "error" else {}
        (duck.refused if arguments else duck.update)(MODEL, day(number), **arguments)
    kept = str([duck.rows(f"FROM vaultflow_{name}") for name in ("runs", "loads")])
    assert "is not accepted" in kept and "private" not in kept


def test_a_feed_that_is_made_from_others_waits_for_their_tests(duck):
    write_project(duck, [{"not_null": "name"}])
    source = {"kind": "free_sql", "sql": "SELECT id, name AS v FROM people", "feeds": ["people"]}
    small_vault.small_vault(duck, source)
    deliver(duck, *people(1))
    assert len(duck.update(MODEL, day(1)).verdicts) == 1
    deliver(duck, *people(1), "2,,,,,")
    duck.refused(MODEL, day(2), match=r"(?s)feed 'people in t' was not loaded.*people.csv:3")
    assert small_vault.values(duck) == ["P1"]


def test_a_new_test_does_not_make_a_table_read_its_source_again(duck):
    by_id = {"incremental": {"cursor": "id"}}
    deliver(duck, *people(5))
    for number, tests in enumerate(([], [{"not_null": "name"}]), 1):
        write_project(duck, tests, tests, feed=by_id)
        result = duck.update(MODEL, day(number))
    assert [part.read for part in result.parts if "country" not in part.name] == [1, 1, 1]


def test_a_drop_is_noticed_where_the_condition_names_the_load_date(duck):
    write_project(duck, [DROP[0] | {"where": "changed < '${DV_LOAD_DATE}'"}])
    deliver(duck, *people(10))
    duck.update(MODEL, day(2))
    deliver(duck, *people(2))
    duck.refused(MODEL, day(3), match="dropped from 10 to 2")


def test_a_window_of_old_files_is_no_drop_and_leaves_the_last_count(duck):
    dated = {"timestamp_from_name": {"pattern": r"(\d{8})", "mask": "yyyyMMdd"}}
    write_project(duck, DROP, feed=BY_FILE | dated)
    deliver(duck, *people(2), file="in/20240101.csv")
    deliver(duck, *people(9), file="in/20240102.csv")
    duck.update(MODEL, day(3))
    duck.update(MODEL, day(4), read_from="2024-01-01", read_to="2024-01-02")
    deliver(duck, *people(3), file="in/20240103.csv")
    duck.refused(MODEL, day(5), match="dropped from 9 to 3")


def test_a_condition_that_fails_is_blamed_on_its_own_test(duck):
    write_project(duck, [{"not_null": "name"}, {"not_null": "id", "where": "nope = 1"}])
    deliver(duck, *people(1))
    duck.refused(MODEL, day(1), match=r"(?s)did not pass:\n  not_null id: the scan.*nope.*`where`")


def test_hundreds_of_tests_may_reject(warehouse_on):
    warehouse, ends = warehouse_on("mariadb"), range(340, 0, -1)
    tests = [{"name": f"to {n}", "range": {"field": "id", "max": n}} for n in ends]
    write_project(warehouse, [test | {"severity": "reject"} for test in tests])
    deliver(warehouse, *people(2))
    warehouse.update(MODEL, day(1))
    assert (loaded_ids(warehouse), [why for _, why, _ in warehouse.rows(REJECTS)]) == (
        [1],
        ["to 1"],
    )


def test_tests_that_lack_their_rows_or_their_table_could_not_run(duck):
    write_project(duck, [{"references": {"field": "id", "table": "ref_country", "column": "code"}}])
    deliver(duck, *people(1))
    duck.refused(MODEL, day(1), selected_table_names=["hub_person"], match="not in the warehouse")
    deliver(duck, "one,,,,,")
    result = duck.refused(MODEL, day(1), match="cannot read field 'id'")
    assert failures(result) == {"references id": "the feed cannot be read"}
