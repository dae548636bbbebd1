"""The one graph of tables, from which the load order comes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from vaultflow.core.model.base import Finding, VaultflowError, error
from vaultflow.core.model.data_tests import CheckedAgainst, DataTest
from vaultflow.core.model.feeds import QuerySource, Source, TableSource
from vaultflow.core.model.table_names import TableName, table_names
from vaultflow.core.model.tables import Model, ModelTable, TableId, table_id


@lru_cache(maxsize=4096)
def parsed(sql: str, dialect: str | None = None) -> exp.Expr | None:
    """A user's query as a tree, for lineage and order only; None if no dialect can read it.

    Its connection's `dialect` comes first: `a # + (SELECT b FROM t)` reads `t` on PostgreSQL, and
    ends in a comment on MariaDB.
    """
    for tried in dict.fromkeys((dialect or "postgres", "postgres", "duckdb", "mysql")):
        try:
            return sqlglot.parse_one(sql, dialect=tried)
        except (SqlglotError, RecursionError):
            continue
    return None


def named_tables(sql: str, dialect: str | None = None) -> list[exp.Table]:
    """The stored tables that a query names."""
    tree = parsed(sql, dialect)
    if not isinstance(tree, exp.Query | exp.Values):
        return list(map(_as_tree, table_names(sql)))
    return [table for table in tree.find_all(exp.Table) if table.name and not _is_with_query(table)]


def _as_tree(found: TableName) -> exp.Table:
    """A table that gives no rows stands in a WHERE, as it would in a parsed query."""
    table = exp.table_(found.name, found.schema or None, found.catalog or None)
    if not found.gives_rows:
        table.parent = exp.Where()
    return table


def _is_with_query(table: exp.Table) -> bool:
    """In `WITH sales AS (SELECT * FROM sales)`, the second name is still the stored table's."""
    if table.db:
        return False
    visible: list[exp.Expr] = []
    node: exp.Expr = table
    while (parent := node.parent) is not None:
        if isinstance(parent, exp.With):
            # One of a WITH's queries sees those before it, and with RECURSIVE all.
            visible += parent.expressions[: None if parent.recursive else node.index]
        elif (with_clause := parent.args.get("with_")) and with_clause is not node:
            visible += with_clause.expressions
        node = parent
    return any(query.alias.lower() == table.name.lower() for query in visible)


def tables_in(sql: str, connection: str, dialect: str | None = None) -> set[TableId]:
    return {table_id(connection, table.db, table.name) for table in named_tables(sql, dialect)}


def source_reads(source: Source) -> set[TableId]:
    if isinstance(source, TableSource):
        return {table_id(source.connection, source.schema_name, source.table)}
    if isinstance(source, QuerySource):
        return tables_in(source.sql, source.connection, source.dialect) | source_refs(source)
    return {read for part in source.parts() for read in source_reads(part)}


def source_refs(source: Source) -> set[TableId]:
    """The tables that it names with `ref()`."""
    if isinstance(source, QuerySource):
        return {read for one in source.marked if one.is_ref for read in source_reads(one.table)}
    return {ref for part in source.parts() for ref in source_refs(part)}


def refs_within(model: Model, table: ModelTable) -> set[TableId]:
    """The tables of its own model that a table's feeds name with `ref()`."""
    refs = {ref for source in model.sources(table) for ref in source_refs(source)}
    built = built_by(model) if refs else {}
    return {model.id_of(built[ref]) for ref in refs & built.keys()}


def checked_id(against: CheckedAgainst) -> TableId:
    return table_id(against.connection, against.schema_name, against.table)


def tables_read_by(tests: Iterable[DataTest]) -> set[TableId]:
    read = (against for test in tests for against in test.reads)
    return {checked_id(own) for against in read for own in (against, against.loaded_with) if own}


def tests_before(model: Model, table: ModelTable) -> list[DataTest]:
    """Those that run before its load commits: its feeds', and its own."""
    feeds = (own for feed in model.feeds_of(table) for own in (*feed.tested_parts, feed))
    return [*(test for feed in feeds for test in feed.tests), *table.data_tests]


def waits_for(model: Model, table: ModelTable) -> set[TableId]:
    return {*model.reads(table), *tables_read_by(tests_before(model, table))}


def built_by(model: Model) -> dict[TableId, ModelTable]:
    """With its second tables, such as a satellite's status table."""
    owned = list(filter(model.owns, model.tables))
    return {stored: table for table in owned for stored in model.ids_of(table)}


def in_load_order(model: Model, tables: Sequence[ModelTable]) -> list[ModelTable]:
    """Each table after those of the list that it reads."""
    by_id = {model.id_of(table): table for table in tables}
    sorter: TopologicalSorter[TableId] = TopologicalSorter()
    for its_id, table in by_id.items():
        sorter.add(its_id, *sorted(by_id.keys() & waits_for(model, table) - {its_id}))
    try:
        return [by_id[its_id] for its_id in sorter.static_order()]
    except CycleError as failure:
        circle = [by_id[its_id] for its_id in failure.args[1]]
        problem = f"these tables read each other: {' > '.join(table.name for table in circle)}"
        remedy = "Remove one of the references."
        if any(waits_for(model, table) != {*model.reads(table)} for table in circle):
            remedy += " A test waits for the tables that it reads, so put it on the last one."
        raise VaultflowError(problem, remedy, circle[0].at) from None


def check_order(models: Sequence[Model]) -> Iterator[Finding]:
    """Find the tables that read what only a later model of the list builds."""
    first_builder: dict[TableId, int] = {}
    for position, model in enumerate(models):
        for built in built_by(model):
            first_builder.setdefault(built, position)
    for position, model in enumerate(models):
        for table in filter(model.owns, model.tables):
            for read in sorted(waits_for(model, table)):
                if first_builder.get(read, position) > position:
                    later = models[first_builder[read]]
                    is_read = read in {*model.reads(table)}
                    reader = str(table) if is_read else f"a test of {table} or of its feed"
                    yield error(
                        table.at,
                        f"{reader} reads {read.name}, which {later.path.name} loads after it",
                        f"List {later.path.name} before {model.path.name} in the group."
                        if later.layer is model.layer
                        else f"Move the {'table' if is_read else 'test'} to a later layer.",
                    )
