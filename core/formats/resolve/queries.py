"""Rendering the template in a feed's query or a mart's SQL.

It is rendered once, when its model is opened and no database is. So each table that it names is
written with a mark, and the feed's reader later puts the database's own spelling in its place:

    {{ ref('hub_tea') }}  ->  "raw"."hub_tea" /* table 1 */  ->  `RAW`.`HUB_TEA`
"""

import re
from collections.abc import Collection

from vaultflow.core.formats.project import Project, model_class
from vaultflow.core.model.base import Location, VaultflowError, choices
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.dimensional.sources import QUOTED
from vaultflow.core.model.feeds import MarkedTable, QuerySource, TableSource
from vaultflow.core.model.project.options import Macros
from vaultflow.core.model.tables import Model, ModelTable, model_stem
from vaultflow.core.model.variables import STAND_INS
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import LinkedTable
from vaultflow.core.sql.rendering import declared_source, standard_quote, variable_value

_CALL = re.compile(r"\{\{-?\s*(ref|source|changed|var)\s*\(", re.IGNORECASE)
_TAG = r"\{\{-?\s*[\w.]+\s*\(|\{%-?\s*(?:if|for|set|do|macro|raw)\b"
_TAG_OR_QUOTED = re.compile(rf"(?P<jinja>{_TAG})|{QUOTED}", re.DOTALL)
# PostgreSQL's arrays of arrays, such as '{{1,2},{3,4}}' and '{{a,b},{c,d}}'.
_ARRAY = re.compile(r"""'\{\{+(?:-?\d|"|\w+\}?,)[^'()|~]*\}\}'""")
_THIS = re.compile(r"\{\{\s*this\s*\}\}")
_ONE_VARIABLE = re.compile(r"""\{\{\s*var\(\s*['"](\w+)['"]\s*\)\s*\}\}""")


def is_template(sql: str) -> bool:
    """Braces in a comment or a text are SQL's own, but for a call such as '{{ var("DAY") }}'."""
    return any(
        found["jinja"] or (found[0][0] in "'\"$" and _CALL.search(found[0]))
        for found in _TAG_OR_QUOTED.finditer(sql)
    )


def library_macros(project: Project, listed: Collection[str], at: Location) -> Macros:
    """Of the listed libraries, or else of all. The first to set a variable wins."""
    known = {name.lower(): name for name in project.macro_libraries.names()}
    libraries = [
        project.macro_libraries.require(known.get(name.lower(), name), at)
        for name in listed or known
    ]
    return Macros(
        macros=tuple(macro for library in libraries for macro in library.macros),
        variables={k: v for library in reversed(libraries) for k, v in library.variables.items()},
    )


def rendered(
    project: Project,
    query: QuerySource,
    title: str,
    at: Location,
    set_by_load: Collection[str] = (),
    *,
    may_follow: bool = False,
    this: str | None = None,
) -> QuerySource:
    """`${NAME}` is left as it is. The variables in `set_by_load` have no value yet.

    Only with `may_follow` does it have `changed()`.
    """
    query = query.but(dialect=project.sql_dialect(query.connection))
    if this:
        query = query.but(sql=_THIS.sub(this, query.sql))
    if not is_template(query.sql):
        return query
    from vaultflow.core.sql.templates import render_template

    marked: list[MarkedTable] = []
    stand_ins: set[str] = set()

    def mark(table: TableSource, *, is_ref: bool, is_changed: bool = False) -> str:
        name = ".".join(map(standard_quote, filter(None, (table.schema_name, table.table))))
        text = f"{name} /* table {len(marked) + 1} */"
        marked.append(MarkedTable(text=text, table=table, is_ref=is_ref, is_changed=is_changed))
        return text

    def ref(*arguments: str) -> str:
        return mark(find_table(project, arguments, title, at), is_ref=True)

    def changed(*arguments: str) -> str:
        return mark(find_table(project, arguments, title, at), is_ref=True, is_changed=True)

    def source(source_name: str, table_name: str) -> str:
        found = declared_source(query.sources, source_name, table_name)
        table = TableSource(
            connection=query.connection, schema_name=found.schema_name, table=found.table
        )
        return mark(table, is_ref=False)

    def variable(name: str) -> str | None:
        if name in set_by_load:
            problem = f"{name} is known only when the table loads, so Jinja cannot compute with it"
            raise VaultflowError(problem, f"Write ${{{name}}}, and compute in SQL.")
        value = variable_value(project.variables, name)
        stand_ins.update(text for text in STAND_INS.values() if text in (value or ""))
        return value

    sql = _ARRAY.sub(r"{% raw %}\g<0>{% endraw %}", query.sql)
    sql = _ONE_VARIABLE.sub(lambda tag: f"${{{tag[1]}}}" if tag[1] in set_by_load else tag[0], sql)
    macros = library_macros(project, (), at)
    # `at` is not the query's first line, so the template's lines cannot be counted from it.
    file = Location(file=at.file)
    try:
        sql = render_template(
            sql,
            title,
            file,
            macros,
            variable,
            ref=ref,
            source=source,
            changed=changed if may_follow else None,
            this=this,
        )
    except VaultflowError as failure:
        place = at if failure.at == file else failure.at
        raise VaultflowError(failure.problem, failure.remedy, place) from None
    return query.but(sql=sql, marked=tuple(marked), stand_ins=tuple(sorted(stand_ins)))


def find_table(
    project: Project, arguments: tuple[str, ...], title: str, at: Location, asker: str = "ref()"
) -> TableSource:
    """Another table of the query's own model comes first. Any other must have one place."""
    name = arguments[-1]
    models, failures = _models(project)
    where = "any model"
    if len(arguments) == 2:
        where = arguments[0]
        models = [model for model in models if _is_called(project, model, where)]
    tables = [(model, table) for model in models for table in _stored_tables(model)]
    found = [(model, table) for model, table in tables if table.name.lower() == name.lower()]
    found = found or [pair for pair in tables if pair[1].table_name.lower() == name.lower()]
    if not found:
        remedy = choices(name, (table.name for _, table in tables), "tables")
        if not models:
            remedy = "Give the name or the path of a model's file."
        if failures:
            remedy += f" It may be in a model that cannot be read: {failures[0]}"
        raise VaultflowError(f"{asker} names '{name}', which is no table of {where}", remedy)
    found = [(m, table) for m, table in found if (m.path, str(table)) != (at.file, title)] or found
    found = [(model, table) for model, table in found if model.path == at.file] or found
    model, table = found[0]
    if len({other.id_of(its) for other, its in found}) > 1:
        files = " and ".join(dict.fromkeys(other.path.name for other, _ in found))
        remedy = f"Name the model too, as in ref('{model.path.name}', '{name}')."
        raise VaultflowError(f"{asker} names '{name}', which is a table of {files}", remedy)
    schema = model.settings.schema_name
    if isinstance(model, BusinessModel):
        schema = model.place(table).schema
    return TableSource(connection=model.settings.target, schema_name=schema, table=table.table_name)


def _is_called(project: Project, model: Model, name: str) -> bool:
    """By its own name, its file's, or its path from the project's folder."""
    names = (model.name, model.path.name, model_stem(model.path))
    paths = (project.home.path(name + suffix) for suffix in ("", *model.layer.suffixes))
    return name.lower() in map(str.lower, names) or model.path in paths


def _stored_tables(model: Model) -> list[ModelTable]:
    if isinstance(model, VaultModel):
        real = (table for table in model.tables if not isinstance(table, LinkedTable))
        return [*real, *model.status_tables]
    return list(filter(model.owns, model.tables))


def _models(project: Project) -> tuple[list[Model], list[VaultflowError]]:
    """They are only read, and not resolved, so two may refer to each other."""
    paths = project.model_files() + project.grouped_paths()
    models: list[Model] = []
    failures = []
    for path in dict.fromkeys(paths):
        try:
            models.append(project.read(path, model_class(path)))
        except VaultflowError as failure:
            failures.append(failure)
    return models, failures
