"""The words of a message that only help those whose file is Hop's."""

from vaultflow.core.model.base import Location
from vaultflow.core.model.tables import is_yaml


def for_hop(at: Location | None, words: str) -> str:
    """Nothing for what a YAML file declares."""
    return "" if at and is_yaml(at.file) else words


def spelled(at: Location | None, key: str, *, hop: str) -> str:
    """A key or a value, as the file that declares it would write it."""
    return for_hop(at, hop) or key


def rename_remedy(at: Location | None) -> str:
    return f"Give it another name, table_name{for_hop(at, ' (Hop: tableName)')} or schema."


def in_the_table(at: Location | None, name: str) -> str:
    """Where a table's own keys are written. Hop's files have no place for them."""
    return for_hop(at, f"under tables.{name} in vaultflow.yaml") or "in the table"
