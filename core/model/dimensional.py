"""The dimensional layer: dimensions, facts and bridges."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, TypeVar

from pydantic import Field

from vaultflow.core.model.base import Finding, Form, Share, Value, VaultflowError, choices
from vaultflow.core.model.date_generator import Calendar
from vaultflow.core.model.dimensional_sources import (
    FactRows,
    LoadStrategy,
    PipelineRows,
    RecordRows,
    SqlRows,
)
from vaultflow.core.model.feeds import Conflicts, Source
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.tables import Layer, Model, ModelSettings, ModelTable, TableId, Writes
from vaultflow.core.model.vault import Algorithm, Hashing

T = TypeVar("T", bound=ModelTable)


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
    source: SqlRows | RecordRows | Calendar | FactRows | PipelineRows | None = None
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


class Owned(NamedTuple):
    """A dimension, and the model whose settings describe its table."""

    dimension: Dimension
    model: "DimensionalModel"

    @property
    def surrogate(self) -> str | None:
        if self.dimension.keyed_by == "none":
            return None
        return self.model.key_column(self.dimension)

    @property
    def key(self) -> str:
        """The column whose value a fact stores."""
        if not self.dimension.natural_keys:
            problem = f"{self.dimension} has no natural key"
            raise VaultflowError(problem, "Add one.", self.dimension.at)
        return self.surrogate or self.dimension.natural_keys[0]

    @property
    def key_field(self) -> str | None:
        """The source field that its surrogate is copied from."""
        copied = self.dimension.keyed_by == "source"
        return (self.dimension.surrogate_field or self.surrogate) if copied else None

    def mistakes_natural_key(self, field: str | None) -> bool:
        """Whether copying this field would store a natural key where the surrogate belongs."""
        natural = any(same_name(field, key) for key in self.dimension.natural_keys)
        return natural and self.surrogate is not None and not same_name(field, self.key_field)


class DimensionalModel(Model):
    layer: ClassVar[Layer] = Layer.DIMENSIONAL

    settings: DimensionalSettings
    tables: tuple[ModelTable, ...] = ()
    # A second name to the dimension or alias that it stands for.
    conformed: dict[str, str] = {}
    linked: dict[str, "DimensionalModel"] = Field(default_factory=dict, exclude=True)
    # By table name: its entry in `feeds`, or why it has none.
    feed_names: dict[str, str] = Field(default_factory=dict, exclude=True)
    feed_problems: dict[str, Finding] = Field(default_factory=dict, exclude=True)
    # The project's satellites, each with the columns that tell its versions apart.
    satellites: dict[TableId, tuple[str, ...]] = Field(default_factory=dict, exclude=True)
    # The hash keys of the unknown and invalid records, as the project's vaults configure them.
    special_hash_keys: tuple[tuple[Hashing, str], ...] = Field(default=(), exclude=True)

    @cached_property
    def _by_name(self) -> dict[str, ModelTable]:
        return {table.name: table for table in self.tables}

    @property
    def digests(self) -> set[str]:
        junk = [t for t in self.tables if isinstance(t, JunkDimension) and self.owns(t)]
        return {table.algorithm for table in junk if table.algorithm}

    def require(self, name: str, kind: type[T], user: ModelTable) -> T:
        if isinstance(found := self._by_name.get(name), kind):
            return found
        known = [table.name for table in self.tables if isinstance(table, kind)]
        problem = f"{user} names the {kind.kind} '{name}', but {self.path.name} has none so named"
        raise VaultflowError(problem, choices(name, known, f"{kind.kind}s"), user.at)

    def dimension(self, name: str, user: ModelTable) -> Owned:
        """The dimension behind a name, an alias or a conformed name."""
        if not isinstance(self._by_name.get(name), Dimension | DimensionAlias):
            name = self.conformed.get(name, name)
        if isinstance(alias := self._by_name.get(name), DimensionAlias):
            owner = self.linked[alias.model] if alias.model else self
            return Owned(owner.require(alias.target, Dimension, alias), owner)
        return Owned(self.require(name, Dimension, user), self)

    def key_column(self, table: Dimension | JunkDimension) -> str:
        return table.surrogate_column or self.settings.key_column

    def facts_using(self, junk: JunkDimension) -> list[Fact]:
        facts = (table for table in self.tables if isinstance(table, Fact))
        return [f for f in facts if any(role.dimension == junk.name for role in f.junk_roles)]

    def is_logical(self, table: ModelTable) -> bool:
        if isinstance(table, JunkDimension) and isinstance(table.source, FactRows):
            users = self.facts_using(table)
            return bool(users) and all(map(self.is_logical, users))
        return isinstance(table, SourcedTable) and table.source is None

    def owns(self, table: ModelTable) -> bool:
        return isinstance(table, SourcedTable) and not self.is_logical(table)

    def sources(self, table: ModelTable) -> Iterator[Source]:
        if table.name in self.feed_names:
            yield self.feeds[self.feed_names[table.name]].source

    def reads(self, table: ModelTable) -> Iterator[TableId]:
        for source in self.sources(table):
            yield from source_reads(source)
        for key in dimension_keys(table):
            dimension, owner = self.dimension(key.dimension, table)
            yield owner.id_of(dimension)
        if isinstance(table, Fact):
            for role in table.junk_roles:
                yield self.id_of(self.require(role.dimension, JunkDimension, table))
        if isinstance(table, AggregateFact):
            yield self.id_of(self.require(table.base, Fact, table))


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
