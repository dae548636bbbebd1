"""The Model's graph down to its columns: where a value comes from, and what it feeds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vaultflow.core.lineage.nodes import FeedId, Node, NodeId, Nodes, Origin
from vaultflow.core.lineage.tables import copied_type, trace_table
from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.feeds import TableSource
from vaultflow.core.model.graph import in_load_order, source_reads
from vaultflow.core.model.tables import Model
from vaultflow.core.sql.tables import Way


class Spot(NamedTuple):
    """A column, or without one, the rows of a table."""

    node: Node
    column: str | None = None

    def __str__(self) -> str:
        return f"{self.node.name}.{self.column}" if self.column else self.node.name


class TreeLine(NamedTuple):
    """A line of a tree. A spot that is `repeated` has its branch at its first line."""

    depth: int
    spot: Spot
    way: Way | None
    repeated: bool


Neighbours = list[tuple[Spot, Way | None]]


class Lineage:
    """Of models in load order. No database is asked."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.nodes = Nodes()
        seen = {model.path for model in models}
        for model in models:
            self._add_referred(model, seen)
            self._add(model, built=True)
        for node in list(self.nodes.values()):
            self._tie_feed(node)
            origins = [origin for column in node.columns.values() for origin in column.origins]
            read = [*node.reads, *(origin.node for origin in (*origins, *node.uses))]
            node.reads = [self.nodes[key].id for key in dict.fromkeys(read) if key != node.id]

    @property
    def built(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.built]

    def _add_referred(self, model: Model, seen: set[Path]) -> None:
        """The files outside the list that a model refers to tell their tables' columns."""
        for other in model.referred:
            if other.path not in seen:
                seen.add(other.path)
                self._add_referred(other, seen)
                self._add(other, built=False)

    def _add(self, model: Model, *, built: bool) -> None:
        for table in in_load_order(model, list(filter(model.is_stored, model.tables))):
            key, owned = model.id_of(table), model.owns(table)
            earlier = self.nodes.get(key)
            if earlier and earlier.table and not owned:
                continue
            node = self.nodes[key] = Node(key, table.name, table.kind, model, table)
            node.built = built and owned
            if earlier:  # Two models may load one hub, and SQL may name a table before its turn.
                node.columns, node.uses, node.reads = earlier.columns, earlier.uses, earlier.reads
            node.reads += sorted(model.reads(table))
            trace_table(self.nodes, node, model, table)
            for column in node.columns.values():
                column.type = column.type or copied_type(self.nodes, column.origins)

    def _tie_feed(self, node: Node) -> None:
        """A feed may read what a model builds."""
        if node.feed is None:
            return
        for key in sorted(source_reads(node.feed.source)):
            if (source := self.nodes.get(key)) and source.table:
                node.reads.append(key)
                if isinstance(node.feed.source, TableSource):
                    for own in node.feed.fields:
                        node.add(own.name, [source.origin(own.column)])

    def find(self, text: str) -> list[Spot]:
        """What TABLE or TABLE.COLUMN stands for. A feed and a table may share a name."""

        def named(name: str) -> list[Node]:
            return [node for node in self.nodes.values() if name.lower() in _names(node)]

        if whole := named(text):
            return [Spot(node) for node in whole]
        name, _, column = text.rpartition(".")
        if not (nodes := named(name)):
            known = (node.name for node in self.nodes.values())
            problem = f"there is no table or feed '{name or text}'"
            raise VaultflowError(problem, choices(name or text, known, "tables"))
        found = [Spot(n, own.name) for n in nodes if (own := n.columns.get(column.lower()))]
        if not found:
            known = (own.name for node in nodes for own in node.columns.values())
            problem = f"{nodes[0].name} has no column '{column}'"
            raise VaultflowError(problem, choices(column, known, "columns"))
        return found

    def spot(self, origin: Origin) -> Spot:
        return Spot(self.nodes[origin.node], origin.column)

    def sources(self, spot: Spot) -> Neighbours:
        if spot.column is None:
            return [(Spot(self.nodes[key]), None) for key in spot.node.reads]
        column = spot.node.columns.get(spot.column.lower())
        return [(self.spot(origin), origin.way) for origin in column.origins] if column else []

    def readers(self, spot: Spot) -> Neighbours:
        """A table that only chooses its rows by a column appears without a column."""
        return self._readers.get((spot.node.id, spot.column and spot.column.lower()), [])

    @cached_property
    def _readers(self) -> dict[tuple[NodeId, str | None], Neighbours]:
        found: dict[tuple[NodeId, str | None], Neighbours] = defaultdict(list)
        for node in self.nodes.values():
            stored = set()
            for column in node.columns.values():
                for origin in column.origins:
                    stored.add(key := (origin.node, origin.column.lower()))
                    found[key].append((Spot(node, column.name), origin.way))
            used = dict.fromkeys((origin.node, origin.column.lower()) for origin in node.uses)
            for key in used:
                if key not in stored:
                    found[key].append((Spot(node), None))
            for read in node.reads:
                found[read, None].append((Spot(node), None))
        return found

    def walk(self, start: Spot, *, down: bool) -> Iterator[TreeLine]:
        """Depth first, towards the readers or the sources."""
        neighbours = self.readers if down else self.sources
        seen, pending = {start}, [(1, *found) for found in reversed(neighbours(start))]
        while pending:
            depth, spot, way = pending.pop()
            further = neighbours(spot)
            yield TreeLine(depth, spot, way, spot in seen and bool(further))
            if spot not in seen:
                seen.add(spot)
                pending += [(depth + 1, *found) for found in reversed(further)]

    def impact(self, start: Spot) -> list[str]:
        """Everything downstream. A table is named alone only if none of its columns is."""
        spots = dict.fromkeys(step.spot for step in self.walk(start, down=True))
        with_columns = {spot.node for spot in spots if spot.column}
        return [str(spot) for spot in spots if spot.column or spot.node not in with_columns]


def _names(node: Node) -> set[str]:
    stored = () if isinstance(node.id, FeedId) else (node.id.name, node.id.key.lower())
    return {node.name.lower(), *stored}
