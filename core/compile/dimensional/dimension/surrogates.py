"""A dimension's surrogate keys, and its unknown row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from vaultflow.core.compile.dimensional.dimension.members import Members
from vaultflow.core.compile.dimensional.rows import SOURCE, has_value, holds, next_keys, unknown_key
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.dimensional.model import ResolvedDimension
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Guard, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, all_of, col, cols, eq, select, table


@dataclass(frozen=True)
class Surrogates:
    own: ResolvedDimension
    target: Table
    dialect: Dialect
    # The versions that it has removed, whose keys stay taken.
    removed: Table | None

    @property
    def key(self) -> Column:
        return self.target[self.own.key]

    @property
    def generated(self) -> str | None:
        return self.key.name if self.own.dimension.keyed_by == "generated" else None

    def is_unknown(self, alias: str) -> Expr:
        return sql.same(col(self.key.name, alias), unknown_key(self.dialect, self.key.type))

    def next(self, number: Expr) -> dict[str, sql.Operand]:
        """The key of each new row, if keys are generated."""
        key = self.generated
        return {key: next_keys(self.dialect, self.target, key, number, self.removed)} if key else {}

    def before(self, members: Members) -> Iterator[Step]:
        """Refuse members that come without their key, and give one to stored rows that lack it."""
        if field := self.own.key_field:
            is_keyless = all_of(members.usable, sql.is_null(col(self.key.name, "s")))
            yield Guard(
                select(members.content("s"), table(SOURCE, "s"), where=is_keyless),
                f"rows have no {field}, which is the dimension's key",
                "Return it for every member.",
                title="Refuse members without a surrogate key",
            )
        if self.own.surrogate and not (self.target.is_empty or members.context.reads_deltas):
            yield self._fill_in_keys(members)

    def _fill_in_keys(self, members: Members) -> Step:
        key, names = self.key.name, members.key_names
        stored, missing = table(self.target.relation, TARGET), sql.is_null(col(key, TARGET))
        match = all_of(missing, members.same_member(ROWS, TARGET))
        if self.generated:
            is_keyless, order = all_of(has_value(names, TARGET), missing), members.key_order("k")
            if self.own.dimension.is_versioned:  # Each version gets its own.
                version = self.target[members.settings.version_column].name
                names, order = [*names, version], [*order, col(version, "k")]
                match = all_of(match, sql.same(col(version, ROWS), col(version, TARGET)))
            keyless = select(cols(names, TARGET), stored, where=is_keyless, distinct=True)
            keyed = self.next(sql.row_number(order=order))
            rows = sql.extended(sql.stage("keyless", keyless, "k"), "k", keyed)
        else:
            lowest = [self.dialect.exact(col(key, "s"), self.key.type)]
            source, member = table(SOURCE, "s"), members.key_columns("s")
            rows = sql.first_per(
                source, member, lowest, columns=cols([key, *names]), where=members.usable
            )
        title, needed = (
            "Give a key to stored rows that lack one",
            holds(sql.exists(stored, missing)),
        )
        return Change(self.target, "update", rows, match, (key,), title=title, when=needed)

    def after(self, members: Members, unknown_row: Mapping[str, sql.Operand]) -> Iterator[Step]:
        if not self.own.surrogate:
            return
        key, stored = self.key.name, table(self.target.relation, "t")
        unknown = unknown_key(self.dialect, self.key.type)
        absent = sql.not_exists(stored, eq(col(key), unknown))
        row = select({key: unknown, **unknown_row}, where=absent)
        yield Change(self.target, "add", row, title="Add the unknown row, if it is missing")
        if field := self.own.key_field:
            written = sql.exists(members.winners(), eq(col(key, "w"), col(key, "t")))
            names = [key, *members.key_names]
            holders = select(cols(names, "t"), stored, where=written, distinct=True)
            count = {"_vf_holders": sql.over(sql.count(), [col(key, "h")])}
            counted = sql.extended(sql.stage("key_holders", holders, "h"), "h", count)
            is_shared = sql.op(col("_vf_holders"), ">", 1)
            yield Guard(
                select(cols(names), sql.stage("counted", counted, "c"), where=is_shared),
                f"different members share one {key}, so a fact would join to both",
                f"Give each its own {field}.",
                title="Refuse a surrogate key that two members share",
            )
