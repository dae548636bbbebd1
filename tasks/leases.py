"""The run's lock on an engine that has none: a Prefect concurrency limit with one slot."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.concurrency.sync import concurrency
from prefect.exceptions import ObjectNotFound

from vaultflow.core.model.base import VaultflowError
from vaultflow.tasks.artifacts import artifact_key

# A killed run keeps the slot for this long. Prefect allows no less.
LEASE_SECONDS = 60
_LOCKED = 423


@contextmanager
def prefect_lease(name: str, waiting: Callable[[str], None]) -> Iterator[None]:
    """If the lease cannot be renewed, Prefect cancels the run."""
    limit, said = artifact_key("writer", name), False
    with get_client(sync_client=True) as client:
        client.upsert_global_concurrency_limit_by_name(limit, 1)
        if not client.read_global_concurrency_limit_by_name(limit).active:
            problem = f"the concurrency limit {limit}, which keeps two runs apart, is inactive"
            raise VaultflowError(problem, "Activate it in the Prefect UI, or delete it.")
    with ExitStack() as held:
        while not _take(held, limit):
            if not said:
                waiting(f"another run holds the concurrency limit {limit}, to write to {name}")
                said = True
            time.sleep(1)
        yield


def is_leased(client: SyncPrefectClient, name: str) -> bool:
    try:
        limit = client.read_global_concurrency_limit_by_name(artifact_key("writer", name))
    except ObjectNotFound:
        return False
    return limit.active_slots > 0


def _take(held: ExitStack, limit: str) -> bool:
    # Prefect's own waiting would sleep for as long as runs have lasted so far.
    slot = concurrency(limit, strict=True, max_retries=0, lease_duration=LEASE_SECONDS)
    try:
        held.enter_context(slot)
    except Exception as failure:
        response = getattr(failure.__cause__, "response", None)
        if getattr(response, "status_code", None) != _LOCKED:
            raise
        return False
    return True
