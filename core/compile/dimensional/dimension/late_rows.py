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
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import EXPECTED, ROWS, TARGET, Change, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, stage, table

_CONFIRMED, _START = "_vf_confirmed", "_vf_start"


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
    columns = cols([*members.key_names, *(column.name for column in compared)], "t")
    stored, same_time = table(target.relation, "t"), None
    if is_versioned:
        same_start = sql.eq(col(members.since, "t"), col(_START, "h"))
        versions = sql.join(stored, members.same_member("h", "t"), same_start)
        listed = select(columns | cols([AT], "h"), stage("held", _held(members), "h"), versions)
        same_time = sql.eq(col(AT, "t"), members.moment("r"))
    else:
        listed = select(columns, stored, where=members.is_listed("t"))
    return sql.exists(
        stage("their_versions", dialect.fence(listed), "t"),
        members.same_member("r", "t"),
        same_keys(dialect, compared, "r", "t"),
        same_time,
    )


def _held(members: Members) -> Query:
    """The start of the version that holds at each late row's time. The first covers all before it.

    They are sorted into one timeline, since a join by ranges is quadratic in a member's versions.
    """
    start, dialect = col(members.since, "t"), members.context.dialect
    versions = select(
        cols(members.key_names, "t") | {AT: start, _START: start},
        table(members.target.relation, "t"),
        where=members.is_listed("t"),
    )
    no_start = dialect.constant(None, members.target[members.since].type)
    late_rows = select(
        cols(members.key_names, "r") | {AT: members.moment("r"), _START: no_start},
        table(LISTED_ROWS, "r"),
        where=members.is_late,
    )
    keys, at, own_start = members.key_columns("q"), col(AT, "q"), col(_START, "q")
    latest = sql.over(sql.fn("MAX", own_start), keys, [at, own_start], running=True)
    first = sql.over(sql.fn("MIN", own_start), keys)
    return select(
        cols([*members.key_names, AT], "q") | {_START: sql.coalesce(latest, first)},
        stage("timeline", sql.union_all([versions, late_rows]), "q"),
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
