"""What Prefect calls when an update fails, crashes or is cancelled, also in a runner's process."""

import uuid
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.objects import FlowRun, State
from pydantic import ValidationError

from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.model.tables import Layer
from vaultflow.core.model.variables import EXECUTION_ID
from vaultflow.core.run.planned import name_unreached_tables
from vaultflow.core.run.results import RunResult
from vaultflow.core.run.state import Request, started
from vaultflow.tasks.artifacts import Artifacts, end_as, read_results
from vaultflow.tasks.corrections import correct_cards
from vaultflow.tasks.run_names import name_update

_RUNS_SEARCHED = 200


def keep_page_true(flow: Flow[..., Any], flow_run: FlowRun, state: State) -> None:
    """A try that never had a page gets one, or the page of the night before would stand."""
    with get_client(sync_client=True) as client:
        flow_run = client.read_flow_run(flow_run.id)  # A runner has it from before the try.
        tries = list(read_results(client, flow_run_id=str(flow_run.id), limit=1))
        if tries and tries[0].tries >= flow_run.run_count:
            correct_cards(client, flow_run, state)
            return
        parameters = _parameters(client, flow_run)
        # An earlier try's result has what `vaultflow retry` needs.
        result = tries[0] if tries else _unstarted(client, flow_run, parameters)
        if not result.subject:
            return
        result.flow_run_id, result.tries = str(flow_run.id), flow_run.run_count
        end_as(result, state)
        name_update(client, flow_run, result, None)
        artifacts = Artifacts(client, flow_run.id)
        artifacts.follow_earlier_try(result)
        artifacts.show(result)


def _parameters(client: SyncPrefectClient, flow_run: FlowRun) -> dict[str, Any]:
    """One that is null has the deployment's value."""
    given = {name: value for name, value in flow_run.parameters.items() if value is not None}
    if flow_run.deployment_id:
        return client.read_deployment(flow_run.deployment_id).parameters | given
    return given


def _unstarted(
    client: SyncPrefectClient, flow_run: FlowRun, parameters: Mapping[str, Any]
) -> RunResult:
    """As much as its parameters and its project tell, of which either may be what is wrong."""
    fields = {name: parameters.get(name) for name in Request.model_fields}
    fields["layers"] = [own for own in Layer if parameters.get(f"include_{own.name.lower()}", True)]
    with suppress(VaultflowError, ValidationError):
        request = Request.model_validate({k: v for k, v in fields.items() if v is not None})
        with started(request, Settings(), {}, writes=True) as run:
            name_unreached_tables(run)
        if "variables" in parameters and not flow_run.deployment_id:
            # Prefect was not told the secret ones, and a retry without them could load elsewhere.
            run.result.project_folder = ""
        return run.result
    subject = Path(str(parameters.get("model") or "")).name or str(parameters.get("group") or "")
    subject = subject or _only_group(client, str(parameters.get("project", ".")))
    variables, environments = parameters.get("variables"), parameters.get("environments")
    return RunResult(
        id=uuid.uuid4().hex,
        name=subject,
        subject=subject,
        # A wave finds its updates by their execution id.
        execution_id=str(variables.get(EXECUTION_ID, "")) if isinstance(variables, dict) else "",
        environments=[*map(str, environments)] if isinstance(environments, list) else [],
        started=datetime.now(),
        structure_only=parameters.get("do_not_update_target_database") is True,
    )


def _only_group(client: SyncPrefectClient, project: str) -> str:
    """Of a project that cannot be opened, by its earlier runs. Empty if they do not tell."""
    folder = str(Path(project).expanduser().resolve())
    runs = (
        own for own in read_results(client, limit=_RUNS_SEARCHED) if own.project_folder == folder
    )
    groups = {run.subject for run in runs if not Layer.of(run.subject)}
    return groups.pop() if len(groups) == 1 else ""
