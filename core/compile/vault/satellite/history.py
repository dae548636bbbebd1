"""A satellite's stored versions, and how dated rows extend them."""

from dataclasses import dataclass
from functools import cached_property

from vaultflow.core.compile.vault.base import VaultCompiler
from vaultflow.core.compile.vault.feed_rows import HASH, FeedRows
from vaultflow.core.compile.vault.known_keys import SIZE
from vaultflow.core.model.vault.tables import Attribute, Satellite
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, ROWS, TARGET, Change, Guard, Prepare, Step
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.trees import Expr, Query, all_of, col, cols, eq, select, table

# The names that a row's driving key and load date have in every scratch table.
DRIVING, DATE = "_vf_driving_key", "_vf_date"

_CHANGES, _FETCHED, _PLACE = "_vf_changes", "_vf_stored", "_vf_place"
_IS_INCOMING, _IS_ENDED, _STORED_UP_TO = "_vf_is_incoming", "_vf_is_ended", "_vf_stored_up_to"

# With more rows than this per parent, finding a key's newest one costs less than fetching all.
DEEP_HISTORY = 3
_OWN_SIZE = "own size"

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
    rows: FeedRows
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

    def stored_key(self, alias: str | None = None) -> dict[str, Expr]:
        """The stored columns of grain and date, under their scratch names."""
        columns = self.grain_columns | {DATE: self.load_date}
        return {name: col(column.name, alias) for name, column in columns.items()}

    def same_grain(self, stored_alias: str, alias: str) -> Expr:
        """Pairs the stored table with a scratch table."""
        return self.pair(self.stored_key(stored_alias), alias)

    def pair(self, left: dict[str, Expr], alias: str) -> Expr:
        driving, same_key = self.grain_columns.get(DRIVING), self.compiler.dialect.same_key
        return all_of(
            eq(left[HASH], col(HASH, alias)),
            same_key(left[DRIVING], col(DRIVING, alias), driving.type) if driving else None,
        )

    def new_row(self, alias: str) -> dict[str, sql.Operand]:
        """The grain and stamps of a row to insert."""
        grain = {column.name: col(name, alias) for name, column in self.grain_columns.items()}
        return {**grain, **self.compiler.stamps(col(DATE, alias))}

    def newest_dates(self, where: Expr | None = None, source: Relation | str = "") -> Query:
        key = self.stored_key()
        grain = {name: key[name] for name in self.grain_columns}
        return select(
            {**grain, DATE: sql.fn("MAX", key[DATE])},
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

    @property
    def _is_first_load(self) -> bool:
        """Whether every winning row is a change."""
        return self.stored.is_empty and not self.rows.feed.timestamp

    def fetch(self, parents: str, when: Query | None) -> list[Step]:
        """Copy the stored rows of the parents in a scratch table, for `add_changes`."""
        if self._is_first_load:
            return []
        columns = [*self.grain_columns.values(), self.load_date, self._end_date]
        names = [*(column.name for column in columns if column), *self._values]
        hash_key = self.grain_columns[HASH].name
        stored = table(self.stored.relation, "s")
        if self._seeks_newest_rows:
            keys = sql.stage("keys", select(cols([HASH]), table(parents), distinct=True), "p")
            rows = select(cols(names), stored, where=self._is_recent("s", col(HASH, "p")))
            found = sql.lateral(self.compiler.dialect.fence(rows), "s")
            title = "Fetch the newest stored rows of those keys"
            query = select(cols(names, "s"), keys, sql.join(found))
            return [Prepare(_FETCHED, query, title=title, when=when, lookups=True)]
        wanted = sql.is_in(col(hash_key, "s"), select([col(HASH)], table(parents)))
        query = select(cols(names), stored, where=wanted)
        title, lookups = "Fetch the stored rows of those keys", self.stored.can_seek(hash_key)
        return [Prepare(_FETCHED, query, title=title, when=when, lookups=lookups)]

    @property
    def _seeks_newest_rows(self) -> bool:
        """Rows with dates of their own may belong anywhere in a history."""
        answers = zip(*map(self.compiler.answer, (_OWN_SIZE, SIZE)), strict=False)
        is_deep = any(own > DEEP_HISTORY * parents for (own,), (parents,) in answers)
        return is_deep and not self.rows.feed.timestamp

    def _is_recent(self, alias: str, parent: Expr) -> Expr:
        """Holds for a parent's row at the load date, and for any later ones."""
        own, other = self.stored_key(alias), self.stored_key("n")
        is_earlier = sql.op(other[DATE], "<=", self.rows.load_date())
        where = all_of(eq(other[HASH], parent), is_earlier)
        since = select([sql.fn("MAX", other[DATE])], table(self.stored.relation, "n"), where=where)
        bound = sql.coalesce(sql.scalar(since), self.rows.load_date())
        return all_of(eq(own[HASH], parent), sql.op(own[DATE], ">=", bound))

    def current(self, *, fetched: bool) -> Query:
        """The newest row of each grain, for all parents or for those of `fetch`."""
        key, end_date = self.stored_key("s"), self._end_date
        source = _FETCHED if fetched else self.stored.relation
        columns = {name: key[name] for name in self.grain_columns}
        columns |= cols((self.stored[a.name].name for a in self.tracked), "s")
        # The rows of the first load, often most, replace none and need no place in the search.
        first = sql.scalar(select([sql.fn("MIN", col(self.load_date.name))], table(source)))
        later = self.newest_dates(sql.op(col(self.load_date.name), ">", first), source)
        is_newest = sql.not_exists(
            sql.stage("last_changes", later, "n"),
            self.same_grain("s", "n"),
            sql.op(key[DATE], "<", col(DATE, "n")),
        )
        is_open = sql.is_null(col(end_date.name, "s")) if end_date else None
        where = all_of(sql.not_null(key[DATE]), is_newest, is_open)
        return select(columns, table(source, "s"), where=where)

    @cached_property
    def _values(self) -> dict[str, Expr]:
        satellite, rows, target = self.compiler.table, self.rows, self.stored
        values = {
            target[a.name].name: rows.value(a.source, target[a.name].type)
            for a in satellite.attributes
        }
        if satellite.stores_record_source:
            column = target[self.compiler.model.record_source_column(satellite)]
            values[column.name] = rows.record_source(column)
        return values

    def add_changes(self, winners: Expr, when: Query) -> list[Step]:
        """Write the rows of `winners`, which has one per grain and date, that are changes."""
        target, values = self.stored, self._values
        if self._is_first_load:
            first = select({**self.new_row(FEED), **values}, winners)
            return [Change(target, "add", first, title="Add the first rows", when=when)]
        newest, changes, changed = col(_STORED_UP_TO), table(_CHANGES, "c"), sql.any_row(_CHANGES)
        is_new = sql.any_of(sql.is_null(newest), sql.op(col(DATE), ">", newest))
        row = {**self.new_row("c"), **cols(values, "c")}
        title = "Keep the rows that differ from the one before them"
        steps: list[Step] = [
            Prepare(_CHANGES, self._changes(winners), title=title, when=when),
            self._refuse_late(changed),
        ]
        if end_date := self._end_date:
            row[end_date.name] = sql.over(sql.fn("LEAD", col(DATE)), self.grain(), [col(DATE)])
            steps.append(self._close(is_new, end_date, changed))
        new, title = select(row, changes, where=is_new), "Add the changed rows"
        return [*steps, Change(target, "add", new, title=title, when=changed)]

    def _changes(self, winners: Expr) -> Query:
        """Put stored and incoming rows on one timeline, and compare each with the one before it."""
        tracked, exact = [self.stored[a.name] for a in self.tracked], self.compiler.dialect.exact
        order = [col(DATE), col(_IS_INCOMING), col(_PLACE)]

        def before(name: str) -> Expr:
            return sql.over(sql.fn("LAG", col(name)), self.grain(), order)

        stored = {**self.stored_key(), **cols(self._values), _IS_INCOMING: sql.lit(False)}
        incoming = cols([*self.grain_names, DATE], FEED) | self._values
        incoming[_IS_INCOMING] = sql.lit(True)
        # The values settle the ties that another loader may have left among the stored rows.
        by_values = (exact(col(c.name), c.type) for c in tracked)
        stored[_PLACE] = sql.row_number(self.stored_key().values(), by_values)
        incoming[_PLACE] = sql.lit(1)
        stored_date = sql.case((sql.not_(col(_IS_INCOMING)), col(DATE)))
        verdict = {
            _STORED_UP_TO: sql.over(sql.fn("MAX", stored_date), self.grain()),
            "_vf_previous_date": before(DATE),
            "_vf_differs": sql.any_of(*(sql.differs(col(c.name), before(c.name)) for c in tracked)),
        }
        previous_date = col("_vf_previous_date")
        reasons = [sql.is_null(previous_date), col("_vf_differs")]
        if end_date := self._end_date:
            # A key whose last row has ended starts again, even with the same values.
            stored[_IS_ENDED], incoming[_IS_ENDED] = (
                sql.not_null(col(end_date.name)),
                sql.lit(False),
            )
            verdict["_vf_after_end"] = before(_IS_ENDED)
            reasons.append(all_of(col("_vf_after_end"), eq(previous_date, col(_STORED_UP_TO))))
        timeline = sql.union_all([select(stored, table(_FETCHED)), select(incoming, winners)])
        compared = sql.extended(sql.stage("timeline", timeline, "e"), "e", verdict)
        is_change = all_of(col(_IS_INCOMING), sql.any_of(*reasons))
        return select([sql.STAR], sql.stage("compared", compared, "e"), where=is_change)

    def _refuse_late(self, when: Query) -> Guard:
        names = [self.stored[attribute.name].name for attribute in self.tracked]
        is_current = sql.not_exists(
            table(_FETCHED, "s"),
            self.same_grain("s", "c"),
            eq(col(self.load_date.name, "s"), col(_STORED_UP_TO, "c")),
            *(sql.same(col(name, "s"), col(name, "c")) for name in names),
        )
        shown = {column.name: col(name, "c") for name, column in self.grain_columns.items()}
        shown |= {"dated": col(DATE, "c"), "stored up to": col(_STORED_UP_TO, "c")}
        late = all_of(sql.op(col(DATE, "c"), "<=", col(_STORED_UP_TO, "c")), is_current)
        return Guard(
            select(shown, table(_CHANGES, "c"), where=late),
            "changed rows are late: they are dated at or before their key's current row",
            _DATED_REMEDY if self.rows.feed.timestamp else LATE_REMEDY,
            title="Refuse late rows",
            when=when,
        )

    def _close(self, is_new: Expr, end_date: Column, when: Query) -> Change:
        grain, end = cols(self.grain_names), end_date.name
        columns = {**grain, end: sql.fn("MIN", col(DATE))}
        ends = select(columns, table(_CHANGES), where=is_new, group_by=grain.values())
        is_open = all_of(self.same_grain(TARGET, ROWS), sql.is_null(col(end, TARGET)))
        title = "End the current rows of the changed keys"
        return Change(self.stored, "update", ends, is_open, (end,), title=title, when=when)


def depth_probe(compiler: VaultCompiler[Satellite]) -> dict[str, Query]:
    """Only where an index leads from a parent to its newest row."""
    stored, model, dialect = compiler.target, compiler.model, compiler.dialect
    key = [name.lower() for name in (*model.grain(compiler.table), model.settings.load_date_column)]
    has_index = any([name.lower() for name in index[:2]] == key for index in stored.indexes)
    return {_OWN_SIZE: dialect.row_estimate(stored.relation)} if has_index and dialect.seeks else {}
