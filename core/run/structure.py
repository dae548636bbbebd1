"""Comparing layouts with the database: the DDL that creates, adds and widens, and never drops."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import convert, plain_text
from vaultflow.core.engines.dialect import Feature
from vaultflow.core.engines.session import Session
from vaultflow.core.model.base import Finding, Location, error, warning
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import DECIMAL, TEXT, Family, SqlType
from vaultflow.core.sql.tables import Column, Layout, Table
from vaultflow.core.sql.trees import col


@dataclass
class Structure:
    """The DDL that one model is due, by what it takes to be allowed."""

    creates: list[str] = field(default_factory=list)
    retypes: list[str] = field(default_factory=list)
    additions: list[str] = field(default_factory=list)
    # Of the tables to be created, and of those that exist.
    new_indexes: list[str] = field(default_factory=list)
    missing_indexes: list[str] = field(default_factory=list)
    on_demand: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def needed(self) -> list[str]:
        """What `fail_if_ddl_needed` counts."""
        return self.creates + self.retypes + self.additions

    @property
    def pending(self) -> list[str]:
        return self.needed + self.new_indexes + self.missing_indexes


def compare(
    layouts: Iterable[tuple[ModelTable | None, Layout]], context: Context, session: Session
) -> Structure:
    structure, seen = Structure(), set()
    schemas = {schema for schema, _ in context.tables}
    for owner, layout in layouts:
        table = context.table(layout)
        if table.relation in seen:
            continue
        seen.add(table.relation)
        if table.exists:
            altered = _alter(structure, owner.at if owner else None, layout, context, session)
            # How much of a column an index may hold depends on the type that it will have.
            structure.missing_indexes += _index_statements(layout, altered, context)
            continue
        statements = structure.on_demand if layout.on_demand else structure.creates
        schema = table.relation.schema or ""
        if schema.lower() not in schemas and not session.has_schema(schema):
            statements.append(context.dialect.create_schema_sql(schema))
        schemas.add(schema.lower())
        structure.findings += _refuse_keys(owner.at if owner else None, layout, table, context)
        statements.append(_create(layout, table, context))
        structure.new_indexes += _index_statements(layout, table, context)
    return structure


def _refuse_keys(
    at: Location | None, layout: Layout, table: Table, context: Context
) -> list[Finding]:
    types = [table[key.column].type for key in layout.foreign_keys.values()]
    needs = {
        Feature.KEYS: layout.primary_key or layout.foreign_keys,
        Feature.LONG_KEYS: TEXT in (sql_type.portable() for sql_type in types),
    }
    user, remedy = f"table {table.relation}", "Switch the model's generated keys off."
    needed = (feature for feature, is_needed in needs.items() if is_needed)
    return [f for feature in needed for f in context.dialect.refusals(feature, user, at, remedy)]


def _create(layout: Layout, table: Table, context: Context) -> str:
    dialect = context.dialect
    parts = [dialect.column_sql(column) for column in table.columns]
    if layout.primary_key:
        parts.append(dialect.primary_key_sql([table[name] for name in layout.primary_key]))
    for name, key in layout.foreign_keys.items():
        place = key.parent.table_name, key.settings.schema_name
        parent = context.stored(*place)
        theirs = parent[key.parent_column].name if parent else context.spell(key.parent_column)
        parts.append(
            f"CONSTRAINT {dialect.quote(context.derived_name(name))} "
            f"FOREIGN KEY ({dialect.quote(table[key.column].name)}) "
            f"REFERENCES {dialect.relation_sql(context.relation(*place))} ({dialect.quote(theirs)})"
        )
    return (
        f"CREATE TABLE {dialect.relation_sql(table.relation)} (\n  " + ",\n  ".join(parts) + "\n)"
    )


def _index_statements(layout: Layout, table: Table, context: Context) -> list[str]:
    dialect = context.dialect
    if Feature.INDEXES in dialect.lacks or table.is_view:
        return []
    present = [*table.indexes, *([] if table.exists else [layout.primary_key])]
    statements = []
    for index in layout.indexes:
        wanted = [name.lower() for name in index.columns]
        covered = any(
            [name.lower() for name in other[: len(wanted)]] == wanted for other in present
        )
        if not covered and (dialect.stores_rows or not index.for_scans):
            statements.append(
                f"CREATE INDEX IF NOT EXISTS {dialect.quote(context.derived_name(index.name))} "
                f"ON {dialect.relation_sql(table.relation)} "
                f"({dialect.key_sql([table[name] for name in index.columns])})"
            )
    return statements


def _alter(
    structure: Structure, at: Location | None, layout: Layout, context: Context, session: Session
) -> Table:
    """Gives the table with its new types."""
    altered = context.table(layout)
    dialect, stored = context.dialect, context.stored(layout.name, layout.schema)
    assert stored is not None
    if stored.is_view:
        problem = f"{stored.relation} is a view in the database, and a table in the model"
        structure.findings.append(error(at, problem, "Drop the view, or rename the table."))
        return altered
    alter, added, retyped = f"ALTER TABLE {dialect.relation_sql(stored.relation)}", [], []
    for wanted in context.new_columns(layout):
        live = stored.find(wanted.name)
        if live is None:
            added.append(f"{alter} ADD COLUMN {dialect.column_sql(wanted)}")
            continue
        # A mart's column that was made before its source could be described is a guess.
        is_guess = layout.adapts and stored.is_empty and live.type.family is Family.FLOAT
        if live.type.holds(wanted.type) if is_guess else accepts(live.type, wanted):
            continue
        if new_type := widened(live.type, wanted.type):
            retyped += session.retype_sql(altered, live, dialect.native(new_type))
            altered = altered.retyped(live.name, dialect.native(new_type))
        elif stored.is_empty or context.settings.allow_type_changes:
            if not stored.is_empty:
                user = f"the new type of column '{live.name}' of {stored.relation}"
                remedy = "Give the attribute a new name, or convert the column yourself."
                structure.findings += dialect.refusals(Feature.CONVERSIONS, user, at, remedy)
            value, source = col(live.name), live.type
            # Text casts to any type. The table may have rows by the time that saved DDL is run.
            if stored.is_empty:
                value, source = plain_text(dialect, value, source), TEXT
            value = convert(dialect, value, source, wanted.type, f"column '{live.name}'")
            retyped += session.retype_sql(altered, live, wanted.type, dialect.render(value))
            altered = altered.retyped(live.name, wanted.type)
        elif not layout.adapts:
            structure.findings.append(
                error(
                    at,
                    f"column '{live.name}' of {stored.relation} is {live.type}, and the model "
                    f"wants {dialect.type_sql(wanted.type)}",
                    "Restore the model's type, give the attribute a new name, or convert the "
                    "stored values with the setting allow_type_changes.",
                )
            )
    if retyped:
        before, after = session.dependents(stored.relation)
        retyped = [*before, *retyped, *after]
    if layout.on_demand:
        structure.on_demand += retyped + added
        return altered
    structure.retypes += retyped
    structure.additions += added
    wanted_names = {column.name.lower() for column in layout.columns}
    surplus = [c.name for c in stored.columns if c.name.lower() not in wanted_names]
    if surplus:
        problem = f"{stored.relation} keeps columns that the model lacks: {', '.join(surplus)}"
        structure.findings.append(warning(at, problem, "New rows leave them NULL."))
    return altered


def accepts(live: SqlType, wanted: Column) -> bool:
    """Whether the column holds every wanted value, or is the one that Hop would have made."""
    if live.holds(wanted.type):
        return True
    if wanted.type.family is Family.OTHER:
        return str(live).lower() == str(wanted.type).lower()
    by_hop = wanted.declared.stored_by_hop() if wanted.declared else None
    # Hop's own choice where it loses values. Its other choices are compared as wanted types.
    lossy = wanted.declared is not None and by_hop != wanted.declared.stored()
    return bool(lossy and by_hop and live.family is by_hop.family and live.holds(by_hop))


def widened(live: SqlType, wanted: SqlType) -> SqlType | None:
    """A type that holds the stored values and the wanted ones, if the families allow one."""
    if wanted.holds(live):
        return wanted
    exact = {live.family, wanted.family} <= {Family.INTEGER, Family.DECIMAL}
    if not exact or live.length is None or wanted.length is None:
        return None
    scale = max(live.scale or 0, wanted.scale or 0)
    # An integer type holds some numbers of one digit more than it is declared for.
    digits = max(
        size - (t.scale or 0) + (t.family is Family.INTEGER)
        for t, size in ((live, live.length), (wanted, wanted.length))
    )
    return replace(DECIMAL, length=digits + scale, scale=scale)
