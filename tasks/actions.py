"""An action other than an update, as one task."""

from collections.abc import Callable
from typing import cast

from prefect.artifacts import create_markdown_artifact
from prefect.client.orchestration import get_client

from vaultflow.blocks.loading import load_addresses, load_settings
from vaultflow.core.actions.results import ActionFailed, R, run_action
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request, Run, log, started
from vaultflow.tasks.artifacts import artifact_key, readable
from vaultflow.tasks.leases import prefect_lease
from vaultflow.tasks.logs import connect_logs
from vaultflow.tasks.named import named_task
from vaultflow.tasks.run_names import own_flow_run, rename


def run_as_task(
    name: str,
    action: Callable[[Run], R],
    request: Request,
    settings: str | Settings | None = None,
    report: str | None = None,
) -> R:
    """`name` names the task, and the artifact that shows its result, even one that fails it."""
    connect_logs()
    chosen, flow_run = load_settings(settings), own_flow_run()

    def run_and_show() -> R:
        with started(request, chosen, load_addresses(chosen), writes=False) as run:
            if flow_run:
                with get_client(sync_client=True) as client:
                    rename(client, flow_run, f"{name} {run.result.subject}".strip())
            run.connections.lease = prefect_lease
            result = run_action(run, action, report)
            for line in result.warnings:
                log.warning("%s.", line)
            log.info("%s.", result.headline)
            text = readable(run.mask(result.markdown()))
            create_markdown_artifact(text, key=artifact_key(name, run.result.subject))
            if result.failure:
                raise ActionFailed.of(result)
        return result

    return cast(R, named_task(name)(name, run_and_show))
