"""What decides between a source's different rows for one key, in dimensions and keyed tables."""

from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.conflicts import CONFLICTS_LINES, is_set_aside, is_superseded, is_tied
from vaultflow.core.compile.dimensional.rows import SourceRows
from vaultflow.core.model.dimensional.sources import RecordRows
from vaultflow.core.model.dimensional.tables import SourcedTable
from vaultflow.core.model.feeds import FILE_ORDER, Conflicts, Feed
from vaultflow.core.sql.pipeline import EXPECTED, SET_ASIDE, Guard, Prepare, Step
from vaultflow.core.sql.trees import Expr, Query, all_of, col, lit

CONFLICT = "conflicting duplicate"

_ORDER_BY = "_vf_order_by"


@dataclass(frozen=True)
class Ties:
    """Its conditions are about rows that `ranked` has marked."""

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
        order = []
        if self.feed.order_by:
            sql_type = self.source.described[self.feed.order_by].type
            order.append(self.source.dialect.exact(col(_ORDER_BY, alias), sql_type))
        if load_date is not None:
            order.append(load_date)
        if FILE_ORDER in self.fields:
            order.append(col(FILE_ORDER, alias))
        return order

    @property
    def set_aside(self) -> Expr:
        return is_set_aside(self.conflicts)

    @property
    def rejected(self) -> Expr:
        if self.conflicts == "keep_one":
            return all_of(is_tied(), is_superseded(lit(False)))
        return is_tied()

    def count(self, rejects: Query, when: Query | None = None) -> Step:
        """Rejects that the model asks for do not make the load look like an accident."""
        counter = EXPECTED if self.conflicts == "keep_one" else SET_ASIDE
        return Prepare("_vf_asked_for", rejects, counter, when=when)

    def refusal(self, tied_rows: Query, advice: str, when: Query | None = None) -> Step:
        name, ways = self.table.name, [advice]
        if isinstance(self.table.source, RecordRows):
            ways.append("give its feed an order_by, whose highest value wins")
        if FILE_ORDER in self.fields:
            ways.append("name the files by their date, year first")
        return Guard(
            tied_rows,
            "its source has different rows for one key, and nothing says which is newer",
            f"{', or '.join(ways)}. Or else add one of these lines to the table (for a table of "
            f"Hop's, under tables.{name} in vaultflow.yaml):\n"
            f"{CONFLICTS_LINES}",
            when=when,
        )
