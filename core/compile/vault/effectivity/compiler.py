"""Effectivity tables. A load adds a row for each pair of the link that begins or ends."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from vaultflow.core.compile.confirmations import confirmations_layout
from vaultflow.core.compile.definitions import listed
from vaultflow.core.compile.vault.effectivity.moves import Moves
from vaultflow.core.compile.vault.effectivity.pairs import Pairs
from vaultflow.core.compile.vault.feed_rows import FeedRows
from vaultflow.core.compile.vault.satellite.checks import check_snapshot_dates
from vaultflow.core.compile.vault.satellite.compiler import SatelliteCompiler
from vaultflow.core.compile.vault.satellite.snapshots import Snapshots
from vaultflow.core.model.base import Finding, VaultflowError, choices, error
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.vault import tables as dv
from vaultflow.core.model.vault.model import Role
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.pipeline import INSERTED, Change, Pipeline
from vaultflow.core.sql.tables import Column, Layout, Relation, Table, Way, declared_column
from vaultflow.core.sql.trees import Query, not_


class EffectivityCompiler(SatelliteCompiler):
    table: dv.Effectivity

    def own_fields(self, feed: Feed) -> Iterable[str | None]:
        return [*self.hashed_fields(feed), feed.timestamp, feed.order_by]

    @cached_property
    def _roles(self) -> list[Role]:
        link, owner = self.model.parent(self.table)
        if not isinstance(link, dv.Link):
            problem = f"{self.table} names {link} as its link"
            raise VaultflowError(problem, "Name a link.", self.table.at)
        return owner.roles(link)

    @cached_property
    def _driving(self) -> list[Role]:
        by_name = {role.name.lower(): role for role in self._roles}
        for name in self.table.driving:
            if name.lower() not in by_name:
                problem = f"{self.table} is driven by '{name}', which is no hub of its link"
                known = (role.name for role in self._roles)
                raise VaultflowError(problem, choices(name, known, "hubs"), self.table.at)
        named = {name.lower() for name in self.table.driving}
        return [role for name, role in by_name.items() if name in named]

    def check_structure(self) -> Iterator[Finding]:
        own, (link, owner) = self.table, self.model.parent(self.table)
        has_more = isinstance(link, dv.Link) and link.dependent_keys
        if len(self._driving) == len(self._roles) and not has_more:
            problem = f"{own} is driven by all hubs of {link}, so no pair ends another"
            yield error(own.at, problem, "Name only the hubs that have one pair at a time.")
        if owner.path != self.model.path:
            problem = f"{own} is in another model than {link}, whose bridges would not find it"
            yield error(own.at, problem, "Put it in the link's model.")

    def check_values(self, feed: Feed) -> Iterator[Finding]:
        yield from check_snapshot_dates(self.table, feed)
        if not (self.table.driving or feed.full_snapshot or feed.operation):
            yield error(
                self.table.at,
                f"nothing can end a pair of {self.table}",
                f"Name its `driving` hubs, or give feed '{feed.name}' `full_snapshot` or an "
                "`operation`.",
            )

    def layout(self) -> Layout:
        is_active = declared_column(dv.IS_ACTIVE.name, dv.IS_ACTIVE.type)
        is_active = self.fed(is_active, self.hashed_fields, Way.DERIVED)
        return self.history_layout(self.table.table_name, [self.load_date_column(), is_active])

    @property
    def _driving_columns(self) -> list[Column]:
        return [self.hash_column(role.column, self.hashed_fields) for role in self._driving]

    def silence_columns(self) -> tuple[Layout, Sequence[Column]]:
        layout = self.layout()
        return layout, self._driving_columns or layout.columns[:1]

    def confirmations_layout(self, own: Layout) -> Layout:
        """A confirmation without a pair says that its driving key had none."""
        drivers = self._driving_columns
        columns = [*drivers, *super().confirmations_layout(own).columns, own.columns[2]]
        found_by = [column.name for column in drivers] or own.unique[:1]
        return confirmations_layout(self.context, own, columns, found_by)

    def definition(self) -> dict[str, str]:
        definition = super().definition()
        del definition["end date column"]
        return definition | {"driving hub columns": listed(r.column for r in self._driving)}

    def probes(self) -> Mapping[str, Query]:
        return {}

    @cached_property
    def _link(self) -> Table:
        link, owner = self.model.parent(self.table)
        return self.context.table(self.compiler_of(owner, link).layout())

    def looks_up(self) -> frozenset[Relation] | None:
        return None

    def delta_rules(self) -> Sequence[DeltaRule]:
        return ()

    def _unless_outdated(self, rows: FeedRows) -> FeedRows:
        """A delete row competes only with the rows of its own pair."""
        rejected, groups = self.rejected_rows, self.key_fields(rows.feed)
        if driving := [group for group in groups if group.role in self._driving]:
            is_upsert = not_(rows.is_delete()) if rows.feed.operation else None
            rows = rows.unless_outdated(rejected, rows.identity(driving), is_upsert)
        if rows.feed.operation or not driving:
            rows = rows.unless_outdated(rejected, rows.identity(groups))
        return rows

    def pipeline(self) -> Pipeline | None:
        if not self.feeds():
            return None
        (rows,), target = self.feed_rows(), self.target
        rows = self._unless_outdated(rows)
        pairs = Pairs(self, rows, target, self._link, self._driving)
        steps, seen = self.keep_held_back(rows) + pairs.steps(), self.confirmations(self.layout())
        if seen and target.is_empty and not seen.is_empty:
            steps.append(Change(seen, "remove", counter=None, title="Forget the old rows' past"))
        if rows.feed.full_snapshot:
            column = target[dv.IS_ACTIVE.name]
            rejected = self.rejected_rows
            silences = pairs.silences(rejected, self.remembered_silences) if rejected else None
            snapshots = Snapshots(
                self, rows, target, column, True, False, INSERTED, seen, silences=silences
            )
            steps += snapshots.steps(*pairs.present(), pairs.departures())
        else:
            steps += Moves(pairs, seen).steps()
        return self.finish("eff", steps, priority=2)
