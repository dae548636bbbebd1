"""The rejects as rows again, with the types that they had before they became JSON."""

import json
from collections.abc import Iterable, Sequence

from vaultflow.core.compile.context import Context, FoundFeed
from vaultflow.core.compile.convert import convert
from vaultflow.core.compile.own_tables import rejects_layout
from vaultflow.core.compile.quality.examination import Examination
from vaultflow.core.compile.quality.feeds import feed_rows
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import ModelTable
from vaultflow.core.model.types import FLOAT, TEXT, TIMESTAMP, Family
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, FEED_KIND
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, col, cols, select, stage

# What tells a reject from all others, and what the table of rejects says of it.
REJECT, OWNER, REASON = "_vf_reject", "_vf_owner", "_vf_reason"
CONTENT, REJECTED_ON = "_vf_content", "_vf_rejected_on"
ABOUT = tuple(Column(name, TEXT) for name in (REJECT, OWNER, REASON, CONTENT))
ABOUT += (Column(REJECTED_ON, TIMESTAMP),)
# Whether a test of its feed would reject it now.
IS_FAULTY = "_vf_is_faulty"


def feed_owner(feed: str) -> str:
    """What the rows that a feed's tests reject are filed under."""
    return f"{FEED_KIND} {feed}"


def owners_of(table: ModelTable) -> list[str]:
    """Stored rejects may have its name in the model, or that in the database."""
    return list(dict.fromkeys([table.name, table.table_name]))


def rejects_table(context: Context) -> Table:
    return context.table(rejects_layout(context.home_schema))


def filed(stored: Table, owners: Iterable[str], alias: str = "r") -> Expr:
    """The rejects of these tables or feeds, with the columns of ABOUT."""
    owner, reason, content, digest, date = (
        col(stored[name].name)
        for name in ("table_name", "reason", "content", "content_hash", "load_date")
    )
    is_wanted = sql.is_in(owner, owners)
    columns = {
        REJECT: sql.concat(digest, reason, "/", owner),
        OWNER: owner,
        REASON: reason,
        CONTENT: content,
        REJECTED_ON: date,
    }
    return stage(
        "filed_rejects", select(columns, sql.table(stored.relation), where=is_wanted), alias
    )


def has_field(name: str, alias: str | None = None) -> Expr:
    """Whether a reject has kept this field. Within a JSON text, a quote would be escaped."""
    key = f"{json.dumps(name, ensure_ascii=False)}:"
    return sql.op(sql.fn("STRPOS", col(CONTENT, alias), key), ">", 0)


def as_rows(
    context: Context, owners: Sequence[str], columns: Sequence[Column], where: Expr | None = None
) -> Query:
    """With the columns of ABOUT too. A field that a reject lacks is NULL."""
    dialect, about = context.dialect, cols(column.name for column in ABOUT)
    # An engine may convert before it filters, and another table's field may have the same name.
    document = sql.case((sql.all_of(sql.is_in(col(OWNER), owners), where), col(CONTENT)))
    texts = {own.name: dialect.json_field(document, own.name, own.type) for own in columns}
    extracted = select(about | texts, filed(rejects_table(context), owners), where=where)
    values = {own.name: _typed(dialect, own) for own in columns}
    return dialect.fence(select(about | values, stage("texts", dialect.fence(extracted), "r")))


def as_feed(
    context: Context,
    feed: Feed,
    owners: Sequence[str],
    columns: Sequence[Column],
    where: Expr | None = None,
) -> FoundFeed:
    """Like `as_rows`, and with IS_FAULTY."""
    found = FoundFeed((*columns, *ABOUT), as_rows(context, owners, columns, where))
    tests = Examination(feed_rows(feed, found), context)
    tested = columns
    if feed.tested_fields is not None:
        described = Table(Relation(feed.name), found.columns)
        tested = [described[name] for name in feed.tested_fields]
    fails = sql.coalesce(sql.any_of(*tests.rejecting.values()), False)
    # A table keeps only the fields that it reads, and had them from a row that passed.
    is_faulty = sql.case(
        (sql.all_of(*(has_field(own.name, FEED) for own in tested)), fails),
        otherwise=sql.eq(col(OWNER, FEED), feed_owner(feed.name)),
    )
    listed = cols((own.name for own in found.columns), FEED) | {IS_FAULTY: is_faulty}
    return FoundFeed(found.columns, select(listed, tests.source, *tests.joins("reject")))


def _typed(dialect: Dialect, column: Column) -> Expr:
    """Undoes `row_json`. A value that its type no longer holds ends the statement."""
    text, label = col(column.name), f"the rejected field '{column.name}'"
    if column.type.family is Family.BINARY:
        return dialect.from_hex(text)
    if column.type.family is Family.FLOAT:
        return dialect.cast(text, column.type)
    value = convert(dialect, text, TEXT, column.type, label)
    if column.type.family is not Family.DECIMAL:
        return value
    # Only what was written as a double has an exponent.
    from_double = convert(dialect, dialect.cast(text, FLOAT), FLOAT, column.type, label)
    return sql.case((dialect.matches(text, "[eE]"), from_double), otherwise=value)
