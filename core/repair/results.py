"""What every repair tells: what it changes in each table, and whether it has."""

from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.model.base import Value


class TableRepair(Value):
    table: str
    # Such as "removes 120 rows, and restores 3".
    change: str


class Repair(ActionResult):
    # Without confirmation it has changed nothing, and only shows what it would.
    confirmed: bool
    # Such as "undo the load of 2025-01-31".
    purpose: str
    tables: list[TableRepair] = []

    @property
    def headline(self) -> str:
        if self.confirmed:
            return f"Done: {self.purpose}"
        return f"Nothing was changed. To {self.purpose}, repeat with --yes (in a flow, confirm)"

    def sections(self) -> Sections:
        title = "Changes" if self.confirmed else "What it would change"
        return {title: [table.model_dump() for table in self.tables]}
