"""The one update path. The three update flows and the group differ only in their Request."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from vaultflow.core.model.base import Finding, VaultflowError, plural
from vaultflow.core.model.tables import Model
from vaultflow.core.run import steps
from vaultflow.core.run.comments import write_comments
from vaultflow.core.run.copies import forget_copies
from vaultflow.core.run.hooks import run_hooks
from vaultflow.core.run.inspector import ModelLayouts, TargetInspector
from vaultflow.core.run.ledgers import open_ledgers
from vaultflow.core.run.locks import drop_work_tables, lock_targets
from vaultflow.core.run.opening import bind_run_variables
from vaultflow.core.run.readings import check_copies, release_readings
from vaultflow.core.run.recording import record_end, record_progress
from vaultflow.core.run.results import ModelResult, RunResult, State, TableResult
from vaultflow.core.run.resuming import add_earlier_rows, count_earlier_try
from vaultflow.core.run.schedule import Executor, load_tables
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run, log
from vaultflow.core.run.tested_feeds import remember_good_deliveries

T = TypeVar("T")

# A scheduler that gives the load date may have a clock that is a little ahead.
_CLOCK_SKEW = timedelta(minutes=1)


class Actions(NamedTuple):
    """The catalog's part in an update. `gate` and `publish` are steps."""

    check: Callable[[Run], list[Finding]]
    gate: Callable[[Run], None]
    publishes: Callable[[Run], bool]
    publish: Callable[[Run, TargetInspector], None]


def update(run: Run, executor: Executor, actions: Actions) -> RunResult:
    """Check all, lock, and load model by model. A failure is in the result, and is not raised."""
    try:
        with _timed(run, run.result):
            _Wave(run, executor, actions).update()
    finally:
        _drop_copies(run, all_of_them=True)
        _settle(run)
        record_end(run)
    return run.result


class _Wave:
    def __init__(self, run: Run, executor: Executor, actions: Actions) -> None:
        self.run, self.executor, self.actions = run, executor, actions

    def step(self, label: str, step: Callable[..., T], *arguments: Any) -> T:
        self.run.result.step = label
        return self.executor.call(label, step, self.run, *arguments)

    def update(self) -> None:
        run, result = self.run, self.run.result
        if run.settings.schema_gate or run.settings.harvest_sources:
            self.step("schema gate", self.actions.gate)
        layouts = self.step("check", steps.check, self.actions.check)
        lock_targets(run)
        result.load_date = _load_date(run)
        if run.loads:
            tables = plural(sum(len(model.planned) for model in result.models), "table")
            date = f"{result.load_date:%Y-%m-%d %H:%M:%S}"
            log.info("Loading %s of %s, under the load date %s.", tables, result.name, date)
            open_ledgers(run)
            record_progress(run)
        bind_run_variables(run)
        if run.loads and run.settings.before_sql and not result.before_sql_ran:
            self.step("SQL before", run_hooks, "before_sql")
            result.before_sql_ran = True
            record_progress(run)
        for model in run.models:
            self.update_model(model, layouts)
            if run.result_of(model).state is State.FAILED:
                result.state = State.FAILED
                return
        write_comments(run)
        if run.loads and run.settings.after_sql:
            self.step("SQL after", run_hooks, "after_sql")

    def update_model(self, model: Model, layouts: ModelLayouts) -> None:
        """What fails for a passing cause is described and compiled anew, and tried again."""
        run, result = self.run, self.run.result_of(model)
        if not run.selected(model):
            if result.tables:  # An earlier try loaded them all, and may not have published.
                with _timed(run, result):
                    self.publish(TargetInspector(run, model, layouts=layouts))
                return
            reason = "it is a read-only vault" if model.read_only else "it has no table to load"
            result.state, result.note = State.SKIPPED, reason
            log.info("Skipped %s: %s.", result.path, reason)
            return
        for attempt in range(run.settings.retries + 1):
            with _timed(run, result):
                if attempt:
                    log.warning("Trying %s again in %d s.", result.path, 4 ** (attempt - 1))
                    time.sleep(4 ** (attempt - 1))
                    run.connections.reconnect()
                    lock_targets(run)
                    check_copies(run)
                    if run.loads:  # A commit whose answer was lost may have gone through.
                        open_ledgers(run)
                result.tables = [t for t in result.tables if t.state is State.COMPLETED]
                result.feeds = [f for f in result.feeds if f.state is State.COMPLETED]
                self.build_model(model, layouts)
            failures = [part for part in (result, *result.parts) if part.state is State.FAILED]
            if failures:
                result.state = State.FAILED
            if not failures or not all(part.transient for part in failures):
                return

    def build_model(self, model: Model, layouts: ModelLayouts) -> None:
        """In several rounds if a feed reads a SQL table whose columns only its load tells."""
        result = self.run.result_of(model)
        target = self.step(f"DDL {result.path}", steps.update_structure, model, layouts)
        self.load_model(model, target)
        if any(table.state is State.PENDING for table in result.tables):  # A feed has moved.
            result.tables = [t for t in result.tables if t.state is State.COMPLETED]
            self.build_model(model, layouts)
        elif not target.postponed:
            self.publish(target.inspector)
        elif all(table.state is State.COMPLETED for table in result.tables):
            self.build_model(model, layouts)
        else:
            note = "it is built after the model's other tables, of which one failed"
            result.tables += [
                TableResult(name=t.name, kind=t.kind, pipeline="", state=State.SKIPPED, note=note)
                for t in target.postponed
            ]

    def publish(self, inspector: TargetInspector) -> None:
        result = self.run.result_of(inspector.model)
        failed = any(part.state is State.FAILED for part in result.parts)
        if not failed and self.actions.publishes(self.run):
            self.step(f"publish {result.path}", self.actions.publish, inspector)

    def load_model(self, model: Model, target: steps.ReadyTarget) -> None:
        run, result = self.run, self.run.result_of(model)
        if not run.loads:
            said = f"{'ran' if result.ddl_executed else 'left'} {len(result.ddl)} DDL statements"
            log.info("%s: %s, and loaded nothing.", result.path, said)
            return
        scripts = self.step(f"generate pipelines {result.path}", steps.generate, target.inspector)
        parts = {script.target: _queued(script) for script in scripts}
        result.tables = [*result.tables, *(parts[s.target] for s in scripts if not s.is_feed)]
        tested = (*result.feeds, *(parts[s.target] for s in scripts if s.is_feed))
        result.feeds = list({feed.name: feed for feed in tested}.values())
        self.step(f"stage SQL {result.path}", steps.stage_sql, model, scripts)
        run.result.step = f"load {result.path}"
        run.result.copies = run.settings.parallel_pipeline_copies or run.target(model).usual_copies
        work_tables = {feed.work_table for script in scripts for feed in script.feeds}
        work_tables |= {part.work_table for script in scripts for part in script.partitions}
        try:
            load_tables(run, scripts, parts, self.executor)
            remember_good_deliveries(run, scripts, parts)
        except BaseException:
            run.connections.cancel()
            raise
        finally:
            work_tables -= {reading.staged.work_table for reading in run.readings.values()}
            forget_copies(run, work_tables)
            drop_work_tables(run.target(model), work_tables)
            _drop_copies(run)
        count_earlier_try(run, model)
        indexes = target.late_indexes
        if indexes and not any(part.transient for part in parts.values()):
            self.step(f"index {result.path}", steps.run_ddl, model.settings.target, indexes)


def _drop_copies(run: Run, *, all_of_them: bool = False) -> None:
    for reading in release_readings(run, all_of_them=all_of_them):
        forget_copies(run, [reading.staged.work_table])
        if reading.in_place is None and run.result.load_date:  # Before that, it had no lock.
            drop_work_tables(reading.database, [reading.staged.work_table])


def _queued(script: Script) -> TableResult:
    return TableResult(
        name=script.table,
        kind=script.kind,
        pipeline=script.name,
        target=script.target.key,
        reads=sorted(read.key for read in script.reads),
        feeds=list(script.feed_names),
    )


@contextmanager
def _timed(run: Run, result: RunResult | ModelResult) -> Iterator[None]:
    """Record how it ends. Only a cancel, or a fault of vaultflow's own, goes on as an exception."""
    result.state, result.note, result.transient = State.RUNNING, None, False
    result.started = result.started or run.clock()
    try:
        yield
    except VaultflowError as failure:
        result.fail(run.mask(str(failure)), transient=failure.transient)
    except OSError as failure:
        result.fail(run.mask(f"{failure}\n  Check the path, its permissions and the free space."))
    except BaseException as failure:
        # It is raised in this thread only, while the statements run in others.
        run.connections.cancel()
        if isinstance(failure, Exception):
            result.fail(run.mask(f"{type(failure).__name__}: {failure}"))
        else:
            result.state = State.CANCELLED
        raise
    finally:
        result.seconds = (run.clock() - result.started).total_seconds()
    if result.state is State.RUNNING:
        result.state = State.COMPLETED


def _load_date(run: Run) -> datetime:
    run.now = run.clock()
    date = run.result.load_date or run.request.load_date or run.now
    if date.tzinfo:
        date = date.astimezone(ZoneInfo(run.project.options.time_zone)).replace(tzinfo=None)
    if date > run.now + _CLOCK_SKEW:
        raise VaultflowError(
            f"the load date {date} is in the future: it is {run.now:%Y-%m-%d %H:%M} in "
            f"{run.project.options.time_zone}",
            "Rows dated so would block every load until then. Correct it, or leave it out.",
        )
    return date


def _settle(run: Run) -> None:
    """The staged SQL stays only after a failure, or on request."""
    result = run.result
    result.settle()
    add_earlier_rows(run)
    if run.staging_folder and result.state is State.COMPLETED and not run.settings.keep_sql:
        shutil.rmtree(run.staging_folder, ignore_errors=True)
    elif run.staging_folder:
        result.staging_folder = str(run.staging_folder)
