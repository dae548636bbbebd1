"""Applying what `vaultflow.yaml` has changed, while keeping what was edited in Prefect.

That takes three sides: what was declared `before`, what is declared `now`, and what is `live`.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Self
from uuid import UUID

from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import DeploymentSchedule
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import RunnerDeployment
from pydantic import BaseModel

from vaultflow.deployments.descriptions import TAG, is_docstring

# An extension keyword of the parameters' schema. Of a deployment's fields, only that schema holds
# any JSON and is left alone by the UI.
KEYWORD = "x-vaultflow"
_MOVING_START = re.compile(r"^DTSTART:\w+\n(?=.*FREQ=(SECONDLY|MINUTELY))", re.IGNORECASE)
_ABSENT: Any = object()


class DeclaredSchedule(BaseModel):
    # Prefect's cron, interval or rrule with its zone, as JSON.
    timing: dict[str, Any]
    parameters: dict[str, Any]
    # Of the schedule in Prefect, which keeps it through any edit.
    id: UUID | None = None

    @classmethod
    def of(cls, schedule: DeploymentSchedule | DeploymentScheduleCreate) -> Self:
        plain = schedule.model_dump(mode="json")
        return cls(timing=plain["schedule"], parameters=plain["parameters"], id=plain.get("id"))

    @property
    def when(self) -> dict[str, Any]:
        """Its timing, for comparing. Prefect begins a rule of minutes at the present minute."""
        if rule := self.timing.get("rrule"):
            return self.timing | {"rrule": _MOVING_START.sub("", rule)}
        return self.timing

    @property
    def stated(self) -> dict[str, Any]:
        """Its parameters, without the nulls that the UI adds."""
        return {name: value for name, value in self.parameters.items() if value is not None}


class Declared(BaseModel):
    """What `vaultflow.yaml` and the command line say of a deployment. Prefect keeps the last."""

    description: str | None = None
    tags: list[str] = [TAG]
    work_pool: str | None = None
    parameters: dict[str, Any] = {}
    job_variables: dict[str, Any] = {}
    schedules: list[DeclaredSchedule] = []
    # Tells a pause that the next start undoes from one of the user's.
    paused_by_vaultflow: bool = False

    @classmethod
    def of(cls, deployment: RunnerDeployment | DeploymentResponse) -> Self:
        plain = deployment.model_dump(mode="json", include={"parameters", "job_variables"})
        schedules: Sequence[Any] = deployment.schedules or ()
        return cls(
            description=deployment.description,
            tags=deployment.tags,
            work_pool=deployment.work_pool_name,
            parameters=plain["parameters"] or {},
            job_variables=plain["job_variables"] or {},
            schedules=[DeclaredSchedule.of(schedule) for schedule in schedules],
        )

    def within(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        """A deployment's parameter schema, with this record in it."""
        return {**schema, KEYWORD: self.model_dump(mode="json")}


def recorded(live: DeploymentResponse) -> Declared | None:
    record = (live.parameter_openapi_schema or {}).get(KEYWORD)
    return Declared.model_validate(record) if record else None


def declared_before(live: DeploymentResponse, now: Declared) -> Declared:
    """For a deployment without a record: all that is declared applies, and the rest stays.

    Only a schedule and the description show whether they have been edited, and then keep that.
    """
    if record := recorded(live):
        return record
    found = [DeclaredSchedule.of(schedule) for schedule in live.schedules]
    edited = {schedule.id for schedule in live.schedules if _was_edited(schedule)}
    schedules = [
        DeclaredSchedule(timing=new.timing, parameters={}, id=old.id) if old.id in edited else old
        for new, old in zip(now.schedules, paired(now.schedules, found), strict=True)
        if old
    ]
    return Declared(
        description=live.description if is_docstring(live.description) else None,
        work_pool=live.work_pool_name,
        schedules=schedules,
        # Prefect's Runner pauses what it serves when it stops, and leaves no sign of that.
        paused_by_vaultflow=live.work_pool_name is None,
    )


def _was_edited(schedule: DeploymentSchedule) -> bool:
    created, updated = schedule.created, schedule.updated
    # A new row's two times come from two looks at the clock.
    return bool(created and updated and updated - created > timedelta(milliseconds=50))


def three_way(before: Any, now: Any, live: Any) -> Any:
    """The live value, unless the declared one has changed. Mappings go name by name."""
    if now == before:
        return live
    if not isinstance(live, dict):
        return now
    old = {} if before is _ABSENT else before
    new = {} if now is _ABSENT else now
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return now
    values = {
        name: three_way(*(side.get(name, _ABSENT) for side in (old, new, live)))
        for name in new | live
    }
    kept = {name: value for name, value in values.items() if value is not _ABSENT}
    return kept or (now if now is _ABSENT else {})


_LIKENESSES: tuple[Callable[[DeclaredSchedule, DeclaredSchedule], bool], ...] = (
    lambda a, b: (a.when, a.parameters) == (b.when, b.parameters),
    lambda a, b: a.when == b.when,
    lambda a, b: a.stated == b.stated,
    lambda a, b: True,
)


def paired(
    now: Sequence[DeclaredSchedule], before: Sequence[DeclaredSchedule]
) -> list[DeclaredSchedule | None]:
    """For each schedule, the earlier one that it continues. They have no names to go by.

    The unchanged are paired first, then those with the same time, then those with the same
    parameters, and the rest in order.
    """
    partners: list[DeclaredSchedule | None] = [None] * len(now)
    free = list(before)
    for alike in _LIKENESSES:
        for position, schedule in enumerate(now):
            candidates = [other for other in free if alike(schedule, other)]
            if candidates and partners[position] is None:
                partners[position] = candidates[0]
                free.remove(candidates[0])
    return partners
