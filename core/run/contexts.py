"""What a run knows of a target by itself, and with the tables of some schemas."""

from collections.abc import Iterable
from dataclasses import replace

from vaultflow.core.compile.context import Context
from vaultflow.core.engines.database import Database
from vaultflow.core.engines.session import WORK_PREFIX, Session
from vaultflow.core.engines.stamps import stamp_of
from vaultflow.core.run.state import Run
from vaultflow.core.sql.tables import Table


def base_context(run: Run, database: Database, schema: str | None) -> Context:
    """What is known of a target before looking at it."""
    name_case = database.address.name_case
    home = database.dialect.spell(schema, name_case) if schema else database.default_schema
    # A run knows its work tables by name alone, also where two targets copy the same feed.
    mark = stamp_of(run.id, database.identity)[:8]
    return Context(
        dialect=database.dialect,
        load_date=run.result.load_date or run.now,
        now=run.now,
        settings=run.settings,
        variables=run.variables,
        default_schema=database.default_schema,
        home_schema=home,
        work_prefix=database.work_table(home, f"{WORK_PREFIX}{mark}_"),
        time_zone=run.project.options.time_zone,
        name_case=name_case,
        allow_deletes=run.request.allow_deletes,
        is_replay=run.replayed is not None,
    )


def with_tables(context: Context, session: Session, schemas: Iterable[str]) -> Context:
    found: dict[tuple[str, str], Table] = {}
    for schema in {name.lower() for name in schemas}:
        tables = session.tables_of(schema)
        # Of two names that differ only in case, the one that needs no quotes counts.
        tables.sort(key=lambda t: t.relation.name == context.spell(t.relation.name))
        found |= {(schema, t.relation.name.lower()): t for t in tables}
    return replace(context, tables=found)
