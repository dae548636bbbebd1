"""The values of lineage: tables and feeds, their columns, and what each column is made from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from vaultflow.core.compile.context import FoundFeed
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import Model, ModelTable, TableId
from vaultflow.core.model.types import DataType
from vaultflow.core.sql.tables import Layout, Way

if TYPE_CHECKING:
    from vaultflow.core.lineage.joins import Joined
    from vaultflow.core.lineage.sql import TracedRows


class FeedId(NamedTuple):
    record: Path


def feed_id(name: str, feed: Feed | None) -> FeedId:
    """A feed whose record is missing or broken is still a node."""
    return FeedId(feed.at.file if feed and feed.at else Path(f"{name}.json"))


NodeId: TypeAlias = TableId | FeedId


class Origin(NamedTuple):
    node: NodeId
    column: str
    way: Way = Way.COPIED


def made(origins: Iterable[Origin], way: Way) -> list[Origin]:
    return [origin._replace(way=max(origin.way, way)) for origin in origins]


@dataclass
class NodeColumn:
    name: str
    origins: list[Origin] = field(default_factory=list)
    type: DataType | None = None


@dataclass(eq=False)
class Node:
    """A feed, a model's table, or with neither, a table that only some SQL names."""

    id: NodeId
    name: str
    kind: str
    model: Model | None = None
    table: ModelTable | None = None
    feed: Feed | None = None
    # Its inputs, as far as the models tell of their columns.
    described_feeds: Mapping[str, FoundFeed] = field(default_factory=dict)
    # Whether an update of the models at hand builds it.
    built: bool = False
    # False if it may have columns that no model tells of.
    described: bool = True
    # The undescribed tables whose columns it has too, through `SELECT *`.
    passes_on: list["Node"] = field(default_factory=list)
    # By lower-case name.
    columns: dict[str, NodeColumn] = field(default_factory=dict)
    # The columns that choose or order its rows, which need not reach any of its own.
    uses: list[Origin] = field(default_factory=list)
    reads: list[NodeId] = field(default_factory=list)
    # Why its columns could not be followed.
    gap: str | None = None
    # Of a model's table: its rows as each input gives them, and what it makes of them.
    inputs: Mapping[str, "TracedRows"] = field(default_factory=dict)
    layout: Layout | None = None
    # The columns, in lower case, that one SELECT of its SQL meets twice, as in a self-join.
    met_twice: set[tuple[NodeId, str]] = field(default_factory=set)
    # What each SELECT of its SQL joins, inner ones first.
    selects: list["Joined"] = field(default_factory=list)

    def add(
        self, name: str, origins: Iterable[Origin] = (), declared: DataType | None = None
    ) -> None:
        """A column that is there already gains the origins. One without a name is not stored."""
        if name:
            column = self.columns.setdefault(name.lower(), NodeColumn(name))
            column.origins = list(dict.fromkeys([*column.origins, *origins]))
            column.type = column.type or (declared if declared and declared.kind else None)

    def origin(self, name: str) -> Origin:
        """One of its columns, for a reader."""
        if name.lower() not in self.columns:
            self.add(name, [other.origin(name) for other in self.passes_on if other is not self])
        return Origin(self.id, self.columns[name.lower()].name)


class Nodes(dict[NodeId, Node]):
    def __missing__(self, key: NodeId) -> Node:
        assert isinstance(key, TableId)
        node = self[key] = Node(key, key.key, "table", described=False)
        return node

    def of_feed(self, name: str, feed: Feed | None) -> Node:
        key = feed_id(name, feed)
        if key not in self:
            self[key] = Node(key, name, "feed", feed=feed, described=feed is not None)
            if feed:
                for own in feed.fields:
                    self[key].add(own.name, declared=own.type)
                if feed.row_number and (number := feed.field(feed.row_number.field)):
                    self[key].add(number.name, declared=number.type)
        return self[key]
