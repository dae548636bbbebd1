"""What a deployment's run form offers and requires. The server checks runs with this validator."""

from pathlib import Path

import pytest
from prefect.utilities.schema_tools import validate

from support.deployed import two_warehouses
from vaultflow.blocks import UpdateSettings
from vaultflow.blocks.loading import load_addresses, load_settings
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.deployments.definitions import project_deployments

BIKES = Path(__file__).parents[2] / "examples" / "bikes"


@pytest.fixture(scope="module")
def forms():
    found = project_deployments(Project(BIKES))
    return {own.full_name: own._parameter_openapi_schema.model_dump() for own in found}


def offered(form, name):
    pick = form["properties"][name]["anyOf"][0]
    return pick.get("items", pick)["enum"]


def test_a_form_offers_the_names_that_its_flow_takes_and_hides_what_is_fixed(forms):
    update = forms["resource-group-update/bikes"]
    assert offered(update, "environments") == ["production", "test"]
    assert {"hub_rider", "sat_rider+", "fact_trip"} <= {*offered(update, "selected_table_names")}
    assert "fact_trip" not in offered(forms["data-vault-update/bikes"], "selected_table_names")
    assert offered(forms["erase-person/bikes"], "hub") == ["hub_rider", "hub_station", "hub_trip"]
    rebuilt = offered(forms["rebuild-tables/bikes"], "tables")
    assert "dim_rider+" in rebuilt and "sat_rider" not in rebuilt
    assert not {"group", "project"} & update["properties"].keys()
    assert "model" not in forms["dimensional-publish/bikes"]["properties"]
    assert "model" in forms["measure-data-quality/bikes"]["properties"]
    for settings in (update["definitions"]["Settings"], UpdateSettings.model_json_schema()):
        assert settings["properties"]["keep_sql"]["title"] == "Reports: keep_sql"


@pytest.mark.parametrize(
    ("flow", "parameters", "is_valid"),
    [
        ("resource-group-update", {"selected_table_names": ["added_since+", "hub_rider"]}, True),
        ("resource-group-update", {"environments": ["/etc/other.json"], "settings": "night"}, True),
        ("resource-group-update", {"settings": Settings().model_dump(), "read_from": 7}, True),
        ("resource-group-update", dict.fromkeys(["variables", "environments", "load_date"]), True),
        ("resource-group-update", {"settings": {"retrys": 1}}, False),
        ("resource-group-update", {"selected_table_names": "hub_rider"}, False),
        ("undo-load", {}, True),
        ("erase-person", {"hub": "hub_added_since", "keys": ["1"]}, True),
        ("erase-person", {"hub": "hub_rider", "keys": []}, False),
        ("erase-person", {"keys": ["1"]}, False),
        ("rebuild-tables", {"tables": None}, False),
        ("tag-catalog-version", {"tag": ""}, False),
    ],
)
def test_a_form_refuses_only_what_no_run_could_use(forms, flow, parameters, is_valid):
    given = parameters | {"group": "bikes", "project": "."}
    assert (validate(given, forms[f"{flow}/bikes"]) == []) is is_valid


def test_a_broken_model_offers_nothing_and_markup_in_a_name_stays_text(tmp_path):
    two_warehouses(tmp_path, "[a](b)")
    (tmp_path / "[a](b).dv.yaml").write_text("tables: 7")
    update = project_deployments(Project(tmp_path))[0]
    assert update._parameter_openapi_schema.properties["selected_table_names"]["type"] == "array"
    assert "[a](b)" not in update.description


def test_a_wrong_block_name_lists_the_right_ones(prefect_api):
    from prefect_sqlalchemy import SqlAlchemyConnector

    UpdateSettings().save("a-careful-one", overwrite=True)
    SqlAlchemyConnector(connection_info="sqlite://").save("a-connector", overwrite=True)
    with pytest.raises(VaultflowError, match="a-careful-one") as settings:
        load_settings("nightly-run")
    with pytest.raises(VaultflowError, match="a-connector") as connection:
        load_addresses(Settings(connections={"Vault": "no-such"}))
    assert "a-connector" not in str(settings.value)
    assert "a-careful-one" not in str(connection.value)
