"""The raw Data Vault: hubs, links, satellites and reference tables."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from vaultflow.core.model.base import ForAll, Form, Share, Value
from vaultflow.core.model.feeds import Conflicts
from vaultflow.core.model.tables import ModelTable, Writes
from vaultflow.core.model.types import DataType, Kind
from vaultflow.core.model.vault.settings import OrphanPolicy


class Key(Value):
    """A key column. `fields` gives, per feed, the fields that fill it; "" stands for any feed."""

    form = Form(short="fields")

    name: str
    type: DataType = DataType()
    """Default: its field's."""
    composite: bool = False
    """One column that is made of several fields."""
    fields: Annotated[dict[str, tuple[str, ...]], ForAll()] = {}
    """Default: the field of its own name."""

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
    type: DataType = DataType()
    """Default: its field's."""
    field: str | None = None
    """Default: the field of its own name."""
    tracked: bool = True
    """Whether a change of it alone stores a new row."""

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
    """An `external` table is only read."""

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
    """The business key, in hash order."""
    feeds: tuple[str, ...] = ()
    """The first that delivers a key wins."""
    record_source_column: str | None = None
    allow_inferred: bool = True
    """Whether the policy `infer` may add rows."""

    @property
    def business_key(self) -> tuple[str, ...]:
        return tuple(key.name for key in self.keys)

    @property
    def feed_names(self) -> tuple[str, ...]:
        return self.feeds


class LinkFeed(Value):
    """`keys` maps hub, then business key, to fields; `attributes` satellite, then attribute."""

    form = Form(short="feed")

    feed: str
    keys: dict[str, dict[str, tuple[str, ...]]] = {}
    """A hub's key that is not here is in the field of its own name."""
    attributes: dict[str, dict[str, str]] = {}


class Link(VaultTable):
    kind: ClassVar[str] = "link"
    form = Form(usual={"hash_key": (_hash_key, "`x_hk` for `lnk_x`")})

    hash_key: str
    hubs: tuple[str, ...]
    """In hash order. For a second role of one hub, name a `linked` table."""
    dependent_keys: tuple[Attribute, ...] = ()
    """Further parts of its key, such as a line number."""
    feeds: tuple[LinkFeed, ...] = ()
    record_source_column: str | None = None
    orphan_policy: OrphanPolicy | None = None
    """Default: the model's."""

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
    rows: Literal["changes", "all"] = "changes"
    """`all` stores a row for each key of each snapshot, as Hop does."""


class Satellite(VaultTable):
    kind: ClassVar[str] = "satellite"

    parent: str
    """A hub or a link."""
    feed: str = ""
    attributes: tuple[Attribute, ...] = ALL_FIELDS
    """`*` is all fields of the feed but its keys, and `[]` is none."""
    parent_key_fields: tuple[str, ...] = ()
    """The fields that hold the hub's keys. Default: those of the keys' names."""
    driving_key: Attribute | None = None
    """Makes it multi-active: each value has its own history."""
    stores_record_source: bool = True
    status: StatusTracking | None = None
    """A table of the keys that are deleted, by the feed's `operation` or from its snapshots."""
    orphan_policy: OrphanPolicy | None = None
    """Default: the model's."""
    conflicts: Conflicts | None = None
    """Default: its feed's."""
    max_deleted_share: Share | None = None
    """Default: its feed's."""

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
    attributes: tuple[Attribute, ...] = ()
    feeds: tuple[str, ...] = ()
    load_mode: Literal["replace", "merge"] = "replace"
    """`merge` replaces only the keys that are delivered."""
    conflicts: Conflicts | None = None
    """Default: its feed's."""
    max_deleted_share: Share | None = None
    """Default: its feed's."""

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
    """The real table's name."""
    target_kind: str = Hub.kind
    """`hub`, `link`, `satellite` or `reference table`."""
    model: str | None = None
    """The file that has it. Default: this one."""
    hash_key: str | None = None
    """Its column in links."""
