"""A site's diagrams, as SVG whose boxes link to their pages."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from vaultflow.core.actions.scope import Scope
from vaultflow.core.export import drawings
from vaultflow.core.export.diagrams import Box, Diagram, svg
from vaultflow.core.export.site.links import Links
from vaultflow.core.lineage.graph import Spot
from vaultflow.core.lineage.nodes import Node

# On each side of a table. Its page lists all of them in words.
_MOST_NEIGHBOURS = 10


class Figure(NamedTuple):
    title: str
    svg: str


class Figures:
    def __init__(self, scope: Scope, links: Links) -> None:
        self._scope = scope
        self._hrefs: dict[Hashable, str] = {}
        for node in scope.lineage.nodes.values():
            self._hrefs[node.id] = links.to(node).href
            if node.model:
                self._hrefs[node.model.path] = links.to_model(node.model).href

    def of_group(self) -> list[Figure]:
        """All feeds and tables in one diagram only while that can be read."""
        diagrams = [drawings.solution(self._scope)]
        if len(self._scope.lineage.nodes) <= drawings.MOST_TABLES:
            diagrams.append(drawings.inventory(self._scope))
        return [self._drawn(diagram, "") for diagram in diagrams if diagram.boxes]

    def of_model(self, nodes: Sequence[Node]) -> list[Figure]:
        parts = drawings.in_parts(self._scope, "Diagram", nodes) if nodes else []
        return [self._drawn(diagram, "../") for diagram in parts]

    def around(self, node: Node) -> Figure | None:
        """What it reads, and what reads it."""
        lineage = self._scope.lineage
        diagram = Diagram(f"Around {node.name}", boxes={node.id: drawings.box_of(node)})
        for side in (lineage.sources, lineage.readers):
            near = [spot.node for spot, _ in side(Spot(node))]
            boxes: dict[Hashable, Box] = {n.id: drawings.box_of(n) for n in near[:_MOST_NEIGHBOURS]}
            if more := len(near) - len(boxes):
                boxes[side] = Box(f"{more} more", "listed below", "grey")
            diagram.boxes |= boxes
            for key in boxes:
                diagram.join(*((key, node.id) if side == lineage.sources else (node.id, key)))
        return self._drawn(diagram, "../") if diagram.arrows else None

    def _drawn(self, diagram: Diagram, root: str) -> Figure:
        mask, boxes = self._scope.run.mask, diagram.boxes
        diagram.title = mask(diagram.title)
        diagram.boxes = {key: box._replace(label=mask(box.label)) for key, box in boxes.items()}
        hrefs = {key: root + href for key in boxes if (href := self._hrefs.get(key))}
        return Figure(diagram.title, svg(diagram, hrefs))
