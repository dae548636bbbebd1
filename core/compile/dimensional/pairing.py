"""Pairing a fact's stored rows with the delivered ones that stand for the same events.

Equal rows cancel out. The rest are paired on a signature in which an unknown key, a NULL and a
restated measure match anything, and all the versions of a member are one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.rows import same_keys, without
from vaultflow.core.compile.dimensional.writes import BATCH, NEW, Writes
from vaultflow.core.sql.tables import Column
from vaultflow.core.sql.trees import (
    Expr,
    Operand,
    Query,
    case,
    coalesce,
    col,
    cols,
    concat,
    count,
    eq,
    exists,
    extended,
    fn,
    is_null,
    join,
    not_,
    not_exists,
    op,
    over,
    row_number,
    scalar,
    select,
    sub,
    table,
    union_all,
)

# The unequal rows of both sides with their signatures, and which of them match.
OLD, FRESH, MATCHES, PAIRS = "vf_old", "vf_fresh", "vf_matches", "vf_pairs"
UNPAIRED, MISSING = "vf_unpaired", "vf_missing"
# A round pairs what no two stored rows compete for. Whatever the last one leaves is refused.
_ROUNDS = 3


@dataclass(frozen=True)
class Pairing:
    writes: Writes
    day: str | None
    # Whether a delivered row's measures replace the stored ones.
    restated: bool

    def named(self, names: Sequence[str]) -> list[str]:
        return [self.writes.target[name].name for name in names]

    @cached_property
    def roles(self) -> dict[str, KeyValue]:
        return {key.column.name: key for key in self.writes.keys}

    @cached_property
    def identity(self) -> list[str]:
        fact = self.writes.fact
        others = self.named([*fact.measures, *(role.column for role in fact.range_roles)])
        return [name for name in self.writes.names if name not in others]

    @cached_property
    def signature(self) -> dict[str, Column]:
        """Each compared column, and the column that stands for it."""
        measures = [] if self.restated else self.named(self.writes.fact.measures)
        names = enumerate([*self.identity, *measures])
        return {name: Column(f"vf_{n}", self.writes.target[name].type) for n, name in names}

    @cached_property
    def scope(self) -> list[Expr]:
        """The stored rows from the batch's first day on. An empty batch is compared with none."""
        writes = self.writes
        if not self.day:
            return writes.since_baseline([exists(table(BATCH))])
        day = writes.target[self.day].name
        first, stored_first = (
            scalar(select([fn("MIN", col(day))], table(rows)))
            for rows in (BATCH, writes.target.relation)
        )
        # A source that goes back to the start also answers for the rows that had no day.
        complete = coalesce(op(first, "<=", stored_first), True)
        return writes.since_baseline(writes.from_first(day, with_nulls=complete))

    def signed(self, rows: Query) -> Query:
        """Add the signature, in which NULL matches anything."""
        columns: dict[str, Operand] = {}
        joins = []
        for name, sign in self.signature.items():
            value = col(name, "r")
            if key := self.roles.get(name):
                if key.follows_versions:
                    found = eq(col("vf_key", key.alias), value)
                    joins.append(join(sub(key.versions(), key.alias), found, side="LEFT"))
                    value = coalesce(col("vf_member", key.alias), value)
                value = case((not_(key.is_unknown("r")), value))
            columns[sign.name] = value
        return extended(sub(rows, "r"), "r", columns, *joins)

    def _signs(self, alias: str) -> list[Expr]:
        return [col(sign.name, alias) for sign in self.signature.values()]

    def _order(self, alias: str) -> list[Expr]:
        exact, target = self.writes.context.dialect.exact, self.writes.target
        return [exact(col(name, alias), target[name].type) for name in self.writes.names]

    def _matching(self, old: str, rows: Expr, columns: dict[str, Expr]) -> Query:
        """Join signed rows, called `n`, to the classes of old rows that they match.

        Each row is tried once per pattern of NULLs, so that the join is on equal values.
        """
        dialect, signs = self.writes.context.dialect, list(self.signature.values())
        masks = select(cols(["vf_mask"]), table(old), distinct=True)
        described = cols(["vf_class", "vf_mask", *(sign.name for sign in signs)])
        masked = {
            sign.name: case(
                (eq(fn("SUBSTR", col("vf_mask", "m"), at, 1), "1"), col(sign.name, "n"))
            )
            for at, sign in enumerate(signs, 1)
        }
        tried = select(columns | masked | cols(["vf_mask"], "m"), rows, join(sub(masks, "m")))
        return select(
            cols(columns, "x") | cols(["vf_class"], "c"),
            sub(tried, "x"),
            join(
                sub(select(described, table(old), distinct=True), "c"),
                eq(col("vf_mask", "x"), col("vf_mask", "c")),
                same_keys(dialect, signs, "x", "c"),
            ),
        )

    def comparison(self) -> list[tuple[str, Query]]:
        """The scratch tables to fill, each with its query."""
        writes, signs = self.writes, self._signs("s")
        left = self.signed(without(writes.stored(self.scope), writes.rows_of(BATCH)))
        marks = {
            "vf_old": row_number(order=[*signs, *self._order("s")]),
            "vf_class": over(fn("DENSE_RANK"), order=signs),
            "vf_mask": concat("", *(case((is_null(sign), "0"), otherwise="1") for sign in signs)),
        }
        number = {"vf_fresh": row_number(order=self._order("s"))}
        fresh = extended(sub(self.signed(writes.rows_of(NEW)), "s"), "s", number)
        matches = self._matching(OLD, table(FRESH, "n"), cols(["vf_fresh"], "n"))
        steps: list[tuple[str, Query]] = [
            (OLD, extended(sub(left, "s"), "s", marks)),
            (FRESH, fresh),
            (MATCHES, matches),
        ]
        paired = None
        for number_of_round in range(1, _ROUNDS + 1):
            name = PAIRS if number_of_round == _ROUNDS else f"{PAIRS}_{number_of_round}"
            steps.append((name, self._round(paired)))
            paired = name
        unpaired = extended(table(OLD, "o"), "o", {}, where=absent("vf_old", "o", PAIRS))
        delivered = self._matching(UNPAIRED, sub(self.signed(writes.rows_of(BATCH)), "n"), {})
        is_copy = exists(sub(delivered, "k"), eq(col("vf_class", "k"), col("vf_class", "o")))
        missing = extended(table(UNPAIRED, "o"), "o", {}, where=not_(is_copy))
        return [*steps, (UNPAIRED, unpaired), (MISSING, missing)]

    def _round(self, paired: str | None) -> Query:
        """Pair the n-th free row of a class with the n-th free match, the choosiest first."""
        old = select(
            cols(["vf_old", "vf_class"], "o")
            | {"vf_place": row_number([col("vf_class", "o")], [col("vf_old", "o")])},
            table(OLD, "o"),
            where=absent("vf_old", "o", paired) if paired else None,
        )
        free = extended(
            table(MATCHES, "m"),
            "m",
            {
                "vf_choices": over(count(), [col("vf_fresh", "m")]),
                "vf_suitors": over(count(), [col("vf_class", "m")]),
            },
            where=absent("vf_fresh", "m", paired) if paired else None,
        )
        place = row_number([col("vf_class", "m")], [col("vf_choices", "m"), col("vf_fresh", "m")])
        neediest = [col("vf_suitors", "m"), col("vf_old", "o")]
        offers = select(
            cols(["vf_old"], "o")
            | cols(["vf_fresh"], "m")
            | {"vf_offer": row_number([col("vf_fresh", "m")], neediest)},
            sub(old, "o"),
            join(
                sub(extended(sub(free, "m"), "m", {"vf_place": place}), "m"),
                *(eq(col(name, "o"), col(name, "m")) for name in ("vf_class", "vf_place")),
            ),
        )
        pair = cols(["vf_old", "vf_fresh"])
        accepted = select(pair, sub(offers, "p"), where=eq(col("vf_offer"), 1))
        return union_all([select(pair, table(paired)), accepted]) if paired else accepted

    def pairs(self, columns: dict[str, Expr], where: Expr | None = None) -> Query:
        """The paired rows: the stored one is `o`, the delivered one `n`."""
        return select(
            columns,
            table(PAIRS, "p"),
            join(table(OLD, "o"), eq(col("vf_old", "p"), col("vf_old", "o"))),
            join(table(FRESH, "n"), eq(col("vf_fresh", "p"), col("vf_fresh", "n"))),
            where=where,
        )


def absent(number: str, alias: str, scratch: str) -> Expr:
    return not_exists(table(scratch, "a"), eq(col(number, "a"), col(number, alias)))
