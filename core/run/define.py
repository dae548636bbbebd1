"""Making a SQL view or table match its query, and keeping what users have attached to it."""

import re
from collections.abc import Mapping, Sequence

from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.functions import functions_of
from vaultflow.core.engines.session import Session
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.sql.pipeline import DELETED, INSERTED, READ, Define, Prepare
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import STAR, select, sub, table, verbatim

_ROWS = "vf_rows"
_VIEW_HEAD = re.compile(r"CREATE VIEW (.+?)( WITH \(.*?\))? AS\s", re.DOTALL)


def define(step: Define, session: Session, dialect: Dialect) -> Mapping[str, int]:
    """Runs inside the pipeline's transaction, so a failure leaves the old object in place."""
    relation, schema = step.relation, step.relation.schema or ""
    found = session.describe_schema(schema, relation.name)
    stored = next((other for other in found if other.relation == relation), None)
    if stored is None and not session.has_schema(schema):
        session.execute(f"CREATE SCHEMA IF NOT EXISTS {dialect.quote(schema)}")
    if not step.as_view:
        return _fill_table(step, stored, session, dialect)
    if stored and not stored.is_view:
        problem = f"it is a view, and {relation} is a table in the database"
        raise VaultflowError(problem, "Drop that table if it is not needed, or rename one.")
    asked = functions_of(dialect).view_options(relation) if stored else None
    options = session.query(asked).values[0][0] if asked else ""
    create = f"VIEW {dialect.relation_sql(relation)}{options} AS\n{step.sql}"
    columns = session.describe_query(step.sql)
    session.limit_lock_waits()
    if stored and not _extends(columns, stored):
        _recreate(step, stored, columns, f"CREATE {create}", session, dialect)
    else:
        session.execute(f"CREATE OR REPLACE {create}")
    return {}


def _fill_table(
    step: Define, stored: Table | None, session: Session, dialect: Dialect
) -> Mapping[str, int]:
    name, rows = dialect.relation_sql(step.relation), f"SELECT * FROM {dialect.quote(_ROWS)}"
    if stored is None:
        count = session.execute(f"CREATE TABLE {name} AS\n{step.sql}")
        session.refresh_statistics(step.relation, count)
        return {READ: count, INSERTED: count}
    # The query runs first, so that readers never wait for it.
    prepare = Prepare(_ROWS, select([STAR], sub(verbatim(step.sql), "q")))
    count, *_ = [session.execute(sql) for sql in dialect.prepare_sql(prepare)]
    counts, columns = {READ: count, INSERTED: count}, session.describe_query(rows)
    session.limit_lock_waits()
    if stored.is_view or not _extends(columns, stored):
        _recreate(step, stored, columns, f"CREATE TABLE {name} AS {rows}", session, dialect)
    else:
        added = columns[len(stored.columns) :]
        if not added and _holds_rows(stored, count, session, dialect):
            return {READ: count}
        for column in added:
            session.execute(f"ALTER TABLE {name} ADD COLUMN {dialect.column_sql(column)}")
        counts[DELETED] = session.execute(f"DELETE FROM {name}")
        session.execute(f"INSERT INTO {name} {rows}")
    session.refresh_statistics(step.relation, count)
    return counts


def _shape(columns: Sequence[Column]) -> list[tuple[str, str]]:
    return [(column.name, str(column.type)) for column in columns]


def _extends(columns: Sequence[Column], stored: Table) -> bool:
    return _shape(columns[: len(stored.columns)]) == _shape(stored.columns)


def _holds_rows(stored: Table, count: int, session: Session, dialect: Dialect) -> bool:
    """Compared as JSON, since not every type has an equality."""
    if session.query(f"SELECT COUNT(*) FROM {dialect.relation_sql(stored.relation)}").values != [
        (count,)
    ]:
        return False
    new, old = (
        dialect.render(select([dialect.row_json("vf_row")], table(source, "vf_row")))
        for source in (_ROWS, stored.relation)
    )
    return not session.query(f"SELECT 1 FROM ({new} EXCEPT ALL {old}) AS d LIMIT 1").values


def _recreate(
    step: Define,
    stored: Table,
    columns: Sequence[Column],
    create: str,
    session: Session,
    dialect: Dialect,
) -> None:
    before, after = session.dependents(stored.relation, dropped=True)
    if not set(_shape(stored.columns)) <= set(_shape(columns)):
        after = [_redefined(statement, step.readers) for statement in after]
    drop = f"DROP {'VIEW' if stored.is_view else 'TABLE'} {dialect.relation_sql(stored.relation)}"
    for statement in (*before, drop, create, *after):
        session.execute(statement)


def _redefined(statement: str, readers: Sequence[Define]) -> str:
    """One of the model's own views comes back as the model now has it."""
    if head := _VIEW_HEAD.match(statement):
        for reader in readers:
            if head[1].replace('"', "") == str(reader.relation).replace('"', ""):
                return f"{head[0]}\n{reader.sql}"
    return statement
