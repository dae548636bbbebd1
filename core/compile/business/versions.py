"""From the events of an SCD2 table's legs to its versions.

Only keys and times are merged and sorted across legs. Each version then points at one event of
each leg, and fetches its values there, so the work grows with the rows and not with rows times
columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vaultflow.core.compile.business.events import (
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
from vaultflow.core.engines.functions import functions_of
from vaultflow.core.model.legs import Field, Target, Timeline
from vaultflow.core.model.types import TEXT, TIMESTAMP
from vaultflow.core.sql.trees import (
    Expr,
    Join,
    Query,
    all_of,
    any_of,
    case,
    coalesce,
    col,
    cols,
    concat,
    differs,
    eq,
    extended,
    fn,
    is_null,
    join,
    lit,
    not_,
    not_null,
    op,
    over,
    row_number,
    select,
    sub,
    table,
    union_all,
)

FIRST, LAST, FROM, TO = "vf_first", "vf_last", "vf_from", "vf_to"


def leg_table(position: int) -> str:
    return f"vf_leg_{position + 1}"


def target_name(position: int) -> str:
    return f"vf_target_{position + 1}"


@dataclass(frozen=True)
class Versions:
    """Its query reads each leg's events in the scratch table `leg_table`."""

    timeline: Timeline
    legs: Sequence[Events]
    dialect: Dialect

    @property
    def _grain(self) -> list[str]:
        return grain_names(self.timeline)

    def query(self) -> Query:
        """The grain, each `target_name`, SOURCE, LAST, FROM, TO, and with a map, IDENTITY."""
        timeline, positions = self.timeline, range(len(self.legs))
        grain = [col(name) for name in self._grain]
        pointers = {
            f"vf_pointer_{n}": over(fn("MAX", col(f"vf_last_{n}")), grain, [col(FIRST)])
            for n in positions
        }
        interval = {} if timeline.table.ranked else self._interval()
        spans = sub(extended(sub(self._spans(), "s"), "s", pointers | interval), "s")
        joins = [
            self._join(table(leg_table(n), f"l{n}"), f"l{n}", f"vf_pointer_{n}") for n in positions
        ]
        kept = cols([*self._grain, FIRST, LAST, *interval], "s")
        if timeline.identity_map:
            joins.append(self._join(sub(self._identities(), "i"), "i", FIRST))
            kept |= cols(IDENTITY, "i")
        if timeline.table.ranked:
            states = select(kept | self._survivors(), spans, *joins)
            return self._collapsed(states)
        values = {target_name(n): self._value(t.fields[0]) for n, t in enumerate(timeline.targets)}
        return select({**kept, **values, SOURCE: self._sources()}, spans, *joins)

    def _spans(self) -> Query:
        """Each run of events up to the next that opens one, with each leg's last time in it."""
        source = self.legs[0].source_column
        names = [*self._grain, AT, OPENS, *([SOURCE] if source else [])]
        events = union_all(
            select({**cols(names), "vf_leg": lit(n)}, table(leg_table(n)))
            for n in range(len(self.legs))
        )
        grain = [col(name) for name in self._grain]
        # Without a frame of rows, the sum covers all events of one time, which so stay together.
        numbered = extended(
            sub(events, "e"), "e", {"vf_span": over(fn("SUM", col(OPENS)), grain, [col(AT)])}
        )
        values = {**cols(self._grain), FIRST: fn("MIN", col(AT)), LAST: fn("MAX", col(AT))}
        for n in range(len(self.legs)):
            values[f"vf_last_{n}"] = fn("MAX", case((eq(col("vf_leg"), n), col(AT))))
        if source:
            values[SOURCE] = functions_of(self.dialect).distinct_list(col(SOURCE), ", ")
        return select(values, sub(numbered, "e"), group_by=[*grain, col("vf_span")])

    def _interval(self) -> dict[str, Expr]:
        settings, grain = self.timeline.model.settings, [col(name) for name in self._grain]
        earlier, later = (over(fn(f, col(FIRST)), grain, [col(FIRST)]) for f in ("LAG", "LEAD"))
        start = case((is_null(earlier), settings.open_start), otherwise=col(FIRST))
        outside = any_of(
            op(col(FIRST), "<=", settings.open_start), op(col(FIRST), ">=", settings.open_end)
        )
        message = concat(
            "the key ",
            plain_text(self.dialect, col(KEY), self.legs[0].key_type),
            " changes at ",
            plain_text(self.dialect, col(FIRST), TIMESTAMP),
            ", which is not between the open start and the open end\n",
            "Correct the row, or the sentinels.",
        )
        refused = self.dialect.fail(message, TIMESTAMP)
        return {
            FROM: case((all_of(outside, not_null(earlier)), refused), otherwise=start),
            TO: coalesce(later, settings.open_end),
        }

    def _join(self, events: Expr, alias: str, time: str) -> Join:
        on = [eq(col(KEY, alias), col(KEY, "s")), eq(col(AT, alias), col(time, "s"))]
        if driving := self.timeline.driving_key:
            sql_type = working_type(self.dialect, driving.type)
            on.append(self.dialect.same_key(col(DRIVE, alias), col(DRIVE, "s"), sql_type))
        return join(events, *on, side="LEFT")

    def _identities(self) -> Query:
        """Of the events at one time, the first leg's."""
        placing = [*self._grain, AT]
        events = union_all(
            select({**cols([*placing, *IDENTITY]), "vf_leg": lit(n)}, table(leg_table(n)))
            for n in range(len(self.legs))
        )
        place = row_number(cols(placing).values(), [col("vf_leg")])
        numbered = sub(extended(sub(events, "e"), "e", {"vf_place": place}), "e")
        return select(cols([*placing, *IDENTITY]), numbered, where=eq(col("vf_place"), 1))

    def _value(self, field: Field) -> Expr:
        return col(value_name(field), f"l{field.leg}")

    def _sources(self) -> Expr:
        if len(self.legs) == 1:
            name = self.dialect.constant(self.legs[0].leg.name, TEXT)
            return col(SOURCE, "s") if self.legs[0].source_column else name
        by_indicator: dict[str, list[Expr]] = {}
        for n, leg in enumerate(self.timeline.legs):
            by_indicator.setdefault(leg.indicator, []).append(not_null(col(f"vf_last_{n}", "s")))
        named = (case((any_of(*by_indicator[name]), name)) for name in sorted(by_indicator))
        return fn("CONCAT_WS", ", ", *named)

    # Survivorship

    def _survivors(self) -> dict[str, Expr]:
        timeline = self.timeline
        values: dict[str, Expr] = {}
        winners: list[tuple[int, Expr, str]] = []
        for n, target in enumerate(timeline.targets):
            claims = list(self._claims(target))
            values[target_name(n)] = case(*((claim, self._value(f)) for f, claim in claims))
            winners += [
                (f.mapping.rank or 1, claim, timeline.legs[f.leg].indicator) for f, claim in claims
            ]
        # A claim that loses stands behind the one that beats it, so the first that holds has won.
        best = [(claim, name) for _, claim, name in sorted(winners, key=lambda winner: winner[0])]
        of_event = [
            (not_null(col(f"vf_last_{n}", "s")), leg.indicator)
            for n, leg in enumerate(timeline.legs)
        ]
        return values | {SOURCE: case(*best, *of_event)}

    def _claims(self, target: Target) -> Iterator[tuple[Field, Expr]]:
        """By rank: when each field wins, unless an earlier one does."""

        def state(field: Field) -> Expr:
            return col(state_name(field), f"l{field.leg}")

        def has_value(field: Field) -> Expr:
            return all_of(eq(state(field), HELD), not_null(self._value(field)))

        def seeds(field: Field) -> Expr:
            return col(SEED, f"l{field.leg}")

        live = any_of(*(all_of(has_value(f), not_(seeds(f))) for f in target.fields))
        for field in target.fields:
            applies = self.timeline.null_policy(field) == "apply"
            holds = eq(state(field), HELD) if applies else has_value(field)
            as_seed = all_of(seeds(field), has_value(field), not_(coalesce(live, False)))
            yield (
                field,
                any_of(eq(state(field), CLEARED), as_seed, all_of(not_(seeds(field)), holds)),
            )

    def _collapsed(self, states: Query) -> Query:
        grain = [col(name) for name in self._grain]
        names = [FIRST, *map(target_name, range(len(self.timeline.targets)))]
        first, *before = (over(fn("LAG", col(name)), grain, [col(FIRST)]) for name in names)
        changed = any_of(is_null(first), *map(differs, map(col, names[1:]), before))
        marked = extended(sub(states, "s"), "s", {OPENS: changed})
        return extended(sub(marked, "s"), "s", self._interval(), where=col(OPENS))
