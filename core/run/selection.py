"""Which tables a run builds, from the names that it was given."""

from collections import defaultdict
from collections.abc import Sequence

from vaultflow.core.model.base import VaultflowError, choices
from vaultflow.core.model.tables import Model, TableId


def select_tables(models: Sequence[Model], names: Sequence[str]) -> frozenset[str]:
    """`name+` stands for a table and all that it feeds, in any model of the run."""
    known = [table.name for model in models for table in model.tables]
    for name in names:
        if name not in known and name.removesuffix("+") not in known:
            problem = f"the selected table '{name}' is in none of the models"
            raise VaultflowError(problem, choices(name, known, "tables"))
    selected = {name if name in known else name.removesuffix("+") for name in names}
    with_readers = {name.removesuffix("+") for name in names if name not in known}
    if not with_readers:
        return frozenset(selected)
    readers: defaultdict[TableId, list[tuple[TableId, str]]] = defaultdict(list)
    pending: list[TableId] = []
    for model in models:
        for table in model.tables:
            written = model.ids_of(table)
            if table.name in with_readers:
                pending += written
            for read in model.reads(table):
                readers[read] += [(own, table.name) for own in written]
    while pending:
        for reader, name in readers.pop(pending.pop(), []):
            selected.add(name)
            pending.append(reader)
    return frozenset(selected)
