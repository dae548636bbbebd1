"""The harvest, the schema gate and catalog versions."""

from functools import partial

from vaultflow.core.catalog.gate import GateOptions, GateResult, Mode, validate
from vaultflow.core.catalog.harvest import HarvestResult, harvest
from vaultflow.core.catalog.versions import TagResult, VersionsResult, list_versions, tag_version
from vaultflow.core.model.settings import FailureSeverity, Settings
from vaultflow.flows.actions import described, group_request
from vaultflow.flows.path import project_flow
from vaultflow.tasks.actions import run_as_task


@project_flow
@described
def harvest_source_metadata(
    group: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    baseline_version_tag: str | None = None,
    connection_name_filter: str | None = None,
    history_database: str | None = None,
    history_schema: str | None = None,
    fail_on_discovery_errors: bool = False,
    report: str | None = None,
    settings: str | Settings | None = None,
) -> HarvestResult:
    """Discover the live layout of the group's sources, and store it with what has changed.

    Args:
        baseline_version_tag: Compare with this version. Default: the working catalog.
        connection_name_filter: Only the sources on this connection.
        history_database: The connection that keeps harvests. Default: OPS, or else files.
        history_schema: Its schema.
        fail_on_discovery_errors: Fail if a source cannot be described. Drift never fails it.
        report: Also write the result to this .md or .html file.
    """
    request = group_request(group, project, variables, environments)
    action = partial(
        harvest,
        baseline=baseline_version_tag,
        connection=connection_name_filter,
        history_database=history_database,
        history_schema=history_schema,
        fail_on_errors=fail_on_discovery_errors,
    )
    return run_as_task("harvest", action, request, settings, report)


@project_flow
@described
def validate_resource_definitions(
    group: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    compare_mode: Mode = "LIVE_SOURCE",
    baseline_catalog_version: str | None = None,
    target_catalog_version: str | None = None,
    harvest_run_id: str | None = None,
    history_database: str | None = None,
    history_schema: str | None = None,
    failure_severity: FailureSeverity = "FAIL_ON_BLOCKING",
    check_target_databases: bool = False,
    expect_automatic_target_table_creation: bool = False,
    report: str | None = None,
    settings: str | Settings | None = None,
) -> GateResult:
    """The schema gate: fail if the group's sources have changed in a way that hurts a load.

    Args:
        compare_mode: What to compare.
        baseline_catalog_version: The tag of the expected side.
        target_catalog_version: The tag of the actual side, for VERSION_VS_VERSION.
        harvest_run_id: For HARVEST_RUN. Default: the group's latest.
        history_database: The connection that keeps harvests. Default: OPS, or else files.
        history_schema: Its schema.
        failure_severity: Which findings fail the run.
        check_target_databases: Also warn of the tables that need DDL.
        expect_automatic_target_table_creation: A missing table is then no finding.
        report: Also write the result to this .md or .html file.
    """
    request = group_request(group, project, variables, environments)
    options = GateOptions(
        mode=compare_mode,
        baseline=baseline_catalog_version,
        target=target_catalog_version,
        harvest_run_id=harvest_run_id,
        history_database=history_database,
        history_schema=history_schema,
        failure_severity=failure_severity,
        check_targets=check_target_databases,
        expect_table_creation=expect_automatic_target_table_creation,
    )
    return run_as_task("gate", partial(validate, options=options), request, settings, report)


@project_flow
@described
def tag_catalog_version(
    group: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    tag: str = "",
    description: str = "",
    settings: str | Settings | None = None,
) -> TagResult:
    """Freeze the group's source records under a tag.

    Args:
        tag: The version's name, such as v1.2. It must be given.
        description: Free text.
    """
    request = group_request(group, project, variables, environments)
    action = partial(tag_version, tag=tag, description=description)
    return run_as_task("tag", action, request, settings)


@project_flow
@described
def list_catalog_versions(
    group: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    settings: str | Settings | None = None,
) -> VersionsResult:
    """List the versions in the group's catalog, oldest first."""
    request = group_request(group, project, variables, environments)
    return run_as_task("versions", list_versions, request, settings)
