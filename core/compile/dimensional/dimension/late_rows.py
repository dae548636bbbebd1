"""A dimension's rows that are older than what their member has had. They overwrite nothing."""

from vaultflow.core.compile.dimensional.dimension.members import (
    AT,
    CONFIRMED,
    LATE,
    LISTED_ROWS,
    Members,
)
from vaultflow.core.compile.dimensional.rows import SOURCE, holds, same_keys
from vaultflow.core.compile.own_tables import Rejects, keep_rejects
from vaultflow.core.model.dimensional.tables import Policy
from vaultflow.core.model.types import INTEGER
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import EXPECTED, ROWS, TARGET, Change, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, stage, table

_CONFIRMED, _PLACE = "_vf_confirmed", "_vf_place"


def reject_late_rows(members: Members) -> list[Step]:
    """Those that say something else than the table does of their time."""
    if not members.may_be_late:
        return []
    rows, keys = table(LISTED_ROWS, "r"), cols(members.key_names)
    is_rejected = all_of(members.is_late, sql.not_(_is_stored(members)))
    late = Rejects(LATE, select(members.content("r"), rows, where=is_rejected))
    # A source that has a member's whole history also has rows from before the table began.
    newest = select(keys | {AT: sql.fn("MAX", col(AT))}, table(LISTED_ROWS), group_by=keys.values())
    is_history = sql.exists(
        stage("newest_dates", newest, "n"),
        members.same_member("n", "r"),
        sql.op(col(AT, "n"), ">", col(AT, "r")),
    )
    history = select({"_vf_one": 1}, rows, where=all_of(is_rejected, is_history))
    when, columns = holds(sql.exists(rows, members.is_late)), members.content_columns
    title = "Count the late rows that come with a later one, and so are no accident"
    return [
        *keep_rejects(members.context, members.dimension, [late], columns, "_vf_late_rows", when),
        Prepare("_vf_history", history, EXPECTED, title=title, when=when),
    ]


def _is_stored(members: Members) -> Expr:
    """Whether the version that holds at the time of a row `r` has its versioned values."""
    target, dialect, is_versioned = members.target, members.context.dialect, members.has_versions
    policies = members.compared.items()
    compared = [target[name] for name, own in policies if own is Policy.VERSION or not is_versioned]
    names = [*members.key_names, *(column.name for column in compared)]
    if is_versioned:
        stored, same_time = _held(members, names), sql.eq(col(AT, "t"), members.moment("r"))
    else:
        rows, same_time = table(target.relation, "t"), None
        stored = select(cols(names, "t"), rows, where=members.is_listed("t"))
    return sql.exists(
        stage("their_versions", dialect.fence(stored), "t"),
        members.same_member("r", "t"),
        same_keys(dialect, compared, "r", "t"),
        same_time,
    )


def _held(members: Members, names: list[str]) -> Query:
    """These columns of the version that holds at each late row's time, with that time.

    Versions and rows are sorted into one timeline, since a join by ranges is quadratic in a
    member's versions. The first version covers all earlier times. Of two with one start, the one
    with the higher number holds.
    """
    start, number = col(members.since, "t"), members.column(members.settings.version_column, "t")
    order = [sql.asc(value, nulls_first=True) for value in (start, number)]
    places = {AT: start, _PLACE: sql.row_number(members.key_columns("t"), order)}
    stored = table(members.target.relation, "t")
    numbered = select(cols(names, "t") | places, stored, where=members.is_listed("t"))
    starts = select(cols([*members.key_names, *places], "v"), stage("in_order", numbered, "v"))
    no_place = members.context.dialect.constant(None, INTEGER)
    late_rows = select(
        cols(members.key_names, "r") | {AT: members.moment("r"), _PLACE: no_place},
        table(LISTED_ROWS, "r"),
        where=members.is_late,
    )
    place = col(_PLACE, "q")
    by_time = [sql.asc(col(AT, "q"), nulls_first=True), place]
    latest = sql.over(sql.fn("MAX", place), members.key_columns("q"), by_time, running=True)
    held = select(
        cols([*members.key_names, AT], "q") | {_PLACE: sql.coalesce(latest, 1)},
        stage("timeline", sql.union_all([starts, late_rows]), "q"),
    )
    same_version = members.same_member("h", "v"), sql.eq(col(_PLACE, "h"), col(_PLACE, "v"))
    return select(
        cols(names, "v") | cols([AT], "h"),
        stage("held", held, "h"),
        sql.join(stage("in_order", numbered, "v"), *same_version),
    )


def confirm(members: Members) -> list[Step]:
    """After the load: remember each member's newest time, if no stored row has it."""
    if not (seen := members.confirmations):
        return []
    # One row per member first, or each of its rows would be compared with each of its versions.
    at, keys = col(AT, "s"), cols(members.key_names, "s")
    newest = select(
        keys | {CONFIRMED: sql.fn("MAX", at)},
        table(SOURCE, "s"),
        where=all_of(members.usable, sql.not_null(at)),
        group_by=keys.values(),
    )
    known = (
        sql.not_exists(
            table(own.relation, "t"),
            members.same_member("t", "n"),
            sql.op(col(time, "t"), ">=", col(CONFIRMED, "n")),
        )
        for own, time in ((members.target, members.since), (seen, seen[CONFIRMED].name))
    )
    newer = select(
        cols(newest.named_selects, "n"), stage("newest_dates", newest, "n"), where=all_of(*known)
    )
    rows, some = select(cols(newer.named_selects), table(_CONFIRMED)), sql.any_row(_CONFIRMED)
    match, title = (
        members.same_member(ROWS, TARGET),
        "Find the members whose newest row is not stored",
    )
    return [
        Prepare(_CONFIRMED, newer, title=title),
        Change(
            seen, "remove", rows, match, counter=None, title="Forget their old times", when=some
        ),
        Change(seen, "add", rows, counter=None, title="Remember the new ones", when=some),
    ]
