"""Filling work tables on a Dask cluster. Each task opens the project again on its worker."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from prefect.task_runners import TaskRunner

from vaultflow.blocks.loading import load_addresses
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.load import stage_feed
from vaultflow.core.run.partitions import fill_partition
from vaultflow.core.run.state import Request, Run, started
from vaultflow.tasks.executor import TaskExecutor
from vaultflow.tasks.logs import connect_logs

T = TypeVar("T")


@dataclass(frozen=True)
class Ticket:
    """What a worker is told of a run. It finds secrets in its own environment, or in blocks."""

    request: Request
    settings: Settings


def on_worker(ticket: Ticket, step: Callable[..., T], *arguments: Any) -> T:
    """Stage a feed, or fill a partition's work table."""
    connect_logs()
    with started(
        ticket.request, ticket.settings, load_addresses(ticket.settings), writes=True
    ) as run:
        return step(run.id, *arguments)


class ClusterExecutor(TaskExecutor):
    """A table's own transaction stays with the flow, which holds the lock."""

    def __init__(self, local: TaskRunner[Any], cluster: TaskRunner[Any], run: Run) -> None:
        super().__init__(local)
        self._cluster, secret = TaskExecutor(cluster), run.project.secret_variables
        public = {
            name: value for name, value in run.request.variables.items() if name not in secret
        }
        request = run.request.but(variables=public, project=str(run.project.folder))
        self._ticket = Ticket(request, run.settings)

    def submit(self, label: str, step: Callable[..., T], *arguments: Any) -> "Future[T]":
        if step not in (stage_feed, fill_partition):
            return super().submit(label, step, *arguments)
        return self._cluster.submit(label, on_worker, self._ticket, step, *arguments[1:])


@contextmanager
def cluster_executor(local: TaskRunner[Any], run: Run) -> Iterator[ClusterExecutor]:
    """The cluster is reached, or started on loopback, by the first task that needs it."""
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ModuleNotFoundError:
        remedy = "Install vaultflow with its extra 'dask'."
        raise VaultflowError("the task runner dask needs prefect-dask", remedy) from None
    settings = run.settings
    own = {"n_workers": settings.parallel_pipeline_copies, "threads_per_worker": 1}
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with DaskTaskRunner(
        address=settings.dask_address, cluster_kwargs=None if settings.dask_address else own | quiet
    ) as cluster:
        yield ClusterExecutor(local, cluster, run)
