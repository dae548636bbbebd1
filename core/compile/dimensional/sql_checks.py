"""Warnings about what a dimensional table's own SQL reads."""

from collections.abc import Iterator

from sqlglot import exp

from vaultflow.core.model.base import Finding, warning
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.sources import SqlRows
from vaultflow.core.model.dimensional.tables import Dimension, Fact, SourcedTable, same_name
from vaultflow.core.model.feeds import QuerySource
from vaultflow.core.model.graph import parsed
from vaultflow.core.model.tables import table_id

# Where a column takes part in choosing rows, and is not just passed on.
_CHOOSING = (exp.Where, exp.Join, exp.Qualify, exp.Having, exp.Window, exp.AggFunc)


def check_sql(model: DimensionalModel, table: SourcedTable, source: SqlRows) -> Iterator[Finding]:
    query, strategy = model.feeds[model.feed_names[table.name]].source, table.strategy
    assert isinstance(query, QuerySource)
    tokens = []
    if strategy.binding != "parameters":
        tokens.append(strategy.variables[1])
    if strategy.binding != "variables":
        tokens.append(strategy.parameters[1])
    if strategy.kind == "incremental" and not any(token in source.sql for token in tokens):
        problem = f"{table} loads incrementally, but its SQL never uses {tokens[0]}"
        yield warning(table.at, problem, "Filter on it, or every load reads everything.")
    if (tree := parsed(query.sql)) is None:
        if query.connection == model.settings.target:
            yield warning(
                table.at,
                f"the SQL of {table} cannot be parsed, so it waits only for the tables that "
                "follow its FROM and JOIN",
                "Name any other table with ref().",
            )
        return
    if isinstance(table, Fact) and tree.find(exp.Join):
        for name in _unversioned_satellites(model, tree, query.connection):
            yield warning(
                table.at,
                f"{table} joins the satellite {name} without choosing a version, so each of its "
                "changes repeats the row and inflates the measures",
                "Join its latest row, or the row that holds at the fact's date.",
            )
    if isinstance(table, Dimension) and not _is_ordered(model, table, tree):
        for name in _unversioned_satellites(model, tree, query.connection):
            column = model.settings.load_date_column
            use = "as its effective_field" if table.is_versioned else f"under the name {column}"
            yield warning(
                table.at,
                f"{table} reads every row of the satellite {name}, with nothing to order them by, "
                "so a member's first change makes its rows conflict",
                f"Join the latest row, or return the satellite's load date {use}.",
            )
    if isinstance(table, Dimension) and table.history == "type2" and not table.effective_field:
        yield from _check_history(model, table, tree)


def _is_ordered(model: DimensionalModel, table: Dimension, tree: exp.Expr) -> bool:
    """Whether it has an effective date, or its SQL names the column of a source's load date."""
    if table.is_versioned and table.effective_field:
        return True
    named = (node.output_name for node in tree.find_all(exp.Alias, exp.Column))
    return any(same_name(name, model.settings.load_date_column) for name in named)


def _unversioned_satellites(model: DimensionalModel, tree: exp.Expr, connection: str) -> list[str]:
    local = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    tables = [t for t in tree.find_all(exp.Table) if t.name.lower() not in local]
    choosing = [column for column in tree.find_all(exp.Column) if _chooses(column)]
    names = []
    for table in tables:
        dates = model.satellites.get(table_id(connection, table.db, table.name))
        if dates is None:
            continue
        # A column of a subquery that passes the satellite on counts, one of another table does not.
        others = {t.alias_or_name.lower() for t in tables} - {table.alias_or_name.lower()}
        used = {column.name.lower() for column in choosing if column.table.lower() not in others}
        if used.isdisjoint(map(str.lower, dates)):
            names.append(table.name)
    return list(dict.fromkeys(names))


def _chooses(column: exp.Column) -> bool:
    place = column.find_ancestor(*_CHOOSING, exp.Order, exp.Select)
    if isinstance(place, exp.Order) and isinstance(query := place.parent, exp.Select):
        return bool(query.args.get("distinct") or query.args.get("limit"))
    return not isinstance(place, exp.Select)


def _check_history(model: DimensionalModel, table: Dimension, tree: exp.Expr) -> Iterator[Finding]:
    ends = {"x_to_ts", model.settings.to_column.lower()}
    columns = list(tree.find_all(exp.Column))
    marked = any(column.name.lower() in {*ends, "x_from_ts"} for column in columns)
    historized = marked or any(t.name.lower().endswith("_bv") for t in tree.find_all(exp.Table))
    if historized and not tree.find(exp.Where, exp.Qualify):
        yield warning(
            table.at,
            f"{table} seems to read every version of a history, with nothing to order them by",
            "Set its effective date field, or select only the open versions.",
        )
