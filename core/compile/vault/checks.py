"""The checks of a Data Vault model as a whole. Those of one table are with its kind."""

from collections.abc import Iterator, Sequence

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.kinds import check_table, compiler_for
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.model.base import Finding, error, repeated, warning
from vaultflow.core.model.tables import Model, TableId, table_id
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import LinkedTable, Satellite, VaultTable


def check_vault(model: VaultModel) -> Iterator[Finding]:
    hashing = model.settings.hashing
    if hashing.composed and hashing.suffix:
        problem = "composed business keys are hashed with a suffix"
        yield warning(model.at, problem, "Check that the vault you continue was built so.")
    statuses = [t.status.table_name for t in model.tables if isinstance(t, Satellite) and t.status]
    real = [t.table_name for t in model.tables if not isinstance(t, LinkedTable)]
    for name in repeated([*set(map(str.lower, real)), *statuses]):
        problem = f"status table '{name}' has the name of another table"
        yield error(model.at, problem, "Give each satellite a status table of its own.")
    for table in model.tables:
        yield from check_table(model, table)


def check_shared_statuses(models: Sequence[Model]) -> Iterator[Finding]:
    """Two feeds of one status table would each mark the other's keys deleted."""
    writers: dict[TableId, tuple[Satellite, Model]] = {}
    for model in models:
        for table in filter(model.owns, model.tables):
            if not isinstance(table, Satellite) or not table.status:
                continue
            name, settings = table.status.table_name, model.settings
            stored = table_id(settings.target, settings.schema_name, name)
            first, owner = writers.setdefault(stored, (table, model))
            if first.feed != table.feed:
                problem = f"{table} shares status table '{name}' with {first} of {owner.path.name}"
                yield error(table.at, problem, "Give each satellite a status table of its own.")


def check_structure(model: VaultModel, table: VaultTable) -> Iterator[Finding]:
    compiler = compiler_for(model, table, Context.offline(model))
    assert isinstance(compiler, VaultCompiler)
    return compiler.check_structure()
