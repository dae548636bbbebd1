"""Running an update's steps inside a repair's one task."""

from collections.abc import Callable, Collection
from concurrent.futures import Future
from typing import Any, TypeVar

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.state import Run

T = TypeVar("T")


class InTurn:
    """An Executor that makes no tasks."""

    def call(self, label: str, step: Callable[..., T], run: Run, *arguments: Any) -> T:
        return step(run, *arguments)

    def submit(
        self,
        label: str,
        step: Callable[..., T],
        run: Run,
        *arguments: Any,
        after: Collection[Future[Any]],
    ) -> Future[T]:
        outcome: Future[T] = Future()
        try:
            outcome.set_result(step(run, *arguments))
        except VaultflowError as failure:
            outcome.set_exception(failure)
        return outcome
