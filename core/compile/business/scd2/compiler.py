"""SCD2 tables: one timeline from many satellites, built whole, in partitions or by changed key."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from vaultflow.core.compile.business.base import BusinessCompiler, InputRows, Need
from vaultflow.core.compile.business.calculations.columns import Calculations
from vaultflow.core.compile.business.calculations.stored_tests import run_tests
from vaultflow.core.compile.business.changes import (
    NEW,
    STALE,
    Markers,
    Watched,
    marker_probe,
    replace_if_different,
    rewrite,
)
from vaultflow.core.compile.business.key_ranges import (
    KeyFilter,
    in_key_ranges,
    is_large,
    size_probe,
)
from vaultflow.core.compile.business.scd2.checks import check_scd2
from vaultflow.core.compile.business.scd2.events import (
    DRIVE,
    IDENTITY,
    KEY,
    SOURCE,
    Events,
    input_need,
    working_type,
)
from vaultflow.core.compile.business.scd2.origins import trace_timeline
from vaultflow.core.compile.business.scd2.ties import TimelineTies
from vaultflow.core.compile.business.scd2.versions import (
    FROM,
    LAST,
    TO,
    TimelineVersions,
    events_table,
    target_name,
)
from vaultflow.core.compile.own_tables import keep_rejects, rejects_layout, state_layout
from vaultflow.core.engines.duck.memory import Evaluate
from vaultflow.core.model.base import Finding
from vaultflow.core.model.business.tables import Scd2
from vaultflow.core.model.business.timeline import Timeline
from vaultflow.core.model.types import INTEGER, TEXT, Family
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import READ, TARGET, Partition, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Column, Layout, Validity, declared_column, index
from vaultflow.core.sql.trees import Expr, Query, col, eq, select, sub, table

_KEYS = "_vf_keys"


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
        return inputs + ([self._hub] if self._hub else [])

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
        return self.laid_out(
            columns,
            (*grain, start),
            {timeline.hash_key: parent} if parent else {},
            validity=Validity(grain, start, timeline.valid_to, self.model.settings.open_end),
            uses=uses,
            indexes=(index(name, "hk", [timeline.hash_key]),) if self._by_key else (),
        )

    def layouts(self) -> Sequence[Layout]:
        home = self.context.home_schema
        rejects = [rejects_layout(home)] if self.timeline.unmapped == "quarantine" else []
        return (self.layout(), state_layout(home), *rejects)

    def probes(self) -> Mapping[str, Query]:
        return marker_probe(self) | size_probe(self) if self.table.partitions == 1 else {}

    def pipeline(self) -> Pipeline:
        steps, tallies = self._unmapped()
        if self.table.partitions > 1:
            partitions = tuple(map(self._partition, range(self.table.partitions)))
            steps += [*self._ties.find(), *self._ties.guards()]
            steps += replace_if_different(
                self, sql.union_all(map(self._partition_rows, partitions))
            )
            counts = sql.union_all(
                select({"n": sql.count()}, e.rows.source("l")) for e in self._events
            )
            tallies[READ] = select([sql.fn("SUM", col("n"))], sub(counts, "c"))
            return self.build(steps, partitions=partitions, tallies=tallies)
        recipe = [*(step.query for step in self._prepare_events(None)), self._rows]
        recipe += [guard.query for guard in self._ties.guards()]
        markers = Markers(self, self._watched, recipe)
        whole = not self._by_key or self.target.is_empty
        steps += markers.take(whole=whole)
        steps += self._rebuild(markers) if whole else self._refresh(markers)
        return self.build(steps, tallies={**tallies, READ: markers.rows_read})

    # The rows

    @cached_property
    def _map(self) -> InputRows | None:
        if not (identity := self.timeline.identity_map):
            return None
        return InputRows(
            self.dialect,
            str(identity),
            self.context.table(self.compiler_of(self.model, identity).layout()),
        )

    @cached_property
    def _events(self) -> list[Events]:
        return [
            Events(
                self.timeline, n, self.rows(input_need(self.timeline, n)), self.key_type, self._map
            )
            for n in range(len(self.timeline.inputs))
        ]

    @cached_property
    def _ties(self) -> TimelineTies:
        return TimelineTies(self.table, self._events)

    def _prepare_events(self, keys: KeyFilter | None, when: Query | None = None) -> list[Prepare]:
        return [Prepare(events_table(e.position), e.query(keys), when=when) for e in self._events]

    @cached_property
    def _rows(self) -> Query:
        """The table's rows, for the keys whose events `_prepare_events` has prepared."""
        timeline = self.timeline
        hub_keys, joins = self._business_keys()
        values = [
            col(KEY, "v"),
            *hub_keys,
            *([col(DRIVE, "v")] if timeline.driving_key else []),
            *(col(target_name(n), "v") for n in range(len(timeline.targets))),
            sql.fn("LEFT", col(SOURCE, "v"), self.model.vault_settings.record_source_length),
            *(col(name, "v") for name in (LAST, FROM, TO)),
            *(col(name, "v") for name in IDENTITY if timeline.identity_map),
        ]
        versions = sub(TimelineVersions(timeline, self._events, self.dialect).query(), "v")
        named = dict(zip(self.calculations.inputs, values, strict=True))
        calculated, typed = self.calculations.over(select(named, versions, *joins))
        stored = {column.name: typed[column.name.lower()] for column in self.content}
        return select(self.fitted(stored), calculated)

    def _business_keys(self) -> tuple[list[Expr], list[sql.Join]]:
        if not (need := self._hub):
            return [], []
        hub, keys = self.rows(need), self.timeline.business_keys
        source = hub.source("h")
        if need.owner and not need.owner.owns(need.table):  # Its keys may not be unique.
            key, *rest = (self.dialect.exact(*hub.typed(name, "h")) for name in need.columns)
            numbered = sub(
                sql.extended(source, "h", {"_vf_place": sql.row_number([key], rest)}), "h"
            )
            source = sub(select([sql.STAR], numbered, where=eq(col("_vf_place"), 1)), "h")
        raw = col(IDENTITY[0] if self._map else KEY, "v")
        on = eq(hub.value(need.columns[0], self.key_type, "h"), raw)
        values = [hub.value(key.name, working_type(self.dialect, key.type), "h") for key in keys]
        return values, [sql.join(source, on, side="LEFT")]

    def _unmapped(self) -> tuple[list[Step], dict[str, Query]]:
        policy = self.timeline.unmapped
        if policy == "self" or not self._map:
            return [], {}
        rows = {
            e.position: e.unmapped_rows(input_need(self.timeline, e.position).columns)
            for e in self._events
        }
        if policy == "quarantine":
            steps: list[Step] = []
            for number, events in enumerate(self._events, 1):
                rejected = {f"no identity (input {number})": rows[events.position]}
                columns, scratch = events.rows.table.columns, f"_vf_rejected_{number}"
                steps += keep_rejects(self.context, self.table, rejected, columns, scratch)
            return steps, {}
        ones = sql.union_all(select({"n": 1}, sub(query, "u")) for query in rows.values())
        return [], {"unmapped": sql.row_count(sub(ones, "u"))}

    # Whole and by key

    @cached_property
    def _watched(self) -> list[Watched]:
        watched = [
            Watched(e.rows, (*need.columns, *filter(None, [e.source_column])), e.input_.load_date)
            for e, need in zip(self._events, self.needs(), strict=False)
        ]
        if hub := self._hub:
            watched.append(Watched(self.rows(hub), hub.columns, hub.columns[1], is_counted=False))
        if mapped := self._map:
            used = (
                "hk_raw",
                "hk_durable",
                "hk_master",
                "preferred_bk",
                "valid_from",
                "valid_to",
                "rule_version",
            )
            watched.append(Watched(mapped, used, is_counted=False))
        return watched

    def _rebuild(self, markers: Markers) -> list[Step]:
        changed = select(
            [sql.lit(1)], where=sql.any_of(sql.exists(table(STALE)), markers.any_fresh)
        )
        steps: list[Step] = [*self._ties.find(when=changed), *self._ties.guards()]
        # Without markers, as after an upgrade, only a comparison tells that the rows still hold.
        compare = not markers.usable and not self.target.is_empty
        rows = select([sql.STAR], table(NEW))
        if is_large(self):
            steps.append(in_key_ranges(self, NEW, self._key_range, changed))
        elif compare:
            steps += [*self._prepare_events(None), Prepare(NEW, self._rows)]
        else:
            steps += self._prepare_events(None, changed)
            rows = self._rows
        steps += replace_if_different(self, rows) if compare else self.replace(rows, changed)
        return [*steps, *markers.save_replaced(changed)]

    def _key_range(self, keys: KeyFilter) -> Query:
        return sql.with_(
            {input_.name: input_.query for input_ in self._prepare_events(keys)}, self._rows
        )

    def _refresh(self, markers: Markers) -> list[Step]:
        """Compare the keys that have fresh rows, or if the markers do not hold, all keys."""
        key = col(self.target[self.timeline.hash_key].name, TARGET)
        stale, holding = sql.any_row(STALE), sql.no_row(STALE)

        def touched(value: Expr) -> Expr:
            return sql.is_in(value, select([col(KEY)], table(_KEYS)))

        if not markers.usable:
            return [
                *self._ties.find(),
                *self._ties.guards(),
                *self._prepare_events(None),
                Prepare(NEW, self._rows),
                *rewrite(self, self.timeline.grain, (None, [None])),
                *markers.save_rewritten(),
            ]
        few = [
            # Only a table may have the index that a join row by row needs.
            replace(step, lookups=events.rows.query is None)
            for step, events in zip(
                self._prepare_events(touched, holding), self._events, strict=True
            )
        ]
        return [
            Prepare(_KEYS, self._fresh_keys(markers), when=holding),
            *self._ties.find(when=stale),
            *self._ties.find(touched, holding),
            *self._ties.guards(),
            *self._prepare_events(None, stale),
            *few,
            Prepare(NEW, self._rows),
            *rewrite(self, self.timeline.grain, (stale, [None]), (holding, [touched(key)])),
            *markers.save_rewritten(),
        ]

    def _fresh_keys(self, markers: Markers) -> Query:
        keys = [events.present(events.raw_key) for events in self._events]
        if hub := self._hub:
            keys.append(self.rows(hub).value(hub.columns[0], self.key_type, "l"))
        fresh = sql.union_all(
            select({KEY: key}, watched.rows.source("l"), where=markers.is_fresh(watched, "l"))
            for key, watched in zip(keys, self._watched, strict=False)
        )
        if mapped := self._map:
            raw, durable = (mapped.value(n, self.key_type, "m") for n in ("hk_raw", "hk_durable"))
            owners = select({KEY: durable}, mapped.source("m"), where=sql.is_in(raw, fresh))
            fresh = sql.union_all([fresh, owners])
        return select([col(KEY)], sub(fresh, "k"), distinct=True)

    # Partitions

    def _partition(self, number: int) -> Partition:
        def within(key: Expr) -> Expr:
            return eq(
                sql.op(sql.coalesce(self._first_byte(key), 0), "%", self.table.partitions), number
            )

        # Bytes travel through a file as hex.
        values = {
            column.name: self.dialect.to_hex(col(column.name)) if as_hex else col(column.name)
            for column, as_hex in self._travelling
        }
        return Partition(
            self.context.work_table(f"{self.table.name}_part_{number + 1}"),
            tuple(Column(c.name, TEXT) if as_hex else c for c, as_hex in self._travelling),
            select(values, sub(self._rows, "r")),
            through_file=self.model.settings.staging_files,
            steps=tuple(self._prepare_events(within)),
        )

    @cached_property
    def _travelling(self) -> list[tuple[Column, bool]]:
        files = self.model.settings.staging_files
        return [(column, files and column.type.family is Family.BINARY) for column in self.content]

    def _partition_rows(self, partition: Partition) -> Query:
        values = {
            column.name: self.dialect.from_hex(col(column.name)) if as_hex else col(column.name)
            for column, as_hex in self._travelling
        }
        return select(values, table(partition.work_table))

    def _first_byte(self, key: Expr) -> Expr:
        """Right in its last four bits, which are all that 16 partitions need."""
        encoding = self.model.vault_settings.hashing.encoding
        if encoding == "dashed":
            number = self.dialect.cast(sql.fn("SPLIT_PART", key, "-", 1), INTEGER)
            return sql.case((self.dialect.matches(key, "^[0-9]{1,3}-"), number))
        digits = self.dialect.to_hex(key) if encoding == "binary" else key
        return sql.fn("STRPOS", "123456789abcdef0123456789ABCDEF", sql.fn("SUBSTR", digits, 2, 1))
