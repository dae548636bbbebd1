"""The rows of a drafted bridge, whose dimensions give each version a key of its own.

A fact points to the version of its own time, so the side that a fact comes from needs every
version's key. The far side must have only the current one, or the join would repeat the fact.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from vaultflow.core.draft.queries import Queries
from vaultflow.core.model.dimensional.tables import Dimension, DimensionalSettings


class Side(NamedTuple):
    column: str
    dimension: Dimension
    # The SQL of the member's natural key.
    natural_key: str


def starting_sides(sides: Sequence[Side], used_by_facts: Collection[str]) -> list[Side | None]:
    """One entry per bridge that is needed: the side that has every version, if any."""
    starts = [side for side in sides if side.dimension.name in used_by_facts]
    if not any(side.dimension.is_versioned for side in starts):
        return [None]
    return list(starts)


def lookups(
    sql: Queries, settings: DimensionalSettings, sides: Sequence[Side], start: Side | None
) -> tuple[dict[str, str], list[str]]:
    """The bridge's columns, and the joins that find their keys."""
    columns, joins = {}, []
    for number, side in enumerate(sides, 1):
        dimension, alias = side.dimension, f"d{number}"
        on = f"{sql.column(alias, dimension.natural_keys[0])} = {side.natural_key}"
        if dimension.is_versioned and side is not start:
            on += f" AND {sql.column(alias, settings.current_column)}"
        joins.append(f"LEFT JOIN {sql.name(dimension.table_name)} {alias} ON {on}")
        key = sql.column(alias, dimension.surrogate_column or settings.key_column)
        columns[side.column] = f"COALESCE({key}, 0)"  # 0 is the unknown member.
    return columns, joins
