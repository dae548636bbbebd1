"""Point-in-time tables: for each hub key and snapshot, the load date of each input's row then."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Literal

from vaultflow.core.compile.business.base import BusinessCompiler, Need
from vaultflow.core.compile.business.changes import (
    NEW,
    STALE,
    Markers,
    Watched,
    marker_probe,
    rewrite,
)
from vaultflow.core.compile.business.key_ranges import (
    KeyFilter,
    in_key_ranges,
    is_large,
    size_probe,
)
from vaultflow.core.compile.business.scd2.checks import check_parents
from vaultflow.core.compile.own_tables import state_layout
from vaultflow.core.compile.vault.layouts import timestamp_column
from vaultflow.core.engines.functions import AT, FIRST, KEY, LAST, ListFunctions, pointer
from vaultflow.core.model.base import Finding, VaultflowError, error, repeated
from vaultflow.core.model.business.model import BusinessModel
from vaultflow.core.model.business.tables import Pit
from vaultflow.core.model.business.timeline import pit_inputs, pointer_name
from vaultflow.core.model.types import TEXT, TIMESTAMP
from vaultflow.core.model.vault.tables import Hub
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import READ, TARGET, Guard, Pipeline, Prepare, Step
from vaultflow.core.sql.tables import Layout, Way, columns_of
from vaultflow.core.sql.trees import Expr, Query, all_of, col, eq, select, sub, table

MAX_SNAPSHOTS = 20_000
MAX_HORIZON_DAYS = 36_500

_RANGE, _SPINE, _KEYS = "_vf_range", "_vf_spine", "_vf_keys"
_KNOWN, _LISTS = "_vf_known", "_vf_lists"
_PERIODS = {"daily": "day", "weekly": "week", "monthly": "month"}


class PitCompiler(BusinessCompiler[Pit]):
    prefix, priority = "bv-pit", 2
    wording = BusinessCompiler.wording._replace(repeated="keys are repeated in a snapshot")

    def check_model(self) -> Iterator[Finding]:
        return _check_pit(self.model, self.table)

    def needs(self) -> Sequence[Need]:
        """The hub first; each with its hash key and its load date."""
        hub, owner = self.model.raw(self.table.hub, Hub, self.table)
        inputs = pit_inputs(self.model, self.table)
        return [
            Need(hub, owner, (hub.hash_key, owner.settings.load_date_column)),
            *(
                Need(input_.table, input_.owner, (input_.hash_key, input_.load_date))
                for input_ in inputs
            ),
        ]

    def layout(self) -> Layout:
        pit = self.table
        hub, owner = self.model.raw(pit.hub, Hub, pit)
        hub_key = columns_of(self.input_of(hub, owner), hub.hash_key)
        columns = [
            self.key_column(hub.hash_key).made_from(hub_key),
            timestamp_column(pit.snapshot_column),
        ]
        uses = []
        for input_ in pit_inputs(self.model, pit):
            source = self.input_of(input_.table, input_.owner)
            # A pointer's name is derived, so one that is too long is shortened and not refused.
            column = timestamp_column(self.context.derived_name(pointer_name(input_, pit)))
            columns.append(column.made_from(columns_of(source, input_.load_date, way=Way.DERIVED)))
            uses += columns_of(source, input_.hash_key)
        key = hub.hash_key, pit.snapshot_column
        return self.laid_out(columns, key, {hub.hash_key: (hub, owner)}, uses=tuple(uses))

    def layouts(self) -> Sequence[Layout]:
        return (self.layout(), state_layout(self.context.home_schema))

    def probes(self) -> Mapping[str, Query]:
        return marker_probe(self) | (size_probe(self) if self.target.is_empty else {})

    def pipeline(self) -> Pipeline:
        markers = Markers(self, self._inputs, [self._snapshots(), self._rows("all")])
        span = (self.dialect.cast(col(name), TEXT) for name in ("_vf_start", "_vf_end"))
        notes = {"range": sql.scalar(select([sql.fn("CONCAT_WS", "|", *span)], table(_RANGE)))}
        spine = {AT: col(AT), _KNOWN: self._is_known(markers, col(AT))}
        many = select(
            {"snapshots": sql.count()},
            table(_SPINE),
            having=sql.op(sql.count(), ">", MAX_SNAPSHOTS),
        )
        steps: list[Step] = [
            *markers.take(whole=self.target.is_empty),
            Prepare(_RANGE, self._range()),
            Prepare(_SPINE, select(spine, sub(self._snapshots(), "s"))),
            Guard(
                many,
                f"its range has more than {MAX_SNAPSHOTS:,} snapshots",
                "Give it a fixed start, or a longer cadence.",
            ),
        ]
        if self.target.is_empty:
            steps += [*self._first_build(), *markers.save_replaced(notes=notes)]
            return self.build(steps, tallies={READ: markers.rows_read})
        key, snapshot = (column.name for column in self.content[:2])
        touched = select([col(KEY)], table(_KEYS))
        known = self._is_known(markers, col(snapshot, TARGET))
        # Two conditions and not one OR, which would keep the engine from joining on the keys.
        parts = (sql.not_(known), all_of(known, sql.is_in(col(key, TARGET), touched)))
        scope = [all_of(self._in_range(col(snapshot, TARGET)), part) for part in parts]
        # The snapshots of an earlier cadence or anchor go on purpose.
        is_due = sql.is_in(col(snapshot), select([col(AT)], table(_SPINE)))
        steps += [
            Prepare(_KEYS, self._late_keys(markers)),
            Prepare(NEW, sql.union_all([self._rows("other"), self._rows("late")])),
            *rewrite(self, (key, snapshot), (None, scope), missed=is_due),
            *markers.save_rewritten(notes),
        ]
        return self.build(steps, tallies={READ: markers.rows_read})

    @cached_property
    def _inputs(self) -> list[Watched]:
        return [Watched(self.rows(need), need.columns, need.columns[1]) for need in self.needs()]

    def _read(self, watched: Watched) -> tuple[Expr, Expr]:
        key, dated = watched.columns
        return watched.rows.value(key, self.key_type, "i"), watched.rows.value(
            dated, TIMESTAMP, "i"
        )

    # Snapshots

    def _range(self) -> Query:
        """The midnights of its first and its last day."""
        pit = self.table
        end = pit.end or self.context.now.date() - timedelta(days=pit.horizon_days)
        if isinstance(pit.start, date):
            return select({"_vf_start": _midnight(pit.start), "_vf_end": _midnight(end)})
        firsts = sql.union_all(
            select({AT: sql.fn("MIN", self._read(watched)[1])}, watched.rows.source("i"))
            for watched in (self._inputs[:1] if pit.start == "hub" else self._inputs[1:])
        )
        start = self.dialect.cast(sql.fn("DATE_TRUNC", "day", sql.fn("MIN", col(AT))), TIMESTAMP)
        return select({"_vf_start": start, "_vf_end": sql.lit(_midnight(end))}, sub(firsts, "f"))

    def _snapshots(self) -> Query:
        period = _PERIODS[self.table.cadence]
        first = self.dialect.cast(sql.fn("DATE_TRUNC", period, col("_vf_start")), TIMESTAMP)
        bounds = select({FIRST: first, LAST: col("_vf_end")}, table(_RANGE))
        starts = self.functions.series(bounds, period, 2 * MAX_SNAPSHOTS)
        moment = col(AT)
        if self.table.anchor == "end":
            moment = sql.op(sql.op(moment, "+", sql.interval(period)), "-", sql.interval("second"))
        return select({AT: moment}, sub(starts, "p"), where=self._in_range(moment))

    def _in_range(self, moment: Expr) -> Expr:
        start, end = (sql.scalar(select([col(n)], table(_RANGE))) for n in ("_vf_start", "_vf_end"))
        return _between_days(moment, start, end)

    def _is_known(self, markers: Markers, moment: Expr) -> Expr:
        """Whether the last build made this snapshot right, and the markers still vouch for it."""
        span = re.fullmatch(r"([^|]+)\|([^|]+)", markers.noted.get("range") or "")
        if not (markers.usable and span):
            return sql.lit(False)
        start, end = (self.dialect.constant(text, TIMESTAMP) for text in span.groups())
        return all_of(_between_days(moment, start, end), sql.not_exists(table(STALE)))

    # InputRows

    def _late_keys(self, markers: Markers) -> Query:
        """The new hub keys, and those with a fresh row that a known snapshot should point to."""
        last = sql.scalar(select([sql.fn("MAX", col(AT))], table(_SPINE), where=col(_KNOWN)))
        found = []
        for watched in self._inputs:
            key, dated = self._read(watched)
            matters = None if watched is self._inputs[0] else sql.op(dated, "<=", last)
            where = all_of(markers.is_fresh(watched, "i"), matters)
            found.append(select({KEY: key}, watched.rows.source("i"), where=where))
        return select([col(KEY)], sub(sql.union_all(found), "k"), distinct=True)

    def _first_build(self) -> list[Step]:
        functions, (hub, *inputs) = self.functions, self._inputs
        if not (is_large(self) and isinstance(functions, ListFunctions)):
            return [self.add(self._rows("all"))]

        def key_range(among: KeyFilter) -> Query:
            members = self._keys(hub, among)
            return functions.listed(members, [self._times(input_, among) for input_ in inputs])

        moments = select([col(AT)], table(_SPINE))
        found = functions.searched(table(_LISTS, "k"), [KEY], len(inputs), moments)
        latest = [col(pointer(number), "r") for number in range(len(inputs))]
        return [in_key_ranges(self, _LISTS, key_range), self.add(self._stored_rows(found, latest))]

    def _keys(self, hub: Watched, among: Callable[[Expr], Expr | None]) -> Query:
        key, _ = self._read(hub)
        values, where = {KEY: self.dialect.exact(key, self.key_type)}, sql.not_null(key)
        return select(values, hub.rows.source("i"), where=all_of(where, among(key)), distinct=True)

    def _times(
        self,
        input_: Watched,
        among: Callable[[Expr], Expr | None],
        during: Callable[[Expr], Expr] = sql.not_null,
    ) -> Query:
        key, dated = self._read(input_)
        values = {KEY: self.dialect.exact(key, self.key_type), AT: dated}
        return select(values, input_.rows.source("i"), where=all_of(among(key), during(dated)))

    def _rows(self, keys: Literal["all", "late", "other"]) -> Query:
        """Every snapshot of all keys or of the late ones, or the new snapshots of the others.

        The others carry their pointers on from the stored snapshot before the first new one.
        """
        due = sql.not_(col(_KNOWN)) if keys == "other" else None
        first, last = (
            sql.scalar(select([sql.fn(end, col(AT))], table(_SPINE), where=due))
            for end in ("MIN", "MAX")
        )
        before = sql.scalar(
            select([sql.fn("MAX", col(AT))], table(_SPINE), where=sql.op(col(AT), "<", first))
        )

        def is_late(key: Expr) -> Expr:
            return sql.exists(table(_KEYS, "k"), eq(col(KEY, "k"), key))

        def is_read(key: Expr) -> Expr | None:
            return is_late(key) if keys == "late" else None

        def is_member(key: Expr) -> Expr:
            return all_of(
                sql.not_null(last), sql.not_(is_late(key)) if keys == "other" else is_read(key)
            )

        def matters(dated: Expr) -> Expr:
            since = sql.any_of(sql.is_null(before), sql.op(dated, ">", before))
            return all_of(sql.op(dated, "<=", last), since if keys == "other" else None)

        hub, *inputs = self._inputs
        key_column, snapshot, *pointers = self.content
        members, hub_key = self._keys(hub, is_member), col(KEY, "h")
        latest = [col(pointer(n), "r") for n in range(len(inputs))]
        if keys == "other":
            carried = {f"_vf_before_{n}": col(c.name, "p") for n, c in enumerate(pointers)}
            on = eq(col(key_column.name, "p"), hub_key), eq(col(snapshot.name, "p"), before)
            stored = sql.join(table(self.target.relation, "p"), *on, side="LEFT")
            members = select({KEY: hub_key, **carried}, sub(members, "h"), stored)
            latest = [
                sql.coalesce(new, col(n, "r")) for new, n in zip(latest, carried, strict=True)
            ]
        moments = select([col(AT)], table(_SPINE), where=due)
        histories = [self._times(input_, is_read, matters) for input_ in inputs]
        return self._stored_rows(self.functions.as_of(members, histories, moments), latest)

    def _stored_rows(self, found: Query, latest: Sequence[Expr]) -> Query:
        key_column, *time_columns = self.content
        times = zip(time_columns, (col(AT, "r"), *latest), strict=True)
        values = {key_column.name: (col(KEY, "r"), self.key_type)}
        values |= {column.name: (value, TIMESTAMP) for column, value in times}
        return select(self.fitted(values), sub(found, "r"))


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time())


def _between_days(moment: Expr, first: Expr, last: Expr) -> Expr:
    return all_of(
        sql.op(moment, ">=", first), sql.op(moment, "<", sql.op(last, "+", sql.interval("day")))
    )


def _check_pit(model: BusinessModel, pit: Pit) -> Iterator[Finding]:
    if not pit.hub:
        raise VaultflowError(f"{pit} has no hub", "Add exactly one.", pit.at)
    if not pit.inputs:
        raise VaultflowError(f"{pit} has no input", "Add a satellite or a source query.", pit.at)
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
