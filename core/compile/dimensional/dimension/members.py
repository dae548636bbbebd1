"""Reducing a dimension's batch to one row per member and moment.

    source: key  load_dt  city          winners: key  city
            C1   Jan      Rome                   C1   Bern
            C1   Feb      Bern

With an effective date in place of the load date, both rows win: each is a moment of its own.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.dimensional.rows import (
    SOURCE,
    holds,
    same_keys,
    same_members,
    same_values,
)
from vaultflow.core.compile.dimensional.ties import Duplicates, Ties
from vaultflow.core.compile.own_tables import Rejects, keep_rejects
from vaultflow.core.model.dimensional.tables import Dimension, DimensionalSettings, Policy
from vaultflow.core.model.types import TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import EXPECTED, Prepare, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, table

# A source row's effective date, or else its load date, if the source has either.
AT = "_vf_at"
# The latest stored version of each member that the batch may change.
LATEST = "_vf_latest"
# The keys of the members whose rows need a closer look, and those rows.
_MEMBERS, _ROWS = "_vf_members", "_vf_rows"
_IS_NEWEST, _IS_SOLE, _IS_LATE = "_vf_newest", "_vf_sole", "_vf_late"
# On a first load: a source row's place in the order of the keys, and whether its key repeats.
NUMBER, _REPEATS = "_vf_number", "_vf_repeats"

LATE = "late"


@dataclass(frozen=True)
class Members:
    """`SOURCE` holds the `carried` columns, any `AT`, and the columns of `ties`."""

    context: Context
    settings: DimensionalSettings
    dimension: Dimension
    target: Table
    keys: tuple[Column, ...]
    compared: Mapping[str, Policy]
    copied_key: str | None
    # Which rows of `SOURCE`, called `s`, are loaded at all.
    usable: Expr
    # The source field that makes each of a member's rows a moment of its own.
    effective_field: str | None
    load_date_field: str | None
    ties: Ties
    # How the source could say which of a member's rows is newer.
    advice: str

    @property
    def is_timed(self) -> bool:
        """Whether `AT` says when a change takes effect."""
        is_hybrid = self.dimension.history == "hybrid"
        return bool(self.effective_field or (is_hybrid and self.load_date_field))

    @property
    def has_versions(self) -> bool:
        """Whether any are stored, and so there is a `LATEST`."""
        return self.dimension.is_versioned and not self.target.is_empty

    @property
    def may_be_late(self) -> bool:
        return self.has_versions and self.is_timed

    @property
    def key_names(self) -> list[str]:
        return [key.name for key in self.keys]

    def column(self, name: str, alias: str) -> Expr:
        return col(self.target[name].name, alias)

    def key_columns(self, alias: str) -> list[Expr]:
        return [col(key.name, alias) for key in self.keys]

    def key_order(self, alias: str) -> list[Expr]:
        return [self.context.dialect.exact(col(key.name, alias), key.type) for key in self.keys]

    def same_member(self, left: str, right: str) -> Expr:
        return same_members(self.context.dialect, self.keys, left, right)

    def moment(self, alias: str) -> Expr:
        if self.effective_field:  # A row without one has been refused.
            return col(AT, alias)
        now = self.context.load_date
        return sql.coalesce(col(AT, alias), now) if self.is_timed else sql.lit(now)

    @cached_property
    def carried(self) -> list[str]:
        """The table's columns that come from the source."""
        copied = [self.copied_key] if self.copied_key else []
        return list(dict.fromkeys([*copied, *self.key_names, *self.compared]))

    @cached_property
    def _winner_columns(self) -> list[str]:
        return [*self.carried, AT] if self.effective_field or self.load_date_field else self.carried

    @property
    def is_numbered(self) -> bool:
        """Whether `SOURCE` is to be `numbered`."""
        return self.target.is_empty and self.dimension.keyed_by == "generated"

    def numbered(self, source: Query) -> Query:
        """One sort finds the repeated keys, and if there is none, gives each member its number."""
        order = self.key_order("s")
        repeats = (sql.same(key, sql.over(sql.fn("LAG", key), (), order)) for key in order)
        marks = {NUMBER: sql.row_number(order=order), _REPEATS: all_of(*repeats)}
        return sql.extended(sql.stage("source_rows", source, "s"), "s", marks)

    def numbered_rows(self) -> Expr:
        """The `winners` with their NUMBER, `when_all_lone`. Rows without a key come last."""
        columns = cols([*self._winner_columns, NUMBER], "s")
        return sql.stage("members", select(columns, table(SOURCE, "s"), where=self.usable), "w")

    @property
    def when_all_lone(self) -> Query | None:
        """The `when` for `numbered_rows`: no member has several rows. None unless `is_numbered`."""
        return sql.no_row(_MEMBERS) if self.is_numbered else None

    @property
    def unless_all_lone(self) -> Query | None:
        """The `when` of the usual insert, which always runs unless `is_numbered`."""
        return sql.any_row(_MEMBERS) if self.is_numbered else None

    def steps(self, also_compared: Expr | None = None) -> Iterator[Step]:
        """Fill what `winners` reads."""
        if self.target.is_empty:
            yield Prepare(
                _MEMBERS, self._repeated(), title="Find the members that have several rows"
            )
        else:
            changed = self._changed_members(also_compared)
            yield Prepare(_MEMBERS, changed, title="Find the new and changed members")
        if self.has_versions:
            yield Prepare(LATEST, self._latest_versions(), title="Read their latest versions")
        yield Prepare(_ROWS, self._marked_rows(), title="Collect their rows, and mark the newest")
        is_newest = col(_IS_NEWEST, "r") if self._recency else None
        is_duplicate = all_of(is_newest, sql.not_(col(_IS_SOLE, "r")), self._is_on_time)
        yield from self.duplicates.steps(table(_ROWS, "r"), is_duplicate, self.advice)

    def _repeated(self) -> Query:
        keys, source = cols(self.key_names), table(SOURCE, "s")
        if self.is_numbered:
            return select(keys, source, where=all_of(col(_REPEATS), self.usable), distinct=True)
        return select(keys, source, group_by=keys.values(), having=sql.op(sql.count(), ">", 1))

    def _changed_members(self, also_compared: Expr | None) -> Query:
        """Most members are unchanged, and go no further than here."""
        is_open = None
        if self.has_versions:
            is_open = eq(self.column(self.settings.to_column, "t"), self.settings.open_end)
        stored, equal = table(self.target.relation, "t"), same_values(self.compared, "s", "t")
        changed = sql.not_exists(stored, self.same_member("s", "t"), is_open, equal, also_compared)
        keys = cols(self.key_names, "s")
        return select(keys, table(SOURCE, "s"), where=all_of(self.usable, changed), distinct=True)

    def _is_listed(self, alias: str) -> Expr:
        return sql.exists(table(_MEMBERS, "m"), self.same_member("m", alias))

    def _latest_versions(self) -> Query:
        order = self.settings.from_column, self.settings.version_column
        last_first = [sql.desc(self.column(name, "t")) for name in order]
        stored, keys = table(self.target.relation, "t"), self.key_columns("t")
        return sql.first_per(stored, keys, last_first, where=self._is_listed("t"), name="versions")

    @cached_property
    def _recency(self) -> list[Expr]:
        """Effective dates make moments, so only other columns can order the rows of one."""
        by_load_date = self.load_date_field and not self.effective_field
        return self.ties.recency("s", col(AT, "s") if by_load_date else None)

    def _marked_rows(self) -> Query:
        moment, newest_first = self._moment_key("s"), [sql.desc(value) for value in self._recency]
        # This counts the rows that are at least as new, so it is 1 only for a sole newest row.
        marks = {_IS_SOLE: eq(sql.over(sql.count(), moment, newest_first), 1)}
        joins = []
        if newest_first:
            marks[_IS_NEWEST] = eq(sql.over(sql.fn("RANK"), moment, newest_first), 1)
        if self.may_be_late:
            joins.append(sql.join(table(LATEST, "o"), self.same_member("s", "o"), side="LEFT"))
            since = self.column(self.settings.from_column, "o")
            marks[_IS_LATE] = sql.coalesce(sql.op(self.moment("s"), "<", since), False)
        where = all_of(self.usable, self._is_listed("s"))
        return sql.extended(table(SOURCE, "s"), "s", marks, *joins, where=where)

    def _moment_key(self, alias: str) -> list[Expr]:
        """What the rows share of which only one can be loaded."""
        keys = self.key_columns(alias)
        return [*keys, col(AT, alias)] if self.effective_field else keys

    @property
    def _is_on_time(self) -> Expr | None:
        return sql.not_(col(_IS_LATE, "r")) if self.may_be_late else None

    @property
    def _is_late(self) -> Expr:
        """A row that a newer one supersedes does not count as late too."""
        return all_of(col(_IS_LATE, "r"), col(_IS_NEWEST, "r") if self._recency else None)

    @cached_property
    def duplicates(self) -> Duplicates:
        names = [*self.compared, self.copied_key] if self.copied_key else self.compared
        values = [self.target[name] for name in names if name not in self.key_names]
        key = self._moment_key("r")
        return Duplicates(self.ties, key, values, self._winner_columns, self.content("r"))

    @property
    def content_columns(self) -> list[Column]:
        dated = [Column(self.effective_field, TIMESTAMP)] if self.effective_field else []
        return list({c.name: c for c in (*dated, *(self.target[n] for n in self.carried))}.values())

    def content(self, alias: str) -> dict[str, Expr]:
        """What the rejects keep of a row. A load date is left out, since it may be the clock's."""
        dated = {self.effective_field: col(AT, alias)} if self.effective_field else {}
        return {**dated, **cols(self.carried, alias)}

    def winners(self) -> Expr:
        """At most one row, called `w`, per member and moment."""
        return sql.stage("winners", sql.union_all([self.listed_winners(), *self.lone_rows()]), "w")

    def listed_winners(self) -> Query:
        """The `winners` that are not among the `lone_rows`."""
        is_sole = all_of(col(_IS_SOLE, "r"), self._is_on_time)
        sole = select(cols(self._winner_columns), table(_ROWS, "r"), where=is_sole)
        return sql.union_all([sole, self.duplicates.winners()])

    def lone_rows(self) -> list[Query]:
        """On the first load, the rows that are their member's only one, and so need no order."""
        alone = all_of(self.usable, sql.not_(self._is_listed("s")))
        rows = select(cols(self._winner_columns, "s"), table(SOURCE, "s"), where=alone)
        return [rows] if self.target.is_empty else []

    def reject_late_rows(self) -> list[Step]:
        """Those of which the table has no trace after the load."""
        if not self.may_be_late:
            return []
        versioned = [self.target[n] for n, own in self.compared.items() if own is Policy.VERSION]
        names, rows = [*self.key_names, *(column.name for column in versioned)], table(_ROWS, "r")
        listed = select(cols(names), table(self.target.relation, "t"), where=self._is_listed("t"))
        absent = sql.not_exists(
            sql.stage("their_versions", self.context.dialect.fence(listed), "t"),
            self.same_member("r", "t"),
            same_keys(self.context.dialect, versioned, "r", "t"),
        )
        is_rejected = all_of(self._is_late, absent)
        late = Rejects(LATE, select(self.content("r"), rows, where=is_rejected))
        # A source that has a member's whole history also has rows from before the table began.
        keys = cols(self.key_names)
        newest = select(keys | {AT: sql.fn("MAX", col(AT))}, table(_ROWS), group_by=keys.values())
        is_history = sql.exists(
            sql.stage("newest_dates", newest, "n"),
            self.same_member("n", "r"),
            sql.op(col(AT, "n"), ">", col(AT, "r")),
        )
        history = select({"_vf_one": 1}, rows, where=all_of(is_rejected, is_history))
        when, columns = holds(sql.exists(rows, self._is_late)), self.content_columns
        title = "Count the late rows that come with a later one, and so are no accident"
        return [
            *keep_rejects(self.context, self.dimension, [late], columns, "_vf_late_rows", when),
            Prepare("_vf_history", history, EXPECTED, title=title, when=when),
        ]

    def tallies(self) -> dict[str, Query]:
        rows, tallies = table(_ROWS, "r"), {}
        if self.may_be_late:
            tallies[LATE] = sql.row_count(rows, self._is_late)
        if self._recency:
            tallies["superseded"] = sql.row_count(rows, sql.not_(col(_IS_NEWEST, "r")))
        return tallies
