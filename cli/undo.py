"""`vaultflow undo`."""

from functools import partial

from vaultflow.cli.actions import run_and_print
from vaultflow.cli.options import Options
from vaultflow.core.repair.undo.undoing import undo as undo_loads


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
    return run_and_print("Undoing", partial(undo_loads, to=to, confirm=yes), group, options)
