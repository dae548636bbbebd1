"""A table's confirmations: the dated rows that it has not stored, since they changed nothing.

They are kept beside it, for the day on which a late row makes a change of one:

    delivered    stored       confirmed
    A on 1 Jan   A, 1 Jan
    A on 10 Jan               10 Jan, confirms 1 Jan
    B on 5 Jan   B, 5 Jan
                 A, 10 Jan
"""

from collections.abc import Iterable
from dataclasses import replace

from vaultflow.core.compile.context import Context
from vaultflow.core.model.types import TIMESTAMP
from vaultflow.core.sql.tables import Column, Layout, index

PREFIX = "vaultflow_seen_"
# The load date of the stored row whose values it has. Once that row is deleted, it counts no more.
CONFIRMS = "vaultflow_confirms"


def confirmations_layout(
    context: Context, own: Layout, columns: Iterable[Column], found_by: Iterable[str]
) -> Layout:
    name = context.derived_name(PREFIX + own.name)
    plain = (replace(column, origins=()) for column in columns)
    indexes = (index(name, "key", found_by),)
    layout = Layout(name, own.schema, tuple(plain), indexes=indexes, adapts=own.adapts)
    return replace(layout, on_demand=True, is_history=True)


def history_confirmations(context: Context, own: Layout, left_out: Iterable[str]) -> Layout:
    """A confirmation has its own record source and untracked attributes, and no other value."""
    unwanted = set(left_out)
    kept = (column for column in own.columns if column.name not in unwanted)
    return confirmations_layout(context, own, [*kept, Column(CONFIRMS, TIMESTAMP)], own.unique[:1])
