"""A tree as the text that is both sent and shown."""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

from sqlglot import Dialect, ErrorLevel, exp
from sqlglot.generator import Generator

from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.layout import QUERY_MARK, WIDTH, laid_out
from vaultflow.core.sql.trees import STAGE, VERBATIM, Expr

# MariaDB takes 64 queries in one WITH clause. Further stages stay subqueries.
_MAX_STAGES = 60
_STATEMENTS = (exp.Select, exp.SetOperation, exp.Update, exp.Delete)
# The compilers' own aliases and columns. No engine reserves such a word, or folds it to another.
_OWN_NAME = re.compile(r"[a-z][0-9]*|_vf_[a-z0-9_]+")
_NAMERS = (exp.Column, exp.Alias, exp.TableAlias, exp.Window, exp.Lambda)


def printed(tree: Expr, dialect: str, *, materializes: bool) -> str:
    """`materializes`: the engine may store a WITH query that is read twice, unless told not to."""
    writer = Dialect.get_or_raise(dialect).generator(
        unsupported_level=ErrorLevel.RAISE, comments=False
    )
    tree = tree.copy()
    nodes = list(tree.dfs())
    texts = [node for node in nodes if isinstance(node, exp.Var) and node.args.get(VERBATIM)]
    _lift_stages(nodes, writer, "_vf_" if texts else "", materializes)
    _name_windows((node for node in nodes if isinstance(node, exp.Window)), writer)
    # The layout must not see a user's text, whose quotes and comments it cannot read.
    hidden = {}
    for text in texts:
        # One that may end in a comment takes the whole width, so nothing follows on its line.
        width = WIDTH if re.search(r"--|#|\n", text.name) else min(len(text.name), WIDTH)
        mark = f"{QUERY_MARK}{secrets.token_hex(8)}".ljust(width, "_")
        hidden[mark] = text.name
        text.set("this", mark)
    for node in reversed(list(tree.dfs())):
        _shorten(node, writer)
    statement = laid_out(writer.generate(tree, copy=False))
    for mark, original in hidden.items():
        statement = statement.replace(mark, original)
    return statement


def _lift_stages(nodes: list[Expr], writer: Generator, prefix: str, materializes: bool) -> None:
    """Move each stage to a WITH clause. One that stands twice is written once.

    No name may hide a table. Which ones a user's query reads is not known, hence the `prefix`.
    """
    stages = [node for node in nodes if isinstance(node, exp.Subquery) and node.args.get(STAGE)]
    if not stages:
        return
    taken = {node.name.lower() for node in nodes if isinstance(node, exp.Table)}
    taken |= {node.alias.lower() for node in nodes if isinstance(node, exp.CTE)}
    lifted: defaultdict[tuple[int, str], list[exp.CTE]] = defaultdict(list)
    for stage in _inner_first(stages):
        holder, reader = _place_of(stage)
        if holder is None or _whole_table(stage.this):
            continue
        clause = holder.args.get("with_") or exp.With(expressions=[])
        position = len(clause.expressions) if reader is None else reader.index or 0
        namesakes = lifted[id(holder), stage.args[STAGE]]
        earlier = (cte for cte in namesakes if (cte.index or 0) < position)
        if cte := next((cte for cte in earlier if _same(cte.this, stage.this, writer)), None):
            cte.set("materialized", False if materializes else None)
        elif len(clause.expressions) < _MAX_STAGES:
            name = _free_name(prefix + stage.args[STAGE], taken)
            cte = exp.CTE(this=stage.this, alias=exp.TableAlias(this=sql.name(name)))
            others = clause.expressions
            clause.set("expressions", [*others[:position], cte, *others[position:]])
            holder.set("with_", clause)
            namesakes.append(cte)
        else:
            continue
        stage.replace(sql.table(cte.alias, None if stage.alias == cte.alias else stage.alias))


def _inner_first(stages: list[exp.Subquery]) -> list[exp.Subquery]:
    """In the order of the text, except that a stage follows those that it reads."""
    ordered: list[exp.Subquery] = []
    around: list[exp.Subquery] = []
    for stage in stages:
        while around and not _is_within(stage, around[-1]):
            ordered.append(around.pop())
        around.append(stage)
    return ordered + around[::-1]


def _is_within(node: Expr, outer: Expr) -> bool:
    parent = node.parent
    while parent is not None and parent is not outer:
        parent = parent.parent
    return parent is outer


def _place_of(stage: Expr) -> tuple[Expr | None, exp.CTE | None]:
    """The statement whose WITH clause takes a stage, and the query of that clause that reads it.

    It is the nearest with such a clause, whose queries the stage may read, or else the outermost.
    A lone condition gets none: PostgreSQL does not make a join of an EXISTS that has a WITH.
    """
    node, reader = stage, None
    while node.parent is not None:
        node = node.parent
        if isinstance(node, exp.CTE):
            reader = node
        elif isinstance(node, exp.With) and node.args.get("recursive"):
            return None, None
        elif isinstance(node, _STATEMENTS) and node.args.get("with_"):
            return node, reader
    if isinstance(node, exp.Subquery) and node is not stage:
        node = node.this
    return (node if isinstance(node, _STATEMENTS) else None), None


def _same(one: Expr, other: Expr, writer: Generator) -> bool:
    # Trees are equal even if a user's text in them differs in letter case.
    return one == other and writer.generate(one) == writer.generate(other)


def _free_name(wanted: str, taken: set[str]) -> str:
    # Cut, since PostgreSQL would cut a long name after its number was added.
    stem = wanted.encode()[:56].decode(errors="ignore")
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    name = next(name for name in names if name.lower() not in taken)
    taken.add(name.lower())
    return name


def _name_windows(windows: Iterable[exp.Window], writer: Generator) -> None:
    """Write a window that a query uses several times once, in its WINDOW clause."""
    uses: defaultdict[tuple[int, str], list[exp.Window]] = defaultdict(list)
    for window in windows:
        if window.args.get("partition_by") or window.args.get("order"):
            order, frame = writer.sql(window, "order"), writer.sql(window, "spec")
            text = f"{writer.partition_by_sql(window)} {order} {frame}"
            uses[id(window.parent_select), text].append(window)
    repeated = (same for same in uses.values() if len(same) > 1)
    for number, same in enumerate(repeated, 1):
        if query := same[0].parent_select:
            parts = {key: same[0].args.get(key) for key in ("partition_by", "order", "spec")}
            for window in same:
                window.replace(exp.Window(this=window.this, alias=sql.name(f"w{number}")))
            query.append("windows", exp.Window(this=sql.name(f"w{number}"), **parts))


def _shorten(node: Expr, writer: Generator) -> None:
    """Write a node in fewer words that mean the same to every engine."""
    if node.parent is None:  # Nothing can take its place.
        return
    match node:
        case exp.Identifier() if isinstance(node.parent, _NAMERS) and _OWN_NAME.fullmatch(
            node.name
        ):
            node.set("quoted", False)
        case exp.Not() if isinstance(test := node.this.unnest(), exp.In):
            # sqlglot has no node for NOT IN. A Var may be one that has had its NOT.
            if not isinstance(test.this, exp.Var):
                test.set("this", exp.Var(this=f"{writer.sql(test.this)} NOT"))
                node.replace(test)
        case exp.Paren(parent=exp.Where(), this=exp.Connector()):
            node.replace(node.this)
        case exp.Subquery() if node.alias and not node.alias_column_names:
            if whole := _whole_table(node.this):
                whole.set("alias", node.args["alias"])
                node.replace(whole)
        case exp.Anonymous(this="CAST", expressions=[exp.Alias() as typed]):
            if typed.alias == "TIMESTAMP" and typed.this.is_string:
                node.replace(exp.Var(this=f"TIMESTAMP {writer.sql(typed.this)}"))
            elif typed.alias == "TEXT" and _is_text_anyway(typed.this, node.parent):
                node.replace(typed.this)


def _whole_table(query: Expr) -> exp.Table | None:
    """The table of a query that is `SELECT * FROM table` and nothing more."""
    clauses = {key for key, value in query.args.items() if value}
    if clauses != {"expressions", "from_"} or query.expressions != [sql.STAR]:
        return None
    source = query.args["from_"].this
    return source if isinstance(source, exp.Table) else None


def _is_text_anyway(value: Expr, place: Expr | None) -> bool:
    """Whether it is a text constant, in a place where no other type could be meant."""
    if not value.is_string:
        return False
    if isinstance(place, exp.Alias) and isinstance(place.parent, exp.Select):
        return not isinstance(place.parent.parent, exp.SetOperation)
    # Beside a CHAR column, a constant would lose its last blanks.
    return isinstance(place, exp.EQ | exp.NEQ | exp.In) and not value.name.endswith(" ")
