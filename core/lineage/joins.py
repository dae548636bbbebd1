"""The tables that one SELECT joins, and the columns that are equal in its rows."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from vaultflow.core.lineage.nodes import NodeId, Origin


@dataclass(eq=False)
class JoinedTable:
    """One name in a FROM clause. A subquery may read several nodes."""

    nodes: set[NodeId]
    # The columns, in lower case, that may reach the result. `*` stands for any of a node's.
    gives: set[tuple[NodeId, str]]


class Side(NamedTuple):
    table: JoinedTable
    origins: list[Origin]


class Equality(NamedTuple):
    """A row that has the table of `own` also has that of `other`, and the two are equal."""

    own: Side
    other: Side


@dataclass
class Joined:
    """The subqueries that give it columns row by row count as parts of the SELECT."""

    tables: list[JoinedTable] = field(default_factory=list)
    equalities: list[Equality] = field(default_factory=list)

    def equate(self, own: Side, other: Side, bound: Collection[JoinedTable]) -> None:
        """`bound` are the tables that are in a row only if the two are equal."""
        if own.table in bound:
            self.equalities.append(Equality(own, other))


def bound_by(
    join: exp.Join, earlier: list[JoinedTable], new: list[JoinedTable]
) -> list[JoinedTable]:
    """The tables that are in a row only if the join's condition holds."""
    if join.kind == "ANTI":
        return []
    return {"": [*earlier, *new], "LEFT": new, "RIGHT": earlier}.get(join.side, [])


def equal_columns(condition: exp.Expr | None) -> Iterator[tuple[exp.Column, exp.Column]]:
    """Those that must be equal, and so none under OR or NOT."""
    containers = exp.Where, exp.And, exp.Paren
    parts = condition.walk(prune=lambda part: not isinstance(part, containers)) if condition else ()
    for part in parts:
        if isinstance(part, exp.EQ | exp.NullSafeEQ):
            left, right = _as_key(part.left), _as_key(part.right)
            if isinstance(left, exp.Column) and isinstance(right, exp.Column):
                yield left, right


def _as_key(value: exp.Expr) -> exp.Expr:
    """Without what only spells a key as its hash does, or makes it NULL."""
    value = value.unnest()
    if isinstance(value, exp.Case) and len(value.args["ifs"]) == 1:
        return value if value.args.get("default") else _as_key(value.args["ifs"][0].args["true"])
    is_spelling = isinstance(value, exp.Upper | exp.Lower | exp.Cast | exp.Nullif)
    is_trim = isinstance(value, exp.Trim) and not value.expression
    return _as_key(value.this) if is_spelling or is_trim else value
