"""The dates of a feed's snapshots, among those that its status table has had.

One that changed a status is known by its rows. Any other leaves a confirmation without a key.
"""

from dataclasses import dataclass

from vaultflow.core.compile.confirmations import CONFIRMS
from vaultflow.core.compile.vault.feed_rows import HASH
from vaultflow.core.compile.vault.repeated_hours import neighbours, refuse_repeated_hour
from vaultflow.core.compile.vault.satellite.grains import DATE, Grains
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import TARGET, Change, Prepare, Step
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, all_of, col, cols, eq, select, stage, table

# The snapshots to compare with the PREVIOUS one: those of the feed, and the one after each.
DATES = "_vf_dates"
PREVIOUS, IS_DELIVERED, IS_KNOWN = "_vf_previous", "_vf_is_delivered", "_vf_is_known"
_STORED_DATES, _FOLLOWS_DELIVERED = "_vf_stored_dates", "_vf_follows_delivered"
_FOLLOWS_KNOWN = "_vf_follows_known"


@dataclass(frozen=True)
class SnapshotDates:
    statuses: Grains
    # The scratch table that has the DATE of each delivered snapshot.
    delivered: str

    def _stored_date(self) -> Expr:
        return col(self.statuses.load_date.name, "s")

    def _is_snapshot(self, confirmations: Table) -> Expr:
        return sql.is_null(col(confirmations[self.statuses.grain_columns[HASH].name].name, TARGET))

    def find(self, confirmations: Table | None, last_silence: Expr | None = None) -> list[Step]:
        """A change reaches through the snapshots that rejected its key, up to `last_silence`."""
        stored, date = table(self.statuses.stored.relation, "s"), self._stored_date()
        listed = select({DATE: date}, stored, where=sql.not_null(date), distinct=True)
        steps: list[Step] = [Prepare(_STORED_DATES, listed, title="List the stored dates")]
        parts = [
            select({DATE: col(DATE), IS_KNOWN: sql.lit(0)}, table(self.delivered), distinct=True),
            select({DATE: col(DATE), IS_KNOWN: sql.lit(1)}, table(_STORED_DATES)),
        ]
        if own := confirmations:
            confirms = eq(col(DATE, "d"), col(own[CONFIRMS].name, TARGET))
            is_gone = all_of(
                self._is_snapshot(own), sql.not_exists(table(_STORED_DATES, "d"), confirms)
            )
            title = "Forget the snapshots whose statuses have been deleted"
            steps.append(Change(own, "remove", match=is_gone, counter=None, title=title))
            seen = {DATE: col(own[self.statuses.load_date.name].name, TARGET), IS_KNOWN: sql.lit(1)}
            parts.append(select(seen, table(own.relation, TARGET), where=self._is_snapshot(own)))
        flags = {
            IS_DELIVERED: eq(sql.fn("MIN", col(IS_KNOWN)), 0),
            IS_KNOWN: eq(sql.fn("MAX", col(IS_KNOWN)), 1),
        }
        every = stage("all_dates", sql.union_all(parts), "d")
        dates = stage("snapshots", select(cols([DATE]) | flags, every, group_by=[col(DATE)]), "d")
        before = {
            name: sql.over(sql.fn("LAG", col(of)), (), [col(DATE)])
            for name, of in (
                (PREVIOUS, DATE),
                (_FOLLOWS_DELIVERED, IS_DELIVERED),
                (_FOLLOWS_KNOWN, IS_KNOWN),
            )
        }
        ordered = stage("in_order", sql.extended(dates, "d", before), "d")
        is_compared = sql.any_of(col(IS_DELIVERED), col(_FOLLOWS_DELIVERED))
        if last_silence is not None:
            first = sql.scalar(select([sql.fn("MIN", col(DATE, "p"))], table(self.delivered, "p")))
            follows = sql.op(col(DATE), ">", first), sql.op(col(PREVIOUS), "<=", last_silence)
            is_compared = sql.any_of(is_compared, all_of(*follows))
        query, title = select([sql.STAR], ordered, where=is_compared), "Put the snapshots in order"
        is_new = sql.not_(all_of(col(IS_KNOWN), col(_FOLLOWS_KNOWN)))
        pairs = neighbours({}, col(PREVIOUS), col(DATE), table(DATES)).where(is_new)
        guards = refuse_repeated_hour(self.statuses.rows, pairs, sql.any_row(DATES))
        return [*steps, Prepare(DATES, query, title=title), *guards]

    def remember(self, confirmations: Table | None) -> list[Step]:
        """Once the statuses are stored."""
        if confirmations is None:
            return []
        stored, date = table(self.statuses.stored.relation, "s"), self._stored_date()
        dates = stage("stored_dates", select({DATE: date}, stored, distinct=True), "s")
        last_stored = sql.fn("MAX", col(DATE, "s"))
        unchanging = select(
            {self.statuses.load_date.name: col(DATE, "d"), CONFIRMS: last_stored},
            table(DATES, "d"),
            sql.join(dates, sql.op(col(DATE, "s"), "<=", col(DATE, "d"))),
            where=sql.not_(col(IS_KNOWN, "d")),
            group_by=[col(DATE, "d")],
            having=sql.op(last_stored, "<", col(DATE, "d")),
        )
        title = "Remember the snapshots that changed no status"
        return [Change(confirmations, "add", unchanging, counter=None, title=title)]
