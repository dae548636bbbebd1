"""What each diagram of a group shows."""

from collections.abc import Hashable, Iterator, Sequence

from vaultflow.core.actions.scope import Scope
from vaultflow.core.export.diagrams import Box, Diagram
from vaultflow.core.export.places import location_of
from vaultflow.core.lineage.nodes import FeedId, Node, NodeId
from vaultflow.core.model.tables import Layer

_SOURCES, _TARGETS = "Sources", "Targets"
LANES = dict(zip(Layer, ("Data Vault", "Business Vault", "Dimensional"), strict=True))
_LAYER_COLOURS = dict(zip(Layer, ("blue", "purple", "teal"), strict=True))
_KIND_COLOURS = {"link": "green", "satellite": "yellow", "status satellite": "yellow"}
_FACTS = ("fact", "factless fact", "aggregate fact", "periodic snapshot", "accumulating snapshot")
# More tables than this are hard to follow. They are drawn in parts of at most the second number.
MOST_TABLES, _PART = 40, 20


def box_of(node: Node, lane: str = "") -> Box:
    if node.model is None:
        return Box(node.name, node.kind, "grey", lane)
    usual = "orange" if node.kind in _FACTS else _LAYER_COLOURS[node.model.layer]
    return Box(node.name, node.kind, _KIND_COLOURS.get(node.kind, usual), lane)


def solution(scope: Scope) -> Diagram:
    """The systems that feed each model, the models that read it, and where it is stored."""
    diagram = Diagram("Solution", (_SOURCES, *LANES.values(), _TARGETS))

    def add(node: Node) -> Hashable:
        if model := node.model:
            lane, colour = LANES[model.layer], _LAYER_COLOURS[model.layer]
            diagram.boxes[model.path] = Box(model.path.name, "model", colour, lane)
            return model.path
        place = location_of(scope, node)
        kinds = {"connection": "database", "folder": "files", "catalogUri": "Iceberg"}
        known = ((place[key], kind) for key, kind in kinds.items() if key in place)
        name, kind = next(known, (node.name, "feed"))
        box = Box(name.removeprefix("${PROJECT_HOME}/"), kind, "grey", _SOURCES)
        diagram.boxes[box] = box
        return box

    for node in scope.lineage.built:
        own = add(node)
        target = Box(location_of(scope, node)["connection"], "database", "grey", _TARGETS)
        diagram.boxes[target] = target
        diagram.join(own, target)
        for key in node.reads:
            diagram.join(add(scope.lineage.nodes[key]), own)
    return diagram


def inventory(scope: Scope) -> Diagram:
    """Every feed and table, joined where rows flow. A raw table takes none from its parents."""
    diagram, nodes = Diagram("Data inventory", (_SOURCES, *LANES.values())), scope.lineage.nodes
    for node in nodes.values():
        diagram.boxes[node.id] = box_of(node, LANES[node.model.layer] if node.model else _SOURCES)
        is_raw = node.model is not None and node.model.layer is Layer.DATA_VAULT
        for key in node.reads:
            if not is_raw or isinstance(key, FeedId):
                diagram.join(key, node.id)
    return diagram


def of_tables(scope: Scope, title: str, own: Sequence[Node]) -> Diagram:
    """With the tables of other models that they read, in grey."""
    diagram = Diagram(title, boxes={node.id: box_of(node) for node in own})
    for node in own:
        tables = (key for key in node.reads if not isinstance(key, FeedId))
        for source in (scope.lineage.nodes[key] for key in tables):
            diagram.boxes.setdefault(source.id, box_of(source)._replace(colour="grey"))
            diagram.join(source.id, node.id)
    return diagram


def in_parts(scope: Scope, title: str, own: Sequence[Node]) -> list[Diagram]:
    """As `of_tables`, in pieces that can be read."""
    if len(own) <= MOST_TABLES:
        return [of_tables(scope, title, own)]
    parts: list[list[Node]] = [[]]
    for family in _families(own):
        if parts[-1] and len(parts[-1]) + len(family) > _PART:
            parts.append([])
        for node in family:
            if len(parts[-1]) == _PART:
                parts.append([])
            parts[-1].append(node)
    return [
        of_tables(scope, f"{title}, part {number} of {len(parts)}", part)
        for number, part in enumerate(parts, 1)
    ]


def _families(own: Sequence[Node]) -> Iterator[list[Node]]:
    """The sets of joined tables. In each, a hub's satellites and a fact's dimensions follow it."""
    waiting = {node.id: node for node in own}
    near: dict[NodeId, list[NodeId]] = {key: [] for key in waiting}
    for node in own:
        for key in filter(waiting.__contains__, node.reads):
            near[key].append(node.id)
            near[node.id].append(key)
    for first in filter(waiting.__contains__, near):
        family, pending = [], [first]
        while pending:
            if found := waiting.pop(pending.pop(), None):
                family.append(found)
                # The neighbour that leads to the fewest others is taken next.
                pending += sorted(near[found.id], key=lambda key: -len(near[key]))
        yield family
