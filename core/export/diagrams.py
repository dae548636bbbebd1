"""Boxes and arrows, laid out from left to right, as Draw.io XML, as SVG and as Mermaid."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from lxml import etree

_HEIGHT, _ROW_GAP, _COLUMN_GAP, _MARGIN, _HEADING = 46, 18, 84, 18, 30
_LETTER = 7.6
_SWEEPS = 8
# With its default settings, Mermaid refuses a diagram that is larger.
_MERMAID_ARROWS, _MERMAID_TEXT = 500, 50_000
_ARTIFACT_BOXES, _ARTIFACT_DIAGRAMS = 100, 12
# Mermaid shrinks a diagram to the width of its page, so each gap costs legibility.
_MERMAID_GAPS = '%%{init: {"flowchart": {"rankSpacing": 24, "nodeSpacing": 14, "padding": 6}}}%%'
# Fill and line.
_COLOURS = {
    "blue": ("#dbeafe", "#3b82f6"),
    "green": ("#dcfce7", "#22a55b"),
    "yellow": ("#fef9c3", "#ca9a04"),
    "purple": ("#ede9fe", "#8b5cf6"),
    "orange": ("#ffedd5", "#ea7a1c"),
    "teal": ("#ccfbf1", "#14a396"),
    "grey": ("#f3f4f6", "#9ca3af"),
}


class Box(NamedTuple):
    label: str
    kind: str
    colour: str
    lane: str = ""


@dataclass
class Diagram:
    """Each of the `lanes` is a band of columns, in that order."""

    title: str
    lanes: tuple[str, ...] = ("",)
    boxes: dict[Hashable, Box] = field(default_factory=dict)
    arrows: dict[tuple[Hashable, Hashable], None] = field(default_factory=dict)

    def join(self, source: Hashable, target: Hashable) -> None:
        if source != target:
            self.arrows[source, target] = None


class _Bend(NamedTuple):
    """A place that is kept free in a column for the arrows of one box that cross it."""

    source: Hashable
    column: int


class Placement:
    """Each box's `column`, and the `y` of its middle. Arrows bend around other boxes."""

    def __init__(self, diagram: Diagram, box_height: int = _HEIGHT) -> None:
        self.diagram, self.column, self._height = diagram, _columns(diagram), box_height
        self.routes: dict[tuple[Hashable, Hashable], list[_Bend]] = {}
        # By side, -1 for left and 1 for right: what each box is joined to in the next column.
        self._near: dict[int, dict[Hashable, list[Hashable]]] = {
            side: defaultdict(list) for side in (-1, 1)
        }
        for source, target in diagram.arrows:
            bends = [_Bend(source, n) for n in range(self.column[source] + 1, self.column[target])]
            self.routes[source, target] = bends
            self.column |= {bend: bend.column for bend in bends}
            for left, right in pairwise([source, *bends, target]):
                self._near[-1][right].append(left)
                self._near[1][left].append(right)
        self.stacks: list[list[Hashable]] = [[] for _ in range(max(self.column.values()) + 1)]
        for key, number in self.column.items():
            self.stacks[number].append(key)
        self.y: dict[Hashable, float] = {}
        self._arrange()
        self.widths = [max(map(self._width, stack)) for stack in self.stacks]
        self.lefts = [
            2 * _MARGIN + sum(self.widths[:n]) + n * _COLUMN_GAP for n in range(len(self.stacks))
        ]

    def sides(self, key: Hashable) -> tuple[int, int]:
        """The `x` of the left and the right side of its column."""
        number = self.column[key]
        return self.lefts[number], self.lefts[number] + self.widths[number]

    def lanes(self) -> Iterator[tuple[str, dict[str, float]]]:
        """The name and area of each lane that has a box."""
        boxes, height = self.diagram.boxes, max(self.y.values()) + self._height / 2
        for lane in filter(None, self.diagram.lanes):
            if sides := [self.sides(key) for key, box in boxes.items() if box.lane == lane]:
                left, right = min(sides)[0] - _MARGIN, max(sides)[1] + _MARGIN
                yield lane, {"x": left, "y": _MARGIN, "width": right - left, "height": height}

    def area(self, key: Hashable) -> dict[str, float]:
        left, right = self.sides(key)
        top = self.y[key] - self._height / 2
        return {"x": left, "y": top, "width": right - left, "height": self._height}

    def _width(self, key: Hashable) -> int:
        box = self.diagram.boxes.get(key)
        return round(max(len(box.label), len(box.kind), 10) * _LETTER) + 24 if box else 0

    def _room(self, key: Hashable) -> float:
        return self._height + _ROW_GAP if key in self.diagram.boxes else _ROW_GAP

    def _arrange(self) -> None:
        """Move each box towards the middle of its neighbours, sweeping to and fro."""
        for stack in self.stacks:
            self._pack(stack, dict.fromkeys(stack, 0.0))
        for sweep in range(_SWEEPS + 1):
            side = 1 if sweep % 2 else -1
            for stack in self.stacks[::-side]:
                wanted = {}
                for key in stack:
                    near = self._near[side][key] or self._near[-side][key] or [key]
                    wanted[key] = fmean(self.y[other] for other in near)
                stack.sort(key=wanted.__getitem__)
                self._pack(stack, wanted)
        top = min(self.y.values()) - self._height / 2 - 2 * _MARGIN - _HEADING
        self.y = {key: round(y - top) for key, y in self.y.items()}

    def _pack(self, stack: list[Hashable], wanted: dict[Hashable, float]) -> None:
        """As near to the wanted heights as the order allows: runs that overlap move as one.

        Two boxes that need 60 each and both want 100 are put at 70 and 130.
        """
        offsets, used = [], 0.0
        runs: list[tuple[float, int]] = []
        for key in stack:
            offsets.append(used + self._room(key) / 2)
            used += self._room(key)
            total, count = wanted[key] - offsets[-1], 1
            while runs and runs[-1][0] / runs[-1][1] > total / count:
                earlier = runs.pop()
                total, count = total + earlier[0], count + earlier[1]
            runs.append((total, count))
        shifts = (total / count for total, count in runs for _ in range(count))
        self.y |= {key: a + b for key, a, b in zip(stack, offsets, shifts, strict=True)}


def _columns(diagram: Diagram) -> dict[Hashable, int]:
    """Within its lane, a box stands right of all that lead to it, unless they form a circle."""
    column: dict[Hashable, int] = {}
    for lane in diagram.lanes:
        first = max(column.values(), default=-1) + 1
        waiting = {key: set[Hashable]() for key, box in diagram.boxes.items() if box.lane == lane}
        for source, target in diagram.arrows:
            if source in waiting and target in waiting:
                waiting[target].add(source)
        while waiting:
            ready = [key for key, before in waiting.items() if before.isdisjoint(waiting.keys())]
            for key in ready or list(waiting)[:1]:
                column[key] = first
                del waiting[key]
            first += 1
    return column


def drawio(diagram: Diagram) -> bytes:
    """Labels are plain text, not HTML."""
    place, file = Placement(diagram), etree.Element("mxfile", host="vaultflow")
    page = etree.SubElement(file, "diagram", id="page", name=_printable(diagram.title))
    root = etree.SubElement(etree.SubElement(page, "mxGraphModel", grid="0", page="0"), "root")
    etree.SubElement(root, "mxCell", id="0")
    etree.SubElement(root, "mxCell", id="1", parent="0")

    def cell(style: str, geometry: dict[str, float], **attributes: str) -> etree._Element:
        own = {"id": f"c{len(root)}", "parent": "1", "style": f"html=0;{style}"} | attributes
        sizes = {name: str(round(size)) for name, size in geometry.items()} | {"as": "geometry"}
        return etree.SubElement(etree.SubElement(root, "mxCell", own), "mxGeometry", sizes)

    for lane, area in place.lanes():
        style = "fillColor=#fafafa;strokeColor=#e5e7eb;verticalAlign=top;spacingTop=6;"
        cell(style + "fontSize=14;fontStyle=1;fontColor=#6b7280;", area, vertex="1", value=lane)
    names = {key: f"b{number}" for number, key in enumerate(diagram.boxes)}
    for (source, target), bends in place.routes.items():
        line = _COLOURS[diagram.boxes[source].colour][1]
        style = f"edgeStyle=none;rounded=1;endArrow=block;endSize=5;strokeColor={line};"
        style += "exitX=1;exitY=0.5;entryX=0;entryY=0.5;"
        geometry = cell(
            style, {"relative": 1}, edge="1", source=names[source], target=names[target]
        )
        points = etree.SubElement(geometry, "Array", {"as": "points"})
        for bend in bends:
            left, right = place.sides(bend)
            for x in (left - _MARGIN, right + _MARGIN):
                etree.SubElement(points, "mxPoint", x=str(x), y=str(place.y[bend]))
    for key, box in diagram.boxes.items():
        area, (fill, line) = place.area(key), _COLOURS[box.colour]
        style = f"rounded=1;fillColor={fill};strokeColor={line};fontColor=#1f2937;fontSize=13;"
        cell(style, area, vertex="1", id=names[key], value=f"{_printable(box.label)}\n({box.kind})")
    return etree.tostring(file, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def svg(diagram: Diagram, links: Mapping[Hashable, str]) -> str:
    """For an HTML page, at the size at which its labels can be read. A box may link to a URL."""
    place, root = Placement(diagram), etree.Element("svg", {"text-anchor": "middle"})
    root.set("aria-label", _printable(diagram.title))

    def add(parent: etree._Element, tag: str, text: str = "", **attributes: object) -> None:
        spelled = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        etree.SubElement(parent, tag, spelled).text = _printable(text)

    lanes = list(place.lanes())
    for lane, area in lanes:
        add(root, "rect", "", **area, rx=10, fill="#f8fafc", stroke="#e5e7eb")
        add(root, "text", lane, x=area["x"] + area["width"] / 2, y=2 * _MARGIN + 6, fill="#596273")
    for (source, target), bends in place.routes.items():
        x, y, line = place.sides(source)[1], place.y[source], diagram.boxes[source].colour
        path = f"M{x} {y}"
        for key in (*bends, target):
            left, right = place.sides(key)
            middle = (x + left) / 2
            path += f"C{middle} {y} {middle} {place.y[key]} {left - 6} {place.y[key]}"
            x, y = left if key == target else right, place.y[key]
            path += f"H{x}"
        add(root, "path", d=f"{path}m-6 -4l6 4l-6 4", fill="none", stroke=_COLOURS[line][1])
    for key, box in diagram.boxes.items():
        area, (fill, line) = place.area(key), _COLOURS[box.colour]
        group = etree.SubElement(root, "a", href=links[key]) if key in links else root
        middle, y = area["x"] + area["width"] / 2, place.y[key]
        add(group, "rect", "", **area, rx=7, fill=fill, stroke=line)
        # In this font no letter is wider than the room that each has been given.
        font = {"font_family": "ui-monospace, Consolas, monospace", "font_size": 12.5}
        add(group, "text", box.label, x=middle, y=y - 2, fill="#1f2937", font_weight=600, **font)
        add(group, "text", box.kind, x=middle, y=y + 14, fill="#4b5563", font_size=11)
    top = _MARGIN - 1 if lanes else _MARGIN + _HEADING + 10
    left = _MARGIN - 1 if lanes else 2 * _MARGIN - 1
    width = place.lefts[-1] + place.widths[-1] + 2 * _MARGIN - 2 * left
    height = max(place.y.values()) + _HEIGHT // 2 + _MARGIN + 1 - top
    root.attrib.update({"width": str(width), "height": str(height)})
    root.set("viewBox", f"{left} {top} {width} {height}")
    return etree.tostring(root, encoding="unicode")


def fits_mermaid(diagram: Diagram) -> bool:
    return len(diagram.arrows) <= _MERMAID_ARROWS and len(mermaid(diagram)) <= _MERMAID_TEXT


def for_artifact(diagrams: Iterable[Diagram]) -> tuple[tuple[str, str], ...]:
    """The title and Mermaid of the first few that a browser draws quickly, each only once."""
    titles: dict[str, str] = {}
    for diagram in diagrams:
        if 0 < len(diagram.boxes) <= _ARTIFACT_BOXES and fits_mermaid(diagram):
            titles.setdefault(mermaid(diagram), diagram.title)
    return tuple((title, text) for text, title in titles.items())[:_ARTIFACT_DIAGRAMS]


def mermaid(diagram: Diagram) -> str:
    def quoted(text: str) -> str:
        return re.sub(
            r"[^\w .()/-]|__|\b_|_\b", lambda m: "".join(f"#{ord(c)};" for c in m[0]), text
        )

    names = {key: f"b{number}" for number, key in enumerate(diagram.boxes)}
    lines = ["flowchart LR", f"  {_MERMAID_GAPS}"]
    for number, lane in enumerate(diagram.lanes):
        boxes = [
            f'    {names[key]}["{quoted(box.label)}<br>({box.kind})"]:::{box.colour}'
            for key, box in diagram.boxes.items()
            if box.lane == lane
        ]
        lines += (
            [f'  subgraph lane{number}["{lane}"]', *boxes, "  end"] if lane and boxes else boxes
        )
    lines += [f"  {names[source]} --> {names[target]}" for source, target in diagram.arrows]
    if diagram.arrows:  # A grey that shows on a light page and on a dark one.
        lines.append("  linkStyle default stroke:#8792a2,stroke-width:2px")
    for colour in dict.fromkeys(box.colour for box in diagram.boxes.values()):
        fill, line = _COLOURS[colour]
        lines.append(f"  classDef {colour} fill:{fill},stroke:{line},color:#1f2937")
    return "\n".join(lines)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
