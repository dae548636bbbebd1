"""The queries of a feed's or a table's tests.

One scan gives the numbers for all rules. Only a test that fails asks again, for its sample rows,
and only a `sql` test has a query of its own.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import cast

from sqlglot import exp

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.quality.limits import check_test
from vaultflow.core.compile.quality.rules import Rules
from vaultflow.core.engines.registry import functions_of
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.data_tests import ROW_RULES, THIS, DataTest
from vaultflow.core.model.feeds import FILE_ORDER, FILE_ROW, OF_FILES
from vaultflow.core.model.graph import checked_id, parsed
from vaultflow.core.model.tables import TableId
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.pipeline import FEED, SAMPLE_ROWS
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.tested_rows import RowsUnderTest
from vaultflow.core.sql.trees import Expr, Join, Query, all_of, col, cols, select

# The scan's columns: of all tests, and with its number after it, of one.
ROWS, DELIVERY = "_vf_rows", "_vf_delivery"
CHOSEN, FOUND = "_vf_chosen_", "_vf_found_"
# In sample rows: how many faulty rows there are, and the last of a repeated key's FILE_ROWs.
TOTAL, LAST_FILE_ROW = "_vf_total", "_vf_last_file_row"
# Rows without a key are shown by their first columns.
_SHOWN_COLUMNS = 4
# What the query of a `sql` test is called.
_USERS = "_vf_users_query"


@dataclass(frozen=True)
class Measure:
    """How one test is measured. With a `problem`, it cannot be."""

    number: int
    test: DataTest
    # Its part of the scan.
    aggregates: Mapping[str, Expr] = field(default_factory=dict)
    joins: tuple[Join, ...] = ()
    # Of a rule on single rows.
    fault: Expr | None = None
    samples: Query | None = None
    problem: VaultflowError | None = None


class Examination:
    def __init__(
        self, rows: RowsUnderTest, context: Context, described: Mapping[TableId, Table] = {}
    ) -> None:
        self.rows, self.context = rows, context
        self._rules = Rules(rows, context, described)
        self.source = sql.stage("tested_rows", rows.query, FEED)
        # Several files may load together, and each is a delivery of its own.
        by_file = rows.feed and rows.feed.is_by_file and self._rules.table.find(FILE_ORDER)
        self._delivery = {DELIVERY: col(FILE_ORDER, FEED)} if by_file else {}
        self.measures = [self._measure(n, test) for n, test in enumerate(rows.tests, 1)]

    @property
    def scan(self) -> Query:
        """One row, or one for each delivery."""
        columns = {**self._delivery, ROWS: sql.count()}
        columns |= {name: own for m in self.measures for name, own in m.aggregates.items()}
        return select(columns, self.source, *self.joins(), group_by=self._delivery.values())

    @property
    def rejecting(self) -> dict[int, Expr]:
        """By its number: what each test that rejects rows finds wrong with one."""
        return {m.number: m.fault for m in self.measures if m.fault and m.test.severity == "reject"}

    def joins(self, severity: str | None = None) -> list[Join]:
        chosen = (m for m in self.measures if severity in (None, m.test.severity))
        return list({join.this.alias: join for m in chosen for join in m.joins}.values())

    def _measure(self, number: int, test: DataTest) -> Measure:
        try:
            check_test(test, self.rows.feed)
            if test.sql:
                return Measure(number, test, samples=self._assertion(test))
            if test.rule in ROW_RULES:
                fault, joins = self._rules.fault(test)
                found = {f"{FOUND}{number}": _count(fault)}
                samples = self._faulty_rows(test, fault, joins)
                return Measure(number, test, found, tuple(joins), fault, samples)
            samples_of_keys = self._repeated_keys(test) if test.unique else None
            return Measure(number, test, self._totals(number, test), samples=samples_of_keys)
        except VaultflowError as failure:
            return Measure(number, test, problem=failure)

    def _totals(self, number: int, test: DataTest) -> dict[str, Expr]:
        """Of a rule on all rows together: how many it is about, and what it finds in them."""
        rules, found = self._rules, None
        chosen = self._has_key(test) if test.unique else rules.applies(test)
        if test.unique:
            # Two keys may share a hash. Then the query for the samples finds none, and decides.
            key = functions_of(self.context.dialect).row_hash(map(rules.hashable, test.unique))
            found = sql.count(_only(chosen, key))
        elif test.distinct:
            found = sql.count(_only(chosen, rules.comparable(test.distinct.field)))
        elif test.null_share:
            found = _count(all_of(chosen, sql.is_null(rules.raw(test.null_share.field))))
        elif test.freshness:
            found = sql.fn("MAX", _only(chosen, rules.past_time(test.freshness.field)))
        totals = {f"{CHOSEN}{number}": _count(chosen)}
        return totals if found is None else totals | {f"{FOUND}{number}": found}

    def _has_key(self, test: DataTest) -> Expr:
        filled = (sql.not_null(self._rules.raw(name)) for name in test.unique)
        return all_of(self._rules.applies(test), sql.any_of(*filled))

    # Samples

    def _faulty_rows(self, test: DataTest, fault: Expr, joins: list[Join]) -> Query:
        table = self._rules.table
        own = [column.name for column in table.columns if column.name not in OF_FILES]
        key = [table[name].name for name in self.rows.key if table.find(name)]
        place = [FILE_ROW] if table.find(FILE_ROW) else []
        names = [*(key or own[:_SHOWN_COLUMNS]), *(table[name].name for name in test.fields)]
        parents = [parent for parent in self.rows.parents if table.find(parent.column)]
        some = select(
            cols([*names, *place, *(table[parent.column].name for parent in parents)], FEED),
            self.source,
            *joins,
            where=fault,
            order_by=[col(name, FEED) for name in place or key],
            limit=SAMPLE_ROWS,
        )
        shown, lookups = dict[str, Expr](), []
        for position, parent in enumerate(parents, 1):
            alias, stored = f"p{position}", parent.table
            is_parent = sql.eq(col(stored[parent.key].name, alias), self._rules.raw(parent.column))
            lookups.append(sql.join(sql.table(stored.relation, alias), is_parent, side="LEFT"))
            for name in parent.business_key:
                label = name if name not in (*shown, *names) else f"{name} {position}"
                shown[label] = col(stored[name].name, alias)
        replaced = {table[parent.column].name for parent in parents}
        replaced -= {table[name].name for name in test.fields}
        shown |= self._shown((name for name in (*names, *place) if name not in replaced), FEED)
        order = [col(name, FEED) for name in place or key]
        return select(shown, sql.stage("some_rows", some, FEED), *lookups, order_by=order)

    def _shown(self, names: Iterable[str], alias: str) -> dict[str, Expr]:
        rules = self._rules
        return {name: rules.shown(col(name, alias), rules.column(name).type) for name in names}

    def _repeated_keys(self, test: DataTest) -> Query:
        rules = self._rules
        key = {rules.column(name).name: rules.comparable(name) for name in test.unique}
        place = cols([FILE_ROW] if rules.table.find(FILE_ROW) else [], FEED)
        keyed = select({**key, **self._delivery, **place}, self.source, where=self._has_key(test))
        columns = {**cols(key), ROWS: sql.count()}
        if place:
            columns[FILE_ROW] = sql.fn("MIN", col(FILE_ROW))
            columns[LAST_FILE_ROW] = sql.fn("MAX", col(FILE_ROW))
        repeated = select(
            columns,
            sql.stage("keys", keyed, "k"),
            group_by=cols([*key, *self._delivery]).values(),
            having=sql.op(sql.count(), ">", 1),
        )
        total = {TOTAL: sql.over(sql.fn("SUM", col(ROWS)))}
        counted = sql.extended(sql.stage("repeated_keys", repeated, "r"), "r", total)
        shown = cols([*columns, TOTAL], "c") | self._shown(key, "c")
        order = [col(name, "c") for name in place or key]
        return select(shown, sql.sub(counted, "c"), order_by=order, limit=SAMPLE_ROWS)

    def runs_elsewhere(self, test: DataTest) -> bool:
        connection = test.sql.connection if test.sql else None
        return connection is not None and connection not in self.context.target_names

    def _assertion(self, test: DataTest) -> Query | None:
        assert test.sql is not None
        if self.runs_elsewhere(test):
            if test.reads or THIS in test.sql.query:
                problem = f"it runs on '{test.sql.connection}', and reads the warehouse's rows"
                raise VaultflowError(problem, "Leave out `connection`, or {{ this }} and ref().")
            return None
        dialect, text, named = self.context.dialect, test.sql.query, {}
        if THIS in text:
            own = (c.name for c in self._rules.table.columns if c.name not in OF_FILES)
            named[THIS] = select(cols(own, FEED), self.source, where=self._rules.applies(test))
        for number, against in enumerate(test.reads, 1):
            relation = self._rules.relation_of(against)
            spelled = dialect.relation_sql(relation)
            if checked_id(against) in self.rows.places:
                # What the load has yet to commit, only a tree can name on every engine.
                spelled, is_own = f"_vf_own_{number}", checked_id(against) == self.rows.places[0]
                every = select([sql.STAR], sql.table(relation))
                named[spelled] = self.rows.query if is_own else every
            text = text.replace(against.text, spelled)
        text = dialect.without_ending(text)
        found = sql.sub(sql.users_query(text), "q")
        # In MariaDB, the WITH of a subquery cannot see an outer one. Only a query may move up
        # there, since PostgreSQL would also run a DELETE.
        if named and isinstance(parsed(text, dialect.name), exp.Query):
            named[_USERS] = cast(Query, sql.users_query(text))
            found = sql.table(_USERS, "q")
        counted = sql.extended(found, "q", {TOTAL: sql.over(sql.count())}).limit(SAMPLE_ROWS)
        return sql.with_(named, counted) if named else counted


def _only(condition: Expr, value: Expr) -> Expr:
    return value if condition == sql.lit(True) else sql.case((condition, value))


def _count(condition: Expr) -> Expr:
    return sql.fn("COUNT", _only(condition, sql.lit(1)))
