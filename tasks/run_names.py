"""Naming the flow runs of vaultflow's own flows after what they work on."""

import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import PurePath

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext

from vaultflow.core.run.results import RunResult

# By name. A flow of the user's that calls one's function keeps its own run name and log.
OWN_FLOWS: set[str] = set()
# Such as "cuddly-cow", or "Cuddly-Cow" from the run form. Any other name has been chosen.
_MADE_UP_BY_PREFECT = r"[a-z]+-[a-z]+|[A-Z][a-z]+-[A-Z][a-z]+"


def own_flow_run() -> FlowRun | None:
    context = FlowRunContext.get()
    return context.flow_run if context and context.flow and context.flow.name in OWN_FLOWS else None


def name_update(
    client: SyncPrefectClient, flow_run: FlowRun, result: RunResult, asked_for: datetime | None
) -> None:
    """The load date is certain only under the lock, and then replaces the expected one."""
    what = result.subject
    if result.environments:  # The list of a group's pages shows nothing else to tell them apart.
        what += f" ({', '.join(short_environments(result.environments))})"
    if result.structure_only:
        rename(client, flow_run, f"structure {what}")
        return
    date = result.load_date or asked_for or result.started
    dated = rf"|{re.escape(what)} [\d-]{{10}} [\d:]{{5}}" if result.load_date else ""
    rename(client, flow_run, f"{what} {date:%Y-%m-%d %H:%M}", _MADE_UP_BY_PREFECT + dated)


def short_environments(environments: Iterable[str]) -> list[str]:
    """`production` for `environments/production.yaml`."""
    return [re.sub(r"\.(yaml|json)$", "", PurePath(own).name) for own in environments]


def rename(
    client: SyncPrefectClient, flow_run: FlowRun, name: str, replaces: str = _MADE_UP_BY_PREFECT
) -> None:
    if name != flow_run.name and re.fullmatch(replaces, flow_run.name):
        client.set_flow_run_name(flow_run.id, name)
        flow_run.name = name
