"""What the loads of the dimensional layer share: a source, its baseline, and their checks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from vaultflow.core.compile.compiler import TableCompiler
from vaultflow.core.compile.context import FeedUse
from vaultflow.core.compile.dimensional.rows import FEED, SOURCE, SourceRows
from vaultflow.core.compile.dimensional.star import Star
from vaultflow.core.model.base import Finding, VaultflowError, choices, error
from vaultflow.core.model.date_generator import CalendarRows
from vaultflow.core.model.dimensional import DimensionalModel, SourcedTable
from vaultflow.core.model.dimensional_sources import Period, SqlRows
from vaultflow.core.model.types import NUMBERS, TIMES, Family, SqlType
from vaultflow.core.sql.pipeline import READ, Guard, Prepare, Step
from vaultflow.core.sql.tables import Layout, Table
from vaultflow.core.sql.trees import (
    Expr,
    Operand,
    Query,
    all_of,
    col,
    exists,
    fn,
    not_exists,
    not_null,
    select,
    sub,
    table,
)

S = TypeVar("S", bound=SourcedTable)

NULL_KEY = "NULL key"


class DimensionalCompiler(TableCompiler[DimensionalModel, S]):
    def layout(self) -> Layout:
        raise NotImplementedError

    def needed_fields(self) -> Iterable[str]:
        """The columns that the source must have."""
        raise NotImplementedError

    def optional_fields(self) -> Iterable[str]:
        """The columns that are used if the source has them."""
        return ()

    def copied_fields(self) -> Mapping[str, str]:
        """The table's columns that take a source column as it is."""
        return {}

    @cached_property
    def star(self) -> Star:
        return Star(self.model, self.context)

    @cached_property
    def target(self) -> Table:
        return self.context.table(self.layout())

    @cached_property
    def source(self) -> SourceRows:
        described = self.star.described(self.table)
        if described is None:
            raise VaultflowError(f"{self.table} has no source", "Give it one.", self.table.at)
        return SourceRows(described, self.dialect)

    def layouts(self) -> Sequence[Layout]:
        return [self.layout()]

    def feeds(self) -> Sequence[FeedUse]:
        if finding := self.model.feed_problems.get(self.table.name):
            raise VaultflowError(finding.problem, finding.remedy, finding.at)
        if self.table.name not in self.model.feed_names:
            return ()
        feed = self.model.feeds[self.model.feed_names[self.table.name]]
        if isinstance(self.table.source, SqlRows):
            written, variables = self.table.source.sql, self.context.variables
            sql = self.table.strategy.bound(written, self.period, variables, self.table.at)
            feed = feed.but(source=feed.source.but(sql=sql))
        elif isinstance(feed.source, CalendarRows):
            feed = feed.but(source=feed.source.but(now=self.context.load_date))
        # Once its columns are known, the ones that nothing uses are left where they are.
        if self.star.described(self.table) and all(map(self.source.has, self.needed_fields())):
            return [FeedUse(feed, tuple(self.used_fields))]
        return [FeedUse(feed)]

    @cached_property
    def used_fields(self) -> dict[str, Expr]:
        fields = [*self.needed_fields(), *filter(self.source.has, self.optional_fields())]
        return {self.source.described[field].name: self.source.raw(field) for field in fields}

    @cached_property
    def period(self) -> Period:
        for (highest,) in self.answer("baseline"):
            if highest is not None:
                return Period("INCREMENTAL", highest, self.context.load_date)
        return self.table.strategy.first_period(self.context.load_date)

    def probes(self) -> Mapping[str, Query]:
        watermark = self.table.strategy.watermark
        if not watermark or self.target.is_empty:
            return {}
        column = self.target[watermark]
        # The value goes into the source's SQL, where text could mean anything.
        for finding in self._check_baseline():
            raise VaultflowError(finding.problem, finding.remedy, finding.at)
        highest = fn("MAX", col(column.name))
        if column.type.family is Family.INSTANT:
            highest = self.dialect.cast(highest, column.type.portable())
        return {"baseline": select([highest], table(self.target.relation), where=self.real_rows())}

    def real_rows(self) -> Expr | None:
        """The stored rows that came from the source."""
        return None

    def check(self) -> Iterator[Finding]:
        described = self.star.described(self.table)
        if described is None:
            return
        known = [column.name for column in described.columns]
        missing = [field for field in self.needed_fields() if not described.find(field)]
        for field in dict.fromkeys(missing):
            problem = f"{self.table} needs the column '{field}', which its source lacks"
            yield error(self.table.at, problem, choices(field, known, "columns"))
        if missing:
            return
        yield from self._check_baseline()
        for name, field in self.copied_fields().items():
            yield from self.check_type(field, self.target[name].type, f"its column '{name}'")
        yield from self.check_source()

    def check_source(self) -> Iterator[Finding]:
        """The checks of a described source that has every needed column."""
        return iter(())

    def check_type(self, field: str, wanted: SqlType, use: str) -> Iterator[Finding]:
        """Types pass if a value may convert. One that does not fit then fails the load."""
        given = self.source.described[field].type
        families = {given.family, wanted.family}
        related = families <= NUMBERS | {Family.BOOLEAN} or families <= TIMES
        if len(families) > 1 and not related and families.isdisjoint({Family.TEXT, Family.OTHER}):
            problem = f"{self.table} reads '{field}' as {given}, but {use} is {wanted}"
            yield error(self.table.at, problem, "Cast it in the source.")

    def _check_baseline(self) -> Iterator[Finding]:
        if watermark := self.table.strategy.watermark:
            column, title = self.target.find(watermark), f"the baseline of {self.table}"
            if column is None:
                remedy = choices(watermark, [c.name for c in self.target.columns], "columns")
                problem = f"{title} is '{watermark}', which the table does not store"
                yield error(self.table.at, problem, remedy)
            elif column.type.family not in TIMES | NUMBERS:
                problem = f"{title} is '{watermark}', which is {column.type}"
                yield error(self.table.at, problem, "Choose a time or a number.")

    def read_source(
        self, columns: Mapping[str, Operand] | None = None, name: str = SOURCE
    ) -> list[Step]:
        """Run the source once, into a scratch table. By default it keeps the source's columns."""
        rows = sub(self.context.feeds[self.model.feed_names[self.table.name]].query, FEED)
        steps: list[Step] = [Prepare(name, select(columns or self.used_fields, rows), READ)]
        if self.answer("baseline") == [(None,)]:
            stored, real = table(self.target.relation), self.real_rows()
            watermark = self.target[self.table.strategy.watermark or ""].name
            undated = select(
                {watermark: None},
                where=all_of(
                    exists(stored, real), not_exists(stored, real, not_null(col(watermark)))
                ),
            )
            problem = "it has rows, but none has a baseline to continue from"
            steps.insert(0, Guard(undated, problem, f"Fill in {watermark}, or empty the table."))
        return steps

    def stamps(self, target: Table, load_date: Operand = None) -> dict[str, Operand]:
        """The load date and cycle id of a row that is written to a dimension."""
        settings = self.model.settings
        date = self.context.load_date if load_date is None else load_date
        stamps: dict[str, Operand] = {target[settings.load_date_column].name: date}
        if settings.load_cycle:
            cycle = target[settings.load_cycle.column]
            stamps[cycle.name] = self.dialect.constant(self.context.cycle_id, cycle.type)
        return stamps
