"""What a cluster takes from one of its members or edges."""

from collections.abc import Sequence
from typing import NamedTuple

from vaultflow.core.compile.business.identity.clusters import EDGES, MEMBERS
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.trees import Expr, Query, col, eq, select, stage, table

# A scratch table: the `first` of MASTER.
MASTERS = "_vf_masters"


class Choice(NamedTuple):
    """Of each cluster's `rows`, which are called `r`, the first in `order` gives `value`."""

    rows: Expr
    order: Sequence[Expr]
    value: str
    # Among equals, the smallest of this column is taken.
    tie_breaker: str

    def first(self) -> Query:
        order, columns = [*self.order, col(self.tie_breaker)], sql.cols(["cluster", self.value])
        name = f"by_{self.value}"
        return sql.first_per(self.rows, [col("cluster")], order, columns=columns, name=name)

    def ties(self, among: Query | None = None) -> Query:
        """Two values each, of the clusters whose first rows differ in it."""
        value, rank = col(self.value), sql.over(sql.fn("RANK"), [col("cluster")], self.order)
        is_among = None if among is None else sql.is_in(col("cluster"), among)
        return select(
            {"one": sql.fn("MIN", value), "other": sql.fn("MAX", value)},
            stage("ranked", sql.extended(self.rows, "r", {"place": rank}), "r"),
            where=sql.all_of(eq(col("place"), 1), is_among),
            group_by=[col("cluster")],
            having=sql.op(sql.count(value), ">", 1),
        )


def of_cluster(source: Expr) -> sql.Join:
    """Joins a row per cluster to the members, which are called `m`."""
    return sql.join(source, eq(col("cluster", source.alias), col("cluster", "m")), side="LEFT")


def _edges_with(name: str) -> Expr:
    """`indirect` marks an edge that does not start at its cluster's master."""
    indirect = sql.differs(col("master", "e"), col("member", "head"))
    edges = sql.extended(
        table(EDGES, "e"),
        "e",
        {"cluster": col("cluster", "m"), "indirect": indirect},
        sql.join(table(MEMBERS, "m"), eq(col("member", "m"), col("master", "e"))),
        of_cluster(table(MASTERS, "head")),
        where=sql.not_null(col(name)),
    )
    return stage(f"edges_with_{name}", edges, "r")


_NO_DUPLICATE_FIRST = [col("is_duplicate"), sql.desc(col("loaded_as_master"))]
_LATEST_FIRST = [sql.desc(col("starts")), sql.desc(col("loaded")), col("indirect")]

MASTER = Choice(table(MEMBERS, "r"), _NO_DUPLICATE_FIRST, "member", "member")
PREFERRED_KEY = Choice(_edges_with("preferred"), _LATEST_FIRST, "preferred", "preferred")
MDM_ID = Choice(_edges_with("mdm_id"), [col("loaded"), col("indirect")], "mdm_id", "mdm_id")
