"""What `vaultflow.yaml` says: a YAML project's own definitions, and additions to Hop's files."""

import re
from typing import Any, Literal, get_args

from vaultflow.core.model.base import Description, Descriptions, Form, Late, Location, Share, Value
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
    """The name by which commands and deployments choose the group."""
    at: Location
    models: tuple[str, ...]
    """The model files, or patterns such as `models/*.yaml`. Each layer loads in this order."""
    catalog: str | None = None
    """The catalog that its models are published to after a load."""
    detailed_types: bool = True
    """Whether the schema gate also compares lengths and keys."""


class Macro(Value):
    form = Form(short="source")

    source: Late
    """The macro's text, from `{% macro ... %}` to `{% endmacro %}`."""
    at: Location


class Macros(Value):
    """Macros, and the values that `var()` gives."""

    macros: tuple[Macro, ...] = ()
    """The library's Jinja macros, which SQL templates may call."""
    variables: dict[str, str] = {}
    """The values that `var()` gives where the project has no variable of that name."""


class MetricsProfile(Value):
    """Where runs leave their metrics. The setting `execution_metrics_profile` chooses one."""

    enabled: bool = True
    """A run ignores a profile that is not enabled."""
    folder: str | None = None
    """The folder that gets a JSON file for each model of a run."""
    connection: str | None = None
    """The connection that has the metrics tables. Default: the first model's target."""
    schema_name: str | None = None
    """The schema of the metrics tables."""
    creates_tables: bool = True
    """Whether a run creates the metrics tables and columns that are missing."""
    writes_rows: bool = True
    """Whether a run writes its metrics and test results to the metrics tables."""


class ModelOptions(Value):
    target_schema: str | None = None
    """The schema of the model's tables. Default: the connection's schema."""


class Additions(Value):
    def stated(self, *keys: str) -> dict[str, Any]:
        """Those of these keys that say something, and so beat what the model or the feed says."""
        said = self.model_dump(include=set(keys), exclude_defaults=True)
        return {key: getattr(self, key) for key in said}


class FeedOptions(Additions):
    description: Description = ""
    """What the feed delivers. This replaces the record's description."""
    field_descriptions: Descriptions = {}
    """What its fields mean, by their names. These replace the record's descriptions."""
    order_by: str | None = None
    """Of several rows for one key, the one with the highest value in this field wins."""
    conflicts: Conflicts | None = None
    """What a table does with different rows for one key that nothing orders, as in a YAML feed."""
    timestamp: str | None = None
    """Date each row by this field, and not by the load date."""
    timestamp_from_name: NameTimestamp | None = None
    """Date each row by its file's name."""
    repeated_hour: RepeatedHour | None = None
    """What a table does with changes of one key within the hour that the clocks show twice, as in a
    YAML feed."""
    full_snapshot: bool | None = None
    """Whether each delivery holds every row. This replaces the catalog's delivery type."""
    operation: Operation | None = None
    """For a feed of changes, the field that says which rows delete their key."""
    incremental: Incremental | None = None
    """Read only the new rows, by a cursor or by files."""
    dated_snapshots: bool = False
    """Whether all rows of one timestamp are a whole snapshot, which status tracking needs to
    know."""
    allow_empty: bool = False
    """With true, an empty snapshot is loaded, and marks every key as deleted."""
    max_deleted_share: Share | None = None
    """The share of a table that one delivery may delete. Default: half."""
    bind: Literal["name", "position"] | None = None
    """With `position`, the fields of a CSV file take its columns in order, whatever its header
    says."""
    totals: Literal["fail", "skip", "load"] | None = None
    """A line of totals in a CSV file may `fail` the feed, or it may `skip` or `load` that line."""
    nulls: tuple[str, ...] = ()
    """Texts that stand for a missing value in a CSV file, such as `[NA, 'NULL']`."""
    reads_warehouse: bool = False
    """Set this if its source is meant to be a table that a model of this project builds. The check
    otherwise refuses that."""
    personal: tuple[str, ...] = ()
    """The fields that `vaultflow erase` makes NULL for a person's key."""
    tests: tuple[DataTest, ...] = ()
    """These tests run beside those of the record's rule sets."""
    replacement: Source | None = None
    """A source that takes the place of the one in the catalog."""


class TableOptions(Additions):
    description: Description = ""
    """What the table holds. This replaces the model's description."""
    column_descriptions: Descriptions = {}
    """What its columns mean, by their names. These replace the model's descriptions."""
    write_mode: Literal["replace", "merge", "append", "grow"] | None = None
    """What the load of a fact, bridge or dimension does with the rows that the table has."""
    key: tuple[str, ...] = ()
    """The columns by which the write mode `merge` finds the rows to replace."""
    end_field: str | None = None
    """For a dimension with the write mode `replace`, the field that says when a row stops
    holding."""
    earlier_rows: Literal["replace", "keep"] | None = None
    """What an incremental `merge` does with the stored rows before the baseline that have a key of
    the batch."""
    allow_empty: bool = False
    """With true, an empty source may take away all rows of a fact or bridge."""
    max_deleted_share: Share | None = None
    """The share of its rows that one load may take away. Default: half."""
    conflicts: Conflicts | None = None
    """What the table does with different rows for one key that nothing orders."""
    max_days_ahead: int | None = None
    """The number of days by which a row's date in a dimensional table may lie in the future."""
    operation_codes: dict[str, Literal["upsert", "delete", "seed"]] = {}
    """The meanings of further codes in the `operation_field` of an SCD2 table's inputs."""
    deletes: Literal["close", "flag", "ignore"] | None = None
    """What an SCD2 or PIT table does when an input's status table has a key as deleted."""
    tests: tuple[DataTest, ...] = ()
    """These tests run beside those that the table has."""
    replacement: Literal["generated", "external"] | None = None
    """A vault table with custom Hop pipelines is loaded as its model describes (`generated`), or is
    only read (`external`)."""


class Schedule(Value):
    """When a deployment runs. Give one of `cron`, `interval` and `rrule`."""

    cron: str | None = None
    """A cron expression, such as `0 2 * * *` for each night at two."""
    interval: float | None = None
    """The seconds from one run to the next."""
    rrule: str | None = None
    """An iCalendar recurrence rule, such as `FREQ=WEEKLY;BYDAY=MO`."""
    timezone: str | None = None
    """The time zone of the schedule. Default: the project's."""
    parameters: dict[str, Any] = {}
    """The flow parameters of the runs that this schedule starts."""


class DeploymentOptions(Value):
    schedules: tuple[Schedule, ...] = ()
    """When the deployment runs by itself."""
    work_pool: str | None = None
    """`deploy` sends the deployment to this work pool, and `serve` leaves it out."""
    parameters: dict[str, Any] = {}
    """The values that its runs give to the flow's parameters."""
    job_variables: dict[str, Any] = {}
    """The job variables of its work pool, such as `image`."""


Cause = Literal["failure", "test", "unusual", "stall", "missed"]


class Notify(Value):
    form = Form(short="block")

    block: str
    """The name of a notification block in Prefect, or `type/name` if two have that name."""
    on: tuple[Cause, ...] = get_args(Cause)
    """The causes that send a message. Default: all."""
    start_minutes: float = 15
    """A run is missed if it has not started this long after it was due."""
    finish_minutes: float = 240
    """A run is missed if it has not ended this long after its start."""


def deployment_name(text: str) -> str:
    """Without the characters that Prefect refuses."""
    return re.sub(r"[/%&><]", "-", text)


class ProjectOptions(Value):
    project_key: str | None = None
    """The name under which a catalog files this project's records, as in `hop/KEY/sources`.
    Default: the folder's name."""
    time_zone: str = "UTC"
    """The time zone of load dates and schedules. Set it before the first load."""
    variables: dict[str, str] = {}
    """The default values of variables, which an environment file beats."""
    connections: dict[str, Connection] = {}
    """The databases that models write to and feeds read from, by name."""
    groups: dict[str, Group] = {}
    """The sets of models that load together, by name."""
    catalogs: dict[str, str] = {}
    """The folder of each catalog, by its name."""
    type_mappings: dict[str, TypeMapping] = {}
    """The rules that choose the SQL types of new columns, by name."""
    metrics_profiles: dict[str, MetricsProfile] = {}
    """The places where runs may leave their metrics, by name."""
    macro_libraries: dict[str, Macros] = {}
    """The libraries of Jinja macros for SQL templates, by name."""
    models: dict[str, ModelOptions] = {}
    """What a Hop model cannot say itself, by the model's file name."""
    feeds: dict[str, FeedOptions] = {}
    """What the feeds of a Hop catalog cannot say themselves, by the feed's name."""
    tables: dict[str, TableOptions] = {}
    """What the tables of Hop models cannot say themselves, by the table's name."""
    deployments: dict[str, DeploymentOptions] = {}
    """The schedules and parameters of deployments, each by its `flow/name`."""
    notify: Notify | None = None
    """Who is told when a deployment's run goes wrong."""

    def of_table(self, name: str) -> TableOptions:
        return self.tables.get(name, TableOptions())
