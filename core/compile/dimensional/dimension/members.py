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
    same_members,
    same_values,
)
from vaultflow.core.compile.dimensional.ties import Duplicates, Ties
from vaultflow.core.model.dimensional.tables import Dimension, DimensionalSettings, Policy
from vaultflow.core.model.feeds import QuerySource
from vaultflow.core.model.types import TIMESTAMP
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Prepare, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, table

# A source row's effective date, or else its load date, if the source has either.
AT = "_vf_at"
# The latest stored row of each member that the batch may change.
LATEST = "_vf_latest"
# With an `end_field`: when a source row stops holding, or NULL.
UNTIL = "_vf_holds_until"
# In the table of confirmations: the newest time that a member has had.
CONFIRMED = "vaultflow_confirmed"
# The keys of the members whose rows need a closer look, and those rows.
_MEMBERS, LISTED_ROWS = "_vf_members", "_vf_rows"
# The stored versions of the members that the source names.
_NAMED = "_vf_named"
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
    # The members whose newest row has left no time in the table, since it changed nothing.
    confirmations: Table | None

    @property
    def is_timed(self) -> bool:
        """Whether `AT` says when a change takes effect."""
        is_hybrid = self.dimension.history == "hybrid"
        return bool(self.effective_field or (is_hybrid and self.load_date_field))

    @property
    def has_versions(self) -> bool:
        """Whether any are stored that the batch continues, and so there is a `LATEST`."""
        return self.dimension.is_versioned and not (self.target.is_empty or self.dimension.mirrors)

    @property
    def may_be_late(self) -> bool:
        """Then too there is a `LATEST`."""
        is_dated = self.is_timed if self.dimension.is_versioned else self.load_date_field
        return bool(is_dated) and self.dimension.write_mode == "merge" and not self.target.is_empty

    @property
    def since(self) -> str:
        """The column that has a stored row's time."""
        settings, is_versioned = self.settings, self.dimension.is_versioned
        return self.target[settings.from_column if is_versioned else settings.load_date_column].name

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
        times = [AT] if self.effective_field or self.load_date_field else []
        return [*self.carried, *times, *([UNTIL] if self.dimension.end_field else [])]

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
        elif self.dimension.mirrors:
            yield from self._find_other_histories()
        else:
            changed = self._changed_members(also_compared)
            yield Prepare(_MEMBERS, changed, title="Find the new and changed members")
        if self.has_versions or self.may_be_late:
            yield Prepare(LATEST, self._latest_versions(), title="Read their latest versions")
        yield Prepare(
            LISTED_ROWS, self._marked_rows(), title="Collect their rows, and mark the newest"
        )
        is_newest = col(_IS_NEWEST, "r") if self._recency else None
        is_duplicate = all_of(is_newest, sql.not_(col(_IS_SOLE, "r")), self._is_on_time)
        yield from self.duplicates.steps(table(LISTED_ROWS, "r"), is_duplicate, self.advice)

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
            if self.may_be_late:  # The same values at an earlier time may be a late change.
                is_open = all_of(is_open, sql.op(col(self.since, "t"), "<=", self.moment("s")))
        stored, equal = table(self.target.relation, "t"), same_values(self.compared, "s", "t")
        changed = sql.not_exists(stored, self.same_member("s", "t"), is_open, equal, also_compared)
        keys = cols(self.key_names, "s")
        return select(keys, table(SOURCE, "s"), where=all_of(self.usable, changed), distinct=True)

    @property
    def can_seek(self) -> bool:
        """Whether an index leads to a member's rows."""
        return len(self.keys) == 1 and self.target.can_seek(self.keys[0].name)

    def _find_other_histories(self) -> Iterator[Step]:
        """A source of changed keys names few members, and only their versions are read."""
        stored, source = table(self.target.relation, "t"), self.ties.feed.source
        is_part = isinstance(source, QuerySource) and any(own.is_changed for own in source.marked)
        if is_part and self.can_seek:
            is_named = sql.exists(table(SOURCE, "s"), self.same_member("s", "t"))
            named, title = select([sql.STAR], stored, where=is_named), "Read the named members"
            yield Prepare(_NAMED, named, title=title, lookups=True)
            stored = table(_NAMED, "t")
        title = "Find the new and changed members"
        yield Prepare(_MEMBERS, self._other_histories(stored), title=title)

    def _other_histories(self, stored: Expr) -> Query:
        """The members whose source rows are not, one for one, their stored versions."""
        source = table(SOURCE, "s")
        same_start = self.same_member("s", "t"), eq(col(self.since, "t"), col(AT, "s"))
        end, until = self.column(self.settings.to_column, "t"), col(UNTIL, "s")
        if not self.dimension.end_field:
            until = sql.over(sql.fn("LEAD", col(AT, "s")), self.key_columns("s"), [col(AT, "s")])
        periods = sql.stage("periods", sql.extended(source, "s", {"_vf_end": until}), "s")
        same_end = eq(end, sql.coalesce(col("_vf_end", "s"), self.settings.open_end))
        equal = same_values(self.carried, "s", "t")
        is_new = sql.not_exists(stored, *same_start, equal, same_end)
        is_named = sql.exists(source, self.same_member("s", "t"), self.usable)
        is_gone = all_of(is_named, sql.not_exists(source, *same_start, self.usable))
        both = sql.union_all(
            [
                select(cols(self.key_names, "s"), periods, where=all_of(self.usable, is_new)),
                select(cols(self.key_names, "t"), stored, where=is_gone),
            ]
        )
        return select(cols(self.key_names), sql.stage("differences", both, "d"), distinct=True)

    def is_listed(self, alias: str) -> Expr:
        return sql.exists(table(_MEMBERS, "m"), self.same_member("m", alias))

    def _latest_versions(self) -> Query:
        order = [self.since, *([self.settings.version_column] if self.has_versions else [])]
        last_first = [sql.desc(self.column(name, "t")) for name in order]
        stored, keys = table(self.target.relation, "t"), self.key_columns("t")
        return sql.first_per(stored, keys, last_first, where=self.is_listed("t"), name="versions")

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
            time = self.moment("s") if self.is_timed else col(AT, "s")
            is_late = sql.op(time, "<", col(self.since, "o"))
            if seen := self.confirmations:
                # Only a batch that has the confirming row can put it back after an older one.
                confirmed = col(seen[CONFIRMED].name, "k")
                confirms = sql.case((eq(time, confirmed), 1), otherwise=0)
                lacks_it = eq(sql.over(sql.fn("MAX", confirms), self.key_columns("s")), 0)
                is_late = sql.any_of(is_late, all_of(sql.op(time, "<", confirmed), lacks_it))
                joins.append(
                    sql.join(table(seen.relation, "k"), self.same_member("k", "o"), side="LEFT")
                )
            marks[_IS_LATE] = sql.coalesce(is_late, False)
        where = all_of(self.usable, self.is_listed("s"))
        return sql.extended(table(SOURCE, "s"), "s", marks, *joins, where=where)

    def _moment_key(self, alias: str) -> list[Expr]:
        """What the rows share of which only one can be loaded."""
        keys = self.key_columns(alias)
        return [*keys, col(AT, alias)] if self.effective_field else keys

    @property
    def _is_on_time(self) -> Expr | None:
        return sql.not_(col(_IS_LATE, "r")) if self.may_be_late else None

    @property
    def is_late(self) -> Expr:
        """A row that a newer one supersedes does not count as late too."""
        return all_of(col(_IS_LATE, "r"), col(_IS_NEWEST, "r") if self._recency else None)

    @cached_property
    def duplicates(self) -> Duplicates:
        names = [*self.compared, self.copied_key] if self.copied_key else self.compared
        values = [self.target[name] for name in names if name not in self.key_names]
        values += [Column(UNTIL, TIMESTAMP)] if self.dimension.end_field else []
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
        sole = select(cols(self._winner_columns), table(LISTED_ROWS, "r"), where=is_sole)
        return sql.union_all([sole, self.duplicates.winners()])

    def lone_rows(self) -> list[Query]:
        """On the first load, the rows that are their member's only one, and so need no order."""
        alone = all_of(self.usable, sql.not_(self.is_listed("s")))
        rows = select(cols(self._winner_columns, "s"), table(SOURCE, "s"), where=alone)
        return [rows] if self.target.is_empty else []

    def tallies(self) -> dict[str, Query]:
        rows, tallies = table(LISTED_ROWS, "r"), {}
        if self.may_be_late:
            tallies[LATE] = sql.row_count(rows, self.is_late)
        if self._recency:
            tallies["superseded"] = sql.row_count(rows, sql.not_(col(_IS_NEWEST, "r")))
        return tallies
