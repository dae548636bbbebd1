"""Correcting the cards of a run that has died, or has been undone."""

from collections.abc import Mapping
from contextlib import suppress
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.objects import State as PrefectState

from vaultflow.blocks.loading import load_addresses, load_settings
from vaultflow.core.run.history import find_runs
from vaultflow.core.run.results import RunResult, State
from vaultflow.core.run.state import Request, started
from vaultflow.tasks.artifacts import Artifacts, end_as

_UNCERTAIN = "Its ledger was not read, so it may have loaded more tables in its last seconds."


def correct_cards(client: SyncPrefectClient, flow_run: FlowRun, state: PrefectState) -> None:
    """In place, so that a later run's page stays the newest. Those that have ended are right."""
    artifacts = Artifacts(client, flow_run.id)
    for result in artifacts.adopt():
        if result.state is not State.RUNNING:
            continue
        recorded = _in_the_ledger(flow_run, result)
        if recorded:
            _add_last_loads(result, recorded)
        end_as(result, state)
        if result.load_date and not (recorded or result.structure_only):
            result.note = f"{result.note}\n  {_UNCERTAIN}"
        artifacts.show(result)


def show_as_undone(client: SyncPrefectClient, flow_run_ids: Mapping[str, str]) -> None:
    """`flow_run_ids` is by the id of each run that was undone."""
    for flow_run_id in set(flow_run_ids.values()):
        artifacts = Artifacts(client, UUID(flow_run_id))
        for result in artifacts.adopt():
            if result.id in flow_run_ids:
                result.state, result.note = State.UNDONE, None
                result.settle()
                if result.review:
                    result.review.runs[-1].outcome = "undone"
                artifacts.show(result)


def _in_the_ledger(flow_run: FlowRun, result: RunResult) -> RunResult | None:
    """This process may lack the project, a secret or the way to the warehouse."""
    with suppress(Exception):
        settings = load_settings(flow_run.parameters.get("settings"))
        request = Request(
            project=result.project_folder,
            variables=flow_run.parameters.get("variables") or {},
            environments=tuple(result.environments),
        )
        with started(request, settings, load_addresses(settings), writes=False) as run:
            found = find_runs(run, result.subject, limit=5)
        return next((past for _, past in found.runs if past.id == result.id), None)
    return None


def _add_last_loads(shown: RunResult, recorded: RunResult) -> None:
    """The cards are some seconds behind the ledger, and the ledger has no error's text."""
    shown.load_date, shown.seconds = recorded.load_date, max(shown.seconds, recorded.seconds)
    shown.models = shown.models or recorded.models
    for model, in_ledger in zip(shown.models, recorded.models, strict=False):
        loaded = [table for table in in_ledger.tables if table.state is State.COMPLETED]
        model.tables = list({table.name: table for table in (*model.tables, *loaded)}.values())
        if in_ledger.state is State.COMPLETED:
            model.state = State.COMPLETED
