"""A table's tests, as the last step of its load."""

from collections.abc import Iterator
from dataclasses import replace

from vaultflow.core.compile.context import Context
from vaultflow.core.model.data_tests import ROW_RULES
from vaultflow.core.model.settings import QualityGate
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.model.verdicts import can_stop
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import TARGET, Examine
from vaultflow.core.sql.tables import Layout
from vaultflow.core.sql.tested_rows import Parent, RowsUnderTest
from vaultflow.core.sql.trees import Expr, Query, cols, select

_TITLE = "Run the table's tests"


def stored_rows(
    model: Model, table: ModelTable, layout: Layout, is_real: Expr | None, context: Context
) -> Examine:
    """`is_real` leaves out the rows that a load makes up, such as the unknown member."""
    stored = context.table(layout)
    listed = cols((column.name for column in stored.columns), TARGET)
    rows = RowsUnderTest(
        name=table.name,
        kind=table.kind,
        tests=table.data_tests,
        query=select(listed, sql.table(stored.relation, TARGET), where=is_real),
        columns=stored.columns,
        key=table.business_key or layout.unique,
        parents=() if table.business_key else tuple(_parents(layout, context)),
        places=tuple(model.ids_of(table)),
    )
    return Examine(rows, title=_TITLE)


def after_a_side_write(own: Examine, gate: QualityGate) -> Iterator[Examine]:
    """For the load of another table that adds rows to it, as one that infers a hub's keys does.

    Only tests that an added row can fail, and that then stop the load, run there.
    """
    on_rows = (test for test in own.rows.tests if test.rule in (*ROW_RULES, "unique", "sql"))
    if tests := tuple(test for test in on_rows if can_stop(test.severity, gate)):
        rows = replace(own.rows, tests=tests)
        yield Examine(rows, title=f"Run the tests of {rows.name}, which it may add rows to")


def query_rows(model: Model, table: ModelTable, query: Query) -> Examine:
    """Of a table without a layout."""
    rows = RowsUnderTest(
        name=table.name,
        kind=table.kind,
        tests=table.data_tests,
        query=query,
        columns=None,
        places=tuple(model.ids_of(table)),
    )
    return Examine(rows, title=_TITLE)


def _parents(layout: Layout, context: Context) -> Iterator[Parent]:
    for key in layout.references:
        parent = context.stored(key.parent.table_name, key.settings.schema_name)
        names = key.parent.business_key
        is_near = key.settings.target in context.target_names
        if parent and is_near and names and all(map(parent.find, (*names, key.parent_column))):
            yield Parent(key.column, parent, key.parent_column, names)
