"""SCD2 tables: one timeline from many satellites, built whole, in partitions or by changed key."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from vaultflow.core.compile.business import changes, key_ranges
from vaultflow.core.compile.business.base import BusinessCompiler, InputRows, Need, working_type
from vaultflow.core.compile.business.calculations.columns import Calculations
from vaultflow.core.compile.business.calculations.stored_tests import run_tests
from vaultflow.core.compile.business.changes import NEW, Comparison
from vaultflow.core.compile.business.checksums import ChecksumMarkers
from vaultflow.core.compile.business.key_ranges import KeyFilter
from vaultflow.core.compile.business.markers import (
    CHANGED_KEYS,
    STALE,
    LedgerMarkers,
    Markers,
    WatchedInput,
    rows_in_all,
)
from vaultflow.core.compile.business.scd2.checks import check_scd2
from vaultflow.core.compile.business.scd2.deletions import (
    DELETED_KEYS,
    DELETIONS,
    IS_GONE,
    Deletions,
)
from vaultflow.core.compile.business.scd2.events import IDENTITY, SOURCE, Events, input_need
from vaultflow.core.compile.business.scd2.origins import trace_timeline
from vaultflow.core.compile.business.scd2.ties import find_ties, refuse_conflicts
from vaultflow.core.compile.business.scd2.versions import FROM, TO, TimelineVersions
from vaultflow.core.compile.business.statuses import Statuses, status_need
from vaultflow.core.compile.own_tables import Rejects, keep_rejects, no_identity, rejects_layout
from vaultflow.core.engines.duck.memory import Evaluate
from vaultflow.core.engines.functions import DRIVE, KEY, LAST
from vaultflow.core.model.base import Finding
from vaultflow.core.model.business.tables import Scd2
from vaultflow.core.model.business.timeline import Timeline
from vaultflow.core.model.types import TEXT, TIMESTAMP, Family
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import READ, TARGET, Partition, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import ChangeKey, Column, Layout, Validity, declared_column, index
from vaultflow.core.sql.trees import Expr, Query, col, eq, select, stage, table

_WORK_OUT = "Merge the events into versions"


class Scd2Compiler(BusinessCompiler[Scd2]):
    prefix, priority = "bv-scd2", 1

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.model, self.table)

    @cached_property
    def calculations(self) -> Calculations:
        return Calculations(self.timeline, self.dialect)

    def check_model(self) -> Iterator[Finding]:
        return check_scd2(self.timeline)

    def run_tests(self, evaluate: Evaluate) -> Iterator[Finding]:
        return run_tests(self.table, self.calculations, evaluate)

    def needs(self) -> Sequence[Need]:
        inputs = [input_need(self.timeline, n) for n in range(len(self.timeline.inputs))]
        return [*inputs, *filter(None, (self._hub, *map(status_need, self.timeline.inputs)))]

    @cached_property
    def _hub(self) -> Need | None:
        if not (self.timeline.business_keys and self.timeline.parent):
            return None
        hub, owner = self.timeline.parent
        keys = (key.name for key in self.timeline.business_keys)
        return Need(hub, owner, (hub.hash_key, owner.settings.load_date_column, *keys))

    @property
    def _by_key(self) -> bool:
        """Without its hash key, a table's rows cannot be traced to the keys that changed."""
        return self.table.incremental and self.table.stores_hash_key

    def layout(self) -> Layout:
        return self._layout

    @cached_property
    def _layout(self) -> Layout:
        timeline, name = self.timeline, self.table.table_name
        origins, uses = trace_timeline(timeline, self.input_of)
        columns = [
            self.key_column(name) if declared is None else declared_column(name, declared)
            for name, declared, stored in timeline.columns
            if stored
        ]
        columns = [
            c.made_from(origins[c.name.lower()]) for c in (*columns, *self.calculations.columns)
        ]
        if not self.table.stores_hash_key:
            return self.laid_out(columns, (), {}, uses=uses)
        grain, start = tuple(timeline.grain), timeline.valid_from
        parent = None if timeline.identity_map else timeline.parent
        has_gaps = self.table.deletes == "close" and any(own.status for own in timeline.inputs)
        open_end = self.model.settings.open_end
        return self.laid_out(
            columns,
            (*grain, start),
            {timeline.hash_key: parent} if parent else {},
            validity=Validity(grain, start, timeline.valid_to, open_end, has_gaps),
            uses=uses,
            indexes=(index(name, "hk", [timeline.hash_key]),) if self._by_key else (),
        )

    def layouts(self) -> Sequence[Layout]:
        home = self.context.home_schema
        rejects = [rejects_layout(home)] if self.timeline.unmapped == "quarantine" else []
        return (self.layout(), *rejects)

    def probes(self) -> Mapping[str, Query]:
        return {} if self.table.partitions > 1 else key_ranges.size_probe(self)

    def change_key(self) -> ChangeKey | None:
        return ChangeKey((self.timeline.hash_key,), is_hash=True) if self._by_key else None

    def pipeline(self) -> Pipeline:
        steps, tallies = self._unmapped()
        if self.table.partitions > 1:
            ranges = key_ranges.key_ranges(self, self.table.partitions, any_case=True)
            partitions = tuple(self._partition(n, keys) for n, keys in enumerate(ranges, 1))
            rows = sql.union_all(map(self._partition_rows, partitions))
            steps += [*self._check_ties(), *changes.replace_if_different(self, rows)]
            read = rows_in_all(events.rows.source("i") for events in self._events)
            return self.build(steps, partitions=partitions, tallies={**tallies, READ: read})
        made_by = [*(step.query for step in self._read_events()), self._rows]
        made_by += [refuse_conflicts(events).query for events in self._checked_for_ties]
        inputs = self._watched()
        asks_ledger = self._by_key and LedgerMarkers.suit(self, inputs)
        markers = (LedgerMarkers if asks_ledger else ChecksumMarkers)(self, inputs, made_by)
        whole = not self._by_key or self.target.is_empty
        steps += markers.take(whole=whole)
        steps += self._rebuild(markers) if whole else self._refresh(markers)
        read = markers.rows_read
        if asks_ledger and not whole:  # Counting the other keys' rows would read them after all.
            read = rows_in_all(table(events.scratch) for events in self._events)
        return self.build(steps, shape=markers.shape, tallies={**tallies, READ: read})

    # The rows

    @cached_property
    def _map(self) -> InputRows | None:
        if not (identity := self.timeline.identity_map):
            return None
        stored = self.context.table(self.compiler_of(self.model, identity).layout())
        return InputRows(self.dialect, str(identity), stored)

    @cached_property
    def _events(self) -> list[Events]:
        timeline = self.timeline
        return [
            Events(timeline, n, self.rows(input_need(timeline, n)), self.key_type, self._map)
            for n in range(len(timeline.inputs))
        ]

    @cached_property
    def _deletions(self) -> Deletions | None:
        by_driving_key = self.timeline.driving_key is not None
        statuses = [
            Statuses(self, input_, position, by_driving_key, self._map)
            for position, input_ in enumerate(self.timeline.inputs)
            if input_.status
        ]
        return Deletions(self._events, statuses) if statuses else None

    @property
    def _checked_for_ties(self) -> list[Events]:
        return self._events if self.table.conflicts == "fail" else []

    def _check_ties(self, when: Query | None = None) -> list[Step]:
        inputs = self._checked_for_ties
        return [*find_ties(inputs, when=when), *map(refuse_conflicts, inputs)]

    def _read_events(
        self, keys: KeyFilter | None = None, when: Query | None = None, *, few: bool = False
    ) -> list[Prepare]:
        steps = [
            Prepare(
                events.scratch,
                events.query(keys),
                title=f"Read {events.input_.table} as events, one for each key and time",
                when=when,
                # Only a table may have the index that a join row by row needs.
                lookups=few and events.rows.query is None,
            )
            for events in self._events
        ]
        if deletions := self._deletions:
            seeks = few and not any(own.watched.rows.query for own in deletions.statuses)
            read, title = (
                partial(Prepare, when=when, lookups=seeks),
                "Find the keys that were deleted",
            )
            steps.append(read(DELETED_KEYS, deletions.deleted_keys(keys), title=title))
            steps.append(read(DELETIONS, deletions.query(), title="Read their statuses as events"))
        return steps

    @cached_property
    def _rows(self) -> Query:
        """The table's rows, for the keys whose events have been read."""
        return self._rows_with(None)

    def _rows_with(self, hub_rows: str | None) -> Query:
        """`hub_rows` is a scratch table that stands in for the hub."""
        timeline = self.timeline
        versions = TimelineVersions(timeline, self._events, self.dialect, self._deletions)
        hub_keys, joins = self._business_keys(hub_rows)
        # In the order of `Timeline.columns`.
        values = [col(KEY, "v"), *hub_keys]
        if timeline.driving_key:
            values.append(col(DRIVE, "v"))
        values += [col(name, "v") for name in versions.targets]
        if self.table.deletes == "flag":
            values.append(col(IS_GONE, "v") if self._deletions else sql.lit(False))
        values += [
            sql.fn("LEFT", col(SOURCE, "v"), self.model.vault_settings.record_source_length),
            *(col(name, "v") for name in (LAST, FROM, TO)),
        ]
        if timeline.identity_map:
            values += [col(name, "v") for name in IDENTITY]
        source, calculations = stage("versions", versions.query(), "v"), self.calculations
        if calculations.columns:
            named = dict(zip(calculations.inputs, values, strict=True))
            source, joins = calculations.over(select(named, source, *joins)), []
            values = [known.value for known in calculations.known.values()]
        typed = {
            name: (value, known.type or TEXT)
            for (name, known), value in zip(calculations.known.items(), values, strict=True)
        }
        stored = {column.name: typed[column.name.lower()] for column in self.content}
        return select(self.fitted(stored), source, *joins)

    def _business_keys(self, hub_rows: str | None) -> tuple[list[Expr], list[sql.Join]]:
        if not (need := self._hub):
            return [], []
        hub, keys = self.rows(need), self.timeline.business_keys
        source = table(hub_rows, "h") if hub_rows else hub.source("h")
        if need.owner and not need.owner.owns(need.table):  # Its keys may not be unique.
            key, *rest = (self.dialect.exact(*hub.typed(name, "h")) for name in need.columns)
            source = stage("hub", sql.first_per(source, [key], rest, name="hub_rows"), "h")
        raw = col(IDENTITY[0] if self._map else KEY, "v")
        on = eq(hub.value(need.columns[0], self.key_type, "h"), raw)
        values = [hub.value(key.name, working_type(self.dialect, key.type), "h") for key in keys]
        return values, [sql.join(source, on, side="LEFT")]

    def _unmapped(self) -> tuple[list[Step], dict[str, Query]]:
        policy = self.timeline.unmapped
        if policy == "self" or not self._map:
            return [], {}
        if policy == "drop":
            rows = (stage("unmapped", events.unmapped_rows(), "u") for events in self._events)
            ones = sql.union_all(select({"n": 1}, unmapped) for unmapped in rows)
            return [], {"unmapped": sql.row_count(stage("all_unmapped", ones, "u"))}
        steps: list[Step] = []
        for number, events in enumerate(self._events, 1):
            rejected = [Rejects(no_identity(number), events.unmapped_rows())]
            columns, scratch = events.rows.table.columns, f"_vf_rejected_{number}"
            steps += keep_rejects(self.context, self.table, rejected, columns, scratch)
        return steps, {}

    # Whole and by key

    def _watched(self) -> list[WatchedInput]:
        watched = []
        for events in self._events:
            columns = (*events.columns_read, *filter(None, [events.source_column]))
            key = events.required_key(events.raw_key)
            loaded = events.rows.value(events.input_.load_date, TIMESTAMP, "i")
            watched.append(WatchedInput(events.rows, columns, events.input_.hash_key, key, loaded))
        if self._deletions:
            watched += [own.watched for own in self._deletions.statuses]
        if self._hub:
            watched.append(WatchedInput.of(self, self._hub, is_counted=False))
        if mapped := self._map:
            used = ("hk_raw", "hk_durable", "hk_master", "preferred_bk", "rule_version")
            key, period = mapped.value("hk_raw", self.key_type, "i"), ("valid_from", "valid_to")
            watched.append(WatchedInput(mapped, (*used, *period), "hk_raw", key, is_counted=False))
        return watched

    def _rebuild(self, markers: Markers) -> list[Step]:
        changed, rows = markers.any_change, self.rows_in(NEW)
        steps = self._check_ties(changed)
        # Without markers, as after an upgrade, only a comparison tells that the rows still hold.
        compare = not markers.usable and not self.target.is_empty
        if key_ranges.is_large(self):
            steps.append(key_ranges.in_parallel(self, NEW, self._key_range, _WORK_OUT, changed))
        elif compare:
            steps += [*self._read_events(), Prepare(NEW, self._rows, title=_WORK_OUT)]
        else:
            steps += self._read_events(when=changed)
            rows = self._rows
        steps += (
            changes.replace_if_different(self, rows) if compare else self.replace(rows, changed)
        )
        return [*steps, markers.save_replaced(changed)]

    def _key_range(self, keys: KeyFilter) -> Query:
        return sql.with_({step.name: step.query for step in self._read_events(keys)}, self._rows)

    def _refresh(self, markers: Markers) -> list[Step]:
        """Compare the keys that have new rows, or if the markers do not hold, all keys."""

        def is_changed(key: Expr) -> Expr:
            return sql.is_in(key, select([col(KEY)], table(CHANGED_KEYS)))

        every_key = Comparison("Compare the versions of all keys with the stored ones")
        steps, comparisons = [*self._check_ties(), *self._read_events()], [every_key]
        work_out = [Prepare(NEW, self._rows, title=_WORK_OUT)]
        if markers.usable:
            stale, holding = sql.any_row(STALE), sql.no_row(STALE)
            steps = [
                markers.find_changed_keys(self._with_durable(markers.keys_of_new_rows), holding),
                *find_ties(self._checked_for_ties, is_changed, holding),
                *self._check_ties(stale),
                *self._read_events(when=stale),
                *self._read_events(is_changed, holding, few=True),
            ]
            if fetch := self._fetch_hub_rows(is_changed, holding):
                few = Prepare(NEW, self._rows_with(fetch.name), title=_WORK_OUT, when=holding)
                work_out = [replace(work_out[0], when=stale), fetch, few]
            changed = is_changed(col(self.target[self.timeline.hash_key].name, TARGET))
            title = "Compare the versions of the changed keys with the stored ones"
            comparisons = [every_key._replace(when=stale), Comparison(title, [changed], holding)]
        return [
            *steps,
            *work_out,
            *changes.rewrite(
                self, self.timeline.grain, *comparisons, start=self.timeline.valid_from
            ),
            markers.save_rewritten(),
        ]

    def _fetch_hub_rows(self, keys: KeyFilter, when: Query) -> Prepare | None:
        """Where an index finds them. Joining the hub itself would read all of it."""
        if not (need := self._hub) or self._map or not self.dialect.seeks:
            return None
        hub = self.rows(need)
        if hub.query or not hub.table.can_seek(hub.table[need.columns[0]].name):
            return None
        names = sql.cols((hub.table[name].name for name in need.columns), "h")
        rows = select(
            names, hub.source("h"), where=keys(hub.value(need.columns[0], self.key_type, "h"))
        )
        title = "Fetch the business keys of the changed keys"
        return Prepare("_vf_hub_rows", rows, title=title, when=when, lookups=True)

    def _with_durable(self, keys: Query) -> Query:
        """Raw keys, and the durable keys that an identity map files their rows under."""
        if not (mapped := self._map):
            return keys
        raw, durable = (mapped.value(n, self.key_type, "m") for n in ("hk_raw", "hk_durable"))
        durables = select({KEY: durable}, mapped.source("m"), where=sql.is_in(raw, keys))
        return sql.union_all([keys, durables])

    # Partitions

    def _partition(self, number: int, keys: KeyFilter) -> Partition:
        return Partition(
            self.context.work_table(f"{self.table.name}_part_{number}"),
            tuple(Column(c.name, TEXT) if self._as_hex(c) else c for c in self.content),
            select(self._recoded(self.dialect.to_hex), stage("table_rows", self._rows, "r")),
            through_file=self.model.settings.staging_files,
            steps=tuple(self._read_events(keys)),
        )

    def _partition_rows(self, partition: Partition) -> Query:
        return select(self._recoded(self.dialect.from_hex), table(partition.work_table))

    def _as_hex(self, column: Column) -> bool:
        """Bytes travel through a file as hex."""
        return self.model.settings.staging_files and column.type.family is Family.BINARY

    def _recoded(self, recode: Callable[[Expr], Expr]) -> dict[str, Expr]:
        return {
            c.name: recode(col(c.name)) if self._as_hex(c) else col(c.name) for c in self.content
        }
