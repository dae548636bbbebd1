"""A satellite's stored versions, and how dated rows extend them."""

from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_rows import FEED, FeedRows
from vaultflow.core.model.vault.tables import Attribute, Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import (
    INSERTED,
    ROWS,
    TARGET,
    UPDATED,
    Change,
    Guard,
    Prepare,
    Step,
)
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, sub, table

# The names that a row's parent hash key, driving key and date have in every scratch table.
HASH, DRIVING, AT = "_vf_hash", "_vf_driving", "_vf_at"

_CHANGES, _FETCHED = "_vf_changes", "_vf_fetched"

LATE_REMEDY = (
    "History only grows at its end. Load these rows under a later load date, or if they are "
    "old news, leave them out."
)
_DATED_REMEDY = (
    "History only grows at its end. Give corrected rows a later timestamp. If they differ only in "
    "an attribute that is new, put it in a satellite of its own, which then gets its whole history."
)


@dataclass(frozen=True)
class Grains:
    """A satellite or its status table, read by grain: the parent's hash key and any driving key."""

    compiler: VaultCompiler[Satellite]
    stored: Table

    @cached_property
    def grain_columns(self) -> dict[str, Column]:
        satellite = self.compiler.table
        columns = {HASH: self.stored[self.compiler.model.parent(satellite)[0].hash_key]}
        driving = satellite.driving_key
        return columns | ({DRIVING: self.stored[driving.name]} if driving else {})

    @property
    def grain_names(self) -> list[str]:
        return list(self.grain_columns)

    @property
    def load_date(self) -> Column:
        return self.stored[self.compiler.model.settings.load_date_column]

    def grain(self, alias: str | None = None) -> list[Expr]:
        """For a window's partition."""
        exact = self.compiler.dialect.exact
        return [exact(col(name, alias), column.type) for name, column in self.grain_columns.items()]

    def plain_slot(self, alias: str) -> list[Expr]:
        return list(cols([*self.grain_columns, AT], alias).values())

    def stored_slot(self, alias: str | None = None) -> dict[str, Expr]:
        """The stored columns of grain and date, under their scratch names."""
        columns = self.grain_columns | {AT: self.load_date}
        return {name: col(column.name, alias) for name, column in columns.items()}

    def same_grain(self, stored_alias: str, alias: str) -> Expr:
        """Pairs the stored table with a scratch table."""
        return self.pair(self.stored_slot(stored_alias), alias)

    def pair(self, left: dict[str, Expr], alias: str) -> Expr:
        driving, same_key = self.grain_columns.get(DRIVING), self.compiler.dialect.same_key
        return all_of(
            eq(left[HASH], col(HASH, alias)),
            same_key(left[DRIVING], col(DRIVING, alias), driving.type) if driving else None,
        )

    def new_row(self, alias: str) -> dict[str, sql.Operand]:
        """The grain and stamps of a row to insert."""
        grain = {column.name: col(name, alias) for name, column in self.grain_columns.items()}
        return {**grain, **self.compiler.stamps(col(AT, alias))}

    def newest_dates(self, where: Expr | None = None, source: Relation | str = "") -> Query:
        slot = self.stored_slot()
        grain = {name: slot[name] for name in self.grain_columns}
        return select(
            {**grain, AT: sql.fn("MAX", slot[AT])},
            table(source or self.stored.relation),
            where=where,
            group_by=grain.values(),
        )


class History(Grains):
    @property
    def tracked(self) -> list[Attribute]:
        return [attribute for attribute in self.compiler.table.attributes if attribute.tracked]

    @property
    def _end_date(self) -> Column | None:
        name = self.compiler.model.settings.load_end_date_column
        return self.stored[name] if name else None

    def _is_first_load(self, rows: FeedRows) -> bool:
        """Whether every winning row is a change."""
        return self.stored.is_empty and not rows.feed.timestamp

    def fetch(self, rows: FeedRows, parents: str, when: Query | None) -> list[Step]:
        """Copy the stored rows of the parents in a scratch table, for `add_changes`."""
        if self._is_first_load(rows):
            return []
        columns = [*self.grain_columns.values(), self.load_date, self._end_date]
        names = [*(column.name for column in columns if column), *self._values(rows)]
        hash_key = self.grain_columns[HASH].name
        wanted = sql.is_in(col(hash_key, "s"), select([col(HASH)], table(parents)))
        query = select(cols(names, "s"), table(self.stored.relation, "s"), where=wanted)
        return [Prepare(_FETCHED, query, when=when, lookups=self.stored.can_seek(hash_key))]

    def current(self, *, fetched: bool) -> Query:
        """The newest row of each grain, for all parents or for those of `fetch`."""
        slot, end_date = self.stored_slot("s"), self._end_date
        source = _FETCHED if fetched else self.stored.relation
        columns = {name: slot[name] for name in self.grain_columns}
        columns |= cols((self.stored[a.name].name for a in self.tracked), "s")
        # The rows of the first load, often most, replace none and need no place in the search.
        first = sql.scalar(select([sql.fn("MIN", col(self.load_date.name))], table(source)))
        newest = sub(self.newest_dates(sql.op(col(self.load_date.name), ">", first), source), "n")
        is_newest = sql.not_exists(
            newest, self.same_grain("s", "n"), sql.op(slot[AT], "<", col(AT, "n"))
        )
        is_open = sql.is_null(col(end_date.name, "s")) if end_date else None
        where = all_of(sql.not_null(slot[AT]), is_newest, is_open)
        return select(columns, table(source, "s"), where=where)

    def _values(self, rows: FeedRows) -> dict[str, Expr]:
        satellite, target = self.compiler.table, self.stored
        values = {
            target[a.name].name: rows.value(a.source, target[a.name].type)
            for a in satellite.attributes
        }
        if satellite.stores_record_source:
            column = target[self.compiler.model.record_source_column(satellite)]
            values[column.name] = rows.record_source(column)
        return values

    def add_changes(self, rows: FeedRows, winners: Expr, when: Query) -> list[Step]:
        """Write the rows of `winners`, which has one per grain and date, that are changes."""
        target, values = self.stored, self._values(rows)
        if self._is_first_load(rows):
            first = select({**self.new_row(FEED), **values}, winners)
            return [Change(target, "add", first, INSERTED, when=when)]
        incoming = select({**cols([*self.grain_names, AT], FEED), **values}, winners)
        is_new = sql.any_of(sql.is_null(col("_vf_newest")), sql.op(col(AT), ">", col("_vf_newest")))
        new = select([sql.STAR], table(_CHANGES), where=is_new)
        row = {**self.new_row("c"), **cols(values, "c")}
        changed = sql.any_row(_CHANGES)
        steps: list[Step] = [
            Prepare(_CHANGES, self._changes(incoming, list(values)), when=when),
            self._refuse_late(rows, changed),
        ]
        if end_date := self._end_date:
            row[end_date.name] = sql.over(sql.fn("LEAD", col(AT)), self.grain(), [col(AT)])
            steps.append(self._close(new, end_date, changed))
        return [*steps, Change(target, "add", select(row, sub(new, "c")), INSERTED, when=changed)]

    def _changes(self, incoming: Query, names: list[str]) -> Query:
        """Put stored and incoming rows in one line, and compare each with the one before it."""
        tracked, end_date = [self.stored[a.name] for a in self.tracked], self._end_date
        ended = sql.not_null(col(end_date.name)) if end_date else False
        stored = select(
            {**self.stored_slot(), **cols(names), "_vf_incoming": False, "_vf_ended": ended},
            table(_FETCHED),
        )
        marked = sql.extended(sub(incoming, "i"), "i", {"_vf_incoming": True, "_vf_ended": False})
        exact = self.compiler.dialect.exact
        # The values settle the ties that another loader may have left among the stored rows.
        order = [col(AT), col("_vf_incoming"), *(exact(col(c.name), c.type) for c in tracked)]

        def before(name: str) -> Expr:
            return sql.over(sql.fn("LAG", col(name)), self.grain(), order)

        stored_date = sql.case((col("_vf_incoming"), None), otherwise=col(AT))
        verdict = {
            "_vf_newest": sql.over(sql.fn("MAX", stored_date), self.grain()),
            "_vf_previous": before(AT),
            "_vf_after_end": before("_vf_ended"),
            "_vf_differs": sql.any_of(*(sql.differs(col(c.name), before(c.name)) for c in tracked)),
        }
        compared = sql.extended(sub(sql.union_all([stored, marked]), "e"), "e", verdict)
        reopens = all_of(col("_vf_after_end"), eq(col("_vf_previous"), col("_vf_newest")))
        changed = sql.any_of(sql.is_null(col("_vf_previous")), col("_vf_differs"), reopens)
        return select([sql.STAR], sub(compared, "e"), where=all_of(col("_vf_incoming"), changed))

    def _refuse_late(self, rows: FeedRows, when: Query) -> Guard:
        names = [self.stored[attribute.name].name for attribute in self.tracked]
        is_current = sql.not_exists(
            table(_FETCHED, "s"),
            self.same_grain("s", "c"),
            eq(col(self.load_date.name, "s"), col("_vf_newest", "c")),
            *(sql.same(col(name, "s"), col(name, "c")) for name in names),
        )
        shown = {column.name: col(name, "c") for name, column in self.grain_columns.items()}
        shown |= {"dated": col(AT, "c"), "stored up to": col("_vf_newest", "c")}
        late = all_of(sql.op(col(AT, "c"), "<=", col("_vf_newest", "c")), is_current)
        return Guard(
            select(shown, table(_CHANGES, "c"), where=late),
            "changed rows are late: they are dated at or before their key's current row",
            _DATED_REMEDY if rows.feed.timestamp else LATE_REMEDY,
            when=when,
        )

    def _close(self, new: Query, end_date: Column, when: Query) -> Change:
        grain = cols(self.grain_names)
        ends = select(
            {**grain, end_date.name: sql.fn("MIN", col(AT))}, sub(new, "c"), group_by=grain.values()
        )
        is_open = all_of(self.same_grain(TARGET, ROWS), sql.is_null(col(end_date.name, TARGET)))
        return Change(self.stored, "update", ends, UPDATED, is_open, (end_date.name,), when=when)
