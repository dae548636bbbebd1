"""What a table's load says about reading only a delta: the feed rows that its last load lacked."""

from dataclasses import dataclass
from typing import TypeAlias

from vaultflow.core.model.types import SqlType
from vaultflow.core.sql.pipeline import READ
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.trees import Expr, Query

Typed: TypeAlias = tuple[Expr, SqlType]


@dataclass(frozen=True, kw_only=True)
class DeltaRule:
    """A table's promise: rows that it has loaded would, if they came again, change nothing.

    Its expressions call the feed FEED.
    """

    feed: str
    # All that the load reads of a row.
    fields: tuple[str, ...]
    # Rows with equal keys compete, so a delta has all of them or none. Without one, none compete.
    key: tuple[Typed, ...] = ()
    # Whether a key may have different rows. If not, such rows conflict, and are in every delta.
    allows_several: bool = False
    # Holds for the rows that the load may reject. They are in every delta, to be counted again.
    may_reject: Expr | None = None
    # If those are all that it can warn of, a load that warns may still keep its digests.
    foresees_rejects: bool = False
    # The load cannot follow a row that has gone or changed: it then reads the whole feed.
    only_adds: bool = False
    # The tables in which it looks keys up. Their own loads must not change what it has found.
    looks_up: frozenset[Relation] = frozenset()
    # A query that returns a row if they have, even so.
    outdated_by: Query | None = None
    # Those that count the rows outside the delta too.
    counters: tuple[str, ...] = (READ,)
