"""A group's diagrams: the solution, the data inventory, and its models."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, get_args

from vaultflow.core.actions import markdown
from vaultflow.core.actions.files import write_files
from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.actions.scope import Scope
from vaultflow.core.export.diagrams import Box, Diagram, drawio, mermaid
from vaultflow.core.export.lineage import distinct_file_names, gaps
from vaultflow.core.export.places import location_of
from vaultflow.core.lineage.nodes import FeedId, Node
from vaultflow.core.model.tables import Layer
from vaultflow.core.run.state import Run

View = Literal["SOLUTION", "DATA", "MODEL", "MODELS"]

_SOURCES, _TARGETS = "Sources", "Targets"
_LANES = dict(zip(Layer, ("Data Vault", "Business Vault", "Dimensional"), strict=True))
_FILES = dict(zip(Layer, ("data-vault", "business-vault", "dimensional"), strict=True))
_LAYER_COLOURS = dict(zip(Layer, ("blue", "purple", "teal"), strict=True))
_KIND_COLOURS = {"link": "green", "satellite": "yellow", "status satellite": "yellow"}
_FACTS = ("fact", "factless fact", "aggregate fact", "periodic snapshot", "accumulating snapshot")
# With its default settings, Mermaid refuses a diagram that is larger.
_MERMAID_ARROWS, _MERMAID_TEXT = 500, 50_000


class ArchitectureResult(ActionResult):
    folder: str
    # By file name: what it shows.
    files: dict[str, str]

    @property
    def headline(self) -> str:
        return f"Diagrams of {self.group}, in {self.folder}"

    def sections(self) -> Sections:
        return {"Files": [{"file": name, "shows": title} for name, title in self.files.items()]}


def export_architecture(
    run: Run, output_folder: str | None = None, views: list[View] | None = None
) -> ArchitectureResult:
    """Draw the group as Draw.io files, and as Mermaid for a README.

    Args:
        output_folder: Default: work/architecture.
        views: Default: all.
    """
    scope, folder = Scope.opened(run), run.path(output_folder or "work/architecture")
    found = (pair for view in views or get_args(View) for pair in _diagrams(scope, view))
    diagrams = {f"{name}.drawio": diagram for name, diagram in found if diagram.boxes}
    page, warnings = [f"# {markdown.escape(scope.name)}"], list(gaps(scope))
    for diagram in diagrams.values():
        text = mermaid(diagram)
        if len(diagram.arrows) > _MERMAID_ARROWS or len(text) > _MERMAID_TEXT:
            warnings.append(f"'{diagram.title}' is too large for Mermaid, and only in Draw.io")
        elif (block := f"```mermaid\n{text}\n```") not in page:
            page += [f"## {markdown.escape(diagram.title)}", block]
    files = {folder / name: drawio(diagram) for name, diagram in diagrams.items()}
    write_files(files | {folder / "architecture.md": ("\n\n".join(page) + "\n").encode()})
    titles = {name: diagram.title for name, diagram in diagrams.items()}
    return ArchitectureResult(
        group=scope.name,
        folder=str(folder),
        files=titles | {"architecture.md": "The same, as Mermaid"},
        warnings=tuple(warnings),
    )


def _diagrams(scope: Scope, view: View) -> Iterator[tuple[str, Diagram]]:
    if view == "SOLUTION":
        yield "solution", _solution(scope)
    elif view == "DATA":
        yield "data-inventory", _inventory(scope)
    nodes = scope.lineage.nodes.values()
    for layer in Layer:
        models = [model for model in scope.models if model.layer is layer]
        owned = [[node for node in nodes if node.model is model] for model in models]
        if view == "MODEL":
            every = [node for own in owned for node in own]
            yield f"models/{_FILES[layer]}", _tables(scope, _LANES[layer], every)
        elif view == "MODELS":
            names = distinct_file_names(model.name for model in models)
            for model, name, own in zip(models, names, owned, strict=True):
                yield f"models/{_FILES[layer]}/{name}", _tables(scope, model.path.name, own)


def _box(node: Node, lane: str = "") -> Box:
    if node.model is None:
        return Box(node.name, node.kind, "grey", lane)
    usual = "orange" if node.kind in _FACTS else _LAYER_COLOURS[node.model.layer]
    return Box(node.name, node.kind, _KIND_COLOURS.get(node.kind, usual), lane)


def _solution(scope: Scope) -> Diagram:
    """The systems that feed each model, the models that read it, and where it is stored."""
    diagram = Diagram("Solution", (_SOURCES, *_LANES.values(), _TARGETS))

    def add(node: Node) -> Hashable:
        if model := node.model:
            lane, colour = _LANES[model.layer], _LAYER_COLOURS[model.layer]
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


def _inventory(scope: Scope) -> Diagram:
    """Every feed and table, joined where rows flow. A raw table takes none from its parents."""
    diagram, nodes = Diagram("Data inventory", (_SOURCES, *_LANES.values())), scope.lineage.nodes
    for node in nodes.values():
        diagram.boxes[node.id] = _box(node, _LANES[node.model.layer] if node.model else _SOURCES)
        is_raw = node.model is not None and node.model.layer is Layer.DATA_VAULT
        for key in node.reads:
            if not is_raw or isinstance(key, FeedId):
                diagram.join(key, node.id)
    return diagram


def _tables(scope: Scope, title: str, own: Sequence[Node]) -> Diagram:
    """With the tables of other models that they read, in grey."""
    diagram = Diagram(title, boxes={node.id: _box(node) for node in own})
    for node in own:
        tables = (key for key in node.reads if not isinstance(key, FeedId))
        for source in (scope.lineage.nodes[key] for key in tables):
            diagram.boxes.setdefault(source.id, _box(source)._replace(colour="grey"))
            diagram.join(source.id, node.id)
    return diagram
