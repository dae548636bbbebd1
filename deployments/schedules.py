"""A schedule of `vaultflow.yaml` as one of Prefect's."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any
from zoneinfo import available_timezones

from prefect import schedules
from prefect.client.schemas.objects import DeploymentSchedule
from prefect.server.schemas.schedules import SCHEDULE_TYPES, CronSchedule
from pydantic import TypeAdapter

from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.project.options import Schedule

_EXAMPLES = {
    "cron": 'Write five fields that some day matches, as in "30 2 * * *" for 02:30 daily.',
    "interval": "Give it in seconds, from 1 up to a year.",
    "rrule": 'Write it as in "FREQ=WEEKLY;BYDAY=MO,TH;BYHOUR=6".',
}
# Fixed, or each restart of `serve` would put the next run off by a whole interval.
_ANCHOR = datetime(2000, 1, 1, tzinfo=UTC)
_DATES_COMPARED = 10
_YEAR_SECONDS = 366 * 24 * 3600


def prefect_schedule(
    schedule: Schedule, parameters: dict[str, Any], default_zone: str
) -> schedules.Schedule:
    kinds = [kind for kind in _EXAMPLES if getattr(schedule, kind) is not None]
    if len(kinds) != 1:
        problem = "a schedule needs exactly one of cron, interval and rrule"
        raise VaultflowError(problem, "List several schedules to combine them.")
    zone = schedule.timezone or default_zone
    if zone not in (zones := available_timezones()):
        raise VaultflowError(f"timezone '{zone}' is not known", choices(zone, zones, "zones"))
    try:
        if schedule.cron:
            cron = schedules.Cron(schedule.cron, timezone=zone, parameters=parameters)
            # Prefect accepts 31 February, and only its scheduler then fails on it.
            asyncio.run(CronSchedule(cron=schedule.cron, timezone=zone).get_dates(1))
            return cron
        if schedule.rrule:
            return schedules.RRule(schedule.rrule, timezone=zone, parameters=parameters)
        if schedule.interval and 1 <= schedule.interval <= _YEAR_SECONDS:
            every = timedelta(seconds=schedule.interval)
            return schedules.Interval(every, _ANCHOR, timezone=zone, parameters=parameters)
    except ValueError:
        pass
    problem = f"{kinds[0]} '{getattr(schedule, kinds[0])}' is not valid"
    raise VaultflowError(problem, _EXAMPLES[kinds[0]])


def fires_twice_within(live: Sequence[DeploymentSchedule], time: timedelta) -> bool:
    """Whether one of them does. Two schedules may load two environments, so each counts alone."""
    for entry in live:
        plain = entry.model_dump(mode="json")["schedule"]
        schedule: SCHEDULE_TYPES = TypeAdapter(SCHEDULE_TYPES).validate_python(plain)
        with suppress(ValueError):  # It never fires.
            dates = asyncio.run(schedule.get_dates(_DATES_COMPARED))
            if any(later - earlier < time for earlier, later in pairwise(dates)):
                return True
    return False
