"""Rows from an earlier model of a table, of which today's lineage says nothing."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from vaultflow.core.engines.session import Session
from vaultflow.core.ledger.loads import TableLoad, ledger_name
from vaultflow.core.ledger.store import Ledger
from vaultflow.core.ledger.tables import LOADS
from vaultflow.core.ledger.undo import LOAD, STEP
from vaultflow.core.repair.erase.columns import Clearing
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.tables import Relation


def unreadable_copies(own: Clearing, copies: Sequence[Clearing]) -> Iterator[Relation]:
    """Those of undo's that have a column which the table has lost, or lack its key."""
    for copy in copies:
        names = (column.name for column in copy.stored.columns if column.name not in (LOAD, STEP))
        reached = set(map(str.lower, copy.columns))
        unreached = (name for name in own.columns if name.lower() not in reached)
        if not all(map(own.stored.find, names)) or any(map(copy.stored.find, unreached)):
            yield copy.stored.relation


def is_outdated(load: TableLoad | None, declared_as: str) -> bool:
    """Whether it has filled its table under another model."""
    return load is not None and load.declared_as not in (None, declared_as)


def outdated_loads(
    ledger: Ledger,
    session: Session,
    relation: Relation,
    declared_as: str,
    unreadable: Collection[Relation],
) -> Iterator[TableLoad]:
    """Those of which undo keeps such rows. What a load keeps, the one before it has written."""
    is_own = sql.eq(ledger.column(LOADS, "table_name"), ledger_name(relation))
    for before, load in pairwise([None, *ledger.loads(session, is_own)]):
        copies = {kept.copy_relation for kept in (load and load.kept) or () if not kept.is_shared}
        is_kept = any(copies) and (is_outdated(before, declared_as) or copies & {*unreadable})
        if load and is_kept:
            yield load
