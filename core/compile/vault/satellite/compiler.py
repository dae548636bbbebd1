"""Satellites. A load dates each feed row, and keeps those that differ from their predecessor."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from vaultflow.core.compile.confirmations import confirmations_layout, history_confirmations
from vaultflow.core.compile.convert import convert
from vaultflow.core.compile.definitions import Disagreement
from vaultflow.core.compile.rejected_rows import rejects_rows
from vaultflow.core.compile.vault.definitions import (
    missing_end_dates,
    other_hash_size,
    satellite_definition,
)
from vaultflow.core.compile.vault.feed_checks import check_implied_keys, check_orphans, check_types
from vaultflow.core.compile.vault.feed_rows import HASH, FeedRows
from vaultflow.core.compile.vault.hash_keys import HashKeyCompiler
from vaultflow.core.compile.vault.known_keys import size_probe
from vaultflow.core.compile.vault.layouts import cycle_columns, text_column, timestamp_column
from vaultflow.core.compile.vault.orphans import NOTICES, orphan_layouts
from vaultflow.core.compile.vault.satellite.batch import Batch
from vaultflow.core.compile.vault.satellite.checks import check_satellite
from vaultflow.core.compile.vault.satellite.dated_history import DatedHistory
from vaultflow.core.compile.vault.satellite.grains import DATE, DRIVING, Grains
from vaultflow.core.compile.vault.satellite.history import History, depth_probe
from vaultflow.core.compile.vault.satellite.silences import Silences
from vaultflow.core.compile.vault.satellite.snapshots import PRESENT, Snapshots
from vaultflow.core.compile.vault.special import is_real
from vaultflow.core.model.base import Finding, error
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.types import TEXT
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Hub, Link, Ownership, Satellite, StatusTracking
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.pipeline import FEED, Pipeline, Step
from vaultflow.core.sql.tables import Column, Layout, Relation, Table, Validity
from vaultflow.core.sql.trees import Expr, Query

_STATUSES = "statuses"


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
        yield from super().check_feed(feed)
        yield from self.check_values(feed)

    def check_values(self, feed: Feed) -> Iterator[Finding]:
        own = self.table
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
        return self.history_layout(own.table_name, columns, validity=validity)

    def status_layout(self, status: StatusTracking) -> Layout:
        settings = self.model.settings
        columns = [text_column(status.column, settings.record_source_length)]
        if self.stores_record_source:
            source = settings.record_source_column
            columns.append(text_column(source, settings.record_source_length))
        columns.append(timestamp_column(settings.load_date_column))
        layout = self.history_layout(status.table_name, columns, kind="status satellite")
        return replace(layout, uses=())

    def history_layout(self, name: str, rest: Iterable[Column], **more: Any) -> Layout:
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
        policy, is_dated = self.model.orphan_policy(self.table), self._is_dated
        seen = [self.confirmations_layout(own) for own in (self.layout(), *status) if is_dated]
        seen += filter(None, [self._silences_layout()])
        return [*super().layouts(), *status, *seen, *orphan_layouts(self.model, policy)]

    def silence_columns(self) -> tuple[Layout, Sequence[Column]] | None:
        """Its table that snapshots write, and the columns that name a rejected row's subject."""
        if not self.table.status:
            return None
        layout = self.status_layout(self.table.status)
        return layout, layout.columns[: len(self.model.grain(self.table))]

    def _silences_layout(self) -> Layout | None:
        """The keys that each dated snapshot had only in rejected rows."""
        dated = (feed for feed in self.all_feeds if feed.timestamp and feed.full_snapshot)
        if not (any(map(rejects_rows, dated)) and (found := self.silence_columns())):
            return None
        (own, subject), date = found, self.load_date_column()
        named = replace(own, name=f"{own.name}_rejected")
        return confirmations_layout(self.context, named, [*subject, date], [date.name])

    @property
    def remembered_silences(self) -> Table | None:
        layout = self._silences_layout()
        return self.context.table(layout) if layout else None

    @property
    def _is_dated(self) -> bool:
        return any(feed.timestamp for feed in self.all_feeds)

    def confirmations_layout(self, own: Layout) -> Layout:
        """Of its own table, or of its status table."""
        satellite, settings = self.table, self.model.settings
        left_out = [attribute.name for attribute in satellite.attributes if attribute.tracked]
        if own.kind and satellite.status:
            left_out = [satellite.status.column]
        left_out += [
            settings.load_end_date_column or "",
            *(c.name for c in cycle_columns(settings)),
        ]
        return history_confirmations(self.context, own, left_out)

    def confirmations(self, own: Layout) -> Table | None:
        return self.context.table(self.confirmations_layout(own)) if self._is_dated else None

    def definition(self) -> dict[str, str]:
        return super().definition() | satellite_definition(self.model, self.table, self.context)

    def disagreements(self, stored: Table) -> Iterator[Disagreement]:
        yield from other_hash_size(self.hasher, stored, self.model.grain(self.table)[0])
        if validity := self.layout().validity:
            yield from missing_end_dates(stored, validity)

    def probes(self) -> Mapping[str, Query]:
        parent, owner = self.model.parent(self.table)
        if self.target.is_empty:
            return {}
        return size_probe(self.context, owner, parent) | depth_probe(self)

    def as_of(self) -> datetime | None:
        """Each undated snapshot may add a row for each of its keys to the status table."""
        repeats = self.model.repeats_statuses(self.table)
        return self.context.load_date if repeats and not self._is_dated else None

    @cached_property
    def rejected_rows(self) -> FeedRows | None:
        (rows,) = self.feed_rows()
        types = rows.key_types(self.key_fields(rows.feed))
        if driving := self.table.driving_key:
            types[driving.source] = self.target[driving.name].type
        return rows.rejected(types)

    @cached_property
    def _rows(self) -> FeedRows:
        (rows,) = self.feed_rows()
        if not self.rejected_rows:
            return rows
        key = rows.identity(self.key_fields(rows.feed))
        if driving := self.table.driving_key:
            sql_type = self.target[driving.name].type
            value = self.dialect.exact(rows.value(driving.source, sql_type), sql_type)
            key.append((value, sql_type))
        return rows.unless_outdated(self.rejected_rows, key)

    @cached_property
    def _batch(self) -> Batch:
        rows, own, target = self._rows, self.table, self.target
        columns = {attribute: target[attribute.name] for attribute in own.attributes}
        values = {c.name: rows.value(a.source, c.type) for a, c in columns.items()}
        tracked = [column for attribute, column in columns.items() if attribute.tracked]
        end = self.model.settings.load_end_date_column
        source, end_date = self.model.record_source_column(own), target.find(end or "")
        history = self._history(rows, self.layout(), values, tracked, source, end_date=end_date)
        if not (own.status and rows.feed.operation):
            return Batch(self, rows, history)
        return Batch(self, rows, history, self._statuses(rows, own.status))

    def _statuses(self, rows: FeedRows, status: StatusTracking) -> History:
        layout = self.status_layout(status)
        column = self.context.table(layout)[status.column]
        word = sql.case((rows.is_delete(), status.deleted), otherwise=status.active)
        values = {column.name: convert(self.dialect, word, TEXT, column.type, "the status")}
        source = self.model.settings.record_source_column
        return self._history(
            rows, layout, values, [column], source, counter=_STATUSES, scratch="_vf_status"
        )

    def _history(
        self,
        rows: FeedRows,
        layout: Layout,
        values: dict[str, Expr],
        tracked: Sequence[Column],
        source_column: str,
        **more: Any,
    ) -> History:
        stored = self.context.table(layout)
        if self.stores_record_source:
            source = stored[source_column]
            values = values | {source.name: rows.record_source(source)}
        if seen := self.confirmations(layout):
            return DatedHistory(self, rows, stored, values, tracked, confirmations=seen, **more)
        return History(self, rows, stored, values, tracked, **more)

    def looks_up(self) -> frozenset[Relation] | None:
        return None if self._may_merge_keys else self._batch.orphans.looked_up_tables()

    @property
    def _may_merge_keys(self) -> bool:
        """Whether a policy may file different keys under the unknown record."""
        parent, owner = self.model.parent(self.table)
        policy = self.model.orphan_policy(self.table)
        redirecting = (OrphanPolicy.INFER, OrphanPolicy.SENTINEL)
        if isinstance(parent, Link):
            return policy in redirecting or owner.orphan_policy(parent) in redirecting
        is_whole = len(self.hashed_fields(self._batch.rows.feed)) == 1  # No part of it can be NULL.
        return policy is OrphanPolicy.SENTINEL or (policy in redirecting and not is_whole)

    def delta_rules(self) -> Sequence[DeltaRule]:
        """A status table has to see every key, and no digest tells of a rejected row."""
        if self.table.status or self._may_merge_keys or self._rows.held_back:
            return ()
        rows, groups = self._batch.rows, self.key_fields(self._batch.rows.feed)
        key = [(self.hasher.hash_input(rows.parts(group)), TEXT) for group in groups]
        if driving := self.table.driving_key:
            sql_type = self.target[driving.name].type
            key.append((rows.value(driving.source, sql_type), sql_type))
        rule = replace(self.delta_rule(rows), key=tuple(key))
        if rows.feed.timestamp:  # Only its load can tell whether two rows of a key conflict.
            rule = replace(rule, allows_several=True, foresees_rejects=False)
        return [rule]

    def pipeline(self) -> Pipeline | None:
        if not self.feeds():
            return None
        batch, status = self._batch, self.table.status
        steps = [*self.keep_held_back(batch.rows), *batch.steps()]
        if status and not batch.statuses and not self.context.is_replay:
            steps += self._snapshot_steps(status)
        more: dict[str, Any] = {"also_writes": batch.orphans.also_writes()}
        if status and not self.model.repeats_statuses(self.table):
            more["shares_key_with"] = (self.context.table(self.status_layout(status)).relation,)
        return self.finish("sat", steps, notices=NOTICES, priority=2, **more)

    def _snapshot_steps(self, status: StatusTracking) -> list[Step]:
        layout = self.status_layout(status)
        stored = self.context.table(layout)
        snapshots = Snapshots(
            self,
            self._batch.rows,
            stored,
            column=stored[status.column],
            active=status.active,
            deleted=status.deleted,
            counter=_STATUSES,
            confirmations=self.confirmations(layout),
            repeats=status.rows == "all",
            silences=self._silences(Grains(self, self._rows, stored)),
            held=self._held_grains() if stored.is_empty else None,
        )
        hashed, orphans = self._batch.hashed(None, apply_policy=False)
        feed_rows = sql.stage("feed_rows", self.dialect.fence(hashed), FEED)
        return snapshots.steps(feed_rows, orphans.has_parent())

    def _held_grains(self) -> Query | None:
        """Without them, a key that left before its status table came would never be deleted."""
        if self.target.is_empty or self._rows.has_dates:
            return None
        grains = Grains(self, self._rows, self.target)
        key, (parent, owner) = grains.stored_key(), self.model.parent(self.table)
        is_earlier = sql.op(key[DATE], "<", self._rows.load_date())
        is_own = sql.differs(is_real(self.hasher, owner, parent, key[HASH]), False)
        return grains.newest_dates(sql.all_of(is_earlier, is_own))

    def _silences(self, statuses: Grains) -> Silences | None:
        if not self.rejected_rows:
            return None
        hashed, _ = replace(self._batch, rows=self.rejected_rows).hashed(None, apply_policy=False)
        key, rows = sql.cols([*statuses.grain_names, DATE], "r"), sql.stage("hashed", hashed, "r")
        rejected = sql.select(key, rows, where=sql.not_null(key[HASH]))
        if DRIVING in key:  # A row without its driving key may be any of its parent's.
            stored = {name: statuses.stored_key()[name] for name in statuses.grain_names}
            known = sql.union_all(
                [
                    sql.select(stored, sql.table(statuses.stored.relation)),
                    sql.select(sql.cols(stored), sql.table(PRESENT)),
                ]
            )
            of_parent = sql.join(
                sql.stage("grains", known, "g"), sql.eq(sql.col(HASH, "g"), key[HASH])
            )
            any_key = key | sql.cols([DRIVING], "g")
            others = sql.select(any_key, rows, of_parent, where=sql.is_null(key[DRIVING]))
            rejected = sql.union_all([rejected, others])
        memory = self.remembered_silences
        return Silences(statuses, statuses.grain_columns, rejected, PRESENT, memory)
