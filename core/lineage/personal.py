"""Following personal fields through every table, together with the keys that say whose they are.

A value is tied to a key where both come from one row of one input. Where they come from two
inputs, they are tied only if the query leaves no choice of person: it joins the two by the hub's
keys, does not join the values to themselves, and knows the hub in at most one role. Otherwise the
value counts as lost.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path
from typing import TypeAlias

from vaultflow.core.compile.erasure import Holder, KeyShape, Lookup
from vaultflow.core.lineage.graph import Lineage
from vaultflow.core.lineage.nodes import FeedId, Node, NodeId, Origin, made
from vaultflow.core.lineage.personal_dimensions import untie_parted
from vaultflow.core.lineage.personal_feeds import Personal, is_of, personal_in_feed, role_name
from vaultflow.core.lineage.personal_joins import is_key, joined_by_keys
from vaultflow.core.lineage.personal_windows import moved_by_windows
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import IdentityMap
from vaultflow.core.model.dimensional.tables import Dimension, JunkDimension
from vaultflow.core.model.feeds import TableSource
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.tables import Layer, Model, TableId, table_id
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Hub, Link, Satellite
from vaultflow.core.sql.tables import Layout, Way

# A node, or by its name an input of the table at hand.
Source: TypeAlias = NodeId | str
# By lower-case name: what each column is made from.
Columns: TypeAlias = Mapping[str, Sequence[tuple[Source, str, Way]]]


class PersonalData:
    """Of the people of one hub. No database is asked."""

    def __init__(self, lineage: Lineage, models: Sequence[Model], hub_id: TableId) -> None:
        self.lineage, self.hub_id = lineage, hub_id
        hub = lineage.nodes[hub_id].table
        assert isinstance(hub, Hub)
        self.hub = hub
        self.of_node: dict[NodeId, Personal] = {}
        # By table, and the name of its input.
        self.of_inputs: dict[NodeId, dict[str, Personal]] = {}
        # By model file and feed: its personal fields, and those that a load must not store.
        self.of_feeds: dict[tuple[Path, str], dict[str, tuple[Holder, ...]]] = defaultdict(dict)
        self.stored_fields: dict[tuple[Path, str], set[str]] = defaultdict(set)
        self.identity_maps: list[TableId] = []
        for node in list(lineage.nodes.values()):
            if node.feed:
                self.of_node[node.id] = personal_in_feed(node.feed, hub, hub_id, models)
                self._add_source_table(node)
        for node in list(lineage.nodes.values()):
            self._trace(node)

    def _add_source_table(self, node: Node) -> None:
        """A mart's SQL may name the very table that a feed reads."""
        assert node.feed is not None
        if not isinstance(node.feed.source, TableSource):
            return
        (key,) = source_reads(node.feed.source)
        if key in self.lineage.nodes and not self.lineage.nodes[key].table:
            copies = {f.column.lower(): [(node.id, f.name, Way.COPIED)] for f in node.feed.fields}
            found = _followed(copies, {node.id: self.of_node[node.id]})
            known = self.of_node.setdefault(key, Personal(is_source=True))
            known.columns |= found.columns
            known.holders += found.holders

    def _trace(self, node: Node) -> None:
        if node.id in self.of_node:
            return
        self.of_node[node.id] = Personal()  # Tables may read each other.
        if not (node.table and node.model):
            return
        for key in node.reads:
            self._trace(self.lineage.nodes[key])
        tables = {key: self.of_node[key] for key in node.reads}
        read: dict[Source, Personal] = dict(tables.items())
        moved, ties = self._moved(node, read), joined_by_keys(node.selects, tables)

        def through_sql(columns: Mapping[str, Sequence[Origin]]) -> Personal:
            sure = {name: _without_half_keys(own, tables) for name, own in columns.items()}
            found = _followed(sure, read, node.met_twice, moved, joined={*filter(ties.get, ties)})
            keys = {own.node for made_of in sure.values() for own in made_of if is_key(own, tables)}
            if not all(ties.get(pair, True) for pair in product(keys, keys)):
                _tell_keys_apart(found)
            return found

        inputs = {name: through_sql(self._columns_of_input(node, name)) for name in node.inputs}
        self.of_inputs[node.id] = inputs
        if node.layout:
            personal = self._stored(node, node.layout, inputs, read)
        else:
            columns = {name: own.origins for name, own in node.columns.items()}
            personal = through_sql(columns)
            # SELECT * passes on the columns that no model names.
            passed_on = (self.of_node.get(other.id, Personal()) for other in node.passes_on)
            personal.has_gap |= any(own.columns.keys() - columns.keys() for own in passed_on)
        personal.has_gap |= any(own.has_gap for own in read.values())
        personal.has_gap |= bool(node.gap) and any(own.columns for own in read.values())
        self.of_node[node.id] = personal

    def _moved(self, node: Node, read: Mapping[Source, Personal]) -> set[str]:
        """The personal columns that a window function takes from other people's rows."""
        personal = {name for own in read.values() for name in own.columns}
        if node.gap or not personal:
            return set()
        moved = moved_by_windows(node, [h.columns for own in read.values() for h in own.holders])
        known = {name for key in node.reads for name in self.lineage.nodes[key].columns}
        return moved if moved <= known else personal  # An alias may stand for any.

    def _columns_of_input(self, node: Node, name: str) -> dict[str, list[Origin]]:
        rows, columns = node.inputs[name], node.layout.columns if node.layout else ()
        used = (origin.name for own in columns for origin in own.origins if origin.input == name)
        names = [*(own for own, _ in rows.columns), *used]
        return {own.lower(): rows.origins(own) for own in names}

    def _stored(
        self,
        node: Node,
        layout: Layout,
        inputs: Mapping[str, Personal],
        read: Mapping[Source, Personal],
    ) -> Personal:
        assert node.model is not None
        layer, columns = node.model.layer, {c.name.lower(): c.origins for c in layout.columns}
        sources: dict[Source, Personal] = dict(inputs.items())
        if layer is Layer.BUSINESS_VAULT:
            sources |= {key: own for key, own in read.items() if not isinstance(key, FeedId)}
        joined = set(permutations(sources, 2)) if layer is Layer.BUSINESS_VAULT else set()
        personal = _followed(columns, sources, joined=joined)
        personal.is_source = False
        if layer is Layer.DIMENSIONAL:
            self._add_lookups(personal, layout, columns, inputs)
            if isinstance(node.table, Dimension):
                untie_parted(personal, node.table)
        elif own_holders := self._own_holders(node):
            personal.holders += own_holders
            if isinstance(node.table, Satellite):
                personal.columns = dict.fromkeys(personal.columns, tuple(own_holders))

        # A field that fills a key stays, in every column that it fills. A mart's tables share
        # one reading of a feed, so there it also stays in the others.
        staying = _key_fields(node)
        for other in self.lineage.nodes.values() if layer is Layer.DIMENSIONAL else ():
            if other.model is node.model:
                staying |= {(s, name) for s, name in _key_fields(other) if s in node.model.feeds}
        staying = {(s, name) for s, name in staying if s in sources and name in sources[s].columns}
        for name in list(personal.columns):
            if any((source, own.lower()) in staying for source, own, _ in columns[name]):
                personal.keys.add(name)
                del personal.columns[name]

        stored = {(s, own.lower()) for name in personal.columns for s, own, _ in columns[name]}
        for name, given in inputs.items():
            given.columns = {n: own for n, own in given.columns.items() if (name, n) not in staying}
            feed = node.model.feeds.get(name)
            owner = node.model.path, feed.name if feed else name
            self.of_feeds[owner] |= {column: own for column, own in given.columns.items() if own}
            self.stored_fields[owner] |= {
                own for own in given.columns if layer is Layer.DATA_VAULT or (name, own) in stored
            }
        return personal

    def _own_holders(self, node: Node) -> list[Holder]:
        """The hash keys that the model itself says are the hub's, or lead to it."""
        table, model = node.table, node.model
        assert isinstance(node.id, TableId)
        if node.id == self.hub_id:
            hash_key = Holder((self.hub.hash_key.lower(),))
            names = tuple(map(str.lower, self.hub.business_key))
            if any(key.composite for key in self.hub.keys):  # Its parts are not stored apart.
                return [hash_key, Holder(names, lookup=Lookup(node.id, names, (hash_key,)))]
            shapes = tuple(KeyShape(False, (key.type,)) for key in self.hub.keys)
            return [hash_key, Holder(names, shapes)]
        if isinstance(table, Link) and isinstance(model, VaultModel):
            return self._link_holders(table, model)
        if isinstance(table, Satellite) and isinstance(model, VaultModel):
            parent, owner = model.parent(table)
            if isinstance(parent, Link):
                return self._link_holders(parent, owner)[-1:]
            is_own = owner.id_of(parent) == self.hub_id
            return [Holder((parent.hash_key.lower(),))] if is_own else []
        if isinstance(table, IdentityMap) and isinstance(model, BusinessModel):
            hub, owner = model.raw(table.hub, Hub, table)
            if owner.id_of(hub) == self.hub_id:
                self.identity_maps.append(node.id)
                raw, durable = Holder(("hk_raw",)), ("hk_durable",)
                return [raw, Holder(durable, lookup=Lookup(node.id, durable, (raw,)))]
        return []

    def _link_holders(self, link: Link, model: VaultModel) -> list[Holder]:
        """Each of its columns for the hub, and last its own hash key."""
        feed, holders = next(iter(link.feed_names), link.name), []
        for group in model.key_fields(link, feed):
            if group.role and is_of(self.hub_id, group):
                roles = frozenset({role_name(feed, group)})
                holders.append(Holder((group.role.column.lower(),), roles=roles))
        if not holders:
            return []
        own = (link.hash_key.lower(),)
        lookup = Lookup(model.id_of(link), own, tuple(holders))
        return [*holders, Holder(own, lookup=lookup, roles=_roles(holders))]

    def _add_lookups(
        self, personal: Personal, layout: Layout, columns: Columns, inputs: Mapping[str, Personal]
    ) -> None:
        """A key that was looked up in a dimension stands for the fields that it was found by."""
        for key, (name, given) in product(layout.references, inputs.items()):
            if not isinstance(dimension := key.parent, Dimension):
                continue
            origins = columns[key.column.lower()]
            fields = [n.lower() for source, n, way in origins if source == name and way]
            parent = table_id(key.settings.target, key.settings.schema_name, dimension.table_name)
            if len(fields) != len(dimension.natural_keys) or parent not in (o[0] for o in origins):
                continue
            natural = dict(zip(fields, map(str.lower, dimension.natural_keys), strict=True))
            for holder in (own for own in given.holders if natural.keys() >= set(own.columns)):
                there = replace(holder, columns=tuple(natural[own] for own in holder.columns))
                lookup = Lookup(parent, (key.parent_column.lower(),), (there,))
                pointer = Holder((key.column.lower(),), lookup=lookup, roles=holder.roles)
                personal.holders.append(pointer)
                for column in personal.columns:
                    ties = (given.columns.get(own.lower()) for _, own, _ in columns[column])
                    if all(holder in own for own in ties if own is not None):
                        personal.columns[column] += (pointer,)


def _without_half_keys(origins: Sequence[Origin], read: Mapping[NodeId, Personal]) -> list[Origin]:
    """`SELECT person FROM jobs UNION SELECT boss FROM jobs` is no copy of the key."""
    keys = {is_key(own, read) for own in origins if own.node in read and read[own.node].holders}
    return made(origins, Way.DERIVED if len(keys) > 1 else Way.COPIED)


def _tell_keys_apart(personal: Personal) -> None:
    """As of a person and their boss. A role each keeps later joins from mixing them up."""
    if len(personal.holders) < 2:
        return

    def with_role(holder: Holder) -> Holder:
        return replace(holder, roles=holder.roles | {", ".join(holder.columns)})

    personal.holders = list(map(with_role, personal.holders))
    personal.columns = {name: tuple(map(with_role, own)) for name, own in personal.columns.items()}


def _roles(holders: Iterable[Holder]) -> frozenset[str]:
    return frozenset(role for holder in holders for role in holder.roles)


def _key_fields(node: Node) -> set[tuple[Source, str]]:
    """What a table's keys are made from."""
    if not node.layout:
        return set()
    keys, is_junk = _key_columns(node.layout), isinstance(node.table, JunkDimension)
    columns = (own for own in node.layout.columns if is_junk or own.name.lower() in keys)
    return {(source, name.lower()) for own in columns for source, name, _ in own.origins}


def _key_columns(layout: Layout) -> set[str]:
    names = [*layout.unique, *layout.primary_key, *(key.column for key in layout.references)]
    names += (name for index in layout.indexes for name in index.columns)
    if validity := layout.validity:
        names += [*validity.grain, validity.start, validity.end]
    return set(map(str.lower, names))


def _followed(
    columns: Columns,
    sources: Mapping[Source, Personal],
    met_twice: Iterable[tuple[Source, str]] = (),
    moved: Collection[str] = (),
    *,
    joined: Collection[tuple[Source, Source]] = (),
) -> Personal:
    """A value may be tied to a key that another source gives, if `joined` has that pair."""
    twice = set(met_twice)
    copies: defaultdict[tuple[Source, str], list[str]] = defaultdict(list)
    for name, origins in columns.items():
        for source, own, way in origins:
            if way is Way.COPIED and name not in copies[source, own.lower()]:
                copies[source, own.lower()].append(name)

    def is_twice(source: Source, name: str) -> bool:
        return bool({(source, name), (source, "*")} & twice)

    def carried(source: Source, holders: Iterable[Holder]) -> Iterator[Holder]:
        for holder in holders:
            for names in product(*(copies[source, name] for name in holder.columns)):
                yield replace(holder, columns=names)

    def ties(source: Source, name: str) -> list[Holder]:
        known = sources[source].columns[name]
        if not known or is_twice(source, name):
            return []
        found = list(carried(source, known))
        if len(_roles(h for own in sources.values() for h in own.holders)) <= 1:
            for other in (own for own in sources if own != source and (source, own) in joined):
                sure = (
                    holder
                    for holder in sources[other].holders
                    if not any(is_twice(other, own) for own in holder.columns)
                )
                found += carried(other, sure)
        return found

    def is_shared(holder: Holder, name: str) -> bool:
        """In a UNION with suppliers, the key 17 may be a supplier's, and so may the value."""
        givers = [{source for source, _, _ in columns[own]} for own in (name, *holder.columns)]
        return any(s in sources and not sources[s].holders for s in set.intersection(*givers))

    personal = Personal()
    for source, given in sources.items():
        personal.holders += (h for h in carried(source, given.holders) if h not in personal.holders)
    for name, origins in columns.items():
        read = [(s, n.lower(), way) for s, n, way in origins if s in sources]
        if read := [(s, own, way) for s, own, way in read if own in sources[s].columns]:
            each = [
                [holder for holder in ties(source, own) if not is_shared(holder, name)]
                for source, own, _ in read
            ]
            is_moved = any(way is not Way.COPIED and own in moved for _, own, way in read)
            together = dict.fromkeys(holder for own in each for holder in own)
            personal.columns[name] = tuple(together) if all(each) and not is_moved else ()
            personal.is_source |= any(sources[source].is_source for source, _, _ in read)
    return personal
