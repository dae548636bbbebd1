"""The raw Data Vault: hubs, links, satellites and reference tables."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal

from vaultflow.core.model.base import (
    ForAll,
    Form,
    Share,
    Value,
)
from vaultflow.core.model.feeds import Conflicts
from vaultflow.core.model.tables import ModelTable, Writes
from vaultflow.core.model.types import DataType
from vaultflow.core.model.vault.settings import OrphanPolicy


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
    def compared_columns(self) -> set[str]:
        return {attribute.name.lower() for attribute in self.attributes}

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
