"""A dimension for each thing: its whole history, with that of all that it refers to.

A version lasts as long as none of the histories that it joins has a change:

    track            genre              dimension
    Jan  Blue, G1    Jan  G1 Jazz       Jan  Blue, Jazz
    Mar  Red, G1     Feb  G1 Swing      Feb  Blue, Swing
                                        Mar  Red, Swing
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from vaultflow.core.draft import words
from vaultflow.core.draft.entities import Described, Entity, Reference, stem, table_stem
from vaultflow.core.draft.queries import Names, Select, call, indented, with_stages
from vaultflow.core.draft.sketch import Sketch, key_column, natural_key
from vaultflow.core.draft.stages import (
    END,
    IS_DELETED,
    STAGE_COLUMNS,
    START,
    VALID_FROM,
    VALID_TO,
    Stages,
)
from vaultflow.core.model.business.tables import FieldMapping, Input, Scd2
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.date_generator import Calendar, usual_fields
from vaultflow.core.model.dimensional.sources import SqlRows
from vaultflow.core.model.vault import tables as dv

# Customer, address, city and country are three steps.
MAX_STEPS, MAX_PARENTS = 3, 12
CALENDAR = Calendar(start=date(1900, 1, 1), end=date(2099, 12, 31), fields=usual_fields())


def date_dimension(sketch: Sketch) -> dm.Dimension:
    """Facts look their days up, so an empty date has the unknown row, and a stray one warns."""
    key, day, *parts = (own.name for own in CALENDAR.fields)
    return dm.Dimension(
        **sketch.named("dim_date", "d_date"),
        source=CALENDAR,
        natural_keys=(day,),
        attributes=tuple(dm.DimensionAttribute(name=name) for name in parts),
        surrogate="source",
        surrogate_column=key,
    )


def add_history(sketch: Sketch, entity: Entity) -> None:
    """An SCD2 table of all its satellites. It can follow no status without an attribute."""
    inputs = _inputs(entity)
    described = {own.satellite.name for own in entity.described}
    if not inputs or any(satellite.name not in described for satellite in inputs):
        return
    named = zip(entity.described, sketch.column_names(entity), strict=True)
    mappings = [
        FieldMapping(input=satellite.name, field=attribute.name, column=name)
        for (satellite, attribute), name in named
    ]
    kept = [mapping.column for mapping in mappings]
    passes_all = len(inputs) == 1 and kept == [own.name for own in inputs[0].attributes]
    name = Names(sketch.sql.other_tables).new(f"{table_stem(entity.table)}_history")
    sketch.histories[entity.table.name] = Scd2(
        **sketch.named(name, name),
        inputs=tuple(Input(name=satellite.name) for satellite in inputs),
        mappings=() if passes_all else tuple(mappings),
        deletes="flag" if any(satellite.status for satellite in inputs) else "close",
        incremental=True,
    )


def _inputs(entity: Entity) -> list[dv.Satellite]:
    described = {own.satellite.name for own in entity.described}
    return [own for own in entity.satellites if own.name in described or own.status]


@dataclass
class _Node:
    """An entity as the query reaches it. `within` are the histories that gave its hash key."""

    entity: Entity
    roles: tuple[str, ...]
    # The hubs on the way here, with its own.
    hubs: tuple[str, ...]
    hash_key: str
    within: Sequence[str]
    prefix: str = ""
    # For each attribute that describes it: the alias of its history, and its column there.
    places: list[tuple[str, str]] = field(default_factory=list)
    # By the name of their link: the alias of its pairs.
    pairs: dict[str, str] = field(default_factory=dict)

    def place(self, own: Described) -> tuple[str, str]:
        return self.places[self.entity.described.index(own)]


class DimensionDraft:
    def __init__(self, sketch: Sketch, entity: Entity) -> None:
        assert isinstance(entity.table, dv.Hub)
        self.sketch, self.entity, self.hub, self.sql = sketch, entity, entity.table, sketch.sql
        self.query = Select(self.sql)
        self.stages = Stages(self.query, sketch.entities)
        self.surrogate, own = key_column(entity.name, self.hub), sketch.settings
        technical = own.version_column, own.from_column, own.to_column, own.current_column
        self.names = Names([*technical, own.load_date_column, self.surrogate, *STAGE_COLUMNS])
        # The aliases of all that it joins which have versions.
        self.histories: list[str] = []
        self.parents: list[str] = []

    def add(self) -> None:
        sketch, query, hub = self.sketch, self.query, self.hub
        alias = query.read(self.sql.table(hub), "hub")
        query.where += self.sql.is_real(hub, alias)
        keys = [natural_key(hub), *(key.name for key in hub.keys if not words.is_secret(key.name))]
        for key in dict.fromkeys(keys):
            self._column("", key, self.sql.column(alias, key))
        root = _Node(self.entity, (), (hub.name,), self.sql.column(alias, hub.hash_key), ())
        is_deleted = self._describe(root)
        self._flatten(root)
        if is_deleted:
            query.columns[IS_DELETED] = is_deleted
        key, *attributes = query.columns
        self._only_changed(root)
        policy = dm.Policy.VERSION if self.histories else dm.Policy.OVERWRITE
        dimension = sketch.dimensions[hub.name] = dm.Dimension(
            **sketch.named_after(hub, "dim_", "d_"),
            source=SqlRows(sql=self._text(alias)),
            natural_keys=(key,),
            attributes=tuple(dm.DimensionAttribute(name=n, policy=policy) for n in attributes),
            scd="type2" if self.histories else "type1",
            effective_field=VALID_FROM if self.histories else None,
            write_mode="replace" if self.histories else "merge",
            surrogate="generated",
            surrogate_column=self.surrogate,
        )
        why = "type 2, since the hub has history" if self.histories else "type 1: it has no history"
        flattened = f"; with {', '.join(self.parents)}" if self.parents else ""
        sketch.add(hub, dimension, why + flattened)

    def _column(self, prefix: str, name: str, value: str) -> None:
        wishes = [words.prefixed(prefix, name), f"{prefix or self.entity.name}_{name}"]
        self.query.columns[self.names.new(*wishes)] = value

    def _join(self, table: str, wish: str, node: _Node, key: str) -> str:
        """Join the versions of the node's key that overlap those which led to it."""
        column, alias = self.sql.column, self.query.aliases.new(wish)
        conditions = [f"{column(alias, key)} = {node.hash_key}"]
        for other in node.within:
            starts_before = f"{column(alias, VALID_FROM)} < {column(other, VALID_TO)}"
            ends_after = f"{column(alias, VALID_TO)} > {column(other, VALID_FROM)}"
            conditions.append(f"{starts_before} AND {ends_after}")
        self.query.join(table, alias, conditions)
        self.histories.append(alias)
        return alias

    def _describe(self, node: _Node) -> str | None:
        """Join an entity's attributes. Gives the condition that it is deleted, if it can be."""
        entity, wish = node.entity, node.prefix or node.entity.name
        names = self.sketch.column_names(entity)
        if history := self.sketch.histories.get(entity.table.name):
            alias = self._join(self.sql.table(history), wish, node, entity.table.hash_key)
            node.places = [(alias, name) for name in names]
            flag = self.sql.column(alias, IS_DELETED)
            is_deleted = f"COALESCE({flag}, FALSE)" if history.deletes == "flag" else None
        else:
            is_deleted = self._from_satellites(node, names)
        for alias, name in node.places:
            self._column(node.prefix, name, self.sql.column(alias, name))
        return is_deleted

    def _from_satellites(self, node: _Node, names: Sequence[str]) -> str | None:
        """What an SCD2 table would hold: deleted means by every satellite that has had the key."""
        entity, sql, hash_key = node.entity, self.sql, node.entity.table.hash_key
        is_flagged = not node.roles and any(own.status for own in entity.satellites)
        flags, others = [], []
        for satellite in _inputs(entity):
            named = zip(names, entity.described, strict=True)
            columns = {name: d.attribute.name for name, d in named if d.satellite is satellite}
            if columns:
                stage = sql.name(self.stages.versions(satellite, columns))
                alias = self._join(stage, node.prefix or stem(satellite), node, hash_key)
                node.places += [(alias, name) for name in columns]
                if not satellite.status:
                    others.append(f"{sql.column(alias, hash_key)} IS NULL")
            if is_flagged and (status := satellite.status) and (table := satellite.status_table):
                stage = sql.name(self.stages.versions(table, {status.column: status.column}))
                alias = self._join(stage, stem(table), node, hash_key)
                flags.append(f"{sql.column(alias, status.column)} = {sql.text(status.deleted)}")
        if not flags:
            return None
        conditions = [f"COALESCE({', '.join(flags)}, FALSE)", *others]
        conditions += [f"COALESCE({flag}, TRUE)" for flag in flags[1:]]
        return conditions[0] if len(conditions) == 1 else f"({' AND '.join(conditions)})"

    def _flatten(self, root: _Node) -> None:
        """The nearest parents first. Only the root follows a reference to its own hub."""
        pending, left_out = deque([root]), []
        while pending:
            node = pending.popleft()
            for reference in node.entity.references:
                is_circle = reference.hub.name in node.hubs and node is not root
                if is_circle:
                    continue
                if len(node.roles) == MAX_STEPS or len(self.parents) == MAX_PARENTS:
                    left_out.append(f"{reference.role} of {node.prefix or root.entity.name}")
                elif parent := self._parent(node, reference):
                    self._describe(parent)
                    self.parents.append(parent.prefix)
                    if reference.hub is not root.entity.table:
                        pending.append(parent)
        if left_out:
            self.sketch.to_review.append(
                f"The dimension of {self.hub} stops before {', '.join(left_out)}."
            )

    def _parent(self, node: _Node, reference: Reference) -> _Node | None:
        """None for an event, of which a dimension has only the number."""
        sql, hub, is_event = self.sql, reference.hub, self.sketch.is_event(reference.hub)
        if is_event and reference.held:
            return None
        prefix = self._prefix(node, reference)
        places = [node.place(own) for own in reference.held]
        held, within = [sql.column(*place) for place in places], [a for a, _ in places[:1]]
        if reference.drive and reference.column:
            within.append(pairs := self._pairs(node, reference))
            hash_key = sql.column(pairs, reference.column)
            if held:  # The first pair reaches back to the open start, where there may be none.
                is_filled = " OR ".join(f"{value} IS NOT NULL" for value in held)
                hash_key = f"CASE WHEN {is_filled} THEN {hash_key} END"
            else:
                alias = self.query.aliases.new(f"{prefix}_hub")
                same = f"{sql.column(alias, hub.hash_key)} = {hash_key}"
                self.query.join(sql.table(hub), alias, [same, *sql.is_real(hub, alias)])
                for key in (own.name for own in hub.keys if not words.is_secret(own.name)):
                    self._column(prefix, key, sql.column(alias, key))
        else:
            alias = self.query.aliases.new(f"{prefix}_hub")
            values = [
                (own.attribute, value) for own, value in zip(reference.held, held, strict=True)
            ]
            conditions = [*sql.same_keys(hub, alias, values), *sql.is_real(hub, alias)]
            self.query.join(sql.table(hub), alias, conditions)
            hash_key = sql.column(alias, hub.hash_key)
        if is_event:
            return None
        roles, hubs = (*node.roles, reference.role), (*node.hubs, hub.name)
        return _Node(self.sketch.entities.of(hub), roles, hubs, hash_key, within, prefix)

    def _prefix(self, node: _Node, reference: Reference) -> str:
        """`artist` for a track's album's artist, but `manager_store` for a manager's store."""
        is_plain_path = all(f"hub_{role}" in node.hubs or role in node.hubs for role in node.roles)
        if is_plain_path and reference.role not in self.parents:
            return reference.role
        return Names(self.parents).new(f"{node.prefix or self.entity.name}_{reference.role}")

    def _pairs(self, node: _Node, reference: Reference) -> str:
        drive = reference.drive
        assert drive is not None
        if drive.link.name not in node.pairs:
            together = [own for own in node.entity.references if own.drive == drive]
            stage = self.stages.pair_versions(drive, together)
            node.pairs[drive.link.name] = self._join(
                self.sql.name(stage), stage, node, drive.column
            )
        return node.pairs[drive.link.name]

    def _only_changed(self, root: _Node) -> None:
        """A dimension that joins others is read whole, since their changes reach any member."""
        history = self.sketch.histories.get(self.hub.name)
        tables = [self.hub, history] if history else [self.hub]
        if not self.sql.has_templates or len(self.query.tables) != len(tables):
            return
        key = self.sql.name(self.hub.hash_key)
        keys = (f"SELECT {key} FROM {self.sql.table(own, 'changed')} c" for own in tables)
        listed = indented("\nUNION\n".join(keys))
        self.query.where.append(f"{root.hash_key} IN (\n{indented(listed)}\n  )")

    def _text(self, hub_alias: str) -> str:
        query, column = self.query, self.sql.column
        if not self.histories:
            load_date = self.sql.vault.settings.load_date_column
            query.columns[self.sketch.settings.load_date_column] = column(hub_alias, load_date)
            return query.text()
        starts = [f"COALESCE({column(alias, VALID_FROM)}, {START})" for alias in self.histories]
        ends = [f"COALESCE({column(alias, VALID_TO)}, {END})" for alias in self.histories]
        if len(self.histories) == 1 and not query.stages:
            query.columns[VALID_FROM] = starts[0]
            return query.text()
        query.columns[VALID_FROM] = call("GREATEST", starts) if starts[1:] else starts[0]
        query.columns[VALID_TO] = call("LEAST", ends) if ends[1:] else ends[0]
        versions, name = query.stage("versions", query.body()), self.sql.name
        lasting = f"SELECT * FROM {name(versions)} WHERE {name(VALID_FROM)} < {name(VALID_TO)}"
        return with_stages(self.sql, query.stages, lasting)
