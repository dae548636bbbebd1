"""A fact for each event: its present values, with the dimensions and dates of its headers."""

from typing import NamedTuple

from vaultflow.core.draft import words
from vaultflow.core.draft.entities import Entity, Reference
from vaultflow.core.draft.events import amounts
from vaultflow.core.draft.present import Node, Present
from vaultflow.core.draft.queries import first_of
from vaultflow.core.draft.sketch import Sketch, key_column, natural_key
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.sources import SqlRows
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.sql.names import Names

# A payment's invoice's order's contract.
MAX_STEPS = 3
EVENT_TIME = "event_time"


class _Date(NamedTuple):
    name: str
    value: str
    node: Node
    # The vault's table and column.
    stored: tuple[dv.VaultTable, str]

    @property
    def is_secondary(self) -> bool:
        """As a shipping date is for an order, but not for a shipment."""
        is_other = words.is_later_date(self.name) or words.is_life_date(self.name)
        return is_other and not self.is_named

    @property
    def is_named(self) -> bool:
        return words.is_named_after(self.name, self.node.entity.name)


class FactDraft:
    def __init__(self, sketch: Sketch, entity: Entity) -> None:
        self.sketch, self.entity, self.sql = sketch, entity, sketch.sql
        self.rows = Present(sketch, entity)
        self.names = Names()
        self.roles: list[dm.Role] = []
        self.dates: list[_Date] = []
        self.degenerates: list[str] = []
        self.measures: list[str] = []
        # Those of the degenerates that describe it, and are no key.
        self.details: list[str] = []
        root = self.rows.root
        if entity.origin is entity.table or isinstance(entity.table, dv.Link):
            for key in (own for own in entity.keys if not words.is_secret(own.name)):
                self._key(root, key, key.name, self.sql.column(root.alias, key.name))
        self._collect(root)
        dated = next(filter(self.rows.timestamp, entity.satellites), None)
        timestamp = dated and self.rows.timestamp(dated)
        if dated and timestamp and not self.dates and not words.is_audit_time(timestamp):
            stored = dated, self.sql.vault.settings.load_date_column
            self._date(_Date(timestamp, self.rows.first_seen(), root, stored), Kind.TIMESTAMP)

    def add(self, calendar: dm.Dimension | None, why: str) -> None:
        """`calendar` is there if it has dates."""
        sketch, origin = self.sketch, self.entity.origin
        roles = [self._date_role(own, calendar) for own in self.dates if calendar] + self.roles
        if not roles:
            sketch.to_review.append(f"{origin} is left out: it has no date, and no dimension here.")
            return
        dates = self._event_dates()
        times = dict.fromkeys([*(own.value for own in dates), self.rows.first_seen()])
        lookup_date = self._column(self.rows.root, EVENT_TIME, first_of(list(times)))
        is_event = self.entity in sketch.events
        prefixes = ("fact_", "f_") if is_event else ("factless_", "f_factless_")
        fact = (dm.Fact if self.measures else dm.FactlessFact)(
            **sketch.named_after(origin, *prefixes),
            **sketch.mirroring(self.entity),
            source=SqlRows(sql=self.rows.query.text()),
            grain=f"One row per {self.entity.name}, with its latest values",
            lookup_date_field=lookup_date,
            roles=tuple(roles),
            degenerates=tuple(self.degenerates),
            measures=tuple(self.measures),
        )
        sketch.add(origin, fact, why)
        dated_by = dates[0].name if dates else "the time at which the vault first had each row"
        review = f"The {fact} finds the versions of its dimensions by {dated_by}."
        if self.measures:
            review += f" Check that these add up: {', '.join(self.measures)}."
        if self.details:
            review += f" It holds {', '.join(self.details)}, which may suit a junk dimension."
        sketch.to_review.append(review)

    def _column(self, node: Node, name: str, value: str) -> str:
        free = self.names.new(name, f"{node.prefix or node.entity.name}_{name}")
        self.rows.query.columns[free] = value
        return free

    def _collect(self, node: Node) -> None:
        """A header gives its dimensions, dates and states, but not its amounts."""
        entity, is_root, rows = node.entity, node is self.rows.root, self.rows
        measures = amounts(entity) if is_root else []
        for own in entity.values:
            attribute = own.attribute
            if words.is_time(attribute) and not words.is_audit_time(attribute.name):
                stored = own.satellite, attribute.name
                self._date(_Date(*rows.value(node, own), node, stored), attribute.type.kind)
            elif attribute in measures:
                self.measures.append(self._column(node, *rows.value(node, own)))
            elif is_root or words.is_state(attribute):
                name, value = rows.value(node, own)
                name = self._column(node, words.prefixed(node.prefix, name), value)
                self.degenerates.append(name)
                is_key = attribute is own.satellite.driving_key
                if is_root and not (is_key or words.is_time(attribute)):
                    self.details.append(name)
        for role in self.sketch.entities.foreign_roles(entity.table):
            value = self.sql.column(node.alias, role.column)
            self.degenerates.append(self._column(node, role.column, value))
        # Its own dimensions take their names before its headers' do.
        for reference in sorted(entity.references, key=lambda r: self.sketch.is_event(r.hub)):
            if self.sketch.is_event(reference.hub):
                self._header(node, reference)
            else:
                self._role(node, reference)

    def _key(self, node: Node, key: dv.Key | dv.Attribute, name: str, value: str) -> None:
        """An event's number is a degenerate dimension."""
        if key.type.kind in (Kind.DATE, Kind.TIMESTAMP):
            self._date(_Date(name, value, node, (node.entity.table, key.name)), key.type.kind)
        else:
            self.degenerates.append(self._column(node, name, value))

    def _date(self, date: _Date, kind: Kind | None) -> None:
        taken, node = Names(own.name for own in self.dates), date.node
        name = taken.new(date.name, f"{node.prefix or node.entity.name}_{date.name}")
        self.dates.append(date._replace(name=name))
        if kind is Kind.TIMESTAMP:  # A date key has no time of day.
            self.degenerates.append(self._column(node, name, date.value))

    def _role(self, node: Node, reference: Reference) -> None:
        hub, role, key = reference.hub, reference.role, natural_key(reference.hub)
        value = self.rows.key(node, reference, self.rows.hub(node, reference), key)
        column = key_column(role, hub)
        column = self.names.new(column, f"{node.prefix or node.entity.name}_{column}")
        given = self.names.new(words.prefixed(role, key), f"{column.removesuffix('_key')}_{key}")
        self.rows.query.columns[given] = value
        dimension = self.sketch.dimensions[hub.name].name
        self.roles.append(dm.Role(dimension=dimension, column=column, field=given))

    def _header(self, node: Node, reference: Reference) -> None:
        hub, role, alias = reference.hub, reference.role, self.rows.hub(node, reference)
        header = Node(self.sketch.entities.of(hub), alias, role, (*node.path, hub.name))
        for key in (own for own in hub.keys if not words.is_secret(own.name)):
            is_clear = role == header.entity.name and not words.is_generic_key(key.name)
            name = key.name if is_clear else words.prefixed(role, key.name)
            is_part_of_own = is_clear and any(own.name == name for own in node.entity.keys)
            if not (is_part_of_own and name in self.names):
                value = self.rows.key(node, reference, alias, key.name)
                self._key(header, key, name, value)
        if hub.name not in node.path and len(node.path) <= MAX_STEPS:
            self._collect(header)

    def _date_role(self, date: _Date, calendar: dm.Dimension) -> dm.Role:
        """Sources write the last day of 9999 for a date that has not come yet."""
        value = f"NULLIF(CAST({date.value} AS DATE), DATE '9999-12-31')"
        day = self._column(date.node, f"{date.name}_day", value)
        column = self.names.new(f"{date.name}_key")
        return dm.Role(dimension=calendar.name, column=column, field=day)

    def _event_dates(self) -> list[_Date]:
        """Those that may say when the event was, the likeliest first.

        A line happens when its header does. A payment has its own day, whatever that is called.
        """
        is_line = words.names_line(self.entity.name) or not isinstance(self.entity.origin, dv.Hub)

        def rank(date: _Date) -> tuple[bool, ...]:
            is_own = date.node is self.rows.root
            is_preferred = (is_own and date.is_named) or is_own != is_line
            is_entry = words.is_entry_time(date.name)
            return not is_preferred, date.is_secondary, is_entry, not date.is_named

        ranked = sorted(self.dates, key=rank)
        return ranked[:1] + [own for own in ranked[1:] if not own.is_secondary]
