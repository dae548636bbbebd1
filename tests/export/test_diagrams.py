"""The diagrams hold the graph, and can be read."""

import re
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from support.commands import vaultflow
from vaultflow.core.export import diagrams
from vaultflow.core.export.architecture import export_architecture
from vaultflow.core.export.diagrams import Box, Diagram, drawio, mermaid
from vaultflow.core.export.lineage import export_lineage
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request, started


def drawn(content):
    """Each box's left, top, right and bottom by its name, and the arrows. No two boxes overlap."""
    root, boxes, names = etree.fromstring(content), {}, {}
    for cell in root.xpath("//mxCell[starts-with(@id, 'b')]"):
        x, y, width, height = (int(cell[0].get(key)) for key in ("x", "y", "width", "height"))
        name = names[cell.get("id")] = cell.get("value").splitlines()[0]
        boxes[name] = x, y, x + width, y + height
    for a, b in combinations(boxes.values(), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    edges = root.xpath("//mxCell[@edge]")
    return boxes, {(names[edge.get("source")], names[edge.get("target")]) for edge in edges}


def test_the_demo_is_drawn_from_left_to_right(demo):
    assert vaultflow("export", "architecture", "--project", demo).code == 0
    folder = demo / "work/architecture"
    found = {file.stem: drawn(file.read_bytes()) for file in folder.rglob("*.drawio")}
    for boxes, arrows in found.values():
        assert all(boxes[source][2] < boxes[target][0] for source, target in arrows)
    assert {("ShopSource", "shop.hdv"), ("shop.hbv", "sales.hdm")} <= found["solution"][1]
    assert {("orders", "hub_order"), ("sales_lines", "fact_sales")} <= found["data-inventory"][1]
    assert ("hub_order", "lnk_order_line") in found["data-vault"][1]
    assert '["fact_sales<br>(fact)"]' in (folder / "architecture.md").read_text()


def test_the_artifacts_hold_the_diagrams_that_mermaid_can_draw(demo, monkeypatch):
    def titles(action):
        with started(Request(project=str(demo)), Settings(), {}, writes=False) as run:
            return re.findall(r"## (.*)\n\n```mermaid\nflowchart", action(run).markdown())

    assert titles(export_architecture)[:3] == ["Solution", "Data inventory", "Data Vault"]
    assert titles(export_lineage) == ["Data inventory"]
    monkeypatch.setattr(diagrams, "_MERMAID_ARROWS", 20)
    assert titles(export_architecture)[:2] == ["Solution", "Data Vault"]
    assert titles(export_lineage) == ["Solution"]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1, max_size=40))
def test_any_graph_is_drawn_whole(pairs):
    diagram = Diagram("t", boxes={n: Box(str(n), "hub", "blue") for pair in pairs for n in pair})
    for pair in pairs:
        diagram.join(*pair)
    assert drawn(drawio(diagram))[1] == {(str(a), str(b)) for a, b in pairs if a != b}


def test_a_name_stays_text():
    name = '<img src=x>"] --> `y`'
    diagram = Diagram("t", boxes={1: Box(name, "hub", "blue")})
    assert list(drawn(drawio(diagram))[0]) == [name]
    assert not set('<>"]`') & set(mermaid(diagram).split('["')[1].split("<br>")[0])
