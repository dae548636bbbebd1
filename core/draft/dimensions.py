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

from vaultflow.core.draft import words
from vaultflow.core.draft.entities import Described, Drive, Entity, Reference, stem, table_stem
from vaultflow.core.draft.queries import Select, call, first_of, indented, with_stages
from vaultflow.core.draft.sketch import Sketch, key_column, natural_key
from vaultflow.core.draft.stages import (
    END,
    HAS_ROW,
    IS_DELETED,
    STAGE_COLUMNS,
    START,
    VALID_FROM,
    VALID_TO,
    Stages,
)
from vaultflow.core.model.business.tables import FieldMapping, Input, Scd2
from vaultflow.core.model.dimensional import tables as dm
from vaultflow.core.model.dimensional.sources import SqlRows
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.sql.names import Names

# Customer, address, city and country are three steps.
MAX_STEPS, MAX_PARENTS = 3, 12


def add_history(sketch: Sketch, entity: Entity) -> None:
    """An SCD2 table of all the satellites that describe it."""
    if not (inputs := entity.describing):
        return
    named = zip(entity.described, sketch.column_names(entity), strict=True)
    mappings = [
        FieldMapping(input=satellite.name, field=attribute.name, column=name)
        for (satellite, attribute), name in named
    ]
    kept = [mapping.column for mapping in mappings]
    passes_all = len(inputs) == 1 and kept == [own.name for own in inputs[0].attributes]
    # It follows only its inputs' own status tables. Otherwise the dimension's SQL reads them.
    is_own = (entity.tracker(own) in (None, own) for own in inputs)
    tracked = [own for own in entity.satellites if own.status]
    can_flag = tracked and all(is_own) and all(own in inputs for own in tracked)
    name = Names(sketch.sql.other_tables).new(f"{table_stem(entity.table)}_history")
    sketch.histories[entity.table.name] = Scd2(
        **sketch.named(name, name),
        inputs=tuple(Input(name=satellite.name) for satellite in inputs),
        mappings=() if passes_all else tuple(mappings),
        deletes="flag" if can_flag else "ignore" if tracked else "close",
        incremental=True,
    )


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
    # By the name of their stage: the alias of a link's pairs.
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
        self._describe(root)
        self._flatten(root)
        if is_deleted := self._is_deleted(root):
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

    def _describe(self, node: _Node) -> None:
        entity, sql, hash_key = node.entity, self.sql, node.entity.table.hash_key
        if history := self.sketch.histories.get(entity.table.name):
            alias = self._join(sql.table(history), node.prefix or entity.name, node, hash_key)
            node.places = [(alias, name) for name in self.sketch.column_names(entity)]
        else:
            for satellite in entity.describing:
                columns = self.sketch.columns_of(entity, satellite)
                stage = sql.name(self.stages.versions(satellite, columns, entity.describing))
                alias = self._join(stage, node.prefix or stem(satellite), node, hash_key)
                node.places += [(alias, name) for name in columns]
        for alias, name in node.places:
            self._column(node.prefix, name, sql.column(alias, name))

    def _is_deleted(self, root: _Node) -> str | None:
        """As in an SCD2 table: by every feed that has had the key."""
        entity, sql, hash_key = self.entity, self.sql, self.hub.hash_key
        if (history := self.sketch.histories.get(self.hub.name)) and history.deletes == "flag":
            return first_of([sql.column(root.places[0][0], IS_DELETED), "FALSE"])
        flags, conditions = [], []
        for satellite in entity.satellites:
            if (status := satellite.status) and (table := satellite.status_table):
                columns = {status.column: status.column}
                stage = self.stages.versions(table, columns, entity.satellites)
                alias = self._join(sql.name(stage), stem(table), root, hash_key)
                flags.append(f"{sql.column(alias, status.column)} = {sql.text(status.deleted)}")
        if not flags:
            return None
        for satellite in (own for own in entity.describing if not entity.tracker(own)):
            stage = self.stages.versions(satellite, {}, entity.satellites)
            alias = self._join(sql.name(stage), stage, root, hash_key)
            conditions.append(f"{sql.column(alias, HAS_ROW)} IS NULL")
        conditions += [first_of([flag, "TRUE"]) for flag in flags[1:]]
        is_flagged = first_of([*flags, "FALSE"])
        return f"({' AND '.join([is_flagged, *conditions])})" if conditions else is_flagged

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
            pairs = self._pairs(node, reference.drive)
            if len(pairs) == 1:  # Of several, any may lack the key.
                within += pairs
            hash_key = first_of([sql.column(own, reference.column) for own in pairs])
            if held:  # The first pair reaches back to the open start, where there may be none.
                is_filled = " OR ".join(f"{value} IS NOT NULL" for value in held)
                if self._has_personal_fields(hub):  # An erasure needs the key that led to them.
                    self._column(prefix, hub.hash_key, hash_key)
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

    def _has_personal_fields(self, hub: dv.Hub) -> bool:
        satellites = self.sketch.entities.of(hub).describing
        feeds = (self.sql.vault.feeds.get(name) for own in satellites for name in own.feed_names)
        return any(feed and feed.personal_fields for feed in feeds)

    def _prefix(self, node: _Node, reference: Reference) -> str:
        """`artist` for a track's album's artist, but `manager_store` for a manager's store."""
        is_plain_path = all(f"hub_{role}" in node.hubs or role in node.hubs for role in node.roles)
        if is_plain_path and reference.role not in self.parents:
            return reference.role
        return Names(self.parents).new(f"{node.prefix or self.entity.name}_{reference.role}")

    def _pairs(self, node: _Node, drive: Drive) -> list[str]:
        """The pairs by each of the link's effectivities."""
        together, aliases = [own for own in node.entity.references if own.drive == drive], []
        for activity in self.sketch.entities.tellers(drive.link):
            # A feed that described the key without a pair has said that it had none. A link's own
            # load dates are those of its loads, and so cannot be compared with a dated feed's.
            beside = [
                own for own in node.entity.satellites if activity and own.feed == activity.feed
            ]
            stage = self.stages.pair_versions(drive, together, activity, beside)
            if stage not in node.pairs:
                node.pairs[stage] = self._join(self.sql.name(stage), stage, node, drive.column)
            aliases.append(node.pairs[stage])
        return aliases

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
