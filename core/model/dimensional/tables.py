"""The dimensional layer: dimensions, facts and bridges."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, ClassVar, Literal

import pydantic

from vaultflow.core.model.base import Form, Share, Value
from vaultflow.core.model.dimensional.date_generator import Calendar
from vaultflow.core.model.dimensional.sources import FactRows, LoadStrategy, RecordRows, SqlRows
from vaultflow.core.model.feeds import Conflicts
from vaultflow.core.model.tables import ModelSettings, ModelTable, Writes
from vaultflow.core.model.vault.settings import Algorithm


class DimensionalSettings(ModelSettings):
    source: str | None = None
    """The connection of the tables' SQL. Default: the target."""
    key_column: str = "dim_key"
    """The usual name of a surrogate key."""
    version_column: str = "version"
    from_column: str = "date_from"
    to_column: str = "date_to"
    current_column: str = "is_current"
    load_date_column: str = "load_dt"
    open_start: datetime = datetime(1900, 1, 1)
    open_end: datetime = datetime(9999, 12, 31, 23, 59, 59)


class SourcedTable(ModelTable):
    """With no `source` it is logical: a design that is checked, but neither created nor loaded."""

    source: SqlRows | RecordRows | Calendar | FactRows | None = None
    """A bare text is SQL."""
    strategy: LoadStrategy = LoadStrategy()
    conflicts: Conflicts | None = None
    """For a table with one row per key: different rows that nothing orders `fail` it, or it may
    `reject` them all, or `keep_one`. Default: as its feed says, else `fail`."""
    max_days_ahead: int = 0
    """How far in the future an effective date, a load date or a baseline may lie."""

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
    previous: str | None = None
    """The column for `keep_previous`. Default: NAME_prev."""

    @property
    def source(self) -> str:
        return self.field or self.name

    @property
    def previous_column(self) -> str | None:
        kept = self.policy is Policy.KEEP_PREVIOUS
        return (self.previous or f"{self.name}_prev") if kept else None


def _key_column(keys: Mapping[str, Any]) -> str:
    return f"{keys['dimension'].removeprefix('dim_')}_key"


class DimensionKey(Value):
    """A column that holds the key of a dimension."""

    form = Form(short="dimension", usual={"column": (_key_column, "`x_key` for `dim_x`")})

    dimension: str
    column: str


class Dimension(SourcedTable):
    """Unless `scd` or `surrogate` say otherwise, the attributes' policies decide both."""

    kind: ClassVar[str] = "dimension"

    natural_keys: tuple[str, ...] = ()
    attributes: tuple[DimensionAttribute, ...] = ()
    outriggers: tuple[DimensionKey, ...] = ()
    """Keys of other dimensions."""
    scd: Literal["type1", "type2", "hybrid"] | None = None
    surrogate: Literal["none", "generated", "source"] | None = None
    surrogate_column: str | None = None
    surrogate_field: str | None = None
    """The source's field, for the surrogate `source`."""
    effective_field: str | None = None
    """Dates its versions. Default: the load date."""
    skip_unchanged: bool = False
    """Leave a type 1 row alone if nothing changed."""
    write_mode: Literal["merge", "replace"] = "merge"
    """`replace` mirrors a source that holds the whole history of each member that it names."""
    end_field: str | None = None
    """With `replace`: when a row stops holding, so that a deleted member has no current version."""
    max_deleted_share: Share | None = None
    """With `replace`: the share of its versions that one load may take away. Default: half."""

    @property
    def business_key(self) -> tuple[str, ...]:
        return self.natural_keys

    @property
    def mirrors(self) -> bool:
        """Whether a load may correct and remove stored versions."""
        return self.write_mode == "replace" and self.is_versioned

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
    model: str | None = None
    """The file that has it. Default: this one."""


class JunkDimension(SourcedTable):
    """`hash` "legacy" stands for Hop's integer row hash, whose column stays NULL."""

    kind: ClassVar[str] = "junk dimension"

    fields: tuple[str, ...] = ()
    surrogate: Literal["generated", "source", "hash"] = "generated"
    surrogate_column: str | None = None
    surrogate_field: str | None = None
    hash: Algorithm | Literal["legacy"] | None = None
    hash_column: str | None = None
    """None if the hash has no column of its own."""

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
    date_key: bool = False
    """Turn a date into a number such as 20240131."""
    lookup: bool | None = None


class RangeRole(DimensionKey):
    field: str


class WrittenTable(SourcedTable):
    write_mode: Literal["replace", "merge", "append", "grow"] | None = None
    """What a load does with the rows that the table has. A fact must name one, except an
    accumulating snapshot."""
    merge_key: tuple[str, ...] = ()
    """For `merge`."""
    earlier_rows: Literal["replace", "keep"] | None = None
    """For an incremental `merge`: `replace` or `keep` the stored rows before the baseline that have
    a key of the batch. Default: keep them if the key is the baseline's day, else refuse."""
    allow_empty: bool = False
    """An empty source may replace all rows."""
    max_deleted_share: Share | None = None
    """The share of its rows, from 0 to 1, that one load may take away. Default: half."""

    @property
    def writes(self) -> Writes:
        return Writes.REPLACE if self.write_mode in ("replace", "grow") else Writes.MERGE

    @property
    def keeps_rows(self) -> bool:
        """Whether stored rows outlast a load."""
        return self.write_mode != "replace" or bool(self.strategy.watermark)


class Bridge(WrittenTable):
    kind: ClassVar[str] = "bridge"

    keys: tuple[DimensionKey, ...] = ()
    weight: str | None = None


class Fact(WrittenTable):
    kind: ClassVar[str] = "fact"

    grain: str = ""
    """In words."""
    lookup_date_field: str | None = None
    """Find the version of each member that held at this time."""
    roles: tuple[Role, ...] = ()
    degenerates: tuple[str, ...] = ()
    """Columns that are stored as they are."""
    adds_lookup_date: bool = pydantic.Field(default=False, exclude=True)
    """Its last degenerate is the lookup date, which the model does not list there."""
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

    base: str = ""
    """The fact that it sums up."""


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
