"""Builders for sqlglot trees. Names enter as identifiers and values as literals, never as SQL.

They make nodes directly, so nothing is copied or reinterpreted for a dialect. A node may
therefore stand in several trees: never change one in place.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import reduce
from typing import Literal, TypeAlias

from sqlglot import exp

from vaultflow.core.sql.tables import Relation

Expr: TypeAlias = exp.Expr
Query: TypeAlias = exp.Query
Join: TypeAlias = exp.Join
Constant: TypeAlias = str | int | float | Decimal | bool | date | None
Operand: TypeAlias = Expr | Constant

STAR = exp.Star()
# Arguments of nodes, for `printing`: a subquery's name as a stage, and the mark of a user's text.
STAGE, VERBATIM = "stage", "verbatim"


def name(text: str) -> exp.Identifier:
    return exp.Identifier(this=text, quoted=True)


def col(column: str, table: str | None = None) -> Expr:
    return exp.Column(this=name(column), table=name(table) if table else None)


def cols(columns: Iterable[str], table: str | None = None) -> dict[str, Expr]:
    """Columns under their own names, for `select`."""
    return {column: col(column, table) for column in columns}


def verbatim(sql: str) -> Expr:
    """A user's SQL, which is sent as it is."""
    return exp.Var(this=sql, **{VERBATIM: True})


def users_query(sql: str) -> Expr:
    """A query that is sent as it is, and that `users_text` finds again in a tree."""
    node = verbatim(sql)
    node.meta["users_query"] = sql
    return node


def users_text(node: Expr) -> str | None:
    text: str | None = node.meta.get("users_query") if isinstance(node, exp.Var) else None
    return text


def lit(value: Operand) -> Expr:
    """A constant; a tree passes through."""
    match value:
        case exp.Expr():
            return value
        case None:
            return exp.Null()
        case bool():
            return exp.Boolean(this=value)
        case str():
            return exp.Literal.string(value)
        case datetime():
            return cast_as(value.isoformat(" "), "TIMESTAMP")
        case date():
            return cast_as(value.isoformat(), "DATE")
        case _:
            return exp.Literal.number(value)


def cast_as(value: Operand, type_sql: str) -> Expr:
    return exp.Anonymous(this="CAST", expressions=[_as_type(lit(value), type_sql)])


def _as_type(value: Expr, type_sql: str) -> Expr:
    return exp.Alias(this=value, alias=exp.Var(this=type_sql))


def interval(unit: str, count: int = 1) -> Expr:
    """Of seconds, days, weeks or months."""
    unit, count = ("day", 7 * count) if unit == "week" else (unit, count)
    return exp.Interval(this=lit(str(count)), unit=exp.Var(this=unit.upper()))


def fn(function: str, *arguments: Operand) -> Expr:
    return exp.Anonymous(this=function, expressions=[lit(argument) for argument in arguments])


def count(distinct: Expr | None = None) -> Expr:
    return fn("COUNT", STAR if distinct is None else exp.Distinct(expressions=[distinct]))


def coalesce(*values: Operand) -> Expr:
    return fn("COALESCE", *values) if len(values) > 1 else _operand(values[0])


def _operand(value: Operand) -> Expr:
    node = lit(value)
    bare = isinstance(node, exp.Binary | exp.Not | exp.In | exp.Select | exp.SetOperation)
    return exp.Paren(this=node) if bare else node


_OPERATORS: dict[str, type[exp.Binary]] = {
    "=": exp.EQ,
    "<>": exp.NEQ,
    "<": exp.LT,
    "<=": exp.LTE,
    ">": exp.GT,
    ">=": exp.GTE,
    "+": exp.Add,
    "-": exp.Sub,
    "*": exp.Mul,
    "%": exp.Mod,
    "||": exp.DPipe,
}


def op(left: Operand, operator: str, right: Operand) -> Expr:
    """A comparison, arithmetic or `||`. A query as an operand is a scalar subquery."""
    return _OPERATORS[operator](this=_operand(left), expression=_operand(right))


def eq(left: Operand, right: Operand) -> Expr:
    return op(left, "=", right)


def concat(*parts: Operand) -> Expr:
    """NULL if any part is."""
    nodes = [_operand(part) for part in parts]
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), nodes)


def same(left: Operand, right: Operand) -> Expr:
    """NULL-safe equality. To join on it, use `Dialect.same_key`."""
    return exp.NullSafeEQ(this=_operand(left), expression=_operand(right))


def differs(left: Operand, right: Operand) -> Expr:
    return exp.NullSafeNEQ(this=_operand(left), expression=_operand(right))


def is_null(value: Operand) -> Expr:
    return exp.Is(this=_operand(value), expression=exp.Null())


def not_null(value: Operand) -> Expr:
    return exp.Is(this=_operand(value), expression=exp.Null(), negate=True)


def not_(condition: Expr) -> Expr:
    if isinstance(condition, exp.Boolean):
        return lit(not condition.this)
    if isinstance(condition, exp.Not):
        return lit(condition.this)
    if isinstance(condition, exp.Is):
        return exp.Is(**condition.args | {"negate": not condition.args.get("negate")})
    return exp.Not(this=_operand(condition))


def is_in(value: Operand, options: Query | Iterable[Operand]) -> Expr:
    if isinstance(options, exp.Query):
        return exp.In(this=_operand(value), query=exp.Subquery(this=options))
    nodes = [lit(option) for option in options]
    return exp.In(this=_operand(value), expressions=nodes) if nodes else lit(False)


def _connect(kind: type[exp.Connector], conditions: Sequence[Expr]) -> Expr:
    # Balanced, so that a table of a thousand columns stays within the recursion limit.
    if len(conditions) == 1:
        only = conditions[0]
        other = isinstance(only, exp.Connector) and not isinstance(only, kind)
        return exp.Paren(this=only) if other else only
    middle = len(conditions) // 2
    halves = _connect(kind, conditions[:middle]), _connect(kind, conditions[middle:])
    return kind(this=halves[0], expression=halves[1])


def _is_always(condition: Expr, value: bool) -> bool:
    return isinstance(condition, exp.Boolean) and condition.this is value


def all_of(*conditions: Expr | None) -> Expr:
    present = [c for c in conditions if c is not None and not _is_always(c, True)]
    return _connect(exp.And, present) if present else lit(True)


def any_of(*conditions: Expr | None) -> Expr:
    present = [c for c in conditions if c is not None and not _is_always(c, False)]
    return _connect(exp.Or, present) if present else lit(False)


def case(*branches: tuple[Expr, Operand], otherwise: Operand = None) -> Expr:
    ifs = [exp.If(this=condition, true=_result(value)) for condition, value in branches]
    if not ifs:
        return lit(otherwise)
    return exp.Case(ifs=ifs, default=None if otherwise is None else _result(otherwise))


def _result(value: Operand) -> Expr:
    return _operand(value) if isinstance(value, exp.Query) else lit(value)


def scalar(query: Query) -> Expr:
    return exp.Subquery(this=query)


def exists(source: Expr, *conditions: Expr | None) -> Expr:
    where = all_of(*conditions) if conditions else None
    return exp.Exists(this=select([lit(1)], source, where=where))


def not_exists(source: Expr, *conditions: Expr | None) -> Expr:
    return exp.Not(this=exists(source, *conditions))


def asc(value: Expr, *, nulls_first: bool = False) -> Expr:
    """NULLs come last on every engine, unless asked otherwise."""
    return exp.Ordered(this=value, nulls_first=nulls_first)


def desc(value: Expr) -> Expr:
    return exp.Ordered(this=value, desc=True, nulls_first=False)


def _order(items: Iterable[Expr]) -> exp.Order | None:
    ordered = [item if isinstance(item, exp.Ordered) else asc(item) for item in items]
    return exp.Order(expressions=ordered) if ordered else None


def over(
    call: Expr, partition: Iterable[Expr] = (), order: Iterable[Expr] = (), *, running: bool = False
) -> Expr:
    """A window. `running` frames it by rows, from the partition's first to the current one."""
    frame = exp.WindowSpec(
        kind="ROWS", start="UNBOUNDED", start_side="PRECEDING", end="CURRENT ROW"
    )
    return exp.Window(
        this=call,
        partition_by=list(partition),
        order=_order(order),
        spec=frame if running else None,
        over="OVER",
    )


def row_number(partition: Iterable[Expr] = (), order: Iterable[Expr] = ()) -> Expr:
    return over(fn("ROW_NUMBER"), partition, order)


def table(relation: Relation | str, alias: str | None = None) -> Expr:
    """A table to select from. A plain name is a scratch table."""
    if isinstance(relation, str):
        relation = Relation(relation)
    return exp.Table(
        this=name(relation.name),
        db=name(relation.schema) if relation.schema else None,
        catalog=name(relation.catalog) if relation.catalog else None,
        alias=exp.TableAlias(this=name(alias)) if alias else None,
    )


def sub(query: Expr, alias: str, columns: Iterable[str] = ()) -> Expr:
    """A query to select from; `columns` renames its columns by position."""
    names = [name(column) for column in columns]
    return exp.Subquery(this=query, alias=exp.TableAlias(this=name(alias), columns=names))


def stage(name: str, query: Expr, alias: str) -> Expr:
    """Like `sub`, but written under a name in the statement's WITH clause.

    The query must not use columns of a query around it. The engine plans it as it would `sub`.
    """
    source = sub(query, alias)
    source.set(STAGE, name)
    return source


def lateral(query: Query, alias: str) -> Expr:
    """Like `sub`, but it may use the columns of the sources before it."""
    return exp.Lateral(this=exp.Subquery(this=query), alias=exp.TableAlias(this=name(alias)))


def values(rows: Iterable[Iterable[Operand]], alias: str, columns: Iterable[str]) -> Expr:
    return exp.Values(
        expressions=[exp.Tuple(expressions=[lit(value) for value in row]) for row in rows],
        alias=exp.TableAlias(this=name(alias), columns=[name(column) for column in columns]),
    )


def join(source: Expr, *on: Expr | None, side: Literal["LEFT", "FULL"] | None = None) -> exp.Join:
    """With no condition, a cross join."""
    if not on:
        return exp.Join(this=source, kind="CROSS")
    return exp.Join(this=source, on=all_of(*on), side=side)


def select(
    columns: Mapping[str, Operand] | Iterable[Expr],
    source: Expr | None = None,
    *joins: exp.Join,
    where: Expr | None = None,
    group_by: Iterable[Expr] = (),
    having: Expr | None = None,
    order_by: Iterable[Expr] = (),
    limit: int | None = None,
    distinct: bool = False,
) -> Query:
    if isinstance(columns, Mapping):
        items = [_named(lit(value), alias) for alias, value in columns.items()]
    else:
        items = list(columns)
    groups = list(group_by)
    return exp.Select(
        expressions=items,
        from_=None if source is None else exp.From(this=source),
        joins=list(joins),
        where=None if where is None or _is_always(where, True) else exp.Where(this=where),
        group=exp.Group(expressions=groups) if groups else None,
        having=None if having is None else exp.Having(this=having),
        order=_order(order_by),
        limit=None if limit is None else exp.Limit(expression=lit(limit)),
        distinct=exp.Distinct() if distinct else None,
    )


def _named(value: Expr, alias: str) -> Expr:
    if isinstance(value, exp.Column) and value.name == alias:
        return value
    return exp.Alias(this=value, alias=name(alias))


def star(alias: str) -> Expr:
    return exp.Column(this=exp.Star(), table=name(alias))


def extended(
    source: Expr,
    alias: str,
    columns: Mapping[str, Operand],
    *joins: exp.Join,
    where: Expr | None = None,
) -> Query:
    """Every column of a source called `alias`, and some more."""
    added = [_named(lit(value), column) for column, value in columns.items()]
    return select([star(alias), *added], source, *joins, where=where)


def first_per(
    rows: Expr,
    key: Iterable[Expr],
    order: Iterable[Expr],
    *,
    columns: Mapping[str, Operand] | None = None,
    where: Expr | None = None,
    name: str = "ranked",
) -> Query:
    """Of the rows that meet `where` and share a key, the first in that order.

    `rows` is a table, subquery or stage with an alias, which the other arguments may use.
    Without `columns`, the result has those of `rows`, and `_vf_place`. `name` is its stage's.
    """
    ranked = extended(rows, rows.alias, {"_vf_place": row_number(key, order)}, where=where)
    is_first = eq(col("_vf_place"), 1)
    return select(columns or [STAR], stage(name, ranked, rows.alias), where=is_first)


def with_(named: Mapping[str, Query], query: Query) -> Query:
    """A query that reads the named ones as it would scratch tables."""
    ctes = [exp.CTE(this=q, alias=exp.TableAlias(this=name(n))) for n, q in named.items()]
    return type(query)(**query.args | {"with_": exp.With(expressions=ctes)})


def union_all(queries: Iterable[Query]) -> Query:
    return reduce(lambda a, b: exp.Union(this=a, expression=b, distinct=False), queries)


def row_count(source: Expr, where: Expr | None = None) -> Query:
    return select([count()], source, where=where)


class ScratchTest(exp.Select):
    """In the place of a `when` query, and never sent: a run knows what each Prepare counted."""

    arg_types = {"this": True, "has_rows": True}


def any_row(scratch: str) -> Query:
    """For the `when` of the steps that have nothing to do if a scratch table is empty."""
    return ScratchTest(this=name(scratch), has_rows=True)


def no_row(scratch: str) -> Query:
    """For the `when` of the steps that need a scratch table to be empty."""
    return ScratchTest(this=name(scratch), has_rows=False)
