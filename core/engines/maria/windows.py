"""Windows and orders that MariaDB computes rightly."""

from sqlglot import exp

from vaultflow.core.sql import trees
from vaultflow.core.sql.trees import Expr, col, fn, sub


def without_default(node: exp.Window) -> Expr:
    """LEAD has no default. Compilers give one only for a value that is never NULL."""
    call = node.this
    if call.name != "LEAD" or len(call.expressions) < 3:
        return node
    *arguments, default = call.expressions
    node.set("this", fn("LEAD", *arguments))
    return trees.coalesce(node, default)


def extreme_by_order(node: exp.Window) -> exp.Window:
    """For MIN or MAX, MariaDB would read the whole partition again at each of its rows."""
    call = node.this
    if call.name in ("MIN", "MAX") and not node.args.get("order"):
        (value,) = call.expressions
        first = trees.desc(value) if call.name == "MAX" else trees.asc(value)
        node.set("this", fn("FIRST_VALUE", value.copy()))
        node.set("order", with_nulls_last(exp.Order(expressions=[first])))
    return node


def with_nulls_last(node: exp.Order) -> Expr:
    """NULL is the least value, so an ascending order that wants it last asks first."""
    keys: list[Expr] = []
    for key in node.expressions:
        if not key.args.get("desc") and not key.args.get("nulls_first"):
            keys.append(trees.asc(trees.is_null(key.this), nulls_first=True))
            key = trees.asc(key.this, nulls_first=True)
        keys.append(key)
    node.set("expressions", keys)
    return node


def _is_opaque(node: Expr) -> bool:
    return isinstance(node, exp.Window | exp.Query)


def windows_first(query: exp.Select) -> exp.Select:
    """Compute the windows in a subquery, and the expressions that use them outside it.

    In one query, MariaDB evaluates some parts of such an expression before the window exists:
    `a AND NOT (b <=> LAG(b) OVER w)` is then wrong, without a warning.
    """
    values = [item.unalias() for item in query.expressions]
    nested = (node for v in values if not _is_opaque(v) for node in v.walk(prune=_is_opaque))
    if not any(isinstance(node, exp.Window) for node in nested):
        return query
    stars = [value for value in values if value.is_star]
    alias = stars[0].text("table") if stars else "_vf_windows"
    # A star passes the inner columns on, even into a scratch table. So they are named after the
    # first column that this query adds, which no query before it can have added.
    added = next(item.output_name for item in query.expressions if not item.is_star)
    prefix = f"_vf_for_{added.removeprefix('_vf_')}" if stars else "_vf_window"
    inner: dict[Expr, str] = {}

    def outside(node: Expr) -> Expr:
        is_input = isinstance(node, exp.Column | exp.Window | exp.Subquery | exp.Exists)
        if not is_input or node.is_star:
            return node
        return col(inner.setdefault(node.copy(), f"{prefix}_{len(inner)}"), alias)

    items = [
        item
        if item.is_star
        else item.unalias().transform(outside).as_(item.output_name, quoted=True)
        for item in query.expressions
    ]
    computed = [*stars, *(value.as_(name, quoted=True) for value, name in inner.items())]
    after = {key: query.args.get(key) for key in ("distinct", "order", "limit")}
    source = exp.Select(**query.args | dict.fromkeys(after) | {"expressions": computed})
    return exp.Select(expressions=items, from_=exp.From(this=sub(source, alias)), **after)
