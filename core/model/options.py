"""What `vaultflow.yaml` says: the things that Hop's files have no place for."""

from typing import Any, Literal

from vaultflow.core.model.base import Value


class ModelOptions(Value):
    target_schema: str | None = None


class FeedOptions(Value):
    order_by: str | None = None
    timestamp: str | None = None
    # Whether all rows of one timestamp are a whole snapshot, which status tracking needs to know.
    dated_snapshots: bool = False
    allow_empty: bool = False
    # The keys of a source, which takes the place of the one in the catalog.
    replacement: dict[str, Any] | None = None


class TableOptions(Value):
    write_mode: Literal["replace", "merge", "append"] | None = None
    key: tuple[str, ...] = ()
    allow_empty: bool = False
    # For a vault table with custom Hop pipelines: load it as its model describes, or only read it.
    replacement: Literal["generated", "external"] | None = None


class Schedule(Value):
    cron: str | None = None
    interval: float | None = None
    rrule: str | None = None
    timezone: str | None = None
    parameters: dict[str, Any] = {}


class DeploymentOptions(Value):
    schedules: tuple[Schedule, ...] = ()
    parameters: dict[str, Any] = {}


class ProjectOptions(Value):
    """`models` is keyed by file name, `tables` by logical name, `deployments` by `flow/name`."""

    project_key: str | None = None
    time_zone: str = "UTC"
    models: dict[str, ModelOptions] = {}
    feeds: dict[str, FeedOptions] = {}
    tables: dict[str, TableOptions] = {}
    deployments: dict[str, DeploymentOptions] = {}
