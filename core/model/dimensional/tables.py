"""The dimensional layer: dimensions, facts and bridges."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, ClassVar, Literal

import pydantic

from vaultflow.core.model.base import Description, Form, Share, Value
from vaultflow.core.model.dimensional.date_generator import Calendar
from vaultflow.core.model.dimensional.sources import FactRows, LoadStrategy, RecordRows, SqlRows
from vaultflow.core.model.feeds import Conflicts
from vaultflow.core.model.tables import ModelSettings, ModelTable, Writes
from vaultflow.core.model.vault.settings import Algorithm


class DimensionalSettings(ModelSettings):
    source: str | None = None
    """The connection that runs the SQL of its tables' sources. Default: the target."""
    key_column: str = "dim_key"
    """The column of a dimension's surrogate key, unless the dimension names another."""
    version_column: str = "version"
    """The column of a versioned dimension that numbers a member's versions."""
    from_column: str = "date_from"
    """The column that says when a version begins."""
    to_column: str = "date_to"
    """The column that says when a version ends."""
    current_column: str = "is_current"
    """The column that is true for a member's current version."""
    load_date_column: str = "load_dt"
    """The column of a dimension that holds a row's load date."""
    open_start: datetime = datetime(1900, 1, 1)
    """The time at which a version without a known start begins."""
    open_end: datetime = datetime(9999, 12, 31, 23, 59, 59)
    """The time at which a current version ends."""


class SourcedTable(ModelTable):
    """With no `source` it is logical: a design that is checked, but neither created nor loaded."""

    source: SqlRows | RecordRows | Calendar | FactRows | None = None
    """Where its rows come from. A bare text is SQL. Without a source, the table is not loaded."""
    strategy: LoadStrategy = LoadStrategy()
    """Whether its SQL is asked for all rows, or for those since the last load."""
    conflicts: Conflicts | None = None
    """What a table with one row per key does with different rows that nothing orders. It may
    `fail`, `reject` them all, or `keep_one`. Default: what its feed says, or else `fail`."""
    max_days_ahead: int = 0
    """The number of days by which an effective date, a load date or a baseline may lie in the
    future."""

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
    """The name of the column."""
    field: str | None = None
    """The source's field that fills it. Default: the field of its own name."""
    policy: Policy = Policy.OVERWRITE
    """A change may `overwrite` the current version, `punch_through` all versions, start a new
    `version`, or overwrite and `keep_previous` in a second column."""
    previous: str | None = None
    """The column for `keep_previous`. Default: NAME_prev."""
    description: Description = ""
    """What the column means."""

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
    """The dimension that it refers to."""
    column: str
    """The name of the column."""
    description: Description = ""
    """What the column means."""


class Dimension(SourcedTable):
    """Unless `scd` or `surrogate` say otherwise, the attributes' policies decide both."""

    kind: ClassVar[str] = "dimension"

    natural_keys: tuple[str, ...] = ()
    """The source's fields that identify a member."""
    attributes: tuple[DimensionAttribute, ...] = ()
    """The columns that describe a member, each with what a change of it does."""
    outriggers: tuple[DimensionKey, ...] = ()
    """The columns that hold the keys of other dimensions."""
    scd: Literal["type1", "type2", "hybrid"] | None = None
    """What history it keeps. Default: `type1` if all attributes `overwrite`, `type2` if all start a
    `version`, and else `hybrid`."""
    surrogate: Literal["none", "generated", "source"] | None = None
    """Whether its surrogate key is `generated`, or copied from the `source`. Default: `none` for
    type 1, and else `generated`."""
    surrogate_column: str | None = None
    """The column of its surrogate key. Default: the model's `key_column`."""
    surrogate_field: str | None = None
    """The field that the surrogate `source` is copied from. Default: that of the column's name."""
    effective_field: str | None = None
    """The source's field that dates its versions. Default: the load date."""
    skip_unchanged: bool = False
    """With true, a new load date in the source does not by itself update a row of a type 1
    dimension."""
    write_mode: Literal["merge", "replace"] = "merge"
    """`replace` mirrors a source that holds the whole history of each member that it names."""
    end_field: str | None = None
    """The source's field that says when a row stops holding, so that a deleted member has no
    current version. It needs the write mode `replace`."""
    max_deleted_share: Share | None = None
    """The share of its versions that one load with the write mode `replace` may take away. Default:
    half."""

    def _column_entries(self) -> Iterator[tuple[str, str]]:
        yield from ((attribute.name, attribute.description) for attribute in self.attributes)
        yield from ((key.column, key.description) for key in self.outriggers)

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
    """The dimension that it is a second name for."""
    model: str | None = None
    """The model file that has the table which it stands for. Default: this file."""


class JunkDimension(SourcedTable):
    """One row for each combination of a few flags or codes."""

    kind: ClassVar[str] = "junk dimension"

    fields: tuple[str, ...] = ()
    """The fields whose combinations it stores."""
    surrogate: Literal["generated", "source", "hash"] = "generated"
    """Whether its key is `generated`, copied from the `source`, or the `hash` of its fields."""
    surrogate_column: str | None = None
    """The column of its key. Default: the model's `key_column`."""
    surrogate_field: str | None = None
    """The field that the surrogate `source` is copied from. Default: that of the column's name."""
    hash: Algorithm | Literal["legacy"] | None = None
    """The function that hashes each combination. If the key is a hash, the default is `md5`.
    `legacy` is only for converted Hop models, and leaves `hash_column` NULL."""
    hash_column: str | None = None
    """Also store the hash in a column of this name."""

    @property
    def algorithm(self) -> Algorithm | None:
        if self.hash is None or self.hash == "legacy":
            return "md5" if self.surrogate == "hash" else None
        return self.hash


class Band(Value):
    label: str
    """The text that a fact stores for a value in this band."""
    lower: Decimal | None = None
    """The lowest value of the band. Default: it has no lower end."""
    upper: Decimal | None = None
    """The value just above the band. Default: it has no upper end."""


class RangeDimension(ModelTable):
    kind: ClassVar[str] = "range dimension"

    bands: tuple[Band, ...] = ()
    """The ranges of values, each with its label."""
    fallback: str = "unknown"
    """The label of a value that is in no band."""


class Role(DimensionKey):
    """A column of a fact that holds the key of a dimension."""

    field: str | None = None
    """The source's field that finds the member. Default: the field of the natural key's name."""
    date_key: bool = False
    """With true, the column gets the field's date as a number such as 20240131, and the dimension
    is not read."""
    lookup: bool | None = None
    """With false, the field is copied as the key, and with true it is always looked up. Default: it
    is looked up unless it is the key itself."""


class RangeRole(DimensionKey):
    field: str
    """The source's field whose value chooses the band."""


class WrittenTable(SourcedTable):
    write_mode: Literal["replace", "merge", "append", "grow"] | None = None
    """What a load does with the rows that the table has. A fact must name one, except an
    accumulating snapshot."""
    merge_key: tuple[str, ...] = ()
    """The columns by which the write mode `merge` finds the rows to replace."""
    earlier_rows: Literal["replace", "keep"] | None = None
    """Whether an incremental `merge` should `replace` or `keep` the stored rows before the baseline
    that have a key of the batch. By default it keeps them if the key is the baseline's day, and
    otherwise refuses the load."""
    allow_empty: bool = False
    """With true, an empty source may take away all rows of the table."""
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
    """The columns that hold the keys of its dimensions, as its source delivers them."""
    weight: str | None = None
    """The source's field that holds the weight of a row."""

    def _column_entries(self) -> Iterator[tuple[str, str]]:
        return ((key.column, key.description) for key in self.keys)


class Fact(WrittenTable):
    kind: ClassVar[str] = "fact"

    grain: str = ""
    """What one row stands for, in words."""
    lookup_date_field: str | None = None
    """Each role finds the version of its member that held at the time in this field. Default: the
    current version."""
    roles: tuple[Role, ...] = ()
    """The columns that hold the keys of its dimensions."""
    degenerates: tuple[str, ...] = ()
    """The source's fields that are stored as they are, such as an order's number."""
    adds_lookup_date: bool = pydantic.Field(default=False, exclude=True)
    """Its last degenerate is the lookup date, which the model does not list there."""
    range_roles: tuple[RangeRole, ...] = ()
    """The columns that hold the labels of range dimensions."""
    junk_roles: tuple[DimensionKey, ...] = ()
    """The columns that hold the keys of junk dimensions."""
    measures: tuple[str, ...] = ()
    """The source's fields that hold its numbers."""

    def _column_entries(self) -> Iterator[tuple[str, str]]:
        keys = (*self.roles, *self.range_roles, *self.junk_roles)
        return ((key.column, key.description) for key in keys)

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
    """The source's field that says which period a row is of."""

    @property
    def grain_columns(self) -> tuple[str, ...]:
        return (self.snapshot_date,) if self.snapshot_date else ()


class AccumulatingSnapshot(Fact):
    kind: ClassVar[str] = "accumulating snapshot"

    grain_keys: tuple[str, ...] = ()
    """The source's fields that identify a row, by which a load updates it."""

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
