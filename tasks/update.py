"""The tasks of an update, and the graph of which waited for which."""

from collections.abc import Callable, Collection
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from prefect import Task
from prefect.client.schemas.objects import RunInput, TaskRunResult
from prefect.futures import PrefectFuture
from prefect.states import Cancelled
from prefect.task_runners import TaskRunner

from vaultflow.core.catalog.steps import publish, schema_gate
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run import steps
from vaultflow.core.run.copies import stage_feed
from vaultflow.core.run.hooks import run_hooks
from vaultflow.core.run.load import load_table
from vaultflow.core.run.partitions import fill_partition
from vaultflow.core.run.state import Run
from vaultflow.tasks.cluster import Cluster, on_worker
from vaultflow.tasks.named import named_task
from vaultflow.tasks.report import report

T = TypeVar("T")

# Each step, its task's name, and the value that it hands on.
TASKS: dict[Callable[..., Any], str] = {
    schema_gate: "schema gate",
    steps.check: "check",  # The layouts that the models want.
    run_hooks: "SQL before or after",
    steps.update_structure: "DDL",  # The target as it then is, and the indexes still to build.
    steps.generate: "generate",  # One Script for each table.
    steps.stage_sql: "stage SQL",
    stage_feed: "stage",
    fill_partition: "partition",
    load_table: "load",  # The table's counters.
    steps.run_ddl: "index",
    publish: "publish",
    report: "report",
}
# These only fill work tables. A table's own transaction stays with the flow, which holds the lock.
MAY_RUN_ON_A_CLUSTER = (stage_feed, fill_partition)


class TaskExecutor:
    """Runs each step as its task. The update decides when; Prefect is only told what came first."""

    def __init__(self, threads: TaskRunner[Any], cluster: Cluster | None = None) -> None:
        self._threads, self._cluster = threads, cluster
        self._task_run_ids: dict[Future[Any], UUID] = {}
        self._last_call: list[Future[Any]] = []
        # The tasks that no other has waited for yet.
        self._ends: set[Future[Any]] = set()

    def call(self, label: str, step: Callable[..., T], run: Run, *arguments: Any) -> T:
        outcome = self.submit(label, step, run, *arguments, after=list(self._ends))
        self._last_call = [outcome]
        return outcome.result()

    def submit(
        self,
        label: str,
        step: Callable[..., T],
        run: Run,
        *arguments: Any,
        after: Collection[Future[Any]],
    ) -> Future[T]:
        outcome: Future[T] = Future()
        returned: list[T] = []
        runner, call = self._threads, partial(_in_thread, returned, step, run, *arguments)
        if self._cluster and step in MAY_RUN_ON_A_CLUSTER:
            runner = self._cluster.runner
            call = partial(on_worker, self._cluster.request, run.settings, step, *arguments)
        after = after or self._last_call
        # Unlike `wait_for`, these only draw the edges, so the report still runs after a failure.
        edges: set[RunInput] = {TaskRunResult(id=self._task_run_ids[task]) for task in after}
        submitted = runner.submit(
            _task(step, arguments),
            parameters={"label": label, "call": call},
            dependencies={"call": edges},
        )
        submitted.add_done_callback(partial(_settle, outcome, returned))
        self._task_run_ids[outcome] = submitted.task_run_id
        self._ends = self._ends.difference(after) | {outcome}
        return outcome


def _task(step: Callable[..., Any], arguments: tuple[Any, ...]) -> Task[..., Any]:
    """A feed's tests run as a Script too, and load nothing."""
    if step is load_table and arguments[0].is_feed:
        return named_task("test", "Run a feed's tests, before any table is loaded from it.")
    return named_task(TASKS[step], step.__doc__)


def _in_thread(returned: list[T], step: Callable[..., T], run: Run, *arguments: Any) -> Any:
    """A step whose statement was interrupted is cancelled, and has not failed."""
    try:
        returned.append(step(run, *arguments))
    except VaultflowError:
        if any(database.cancelled for database in run.connections.opened):
            return Cancelled(message="The run was stopped.")
        raise
    return returned[0]


def _settle(outcome: Future[T], returned: list[T], finished: PrefectFuture[T]) -> None:
    """Prefect withholds the value of a task that ends as its run is suspended, but it is done."""
    try:
        outcome.set_result(returned[0] if returned else finished.result())
    except BaseException as failure:
        outcome.set_exception(failure)
