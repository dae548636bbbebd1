"""What each table of a vault becomes in the draft, and why."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from vaultflow.core.draft.queries import Queries
from vaultflow.core.model.base import Location, Value
from vaultflow.core.model.dimensional import (
    Bridge,
    Dimension,
    DimensionalModel,
    DimensionalSettings,
    DimensionAttribute,
    DimensionKey,
    Fact,
    FactlessFact,
    Policy,
    Role,
)
from vaultflow.core.model.dimensional_sources import SqlRows
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault import (
    Attribute,
    Hub,
    Link,
    LinkedTable,
    Reference,
    Satellite,
    VaultModel,
    VaultTable,
)

_NUMERIC = (Kind.INTEGER, Kind.NUMBER, Kind.DECIMAL)
_PREFIXES = {Hub: "hub_", Satellite: "sat_", Link: "lnk_"}


class Decision(Value):
    origin: str
    became: str
    why: str


class Draft(NamedTuple):
    model: DimensionalModel
    decisions: list[Decision]
    to_review: list[str]


def draft_star(vault: VaultModel, output: Path, name_case: str | None, *, bridges: bool) -> Draft:
    settings = DimensionalSettings(target=vault.settings.target)
    drafter = _Drafter(vault, Queries(vault, name_case), settings, Location(file=output))
    drafter.draft(bridges=bridges)
    model = DimensionalModel(
        name=output.stem, at=drafter.at, settings=settings, tables=tuple(drafter.tables)
    )
    return Draft(model, drafter.decisions, drafter.to_review)


def _stem(table: VaultTable) -> str:
    return table.name.removeprefix(_PREFIXES[type(table)])


@dataclass
class _Source:
    """A fact's or bridge's query, as its parts are collected."""

    columns: dict[str, str] = field(default_factory=dict)
    joins: list[str] = field(default_factory=list)
    roles: list[Role] = field(default_factory=list)
    degenerates: list[str] = field(default_factory=list)


@dataclass
class _Drafter:
    vault: VaultModel
    sql: Queries
    settings: DimensionalSettings
    at: Location
    tables: list[ModelTable] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    to_review: list[str] = field(default_factory=list)
    dimensions: dict[str, Dimension] = field(default_factory=dict)

    def draft(self, *, bridges: bool) -> None:
        for hub in self._hubs:
            self._dimension(hub)
        for table in self.vault.tables:
            if isinstance(table, Link) and not any(map(self._is_fact, self._satellites(table))):
                self._relationship(table, bridges=bridges)
            elif isinstance(table, Satellite) and self.vault.parent(table)[1] is not self.vault:
                self.to_review.append(f"{table} is left out: its parent is in another model.")
            elif isinstance(table, Satellite) and self._is_fact(table):
                self._fact(table)
            elif isinstance(table, Satellite) and isinstance(self.vault.parent(table)[0], Link):
                self._leave_out(table, self._described(table), "it has no measure")
            elif isinstance(table, Reference) or (isinstance(table, LinkedTable) and table.model):
                self.to_review.append(f"{table} is left out; add a dimension for it if needed.")

    # Telling the vault's columns apart

    @property
    def _hubs(self) -> list[Hub]:
        return [table for table in self.vault.tables if isinstance(table, Hub)]

    def _satellites(self, parent: Hub | Link) -> list[Satellite]:
        satellites = (table for table in self.vault.tables if isinstance(table, Satellite))
        return [satellite for satellite in satellites if self.vault.parent(satellite)[0] is parent]

    def _described(self, satellite: Satellite) -> list[Attribute]:
        """Its attributes, without the technical ones and the keys of its own parent."""
        settings, parent = self.vault.settings, self.vault.parent(satellite)[0]
        hubs = [parent] if isinstance(parent, Hub) else [r.hub for r in self.vault.roles(parent)]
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

    def _named_hubs(self, satellite: Satellite) -> list[Hub]:
        """The other hubs whose whole business key is among its attributes."""
        names = {attribute.name.lower() for attribute in self._described(satellite)}
        return [hub for hub in self._hubs if {key.name.lower() for key in hub.keys} <= names]

    def _key_names(self, satellite: Satellite) -> set[str]:
        return {key.name.lower() for hub in self._named_hubs(satellite) for key in hub.keys}

    def _measures(self, satellite: Satellite) -> list[Attribute]:
        keys, described = self._key_names(satellite), self._described(satellite)
        return [a for a in described if a.type.kind in _NUMERIC and a.name.lower() not in keys]

    def _is_fact(self, satellite: Satellite) -> bool:
        relates = isinstance(self.vault.parent(satellite)[0], Link) or self._named_hubs(satellite)
        return bool(relates and self._measures(satellite))

    def _rest(self, satellite: Satellite) -> list[Attribute]:
        """What a fact made from it does not take."""
        taken = self._key_names(satellite) | {m.name.lower() for m in self._measures(satellite)}
        described = self._described(satellite)
        return [a for a in described if not self._is_fact(satellite) or a.name.lower() not in taken]

    # Drafting

    def _named(self, origin: VaultTable, prefix: str, table_prefix: str) -> dict[str, Any]:
        own = _PREFIXES[type(origin)]
        physical = origin.table_name
        stem = physical.removeprefix(own) if physical.startswith(own) else _stem(origin)
        name, table_name = prefix + _stem(origin), table_prefix + stem
        taken = {
            n.lower() for t in (*self.tables, *self.vault.tables) for n in (t.name, t.table_name)
        }
        while {name.lower(), table_name.lower()} & taken:
            name, table_name = f"{name}_2", f"{table_name}_2"
        return {"name": name, "table_name": table_name, "at": self.at}

    def _add(self, origin: VaultTable, table: ModelTable, why: str) -> None:
        self.tables.append(table)
        self.decisions.append(Decision(origin=str(origin), became=str(table), why=why))

    def _leave_out(self, satellite: Satellite, attributes: list[Attribute], why: str) -> None:
        if names := ", ".join(attribute.name for attribute in attributes):
            self.to_review.append(f"Left out of {satellite}, since {why}: {names}.")

    def _dimension(self, hub: Hub) -> None:
        sql, satellites, own = self.sql, self._satellites(hub), self.settings
        historised = bool(satellites or self.vault.settings.load_end_date_column)
        hash_keyed = historised or len(hub.keys) > 1
        keys = [*([hub.hash_key] if hash_keyed else []), *(key.name for key in hub.keys)]
        columns = {name: sql.column("h", name) for name in keys}
        technical = {own.version_column, own.from_column, own.to_column, own.current_column}
        attributes: list[DimensionAttribute] = []
        joins: list[str] = []
        for satellite in satellites:
            rest, alias = self._rest(satellite), f"s{len(joins) + 1}"
            if satellite.driving_key:
                self._leave_out(satellite, rest, "it has several rows for each member")
                continue
            again = [a for a in rest if a.name.lower() in map(str.lower, columns)]
            self._leave_out(satellite, again, "an earlier satellite has the same names")
            for attribute in (a for a in rest if a not in again):
                clashes = attribute.name.lower() in {*technical, own.load_date_column}
                name = f"{_stem(hub)}_{attribute.name}" if clashes else attribute.name
                columns[name] = sql.column(alias, attribute.name)
                attributes.append(DimensionAttribute(name=name, policy=Policy.VERSION))
            joins += [sql.latest(satellite, alias, "h", "LEFT JOIN")] * (len(rest) > len(again))
        if not historised:
            columns[own.load_date_column] = sql.column("h", self.vault.settings.load_date_column)
        if len(hub.keys) > 1:
            self.to_review.append(f"{hub} has a composite key; Hop's own check refuses its roles.")
        query = sql.select(columns, f"{sql.table(hub)} h", joins, sql.is_real(hub, "h"))
        dimension = self.dimensions[hub.name] = Dimension(
            **self._named(hub, "dim_", "d_"),
            source=SqlRows(sql=query),
            natural_keys=tuple(key.name for key in hub.keys),
            attributes=tuple(attributes),
            scd="type2" if historised else "type1",
            surrogate="source" if hash_keyed else "none",
            surrogate_column=hub.hash_key if hash_keyed else None,
            surrogate_field=hub.hash_key if hash_keyed else None,
        )
        why = "type 2, since the hub has history" if historised else "type 1: it has no satellite"
        self._add(hub, dimension, why)

    def _parent_source(self, parent: Hub | Link) -> _Source:
        """The roles that a hub or link, under the alias `p`, gives its facts."""
        source, sql = _Source(), self.sql
        is_link = isinstance(parent, Link)
        roles = (
            self.vault.roles(parent)
            if isinstance(parent, Link)
            else [self.vault.role(parent.name, parent)]
        )
        for number, (name, column, hub, owner) in enumerate(roles, 1):
            field_name, value = column, sql.column("p", column)
            if owner is not self.vault:
                source.degenerates.append(column)
                source.columns[column] = value
                continue
            dimension = self.dimensions[hub.name]
            copied, stem = dimension.keyed_by == "source", name.removeprefix("hub_")
            if not copied:
                alias, key = f"h{number}", hub.keys[0].name
                field_name, value = (
                    key if name == hub.name else f"{stem}_{key}",
                    sql.column(alias, key),
                )
                pairs = f"{sql.column(alias, hub.hash_key)} = {sql.column('p', column)}"
                on = " AND ".join(filter(None, (pairs, sql.is_real(hub, alias))))
                source.joins.append(f"LEFT JOIN {sql.table(hub)} {alias} ON {on}")
            elif is_link and (unknown := self.vault.settings.unknown):
                is_known = sql.is_none_of(value, [unknown.hash_key])
                if is_known and self.vault.settings.hashing.encoding != "binary":
                    value = f"CASE WHEN {is_known} THEN {value} ELSE '?' END"  # The unknown member.
            source.columns[field_name] = value
            lookup = False if copied else None
            source.roles.append(
                Role(
                    dimension=dimension.name, column=f"{stem}_key", field=field_name, lookup=lookup
                )
            )
        for dependent in parent.dependent_keys if isinstance(parent, Link) else ():
            source.degenerates.append(dependent.name)
            source.columns[dependent.name] = sql.column("p", dependent.name)
        return source

    def _finished(self, parent: Hub | Link, source: _Source) -> dict[str, Any]:
        table, real = f"{self.sql.table(parent)} p", self.sql.is_real(parent, "p")
        query = self.sql.select(source.columns, table, source.joins, real)
        # The vault keeps everything, so each load delivers the whole table.
        return {"source": SqlRows(sql=query), "write_mode": "replace"}

    def _as_fact(self, parent: Hub | Link, source: _Source, dated_by: str) -> dict[str, Any]:
        load_date = self.vault.settings.load_date_column
        source.columns[load_date] = self.sql.column(dated_by, load_date)
        return self._finished(parent, source) | {
            "roles": tuple(source.roles),
            "degenerates": tuple(source.degenerates),
            "lookup_date_field": load_date,
        }

    def _fact(self, satellite: Satellite) -> None:
        parent, sql = self.vault.parent(satellite)[0], self.sql
        source, measures = self._parent_source(parent), self._measures(satellite)
        source.joins.insert(0, sql.latest(satellite, "s", "p", "JOIN"))
        for hub in self._named_hubs(satellite):
            source.columns |= {key.name: sql.column("s", key.name) for key in hub.keys}
            role = Role(dimension=self.dimensions[hub.name].name, column=f"{_stem(hub)}_key")
            source.roles.append(role.but(field=hub.keys[0].name))
        if not source.roles:
            self.to_review.append(f"{satellite} is left out: its hubs are in other models.")
            return
        driving = [satellite.driving_key.name] if satellite.driving_key else []
        source.degenerates += driving
        source.columns |= {n: sql.column("s", n) for n in (*driving, *(m.name for m in measures))}
        grain = " and ".join([f"One row per row of {parent.name}", *driving])
        fact = Fact(
            **self._named(satellite, "fact_", "f_"),
            **self._as_fact(parent, source, "s"),
            grain=f"{grain}, with its latest values",
            measures=tuple(measure.name for measure in measures),
        )
        relates = "describes a link" if isinstance(parent, Link) else "names other hubs"
        self._add(satellite, fact, f"it has numbers and {relates}")
        self.to_review.append(
            f"Check the grain of {fact} ({fact.grain.lower()}), and that these add up: "
            f"{', '.join(fact.measures)}."
        )
        if isinstance(parent, Link):
            self._leave_out(satellite, self._rest(satellite), "a fact holds only keys and measures")

    def _relationship(self, link: Link, *, bridges: bool) -> None:
        source = self._parent_source(link)
        if not source.roles:
            self.to_review.append(f"{link} is left out: its hubs are in other models.")
        elif bridges and len(source.roles) == 2 and not source.degenerates:
            source.columns = {
                role.column: source.columns[role.field or ""] for role in source.roles
            }
            keys = tuple(DimensionKey(dimension=r.dimension, column=r.column) for r in source.roles)
            named = self._named(link, "bridge_", "bridge_")
            bridge = Bridge(**named, **self._finished(link, source), keys=keys)
            self._add(link, bridge, "it joins two hubs, and has no measures")
            self.to_review.append(f"Give {bridge} a weight if measures are to be shared over it.")
        else:
            fact = FactlessFact(
                **self._named(link, "factless_", "f_factless_"),
                **self._as_fact(link, source, "p"),
                grain=f"One row per row of {link.name}",
            )
            self._add(link, fact, "it relates hubs, and has no measures")
