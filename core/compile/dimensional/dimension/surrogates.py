"""A dimension's surrogate keys, and its unknown row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vaultflow.core.compile.dimensional.dimension.members import Members
from vaultflow.core.compile.dimensional.rows import (
    SOURCE,
    holds,
    next_keys,
    same_values,
    unknown_key,
)
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.dimensional.model import ResolvedDimension
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import INSERTED, ROWS, TARGET, UPDATED, Change, Guard, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, all_of, col, cols, eq, select, sub, table


@dataclass(frozen=True)
class Surrogates:
    own: ResolvedDimension
    target: Table
    dialect: Dialect

    @property
    def key(self) -> Column:
        return self.target[self.own.key]

    @property
    def generated(self) -> str | None:
        return self.key.name if self.own.dimension.keyed_by == "generated" else None

    def is_unknown(self, alias: str) -> Expr:
        return sql.same(col(self.key.name, alias), unknown_key(self.dialect, self.key.type))

    def next(self, order: Sequence[Expr]) -> dict[str, sql.Operand]:
        """The key of each new row, if keys are generated."""
        key = self.generated
        return {key: next_keys(self.dialect, self.target, key, order)} if key else {}

    def before(self, members: Members) -> list[Step]:
        """Refuse members that come without their key, and give one to stored rows that lack it."""
        if not self.own.surrogate:
            return []
        key, steps = self.key.name, list[Step]()
        identity = [column.name for column in members.keys]
        if self.generated:
            if members.is_versioned:
                identity.append(self.target[members.settings.version_column].name)
            real = sql.any_of(*map(sql.not_null, members.key_columns("k")))
            keyless = select(
                cols(identity, "k"),
                table(self.target.relation, "k"),
                where=all_of(real, sql.is_null(col(key, "k"))),
                distinct=True,
            )
            order = [*members.key_order("k"), col(identity[-1], "k")]
            rows = sql.extended(sub(keyless, "k"), "k", self.next(order))
        else:
            source, keyless_row = table(SOURCE, "s"), sql.is_null(col(key, "s"))
            faults = select(members.content("s"), source, where=all_of(members.usable, keyless_row))
            problem = f"rows have no {self.own.key_field}, which is the dimension's key"
            steps.append(Guard(faults, problem, "Return it for every member."))
            lowest = [self.dialect.exact(col(key, "s"), self.key.type)]
            ranked = sql.extended(
                source,
                "s",
                {"_vf_copy": sql.row_number(members.key_columns("s"), lowest)},
                where=members.usable,
            )
            rows = select(cols([key, *identity]), sub(ranked, "k"), where=eq(col("_vf_copy"), 1))
        if self.target.is_empty:
            return steps
        missing = sql.is_null(col(key, TARGET))
        match = all_of(
            missing, members.same_member(ROWS, TARGET), same_values(identity, ROWS, TARGET)
        )
        needed = holds(sql.exists(table(self.target.relation, TARGET), missing))
        return [*steps, Change(self.target, "update", rows, UPDATED, match, (key,), when=needed)]

    def after(self, members: Members, unknown_row: Mapping[str, sql.Operand]) -> list[Step]:
        if not self.own.surrogate:
            return []
        key, stored = self.key.name, table(self.target.relation, "t")
        unknown = unknown_key(self.dialect, self.key.type)
        row = select(
            {key: unknown, **unknown_row}, where=sql.not_exists(stored, eq(col(key), unknown))
        )
        steps: list[Step] = [Change(self.target, "add", row, INSERTED)]
        if self.own.key_field:
            written = sql.exists(sub(members.winners(), "w"), eq(col(key, "w"), col(key, "t")))
            names = [key, *(column.name for column in members.keys)]
            holders = select(cols(names, "t"), stored, where=written, distinct=True)
            counted = sql.extended(
                sub(holders, "h"), "h", {"_vf_holders": sql.over(sql.count(), [col(key, "h")])}
            )
            shared = select(
                cols(names), sub(counted, "c"), where=sql.op(col("_vf_holders"), ">", 1)
            )
            problem = f"different members share one {key}, so a fact would join to both"
            steps.append(Guard(shared, problem, f"Give each its own {self.own.key_field}."))
        return steps
