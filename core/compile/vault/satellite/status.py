"""Status tracking: each snapshot marks the keys that it holds active, and those it lost deleted."""

from vaultflow.core.compile.accidents import (
    DELETED_ROWS,
    STORED_ROWS,
    may_delete_all,
    refuse_mass_deletion,
)
from vaultflow.core.compile.vault.base import VaultCompiler, deletion_limit, empty_feed_remedy
from vaultflow.core.compile.vault.feed_rows import FEED, FeedRows
from vaultflow.core.compile.vault.satellite.history import AT, LATE_REMEDY, Grains
from vaultflow.core.model.feeds import FILE_ORDER
from vaultflow.core.model.types import TEXT
from vaultflow.core.model.vault.tables import Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table

_PRESENT, _EXPECTED, _LOST, _NEW = "_vf_present", "_vf_expected", "_vf_lost", "_vf_statuses"
_SOURCE, _STATUS = "_vf_source", "_vf_status"
_FIRST_FILE, _LAST_FILE = "_vf_first_file", "_vf_last_file"


def status_steps(
    compiler: VaultCompiler[Satellite],
    target: Table,
    rows: FeedRows,
    graded: Query,
    has_parent: Expr,
) -> list[Step]:
    """A dated feed holds one snapshot for each of its dates; any other is one snapshot."""
    satellite, dialect = compiler.table, compiler.dialect
    assert satellite.status is not None
    status = satellite.status
    grains = Grains(compiler, target)
    slot = [*grains.grain_names, AT]
    stored_status = col(target[status.column].name, "s")
    source_column = target.find(compiler.model.settings.record_source_column)
    if not satellite.stores_record_source:
        source_column = None
    no_source = dialect.constant(None, TEXT)

    source = rows.record_source(source_column) if source_column else no_source
    files = {}
    if rows.file_order() and not rows.feed.timestamp:
        file = col(FILE_ORDER, FEED)
        files = {_FIRST_FILE: sql.fn("MIN", file), _LAST_FILE: sql.fn("MAX", file)}
    present = select(
        {**cols(slot, FEED), _SOURCE: sql.fn("MIN", dialect.exact(source, TEXT)), **files},
        sub(graded, FEED),
        where=all_of(has_parent, sql.not_null(col(AT, FEED))),
        group_by=grains.plain_slot(FEED),
    )
    if rows.feed.timestamp:
        dates = select(cols([AT]), table(_PRESENT), distinct=True)
    else:
        dates = select({AT: rows.load_date()})
    first_date = sql.scalar(select([sql.fn("MIN", col(AT))], sub(dates, "d")))

    # A key that is active before a snapshot, and not in it, is lost at that snapshot's date.
    earlier = grains.newest_dates(sql.op(col(grains.load_date.name), "<", first_date))
    stored_source = col(source_column.name, "s") if source_column else no_source
    grain_columns = [col(column.name, "s") for column in grains.grain_columns.values()]
    active_before = select(
        {
            **grains.stored_slot("s"),
            AT: first_date,
            _SOURCE: sql.fn("MIN", dialect.exact(stored_source, TEXT)),
        },
        table(target.relation, "s"),
        sql.join(
            sub(earlier, "n"),
            grains.same_grain("s", "n"),
            eq(col(grains.load_date.name, "s"), col(AT, "n")),
        ),
        where=eq(stored_status, status.active),
        group_by=grain_columns,
    )
    expected = [active_before]
    if rows.feed.timestamp:
        following = sql.extended(
            sub(dates, "d"), "d", {"_vf_next": sql.over(sql.fn("LEAD", col(AT)), (), [col(AT)])}
        )
        expected.append(
            select(
                {**cols(grains.grain_names, "p"), AT: col("_vf_next", "d"), **cols([_SOURCE], "p")},
                table(_PRESENT, "p"),
                sql.join(sub(following, "d"), eq(col(AT, "d"), col(AT, "p"))),
            )
        )
    absent = sql.not_exists(
        table(_PRESENT, "p"), grains.pair(cols(slot, "p"), "e"), eq(col(AT, "p"), col(AT, "e"))
    )
    lost = sql.extended(
        table(_EXPECTED, "e"), "e", {}, where=all_of(sql.not_null(col(AT, "e")), absent)
    )

    wanted = sql.union_all(
        select({**cols([*slot, _SOURCE]), _STATUS: dialect.constant(value, TEXT)}, table(scratch))
        for scratch, value in ((_PRESENT, status.active), (_LOST, status.deleted))
    )
    unwritten = sql.not_exists(
        table(target.relation, "s"),
        grains.same_grain("s", "w"),
        eq(col(grains.load_date.name, "s"), col(AT, "w")),
        eq(stored_status, col(_STATUS, "w")),
    )
    row = {**grains.new_row("w"), status.column: col(_STATUS, "w")}
    if source_column:
        row[source_column.name] = col(_SOURCE, "w")
    return [
        Prepare(_PRESENT, present),
        *([_refuse_several_snapshots(rows)] if files else []),
        Prepare(_EXPECTED, sql.union_all(expected)),
        Prepare(_LOST, lost),
        *_refuse_undated(rows, grains, graded),
        Prepare(_NEW, sql.extended(sub(wanted, "w"), "w", {}, where=unwritten)),
        *_refuse_accident(satellite, rows, status.deleted),
        _refuse_late(grains),
        Change(target, "add", select(row, table(_NEW, "w")), "statuses"),
    ]


def _refuse_accident(satellite: Satellite, rows: FeedRows, deleted: str) -> list[Step]:
    """Counts only new statuses, so that a backlog which was let through once loads again."""
    feed, context = rows.feed, rows.context
    share, place = deletion_limit(satellite, [feed])
    if may_delete_all(context, share):
        return []
    is_deletion, some = eq(col(_STATUS), deleted), sql.any_row(_LOST)
    has_rows = sql.exists(table(_PRESENT))
    steps: list[Step] = []
    if not feed.allow_empty:
        nothing_left = all_of(sql.op(sql.count(), ">", 0), sql.not_(has_rows))
        lost = select(
            {DELETED_ROWS: sql.count()}, table(_NEW), where=is_deletion, having=nothing_left
        )
        problem = f"feed '{feed.name}' is an empty snapshot, which would mark every key deleted"
        steps.append(Guard(lost, problem, empty_feed_remedy(feed), when=some))

    def per_snapshot(scratch: str, where: Expr | None) -> Query:
        return select(
            {AT: col(AT), "_vf_rows": sql.count()}, table(scratch), where=where, group_by=[col(AT)]
        )

    counts = select(
        {
            "snapshot": col(AT, "d"),
            DELETED_ROWS: col("_vf_rows", "d"),
            STORED_ROWS: col("_vf_rows", "e"),
        },
        sub(per_snapshot(_NEW, is_deletion), "d"),
        sql.join(sub(per_snapshot(_EXPECTED, None), "e"), eq(col(AT, "d"), col(AT, "e"))),
        where=has_rows,
    )
    problem = f"feed '{feed.name}' lacks many keys, and would mark them deleted"
    return steps + refuse_mass_deletion(context, counts, share, problem, place, some)


def _refuse_several_snapshots(rows: FeedRows) -> Guard:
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
        select(cols(kinds, "n"), sub(counts, "n"), where=hides_deletions),
        f"feed '{rows.feed.name}' seems to read several snapshots, so that the keys which the "
        "last one lacks would stay active",
        "Move the earlier snapshots out of the folder, or let the feed's `include` match only "
        "the newest. If the later files hold only changes, remove the satellite's status table.",
    )


def _refuse_undated(rows: FeedRows, grains: Grains, graded: Query) -> list[Step]:
    if not rows.feed.timestamp:
        return []
    lost = sql.exists(table(_LOST, "l"), grains.pair(cols(grains.grain_names, "l"), FEED))
    undated = all_of(sql.is_null(col(AT, FEED)), lost)
    return [
        Guard(
            select(rows.carried(), sub(graded, FEED), where=undated),
            f"feed '{rows.feed.name}' has undated rows, whose keys would be marked deleted",
            f"Give them their {rows.feed.timestamp}.",
            when=sql.any_row(_LOST),
        )
    ]


def _refuse_late(grains: Grains) -> Guard:
    """Looks only at the stored rows from the batch's first date on, of which there are few."""
    first_date = sql.scalar(select([sql.fn("MIN", col(AT))], table(_NEW)))
    newest = grains.newest_dates(sql.op(col(grains.load_date.name), ">=", first_date))
    shown = {column.name: col(name, "w") for name, column in grains.grain_columns.items()}
    shown |= {"status": col(_STATUS, "w"), "dated": col(AT, "w"), "stored up to": col(AT, "n")}
    late = select(
        shown,
        table(_NEW, "w"),
        sql.join(sub(newest, "n"), grains.pair(cols(grains.grain_names, "n"), "w")),
        where=sql.op(col(AT, "w"), "<=", col(AT, "n")),
    )
    problem = "the snapshot is late: it changes a status at or before the key's current one"
    return Guard(late, problem, LATE_REMEDY)
