"""The inputs of SCD2 and PIT tables in one shape, and what an SCD2 table makes of them."""

from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.business import tables
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import FieldMapping, Input, Pit, Scd2, SourceQuery
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Attribute, Hub, Key, Link, Satellite, StatusTracking

IS_DELETED = "is_deleted"
IDENTITY_COLUMNS = ("hk_raw", "preferred_bk", "map_rule_version")
# The codes that mean the same in every source. A `C` may be a creation or a cancellation.
_USUAL_CODES: dict[str, tables.Operation] = {
    **dict.fromkeys(("UPSERT", "INSERT", "UPDATE", "I", "U"), "upsert"),
    **dict.fromkeys(("DELETE", "D"), "delete"),
    "SEED": "seed",
}
# A name, a type unless it is a hash key, and whether it is stored.
_Column = tuple[str, DataType | None, bool]


@dataclass(frozen=True)
class TimelineInput:
    """A satellite with its `owner`, or a source query. The names are those of its own columns."""

    options: Input
    table: Satellite | SourceQuery
    owner: VaultModel | None
    hash_key: str
    timestamp: str
    load_date: str
    attributes: tuple[Attribute, ...]
    record_source: str | None = None
    driving_key: Attribute | None = None
    # The satellite's status tracking, if the table follows it.
    status: StatusTracking | None = None

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def indicator(self) -> str:
        return self.options.indicator or self.name

    @property
    def parent(self) -> tuple[Hub | Link, VaultModel] | None:
        if self.owner and isinstance(self.table, Satellite):
            return self.owner.parent(self.table)
        return None

    @property
    def is_described(self) -> bool:
        """False for a source query that lists no columns, and so may have any."""
        return not isinstance(self.table, SourceQuery) or bool(self.table.columns)

    def attribute(self, name: str) -> Attribute | None:
        known = filter(None, (*self.attributes, self.driving_key))
        return next((a for a in known if a.name.lower() == name.lower()), None)

    def type_of(self, name: str) -> DataType:
        attribute = self.attribute(name)
        return attribute.type if attribute else DataType()


def input_of(
    model: BusinessModel, options: Input, user: Scd2 | Pit, timestamp: str | None
) -> TimelineInput:
    """`timestamp` is the column to follow if neither the options nor a source query name one."""
    if isinstance(query := model.find(options.name), SourceQuery):
        own = query.timestamp or timestamp or model.vault_settings.load_date_column
        followed = options.timestamp or own
        source = model.vault_settings.record_source_column
        technical = {name.lower() for name in (query.hash_key, own, source)}
        attributes = tuple(c for c in query.columns if c.name.lower() not in technical)
        has_source = any(column.name.lower() == source.lower() for column in query.columns)
        load_date = query.timestamp or followed
        kept = source if has_source else None
        return TimelineInput(
            options, query, None, query.hash_key, followed, load_date, attributes, kept
        )
    satellite, owner = model.raw(options.name, Satellite, user)
    load_date = owner.settings.load_date_column
    return TimelineInput(
        options,
        satellite,
        owner,
        owner.parent(satellite)[0].hash_key,
        options.timestamp or timestamp or load_date,
        load_date,
        satellite.attributes,
        owner.record_source_column(satellite) if satellite.stores_record_source else None,
        satellite.driving_key,
        satellite.status if user.deletes != "ignore" else None,
    )


def pit_inputs(model: BusinessModel, pit: Pit) -> list[TimelineInput]:
    return [input_of(model, Input(name=name), pit, None) for name in pit.inputs]


def pointer_name(input_: TimelineInput, pit: Pit) -> str:
    return (input_.table.table_name if input_.owner else input_.name) + pit.pointer_suffix


@dataclass(frozen=True)
class MappedField:
    """A mapping, resolved: `number` counts the mappings from 0, and `position` the inputs."""

    number: int
    position: int
    mapping: FieldMapping
    type: DataType


@dataclass(frozen=True)
class MappedColumn:
    """A mapped column, with the fields that may fill it, best rank first."""

    name: str
    type: DataType
    stored: bool
    fields: tuple[MappedField, ...]


@dataclass(frozen=True)
class Timeline:
    model: BusinessModel
    table: Scd2

    @property
    def _named_timestamp(self) -> str | None:
        return self.table.timestamp_column or self.model.settings.timestamp_column

    @property
    def timestamp(self) -> str:
        return self._named_timestamp or self.model.vault_settings.load_date_column

    @property
    def valid_from(self) -> str:
        return self.table.valid_from_column or self.model.settings.valid_from_column

    @property
    def valid_to(self) -> str:
        return self.table.valid_to_column or self.model.settings.valid_to_column

    @property
    def record_source(self) -> str:
        return self.model.vault_settings.record_source_column

    @cached_property
    def inputs(self) -> list[TimelineInput]:
        table = self.table
        if not table.inputs:
            remedy = "Add a satellite or a source query."
            raise VaultflowError(f"{table} has no input", remedy, table.at)
        return [input_of(self.model, i, table, self._named_timestamp) for i in table.inputs]

    @cached_property
    def parent(self) -> tuple[Hub | Link, VaultModel] | None:
        """A hub that a table of link satellites also names does not give its grain."""
        found = next(filter(None, (input_.parent for input_ in self.inputs)), None)
        if self.table.hub and not (found and isinstance(found[0], Link)):
            return self.model.raw(self.table.hub, Hub, self.table)
        return found

    @cached_property
    def hash_key(self) -> str:
        if self.parent:
            return self.parent[0].hash_key
        query = self.inputs[0].table
        assert isinstance(query, SourceQuery)
        return query.hub_hash_key or query.hash_key

    @cached_property
    def driving_key(self) -> Attribute | None:
        return next(filter(None, (input_.driving_key for input_ in self.inputs)), None)

    @property
    def grain(self) -> list[str]:
        """The columns that the versions of one thing share."""
        return [self.hash_key, *([self.driving_key.name] if self.driving_key else [])]

    @property
    def business_keys(self) -> tuple[Key, ...]:
        hub = self.parent and self.parent[0]
        return hub.keys if isinstance(hub, Hub) and self.table.business_keys != "none" else ()

    @cached_property
    def identity_map(self) -> tables.IdentityMap | None:
        name = self.table.identity_map
        return self.model.own_table(name, tables.IdentityMap, self.table) if name else None

    @property
    def unmapped(self) -> tables.UnmappedPolicy:
        return self.table.unmapped or (self.identity_map.unmapped if self.identity_map else "self")

    def position(self, name: str) -> int | None:
        names = [input_.options.name.lower() for input_ in self.inputs]
        return names.index(name.lower()) if name.lower() in names else None

    @cached_property
    def fields(self) -> list[MappedField]:
        """In mapping order. The driving key is part of the grain, and no field."""
        first = self.inputs[0]
        mappings = self.table.mappings or [
            FieldMapping(input=first.options.name, field=a.name, column=a.name)
            for a in first.attributes
            if a.name.lower() != self.timestamp.lower()
        ]
        grain = self.driving_key.name.lower() if self.driving_key else None
        return [
            MappedField(number, position, mapping, self.inputs[position].type_of(mapping.field))
            for number, mapping in enumerate(mappings)
            if (position := self.position(mapping.input)) is not None
            and not mapping.field.lower() == mapping.column.lower() == grain
        ]

    @cached_property
    def targets(self) -> list[MappedColumn]:
        by_name: dict[str, list[MappedField]] = {}
        for field in self.fields:
            by_name.setdefault(field.mapping.column.lower(), []).append(field)
        return [
            MappedColumn(
                fields[0].mapping.column,
                fields[0].type,
                any(field.mapping.stored for field in fields),
                tuple(sorted(fields, key=lambda field: field.mapping.rank or 1)),
            )
            for fields in by_name.values()
        ]

    def windows(self, input_: TimelineInput) -> list[tables.Window] | None:
        """When the input's rows count; None for always."""
        if not self.table.calendar:
            return None
        calendar = self.model.own_table(self.table.calendar, tables.Calendar, self.table)
        return [w for w in calendar.windows if w.source_id == input_.options.source_id]

    @property
    def operation_codes(self) -> dict[str, tables.Operation]:
        """By the code in upper case."""
        own = self.table.operation_codes
        return _USUAL_CODES | {code.strip().upper(): own[code] for code in own}

    def null_policy(self, field: MappedField) -> tables.NullPolicy:
        input_ = self.inputs[field.position]
        modes = {window.mode for window in self.windows(input_) or ()}
        usual: tables.NullPolicy = "inherit" if modes == {"delta"} else self.table.null_policy
        return field.mapping.null_policy or input_.options.null_policy or usual

    @cached_property
    def columns(self) -> list[_Column]:
        """Every value of a version before its calculations."""
        table, settings = self.table, self.model.vault_settings
        moment, driving = DataType(kind=Kind.TIMESTAMP), self.driving_key
        source = DataType(kind=Kind.STRING, length=settings.record_source_length)
        identity = (None, DataType(kind=Kind.STRING, length=256), DataType(kind=Kind.INTEGER))
        columns: list[_Column] = [(self.hash_key, None, table.stores_hash_key)]
        columns += [(k.name, k.type, table.business_keys == "stored") for k in self.business_keys]
        if driving:
            columns.append((driving.name, driving.type, True))
        columns += [(target.name, target.type, target.stored) for target in self.targets]
        if table.deletes == "flag":
            columns.append((IS_DELETED, DataType(kind=Kind.BOOLEAN), True))
        columns.append((self.record_source, source, True))
        columns += [(n, moment, True) for n in (self.timestamp, self.valid_from, self.valid_to)]
        if table.identity_map:
            columns += [(n, t, True) for n, t in zip(IDENTITY_COLUMNS, identity, strict=True)]
        return columns
