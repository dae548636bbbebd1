"""What the source's user may read. Only trying tells, on every database and under any role."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from vaultflow.core.engines.session import DatabaseError
from vaultflow.core.sql.tables import Relation, Table

# Selects these columns of no row, and raises DatabaseError if it may not.
Probe = Callable[[Relation, Sequence[str]], None]


def readable(tables: list[Table], probe: Probe) -> tuple[list[Table], list[str]]:
    """The tables with only the columns that can be read, and a line for each that lost any."""
    kept, left_out = [], []
    for table in tables:
        name, columns = table.relation.name, table.columns
        cause = _refusal(probe, table.relation, [column.name for column in columns])
        if cause is None:
            kept.append(table)
        elif allowed := [c for c in columns if not _refusal(probe, table.relation, [c.name])]:
            kept.append(replace(table, columns=tuple(allowed)))
            lost = ", ".join(column.name for column in columns if column not in allowed)
            left_out.append(
                f"the feed of {name} lacks {lost}, which this user cannot read: {cause}"
            )
        else:
            left_out.append(f"{name} has no feed, since this user cannot read it: {cause}")
    return kept, left_out


def _refusal(probe: Probe, relation: Relation, columns: Sequence[str]) -> str | None:
    try:
        probe(relation, columns)
    except DatabaseError as failure:
        return failure.problem.partition("\n")[0]
    return None
