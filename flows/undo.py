"""Undoing a load."""

from functools import wraps
from typing import Any

from prefect.client.orchestration import get_client

from vaultflow.core.export.reports import best_effort
from vaultflow.core.repair.undo.undoing import Undone, undo
from vaultflow.core.run.state import Run
from vaultflow.flows.actions import action_flow
from vaultflow.tasks.corrections import show_as_undone


@wraps(undo)
def _undo_and_show(run: Run, **parameters: Any) -> Undone:
    undone = undo(run, **parameters)
    with best_effort(run, "the page of the undone load"), get_client(sync_client=True) as client:
        show_as_undone(client, undone.flow_run_ids)
    return undone


undo_load = action_flow(__name__, "undo_load", _undo_and_show, task="undo")
