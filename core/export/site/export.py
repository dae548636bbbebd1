"""`export docs`: a group's site, from its models alone."""

import json
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from vaultflow.core.actions.results import ActionResult, page
from vaultflow.core.actions.scope import Scope
from vaultflow.core.export.drawings import LANES
from vaultflow.core.export.lineage import gaps
from vaultflow.core.export.places import learn_secrets
from vaultflow.core.export.site.entries import Entries, Entry
from vaultflow.core.export.site.figures import Figures
from vaultflow.core.export.site.folder import write_site
from vaultflow.core.export.site.links import Link, Links, slug
from vaultflow.core.export.site.matrix import bus_matrix
from vaultflow.core.lineage.descriptions import Meanings
from vaultflow.core.model.tables import Layer
from vaultflow.core.run.state import Run


class DocsResult(ActionResult):
    folder: str
    tables: int
    feeds: int

    @property
    def title(self) -> str:
        return f"The site of {self.group}"

    @property
    def headline(self) -> str:
        start = Path(self.folder, "index.html")
        return f"{self.title}, with {self.tables} tables, starts at {start}"


class _ModelEntry(NamedTuple):
    link: Link
    layer: str
    description: str
    tables: list[Entry]


def export_docs(run: Run, output_folder: str | None = None) -> DocsResult:
    """Write a static site for analysts: a page for each table, the bus matrix and the diagrams.

    Args:
        output_folder: Default: work/docs/GROUP.
    """
    scope = Scope.opened(run)
    learn_secrets(scope)
    folder = run.path(output_folder or f"work/docs/{slug(scope.name)}")
    site = _Site(scope)
    write_site(folder, {name: text.encode(errors="replace") for name, text in site.files()})
    strays = (f"{own.problem}. {own.remedy}".rstrip(".") for own in site.meanings.strays())
    return DocsResult(
        group=scope.name,
        folder=str(folder),
        tables=len(site.tables),
        feeds=len(site.feeds),
        warnings=(*gaps(scope), *map(run.mask, strays)),
    )


class _Site:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.links = scope, Links(scope)
        self.meanings = Meanings(scope.lineage, scope.models)
        entries = Entries(scope, self.links, self.meanings).all()
        entries.sort(key=lambda entry: entry.link.text.lower())
        self.feeds = [entry for entry in entries if not entry.model]
        self.models = self._models(entries)
        self.tables = [entry for model in self.models for entry in model.tables]

    def _models(self, entries: list[Entry]) -> list[_ModelEntry]:
        """The marts come first, since analysts start there."""
        tables: dict[Link | None, list[Entry]] = defaultdict(list)
        for entry in entries:
            tables[entry.model].append(entry)
        named = (*self.scope.models, *(entry.node.model for entry in entries))
        models = {self.links.to_model(model): model for model in named if model}
        return [
            _ModelEntry(link, LANES[layer], self.scope.run.mask(model.description), tables[link])
            for layer in reversed(Layer)
            for link, model in models.items()
            if model.layer is layer
        ]

    def files(self) -> Iterator[tuple[str, str]]:
        """Each one's path in the folder, and its text."""
        figures, matrix = Figures(self.scope, self.links), bus_matrix(self.scope, self.links)
        for name in ("site.css", "search.js"):
            yield name, files(__package__).joinpath(name).read_text(encoding="utf-8")
        yield "search-index.js", self._search_index()
        yield self._page("index.html", "index", tables=self.tables, feeds=self.feeds)
        yield self._page("matrix.html", "matrix", matrix=matrix)
        yield self._page("diagrams.html", "diagrams", figures=figures.of_group())
        for model in self.models:
            drawn = figures.of_model([entry.node for entry in model.tables])
            yield self._page(model.link.href, "model", model=model, figures=drawn)
        for entry in (*self.tables, *self.feeds):
            around = figures.around(entry.node)
            yield self._page(entry.link.href, "table", entry=entry, figure=around)

    def _page(self, path: str, template: str, **values: object) -> tuple[str, str]:
        return path, page(
            f"export/site/{template}.html.j2",
            group=self.scope.run.mask(self.scope.name),
            path=path,
            root="../" * path.count("/"),
            models=self.models,
            **values,
        )

    def _search_index(self) -> str:
        """A script, since a page that is opened from a file may not fetch JSON."""
        index = [
            {
                **entry.link._asdict(),
                "description": entry.description,
                "columns": [
                    [column.name, column.anchor, column.description] for column in entry.columns
                ],
            }
            for entry in (*self.tables, *self.feeds)
        ]
        return f"indexTables({json.dumps(index, separators=(',', ':'))});\n"
