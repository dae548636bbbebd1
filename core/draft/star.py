"""What each table of a vault becomes in the draft, and why."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from vaultflow.core.draft.queries import Queries
from vaultflow.core.model.base import Location, Value
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.sources import SqlRows
from vaultflow.core.model.feeds import ParentKey, TableSource
from vaultflow.core.model.tables import ModelTable, model_stem
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault import tables as dv

_NUMERIC = (Kind.INTEGER, Kind.NUMBER, Kind.DECIMAL)
_PREFIXES = {dv.Hub: "hub_", dv.Satellite: "sat_", dv.Link: "lnk_"}


class Decision(Value):
    origin: str
    became: str
    why: str


class _Reference(NamedTuple):
    """The attributes of a satellite that hold a hub's keys."""

    hub: dv.Hub
    columns: tuple[str, ...]


def _stem(table: dv.VaultTable) -> str:
    return table.name.removeprefix(_PREFIXES[type(table)])


def _natural_key(hub: dv.Hub) -> str:
    """A role has one field, so the hash key stands for a composite key."""
    return hub.keys[0].name if len(hub.keys) == 1 else hub.hash_key


def _key_column(stem: str, hub: dv.Hub) -> str:
    """ENTITY_key, unless the hub has a column of that name."""
    name = f"{stem}_key"
    taken = {hub.hash_key.lower(), *(key.name.lower() for key in hub.keys)}
    return f"{stem}_dim_key" if name.lower() in taken else name


@dataclass
class _Source:
    """A fact's or bridge's query, as its parts are collected."""

    columns: dict[str, str] = field(default_factory=dict)
    joins: list[str] = field(default_factory=list)
    roles: list[dm.Role] = field(default_factory=list)
    degenerates: list[str] = field(default_factory=list)
    # The names that its other columns will have.
    reserved: set[str] = field(default_factory=set)

    def add(self, name: str, value: str) -> str:
        """Give a value a column, under a name that no other has."""
        while name.lower() in {*self.reserved, *map(str.lower, self.columns)}:
            name += "_2"
        self.columns[name] = value
        return name


class Draft:
    def __init__(self, sql: Queries, output: Path, *, bridges: bool) -> None:
        self.sql, self.vault, self.at = sql, sql.vault, Location(file=output)
        self.settings = dm.DimensionalSettings(target=self.vault.settings.target)
        self.tables: list[ModelTable] = []
        self.decisions: list[Decision] = []
        self.to_review: list[str] = []
        # By the name of their hub.
        self.dimensions: dict[str, dm.Dimension] = {}
        # Drafted last, since their rows depend on which dimensions the facts use.
        self.bridged: list[tuple[dv.Link, _Source]] = []
        self._hubs = [table for table in self.vault.tables if isinstance(table, dv.Hub)]
        self._draft(bridges=bridges)
        self.model = DimensionalModel(
            name=model_stem(output), at=self.at, settings=self.settings, tables=tuple(self.tables)
        )

    def _draft(self, *, bridges: bool) -> None:
        for hub in self._hubs:
            self._dimension(hub)
        for table in self.vault.tables:
            if isinstance(table, dv.Link) and (holder := self._holder(table)):
                why = f"it has every pair ever seen, and {holder.name} has the present one"
                self.decisions.append(Decision(origin=str(table), became="nothing", why=why))
            elif isinstance(table, dv.Link) and not any(
                map(self._is_fact, self._satellites(table))
            ):
                self._relationship(table, bridges=bridges)
            elif isinstance(table, dv.Satellite) and self.vault.parent(table)[1] is not self.vault:
                self.to_review.append(f"{table} is left out: its parent is in another model.")
            elif isinstance(table, dv.Satellite) and self._is_fact(table):
                self._fact(table)
            elif isinstance(table, dv.Satellite) and isinstance(
                self.vault.parent(table)[0], dv.Link
            ):
                self._leave_out(table, self._described(table), "it has no measure")
            elif isinstance(table, dv.Reference) or (
                isinstance(table, dv.LinkedTable) and table.model
            ):
                self.to_review.append(f"{table} is left out; add a dimension for it if needed.")
        for link, source in self.bridged:
            self._bridges(link, source)

    # Telling the vault's columns apart

    def _satellites(self, parent: dv.Hub | dv.Link) -> list[dv.Satellite]:
        satellites = (table for table in self.vault.tables if isinstance(table, dv.Satellite))
        return [satellite for satellite in satellites if self.vault.parent(satellite)[0] is parent]

    def _described(self, satellite: dv.Satellite) -> list[dv.Attribute]:
        """Its attributes, without the technical ones and the keys of its own parent."""
        settings, parent = self.vault.settings, self.vault.parent(satellite)[0]
        hubs = [parent] if isinstance(parent, dv.Hub) else [r.hub for r in self.vault.roles(parent)]
        names = ["load_date", "record_status", settings.load_date_column]
        names += [settings.record_source_column, settings.load_end_date_column or ""]
        names += [key.name for hub in hubs for key in hub.keys]
        return [
            attribute
            for attribute in satellite.attributes
            if (name := attribute.name.lower()) not in map(str.lower, names)
            and not name.endswith(("_hk", "_hash_key"))
            and "record_source" not in name
        ]

    def _references(self, satellite: dv.Satellite) -> list[_Reference]:
        """The hubs whose key is among its attributes: by its feed's foreign keys, or by name."""
        names = {a.source.lower(): a.name for a in self._described(satellite)}
        found = [
            _Reference(hub, (names[key.fields[0].lower()],))
            for key in self._foreign_keys(satellite)
            if len(key.fields) == 1
            and key.fields[0].lower() in names
            and (hub := self._hub_of(key))
        ]
        left = {name.lower() for name in names.values()} - {own.columns[0].lower() for own in found}
        # A role has one field, so a declared key of several stays with its link.
        left -= {name.lower() for key in self._foreign_keys(satellite) for name in key.fields[1:]}
        named = (_Reference(hub, tuple(key.name for key in hub.keys)) for hub in self._hubs)
        return found + [own for own in named if {name.lower() for name in own.columns} <= left]

    def _foreign_keys(self, satellite: dv.Satellite) -> tuple[ParentKey, ...]:
        feed = self.vault.feeds.get(satellite.feed)
        return feed.foreign_keys if feed else ()

    def _hub_of(self, key: ParentKey) -> dv.Hub | None:
        """The hub that is loaded from the very column that the key refers to."""
        for hub in (hub for hub in self._hubs if len(hub.keys) == 1):
            for feed in filter(None, map(self.vault.feeds.get, hub.feeds)):
                table = feed.source.table if isinstance(feed.source, TableSource) else feed.name
                fields = map(feed.field, hub.keys[0].fields_in(feed.name) or ())
                columns = tuple(f.column for f in fields if f)
                if table == key.parent and columns == key.parent_columns:
                    return hub
        return None

    def _holder(self, link: dv.Link) -> dv.Satellite | None:
        """The satellite that has, as an attribute, the foreign key that this link is made from."""
        feed = self.vault.feeds.get(link.feed_names[0]) if len(link.feeds) == 1 else None
        if not (feed and feed.primary_key) or self._satellites(link):
            return None
        fields = {name for part in self.vault.key_fields(link, feed.name) for name in part.names}
        key = set(feed.primary_key)
        for table in self.vault.tables:
            if isinstance(table, dv.Satellite) and table.feed == feed.name:
                pairs = [key | set(own.columns) for own in self._references(table)]
                if fields != key and fields in pairs:
                    return table
        return None

    def _key_names(self, satellite: dv.Satellite) -> set[str]:
        return {name.lower() for own in self._references(satellite) for name in own.columns}

    def _measures(self, satellite: dv.Satellite) -> list[dv.Attribute]:
        keys = self._key_names(satellite)
        keys |= {name.lower() for key in self._foreign_keys(satellite) for name in key.fields}
        described = self._described(satellite)
        return [a for a in described if a.type.kind in _NUMERIC and a.name.lower() not in keys]

    def _is_fact(self, satellite: dv.Satellite) -> bool:
        relates = isinstance(self.vault.parent(satellite)[0], dv.Link) or self._references(
            satellite
        )
        return bool(relates and self._measures(satellite))

    def _rest(self, satellite: dv.Satellite) -> list[dv.Attribute]:
        """What a fact made from it does not take."""
        taken = self._key_names(satellite) | {m.name.lower() for m in self._measures(satellite)}
        described = self._described(satellite)
        return [a for a in described if not self._is_fact(satellite) or a.name.lower() not in taken]

    # Drafting

    def _named(
        self, origin: dv.VaultTable, prefix: str, table_prefix: str, suffix: str = ""
    ) -> dict[str, Any]:
        own = _PREFIXES[type(origin)]
        physical = origin.table_name
        stem = physical.removeprefix(own) if physical.startswith(own) else _stem(origin)
        name, table_name = prefix + _stem(origin) + suffix, table_prefix + stem + suffix
        taken = {
            n.lower() for t in (*self.tables, *self.vault.tables) for n in (t.name, t.table_name)
        }
        while {name.lower(), table_name.lower()} & taken:
            name, table_name = f"{name}_2", f"{table_name}_2"
        return {"name": name, "table_name": table_name, "at": self.at}

    def _add(self, origin: dv.VaultTable, table: ModelTable, why: str) -> None:
        self.tables.append(table)
        self.decisions.append(Decision(origin=str(origin), became=str(table), why=why))

    def _leave_out(self, satellite: dv.Satellite, attributes: list[dv.Attribute], why: str) -> None:
        if names := ", ".join(attribute.name for attribute in attributes):
            self.to_review.append(f"Left out of {satellite}, since {why}: {names}.")

    def _dimension(self, hub: dv.Hub) -> None:
        sql, satellites, own = self.sql, self._satellites(hub), self.settings
        historised = bool(satellites or self.vault.settings.load_end_date_column)
        natural_key, surrogate = _natural_key(hub), _key_column(_stem(hub), hub)
        keys = dict.fromkeys([natural_key, *(key.name for key in hub.keys)])
        columns = {name: sql.column("h", name) for name in keys}
        technical = {own.version_column, own.from_column, own.to_column, own.current_column}
        technical |= {own.load_date_column, surrogate.lower()}
        policy = dm.Policy.VERSION if historised else dm.Policy.OVERWRITE
        attributes = [
            dm.DimensionAttribute(name=n, policy=policy) for n in keys if n != natural_key
        ]
        joins: dict[str, str] = {}
        for satellite in satellites:
            rest, alias = self._rest(satellite), f"s{len(joins) + 1}"
            if satellite.driving_key:
                self._leave_out(satellite, rest, "it has several rows for each member")
                continue
            again = [a for a in rest if a.name.lower() in map(str.lower, columns)]
            self._leave_out(satellite, again, "an earlier satellite has the same names")
            for attribute in (a for a in rest if a not in again):
                clashes = attribute.name.lower() in technical
                name = f"{_stem(hub)}_{attribute.name}" if clashes else attribute.name
                columns[name] = sql.column(alias, attribute.name)
                attributes.append(dm.DimensionAttribute(name=name, policy=dm.Policy.VERSION))
            if len(rest) > len(again):
                joins[alias] = sql.latest(satellite, alias, "h", "LEFT JOIN", counted=True)
        if not historised:
            columns[own.load_date_column] = sql.column("h", self.vault.settings.load_date_column)
        # Facts look versions up by the vault's load dates, so versions must start at those too,
        # and not when the star happens to be loaded.
        source = _Source(columns)
        effective = source.add("changed_at", sql.changed_at("h", joins)) if joins else None
        query = sql.select(
            source.columns, f"{sql.table(hub)} h", joins.values(), sql.is_real(hub, "h")
        )
        dimension = self.dimensions[hub.name] = dm.Dimension(
            **self._named(hub, "dim_", "d_"),
            source=SqlRows(sql=query),
            natural_keys=(natural_key,),
            attributes=tuple(attributes),
            scd="type2" if historised else "type1",
            effective_field=effective,
            surrogate="generated",
            surrogate_column=surrogate,
        )
        why = "type 2, since the hub has history" if historised else "type 1: it has no satellite"
        self._add(hub, dimension, why)

    def _parent_source(self, parent: dv.Hub | dv.Link, reserved: Iterable[str] = ()) -> _Source:
        """The roles that a hub or link, under the alias `p`, gives its facts."""
        sql, dependents = self.sql, parent.dependent_keys if isinstance(parent, dv.Link) else ()
        source = _Source(reserved={n.lower() for n in (*reserved, *(d.name for d in dependents))})
        if isinstance(parent, dv.Link):
            roles = self.vault.roles(parent)
        else:
            roles = [self.vault.role(parent.name, parent)]
        for number, (name, column, hub, owner) in enumerate(roles, 1):
            if owner is not self.vault:
                source.degenerates.append(column)
                source.columns[column] = sql.column("p", column)
                continue
            alias, key, stem = "p", _natural_key(hub), name.removeprefix("hub_")
            if isinstance(parent, dv.Link):
                # A special record is not found, and so gets the dimension's unknown key.
                alias = f"h{number}"
                pairs = f"{sql.column(alias, hub.hash_key)} = {sql.column('p', column)}"
                source.joins.append(sql.real_rows(hub, alias, [pairs]))
            given = source.add(key if name == hub.name else f"{stem}_{key}", sql.column(alias, key))
            dimension = self.dimensions[hub.name].name
            source.roles.append(
                dm.Role(dimension=dimension, column=_key_column(stem, hub), field=given)
            )
        for dependent in dependents:
            source.degenerates.append(dependent.name)
            source.columns[dependent.name] = sql.column("p", dependent.name)
        return source

    def _finished(self, parent: dv.Hub | dv.Link, source: _Source) -> dict[str, Any]:
        table, real = f"{self.sql.table(parent)} p", self.sql.is_real(parent, "p")
        query = self.sql.select(source.columns, table, source.joins, real)
        # The vault keeps everything, so each load delivers the whole table.
        return {"source": SqlRows(sql=query), "write_mode": "replace"}

    def _as_fact(self, parent: dv.Hub | dv.Link, source: _Source, dated_by: str) -> dict[str, Any]:
        load_date = self.vault.settings.load_date_column
        source.columns[load_date] = self.sql.column(dated_by, load_date)
        return self._finished(parent, source) | {
            "roles": tuple(source.roles),
            "degenerates": tuple(source.degenerates),
            "lookup_date_field": load_date,
        }

    def _fact(self, satellite: dv.Satellite) -> None:
        parent, sql = self.vault.parent(satellite)[0], self.sql
        source = self._parent_source(parent, (a.name for a in self._described(satellite)))
        measures = self._measures(satellite)
        source.joins.insert(0, sql.latest(satellite, "s", "p", "JOIN"))
        for hub, columns in self._references(satellite):
            column = _key_column(_stem(hub), hub)
            if column in (role.column for role in source.roles) or columns[0] != hub.keys[0].name:
                column = re.sub(r"(_id|_code|_no)?$", "_key", columns[0], count=1)
            if len(columns) == 1:
                given = columns[0]
                source.columns[given] = sql.column("s", given)
            else:
                given = self._find_hash_key(source, satellite, hub)
            dimension = self.dimensions[hub.name].name
            source.roles.append(dm.Role(dimension=dimension, column=column, field=given))
        if satellite.status:
            source.joins.append(sql.still_delivered(satellite, "st", "p"))
        if not source.roles:
            self.to_review.append(f"{satellite} is left out: its hubs are in other models.")
            return
        driving = [satellite.driving_key.name] if satellite.driving_key else []
        source.degenerates += driving
        source.columns |= {n: sql.column("s", n) for n in (*driving, *(m.name for m in measures))}
        grain = " and ".join([f"One row per row of {parent.name}", *driving])
        fact = dm.Fact(
            **self._named(satellite, "fact_", "f_"),
            **self._as_fact(parent, source, "s"),
            grain=f"{grain}, with its latest values",
            measures=tuple(measure.name for measure in measures),
        )
        relates = "describes a link" if isinstance(parent, dv.Link) else "names other hubs"
        self._add(satellite, fact, f"it has numbers and {relates}")
        self.to_review.append(
            f"Check the grain of {fact} ({fact.grain.lower()}), and that these add up: "
            f"{', '.join(fact.measures)}."
        )
        if isinstance(parent, dv.Link):
            self._leave_out(satellite, self._rest(satellite), "a fact holds only keys and measures")

    def _find_hash_key(self, source: _Source, satellite: dv.Satellite, hub: dv.Hub) -> str:
        """Join the hub whose composite key the satellite, called `s`, holds."""
        sql, alias = self.sql, f"r{len(source.roles) + 1}"
        held = {attribute.name.lower(): attribute for attribute in satellite.attributes}
        parts = [sql.same_part(key, alias, held[key.name.lower()], "s") for key in hub.keys]
        source.joins.append(sql.real_rows(hub, alias, parts))
        return source.add(hub.hash_key, sql.column(alias, hub.hash_key))

    def _bridges(self, link: dv.Link, source: _Source) -> None:
        """One bridge for each side that facts come from, if any of those sides has versions.

        A fact points to the version of its own time, so its side needs every version's key. The
        far side must have only the current one, or the join would repeat the fact.
        """
        sql, settings = self.sql, self.settings
        dimensions = {dimension.name: dimension for dimension in self.dimensions.values()}
        used = {role.dimension for t in self.tables if isinstance(t, dm.Fact) for role in t.roles}
        starts: list[dm.Role | None] = [role for role in source.roles if role.dimension in used]
        if not any(start and dimensions[start.dimension].is_versioned for start in starts):
            starts = [None]
        keys = tuple(dm.DimensionKey(dimension=r.dimension, column=r.column) for r in source.roles)
        for number, start in enumerate(starts):
            lookups = _Source(joins=list(source.joins))
            for side, role in enumerate(source.roles, 1):
                dimension, alias = dimensions[role.dimension], f"d{side}"
                natural_key = source.columns[role.field or ""]
                on = f"{sql.column(alias, dimension.natural_keys[0])} = {natural_key}"
                if dimension.is_versioned and role is not start:
                    on += f" AND {sql.column(alias, settings.current_column)}"
                lookups.joins.append(f"LEFT JOIN {sql.name(dimension.table_name)} {alias} ON {on}")
                key = sql.column(alias, dimension.surrogate_column or settings.key_column)
                lookups.columns[role.column] = f"COALESCE({key}, 0)"  # 0 is the unknown member.
            rows = self._finished(link, lookups)
            suffix = f"_from_{start.column.removesuffix('_key')}" if start and number else ""
            named = self._named(link, "bridge_", "bridge_", suffix)
            bridge = dm.Bridge(**named, **rows, keys=keys)
            why = "it joins two hubs, and has no measures"
            self._add(link, bridge, f"{why}; facts join it on {start.column}" if start else why)
            self.to_review.append(f"Give {bridge} a weight if measures are to be shared over it.")

    def _relationship(self, link: dv.Link, *, bridges: bool) -> None:
        source = self._parent_source(link)
        if not source.roles:
            self.to_review.append(f"{link} is left out: its hubs are in other models.")
        elif bridges and len(source.roles) == 2 and not source.degenerates:
            self.bridged.append((link, source))
        else:
            fact = dm.FactlessFact(
                **self._named(link, "factless_", "f_factless_"),
                **self._as_fact(link, source, "p"),
                grain=f"One row per row of {link.name}",
            )
            self._add(link, fact, "it relates hubs, and has no measures")
