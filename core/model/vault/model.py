"""A raw vault's model file, and how its tables' names and keys resolve."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import ClassVar, NamedTuple

from pydantic import Field

from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.feeds import Feed, Source
from vaultflow.core.model.graph import refs_within
from vaultflow.core.model.tables import Layer, Model, ModelTable, TableId
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.model.vault.settings import OrphanPolicy, VaultSettings


class Role(NamedTuple):
    """A hub as a link uses it: under `name`, stored in `column`, and owned by `model`."""

    name: str
    column: str
    hub: dv.Hub
    model: "VaultModel"


class KeyFields(NamedTuple):
    """The fields of one feed that hold a hub's keys, or with no role, a link's dependent keys."""

    role: Role | None
    keys: tuple[tuple[dv.Key, tuple[str, ...]], ...]

    @property
    def names(self) -> list[str]:
        return [name for _, names in self.keys for name in names]


class VaultModel(Model):
    layer: ClassVar[Layer] = Layer.DATA_VAULT

    settings: VaultSettings = VaultSettings()
    tables: tuple[dv.VaultTable, ...] = ()
    linked: dict[str, "VaultModel"] = Field(default_factory=dict, exclude=True)
    """The other files that linked tables name, by the path as they spell it."""

    @property
    def read_only(self) -> bool:
        return self.settings.read_only

    @property
    def digests(self) -> set[str]:
        return {self.settings.hashing.algorithm}

    @cached_property
    def _by_name(self) -> dict[str, dv.VaultTable]:
        tables = (*self.tables, *self.status_tables)
        return {table.name.lower(): table for table in reversed(tables)}

    @property
    def status_tables(self) -> list[dv.Satellite]:
        satellites = (table for table in self.tables if isinstance(table, dv.Satellite))
        return list(filter(None, (satellite.status_table for satellite in satellites)))

    def repeats_statuses(self, satellite: dv.Satellite) -> bool:
        """Whether its status table gets a row for each key of each snapshot."""
        status, feed = satellite.status, self.feeds.get(satellite.feed)
        return status is not None and status.rows == "all" and not (feed and feed.operation)

    def effectivities(self, link: dv.Link) -> list[dv.Effectivity]:
        found = (table for table in self.tables if isinstance(table, dv.Effectivity))
        return [table for table in found if self.parent(table)[0].table_name == link.table_name]

    def find(self, name: str) -> dv.VaultTable | None:
        return self._by_name.get(name.lower())

    def resolve(self, name: str, user: ModelTable) -> tuple[dv.VaultTable, "VaultModel"]:
        """The real table behind a name that `user` gives, and the model that owns it."""
        table, owner = self.find(name), self
        if isinstance(table, dv.LinkedTable):
            user, name = table, table.target
            owner = self.linked[table.model] if table.model else self
            table = owner.find(name)
        if table is None or isinstance(table, dv.LinkedTable):
            real = [other.name for other in owner.tables if not isinstance(other, dv.LinkedTable)]
            problem = f"{user} refers to '{name}', which is not a table of {owner.path.name}"
            raise VaultflowError(problem, choices(name, real, "tables"), user.at)
        return table, owner

    def grain(self, satellite: dv.Satellite) -> list[str]:
        """The parent's hash key, and any driving key."""
        driving = satellite.driving_key
        return [self.parent(satellite)[0].hash_key, *([driving.name] if driving else [])]

    def parent(self, satellite: dv.Satellite) -> tuple[dv.Hub | dv.Link, "VaultModel"]:
        parent, owner = self.resolve(satellite.parent, satellite)
        if not isinstance(parent, dv.Hub | dv.Link):
            problem = f"{satellite} has {parent} as its parent"
            raise VaultflowError(problem, "Name a hub or a link.", satellite.at)
        return parent, owner

    def role(self, name: str, user: ModelTable) -> Role:
        hub, owner = self.resolve(name, user)
        if not isinstance(hub, dv.Hub):
            raise VaultflowError(f"{user} uses {hub} as a hub", "Name a hub.", user.at)
        alias, column = self.find(name), hub.hash_key
        if isinstance(alias, dv.LinkedTable):
            if alias.name.lower() != hub.name.lower():
                column = f"{alias.name.removeprefix('hub_')}_hk"
            column = alias.hash_key or column
        return Role(name, column, hub, owner)

    def roles(self, link: dv.Link) -> list[Role]:
        return [self.role(name, link) for name in link.hubs]

    def key_fields(self, table: dv.Hub | dv.Link | dv.Satellite, feed: str) -> list[KeyFields]:
        """Where a feed holds the keys that the table's hash key is made of, in hash order."""
        if isinstance(table, dv.Hub):
            keys = tuple((key, key.fields_in(feed) or ()) for key in table.keys)
            return [KeyFields(Role(table.name, table.hash_key, table, self), keys)]
        if isinstance(table, dv.Link):
            return self._link_key_fields(table, feed)
        parent, owner = self.parent(table)
        if isinstance(parent, dv.Link):
            return owner._link_key_fields(parent, feed)
        usual = [key.usual_fields(feed) for key in parent.keys]
        listed = iter(table.parent_key_fields or [name for names in usual for name in names])
        fields = [tuple(islice(listed, len(names))) for names in usual]
        role = Role(table.parent, parent.hash_key, parent, owner)
        return [KeyFields(role, tuple(zip(parent.keys, fields, strict=True)))]

    def _link_key_fields(self, link: dv.Link, feed: str) -> list[KeyFields]:
        mapping = link.mapping(feed) or dv.LinkFeed(feed=feed)
        by_hub = {hub.lower(): keys for hub, keys in mapping.keys.items()}
        groups = []
        for role in self.roles(link):
            mapped = {
                key.lower(): names for key, names in by_hub.get(role.name.lower(), {}).items()
            }
            keys = [(k, mapped.get(k.name.lower()) or k.usual_fields(feed)) for k in role.hub.keys]
            groups.append(KeyFields(role, tuple(keys)))
        dependent = tuple(
            (dv.Key(name=d.name, type=d.type), (d.source,)) for d in link.dependent_keys
        )
        return [*groups, KeyFields(None, dependent)] if dependent else groups

    def feed(self, name: str) -> Feed:
        if problem := self.feed_problems.get(name):
            raise VaultflowError(problem.problem, problem.remedy, problem.at)
        return self.feeds[name]

    def only_refers_to(self, hub: dv.Hub, feed: str) -> bool:
        """Whether the feed's rows are about something else, as orders are for a hub of coupons.

        Such a row may well have no key for the hub.
        """
        children = [t for t in self.tables if t is not hub and feed in t.feed_names]
        links = [t for t in children if isinstance(t, dv.Link)]
        satellites = [t for t in children if isinstance(t, dv.Satellite)]
        is_linked = any(role.hub is hub for link in links for role in self.roles(link))
        return is_linked and not any(self.parent(t)[0] is hub for t in satellites)

    def record_source_column(self, table: dv.VaultTable) -> str:
        named = self.parent(table)[0] if isinstance(table, dv.Satellite) else table
        if isinstance(named, dv.Hub) or (isinstance(named, dv.Link) and named is table):
            return named.record_source_column or self.settings.record_source_column
        return self.settings.record_source_column

    def has_primary_key(self, parent: dv.Hub | dv.Link) -> bool:
        """A foreign key needs one at its other end."""
        return self.owns(parent) and (self.settings.primary_keys or self.settings.foreign_keys)

    def orphan_policy(self, table: dv.Link | dv.Satellite) -> OrphanPolicy:
        if isinstance(table, dv.Satellite) and isinstance(self.parent(table)[0], dv.Link):
            return OrphanPolicy.PASS
        return table.orphan_policy or self.settings.orphan_policy

    @property
    def referred(self) -> Iterable[Model]:
        return self.linked.values()

    def real_table(self, table: ModelTable) -> tuple[ModelTable, Model]:
        return self.resolve(table.name, table)

    def owns(self, table: ModelTable) -> bool:
        return (
            isinstance(table, dv.VaultTable)
            and not isinstance(table, dv.LinkedTable)
            and table.ownership is not dv.Ownership.EXTERNAL
            and not self.read_only
        )

    def stored_as(self, table: ModelTable) -> Iterator[tuple[str | None, str]]:
        """An external table counts too: something else keeps its history there."""
        if not isinstance(table, dv.LinkedTable):
            yield self.settings.schema_name, table.table_name
        if isinstance(table, dv.Satellite) and table.status:
            yield self.settings.schema_name, table.status.table_name

    def feeds_of(self, table: ModelTable) -> Iterator[Feed]:
        assert isinstance(table, dv.VaultTable)
        return (self.feeds[name] for name in table.feed_names if name in self.feeds)

    def sources(self, table: ModelTable) -> Iterator[Source]:
        return (feed.source for feed in self.feeds_of(table))

    def reads(self, table: ModelTable) -> Iterator[TableId]:
        yield from refs_within(self, table)
        if isinstance(table, dv.Link):
            yield from (role.model.id_of(role.hub) for role in self.roles(table))
        elif isinstance(table, dv.Satellite):
            parent, owner = self.parent(table)
            yield owner.id_of(parent)
