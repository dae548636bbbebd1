"""`vaultflow erase`."""

from functools import partial

from pydantic import SecretStr

from vaultflow.cli.actions import run_and_print
from vaultflow.cli.options import Options
from vaultflow.core.repair.erase.erasing import erase as erase_keys


def erase(
    hub: str,
    /,
    *keys: str,
    group: str | None = None,
    ahead: bool = False,
    yes: bool = False,
    options: Options = Options(),
) -> int:
    """Make the personal fields of some keys NULL, in every table and for every later load.

    Args:
        hub: The hub's name.
        keys: Business keys. Separate the parts of one by commas.
        group: The group that has the hub. Default: the project's only one.
        ahead: Also take keys that the hub lacks, so that their values are never stored.
        yes: Change the tables. Without it, only show what would change.
    """
    action = partial(erase_keys, hub=hub, keys=list(map(SecretStr, keys)), ahead=ahead, confirm=yes)
    return run_and_print("Erasing", action, group, options)
