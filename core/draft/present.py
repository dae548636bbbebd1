"""The query of a fact or a bridge: an entity's present rows, and those that they refer to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from vaultflow.core.draft.entities import Described, Drive, Entity, Reference, stem
from vaultflow.core.draft.events import amounts
from vaultflow.core.draft.queries import Select, first_of
from vaultflow.core.draft.sketch import Sketch
from vaultflow.core.draft.stages import FIRST_SEEN, IS_ACTIVE, NEWEST, Stages
from vaultflow.core.model.vault import tables as dv


@dataclass
class Node:
    """The entity itself, or one of its headers under the `prefix` of its role."""

    entity: Entity
    alias: str
    prefix: str = ""
    # The tables on the way here, with its own.
    path: tuple[str, ...] = ()
    # By the name of their table: the alias of its present rows.
    joined: dict[str, str] = field(default_factory=dict)


class Present:
    """Joins each table once, when a value of it is first asked for."""

    def __init__(self, sketch: Sketch, entity: Entity) -> None:
        self.sketch, self.entities, self.sql = sketch, sketch.entities, sketch.sql
        self.query = Select(self.sql)
        self._stages = Stages(self.query, sketch.entities)
        alias = self.query.read(self.sql.table(entity.table), stem(entity.table))
        self.root = Node(entity, alias, path=(entity.origin.name,))
        self.query.where += self.sql.is_real(entity.table, alias)
        alternatives = self._ways_to_be_present()
        if len(alternatives) > 1:
            alternatives = ["(" + "\n    OR ".join(alternatives) + ")"]
        self.query.where += alternatives

    def value(self, node: Node, own: Described) -> tuple[str, str]:
        """Its name and its SQL."""
        name = self.sketch.column_names(node.entity)[node.entity.described.index(own)]
        return name, self.sql.column(self._satellite(node, own.satellite), name)

    def timestamp(self, satellite: dv.Satellite) -> str | None:
        """The field that dates its rows, unless it is an attribute too."""
        feed = self.sql.vault.feeds.get(satellite.feed)
        held = {attribute.source for attribute in satellite.attributes}
        return feed.timestamp if feed and feed.timestamp not in held else None

    def first_seen(self) -> str:
        """When the vault first had the row, by its feed's own time if that has one."""
        if dated := next(filter(self.timestamp, self.root.entity.satellites), None):
            return self.sql.column(self._satellite(self.root, dated), FIRST_SEEN)
        return self.sql.column(self.root.alias, self.sql.vault.settings.load_date_column)

    def hub(self, node: Node, reference: Reference) -> str:
        """Gives its alias. A special record is not found, and so stands for no member."""
        sql, hub = self.sql, reference.hub
        if hub is node.entity.table and reference.column and not reference.drive:
            return node.alias
        holders = self._pairs(node, reference.drive) if reference.drive else [node.alias]
        values = [(own.attribute, self.value(node, own)[1]) for own in reference.held]
        alias = self.query.aliases.new(reference.role, f"{node.prefix or 'to'}_{reference.role}")
        if reference.column:
            hash_key = first_of([sql.column(holder, reference.column) for holder in holders])
            conditions = [f"{sql.column(alias, hub.hash_key)} = {hash_key}"]
        else:
            conditions = sql.same_keys(hub, alias, values)
        self.query.join(sql.table(hub), alias, [*conditions, *sql.is_real(hub, alias)])
        return alias

    def key(self, node: Node, reference: Reference, alias: str, name: str) -> str:
        """A column of the hub. A key that the hub lacks stays, so that its lookup warns."""
        found = self.sql.column(alias, name)
        for key, own in zip(reference.hub.keys, reference.held, strict=False):
            if key.name == name:
                given = self.sql.as_key(key, own.attribute, self.value(node, own)[1])
                return first_of([found, given])
        return found

    def _ways_to_be_present(self) -> list[str]:
        """A pair is while it is active. Any other row, while a feed with its amounts has it."""
        sql, entity = self.sql, self.root.entity
        measures = amounts(entity)
        with_amounts = [own.satellite for own in entity.described if own.attribute in measures]
        if isinstance(link := entity.origin, dv.Link):
            if effectivities := sql.vault.effectivities(link):
                return self._is_active(effectivities, with_amounts)
            if not self.entities.activities(link):
                return self._is_newest_pair(link)
        tracked = [own for own in entity.satellites if own.status]
        tellers = with_amounts or (tracked if isinstance(link, dv.Link) else entity.satellites)
        return self._has_rows(tellers)

    def _has_rows(self, satellites: Iterable[dv.Satellite]) -> list[str]:
        aliases = dict.fromkeys(self._satellite(self.root, own) for own in satellites)
        return [f"{self.sql.column(alias, NEWEST)} IS NOT NULL" for alias in aliases]

    def _is_active(
        self, effectivities: Sequence[dv.Effectivity], with_amounts: Iterable[dv.Satellite]
    ) -> list[str]:
        """A pair that only a feed without an effectivity has delivered counts too."""
        aliases = (self._latest(self.root, own, {IS_ACTIVE: IS_ACTIVE}) for own in effectivities)
        flags = [self.sql.column(alias, IS_ACTIVE) for alias in aliases]
        feeds = {own.feed for own in effectivities}
        others = self._has_rows(own for own in with_amounts if own.feed not in feeds)
        return [*flags, *(f"{first_of(flags)} IS NULL AND {has_row}" for has_row in others)]

    def _is_newest_pair(self, link: dv.Link) -> list[str]:
        """With no table to end a pair, a later one for the feed's primary key replaces it."""
        if not (columns := self.entities.row_key(link)):
            return []
        sql, stage = self.sql, self._stages.ranked_pairs(link, columns)
        alias = self.query.aliases.new(stage)
        same = " = ".join(sql.column(own, link.hash_key) for own in (alias, self.root.alias))
        self.query.join(sql.name(stage), alias, [same])
        return [f"{sql.column(alias, NEWEST)} = 1"]

    def _satellite(self, node: Node, satellite: dv.Satellite) -> str:
        """A row that its feed has deleted is not found."""
        if satellite.name in node.joined:
            return node.joined[satellite.name]
        columns = self.sketch.columns_of(node.entity, satellite)
        tracker = node.entity.tracker(satellite)
        if tracker and satellite.driving_key:  # Each of its rows has a status of its own.
            alias = self._latest(node, satellite, columns)
            self.query.where.append(self._is_not_deleted(node, tracker))
            return alias
        conditions = [self._is_not_deleted(node, tracker)] if tracker else []
        return self._latest(node, satellite, columns, conditions)

    def _is_not_deleted(self, node: Node, tracker: dv.Satellite) -> str:
        sql, status, table = self.sql, tracker.status, tracker.status_table
        assert status is not None and table is not None
        alias = self._latest(node, table, {status.column: status.column})
        # Rows from before the status table was added have no status.
        value = first_of([sql.column(alias, status.column), sql.text(status.active)])
        return f"{value} <> {sql.text(status.deleted)}"

    def _latest(
        self, node: Node, table: dv.Satellite, columns: dict[str, str], more: Iterable[str] = ()
    ) -> str:
        if table.name in node.joined:
            return node.joined[table.name]
        sql, hash_key = self.sql, node.entity.table.hash_key
        is_dated = table in node.entity.satellites and self.timestamp(table) is not None
        stage = self._stages.latest(table, columns, first_seen=is_dated)
        alias = self.query.aliases.new(stage, f"{node.prefix}_{stage}")
        conditions = [f"{sql.column(alias, hash_key)} = {sql.column(node.alias, hash_key)}"]
        if (driving := table.driving_key) and (rows := node.joined.get(node.entity.origin.name)):
            conditions.append(
                f"{sql.column(alias, driving.name)} = {sql.column(rows, driving.name)}"
            )
        conditions += [f"{sql.column(alias, NEWEST)} = 1", *more]
        self.query.join(sql.name(stage), alias, conditions)
        node.joined[table.name] = alias
        return alias

    def _pairs(self, node: Node, drive: Drive) -> list[str]:
        """The present pair by each of the link's effectivities."""
        sql, aliases = self.sql, []
        together = [own for own in node.entity.references if own.drive == drive]
        for activity in self.entities.tellers(drive.link):
            stage = self._stages.present_pairs(drive, together, activity)
            if stage not in node.joined:
                alias = self.query.aliases.new(stage, f"{node.prefix}_{stage}")
                own_key = sql.column(node.alias, node.entity.table.hash_key)
                same = f"{sql.column(alias, drive.column)} = {own_key}"
                self.query.join(sql.name(stage), alias, [same, f"{sql.column(alias, NEWEST)} = 1"])
                node.joined[stage] = alias
            aliases.append(node.joined[stage])
        return aliases
