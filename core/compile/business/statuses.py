"""The status table of an input, as SCD2 and PIT tables read it."""

from dataclasses import dataclass, replace

from vaultflow.core.compile.business.base import AnyCompiler, InputRows, Need
from vaultflow.core.compile.business.markers import WatchedInput
from vaultflow.core.model.business.timeline import TimelineInput
from vaultflow.core.model.types import TEXT
from vaultflow.core.model.vault.tables import Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, select


def status_need(input_: TimelineInput) -> Need | None:
    """Its hash key and its load date come first."""
    if not (input_.status and isinstance(input_.table, Satellite) and input_.table.status_table):
        return None
    driving = [input_.driving_key.name] if input_.driving_key else []
    columns = input_.hash_key, input_.load_date, input_.status.column, *driving
    return Need(input_.table.status_table, input_.owner, columns)


@dataclass(frozen=True)
class Statuses:
    """Its expressions call its rows `i`."""

    # That of its input, among the table's.
    position: int
    watched: WatchedInput
    is_deleted: Expr

    @classmethod
    def of(cls, compiler: AnyCompiler, position: int, input_: TimelineInput) -> "Statuses | None":
        if not (need := status_need(input_)):
            return None
        assert input_.status and input_.owner and isinstance(input_.table, Satellite)
        watched = WatchedInput.of(compiler, need, is_counted=False)
        status = watched.rows.value(input_.status.column, TEXT, "i")
        is_deleted = sql.eq(compiler.dialect.exact(status, TEXT), input_.status.deleted)
        own = cls(position, watched, is_deleted)
        if not input_.owner.repeats_statuses(input_.table):
            return own
        # Each snapshot has a row for each key, and few keys were ever deleted.
        relevant = own.was_deleted(watched.key)
        return replace(own, watched=replace(watched, relevant=relevant, records_keys=False))

    def was_deleted(self, key: Expr) -> Expr:
        return sql.is_in(
            key, select([self.watched.key], self.rows.source("i"), where=self.is_deleted)
        )

    @property
    def rows(self) -> InputRows:
        return self.watched.rows
