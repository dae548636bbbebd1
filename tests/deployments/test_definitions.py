"""Which deployments a project has, and what `vaultflow.yaml` may say about them."""

import pytest

from support.commands import stock
from vaultflow.core.formats.project import Project
from vaultflow.core.model.base import VaultflowError
from vaultflow.deployments.definitions import chosen, project_deployments

GROUP = "resource-group-update/all"


def deployments(warehouse, given=None):
    return {d.full_name: d for d in project_deployments(Project(warehouse.folder), given)}


def test_each_group_and_model_has_a_deployment_that_runs_one_at_a_time(duck):
    stock(duck)
    for path in ("a/sales.hdm", "b/sales.hdm", "models/R&D v1.2.hbv"):
        duck.model(path)
    found = deployments(duck)
    assert list(found) == [
        GROUP,
        "verify-warehouse/all",
        "undo-load/all",
        "erase-person/all",
        "replay-rejects/all",
        "rebuild-tables/all",
        "measure-data-quality/all",
        "harvest-source-metadata/all",
        "validate-resource-definitions/all",
        "accept-source-changes/all",
        "tag-catalog-version/all",
        "list-catalog-versions/all",
        "export-lineage/all",
        "export-architecture/all",
        "export-docs/all",
        "export-dbt-sources/all",
        "data-vault-update/all",
        "business-vault-update/R-D v1.2",
        "dimensional-update/a-sales",
        "dimensional-update/b-sales",
        "dimensional-publish/all",
    ]
    assert {deployment.concurrency_limit for deployment in found.values()} == {1}
    expected = {"model": "b/sales.hdm", "project": str(duck.folder)}
    assert found["dimensional-update/b-sales"].parameters == expected
    with_settings = deployments(duck, {"settings": "nightly"})
    assert with_settings[GROUP].parameters["settings"] == "nightly"
    assert "settings" not in with_settings["dimensional-publish/all"].parameters
    duck.model("a-sales.hdm")
    with pytest.raises(VaultflowError, match="two deployments would be named"):
        deployments(duck)


def test_a_schedule_adds_to_the_parameters_and_the_command_line_beats_both(duck):
    stock(duck)
    schedule = {"cron": "0 3 * * *", "parameters": {"variables": {"B": "night", "C": "night"}}}
    options = {"parameters": {"variables": {"A": "day", "B": "day"}}, "schedules": [schedule]}
    duck.options(time_zone="Europe/Brussels", deployments={GROUP: options})
    deployment = deployments(duck, {"variables": {"C": "given"}})[GROUP]
    assert deployment.parameters["variables"] == {"A": "day", "B": "day", "C": "given"}
    (nightly,) = deployment.schedules
    assert nightly.parameters == {"variables": {"A": "day", "B": "night", "C": "given"}}
    assert (nightly.schedule.cron, nightly.schedule.timezone) == ("0 3 * * *", "Europe/Brussels")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schedules": [{"cron": "61 * * * *"}]}, "cron '61 * * * *' is not valid"),
        ({"schedules": [{"cron": "0 0 31 2 *"}]}, "that some day matches"),
        ({"schedules": [{"rrule": "often"}]}, "rrule 'often' is not valid"),
        ({"schedules": [{"interval": 0}]}, "interval '0.0' is not valid"),
        ({"schedules": [{"cron": "0 3 * * *", "interval": 60}]}, "exactly one of"),
        ({"schedules": [{"interval": 60, "timezone": "Europe/Brussel"}]}, "'Europe/Brussels'?"),
        ({"schedules": [{"interval": 60, "parameters": {"load_date": "2024-01-01"}}]}, "fixed"),
        ({"schedules": [{"interval": 60}], "parameters": {"load_date": "2024-01-01"}}, "fixed"),
        ({"parameters": {"allow_deletes": True}}, "allow_deletes is for one run"),
        ({"parameters": {"settings": {"adopt_tables": "*"}}}, "adopt_tables is for one run"),
        ({"schedules": [{"interval": 60, "parameters": {"allow_deletes": "yes"}}]}, "for one run"),
        (
            {
                "parameters": {"selected_table_names": ["sat"]},
                "schedules": [{"interval": 60, "parameters": {"selected_table_names": None}}],
            },
            "write selected_table_names: []",
        ),
        ({"job_variables": {"env": {"DB_PASSWORD": "hunter2"}}}, "DB_PASSWORD holds a secret"),
        ({"job_variables": {"env": {"U": "mysql://me:hunter2@127.0.0.1/a"}}}, "U holds a secret"),
        ({"parameters": {"variables": {"U": "mysql://me:hunter2@127.0.0.1/a"}}}, "variable U"),
        ({"parameters": {"include_dimensionl": False}}, "Did you mean 'include_dimensional'?"),
        ({"parameters": {"include_dimensional": "perhaps"}}, "valid boolean"),
        ({"parameters": {"group": "other"}}, "its group is fixed"),
        ({"parameters": {"settings": {"fail_if_dll_needed": True}}}, "is not a setting"),
        ({"parameters": {"environments": ["absent"]}}, "absent"),
        ({"parameters": {"variables": {"PW": "hunter2"}}}, "a password uses the variable PW"),
        ({"schedules": [{"interval": 9, "parameters": {"variables": {"PW": "hunter2"}}}]}, "PW"),
    ],
)
def test_a_mistake_is_refused_with_its_place(duck, options, message):
    stock(duck)
    duck.metadata("rdbms", "Vault", rdbms={"POSTGRESQL": {"password": "${PW}"}})
    duck.options(deployments={GROUP: options})
    with pytest.raises(VaultflowError) as refusal:
        deployments(duck)
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)
    assert (refusal.value.at.file.name, refusal.value.at.line > 2) == ("vaultflow.yaml", True)


def test_an_unknown_deployment_and_a_password_on_the_command_line_are_refused(duck):
    stock(duck)
    duck.metadata("rdbms", "Vault", rdbms={"POSTGRESQL": {"password": "${PW}"}})
    with pytest.raises(VaultflowError, match="a password uses the variable PW"):
        deployments(duck, {"variables": {"PW": "hunter2"}})
    duck.options(deployments={"resource-group-update/al": {}})
    with pytest.raises(VaultflowError, match=rf"(?s)vaultflow.yaml:3: .*Did you mean '{GROUP}'"):
        deployments(duck)


def test_a_command_takes_its_own_deployments_or_those_that_only_names(duck):
    stock(duck)
    pooled = {"work_pool": "loaders", "job_variables": {"image": "edw:1"}}
    duck.options(deployments={GROUP: pooled, "verify-warehouse/all": {"job_variables": {"a": 1}}})
    project = Project(duck.folder)

    def names(*patterns, for_workers=False):
        found = chosen(project, project_deployments(project), patterns, for_workers=for_workers)
        return [own.full_name for own in found]

    assert names(for_workers=True) == [GROUP]
    assert names("*-update/*", "export-lineage/all") == [
        "export-lineage/all",
        "data-vault-update/all",
    ]
    with pytest.raises(
        VaultflowError, match=r"(?s)matches none.*Did you mean 'export-lineage/all'"
    ):
        names("export-linage/all")
    with pytest.raises(VaultflowError, match="job_variables, which only a worker applies"):
        names()
