"""Choosing among the rows that one delivery has for one key, without a guess.

    key  order_by  city          key  order_by  city
    C1   1         Rome          C2   1         Oslo
    C1   2         Bern          C2   1         Lima

Bern wins C1, and Rome is superseded. Nothing decides C2: it fails its table, unless the feed's
`conflicts` sets both rows aside (`reject`), or lets the greatest values win (`keep_one`).
"""

from collections.abc import Sequence

from vaultflow.core.model.feeds import Conflicts
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import EXPECTED, SET_ASIDE, Guard, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, eq, select, sub, table

# For a refusal's remedy: the lines that let such rows through.
CONFLICTS_LINES = (
    "    conflicts: reject    # set all such rows aside\n"
    "    conflicts: keep_one  # keep the greatest values, and reject the others"
)

_RANK, _TIER, _DIFFERS, _UNDECIDED = "_vf_rank", "_vf_tier", "_vf_differs", "_vf_undecided"


def ranked(
    rows: Expr,
    alias: str,
    *,
    key: Sequence[Expr],
    recency: Sequence[Expr],
    values: Sequence[Expr],
    rest: Sequence[Expr] = (),
    where: Expr | None = None,
) -> Query:
    """The rows, with the columns that the conditions below read.

    The highest by `recency` wins its key. Rows conflict if their `values` differ, and `rest`
    only makes the choice among equal ones repeatable. All must sort exactly.
    """
    newest_first = [sql.desc(value) for value in recency]
    order = [*newest_first, *map(sql.desc, values), *map(sql.desc, rest)]
    winning = [sql.over(sql.fn("FIRST_VALUE", value), key, order) for value in values]
    placed = {
        _RANK: sql.row_number(key, order),
        _TIER: sql.over(sql.fn("RANK"), key, newest_first) if recency else sql.lit(1),
        _DIFFERS: sql.any_of(*map(sql.differs, values, winning)),
    }
    ties_with_winner = sql.case((all_of(eq(col(_TIER), 1), col(_DIFFERS)), 1), otherwise=0)
    undecided = {_UNDECIDED: sql.over(sql.fn("MAX", ties_with_winner), key)}
    return sql.extended(
        sub(sql.extended(rows, alias, placed, where=where), alias), alias, undecided
    )


def is_undecided() -> Expr:
    """Holds for every row of a key whose newest rows differ."""
    return eq(col(_UNDECIDED), 1)


def is_set_aside(conflicts: Conflicts) -> Expr:
    return is_undecided() if conflicts == "reject" else sql.lit(False)


def wins(set_aside: Expr) -> Expr:
    return all_of(eq(col(_RANK), 1), sql.not_(set_aside))


def is_superseded(set_aside: Expr) -> Expr:
    return all_of(col(_DIFFERS), sql.not_(set_aside))


def is_tied() -> Expr:
    """Holds for the newest rows of an undecided key, which are those to show."""
    return all_of(is_undecided(), eq(col(_TIER), 1))


def count_losers(scratch: str, set_aside: Expr, when: Query | None = None) -> list[Step]:
    """Tell the rejects among `ranked` rows from those that look like an accident."""
    kinds = {EXPECTED: is_superseded(set_aside), SET_ASIDE: set_aside}
    return [
        Prepare(
            f"{scratch}_losers_{number}",
            select({"_vf_one": 1}, table(scratch), where=condition),
            counter,
            when=when,
        )
        for number, (counter, condition) in enumerate(kinds.items(), 1)
        if condition != sql.lit(False)
    ]


def refuse_undecided(tied_rows: Query, feed: str, when: Query | None = None) -> Guard:
    return Guard(
        tied_rows,
        f"feed '{feed}' has conflicting rows for one key, and nothing says which is newer",
        "Correct the delivery. In a folder, name the files by their date, year first. Or add one "
        f"of these lines to the feed (for a feed of Hop's, under feeds.{feed} in vaultflow.yaml):\n"
        "    order_by: FIELD      # the highest wins\n"
        f"{CONFLICTS_LINES}",
        when=when,
    )
