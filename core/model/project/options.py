"""What `vaultflow.yaml` says: a YAML project's own definitions, and additions to Hop's files."""

import re
from typing import Any, Literal

from vaultflow.core.model.base import Form, Late, Location, Share, Value
from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.feeds import (
    Conflicts,
    Incremental,
    NameTimestamp,
    Operation,
    RepeatedHour,
    Source,
)
from vaultflow.core.model.project.connections import Connection, TypeMapping


class Group(Value):
    form = Form(short="models")

    name: str
    at: Location
    models: tuple[str, ...]
    """Files, or patterns such as `models/*.yaml`. Each layer loads in this order."""
    catalog: str | None = None
    """Publish to this catalog after a load."""
    detailed_types: bool = True
    """Whether the schema gate also compares lengths and keys."""


class Macro(Value):
    form = Form(short="source")

    source: Late
    at: Location


class Macros(Value):
    """Macros, and the values that `var()` gives."""

    macros: tuple[Macro, ...] = ()
    variables: dict[str, str] = {}


class MetricsProfile(Value):
    """With no `connection`, the OPS tables are on the first model's target."""

    enabled: bool = True
    folder: str | None = None
    connection: str | None = None
    schema_name: str | None = None
    creates_tables: bool = True
    writes_rows: bool = True


class ModelOptions(Value):
    target_schema: str | None = None
    """Default: the connection's schema."""


class Additions(Value):
    def stated(self, *keys: str) -> dict[str, Any]:
        """Those of these keys that say something, and so beat what the model or the feed says."""
        said = self.model_dump(include=set(keys), exclude_defaults=True)
        return {key: getattr(self, key) for key in said}


class FeedOptions(Additions):
    order_by: str | None = None
    conflicts: Conflicts | None = None
    timestamp: str | None = None
    timestamp_from_name: NameTimestamp | None = None
    repeated_hour: RepeatedHour | None = None
    full_snapshot: bool | None = None
    """In place of the catalog's delivery type."""
    operation: Operation | None = None
    incremental: Incremental | None = None
    dated_snapshots: bool = False
    """Whether all rows of one timestamp are a whole snapshot, which status tracking needs to
    know."""
    allow_empty: bool = False
    max_deleted_share: Share | None = None
    bind: Literal["name", "position"] | None = None
    """For a CSV file whose header does not have the catalog's field names."""
    totals: Literal["fail", "skip", "load"] | None = None
    """For a CSV file whose last line looks like totals."""
    nulls: tuple[str, ...] = ()
    """Texts that stand for a missing value in a CSV file, such as `[NA, 'NULL']`."""
    reads_warehouse: bool = False
    """Its source is a table that a model of this project builds."""
    personal: tuple[str, ...] = ()
    """The fields that `vaultflow erase` makes NULL for a person's key."""
    tests: tuple[DataTest, ...] = ()
    """Beside those of the record's rule sets."""
    replacement: Source | None = None
    """A source that takes the place of the one in the catalog."""


class TableOptions(Additions):
    write_mode: Literal["replace", "merge", "append", "grow"] | None = None
    key: tuple[str, ...] = ()
    end_field: str | None = None
    """For a dimension with the write mode `replace`."""
    earlier_rows: Literal["replace", "keep"] | None = None
    """For an incremental merge: what becomes of stored rows before the baseline with a batch's
    key."""
    allow_empty: bool = False
    max_deleted_share: Share | None = None
    conflicts: Conflicts | None = None
    max_days_ahead: int | None = None
    """For a dimensional table: how far in the future a row's date may lie."""
    operation_codes: dict[str, Literal["upsert", "delete", "seed"]] = {}
    """For an SCD2 table: what further codes in an input's operation field mean."""
    deletes: Literal["close", "flag", "ignore"] | None = None
    """For an SCD2 or PIT table: what it makes of its inputs' status tables."""
    tests: tuple[DataTest, ...] = ()
    """Beside those that the table has."""
    replacement: Literal["generated", "external"] | None = None
    """For a vault table with custom Hop pipelines: load it as its model describes, or only read
    it."""


class Schedule(Value):
    cron: str | None = None
    interval: float | None = None
    """In seconds."""
    rrule: str | None = None
    timezone: str | None = None
    """Default: the project's."""
    parameters: dict[str, Any] = {}


class DeploymentOptions(Value):
    schedules: tuple[Schedule, ...] = ()
    work_pool: str | None = None
    """`deploy` sends it there, and `serve` leaves it out."""
    parameters: dict[str, Any] = {}
    """Those of its flow."""
    job_variables: dict[str, Any] = {}
    """Those of its work pool, such as `image`."""


def deployment_name(text: str) -> str:
    """Without the characters that Prefect refuses."""
    return re.sub(r"[/%&><]", "-", text)


class ProjectOptions(Value):
    project_key: str | None = None
    """The catalog's `hop/KEY/sources`. Default: the folder's name."""
    time_zone: str = "UTC"
    """Of load dates and schedules. Set it before the first load."""
    variables: dict[str, str] = {}
    """Defaults, which an environment file beats."""
    connections: dict[str, Connection] = {}
    groups: dict[str, Group] = {}
    catalogs: dict[str, str] = {}
    """Each catalog's folder."""
    type_mappings: dict[str, TypeMapping] = {}
    metrics_profiles: dict[str, MetricsProfile] = {}
    macro_libraries: dict[str, Macros] = {}
    models: dict[str, ModelOptions] = {}
    """Additions to Hop models, by file name."""
    feeds: dict[str, FeedOptions] = {}
    """Additions to the feeds of a Hop catalog."""
    tables: dict[str, TableOptions] = {}
    """Additions to the tables of Hop models, by name."""
    deployments: dict[str, DeploymentOptions] = {}
    """By `flow/name`."""

    def of_table(self, name: str) -> TableOptions:
        return self.tables.get(name, TableOptions())
