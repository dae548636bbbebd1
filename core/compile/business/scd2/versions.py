"""From the events of an SCD2 table's inputs to its versions.

Only keys and times are merged and sorted across inputs. Each version then points at one event of
each input, and fetches its values there, so the work grows with the rows and not with rows times
columns. A span is the events of one version, from the one that opens it to the next that does:

    input  at  opens        first  last  to    pointer 0  pointer 1
    0      1   1        ->  1      2     3     2          NULL
    0      2   0            3      3     NULL  2          3
    1      3   1
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vaultflow.core.compile.business.base import working_name, working_type
from vaultflow.core.compile.business.scd2 import events
from vaultflow.core.compile.business.scd2.deletions import (
    DELETIONS,
    IS_GONE,
    Deletions,
    deleted_name,
    status_time,
)
from vaultflow.core.compile.business.scd2.events import IDENTITY, OPENS, SOURCE, Events
from vaultflow.core.compile.convert import plain_text
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.functions import AT, DRIVE, FIRST, KEY, LAST, pointer
from vaultflow.core.engines.registry import functions_of
from vaultflow.core.model.business.timeline import MappedColumn, MappedField, Timeline
from vaultflow.core.model.types import TEXT, TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

FROM, TO = "_vf_valid_from", "_vf_valid_to"
_INPUT, _EARLIEST = "_vf_input", "_vf_earliest"
# The time of the last input row that has opened a version. A status has no identity of its own.
_OPENING_ROW = "_vf_opening_row"


@dataclass(frozen=True)
class TimelineVersions:
    timeline: Timeline
    inputs: Sequence[Events]
    dialect: Dialect
    # If any input has a status table to follow.
    deletions: Deletions | None

    @property
    def _streams(self) -> list[str]:
        """The scratch tables of the events."""
        scratches = [input_.scratch for input_ in self.inputs]
        return [*scratches, DELETIONS] if self.deletions else scratches

    @property
    def _grain(self) -> list[str]:
        return events.grain_names(self.timeline)

    @property
    def targets(self) -> dict[str, MappedColumn]:
        """By their names in `query`."""
        return {working_name(n, t.name): t for n, t in enumerate(self.timeline.targets)}

    def query(self) -> Query:
        """The grain, the `targets`, SOURCE, LAST, FROM, TO, and any IDENTITY and IS_GONE."""
        spans = stage("spans", self._spans(), "s")
        joins = [
            self._join(table(scratch, _alias(n)), pointer(n))
            for n, scratch in enumerate(self._streams)
        ]
        kept = cols([*self._grain, FIRST, LAST], "s")
        if self.deletions:
            kept[IS_GONE] = self._deletion(IS_GONE)
        if self.timeline.identity_map:
            named_by = _OPENING_ROW if self.deletions else FIRST
            joins.append(self._join(stage("identities", self._identities(), "i"), named_by))
            kept |= cols(IDENTITY, "i")
        if self.timeline.table.ranked:
            versions = self._collapsed(select(kept | self._survivors(), spans, *joins))
        else:
            values = {
                name: self._unless_deleted(target.fields[0], _value(target.fields[0]))
                for name, target in self.targets.items()
            }
            values |= self._interval(eq(col(FIRST, "s"), col(_EARLIEST, "s")), col(TO, "s"))
            versions = select({**kept, **values, SOURCE: self._sources()}, spans, *joins)
        if not (self.deletions and self.deletions.closes):
            return versions
        return select([sql.STAR], stage("with_gaps", versions, "g"), where=sql.not_(col(IS_GONE)))

    def _deletion(self, flag: str) -> Expr:
        """As the last event of `Deletions` has it."""
        return sql.coalesce(col(flag, _alias(len(self.inputs))), False)

    def _unless_deleted(self, field: MappedField, value: Expr) -> Expr:
        deletions = self.deletions
        if not (deletions and deletions.closes and deletions.has_status(field.position)):
            return value
        return sql.case((sql.not_(self._deletion(deleted_name(field.position))), value))

    def _has_event(self, position: int) -> Expr:
        """Whether an input has a row or a change of status within the span."""
        times = [col(pointer(position), "s")]
        if self.deletions and self.deletions.has_status(position):
            times.append(col(status_time(position), _alias(len(self.inputs))))
        return sql.any_of(*(sql.op(time, ">=", col(FIRST, "s")) for time in times))

    def _all_events(self, names: Sequence[str], streams: Sequence[str]) -> Expr:
        inputs = (
            select({**cols(names), _INPUT: sql.lit(position)}, table(scratch))
            for position, scratch in enumerate(streams)
        )
        return stage("all_events", sql.union_all(inputs), "e")

    def _spans(self) -> Query:
        functions, at, grain = functions_of(self.dialect), col(AT), cols(self._grain)
        sources = cols([SOURCE] if self.inputs[0].source_column else [])

        def window(call: Expr) -> Expr:
            # An event that opens comes before the others of its time, which so stay together.
            return sql.over(call, grain.values(), [at, sql.desc(col(OPENS))])

        def latest(condition: Expr) -> Expr:
            return window(functions.latest(sql.case((condition, at))))

        earliest = window(sql.fn("FIRST_VALUE", at))
        places = {pointer(n): latest(eq(col(_INPUT), n)) for n in range(len(self._streams))}
        places |= {FIRST: sql.coalesce(latest(eq(col(OPENS), 1)), earliest), _EARLIEST: earliest}
        if self.deletions and self.timeline.identity_map:
            is_row = all_of(eq(col(OPENS), 1), sql.op(col(_INPUT), "<", len(self.inputs)))
            places[_OPENING_ROW] = sql.coalesce(latest(is_row), earliest)
        places |= {LAST: at, TO: window(sql.fn("LEAD", at))}
        following = {"_vf_next_opens": window(sql.fn("LEAD", col(OPENS)))}
        stacked = self._all_events([*grain, AT, OPENS, *sources], self._streams)
        placed = stage("timeline", select(grain | places | following | sources, stacked), "e")
        if sources:
            span = grain | cols([FIRST])
            values = {name: sql.fn("MAX", col(name)) for name in places} | span
            values[TO] = sql.fn("MAX", sql.coalesce(col(TO), self.timeline.model.settings.open_end))
            values[SOURCE] = functions.distinct_list(col(SOURCE), ", ")
            return select(values, placed, group_by=span.values())
        ends = all_of(sql.op(col(TO), ">", col(LAST)), eq(col("_vf_next_opens"), 1))
        return select(grain | cols(places), placed, where=sql.any_of(sql.is_null(col(TO)), ends))

    def _interval(self, is_first: Expr, end: Expr) -> dict[str, Expr]:
        settings, start = self.timeline.model.settings, col(FIRST, "s")
        outside = sql.any_of(
            sql.op(start, "<=", settings.open_start), sql.op(start, ">=", settings.open_end)
        )
        message = sql.concat(
            "the key ",
            plain_text(self.dialect, col(KEY, "s"), self.inputs[0].key_type),
            " changes at ",
            plain_text(self.dialect, start, TIMESTAMP),
            ", which is not between the open start and the open end\n",
            "Correct the row, or the sentinels.",
        )
        refused = self.dialect.fail(message, TIMESTAMP)
        return {
            FROM: sql.case((is_first, settings.open_start), (outside, refused), otherwise=start),
            TO: sql.coalesce(end, settings.open_end),
        }

    def _join(self, source: Expr, time: str) -> sql.Join:
        alias = source.alias
        on = [eq(col(KEY, alias), col(KEY, "s")), eq(col(AT, alias), col(time, "s"))]
        if driving := self.timeline.driving_key:
            sql_type = working_type(self.dialect, driving.type)
            on.append(self.dialect.same_key(col(DRIVE, alias), col(DRIVE, "s"), sql_type))
        return sql.join(source, *on, side="LEFT")

    def _identities(self) -> Query:
        """Of the events at one time, the first input's."""
        key, order = [*self._grain, AT], [col(_INPUT)]
        stacked = self._all_events([*key, *IDENTITY], [own.scratch for own in self.inputs])
        return sql.first_per(stacked, map(col, key), order, columns=cols([*key, *IDENTITY]))

    def _sources(self) -> Expr:
        if len(self.inputs) == 1:
            name = self.dialect.constant(self.inputs[0].input_.name, TEXT)
            if not self.inputs[0].source_column:
                return name
            # A version that only a status has opened has that of the row that gives its values.
            sources = [col(SOURCE, "s"), col(SOURCE, _alias(0))]
            return sql.coalesce(*sources) if self.deletions else sources[0]
        by_indicator: dict[str, list[Expr]] = {}
        for n, input_ in enumerate(self.timeline.inputs):
            by_indicator.setdefault(input_.indicator, []).append(self._has_event(n))
        named = (sql.case((sql.any_of(*by_indicator[name]), name)) for name in sorted(by_indicator))
        return sql.fn("CONCAT_WS", ", ", *named)

    # Survivorship

    def _survivors(self) -> dict[str, Expr]:
        timeline = self.timeline
        values: dict[str, Expr] = {}
        winners: list[tuple[int, Expr, str]] = []
        for name, target in self.targets.items():
            claims = list(self._claims(target))
            values[name] = sql.case(*((claim, _value(f)) for f, claim in claims))
            winners += [
                (f.mapping.rank or 1, claim, timeline.inputs[f.position].indicator)
                for f, claim in claims
            ]
        # A claim that loses stands behind the one that beats it, so the first that holds has won.
        best = [(claim, name) for _, claim, name in sorted(winners, key=lambda winner: winner[0])]
        of_event = [
            (self._has_event(n), input_.indicator) for n, input_ in enumerate(timeline.inputs)
        ]
        return values | {SOURCE: sql.case(*best, *of_event)}

    def _claims(self, target: MappedColumn) -> Iterator[tuple[MappedField, Expr]]:
        """By rank: when each field wins, unless an earlier one does."""

        def state(field: MappedField) -> Expr:
            held = col(events.state_name(field), _alias(field.position))
            return self._unless_deleted(field, held)

        def has_value(field: MappedField) -> Expr:
            return all_of(eq(state(field), events.HELD), sql.not_null(_value(field)))

        def seeds(field: MappedField) -> Expr:
            return col(events.SEED, _alias(field.position))

        live = sql.any_of(*(all_of(has_value(f), sql.not_(seeds(f))) for f in target.fields))
        for field in target.fields:
            applies = self.timeline.null_policy(field) == "apply"
            holds = eq(state(field), events.HELD) if applies else has_value(field)
            as_seed = all_of(seeds(field), has_value(field), sql.not_(sql.coalesce(live, False)))
            yield (
                field,
                sql.any_of(
                    eq(state(field), events.CLEARED), as_seed, all_of(sql.not_(seeds(field)), holds)
                ),
            )

    def _collapsed(self, survivors: Query) -> Query:
        """Only the spans whose surviving values differ from those before are versions."""

        def neighbour(function: str, name: str) -> Expr:
            return sql.over(sql.fn(function, col(name)), map(col, self._grain), [col(FIRST)])

        is_first = sql.is_null(neighbour("LAG", FIRST))
        compared_names = [*self.targets, IS_GONE] if self.deletions else self.targets
        changed = (sql.differs(col(name), neighbour("LAG", name)) for name in compared_names)
        opens = {OPENS: sql.any_of(is_first, *changed)}
        compared = sql.extended(stage("survivors", survivors, "s"), "s", opens)
        interval = self._interval(is_first, neighbour("LEAD", FIRST))
        return sql.extended(stage("compared", compared, "s"), "s", interval, where=col(OPENS))


def _alias(position: int) -> str:
    return f"e{position + 1}"


def _value(field: MappedField) -> Expr:
    return col(events.value_name(field), _alias(field.position))
