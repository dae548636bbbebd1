"""What `vaultflow.yaml` says: a YAML project's own definitions, and additions to Hop's files."""

import re
from typing import Any, Literal

from vaultflow.core.model.base import Value
from vaultflow.core.model.connections import Connection, TypeMapping
from vaultflow.core.model.feeds import Source
from vaultflow.core.model.groups import Group
from vaultflow.core.model.macros import Macros
from vaultflow.core.model.metrics import MetricsProfile


class ModelOptions(Value):
    target_schema: str | None = None


class FeedOptions(Value):
    order_by: str | None = None
    timestamp: str | None = None
    # Whether all rows of one timestamp are a whole snapshot, which status tracking needs to know.
    dated_snapshots: bool = False
    allow_empty: bool = False
    # A source that takes the place of the one in the catalog.
    replacement: Source | None = None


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
    work_pool: str | None = None
    parameters: dict[str, Any] = {}


def deployment_name(text: str) -> str:
    """Without the characters that Prefect refuses."""
    return re.sub(r"[/%&><]", "-", text)


class ProjectOptions(Value):
    project_key: str | None = None
    time_zone: str = "UTC"
    variables: dict[str, str] = {}
    connections: dict[str, Connection] = {}
    groups: dict[str, Group] = {}
    catalogs: dict[str, str] = {}
    type_mappings: dict[str, TypeMapping] = {}
    metrics_profiles: dict[str, MetricsProfile] = {}
    macro_libraries: dict[str, Macros] = {}
    models: dict[str, ModelOptions] = {}
    feeds: dict[str, FeedOptions] = {}
    tables: dict[str, TableOptions] = {}
    deployments: dict[str, DeploymentOptions] = {}
