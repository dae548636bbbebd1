"""Filling work tables on a Dask cluster. Each task opens the project again on its worker."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from prefect.task_runners import TaskRunner

from vaultflow.blocks.loading import load_addresses
from vaultflow.core.engines.database import MOST_USUAL_COPIES
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request, Run, started
from vaultflow.tasks.logs import connect_logs

T = TypeVar("T")


@dataclass(frozen=True)
class Cluster:
    runner: TaskRunner[Any]
    # Without its secret variables: a worker finds those in its own environment, or in blocks.
    request: Request


def on_worker(request: Request, settings: Settings, step: Callable[..., T], *arguments: Any) -> T:
    """Stage a feed, or fill a partition's work table."""
    connect_logs()
    with started(request, settings, load_addresses(settings), writes=True) as run:
        return step(run, *arguments)


@contextmanager
def dask_cluster(run: Run) -> Iterator[Cluster]:
    """The cluster is reached, or started on loopback, by the first task that needs it."""
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ModuleNotFoundError:
        remedy = "Install vaultflow with its extra 'dask'."
        raise VaultflowError("the task runner dask needs prefect-dask", remedy) from None
    settings, secret = run.settings, run.project.secret_variables
    public = {name: value for name, value in run.request.variables.items() if name not in secret}
    workers = settings.parallel_pipeline_copies or MOST_USUAL_COPIES
    own = {"n_workers": workers, "threads_per_worker": 1}
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with DaskTaskRunner(
        address=settings.dask_address, cluster_kwargs=None if settings.dask_address else own | quiet
    ) as runner:
        yield Cluster(runner, run.request.but(variables=public, project=str(run.project.folder)))
