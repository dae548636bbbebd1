"""Point-in-time tables: for each hub key and snapshot, the load date of each input's row then."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cached_property

from vaultflow.core.compile.business import key_ranges, pit_deletions
from vaultflow.core.compile.business.base import BusinessCompiler, Need
from vaultflow.core.compile.business.changes import NEW, Comparison, rewrite
from vaultflow.core.compile.business.checksums import ChecksumMarkers
from vaultflow.core.compile.business.markers import (
    CHANGED_KEYS,
    STALE,
    LedgerMarkers,
    Markers,
    WatchedInput,
)
from vaultflow.core.compile.business.scd2.checks import check_parents
from vaultflow.core.compile.business.statuses import Statuses, status_need
from vaultflow.core.compile.vault.layouts import timestamp_column
from vaultflow.core.engines.functions import AT, FIRST, KEY, LAST, ListFunctions, pointer
from vaultflow.core.model.base import Finding, VaultflowError, error, repeated
from vaultflow.core.model.business.tables import Pit
from vaultflow.core.model.business.timeline import IS_DELETED, pit_inputs, pointer_name
from vaultflow.core.model.types import BOOLEAN, TEXT, TIMESTAMP, DataType, Kind
from vaultflow.core.model.vault.tables import Hub
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import READ, TARGET, Guard, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Layout, Way, columns_of, declared_column
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

MAX_SNAPSHOTS = 20_000
MAX_HORIZON_DAYS = 36_500

_RANGE, _SNAPSHOTS, _DATE_LISTS = "_vf_range", "_vf_snapshots", "_vf_date_lists"
_START, _END = "_vf_start", "_vf_end"
# Marks the snapshots that the last build has made, as far as the markers still vouch for them.
_BUILT = "_vf_is_built"
_PERIODS = {"daily": "day", "weekly": "week", "monthly": "month"}


class PitCompiler(BusinessCompiler[Pit]):
    prefix, priority = "bv-pit", 2
    wording = BusinessCompiler.wording._replace(repeated="keys are repeated in a snapshot")

    def check_model(self) -> Iterator[Finding]:
        model, pit = self.model, self.table
        if not pit.hub:
            raise VaultflowError(f"{pit} has no hub", "Add exactly one.", pit.at)
        if not pit.inputs:
            raise VaultflowError(
                f"{pit} has no input", "Add a satellite or a source query.", pit.at
            )
        hub, _ = model.raw(pit.hub, Hub, pit)
        inputs = pit_inputs(model, pit)
        yield from check_parents(pit, inputs, hub)
        for name in repeated(pointer_name(input_, pit) for input_ in inputs):
            yield error(pit.at, f"{pit} has two pointers named '{name}'", "List each input once.")
        if not pit.pointer_suffix:
            yield error(pit.at, f"{pit} has an empty pointer suffix", "Set one, such as _ldts.")
        if not 0 <= pit.horizon_days <= MAX_HORIZON_DAYS:
            problem = f"{pit} has a horizon of {pit.horizon_days} days"
            yield error(pit.at, problem, f"Give a number from 0 to {MAX_HORIZON_DAYS:,}.")

    def needs(self) -> Sequence[Need]:
        statuses = map(status_need, pit_inputs(self.model, self.table))
        return [*self._keys_and_dates(), *filter(None, statuses)]

    def _keys_and_dates(self) -> list[Need]:
        """The hub first; each with its hash key and its load date."""
        hub, owner = self.model.raw(self.table.hub, Hub, self.table)
        inputs = pit_inputs(self.model, self.table)
        return [
            Need(hub, owner, (hub.hash_key, owner.settings.load_date_column)),
            *(Need(i.table, i.owner, (i.hash_key, i.load_date)) for i in inputs),
        ]

    def layout(self) -> Layout:
        pit = self.table
        hub, owner = self.model.raw(pit.hub, Hub, pit)
        hub_key = columns_of(self.input_of(hub, owner), hub.hash_key)
        columns = [
            self.key_column(hub.hash_key).made_from(hub_key),
            timestamp_column(pit.snapshot_column),
        ]
        uses, statuses = [], []
        for input_ in pit_inputs(self.model, pit):
            source = self.input_of(input_.table, input_.owner)
            # A pointer's name is derived, so one that is too long is shortened and not refused.
            column = timestamp_column(self.context.derived_name(pointer_name(input_, pit)))
            columns.append(column.made_from(columns_of(source, input_.load_date, way=Way.DERIVED)))
            uses += columns_of(source, input_.hash_key)
            if (need := status_need(input_)) and input_.status:
                source = self.input_of(need.table, need.owner)
                statuses += columns_of(source, input_.status.column, way=Way.DERIVED)
        if pit.deletes == "flag":
            flag = declared_column(IS_DELETED, DataType(kind=Kind.BOOLEAN))
            columns.append(flag.made_from(statuses))
        uses += statuses
        key = hub.hash_key, pit.snapshot_column
        return self.laid_out(columns, key, {hub.hash_key: (hub, owner)}, uses=tuple(uses))

    def probes(self) -> Mapping[str, Query]:
        return key_ranges.size_probe(self) if self.target.is_empty else {}

    def as_of(self) -> date:
        """Its last day."""
        pit = self.table
        return pit.end or self.context.now.date() - timedelta(days=pit.horizon_days)

    def pipeline(self) -> Pipeline:
        hub, *inputs = self._inputs
        # A new row after the last built snapshot changes no stored pointer.
        last_built = _snapshot("MAX", col(_BUILT))
        inputs = [replace(i, relevant=sql.op(i.load_date, "<=", last_built)) for i in inputs]
        inputs += [own.watched for own in self._statuses]
        kind = LedgerMarkers if LedgerMarkers.suit(self, [hub, *inputs]) else ChecksumMarkers
        markers = kind(self, [hub, *inputs], [self._snapshots(), self._every_snapshot()])
        snapshots = self._snapshots(self._is_built(markers, col(AT)))
        steps: list[Step] = [
            *markers.take(whole=self.target.is_empty),
            Prepare(_RANGE, self._range(), title="Work out the first and the last day"),
            Prepare(_SNAPSHOTS, snapshots, title="List the snapshots between them"),
            _refuse_many_snapshots(),
        ]
        days = (self.dialect.cast(col(name), TEXT) for name in (_START, _END))
        built_range = sql.scalar(select([sql.fn("CONCAT_WS", "|", *days)], table(_RANGE)))
        if self.target.is_empty:
            steps += [*self._first_build(), markers.save_replaced(range=built_range)]
        else:
            steps += [*self._refresh(markers), markers.save_rewritten(range=built_range)]
        return self.build(steps, shape=markers.shape, tallies={READ: markers.rows_read})

    def _first_build(self) -> list[Step]:
        functions, inputs, title = self.functions, self._inputs[1:], "Insert every key's snapshots"
        if not (key_ranges.is_large(self) and isinstance(functions, ListFunctions)):
            return [self.add(self._every_snapshot(), title)]

        def date_lists(keys: key_ranges.KeyFilter) -> Query:
            dates = [self._load_dates(i, keys(i.key), sql.not_null(i.load_date)) for i in inputs]
            dates += pit_deletions.status_dates(self._statuses, keys)
            return functions.listed(self._hub_keys(keys(self._inputs[0].key)), dates)

        moments = select([col(AT)], table(_SNAPSHOTS))
        histories = len(inputs) + 2 * len(self._statuses)
        found = functions.searched(table(_DATE_LISTS, "k"), [KEY], histories, moments)
        return [
            key_ranges.in_parallel(self, _DATE_LISTS, date_lists, "List each key's load dates"),
            self.add(self._table_rows(found), title),
        ]

    def _refresh(self, markers: Markers) -> list[Step]:
        key, snapshot = (column.name for column in self.content[:2])
        in_range = _in_range(col(snapshot, TARGET))
        if (is_built := self._is_built(markers, col(snapshot, TARGET))) is None:
            title = "Work out every key's pointers at each snapshot"
            steps, parts = [Prepare(NEW, self._every_snapshot(), title=title)], [in_range]
        else:
            title = "Work out the new snapshots, and for the changed keys all snapshots"
            rows = sql.union_all([self._new_snapshots(), self._every_snapshot(_is_changed)])
            steps = [
                markers.find_changed_keys(
                    sql.union_all([markers.keys_of_new_rows, *self._keys_that_cannot_carry_on()])
                ),
                Prepare(NEW, rows, title=title),
            ]
            changed = sql.is_in(col(key, TARGET), select([col(KEY)], table(CHANGED_KEYS)))
            # Two conditions and not one OR, which would keep the engine from joining on the keys.
            parts = [all_of(in_range, sql.not_(is_built)), all_of(in_range, is_built, changed)]
        # The snapshots of an earlier cadence or anchor go on purpose.
        is_due = sql.is_in(col(snapshot), select([col(AT)], table(_SNAPSHOTS)))
        comparison = Comparison("Compare those rows with the stored ones", parts)
        return [*steps, *rewrite(self, (key, snapshot), comparison, missed=is_due)]

    @cached_property
    def _inputs(self) -> list[WatchedInput]:
        return [WatchedInput.of(self, need) for need in self._keys_and_dates()]

    @cached_property
    def _statuses(self) -> list[Statuses]:
        inputs = enumerate(pit_inputs(self.model, self.table))
        return [Statuses(self, input_, position) for position, input_ in inputs if input_.status]

    def _keys_that_cannot_carry_on(self) -> list[Query]:
        """Those with a deletion, and with a row after the snapshot that the new ones start from."""
        before, is_due = _last_before_new(), sql.not_null(_snapshot("MAX", sql.not_(col(_BUILT))))

        def is_later(load_date: Expr | None) -> Expr:
            return all_of(is_due, sql.any_of(sql.is_null(before), sql.op(load_date, ">", before)))

        return pit_deletions.keys_with_rows(self._statuses, self._inputs[1:], is_later)

    # Snapshots

    def _range(self) -> Query:
        """The midnights of its first and its last day."""
        pit = self.table
        end = _midnight(self.as_of())
        if isinstance(pit.start, date):
            return select({_START: _midnight(pit.start), _END: end})
        firsts = sql.union_all(
            select({AT: sql.fn("MIN", input_.load_date)}, input_.rows.source("i"))
            for input_ in (self._inputs[:1] if pit.start == "hub" else self._inputs[1:])
        )
        start = self.dialect.cast(sql.fn("DATE_TRUNC", "day", sql.fn("MIN", col(AT))), TIMESTAMP)
        return select({_START: start, _END: sql.lit(end)}, stage("first_loads", firsts, "f"))

    def _snapshots(self, is_built: Expr | None = None) -> Query:
        period = _PERIODS[self.table.cadence]
        first = self.dialect.cast(sql.fn("DATE_TRUNC", period, col(_START)), TIMESTAMP)
        bounds = select({FIRST: first, LAST: col(_END)}, table(_RANGE))
        starts = self.functions.series(bounds, period, 2 * MAX_SNAPSHOTS)
        moments, values = stage("period_starts", starts, "p"), cols([AT])
        if self.table.anchor == "end":
            end = sql.op(sql.op(col(AT), "+", sql.interval(period)), "-", sql.interval("second"))
            moments = stage("period_ends", select({AT: end}, moments), "p")
        if is_built is not None:
            values[_BUILT] = is_built
        return select(values, moments, where=_in_range(col(AT)))

    def _is_built(self, markers: Markers, moment: Expr) -> Expr | None:
        """None if the markers know of no built snapshot."""
        days = re.fullmatch(r"([^|]+)\|([^|]+)", markers.saved.get("range") or "")
        if self.target.is_empty or not (markers.usable and days):
            return None
        start, end = (self.dialect.constant(text, TIMESTAMP) for text in days.groups())
        return all_of(_between_days(moment, start, end), sql.not_exists(table(STALE)))

    # Pointers

    def _hub_keys(self, *conditions: Expr | None) -> Query:
        hub = self._inputs[0]
        key = {KEY: self.dialect.exact(hub.key, self.key_type)}
        where = all_of(sql.not_null(hub.key), *conditions)
        return select(key, hub.rows.source("i"), where=where, distinct=True)

    def _load_dates(self, input_: WatchedInput, *conditions: Expr | None) -> Query:
        values = {KEY: self.dialect.exact(input_.key, self.key_type), AT: input_.load_date}
        return select(values, input_.rows.source("i"), where=all_of(*conditions))

    def _every_snapshot(self, keys: Callable[[Expr], Expr | None] = lambda _: None) -> Query:
        (hub, *inputs), last = self._inputs, _snapshot("MAX")
        hub_keys = self._hub_keys(sql.not_null(last), keys(hub.key))
        dates = [self._load_dates(i, keys(i.key), sql.op(i.load_date, "<=", last)) for i in inputs]
        dates += pit_deletions.status_dates(self._statuses, keys)
        moments = select([col(AT)], table(_SNAPSHOTS))
        return self._table_rows(self.functions.as_of(hub_keys, dates, moments))

    def _new_snapshots(self) -> Query:
        """Of the unchanged keys, whose pointers carry on from the stored snapshot before them."""
        (hub, *inputs), is_new = self._inputs, sql.not_(col(_BUILT))
        last, before = _snapshot("MAX", is_new), _last_before_new()
        key, snapshot, *pointers = (col(column.name, "p") for column in self.content)
        carried = {f"_vf_carried_{number}": value for number, value in enumerate(pointers)}
        unchanged = self._hub_keys(sql.not_null(last), sql.not_(_is_changed(hub.key)))
        on = eq(key, col(KEY, "h")), eq(snapshot, before)
        hub_keys = select(
            {KEY: col(KEY, "h"), **carried},
            stage("unchanged_keys", unchanged, "h"),
            sql.join(table(self.target.relation, "p"), *on, side="LEFT"),
        )
        dates = []
        for input_ in inputs:
            since = sql.any_of(sql.is_null(before), sql.op(input_.load_date, ">", before))
            dates.append(self._load_dates(input_, sql.op(input_.load_date, "<=", last), since))
        moments = select([col(AT)], table(_SNAPSHOTS), where=is_new)
        return self._table_rows(self.functions.as_of(hub_keys, dates, moments), list(carried))

    def _table_rows(self, found: Query, carried: Sequence[str] = ()) -> Query:
        """`carried` has a column of `found` for each value, to stand in for a missing pointer."""
        key, snapshot, *names = (column.name for column in self.content)
        pointers = [col(pointer(number), "r") for number in range(len(self._inputs) - 1)]
        if carried:
            earlier = [col(name, "r") for name in carried]
            flags = (sql.coalesce(flag, False) for flag in earlier[len(pointers) :])
            values = [*map(sql.coalesce, pointers, earlier), *flags]
        else:
            values = pit_deletions.values(self._statuses, pointers, self.table.deletes == "flag")
        types = [*[TIMESTAMP] * len(pointers), BOOLEAN]
        typed = {key: (col(KEY, "r"), self.key_type), snapshot: (col(AT, "r"), TIMESTAMP)}
        typed |= dict(zip(names, zip(values, types, strict=False), strict=True))
        return select(self.fitted(typed), stage("pointers", found, "r"))


def _snapshot(aggregate: str, where: Expr | None = None) -> Expr:
    return sql.scalar(select([sql.fn(aggregate, col(AT))], table(_SNAPSHOTS), where=where))


def _last_before_new() -> Expr:
    """The built snapshot from which the new ones carry on."""
    return _snapshot("MAX", sql.op(col(AT), "<", _snapshot("MIN", sql.not_(col(_BUILT)))))


def _is_changed(key: Expr) -> Expr:
    return sql.exists(table(CHANGED_KEYS, "k"), eq(col(KEY, "k"), key))


def _refuse_many_snapshots() -> Guard:
    too_many = sql.op(sql.count(), ">", MAX_SNAPSHOTS)
    return Guard(
        select({"snapshots": sql.count()}, table(_SNAPSHOTS), having=too_many),
        f"its range has more than {MAX_SNAPSHOTS:,} snapshots",
        "Give it a fixed start, or a longer cadence.",
        title="Check the number of snapshots",
    )


def _in_range(moment: Expr) -> Expr:
    start, end = (sql.scalar(select([col(name)], table(_RANGE))) for name in (_START, _END))
    return _between_days(moment, start, end)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time())


def _between_days(moment: Expr, first: Expr, last: Expr) -> Expr:
    return all_of(
        sql.op(moment, ">=", first), sql.op(moment, "<", sql.op(last, "+", sql.interval("day")))
    )
