"""What the loads of the dimensional layer share: a source, its baseline, and their checks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Any, TypeVar

from vaultflow.core.compile.accidents import latest_date
from vaultflow.core.compile.audits import Wording
from vaultflow.core.compile.compiler import TableCompiler, TableInput
from vaultflow.core.compile.context import FeedUse
from vaultflow.core.compile.definitions import TIME_ZONE, Disagreement
from vaultflow.core.compile.dimensional.corrections import following_versions
from vaultflow.core.compile.dimensional.definitions import (
    generated_keys,
    mart_definition,
    mart_disagreements,
)
from vaultflow.core.compile.dimensional.rows import SOURCE, SourceRows
from vaultflow.core.compile.dimensional.source_checks import check_declared_source
from vaultflow.core.compile.dimensional.star import Star
from vaultflow.core.compile.dimensional.ties import Ties
from vaultflow.core.compile.dimensional.witnesses import witness_notes
from vaultflow.core.compile.own_tables import Rejects, keep_rejects, rejects_layout
from vaultflow.core.compile.rejected_rows import HELD_BACK, Rivalry, readable_rejects, rejects_rows
from vaultflow.core.model.base import Finding, VaultflowError, choices, error
from vaultflow.core.model.dimensional.date_generator import CalendarRows
from vaultflow.core.model.dimensional.model import DimensionalModel
from vaultflow.core.model.dimensional.sources import Period, SqlRows
from vaultflow.core.model.dimensional.tables import (
    Dimension,
    JunkDimension,
    SourcedTable,
    WrittenTable,
    dimension_keys,
    same_name,
)
from vaultflow.core.model.feeds import FILE_ORDER, Feed
from vaultflow.core.model.hop_hints import in_the_table
from vaultflow.core.model.types import NUMBERS, TIMES, TIMESTAMP, Family, SqlType
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import Typed
from vaultflow.core.sql.pipeline import (
    EXPECTED,
    FEED,
    READ,
    SET_ASIDE,
    Guard,
    Pipeline,
    Prepare,
    Step,
)
from vaultflow.core.sql.tables import KeyReference, Layout, Table
from vaultflow.core.sql.trees import Expr, Operand, Query, all_of, col, cols, select, sub, table

S = TypeVar("S", bound=SourcedTable)

_BASELINE, _HELD_BACK = "_vf_baseline", "_vf_held_back"


class DimensionalCompiler(TableCompiler[DimensionalModel, S]):
    wording = Wording(
        orphans="keys in {column} have no row in {parent}",
        orphans_remedy=(
            "An inner join loses these rows. Load the dimension, then the table with the write "
            "mode replace."
        ),
    )

    def check_model(self) -> Iterator[Finding]:
        yield from check_declared_source(self.model, self.table)
        yield from self.check_structure()
        for key in dimension_keys(self.table):
            self.model.dimension(key.dimension, self.table)

    def check_structure(self) -> Iterator[Finding]:
        return iter(())

    def inputs(self) -> Mapping[str, TableInput]:
        return self.star.input(self.table)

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
    def source(self) -> SourceRows:
        described = self.star.described(self.table)
        if described is None:
            raise VaultflowError(f"{self.table} has no source", "Give it one.", self.table.at)
        return SourceRows(described, self.dialect)

    @property
    def feed(self) -> Feed:
        return self.model.feeds[self.model.feed_names[self.table.name]]

    @cached_property
    def ties(self) -> Ties:
        return Ties(self.table, self.feed, self.source)

    def ordering_fields(self) -> Iterable[str]:
        """What a table with one row per key also needs of its source."""
        return self.ties.fields.values()

    @property
    def has_rejecting_feed(self) -> bool:
        feed = self.model.feeds.get(self.model.feed_names.get(self.table.name, ""))
        return feed is not None and rejects_rows(feed)

    def layouts(self) -> Sequence[Layout]:
        if self.has_rejecting_feed and not self.keeps_rejects:
            return [*super().layouts(), rejects_layout(self.context.home_schema)]
        return super().layouts()

    def key_types(self) -> Mapping[str, SqlType]:
        """The source's fields that say which stored rows a row stands for, as they are read."""
        return {}

    def rivalry(self) -> Rivalry | None:
        """The good rows that a rejected one holds back, if any."""
        return None

    def rejected_rows(self) -> Expr | None:
        """Those that a test of its feed rejects, called FEED, to be read only by `key_types`."""
        found = self.context.feeds[self.feed.name]
        if found.rejected is None:
            return None
        return sql.stage("readable", readable_rejects(self.dialect, found, self.key_types()), FEED)

    def newest_wins(self, key: Sequence[Typed], load_date: Expr | None = None) -> Rivalry | None:
        """The `rivalry` of a table with one row per key."""
        recency = self.ties.source_recency(load_date)
        return Rivalry(key, recency) if recency else None

    def key_values(self, fields: Iterable[str]) -> list[Typed]:
        """Some of the `key_types`."""
        typed = ((field, self.key_types()[field]) for field in fields)
        return [(self.dialect.exact(self.source.value(f, own), own), own) for f, own in typed]

    @property
    def holds_rows_back(self) -> bool:
        """Then a key's changed rows do not tell all about it."""
        return self.has_rejecting_feed and self.rivalry() is not None

    def _source_rows(self) -> tuple[Expr, list[Step]]:
        """The rows to load, and the steps that keep the others among the rejects."""
        found, rejected = self.context.feeds[self.feed.name], self.rejected_rows()
        rows = sub(found.query, FEED)
        if rejected is None or not (rivalry := self.rivalry()):
            return rows, []
        split = rivalry.split(self.dialect, rows, rejected, (c.name for c in found.columns))
        shown = {name: value for name, value in self.used_fields.items() if name != FILE_ORDER}
        held_back = select(shown, sql.stage("held_back", split.held_back, FEED))
        rejects = [Rejects(HELD_BACK, held_back, EXPECTED if rivalry.recency else SET_ASIDE)]
        steps = keep_rejects(self.context, self.table, rejects, found.columns, _HELD_BACK)
        counted = select({"_vf_one": 1}, table(_HELD_BACK))
        steps.append(Prepare(f"{_HELD_BACK}_read", counted, READ, title="Count them as read"))
        return sql.stage("loaded_rows", split.loaded, FEED), steps

    def feeds(self) -> Sequence[FeedUse]:
        if finding := self.model.feed_problems.get(self.table.name):
            raise VaultflowError(finding.problem, finding.remedy, finding.at)
        if self.table.name not in self.model.feed_names:
            return ()
        feed = self.feed
        if isinstance(self.table.source, SqlRows):
            written, variables = self.table.source.sql, self.context.variables
            bound = self.table.strategy.bound(written, self.period, variables, self.table.at)
            feed = feed.but(source=feed.source.but(sql=bound))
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
        highest = sql.fn("MAX", col(column.name))
        if column.type.family is Family.INSTANT:
            highest = self.dialect.cast(highest, column.type.portable())
        return {"baseline": select([highest], table(self.target.relation), where=self.real_rows())}

    def as_of(self) -> datetime | None:
        """A dimension that others load may have versions whose end has yet to come."""
        keys = dimension_keys(self.table)
        parents = (self.model.dimension(key.dimension, self.table) for key in keys)
        is_foreign = (p.dimension.is_versioned and not p.model.owns(p.dimension) for p in parents)
        return self.context.now if any(is_foreign) else None

    def real_rows(self) -> Expr | None:
        """The stored rows that came from the source."""
        return None

    def definition(self) -> dict[str, str]:
        own = mart_definition(self.table, self.model.settings, self.layout(), self.context)
        return {TIME_ZONE: self.context.time_zone} | own

    def keeps_rows(self) -> bool:
        return not isinstance(self.table, WrittenTable) or self.table.keeps_rows

    def disagreements(self, stored: Table) -> Iterator[Disagreement]:
        settings = self.model.settings
        return mart_disagreements(self.table, settings, self.layout(), stored, self.context)

    def generated_keys(self) -> Sequence[KeyReference]:
        return generated_keys(self.layout(), self.context)

    def assemble(self, prefix: str, steps: Iterable[Step], **more: Any) -> Pipeline:
        if self.keeps_rows():
            keys = self.generated_keys()
            moves = following_versions(self, keys)
            steps = [*moves, *steps, *witness_notes(keys, self.context)]
        return super().assemble(prefix, steps, **more)

    def is_undated(self) -> bool:
        return True

    def missing_columns(self) -> list[Finding]:
        described = self.star.described(self.table)
        if described is None:
            return []
        known = [column.name for column in described.columns if column.name != FILE_ORDER]
        return [
            error(
                self.table.at,
                f"{self.table} needs the column '{field}', which its source lacks",
                choices(field, known, "columns"),
            )
            for field in dict.fromkeys(self.needed_fields())
            if not described.find(field)
        ]

    def check(self) -> Iterator[Finding]:
        yield from self._check_stored_is_own()
        missing = self.missing_columns()
        yield from missing
        if missing or self.star.described(self.table) is None:
            return
        yield from self._check_baseline()
        for name, field in self.copied_fields().items():
            yield from self.check_type(field, self.target[name].type, f"its column '{name}'")
        yield from self.check_source()

    def _check_stored_is_own(self) -> Iterator[Finding]:
        """A filled table without any of its keys is somebody else's that has the same name."""
        stored, keys = self.star.stored(self.table), _key_columns(self.table)
        if not stored or stored.is_empty or not keys or any(map(stored.find, keys)):
            return
        own = {column.name.lower() for column in self.layout().columns}
        if others := [c.name for c in stored.columns if c.name.lower() not in own]:
            yield error(
                self.table.at,
                f"{self.table} would write to the table {self.table.table_name}, which has rows "
                f"with other columns ({', '.join(others)}) and lacks {', '.join(keys)}",
                "Give it another table_name. If that table is its own, rename the columns there "
                "as in the model. If its keys are of a new kind, see `vaultflow rebuild`.",
            )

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
        rows, held_back = self._source_rows()
        read, guards = dict(columns or self.used_fields), []
        if field := self.baseline_field():
            shown = cols(n for n in read if self.target.find(n)) | {field: col(_BASELINE)}
            guards.append(self.refuse_future(shown, table(name), field))
            read[_BASELINE] = self.source.value(field, TIMESTAMP)
        prepare = Prepare(name, select(read, rows), READ, title="Read the source")
        return [*self._refuse_unusable_baseline(), prepare, *guards, *held_back]

    def baseline_field(self) -> str | None:
        """The source's field that fills the baseline column, if that holds times."""
        watermark = self.table.strategy.watermark
        for name, field in self.copied_fields().items():
            if same_name(name, watermark) and self.target[name].type.family in TIMES:
                return field
        return None

    @cached_property
    def latest(self) -> datetime:
        """The last time that a row's date may name."""
        limit = latest_date(self.context)
        days_left = (datetime.max - limit).days
        return limit + timedelta(days=min(max(self.table.max_days_ahead, 0), days_left))

    @property
    def ahead_remedy(self) -> str:
        place = in_the_table(self.table.at, self.table.name)
        return (
            f"If such dates are meant, say how far ahead they may be, {place}:\n"
            "    max_days_ahead: 90"
        )

    def refuse_future(
        self, shown: Mapping[str, Expr], rows: Expr, field: str, where: Expr | None = None
    ) -> Step:
        """`shown` has the rows' time under the name of its `field`."""
        return Guard(
            select(shown, rows, where=all_of(where, sql.op(shown[field], ">", self.latest))),
            f"rows have a {field} in the future, which would keep later changes out until then",
            f"Correct the source. {self.ahead_remedy}",
            title=f"Refuse a {field} in the future",
        )

    def _baseline_is_ahead(self) -> bool:
        start = self.period.start
        if not isinstance(start, date):
            return False
        moment = start if isinstance(start, datetime) else datetime.combine(start, time())
        return moment > self.latest

    def _refuse_unusable_baseline(self) -> Iterator[Step]:
        if not self.answer("baseline"):
            return
        watermark = self.target[self.table.strategy.watermark or ""].name
        if self.answer("baseline") == [(None,)]:
            stored, real = table(self.target.relation), self.real_rows()
            undated = sql.not_exists(stored, real, sql.not_null(col(watermark)))
            yield Guard(
                select({watermark: None}, where=all_of(sql.exists(stored, real), undated)),
                "it has rows, but none has a baseline to continue from",
                f"Fill in {watermark}, or empty the table.",
                title="Refuse stored rows without a baseline",
            )
        if self._baseline_is_ahead():
            yield Guard(
                select({watermark: self.period.start}),
                "its baseline is in the future, so its source would return nothing until then",
                f"Correct or delete the stored rows with that {watermark}. {self.ahead_remedy}",
                title="Refuse a baseline in the future",
            )

    def stamps(self, target: Table, load_date: Operand = None) -> dict[str, Operand]:
        """The load date and cycle id of a row that is written to a dimension."""
        settings = self.model.settings
        stamp = self.context.load_date if load_date is None else load_date
        stamps: dict[str, Operand] = {target[settings.load_date_column].name: stamp}
        if settings.load_cycle:
            cycle = target[settings.load_cycle.column]
            stamps[cycle.name] = self.dialect.constant(self.context.cycle_id, cycle.type)
        return stamps


def _key_columns(own: SourcedTable) -> Sequence[str]:
    if isinstance(own, Dimension):
        return own.natural_keys
    if isinstance(own, JunkDimension):
        return own.fields
    return [key.column for key in dimension_keys(own)]
