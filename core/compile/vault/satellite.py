"""The satellite load: date each feed row, and keep those that differ from their predecessor."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from vaultflow.core.compile.conflicts import (
    count_losers,
    is_set_aside,
    is_superseded,
    is_tied,
    ranked,
    refuse_undecided,
    wins,
)
from vaultflow.core.compile.convert import comparable
from vaultflow.core.compile.own_tables import keep_rejects
from vaultflow.core.compile.vault.base import CONFLICT, VaultCompiler
from vaultflow.core.compile.vault.feed_rows import FEED, FeedRows
from vaultflow.core.compile.vault.history import AT, DRIVING, HASH, History
from vaultflow.core.compile.vault.known_keys import (
    KNOWN,
    SIZE,
    KnownKeys,
    feed_size,
    known_keys,
    size_probe,
)
from vaultflow.core.compile.vault.layouts import status_layout
from vaultflow.core.compile.vault.orphans import (
    NOTICES,
    Orphans,
    Parent,
    hub_hashes,
    orphan_layouts,
    with_link_hash,
)
from vaultflow.core.compile.vault.status import status_steps
from vaultflow.core.model.vault.model import KeyFields
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Link, Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Layout
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table

_SUSPECTS, _BATCH, _CROWDED = "_vf_suspects", "_vf_batch", "_vf_crowded"
_SHARED_UNKNOWN = (
    "If their keys differ, the hub lacks them, and the policy `sentinel` gives all of them the "
    "unknown record. Then give the satellite `orphan_policy: infer` or `quarantine`."
)


class SatelliteCompiler(VaultCompiler[Satellite]):
    def layouts(self) -> Sequence[Layout]:
        status = [status_layout(self.model, self.table)] if self.table.status else []
        policy = self.model.orphan_policy(self.table)
        return [*super().layouts(), *status, *orphan_layouts(self.model, policy)]

    @cached_property
    def rows(self) -> FeedRows:
        return self.feed_rows()[0]

    @cached_property
    def history(self) -> History:
        return History(self, self.target)

    def probes(self) -> Mapping[str, Query]:
        parent, owner = self.model.parent(self.table)
        return {} if self.target.is_empty else size_probe(self.context, owner, parent)

    def pipeline(self) -> Pipeline | None:
        if not self.feeds():
            return None
        rows, name = self.rows, self.table.table_name
        steps, orphans, found = self._batch()
        rejected = rows.having(_BATCH, orphans.faults())
        conflicts = self.table.conflicts or rows.feed.conflicts
        set_aside, crowded = is_set_aside(conflicts), sql.any_row(_CROWDED)
        rejected |= rows.having(
            _CROWDED, {CONFLICT: sql.any_of(set_aside, is_superseded(set_aside))}
        )
        steps += [
            *self.refuse_future(rows, _BATCH, found),
            *orphans.steps(_BATCH, found),
            Prepare(_CROWDED, self._crowded(orphans.loadable()), when=found),
        ]
        if conflicts == "fail":
            tied = select(rows.carried(), table(_CROWDED, FEED), where=is_tied())
            guard = refuse_undecided(tied, rows.feed.name, crowded)
            if orphans.policy is OrphanPolicy.SENTINEL:
                guard = replace(guard, remedy=f"{guard.remedy}\n  {_SHARED_UNKNOWN}")
            steps.append(guard)
        winners = self._winners(orphans.loadable(), set_aside)
        steps += [
            *count_losers(_CROWDED, set_aside, crowded),
            *keep_rejects(self.context, name, rejected, rows.columns, when=found),
            *self.history.add_changes(rows, winners, found),
        ]
        if self.table.status:
            keys, every_row = self._graded(None, apply_policy=False)
            steps += status_steps(self, rows, keys, every_row.has_parent())
        return self.finish(
            "sat", steps, also_writes=orphans.also_writes(), notices=NOTICES, priority=2
        )

    def _graded(self, where: Expr | None, *, apply_policy: bool = True) -> tuple[Query, Orphans]:
        """The feed's rows with their grain and date."""
        rows, (parent, owner) = self.rows, self.model.parent(self.table)
        groups = self.model.key_fields(self.table, rows.feed.name)
        hashed, parents = hub_hashes(rows, groups, where)
        if isinstance(parent, Link):
            link = Parent("_vf_link", parent, owner)
            hashed, parents = self._with_link(hashed, link, parents, groups), [link]
        orphans = Orphans(self, rows, parents, apply_policy)
        own_hash = orphans.stored_as(parents[0]) if apply_policy else col(parents[0].column, FEED)
        grain = {HASH: own_hash, AT: rows.load_date()}
        if driving := self.table.driving_key:
            grain[DRIVING] = rows.value(driving.source, self.target[driving.name].type)
        source = sub(self.dialect.fence(orphans.looked_up(hashed)), FEED)
        return sql.extended(source, FEED, grain), orphans

    def _with_link(
        self, hashed: Query, link: Parent, hubs: list[Parent], groups: list[KeyFields]
    ) -> Query:
        """Add the hash key that the link gives each row, under the link's own orphan policy."""
        compiler = VaultCompiler[Any](link.model, link.table, self.context)
        is_loaded_here = link.model.owns(link.table) and (
            link.model.settings.target in self.context.target_names
        )
        orphans = Orphans(compiler, self.rows, hubs, apply_policy=is_loaded_here)
        if orphans.policy is OrphanPolicy.SENTINEL:
            hashed = orphans.looked_up(hashed)
        parts = [orphans.hashed_as(hub) for hub in hubs]
        linked = with_link_hash(self.rows, hashed, parts, groups, link.column)
        left_out = {link.keyless_column: orphans.lacks_key()}
        return sql.extended(sub(linked, FEED), FEED, left_out)

    def _batch(self) -> tuple[list[Step], Orphans, Query]:
        """Every feed row of the parents that may have changed, and a query for there being one."""
        parent, owner = self.model.parent(self.table)
        groups = self.model.key_fields(self.table, self.rows.feed.name)
        known = None if self.target.is_empty else known_keys(self.rows, owner, parent, groups)
        history, (everything, orphans) = self.history, self._graded(None)

        def whole(when: Query | None) -> list[Step]:
            return [Prepare(_BATCH, everything, when=when), *history.fetch(self.rows, _BATCH, when)]

        if known is None:
            return whole(None), orphans, sql.any_row(_BATCH)
        size = feed_size(self.rows, self.answer(SIZE), _BATCH)
        suspects, _ = self._graded(sql.not_exists(*self._as_stored(known, fetched=False)))
        # An unchanged row still competes with the other rows of its key.
        unchanged, _ = self._graded(sql.exists(*self._as_stored(known, fetched=True)))
        suspected = sql.is_in(col(HASH), select([col(HASH)], table(_SUSPECTS)))
        rivals = select([sql.STAR], sub(unchanged, FEED), where=suspected)
        found = sql.any_row(_SUSPECTS)
        steps = [
            *size.steps,
            *(whole(size.small) if size.small else ()),
            Prepare(_SUSPECTS, suspects, when=size.other),
            *history.fetch(self.rows, _SUSPECTS, found),
            Prepare(
                _BATCH, sql.union_all([select([sql.STAR], table(_SUSPECTS)), rivals]), when=found
            ),
        ]
        return steps, orphans, sql.any_row(_BATCH)

    def _as_stored(self, known: KnownKeys, *, fetched: bool) -> tuple[Expr, Expr]:
        """The current rows with their business keys, and the condition that a feed row is one."""
        rows, target, history = self.rows, self.target, self.history
        current = history.current(fetched=fetched)
        paired = select(
            {**cols(known.query.named_selects[1:], "p"), **cols(current.named_selects[1:], "c")},
            sub(known.query, "p"),
            sql.join(sub(current, "c"), eq(col("_vf_hash", "p"), col(HASH, "c"))),
        )
        equal = [
            sql.same(rows.compared(a.source, target[a.name]), col(target[a.name].name, KNOWN))
            for a in history.tracked
        ]
        if driving := self.table.driving_key:
            column = target[driving.name]
            value, plain = rows.compared(driving.source, column), comparable(column.type)
            equal.append(self.dialect.same_key(value, col(DRIVING, KNOWN), plain))
        return sub(paired, KNOWN), all_of(known.match, *equal)

    def _crowded(self, loadable: Expr) -> Query:
        """Rank the rows of the parents that have several for one grain and date."""
        rows, source = self.rows, table(_BATCH, FEED)
        slot = [*self.history.grain(FEED), col(AT, FEED)]
        mark = self.hasher.fingerprint(col(HASH, FEED))
        others = [*self.history.grain_names[1:], *([AT] if rows.feed.timestamp else [])]
        repeated = self.dialect.repeated(select({"_vf_mark": mark, **cols(others, FEED)}, source))
        tracked = [attribute.source for attribute in self.history.tracked]
        return ranked(
            source,
            FEED,
            key=slot,
            recency=rows.recency(),
            values=[rows.sortable(name) for name in tracked],
            rest=[rows.sortable(name) for name in rows.fields if name not in tracked],
            where=all_of(loadable, sql.is_in(mark, repeated)),
        )

    def _winners(self, loadable: Expr, set_aside: Expr) -> Expr:
        """One feed row for each grain and date."""
        columns = {**self.rows.carried(), **cols([*self.history.grain_names, AT], FEED)}
        alone = sql.not_exists(table(_CROWDED, "c"), eq(col(HASH, "c"), col(HASH, FEED)))
        return sub(
            sql.union_all(
                [
                    select(columns, table(_BATCH, FEED), where=all_of(loadable, alone)),
                    select(columns, table(_CROWDED, FEED), where=wins(set_aside)),
                ]
            ),
            FEED,
        )
