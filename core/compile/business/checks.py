"""The checks of a Business Vault model as a whole. Those of one table are with its kind."""

from collections.abc import Iterator

from vaultflow.core.compile.kinds import check_table
from vaultflow.core.compile.vault.base import custom_pipelines
from vaultflow.core.compile.vault.checks import check_vault
from vaultflow.core.model.base import Finding, error
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import LinkedTable, VaultTable


def check_business(model: BusinessModel) -> Iterator[Finding]:
    for vault in model.vaults:
        # These stop a load of the raw vault, but not the reading of its tables.
        of_loads = {
            *vault.feed_problems.values(),
            *(custom_pipelines(t).finding for t in vault.tables),
        }
        yield from (finding for finding in check_vault(vault) if finding not in of_loads)
    if model.settings.open_start >= model.settings.open_end:
        yield error(model.at, "the open start is not before the open end", "Correct the sentinels.")
    raw = {table_id: table for vault in model.vaults for table_id, table in _raw_tables(vault)}
    for table in model.tables:
        if model.owns(table) and (other := raw.get(model.id_of(table))):
            problem = f"{table} would replace {other} of the raw vault"
            yield error(table.at, problem, "Give it another table_name.")
        yield from check_table(model, table)


def _raw_tables(vault: VaultModel) -> Iterator[tuple[TableId, VaultTable]]:
    for table in (*vault.tables, *vault.status_tables):
        if not isinstance(table, LinkedTable):
            yield vault.id_of(table), table
    for linked in vault.linked.values():
        yield from _raw_tables(linked)
