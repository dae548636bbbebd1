"""A dimensional model file, and how its tables' names resolve."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeVar

from pydantic import Field

from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.sources import FactRows, RecordRows
from vaultflow.core.model.feeds import Feed, Source
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.tables import Layer, Model, ModelTable, TableId
from vaultflow.core.model.vault.settings import Hashing

T = TypeVar("T", bound=ModelTable)


class ResolvedDimension(NamedTuple):
    """A dimension, and the model whose settings describe its table."""

    dimension: dm.Dimension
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
        natural = any(dm.same_name(field, key) for key in self.dimension.natural_keys)
        return natural and self.surrogate is not None and not dm.same_name(field, self.key_field)


class DimensionalModel(Model):
    layer: ClassVar[Layer] = Layer.DIMENSIONAL

    settings: dm.DimensionalSettings
    tables: tuple[ModelTable, ...] = ()
    conformed: dict[str, str] = {}
    """Further names for dimensions, each with the dimension or alias that it stands for."""
    linked: dict[str, "DimensionalModel"] = Field(default_factory=dict, exclude=True)
    feed_names: dict[str, str] = Field(default_factory=dict, exclude=True)
    """By table name: its entry in `feeds`."""
    satellites: dict[TableId, tuple[str, ...]] = Field(default_factory=dict, exclude=True)
    """The project's satellites, each with the columns that tell its versions apart."""
    special_hash_keys: tuple[tuple[Hashing, str], ...] = Field(default=(), exclude=True)
    """The hash keys of the unknown and invalid records, as the project's vaults configure them."""

    @cached_property
    def _by_name(self) -> dict[str, ModelTable]:
        return {table.name: table for table in self.tables}

    @property
    def digests(self) -> set[str]:
        junk = [t for t in self.tables if isinstance(t, dm.JunkDimension) and self.owns(t)]
        return {table.algorithm for table in junk if table.algorithm}

    def require(self, name: str, kind: type[T], user: ModelTable) -> T:
        if isinstance(found := self._by_name.get(name), kind):
            return found
        known = [table.name for table in self.tables if isinstance(table, kind)]
        problem = f"{user} names the {kind.kind} '{name}', but {self.path.name} has none so named"
        raise VaultflowError(problem, choices(name, known, f"{kind.kind}s"), user.at)

    def dimension(self, name: str, user: ModelTable) -> ResolvedDimension:
        """The dimension behind a name, an alias or a conformed name."""
        if not isinstance(self._by_name.get(name), dm.Dimension | dm.DimensionAlias):
            name = self.conformed.get(name, name)
        if isinstance(alias := self._by_name.get(name), dm.DimensionAlias):
            owner = self.linked[alias.model] if alias.model else self
            return ResolvedDimension(owner.require(alias.target, dm.Dimension, alias), owner)
        return ResolvedDimension(self.require(name, dm.Dimension, user), self)

    def key_column(self, table: dm.Dimension | dm.JunkDimension) -> str:
        return table.surrogate_column or self.settings.key_column

    def facts_using(self, junk: dm.JunkDimension) -> list[dm.Fact]:
        facts = (table for table in self.tables if isinstance(table, dm.Fact))
        return [f for f in facts if any(role.dimension == junk.name for role in f.junk_roles)]

    def is_logical(self, table: ModelTable) -> bool:
        if isinstance(table, dm.JunkDimension) and isinstance(table.source, FactRows):
            users = self.facts_using(table)
            return bool(users) and all(map(self.is_logical, users))
        return isinstance(table, dm.SourcedTable) and table.source is None

    @property
    def referred(self) -> Iterable[Model]:
        return self.linked.values()

    def real_table(self, table: ModelTable) -> tuple[ModelTable, Model]:
        if isinstance(table, dm.DimensionAlias):
            return self.dimension(table.name, table)
        return table, self

    def owns(self, table: ModelTable) -> bool:
        return isinstance(table, dm.SourcedTable) and not self.is_logical(table)

    def record_of(self, table: ModelTable) -> RecordRows | None:
        source = table.source if isinstance(table, dm.SourcedTable) else None
        return source if isinstance(source, RecordRows) else None

    def has_own_load(self, table: ModelTable) -> bool:
        is_filled = isinstance(table, dm.JunkDimension) and isinstance(table.source, FactRows)
        return self.owns(table) and not is_filled

    def feeds_of(self, table: ModelTable) -> Iterator[Feed]:
        if table.name in self.feed_names:
            yield self.feeds[self.feed_names[table.name]]

    def sources(self, table: ModelTable) -> Iterator[Source]:
        return (feed.source for feed in self.feeds_of(table))

    def reads(self, table: ModelTable) -> Iterator[TableId]:
        for source in self.sources(table):
            yield from source_reads(source)
        for key in dm.dimension_keys(table):
            dimension, owner = self.dimension(key.dimension, table)
            yield owner.id_of(dimension)
        if isinstance(table, dm.Fact):
            for role in table.junk_roles:
                yield self.id_of(self.require(role.dimension, dm.JunkDimension, table))
        if isinstance(table, dm.AggregateFact):
            yield self.id_of(self.require(table.base, dm.Fact, table))
