"""What each column means: its own description, or that of the column it is a copy of."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from vaultflow.core.lineage.graph import Lineage
from vaultflow.core.lineage.nodes import Node, NodeId
from vaultflow.core.model.base import Finding, choices, warning
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import Scd2, SourceQuery
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.sql.tables import Way


class Meanings:
    """Of a Lineage's nodes. A table that two models load has the first description given."""

    def __init__(self, lineage: Lineage, models: Sequence[Model]) -> None:
        self._nodes, self._models = lineage.nodes, models
        self._columns: dict[tuple[NodeId, str], str] = {}

    @cached_property
    def _declarations(self) -> dict[NodeId, list[tuple[Model, ModelTable]]]:
        found: dict[NodeId, list[tuple[Model, ModelTable]]] = {}
        referred = (node.model for node in self._nodes.values() if node.model)
        for model in {model.path: model for model in (*self._models, *referred)}.values():
            for table in filter(model.is_stored, model.tables):
                found.setdefault(model.id_of(table), []).append((model, table))
        return found

    @cached_property
    def _own(self) -> dict[NodeId, dict[str, str]]:
        found: dict[NodeId, dict[str, str]] = {}
        for key, node in self._nodes.items():
            fields = node.feed.fields if node.feed else ()
            found[key] = {f.name.lower(): f.description for f in fields if f.description}
            for model, table in reversed(self._declarations.get(key, ())):
                found[key] |= _from_source_queries(model, table) | table.described_columns
        return found

    def declared(self, node: Node) -> list[ModelTable]:
        """The table as each model that has it declares it."""
        return [table for _, table in self._declarations.get(node.id, ())]

    def of_table(self, node: Node) -> str:
        if node.feed:
            return node.feed.description
        return next((table.description for table in self.declared(node) if table.description), "")

    def of_columns(self, node: Node) -> dict[str, str]:
        """By lower-case name, also of the columns that only a description tells of."""
        inherited = {name: self.of_column(node, name) for name in node.columns}
        return {name: text for name, text in (inherited | self._own[node.id]).items() if text}

    def of_column(self, node: Node, name: str) -> str:
        """It inherits nothing from origins whose descriptions differ."""
        key = node.id, name.lower()
        if key not in self._columns:
            self._columns[key] = self._own[node.id].get(key[1], "")  # Also ends a circle.
            column = node.columns.get(key[1])
            origins = column.origins if column and not self._columns[key] else []
            if all(origin.way is Way.COPIED for origin in origins):
                texts = {self.of_column(self._nodes[o.node], o.column) for o in origins} - {""}
                if len(texts) == 1:
                    self._columns[key] = texts.pop()
        return self._columns[key]

    def strays(self) -> Iterator[Finding]:
        """The entries of `column_descriptions` that name no column."""
        for key, declarations in self._declarations.items():
            node = self._nodes[key]
            if node.gap or not node.described:
                continue
            for _, table in declarations:
                for name in table.column_descriptions:
                    if name.lower() not in node.columns:
                        known = (column.name for column in node.columns.values())
                        problem = f"{table} has no column '{name}' to describe"
                        yield warning(table.at, problem, choices(name, known, "columns"))


def _from_source_queries(model: Model, table: ModelTable) -> dict[str, str]:
    """Lineage looks through a source query, and so would pass its columns' descriptions by."""
    if not (isinstance(model, BusinessModel) and isinstance(table, Scd2)):
        return {}
    found = {}
    for query in map(model.find, table.input_names):
        if isinstance(query, SourceQuery):
            described = query.described_columns
            if not table.mappings:
                return described
            for mapping in table.mappings:
                if mapping.input == query.name and mapping.field.lower() in described:
                    found[mapping.column.lower()] = described[mapping.field.lower()]
    return found
