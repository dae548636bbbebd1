"""Linked tables: second names for tables, which are checked and never loaded."""

from collections.abc import Iterator

from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.model.base import Finding, error, warning
from vaultflow.core.model.types import Kind
from vaultflow.core.model.vault.model import VaultModel
from vaultflow.core.model.vault.tables import Hub, LinkedTable, VaultTable


class LinkedCompiler(VaultCompiler[LinkedTable]):
    def check_structure(self) -> Iterator[Finding]:
        model, table = self.model, self.table
        target, owner = model.resolve(table.name, table)
        if target.kind != table.target_kind:
            problem = f"{table} expects a {table.target_kind}, but finds {target}"
            yield error(table.at, problem, "Correct the kind that it expects.")
        ours, theirs = model.settings.hashing.model_dump(), owner.settings.hashing.model_dump()
        if differing := [name for name in ours if ours[name] != theirs[name]]:
            problem = (
                f"{table} comes from {owner.path.name}, which has other hash settings: "
                + ", ".join(differing)
            )
            remedy = (
                "Give both the same. Under these, one key can get two hash keys that do not join."
            )
            matters = set(differing) - _idle_settings(target, owner)
            is_hashed = any(
                owner.id_of(target) in model.reads(t) for t in model.tables if model.owns(t)
            )
            yield (error if matters and is_hashed else warning)(table.at, problem, remedy)
        if owner.settings.target != model.settings.target:
            problem = f"{table} is on connection '{owner.settings.target}', not on this model's"
            yield warning(table.at, problem, "Give both models one target.")


def _idle_settings(table: VaultTable, owner: VaultModel) -> set[str]:
    """The hash settings that cannot change this table's hash keys."""
    if not isinstance(table, Hub) or len(table.keys) != 1 or table.keys[0].composite:
        return set()
    idle = {"composed"} if owner.settings.hashing.prefix else {"composed", "delimiter"}
    if table.keys[0].type.kind is Kind.INTEGER:
        idle |= {"casing", "trim"}
    return idle | {"null_placeholder"}
