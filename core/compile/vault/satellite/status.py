"""Status tracking: each snapshot marks the keys that it holds active, and those it lost deleted."""

from dataclasses import dataclass

from vaultflow.core.compile import accidents
from vaultflow.core.compile.accidents import DELETED_ROWS, STORED_ROWS
from vaultflow.core.compile.vault.satellite.history import DATE, LATE_REMEDY, Grains
from vaultflow.core.model.feeds import FILE_ORDER
from vaultflow.core.model.types import TEXT
from vaultflow.core.model.vault.tables import StatusTracking
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, stage, table

_PRESENT, _EXPECTED, _LOST, _NEW = "_vf_present", "_vf_expected", "_vf_lost", "_vf_statuses"
_SOURCE, _STATUS = "_vf_source", "_vf_status"
_FIRST_FILE, _LAST_FILE = "_vf_first_file", "_vf_last_file"


@dataclass(frozen=True)
class StatusHistory(Grains):
    """A dated feed holds one snapshot for each of its dates; any other is one snapshot."""

    status: StatusTracking

    def steps(self, hashed: Query, has_parent: Expr) -> list[Step]:
        feed_rows = stage("feed_rows", self.compiler.dialect.fence(hashed), FEED)
        present = self._present(feed_rows, has_parent)
        steps: list[Step] = [Prepare(_PRESENT, present, title="List the keys of each snapshot")]
        if self._reads_undated_files:
            steps.append(self._refuse_several_snapshots())
        steps += [
            Prepare(_EXPECTED, self._expected(), title="List the keys that were active before it"),
            Prepare(_LOST, self._lost(), title="Find the keys that it has lost"),
        ]
        if self.rows.feed.timestamp:
            steps.append(self._refuse_undated(feed_rows))
        row = {**self.new_row("w"), self.status.column: col(_STATUS, "w")}
        if self._source_column:
            row[self._source_column.name] = col(_SOURCE, "w")
        new = select(row, table(_NEW, "w"))
        return [
            *steps,
            Prepare(_NEW, self._unwritten(), title="Keep the statuses that are not stored yet"),
            *self._refuse_accident(),
            self._refuse_late(),
            Change(self.stored, "add", new, counter="statuses", title="Add the statuses"),
        ]

    @property
    def _reads_undated_files(self) -> bool:
        return bool(self.rows.file_order()) and not self.rows.feed.timestamp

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

    def _present(self, feed_rows: Expr, has_parent: Expr) -> Query:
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

    def _expected(self) -> Query:
        """For each snapshot's date, the keys that are active before it."""
        is_dated, column, key = self.rows.feed.timestamp, self._source_column, self.stored_key("s")
        first_date = _first_date(_PRESENT) if is_dated else self.rows.load_date()
        earlier = self.newest_dates(sql.op(col(self.load_date.name), "<", first_date))
        source = self._lowest(col(column.name, "s") if column else None)
        is_newest = all_of(self.same_grain("s", "n"), eq(key[DATE], col(DATE, "n")))
        before_first = select(
            {**key, DATE: first_date, _SOURCE: source},
            table(self.stored.relation, "s"),
            sql.join(stage("last_statuses", earlier, "n"), is_newest),
            where=eq(col(self.stored[self.status.column].name, "s"), self.status.active),
            group_by=[key[name] for name in self.grain_names],
        )
        if not is_dated:
            return before_first
        dates = stage("dates", select(cols([DATE]), table(_PRESENT), distinct=True), "d")
        next_date = {"_vf_next": sql.over(sql.fn("LEAD", col(DATE)), (), [col(DATE)])}
        snapshots = stage("snapshots", sql.extended(dates, "d", next_date), "d")
        before_later = select(
            {**cols(self.grain_names, "p"), DATE: col("_vf_next", "d"), _SOURCE: col(_SOURCE, "p")},
            table(_PRESENT, "p"),
            sql.join(snapshots, eq(col(DATE, "d"), col(DATE, "p"))),
        )
        return sql.union_all([before_first, before_later])

    def _lost(self) -> Query:
        same_grain, date = self.pair(cols(self.grain_names, "p"), "e"), col(DATE, "e")
        absent = sql.not_exists(table(_PRESENT, "p"), same_grain, eq(col(DATE, "p"), date))
        return select([sql.STAR], table(_EXPECTED, "e"), where=all_of(sql.not_null(date), absent))

    def _unwritten(self) -> Query:
        columns, constant = cols([*self.grain_names, DATE, _SOURCE]), self.compiler.dialect.constant
        statuses = sql.union_all(
            select({**columns, _STATUS: constant(value, TEXT)}, table(scratch))
            for scratch, value in ((_PRESENT, self.status.active), (_LOST, self.status.deleted))
        )
        is_unwritten = sql.not_exists(
            table(self.stored.relation, "s"),
            self.same_grain("s", "w"),
            eq(col(self.load_date.name, "s"), col(DATE, "w")),
            eq(col(self.stored[self.status.column].name, "s"), col(_STATUS, "w")),
        )
        return select([sql.STAR], stage("statuses", statuses, "w"), where=is_unwritten)

    def _refuse_accident(self) -> list[Step]:
        """Counts only new statuses, so that a backlog which was let through once loads again."""
        feed, context = self.rows.feed, self.compiler.context
        share, place = accidents.deletion_limit(self.compiler.table, [feed])
        if accidents.may_delete_all(context, share):
            return []
        is_deletion, some = eq(col(_STATUS), self.status.deleted), sql.any_row(_LOST)
        has_rows = sql.exists(table(_PRESENT))
        steps: list[Step] = []
        if not feed.allow_empty:
            nothing_left = all_of(sql.op(sql.count(), ">", 0), sql.not_(has_rows))
            lost = select(
                {DELETED_ROWS: sql.count()}, table(_NEW), where=is_deletion, having=nothing_left
            )
            problem = "is an empty snapshot, which would mark every key deleted"
            steps.append(accidents.refuse_empty(lost, feed, problem, some))

        def per_snapshot(scratch: str, where: Expr | None) -> Query:
            columns = {DATE: col(DATE), "_vf_rows": sql.count()}
            return select(columns, table(scratch), where=where, group_by=[col(DATE)])

        expected = stage("expected", per_snapshot(_EXPECTED, None), "e")
        counts = select(
            {
                "snapshot": col(DATE, "d"),
                DELETED_ROWS: col("_vf_rows", "d"),
                STORED_ROWS: col("_vf_rows", "e"),
            },
            stage("deletions", per_snapshot(_NEW, is_deletion), "d"),
            sql.join(expected, eq(col(DATE, "d"), col(DATE, "e"))),
            where=has_rows,
        )
        problem = f"feed '{feed.name}' lacks many keys, and would mark them deleted"
        return steps + accidents.refuse_mass_deletion(context, counts, share, problem, place, some)

    def _refuse_several_snapshots(self) -> Guard:
        """The parts of one snapshot have different keys. Snapshots of several days share most."""
        latest = sql.scalar(select([sql.fn("MAX", col(_LAST_FILE))], table(_PRESENT)))
        in_latest = eq(col(_LAST_FILE), latest)
        repeated = all_of(in_latest, sql.op(col(_FIRST_FILE), "<", col(_LAST_FILE)))
        kinds = {"keys in the last file": in_latest, "also in others": repeated}
        kinds["only in others"] = sql.not_(in_latest)
        counts = select(
            {n: sql.scalar(sql.row_count(table(_PRESENT), where)) for n, where in kinds.items()}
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

    def _refuse_late(self) -> Guard:
        """Looks only at the stored rows from the batch's first date on, of which there are few."""
        newest = self.newest_dates(sql.op(col(self.load_date.name), ">=", _first_date(_NEW)))
        dated, stored_up_to = col(DATE, "w"), col(DATE, "n")
        shown = {column.name: col(name, "w") for name, column in self.grain_columns.items()}
        shown |= {"status": col(_STATUS, "w"), "dated": dated, "stored up to": stored_up_to}
        same_grain = self.pair(cols(self.grain_names, "n"), "w")
        stored = sql.join(stage("last_statuses", newest, "n"), same_grain)
        late = select(shown, table(_NEW, "w"), stored, where=sql.op(dated, "<=", stored_up_to))
        problem = "the snapshot is late: it changes a status at or before the key's current one"
        return Guard(late, problem, LATE_REMEDY, title="Refuse a late snapshot")


def _first_date(scratch: str) -> Expr:
    return sql.scalar(select([sql.fn("MIN", col(DATE))], table(scratch)))
