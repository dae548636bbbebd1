"""Making a SQL view or table match its query, and keeping what users have attached to it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from vaultflow.core.compile.convert import row_json
from vaultflow.core.engines.comments import Commented, comments_of
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.session import Remade, Session, ViewOptions
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.types import INTEGER, Family
from vaultflow.core.sql.pipeline import DELETED, INSERTED, READ, Change, Define, Prepare
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import STAR, col, cols, row_count, select, sub, table, verbatim

_ROWS = "_vf_rows"
_VIEW_HEAD = re.compile(r"CREATE VIEW (.+?)( WITH \(.*?\))? AS\s", re.DOTALL)


def define(step: Define, session: Session, dialect: Dialect) -> Mapping[str, int]:
    """Runs inside the pipeline's transaction, so a failure leaves the old object in place."""
    relation, schema = step.relation, step.relation.schema or ""
    found = session.describe_schema(schema, relation.name)
    stored = next((other for other in found if other.relation == relation), None)
    if stored is None and not session.has_schema(schema):
        session.execute(dialect.create_schema_sql(schema))
    if not step.as_view:
        return _fill_table(step, stored, session, dialect)
    if stored and not stored.is_view:
        problem = f"it is a view, and {relation} is a table in the database"
        raise VaultflowError(problem, "Drop that table if it is not needed, or rename one.")
    sql = dialect.view_query(step.sql)
    if stored and session.is_defined_as(relation, sql):
        return {}
    name = dialect.relation_sql(relation)
    options = session.view_options(relation) if stored else ViewOptions()
    create = f"CREATE OR REPLACE {options.before}VIEW {name}{options.after} AS\n{sql}"
    columns = session.describe_query(step.sql)
    session.limit_lock_waits()
    if stored is None or session.reshapes_views or _extends(columns, stored):
        with _keeping_comments(stored, session):
            session.execute(create)
    else:
        _recreate(step, stored, columns, [f"DROP VIEW {name}", create], session)
    return {}


def _fill_table(
    step: Define, stored: Table | None, session: Session, dialect: Dialect
) -> Mapping[str, int]:
    name, rows = dialect.relation_sql(step.relation), f"SELECT * FROM {dialect.quote(_ROWS)}"
    if stored is None:
        count = session.execute(f"CREATE TABLE {name} AS\n{step.sql}")
        session.refresh_statistics(step.relation, count)
        return {READ: count, INSERTED: count}
    if stored.is_view and session.view_options(step.relation).as_invoker:
        raise VaultflowError(
            f"{step.relation} is a view that shows each reader what that reader may see, and a "
            "table would show all of its rows",
            f"Keep it a view, or run DROP VIEW {name} and then grant the table anew.",
        )
    # The query runs first, so that readers never wait for it.
    given = select([STAR], sub(verbatim(step.sql), "q"))
    count = session.apply(Prepare(_ROWS, given, title="Run the query"))
    counts, columns = {READ: count, INSERTED: count}, session.describe_query(rows)
    if not stored.is_view:  # Described like the rows, since a catalog may spell types otherwise.
        stored = replace(stored, columns=session.describe_query(f"SELECT * FROM {name}"))
    session.limit_lock_waits()
    if stored.is_view or not _extends(columns, stored):
        _recreate(step, stored, columns, session.remake_sql(stored, rows), session)
    else:
        added = columns[len(stored.columns) :]
        if not added and _holds_rows(stored, count, session, dialect):
            return {READ: count}
        for column in added:
            session.execute(f"ALTER TABLE {name} ADD COLUMN {dialect.column_sql(column)}")
        target, new = replace(stored, columns=columns), cols(column.name for column in columns)
        emptying = Change(target, "remove", counter=None, title="Remove the stored rows")
        filling = Change(
            target, "add", select(new, table(_ROWS)), counter=None, title="Add the new rows"
        )
        counts[DELETED] = session.apply(emptying)
        session.apply(filling)
    session.refresh_statistics(step.relation, count)
    return counts


def _shape(columns: Sequence[Column]) -> list[tuple[str, str]]:
    return [(column.name, str(column.type)) for column in columns]


def _extends(columns: Sequence[Column], stored: Table) -> bool:
    return _shape(columns[: len(stored.columns)]) == _shape(stored.columns)


def _holds_rows(stored: Table, count: int, session: Session, dialect: Dialect) -> bool:
    """Compared as JSON, since not every type has an equality."""
    if session.query(dialect.render(row_count(table(stored.relation)))).values != [(count,)]:
        return False
    # As numbers, which go in as they are: MariaDB's booleans may hold 2.
    types = {c.name: INTEGER if c.type.family is Family.BOOLEAN else c.type for c in stored.columns}
    content = row_json(dialect, {name: (col(name, "r"), own) for name, own in types.items()})
    new, old = (
        dialect.render(select({"content": content}, table(source, "r")))
        for source in (_ROWS, stored.relation)
    )
    return not session.query(f"SELECT 1 FROM ({new} EXCEPT ALL {old}) AS d LIMIT 1").values


def _recreate(
    step: Define, stored: Table, columns: Sequence[Column], remake: list[str], session: Session
) -> None:
    remade = Remade("VIEW" if step.as_view else "TABLE", [column.name for column in columns])
    before, after = session.dependents(stored.relation, remade)
    if not set(_shape(stored.columns)) <= set(_shape(columns)):
        after = [_redefined(statement, step.readers) for statement in after]
    with _keeping_comments(stored, session):
        for statement in (*before, *remake):
            session.execute(statement)
    for statement in after:
        try:
            with session.lender.translated_errors():
                session.execute(statement)
        except VaultflowError as failure:
            raise VaultflowError(
                f"in its new shape it cannot be given back `{' '.join(statement.split())[:200]}`: "
                f"{failure.problem}",
                "Change or drop that in the database first, or keep the columns that it needs.",
            ).as_transient(failure.transient) from None


@contextmanager
def _keeping_comments(stored: Table | None, session: Session) -> Iterator[None]:
    """Gives the relation that takes its place those comments that the engine has dropped."""
    if stored is None:
        yield
        return
    comments, relation = comments_of(session), stored.relation

    def look() -> list[Commented]:
        found = comments.stored(relation.schema or "", relation.name)
        return [own for own in found if own.relation == relation]

    texts = {name: text for old in look() for name, text in old.texts.items() if text}
    yield
    for new in look() if texts else ():
        for statement in comments.changes(new, texts):
            session.execute(statement)


def _redefined(statement: str, readers: Sequence[Define]) -> str:
    """One of the model's own views comes back as the model now has it."""
    if head := _VIEW_HEAD.match(statement):
        for reader in readers:
            if head[1].replace('"', "") == str(reader.relation).replace('"', ""):
                return f"{head[0]}\n{reader.sql}"
    return statement
