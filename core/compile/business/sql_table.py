"""SQL tables: a user's query, as a view or a table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from vaultflow.core.compile.business.base import BusinessCompiler
from vaultflow.core.compile.business.changes import NEW
from vaultflow.core.compile.changed_keys import follows_any, with_changed_rows
from vaultflow.core.compile.compiler import TableInput
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.quality.tables import query_rows
from vaultflow.core.model.base import Finding, VaultflowError, error, repeated, warning
from vaultflow.core.model.business.model import BusinessModel, Place
from vaultflow.core.model.business.tables import Bridge, SqlTable
from vaultflow.core.model.graph import built_by, in_load_order, tables_in
from vaultflow.core.model.tables import table_id
from vaultflow.core.sql.pipeline import Define, Examine, Pipeline, Prepare, Step
from vaultflow.core.sql.rendering import render_sql
from vaultflow.core.sql.tables import Layout, Relation
from vaultflow.core.sql.trees import STAR, count, op, row_count, select, sub, users_query
from vaultflow.core.sql.trees import table as from_table

# In the ledger, it says that a SQL table made what is stored under its name.
MATERIALIZATION = "materialization"


def target_sql(model: BusinessModel, table: SqlTable | Bridge, context: Context) -> str:
    """A template's text, with each name as the target spells it."""
    dialect, refs = context.dialect, model.renderings[table.name].refs

    def find(arguments: tuple[str, ...]) -> Place:
        if arguments not in refs:
            problem = f"whether it refers to '{arguments[-1]}' depends on the run"
            raise VaultflowError(problem, "Give ref() names that the model decides.")
        return refs[arguments]

    def spell(place: Place) -> str:
        return dialect.relation_sql(context.relation(place.name, place.schema))

    followed: dict[str, Relation] = {}

    def mark(place: Place) -> str:
        text = f"_vf_followed_{len(followed)}_"
        followed[text] = context.relation(place.name, place.schema)
        return text

    sql = render_sql(
        model, table, context.variables, find, spell=spell, quote=dialect.quote, spell_changed=mark
    )
    for text, relation in followed.items():
        sql = with_changed_rows(sql, text, relation, dialect)
    try:
        return dialect.without_ending(sql)
    except VaultflowError as failure:
        raise VaultflowError(f"{table}: {failure.problem}", failure.remedy, table.at) from None


def sql_input(model: BusinessModel, table: SqlTable | Bridge) -> dict[str, TableInput]:
    """Its query, if it has one, under its own name."""
    query = next(model.sources(table), None)
    return {table.name: query} if query else {}


class SqlTableCompiler(BusinessCompiler[SqlTable]):
    prefix, priority = "bv-biz", 4

    def check_model(self) -> Iterator[Finding]:
        model, table = self.model, self.table
        rendering = model.renderings.get(table.name)
        if rendering is None or not rendering.sql.strip("; \n"):
            raise VaultflowError(f"{table} has no SQL", "Fill in its SQL.", table.at)
        for name in repeated(f"{item.source}.{item.table}" for item in table.sources):
            yield warning(table.at, f"{table} declares the source {name} twice", "Keep one.")
        for item in table.sources:
            if item not in rendering.sources:
                problem = f"{table} does not use its source {item.source}.{item.table}"
                yield warning(table.at, problem, "Remove it, or name it with source().")
        named, built = tables_in(rendering.sql, model.settings.target), built_by(model)
        if model.id_of(table) in named:
            yield error(
                table.at, f"{table} reads itself", "Read another table, or rename this one."
            )
        referred = {model.id_of(table), *(place.id for place in rendering.refs.values())}
        for other in (built[read] for read in sorted(named & built.keys() - referred)):
            problem = f"{table} names {other} without ref()"
            yield warning(table.at, problem, f"Write {{{{ ref('{other.name}') }}}}.")

    def inputs(self) -> Mapping[str, TableInput]:
        return sql_input(self.model, self.table)

    def layouts(self) -> Sequence[Layout]:
        return ()

    def definition(self) -> Mapping[str, str]:
        return {MATERIALIZATION: self.table.materialization}

    def defining_query(self) -> str | None:
        try:
            return target_sql(self.model, self.table, self.context)
        except VaultflowError:
            return None  # Its check says why.

    def check(self) -> Iterator[Finding]:
        table, context, place = self.table, self.context, self.model.place(self.table)
        for other in self.model.renderings[table.name].refs.values():
            if other.connection not in context.target_names:
                problem = f"{table} refers to {other.name}, which is on '{other.connection}'"
                remedy = "SQL cannot cross connections. Refer to an SCD2 or PIT table made from it."
                yield error(table.at, problem, remedy)
        for name in filter(None, (place.schema, place.name)):
            if len(name.encode()) > (limit := self.dialect.max_name_bytes):
                problem = f"the name '{name}' is longer than the {limit} bytes that fit"
                yield error(table.at, problem, "Shorten it.")
        stored = context.stored(place.name, place.schema)
        if stored and not stored.is_view and table.materialization == "view":
            problem = f"{table} is a view, and {stored.relation} is a table in the database"
            yield error(table.at, problem, "Drop that table if it is not needed, or rename one.")
        try:
            self._define(table)
        except VaultflowError as failure:
            yield failure.finding

    def pipeline(self) -> Pipeline:
        model, place = self.model, self.model.place(self.table)
        above, readers = {place.id}, []
        others = [
            t for t in model.tables if isinstance(t, SqlTable) and t.materialization == "view"
        ]
        stored = self.context.stored(place.name, place.schema)
        if stored:
            for other in in_load_order(model, others):
                if isinstance(other, SqlTable) and above & set(model.reads(other)):
                    above.add(model.id_of(other))
                    readers.append(self._define(other))
        # Two pipelines must not create one schema, or remake one dependent view, at once.
        schema = (place.schema or self.context.default_schema).lower()
        has_schema = any(found == schema for found, _ in self.context.tables)
        in_turn = not has_schema or self.table.materialization == "view" or readers
        catalog = [table_id(place.connection, None, "")] if in_turn else []
        define = self._define(self.table, *readers)
        has_rows = stored and not stored.is_view and not define.as_view
        # A table of changed rows shrinks whenever fewer have changed.
        steps = self._guarded(define) if has_rows and not follows_any(define.sql) else [define]
        return self.build(steps, also_writes=frozenset(catalog))

    def examine(self) -> Examine:
        stored = from_table(self._define(self.table).relation)
        return query_rows(self.model, self.table, select([STAR], stored))

    def with_tests(self, steps: Sequence[Step]) -> Sequence[Step]:
        """Before the table is made, since not every engine can roll that back."""
        *before, define = steps
        assert isinstance(define, Define)
        rows = select([STAR], sub(users_query(define.sql), "q"))
        if not define.as_view:
            if not before:
                fill, define = self._through_scratch(define)
                before = [fill]
            rows = select([STAR], from_table(NEW))
        return [*before, query_rows(self.model, self.table, rows), define]

    def _through_scratch(self, define: Define) -> tuple[Prepare, Define]:
        rows = select([STAR], sub(users_query(define.sql), "q"))
        fill = replace(define, sql=self.dialect.render(select([STAR], from_table(NEW))))
        return Prepare(NEW, rows, title="Run the table's query"), fill

    def _guarded(self, define: Define) -> list[Step]:
        """The rows are counted first, since not every engine can roll back a remade table."""
        lost = op(count(), "-", row_count(from_table(NEW)))
        if not (guards := self.refuse_shrinking(lost, count(), from_table(define.relation))):
            return [define]
        fill, define = self._through_scratch(define)
        return [fill, *guards, define]

    def _define(self, table: SqlTable, *readers: Define) -> Define:
        place = self.model.place(table)
        return Define(
            self.context.relation(place.name, place.schema),
            target_sql(self.model, table, self.context),
            as_view=table.materialization == "view",
            readers=readers,
            title=f"Make the {table.materialization} match its query",
        )
