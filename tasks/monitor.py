"""A background thread that keeps a flow run's artifacts current and announces stalls."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prefect.events import emit_event

from vaultflow.core.run.state import Run, log
from vaultflow.core.run.watch import Stall, watch

_TICK_SECONDS = 1.0
# Each update of an artifact takes processor time from the load, so a long run makes fewer.
_LONGEST_GAP_SECONDS = 5.0


@contextmanager
def monitored(run: Run, show: Callable[[], None]) -> Iterator[None]:
    """`show` is called after a second, and then every few seconds."""
    ended = threading.Event()
    context = contextvars.copy_context()
    thread = threading.Thread(target=context.run, args=(_follow, run, show, ended), daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _follow(run: Run, show: Callable[[], None], ended: threading.Event) -> None:
    shown_at, warned = 0.0, False
    latest: dict[tuple[str, str | None], Stall] = {}
    while not ended.wait(_TICK_SECONDS):
        try:
            stalls = watch(run)
            for stall in stalls:
                latest[stall.model, stall.table] = stall
                _announce(run, stall)
            if stalls or run.result.seconds - shown_at >= min(shown_at / 2, _LONGEST_GAP_SECONDS):
                shown_at = run.result.seconds
                show()
        except Exception as failure:
            if not warned:
                log.warning("The live view could not be updated: %s", run.mask(str(failure)))
            warned = True
    for stall in latest.values():
        if stall.cause:  # It ended between two looks.
            _announce(run, stall._replace(cause=None))


def _announce(run: Run, stall: Stall) -> None:
    name = stall.table or stall.model
    if stall.cause:
        log.warning("%s is stalled: %s.", name, stall.cause)
    else:
        log.info("%s is no longer stalled.", name)
    emit_event(
        "vaultflow.table.stalled" if stall.cause else "vaultflow.table.resumed",
        resource={
            "prefect.resource.id": f"vaultflow.table.{stall.model}.{name}",
            "prefect.resource.name": name,
            "vaultflow.model": stall.model,
        },
        payload={"cause": stall.cause, "execution_id": run.result.execution_id},
    )
