"""`vaultflow serve` and `vaultflow deploy`."""

import shlex
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from cyclopts import Parameter, validators

from vaultflow.cli.errors import WrongCall, blaming_the_call
from vaultflow.cli.options import Options
from vaultflow.cli.screen import Screen
from vaultflow.cli.server import USUAL_PORT, Server, prefect_server, quiet_prefect
from vaultflow.core.model.base import plural

if TYPE_CHECKING:
    from prefect.client.schemas.objects import DeploymentSchedule
    from prefect.client.schemas.responses import DeploymentResponse
    from prefect.deployments.runner import RunnerDeployment

    from vaultflow.core.formats.project import Project

Registered = dict[str, "DeploymentResponse"]


class _Deployments(NamedTuple):
    project: "Project"
    of_project: list["RunnerDeployment"]
    # Those that the command is for.
    chosen: list["RunnerDeployment"]

    @property
    def causes(self) -> list[str]:
        notify = self.project.options.notify
        return list(dict.fromkeys(notify.on)) if notify else []


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class DeployOptions(Options):
    only: Annotated[
        list[str], Parameter(help="Only this deployment, as FLOW/NAME; * is any text. Repeatable.")
    ] = field(default_factory=list)
    replace: Annotated[
        bool, Parameter(help="Take over deployments that another project has made.")
    ] = False
    reset: Annotated[bool, Parameter(help="Drop the edits and pauses made in Prefect.")] = False


def serve(
    *,
    port: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))] = None,
    options: DeployOptions = DeployOptions(),
) -> None:
    """Run one deployment per group and per model, with the schedules of vaultflow.yaml.

    Args:
        port: For the local Prefect server, if none is configured. Default: 4200, if it is free.
    """
    screen, deployments = options.screen(), _deployments(options, for_workers=False)
    with prefect_server(screen, ports=(USUAL_PORT, 0) if port is None else (port,)) as server:
        from vaultflow.deployments.serving import serve_until_stopped

        # An earlier `serve` that still ran would have kept the local server up.
        all_are_dead = server.local is not None and server.local.started_here
        registered = _register(options, deployments, server, all_are_dead=all_are_dead)
        serving = f"Serving {plural(len(registered), 'deployment')}."
        _show(screen, server, registered, serving, deployments.causes)
        # The local server ends with this command, and then notices nothing.
        watched = "missed" in deployments.causes and not server.local
        how_to_stop = "Stop with Ctrl-C, which pauses the schedules until the next start."
        if watched:
            how_to_stop = "Stop with Ctrl-C. The schedules stay on, so a missed run is noticed."
        serve_until_stopped(
            list(registered.values()), lambda: screen.say(how_to_stop), watched=watched
        )


def deploy(
    *,
    work_pool: str | None = None,
    worker_project: str | None = None,
    options: DeployOptions = DeployOptions(),
) -> None:
    """Send deployments to work pools, whose workers need vaultflow and the project's files.

    Args:
        work_pool: For the deployments that name no pool in vaultflow.yaml. Default: leave them out.
        worker_project: The project's folder on the workers. Default: the same as here.
    """
    screen = options.screen()
    deployments = _deployments(
        options, for_workers=True, work_pool=work_pool, folder=worker_project
    )
    with prefect_server(screen) as server:
        registered = _register(options, deployments, server, all_are_dead=False)
    pools = ", ".join(sorted({f"'{own.work_pool_name}'" for own in registered.values()}))
    sent = f"Sent {plural(len(registered), 'deployment')} to work pool {pools}."
    _show(screen, server, registered, sent, deployments.causes)


def _deployments(options: DeployOptions, *, for_workers: bool, **where: Any) -> _Deployments:
    """Before any server starts, so that a mistake is said at once."""
    project, parameters = options.open_project(), options.parameters()
    quiet_prefect(options.screen(), "WARNING")
    from vaultflow.deployments.definitions import chosen, project_deployments

    of_project = project_deployments(project, parameters, **where)
    with blaming_the_call():
        if found := chosen(project, of_project, options.only, for_workers=for_workers):
            return _Deployments(project, of_project, found)
    if for_workers:
        raise WrongCall("no deployment has a work pool", "Name one with --work-pool.")
    raise WrongCall("every deployment has a work pool", "Send them with `vaultflow deploy`.")


def _register(
    options: DeployOptions, deployments: _Deployments, server: Server, *, all_are_dead: bool
) -> Registered:
    from prefect import get_client

    from vaultflow.deployments.crashes import end_dead_runs
    from vaultflow.deployments.notifying import checked_block, set_up
    from vaultflow.deployments.registration import on_server, pause_removed, register

    screen = options.screen()
    project, of_project, chosen = deployments
    with screen.working("Registering the deployments"), get_client(sync_client=True) as client:
        block = checked_block(client, project)
        registered = register(client, chosen, replace=options.replace, reset=options.reset)
        removed = pause_removed(client, of_project)
        watched = {own.id: own for own in (*on_server(client, of_project), *registered.values())}
        notify = project.options.notify
        set_up(client, notify, block, list(watched.values()), server.ui_url, reset=options.reset)
        dead = end_dead_runs(client, list(registered.values()), all_are_dead=all_are_dead)
    for name in removed:
        screen.note(f"Paused '{name}', which vaultflow.yaml no longer has.")
    for run in dead:
        screen.note(f"Run '{run.name}' had died, and is now marked as crashed.")
    return registered


def _show(
    screen: Screen, server: Server, registered: Registered, headline: str, causes: list[str]
) -> None:
    from vaultflow.deployments.updates import edits

    schedules = {name: [_when(s) for s in own.schedules] for name, own in registered.items()}
    kept = {name: said for name, own in registered.items() if (said := edits(own))}
    paused = [name for name, own in registered.items() if own.paused]
    screen.json(
        {
            "api_url": server.api_url,
            "deployments": schedules,
            "paused": paused,
            "edited": kept,
            "notify": causes,
        }
    )
    screen.say(f"{headline}\n", "green")
    screen.table(
        ("Deployment", "Schedule"),
        ((f"{n} (paused)" if n in paused else n, "; ".join(s)) for n, s in schedules.items()),
    )
    if kept:
        screen.say("\nKept as edited in Prefect, until vaultflow.yaml changes it or --reset:")
    for name, said in kept.items():
        screen.say(f"  {name}: {', '.join(said)}")
    if causes:
        screen.say(f"\nPrefect notifies on: {', '.join(causes)}.")
    screen.say(f"\nPrefect's UI: {server.ui_url}")
    if server.local:
        screen.say(server.local.how_to_log_in())
    screen.say("Start a run there, or with:")
    if server.local:
        screen.say(f"  {server.local.exports()}")
    screen.say(f"  prefect deployment run {shlex.quote(next(iter(registered)))} --watch")


def _when(entry: "DeploymentSchedule") -> str:
    schedule: Any = entry.schedule
    if interval := getattr(schedule, "interval", None):
        when = f"every {interval}"
    else:
        when = f"{getattr(schedule, 'cron', None) or schedule.rrule} ({schedule.timezone})"
    return when if entry.active else f"{when}, paused"
