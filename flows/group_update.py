"""The update of a resource definition group."""

from datetime import datetime

from vaultflow.core.model.settings import Settings
from vaultflow.core.model.tables import Layer
from vaultflow.core.run.results import RunResult
from vaultflow.core.run.state import Request
from vaultflow.flows.path import project_flow, run_update


@project_flow
def resource_group_update(
    group: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    load_date: datetime | None = None,
    selected_table_names: list[str] | None = None,
    do_not_update_target_database: bool = False,
    include_data_vault: bool = True,
    include_business_vault: bool = True,
    include_dimensional: bool = True,
    settings: str | Settings | None = None,
    allow_deletes: bool = False,
) -> RunResult:
    """Load a group's Data Vault, Business Vault and dimensional models, under one load date.

    Args:
        group: The group's name. Default: the project's only group.
        project: The project's folder.
        variables: Values that beat the project's own. Never a password.
        environments: Environment files, or their names in the environments folder.
        load_date: The date of the rows that this run writes. Default: now.
        selected_table_names: Load only these tables. Default: all.
        do_not_update_target_database: Stop after the structure update.
        include_data_vault: Run the Data Vault models.
        include_business_vault: Run the Business Vault models.
        include_dimensional: Run the dimensional models.
        settings: The name of an UpdateSettings block, or its fields.
        allow_deletes: Let this one run delete, or mark deleted, most of a table.
    """
    included = (include_data_vault, include_business_vault, include_dimensional)
    request = Request(
        group=group,
        layers=tuple(layer for layer, wanted in zip(Layer, included, strict=True) if wanted),
        project=project,
        variables=variables or {},
        environments=tuple(environments or ()),
        load_date=load_date,
        selected_table_names=tuple(selected_table_names or ()),
        do_not_update_target_database=do_not_update_target_database,
        allow_deletes=allow_deletes,
    )
    return run_update(request, settings)
