"""The exports of lineage and diagrams. Neither opens a database."""

from collections.abc import Callable
from functools import partial
from typing import Any

from vaultflow.core.export import architecture, lineage
from vaultflow.core.export.places import without_credentials
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.tables import Layer
from vaultflow.flows.actions import described, group_request
from vaultflow.flows.parameters import with_deployment_values
from vaultflow.flows.path import P, ProjectFlow, R, project_flow
from vaultflow.tasks.actions import run_as_task


class _PostingFlow(ProjectFlow[P, R]):
    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """The server is told the URL without its credentials."""
        if url := parameters.get("http_url"):
            parameters = parameters | {"http_url": without_credentials(str(url))}
        return super().serialize_parameters(parameters)


def _posting_flow(function: Callable[P, R]) -> ProjectFlow[P, R]:
    return _PostingFlow(with_deployment_values(function), persist_result=False)


@_posting_flow
@described
def export_lineage(
    group: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    output_folder: str | None = None,
    http_url: str | None = None,
    http_api_key_header: str = "Authorization",
    fail_on_http_error: bool = True,
    job_namespace: str = "hop-data-vault",
    dataset_namespace: str | None = None,
    include_column_lineage: bool = True,
    layers: list[Layer] | None = None,
    settings: str | Settings | None = None,
) -> lineage.LineageResult:
    """Export OpenLineage events for each table, with the lineage of its columns.

    Args:
        output_folder: Where the files go. Default: work/lineage, unless a URL is given.
        http_url: Post each event here. The variable LINEAGE_API_KEY holds the key, if any.
        http_api_key_header: The header that carries the key.
        fail_on_http_error: Fail if an event is not accepted.
        job_namespace: Without a slash, it gets the project's key appended.
        dataset_namespace: Default: each table's server, and file for files.
        include_column_lineage: Add the columnLineage facet.
        layers: Only the models of these layers. Default: all.
    """
    request = group_request(group, project, variables, environments)
    options = lineage.LineageOptions(
        output_folder=output_folder,
        http_url=http_url,
        api_key_header=http_api_key_header,
        fail_on_http_error=fail_on_http_error,
        job_namespace=job_namespace,
        dataset_namespace=dataset_namespace,
        with_columns=include_column_lineage,
        layers=tuple(layers or Layer),
    )
    action = partial(lineage.export_lineage, options=options)
    return run_as_task("lineage", action, request, settings)


@project_flow
@described
def export_architecture(
    group: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    output_folder: str | None = None,
    views: list[architecture.View] | None = None,
    settings: str | Settings | None = None,
) -> architecture.ArchitectureResult:
    """Draw the group as Draw.io files, and as Mermaid for a README.

    Args:
        output_folder: Default: work/architecture.
        views: Default: all.
    """
    request = group_request(group, project, variables, environments)
    action = partial(
        architecture.export_architecture, output_folder=output_folder, views=views or ()
    )
    return run_as_task("architecture", action, request, settings)
