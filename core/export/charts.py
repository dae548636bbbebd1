"""Where the bars of the timeline, and the boxes of the dependency graph, go."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from vaultflow.core.export.diagrams import Box, Diagram, Placement
from vaultflow.core.export.overview import label
from vaultflow.core.run.results import RunResult, TableResult

BOX_HEIGHT = 28


class Bar(NamedTuple):
    """In per cent of the time from the first load's start to the last one's end."""

    table: TableResult
    left: float
    width: float


def timeline(result: RunResult) -> list[Bar]:
    """A resumed run leaves out what its earlier try loaded."""
    began = result.started or datetime.min
    spans = [
        ((table.started - began).total_seconds(), table)
        for table in result.parts
        if table.started and table.started >= began
    ]
    first = min((start for start, _ in spans), default=0)
    total = max((start + table.seconds - first for start, table in spans), default=0) or 1
    return [
        Bar(table, 100 * (start - first) / total, 100 * table.seconds / total)
        for start, table in sorted(spans, key=lambda span: span[0])
    ]


def dependency_graph(result: RunResult) -> Placement:
    """Its boxes are the targets of the tables, and of the feeds that have tests."""
    diagram = Diagram("Dependencies")
    diagram.boxes = {table.target: Box(label(table), "", "grey") for table in result.parts}
    for model in result.models:
        for part in model.parts:
            feeds = (own.target for own in model.feeds if own.name in part.feeds and own != part)
            for read in (*part.reads, *feeds):
                if read in diagram.boxes:
                    diagram.join(read, part.target)
    return Placement(diagram, BOX_HEIGHT)


def arrow_paths(graph: Placement) -> Iterator[str]:
    """For SVG: curved between two columns, and straight through one."""
    for (source, target), bends in graph.routes.items():
        path = f"M{graph.sides(source)[1]} {graph.y[source]}"
        for before, key in pairwise([source, *bends, target]):
            start, end = graph.sides(before)[1], graph.sides(key)[0]
            middle, y = (start + end) // 2, graph.y[key]
            path += f" H{start} C{middle} {graph.y[before]} {middle} {y} {end} {y}"
        yield path
