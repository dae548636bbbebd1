"""What decides between a source's different rows for one key, in dimensions and keyed tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile import conflicts
from vaultflow.core.compile.dimensional.rows import SourceRows
from vaultflow.core.compile.own_tables import CONFLICT, Rejects
from vaultflow.core.model.dimensional.sources import RecordRows
from vaultflow.core.model.dimensional.tables import SourcedTable
from vaultflow.core.model.feeds import FILE_ORDER, Conflicts, Feed
from vaultflow.core.model.hop_hints import in_the_table
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import EXPECTED, SET_ASIDE, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, table

_ORDER_BY = "_vf_order_by"
DUPLICATES = "_vf_duplicates"


@dataclass(frozen=True)
class Ties:
    """How a source's rows are ordered, and what happens to those that nothing orders."""

    table: SourcedTable
    feed: Feed
    source: SourceRows

    @property
    def conflicts(self) -> Conflicts:
        return self.table.conflicts or self.feed.conflicts

    @cached_property
    def fields(self) -> dict[str, str]:
        """The source's fields that order its rows, by the scratch column that keeps each."""
        found = {_ORDER_BY: self.feed.order_by} if self.feed.order_by else {}
        if self.source.has(FILE_ORDER):
            found[FILE_ORDER] = FILE_ORDER
        return found

    def columns(self) -> dict[str, Expr]:
        """For the query that reads the source."""
        return {name: self.source.raw(field) for name, field in self.fields.items()}

    def recency(self, alias: str, load_date: Expr | None = None) -> list[Expr]:
        """`order_by` counts first, then the source's load date, then the later file."""
        return self._recency(cols(self.fields, alias), load_date)

    def source_recency(self, load_date: Expr | None = None) -> list[Expr]:
        """The same, of the rows as the source gives them."""
        return self._recency(self.columns(), load_date)

    def _recency(self, columns: Mapping[str, Expr], load_date: Expr | None) -> list[Expr]:
        order = []
        if self.feed.order_by:
            sql_type = self.source.described[self.feed.order_by].type
            order.append(self.source.dialect.exact(columns[_ORDER_BY], sql_type))
        if load_date is not None:
            order.append(load_date)
        if FILE_ORDER in self.fields:
            order.append(columns[FILE_ORDER])
        return order

    def refusal(self, tied_rows: Query, advice: str) -> Step:
        place, ways = in_the_table(self.table.at, self.table.name), [advice]
        if isinstance(self.table.source, RecordRows):
            ways.append("give its feed an order_by, whose highest value wins")
        if FILE_ORDER in self.fields:
            ways.append("name the files by their date, year first")
        return Guard(
            tied_rows,
            "its source has different rows for one key, and nothing says which is newer",
            f"{', or '.join(ways)}. Or else add one of these lines {place}:\n"
            f"{conflicts.CONFLICTS_LINES}",
            title="Refuse different rows for one key, if nothing says which is newer",
            when=sql.any_row(DUPLICATES),
        )


@dataclass(frozen=True)
class Duplicates:
    """The rows of keys that have several. Few loads have any, so only these are compared by value.

    Its expressions call a row `r`.
    """

    ties: Ties
    key: Sequence[Expr]
    # The columns in which a key's rows may differ.
    values: Sequence[Column]
    # The columns of a winner, and those that errors and the rejects show.
    names: Sequence[str]
    shown: Mapping[str, Expr]
    recency: Sequence[Expr] = ()

    @property
    def _needs_ranks(self) -> bool:
        """If any difference fails the load, it is enough to drop the copies and count the rest."""
        return bool(self.recency) or self.ties.conflicts != "fail"

    def steps(self, rows: Expr, is_duplicate: Expr, advice: str) -> list[Step]:
        found = table(DUPLICATES, "r")
        if self._needs_ranks:
            exact = self.ties.source.dialect.exact
            values = [exact(col(column.name, "r"), column.type) for column in self.values]
            query = conflicts.ranked(
                rows, "r", key=self.key, recency=self.recency, values=values, where=is_duplicate
            )
            is_tied = conflicts.is_tied()
        else:
            query = select(cols(self.names, "r"), rows, where=is_duplicate, distinct=True)
            counted = sql.extended(found, "r", {"_vf_variants": sql.over(sql.count(), self.key)})
            found, is_tied = sql.stage("counted", counted, "r"), sql.op(col("_vf_variants"), ">", 1)
        collect = Prepare(DUPLICATES, query, title="Collect the rows that share a key")
        if self.ties.conflicts != "fail":
            return [collect]
        tied = select(self.shown, found, where=is_tied, order_by=self.key)
        return [collect, self.ties.refusal(tied, advice)]

    def winners(self) -> Query:
        """At most one row per key."""
        wins = conflicts.wins(conflicts.is_set_aside(self.ties.conflicts))
        return select(
            cols(self.names), table(DUPLICATES), where=wins if self._needs_ranks else None
        )

    def rejects(self) -> list[Rejects]:
        """The model asks for these, so they do not make the load look like an accident."""
        if self.ties.conflicts == "fail":
            return []
        lost, counter = conflicts.is_tied(), SET_ASIDE
        if self.ties.conflicts == "keep_one":
            lost, counter = all_of(lost, conflicts.is_superseded(sql.lit(False))), EXPECTED
        return [Rejects(CONFLICT, select(self.shown, table(DUPLICATES, "r"), where=lost), counter)]
