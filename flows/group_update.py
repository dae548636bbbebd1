"""The update of a resource definition group."""

from datetime import datetime

from vaultflow.core.model.settings import Settings
from vaultflow.core.model.tables import Layer
from vaultflow.core.run.results import RunResult
from vaultflow.flows.parameters import request_from
from vaultflow.flows.path import loading_flow, run_update


@loading_flow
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
    reread: bool = False,
    read_from: str | int | None = None,
    read_to: str | int | None = None,
) -> RunResult:
    """Load a group's Data Vault, Business Vault and dimensional models, under one load date.

    Args:
        include_data_vault: Run the Data Vault models.
        include_business_vault: Run the Business Vault models.
        include_dimensional: Run the dimensional models.
    """
    included = (include_data_vault, include_business_vault, include_dimensional)
    request = request_from(
        group=group,
        layers=tuple(layer for layer, wanted in zip(Layer, included, strict=True) if wanted),
        project=project,
        variables=variables,
        environments=environments,
        load_date=load_date,
        selected_table_names=selected_table_names,
        do_not_update_target_database=do_not_update_target_database,
        allow_deletes=allow_deletes,
        reread=reread,
        read_from=read_from,
        read_to=read_to,
    )
    return run_update(request, settings)
