"""A history whose rows bring their own dates, and so may come in any order."""

from dataclasses import dataclass, field
from functools import cached_property, partial

from vaultflow.core.compile.confirmations import CONFIRMS
from vaultflow.core.compile.vault.feed_rows import HASH
from vaultflow.core.compile.vault.repeated_hours import neighbours, refuse_repeated_hour
from vaultflow.core.compile.vault.satellite.grains import DATE, Grains
from vaultflow.core.compile.vault.satellite.history import (
    CONFIRMED,
    DIFFERS,
    INCOMING,
    ORIGIN,
    PREVIOUS_DATE,
    STORED,
    History,
)
from vaultflow.core.engines.registry import functions_of
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

_IS_CHANGE, _VERSION, _UNTIL = "_vf_is_change", "_vf_version", "_vf_until"

OTHER_VALUE_REMEDY = (
    "A key has one value at a time. Give corrected rows a later timestamp. If they differ only in "
    "an attribute that is new, put it in a satellite of its own, which then gets its whole history."
)


@dataclass(frozen=True)
class DatedHistory(History):
    confirmations: Table = field(kw_only=True)

    @cached_property
    def _seen(self) -> Grains:
        return Grains(self.compiler, self.rows, self.confirmations)

    @property
    def _confirmed(self) -> str:
        return f"{self.scratch}_confirmed"

    @property
    def _untracked(self) -> list[str]:
        return [name for name in self.values if name not in {c.name for c in self.tracked}]

    def _confirmation(self, alias: str) -> dict[str, Expr]:
        """A stored one, under the names of scratch tables."""
        own = self.confirmations
        values = {name: col(own[name].name, alias) for name in self._untracked}
        return {**self._seen.stored_key(alias), **values, _VERSION: col(own[CONFIRMS].name, alias)}

    def _is_confirmed(self) -> Expr:
        """Pairs a stored row `s` with its confirmations `k`."""
        same_date = eq(col(self.load_date.name, "s"), col(_VERSION, "k"))
        return all_of(self.same_grain("s", "k"), same_date)

    def fetch(self, parents: str, when: Query | None) -> list[Step]:
        own, columns = self.confirmations, self._confirmation("k")
        wanted = sql.is_in(columns[HASH], select([col(HASH)], table(parents)))
        query = select(columns, table(own.relation, "k"), where=wanted)
        title = "Fetch the dates on which they were confirmed"
        lookups = own.can_seek(columns[HASH].name)
        confirmed = Prepare(self._confirmed, query, title=title, when=when, lookups=lookups)
        return [*super().fetch(parents, when), confirmed]

    def current(self, *, fetched: bool) -> Query:
        """With the DATE of its last confirmation. A feed row of any other date may be news."""
        newest = self._newest_rows([*self.grain_names, DATE], fetched=fetched)
        source, own = table(self.confirmations.relation, "k"), self._confirmation("k")
        if fetched:
            source, own = table(self._confirmed, "k"), cols(own, "k")
        version = {name: own[name] for name in (*self.grain_names, _VERSION)}
        last = select(version | {DATE: sql.fn("MAX", own[DATE])}, source, group_by=version.values())
        on = self.pair(cols(self.grain_names, "s"), "k"), eq(col(DATE, "s"), col(_VERSION, "k"))
        return select(
            cols(newest.named_selects, "s") | {DATE: sql.coalesce(col(DATE, "k"), col(DATE, "s"))},
            stage("newest_rows", newest, "s"),
            sql.join(stage("last_confirmations", last, "k"), *on, side="LEFT"),
        )

    def add_changes(self, winners: Expr, when: Query) -> list[Step]:
        some, news = sql.any_row(self.changes), table(self.changes, "c")
        title = "Keep the rows that differ from the one before them, or have a new date"
        steps: list[Step] = [
            Prepare(self.changes, self._news(winners), title=title, when=when),
            self._refuse_other_value(some),
            *refuse_repeated_hour(self.rows, self._neighbours(), some),
            *self._forget_deleted_rows(some),
        ]
        row = {**self.new_row("c"), **cols(self.values, "c")}
        new = select(row, news, where=col(_IS_CHANGE))
        if end_date := self.end_date:
            periods = f"{self.scratch}_periods"
            steps += self._end_stored_rows(periods, end_date, some)
            on = self.pair(cols(self.grain_names, "p"), "c"), eq(col(DATE, "p"), col(DATE, "c"))
            row[end_date.name] = col(_UNTIL, "p")
            new = select(row, news, sql.join(table(periods, "p"), *on), where=col(_IS_CHANGE, "c"))
        stored_as = {own.name: col(name, "c") for name, own in self._confirmation("k").items()}
        confirmed = select(stored_as, news, where=sql.not_(col(_IS_CHANGE)))
        title = "Remember the dates of the others"
        return [
            *steps,
            self._add(new, "Add the changed rows", some),
            Change(self.confirmations, "add", confirmed, counter=None, title=title, when=some),
        ]

    def _news(self, winners: Expr) -> Query:
        """The rows to store, the new confirmations, and any other value for a known date."""
        values = cols([*self.grain_names, DATE], "k")
        values |= {name: col(name, "k" if name in self._untracked else "s") for name in self.values}
        confirmed = select(
            self.unstored(values, CONFIRMED),
            table(self._confirmed, "k"),
            sql.join(table(self.fetched, "s"), self._is_confirmed()),
        )
        has_new_date, is_stored = (
            sql.differs(col(PREVIOUS_DATE), col(DATE)),
            eq(col(ORIGIN), STORED),
        )
        starts = all_of(sql.not_(is_stored), has_new_date, self.starts_version())
        is_change = sql.coalesce(starts, False)
        start = sql.case((sql.any_of(is_stored, is_change), col(DATE)))
        version = sql.over(
            functions_of(self.compiler.dialect).latest(start),
            self.grain(),
            [col(DATE), col(ORIGIN)],
            running=True,
        )
        marks = {_IS_CHANGE: is_change, _VERSION: version}
        marked = stage("marked", sql.extended(self.compared(winners, confirmed), "e", marks), "e")
        is_news = all_of(eq(col(ORIGIN), INCOMING), sql.any_of(has_new_date, col(DIFFERS)))
        return select([sql.STAR], marked, where=sql.any_of(col(_IS_CHANGE), is_news))

    def _refuse_other_value(self, when: Query) -> Guard:
        is_known = eq(col(PREVIOUS_DATE), col(DATE))
        return Guard(
            select(self.shown("c"), table(self.changes, "c"), where=is_known),
            "rows differ from those that were loaded for the same key and time",
            OTHER_VALUE_REMEDY,
            title="Refuse another value for a known time",
            when=when,
        )

    def _neighbours(self) -> Query:
        """A change and the row before it, and any new date and the known ones after it."""
        key, date = cols(self.grain_names, "c"), col(DATE, "c")
        shown, news = self.shown("c"), table(self.changes, "c")
        changes = neighbours(shown, col(PREVIOUS_DATE, "c"), date, news).where(col(DIFFERS, "c"))
        stored = sql.join(table(self.fetched, "s"), self.same_grain("s", "c"))
        confirmed = sql.join(table(self._confirmed, "k"), self.pair(key, "k"))
        differs = sql.any_of(
            *(sql.differs(col(c.name, "c"), col(c.name, "s")) for c in self.tracked)
        )
        replaces = all_of(col(_IS_CHANGE, "c"), sql.not_null(col(PREVIOUS_DATE, "c")))
        before_stored = neighbours(shown, date, col(self.load_date.name, "s"), news, stored)
        before_confirmed = neighbours(shown, date, col(DATE, "k"), news, confirmed)
        return sql.union_all(
            [changes, before_stored.where(differs), before_confirmed.where(replaces)]
        )

    def _forget_deleted_rows(self, when: Query) -> list[Step]:
        """Or a corrected row of the same date would inherit them."""
        scratch, own = f"{self.scratch}_outdated", self._confirmation(TARGET)
        is_gone = sql.not_exists(table(self.fetched, "s"), self._is_confirmed())
        outdated = select([sql.STAR], table(self._confirmed, "k"), where=is_gone)
        title = "Find the confirmations of rows that have been deleted"
        match = all_of(self.pair(own, ROWS), eq(own[_VERSION], col(_VERSION, ROWS)))
        rows, some = select([sql.STAR], table(scratch)), sql.any_row(scratch)
        forget = partial(Change, self.confirmations, "remove", counter=None, title="Forget them")
        return [Prepare(scratch, outdated, title=title, when=when), forget(rows, match, when=some)]

    def _end_stored_rows(self, periods: str, end_date: Column, when: Query) -> list[Step]:
        """A stored row ends at the first new row after it, unless it has ended before."""
        key, end = cols([*self.grain_names, DATE]), end_date.name
        stored = select(
            {**self.stored_key(), _IS_CHANGE: sql.lit(False)}, table(self.fetched), distinct=True
        )
        new = select({**key, _IS_CHANGE: sql.lit(True)}, table(self.changes), where=col(_IS_CHANGE))
        next_change = sql.fn("MIN", sql.case((col(_IS_CHANGE), col(DATE))))
        until = sql.case(
            (col(_IS_CHANGE), sql.over(sql.fn("LEAD", col(DATE)), self.grain(), [col(DATE)])),
            otherwise=sql.over(next_change, self.grain(), [sql.desc(col(DATE))], running=True),
        )
        rows = stage("stored_and_new", sql.union_all([stored, new]), "r")
        is_followed = all_of(sql.not_(col(_IS_CHANGE)), sql.not_null(col(_UNTIL)))
        ends = select({**key, end: col(_UNTIL)}, table(periods), where=is_followed)
        match = all_of(
            self.same_grain(TARGET, ROWS),
            eq(col(self.load_date.name, TARGET), col(DATE, ROWS)),
            sql.any_of(
                sql.is_null(col(end, TARGET)), sql.op(col(end, TARGET), ">", col(end, ROWS))
            ),
        )
        timeline, title = sql.extended(rows, "r", {_UNTIL: until}), "End the rows that they follow"
        return [
            Prepare(periods, timeline, title="Work out until when each row holds", when=when),
            Change(self.stored, "update", ends, match, (end,), title=title, when=when),
        ]
