"""Reducing a dimension's batch to one row per member and moment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.conflicts import is_tied, ranked, wins
from vaultflow.core.compile.context import Context
from vaultflow.core.compile.dimensional.rows import (
    SOURCE,
    equal_keys,
    holds,
    same_keys,
    same_values,
)
from vaultflow.core.compile.dimensional.ties import CONFLICT, Ties
from vaultflow.core.compile.own_tables import keep_rejects
from vaultflow.core.model.dimensional.tables import Dimension, DimensionalSettings, Policy
from vaultflow.core.model.types import TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import EXPECTED, Prepare, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, table

# A source row's effective date, or else its load date, if it has either.
AT = "_vf_at"
# The stored rows of the members that the batch may change. `_vf_age` is 1 on the latest.
STORED = "_vf_stored"
_CHANGED, _ROWS, _TIES = "_vf_changed", "_vf_rows", "_vf_ties"

LATE = "late"


@dataclass(frozen=True)
class Members:
    """`SOURCE` holds the keys, the compared columns, `AT`, any copied surrogate, and the
    columns of `ties`."""

    context: Context
    settings: DimensionalSettings
    dimension: Dimension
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
    ties: Ties
    # How the source could say which of a member's rows is newer.
    advice: str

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
        return sql.coalesce(col(AT, alias), now) if self.is_timed else sql.lit(now)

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
                sql.desc(self.column(n, "t"))
                for n in (settings.from_column, settings.version_column)
            ]
        equal = same_values(self.compared, "s", "t")
        unchanged = sql.exists(stored, self.same_member("s", "t"), is_open, equal, also_compared)
        keys = cols([key.name for key in self.keys], "s")
        first, source = self.target.is_empty, table(SOURCE, "s")
        changed = select(
            keys, source, where=all_of(self.usable, sql.not_(unchanged)), distinct=True
        )
        if first:
            several = sql.op(sql.count(), ">", 1)
            changed = select(keys, source, group_by=keys.values(), having=several)
        aged = {"_vf_age": sql.row_number(self.key_columns("t"), age or ())}
        history = sql.extended(
            stored, "t", aged, where=sql.lit(False) if first else self._is_changed("t")
        )
        steps: list[Step] = [
            Prepare(_CHANGED, changed),
            Prepare(STORED, history),
            Prepare(_ROWS, self._rows(all_of(self.usable, self._is_changed("s")))),
            Prepare(_TIES, self._ties()),
        ]
        if self.ties.conflicts == "fail":
            shown, moment = self.content("r"), self._moment_key("r")
            tied = select(shown, table(_TIES, "r"), where=is_tied(), order_by=moment)
            steps.append(self.ties.refusal(tied, self.advice, sql.any_row(_TIES)))
        return steps

    def _is_changed(self, alias: str) -> Expr:
        return sql.exists(table(_CHANGED, "c"), self.same_member("c", alias))

    def lone_rows(self) -> list[Query]:
        """On the first load, the rows that are their member's only one, and so need no order."""
        alone = all_of(self.usable, sql.not_(self._is_changed("s")))
        rows = select(cols([*self.carried, AT], "s"), table(SOURCE, "s"), where=alone)
        return [rows] if self.target.is_empty else []

    def _rows(self, where: Expr) -> Query:
        """`_vf_counts` marks the newest rows of each moment, and `_vf_alone` a single such row."""
        late, joins = sql.lit(False), []
        if self.is_versioned and self.is_timed:
            latest = self.same_member("s", "o"), eq(col("_vf_age", "o"), 1)
            joins.append(sql.join(table(STORED, "o"), *latest, side="LEFT"))
            since = self.column(self.settings.from_column, "o")
            late = sql.coalesce(sql.op(self.moment("s"), "<", since), False)
        moment, at = self._moment_key("s"), col(AT, "s")
        # Effective dates make moments, so only other columns can order the rows of one.
        recency = self.ties.recency("s") if self.effective_field else self.ties.recency("s", at)
        newest_first = [sql.desc(value) for value in recency]
        rank = sql.over(sql.fn("RANK"), moment, newest_first) if recency else sql.lit(1)
        # A running count takes in the row's peers, so it equals the rank only if there is none.
        up_to_here = sql.over(sql.count(), moment, newest_first)
        marks = {"_vf_alone": eq(up_to_here, rank), "_vf_counts": eq(rank, 1), "_vf_late": late}
        return sql.extended(table(SOURCE, "s"), "s", marks, *joins, where=where)

    def _moment_key(self, alias: str) -> list[Expr]:
        """What the rows share of which only one can be loaded."""
        keys = self.key_columns(alias)
        return [*keys, col(AT, alias)] if self.effective_field else keys

    def _applies(self, alias: str) -> Expr:
        return all_of(col("_vf_counts", alias), sql.not_(col("_vf_late", alias)))

    def _ties(self) -> Query:
        """The rows that are equally new. Few loads have any, so only these are sorted by value."""
        exact, keys = self.context.dialect.exact, {key.name for key in self.keys}
        return ranked(
            table(_ROWS, "r"),
            "r",
            key=self._moment_key("r"),
            recency=[],
            values=[exact(col(n, "r"), self.target[n].type) for n in self._values if n not in keys],
            where=all_of(self._applies("r"), sql.not_(col("_vf_alone", "r"))),
        )

    @property
    def _values(self) -> list[str]:
        return [*self.compared, self.copied_key] if self.copied_key else [*self.compared]

    @property
    def content_columns(self) -> list[Column]:
        dated = [Column(self.effective_field, TIMESTAMP)] if self.effective_field else []
        return list({c.name: c for c in (*dated, *(self.target[n] for n in self.carried))}.values())

    def content(self, alias: str) -> dict[str, Expr]:
        """What the rejects keep of a row. A load date is left out, since it may be the clock's."""
        dated = {self.effective_field: col(AT, alias)} if self.effective_field else {}
        return {**dated, **cols(self.carried, alias)}

    def winners(self) -> Query:
        """At most one row per member and `AT`, with the carried columns."""
        return sql.union_all([self.ordered_winners(), *self.lone_rows()])

    def ordered_winners(self) -> Query:
        """The `winners` that are not among the `lone_rows`."""
        columns = cols([*self.carried, AT], "r")
        alone = all_of(self._applies("r"), col("_vf_alone", "r"))
        return sql.union_all(
            [
                select(columns, table(_ROWS, "r"), where=alone),
                select(columns, table(_TIES, "r"), where=wins(self.ties.set_aside)),
            ]
        )

    def keep_rejects(self) -> list[Step]:
        steps: list[Step] = []
        if self.ties.conflicts != "fail":
            lost = select(self.content("r"), table(_TIES, "r"), where=self.ties.rejected)
            when, columns = sql.any_row(_TIES), self.content_columns
            steps += keep_rejects(
                self.context, self.dimension, {CONFLICT: lost}, columns, "_vf_lost", when
            )
            steps.append(self.ties.count(lost, when))
        if self.is_versioned and self.is_timed:
            steps += self._keep_late_rows()
        return steps

    def _keep_late_rows(self) -> list[Step]:
        """Those of which the table has no trace after the load."""
        versioned = [name for name, policy in self.compared.items() if policy is Policy.VERSION]
        stored, source = table(self.target.relation, "t"), table(_ROWS, "r")
        is_late = all_of(col("_vf_counts", "r"), col("_vf_late", "r"))
        absent = sql.not_exists(
            stored, self.same_member("r", "t"), same_values(versioned, "r", "t")
        )
        late = select(self.content("r"), source, where=all_of(is_late, absent))
        # A source that has a member's whole history also has rows from before the table began.
        is_history = sql.exists(
            table(_ROWS, "n"), self.same_member("n", "r"), sql.op(col(AT, "n"), ">", col(AT, "r"))
        )
        history = select(self.content("r"), source, where=all_of(is_late, absent, is_history))
        when, columns = holds(sql.exists(source, is_late)), self.content_columns
        return [
            *keep_rejects(
                self.context, self.dimension, {LATE: late}, columns, "_vf_late_rows", when
            ),
            Prepare("_vf_history", history, EXPECTED, when=when),
        ]

    def tallies(self) -> dict[str, Query]:
        return {
            "late": sql.row_count(table(_ROWS), all_of(col("_vf_counts"), col("_vf_late"))),
            "superseded": sql.row_count(table(_ROWS), sql.not_(col("_vf_counts"))),
        }

    def same_load_date(self, rows: str, stored: str) -> Expr:
        return sql.same(col(AT, rows), self.column(self.settings.load_date_column, stored))
