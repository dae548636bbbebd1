"""`vaultflow serve` and `vaultflow deploy`."""

import asyncio
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from vaultflow.cli.errors import WrongCall
from vaultflow.cli.options import Options
from vaultflow.cli.screen import Screen, plural
from vaultflow.cli.server import USUAL_PORT, Server, prefect_server, quiet_prefect

if TYPE_CHECKING:
    from prefect.deployments.runner import RunnerDeployment

Replace = Annotated[bool, Parameter(help="Take over deployments that another project has made.")]


def serve(
    *,
    port: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))] = None,
    replace: Replace = False,
    options: Options | None = None,
) -> None:
    """Run one deployment per group and per model, with the schedules of vaultflow.yaml.

    Args:
        port: For the local Prefect server, if none is configured. Default: 4200, if it is free.
    """
    options = options or Options()
    screen, deployments = options.screen(), _deployments(options)
    with prefect_server(screen, ports=(USUAL_PORT, 0) if port is None else (port,)) as server:
        from vaultflow.deployments.registration import runner_for

        with screen.working("Registering the deployments"):
            runner = runner_for(deployments, replace=replace)
        _show(screen, server, deployments, f"Serving {plural(len(deployments), 'deployment')}.")
        screen.say("Stop with Ctrl-C, which pauses the schedules until the next start.")
        with suppress(KeyboardInterrupt):
            asyncio.run(runner.start())


def deploy(
    *,
    work_pool: str | None = None,
    worker_project: str | None = None,
    replace: Replace = False,
    options: Options | None = None,
) -> None:
    """Send deployments to work pools, whose workers need vaultflow and the project's files.

    Args:
        work_pool: For the deployments that name no pool in vaultflow.yaml. Default: leave them out.
        worker_project: The project's folder on the workers. Default: the same as here.
    """
    options = options or Options()
    screen = options.screen()
    deployments = _deployments(
        options, work_pool=work_pool, folder=worker_project, for_workers=True
    )
    with prefect_server(screen) as server:
        from vaultflow.deployments.registration import send_to_work_pool

        with screen.working("Registering the deployments"):
            send_to_work_pool(deployments, replace=replace)
    pools = ", ".join(sorted({f"'{deployment.work_pool_name}'" for deployment in deployments}))
    sent = f"Sent {plural(len(deployments), 'deployment')} to work pool {pools}."
    _show(screen, server, deployments, sent)


def _deployments(options: Options, **where: Any) -> list["RunnerDeployment"]:
    """Before any server starts, so that a mistake is said at once."""
    project, parameters = options.open_project(), options.parameters()
    quiet_prefect(options.screen(), "WARNING")
    from vaultflow.deployments.definitions import project_deployments

    if deployments := project_deployments(project, parameters, **where):
        return deployments
    if where:
        raise WrongCall("no deployment has a work pool", "Name one with --work-pool.")
    raise WrongCall("every deployment has a work pool", "Send them with `vaultflow deploy`.")


def _show(
    screen: Screen, server: Server, deployments: Sequence["RunnerDeployment"], headline: str
) -> None:
    schedules = {d.full_name: [_when(s) for s in d.schedules or ()] for d in deployments}
    screen.json({"api_url": server.api_url, "deployments": schedules})
    screen.say(f"{headline}\n", "green")
    screen.table(("Deployment", "Schedule"), ((n, "; ".join(s)) for n, s in schedules.items()))
    where = "" if server.configured else f"PREFECT_API_URL={server.api_url} "
    screen.say(f"\nPrefect's UI: {server.ui_url}\nStart a run there, or with:")
    screen.say(f"  {where}prefect deployment run {shlex.quote(deployments[0].full_name)} --watch")


def _when(entry: Any) -> str:
    schedule = entry.schedule
    if interval := getattr(schedule, "interval", None):
        return f"every {interval}"
    return f"{getattr(schedule, 'cron', None) or schedule.rrule} ({schedule.timezone})"
