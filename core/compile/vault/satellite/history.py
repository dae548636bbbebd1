"""The stored versions of a satellite or its status table, and how a delivery extends them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_rows import HASH
from vaultflow.core.compile.vault.known_keys import SIZE
from vaultflow.core.compile.vault.satellite.grains import DATE, LATE_REMEDY, Grains
from vaultflow.core.model.vault.tables import Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, INSERTED, ROWS, TARGET, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, table

# Where a row of the timeline is from. Of the rows of one date, a stored one comes first.
ORIGIN, STORED, CONFIRMED, INCOMING = "_vf_origin", 0, 1, 2
# What `compared` adds: the date of the row before, and whether the two differ.
PREVIOUS_DATE, DIFFERS, STORED_UP_TO = "_vf_previous_date", "_vf_differs", "_vf_stored_up_to"
_PLACE, _IS_ENDED, _AFTER_END = "_vf_place", "_vf_is_ended", "_vf_after_end"

# With more rows than this per parent, finding a key's newest one costs less than fetching all.
DEEP_HISTORY = 3
_OWN_SIZE = "own size"


@dataclass(frozen=True)
class History(Grains):
    """For a feed whose rows have no date of their own, so that history only grows at its end."""

    # By stored column: its value in a feed row. A change of a `tracked` one makes a new row.
    values: Mapping[str, Expr]
    tracked: Sequence[Column]
    end_date: Column | None = None
    counter: str = INSERTED
    # The start of its scratch tables' names.
    scratch: str = "_vf"

    @property
    def fetched(self) -> str:
        return f"{self.scratch}_stored"

    @property
    def changes(self) -> str:
        return f"{self.scratch}_changes"

    @property
    def _is_first_load(self) -> bool:
        """Whether every winning row is a change."""
        return self.stored.is_empty and not self.rows.has_dates

    def fetch(self, parents: str, when: Query | None) -> list[Step]:
        """Copy the stored rows of the parents in a scratch table, for `add_changes`."""
        if self._is_first_load:
            return []
        columns = [*self.grain_columns.values(), self.load_date, self.end_date]
        names = [*(column.name for column in columns if column), *self.values]
        hash_key = self.grain_columns[HASH].name
        stored = table(self.stored.relation, "s")
        if self._seeks_newest_rows:
            keys = sql.stage("keys", select(cols([HASH]), table(parents), distinct=True), "p")
            rows = select(cols(names), stored, where=self._is_recent("s", col(HASH, "p")))
            found = sql.lateral(self.compiler.dialect.fence(rows), "s")
            title = "Fetch the newest stored rows of those keys"
            query = select(cols(names, "s"), keys, sql.join(found))
            return [Prepare(self.fetched, query, title=title, when=when, lookups=True)]
        wanted = sql.is_in(col(hash_key, "s"), select([col(HASH)], table(parents)))
        query = select(cols(names), stored, where=wanted)
        title, lookups = "Fetch the stored rows of those keys", self.stored.can_seek(hash_key)
        return [Prepare(self.fetched, query, title=title, when=when, lookups=lookups)]

    @property
    def _seeks_newest_rows(self) -> bool:
        """Rows with dates of their own may belong anywhere in a history."""
        answers = zip(*map(self.compiler.answer, (_OWN_SIZE, SIZE)), strict=False)
        is_deep = any(own > DEEP_HISTORY * parents for (own,), (parents,) in answers)
        return is_deep and not self.rows.has_dates

    def _is_recent(self, alias: str, parent: Expr) -> Expr:
        """Holds for a parent's row at the load date, and for any later ones."""
        own, other = self.stored_key(alias), self.stored_key("n")
        is_earlier = sql.op(other[DATE], "<=", self.rows.load_date())
        where = all_of(eq(other[HASH], parent), is_earlier)
        since = select([sql.fn("MAX", other[DATE])], table(self.stored.relation, "n"), where=where)
        bound = sql.coalesce(sql.scalar(since), self.rows.load_date())
        return all_of(eq(own[HASH], parent), sql.op(own[DATE], ">=", bound))

    def current(self, *, fetched: bool) -> Query:
        """The newest row of each grain, for all parents or for those of `fetch`."""
        return self._newest_rows(self.grain_names, fetched=fetched)

    def _newest_rows(self, of_key: Sequence[str], *, fetched: bool) -> Query:
        key, end_date = self.stored_key("s"), self.end_date
        source = self.fetched if fetched else self.stored.relation
        columns = {name: key[name] for name in of_key}
        columns |= cols((column.name for column in self.tracked), "s")
        # The rows of the first load, often most, replace none and need no place in the search.
        first = sql.scalar(select([sql.fn("MIN", col(self.load_date.name))], table(source)))
        later = self.newest_dates(sql.op(col(self.load_date.name), ">", first), source)
        # NOT EXISTS with an inequality would say the same, at up to three times the cost.
        last = sql.join(
            sql.stage("last_changes", later, "n"), self.same_grain("s", "n"), side="LEFT"
        )
        is_newest = sql.op(key[DATE], ">=", sql.coalesce(col(DATE, "n"), key[DATE]))
        is_open = sql.is_null(col(end_date.name, "s")) if end_date else None
        return select(columns, table(source, "s"), last, where=all_of(is_newest, is_open))

    def add_changes(self, winners: Expr, when: Query) -> list[Step]:
        """Write the rows of `winners`, which has one per grain and date, that are changes."""
        if self._is_first_load:
            first = select({**self.new_row(FEED), **self.values}, winners)
            return [self._add(first, "Add the first rows", when)]
        newest, changed = col(STORED_UP_TO), sql.any_row(self.changes)
        is_new = sql.any_of(sql.is_null(newest), sql.op(col(DATE), ">", newest))
        row = {**self.new_row("c"), **cols(self.values, "c")}
        is_change = all_of(eq(col(ORIGIN), INCOMING), self.starts_version())
        changes = select([sql.STAR], self.compared(winners), where=is_change)
        title = "Keep the rows that differ from the one before them"
        steps: list[Step] = [
            Prepare(self.changes, changes, title=title, when=when),
            self._refuse_late(changed),
        ]
        if self.rows.increment and self.rows.increment.may_be_outdated:
            steps.append(self._refuse_outdated(changed))
        if end_date := self.end_date:
            row[end_date.name] = sql.over(sql.fn("LEAD", col(DATE)), self.grain(), [col(DATE)])
            steps.append(self._close(is_new, end_date, changed))
        new = select(row, table(self.changes, "c"), where=is_new)
        return [*steps, self._add(new, "Add the changed rows", changed)]

    def _add(self, rows: Query, title: str, when: Query) -> Change:
        return Change(self.stored, "add", rows, counter=self.counter, title=title, when=when)

    def unstored(self, values: Mapping[str, Expr], origin: int) -> dict[str, Expr]:
        """A row of the timeline, from its grain, date and `values`."""
        row = {**values, ORIGIN: sql.lit(origin), _PLACE: sql.lit(1)}
        return row | ({_IS_ENDED: sql.lit(False)} if self.end_date else {})

    def compared(self, winners: Expr, *more: Query) -> Expr:
        """Put stored and incoming rows on one timeline, and compare each with the one before it."""
        order, exact = [col(DATE), col(ORIGIN), col(_PLACE)], self.compiler.dialect.exact

        def before(name: str) -> Expr:
            return sql.over(sql.fn("LAG", col(name)), self.grain(), order)

        stored = {**self.stored_key(), **cols(self.values), ORIGIN: sql.lit(STORED)}
        incoming = self.unstored({**cols([*self.grain_names, DATE], FEED), **self.values}, INCOMING)
        # The values settle the ties that another loader may have left among the stored rows.
        by_values = (exact(col(c.name), c.type) for c in self.tracked)
        stored[_PLACE] = sql.row_number(self.stored_key().values(), by_values)
        stored_date = sql.case((eq(col(ORIGIN), STORED), col(DATE)))
        verdict = {
            STORED_UP_TO: sql.over(sql.fn("MAX", stored_date), self.grain()),
            PREVIOUS_DATE: before(DATE),
            DIFFERS: sql.any_of(*(sql.differs(col(c.name), before(c.name)) for c in self.tracked)),
        }
        if self.end_date:
            stored[_IS_ENDED] = sql.not_null(col(self.end_date.name))
            verdict[_AFTER_END] = before(_IS_ENDED)
        rows = [select(stored, table(self.fetched)), *more, select(incoming, winners)]
        timeline = sql.stage("timeline", sql.union_all(rows), "e")
        return sql.stage("compared", sql.extended(timeline, "e", verdict), "e")

    def starts_version(self) -> Expr:
        """Of `compared`. A key whose last row has ended starts again, even with the same values."""
        starts_again = all_of(col(_AFTER_END), eq(col(PREVIOUS_DATE), col(STORED_UP_TO)))
        is_first = sql.is_null(col(PREVIOUS_DATE))
        return sql.any_of(is_first, col(DIFFERS), starts_again if self.end_date else None)

    def _refuse_late(self, when: Query) -> Guard:
        is_current = sql.not_exists(
            table(self.fetched, "s"),
            self.same_grain("s", "c"),
            eq(col(self.load_date.name, "s"), col(STORED_UP_TO, "c")),
            *(sql.same(col(c.name, "s"), col(c.name, "c")) for c in self.tracked),
        )
        shown = self.shown("c") | {"stored up to": col(STORED_UP_TO, "c")}
        late = all_of(sql.op(col(DATE, "c"), "<=", col(STORED_UP_TO, "c")), is_current)
        return Guard(
            select(shown, table(self.changes, "c"), where=late),
            "changed rows are late: they are dated at or before their key's current row",
            LATE_REMEDY,
            title="Refuse late rows",
            when=when,
        )

    def _refuse_outdated(self, when: Query) -> Guard:
        is_stored = sql.not_null(col(STORED_UP_TO, "c"))
        return Guard(
            select(self.shown("c"), table(self.changes, "c"), where=is_stored),
            "its feed has no timestamp, so these changes in a window that has an end may be older "
            "than the stored rows",
            "Leave out --to, so that each key's last row counts.",
            title="Refuse changes that later rows of the source may outdate",
            when=when,
        )

    def _close(self, is_new: Expr, end_date: Column, when: Query) -> Change:
        grain, end = cols(self.grain_names), end_date.name
        columns = {**grain, end: sql.fn("MIN", col(DATE))}
        ends = select(columns, table(self.changes), where=is_new, group_by=grain.values())
        is_open = all_of(self.same_grain(TARGET, ROWS), sql.is_null(col(end, TARGET)))
        title = "End the current rows of the changed keys"
        return Change(self.stored, "update", ends, is_open, (end,), title=title, when=when)


def depth_probe(compiler: VaultCompiler[Satellite]) -> dict[str, Query]:
    """Only where an index leads from a parent to its newest row."""
    stored, model, dialect = compiler.target, compiler.model, compiler.dialect
    key = [name.lower() for name in (*model.grain(compiler.table), model.settings.load_date_column)]
    has_index = any([name.lower() for name in index[:2]] == key for index in stored.indexes)
    return {_OWN_SIZE: dialect.row_estimate(stored.relation)} if has_index and dialect.seeks else {}
