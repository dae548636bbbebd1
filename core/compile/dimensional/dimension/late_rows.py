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
from vaultflow.core.sql.trees import Expr, all_of, col, cols, select, stage, table

_CONFIRMED = "_vf_confirmed"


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
    columns, period = cols([*members.key_names, *(column.name for column in compared)], "t"), []
    if is_versioned:
        start, keys = col(members.since, "t"), members.key_columns("t")
        is_first = sql.eq(sql.row_number(keys, [start]), 1)  # It covers all earlier times.
        columns["_vf_from"] = sql.case((sql.not_(is_first), start))
        columns["_vf_to"] = sql.over(sql.fn("LEAD", start), keys, [start])
        begin, end, at = col("_vf_from", "t"), col("_vf_to", "t"), members.moment("r")
        period.append(sql.any_of(sql.is_null(begin), sql.op(begin, "<=", at)))
        period.append(sql.any_of(sql.is_null(end), sql.op(at, "<", end)))
    listed = select(columns, table(target.relation, "t"), where=members.is_listed("t"))
    return sql.exists(
        stage("their_versions", dialect.fence(listed), "t"),
        members.same_member("r", "t"),
        same_keys(dialect, compared, "r", "t"),
        *period,
    )


def confirm(members: Members) -> list[Step]:
    """After the load: remember each member's newest time, if no stored row has it."""
    if not (seen := members.confirmations):
        return []
    target, at, keys = members.target, col(AT, "s"), cols(members.key_names, "s")
    known = (
        sql.not_exists(
            table(own.relation, "t"), members.same_member("t", "s"), sql.op(time, ">=", at)
        )
        for own, time in ((target, col(members.since, "t")), (seen, col(seen[CONFIRMED].name, "t")))
    )
    where = all_of(members.usable, sql.not_null(at), *known)
    newer = select(
        keys | {CONFIRMED: sql.fn("MAX", at)},
        table(SOURCE, "s"),
        where=where,
        group_by=keys.values(),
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
