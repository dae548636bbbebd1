"""The Business Vault: timelines, point-in-time tables, bridges, identity maps and SQL tables."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import ClassVar, Literal

from vaultflow.core.model.base import Description, Form, Late, Location, Share, Value
from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.feeds import DeclaredSource
from vaultflow.core.model.tables import Layer, ModelSettings, ModelTable, Writes
from vaultflow.core.model.types import DataType
from vaultflow.core.model.vault.tables import Attribute

OPEN_START, OPEN_END = datetime(1900, 1, 1), datetime(9999, 12, 31, 23, 59, 59)

NullPolicy = Literal["apply", "inherit"]
Operation = Literal["upsert", "delete", "seed"]
Deletes = Literal["close", "flag", "ignore"]
UnmappedPolicy = Literal["self", "drop", "quarantine"]
# The raw vault keeps every row, so there is no need to `reject` any.
Conflicts = Literal["fail", "keep_one"]


class BusinessSettings(ModelSettings):
    timestamp_column: str | None = None
    """The inputs' column that timelines follow. Default: the raw vault's load date."""
    valid_from_column: str = "valid_from"
    """The column of an SCD2 table that says when a version begins."""
    valid_to_column: str = "valid_to"
    """The column of an SCD2 table that says when a version ends."""
    open_start: datetime = OPEN_START
    """The time at which a key's first version begins."""
    open_end: datetime = OPEN_END
    """The time at which a current version ends."""
    macro_libraries: tuple[str, ...] = ()
    """The libraries whose macros its templates may call. Default: all that are enabled."""
    staging_files: bool = False
    """Pass each partition of an SCD2 table through a CSV file, which is slower."""


class BusinessTable(ModelTable):
    schema_name: str | None = None
    """The schema that has the table. Default: the model's, or for a source query, its
    connection's."""


class RebuiltTable(BusinessTable):
    """A table that loses rows when its inputs do."""

    max_deleted_share: Share | None = None
    """A build that shrinks the table by more than this share, and by 20 rows, fails. Default:
    0.5."""


class Input(Value):
    """A satellite or a source query, as a timeline reads it."""

    name: str
    """The name of the satellite or source query."""
    timestamp: str | None = None
    """The column that dates its rows."""
    indicator: str | None = None
    """Its name in the timeline's record source. Default: its own name."""
    source_id: str | None = None
    """The `source_id` of its windows in the source calendar."""
    operation: Operation = "upsert"
    """The operation of the rows that name none. A `delete` ends the values that this input gave."""
    operation_field: str | None = None
    """The column that says what each row does. `upsert`, `insert`, `update`, `I` and `U` give
    values, and `delete` and `D` end them. The values of `seed` win only while no other input has
    one."""
    null_policy: NullPolicy | None = None
    """What a NULL does in its ranked mappings. Default: the table's."""


class FieldMapping(Value):
    form = Form(usual={"column": (lambda keys: keys["field"], "its `field`")})

    input: str
    """The input that has the field."""
    field: str
    """The column of that input."""
    column: str
    """The column of the SCD2 table that it fills."""
    stored: bool = True
    """With false, the field opens versions and feeds calculations, but is not stored."""
    rank: int | None = None
    """Of several inputs for one column, the lowest rank with a value wins."""
    null_policy: NullPolicy | None = None
    """Whether a NULL passes to the next rank (`inherit`), or wins (`apply`). Default: its
    input's."""
    present_flag: str | None = None
    """The input's column that says whether a row delivers this field. It needs ranks."""
    description: Description = ""
    """What the column means."""


class Calculation(Value):
    form = Form(short="expression")

    name: str
    """The name of the column that it adds."""
    expression: Late
    """A SQL expression over the version's columns and the earlier calculations."""
    type: DataType = DataType()
    """The type of the column. Default: that of the expression."""
    description: Description = ""
    """What the column means."""
    at: Location | None = None


class CalculationTest(Value):
    """A case for the calculations of an SCD2 table, which the check runs."""

    form = Form(told_by=("inputs", "expected", "input_file", "expected_file"))

    name: str
    """The name that a failure shows."""
    inputs: dict[str, str | None] = {}
    """The values of a version, by column."""
    expected: dict[str, str | None] = {}
    """The values that the calculations must then give, by column."""
    input_file: str | None = None
    """A CSV file of inputs, in which each row is a case."""
    expected_file: str | None = None
    """A CSV file with the expected values for each row of `input_file`."""
    at: Location | None = None


class Scd2(RebuiltTable):
    kind: ClassVar[str] = "SCD2 table"

    inputs: tuple[Input, ...]
    """The satellites or source queries that it is made from."""
    hub: str | None = None
    """The hub whose keys it follows. Default: the parent of its satellites."""
    mappings: tuple[FieldMapping, ...] = ()
    """Which field of which input fills each column. Default: all attributes of its one input."""
    null_policy: NullPolicy = "inherit"
    """Whether a NULL in a ranked mapping passes to the next rank (`inherit`), or wins (`apply`)."""
    operation_codes: dict[str, Operation] = {}
    """What further codes in an input's `operation_field` mean."""
    conflicts: Conflicts = "fail"
    """What becomes of different rows of one input for one key and time. `fail` fails the table, and
    `keep_one` takes the row with the greatest values."""
    deletes: Deletes = "close"
    """What it does when an input's status table has a key as deleted. `close` makes that input's
    columns NULL, and ends the version once all inputs have deleted the key. `flag` keeps the values
    and adds the column `is_deleted`, and `ignore` only keeps them."""
    incremental: bool = False
    """Work out only the keys that changed."""
    partitions: Literal[1, 4, 8, 16] = 1
    """Compute it in so many tasks, each for a range of the hash keys."""
    timestamp_column: str | None = None
    """The inputs' column that its timeline follows. Default: the model's."""
    valid_from_column: str | None = None
    """The column that says when a version begins. Default: the model's."""
    valid_to_column: str | None = None
    """The column that says when a version ends. Default: the model's."""
    stores_hash_key: bool = True
    """Whether it has a column for its parent's hash key."""
    business_keys: Literal["none", "stored", "calculations"] = "none"
    """Whether the hub's keys are stored, or only there for calculations."""
    calculations: tuple[Calculation, ...] = ()
    """The columns that are computed for each version, in this order."""
    tests: tuple[CalculationTest | DataTest, ...] = ()  # type: ignore[assignment]
    """Data tests, and cases for its calculations, which the check runs."""
    calendar: str | None = None
    """The `source_calendar` table that says in which periods each input counts."""
    identity_map: str | None = None
    """The `identity_map` table whose durable keys it follows, in place of the raw keys."""
    unmapped: UnmappedPolicy | None = None
    """What becomes of a row that the identity map does not cover. Default: as the map says."""

    def _column_entries(self) -> Iterator[tuple[str, str]]:
        yield from ((mapping.column, mapping.description) for mapping in self.mappings)
        yield from ((entry.name, entry.description) for entry in self.calculations)

    @property
    def calculation_tests(self) -> list[CalculationTest]:
        return [test for test in self.tests if isinstance(test, CalculationTest)]

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.inputs)

    @property
    def ranked(self) -> bool:
        return any(mapping.rank is not None for mapping in self.mappings)


class Pit(RebuiltTable):
    kind: ClassVar[str] = "PIT table"

    hub: str
    """The hub whose keys it follows. Each snapshot has a row for each of them."""
    inputs: tuple[str, ...]
    """The satellites or source queries that it points into."""
    deletes: Deletes = "close"
    """What it does when an input's status table has a key as deleted. `close` makes that input's
    pointer NULL. `flag` keeps the pointer and adds the column `is_deleted`, and `ignore` only keeps
    it."""
    snapshot_column: str = "snapshot_date"
    """The column that holds the time of the snapshot."""
    pointer_suffix: str = "_ldts"
    """A pointer's column is named after its input, with this at the end."""
    cadence: Literal["daily", "weekly", "monthly"] = "daily"
    """How often there is a snapshot. A week is from Monday to Sunday."""
    anchor: Literal["start", "end"] = "end"
    """Whether a snapshot is at the start or the end of its period."""
    start: date | Literal["inputs", "hub"] = "inputs"
    """The first day of its range: a date, or that of the earliest row of its `inputs` or its
    `hub`."""
    end: date | None = None
    """The last day of its range. Default: `horizon_days` before today."""
    horizon_days: int = 1
    """Without an `end`, the range stops so many days before today."""

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.inputs


class Bridge(RebuiltTable):
    kind: ClassVar[str] = "bridge"

    tables: tuple[str, ...] = ()
    """The links and hubs that it joins, in the order of their key columns."""
    weight_column: str | None = None
    """Add a number column of this name. Only `sql` can fill it."""
    sql: Late = ""
    """A query that gives its rows. Default: the distinct hub keys of its first link."""
    sql_at: Location | None = None


class SqlTable(RebuiltTable):
    kind: ClassVar[str] = "SQL table"

    sql: Late
    """The query that gives its rows. It is a Jinja template, with dbt's `ref()` and `source()`."""
    sql_at: Location | None = None
    materialization: Literal["view", "table"] = "view"
    """Whether it is a `view`, or a `table` that each load fills."""
    sources: tuple[DeclaredSource, ...] = ()
    """The tables that `source()` may name."""


class SourceQuery(BusinessTable):
    """A query or a table that an SCD2 or PIT table reads like a satellite."""

    kind: ClassVar[str] = "source query"

    hash_key: str
    """Its column that holds the hub's hash key."""
    hub_hash_key: str | None = None
    """The name of that hash key in the hub, if it is another."""
    connection: str | None = None
    """The connection that it is read on. Default: the raw vault's."""
    sql: Late = ""
    """The query that gives its rows. Without one, the table `table_name` is read."""
    sources: tuple[DeclaredSource, ...] = ()
    """The tables that `source()` may name."""
    timestamp: str | None = None
    """The column that dates its rows."""
    columns: tuple[Attribute, ...] = ()
    """The columns that it gives, with their types. The hash key may be left out."""

    def _column_entries(self) -> Iterator[tuple[str, str]]:
        return ((column.name, column.description) for column in self.columns)


class Window(Value):
    source_id: str
    """The inputs with this `source_id` count in this period."""
    start: datetime
    """The time at which the period begins."""
    end: datetime | None = None
    """The time before which the period ends. Default: it never does."""
    mode: Literal["full", "delta", "seed"] = "full"
    """If all periods of an input are `delta`, its NULLs pass to the next rank unless its
    `null_policy` says otherwise. `full` and `seed` leave that to the table."""


class Calendar(BusinessTable):
    kind: ClassVar[str] = "source calendar"

    windows: tuple[Window, ...] = ()
    """The periods in which each source counts."""


class IdentityMap(BusinessTable):
    kind: ClassVar[str] = "identity map"

    hub: str
    """The hub whose keys it files under durable keys."""
    external: bool = False
    """Set this if something else fills the map. An update then only reads it."""
    unmapped: UnmappedPolicy = "self"
    """In an SCD2 table, a row that the map does not cover keeps its key (`self`), is left out
    (`drop`), or is kept among the rejects (`quarantine`)."""
    link: str = ""
    """The same-as link, which says which keys stand for one thing."""
    master_column: str = ""
    """The link's column that holds the master's hash key."""
    duplicate_column: str = ""
    """The link's column that holds the duplicate's hash key."""
    preferred_key_column: str | None = None
    """The link's column that holds the business key to show for a cluster."""
    mdm_id_column: str | None = None
    """The link's column that holds an id from master data management. A new cluster's durable key
    is the hash of that id."""
    effectivity_satellite: str | None = None
    """The satellite of the link that has `from_column` and `to_column`. Default: the link has
    them."""
    from_column: str | None = None
    """The column that says from when two keys are the same."""
    to_column: str | None = None
    """The column that says until when two keys are the same."""
    conflicts: Conflicts = "fail"
    """What happens if the link gives a cluster several masters or keys. `fail` fails the build, and
    `keep_one` takes the smallest."""

    @property
    def writes(self) -> Writes:
        return Writes.HISTORY


class TableReference(Value):
    """A table of another file that the model needs. If that file is a Data Vault, all of its tables
    can be inputs."""

    name: str
    """The table's name in its own model."""
    layer: Layer = Layer.DATA_VAULT
    """The layer of that model."""
    kind: str | None = None
    """The kind that the table must be of, such as `hub`. Default: any."""
    model: str | None = None
    """The file that has the table."""
    at: Location
