"""The checks that several kinds of the dimensional layer share, which need no database."""

from collections.abc import Iterable, Iterator

from vaultflow.core.compile.dimensional.sql_checks import check_sql
from vaultflow.core.model.base import Finding, VaultflowError, error, repeated, warning
from vaultflow.core.model.dimensional.date_generator import Calendar, CalendarRows
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.sources import FactRows, RecordRows, SqlRows
from vaultflow.core.model.dimensional.tables import JunkDimension, SourcedTable, WrittenTable
from vaultflow.core.model.feeds import QuerySource
from vaultflow.core.model.graph import built_by, source_reads
from vaultflow.core.model.hop_hints import spelled
from vaultflow.core.model.tables import ModelTable


def check_columns(table: ModelTable, names: Iterable[str]) -> Iterator[Finding]:
    names = list(names)
    if "" in names:
        yield error(table.at, f"{table} has a column without a name", "Name it, or remove it.")
    for name in filter(None, repeated(names)):
        yield error(table.at, f"{table} has two columns named '{name}'", "Rename one.")


def check_declared_source(model: DimensionalModel, table: SourcedTable) -> Iterator[Finding]:
    strategy = table.strategy
    if table.name in model.feed_problems:
        yield model.feed_problems[table.name]
        return
    if isinstance(table.source, FactRows) and not isinstance(table, JunkDimension):
        source = spelled(table.at, "kind `fact`", hop="type FACT_TABLE")
        problem = f"{table} has the source {source}, which is for junk dimensions"
        yield error(table.at, problem, "Give it a SQL source.")
    if table.max_days_ahead < 0:
        yield error(table.at, f"{table} has a negative max_days_ahead", "Give it 0 or more.")
    if isinstance(table.source, Calendar):
        rows = model.feeds[model.feed_names[table.name]].source
        assert isinstance(rows, CalendarRows)
        yield from check_columns(table, (field.name for field in table.source.fields))
        if source_reads(rows) & built_by(model).keys():
            problem = f"more_years of {table} reads a table of its own model, which loads later"
            yield error(table.at, problem, "Read the tables that the facts are made from.")
        try:
            rows.validate_calendar()
        except VaultflowError as failure:
            yield error(table.at, f"{table}: {failure.problem}", failure.remedy)
    if strategy.kind == "incremental" and strategy.baseline == "column" and not strategy.watermark:
        problem = f"{table} loads incrementally, but names no baseline column"
        yield error(table.at, problem, "Set its baseline_column to a column of the table.")
    if isinstance(table.source, RecordRows):
        feed = model.feeds[model.feed_names[table.name]]
        if feed.operation or feed.is_by_file:
            problem = f"{table} reads feed '{feed.name}', whose changes only a raw vault can follow"
            yield error(table.at, problem, "Load the feed into a satellite, and read that.")
    if isinstance(table.source, SqlRows):
        yield from check_sql(model, table, table.source)
        yield from _check_changed_rows(model, table)
    elif strategy.binding != "variables":
        problem = f"{table} binds parameters, which only a SQL source can use"
        binding = spelled(table.at, "binding to `variables`", hop="value_binding to VARIABLES")
        yield warning(table.at, problem, f"Set its {binding}.")


def _check_changed_rows(model: DimensionalModel, table: SourcedTable) -> Iterator[Finding]:
    """`changed()` gives some rows on one night, and all of them on another."""
    queries = (source for source in model.sources(table) if isinstance(source, QuerySource))
    if not any(marked.is_changed for query in queries for marked in query.marked):
        return
    if isinstance(table, WrittenTable) and table.write_mode not in (None, "merge"):
        harm = "add them twice" if table.write_mode == "append" else "expect all the others too"
        problem = (
            f"{table} reads changed() rows, and its write mode {table.write_mode} would {harm}"
        )
        yield error(table.at, problem, "Give it `write_mode: merge` and a merge_key, or use ref().")
