"""`check`, `plan` and `rejects`, and what every command does with a wrong call."""

import json
import sys

import pytest

from support.commands import finished, stock, vaultflow
from support.hop import hub
from support.warehouse import day


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chek"], "check"),
        (["check", "--nonsense"], "--nonsense"),
        (["dv", "update"], "MODEL"),
        (["dv", "update", "absent.hdv"], "absent.hdv"),
        (["bv", "update", "all.hdv"], "vaultflow dv update"),
        (["group", "update", "alll"], "Did you mean 'all'?"),
        (["group", "update", "--table", "hub_x"], "Did you mean 'hub_c'?"),
        (["group", "update", "--load-date", "31/01/2024"], "ISO 8601"),
        (["group", "update", "--env", "absent"], "absent"),
        (["group", "update", "--settings", "fail_if_dll_needed=true"], "'fail_if_ddl_needed'?"),
        (["group", "update", "--settings", "parallel_pipeline_copies=0"], "greater than"),
        (["group", "update", "--settings", "nightly", "--settings", "a=b"], "either"),
        (["group", "update", "--settings", "{broken"], "not valid JSON"),
        (["plan", "[bold]x[/red]"], "[bold]x[/red] is not"),
        (["rejects", "--table", "satt"], "Did you mean 'sat'?"),
        (["rejects", "--samples", "0"], ">= 1"),
        (["connect", "Nowhere"], "VAULTFLOW_CONNECTION_NOWHERE"),
        (["connect", "Vault", "--block", "No Good"], "lower-case"),
    ],
)
def test_a_wrong_call_exits_with_2_and_says_what_is_wrong(duck, arguments, message):
    outcome = vaultflow(*arguments, stock(duck))
    assert (outcome.code, outcome.out, outcome.err.count("error: ")) == (2, "", 1)
    assert message in outcome.err
    assert duck.tables() == set()


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "--var", "hunter2"],
        ["connect", "Vault", "postgresql://me:hunter2@127.0.0.1/db"],
        ["connect", "postgresql://me:hunter2@127.0.0.1/db"],
    ],
)
def test_a_refusal_does_not_repeat_a_password(duck, arguments):
    outcome = vaultflow(*arguments, stock(duck))
    assert outcome.code == 2
    assert "hunter2" not in outcome.out + outcome.err


def test_a_folder_that_is_no_project_is_a_wrong_call_in_json_too(tmp_path):
    outcome = vaultflow("check", "--project", tmp_path, "--json")
    assert (outcome.code, outcome.json["state"]) == (2, "failed")
    assert "is not a project" in outcome.json["note"]


def test_check_covers_the_whole_project_and_says_each_error_once(duck):
    project = stock(duck)
    assert vaultflow("check", project) == (0, "Checked 1 model: 0 errors, 0 warnings.\n", "")
    broken = duck.write("models/loose.hdv", "<data-vault-model>\n<tables>\n</oops>")
    duck.write(".backup/old.hdv", "not even XML")
    outcome = vaultflow("check", project)
    assert (outcome.code, outcome.out.count("error: ")) == (1, 1)
    assert f"{broken}:3" in outcome.out
    assert vaultflow("check", "all", "all.hdv", project).code == 0
    duck.group("one", "models/loose.hdv")
    duck.group("two", "models/loose.hdv")
    (finding,) = vaultflow("check", project, "--json").json["findings"]
    assert finding["at"] == {"file": str(broken), "line": 3}


def test_an_offline_check_opens_no_database(duck):
    project = stock(duck)
    (duck.folder.parent / "CRM.duckdb").unlink()
    assert vaultflow("check", "--offline", project).code == 0
    outcome = vaultflow("check", project)
    assert outcome.code == 1
    assert "CRM.duckdb" in outcome.out


def test_variables_come_from_var_and_env(duck):
    project = stock(duck)
    duck.model("all.hdv", hub("hub_c", ["id"], ["f"], tableName="${NAME}"))
    variables = {"variables": [{"name": "NAME", "value": "from_env"}]}
    duck.write("environments/test.json", json.dumps(variables))
    outcome = vaultflow("plan", project)
    assert outcome.code == 1
    assert "variable NAME is not set" in outcome.err
    assert "from_env" in vaultflow("plan", project, "--env", "test").out
    assert "from=var" in vaultflow("plan", project, "--env=test", "--var", "NAME=from=var").out


def test_plan_writes_nothing_and_its_ddl_is_what_is_needed(warehouse):
    project = stock(warehouse)
    outcome = vaultflow("plan", project, "--load-date", "2024-05-06T07:08:09")
    assert outcome.code == 0
    assert "INSERT INTO" in outcome.out
    assert "2024-05-06 07:08:09" in outcome.out
    assert warehouse.tables() == set()
    pending = vaultflow("plan", project, "--ddl-only", "--exit-code")
    assert pending.code == 3
    with warehouse.cursor() as cursor:
        for statement in pending.out.split(";\n")[:-1]:
            cursor.execute(statement)
    assert warehouse.rows("SELECT * FROM sat") == []
    settled = vaultflow("plan", project, "--exit-code", "--json", "--table", "sat")
    assert (settled.code, settled.json["ddl_needed"]) == (0, False)
    assert list(settled.json["models"][0]["sql"]) == ["sat"]


def test_rejects_are_shown_by_table_and_reason_with_the_newest_first(warehouse):
    project = stock(warehouse)
    assert vaultflow("rejects", project).out == "No rows have been rejected.\n"
    for number, value in enumerate(["old", "older", "[red]"], 1):
        warehouse.fill("f", [("C1", "x"), (" ", value)], on="CRM")
        warehouse.update("all", day(number))
    (found,) = vaultflow("rejects", project, "-t", "sat", "--samples=2", "--json").json
    assert (found["table"], found["rows"], found["newest"]) == ("sat", 3, str(day(3)))
    assert [json.loads(sample)["x"] for sample in found["samples"]] == ["[red]", "older"]
    shown = vaultflow("rejects", project).out
    assert f"sat: {found['reason']} (3 rows" in shown
    assert '"[red]"' in shown


def test_a_name_cannot_steer_the_terminal(duck):
    outcome = vaultflow("check", "\x1b[2Jgroup", stock(duck))
    assert "\x1b" not in outcome.err
    assert "\\x1b[2Jgroup" in outcome.err


def test_commands_that_only_read_do_not_import_prefect(duck):
    script = f"""
import sys
from vaultflow.cli.main import run
for words in (["check"], ["plan"], ["rejects"], ["--help"], ["serve", "--help"]):
    assert run([*words, {stock(duck)!r}]) == 0
assert "prefect" not in sys.modules
"""
    outcome = finished([sys.executable, "-c", script])
    assert (outcome.code, outcome.err) == (0, "")


@pytest.mark.parametrize(
    "draft", ["tables: {t: {sql: SELECT 1, later: yes}}", "tables: {t: {kind: scd2, inputs: no}}"]
)
def test_a_draft_in_no_group_stops_only_the_check(duck, draft):
    project = stock(duck)
    duck.fill("f", [("C1", "x"), ("C2", "y"), (None, "keyless")], on="CRM")
    duck.update("all")
    duck.write("drafts/next.bv.yaml", draft)
    for words, said in (
        (["rejects"], "hub_c: "),
        (["lineage", "sat.x"], "f.x"),
        (["verify"], "audited: 2"),
    ):
        outcome = vaultflow(*words, project)
        assert outcome.code == 0
        assert said in outcome.out
        assert "drafts/next.bv.yaml is left out" in outcome.err
    assert vaultflow("check", project).code == 1
    assert vaultflow("verify", "drafts/next.bv.yaml", project).code != 0
