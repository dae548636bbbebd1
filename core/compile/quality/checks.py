"""A test that cannot run is a check error."""

from collections.abc import Iterator

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.quality.examination import Examination
from vaultflow.core.compile.quality.limits import check_test
from vaultflow.core.model.base import Finding, VaultflowError, choices, error
from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.graph import checked_id
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.sql.tested_rows import RowsUnderTest


def _cannot_run(test: DataTest, owner: object, failure: VaultflowError) -> Finding:
    problem = f"the test '{test.title}' of {owner} cannot run: {failure.problem}"
    return error(test.at, problem, failure.remedy)


def check_written_tests(model: Model) -> Iterator[Finding]:
    """Without a database."""
    for table in model.tables:
        for test in table.data_tests:
            try:
                check_test(test, None)
                if not model.has_own_load(table):
                    problem = "the table has no load of its own in this model"
                    raise VaultflowError(problem, "Move the test to a table that has.")
            except VaultflowError as failure:
                yield _cannot_run(test, table, failure)
        for feed in model.feeds_of(table) if model.owns(table) else ():
            yield from _check_feed(model, table, feed)
            for part in feed.tested_parts:
                yield from _check_feed(model, table, part)
                yield from _check_part(part, feed)


def _check_part(part: Feed, whole: Feed) -> Iterator[Finding]:
    for test in (test for test in part.tests if test.severity == "reject"):
        problem = f"feed '{whole.name}' is made from all of its rows, so it can reject none"
        remedy = f"Write error or warn, or move the test to feed '{whole.name}'."
        yield _cannot_run(test, f"feed '{part.name}'", VaultflowError(problem, remedy))


def _check_feed(model: Model, reader: ModelTable, feed: Feed) -> Iterator[Finding]:
    for test in feed.tests:
        try:
            check_test(test, feed)
            for name in test.fields if feed.fields else ():
                if not feed.field(name):
                    remedy = choices(name, (field.name for field in feed.fields), "fields")
                    raise VaultflowError(f"the feed has no field '{name}'", remedy)
            if {*map(checked_id, test.reads)} & {*model.ids_of(reader)}:
                raise VaultflowError(
                    f"it reads {reader}, which is loaded from this feed, and so only after it",
                    "Make it a test of a table, or look the value up in {{ this }} with `sql`.",
                )
        except VaultflowError as failure:
            yield _cannot_run(test, f"feed '{feed.name}'", failure)


def check_columns(rows: RowsUnderTest, context: Context) -> Iterator[Finding]:
    """With the columns that the database has, or will have."""
    if rows.columns is not None:
        for measure in Examination(rows, context).measures:
            if measure.problem:
                yield _cannot_run(measure.test, rows, measure.problem)
