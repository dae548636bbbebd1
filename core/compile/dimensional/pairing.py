"""The load of a fact without a write mode, which never deletes a row and never guesses.

The batch is compared with the stored rows from its first day on. Equal rows cancel out. If stored
rows are left, they are paired with the new ones on a signature in which an unknown key, a NULL and
a restated measure match anything, and all the versions of a member are one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.dimensional.lookups import KeyValue
from vaultflow.core.compile.dimensional.rows import holds, same_keys, same_values, without
from vaultflow.core.compile.dimensional.writes import ALREADY_STORED, BATCH, NEW, Writes
from vaultflow.core.sql.pipeline import (
    INSERTED,
    TARGET,
    UPDATED,
    Change,
    Guard,
    Prepare,
    Step,
)
from vaultflow.core.sql.tables import Column
from vaultflow.core.sql.trees import (
    Expr,
    Operand,
    Query,
    all_of,
    any_of,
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
    not_null,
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
_OLD, _FRESH, _MATCHES, _PAIRS = "vf_old", "vf_fresh", "vf_matches", "vf_pairs"
_UNPAIRED, _MISSING, _DOUBTS, _REWRITTEN = "vf_unpaired", "vf_missing", "vf_doubts", "vf_rewritten"
# A round pairs what no two stored rows compete for. Whatever the last one leaves is refused.
_ROUNDS = 3


@dataclass(frozen=True)
class Pairing:
    writes: Writes
    keys: Sequence[KeyValue]
    day: str | None
    # Whether a delivered row's measures replace the stored ones.
    restated: bool

    def _named(self, names: Sequence[str]) -> list[str]:
        return [self.writes.target[name].name for name in names]

    @cached_property
    def _roles(self) -> dict[str, KeyValue]:
        return {key.column.name: key for key in self.keys}

    @cached_property
    def _identity(self) -> list[str]:
        fact = self.writes.fact
        others = self._named([*fact.measures, *(role.column for role in fact.range_roles)])
        return [name for name in self.writes.names if name not in others]

    @cached_property
    def _signature(self) -> dict[str, Column]:
        """Each compared column, and the column that stands for it."""
        measures = [] if self.restated else self._named(self.writes.fact.measures)
        names = enumerate([*self._identity, *measures])
        return {name: Column(f"vf_{n}", self.writes.target[name].type) for n, name in names}

    @cached_property
    def _scope(self) -> list[Expr]:
        writes = self.writes
        if not self.day:
            return writes.since_baseline([all_of()])
        day = writes.target[self.day].name
        first, stored_first = (
            scalar(select([fn("MIN", col(day))], table(rows)))
            for rows in (BATCH, writes.target.relation)
        )
        # A source that goes back to the start also answers for the rows that had no day.
        complete = coalesce(op(first, "<=", stored_first), True)
        return writes.since_baseline(writes.from_first(day, with_nulls=complete))

    def steps(self) -> list[Step]:
        find, has_others = self.writes.find_new(self._scope)
        doubtful = all_of(exists(table(BATCH)), has_others)
        verdict = Prepare("vf_differs", select({"vf_yes": 1}, where=doubtful))
        differs = exists(table(verdict.name))
        when = holds(differs)
        scratch = (Prepare(*step, when=when) for step in self._comparison())
        return [
            find,
            verdict,
            self.writes.add(NEW, holds(not_(differs))),
            *scratch,
            self._refusal(when),
            *self._changes(when),
        ]

    # Comparing

    def _signed(self, rows: Query) -> Query:
        """Add the signature, in which NULL matches anything."""
        columns: dict[str, Operand] = {}
        joins = []
        for name, sign in self._signature.items():
            value = col(name, "r")
            if key := self._roles.get(name):
                if key.follows_versions:
                    own = key.stored(col(key.key.name, "d"))
                    member = over(fn("MIN", own), [col(k.name, "d") for k in key.natural_keys])
                    versions = select(
                        {"vf_key": own, "vf_member": member}, table(key.dimension.relation, "d")
                    )
                    found = eq(col("vf_key", key.alias), value)
                    joins.append(join(sub(versions, key.alias), found, side="LEFT"))
                    value = coalesce(col("vf_member", key.alias), value)
                value = case((not_(key.is_unknown("r")), value))
            columns[sign.name] = value
        return extended(sub(rows, "r"), "r", columns, *joins)

    def _signs(self, alias: str) -> list[Expr]:
        return [col(sign.name, alias) for sign in self._signature.values()]

    def _order(self, alias: str) -> list[Expr]:
        exact, target = self.writes.context.dialect.exact, self.writes.target
        return [exact(col(name, alias), target[name].type) for name in self.writes.names]

    def _matching(self, old: str, rows: Expr, columns: dict[str, Expr]) -> Query:
        """Join signed rows, called `n`, to the classes of old rows that they match.

        Each row is tried once per pattern of NULLs, so that the join is on equal values.
        """
        dialect, signs = self.writes.context.dialect, list(self._signature.values())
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

    def _comparison(self) -> list[tuple[str, Query, str | None]]:
        writes, signs = self.writes, self._signs("s")
        left = self._signed(without(writes.stored(self._scope), writes.rows_of(BATCH)))
        marks = {
            "vf_old": row_number(order=[*signs, *self._order("s")]),
            "vf_class": over(fn("DENSE_RANK"), order=signs),
            "vf_mask": concat("", *(case((is_null(sign), "0"), otherwise="1") for sign in signs)),
        }
        number = {"vf_fresh": row_number(order=self._order("s"))}
        fresh = extended(sub(self._signed(writes.rows_of(NEW)), "s"), "s", number)
        matches = self._matching(_OLD, table(_FRESH, "n"), cols(["vf_fresh"], "n"))
        steps: list[tuple[str, Query, str | None]] = [
            (_OLD, extended(sub(left, "s"), "s", marks), None),
            (_FRESH, fresh, None),
            (_MATCHES, matches, None),
        ]
        paired = None
        for number_of_round in range(1, _ROUNDS + 1):
            name = _PAIRS if number_of_round == _ROUNDS else f"{_PAIRS}_{number_of_round}"
            steps.append((name, self._round(paired), None))
            paired = name
        unpaired = extended(table(_OLD, "o"), "o", {}, where=_absent("vf_old", "o", _PAIRS))
        delivered = self._matching(_UNPAIRED, sub(self._signed(writes.rows_of(BATCH)), "n"), {})
        is_copy = exists(sub(delivered, "k"), eq(col("vf_class", "k"), col("vf_class", "o")))
        missing = extended(table(_UNPAIRED, "o"), "o", {}, where=not_(is_copy))
        copies = select(
            cols(["vf_old"]), table(_UNPAIRED, "o"), where=_absent("vf_old", "o", _MISSING)
        )
        return [
            *steps,
            (_UNPAIRED, unpaired, None),
            (_MISSING, missing, None),
            ("vf_surplus", copies, "surplus"),
            (_DOUBTS, self._doubts(), None),
        ]

    def _round(self, paired: str | None) -> Query:
        """Pair the n-th free row of a class with the n-th free match, the choosiest first."""
        old = select(
            cols(["vf_old", "vf_class"], "o")
            | {"vf_place": row_number([col("vf_class", "o")], [col("vf_old", "o")])},
            table(_OLD, "o"),
            where=_absent("vf_old", "o", paired) if paired else None,
        )
        free = extended(
            table(_MATCHES, "m"),
            "m",
            {"vf_choices": over(count(), [col("vf_fresh", "m")])},
            where=_absent("vf_fresh", "m", paired) if paired else None,
        )
        place = row_number([col("vf_class", "m")], [col("vf_choices", "m"), col("vf_fresh", "m")])
        offers = select(
            cols(["vf_old"], "o")
            | cols(["vf_fresh"], "m")
            | {"vf_offer": row_number([col("vf_fresh", "m")], [col("vf_old", "o")])},
            sub(old, "o"),
            join(
                sub(extended(sub(free, "m"), "m", {"vf_place": place}), "m"),
                *(eq(col(name, "o"), col(name, "m")) for name in ("vf_class", "vf_place")),
            ),
        )
        pair = cols(["vf_old", "vf_fresh"])
        accepted = select(pair, sub(offers, "p"), where=eq(col("vf_offer"), 1))
        return union_all([select(pair, table(paired)), accepted]) if paired else accepted

    def _pairs(self, columns: dict[str, Expr], where: Expr | None = None) -> Query:
        """The paired rows: the stored one is `o`, the delivered one `n`."""
        return select(
            columns,
            table(_PAIRS, "p"),
            join(table(_OLD, "o"), eq(col("vf_old", "p"), col("vf_old", "o"))),
            join(table(_FRESH, "n"), eq(col("vf_fresh", "p"), col("vf_fresh", "n"))),
            where=where,
        )

    # Deciding

    def _doubts(self) -> Query:
        """The stored rows that show that the batch is not a redelivery of them all."""
        writes, shown = self.writes, cols(self.writes.names, "o")
        stored = table(writes.target.relation, "t")
        dated = not_null(col(writes.target[self.day].name, "o")) if self.day else None
        contested = exists(
            table(_MATCHES, "m"),
            eq(col("vf_class", "m"), col("vf_class", "o")),
            _absent("vf_fresh", "m", _PAIRS),
        )
        # A NULL stands for any value only in a column that was added since, and has none yet.
        overwritten = (
            all_of(
                is_null(col(n, "o")), not_null(col(n, "n")), exists(stored, not_null(col(n, "t")))
            )
            for n in self._signature
            if n not in self._roles
        )
        return union_all(
            [
                select(shown, table(_MISSING, "o"), where=dated),
                select(shown, table(_UNPAIRED, "o"), where=contested),
                self._pairs(shown, any_of(*overwritten)),
            ]
        )

    def _refusal(self, when: Query) -> Step:
        """A batch that leaves doubts must be a rerun, or have nothing in common with the scope."""
        writes, dialect = self.writes, self.writes.context.dialect
        identity = [self._signature[name] for name in self._identity]
        stored = sub(self._signed(writes.stored(self._scope)), "o")
        unchanged = all_of(
            same_values([sign.name for sign in identity], "o", "n"),
            same_values(self._named(writes.fact.measures), "o", "n"),
        )
        repeated = sub(self._pairs(cols(["vf_fresh"], "p"), unchanged), "k")
        is_news = not_exists(repeated, eq(col("vf_fresh", "k"), col("vf_fresh", "f")))
        shown = cols(writes.names, "n")
        overlap = union_all(
            [
                self._pairs(shown),
                select(
                    shown,
                    sub(self._signed(writes.rows_of(BATCH)), "n"),
                    where=exists(stored, same_keys(dialect, identity, "n", "o")),
                ),
            ]
        )
        ambiguous = all_of(exists(table(_DOUBTS)), exists(table(_FRESH, "f"), is_news))
        # The rows that differ come first, since they show what has changed.
        is_stored = not_exists(
            table(NEW, "w"), same_keys(dialect, [writes.target[n] for n in shown], "n", "w")
        )
        rows = select(shown, sub(overlap, "n"), where=ambiguous, distinct=True)
        key = ", ".join(self._named([self.day] if self.day else self._identity))
        return Guard(
            select(shown, sub(rows, "n"), order_by=[is_stored, *shown.values()]),
            "its batch overlaps the stored rows, but neither repeats them all nor is stored "
            "already, so loading it could double or lose facts. Among the batch's rows",
            "Say what the source delivers, with one of these lines in its SQL:\n"
            "    -- vaultflow: replace\n"
            f"    -- vaultflow: merge key: [{key}]\n"
            "    -- vaultflow: append\n"
            f"  or with tables.{writes.fact.name}.write_mode in vaultflow.yaml.",
            when=when,
        )

    # Writing

    def _changes(self, when: Query) -> list[Step]:
        """Equal rows have no name, so a group of them is taken out and put back repaired."""
        writes, target, dialect = self.writes, self.writes.target, self.writes.context.dialect
        columns = [target[name] for name in writes.names]
        repaired = {name: self._repaired(name) for name in writes.names}
        wanted = {f"vf_to_{n}": repaired[name] for n, name in enumerate(writes.names)}
        changed = all_of(
            not_exists(table(_DOUBTS)),
            not_(
                all_of(
                    *(dialect.same_key(repaired[c.name], col(c.name, "o"), c.type) for c in columns)
                )
            ),
        )
        copy = row_number(cols(writes.names, "o").values(), [col("vf_old", "o")])
        repairs = self._pairs(
            cols([*writes.names, "vf_old"], "o") | wanted | {"vf_copy": copy}, changed
        )
        in_scope = any_of(*self._scope)
        affected = all_of(
            in_scope, exists(table("vf_repairs", "r"), same_keys(dialect, columns, "r", TARGET))
        )
        numbered = {"vf_copy": row_number(cols(writes.names, TARGET).values())}
        group = extended(table(target.relation, TARGET), TARGET, numbered, where=affected)
        values = cols([column.name for column in target.columns], "g")
        for name, to in zip(writes.names, wanted, strict=True):
            values[name] = case((is_null(col("vf_old", "r")), values[name]), otherwise=col(to, "r"))
        same_copy = (
            same_keys(dialect, columns, "g", "r"),
            eq(col("vf_copy", "g"), col("vf_copy", "r")),
        )
        rewritten = select(
            values, sub(group, "g"), join(table("vf_repairs", "r"), *same_copy, side="LEFT")
        )
        kept = select(
            cols(["vf_old"]), table(_PAIRS, "p"), where=_absent("vf_old", "p", "vf_repairs")
        )
        new = select(cols(writes.names), table(_FRESH, "n"), where=_absent("vf_fresh", "n", _PAIRS))
        return [
            Prepare("vf_repairs", repairs, UPDATED, when=when),
            Prepare("vf_kept", kept, ALREADY_STORED, when=when),
            Prepare(_REWRITTEN, rewritten, when=when),
            Change(target, "remove", None, None, affected, when=when),
            Change(target, "add", select(cols(values), table(_REWRITTEN)), None, when=when),
            Change(target, "add", new, INSERTED, when=when),
        ]

    def _repaired(self, name: str) -> Expr:
        """With no lookup date, a row keeps the version that it was loaded with."""
        key, delivered = self._roles.get(name), col(name, "n")
        if key and key.follows_versions and not key.as_of_field:
            return case((key.is_unknown("o"), delivered), otherwise=col(name, "o"))
        return delivered


def _absent(number: str, alias: str, scratch: str) -> Expr:
    return not_exists(table(scratch, "a"), eq(col(number, "a"), col(number, alias)))
