"""From the events of an SCD2 table's inputs to its versions.

Only keys and times are merged and sorted across inputs. Each version then points at one event of
each input, and fetches its values there, so the work grows with the rows and not with rows times
columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vaultflow.core.compile.business.scd2.events import (
    AT,
    CLEARED,
    DRIVE,
    HELD,
    IDENTITY,
    KEY,
    OPENS,
    SEED,
    SOURCE,
    Events,
    grain_names,
    state_name,
    value_name,
    working_type,
)
from vaultflow.core.compile.convert import plain_text
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.functions import pointer
from vaultflow.core.engines.registry import functions_of
from vaultflow.core.model.business.timeline import Field, Target, Timeline
from vaultflow.core.model.types import TEXT, TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table

FIRST, LAST, FROM, TO = "_vf_first", "_vf_last", "_vf_from", "_vf_to"
_INPUT, _EARLIEST = "_vf_leg", "_vf_earliest"


def events_table(position: int) -> str:
    return f"_vf_leg_{position + 1}"


def target_name(position: int) -> str:
    return f"_vf_target_{position + 1}"


@dataclass(frozen=True)
class TimelineVersions:
    """Its query reads each input's events under the name `events_table`."""

    timeline: Timeline
    inputs: Sequence[Events]
    dialect: Dialect

    @property
    def _grain(self) -> list[str]:
        return grain_names(self.timeline)

    def query(self) -> Query:
        """The grain, each `target_name`, SOURCE, LAST, FROM, TO, and with a map, IDENTITY."""
        timeline, spans = self.timeline, sub(self._spans(), "s")
        joins = [
            self._join(table(events_table(n), f"l{n}"), f"l{n}", pointer(n))
            for n in range(len(self.inputs))
        ]
        kept = cols([*self._grain, FIRST, LAST], "s")
        if timeline.identity_map:
            joins.append(self._join(sub(self._identities(), "i"), "i", FIRST))
            kept |= cols(IDENTITY, "i")
        if timeline.table.ranked:
            states = select(kept | self._survivors(), spans, *joins)
            return self._collapsed(states)
        values = {target_name(n): self._value(t.fields[0]) for n, t in enumerate(timeline.targets)}
        interval = self._interval(eq(col(FIRST, "s"), col(_EARLIEST, "s")), col(TO, "s"))
        return select({**kept, **interval, **values, SOURCE: self._sources()}, spans, *joins)

    def _stacked(self, names: Sequence[str]) -> Expr:
        inputs = (
            select(
                {**cols(names), _INPUT: sql.lit(input_.position)},
                table(events_table(input_.position)),
            )
            for input_ in self.inputs
        )
        return sub(sql.union_all(inputs), "e")

    def _spans(self) -> Query:
        """Each run of events up to the next that opens one, with each input's last time so far."""
        functions, at, grain = functions_of(self.dialect), col(AT), cols(self._grain)
        sources = cols([SOURCE] if self.inputs[0].source_column else [])

        def window(call: Expr) -> Expr:
            # An event that opens comes before the others of its time, which so stay together.
            return sql.over(call, grain.values(), [at, sql.desc(col(OPENS))])

        def latest(condition: Expr) -> Expr:
            return window(functions.latest(sql.case((condition, at))))

        earliest = window(sql.fn("FIRST_VALUE", at))
        places = {pointer(n): latest(eq(col(_INPUT), n)) for n in range(len(self.inputs))}
        places |= {FIRST: sql.coalesce(latest(eq(col(OPENS), 1)), earliest), _EARLIEST: earliest}
        places |= {LAST: at, TO: window(sql.fn("LEAD", at))}
        following = {"_vf_next_opens": window(sql.fn("LEAD", col(OPENS)))}
        events = self._stacked([*grain, AT, OPENS, *sources])
        placed = sub(select(grain | places | following | sources, events), "e")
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

    def _join(self, events: Expr, alias: str, time: str) -> sql.Join:
        on = [eq(col(KEY, alias), col(KEY, "s")), eq(col(AT, alias), col(time, "s"))]
        if driving := self.timeline.driving_key:
            sql_type = working_type(self.dialect, driving.type)
            on.append(self.dialect.same_key(col(DRIVE, alias), col(DRIVE, "s"), sql_type))
        return sql.join(events, *on, side="LEFT")

    def _identities(self) -> Query:
        """Of the events at one time, the first input's."""
        placing = [*self._grain, AT]
        place = sql.row_number(cols(placing).values(), [col(_INPUT)])
        events = self._stacked([*placing, *IDENTITY])
        numbered = sub(sql.extended(events, "e", {"_vf_place": place}), "e")
        return select(cols([*placing, *IDENTITY]), numbered, where=eq(col("_vf_place"), 1))

    def _value(self, field: Field) -> Expr:
        return col(value_name(field), f"l{field.position}")

    def _sources(self) -> Expr:
        if len(self.inputs) == 1:
            name = self.dialect.constant(self.inputs[0].input_.name, TEXT)
            return col(SOURCE, "s") if self.inputs[0].source_column else name
        by_indicator: dict[str, list[Expr]] = {}
        for n, input_ in enumerate(self.timeline.inputs):
            by_indicator.setdefault(input_.indicator, []).append(_has_event(n))
        named = (sql.case((sql.any_of(*by_indicator[name]), name)) for name in sorted(by_indicator))
        return sql.fn("CONCAT_WS", ", ", *named)

    # Survivorship

    def _survivors(self) -> dict[str, Expr]:
        timeline = self.timeline
        values: dict[str, Expr] = {}
        winners: list[tuple[int, Expr, str]] = []
        for n, target in enumerate(timeline.targets):
            claims = list(self._claims(target))
            values[target_name(n)] = sql.case(*((claim, self._value(f)) for f, claim in claims))
            winners += [
                (f.mapping.rank or 1, claim, timeline.inputs[f.position].indicator)
                for f, claim in claims
            ]
        # A claim that loses stands behind the one that beats it, so the first that holds has won.
        best = [(claim, name) for _, claim, name in sorted(winners, key=lambda winner: winner[0])]
        of_event = [(_has_event(n), input_.indicator) for n, input_ in enumerate(timeline.inputs)]
        return values | {SOURCE: sql.case(*best, *of_event)}

    def _claims(self, target: Target) -> Iterator[tuple[Field, Expr]]:
        """By rank: when each field wins, unless an earlier one does."""

        def state(field: Field) -> Expr:
            return col(state_name(field), f"l{field.position}")

        def has_value(field: Field) -> Expr:
            return all_of(eq(state(field), HELD), sql.not_null(self._value(field)))

        def seeds(field: Field) -> Expr:
            return col(SEED, f"l{field.position}")

        live = sql.any_of(*(all_of(has_value(f), sql.not_(seeds(f))) for f in target.fields))
        for field in target.fields:
            applies = self.timeline.null_policy(field) == "apply"
            holds = eq(state(field), HELD) if applies else has_value(field)
            as_seed = all_of(seeds(field), has_value(field), sql.not_(sql.coalesce(live, False)))
            yield (
                field,
                sql.any_of(
                    eq(state(field), CLEARED), as_seed, all_of(sql.not_(seeds(field)), holds)
                ),
            )

    def _collapsed(self, states: Query) -> Query:
        grain = [col(name) for name in self._grain]
        names = [FIRST, *map(target_name, range(len(self.timeline.targets)))]
        first, *before = (sql.over(sql.fn("LAG", col(name)), grain, [col(FIRST)]) for name in names)
        changed = sql.any_of(sql.is_null(first), *map(sql.differs, map(col, names[1:]), before))
        marked = sql.extended(sub(states, "s"), "s", {OPENS: changed})
        earlier, later = (
            sql.over(sql.fn(f, col(FIRST)), grain, [col(FIRST)]) for f in ("LAG", "LEAD")
        )
        interval = self._interval(sql.is_null(earlier), later)
        return sql.extended(sub(marked, "s"), "s", interval, where=col(OPENS))


def _has_event(input_: int) -> Expr:
    """Whether an input has an event within the span."""
    return sql.op(col(pointer(input_), "s"), ">=", col(FIRST, "s"))
