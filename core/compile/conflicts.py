"""Choosing among the rows that one delivery has for one key, without a guess.

    key  order_by  city          key  order_by  city
    C1   1         Rome          C2   1         Oslo
    C1   2         Bern          C2   1         Lima

Bern wins C1, and Rome is superseded. Nothing decides C2: it fails its table, unless the feed's
`conflicts` sets both rows aside (`reject`), or lets the greatest values win (`keep_one`).
"""

from collections.abc import Mapping, Sequence

from vaultflow.core.compile.own_tables import CONFLICT, Rejects
from vaultflow.core.model.feeds import Conflicts, Feed
from vaultflow.core.model.hop_hints import for_hop
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import EXPECTED, SET_ASIDE, Guard
from vaultflow.core.sql.trees import Expr, Query, all_of, col, eq, select

# For a refusal's remedy: the lines that let such rows through.
CONFLICTS_LINES = (
    "    conflicts: reject    # set all such rows aside\n"
    "    conflicts: keep_one  # keep the greatest values, and reject the others"
)

# The columns that `ranked` adds.
_RANK, _IS_NEWEST = "_vf_rank", "_vf_is_newest"
_DIFFERS, _UNDECIDED = "_vf_differs_from_winner", "_vf_undecided"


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
    is_newest = eq(sql.over(sql.fn("RANK"), key, newest_first), 1) if recency else sql.lit(True)
    placed = {_RANK: sql.row_number(key, order), _IS_NEWEST: is_newest}
    ranked_rows = sql.stage("ranked_rows", sql.extended(rows, alias, placed, where=where), alias)
    # By the rank, since a window for each value with all of them in its order would be quadratic.
    winning = [sql.over(sql.fn("FIRST_VALUE", value), key, [col(_RANK)]) for value in values]
    differs = {_DIFFERS: sql.any_of(*map(sql.differs, values, winning))}
    ranked_rows = sql.stage("beside_winner", sql.extended(ranked_rows, alias, differs), alias)
    ties_with_winner = sql.case((all_of(col(_IS_NEWEST), col(_DIFFERS)), 1), otherwise=0)
    undecided = sql.over(sql.fn("MAX", ties_with_winner), key)
    return sql.extended(ranked_rows, alias, {_UNDECIDED: undecided})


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
    return all_of(is_undecided(), col(_IS_NEWEST))


def losers(columns: Mapping[str, Expr], ranked_rows: Expr, set_aside: Expr) -> list[Rejects]:
    """The rejects among `ranked` rows. A mere copy of the winner is none."""
    conditions = {EXPECTED: is_superseded(set_aside), SET_ASIDE: set_aside}
    return [
        Rejects(CONFLICT, select(columns, ranked_rows, where=condition), counter)
        for counter, condition in conditions.items()
        if condition != sql.lit(False)
    ]


def refuse_undecided(tied_rows: Query, feed: Feed, when: Query | None = None) -> Guard:
    place = for_hop(feed.at, f" (for a feed of Hop's, under feeds.{feed.name} in vaultflow.yaml)")
    return Guard(
        tied_rows,
        f"feed '{feed.name}' has conflicting rows for one key, and nothing says which is newer",
        "Correct the delivery. In a folder, name the files by their date, year first. Or add one "
        f"of these lines to the feed{place}:\n"
        "    order_by: FIELD      # the highest wins\n"
        f"{CONFLICTS_LINES}",
        title="Refuse different rows for one key, if nothing says which is newer",
        when=when,
    )
