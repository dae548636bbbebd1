"""The raw Data Vault: hubs, links, satellites and reference tables."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from vaultflow.core.model.base import Description, ForAll, Form, Share, Value
from vaultflow.core.model.feeds import Conflicts
from vaultflow.core.model.tables import ModelTable, Writes
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.vault.settings import OrphanPolicy


class Key(Value):
    """A column of a business key."""

    form = Form(short="fields")

    name: str
    """The name of the column."""
    type: DataType = DataType()
    """The type that it is hashed and stored as. Default: its field's."""
    composite: bool = False
    """Whether this one column is made of several fields."""
    fields: Annotated[dict[str, tuple[str, ...]], ForAll()] = {}
    """The fields that fill it, for all feeds or by feed. Default: the field of its own name."""
    description: Description = ""
    """What the column means."""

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
    """The name of the column."""
    type: DataType = DataType()
    """The type that it is stored as. Default: its field's."""
    field: str | None = None
    """The field that fills it. Default: the field of its own name."""
    tracked: bool = True
    """Whether a change of it alone stores a new row."""
    description: Description = ""
    """What the column means."""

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
    ownership: Ownership = Ownership.MANAGED
    """vaultflow loads a `managed` table, and only reads an `external` one. A `custom` table has Hop
    pipelines of its own, and needs a `replacement`."""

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

    hash_key: str
    """The column of its hash key."""
    keys: tuple[Key, ...]
    """The columns of its business key, in the order in which they are hashed."""
    feeds: tuple[str, ...] = ()
    """The feeds that deliver its keys. The first that delivers a key gives its record source."""
    record_source_column: str | None = None
    """The record source column of the hub and its satellites. Default: the model's."""
    allow_inferred: bool = True
    """Whether the policy `infer` may add rows."""

    def _column_entries(self) -> Iterator[tuple[str, str]]:
        return ((key.name, key.description) for key in self.keys)

    @property
    def business_key(self) -> tuple[str, ...]:
        return tuple(key.name for key in self.keys)

    @property
    def feed_names(self) -> tuple[str, ...]:
        return self.feeds


class LinkFeed(Value):
    """A feed of a link, and where it has the values."""

    form = Form(short="feed")

    feed: str
    """The name of the feed."""
    keys: dict[str, dict[str, tuple[str, ...]]] = {}
    """The fields that hold each key, by hub and then by key. Default: the field of the key's
    name."""
    attributes: dict[str, dict[str, str]] = {}
    """The field that holds each attribute, by satellite of the link and then by attribute."""


class Link(VaultTable):
    kind: ClassVar[str] = "link"
    form = Form(usual={"hash_key": (_hash_key, "`x_hk` for `lnk_x`")})

    hash_key: str
    """The column of its hash key."""
    hubs: tuple[str, ...]
    """The hubs that it joins, in the order in which they are hashed. For a second role of one hub,
    name a `linked` table."""
    dependent_keys: tuple[Attribute, ...] = ()
    """Further parts of its key, such as a line number."""
    feeds: tuple[LinkFeed, ...] = ()
    """The feeds that deliver its rows."""
    record_source_column: str | None = None
    """The column that says where a row came from. Default: the model's."""
    orphan_policy: OrphanPolicy | None = None
    """What it does with a key that has a NULL part or is not in its hub. Default: the model's."""

    @property
    def feed_names(self) -> tuple[str, ...]:
        return tuple(mapping.feed for mapping in self.feeds)

    def _column_entries(self) -> Iterator[tuple[str, str]]:
        return ((key.name, key.description) for key in self.dependent_keys)

    def mapping(self, feed: str) -> LinkFeed | None:
        return next((mapping for mapping in self.feeds if mapping.feed == feed), None)


class StatusTracking(Value):
    form = Form(short="table_name")

    table_name: str
    """The name of the status table in the database."""
    column: str = "record_status"
    """The column that holds the status."""
    active: str = "ACTIVE"
    """The status of a key that the source has."""
    deleted: str = "DELETED"
    """The status of a key that the source has deleted."""
    rows: Literal["changes", "all"] = "changes"
    """`changes` stores a row when a key's status changes, and `all` one for each key of each
    snapshot."""


class Satellite(VaultTable):
    kind: ClassVar[str] = "satellite"

    parent: str
    """The hub or link that it describes."""
    feed: str = ""
    """The feed that delivers its rows."""
    attributes: tuple[Attribute, ...] = ALL_FIELDS
    """The columns whose history it keeps. `*` is all fields of the feed but its keys, and `[]` is
    none."""
    parent_key_fields: tuple[str, ...] = ()
    """The fields that hold the hub's keys. Default: those of the keys' names."""
    driving_key: Attribute | None = None
    """The column that makes the satellite multi-active. Each value of it has a history of its
    own."""
    stores_record_source: bool = True
    """Whether it has a record source column."""
    status: StatusTracking | None = None
    """A table that says which keys are deleted, by the feed's `operation` or from its snapshots."""
    orphan_policy: OrphanPolicy | None = None
    """What it does with a key that has a NULL part or is not in its parent. Default: the
    model's."""
    conflicts: Conflicts | None = None
    """What it does with different rows for one key that nothing orders. Default: its feed's."""
    max_deleted_share: Share | None = None
    """The share of its keys that one delivery may mark deleted. Default: its feed's."""

    def _column_entries(self) -> Iterator[tuple[str, str]]:
        entries = filter(None, (*self.attributes, self.driving_key))
        return ((entry.name, entry.description) for entry in entries)

    @property
    def compared_columns(self) -> set[str]:
        return {attribute.name.lower() for attribute in self.attributes}

    @property
    def feed_names(self) -> tuple[str, ...]:
        return (self.feed,) if self.feed else ()

    @property
    def status_table(self) -> "Satellite | None":
        """As other models read it: a satellite whose one attribute is the status."""
        if not (status := self.status):
            return None
        return self.but(
            name=status.table_name,
            table_name=status.table_name,
            ownership=Ownership.EXTERNAL,
            attributes=(Attribute(name=status.column, type=DataType(kind=Kind.STRING)),),
            status=None,
        )


IS_ACTIVE = Attribute(name="is_active", type=DataType(kind=Kind.BOOLEAN))


class Effectivity(Satellite):
    """Says from when each pair of a link holds, and from when it does not."""

    kind: ClassVar[str] = "effectivity"

    link: str
    """The link whose pairs it follows."""
    driving: tuple[str, ...] = ()
    """The hubs whose keys have one pair at a time, so that a new pair ends the old one."""

    # To its readers it is a satellite of the link, of which a model has no more to say.
    parent: str = Field(default="", exclude=True)
    attributes: tuple[Attribute, ...] = Field(default=(IS_ACTIVE,), exclude=True)
    parent_key_fields: tuple[str, ...] = Field(default=(), exclude=True)
    driving_key: Attribute | None = Field(default=None, exclude=True)
    stores_record_source: bool = Field(default=False, exclude=True)
    status: StatusTracking | None = Field(default=None, exclude=True)
    orphan_policy: OrphanPolicy | None = Field(default=None, exclude=True)


class Reference(VaultTable):
    kind: ClassVar[str] = "reference table"

    keys: tuple[Key, ...]
    """The columns that identify a row."""
    attributes: tuple[Attribute, ...] = ()
    """Its other columns."""
    feeds: tuple[str, ...] = ()
    """The feeds that deliver its rows."""
    load_mode: Literal["replace", "merge"] = "replace"
    """`replace` replaces all rows, and `merge` only those of the keys that are delivered."""
    conflicts: Conflicts | None = None
    """What it does with different rows for one key that nothing orders. Default: its feed's."""
    max_deleted_share: Share | None = None
    """The share of its rows that one delivery may delete. Default: its feed's."""

    def _column_entries(self) -> Iterator[tuple[str, str]]:
        yield from ((key.name, key.description) for key in self.keys)
        yield from ((attribute.name, attribute.description) for attribute in self.attributes)

    @property
    def writes(self) -> Writes:
        return Writes.REPLACE if self.load_mode == "replace" else Writes.MERGE

    @property
    def business_key(self) -> tuple[str, ...]:
        return tuple(key.name for key in self.keys)

    @property
    def feed_names(self) -> tuple[str, ...]:
        return self.feeds


class LinkedTable(VaultTable):
    """Another name for a table of this model, such as a hub's role, or for one of another file."""

    kind: ClassVar[str] = "linked table"

    target: str
    """The name of the table that it stands for."""
    target_kind: str = Hub.kind
    """The kind of that table, which is `hub`, `link`, `satellite` or `reference table`."""
    model: str | None = None
    """The model file that has the table which it stands for. Default: this file."""
    hash_key: str | None = None
    """The column that holds its hash key in links."""
