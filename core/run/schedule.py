"""Running a model's Scripts in dependency order, a given number at a time."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.tables import TableId
from vaultflow.core.run.copies import loaded_stamp, note_copy, stage_feed
from vaultflow.core.run.examining import not_run
from vaultflow.core.run.load import about, load_table
from vaultflow.core.run.partitions import fill_partition
from vaultflow.core.run.readings import filled_copies
from vaultflow.core.run.results import State, TableResult
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql.pipeline import POSTPONED
from vaultflow.core.sql.tables import Relation

T = TypeVar("T")

_CANCEL_SECONDS = 2


class Executor(Protocol):
    """Runs the steps of an update. The flows supply one that makes each a Prefect task."""

    def call(self, label: str, step: Callable[..., T], run: Run, *arguments: Any) -> T:
        """Run a step that follows all the steps so far, and wait for its value."""

    def submit(
        self,
        label: str,
        step: Callable[..., T],
        run: Run,
        *arguments: Any,
        after: Collection[Future[Any]],
    ) -> Future[T]:
        """Start a step next to others. `after` holds those that it waited for, which have ended."""


@dataclass(eq=False)
class _Job:
    """A feed to stage, a partition to fill, or a table to load."""

    label: str
    step: Callable[..., Any]
    arguments: tuple[Any, ...]
    scripts: list[Script]
    after: list["_Job"] = field(default_factory=list)
    writes: frozenset[TableId] = frozenset()


def load_tables(
    run: Run, scripts: Sequence[Script], results: dict[TableId, TableResult], executor: Executor
) -> None:
    """Fill in `results`. A failed table skips the tables that read it, and no others.

    If a feed has moved, it stops early, and leaves tables pending.
    """
    running: dict[Future[Any], _Job] = {}
    try:
        _run_jobs(run, scripts, results, executor, running)
    except BaseException:
        run.connections.cancel()
        # The cancel comes too late for a table that is committing.
        for future in wait(running, timeout=_CANCEL_SECONDS).done:
            if future.exception() is None:
                _record(run, running[future], future, results)
        raise


def _run_jobs(
    run: Run,
    scripts: Sequence[Script],
    results: dict[TableId, TableResult],
    executor: Executor,
    running: dict[Future[Any], _Job],
) -> None:
    waiting = _jobs(run, scripts)
    succeeded: dict[_Job, Future[Any]] = {}

    def wanted(job: _Job) -> bool:
        return any(results[s.target].state in (State.PENDING, State.RUNNING) for s in job.scripts)

    while True:
        waiting = list(filter(wanted, waiting))
        for job in list(waiting):
            if len(running) >= run.result.copies:
                break
            taken = any(job.writes & other.writes for other in running.values())
            if not taken and all(earlier in succeeded for earlier in job.after):
                waiting.remove(job)
                result = results[job.scripts[0].target]
                if job.step is not stage_feed and result.state is State.PENDING:
                    result.state, result.started = State.RUNNING, run.clock()
                after = [succeeded[earlier] for earlier in job.after]
                future = executor.submit(job.label, job.step, run, *job.arguments, after=after)
                running[future] = job
        run.result.busy_copies = len(running)
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job = running.pop(future)
            _record(run, job, future, results)
            result = results[job.scripts[0].target]
            if job.step is not stage_feed and result.started:
                result.seconds = (run.clock() - result.started).total_seconds()
            if future.exception():
                _skip_readers(scripts, results)
            elif job.step is load_table and result.state is State.PENDING:
                waiting = []
            else:
                succeeded[job] = future


def _record(run: Run, job: _Job, future: Future[Any], results: dict[TableId, TableResult]) -> None:
    failure, first = future.exception(), job.scripts[0]
    if job.step is load_table:
        results[first.target].verdicts = run.verdicts.pop(first.target, [])
    if failure is None:
        if job.step is stage_feed:
            connection, staged, *_ = job.arguments
            note_copy(run, connection, staged, future.result())
        elif job.step is load_table and POSTPONED in future.result():
            results[first.target].state = State.PENDING
        elif job.step is load_table:
            results[first.target].complete(future.result())
        return
    if not isinstance(failure, Exception):  # Prefect suspends a run so, and no table is at fault.
        raise failure
    if not isinstance(failure, VaultflowError):
        failure = about(first, VaultflowError(f"{type(failure).__name__}: {failure}"))
    stopped = [s for s in job.scripts if results[s.target].state is not State.SKIPPED]
    note = str(failure)
    if job.step is stage_feed:  # A feed's error is said once, however many tables it stops.
        note += f"\n  Not loaded for this: {', '.join(s.table for s in stopped if not s.is_feed)}."
    for script in stopped:
        result = results[script.target]
        result.fail(run.mask(note), transient=failure.transient)
        for tests in (own.tests for own in script.statements if own.tests and script.is_feed):
            result.verdicts = result.verdicts or not_run(run, tests.rows, "the feed cannot be read")


def _skip_readers(scripts: Sequence[Script], results: dict[TableId, TableResult]) -> None:
    lost = (State.FAILED, State.SKIPPED)
    pending = [script for script in scripts if results[script.target].state in lost]
    while pending:
        cause = pending.pop()
        for script in scripts:
            result = results[script.target]
            if cause.target in script.waits_for and result.state is State.PENDING:
                read = f"feed '{cause.table}'" if cause.is_feed else cause.table
                result.state, result.note = State.SKIPPED, f"it reads {read}"
                log.info("Skipped %s: %s, which was not loaded.", _name(script), result.note)
                pending.append(script)


def _name(script: Script) -> str:
    return f"the tests of feed '{script.table}'" if script.is_feed else script.table


def _label(script: Script) -> str:
    return f"{'test' if script.is_feed else 'load'} {script.table}"


def _jobs(run: Run, scripts: Sequence[Script]) -> list[_Job]:
    """In the order in which to start those that are ready."""
    ordered = sorted(scripts, key=lambda script: (not script.partitions, script.priority))
    loads = {s.target: _Job(_label(s), load_table, (s,), [s], [], s.also_writes) for s in ordered}
    filled = filled_copies(run)
    feeds: dict[Relation, _Job] = {}
    jobs: list[_Job] = []
    for script in ordered:
        load = loads[script.target]
        load.after += [loads[read] for read in script.waits_for if read in loads]
        for staged in (own for own in script.feeds if own.work_table not in filled):
            if staged.work_table not in feeds:
                read = source_reads(staged.feed.source) - {script.target}
                after = [loads[table] for table in read & script.reads if table in loads]
                readers = [other for other in scripts if staged in other.feeds]
                names, loaded = tuple(s.table for s in readers), loaded_stamp(run, staged, readers)
                arguments = (script.target.connection, staged, names, loaded)
                jobs.append(_Job(f"stage {staged.feed.name}", stage_feed, arguments, [], after))
                feeds[staged.work_table] = jobs[-1]
            feeds[staged.work_table].scripts.append(script)
            load.after.append(feeds[staged.work_table])
        count = len(script.partitions)
        partitions = [
            _Job(
                f"load {script.table} partition {n + 1} of {count}",
                fill_partition,
                (script, n),
                [script],
                list(load.after),
            )
            for n in range(count)
        ]
        load.after += partitions
        jobs += [*partitions, load]
    return jobs
