"""Satellites. A load dates each feed row, and keeps those that differ from their predecessor."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from vaultflow.core.compile.conflicts import (
    is_set_aside,
    is_tied,
    losers,
    ranked,
    refuse_undecided,
    wins,
)
from vaultflow.core.compile.convert import comparable
from vaultflow.core.compile.definitions import Disagreement
from vaultflow.core.compile.own_tables import keep_rejects
from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.definitions import (
    missing_end_dates,
    other_hash_size,
    satellite_definition,
)
from vaultflow.core.compile.vault.feed_checks import check_implied_keys, check_orphans, check_types
from vaultflow.core.compile.vault.feed_rows import FEED, FeedRows
from vaultflow.core.compile.vault.hash_keys import HashKeyCompiler
from vaultflow.core.compile.vault.known_keys import (
    KNOWN,
    SIZE,
    KnownKeys,
    feed_size,
    known_keys,
    size_probe,
)
from vaultflow.core.compile.vault.layouts import cycle_columns, text_column, timestamp_column
from vaultflow.core.compile.vault.orphans import (
    NOTICES,
    Orphans,
    Parent,
    hub_hashes,
    orphan_layouts,
    with_link_hash,
)
from vaultflow.core.compile.vault.satellite.checks import check_satellite
from vaultflow.core.compile.vault.satellite.history import AT, DRIVING, HASH, History
from vaultflow.core.compile.vault.satellite.status import status_steps
from vaultflow.core.model.base import Finding, error
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.vault.model import KeyFields
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Hub, Link, Ownership, Satellite, StatusTracking
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Column, Layout, Table, Validity
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table

_MAYBE_CHANGED, _BATCH, _DUPLICATED = "_vf_suspects", "_vf_batch", "_vf_crowded"
_SHARED_UNKNOWN = (
    "If their keys differ, the hub lacks them, and the policy `sentinel` gives all of them the "
    "unknown record. Then give the satellite `orphan_policy: infer` or `quarantine`."
)


class SatelliteCompiler(HashKeyCompiler[Satellite]):
    wording = HashKeyCompiler.wording._replace(
        repeated="keys have several rows under one load date",
        repeated_remedy=(
            "Either may be read as the version of that date. Delete all but one of each."
        ),
        validity_remedy=(
            "Set each row's {end} to the next row's {start}, and the last one's to NULL."
        ),
    )

    @property
    def stores_record_source(self) -> bool:
        return self.table.stores_record_source

    def own_fields(self, feed: Feed) -> Iterable[str | None]:
        copied = filter(None, (self.table.driving_key, *self.table.attributes))
        return [*super().own_fields(feed), *(own.source for own in copied), feed.order_by]

    def check_structure(self) -> Iterator[Finding]:
        own = self.table
        self.model.parent(own)
        if own.ownership is Ownership.EXTERNAL and not own.attributes:
            yield error(own.at, f"external {own} lists no attributes", "List its columns.")

    def check_load(self) -> Iterator[Finding]:
        yield from check_satellite(self.model, self.table)
        yield from check_orphans(self.model, self.table)

    def check_feed(self, feed: Feed) -> Iterator[Finding]:
        own = self.table
        yield from super().check_feed(feed)
        yield from check_types(own, feed, own.attributes)
        if isinstance(self.model.parent(own)[0], Hub) and not own.parent_key_fields:
            role = self.model.role(own.parent, own)
            yield from check_implied_keys(own, feed, [role], "parent_key_fields")

    def layout(self) -> Layout:
        own, settings = self.table, self.model.settings
        columns = list(map(self.attribute_column, own.attributes))
        if own.stores_record_source:
            columns.append(self.record_source_column())
        columns.append(self.load_date_column())
        validity = None
        if end := settings.load_end_date_column:
            columns.append(timestamp_column(end))
            grain = tuple(self.model.grain(own))
            validity = Validity(grain, settings.load_date_column, end, datetime.max)
        return self._history_layout(own.table_name, columns, validity=validity)

    def status_layout(self, status: StatusTracking) -> Layout:
        settings = self.model.settings
        columns = [text_column(status.column, settings.record_source_length)]
        if self.stores_record_source:
            source = settings.record_source_column
            columns.append(text_column(source, settings.record_source_length))
        columns.append(timestamp_column(settings.load_date_column))
        layout = self._history_layout(status.table_name, columns, kind="status satellite")
        return replace(layout, uses=())

    def _history_layout(self, name: str, rest: Iterable[Column], **more: Any) -> Layout:
        settings, (parent, owner) = self.model.settings, self.model.parent(self.table)
        grain = [self.hash_column(parent.hash_key, self.hashed_fields)]
        if self.table.driving_key:
            grain.append(self.attribute_column(self.table.driving_key))
        key = [*(column.name for column in grain), settings.load_date_column]
        columns = [*grain, *rest, *cycle_columns(settings)]
        references = (self.parent_key(parent.hash_key, parent, owner),)
        return self.laid_out(name, columns, key, "lookup", references=references, **more)

    def layouts(self) -> Sequence[Layout]:
        status = [self.status_layout(self.table.status)] if self.table.status else []
        policy = self.model.orphan_policy(self.table)
        return [*super().layouts(), *status, *orphan_layouts(self.model, policy)]

    def definition(self) -> dict[str, str]:
        return super().definition() | satellite_definition(self.model, self.table, self.context)

    def disagreements(self, stored: Table) -> Iterator[Disagreement]:
        yield from other_hash_size(self.hasher, stored, self.model.grain(self.table)[0])
        if validity := self.layout().validity:
            yield from missing_end_dates(stored, validity)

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
        rows = self.rows
        steps, orphans, found = self._batch()
        rejected = orphans.rejects(_BATCH)
        conflicts = self.table.conflicts or rows.feed.conflicts
        set_aside, duplicated = is_set_aside(conflicts), sql.any_row(_DUPLICATED)
        rejected += losers(rows.carried(), table(_DUPLICATED, FEED), set_aside)
        steps += [
            *self.refuse_future(rows, _BATCH, found),
            *orphans.steps(_BATCH, found),
            Prepare(_DUPLICATED, self._duplicated(orphans.loadable()), when=found),
        ]
        if conflicts == "fail":
            tied = select(rows.carried(), table(_DUPLICATED, FEED), where=is_tied())
            guard = refuse_undecided(tied, rows.feed.name, duplicated)
            if orphans.policy is OrphanPolicy.SENTINEL:
                guard = replace(guard, remedy=f"{guard.remedy}\n  {_SHARED_UNKNOWN}")
            steps.append(guard)
        winners = self._winners(orphans.loadable(), set_aside)
        steps += [
            *keep_rejects(self.context, self.table, rejected, rows.columns, when=found),
            *self.history.add_changes(rows, winners, found),
        ]
        if self.table.status:
            keys, every_row = self._graded(None, apply_policy=False)
            target = self.context.table(self.status_layout(self.table.status))
            steps += status_steps(self, target, rows, keys, every_row.has_parent())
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
        maybe_changed, _ = self._graded(sql.not_exists(*self._as_stored(known, fetched=False)))
        # An unchanged row still competes with the other rows of its key.
        unchanged, _ = self._graded(sql.exists(*self._as_stored(known, fetched=True)))
        of_changed_key = sql.is_in(col(HASH), select([col(HASH)], table(_MAYBE_CHANGED)))
        same_key = select([sql.STAR], sub(unchanged, FEED), where=of_changed_key)
        found = sql.any_row(_MAYBE_CHANGED)
        steps = [
            *size.steps,
            *(whole(size.small) if size.small else ()),
            Prepare(_MAYBE_CHANGED, maybe_changed, when=size.other),
            *history.fetch(self.rows, _MAYBE_CHANGED, found),
            Prepare(
                _BATCH,
                sql.union_all([select([sql.STAR], table(_MAYBE_CHANGED)), same_key]),
                when=found,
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

    def _duplicated(self, loadable: Expr) -> Query:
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
        alone = sql.not_exists(table(_DUPLICATED, "c"), eq(col(HASH, "c"), col(HASH, FEED)))
        return sub(
            sql.union_all(
                [
                    select(columns, table(_BATCH, FEED), where=all_of(loadable, alone)),
                    select(columns, table(_DUPLICATED, FEED), where=wins(set_aside)),
                ]
            ),
            FEED,
        )
