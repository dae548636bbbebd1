"""What follows for a key from a row that a feed's test rejects: it stays as it is stored.

So the key is not absent, and no older row takes the place of the rejected one:

    key  order_by  city
    C1   1         Rome    held back, since Bern may have been stored in between
    C1   3         ???     rejected
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vaultflow.core.compile.context import FoundFeed
from vaultflow.core.compile.convert import if_convertible
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.types import SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import Typed
from vaultflow.core.sql.pipeline import FEED
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, stage

# Why a good row is among the rejects.
HELD_BACK = "a test rejects another row of its key"


def rejects_rows(feed: Feed) -> bool:
    return any(test.severity == "reject" for test in feed.tests)


def readable_rejects(dialect: Dialect, found: FoundFeed, types: Mapping[str, SqlType]) -> Query:
    """The rejected rows. A field is NULL where it would not convert to its type in `types`."""
    assert found.rejected is not None
    wanted = {name.lower(): sql_type for name, sql_type in types.items()}
    values = {
        c.name: if_convertible(
            dialect, col(c.name, FEED), c.type, wanted.get(c.name.lower(), c.type)
        )
        for c in found.columns
    }
    rows = stage("rejected_by_tests", found.rejected, FEED)
    return dialect.fence(select(values, rows))


class Split(NamedTuple):
    loaded: Query
    held_back: Query


@dataclass(frozen=True)
class Rivalry:
    """Which rows, called FEED, compete with each other."""

    key: Sequence[Typed]
    # What puts them in order, with the newest highest. None if they only count all together.
    recency: Sequence[Expr] | None
    # The rows that take part.
    where: Expr | None = None

    def split(self, dialect: Dialect, rows: Expr, rejected: Expr, names: Iterable[str]) -> Split:
        """The good `rows`, with these columns, by whether a `rejected` one holds them back."""
        key = {f"_vf_rival_key_{n}": typed for n, typed in enumerate(self.key)}
        order = {f"_vf_rival_order_{n}": value for n, value in enumerate(self.recency or ())}
        marks = {name: value for name, (value, _) in key.items()} | order
        takes_part = {"_vf_is_rival": self.where} if self.where else {}
        columns = cols(names, FEED)
        good = stage("good_rows", select(columns | marks | takes_part, rows), FEED)
        is_held_back = sql.exists(
            stage("rejected_rivals", select(marks, rejected, where=self.where), "x"),
            *(dialect.same_key(col(n, "x"), col(n, FEED), own) for n, (_, own) in key.items()),
            *(col(name, FEED) for name in takes_part),
            _is_newer(list(order), "x", FEED) if order else None,
        )
        return Split(
            loaded=select(columns, good, where=sql.not_(is_held_back)),
            held_back=select(columns, good, where=is_held_back),
        )


def _is_newer(order: Sequence[str], left: str, right: str) -> Expr:
    """The first of these columns that differs decides, and NULL is the oldest."""
    own, other = col(order[0], left), col(order[0], right)
    is_higher = sql.any_of(sql.op(own, ">", other), all_of(sql.not_null(own), sql.is_null(other)))
    if len(order) == 1:
        return is_higher
    return sql.any_of(is_higher, all_of(sql.same(own, other), _is_newer(order[1:], left, right)))
