"""Finding the clusters of keys that edges connect, directly or through other keys.

    master  duplicate        member  cluster
    B       C            ->  A       A
    A       C                B       A
    D       E                C       A, and D for both D and E

A cluster is named after its smallest key.
"""

from sqlglot import exp

from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import Prepare
from vaultflow.core.sql.trees import Expr, Query, col, cols, eq, select, stage, table

# Scratch tables. EDGES is given: master, duplicate, loaded, starts and ends.
EDGES, MEMBERS = "_vf_edges", "_vf_members"
_CENTRES, _CENTRE_EDGES, _CLUSTERS = "_vf_centres", "_vf_centre_edges", "_vf_clusters"


def find_members(no_time: Expr) -> list[Prepare]:
    """Fill MEMBERS. `no_time` is a NULL timestamp.

    Each key first joins its smallest neighbour, which puts a small key at the centre of every
    star. Labels then spread only to greater keys, so no cluster is walked once per member.
    """
    both_ways = sql.union_all(
        select({"one": col(a), "other": col(b)}, table(EDGES))
        for a, b in (("master", "duplicate"), ("duplicate", "master"))
    )
    edges = stage("both_ways", both_ways, "e")
    smallest = sql.fn("LEAST", col("one"), sql.fn("MIN", col("other")))
    centres = select({"member": col("one"), "centre": smallest}, edges, group_by=[col("one")])
    centre_edges = select(
        {"one": col("centre", "a"), "other": col("centre", "b")},
        edges,
        sql.join(table(_CENTRES, "a"), eq(col("member", "a"), col("one", "e"))),
        sql.join(table(_CENTRES, "b"), eq(col("member", "b"), col("other", "e"))),
        distinct=True,
    )
    return [
        Prepare(_CENTRES, centres, title="Take each key's smallest neighbour as its centre"),
        Prepare(_CENTRE_EDGES, centre_edges, title="Find the edges between centres"),
        Prepare(_CLUSTERS, _clusters(), title="Name each key's cluster after its smallest key"),
        Prepare(MEMBERS, _members(no_time), title="Sum up what each key's own edges say"),
    ]


def _clusters() -> Query:
    smallest = select(
        {"centre": col("one"), "cluster": col("one")},
        table(_CENTRE_EDGES),
        group_by=[col("one")],
        having=sql.op(col("one"), "<=", sql.fn("MIN", col("other"))),
    )
    spread = select(
        [col("other", "e"), col("cluster", "r")],
        table("reached", "r"),
        sql.join(table(_CENTRE_EDGES, "e"), eq(col("one", "e"), col("centre", "r"))),
        where=sql.op(col("cluster", "r"), "<", col("other", "e")),
    )
    reached = exp.CTE(
        this=exp.Union(this=smallest, expression=spread, distinct=True),
        alias=exp.TableAlias(this=sql.name("reached")),
    )
    clusters = select(
        {"member": col("member", "c"), "cluster": sql.fn("MIN", col("cluster", "r"))},
        table(_CENTRES, "c"),
        sql.join(table("reached", "r"), eq(col("centre", "r"), col("centre", "c"))),
        group_by=[col("member", "c")],
    )
    clusters.set("with_", exp.With(expressions=[reached], recursive=True))
    return clusters


def _members(no_time: Expr) -> Query:
    def edge_ends(side: str, is_duplicate: sql.Operand, loaded: Expr) -> Query:
        values = {"member": col(side), "is_duplicate": is_duplicate, "loaded_as_master": loaded}
        return select({**values, **cols(["starts", "ends"])}, table(EDGES))

    of_another = sql.case((sql.op(col("master"), "<>", col("duplicate")), 1), otherwise=0)
    ends = edge_ends("master", 0, col("loaded")), edge_ends("duplicate", of_another, no_time)
    keys, same_key = cols(["member", "cluster"], "c"), eq(col("member", "e"), col("member", "c"))
    greatest = {n: sql.fn("MAX", col(n)) for n in ("is_duplicate", "loaded_as_master", "ends")}
    return select(
        {**keys, **greatest, "starts": sql.fn("MIN", col("starts"))},
        table(_CLUSTERS, "c"),
        sql.join(stage("edge_ends", sql.union_all(ends), "e"), same_key),
        group_by=keys.values(),
    )
