"""The keys of which a snapshot says nothing, since a test has rejected their rows.

Each stays as it was in the last snapshot that had a word on it. Dated silences are remembered, for
the day on which that snapshot is corrected, or an earlier one arrives:

    stored               late snapshot    added
    9 Jan  C1 rejected   5 Jan: C1        5 Jan  C1 active, and no deletion on 9 Jan
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from vaultflow.core.compile.vault.satellite.grains import DATE, Grains
from vaultflow.core.compile.vault.satellite.snapshot_dates import (
    DATES,
    IS_DELIVERED,
    IS_KNOWN,
    PREVIOUS,
)
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import TARGET, Change, Prepare, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

# By subject and date: the silences that were remembered, and those that this load goes by.
_REMEMBERED, _SILENCES = "_vf_remembered_silences", "_vf_silences"
# False where the same snapshot has been loaded with a good row, whose word stands.
IS_UNTOLD = "_vf_is_untold"
_LAST_WORD = "_vf_last_word"


@dataclass(frozen=True)
class Silences:
    """A rejected row is about a subject: a satellite's grain, or an effectivity's driving key."""

    statuses: Grains
    # The subject's scratch columns, and those that they are stored as.
    subject: Mapping[str, Column]
    # The subject and DATE of each rejected row.
    rejected: Query
    # The scratch table that has those of the good rows.
    told: str
    # For a feed with a timestamp.
    memory: Table | None
    # Gives rows that have a subject, called `h`, each grain of it. None if it is one itself.
    with_grains: Callable[[Expr], Query] | None = None

    def _same(self, left: Mapping[str, Expr], alias: str) -> Expr:
        same_key = self.statuses.compiler.dialect.same_key
        subject = (same_key(left[n], col(n, alias), c.type) for n, c in self.subject.items())
        return all_of(*subject, eq(left[DATE], col(DATE, alias)))

    def _key(self, alias: str) -> dict[str, Expr]:
        return cols([*self.subject, DATE], alias)

    def _stored_key(self, memory: Table, alias: str) -> dict[str, Expr]:
        columns = {**self.subject, DATE: self.statuses.load_date}
        return {name: col(memory[column.name].name, alias) for name, column in columns.items()}

    def _grains(self, scratch: str) -> Expr:
        rows = table(scratch, "h")
        return stage("silent_grains", self.with_grains(rows), "h") if self.with_grains else rows

    def _same_snapshot(self, alias: str, date: str = DATE) -> Expr:
        """Pairs a silent grain `h` with a key of a snapshot."""
        same_grain = self.statuses.pair(cols(self.statuses.grain_names, "h"), alias)
        return all_of(same_grain, eq(col(date, "h"), col(DATE, alias)))

    def last_remembered(self) -> Expr | None:
        if self.memory is None:
            return None
        date = sql.fn("MAX", self._stored_key(self.memory, "m")[DATE])
        return sql.scalar(select([date], table(self.memory.relation, "m")))

    def steps(self) -> list[Step]:
        """Once the dates are known, if there are any."""
        steps: list[Step] = []
        if memory := self.memory:
            key = self._stored_key(memory, "m")
            is_compared = sql.is_in(key[DATE], select([col(DATE)], table(DATES)))
            query = select(key, table(memory.relation, "m"), where=is_compared)
            title = "Fetch the keys that were rejected in those snapshots"
            steps.append(Prepare(_REMEMBERED, query, title=title))
        query = self._dated() if self.statuses.rows.has_dates else self._undated()
        return [
            *steps,
            Prepare(_SILENCES, query, title="List the keys that have only rejected rows"),
        ]

    def _undated(self) -> Query:
        key = self._key("r")
        has_no_good_row = sql.not_exists(table(self.told, "t"), self._same(key, "t"))
        rows = stage("rejected_keys", self.rejected, "r")
        return select(key, rows, where=has_no_good_row, distinct=True)

    def _dated(self) -> Query:
        """A row without a usable date may belong to any of the delivered snapshots."""
        feed, rejected = self.statuses.rows.feed, stage("rejected_keys", self.rejected, "r")
        dates, is_delivered = table(DATES, "d"), col(IS_DELIVERED, "d")
        on_date = eq(col(DATE, "d"), col(DATE, "r"))
        judged = {
            f.lower() for test in feed.tests if test.severity == "reject" for f in test.fields
        }
        is_stray = sql.is_null(col(DATE, "r"))
        if feed.timestamp and feed.timestamp.lower() in judged:
            is_stray = sql.not_exists(dates, on_date, is_delivered)
        strays = stage("undated_keys", select(self._key("r"), rejected, where=is_stray), "r")
        placed = cols(self.subject, "r") | cols([DATE, PREVIOUS, IS_KNOWN], "d")
        both = sql.union_all(
            [
                select(placed, rejected, sql.join(dates, on_date), where=is_delivered),
                select(placed, strays, sql.join(dates), where=is_delivered),
            ]
        )
        key, joins, is_untold = self._key("r"), [], sql.not_(col(IS_KNOWN, "r"))
        if self.memory:
            joins.append(sql.join(table(_REMEMBERED, "m"), self._same(key, "m"), side="LEFT"))
            is_untold = sql.any_of(is_untold, sql.not_null(col(DATE, "m")))
        delivered = select(
            key | {PREVIOUS: col(PREVIOUS, "r"), IS_UNTOLD: is_untold},
            stage("placed_keys", both, "r"),
            *joins,
            where=sql.not_exists(table(self.told, "t"), self._same(key, "t")),
            distinct=True,
        )
        if not self.memory:
            return delivered
        stored = select(
            key | {PREVIOUS: col(PREVIOUS, "d"), IS_UNTOLD: sql.lit(True)},
            table(_REMEMBERED, "r"),
            sql.join(dates, on_date),
            where=sql.not_(is_delivered),
        )
        return sql.union_all([delivered, stored])

    def were_told(self, stored_keys: Query) -> Query:
        """Of the stored snapshots' keys, those that were not merely taken over."""
        if not self.memory:
            return stored_keys
        was_told = sql.not_exists(self._grains(_REMEMBERED), self._same_snapshot("w"))
        return select([sql.STAR], stage("stored_keys", stored_keys, "w"), where=was_told)

    def carried(self, active: Expr, source: Mapping[str, Expr]) -> Query:
        """The silent grains that stay active, with the `source` of their last word.

        `active`, called `a`, has the keys that each snapshot is known to have. Without dates, it
        has those that were active before this one.
        """
        rows, last_word = self._grains(_SILENCES), DATE
        columns = cols([*self.statuses.grain_names, DATE], "h")
        if self.statuses.rows.has_dates:
            rows, last_word = self._with_last_word(rows), _LAST_WORD
            columns |= cols([IS_UNTOLD], "h")
        found = sql.join(active, self._same_snapshot("a", last_word))
        return select(columns | dict(source), rows, found, group_by=columns.values())

    def _with_last_word(self, grains: Expr) -> Expr:
        """Silences on 2 and 3 January both go by the snapshot of the 1st."""
        grain, order = self.statuses.grain("h"), [col(DATE, "h")]
        before = sql.over(sql.fn("LAG", col(DATE, "h")), grain, order)
        word = sql.case(
            (sql.not_(col(IS_UNTOLD, "h")), col(DATE, "h")),
            (sql.differs(before, col(PREVIOUS, "h")), col(PREVIOUS, "h")),
        )
        starts = stage("first_silences", sql.extended(grains, "h", {"_vf_word": word}), "h")
        last = sql.over(sql.fn("MAX", col("_vf_word", "h")), grain, order, running=True)
        return stage("last_words", sql.extended(starts, "h", {_LAST_WORD: last}), "h")

    def remember(self) -> list[Step]:
        if not (memory := self.memory):
            return []
        stored, is_untold = self._stored_key(memory, TARGET), col(IS_UNTOLD, "h")
        is_corrected = all_of(
            sql.is_in(stored[DATE], select([col(DATE)], table(DATES))),
            sql.not_exists(table(_SILENCES, "h"), self._same(stored, "h")),
        )
        is_new = sql.not_exists(table(_REMEMBERED, "m"), self._same(self._key("h"), "m"))
        row = {column.name: col(name, "h") for name, column in stored.items()}
        new = select(row, table(_SILENCES, "h"), where=all_of(is_untold, is_new))
        forget, keep = "Forget the rejected keys that are corrected", "Remember the new ones"
        some = sql.any_row(_REMEMBERED)
        return [
            Change(memory, "remove", match=is_corrected, counter=None, title=forget, when=some),
            Change(memory, "add", new, counter=None, title=keep, when=sql.any_row(_SILENCES)),
        ]
