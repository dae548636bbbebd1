"""The Business Vault: timelines, point-in-time tables, bridges, identity maps and SQL tables."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, TypeVar

from pydantic import Field

from vaultflow.core.model.base import Form, Late, Location, Share, Value, VaultflowError, choices
from vaultflow.core.model.feeds import QuerySource, Source
from vaultflow.core.model.graph import source_reads, tables_in
from vaultflow.core.model.macros import Macros
from vaultflow.core.model.tables import (
    Layer,
    Model,
    ModelSettings,
    ModelTable,
    TableId,
    Writes,
    table_id,
)
from vaultflow.core.model.types import DataType
from vaultflow.core.model.vault import (
    Attribute,
    Hub,
    Link,
    Satellite,
    VaultModel,
    VaultSettings,
    VaultTable,
)

OPEN_START, OPEN_END = datetime(1900, 1, 1), datetime(9999, 12, 31, 23, 59, 59)

NullPolicy = Literal["apply", "inherit"]
Operation = Literal["upsert", "delete", "seed"]
UnmappedPolicy = Literal["self", "drop", "quarantine"]
# The raw vault keeps every row, so there is no need to `reject` any.
Conflicts = Literal["fail", "keep_one"]

V = TypeVar("V", bound=VaultTable)
B = TypeVar("B", bound="BusinessTable")


class BusinessSettings(ModelSettings):
    # Without one, timelines follow the raw vault's load date.
    timestamp_column: str | None = None
    valid_from_column: str = "valid_from"
    valid_to_column: str = "valid_to"
    # Where a first version begins.
    open_start: datetime = OPEN_START
    # Where a current version ends.
    open_end: datetime = OPEN_END
    # None listed means all that are enabled.
    macro_libraries: tuple[str, ...] = ()
    # Hop's STAGING_FILE load mode.
    staging_files: bool = False


class BusinessTable(ModelTable):
    schema_name: str | None = None


class RebuiltTable(BusinessTable):
    """A table that loses rows when its inputs do."""

    # A build that shrinks the table by more than this share, and by 20 rows, fails. Default: 0.5.
    max_deleted_share: Share | None = None


class Input(Value):
    """A satellite or a source query, as a timeline reads it."""

    name: str
    # The column that dates its rows.
    timestamp: str | None = None
    # Its name in the timeline's record source.
    indicator: str | None = None
    # Its entry in the source calendar.
    source_id: str | None = None
    # Of the rows that name none. A `delete` ends the values that this input gave.
    operation: Operation = "upsert"
    # The column that gives each row's operation: upsert, insert, update, I or U; delete or D; seed.
    operation_field: str | None = None
    # Of its ranked mappings. Default: the table's.
    null_policy: NullPolicy | None = None


class FieldMapping(Value):
    input: str
    field: str
    column: str
    # False for a field that opens versions and feeds calculations, but is no column.
    stored: bool = True
    # Of several inputs for one column, the lowest rank with a value wins.
    rank: int | None = None
    # Default: its input's.
    null_policy: NullPolicy | None = None
    # With ranks: the column that says whether a row delivers this field.
    present_flag: str | None = None


class Calculation(Value):
    form = Form(short="expression")

    name: str
    expression: Late
    type: DataType = DataType()
    at: Location | None = None


class CalculationTest(Value):
    """Values are text, and None is NULL. With files, each row of the two is a test."""

    name: str
    inputs: dict[str, str | None] = {}
    expected: dict[str, str | None] = {}
    input_file: str | None = None
    expected_file: str | None = None
    at: Location | None = None


class Scd2(RebuiltTable):
    kind: ClassVar[str] = "SCD2 table"

    # Satellites or source queries.
    inputs: tuple[Input, ...]
    hub: str | None = None
    # Default: all attributes of its one input.
    mappings: tuple[FieldMapping, ...] = ()
    # With ranks: a NULL passes to the next rank (`inherit`), or wins (`apply`).
    null_policy: NullPolicy = "inherit"
    # What further codes in an input's `operation_field` mean.
    operation_codes: dict[str, Operation] = {}
    # Different rows of one input for one key and time `fail` the table, or the greatest is kept.
    conflicts: Conflicts = "fail"
    # Work out only the keys that changed.
    incremental: bool = False
    partitions: Literal[1, 4, 8, 16] = 1
    timestamp_column: str | None = None
    valid_from_column: str | None = None
    valid_to_column: str | None = None
    stores_hash_key: bool = True
    # Whether the hub's keys are stored, or only there for calculations.
    business_keys: Literal["none", "stored", "calculations"] = "none"
    calculations: tuple[Calculation, ...] = ()
    tests: tuple[CalculationTest, ...] = ()
    # A `source_calendar` table.
    calendar: str | None = None
    # An `identity_map` table.
    identity_map: str | None = None
    unmapped: UnmappedPolicy | None = None

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(item.name for item in self.inputs)

    @property
    def ranked(self) -> bool:
        return any(mapping.rank is not None for mapping in self.mappings)


class Pit(RebuiltTable):
    kind: ClassVar[str] = "PIT table"

    hub: str
    # Satellites or source queries.
    inputs: tuple[str, ...]
    snapshot_column: str = "snapshot_date"
    pointer_suffix: str = "_ldts"
    cadence: Literal["daily", "weekly", "monthly"] = "daily"
    # Whether a snapshot is at the start or the end of its period.
    anchor: Literal["start", "end"] = "end"
    start: date | Literal["inputs", "hub"] = "inputs"
    # Without an end, the range stops `horizon_days` before today.
    end: date | None = None
    horizon_days: int = 1

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.inputs


class Bridge(RebuiltTable):
    kind: ClassVar[str] = "bridge"

    # Links and hubs, in the order of their key columns.
    tables: tuple[str, ...] = ()
    weight_column: str | None = None
    sql: Late = ""
    sql_at: Location | None = None


class DeclaredSource(Value):
    source: str
    table: str
    schema_name: str | None = None


class SqlTable(RebuiltTable):
    kind: ClassVar[str] = "SQL table"

    # A query, with Jinja and dbt's `ref()` and `source()`.
    sql: Late
    sql_at: Location | None = None
    materialization: Literal["view", "table"] = "view"
    # The tables that `source()` may name.
    sources: tuple[DeclaredSource, ...] = ()


class SourceQuery(BusinessTable):
    """A satellite-shaped input: its SQL if it has any, else its table."""

    kind: ClassVar[str] = "source query"

    hash_key: str
    hub_hash_key: str | None = None
    connection: str | None = None
    sql: Late = ""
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
    # Something else fills it.
    external: bool = False
    unmapped: UnmappedPolicy = "self"
    # The same-as link.
    link: str = ""
    master_column: str = ""
    duplicate_column: str = ""
    preferred_key_column: str | None = None
    mdm_id_column: str | None = None
    effectivity_satellite: str | None = None
    from_column: str | None = None
    to_column: str | None = None
    # Where edges leave a cluster's master or key open, `fail`, or keep the smallest.
    conflicts: Conflicts = "fail"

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


class BusinessModel(Model):
    layer: ClassVar[Layer] = Layer.BUSINESS_VAULT

    settings: BusinessSettings = BusinessSettings()
    tables: tuple[BusinessTable, ...] = ()
    # The Data Vault model that it builds on, from this file's folder.
    vault: str | None = None
    # The tables of further files.
    references: tuple[TableReference, ...] = ()
    vaults: tuple[VaultModel, ...] = Field(default=(), exclude=True)
    macros: Macros = Field(default=Macros(), exclude=True)
    # By table name. A template that fails is absent, and among the remarks.
    renderings: dict[str, Rendering] = Field(default_factory=dict, exclude=True)

    @property
    def vault_settings(self) -> VaultSettings:
        return self.vaults[0].settings if self.vaults else VaultSettings()

    @property
    def vault_connection(self) -> str:
        return self.vault_settings.target or self.settings.target

    @property
    def digests(self) -> set[str]:
        hashes = any(isinstance(t, IdentityMap) and not t.external for t in self.tables)
        return {self.vault_settings.hashing.algorithm} if hashes else set()

    @cached_property
    def _by_name(self) -> dict[str, BusinessTable]:
        return {table.name.lower(): table for table in reversed(self.tables)}

    def find(self, name: str) -> BusinessTable | None:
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
        own = table.schema_name if isinstance(table, BusinessTable) else None
        return Place(self.settings.target, own or self.settings.schema_name, table.table_name)

    def id_of(self, table: ModelTable) -> TableId:
        return self.place(table).id

    def owns(self, table: ModelTable) -> bool:
        return not isinstance(table, SourceQuery | Calendar)

    def stored_as(self, table: ModelTable) -> Iterator[tuple[str | None, str]]:
        if self.owns(table):
            place = self.place(table)
            yield place.schema, place.name

    def sources(self, table: ModelTable) -> Iterator[Source]:
        for name in table.input_names if isinstance(table, Scd2 | Pit) else ():
            if isinstance(query := self.find(name), SourceQuery):
                yield self.feeds[query.name].source
        if rendering := self.renderings.get(table.name):
            yield QuerySource(connection=self.runs_on(table), sql=rendering.sql)

    def reads(self, table: ModelTable) -> Iterator[TableId]:
        raw: list[str | None] = []
        if isinstance(table, Scd2 | Pit):
            for name in table.input_names:
                if isinstance(query := self.find(name), SourceQuery):
                    yield from source_reads(self.feeds[query.name].source)
                else:
                    raw.append(name)
                    yield from self._parent_read(name, table)
            raw.append(table.hub)
        if isinstance(table, Scd2) and table.identity_map:
            yield self.id_of(self.own_table(table.identity_map, IdentityMap, table))
        if isinstance(table, IdentityMap) and not table.external:
            raw += [table.link, table.effectivity_satellite]
        if isinstance(table, Bridge):
            raw += table.tables
        yield from (self.raw_place(*self.raw_table(name, table)).id for name in raw if name)
        if rendering := self.renderings.get(table.name):
            yield from (place.id for place in rendering.refs.values())
            yield from tables_in(rendering.sql, self.runs_on(table))

    def _parent_read(self, name: str, user: ModelTable) -> Iterator[TableId]:
        if isinstance(user, Scd2) and user.business_keys != "none":
            satellite, owner = self.raw(name, Satellite, user)
            yield self.raw_place(*owner.parent(satellite)).id

    def runs_on(self, table: ModelTable) -> str:
        """The connection that runs a table's SQL."""
        return self.vault_connection if isinstance(table, Bridge) else self.settings.target

    def bridge_keys(self, bridge: Bridge) -> dict[str, tuple[Hub, VaultModel]]:
        """Each key column, with the hub that it refers to."""
        keys: dict[str, tuple[str, tuple[Hub, VaultModel]]] = {}
        for name in bridge.tables:
            table, owner = self.raw_table(name, bridge)
            named_in = self.vault_with(name) or owner
            roles = owner.roles(table) if isinstance(table, Link) else [named_in.role(name, bridge)]
            for role in roles:
                keys.setdefault(role.column.lower(), (role.column, (role.hub, role.model)))
        return dict(keys.values())

    def bridge_link(self, bridge: Bridge) -> tuple[Link, VaultModel] | None:
        found = (self.raw_table(name, bridge) for name in bridge.tables)
        return next(((table, owner) for table, owner in found if isinstance(table, Link)), None)
