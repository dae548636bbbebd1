"""Joins that stay linear.

MariaDB scans the inner side of a join or an EXISTS once per outer row, unless an index serves it.
It does index a derived table by itself, but only on a short column that is compared with `=`. So
the inner side becomes a derived table with a checksum of its keys, which is compared first.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from vaultflow.core.engines.maria.calls import replaced
from vaultflow.core.engines.translating import relation_of
from vaultflow.core.sql.tables import Relation, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, fn, lit, select, star, sub

_PROBE = "_vf_probe"
# A limit keeps a derived table from being merged into its reader.
_NO_LIMIT = 2**64 - 2


def fenced(query: Query) -> Query:
    if query.args.get("limit"):
        return query
    return type(query)(**query.args | {"limit": exp.Limit(expression=lit(_NO_LIMIT))})


def _terms(condition: Expr) -> Iterator[Expr]:
    if isinstance(condition, exp.And):
        yield from _terms(condition.this)
        yield from _terms(condition.expression)
    else:
        yield condition


def _key_pairs(alias: str, condition: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The equalities between a value of the inner side and one of the outer."""
    for term in _terms(condition):
        if isinstance(term, exp.EQ | exp.NullSafeEQ):
            sides = term.this, term.expression
            for inner, outer in (sides, sides[::-1]):
                own, other = ({c.table for c in s.find_all(exp.Column)} for s in (inner, outer))
                if own == {alias} and other and not other & {alias, ""}:
                    yield inner, outer


def _checksum(values: Sequence[Expr]) -> Expr:
    """Equal for 1 and 1.00, and for a date and its midnight."""
    zeroed = (replaced(value, dict.fromkeys(".: ", "0")) for value in values)
    texts = (exp.Trim(this=text, expression=lit("0"), position="TRAILING") for text in zeroed)
    return fn("CRC32", fn("CONCAT_WS", "|", *texts))


@dataclass(frozen=True)
class Joins:
    tables: Mapping[Relation, Table]

    def _stored(self, source: Expr) -> Table | None:
        return self.tables.get(relation_of(source)) if isinstance(source, exp.Table) else None

    def is_indexed(self, source: Expr, condition: Expr) -> bool:
        stored, pairs = self._stored(source), _key_pairs(source.alias, condition)
        sought = {inner.name for inner, _ in pairs if isinstance(inner, exp.Column)}
        return stored is not None and any(index[0] in sought for index in stored.indexes)

    def probed(self, source: Expr, condition: Expr, scope: Expr | None = None) -> tuple[Expr, Expr]:
        """The inner side and the condition. Of a stored table, only what `scope` names is kept."""
        alias = source.alias
        pairs = list(_key_pairs(alias, condition))
        if not pairs or self.is_indexed(source, condition):
            return source, condition
        inner, outer = zip(*pairs, strict=True)
        kept = [star(alias)]
        if scope is not None and (stored := self._stored(source)):
            named = {c.name for c in scope.find_all(exp.Column) if c.table in (alias, "")}
            kept = list(cols((c.name for c in stored.columns if c.name in named), alias).values())
        rows = fenced(select([*kept, _checksum(inner).as_(_PROBE, quoted=True)], source))
        # Hidden, or the index would be meant for its columns too, and be given up as too long.
        hidden = exp.Is(this=exp.Paren(this=condition), expression=lit(True))
        return sub(rows, alias), all_of(eq(col(_PROBE, alias), _checksum(outer)), hidden)

    def of_select(self, query: exp.Select) -> exp.Select:
        for joined in query.args.get("joins") or ():
            if (on := joined.args.get("on")) is not None:
                source, on = self.probed(joined.this, on, query)
                joined.set("this", source)
                joined.set("on", on)
                joined.set("kind", None if joined.side else "STRAIGHT_JOIN")
        return query

    def of_exists(self, test: exp.Exists) -> Expr:
        query = test.this
        if where := query.args.get("where"):
            source, condition = self.probed(query.args["from_"].this, where.this, where)
            return exp.Exists(this=select([lit(1)], source, where=condition))
        return test
