"""The one form that all of vaultflow's tasks have."""

from collections.abc import Callable
from functools import cache
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE


@cache
def named_task(name: str, description: str | None = None) -> Task[[str, Callable[[], Any]], Any]:
    """A task whose runs are each called `label`, and do `call`.

    A step's arguments are inside `call`. So no parameter holds a secret, and neither Prefect nor
    Dask walks every statement in search of futures. No result is stored or cached: what has been
    loaded is known only to the warehouse.
    """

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
