"""A feed's tests, as a Pipeline that runs before its tables, and the rows that they let through."""

from collections.abc import Sequence
from dataclasses import replace

from vaultflow.core.compile.context import Context, FoundFeed
from vaultflow.core.compile.own_tables import Rejects, keep_rejects
from vaultflow.core.compile.quality.examination import Examination
from vaultflow.core.model.feeds import FILE_ROW, OF_FILES, Feed
from vaultflow.core.model.graph import source_reads, tables_read_by
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import (
    FEED,
    FEED_KIND,
    SET_ASIDE,
    Examine,
    Pipeline,
    Prepare,
    Step,
    feed_id,
)
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.tested_rows import RowsUnderTest
from vaultflow.core.sql.trees import Query, col, cols, select

# The length of a reason in the table of rejects.
_REASON_LENGTH = 40
# Each is a branch of a UNION, whose tree must stay within the recursion limit.
_REASONS_PER_QUERY = 50
_FAULTY, _FIRST_FAULT = "_vf_faulty", "_vf_first_fault"


def feed_rows(feed: Feed, found: FoundFeed, key: Sequence[str] = ()) -> RowsUnderTest:
    """All that it delivers, with those that its tests reject."""
    delivered = found.delivered or found
    return RowsUnderTest(
        name=feed.name,
        kind=FEED_KIND,
        tests=feed.tests,
        query=delivered.query,
        columns=delivered.columns,
        key=feed.primary_key or tuple(key),
        feed=found.staged.feed if found.staged else feed,
    )


def screened(feed: Feed, found: FoundFeed, context: Context) -> FoundFeed:
    """The feed as its tables read it: without the rows that a test rejects."""
    if not feed.tests:
        return found
    columns = tuple(column for column in found.columns if column.name != FILE_ROW)
    examination = Examination(feed_rows(feed, found), context)
    if not (faults := examination.rejecting.values()):
        kept = [own for own in found.query.selects if own.alias_or_name != FILE_ROW]
        query = type(found.query)(**found.query.args | {"expressions": kept})
        return replace(found, columns=columns, query=query, delivered=found)

    def rows_where(condition: sql.Expr) -> Query:
        listed = cols((column.name for column in columns), FEED)
        return select(listed, examination.source, *examination.joins("reject"), where=condition)

    is_faulty = sql.any_of(*faults)
    return replace(
        found,
        columns=columns,
        # Or the engine may convert a value before it has seen that its row is rejected.
        query=context.dialect.fence(rows_where(sql.not_(sql.coalesce(is_faulty, False)))),
        rejected=rows_where(is_faulty),
        delivered=found,
    )


def feed_pipeline(
    feed: Feed, readers: Sequence[Pipeline], key: Sequence[str], context: Context
) -> Pipeline:
    """`key` names the fields of its business key, if the feed declares none."""
    found, name = context.feeds[feed.name], f"{FEED_KIND} {feed.name}"
    rows = feed_rows(feed, found, key)
    # Its source may read tables that all of its readers wait for.
    before = source_reads(feed.source).intersection(*(own.reads for own in readers))
    before -= {own.target for own in readers}
    return Pipeline(
        name=f"tests-{feed.name}",
        table=feed.name,
        kind=FEED_KIND,
        at=feed.at or readers[0].at,
        target=feed_id(readers[0].target.connection, feed.name),
        relation=Relation(name),
        loader=name,
        definition={},
        reads=frozenset(before | tables_read_by(feed.tests)),
        steps=(Examine(rows, title="Run the feed's tests"), *_keep_rejects(rows, name, context)),
        feed_names=(feed.name,),
        feeds=(found.staged,) if found.staged else (),
        priority=-2,
    )


def _keep_rejects(rows: RowsUnderTest, owner: str, context: Context) -> list[Step]:
    """A row that fails several tests is kept once, under the first."""
    examination = Examination(rows, context)
    if not (faults := examination.rejecting):
        return []
    columns = [column for column in rows.columns or () if column.name not in OF_FILES]
    listed = cols((column.name for column in columns), FEED)
    first = sql.case(*((fault, number) for number, fault in faults.items()))
    faulty = select(
        {**listed, _FIRST_FAULT: first},
        examination.source,
        *examination.joins("reject"),
        where=sql.any_of(*faults.values()),
    )
    rejected = [
        Rejects(
            rows.tests[number - 1].title[:_REASON_LENGTH],
            select(listed, sql.table(_FAULTY, FEED), where=sql.eq(col(_FIRST_FAULT), number)),
            SET_ASIDE,
        )
        for number in faults
    ]
    when = sql.any_row(Examine.REJECTED)
    steps: list[Step] = [
        Prepare(_FAULTY, faulty, title="Find the rows that a test rejects", when=when)
    ]
    for first_reason in range(0, len(rejected), _REASONS_PER_QUERY):
        some = rejected[first_reason : first_reason + _REASONS_PER_QUERY]
        steps += keep_rejects(context, owner, some, columns, f"_vf_rejected{first_reason}", when)
    return steps
