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
def named_task(name: str, description: str | None = None) -> Task[[str, Callable[[], Any]], Any]:
    """No result is stored or cached: what has been loaded is known only to the warehouse."""

    @task(
        name=name,
        description=description,
        task_run_name="{label}",
        persist_result=False,
        cache_policy=NO_CACHE,
    )
    def run_step(label: str, call: Callable[[], Any]) -> Any:
        return call()

    run_step.task_key = f"vaultflow.{name}"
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
        self._runner.submit(named_task(step.__name__, step.__doc__), parameters).add_done_callback(
            settle
        )
        return outcome
