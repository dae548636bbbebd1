"""The names of indexes and foreign keys, as the plugin gives them in every layer."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vaultflow.core.sql.tables import ForeignKey, Index, shortened


class Reference(NamedTuple):
    column: str
    parent: str
    parent_schema: str | None
    parent_column: str


def index(table: str, suffix: str, columns: Iterable[str], *, for_scans: bool = True) -> Index:
    return Index(f"idx_{table}_{suffix}", tuple(columns), for_scans)


def foreign_keys(table: str, references: Sequence[Reference]) -> tuple[ForeignKey, ...]:
    """A name that is taken, as by a second role of one parent, gets a number."""
    keys: dict[str, ForeignKey] = {}
    for column, parent, schema, parent_column in references:
        stem = shortened(f"fk_{table}_{parent}".lower(), 60)
        numbered = (f"{stem}_{number}" if number else stem for number in range(len(references)))
        name = next(name for name in numbered if name not in keys)
        keys[name] = ForeignKey(name, (column,), parent, schema, (parent_column,))
    return tuple(keys.values())
