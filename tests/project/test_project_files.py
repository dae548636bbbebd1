"""Variables, connections and vaultflow.yaml."""

import json

import pytest

from support.hop import hub
from vaultflow.core.engines.url import Url
from vaultflow.core.formats.hop.jdbc import decode_password
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.variables import Variables


def listed(**values):
    return {"variables": [{"name": name, "value": value} for name, value in values.items()]}


def test_each_source_of_variables_beats_the_one_before(duck, monkeypatch):
    for name in "ABCDE":
        monkeypatch.setenv(name, "process")
    duck.write("environments/one.json", json.dumps(listed(**dict.fromkeys("BCDE", "one"))))
    duck.write("two.json", "\ufeff" + json.dumps(listed(**dict.fromkeys("CDE", "two"))))
    duck.write("project-config.json", json.dumps({"config": listed(D="project", E="project")}))
    variables = Project(duck.folder, {"E": "run"}, ["one", "two.json"]).variables
    assert variables.expand("${A} ${B} %%C%% ${D} ${E}$[09]") == "process one two project run\t"


def test_sql_keeps_its_own_percent_signs_and_json_paths():
    code = "LIKE '%%abc%%' AND j ->> '$[10]' = '${X}'"
    assert Variables({"X": "${Y}", "Y": "y"}).expand_code(code) == code.replace("${X}", "y")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"V0": "${V1}", "V1": "${V0}"}, "V0 > V1 > V0"),
        ({f"V{n}": f"${{V{n + 1}}}" * 10 for n in range(20)} | {"V20": "x"}, "expands to more"),
        ({"V0": "${GONE}"}, "GONE is not set"),
    ],
)
def test_a_variable_that_cannot_be_expanded_is_named(values, message):
    with pytest.raises(VaultflowError, match=message):
        Variables(values).expand("${V0}")


def test_an_encoded_password():
    assert decode_password("Encrypted 2be98afc86aa7f2e4cb79ce10ca97bcce") == "test"
    assert decode_password("Encrypted 2be98afc86aa7f2e4cb1aa265cd86aac8") == "cluster"
    assert decode_password("Encrypted ") == ""


def address(duck, kind="POSTGRESQL", **keys):
    duck.metadata("rdbms", "Own", rdbms={kind: keys})
    return Project(duck.folder, {"PW": "Encrypted 2be98afc86aa7f2e4cb1aa265cd86aac8"}).address(
        "Own", None
    )


def test_a_jdbc_url_keeps_its_tls_and_schema_options(duck):
    url = "jdbc:postgresql://localhost:6543/edw?ssl=true&currentSchema=dv&defaultRowFetchSize=9"
    found = address(duck, manualUrl=url, username="u", password="${PW}", hostname="unused")
    expected = "postgresql://u:cluster@localhost:6543/edw?sslmode=verify-full"
    assert (found.url, found.schema) == (Url.parse(expected), "dv")
    assert "cluster" not in repr(found)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sshTunnelEnabled": True}, "SSH tunnel"),
        ({"password": "AES2 abc"}, "AES-encrypted"),
        ({"attributes": {"EXTRA_OPTION_POSTGRESQL.sslfactory": "x"}}, "option sslfactory"),
        ({"kind": "HOPSOURCEMODEL"}, "a HOPSOURCEMODEL connection"),
        ({"hostname": "${DB_HOST_THAT_IS_UNSET}"}, "Own.json: variable DB_HOST_THAT_IS_UNSET"),
    ],
)
def test_a_connection_that_cannot_be_honoured_is_an_error(duck, keys, message):
    with pytest.raises(VaultflowError, match=message):
        address(duck, **keys)


def test_a_password_with_a_bare_at_sign_is_not_taken_for_a_host(duck, monkeypatch):
    monkeypatch.setenv("VAULTFLOW_CONNECTION_OWN", "postgresql://me:p@ss/w0rd@localhost/db")
    with pytest.raises(VaultflowError, match="URL-encoded") as refusal:
        Project(duck.folder).address("Own", None)
    assert "w0rd" not in str(refusal.value)


def test_a_broken_pattern_in_a_type_mapping_is_named(duck):
    rule = {"matchFieldNamePattern": "(id", "targetSqlType": "TEXT"}
    duck.metadata("target-type-mapping", "m", targetDatabase="Vault", rule=[rule])
    with pytest.raises(VaultflowError, match=r"m\.json: matchFieldNamePattern"):
        Project(duck.folder).type_mapping(None, "Vault")


def test_the_projects_own_connection_loads_into_its_preferred_schema(warehouse, monkeypatch):
    warehouse.feed("f", ["id"], [("A",)], on="CRM")
    warehouse.model("v.hdv", hub("hub_c", ["id"], ["f"]))
    monkeypatch.delenv("VAULTFLOW_CONNECTION_VAULT")
    url = warehouse.urls["Vault"].replace("duckdb:///", "duckdb:")
    user = "root" if warehouse.engine == "mariadb" else "tester"
    keys = {"manualUrl": f"jdbc:{url.replace(f'{user}@', '')}", "username": user}
    keys["attributes"] = {"PREFERRED_SCHEMA_NAME": "Raw", "SQL_CONNECT": "SELECT 1; SELECT 2"}
    warehouse.metadata("rdbms", "Vault", rdbms={warehouse.engine.upper(): keys})
    for inserted in (1, None):
        assert warehouse.update("v.hdv").counts.get("inserted") == inserted
    schema = "Raw" if warehouse.engine == "mariadb" else "raw"
    assert warehouse.rows(f"SELECT id FROM {schema}.hub_c") == [("A",)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feeds:\n  f:\n    order_bi: x\n", "vaultflow.yaml:3: feeds.f.order_bi: unknown key"),
        ("tables: [\n", r"vaultflow.yaml:\d: this is not valid YAML"),
        ("\ntime_zone: Mars/Olympus\n", "vaultflow.yaml:2: time_zone 'Mars/Olympus'"),
    ],
)
def test_a_fault_in_the_options_file_has_its_line(duck, text, message):
    duck.write("vaultflow.yaml", text)
    with pytest.raises(VaultflowError, match=message):
        Project(duck.folder)


def test_options_for_a_model_that_does_not_exist_are_an_error(duck):
    duck.feed("f", ["id"])
    duck.model("vault.hdv", hub("hub_c", ["id"], ["f"]))
    duck.options(models={"vault": {"target_schema": "dv"}})
    duck.refused("vault.hdv", match="vault.hdv")
    assert duck.tables() == {"f"}


def test_a_model_file_resolves_no_entity(duck):
    secret = duck.write("secret.txt", "hidden")
    prologue = f'<!DOCTYPE m [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    duck.write("v.hdv", f"{prologue}<data-vault-model><name>&x;</name></data-vault-model>")
    assert "hidden" not in duck.refused("v.hdv", match="entity &x;").model_dump_json()
