"""The Business Vault: timelines, point-in-time tables, bridges, identity maps and SQL tables."""

from datetime import date, datetime
from typing import ClassVar, Literal

from vaultflow.core.model.base import Form, Late, Location, Share, Value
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
    """Without one, timelines follow the raw vault's load date."""
    valid_from_column: str = "valid_from"
    valid_to_column: str = "valid_to"
    open_start: datetime = OPEN_START
    """Where a first version begins."""
    open_end: datetime = OPEN_END
    """Where a current version ends."""
    macro_libraries: tuple[str, ...] = ()
    """None listed means all that are enabled."""
    staging_files: bool = False
    """Hop's STAGING_FILE load mode."""


class BusinessTable(ModelTable):
    schema_name: str | None = None


class RebuiltTable(BusinessTable):
    """A table that loses rows when its inputs do."""

    max_deleted_share: Share | None = None
    """A build that shrinks the table by more than this share, and by 20 rows, fails. Default:
    0.5."""


class Input(Value):
    """A satellite or a source query, as a timeline reads it."""

    name: str
    timestamp: str | None = None
    """The column that dates its rows."""
    indicator: str | None = None
    """Its name in the timeline's record source."""
    source_id: str | None = None
    """Its entry in the source calendar."""
    operation: Operation = "upsert"
    """Of the rows that name none. A `delete` ends the values that this input gave."""
    operation_field: str | None = None
    """The column that gives each row's operation: upsert, insert, update, I or U; delete or D;
    seed."""
    null_policy: NullPolicy | None = None
    """Of its ranked mappings. Default: the table's."""


class FieldMapping(Value):
    input: str
    field: str
    column: str
    stored: bool = True
    """False for a field that opens versions and feeds calculations, but is no column."""
    rank: int | None = None
    """Of several inputs for one column, the lowest rank with a value wins."""
    null_policy: NullPolicy | None = None
    """Default: its input's."""
    present_flag: str | None = None
    """With ranks: the column that says whether a row delivers this field."""


class Calculation(Value):
    form = Form(short="expression")

    name: str
    expression: Late
    type: DataType = DataType()
    at: Location | None = None


class CalculationTest(Value):
    """Values are text, and None is NULL. With files, each row of the two is a test."""

    form = Form(told_by=("inputs", "expected", "input_file", "expected_file"))

    name: str
    inputs: dict[str, str | None] = {}
    expected: dict[str, str | None] = {}
    input_file: str | None = None
    expected_file: str | None = None
    at: Location | None = None


class Scd2(RebuiltTable):
    kind: ClassVar[str] = "SCD2 table"

    inputs: tuple[Input, ...]
    """Satellites or source queries."""
    hub: str | None = None
    mappings: tuple[FieldMapping, ...] = ()
    """Default: all attributes of its one input."""
    null_policy: NullPolicy = "inherit"
    """With ranks: a NULL passes to the next rank (`inherit`), or wins (`apply`)."""
    operation_codes: dict[str, Operation] = {}
    """What further codes in an input's `operation_field` mean."""
    conflicts: Conflicts = "fail"
    """Different rows of one input for one key and time `fail` the table, or the greatest is
    kept."""
    deletes: Deletes = "close"
    """When a status table has a key deleted: `close` makes that input's columns NULL, and ends the
    version once all are deleted. `flag` keeps the values, and adds `is_deleted`."""
    incremental: bool = False
    """Work out only the keys that changed."""
    partitions: Literal[1, 4, 8, 16] = 1
    timestamp_column: str | None = None
    valid_from_column: str | None = None
    valid_to_column: str | None = None
    stores_hash_key: bool = True
    business_keys: Literal["none", "stored", "calculations"] = "none"
    """Whether the hub's keys are stored, or only there for calculations."""
    calculations: tuple[Calculation, ...] = ()
    tests: tuple[CalculationTest | DataTest, ...] = ()  # type: ignore[assignment]
    """Data tests, and cases for its calculations, which the check runs."""
    calendar: str | None = None
    """A `source_calendar` table."""
    identity_map: str | None = None
    """An `identity_map` table."""
    unmapped: UnmappedPolicy | None = None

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
    inputs: tuple[str, ...]
    """Satellites or source queries."""
    deletes: Deletes = "close"
    """When a status table has a key deleted: `close` makes that input's pointer NULL. `flag` keeps
    it, and adds `is_deleted`."""
    snapshot_column: str = "snapshot_date"
    pointer_suffix: str = "_ldts"
    cadence: Literal["daily", "weekly", "monthly"] = "daily"
    anchor: Literal["start", "end"] = "end"
    """Whether a snapshot is at the start or the end of its period."""
    start: date | Literal["inputs", "hub"] = "inputs"
    end: date | None = None
    """Without an end, the range stops `horizon_days` before today."""
    horizon_days: int = 1

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.inputs


class Bridge(RebuiltTable):
    kind: ClassVar[str] = "bridge"

    tables: tuple[str, ...] = ()
    """Links and hubs, in the order of their key columns."""
    weight_column: str | None = None
    sql: Late = ""
    sql_at: Location | None = None


class SqlTable(RebuiltTable):
    kind: ClassVar[str] = "SQL table"

    sql: Late
    """A query, with Jinja and dbt's `ref()` and `source()`."""
    sql_at: Location | None = None
    materialization: Literal["view", "table"] = "view"
    sources: tuple[DeclaredSource, ...] = ()
    """The tables that `source()` may name."""


class SourceQuery(BusinessTable):
    """A satellite-shaped input: its SQL if it has any, else its table."""

    kind: ClassVar[str] = "source query"

    hash_key: str
    hub_hash_key: str | None = None
    connection: str | None = None
    sql: Late = ""
    sources: tuple[DeclaredSource, ...] = ()
    """The tables that `source()` may name."""
    timestamp: str | None = None
    columns: tuple[Attribute, ...] = ()


class Window(Value):
    source_id: str
    start: datetime
    end: datetime | None = None
    mode: Literal["full", "delta", "seed"] = "full"


class Calendar(BusinessTable):
    kind: ClassVar[str] = "source calendar"

    windows: tuple[Window, ...] = ()


class IdentityMap(BusinessTable):
    kind: ClassVar[str] = "identity map"

    hub: str
    external: bool = False
    """Something else fills it."""
    unmapped: UnmappedPolicy = "self"
    link: str = ""
    """The same-as link."""
    master_column: str = ""
    duplicate_column: str = ""
    preferred_key_column: str | None = None
    mdm_id_column: str | None = None
    effectivity_satellite: str | None = None
    from_column: str | None = None
    to_column: str | None = None
    conflicts: Conflicts = "fail"
    """Where edges leave a cluster's master or key open, `fail`, or keep the smallest."""

    @property
    def writes(self) -> Writes:
        return Writes.HISTORY


class TableReference(Value):
    """A table of another file that the model counts on. A Data Vault `model` joins the vaults."""

    name: str
    layer: Layer = Layer.DATA_VAULT
    kind: str | None = None
    model: str | None = None
    at: Location
