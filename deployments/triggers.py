"""When each cause of `notify` sends a message, as a trigger of Prefect's automations.

Each run gives at most one message for a cause. A deployment whose schedules fire many times a
night would still flood, so after a message it is quiet about that cause for a while.
"""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from prefect.client.schemas.responses import DeploymentResponse
from prefect.events.schemas.automations import (
    CompoundTrigger,
    EventTrigger,
    Posture,
    SequenceTrigger,
    TriggerTypes,
)

from vaultflow.core.model.project.options import Cause, Notify
from vaultflow.deployments.schedules import fires_twice_within
from vaultflow.tasks.alerts import UNUSUAL

# A night, and well short of the time to the next one.
_QUIET = timedelta(hours=8)
_DEPLOYMENT = "prefect.deployment."
_ID = "prefect.resource.id"


def _states(*names: str) -> set[str]:
    return {f"prefect.flow-run.{name}" for name in names}


_FAILED = _states("Failed", "Crashed", "TimedOut")
_ENDED = _FAILED | _states("Completed", "Cancelled")
_RUNNING = _states("Running")
# The server calls a run late after 15 s. One that a worker has taken is pending until it runs.
_DUE = _states("Late", "Pending")
# It waits for an earlier run of its deployment, and is pending again once that has ended.
_QUEUED = _states("AwaitingConcurrencySlot")
_EVENTS: dict[Cause, set[str]] = {
    "failure": _FAILED,
    "test": {"vaultflow.tests.failed", "vaultflow.tests.warned"},
    "unusual": {UNUSUAL},
    "stall": {"vaultflow.table.stalled"},
}


def trigger(
    cause: Cause, notify: Notify, deployments: Sequence[DeploymentResponse]
) -> TriggerTypes:
    frequent = sorted(own.id for own in deployments if fires_twice_within(own.schedules, _QUIET))
    others = sorted(own.id for own in deployments if own.id not in frequent)
    parts = list(
        _missed(notify, frequent, others) if cause == "missed" else _seen(cause, frequent, others)
    )
    if len(parts) == 1:
        return parts[0]
    return CompoundTrigger(triggers=parts, require="any", within=None)


def _seen(cause: Cause, frequent: list[UUID], others: list[UUID]) -> Iterator[TriggerTypes]:
    if others:
        run = _ID if cause == "failure" else f"related:flow-run:{_ID}"
        yield _event(others, expect=_EVENTS[cause], for_each={run}, within=_QUIET)
    if frequent:
        yield _first_of_a_night(frequent, _EVENTS[cause])


def _missed(notify: Notify, frequent: list[UUID], others: list[UUID]) -> Iterator[TriggerTypes]:
    waits = (
        (_DUE, _QUEUED | _RUNNING | _ENDED, notify.start_minutes),
        (_RUNNING, _ENDED, notify.finish_minutes),
    )
    for after, expect, minutes in waits:
        absent = {"posture": Posture.Proactive, "after": after, "expect": expect}
        overdue = absent | {"for_each": {_ID}, "within": timedelta(minutes=minutes)}
        if others:
            yield _event(others, **overdue)
        for own in frequent:
            # A proactive trigger has no quiet time. A sequence uses up its first step when it
            # fires, and that step comes once a night.
            steps: list[TriggerTypes] = [_first_of_a_night([own], after), _event([own], **overdue)]
            yield SequenceTrigger(triggers=steps, within=None)


def _first_of_a_night(deployments: list[UUID], events: set[str]) -> EventTrigger:
    """A reactive trigger fires at once, and then not again `within` its time."""
    return _event(deployments, expect=events, for_each={f"related:deployment:{_ID}"}, within=_QUIET)


def _event(deployments: list[UUID], **fields: Any) -> EventTrigger:
    ids = [f"{_DEPLOYMENT}{own}" for own in deployments]
    # The role, since a deployment is also related to the runs that its own runs have started.
    return EventTrigger(match_related={_ID: ids, "prefect.resource.role": "deployment"}, **fields)


def watched(found: TriggerTypes) -> set[str]:
    """The ids of the deployments whose runs a trigger follows."""
    if isinstance(found, CompoundTrigger | SequenceTrigger):
        return {own for part in found.triggers for own in watched(part)}
    related = found.model_dump().get("match_related")
    ids = related.get(_ID, []) if isinstance(related, dict) else []
    return {own.removeprefix(_DEPLOYMENT) for own in ([ids] if isinstance(ids, str) else ids)}
