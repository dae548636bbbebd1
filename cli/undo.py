"""`vaultflow undo`."""

from vaultflow.cli.actions import run_and_print
from vaultflow.cli.options import Options
from vaultflow.cli.screen import Screen
from vaultflow.cli.server import prefect_server
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.repair.undo.undoing import Undone
from vaultflow.core.repair.undo.undoing import undo as undo_loads
from vaultflow.core.run.state import Run


def undo(
    group: str | None = None,
    /,
    *,
    to: str | None = None,
    yes: bool = False,
    options: Options = Options(),
) -> int:
    """Return a group's tables, with their marks and rejects, to before the newest load.

    Args:
        group: Default: the project's only one.
        to: Undo all the loads after this run, whose id `vaultflow history` shows.
        yes: Change the tables. Without it, only show what would change.
    """
    flow_run_ids: dict[str, str] = {}

    def action(run: Run) -> Undone:
        undone = undo_loads(run, to=to, confirm=yes)
        flow_run_ids.update(undone.flow_run_ids)
        return undone

    code = run_and_print("Undoing", action, group, options)
    if flow_run_ids:
        _correct_pages(options.screen(), flow_run_ids)
    return code


def _correct_pages(screen: Screen, flow_run_ids: dict[str, str]) -> None:
    """The undo is done, and needs no Prefect server."""
    try:
        with prefect_server(screen):
            from prefect import get_client

            from vaultflow.tasks.corrections import show_as_undone

            with get_client(sync_client=True) as client:
                show_as_undone(client, flow_run_ids)
    except VaultflowError as failure:
        screen.complain("warning", f"the group's page still shows the load: {failure.problem}")
