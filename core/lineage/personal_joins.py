"""Which tables a user's query joins so that their rows are of one person.

`names.person = jobs.person` does that, and `names.person = jobs.boss` does not. Only what is sure
counts: plain columns that make up a whole key, in every SELECT that has both tables.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations, product
from typing import TypeAlias

from vaultflow.core.lineage.joins import Equality, Joined, JoinedTable
from vaultflow.core.lineage.nodes import NodeId, Origin
from vaultflow.core.lineage.personal_feeds import Personal
from vaultflow.core.sql.tables import Way

# A table of the models, as one name in a FROM clause reads it.
Place: TypeAlias = tuple[JoinedTable, NodeId]


def joined_by_keys(
    selects: Sequence[Joined], read: Mapping[NodeId, Personal]
) -> set[tuple[NodeId, NodeId]]:
    """The pairs of tables where each row of the first comes with its person's row of the second."""
    is_tied: dict[tuple[NodeId, NodeId], bool] = {}
    for select in selects:
        steps: defaultdict[Place, set[Place]] = defaultdict(set)
        for start, end in _by_whole_keys(select.equalities, read):
            steps[start].add(end)
        for table in select.tables:  # What a subquery has joined stays joined.
            for one, other in filter(is_tied.get, permutations(table.nodes, 2)):
                steps[table, one].add((table, other))
        places = [(table, node) for table in select.tables for node in table.nodes]
        for start in places:
            reached = _reached(start, steps)
            for end in (end for end in places if end[0] is not start[0]):
                pair = start[1], end[1]
                is_tied[pair] = is_tied.get(pair, True) and end in reached
    return set(filter(is_tied.get, is_tied))


def is_key(origin: Origin, read: Mapping[NodeId, Personal]) -> bool:
    """Whether it is a copy of a key of the hub, or of a part of one."""
    holders = read[origin.node].holders if origin.node in read else ()
    return origin.way is Way.COPIED and any(origin.column.lower() in h.columns for h in holders)


def _by_whole_keys(
    equalities: Sequence[Equality], read: Mapping[NodeId, Personal]
) -> Iterator[tuple[Place, Place]]:
    equal: defaultdict[tuple[Place, Place], set[tuple[str, str]]] = defaultdict(set)
    for own, other in equalities:
        if all(is_key(origin, read) for origin in (*own.origins, *other.origins)):
            for left, right in product(own.origins, other.origins):
                places = (own.table, left.node), (other.table, right.node)
                equal[places].add((left.column.lower(), right.column.lower()))
    for (start, end), columns in equal.items():
        keys = product(read[start[1]].holders, read[end[1]].holders)
        alike = ((a.columns, b.columns) for a, b in keys if len(a.columns) == len(b.columns))
        if any(columns.issuperset(zip(*key, strict=True)) for key in alike):
            yield start, end


def _reached(start: Place, steps: Mapping[Place, set[Place]]) -> set[Place]:
    reached, waiting = {start}, [start]
    while waiting:
        found = steps.get(waiting.pop(), set()) - reached
        reached |= found
        waiting += found
    return reached
