"""Satellites. A load dates each feed row, and keeps those that differ from their predecessor."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from vaultflow.core.compile.definitions import Disagreement
from vaultflow.core.compile.vault.definitions import (
    missing_end_dates,
    other_hash_size,
    satellite_definition,
)
from vaultflow.core.compile.vault.feed_checks import check_implied_keys, check_orphans, check_types
from vaultflow.core.compile.vault.hash_keys import HashKeyCompiler
from vaultflow.core.compile.vault.known_keys import size_probe
from vaultflow.core.compile.vault.layouts import cycle_columns, text_column, timestamp_column
from vaultflow.core.compile.vault.orphans import NOTICES, orphan_layouts
from vaultflow.core.compile.vault.satellite.batch import Batch
from vaultflow.core.compile.vault.satellite.checks import check_satellite
from vaultflow.core.compile.vault.satellite.history import History, depth_probe
from vaultflow.core.compile.vault.satellite.status import StatusHistory
from vaultflow.core.model.base import Finding, error
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.types import TEXT
from vaultflow.core.model.vault.settings import OrphanPolicy
from vaultflow.core.model.vault.tables import Hub, Link, Ownership, Satellite, StatusTracking
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.pipeline import Pipeline
from vaultflow.core.sql.tables import Column, Layout, Relation, Table, Validity
from vaultflow.core.sql.trees import Query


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

    def probes(self) -> Mapping[str, Query]:
        parent, owner = self.model.parent(self.table)
        if self.target.is_empty:
            return {}
        return size_probe(self.context, owner, parent) | depth_probe(self)

    def as_of(self) -> datetime | None:
        """Each undated delivery adds a row for each of its keys to the status table."""
        is_undated = not all(use.feed.timestamp for use in self.feeds())
        return self.context.load_date if self.table.status and is_undated else None

    @cached_property
    def _batch(self) -> Batch:
        (rows,) = self.feed_rows()
        return Batch(self, rows, History(self, rows, self.target))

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
        """A status table has to see every key."""
        if self.table.status or self._may_merge_keys:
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
        batch, rows = self._batch, self._batch.rows
        steps = batch.steps()
        if status := self.table.status:
            stored = self.context.table(self.status_layout(status))
            hashed, orphans = batch.hashed(None, apply_policy=False)
            steps += StatusHistory(self, rows, stored, status).steps(hashed, orphans.has_parent())
        also_writes = batch.orphans.also_writes()
        return self.finish("sat", steps, also_writes=also_writes, notices=NOTICES, priority=2)
