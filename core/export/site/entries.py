"""What the page of a table or a feed says. Each text in it has had its secrets masked."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from vaultflow.core.actions.scope import Scope
from vaultflow.core.export.drawings import LANES
from vaultflow.core.export.places import location_of, stored_name
from vaultflow.core.export.site import wording
from vaultflow.core.export.site.links import Link, Links, anchor
from vaultflow.core.formats.yaml.scalars import spell_type
from vaultflow.core.lineage.descriptions import Meanings
from vaultflow.core.lineage.graph import Spot
from vaultflow.core.lineage.nodes import Node, NodeColumn, NodeId
from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.tables import table_id
from vaultflow.core.model.types import Kind
from vaultflow.core.sql.tables import Way

# Of a column's tree of lineage. The pages that it links to go on from there.
_MOST_LINES = 30
_PLACES = {"connection": "Connection", "schema": "Schema", "namespace": "Namespace"}
_PLACES |= {
    "table": "Table",
    "folder": "Folder",
    "file": "File",
    "includeFileMask": "Files that match",
}


class Line(NamedTuple):
    """Of a tree of lineage."""

    depth: int
    link: Link
    note: str


class Tree(NamedTuple):
    lines: list[Line]
    is_cut: bool


class ColumnEntry(NamedTuple):
    name: str
    anchor: str
    type: str
    description: str
    # Whether its description is vaultflow's own.
    is_stock: bool
    marks: list[str]
    joins: Link | None
    sources: Tree
    readers: Tree


class TestEntry(NamedTuple):
    name: str
    demand: str
    query: str
    consequence: str


@dataclass(frozen=True)
class Entry:
    node: Node
    link: Link
    model: Link | None
    layer: str
    description: str
    grain: str
    place: dict[str, str]
    columns: list[ColumnEntry]
    # Whether it may have columns that the models do not tell of.
    is_partial: bool
    tests: list[TestEntry]
    # The columns of other tables that hold its keys.
    joined_by: list[Link]
    reads: list[Link]
    readers: list[Link]


class Entries:
    def __init__(self, scope: Scope, links: Links, meanings: Meanings) -> None:
        self._scope, self._links, self._meanings = scope, links, meanings
        self._lineage, self._mask = scope.lineage, scope.run.mask
        nodes = self._lineage.nodes
        self._stock = {key: wording.own_columns(node) for key, node in nodes.items()}
        self._joins: dict[tuple[NodeId, str], Link] = {}
        self._joined_by: dict[NodeId, list[Link]] = defaultdict(list)
        for node in nodes.values():
            for key in node.layout.references if node.layout else ():
                home = key.settings.target, key.settings.schema_name
                if parent := nodes.get(table_id(*home, key.parent.table_name)):
                    self._joins[node.id, key.column.lower()] = links.to(parent, key.parent_column)
                    self._joined_by[parent.id].append(links.to(node, key.column))

    def all(self) -> list[Entry]:
        return [self._entry(n) for n in self._lineage.nodes.values() if self._links.to(n).href]

    def _entry(self, node: Node) -> Entry:
        links, lineage = self._links, self._lineage
        return Entry(
            node=node,
            link=links.to(node),
            model=links.to_model(node.model) if node.model else None,
            layer=LANES[node.model.layer] if node.model else "Feeds",
            description=self._mask(self._meanings.of_table(node)).strip(),
            grain=self._mask(wording.grain(node)),
            place={title: self._mask(value) for title, value in self._place(node)},
            columns=[self._column(node, column) for column in node.columns.values()],
            is_partial=bool(node.gap) or not node.described,
            tests=list(dict.fromkeys(self._tests(node))),
            joined_by=self._joined_by[node.id],
            reads=[links.to(spot.node) for spot, _ in lineage.sources(Spot(node))],
            readers=[links.to(spot.node) for spot, _ in lineage.readers(Spot(node))],
        )

    def _place(self, node: Node) -> Iterator[tuple[str, str]]:
        if node.model:
            yield "Stored as", ".".join(filter(None, stored_name(node)))
            yield "Connection", node.model.settings.target
            return
        for key, value in location_of(self._scope, node).items():
            if key in _PLACES:
                yield _PLACES[key], value.replace("${PROJECT_HOME}", ".").removeprefix("./")

    def _column(self, node: Node, column: NodeColumn) -> ColumnEntry:
        name, spot = self._mask(column.name), Spot(node, column.name)
        written = self._meanings.of_column(node, column.name).strip()
        return ColumnEntry(
            name=name,
            anchor=anchor(name),
            type=self._type(node, column),
            description=self._mask(written or self._stock_meaning(node, column.name)),
            is_stock=not written,
            marks=list(_marks(node, column.name.lower())),
            joins=self._joins.get((node.id, column.name.lower())),
            sources=self._tree(spot, down=False),
            readers=self._tree(spot, down=True),
        )

    def _stock_meaning(self, node: Node, name: str) -> str:
        """A view's copy of one of vaultflow's own columns has it too."""
        for own in self._copied_from(node, name):
            if meaning := self._stock[own.node.id].get((own.column or "").lower()):
                return meaning
        return ""

    def _copied_from(self, node: Node, name: str) -> Iterator[Spot]:
        """The column itself, and then as long as each is a copy of just one other, that one."""
        spot = Spot(node, name)
        for _ in range(_MOST_LINES):
            yield spot
            sources = self._lineage.sources(spot)
            if [way for _, way in sources] != [Way.COPIED]:
                return
            spot = sources[0][0]

    def _type(self, node: Node, column: NodeColumn) -> str:
        """Empty where only the database can tell."""
        declared = column.type
        if not declared and node.layout and column.name.lower() in self._stock[node.id]:
            stored = (own.declared for own in node.layout.columns if own.name == column.name)
            declared = next(stored, None)
        if declared and declared.kind is Kind.INTEGER:
            return str(declared.kind)
        return (declared and spell_type(declared)) or ""

    def _tree(self, spot: Spot, *, down: bool) -> Tree:
        steps = list(islice(self._lineage.walk(spot, down=down), _MOST_LINES + 1))
        notes = {None: "chooses its rows", Way.COPIED: ""}
        lines = [
            Line(step.depth, self._links.to(*step.spot), notes.get(step.way, str(step.way)))
            for step in steps
            # Whatever reads a table reads its rows, which says nothing about this column.
            if step.spot.column or step.depth == 1
        ]
        return Tree(lines[:_MOST_LINES], len(steps) > _MOST_LINES)

    def _tests(self, node: Node) -> Iterator[TestEntry]:
        """Those of a feed and its parts, or those of each model that loads a table."""
        feeds = (node.feed, *node.feed.tested_parts) if node.feed else ()
        for feed in feeds:
            part = "" if feed is node.feed else f" This is a test of its part {feed.name}."
            yield from (self._test(test, feed.name, part) for test in feed.tests)
        for table in self._meanings.declared(node):
            yield from (self._test(test, node.name) for test in table.data_tests)

    def _test(self, test: DataTest, tested: str, remark: str = "") -> TestEntry:
        return TestEntry(
            name=self._mask(test.name),
            demand=self._mask(wording.demand(test) + remark),
            query=self._mask(wording.query(test, tested)),
            consequence=wording.CONSEQUENCES[test.severity],
        )


def _marks(node: Node, name: str) -> Iterator[str]:
    key = node.feed.primary_key if node.feed else node.layout.unique if node.layout else ()
    if node.table and name in map(str.lower, node.table.business_key):
        yield "business key"
    elif name in map(str.lower, key):
        yield "key"
    if node.feed and name in map(str.lower, node.feed.personal_fields):
        yield "personal"
