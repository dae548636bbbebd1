"""Rendering the SQL of a SQL table or a bridge."""

from collections.abc import Callable, Iterable

from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.business.model import BusinessModel, Place
from vaultflow.core.model.business.tables import Bridge, SqlTable
from vaultflow.core.model.feeds import DeclaredSource
from vaultflow.core.model.variables import Variables


def standard_quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def plain_name(place: Place) -> str:
    """For a database that has not been looked at: quoted only where it must be."""
    parts = filter(None, (place.schema, place.name))
    return ".".join(part if part.isidentifier() else standard_quote(part) for part in parts)


def variable_value(variables: Variables, name: str) -> str | None:
    return variables.expand_code(f"${{{name}}}") if name in variables.values else None


def declared_source(declared: Iterable[DeclaredSource], source: str, table: str) -> DeclaredSource:
    by_name = {f"{item.source}.{item.table}".lower(): item for item in declared}
    wanted = f"{source}.{table}"
    if found := by_name.get(wanted.lower()):
        return found
    remedy = f"Add to the query: sources: [{{source: {source}, table: {table}, schema_name: ...}}]"
    problem = f"source() names {wanted}, which is not declared"
    raise VaultflowError(problem, choices(wanted, by_name, "sources") if by_name else remedy)


def render_sql(
    model: BusinessModel,
    table: SqlTable | Bridge,
    variables: Variables,
    find: Callable[[tuple[str, ...]], Place],
    *,
    spell: Callable[[Place], str] = plain_name,
    quote: Callable[[str], str] = standard_quote,
    spell_changed: Callable[[Place], str] = plain_name,
    used: set[DeclaredSource] | None = None,
) -> str:
    """`find` answers the arguments of a `ref()`, and `used` collects what `source()` names."""
    from vaultflow.core.sql.templates import render_template

    declared = table.sources if isinstance(table, SqlTable) else ()
    at = table.sql_at or table.at

    def ref(*arguments: str) -> str:
        return spell(find(arguments))

    def changed(*arguments: str) -> str:
        return spell_changed(find(arguments))

    is_table = isinstance(table, SqlTable) and table.materialization == "table"

    def source(source_name: str, table_name: str) -> str:
        item = declared_source(declared, source_name, table_name)
        if used is not None:
            used.add(item)
        return spell(Place(model.settings.target, item.schema_name, item.table))

    sql = render_template(
        table.sql,
        str(table),
        at,
        model.macros,
        lambda name: variable_value(variables, name),
        this=spell(model.place(table)),
        quote=quote,
        ref=ref,
        source=source,
        changed=changed if is_table else None,
    )
    return variables.expand_code(sql, at).strip()
