"""What `vaultflow.yaml` says: a YAML project's own definitions, and additions to Hop's files."""

import re
from typing import Any, Literal

from vaultflow.core.model.base import Share, Value
from vaultflow.core.model.feeds import Conflicts, Source
from vaultflow.core.model.project.connections import Connection, TypeMapping
from vaultflow.core.model.project.groups import Group
from vaultflow.core.model.project.macros import Macros
from vaultflow.core.model.project.metrics import MetricsProfile


class ModelOptions(Value):
    # Default: the connection's schema.
    target_schema: str | None = None


class FeedOptions(Value):
    order_by: str | None = None
    conflicts: Conflicts | None = None
    timestamp: str | None = None
    # Whether all rows of one timestamp are a whole snapshot, which status tracking needs to know.
    dated_snapshots: bool = False
    allow_empty: bool = False
    max_deleted_share: Share | None = None
    # For a CSV file whose header does not have the catalog's field names.
    bind: Literal["name", "position"] | None = None
    # For a CSV file whose last line looks like totals.
    totals: Literal["fail", "skip", "load"] | None = None
    # Its source is a table that a model of this project builds.
    reads_warehouse: bool = False
    # A source that takes the place of the one in the catalog.
    replacement: Source | None = None


class TableOptions(Value):
    write_mode: Literal["replace", "merge", "append", "grow"] | None = None
    key: tuple[str, ...] = ()
    # For an incremental merge: what becomes of stored rows before the baseline with a batch's key.
    earlier_rows: Literal["replace", "keep"] | None = None
    allow_empty: bool = False
    max_deleted_share: Share | None = None
    conflicts: Conflicts | None = None
    # For a dimensional table: how far in the future a row's date may lie.
    max_days_ahead: int | None = None
    # For an SCD2 table: what further codes in an input's operation field mean.
    operation_codes: dict[str, Literal["upsert", "delete", "seed"]] = {}
    # For a vault table with custom Hop pipelines: load it as its model describes, or only read it.
    replacement: Literal["generated", "external"] | None = None


class Schedule(Value):
    cron: str | None = None
    # In seconds.
    interval: float | None = None
    rrule: str | None = None
    # Default: the project's.
    timezone: str | None = None
    parameters: dict[str, Any] = {}


class DeploymentOptions(Value):
    schedules: tuple[Schedule, ...] = ()
    # `deploy` sends it there, and `serve` leaves it out.
    work_pool: str | None = None
    # Those of its flow.
    parameters: dict[str, Any] = {}
    # Those of its work pool, such as `image`.
    job_variables: dict[str, Any] = {}


def deployment_name(text: str) -> str:
    """Without the characters that Prefect refuses."""
    return re.sub(r"[/%&><]", "-", text)


class ProjectOptions(Value):
    # The catalog's `hop/KEY/sources`. Default: the folder's name.
    project_key: str | None = None
    # Of load dates and schedules. Set it before the first load.
    time_zone: str = "UTC"
    # Defaults, which an environment file beats.
    variables: dict[str, str] = {}
    connections: dict[str, Connection] = {}
    groups: dict[str, Group] = {}
    # Each catalog's folder.
    catalogs: dict[str, str] = {}
    type_mappings: dict[str, TypeMapping] = {}
    metrics_profiles: dict[str, MetricsProfile] = {}
    macro_libraries: dict[str, Macros] = {}
    # Additions to Hop models, by file name.
    models: dict[str, ModelOptions] = {}
    # Additions to the feeds of a Hop catalog.
    feeds: dict[str, FeedOptions] = {}
    # Additions to the tables of Hop models, by name.
    tables: dict[str, TableOptions] = {}
    # By `flow/name`.
    deployments: dict[str, DeploymentOptions] = {}
