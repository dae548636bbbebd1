"""One writer per target schema."""

from collections.abc import Iterable
from contextlib import suppress

from vaultflow.core.engines.session import WORK_PREFIX, Database
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql.tables import Relation


def lock_targets(run: Run) -> None:
    """In sorted order, so that two runs cannot each hold what the other waits for.

    Under the lock, any work table is one that a killed run, or an earlier try, left.
    """
    schemas: dict[tuple[str, str], Database] = {}
    for model in run.models:
        if tables := run.selected(model):
            database = run.target(model)
            home = model.settings.schema_name or ""
            for schema in {home, *(model.id_of(table).schema for table in tables)}:
                name = (schema or database.default_schema).lower()
                schemas.setdefault((database.identity, name), database)

    def waiting(holder: str) -> None:
        run.result.stalled = f"it waits for its turn: {holder}"
        log.warning("Waiting: %s.", holder)

    holders: dict[str, Database] = {}
    for (identity, schema), database in sorted(schemas.items()):
        holders.setdefault(identity, database).lock(schema, waiting)
    run.result.stalled = None
    for (_, schema), database in schemas.items():
        with database.session() as session:
            left = [table.relation for table in session.describe_schema(schema)]
        drop_work_tables(database, (r for r in left if r.name.startswith(WORK_PREFIX)))


def drop_work_tables(database: Database, relations: Iterable[Relation]) -> None:
    """Never fails a run: the next one tidies up."""
    with suppress(VaultflowError):
        for relation in relations:
            with database.session(to_tidy_up=True) as session:
                session.execute(f"DROP TABLE IF EXISTS {database.dialect.relation_sql(relation)}")
