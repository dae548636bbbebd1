"""The load of a fact without a write mode, which never deletes a row and never guesses."""

from dataclasses import dataclass

from vaultflow.core.compile.dimensional.pairing import (
    FRESH,
    MATCHES,
    MISSING,
    PAIRS,
    UNPAIRED,
    Pairing,
    absent,
)
from vaultflow.core.compile.dimensional.rows import same_keys, same_values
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
from vaultflow.core.sql.trees import (
    Expr,
    Query,
    all_of,
    any_of,
    case,
    col,
    cols,
    eq,
    exists,
    extended,
    is_null,
    join,
    not_,
    not_exists,
    not_null,
    op,
    row_number,
    select,
    sub,
    table,
    union_all,
)

_DOUBTS, _REWRITTEN = "vf_doubts", "vf_rewritten"


@dataclass(frozen=True)
class Reruns:
    """A batch is loaded if it delivers all the stored rows of its days again, or none of them."""

    pairing: Pairing

    @property
    def writes(self) -> Writes:
        return self.pairing.writes

    def steps(self) -> list[Step]:
        steps, when = self.writes.add_if_all_delivered(self.pairing.scope)
        is_copy = all_of(not_exists(table(_DOUBTS)), absent("vf_old", "o", MISSING))
        copies = select(cols(["vf_old"]), table(UNPAIRED, "o"), where=is_copy)
        return [
            *steps,
            *(Prepare(*scratch, when=when) for scratch in self.pairing.comparison()),
            Prepare(_DOUBTS, self._doubts(), when=when),
            self._refusal(when),
            Prepare("vf_surplus", copies, "surplus", when=when),
            *self._changes(when),
        ]

    def _doubts(self) -> Query:
        """The stored rows that show that the batch is not a redelivery of them all."""
        writes, shown = self.writes, cols(self.writes.names, "o")
        stored = table(writes.target.relation, "t")
        dated = (
            not_null(col(writes.target[self.pairing.day].name, "o")) if self.pairing.day else None
        )
        # A row that lost its match to another class may be no surplus copy, if any match is free.
        is_free = absent("vf_fresh", "m", PAIRS)
        is_shared = exists(
            table(MATCHES, "k"),
            eq(col("vf_fresh", "k"), col("vf_fresh", "m")),
            op(col("vf_class", "k"), "<>", col("vf_class", "m")),
        )
        open_classes = union_all(
            select(cols(["vf_class"], "m"), table(MATCHES, "m"), where=condition)
            for condition in (is_free, all_of(is_shared, exists(table(MATCHES, "m"), is_free)))
        )
        contested = exists(sub(open_classes, "c"), eq(col("vf_class", "c"), col("vf_class", "o")))
        # A NULL stands for any value only in a column that was added since, and has none yet.
        overwritten = (
            all_of(
                is_null(col(n, "o")), not_null(col(n, "n")), exists(stored, not_null(col(n, "t")))
            )
            for n in self.pairing.signature
            if n not in self.pairing.roles
        )
        return union_all(
            [
                select(shown, table(MISSING, "o"), where=dated),
                select(shown, table(UNPAIRED, "o"), where=contested),
                self.pairing.pairs(shown, any_of(*overwritten)),
            ]
        )

    def _refusal(self, when: Query) -> Step:
        """A batch that leaves doubts must be a rerun, or have nothing in common with the scope."""
        writes, dialect = self.writes, self.writes.context.dialect
        identity = [self.pairing.signature[name] for name in self.pairing.identity]
        stored = sub(self.pairing.signed(writes.stored(self.pairing.scope)), "o")
        unchanged = all_of(
            same_values([sign.name for sign in identity], "o", "n"),
            same_values(self.pairing.named(writes.fact.measures), "o", "n"),
        )
        repeated = sub(self.pairing.pairs(cols(["vf_fresh"], "p"), unchanged), "k")
        is_news = not_exists(repeated, eq(col("vf_fresh", "k"), col("vf_fresh", "f")))
        shown = cols(writes.names, "n")
        overlap = union_all(
            [
                self.pairing.pairs(shown),
                select(
                    shown,
                    sub(self.pairing.signed(writes.rows_of(BATCH)), "n"),
                    where=exists(stored, same_keys(dialect, identity, "n", "o")),
                ),
            ]
        )
        ambiguous = all_of(exists(table(_DOUBTS)), exists(table(FRESH, "f"), is_news))
        # The rows that differ come first, since they show what has changed.
        is_stored = not_exists(
            table(NEW, "w"), same_keys(dialect, [writes.target[n] for n in shown], "n", "w")
        )
        rows = select(shown, sub(overlap, "n"), where=ambiguous, distinct=True)
        key = ", ".join(
            self.pairing.named([self.pairing.day] if self.pairing.day else self.pairing.identity)
        )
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
        repairs = self.pairing.pairs(
            cols([*writes.names, "vf_old"], "o") | wanted | {"vf_copy": copy}, changed
        )
        in_scope = any_of(*self.pairing.scope)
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
            cols(["vf_old"]), table(PAIRS, "p"), where=absent("vf_old", "p", "vf_repairs")
        )
        new = select(cols(writes.names), table(FRESH, "n"), where=absent("vf_fresh", "n", PAIRS))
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
        key, delivered = self.pairing.roles.get(name), col(name, "n")
        if key and key.follows_versions and not key.as_of_field:
            return case((key.is_unknown("o"), delivered), otherwise=col(name, "o"))
        return delivered
