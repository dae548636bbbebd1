"""`vaultflow rebuild`."""

from functools import partial

from vaultflow.cli.actions import run_and_print
from vaultflow.cli.errors import WrongCall
from vaultflow.cli.options import Options
from vaultflow.core.repair.rebuild.rebuilding import rebuild as rebuild_tables


def rebuild(
    *tables: str, group: str | None = None, yes: bool = False, options: Options = Options()
) -> int:
    """Make Business Vault and mart tables anew from their sources, and re-key their facts.

    Args:
        tables: Their names. With a + after it, a name stands for the table's readers too.
        group: Default: the project's only one.
        yes: Change the tables. Without it, only show what would change.
    """
    if not tables:
        raise WrongCall("no table is named", "Name one, as in `vaultflow rebuild dim_customer+`.")
    action = partial(rebuild_tables, tables=list(tables), confirm=yes)
    return run_and_print("Rebuilding", action, group, options)
