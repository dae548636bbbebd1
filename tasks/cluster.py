"""Filling work tables on a Dask cluster. Each task opens the project again on its worker."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from prefect.task_runners import TaskRunner

from vaultflow.blocks.loading import load_addresses
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request, Run, started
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
        return step(run, *arguments)


@dataclass(frozen=True)
class Cluster:
    runner: TaskRunner[Any]
    ticket: Ticket


def _ticket(run: Run) -> Ticket:
    secret = run.project.secret_variables
    public = {name: value for name, value in run.request.variables.items() if name not in secret}
    return Ticket(run.request.but(variables=public, project=str(run.project.folder)), run.settings)


@contextmanager
def dask_cluster(run: Run) -> Iterator[Cluster]:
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
    ) as runner:
        yield Cluster(runner, _ticket(run))
