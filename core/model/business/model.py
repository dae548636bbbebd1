"""A Business Vault's model file, and how its tables' names resolve."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeVar

from pydantic import Field

from vaultflow.core.model.base import Late, Value, VaultflowError, choices
from vaultflow.core.model.business import tables as bv
from vaultflow.core.model.feeds import DeclaredSource, QuerySource, Source
from vaultflow.core.model.graph import source_reads, tables_in
from vaultflow.core.model.project.options import Macros
from vaultflow.core.model.tables import Layer, Model, ModelTable, TableId, table_id
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.settings import VaultSettings
from vaultflow.core.model.vault.tables import Effectivity, Hub, Link, Satellite, VaultTable

V = TypeVar("V", bound=VaultTable)
B = TypeVar("B", bound=bv.BusinessTable)


class Place(NamedTuple):
    """Where a table is, as its model spells it."""

    connection: str
    schema: str | None
    name: str

    @property
    def id(self) -> TableId:
        return table_id(*self)


class Rendering(Value):
    """What a template refers to, by the arguments of `ref`, and its text with plain names."""

    sql: Late
    refs: dict[tuple[str, ...], Place]
    sources: frozenset[DeclaredSource]
    follows: bool = False
    """Whether it calls `changed()`."""


class BusinessModel(Model):
    layer: ClassVar[Layer] = Layer.BUSINESS_VAULT

    settings: bv.BusinessSettings = bv.BusinessSettings()
    tables: tuple[bv.BusinessTable, ...] = ()
    vault: str | None = None
    """The Data Vault model that it builds on, from this file's folder."""
    references: tuple[bv.TableReference, ...] = ()
    """The tables that it uses from other model files than its `vault`."""
    vaults: tuple[VaultModel, ...] = Field(default=(), exclude=True)
    macros: Macros = Field(default=Macros(), exclude=True)
    renderings: dict[str, Rendering] = Field(default_factory=dict, exclude=True)
    """By table name. A template that fails is absent, and among the remarks."""

    @property
    def vault_settings(self) -> VaultSettings:
        return self.vaults[0].settings if self.vaults else VaultSettings()

    @property
    def vault_connection(self) -> str:
        return self.vault_settings.target or self.settings.target

    @property
    def digests(self) -> set[str]:
        hashes = any(isinstance(t, bv.IdentityMap) and not t.external for t in self.tables)
        return {self.vault_settings.hashing.algorithm} if hashes else set()

    @cached_property
    def _by_name(self) -> dict[str, bv.BusinessTable]:
        return {table.name.lower(): table for table in reversed(self.tables)}

    def find(self, name: str) -> bv.BusinessTable | None:
        return self._by_name.get(name.lower())

    def own_table(self, name: str, kind: type[B], user: ModelTable) -> B:
        if isinstance(table := self.find(name), kind):
            return table
        known = (other.name for other in self.tables if isinstance(other, kind))
        problem = f"{user} refers to '{name}', which is no {kind.kind} of this model"
        raise VaultflowError(problem, choices(name, known, f"{kind.kind}s"), user.at)

    def vault_with(self, name: str) -> VaultModel | None:
        return next((vault for vault in self.vaults if vault.find(name)), None)

    def raw_table(self, name: str, user: ModelTable) -> tuple[VaultTable, VaultModel]:
        """The raw vault's real table behind a name, and the model that owns it."""
        if vault := self.vault_with(name):
            return vault.resolve(name, user)
        known = [table.name for vault in self.vaults for table in vault.tables]
        remedy = choices(name, known, "tables") if self.vaults else "Name the model's vault."
        problem = f"{user} refers to '{name}', which is not a table of the Data Vault model"
        raise VaultflowError(problem, remedy, user.at)

    def raw(self, name: str, kind: type[V], user: ModelTable) -> tuple[V, VaultModel]:
        table, owner = self.raw_table(name, user)
        if not isinstance(table, kind):
            problem = f"{user} uses {table} as a {kind.kind}"
            raise VaultflowError(problem, f"Name a {kind.kind}.", user.at)
        return table, owner

    def raw_place(self, table: VaultTable, owner: VaultModel) -> Place:
        connection = owner.settings.target or self.vault_connection
        return Place(connection, owner.settings.schema_name, table.table_name)

    def place(self, table: ModelTable) -> Place:
        own = table.schema_name if isinstance(table, bv.BusinessTable) else None
        return Place(self.settings.target, own or self.settings.schema_name, table.table_name)

    def id_of(self, table: ModelTable) -> TableId:
        return self.place(table).id

    @property
    def referred(self) -> Iterable[Model]:
        return self.vaults

    def owns(self, table: ModelTable) -> bool:
        return not isinstance(table, bv.SourceQuery | bv.Calendar)

    def stored_as(self, table: ModelTable) -> Iterator[tuple[str | None, str]]:
        if self.owns(table):
            place = self.place(table)
            yield place.schema, place.name

    def sources(self, table: ModelTable) -> Iterator[Source]:
        if isinstance(table, bv.Scd2 | bv.Pit):
            for name in table.input_names:
                if isinstance(query := self.find(name), bv.SourceQuery):
                    yield self.feeds[query.name].source
        if rendering := self.renderings.get(table.name):
            yield QuerySource(connection=self.runs_on(table), sql=rendering.sql)

    def reads(self, table: ModelTable) -> Iterator[TableId]:
        raw: list[str | None] = []
        if isinstance(table, bv.Scd2 | bv.Pit):
            for name in table.input_names:
                if isinstance(query := self.find(name), bv.SourceQuery):
                    yield from source_reads(self.feeds[query.name].source)
                else:
                    raw.append(name)
                    yield from self._parent_read(name, table)
                    yield from self._status_read(name, table)
            raw.append(table.hub)
        if isinstance(table, bv.Scd2) and table.identity_map:
            yield self.id_of(self.own_table(table.identity_map, bv.IdentityMap, table))
        if isinstance(table, bv.IdentityMap) and not table.external:
            raw += [table.link, table.effectivity_satellite]
        if isinstance(table, bv.Bridge):
            raw += table.tables
            yield from (self.raw_place(*own).id for own in self.bridge_effectivities(table))
        yield from (self.raw_place(*self.raw_table(name, table)).id for name in raw if name)
        if rendering := self.renderings.get(table.name):
            yield from (place.id for place in rendering.refs.values())
            yield from tables_in(rendering.sql, self.runs_on(table))

    def _parent_read(self, name: str, user: ModelTable) -> Iterator[TableId]:
        if isinstance(user, bv.Scd2) and user.business_keys != "none":
            satellite, owner = self.raw(name, Satellite, user)
            yield self.raw_place(*owner.parent(satellite)).id

    def _status_read(self, name: str, user: bv.Scd2 | bv.Pit) -> Iterator[TableId]:
        table, owner = self.raw_table(name, user)
        if user.deletes != "ignore" and isinstance(table, Satellite) and table.status_table:
            yield self.raw_place(table.status_table, owner).id

    def runs_on(self, table: ModelTable) -> str:
        """The connection that runs a table's SQL."""
        return self.vault_connection if isinstance(table, bv.Bridge) else self.settings.target

    def bridge_keys(self, bridge: bv.Bridge) -> dict[str, tuple[Hub, VaultModel]]:
        """Each key column, with the hub that it refers to."""
        keys: dict[str, tuple[str, tuple[Hub, VaultModel]]] = {}
        for name in bridge.tables:
            table, owner = self.raw_table(name, bridge)
            named_in = self.vault_with(name) or owner
            roles = owner.roles(table) if isinstance(table, Link) else [named_in.role(name, bridge)]
            for role in roles:
                keys.setdefault(role.column.lower(), (role.column, (role.hub, role.model)))
        return dict(keys.values())

    def bridge_link(self, bridge: bv.Bridge) -> tuple[Link, VaultModel] | None:
        found = (self.raw_table(name, bridge) for name in bridge.tables)
        return next(((table, owner) for table, owner in found if isinstance(table, Link)), None)

    def bridge_effectivities(self, bridge: bv.Bridge) -> list[tuple[Effectivity, VaultModel]]:
        """Those that say which pairs of its link are active."""
        if bridge.sql or not (first := self.bridge_link(bridge)):
            return []
        link, owner = first
        return [(own, owner) for own in owner.effectivities(link)]
