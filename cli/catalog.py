"""`vaultflow catalog harvest`, `validate`, `accept`, `tag` and `versions`."""

from functools import partial
from typing import Annotated, Literal

from cyclopts import Parameter

from vaultflow.cli.actions import run_and_print
from vaultflow.cli.errors import blaming_the_call
from vaultflow.cli.options import Group, Options, Report
from vaultflow.core.catalog import gate
from vaultflow.core.catalog.accept import accept_changes
from vaultflow.core.catalog.harvest import harvest as harvest_sources
from vaultflow.core.catalog.versions import list_versions, tag_version
from vaultflow.core.model.settings import FailureSeverity

_MODES: dict[str, gate.Mode] = {
    "live": "LIVE_SOURCE",
    "working": "WORKING_VS_VERSION",
    "versions": "VERSION_VS_VERSION",
    "harvest": "HARVEST_RUN",
}
_SEVERITIES: dict[str, FailureSeverity] = {
    "blocking": "FAIL_ON_BLOCKING",
    "warnings": "FAIL_ON_WARNINGS",
    "never": "WARN_ONLY",
}


def harvest(
    group: Group = None,
    /,
    *,
    baseline: str | None = None,
    connection: str | None = None,
    history_database: str | None = None,
    history_schema: str | None = None,
    fail_on_errors: bool = False,
    report: Report = None,
    options: Options = Options(),
) -> int:
    """Discover the live layout of a group's sources, and store it with what has changed.

    Args:
        baseline: Compare with this version. Default: the working catalog.
        connection: Only the sources on this connection.
        history_database: The connection that keeps harvests. Default: OPS, or else files.
        history_schema: Its schema.
        fail_on_errors: Fail if a source cannot be described.
    """
    action = partial(
        harvest_sources,
        baseline_version_tag=baseline,
        connection_name_filter=connection,
        history_database=history_database,
        history_schema=history_schema,
        fail_on_discovery_errors=fail_on_errors,
    )
    return run_and_print("Harvesting", action, group, options, report)


def validate(
    group: Group = None,
    /,
    *,
    mode: Literal["live", "working", "versions", "harvest"] = "live",
    baseline: str | None = None,
    target: str | None = None,
    harvest_id: str | None = None,
    history_database: str | None = None,
    history_schema: str | None = None,
    fail_on: Literal["blocking", "warnings", "never"] = "blocking",
    check_targets: bool = False,
    expect_new_tables: bool = False,
    report: Report = None,
    options: Options = Options(),
) -> int:
    """The schema gate: fail if a group's sources have changed in a way that hurts a load.

    Args:
        mode: Judge the live sources (the default), the working catalog, a version or a harvest.
        baseline: The version that is expected. Default, for live sources: the working catalog.
        target: The version to judge, with --mode versions.
        harvest_id: The harvest to judge, with --mode harvest. Default: the latest.
        history_database: The connection that keeps harvests. Default: OPS, or else files.
        history_schema: Its schema.
        fail_on: Which findings fail the command. Default: blocking.
        check_targets: Also warn of the tables that need DDL.
        expect_new_tables: With --check-targets, a missing table is no finding.
    """
    with blaming_the_call():
        gate.version_tags(_MODES[mode], baseline, target, harvest_id)
    action = partial(
        gate.validate,
        compare_mode=_MODES[mode],
        baseline_catalog_version=baseline,
        target_catalog_version=target,
        harvest_run_id=harvest_id,
        history_database=history_database,
        history_schema=history_schema,
        failure_severity=_SEVERITIES[fail_on],
        check_target_databases=check_targets,
        expect_automatic_target_table_creation=expect_new_tables,
    )
    return run_and_print("Validating", action, group, options, report)


def accept(
    feed: str,
    group: Group = None,
    /,
    *,
    fields: Annotated[list[str] | None, Parameter(name="--field")] = None,
    keys: bool = False,
    dry_run: bool = False,
    harvest_id: str | None = None,
    history_database: str | None = None,
    history_schema: str | None = None,
    options: Options = Options(),
) -> int:
    """Write a source's changes, such as a new column, into its feed.

    Args:
        feed: The feed's name.
        fields: Only this field, even if its type is narrower or of another kind. Repeatable.
        keys: Take the primary and foreign keys, and of the fields only those that are named.
        dry_run: Only show the changes.
        harvest_id: Take what this harvest has found, or `latest`. Default: the source now.
        history_database: The connection that keeps harvests. Default: OPS, or else files.
        history_schema: Its schema.
    """
    action = partial(
        accept_changes,
        feed=feed,
        fields=fields,
        keys=keys,
        dry_run=dry_run,
        harvest_run_id=harvest_id,
        history_database=history_database,
        history_schema=history_schema,
    )
    return run_and_print("Comparing", action, group, options)


def tag(
    tag: str, group: Group = None, /, *, description: str = "", options: Options = Options()
) -> int:
    """Freeze a group's source records under a tag.

    Args:
        tag: The version's name, such as v1.2.
        description: Free text.
    """
    action = partial(tag_version, tag=tag, description=description)
    return run_and_print("Tagging", action, group, options)


def versions(group: Group = None, /, *, options: Options = Options()) -> int:
    """List the versions in a group's catalog, oldest first."""
    return run_and_print("Reading the versions", list_versions, group, options)
