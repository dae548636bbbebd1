"""A transaction's worth of changes, for an engine that commits every statement.

No Change writes to its table. It fills a work table with the rows that go and come, and later
steps read the table as it would then be. At the end each table gets one statement.

Rows have no identity, but none is needed: whatever takes a row away takes its equals too.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

from vaultflow.core.engines.dialect import Command, Dialect
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.layout import laid_out
from vaultflow.core.sql.pipeline import ROWS, TARGET, Change
from vaultflow.core.sql.tables import Relation, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, select, stage, sub, table

Effect: TypeAlias = Literal["add", "remove", "update", "clear"]

_GOES = "_vf_goes"


def as_changed(relation: Relation) -> str:
    """The name under which a Pipeline reads a table that it changes."""
    return f"vf {relation}"


def unshadowed(alias: str) -> str:
    """In a subquery, Trino takes the `c` of `c.x` for a column, if a table there has one."""
    return f"_{alias}" if len(alias) == 1 else alias


@dataclass(frozen=True, kw_only=True)
class Fill(Command):
    """A query whose rows the Session keeps in a work table, for which `sql` has a short name."""

    query: str

    def reworded(self, reword: Callable[[str], str]) -> Self:
        return replace(self, sql=reword(self.sql), query=reword(self.query))


@dataclass(frozen=True, kw_only=True)
class Deferred(Fill):
    """The rows of a table's change. For `clear`, the query only counts the stored ones."""

    table: Table
    effect: Effect
    work_table: Relation


def creation_sql(quoted_name: str, query: str) -> str:
    return f"CREATE TABLE {quoted_name} AS\n{query}"


def _new_name(number: int) -> str:
    return f"_vf_new_{number}"


def fill_for(change: Change, number: int, dialect: Dialect) -> Iterator[Deferred]:
    """A work table has the table's columns for the rows that go, and `_new_name` for new ones."""
    target, stored = change.table, table(change.table.relation, TARGET)

    def fill(effect: Effect, rows: Query) -> Deferred:
        work, query = Relation(f"_vf_{effect}_{number}"), dialect.render(rows)
        shown = query if effect == "clear" else creation_sql(dialect.relation_sql(work), query)
        return Deferred(shown, query=query, table=target, effect=effect, work_table=work)

    def new_row(given: set[str], otherwise: dict[str, Expr]) -> dict[str, Expr]:
        values = otherwise | {target[name].name: col(name, ROWS) for name in given}
        return {
            _new_name(position): dialect.cast(values.get(column.name), column.type)
            for position, column in enumerate(target.columns)
        }

    old = cols((column.name for column in target.columns), TARGET)
    if change.action == "replace" or (change.rows is None and change.match is None):
        yield fill("clear", sql.row_count(stored))
    elif change.action == "remove":
        yield fill("remove", select(old, stored, where=change.is_altered))
    if change.rows is None or change.action == "remove":
        return
    rows, match = stage("given_rows", change.rows, ROWS), all_of(change.match)
    if change.action == "update":
        updated = old | new_row(set(change.columns), old)
        yield fill("update", select(updated, stored, sql.join(rows, match)))
    else:
        yield fill("add", select(new_row(set(change.rows.named_selects), {}), rows))


@dataclass
class Pending:
    """What a table is due so far."""

    table: Table
    dialect: Dialect
    is_cleared: bool = False
    layers: list[tuple[Effect, Relation]] = field(default_factory=list)

    def add(self, effect: Effect, work_table: Relation) -> None:
        if effect == "clear":
            self.is_cleared, self.layers = True, []
        else:
            self.layers.append((effect, work_table))

    @property
    def _names(self) -> list[str]:
        return [column.name for column in self.table.columns]

    def _same_row(self) -> Expr:
        same_key = self.dialect.same_key
        return all_of(
            *(same_key(col(c.name, TARGET), col(c.name, ROWS), c.type) for c in self.table.columns)
        )

    def rows(self, *, with_stored: bool = True) -> Query:
        """The table as it would be now, or only the rows that it gains."""
        names, kept = self._names, with_stored and not self.is_cleared
        where = None if kept else sql.lit(False)
        rows = select(cols(names), table(self.table.relation), where=where)
        for effect, work in self.layers:
            if effect != "add":
                stays = sql.not_exists(table(work, ROWS), self._same_row())
                rows = select([sql.STAR], stage("rows_so_far", rows, TARGET), where=stays)
            if effect != "remove":
                new = {name: col(_new_name(number)) for number, name in enumerate(names)}
                rows = sql.union_all([rows, select(new, table(work))])
        return rows

    def statement(self, properties: str = "") -> str:
        """The one statement that makes all of its changes. A cleared table needs `properties`."""
        dialect, names, gained = self.dialect, self._names, self.rows(with_stored=False)
        target = dialect.relation_sql(self.table.relation)
        if self.is_cleared:
            return f"CREATE OR REPLACE TABLE {target} {properties} AS\n{dialect.render(gained)}"
        listed = ", ".join(map(dialect.quote, names))
        lost = [select(cols(names), table(work)) for effect, work in self.layers if effect != "add"]
        if not lost:
            return laid_out(f"INSERT INTO {target} ({listed})") + f"\n{dialect.render(gained)}"
        lost_rows = stage("lost_rows", sql.union_all(lost), "l")
        both = [
            select(cols(names) | {_GOES: True}, lost_rows, distinct=True),
            select(cols(names) | {_GOES: False}, stage("gained_rows", gained, "g")),
        ]
        goes, render = col(_GOES, ROWS), dialect.render
        values = ", ".join(render(col(name, ROWS)) for name in names)
        insert = f"WHEN NOT MATCHED AND NOT {render(goes)} THEN INSERT ({listed}) VALUES ({values})"
        return (
            f"MERGE INTO {target} AS {dialect.quote(unshadowed(TARGET))}\n"
            f"USING {render(sub(sql.union_all(both), ROWS))}\n"
            f"ON {render(all_of(goes, self._same_row()))}\n"
            f"WHEN MATCHED THEN DELETE\n{laid_out(insert)}"
        )


def in_write_order(due: Iterable[Pending]) -> list[Pending]:
    """Rejects, and what is kept for undo, come first and go last, so that none is lost."""

    def turn(pending: Pending) -> int:
        if not pending.table.relation.name.startswith(("vaultflow_rejects", "vaultflow_undo_")):
            return 0
        return -1 if all(effect == "add" for effect, _ in pending.layers) else 1

    return sorted(due, key=turn)
