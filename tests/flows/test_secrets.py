"""A secret stays out of all that vaultflow shows or keeps, wherever its value comes from."""

import io
import json
import logging

import pytest

from support.commands import vaultflow
from support.runs import last_run
from vaultflow import flows
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError

SECRET = "plum-9214-kettle"
VAULT = """
tables:
  hub_c: {kind: hub, keys: id, feeds: c}
  sat_c: {kind: satellite, parent: hub_c, feed: c}
"""
FEED = """
source:
  kind: query
  connection: Vault
  sql: SELECT id, md5(city || '${SALT_TOKEN}') AS city FROM src
fields: {id: string(9), city: string(32)}
"""
BUSINESS = """
tables:
  salted: {kind: sql, sql: "SELECT md5(id || '${SALT_TOKEN}') AS x FROM src"}
"""
MART = """
tables:
  dim_c:
    kind: dimension
    natural_keys: id
    attributes: [city]
    source: "SELECT id, md5(city || '${SALT_TOKEN}') AS city FROM src"
"""
WRITE_EVERYTHING = {
    "keep_sql": True,
    "write_html_report": True,
    "write_markdown_report": True,
    "write_validation_report": True,
    "ddl_sql_filename": "work/ddl.sql",
    "metrics_output_folder": "work/metrics",
    "publish_to_catalog": True,
    "data_catalog_connection": "local-catalog",
}


@pytest.fixture
def salted(duck):
    duck.execute("CREATE TABLE src AS SELECT 'C1' AS id, 'Rome' AS city")
    duck.write("feeds/c.yaml", FEED)
    for suffix, model in (("dv", VAULT), ("bv", BUSINESS), ("dm", MART)):
        duck.write(f"models/m.{suffix}.yaml", model)
    duck.options(groups={"g": "models/*.yaml"})
    return duck


@pytest.mark.parametrize("origin", ["process", "--var", "both", "file", "vaultflow.yaml"])
def test_a_token_in_sql_is_in_no_file_log_or_output(salted, origin, monkeypatch, caplog):
    variables, environments, words = {}, (), [f"--project={salted.folder}"]
    if origin in ("process", "both"):
        monkeypatch.setenv("SALT_TOKEN", SECRET)
    if origin in ("--var", "both"):
        variables, words = {"SALT_TOKEN": SECRET}, [*words, f"--var=SALT_TOKEN={SECRET}"]
    if origin == "file":
        salted.write("environments/live.yaml", f"SALT_TOKEN: {SECRET}")
        environments, words = ("live",), [*words, "--env=live"]
    if origin == "vaultflow.yaml":
        salted.options(groups={"g": "models/*.yaml"}, variables={"SALT_TOKEN": SECRET})
    own_files = set(salted.folder.rglob("*"))
    caplog.set_level(logging.DEBUG, "vaultflow")
    log = io.StringIO()
    monkeypatch.setattr(logging.getLogger("vaultflow"), "handlers", [logging.StreamHandler(log)])

    shown = {"plan": vaultflow("plan", *words)}
    salted.update("g", settings=WRITE_EVERYTHING, variables=variables, environments=environments)
    assert salted.value(f"SELECT city = md5('Rome{SECRET}') FROM sat_c")
    for command in (
        "check",
        "verify",
        "lineage dim_c",
        "export lineage",
        "export architecture",
        "catalog harvest",
        "catalog validate",
        "catalog tag v1",
    ):
        shown[command] = vaultflow(*command.split(), *words, "--json")
    assert {command: outcome.err for command, outcome in shown.items() if outcome.code} == {}
    assert "'********'" in shown["plan"].out
    assert "'********'" in log.getvalue()

    new_files = [file for file in set(salted.folder.rglob("*")) - own_files if file.is_file()]
    texts = {str(file): file.read_text() for file in new_files} | {"the log": log.getvalue()}
    texts |= {command: outcome.out + outcome.err for command, outcome in shown.items()}
    assert [place for place, text in texts.items() if SECRET in text] == []


def test_only_a_used_secret_of_the_process_is_masked_and_in_each_spelling(duck, monkeypatch):
    monkeypatch.setenv("OTHER_PROGRAMS_PASSWORD", "customer")
    monkeypatch.setenv("API_TOKEN", "it's\\${HALF}")
    monkeypatch.setenv("HALF", "half")
    monkeypatch.setenv("SOURCE", "postgresql://me:p%40ssage@127.0.0.1/db")
    project = Project(duck.folder)
    project.variables.with_values({}).expand_code("${API_TOKEN} ${SOURCE}")
    said = r"customer it's\half it''s\half it''s\\half p@ssage me:p%40ssage@"
    assert project.secrets.mask(said) == "customer ******** ******** ******** ******** me:********@"


def test_a_runs_log_and_its_error_are_masked_whoever_words_them(duck, caplog):
    secrets, log = Project(duck.folder, {"API_TOKEN": SECRET}).secrets, logging.getLogger("own")
    with pytest.raises(VaultflowError) as failure, secrets.kept_out_of(log):
        log.warning("Sent %s.", SECRET)
        raise VaultflowError(f"{SECRET} is refused", f"Renew {SECRET}.")
    assert caplog.messages == ["Sent ********."]
    assert str(failure.value) == "******** is refused\n  Renew ********."
    assert SECRET not in repr(failure.value)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{url: 'duckdb:///a', password: *plum9214}", "alias of nothing"),
        ("{url: 'duckdb:///a', password: !plum9214 }", "the tag"),
        ("{url: 'duckdb:///a', password:plum9214}", "with a space after the colon"),
        ("{url: 'duckdb:///a', password: ab,plum9214}", "put quotes around a text"),
        ("{url: postgresql://me:ab,cd,plum9214@127.0.0.1/db}", "put quotes around a text"),
        ("{postgresql://me:plum9214@127.0.0.1/db}", "is read as a key"),
        ("\n    name_case: lower\n      password:plum9214", "is not a valid value"),
        ("\n    password: plum9214: x", "not valid YAML"),
    ],
)
def test_a_yaml_error_does_not_quote_a_password(duck, line, message):
    duck.write("vaultflow.yaml", f"connections:\n  Vault: {line}\n")
    with pytest.raises(VaultflowError, match=rf"(?s)vaultflow.yaml:\d: .*{message}") as refusal:
        Project(duck.folder)
    assert "plum" not in str(refusal.value)


@pytest.mark.usefixtures("prefect_api")
def test_a_copy_of_a_flow_tells_prefect_no_secret(salted, monkeypatch):
    monkeypatch.setenv("SALT_TOKEN", SECRET)
    variables = {"SALT_TOKEN": SECRET, "SOURCE": f"mysql://me:{SECRET}@127.0.0.1/db", "ZONE": "eu"}
    flow = flows.resource_group_update.with_options(retries=1).with_options(name="own")
    flow(project=str(salted.folder), variables=variables)
    assert last_run(salted.folder).parameters["variables"] == {"ZONE": "eu"}

    call = {"project": str(salted.folder), "variables": variables}
    for name in flows.__all__:
        if copy := getattr(getattr(flows, name), "with_options", None):
            assert SECRET not in json.dumps(copy(retries=1).serialize_parameters(call)), name
    posting = flows.export_lineage.with_options(retries=1)
    stored = posting.serialize_parameters({"http_url": f"http://127.0.0.1/api?key={SECRET}"})
    assert stored == {"http_url": "http://127.0.0.1/api"}


@pytest.mark.usefixtures("prefect_api")
def test_a_wrong_parameter_does_not_bring_the_others_into_the_log(salted, caplog):
    call = {"project": str(salted.folder), "variables": {"SALT_TOKEN": SECRET}, "load_date": "soon"}
    assert flows.resource_group_update(**call, return_state=True).is_failed()
    assert "load_date" in caplog.text
    assert SECRET not in caplog.text
