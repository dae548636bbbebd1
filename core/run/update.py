"""The one update path. The three update flows and the group differ only in their Request."""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from vaultflow.core.engines.session import WORK_PREFIX, Database
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run import steps
from vaultflow.core.run.results import ModelResult, RunResult, State, TableResult
from vaultflow.core.run.schedule import Executor, load_tables
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql.tables import Relation


def update(run: Run, executor: Executor) -> RunResult:
    """Check all, lock, and load model by model. A failure is in the result, and is not raised."""
    result = run.result
    try:
        with _timed(run, result):
            executor.submit("check", steps.check, run.id).result()
            _lock(run)
            result.load_date = _load_date(run)
            for position, model_result in enumerate(result.models):
                _update_model(run, position, executor)
                if model_result.state is State.FAILED:
                    result.state = State.FAILED
                    break
    except BaseException:
        # Cancelling raises in this thread only, while the statements run in others.
        run.connections.cancel()
        raise
    for model_result in result.models:
        if model_result.state is State.PENDING:
            model_result.state, model_result.note = State.SKIPPED, "the run failed before it"
    if run.staging_folder and result.state is State.COMPLETED:
        shutil.rmtree(run.staging_folder, ignore_errors=True)
    elif run.staging_folder:
        result.staging_folder = str(run.staging_folder)
    return result


@contextmanager
def _timed(run: Run, result: RunResult | ModelResult) -> Iterator[None]:
    """Record how it ends. Only what the user cannot mend goes on as an exception."""
    result.state, result.started, began = State.RUNNING, run.clock(), time.perf_counter()
    try:
        yield
    except VaultflowError as failure:
        result.state, result.note = State.FAILED, run.mask(str(failure))
    except OSError as failure:
        remedy = "Check the path, its permissions and the free space."
        result.state, result.note = State.FAILED, run.mask(f"{failure}\n  {remedy}")
    finally:
        result.seconds = time.perf_counter() - began
    if result.state is State.RUNNING:
        result.state = State.COMPLETED


def _lock(run: Run) -> None:
    """In sorted order, so that two runs cannot each hold what the other waits for."""
    schemas: dict[tuple[str, str], Database] = {}
    for model in run.models:
        if tables := run.selected(model):
            database = run.target(model)
            home = model.settings.schema_name or ""
            for schema in {home, *(model.id_of(table).schema for table in tables)}:
                name = (schema or database.default_schema).lower()
                schemas.setdefault((database.identity, name), database)
    holders: dict[str, Database] = {}
    for (identity, schema), database in sorted(schemas.items()):
        holders.setdefault(identity, database).lock(schema)
    for (_, schema), database in schemas.items():
        with database.session() as session:
            left = [table.relation for table in session.describe_schema(schema)]
        _drop(database, (relation for relation in left if relation.name.startswith(WORK_PREFIX)))


def _load_date(run: Run) -> datetime:
    run.now = run.clock()
    date = run.request.load_date or run.now
    if date.tzinfo:
        date = date.astimezone(ZoneInfo(run.project.options.time_zone)).replace(tzinfo=None)
    if date > run.now + timedelta(days=1):
        raise VaultflowError(
            f"the load date {date} is more than a day ahead",
            "Rows dated so would block every load until then. Correct it, or leave it out.",
        )
    return date


def _update_model(run: Run, position: int, executor: Executor) -> None:
    model, result = run.models[position], run.result.models[position]
    if not run.selected(model):
        reason = "it is a read-only vault" if model.read_only else "it has no table to load"
        result.state, result.note = State.SKIPPED, reason
        log.info("Skipped %s: %s.", result.path, reason)
        return
    with _timed(run, result):
        indexes = executor.submit(
            f"DDL {result.path}", steps.update_structure, run.id, position
        ).result()
        if not run.loads:
            said = "ran" if result.ddl_executed else "left"
            log.info(
                "%s: %s %d DDL statements, and loaded nothing.", result.path, said, len(result.ddl)
            )
            return
        _load_model(run, position, executor)
        if indexes:
            label = f"index {result.path}"
            executor.submit(label, steps.run_ddl, run.id, model.settings.target, indexes).result()
    if any(table.state is State.FAILED for table in result.tables):
        result.state = State.FAILED


def _load_model(run: Run, position: int, executor: Executor) -> None:
    result = run.result.models[position]
    label = f"generate pipelines {result.path}"
    scripts = executor.submit(label, steps.generate, run.id, position).result()
    result.tables = [TableResult(name=s.table, kind=s.kind, pipeline=s.name) for s in scripts]
    executor.submit(f"stage SQL {result.path}", steps.stage_sql, run.id, position, scripts).result()
    load_tables(run, scripts, {table.name: table for table in result.tables}, executor)
    work_tables = {feed.work_table for script in scripts for feed in script.feeds}
    work_tables |= {part.work_table for script in scripts for part in script.partitions}
    with suppress(VaultflowError):  # The loads have committed; the next run will tidy up.
        _drop(run.target(run.models[position]), work_tables)


def _drop(database: Database, relations: Iterable[Relation]) -> None:
    with database.session() as session:
        for relation in relations:
            session.execute(f"DROP TABLE IF EXISTS {database.dialect.relation_sql(relation)}")
