"""The versions that a mirroring dimension has removed: their key, member and start.

Facts find their way from them to the version that now holds, and no key is handed out twice.
"""

from dataclasses import replace

from vaultflow.core.compile.context import Context
from vaultflow.core.sql.tables import KeyReference, Layout, Table

_PREFIX = "vaultflow_removed_"


def removed_layout(context: Context, dimension: Layout, names: list[str]) -> Layout:
    columns = tuple(replace(c, origins=()) for c in dimension.columns if c.name in names)
    name = context.derived_name(_PREFIX + dimension.name)
    return Layout(name, dimension.schema, columns, adapts=True, on_demand=True, is_history=True)


def removed_from(context: Context, dimension: str, schema: str | None) -> Table | None:
    """It counts even once the dimension has another write mode."""
    return context.stored(context.derived_name(_PREFIX + dimension), schema)


def removed_behind(context: Context, key: KeyReference) -> Table | None:
    return removed_from(context, key.parent.table_name, key.settings.schema_name)
