"""Running the tests of one feed or table, in the Session that is about to commit its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.quality.examination import (
    LAST_FILE_ROW,
    ROWS,
    TOTAL,
    Examination,
    Measure,
)
from vaultflow.core.compile.quality.judging import Judge, deliveries_in, row_fault
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.engines.session import Session
from vaultflow.core.feeds.lines import places_of
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.data_tests import ROW_RULES
from vaultflow.core.model.feeds import FILE_ROW
from vaultflow.core.model.graph import checked_id
from vaultflow.core.model.settings import QualityGate
from vaultflow.core.model.tables import TableId
from vaultflow.core.model.verdicts import Cause, Judgement, Verdict
from vaultflow.core.run.assertions import assertion_fault
from vaultflow.core.run.samples import sample_lines
from vaultflow.core.run.state import Run
from vaultflow.core.sql.tables import Table
from vaultflow.core.sql.tested_rows import RowsUnderTest
from vaultflow.core.sql.trees import Query

_Row = dict[str, Any]


class Examined(NamedTuple):
    verdicts: list[Verdict]
    # As a Judge has them.
    measured: Mapping[str, str] = {}
    fresh_until: datetime | None = None

    @property
    def rows(self) -> int:
        return max((verdict.rows or 0 for verdict in self.verdicts), default=0)

    @property
    def rejected_rows(self) -> int:
        return sum(v.faulty_rows or 0 for v in self.verdicts if v.severity == "reject")


class Examiner:
    def __init__(
        self, run: Run, session: Session, rows: RowsUnderTest, context: Context, dialect: Dialect
    ) -> None:
        """`dialect` knows which tables the transaction has changed."""
        self.run, self.session, self.rows = run, session, rows
        self.context, self.dialect = context, dialect
        self._verdicts: dict[int, Verdict] = {}
        # By test: the rows whose lines are looked up for all tests at once.
        self._samples: dict[int, list[_Row]] = {}

    def examine(self, marks: Mapping[str, str]) -> Examined:
        """`marks` are those of the last good load. Only a fault that may pass is raised."""
        judge, running = None, None
        try:
            with self.session.lender.translated_errors():
                examination = self._examination()
                judge = self._scanned(examination, marks)
                # A user's SQL goes last, since a statement that fails ends the transaction.
                for measure in sorted(examination.measures, key=lambda m: bool(m.test.sql)):
                    running = measure.number
                    self._judge(measure, examination, judge)
        except VaultflowError as failure:
            if failure.transient or self.session.cancelled:
                raise
            self._give_up(failure, running)
        self._add_samples()
        verdicts = [self._verdicts[number] for number in sorted(self._verdicts)]
        if judge is None:
            return Examined(verdicts)
        return Examined(verdicts, {} if self._is_window else judge.measured, judge.fresh_until)

    @property
    def _is_window(self) -> bool:
        """Old rows that are read again are not compared with later ones, and leave no mark."""
        feed = self.rows.feed
        return bool(feed and feed.incremental and any(self.run.request.window))

    def _examination(self) -> Examination:
        """A SQL table's columns are known only once its query has run."""
        rows, context, described = self.rows, self.context, dict[TableId, Table]()
        if rows.columns is None:
            columns = self.session.describe_query(self.dialect.render(rows.query))
            rows = replace(rows, columns=columns)
        for against in (own for test in rows.tests if test.references for own in test.reads):
            if not context.stored(against.table, against.schema_name):
                schema = against.schema_name or context.default_schema
                found = self.session.describe_schema(schema, against.table)
                if not found and checked_id(against) not in rows.places:
                    problem = f"{against.table}, which a test names, is not in the warehouse yet"
                    raise VaultflowError(problem, "Load that table first, or in the same run.")
                described |= {checked_id(against): table for table in found}
        return Examination(rows, context, described)

    def _query(self, query: Query) -> list[_Row]:
        names, values = self.session.query(self.dialect.render(query))
        return [dict(zip(names, row, strict=True)) for row in values]

    def _scanned(self, examination: Examination, marks: Mapping[str, str]) -> Judge:
        feed = self.rows.feed
        return Judge(
            deliveries_in(self._query(examination.scan), feed),
            marks,
            self.context.load_date,
            is_partial=bool(feed and feed.incremental),
            allows_drops=self.context.allow_deletes or self._is_window,
        )

    def _judge(self, measure: Measure, examination: Examination, judge: Judge) -> None:
        test, number, rows = measure.test, measure.number, judge.rows
        if problem := measure.problem:
            self._note(number, Judgement.BROKEN, found=f"{problem.problem}. {problem.remedy}")
        elif test.sql:
            query = self.dialect.render(measure.samples) if measure.samples else None
            fault = assertion_fault(self.run, self.session, test.sql, query)
            self._conclude(number, rows, *fault)
        elif test.unique or test.rule in ROW_RULES:
            assert measure.samples is not None
            faulty = judge.faulty_rows(measure)
            samples = self._samples[number] = self._query(measure.samples) if faulty else []
            if test.unique:
                faulty = int(samples[0][TOTAL]) if samples else 0
            self._conclude(number, rows, row_fault(test, faulty, rows) if faulty else "", faulty)
        else:
            faults, drops = list(judge.faults(measure)), list(judge.drops(measure))
            cause = Cause.ROWS_DROPPED if drops and not faults else None
            self._conclude(number, rows, "; ".join([*faults, *drops]), cause=cause)

    def _conclude(
        self,
        number: int,
        rows: int,
        found: str,
        faulty_rows: int | None = None,
        samples: Sequence[str] = (),
        cause: Cause | None = None,
    ) -> None:
        judgement = Judgement.FAILED if found else Judgement.PASSED
        self._note(
            number, judgement, found, samples, rows=rows, faulty_rows=faulty_rows, cause=cause
        )

    def _give_up(self, failure: VaultflowError, running: int | None) -> None:
        """`running` is the test whose SQL failed, or None if the scan that all share did."""
        left = [n for n in range(1, len(self.rows.tests) + 1) if n not in self._verdicts]
        # The only SQL of a user's in the scan is a `where`.
        filtered = (n for n, test in enumerate(self.rows.tests, 1) if test.where and not test.sql)
        blamed = running or next(filtered, left[0])
        # The database's own words may quote a row, so they stand among the samples.
        said = list(filter(None, [*failure.problem.splitlines(), failure.remedy]))
        for number in left:
            if number != blamed:
                found = "it was not run, after SQL that failed"
                self._note(number, Judgement.BROKEN, found, cause=Cause.EARLIER_SQL_FAILED)
            elif running:
                self._note(number, Judgement.BROKEN, "its SQL failed", said)
            else:
                found = "the scan that the tests share failed"
                self._note(number, Judgement.BROKEN, found, said, cause=Cause.SHARED_SCAN_FAILED)

    def _note(
        self,
        number: int,
        judgement: Judgement,
        found: str,
        samples: Sequence[str] = (),
        **details: Any,
    ) -> None:
        self._verdicts[number] = verdict_on(
            self.run, self.rows, number, judgement, found
        ).model_copy(update={"samples": tuple(map(self.run.mask, samples)), **details})

    def _add_samples(self) -> None:
        ends = (FILE_ROW, LAST_FILE_ROW)
        every = [row for samples in self._samples.values() for row in samples]
        numbers = {row[end] for row in every for end in ends if end in row}
        staged = self.context.feeds[self.rows.name].staged if numbers else None
        places = places_of(staged, self.run.connections, numbers) if staged else {}

        def line(row: _Row) -> str:
            shown = {name: row[name] for name in row if name not in (*ends, TOTAL, ROWS)}
            (text,) = sample_lines(list(shown), [list(shown.values())])
            if ROWS in row:
                text += f": {row[ROWS]:,} rows"
            where = " and ".join(places[row[end]] for end in ends if row.get(end) in places)
            return self.run.mask(f"{text} ({where})" if where else text)

        for number, samples in self._samples.items():
            if samples:
                lines = {"samples": tuple(map(line, samples))}
                self._verdicts[number] = self._verdicts[number].model_copy(update=lines)


def verdict_on(
    run: Run, rows: RowsUnderTest, number: int, judgement: Judgement, found: str
) -> Verdict:
    test = rows.tests[number - 1]
    return Verdict(
        subject=rows.name,
        kind=rows.kind,
        test=run.mask(test.title),
        rule=test.rule,
        fields=test.fields,
        severity=test.severity,
        judgement=judgement,
        found=run.mask(found),
        at=str(test.at),
    )


def not_run(run: Run, rows: RowsUnderTest, reason: str) -> list[Verdict]:
    numbers = range(1, len(rows.tests) + 1)
    return [verdict_on(run, rows, number, Judgement.BROKEN, reason) for number in numbers]


def refuse_failed(
    rows: RowsUnderTest, verdicts: Sequence[Verdict], gate: QualityGate, *, are_own: bool = True
) -> None:
    judged = zip(rows.tests, verdicts, strict=True)
    if not (stopping := [(test, verdict) for test, verdict in judged if verdict.stops(gate)]):
        return
    count = f"{len(stopping)} of its {len(verdicts)} tests" if len(verdicts) > 1 else "its test"
    if not are_own:
        count = f"it adds rows to {rows}, whose tests"
    stopping = [(test, own) for test, own in stopping if own.cause is not Cause.EARLIER_SQL_FAILED]
    listed = "".join(f"\n  {verdict}" for _, verdict in stopping)
    remedy = "Correct the rows, or the test. To load them all the same, give it `severity: warn`."
    if any(verdict.cause is Cause.SHARED_SCAN_FAILED for _, verdict in stopping):
        remedy = "Correct what the database names: the `where` of any test, or a source's value."
    elif any(verdict.judgement is Judgement.BROKEN for _, verdict in stopping):
        remedy = "Correct the test that could not run."
    elif all(test.severity == "warn" for test, _ in stopping):
        remedy = "Correct the rows, or the test. The setting quality_gate makes a warning stop it."
    elif all(verdict.cause is Cause.ROWS_DROPPED for _, verdict in stopping):
        remedy = "Check that the rows are all there. If they are, run once with --allow-deletes."
    raise VaultflowError(f"{count} did not pass:{listed}", remedy, stopping[0][0].at)
