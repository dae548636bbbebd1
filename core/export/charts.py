"""Where the bars of the timeline, and the boxes of the dependency graph, go."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from statistics import mean

from vaultflow.core.run.results import RunResult, TableResult

BOX_WIDTH, BOX_HEIGHT = 176, 28
_COLUMN_GAP, _ROW_GAP = 56, 10


@dataclass(frozen=True)
class Bar:
    """In per cent of the time from the first load's start to the last one's end."""

    table: TableResult
    left: float
    width: float


def timeline(result: RunResult) -> list[Bar]:
    """A resumed run leaves out what its earlier try loaded."""
    began = result.started or datetime.min
    spans = [
        ((table.started - began).total_seconds(), table)
        for table in result.tables
        if table.started and table.started >= began
    ]
    first = min((start for start, _ in spans), default=0)
    total = max((start + table.seconds - first for start, table in spans), default=0) or 1
    return [
        Bar(table, 100 * (start - first) / total, 100 * table.seconds / total)
        for start, table in sorted(spans, key=lambda span: span[0])
    ]


@dataclass(frozen=True)
class Box:
    table: TableResult
    x: int
    y: int


@dataclass(frozen=True)
class Graph:
    boxes: list[Box]
    edges: list[tuple[Box, Box]]
    width: int
    height: int


def dependency_graph(result: RunResult) -> Graph:
    """Each table stands right of all that it reads, and as near their height as it can."""
    waiting = {table.target: table for table in result.tables}
    boxes: dict[str, Box] = {}
    rows: defaultdict[int, int] = defaultdict(int)

    def height(table: TableResult) -> float:
        return mean([boxes[read].y for read in table.reads if read in boxes] or [0])

    while waiting:
        ready = [t for t in waiting.values() if not waiting.keys() & set(t.reads) - {t.target}]
        column = len(rows)
        for table in sorted(ready or waiting.values(), key=height):
            x, y = column * (BOX_WIDTH + _COLUMN_GAP), rows[column] * (BOX_HEIGHT + _ROW_GAP)
            boxes[table.target] = Box(waiting.pop(table.target), x, y)
            rows[column] += 1
    edges = [
        (boxes[read], box)
        for box in boxes.values()
        for read in box.table.reads
        if read in boxes and boxes[read] is not box
    ]
    width = max((box.x for box in boxes.values()), default=0) + BOX_WIDTH
    return Graph(
        list(boxes.values()), edges, width, max(rows.values(), default=0) * (BOX_HEIGHT + _ROW_GAP)
    )
