"""Window functions, which may put one person's value into the row of another."""

from collections.abc import Collection, Iterator

from sqlglot import exp

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.lineage.nodes import Node
from vaultflow.core.model.feeds import QuerySource
from vaultflow.core.model.graph import parsed


def moved_by_windows(node: Node, keys: Collection[tuple[str, ...]]) -> set[str]:
    """The lower-case names of the columns that it takes from rows of other keys.

    `LAG(name) OVER (PARTITION BY person_hk ...)` stays with one person, if that is among `keys`.
    """
    moved: set[str] = set()
    for window in _windows(node):
        plain = (own for own in _partition(window) if isinstance(own, exp.Column))
        partition = {own.name.lower() for own in plain}
        if not any(partition.issuperset(key) for key in keys):
            moved |= {own.name.lower() for own in window.this.find_all(exp.Column)}
    return moved


def _windows(node: Node) -> Iterator[exp.Window]:
    assert node.model and node.table
    compiler = compiler_for(node.model, node.table, Context.offline(node.model))
    for source in compiler.inputs().values():
        if isinstance(source, QuerySource) and (tree := parsed(source.sql)):
            yield from tree.find_all(exp.Window)


def _partition(window: exp.Window) -> list[exp.Expr]:
    """Also that of the window which it names, as in `OVER w`."""
    query, name = window.parent_select, window.alias.lower()
    named = (query and query.args.get("windows")) or ()
    windows = [window, *(own for own in named if own.name.lower() == name)]
    return [part for own in windows for part in own.args.get("partition_by") or ()]
