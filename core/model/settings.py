"""How an update runs. The `UpdateSettings` block inherits these fields."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vaultflow.core.model.base import VaultflowError, choices

FailureSeverity = Literal["FAIL_ON_BLOCKING", "FAIL_ON_WARNINGS", "WARN_ONLY"]
QualityGate = Literal["FAIL_ON_BLOCKING", "FAIL_ON_WARNINGS", "ALERT_ONLY"]


class Hook(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, use_attribute_docstrings=True)

    sql: str
    """One or more statements. Variables are expanded."""
    connection: str | None = None
    """Default: the first model's target."""


# Each group of settings, by its first field.
_GROUPS = {
    "log_model_check_failures": "Check",
    "update_target_database_structure": "Structure",
    "ensure_special_records": "Load",
    "parallel_pipeline_copies": "Execution",
    "before_sql": "Hooks",
    "harvest_sources": "Gates",
    "publish_to_catalog": "Catalog",
    "execution_metrics_profile": "Reports",
    "connections": "Blocks",
}


def in_groups(schema: dict[str, Any]) -> None:
    """Prefect's forms have no headings, so each title begins with its group."""
    group = ""
    for position, name in enumerate(Settings.model_fields):
        group = _GROUPS.get(name, group)
        schema["properties"][name].update(title=f"{group}: {name}", position=position)


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", defer_build=True, use_attribute_docstrings=True, json_schema_extra=in_groups
    )

    log_model_check_failures: bool = True
    """Log the errors and warnings of the model check."""
    abort_on_model_check_failures: bool = True
    """Stop before anything is written if the check finds an error."""
    update_target_database_structure: bool = True
    """Create tables and indexes, and add and widen columns."""
    create_missing_target_tables: bool = False
    """With the structure update off: still create missing tables, alter nothing."""
    fail_if_ddl_needed: bool = False
    """Fail, with nothing written, if a table or column is missing or too narrow."""
    allow_type_changes: bool = Field(
        default=False,
        description="Let the structure update give a filled column a type of another family. "
        "It fails if a stored value would change.",
    )
    adopt_tables: str | None = Field(
        default=None,
        description="For one run: take the stored rows of these tables to fit their models, and "
        "let these SQL tables replace what has their name. Names or patterns, between commas.",
    )
    ddl_sql_filename: str | None = None
    """Write pending DDL to this file, relative to the project."""
    target_type_mapping: str | None = None
    """The target type mapping for new columns."""
    ensure_special_records: bool = True
    """Insert the unknown and invalid rows of hubs and links."""
    record_source_group: str | None = None
    """Load only the Data Vault feeds of this group."""
    max_reject_share: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Fail a table that rejects more than this share of the rows that it read. "
        "0 fails on any reject. Default: half, without the rows that a newer one supersedes.",
    )
    skip_unchanged_tables: bool = True
    """Skip a table whose definition, inputs and rows are as its last load left them."""
    undo_days: int = Field(default=7, ge=0, le=45)
    """For how many days the rows that a load alters are kept, for `undo`. 0 keeps none."""
    parallel_pipeline_copies: int | None = Field(
        default=None,
        ge=1,
        le=64,
        description="How many tables load at once. Default: on PostgreSQL as many as this machine "
        "has cores, from 2 to 4, but 1 behind a pooler or under a connection limit; on DuckDB 2; "
        "on MariaDB and Trino 1.",
    )
    task_runner: Literal["threads", "dask"] = "threads"
    """With dask, partitions and copied feeds run on a Dask cluster."""
    dask_address: str | None = None
    """The Dask scheduler to use. Default: a cluster on this machine, for the run."""
    pipeline_staging_folder: str | None = Field(
        default=None,
        description="Where a run makes its folder of .sql files, which stays after a failure. "
        "Default: the temporary folder.",
    )
    retries: int = Field(default=2, ge=0, le=5)
    """How often to try again after a deadlock, a lock timeout or a dropped connection."""
    stall_seconds: float = Field(default=60, gt=0)
    """Mark a table as stalled after this long without progress."""
    before_sql: list[Hook] = Field(default_factory=list)
    """SQL to run after the check, before the first model."""
    after_sql: list[Hook] = Field(default_factory=list)
    """SQL to run when every model has loaded."""
    harvest_sources: bool = False
    """Harvest the live sources first. `schema_gate` then judges that harvest."""
    schema_gate: FailureSeverity | None = None
    """Compare the live sources with the catalog first, and stop on such findings."""
    quality_gate: QualityGate = "FAIL_ON_BLOCKING"
    """Which failed data tests stop a load: those of severity `error`, also `warn`, or none."""
    publish_to_catalog: bool | None = None
    """Publish layouts and lineage. Default: when a group that has a catalog loads."""
    data_catalog_connection: str | None = None
    """The catalog to publish to and tag in. Default: the group's."""
    execution_metrics_profile: str | None = None
    """The metrics profile that says where the OPS tables are."""
    metrics_output_folder: str | None = None
    """Write a JSON file for each model here. Default: the profile's."""
    write_markdown_report: bool = False
    """Write a Markdown load report."""
    write_html_report: bool = False
    """Write an HTML load report."""
    write_validation_report: bool = False
    """Write the findings of the check, as Markdown and as HTML."""
    keep_sql: bool = False
    """Keep the run's SQL beside the reports."""
    report_output_folder: str = "${PROJECT_HOME}/work/reports"
    """Where reports are written."""
    report_file_base_name: str | None = None
    """The reports' file name. Default: group, run id and time."""
    connections: dict[str, str] = Field(default_factory=dict)
    """Connection name to the name of the SqlAlchemyConnector block that defines it."""

    def adopts(self, table: str) -> bool:
        patterns = map(str.strip, (self.adopt_tables or "").lower().split(","))
        return any(table.lower() == own or fnmatchcase(table.lower(), own) for own in patterns)


def settings_from(fields: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(fields)
    except ValidationError as failure:
        first = failure.errors()[0]
        key = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            remedy = choices(key, Settings.model_fields, "settings")
            raise VaultflowError(f"'{key}' is not a setting", remedy) from None
        raise VaultflowError(f"setting {key}: {first['msg']}", "Correct its value.") from None
