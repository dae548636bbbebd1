"""Statuses from snapshots: a key is active from one that has it, and deleted from one without it.

The stored statuses tell what each earlier snapshot held. So a late one is compared with the
snapshot before it, and the snapshot after it is compared anew:

    stored             late snapshot      added
    1 Jan  C1 active   5 Jan: no C1       5 Jan  C1 deleted
    9 Jan  C2 active                      9 Jan  C1 active
"""

from dataclasses import dataclass
from typing import NamedTuple

from vaultflow.core.compile import accidents
from vaultflow.core.compile.accidents import DELETED_ROWS, STORED_ROWS
from vaultflow.core.compile.vault.satellite.grains import DATE, LATE_REMEDY, Grains
from vaultflow.core.compile.vault.satellite.silences import IS_UNTOLD, Silences
from vaultflow.core.compile.vault.satellite.snapshot_dates import (
    DATES,
    IS_DELIVERED,
    IS_KNOWN,
    PREVIOUS,
    SnapshotDates,
)
from vaultflow.core.model.feeds import FILE_ORDER
from vaultflow.core.model.types import TEXT
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

PRESENT, _EXPECTED, _LOST, _NEW = "_vf_present", "_vf_expected", "_vf_lost", "_vf_statuses"
# The active keys that a snapshot has only in rejected rows.
_CARRIED = "_vf_carried"
# With dates: the keys of the stored snapshots next to the delivered ones.
WERE_PRESENT = "_vf_were_present"
_SOURCE, _IS_ACTIVE = "_vf_source", "_vf_is_active"
_FIRST_FILE, _LAST_FILE = "_vf_first_file", "_vf_last_file"
# The alias of the new statuses, where those that are deletions are counted.
LOST = "z"


class Departures(NamedTuple):
    """For a table whose rows also end while their key stays in the snapshot."""

    # The scratch table of the delivered keys.
    delivered: str
    # Whether the key of an ended row, called LOST, is gone.
    has_left: Expr


@dataclass(frozen=True)
class Snapshots(Grains):
    """A dated feed holds one snapshot for each of its dates; any other is one snapshot."""

    column: Column
    active: str | bool
    deleted: str | bool
    counter: str
    # For a feed with a timestamp: where the snapshots that changed nothing are remembered.
    confirmations: Table | None
    # Whether a key that stays active gets a row from each snapshot.
    repeats: bool = False
    # For a feed whose tests reject rows.
    silences: Silences | None = None
    # Where a satellite has rows and no statuses yet: its grains, which count as active until now.
    held: Query | None = None

    def steps(
        self, feed_rows: Expr, has_parent: Expr | None, departures: Departures | None = None
    ) -> list[Step]:
        """`feed_rows`, called FEED, have their grain and date."""
        present, dates = self._present(feed_rows, has_parent), SnapshotDates(self, PRESENT)
        steps: list[Step] = [Prepare(PRESENT, present, title="List the keys of each snapshot")]
        if self._reads_undated_files:
            steps.append(self._refuse_several_snapshots())
        title = "List the keys that were active before it"
        expected = Prepare(_EXPECTED, self._expected(), title=title)
        silences = self.silences
        if self.rows.has_dates:
            were_present = self._were_present()
            steps += dates.find(
                self.confirmations, silences.last_remembered() if silences else None
            )
            if silences:
                steps += silences.steps()
                were_present = silences.were_told(were_present)
            title = "List the keys of the stored snapshots next to them"
            steps += [Prepare(WERE_PRESENT, were_present, title=title), *self._carry(), expected]
        else:
            steps += [expected, *(silences.steps() if silences else ()), *self._carry()]
        steps.append(Prepare(_LOST, self._lost(), title="Find the keys that it has lost"))
        if self.rows.feed.timestamp:
            steps.append(self._refuse_undated(feed_rows))
        status = sql.case((col(_IS_ACTIVE, "w"), self.active), otherwise=self.deleted)
        row = {**self.new_row("w"), self.column.name: status}
        if self._source_column:
            row[self._source_column.name] = col(_SOURCE, "w")
        new = select(row, table(_NEW, "w"))
        return [
            *steps,
            Prepare(_NEW, self._unwritten(), title="Keep the statuses that are not stored yet"),
            *self._refuse_accident(departures),
            self._refuse_other_keys() if self.rows.feed.timestamp else self._refuse_late(),
            Change(self.stored, "add", new, counter=self.counter, title="Add the statuses"),
            *dates.remember(self.confirmations),
            *(silences.remember() if silences else ()),
        ]

    @property
    def _reads_undated_files(self) -> bool:
        return bool(self.rows.file_order()) and not self.rows.has_dates

    @property
    def _source_column(self) -> Column | None:
        name = self.compiler.model.settings.record_source_column
        return self.stored.find(name) if self.compiler.stores_record_source else None

    def _lowest(self, source: Expr | None) -> Expr:
        """Of several record sources. NULL if the table stores none."""
        dialect = self.compiler.dialect
        if source is None:
            return dialect.constant(None, TEXT)
        return sql.fn("MIN", dialect.exact(source, TEXT))

    def _present(self, feed_rows: Expr, has_parent: Expr | None) -> Query:
        key, column = cols([*self.grain_names, DATE], FEED), self._source_column
        columns = {
            **key,
            _SOURCE: self._lowest(self.rows.record_source(column) if column else None),
        }
        if self._reads_undated_files:
            file = col(FILE_ORDER, FEED)
            columns |= {_FIRST_FILE: sql.fn("MIN", file), _LAST_FILE: sql.fn("MAX", file)}
        where = all_of(has_parent, sql.not_null(key[DATE]))
        return select(columns, feed_rows, where=where, group_by=key.values())

    @property
    def _is_active(self) -> Expr:
        """Of a stored row `s`."""
        return eq(col(self.column.name, "s"), self.active)

    def _stored_source(self) -> Expr | None:
        return col(self._source_column.name, "s") if self._source_column else None

    def _were_present(self) -> Query:
        """The keys of the known snapshots among DATES, and of those before them."""
        before = select({DATE: col(PREVIOUS)}, table(DATES), where=col(IS_DELIVERED))
        known = select(cols([DATE]), table(DATES), where=col(IS_KNOWN))
        every = stage("compared_dates", sql.union_all([known, before]), "d")
        dates = stage("stored_dates", select(cols([DATE]), every, distinct=True), "d")

        def neighbour(function: str, name: str) -> Expr:
            return sql.over(sql.fn(function, col(name)), self.grain(), [col(DATE)])

        source = self._stored_source() or self._lowest(None)
        row = self.stored_key("s") | {_IS_ACTIVE: self._is_active, _SOURCE: source}
        stored = stage("stored_rows", select(row, table(self.stored.relation, "s")), "s")
        differs = {"_vf_differs": sql.differs(col(_IS_ACTIVE), neighbour("LAG", _IS_ACTIVE))}
        compared = stage("compared", sql.extended(stored, "s", differs), "s")
        until = {"_vf_until": neighbour("LEAD", DATE)}
        spans = stage("spans", sql.extended(compared, "s", until, where=col("_vf_differs")), "s")
        date, end = col(DATE, "d"), col("_vf_until", "s")
        holds = (
            sql.op(col(DATE, "s"), "<=", date),
            sql.any_of(sql.is_null(end), sql.op(date, "<", end)),
        )
        columns = {**cols(self.grain_names, "s"), DATE: date, _SOURCE: col(_SOURCE, "s")}
        return select(columns, spans, sql.join(dates, *holds), where=col(_IS_ACTIVE, "s"))

    def _carry(self) -> list[Step]:
        if not self.silences:
            return []
        active = table(_EXPECTED, "a")
        if self.rows.has_dates:
            columns = cols([*self.grain_names, DATE, _SOURCE])
            new_dates = select([col(DATE)], table(DATES), where=sql.not_(col(IS_KNOWN)))
            was_loaded = sql.not_(sql.is_in(col(DATE, "w"), new_dates))
            stored = select(columns, table(WERE_PRESENT, "w"), where=was_loaded)
            both = sql.union_all([select(columns, table(PRESENT)), stored])
            active = stage("known_keys", both, "a")
        carried = self.silences.carried(active, {_SOURCE: self._lowest(col(_SOURCE, "a"))})
        return [Prepare(_CARRIED, carried, title="Find those of them that stay active")]

    def _members(self, alias: str, *, only_told: bool = False) -> Expr:
        """The keys of each snapshot: as it is delivered, or else as it is stored."""
        columns, more = cols([*self.grain_names, DATE, _SOURCE]), []
        if self.rows.has_dates:
            is_stored = sql.not_(_is_delivered("w"))
            more.append(select(columns, table(WERE_PRESENT, "w"), where=is_stored))
        if self.silences and (self.rows.has_dates or not only_told):
            is_told = sql.not_(col(IS_UNTOLD)) if only_told else None
            more.append(select(columns, table(_CARRIED), where=is_told))
        if not more:
            return table(PRESENT, alias)
        return stage("members", sql.union_all([select(columns, table(PRESENT)), *more]), alias)

    def _expected(self) -> Query:
        """For each snapshot's date, the keys that are active before it."""
        if self.rows.has_dates:
            return select(
                {**cols(self.grain_names, "p"), DATE: col(DATE, "d"), _SOURCE: col(_SOURCE, "p")},
                self._members("p"),
                sql.join(table(DATES, "d"), eq(col(PREVIOUS, "d"), col(DATE, "p"))),
            )
        key, date = self.stored_key("s"), self.rows.load_date()
        if self.held is not None:
            feed = self.rows.feed
            source = self.compiler.dialect.constant(feed.record_source or feed.name, TEXT)
            columns = {**cols(self.grain_names, "h"), DATE: date, _SOURCE: source}
            return select(columns, stage("held", self.held, "h"))
        earlier = self.newest_dates(sql.op(col(self.load_date.name), "<", date))
        is_last = all_of(self.same_grain("s", "n"), eq(key[DATE], col(DATE, "n")))
        return select(
            {**key, DATE: date, _SOURCE: self._lowest(self._stored_source())},
            table(self.stored.relation, "s"),
            sql.join(stage("last_statuses", earlier, "n"), is_last),
            where=self._is_active,
            group_by=[key[name] for name in self.grain_names],
        )

    def _same_snapshot(self, left: str, right: str) -> Expr:
        same_grain = self.pair(cols(self.grain_names, left), right)
        return all_of(same_grain, eq(col(DATE, left), col(DATE, right)))

    def _lost(self) -> Query:
        absent = sql.not_exists(self._members("p"), self._same_snapshot("p", "e"))
        return select([sql.STAR], table(_EXPECTED, "e"), where=absent)

    def _is_stored(self, alias: str, is_active: Expr) -> Expr:
        return sql.exists(
            table(self.stored.relation, "s"),
            self.same_grain("s", alias),
            eq(col(self.load_date.name, "s"), col(DATE, alias)),
            eq(self._is_active, is_active),
        )

    def _unwritten(self) -> Query:
        columns, gained = cols([*self.grain_names, DATE, _SOURCE]), []
        if self.rows.has_dates:
            gained.append(sql.is_in(col(DATE, "p"), select([col(DATE)], table(DATES))))
        if not self.repeats and self.held is None:
            gained.append(sql.not_exists(table(_EXPECTED, "e"), self._same_snapshot("e", "p")))
        members = self._members("p", only_told=True)
        active = select({**columns, _IS_ACTIVE: sql.lit(True)}, members, where=all_of(*gained))
        deleted = select({**columns, _IS_ACTIVE: sql.lit(False)}, table(_LOST))
        statuses = stage("statuses", sql.union_all([active, deleted]), "w")
        is_unwritten = sql.not_(self._is_stored("w", col(_IS_ACTIVE, "w")))
        return select([sql.STAR], statuses, where=is_unwritten)

    def _refuse_accident(self, departures: Departures | None) -> list[Step]:
        """Counts only new statuses, so that a backlog which was let through once loads again."""
        feed, context = self.rows.feed, self.compiler.context
        share, place = accidents.deletion_limit(self.compiler.table, [feed])
        if accidents.may_delete_all(context, share):
            return []
        is_deletion, some = sql.not_(col(_IS_ACTIVE)), sql.any_row(_LOST)
        has_rows = sql.exists(table(departures.delivered if departures else PRESENT))
        if self.silences:
            has_rows = sql.any_of(has_rows, sql.exists(table(_CARRIED)))
        steps: list[Step] = []
        if not feed.allow_empty:
            nothing_left = all_of(sql.op(sql.count(), ">", 0), sql.not_(has_rows))
            lost = select(
                {DELETED_ROWS: sql.count()}, table(_NEW), where=is_deletion, having=nothing_left
            )
            problem = "is an empty snapshot, which would mark every key deleted"
            steps.append(accidents.refuse_empty(lost, feed, problem, some))

        def per_snapshot(rows: Expr, where: Expr | None) -> Query:
            columns = {DATE: col(DATE), "_vf_rows": sql.count()}
            return select(columns, rows, where=where, group_by=[col(DATE)])

        expected = stage("expected", per_snapshot(table(_EXPECTED), None), "e")
        if departures:
            deletions = per_snapshot(table(_NEW, LOST), all_of(is_deletion, departures.has_left))
        else:
            deletions = per_snapshot(table(_NEW), is_deletion)
        counts = select(
            {
                "snapshot": col(DATE, "d"),
                DELETED_ROWS: col("_vf_rows", "d"),
                STORED_ROWS: col("_vf_rows", "e"),
            },
            stage("deletions", deletions, "d"),
            sql.join(expected, eq(col(DATE, "d"), col(DATE, "e"))),
            where=has_rows,
        )
        problem = f"feed '{feed.name}' lacks many keys, and would mark them deleted"
        return steps + accidents.refuse_mass_deletion(context, counts, share, problem, place, some)

    def _refuse_several_snapshots(self) -> Guard:
        """The parts of one snapshot have different keys. Snapshots of several days share most."""
        latest = sql.scalar(select([sql.fn("MAX", col(_LAST_FILE))], table(PRESENT)))
        in_latest = eq(col(_LAST_FILE), latest)
        repeated = all_of(in_latest, sql.op(col(_FIRST_FILE), "<", col(_LAST_FILE)))
        kinds = {"keys in the last file": in_latest, "also in others": repeated}
        kinds["only in others"] = sql.not_(in_latest)
        counts = select(
            {n: sql.scalar(sql.row_count(table(PRESENT), where)) for n, where in kinds.items()}
        )
        last, shared, dropped = (col(name, "n") for name in kinds)
        hides_deletions = all_of(sql.op(sql.op(shared, "*", 2), ">", last), sql.op(dropped, ">", 0))
        return Guard(
            select(cols(kinds, "n"), stage("counts", counts, "n"), where=hides_deletions),
            f"feed '{self.rows.feed.name}' seems to read several snapshots, so that the keys which "
            "the last one lacks would stay active",
            "Move the earlier snapshots out of the folder, or let the feed's `include` match only "
            "the newest. If the later files hold only changes, remove the satellite's status"
            " table.",
            title="Refuse several snapshots in one folder",
        )

    def _refuse_undated(self, feed_rows: Expr) -> Guard:
        lost = sql.exists(table(_LOST, "l"), self.pair(cols(self.grain_names, "l"), FEED))
        return Guard(
            select(
                self.rows.carried(), feed_rows, where=all_of(sql.is_null(col(DATE, FEED)), lost)
            ),
            f"feed '{self.rows.feed.name}' has undated rows, whose keys would be marked deleted",
            f"Give them their {self.rows.feed.timestamp}.",
            title="Refuse undated rows of lost keys",
            when=sql.any_row(_LOST),
        )

    def _deleted_and_present(self) -> Query:
        is_deleted = self._is_stored("p", sql.lit(False))
        return select(self.shown("p"), table(PRESENT, "p"), where=is_deleted)

    def _refuse_other_keys(self) -> Guard:
        is_known = sql.is_in(col(DATE, "w"), select([col(DATE)], table(DATES), where=col(IS_KNOWN)))
        absent = sql.not_exists(table(PRESENT, "p"), self._same_snapshot("p", "w"))
        is_lost = all_of(is_known, _is_delivered("w"), absent)
        if self.silences:
            is_rejected = sql.exists(table(_CARRIED, "c"), self._same_snapshot("c", "w"))
            is_lost = all_of(is_lost, sql.not_(is_rejected))
        faults = (
            select(self.shown("w"), table(WERE_PRESENT, "w"), where=is_lost),
            self._deleted_and_present(),
        )
        return Guard(
            sql.union_all(faults),
            "a snapshot has other keys than the one that was loaded for the same time",
            "Deliver each snapshot whole, and give a corrected one a later timestamp.",
            title="Refuse other keys for a known snapshot",
        )

    def _refuse_late(self) -> Guard:
        """Looks only at the stored rows from the load date on, of which there are few."""
        since = sql.op(col(self.load_date.name), ">=", self.rows.load_date())
        newest = stage("last_statuses", self.newest_dates(since), "n")
        stored = sql.join(newest, self.pair(cols(self.grain_names, "n"), "w"))
        is_late = sql.op(col(DATE, "w"), "<=", col(DATE, "n"))
        late = select(self.shown("w"), table(_NEW, "w"), stored, where=is_late)
        if not self.repeats:  # A key that was active before it has no new row to clash.
            late = sql.union_all([late, self._deleted_and_present()])
        problem = "the snapshot is late: it changes a status at or before the key's current one"
        return Guard(late, problem, LATE_REMEDY, title="Refuse a late snapshot")


def _is_delivered(alias: str) -> Expr:
    return sql.exists(
        table(DATES, "o"), eq(col(DATE, "o"), col(DATE, alias)), col(IS_DELIVERED, "o")
    )
