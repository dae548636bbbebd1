"""A fact for each event: its present values, with the dimensions and dates of its headers."""

from dataclasses import dataclass, field
from typing import NamedTuple

from vaultflow.core.draft import words
from vaultflow.core.draft.entities import Described, Entity, Reference, stem
from vaultflow.core.draft.events import amounts
from vaultflow.core.draft.queries import Names, Select
from vaultflow.core.draft.sketch import Sketch, key_column, natural_key
from vaultflow.core.draft.stages import FIRST_SEEN, NEWEST, Stages
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.sources import SqlRows
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault import tables as dv

# A payment's invoice's order's contract.
MAX_STEPS = 3


class _Date(NamedTuple):
    name: str
    value: str
    node: "_Node"

    @property
    def rank(self) -> tuple[bool, ...]:
        """The lowest is the event's own."""
        is_other = words.is_later_date(self.name) or words.is_life_date(self.name)
        is_named = words.is_named_after(self.name, self.node.entity.name)
        is_own = is_named and not self.node.prefix
        return is_other and not is_own, bool(self.node.prefix), not is_named


@dataclass
class _Node:
    """The event, or one of its headers under the `prefix` of its role."""

    entity: Entity
    alias: str
    prefix: str = ""
    # The tables on the way here, with its own.
    path: tuple[str, ...] = ()
    # By the name of their satellite or link: the alias of its present rows.
    joined: dict[str, str] = field(default_factory=dict)


class FactDraft:
    def __init__(self, sketch: Sketch, entity: Entity) -> None:
        self.sketch, self.entity, self.sql = sketch, entity, sketch.sql
        self.query = Select(self.sql)
        self.stages = Stages(self.query, sketch.entities)
        self.names = Names()
        self.roles: list[dm.Role] = []
        self.dates: list[_Date] = []
        self.degenerates: list[str] = []
        self.measures: list[str] = []
        # Those of the degenerates that describe it, and are no key.
        self.details: list[str] = []
        alias = self.query.read(self.sql.table(entity.table), stem(entity.table))
        self.root = _Node(entity, alias, path=(entity.origin.name,))
        self.query.where += self.sql.is_real(entity.table, alias)
        self._only_present()
        self._collect(self.root)

    def add(self, calendar: dm.Dimension | None, why: str) -> None:
        """`calendar` is there if it has dates."""
        sketch, origin = self.sketch, self.entity.origin
        roles = [self._date_role(own, calendar) for own in self.dates if calendar] + self.roles
        if not roles:
            sketch.to_review.append(f"{origin} is left out: it has no date, and no dimension here.")
            return
        lookup_date, dated_by = self._lookup_date()
        is_event = self.entity in sketch.events
        prefixes = ("fact_", "f_") if is_event else ("factless_", "f_factless_")
        fact = (dm.Fact if self.measures else dm.FactlessFact)(
            **sketch.named_after(origin, *prefixes),
            source=SqlRows(sql=self.query.text()),
            write_mode="replace",  # The vault keeps everything, so each load delivers all rows.
            grain=f"One row per {self.entity.name}, with its latest values",
            lookup_date_field=lookup_date,
            roles=tuple(roles),
            degenerates=tuple(self.degenerates),
            measures=tuple(self.measures),
        )
        sketch.add(origin, fact, why)
        review = f"{fact} finds the versions of its dimensions by {dated_by}."
        if self.measures:
            review += f" Check that these add up: {', '.join(self.measures)}."
        if self.details:
            review += f" It holds {', '.join(self.details)}, which may suit a junk dimension."
        sketch.to_review.append(review[0].upper() + review[1:])

    def _only_present(self) -> None:
        """A row counts while one of its satellites, or else of its effectivities, has it."""
        sql, entity, root, alternatives = self.sql, self.entity, self.root, []
        tellers = list(entity.satellites)
        if isinstance(entity.origin, dv.Link):
            tellers = self.sketch.entities.activities(entity.origin) or tellers
        if isinstance(entity.origin, dv.Link) and not any(own.status for own in tellers):
            tellers = [own for own in tellers if isinstance(own, dv.Effectivity)]
        for satellite in tellers:
            if isinstance(satellite, dv.Effectivity):
                name = dv.IS_ACTIVE.name
                alternatives.append(sql.column(self._latest(root, satellite, {name: name}), name))
                continue
            conditions = []
            if any(own.satellite is satellite for own in entity.described) or not satellite.status:
                alias = self._satellite(root, satellite)
                conditions.append(f"{sql.column(alias, NEWEST)} IS NOT NULL")
            if (status := satellite.status) and (table := satellite.status_table):
                alias = self._latest(root, table, {status.column: status.column})
                value, deleted = sql.column(alias, status.column), sql.text(status.deleted)
                if conditions:  # Rows from before the status table was added have no status.
                    value = f"COALESCE({value}, {sql.text(status.active)})"
                conditions.append(f"{value} <> {deleted}")
            alternatives.append(" AND ".join(conditions))
        if len(alternatives) > 1:
            alternatives = ["(" + "\n    OR ".join(alternatives) + ")"]
        self.query.where += alternatives

    def _latest(
        self,
        node: _Node,
        satellite: dv.Satellite,
        columns: dict[str, str],
        *,
        first_seen: bool = False,
    ) -> str:
        sql, hash_key = self.sql, node.entity.table.hash_key
        stage = self.stages.latest(satellite, columns, first_seen=first_seen)
        alias = self.query.aliases.new(stage, f"{node.prefix}_{stage}")
        conditions = [f"{sql.column(alias, hash_key)} = {sql.column(node.alias, hash_key)}"]
        if (driving := satellite.driving_key) and node.joined:  # Its status, for the same row.
            own = sql.column(node.joined[node.entity.origin.name], driving.name)
            conditions.append(f"{sql.column(alias, driving.name)} = {own}")
        self.query.join(sql.name(stage), alias, [*conditions, f"{sql.column(alias, NEWEST)} = 1"])
        return alias

    def _satellite(self, node: _Node, satellite: dv.Satellite) -> str:
        if satellite.name not in node.joined:
            named = zip(self.sketch.column_names(node.entity), node.entity.described, strict=True)
            columns = {name: d.attribute.name for name, d in named if d.satellite is satellite}
            is_dated = bool(self._timestamp(satellite))
            node.joined[satellite.name] = self._latest(
                node, satellite, columns, first_seen=is_dated
            )
        return node.joined[satellite.name]

    def _timestamp(self, satellite: dv.Satellite) -> str | None:
        """The field that dates its rows, unless it is an attribute too."""
        feed = self.sql.vault.feeds.get(satellite.feed)
        held = {attribute.source for attribute in satellite.attributes}
        return feed.timestamp if feed and feed.timestamp not in held else None

    def _value(self, node: _Node, own: Described) -> tuple[str, str]:
        """Its name and its SQL."""
        name = self.sketch.column_names(node.entity)[node.entity.described.index(own)]
        return name, self.sql.column(self._satellite(node, own.satellite), name)

    def _column(self, node: _Node, name: str, value: str) -> str:
        free = self.names.new(name, f"{node.prefix or node.entity.name}_{name}")
        self.query.columns[free] = value
        return free

    def _collect(self, node: _Node) -> None:
        """A header gives its dimensions, dates and states, but not its amounts."""
        entity, is_root = node.entity, node is self.root
        if is_root and (entity.origin is entity.table or isinstance(entity.table, dv.Link)):
            self._keys(node, entity, node.alias, "")
        for own in entity.values:
            attribute = own.attribute
            if words.is_time(attribute):
                if not words.is_audit_time(attribute.name):
                    self._date(node, *self._value(node, own), attribute.type.kind)
            elif is_root and attribute in amounts(entity):
                self.measures.append(self._column(node, *self._value(node, own)))
            elif is_root or words.is_state(attribute):
                name, value = self._value(node, own)
                name = self._column(node, words.prefixed(node.prefix, name), value)
                self.degenerates.append(name)
                if is_root and attribute is not own.satellite.driving_key:
                    self.details.append(name)
        for satellite in entity.satellites:
            if (dated_by := self._timestamp(satellite)) and not words.is_audit_time(dated_by):
                first = self.sql.column(self._satellite(node, satellite), FIRST_SEEN)
                self._date(node, dated_by, first, Kind.TIMESTAMP)
        for role in self.sketch.entities.foreign_roles(entity.table):
            value = self.sql.column(node.alias, role.column)
            self.degenerates.append(self._column(node, role.column, value))
        # Its own dimensions take their names before its headers' do.
        for reference in sorted(entity.references, key=lambda r: self.sketch.is_event(r.hub)):
            self._follow(node, reference)

    def _keys(self, node: _Node, entity: Entity, alias: str, role: str) -> None:
        """An event's number is a degenerate dimension."""
        for key in (own for own in entity.keys if not words.is_secret(own.name)):
            value = self.sql.column(alias, key.name)
            is_named = role in ("", entity.name) and not (role and words.is_generic_key(key.name))
            name = key.name if is_named else words.prefixed(role, key.name)
            if key.type.kind in (Kind.DATE, Kind.TIMESTAMP):
                self._date(node, name, value, key.type.kind)
            elif not (role and entity.name == role and name in self.names):
                self.degenerates.append(self._column(node, name, value))

    def _date(self, node: _Node, name: str, value: str, kind: Kind | None) -> None:
        taken = Names(own.name for own in self.dates)
        name = taken.new(name, f"{node.prefix or node.entity.name}_{name}")
        self.dates.append(_Date(name, value, node))
        if kind is Kind.TIMESTAMP:  # A date key has no time of day.
            self.degenerates.append(self._column(node, name, value))

    def _follow(self, node: _Node, reference: Reference) -> None:
        hub, role, sketch = reference.hub, reference.role, self.sketch
        alias = self._hub(node, reference)
        if not sketch.is_event(hub):
            key = natural_key(hub)
            column = key_column(role, hub)
            column = self.names.new(column, f"{node.prefix or node.entity.name}_{column}")
            given = self.names.new(
                words.prefixed(role, key), f"{column.removesuffix('_key')}_{key}"
            )
            self.query.columns[given] = self.sql.column(alias, key)
            dimension = sketch.dimensions[hub.name].name
            self.roles.append(dm.Role(dimension=dimension, column=column, field=given))
            return
        header = _Node(sketch.entities.of(hub), alias, role, (*node.path, hub.name))
        self._keys(header, header.entity, alias, role)
        if hub.name not in node.path and len(node.path) <= MAX_STEPS:
            self._collect(header)

    def _hub(self, node: _Node, reference: Reference) -> str:
        """Join it. A special record is not found, and so gets the dimension's unknown key."""
        sql, hub, holder = self.sql, reference.hub, node.alias
        if hub is node.entity.table and reference.column and not reference.drive:
            return node.alias
        if drive := reference.drive:
            if drive.link.name not in node.joined:
                together = [own for own in node.entity.references if own.drive == drive]
                stage = self.stages.present_pairs(drive, together)
                pairs = self.query.aliases.new(stage, f"{node.prefix}_{stage}")
                own_key = sql.column(node.alias, node.entity.table.hash_key)
                same = f"{sql.column(pairs, drive.column)} = {own_key}"
                self.query.join(sql.name(stage), pairs, [same, f"{sql.column(pairs, NEWEST)} = 1"])
                node.joined[drive.link.name] = pairs
            holder = node.joined[drive.link.name]
        values = [(own.attribute, self._value(node, own)[1]) for own in reference.held]
        alias = self.query.aliases.new(reference.role, f"{node.prefix or 'to'}_{reference.role}")
        if reference.column:
            same = f"{sql.column(alias, hub.hash_key)} = {sql.column(holder, reference.column)}"
            conditions = [same]
        else:
            conditions = sql.same_keys(hub, alias, values)
        self.query.join(sql.table(hub), alias, [*conditions, *sql.is_real(hub, alias)])
        return alias

    def _date_role(self, date: _Date, calendar: dm.Dimension) -> dm.Role:
        day = self._column(date.node, f"{date.name}_day", f"CAST({date.value} AS DATE)")
        column = self.names.new(f"{date.name}_key")
        return dm.Role(dimension=calendar.name, column=column, field=day)

    def _lookup_date(self) -> tuple[str, str]:
        """The source's column, and what it is."""
        if self.dates:
            date = min(self.dates, key=lambda own: own.rank)
            stored = (name for name, value in self.query.columns.items() if value == date.value)
            return next(stored, None) or self._column(date.node, date.name, date.value), date.name
        first = self.sql.column(self.root.alias, self.sql.vault.settings.load_date_column)
        if dated := next(filter(self._timestamp, self.entity.satellites), None):
            first = self.sql.column(self._satellite(self.root, dated), FIRST_SEEN)
        why = "the time at which the vault first had the row, since it has no date"
        return self._column(self.root, FIRST_SEEN, first), why
