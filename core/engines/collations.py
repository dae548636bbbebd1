"""A Dialect for an engine where a stored column's collation may take two texts for equal."""

from collections.abc import Collection, Iterable, Mapping
from copy import copy
from typing import Self

from sqlglot import exp

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.translating import relation_of
from vaultflow.core.sql.tables import Relation, Table
from vaultflow.core.sql.trees import Expr, col, select, sub, table


class CollatingDialect(Dialect):
    """Reads such columns without their collation, so that COTE and CÔTE stay two keys."""

    # Set by `among`. Usually there are none, and then no tree is walked.
    _collated: Mapping[Relation, Table] = {}

    def among(self, tables: Iterable[Table], changed: Collection[Relation] = ()) -> Self:
        if not (collated := {stored.relation: stored for stored in tables if stored.collated}):
            return self
        other = copy(self)
        other._collated = collated
        return other

    def render(self, tree: Expr) -> str:
        # A table by itself is a name, as in INSERT INTO.
        if self._collated and not isinstance(tree, exp.Table):
            tree = tree.transform(self._read)
        return super().render(tree)

    def _read(self, node: Expr) -> Expr:
        stored = self._collated.get(relation_of(node)) if isinstance(node, exp.Table) else None
        if stored is None:
            return node
        values = {column.name: col(column.name) for column in stored.columns}
        exact = {name: self.uncollated(col(name)) for name in stored.collated}
        return sub(select(values | exact, table(stored.relation)), node.alias_or_name)
