"""The steps of an update as Prefect tasks on a task runner."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from typing import Any, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture
from prefect.task_runners import TaskRunner

T = TypeVar("T")


@cache
def task_for(step: Callable[..., T]) -> Task[[str, Callable[[], T]], T]:
    """No result is stored or cached: what has been loaded is known only to the warehouse."""

    @task(
        name=step.__name__,
        description=step.__doc__,
        task_run_name="{label}",
        persist_result=False,
        cache_policy=NO_CACHE,
    )
    def run_step(label: str, call: Callable[[], T]) -> T:
        return call()

    run_step.task_key = f"vaultflow.{step.__name__}"
    return run_step


class TaskExecutor:
    def __init__(self, runner: TaskRunner[Any]) -> None:
        self._runner = runner

    def submit(self, label: str, step: Callable[..., T], *arguments: Any) -> "Future[T]":
        outcome: Future[T] = Future()

        def settle(finished: PrefectFuture[T]) -> None:
            try:
                outcome.set_result(finished.result())
            except BaseException as failure:
                outcome.set_exception(failure)

        # As one call, or Prefect and Dask would walk every statement in search of futures.
        parameters = {"label": label, "call": partial(step, *arguments)}
        self._runner.submit(task_for(step), parameters).add_done_callback(settle)
        return outcome
