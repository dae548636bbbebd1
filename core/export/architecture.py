"""A group's diagrams: the solution, the data inventory, and its models."""

from collections.abc import Iterator
from typing import Literal, get_args

from vaultflow.core.actions import markdown
from vaultflow.core.actions.files import write_files
from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.actions.scope import Scope
from vaultflow.core.export import drawings
from vaultflow.core.export.diagrams import Diagram, drawio, fits_mermaid, for_artifact, mermaid
from vaultflow.core.export.lineage import distinct_file_names, gaps
from vaultflow.core.model.tables import Layer
from vaultflow.core.run.state import Run

View = Literal["SOLUTION", "DATA", "MODEL", "MODELS"]

_FILES = dict(zip(Layer, ("data-vault", "business-vault", "dimensional"), strict=True))


class ArchitectureResult(ActionResult):
    folder: str
    # By file name: what it shows.
    files: dict[str, str]

    @property
    def title(self) -> str:
        return f"Diagrams of {self.group}"

    @property
    def headline(self) -> str:
        return f"{self.title}, in {self.folder}"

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
    drawn: dict[str, str] = {}
    for diagram in diagrams.values():
        if fits_mermaid(diagram):
            drawn.setdefault(mermaid(diagram), diagram.title)
        else:
            warnings.append(f"'{diagram.title}' is too large for Mermaid, and only in Draw.io")
    page += (markdown.diagram(title, text) for text, title in drawn.items())
    files = {folder / name: drawio(diagram) for name, diagram in diagrams.items()}
    write_files(files | {folder / "architecture.md": ("\n\n".join(page) + "\n").encode()})
    titles = {name: diagram.title for name, diagram in diagrams.items()}
    return ArchitectureResult(
        group=scope.name,
        folder=str(folder),
        files=titles | {"architecture.md": "The same, as Mermaid"},
        warnings=tuple(warnings),
        diagrams=for_artifact(diagrams.values()),
    )


def _diagrams(scope: Scope, view: View) -> Iterator[tuple[str, Diagram]]:
    if view == "SOLUTION":
        yield "solution", drawings.solution(scope)
    elif view == "DATA":
        yield "data-inventory", drawings.inventory(scope)
    nodes = scope.lineage.nodes.values()
    for layer in Layer:
        models = [model for model in scope.models if model.layer is layer]
        owned = [[node for node in nodes if node.model is model] for model in models]
        if view == "MODEL":
            every = [node for own in owned for node in own]
            yield f"models/{_FILES[layer]}", drawings.of_tables(scope, drawings.LANES[layer], every)
        elif view == "MODELS":
            names = distinct_file_names(model.name for model in models)
            for model, name, own in zip(models, names, owned, strict=True):
                yield (
                    f"models/{_FILES[layer]}/{name}",
                    drawings.of_tables(scope, model.path.name, own),
                )
