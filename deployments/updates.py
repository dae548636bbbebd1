"""Bringing one registered deployment up to date, and pausing it."""

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, DeploymentUpdate
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import RunnerDeployment

from vaultflow.deployments import merging
from vaultflow.deployments.definitions import IDENTITY
from vaultflow.deployments.merging import Declared, DeclaredSchedule, three_way


def update(
    client: SyncPrefectClient, wanted: RunnerDeployment, live: DeploymentResponse, *, reset: bool
) -> None:
    """With `reset`, all that is live counts as declared before, so that no edit stays."""
    now, found = Declared.of(wanted), Declared.of(live)
    declared = merging.declared_before(live, now)
    before = found if reset else declared
    _update_schedules(client, live, before.schedules, now.schedules)
    if reset:
        for schedule in live.schedules:
            if not schedule.active and schedule.id in {own.id for own in now.schedules}:
                client.update_deployment_schedule(live.id, schedule.id, active=True)
    work_pool = three_way(before.work_pool, now.work_pool, found.work_pool)
    identity = {name: value for name, value in now.parameters.items() if name in IDENTITY}
    schema = wanted._parameter_openapi_schema.model_dump(exclude_unset=True)
    changes = DeploymentUpdate(
        # The file says nothing of it, so no change of the file ends an edit.
        description=(now if found.description == before.description else found).description,
        tags=_tags(set(declared.tags), set(now.tags), set(found.tags)),
        parameters=three_way(before.parameters, now.parameters, found.parameters) | identity,
        job_variables=three_way(before.job_variables, now.job_variables, found.job_variables),
        work_pool_name=work_pool,
        work_queue_name=live.work_queue_name if work_pool == found.work_pool else None,
        paused=live.paused and not (reset or before.paused_by_vaultflow),
        entrypoint=wanted.entrypoint,
        version=wanted.version,
        parameter_openapi_schema=now.within(schema),
    )
    # An update deletes the scheduled runs, and one that is due in a moment would not come back.
    if any(getattr(live, name) != getattr(changes, name) for name in changes.model_fields_set):
        client.update_deployment(live.id, changes)


def _tags(before: set[str], now: set[str], live: set[str]) -> list[str]:
    """A tag that was added in Prefect stays, and one that was removed there stays away."""
    return sorted((live - (before - now)) | (now - before))


def _update_schedules(
    client: SyncPrefectClient,
    live: DeploymentResponse,
    before: list[DeclaredSchedule],
    now: list[DeclaredSchedule],
) -> None:
    """Gives each of `now` its id. A schedule that was added in Prefect is left alone."""
    found = {schedule.id: DeclaredSchedule.of(schedule) for schedule in live.schedules}
    partners = merging.paired(now, before)
    for dropped in before:
        if dropped.id and dropped.id in found and dropped not in partners:
            client.delete_deployment_schedule(live.id, dropped.id)
    recorded_ids = {old.id for old in before}
    added = [own for own in found.values() if own.id not in recorded_ids]
    for new, old in zip(now, partners, strict=True):
        if old is None and (twin := next((s for s in added if _same_runs(s, new)), None)):
            # It was added in Prefect first, and must not fire twice.
            added.remove(twin)
            new.id = twin.id
        elif old and old.id and old.id in found:
            new.id, current = old.id, found[old.id]
            # A time is one value: half of a cron and half of an interval would be neither.
            is_edit_kept = new.when == old.when and current.when != old.when
            timing = current.timing if is_edit_kept else new.timing
            parameters = three_way(old.parameters, new.parameters, current.parameters)
            if (timing, parameters) != (current.timing, current.parameters):
                schedule = DeploymentScheduleCreate(schedule=timing).schedule
                client.update_deployment_schedule(
                    live.id, old.id, schedule=schedule, parameters=parameters
                )
        elif old and new.when == old.when:
            new.id = old.id  # It was deleted in Prefect, and stays so.
        else:
            created = DeploymentScheduleCreate(schedule=new.timing, parameters=new.parameters)
            new.id = client.create_deployment_schedules(live.id, [created])[0].id


def _same_runs(live: DeclaredSchedule, declared: DeclaredSchedule) -> bool:
    return (live.when, live.stated) == (declared.when, declared.stated)


def pause(client: SyncPrefectClient, live: DeploymentResponse) -> None:
    """Until it is next registered. One that the user has paused stays paused then."""
    if live.paused:
        return
    changes = DeploymentUpdate(paused=True)
    if record := merging.recorded(live):
        record.paused_by_vaultflow = True
        changes.parameter_openapi_schema = record.within(live.parameter_openapi_schema or {})
    client.update_deployment(live.id, changes)
    # An update drops only the future runs, and the client's own `pause_deployment` is one.
    client.request("POST", "/deployments/{id}/pause_deployment", path_params={"id": live.id})


def edits(live: DeploymentResponse) -> list[str]:
    """In words, how it differs from what was declared."""
    declared, found = merging.recorded(live) or Declared(), Declared.of(live)
    properties = (live.parameter_openapi_schema or {}).get("properties", {})
    # The UI saves the default of each parameter that it was not given.
    defaults = {name: described.get("default") for name, described in properties.items()}
    said = [
        f"parameter {name}"
        for name, default in defaults.items()
        if found.parameters.get(name, default) != declared.parameters.get(name, default)
    ]
    said += [
        f"job variable {name}"
        for name in declared.job_variables | found.job_variables
        if found.job_variables.get(name) != declared.job_variables.get(name)
    ]
    if found.description != declared.description:
        said.append("description")
    if found.work_pool != declared.work_pool:
        said.append("work pool")
    schedules = [{s.id: (s.when, s.stated) for s in side.schedules} for side in (declared, found)]
    if schedules[0] != schedules[1]:
        said.append("schedules")
    return said
