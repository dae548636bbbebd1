"""A table of dated rows, read by grain."""

from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_rows import HASH, FeedRows
from vaultflow.core.model.vault.tables import Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, eq, select, table

# The names that a row's driving key and load date have in every scratch table.
DRIVING, DATE = "_vf_driving_key", "_vf_date"

LATE_REMEDY = (
    "History only grows at its end. Load these rows under a later load date, or if they are "
    "old news, leave them out."
)


@dataclass(frozen=True)
class Grains:
    """A satellite or its status table, read by grain: the parent's hash key and any driving key."""

    compiler: VaultCompiler[Satellite]
    rows: FeedRows
    stored: Table

    @cached_property
    def grain_columns(self) -> dict[str, Column]:
        satellite = self.compiler.table
        columns = {HASH: self.stored[self.compiler.model.parent(satellite)[0].hash_key]}
        driving = satellite.driving_key
        return columns | ({DRIVING: self.stored[driving.name]} if driving else {})

    @property
    def grain_names(self) -> list[str]:
        return list(self.grain_columns)

    @property
    def load_date(self) -> Column:
        return self.stored[self.compiler.model.settings.load_date_column]

    def grain(self, alias: str | None = None) -> list[Expr]:
        """For a window's partition."""
        exact = self.compiler.dialect.exact
        return [exact(col(name, alias), column.type) for name, column in self.grain_columns.items()]

    def stored_key(self, alias: str | None = None) -> dict[str, Expr]:
        """The stored columns of grain and date, under their scratch names."""
        columns = self.grain_columns | {DATE: self.load_date}
        return {name: col(column.name, alias) for name, column in columns.items()}

    def same_grain(self, stored_alias: str, alias: str) -> Expr:
        """Pairs the stored table with a scratch table."""
        return self.pair(self.stored_key(stored_alias), alias)

    def pair(self, left: dict[str, Expr], alias: str) -> Expr:
        driving, same_key = self.grain_columns.get(DRIVING), self.compiler.dialect.same_key
        return all_of(
            eq(left[HASH], col(HASH, alias)),
            same_key(left[DRIVING], col(DRIVING, alias), driving.type) if driving else None,
        )

    def new_row(self, alias: str) -> dict[str, sql.Operand]:
        """The grain and stamps of a row to insert."""
        grain = {column.name: col(name, alias) for name, column in self.grain_columns.items()}
        return {**grain, **self.compiler.stamps(col(DATE, alias))}

    def newest_dates(self, where: Expr | None = None, source: Relation | str = "") -> Query:
        key = self.stored_key()
        grain = {name: key[name] for name in self.grain_columns}
        return select(
            {**grain, DATE: sql.fn("MAX", key[DATE])},
            table(source or self.stored.relation),
            where=where,
            group_by=grain.values(),
        )

    def shown(self, alias: str) -> dict[str, Expr]:
        """For a guard: the grain and the date of a scratch table's row."""
        grain = {column.name: col(name, alias) for name, column in self.grain_columns.items()}
        return grain | {"dated": col(DATE, alias)}
