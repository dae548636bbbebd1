"""The refusals that one more line in a feed settles. `init` writes that line itself."""

from vaultflow.core.model.base import VaultflowError


class TotalsError(VaultflowError):
    """A line of totals stands below the rows."""


class CellError(VaultflowError):
    """A workbook's cell holds an error."""

    # Such as #DIV/0!.
    text: str
