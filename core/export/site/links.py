"""The names and addresses of a site's pages."""

import hashlib
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from vaultflow.core.actions.scope import Scope
from vaultflow.core.export.drawings import box_of
from vaultflow.core.lineage.nodes import Node, NodeId
from vaultflow.core.model.tables import Model

# Windows keeps these for devices, whatever follows the dot.
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


class Link(NamedTuple):
    text: str
    kind: str = ""
    colour: str = "grey"
    # From the site's folder. Empty for a table that has no page.
    href: str = ""


class Links:
    """Each feed, model and model's table has a page."""

    def __init__(self, scope: Scope) -> None:
        self._mask, self._nodes = scope.run.mask, scope.lineage.nodes
        self._taken: Counter[str] = Counter()
        self._of_nodes = {key: self._new(node) for key, node in self._nodes.items()}
        self._of_models: dict[Path, Link] = {}
        for model in (*scope.models, *(node.model for node in self._nodes.values())):
            if model and model.path not in self._of_models:
                name = self._mask(model.path.name)
                href = self._path("models", name.removesuffix(".yaml").replace(".", "_"))
                self._of_models[model.path] = Link(name, "model", href=href)

    def _new(self, node: Node) -> Link:
        name = self._mask(node.name)
        folder = "feeds" if node.feed else "tables" if node.table else ""
        return Link(name, node.kind, box_of(node).colour, folder and self._path(folder, name))

    def _path(self, folder: str, name: str) -> str:
        stem = f"{folder}/{slug(name)}"
        self._taken[stem] += 1
        # No slug has a dot, so a numbered one is no other's.
        return f"{stem}.html" if self._taken[stem] == 1 else f"{stem}.{self._taken[stem]}.html"

    def find(self, key: NodeId) -> Link | None:
        return self._of_nodes.get(key)

    def to(self, node: Node, column: str | None = None) -> Link:
        link = self._of_nodes[node.id]
        if column is None:
            return link
        name = self._mask(column)
        href = link.href and f"{link.href}#{anchor(name)}"
        return link._replace(text=f"{link.text}.{name}", href=href)

    def to_model(self, model: Model) -> Link:
        return self._of_models[model.path]


def anchor(column: str) -> str:
    return f"column-{slug(column)}"


def slug(name: str) -> str:
    """Safe in a URL and on any file system. It is the same in each export, so bookmarks last."""
    lower = name.lower()
    plain = re.sub(r"[^a-z0-9_]+", "-", lower).strip("-")[:80]
    if plain == lower and plain and not _DEVICE.fullmatch(plain):
        return plain
    mark = hashlib.sha256(lower.encode(errors="replace")).hexdigest()[:8]
    return f"{plain}-{mark}".lstrip("-")
