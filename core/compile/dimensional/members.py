"""Reducing a dimension's batch to one row per member and moment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.convert import row_json
from vaultflow.core.compile.dimensional.rows import (
    SOURCE,
    equal_keys,
    holds,
    same_keys,
    same_values,
)
from vaultflow.core.compile.own_tables import keep_rejects, rejects_layout
from vaultflow.core.model.dimensional import DimensionalSettings, Policy
from vaultflow.core.model.types import TIMESTAMP
from vaultflow.core.sql.pipeline import Prepare, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import (
    Expr,
    Query,
    all_of,
    any_of,
    coalesce,
    col,
    cols,
    count,
    desc,
    eq,
    exists,
    extended,
    fn,
    join,
    lit,
    not_,
    not_exists,
    op,
    over,
    row_count,
    row_number,
    same,
    select,
    sub,
    table,
    union_all,
)

# A source row's effective date, or else its load date, if it has either.
AT = "vf_at"
# The stored rows of the members that the batch may change. `vf_age` is 1 on the latest.
STORED = "vf_stored"
_CHANGED, _ROWS, _TIES = "vf_changed", "vf_rows", "vf_ties"

CONFLICT, LATE = "conflicting duplicate", "late"


@dataclass(frozen=True)
class Members:
    """`SOURCE` holds the keys, the compared columns, `AT` and any copied surrogate."""

    context: Context
    settings: DimensionalSettings
    name: str
    target: Table
    keys: tuple[Column, ...]
    compared: Mapping[str, Policy]
    copied_key: str | None
    # Which rows of `SOURCE`, called `s`, are loaded at all.
    usable: Expr
    is_versioned: bool
    # The source field that makes each of a member's rows a moment of its own.
    effective_field: str | None
    # Whether `AT` says when a change takes effect.
    is_timed: bool

    def column(self, name: str, alias: str) -> Expr:
        return col(self.target[name].name, alias)

    def key_columns(self, alias: str) -> list[Expr]:
        return [col(key.name, alias) for key in self.keys]

    def key_order(self, alias: str) -> list[Expr]:
        return [self.context.dialect.exact(col(key.name, alias), key.type) for key in self.keys]

    def same_member(self, left: str, right: str) -> Expr:
        if len(self.keys) == 1:
            return equal_keys(self.keys, left, right)
        return same_keys(self.context.dialect, self.keys, left, right)

    def moment(self, alias: str) -> Expr:
        now = self.context.load_date
        return coalesce(col(AT, alias), now) if self.is_timed else lit(now)

    @cached_property
    def carried(self) -> list[str]:
        """The table's columns that come from the source."""
        copied = [self.copied_key] if self.copied_key else []
        return list(dict.fromkeys([*copied, *(key.name for key in self.keys), *self.compared]))

    def steps(self, also_compared: Expr | None = None) -> list[Step]:
        """Fill what `winners` reads. Most members are unchanged, and go no further than here."""
        stored, settings = table(self.target.relation, "t"), self.settings
        is_open = age = None
        if self.is_versioned:
            is_open = eq(self.column(settings.to_column, "t"), settings.open_end)
            age = [
                desc(self.column(n, "t")) for n in (settings.from_column, settings.version_column)
            ]
        equal = same_values(self.compared, "s", "t")
        unchanged = exists(stored, self.same_member("s", "t"), is_open, equal, also_compared)
        keys = cols([key.name for key in self.keys], "s")
        first, source = self.target.is_empty, table(SOURCE, "s")
        changed = select(keys, source, where=all_of(self.usable, not_(unchanged)), distinct=True)
        if first:
            several = op(count(), ">", 1)
            changed = select(keys, source, group_by=keys.values(), having=several)
        aged = {"vf_age": row_number(self.key_columns("t"), age or ())}
        history = extended(stored, "t", aged, where=lit(False) if first else self._is_changed("t"))
        return [
            Prepare(_CHANGED, changed),
            Prepare(STORED, history),
            Prepare(_ROWS, self._rows(all_of(self.usable, self._is_changed("s")))),
            Prepare(_TIES, self._ties()),
        ]

    def _is_changed(self, alias: str) -> Expr:
        return exists(table(_CHANGED, "c"), self.same_member("c", alias))

    def lone_rows(self) -> list[Query]:
        """On the first load, the rows that are their member's only one, and so need no order."""
        alone = all_of(self.usable, not_(self._is_changed("s")))
        rows = select(cols([*self.carried, AT], "s"), table(SOURCE, "s"), where=alone)
        return [rows] if self.target.is_empty else []

    def _rows(self, where: Expr) -> Query:
        keys, at = self.key_columns("s"), col(AT, "s")
        newest = eq(over(fn("RANK"), keys, [desc(at)]), 1)
        late, joins = lit(False), []
        if self.is_versioned and self.is_timed:
            latest = self.same_member("s", "o"), eq(col("vf_age", "o"), 1)
            joins.append(join(table(STORED, "o"), *latest, side="LEFT"))
            since = self.column(self.settings.from_column, "o")
            late = coalesce(op(self.moment("s"), "<", since), False)
        # A running count takes in the row's peers, so it equals the rank only if there is none.
        up_to_here = over(count(), keys, [desc(at)])
        marks = {
            "vf_alone": eq(up_to_here, over(fn("RANK"), keys, [desc(at)])),
            "vf_counts": lit(True) if self.effective_field else newest,
            "vf_late": late,
        }
        return extended(table(SOURCE, "s"), "s", marks, *joins, where=where)

    def _applies(self, alias: str) -> Expr:
        return all_of(col("vf_counts", alias), not_(col("vf_late", alias)))

    def _ties(self) -> Query:
        """Of different rows for one moment, the one that brings something new wins."""
        dialect, names = self.context.dialect, [*self.carried, AT]

        def moment(alias: str) -> list[Expr]:
            return [*self.key_columns(alias), col(AT, alias)]

        def last(name: str, alias: str) -> Expr:
            return desc(dialect.exact(col(name, alias), self.target[name].type))

        copy = row_number(
            [*moment("r"), *cols(self.compared, "r").values()],
            [last(self.copied_key, "r")] if self.copied_key else [],
        )
        tied = all_of(self._applies("r"), not_(col("vf_alone", "r")))
        copies = select(cols(names, "r") | {"vf_copy": copy}, table(_ROWS, "r"), where=tied)
        stored = (
            table(STORED, "o"),
            self.same_member("v", "o"),
            same_values(self.compared, "v", "o"),
        )
        marks = {
            "vf_rivals": over(count(), moment("v")),
            "vf_is_new": all_of(not_exists(*stored), not_(self._was_rejected("v"))),
            "vf_is_open": exists(*stored, eq(col("vf_age", "o"), 1)),
        }
        variants = select(cols(names, "v") | marks, sub(copies, "v"), where=eq(col("vf_copy"), 1))
        is_new, is_open = col("vf_is_new", "w"), col("vf_is_open", "w")
        order = [desc(is_new), desc(is_open), *(last(name, "w") for name in self.compared)]
        place = row_number(moment("w"), order)
        wins = all_of(eq(place, 1), any_of(eq(col("vf_rivals", "w"), 1), is_new, is_open))
        return extended(sub(variants, "w"), "w", {"vf_place": place, "vf_wins": wins})

    @property
    def content_columns(self) -> list[Column]:
        dated = [Column(self.effective_field, TIMESTAMP)] if self.effective_field else []
        return list({c.name: c for c in (*dated, *(self.target[n] for n in self.carried))}.values())

    def content(self, alias: str) -> dict[str, Expr]:
        """What the rejects keep of a row. A load date is left out, since it may be the clock's."""
        dated = {self.effective_field: col(AT, alias)} if self.effective_field else {}
        return {**dated, **cols(self.carried, alias)}

    def _was_rejected(self, alias: str) -> Expr:
        dialect = self.context.dialect
        rejects = self.context.table(rejects_layout(self.context.home_schema))
        values = self.content(alias)
        content = row_json(
            dialect, {c.name: (values[c.name], c.type) for c in self.content_columns}
        )
        return exists(
            table(rejects.relation, "kept"),
            eq(col(rejects["table_name"].name, "kept"), self.name),
            eq(col(rejects["reason"].name, "kept"), CONFLICT),
            eq(col(rejects["content"].name, "kept"), content),
        )

    def winners(self) -> Query:
        """At most one row per member and `AT`, with the carried columns."""
        return union_all([self.ordered_winners(), *self.lone_rows()])

    def ordered_winners(self) -> Query:
        """The `winners` that are not among the `lone_rows`."""
        columns = cols([*self.carried, AT], "r")
        alone = all_of(self._applies("r"), col("vf_alone", "r"))
        return union_all(
            [
                select(columns, table(_ROWS, "r"), where=alone),
                select(columns, table(_TIES, "r"), where=col("vf_wins", "r")),
            ]
        )

    def keep_rejects(self) -> list[Step]:
        """The rows that lost or came late, and of which the table has no trace after the load."""

        def keep(reason: str, scratch: str, condition: Expr, names: list[str]) -> list[Step]:
            stored, source = table(self.target.relation, "t"), table(scratch, "r")
            absent = not_exists(stored, self.same_member("r", "t"), same_values(names, "r", "t"))
            rows = {reason: select(self.content("r"), source, where=all_of(condition, absent))}
            when, columns = holds(exists(source, condition)), self.content_columns
            return keep_rejects(self.context, self.name, rows, columns, f"{scratch}_lost", when)

        steps = keep(CONFLICT, _TIES, not_(col("vf_wins", "r")), list(self.compared))
        if self.is_versioned and self.is_timed:
            versioned = [name for name, policy in self.compared.items() if policy is Policy.VERSION]
            steps += keep(
                LATE, _ROWS, all_of(col("vf_counts", "r"), col("vf_late", "r")), versioned
            )
        return steps

    def tallies(self) -> dict[str, Query]:
        tied = all_of(eq(col("vf_place"), 1), op(col("vf_rivals"), ">", 1))
        return {
            "late": row_count(table(_ROWS), all_of(col("vf_counts"), col("vf_late"))),
            "superseded": row_count(table(_ROWS), not_(col("vf_counts"))),
            "tied": row_count(table(_TIES), tied),
        }

    def same_load_date(self, rows: str, stored: str) -> Expr:
        return same(col(AT, rows), self.column(self.settings.load_date_column, stored))
