"""A Dialect for an engine whose functions are not the ones that compilers call."""

from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from typing import Any, ClassVar, Self, TypeAlias

from sqlglot import exp

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.sql.tables import Relation, Table
from vaultflow.core.sql.trees import Expr, coalesce, fn

Call: TypeAlias = Callable[..., Expr]


def ignoring_null(function: str) -> Call:
    """LEAST or GREATEST of two, which is NULL only if both are."""
    return lambda one, other: coalesce(fn(function, one, other), one, other)


def renamed(function: str) -> Call:
    return lambda *arguments: fn(function, *arguments)


class TranslatingDialect(Dialect):
    # By the upper-case name of a function. One that is named in lower case is the engine's own.
    calls: ClassVar[Mapping[str, Call]]
    # The casts that literals bring along.
    casts: ClassVar[Mapping[str, str]]
    materializes = False
    # Set by `among`.
    tables: Mapping[Relation, Table] | None = None
    changed: Collection[Relation] = ()

    def among(self, tables: Iterable[Table], changed: Collection[Relation] = ()) -> Self:
        other = copy(self)
        other.tables, other.changed = {table.relation: table for table in tables}, changed
        return other

    def render(self, tree: Expr) -> str:
        return self.as_it_is(self.translated(tree))

    def as_it_is(self, tree: Expr) -> str:
        return super().render(tree)

    def relation_sql(self, relation: Relation) -> str:
        parts = (relation.catalog, relation.schema, relation.name)
        return ".".join(map(self.quote, filter(None, parts)))

    def translated(self, tree: Expr) -> Expr:
        """A new tree, in which each node has passed `translate` after its children."""

        def part(value: Any) -> Any:
            return self.translated(value) if isinstance(value, exp.Expr) else value

        parts = {
            key: list(map(part, value)) if isinstance(value, list) else part(value)
            for key, value in tree.args.items()
        }
        return self.translate(type(tree)(**parts))

    def translate(self, node: Expr) -> Expr:
        if isinstance(node, exp.Anonymous) and node.name in self.calls:
            return self.calls[node.name](*node.expressions)
        if isinstance(node, exp.Alias) and isinstance(written := node.args["alias"], exp.Var):
            node.set("alias", exp.Var(this=self.casts.get(written.name, written.name)))
        return node


def relation_of(node: exp.Table) -> Relation:
    return Relation(node.name, node.db or None, node.catalog or None)
