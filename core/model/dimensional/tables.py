"""The dimensional layer: dimensions, facts and bridges."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import ClassVar, Literal

from vaultflow.core.model.base import Form, Share, Value
from vaultflow.core.model.dimensional.date_generator import Calendar
from vaultflow.core.model.dimensional.sources import (
    FactRows,
    LoadStrategy,
    RecordRows,
    SqlRows,
)
from vaultflow.core.model.feeds import Conflicts
from vaultflow.core.model.tables import ModelSettings, ModelTable, Writes
from vaultflow.core.model.vault.settings import Algorithm


class DimensionalSettings(ModelSettings):
    # The connection of the tables' SQL. Default: the target.
    source: str | None = None
    # The usual name of a surrogate key.
    key_column: str = "dim_key"
    version_column: str = "version"
    from_column: str = "date_from"
    to_column: str = "date_to"
    current_column: str = "is_current"
    load_date_column: str = "load_dt"
    open_start: datetime = datetime(1900, 1, 1)
    open_end: datetime = datetime(9999, 12, 31, 23, 59, 59)


class SourcedTable(ModelTable):
    """With no `source` it is logical: a design that is checked, but neither created nor loaded."""

    # A bare text is SQL.
    source: SqlRows | RecordRows | Calendar | FactRows | None = None
    strategy: LoadStrategy = LoadStrategy()
    # For a table with one row per key: different rows that nothing orders `fail` it, or it may
    # `reject` them all, or `keep_one`. Default: as its feed says, else `fail`.
    conflicts: Conflicts | None = None
    # How far in the future an effective date, a load date or a baseline may lie.
    max_days_ahead: int = 0

    @property
    def writes(self) -> Writes:
        return Writes.MERGE


class Policy(StrEnum):
    """What a change of an attribute does."""

    OVERWRITE = "overwrite"
    PUNCH_THROUGH = "punch_through"
    VERSION = "version"
    KEEP_PREVIOUS = "keep_previous"


class DimensionAttribute(Value):
    form = Form(short="policy")

    name: str
    field: str | None = None
    policy: Policy = Policy.OVERWRITE
    # The column for `keep_previous`. Default: NAME_prev.
    previous: str | None = None

    @property
    def source(self) -> str:
        return self.field or self.name

    @property
    def previous_column(self) -> str | None:
        kept = self.policy is Policy.KEEP_PREVIOUS
        return (self.previous or f"{self.name}_prev") if kept else None


class DimensionKey(Value):
    """A column that holds the key of a dimension."""

    form = Form(
        short="dimension",
        usual={
            "column": (
                lambda keys: f"{keys['dimension'].removeprefix('dim_')}_key",
                "`x_key` for `dim_x`",
            )
        },
    )

    dimension: str
    column: str


class Dimension(SourcedTable):
    """Unless `scd` or `surrogate` say otherwise, the attributes' policies decide both."""

    kind: ClassVar[str] = "dimension"

    natural_keys: tuple[str, ...] = ()
    attributes: tuple[DimensionAttribute, ...] = ()
    # Keys of other dimensions.
    outriggers: tuple[DimensionKey, ...] = ()
    scd: Literal["type1", "type2", "hybrid"] | None = None
    surrogate: Literal["none", "generated", "source"] | None = None
    surrogate_column: str | None = None
    # The source's field, for the surrogate `source`.
    surrogate_field: str | None = None
    # Dates its versions. Default: the load date.
    effective_field: str | None = None
    # Leave a type 1 row alone if nothing changed.
    skip_unchanged: bool = False

    @property
    def history(self) -> Literal["type1", "type2", "hybrid"]:
        policies = {attribute.policy for attribute in self.attributes}
        if self.scd or policies <= {Policy.OVERWRITE}:
            return self.scd or "type1"
        return "type2" if policies == {Policy.VERSION} else "hybrid"

    @property
    def is_versioned(self) -> bool:
        return self.history != "type1"

    @property
    def keyed_by(self) -> Literal["none", "generated", "source"]:
        return self.surrogate or ("generated" if self.is_versioned else "none")


class DimensionAlias(ModelTable):
    kind: ClassVar[str] = "dimension alias"

    target: str
    # The file that has it. Default: this one.
    model: str | None = None


class JunkDimension(SourcedTable):
    """`hash` "legacy" stands for Hop's integer row hash, whose column stays NULL."""

    kind: ClassVar[str] = "junk dimension"

    fields: tuple[str, ...] = ()
    surrogate: Literal["generated", "source", "hash"] = "generated"
    surrogate_column: str | None = None
    surrogate_field: str | None = None
    hash: Algorithm | Literal["legacy"] | None = None
    # None if the hash has no column of its own.
    hash_column: str | None = None

    @property
    def algorithm(self) -> Algorithm | None:
        if self.hash is None or self.hash == "legacy":
            return "md5" if self.surrogate == "hash" else None
        return self.hash


class Band(Value):
    label: str
    lower: Decimal | None = None
    upper: Decimal | None = None


class RangeDimension(ModelTable):
    kind: ClassVar[str] = "range dimension"

    bands: tuple[Band, ...] = ()
    fallback: str = "unknown"


class Role(DimensionKey):
    """`field` defaults to the natural key's name. With no `lookup`, one is made if needed."""

    field: str | None = None
    # Turn a date into a number such as 20240131.
    date_key: bool = False
    lookup: bool | None = None


class RangeRole(DimensionKey):
    field: str


class WrittenTable(SourcedTable):
    # What a load does with the rows that the table has. A fact must name one, except an
    # accumulating snapshot.
    write_mode: Literal["replace", "merge", "append", "grow"] | None = None
    # For `merge`.
    merge_key: tuple[str, ...] = ()
    # For an incremental `merge`: `replace` or `keep` the stored rows before the baseline that have
    # a key of the batch. Default: keep them if the key is the baseline's day, else refuse.
    earlier_rows: Literal["replace", "keep"] | None = None
    # An empty source may replace all rows.
    allow_empty: bool = False
    # The share of its rows, from 0 to 1, that one load may take away. Default: half.
    max_deleted_share: Share | None = None

    @property
    def writes(self) -> Writes:
        return Writes.REPLACE if self.write_mode in ("replace", "grow") else Writes.MERGE


class Bridge(WrittenTable):
    kind: ClassVar[str] = "bridge"

    keys: tuple[DimensionKey, ...] = ()
    weight: str | None = None


class Fact(WrittenTable):
    kind: ClassVar[str] = "fact"

    # In words.
    grain: str = ""
    # Find the version of each member that held at this time.
    lookup_date_field: str | None = None
    roles: tuple[Role, ...] = ()
    # Columns that are stored as they are.
    degenerates: tuple[str, ...] = ()
    range_roles: tuple[RangeRole, ...] = ()
    junk_roles: tuple[DimensionKey, ...] = ()
    measures: tuple[str, ...] = ()

    @property
    def grain_columns(self) -> tuple[str, ...]:
        """The columns that its kind puts first."""
        return ()

    @property
    def columns(self) -> tuple[str, ...]:
        return (
            *self.grain_columns,
            *(role.column for role in self.roles),
            *self.degenerates,
            *(role.column for role in (*self.range_roles, *self.junk_roles)),
            *self.measures,
        )


class FactlessFact(Fact):
    kind: ClassVar[str] = "factless fact"


class PeriodicSnapshot(Fact):
    kind: ClassVar[str] = "periodic snapshot"

    snapshot_date: str = ""

    @property
    def grain_columns(self) -> tuple[str, ...]:
        return (self.snapshot_date,) if self.snapshot_date else ()


class AccumulatingSnapshot(Fact):
    kind: ClassVar[str] = "accumulating snapshot"

    grain_keys: tuple[str, ...] = ()

    @property
    def grain_columns(self) -> tuple[str, ...]:
        return self.grain_keys


class AggregateFact(Fact):
    kind: ClassVar[str] = "aggregate fact"

    # The fact that it sums up.
    base: str = ""


def dimension_keys(table: ModelTable) -> tuple[DimensionKey, ...]:
    """A fact's roles, a bridge's keys or a dimension's outriggers."""
    if isinstance(table, Fact):
        return table.roles
    if isinstance(table, Bridge):
        return table.keys
    return table.outriggers if isinstance(table, Dimension) else ()


def same_name(*names: str | None) -> bool:
    """Whether these are all one column name, in any letter case."""
    return all(names) and len({name.lower() for name in names if name}) == 1
