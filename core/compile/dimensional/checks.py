"""The Kimball check: what can be said of a dimensional model without a database."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import combinations

from vaultflow.core.compile.dimensional.sql_checks import check_sql
from vaultflow.core.model.base import Finding, VaultflowError, choices, error, repeated, warning
from vaultflow.core.model.dimensional.date_generator import Calendar, CalendarRows
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.modes import missing_mode
from vaultflow.core.model.dimensional.sources import FactRows, LoadStrategy, SqlRows
from vaultflow.core.model.dimensional.tables import (
    AccumulatingSnapshot,
    AggregateFact,
    Band,
    Bridge,
    Dimension,
    DimensionAlias,
    Fact,
    FactlessFact,
    JunkDimension,
    PeriodicSnapshot,
    RangeDimension,
    Role,
    SourcedTable,
    WrittenTable,
    dimension_keys,
    same_name,
)
from vaultflow.core.model.tables import ModelTable


def check_dimensional(model: DimensionalModel) -> Iterator[Finding]:
    named = [t.name for t in model.tables if isinstance(t, Dimension | DimensionAlias)]
    for name, target in model.conformed.items():
        if target not in named:
            problem = f"conformed dimension '{name}' stands for '{target}', which is not there"
            yield error(model.at, problem, choices(target, named, "dimensions"))
    for table in model.tables:
        findings = list(_until_error(_check_table(model, table)))
        if model.is_logical(table):
            problem = f"{table} is logical, so it is neither created nor loaded"
            yield warning(table.at, problem, "Give it a source when its design is done.")
            findings = [warning(f.at, f.problem, f.remedy) for f in findings]
        yield from findings


def _until_error(findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except VaultflowError as failure:
        yield failure.finding


def _check_table(model: DimensionalModel, table: ModelTable) -> Iterator[Finding]:
    if isinstance(table, SourcedTable):
        yield from _check_source(model, table)
    match table:
        case Dimension():
            yield from _check_dimension(table)
        case DimensionAlias():
            yield from _check_alias(model, table)
        case JunkDimension():
            yield from _check_junk(model, table)
        case RangeDimension():
            yield from _check_range(table)
        case Bridge():
            yield from _check_bridge(table)
        case Fact():
            yield from _check_fact(model, table)
    for key in dimension_keys(table):
        model.dimension(key.dimension, table)


def _check_columns(table: ModelTable, names: Iterable[str]) -> Iterator[Finding]:
    names = list(names)
    if "" in names:
        yield error(table.at, f"{table} has a column without a name", "Name it, or remove it.")
    for name in filter(None, repeated(names)):
        yield error(table.at, f"{table} has two columns named '{name}'", "Rename one.")


def _check_source(model: DimensionalModel, table: SourcedTable) -> Iterator[Finding]:
    strategy = table.strategy
    if table.name in model.feed_problems:
        yield model.feed_problems[table.name]
        return
    if isinstance(table.source, FactRows) and not isinstance(table, JunkDimension):
        problem = f"{table} has the source type FACT_TABLE, which is for junk dimensions"
        yield error(table.at, problem, "Give it a SQL source.")
    if table.max_days_ahead < 0:
        yield error(table.at, f"{table} has a negative max_days_ahead", "Give it 0 or more.")
    if isinstance(table.source, Calendar):
        rows = model.feeds[model.feed_names[table.name]].source
        assert isinstance(rows, CalendarRows)
        yield from _check_columns(table, (field.name for field in table.source.fields))
        try:
            rows.validate_calendar()
        except VaultflowError as failure:
            yield error(table.at, f"{table}: {failure.problem}", failure.remedy)
    if strategy.kind == "incremental" and strategy.baseline == "column" and not strategy.watermark:
        problem = f"{table} loads incrementally, but names no baseline column"
        yield error(table.at, problem, "Set its baseline_column to a column of the table.")
    if isinstance(table.source, SqlRows):
        yield from check_sql(model, table, table.source)
    elif strategy.binding != "variables":
        problem = f"{table} binds parameters, which only a SQL source can use"
        yield warning(table.at, problem, "Set its value_binding to VARIABLES.")


def _check_dimension(table: Dimension) -> Iterator[Finding]:
    if not table.natural_keys:
        yield error(table.at, f"{table} has no natural key", "Add the fields that name a member.")
    columns = [*table.natural_keys, *(a.name for a in table.attributes)]
    columns += filter(None, (a.previous_column for a in table.attributes))
    yield from _check_columns(table, [*columns, *(key.column for key in table.outriggers)])
    if table.is_versioned and table.keyed_by == "none":
        problem = f"{table} keeps versions but has no surrogate key, so no fact can point to one"
        yield warning(table.at, problem, "Give it a generated surrogate (AUTO_INCREMENT).")
    if table.history == "type2" and table.strategy.kind == "incremental":
        problem = f"{table} loads incrementally, so a change that its SQL leaves out is never seen"
        yield warning(table.at, problem, "Make sure that every change moves the baseline column.")


def _check_alias(model: DimensionalModel, table: DimensionAlias) -> Iterator[Finding]:
    owner = model.dimension(table.name, table).model
    if owner.settings.target != model.settings.target:
        yield warning(
            table.at,
            f"{table} is on connection '{owner.settings.target}', and this model is on "
            f"'{model.settings.target}'",
            "A lookup works only if both reach one database.",
        )


def _check_junk(model: DimensionalModel, table: JunkDimension) -> Iterator[Finding]:
    if not table.fields:
        yield error(table.at, f"{table} has no key fields", "Add the flags that it combines.")
    yield from _check_columns(table, table.fields)
    if table.hash == "legacy" and table.hash_column:
        yield warning(
            table.at,
            f"{table} leaves {table.hash_column} NULL, so Hop would not find the rows added here",
            "If Hop also loads it, set its hashCodeStrategy to MD5; otherwise to NONE.",
        )
    if isinstance(table.source, FactRows):
        model.require(table.source.fact, Fact, table)


def _check_range(table: RangeDimension) -> Iterator[Finding]:
    if not table.bands:
        yield error(table.at, f"{table} has no bands", "Add one.")
    if not all(band.label for band in table.bands):
        yield error(table.at, f"{table} has a band without a label", "Give it one.")
    for band in table.bands:
        if not _overlap(band, band):
            problem = f"no value falls in band '{band.label}' of {table}"
            yield warning(table.at, problem, "Put its lower bound below its upper bound.")
    for one, other in combinations(table.bands, 2):
        if _overlap(one, other):
            problem = f"bands '{one.label}' and '{other.label}' of {table} overlap"
            yield warning(table.at, problem, "A value in both gets both labels.")
            return


def _overlap(*bands: Band) -> bool:
    lower = max((b.lower for b in bands if b.lower is not None), default=Decimal("-Infinity"))
    return lower < min((b.upper for b in bands if b.upper is not None), default=Decimal("Infinity"))


def _check_bridge(table: Bridge) -> Iterator[Finding]:
    if len(table.keys) < 2:
        yield error(table.at, f"{table} joins fewer than two dimensions", "Add a dimension_ref.")
    weight = [table.weight] if table.weight else []
    yield from _check_columns(table, [*(key.column for key in table.keys), *weight])
    yield from _check_upsert_mode(table)


def _check_upsert_mode(table: WrittenTable) -> Iterator[Finding]:
    mode = table.write_mode
    if mode in ("merge", "append", "grow") or (mode and table.strategy.watermark):
        problem = f"{table} is updated by its own keys, and cannot use the write mode {mode}"
        yield error(table.at, problem, "Remove the mode. Only a complete source may use replace.")


def _check_fact(model: DimensionalModel, table: Fact) -> Iterator[Finding]:
    if not table.roles:
        yield error(table.at, f"{table} has no dimension roles", "Add one.")
    if not table.measures and not isinstance(table, FactlessFact):
        yield error(table.at, f"{table} has no measures", "Add one, or make it a factless fact.")
    if isinstance(table, PeriodicSnapshot | AccumulatingSnapshot) and not table.grain_columns:
        needed = "snapshotDateField" if isinstance(table, PeriodicSnapshot) else "grain_keys"
        yield error(table.at, f"{table} has no {needed}", "Fill that in.")
    if not table.grain:
        yield warning(table.at, f"{table} states no grain", "Say in its grain what one row is.")
    yield from _check_columns(table, table.columns)
    if isinstance(table, AccumulatingSnapshot):
        yield from _check_upsert_mode(table)
    else:
        yield from _check_write_mode(table)
    for role in table.roles:
        yield from _until_error(_check_role(model, table, role))
    for ranged in table.range_roles:
        model.require(ranged.dimension, RangeDimension, table)
    for key in table.junk_roles:
        junk = model.require(key.dimension, JunkDimension, table)
        if not isinstance(junk.source, FactRows):
            problem = f"{table} has a role to {junk}, which is not filled from a fact"
            yield error(table.at, problem, "Give the junk dimension the source type FACT_TABLE.")
    if isinstance(table, AggregateFact):
        model.require(table.base, Fact, table)


def _check_write_mode(table: Fact) -> Iterator[Finding]:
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
        elif parent.mistakes_natural_key(field):
            yield warning(
                table.at,
                f"{title} copies the natural key {field} in place of {parent.key}",
                f"It will not join to {dimension}. Take {parent.key_field} as its source field.",
            )
    elif dimension.is_versioned and dimension.keyed_by == "generated" and undated:
        problem = f"{title} takes the current version of {dimension}, whatever the fact's date"
        yield warning(table.at, problem, "Set the fact's lookup date field.")
