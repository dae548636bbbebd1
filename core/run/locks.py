"""One writer per target schema."""

from collections.abc import Iterable
from contextlib import suppress

from vaultflow.core.engines.database import Database
from vaultflow.core.engines.session import WORK_PREFIX
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Model
from vaultflow.core.run.readings import filled_copies
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql.tables import Relation


def lock_targets(run: Run) -> None:
    """Under the lock, any work table but a feed's one reading was left by a killed run or a try."""
    for (_, schema), database in lock_schemas(run, filter(run.wanted, run.models)).items():
        database.remove_staged(schema)
        with database.session() as session:
            found = session.describe_schema(schema)
        kept = {relation.name.lower() for relation in filled_copies(run)}
        work = (table for table in found if table.relation.name.startswith(WORK_PREFIX))
        left = [table for table in work if table.relation.name.lower() not in kept]
        drop_work_tables(database, [table.relation for table in left if table.is_view], "VIEW")
        drop_work_tables(database, [table.relation for table in left if not table.is_view])


def lock_schemas(run: Run, models: Iterable[Model]) -> dict[tuple[str, str], Database]:
    """In sorted order, so that two runs cannot each hold what the other waits for."""
    schemas: dict[tuple[str, str], Database] = {}
    for model in models:
        database, home = run.target(model), model.settings.schema_name or ""
        for schema in {home, *(model.id_of(table).schema for table in run.selected(model))}:
            name = (schema or database.default_schema).lower()
            schemas.setdefault((database.identity, name), database)

    def waiting(holder: str) -> None:
        run.result.stalled = f"it waits for its turn: {holder}"
        log.warning("Waiting: %s.", holder)

    holders: dict[str, Database] = {}
    for (identity, schema), database in sorted(schemas.items()):
        holders.setdefault(identity, database).lock(schema, waiting)
    run.result.stalled = None
    return schemas


def drop_work_tables(
    database: Database, relations: Iterable[Relation], kind: str = "TABLE"
) -> None:
    """Never fails a run: the next one tidies up."""
    with suppress(VaultflowError):
        for relation in relations:
            with database.session(to_tidy_up=True) as session:
                session.execute(f"DROP {kind} IF EXISTS {database.dialect.relation_sql(relation)}")
