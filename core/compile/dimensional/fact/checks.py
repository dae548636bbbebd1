"""The checks of a fact that need no database."""

from collections.abc import Iterator

from vaultflow.core.compile.dimensional.source_checks import check_columns
from vaultflow.core.model.base import Finding, VaultflowError, choices, error, warning
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.modes import missing_mode
from vaultflow.core.model.dimensional.sources import FactRows, LoadStrategy
from vaultflow.core.model.dimensional.tables import (
    AccumulatingSnapshot,
    AggregateFact,
    Fact,
    FactlessFact,
    JunkDimension,
    PeriodicSnapshot,
    RangeDimension,
    Role,
    same_name,
)
from vaultflow.core.model.hop_hints import spelled


def check_fact(model: DimensionalModel, table: Fact) -> Iterator[Finding]:
    if not table.roles:
        yield error(table.at, f"{table} has no dimension roles", "Add one.")
    if not table.measures and not isinstance(table, FactlessFact):
        yield error(table.at, f"{table} has no measures", "Add one, or make it a factless fact.")
    if isinstance(table, PeriodicSnapshot | AccumulatingSnapshot) and not table.grain_columns:
        day = spelled(table.at, "snapshot_date", hop="snapshotDateField")
        needed = day if isinstance(table, PeriodicSnapshot) else "grain_keys"
        yield error(table.at, f"{table} has no {needed}", "Fill that in.")
    if not table.grain:
        yield warning(table.at, f"{table} states no grain", "Say in its grain what one row is.")
    yield from check_columns(table, table.columns)
    for role in table.roles:
        try:
            yield from _check_role(model, table, role)
        except VaultflowError as failure:
            yield failure.finding
    for ranged in table.range_roles:
        model.require(ranged.dimension, RangeDimension, table)
    for key in table.junk_roles:
        junk = model.require(key.dimension, JunkDimension, table)
        if not isinstance(junk.source, FactRows):
            problem = f"{table} has a role to {junk}, which is not filled from a fact"
            source = spelled(junk.at, f"{{fact: {table.name}}}", hop="type FACT_TABLE")
            yield error(table.at, problem, f"Give the junk dimension the source {source}.")
    if isinstance(table, AggregateFact):
        model.require(table.base, Fact, table)


def check_write_mode(table: Fact) -> Iterator[Finding]:
    if table.write_mode is None and table.source is not None:
        yield missing_mode(table)
    strategy = table.strategy
    partial = strategy.kind == "incremental" and strategy.sentinel > LoadStrategy().sentinel
    if table.write_mode == "replace" and partial and not strategy.watermark:
        problem = f"{table} reads from {strategy.sentinel} on, so replace would delete older rows"
        yield error(table.at, problem, "Use merge, or take the baseline from a column.")
    if (table.write_mode == "merge") != bool(table.merge_key):
        problem = f"{table} needs the write mode merge and a key together"
        yield error(table.at, problem, "Give both, or neither.")
    for name in table.merge_key:
        if not any(same_name(name, column) for column in table.columns):
            problem = f"{table} merges on '{name}', which is not one of its columns"
            yield error(table.at, problem, choices(name, table.columns, "columns"))


def _check_role(model: DimensionalModel, table: Fact, role: Role) -> Iterator[Finding]:
    parent = model.dimension(role.dimension, table)
    dimension, title = parent.dimension, f"role '{role.column}' of {table}"
    field = role.field or next(iter(dimension.natural_keys), None)
    undated = not table.lookup_date_field
    if role.date_key:
        if role.lookup is False:
            problem = f"{title} is a date key, and also skips its lookup"
            yield error(table.at, problem, "Let the role look its member up.")
    elif role.lookup is False:
        if dimension.keyed_by == "generated":
            problem = f"{title} skips its lookup, but only a lookup knows the keys of {dimension}"
            yield error(table.at, problem, "Let the role look its member up.")
        elif parent.mistakes_natural_key(field) and not same_name(role.column, field):
            yield warning(
                table.at,
                f"{title} copies the natural key {field} in place of {parent.key}",
                f"It will not join to {dimension}. Take {parent.key_field} as its source field.",
            )
    elif dimension.is_versioned and dimension.keyed_by == "generated" and undated:
        problem = f"{title} takes the current version of {dimension}, whatever the fact's date"
        yield warning(table.at, problem, "Set the fact's lookup date field.")
