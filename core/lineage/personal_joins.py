"""Which tables a user's query joins so that their rows are of one person.

`names.person = jobs.person` does that, and `names.person = jobs.boss` does not. Only what is sure
counts: columns that make up a whole key, in every SELECT that has both tables.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations, product
from typing import TypeAlias

from vaultflow.core.lineage.joins import Equality, Joined, JoinedTable, Side
from vaultflow.core.lineage.nodes import NodeId, Origin
from vaultflow.core.lineage.personal_feeds import Personal
from vaultflow.core.sql.tables import Way

# A table of the models, as one name in a FROM clause reads it.
Place: TypeAlias = tuple[JoinedTable, NodeId]
Ties: TypeAlias = dict[tuple[NodeId, NodeId], bool]


def joined_by_keys(selects: Sequence[Joined], read: Mapping[NodeId, Personal]) -> Ties:
    """Of each two tables that meet in a row: whether they are then of one person.

    An outer join may leave a value without a key. An erasure counts such rows, and lists them.
    """
    ties: Ties = {}
    for select in selects:
        steps: defaultdict[Place, set[Place]] = defaultdict(set)
        for start, end in _by_whole_keys(select.equalities, read, ties):
            steps[start].add(end)
        for table in select.tables:  # What a subquery has joined stays joined.
            for one, other in filter(ties.get, permutations(table.nodes, 2)):
                steps[table, one].add((table, other))
        reached = {place: _reached(place, steps) for place in _giving_people(select, read)}
        for start, end in permutations(reached, 2):
            if start[0] is not end[0]:
                pair = start[1], end[1]
                ties[pair] = ties.get(pair, True) and not reached[start].isdisjoint(reached[end])
    return ties


def _giving_people(select: Joined, read: Mapping[NodeId, Personal]) -> Iterator[Place]:
    """A table that gives neither a personal value nor a key may be joined in any way."""
    for table in select.tables:
        for node, name in table.gives:
            is_value = name == "*" or (node in read and name in read[node].columns)
            if is_value or is_key(Origin(node, name), read):
                yield table, node


def is_key(origin: Origin, read: Mapping[NodeId, Personal]) -> bool:
    """Whether it is a copy of a key of the hub, or of a part of one."""
    holders = read[origin.node].holders if origin.node in read else ()
    return origin.way is Way.COPIED and any(origin.column.lower() in h.columns for h in holders)


def _by_whole_keys(
    equalities: Sequence[Equality], read: Mapping[NodeId, Personal], ties: Ties
) -> Iterator[tuple[Place, Place]]:
    def is_one_key(side: Side) -> bool:
        """A UNION's column may be a person's key in one branch, and the boss's in another."""
        pairs = permutations({own.node for own in side.origins}, 2)
        is_of_one = all(ties.get(pair, True) for pair in pairs)
        return is_of_one and all(is_key(own, read) for own in side.origins)

    equal: defaultdict[tuple[Place, Place], set[tuple[str, str]]] = defaultdict(set)
    for own, other in equalities:
        if is_one_key(own) and is_one_key(other):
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
