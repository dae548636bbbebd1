"""The raw Data Vault: hubs, links, satellites and reference tables."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import cached_property
from itertools import islice
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from vaultflow.core.model.base import (
    Finding,
    ForAll,
    Form,
    Late,
    Share,
    Value,
    VaultflowError,
    choices,
)
from vaultflow.core.model.feeds import Conflicts, Feed, Source
from vaultflow.core.model.tables import Layer, Model, ModelSettings, ModelTable, TableId, Writes
from vaultflow.core.model.types import BINARY, DataType, SqlType, text

Algorithm = Literal["md5", "sha1", "sha256", "sha512"]
DIGEST_BYTES: dict[Algorithm, int] = {"md5": 16, "sha1": 20, "sha256": 32, "sha512": 64}


class Hashing(Value):
    """The recipe of hash keys. It cannot change once a vault is loaded."""

    # Hop's defaults, below, would make one key of `ab` and `AB`.
    form = Form(
        usual={
            "algorithm": (lambda _: "sha256", "`sha256`"),
            "casing": (lambda _: "none", "`none`"),
        },
        stated=("algorithm", "casing"),
    )

    algorithm: Algorithm = "md5"
    # How a hash key is stored. `dashed` is Hop's STRING.
    encoding: Literal["hex", "dashed", "binary"] = "hex"
    # Applied to each key before it is hashed.
    casing: Literal["upper", "lower", "none"] = "upper"
    # Between the parts of a key.
    delimiter: str = "||"
    # Stands for a part that is NULL.
    null_placeholder: str = "^^"
    # Remove the blanks around each part.
    trim: bool = True
    # Put before the text that is hashed.
    prefix: str = ""
    # Put after it.
    suffix: str = ""
    # Hash a composite key as the one text that the hub stores, instead of part by part.
    composed: bool = False

    @property
    def key_type(self) -> SqlType:
        size = DIGEST_BYTES[self.algorithm]
        if self.encoding == "binary":
            return BINARY
        return text(2 * size if self.encoding == "hex" else 4 * size - 1)


class SpecialRecord(Value):
    """The unknown or the invalid row of every hub and link."""

    business_key: str = ""
    hash_key: Late
    link_hash_key: Late
    record_source: str


UNKNOWN = SpecialRecord(hash_key="0" * 32, link_hash_key="0" * 32, record_source="UNKNOWN")
INVALID = SpecialRecord(hash_key="F" * 32, link_hash_key="F" * 32, record_source="INVALID")


class OrphanPolicy(StrEnum):
    PASS = "pass"
    INFER = "infer"
    SENTINEL = "sentinel"
    QUARANTINE = "quarantine"
    FAIL = "fail"


class VaultSettings(ModelSettings):
    form = Form(stated=("hashing",))

    # Describes a vault that something else loads.
    read_only: bool = False
    hashing: Hashing = Hashing()
    # The row that a missing key points to. `null` for none.
    unknown: SpecialRecord | None = UNKNOWN
    # A second special row. `null` for none.
    invalid: SpecialRecord | None = INVALID
    load_date_column: str = "LOAD_DATE"
    # Give satellites an end date in this column.
    load_end_date_column: str | None = None
    record_source_column: str = "RECORD_SOURCE"
    record_source_length: int = 100
    # For a key that is NULL or not in its hub.
    orphan_policy: OrphanPolicy = OrphanPolicy.PASS
    # Logs the orphans of the policy `quarantine`.
    quarantine_table: str = "dv_orphan_quarantine"
    # Of the hub rows that the policy `infer` adds.
    inferred_record_source: str = "INFERRED"
    # Marks those rows.
    inferred_flag_column: str | None = None

    @property
    def special_records(self) -> tuple[SpecialRecord, ...]:
        return tuple(record for record in (self.unknown, self.invalid) if record)


class Key(Value):
    """A key column. `fields` gives, per feed, the fields that fill it; "" stands for any feed."""

    form = Form(short="fields")

    name: str
    # Default: its field's.
    type: DataType = DataType()
    # One column that is made of several fields.
    composite: bool = False
    # Default: the field of its own name.
    fields: Annotated[dict[str, tuple[str, ...]], ForAll()] = {}

    def fields_in(self, feed: str) -> tuple[str, ...] | None:
        if not self.fields:
            return (self.name,)
        return self.fields.get(feed) or self.fields.get("")

    @property
    def first_fields(self) -> tuple[str, ...]:
        return next(iter(self.fields.values()), (self.name,))

    def usual_fields(self, feed: str) -> tuple[str, ...]:
        """Where a link or satellite that does not map this key reads it."""
        return (self.fields_in(feed) or self.first_fields) if self.composite else (self.name,)


class Attribute(Value):
    form = Form(short="field")

    name: str
    # Default: its field's.
    type: DataType = DataType()
    # Default: the field of its own name.
    field: str | None = None
    # Whether a change of it alone stores a new row.
    tracked: bool = True

    @property
    def source(self) -> str:
        return self.field or self.name


# Stands for every field of a satellite's feed but its keys, until the feed is known.
ALL_FIELDS = (Attribute(name="*"),)


class Ownership(StrEnum):
    MANAGED = "managed"
    EXTERNAL = "external"
    CUSTOM = "custom"  # loaded by Hop pipelines of the user's own


class VaultTable(ModelTable):
    # An `external` table is only read.
    ownership: Ownership = Ownership.MANAGED

    @property
    def writes(self) -> Writes:
        return Writes.HISTORY

    @property
    def feed_names(self) -> tuple[str, ...]:
        return ()


def _hash_key(keys: Mapping[str, Any]) -> str:
    return f"{keys['name'].removeprefix('hub_').removeprefix('lnk_')}_hk"


class Hub(VaultTable):
    kind: ClassVar[str] = "hub"
    form = Form(usual={"hash_key": (_hash_key, "`x_hk` for `hub_x`")})

    # The column of its hash key.
    hash_key: str
    # The business key, in hash order.
    keys: tuple[Key, ...]
    # The first that delivers a key wins.
    feeds: tuple[str, ...] = ()
    record_source_column: str | None = None
    # Whether the policy `infer` may add rows.
    allow_inferred: bool = True

    @property
    def feed_names(self) -> tuple[str, ...]:
        return self.feeds


class LinkFeed(Value):
    """`keys` maps hub, then business key, to fields; `attributes` satellite, then attribute."""

    form = Form(short="feed")

    feed: str
    # A hub's key that is not here is in the field of its own name.
    keys: dict[str, dict[str, tuple[str, ...]]] = {}
    attributes: dict[str, dict[str, str]] = {}


_UNMAPPED = LinkFeed(feed="")


class Link(VaultTable):
    kind: ClassVar[str] = "link"
    form = Form(usual={"hash_key": (_hash_key, "`x_hk` for `lnk_x`")})

    hash_key: str
    # In hash order. For a second role of one hub, name a `linked` table.
    hubs: tuple[str, ...]
    # Further parts of its key, such as a line number.
    dependent_keys: tuple[Attribute, ...] = ()
    feeds: tuple[LinkFeed, ...] = ()
    record_source_column: str | None = None
    # Default: the model's.
    orphan_policy: OrphanPolicy | None = None

    @property
    def feed_names(self) -> tuple[str, ...]:
        return tuple(mapping.feed for mapping in self.feeds)

    def mapping(self, feed: str) -> LinkFeed | None:
        return next((mapping for mapping in self.feeds if mapping.feed == feed), None)


class StatusTracking(Value):
    form = Form(short="table_name")

    table_name: str
    column: str = "record_status"
    active: str = "ACTIVE"
    deleted: str = "DELETED"


class Satellite(VaultTable):
    kind: ClassVar[str] = "satellite"

    # A hub or a link.
    parent: str
    feed: str = ""
    # `*` is all fields of the feed but its keys, and `[]` is none.
    attributes: tuple[Attribute, ...] = ALL_FIELDS
    # The fields that hold the hub's keys. Default: those of the keys' names.
    parent_key_fields: tuple[str, ...] = ()
    # Makes it multi-active: each value has its own history.
    driving_key: Attribute | None = None
    stores_record_source: bool = True
    # A table that tracks which keys a full snapshot still holds.
    status: StatusTracking | None = None
    # Default: the model's.
    orphan_policy: OrphanPolicy | None = None
    # Default: its feed's.
    conflicts: Conflicts | None = None
    # Default: its feed's.
    max_deleted_share: Share | None = None

    @property
    def feed_names(self) -> tuple[str, ...]:
        return (self.feed,) if self.feed else ()


class Reference(VaultTable):
    kind: ClassVar[str] = "reference table"

    keys: tuple[Key, ...]
    attributes: tuple[Attribute, ...] = ()
    feeds: tuple[str, ...] = ()
    # `merge` replaces only the keys that are delivered.
    load_mode: Literal["replace", "merge"] = "replace"
    # Default: its feed's.
    conflicts: Conflicts | None = None
    # Default: its feed's.
    max_deleted_share: Share | None = None

    @property
    def writes(self) -> Writes:
        return Writes.REPLACE if self.load_mode == "replace" else Writes.MERGE

    @property
    def feed_names(self) -> tuple[str, ...]:
        return self.feeds


class LinkedTable(VaultTable):
    """Another name for a table of this model, such as a hub's role, or for one of another file."""

    kind: ClassVar[str] = "linked table"

    # The real table's name.
    target: str
    # `hub`, `link`, `satellite` or `reference table`.
    target_kind: str = Hub.kind
    # The file that has it. Default: this one.
    model: str | None = None
    # Its column in links.
    hash_key: str | None = None


class Role(NamedTuple):
    """A hub as a link uses it: under `name`, stored in `column`, and owned by `model`."""

    name: str
    column: str
    hub: Hub
    model: "VaultModel"


class KeyFields(NamedTuple):
    """The fields of one feed that hold a hub's keys, or with no role, a link's dependent keys."""

    role: Role | None
    keys: tuple[tuple[Key, tuple[str, ...]], ...]

    @property
    def names(self) -> list[str]:
        return [name for _, names in self.keys for name in names]


class VaultModel(Model):
    layer: ClassVar[Layer] = Layer.DATA_VAULT

    settings: VaultSettings = VaultSettings()
    tables: tuple[VaultTable, ...] = ()
    # The other files that linked tables name, by the path as they spell it.
    linked: dict[str, "VaultModel"] = Field(default_factory=dict, exclude=True)
    # Why a feed that a table names is not among `feeds`.
    feed_problems: dict[str, Finding] = Field(default_factory=dict, exclude=True)

    @property
    def read_only(self) -> bool:
        return self.settings.read_only

    @property
    def digests(self) -> set[str]:
        return {self.settings.hashing.algorithm}

    @cached_property
    def _by_name(self) -> dict[str, VaultTable]:
        return {table.name.lower(): table for table in reversed(self.tables)}

    def find(self, name: str) -> VaultTable | None:
        return self._by_name.get(name.lower())

    def resolve(self, name: str, user: ModelTable) -> tuple[VaultTable, "VaultModel"]:
        """The real table behind a name that `user` gives, and the model that owns it."""
        table, owner = self.find(name), self
        if isinstance(table, LinkedTable):
            user, name = table, table.target
            owner = self.linked[table.model] if table.model else self
            table = owner.find(name)
        if table is None or isinstance(table, LinkedTable):
            real = [other.name for other in owner.tables if not isinstance(other, LinkedTable)]
            problem = f"{user} refers to '{name}', which is not a table of {owner.path.name}"
            raise VaultflowError(problem, choices(name, real, "tables"), user.at)
        return table, owner

    def grain(self, satellite: Satellite) -> list[str]:
        """The parent's hash key, and any driving key."""
        driving = satellite.driving_key
        return [self.parent(satellite)[0].hash_key, *([driving.name] if driving else [])]

    def parent(self, satellite: Satellite) -> tuple[Hub | Link, "VaultModel"]:
        parent, owner = self.resolve(satellite.parent, satellite)
        if not isinstance(parent, Hub | Link):
            problem = f"{satellite} has {parent} as its parent"
            raise VaultflowError(problem, "Name a hub or a link.", satellite.at)
        return parent, owner

    def role(self, name: str, user: ModelTable) -> Role:
        hub, owner = self.resolve(name, user)
        if not isinstance(hub, Hub):
            raise VaultflowError(f"{user} uses {hub} as a hub", "Name a hub.", user.at)
        alias, column = self.find(name), hub.hash_key
        if isinstance(alias, LinkedTable):
            renamed = alias.name.lower() != hub.name.lower()
            column = alias.hash_key or (
                f"{alias.name.removeprefix('hub_')}_hk" if renamed else column
            )
        return Role(name, column, hub, owner)

    def roles(self, link: Link) -> list[Role]:
        return [self.role(name, link) for name in link.hubs]

    def key_fields(self, table: Hub | Link | Satellite, feed: str) -> list[KeyFields]:
        """Where a feed holds the keys that the table's hash key is made of, in hash order."""
        if isinstance(table, Hub):
            keys = tuple((key, key.fields_in(feed) or ()) for key in table.keys)
            return [KeyFields(Role(table.name, table.hash_key, table, self), keys)]
        if isinstance(table, Link):
            return self._link_key_fields(table, feed)
        parent, owner = self.parent(table)
        if isinstance(parent, Link):
            return owner._link_key_fields(parent, feed)
        usual = [key.usual_fields(feed) for key in parent.keys]
        listed = iter(table.parent_key_fields or [name for names in usual for name in names])
        fields = [tuple(islice(listed, len(names))) for names in usual]
        role = Role(table.parent, parent.hash_key, parent, owner)
        return [KeyFields(role, tuple(zip(parent.keys, fields, strict=True)))]

    def _link_key_fields(self, link: Link, feed: str) -> list[KeyFields]:
        by_hub = {hub.lower(): keys for hub, keys in (link.mapping(feed) or _UNMAPPED).keys.items()}
        groups = []
        for role in self.roles(link):
            mapped = {
                key.lower(): names for key, names in by_hub.get(role.name.lower(), {}).items()
            }
            keys = [(k, mapped.get(k.name.lower()) or k.usual_fields(feed)) for k in role.hub.keys]
            groups.append(KeyFields(role, tuple(keys)))
        dependent = tuple((Key(name=d.name, type=d.type), (d.source,)) for d in link.dependent_keys)
        return groups + [KeyFields(None, dependent)] * bool(dependent)

    def feed(self, name: str) -> Feed:
        if problem := self.feed_problems.get(name):
            raise VaultflowError(problem.problem, problem.remedy, problem.at)
        return self.feeds[name]

    def fields_read(self, table: VaultTable, feed: Feed) -> tuple[str, ...]:
        """Every field of the feed that the table's load reads."""
        names: list[str | None] = []
        if isinstance(table, Reference):
            names += [(key.fields_in(feed.name) or (key.name,))[0] for key in table.keys]
        elif isinstance(table, Hub | Link | Satellite):
            names += [name for group in self.key_fields(table, feed.name) for name in group.names]
            names.append(feed.timestamp)
        if isinstance(table, Satellite) and table.driving_key:
            names.append(table.driving_key.source)
        if isinstance(table, Satellite | Reference):
            names += [*(attribute.source for attribute in table.attributes), feed.order_by]
        if not isinstance(table, Satellite) or table.stores_record_source:
            names.append(feed.record_source_field)
        return tuple({name.lower(): name for name in names if name}.values())

    def only_refers_to(self, hub: Hub, feed: str) -> bool:
        """Whether the feed's rows are about something else, as orders are for a hub of coupons.

        Such a row may well have no key for the hub.
        """
        children = [t for t in self.tables if t is not hub and feed in t.feed_names]
        links = [t for t in children if isinstance(t, Link)]
        satellites = [t for t in children if isinstance(t, Satellite)]
        is_linked = any(role.hub is hub for link in links for role in self.roles(link))
        return is_linked and not any(self.parent(t)[0] is hub for t in satellites)

    def record_source_column(self, table: VaultTable) -> str:
        named = self.parent(table)[0] if isinstance(table, Satellite) else table
        if isinstance(named, Hub) or (isinstance(named, Link) and named is table):
            return named.record_source_column or self.settings.record_source_column
        return self.settings.record_source_column

    def orphan_policy(self, table: Link | Satellite) -> OrphanPolicy:
        if isinstance(table, Satellite) and isinstance(self.parent(table)[0], Link):
            return OrphanPolicy.PASS
        return table.orphan_policy or self.settings.orphan_policy

    def owns(self, table: ModelTable) -> bool:
        return (
            isinstance(table, VaultTable)
            and not isinstance(table, LinkedTable)
            and table.ownership is not Ownership.EXTERNAL
            and not self.read_only
        )

    def stored_as(self, table: ModelTable) -> Iterator[tuple[str | None, str]]:
        """An external table counts too: something else keeps its history there."""
        if not isinstance(table, LinkedTable):
            yield self.settings.schema_name, table.table_name
        if isinstance(table, Satellite) and table.status:
            yield self.settings.schema_name, table.status.table_name

    def sources(self, table: ModelTable) -> Iterator[Source]:
        assert isinstance(table, VaultTable)
        return (self.feeds[name].source for name in table.feed_names if name in self.feeds)

    def reads(self, table: ModelTable) -> Iterator[TableId]:
        if isinstance(table, Link):
            yield from (role.model.id_of(role.hub) for role in self.roles(table))
        elif isinstance(table, Satellite):
            parent, owner = self.parent(table)
            yield owner.id_of(parent)
