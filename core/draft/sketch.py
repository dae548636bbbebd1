"""A draft while it is made: its tables so far, why each is there, and what to review."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from vaultflow.core.draft import words
from vaultflow.core.draft.entities import Entities, Entity, stem, table_stem
from vaultflow.core.draft.queries import Spelling
from vaultflow.core.draft.stages import STAGE_COLUMNS
from vaultflow.core.model.base import Location, Value
from vaultflow.core.model.business.tables import Scd2
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.sql.names import Names


class Decision(Value):
    origin: str
    became: str
    why: str


def natural_key(hub: dv.Hub) -> str:
    """A role has one field, so the hash key stands for a composite key, and for a secret one."""
    is_plain = len(hub.keys) == 1 and not words.is_secret(hub.keys[0].name)
    return hub.keys[0].name if is_plain else hub.hash_key


def key_column(role: str, hub: dv.Hub) -> str:
    """ROLE_key, unless the hub has a column of that name."""
    taken = Names([hub.hash_key, *(key.name for key in hub.keys)])
    return taken.new(f"{role}_key", f"{role}_dim_key")


@dataclass
class Sketch:
    sql: Spelling
    entities: Entities
    # With the reason why each is one.
    events: dict[Entity, str]
    at: Location
    settings: dm.DimensionalSettings
    tables: list[ModelTable] = field(default_factory=list)
    # By the name of their hub.
    dimensions: dict[str, dm.Dimension] = field(default_factory=dict)
    histories: dict[str, Scd2] = field(default_factory=dict)
    decisions: list[Decision] = field(default_factory=list)
    to_review: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        raw = (*self.sql.vault.tables, *self.sql.vault.status_tables)
        self._names = Names(table.name for table in raw)
        self._table_names = Names(table.table_name for table in raw)

    def is_event(self, hub: dv.Hub) -> bool:
        return self.entities.of(hub) in self.events

    def named(self, name: str, table_name: str) -> dict[str, Any]:
        """The keys that every table has."""
        names = {"name": self._names.new(name), "table_name": self._table_names.new(table_name)}
        return {**names, "at": self.at}

    def named_after(
        self, origin: dv.VaultTable, prefix: str, table_prefix: str, suffix: str = ""
    ) -> dict[str, Any]:
        return self.named(
            prefix + stem(origin) + suffix, table_prefix + table_stem(origin) + suffix
        )

    def mirroring(self, entity: Entity) -> dict[str, Any]:
        """The vault keeps everything, so a load delivers all rows. It may lose as its feeds may."""
        names = (name for table in (entity.table, *entity.satellites) for name in table.feed_names)
        feeds = list(filter(None, map(self.sql.vault.feeds.get, names)))
        shares = [own.max_deleted_share for own in feeds]
        shares += [own.max_deleted_share for own in entity.satellites]
        return {
            "write_mode": "replace",
            "allow_empty": any(feed.allow_empty for feed in feeds),
            "max_deleted_share": max(filter(None, shares), default=None),
        }

    def add(self, origin: object, table: ModelTable, why: str) -> None:
        self.tables.append(table)
        self.decide(origin, str(table), why)

    def decide(self, origin: object, became: str, why: str) -> None:
        self.decisions.append(Decision(origin=str(origin), became=became, why=why))

    def leave_out(self, satellite: dv.Satellite, names: Iterable[str], why: str) -> None:
        if listed := ", ".join(names):
            self.to_review.append(f"Left out of {satellite}, since {why}: {listed}.")

    def columns_of(self, entity: Entity, satellite: dv.Satellite) -> dict[str, str]:
        """The satellite's attributes that describe it, by their names in the draft."""
        named = zip(self.column_names(entity), entity.described, strict=True)
        return {name: own.attribute.name for name, own in named if own.satellite is satellite}

    def column_names(self, entity: Entity) -> list[str]:
        """One for each attribute that describes it, in their order."""
        vault, own = self.sql.vault.settings, self.settings
        technical = [*STAGE_COLUMNS, vault.load_date_column, vault.record_source_column]
        technical += [own.version_column, own.from_column, own.to_column, own.current_column]
        technical += [own.load_date_column, entity.table.hash_key, f"{entity.name}_key"]
        names = Names([*technical, *(key.name for key in entity.keys)])
        return [
            names.new(attribute.name, f"{stem(satellite)}_{attribute.name}")
            for satellite, attribute in entity.described
        ]
