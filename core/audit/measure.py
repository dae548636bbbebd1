"""Running data tests without loading: on what feeds would deliver, and on what tables hold."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from vaultflow.core.actions.scope import Scope
from vaultflow.core.audit.tested import Choice, feeds_behind
from vaultflow.core.compile.context import Context, FoundFeed
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.compile.quality.feeds import feed_rows
from vaultflow.core.compile.quality.readers import key_of, tested_feeds
from vaultflow.core.engines.database import Database
from vaultflow.core.export.quality import write_quality
from vaultflow.core.export.reports import best_effort
from vaultflow.core.export.verdicts import QualityReport
from vaultflow.core.ledger.loads import ledger_name
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import Layer, Model, ModelTable
from vaultflow.core.model.verdicts import Judgement, Verdict
from vaultflow.core.run.check import check_models
from vaultflow.core.run.copies import stage_feed
from vaultflow.core.run.examining import Examiner, not_run, verdict_on
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.load import refuse_many_rejects
from vaultflow.core.run.locks import drop_work_tables, lock_targets
from vaultflow.core.run.opening import bind_run_variables
from vaultflow.core.run.recording import record_verdicts
from vaultflow.core.run.results import ModelResult, TableResult, list_errors
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql.pipeline import FEED_KIND, READ, REJECTED, SET_ASIDE
from vaultflow.core.sql.tables import Relation
from vaultflow.core.sql.tested_rows import RowsUnderTest
from vaultflow.core.sql.trees import lit, row_count, select, stage

_SHARE = "max_reject_share"


def measure(run: Run, choice: Choice) -> QualityReport:
    """It fails if a verdict would stop a load. All that it leaves behind is its verdicts."""
    scope = Scope.opened(run)
    run, result, gate = scope.run, run.result, run.settings.quality_gate
    if errors := [found for found in check_models(run, live=False).findings if found.is_error]:
        raise VaultflowError(list_errors(errors))
    choice.check(run.models)
    if not choice.finds_tests(run.models):
        return QualityReport.of(run.request.group, [], gate)
    run.connections.expect({model.settings.target for model in run.models}, write=True)
    lock_targets(run)
    result.load_date = _load_date(run)
    bind_run_variables(run)
    try:
        result.models = list(_test_models(scope, choice))
    except BaseException:
        run.connections.cancel()
        raise
    record_verdicts(run, "test")
    with best_effort(run, "the quality rows"):
        write_quality(run, result.verdicts, ad_hoc=True)
    return QualityReport.of(run.request.group, result.verdicts, gate)


def _load_date(run: Run) -> datetime:
    """Nothing is written under it, so unlike an update's it may be in the future."""
    run.now = run.clock()
    date, zone = run.request.load_date or run.now, ZoneInfo(run.project.options.time_zone)
    return date.astimezone(zone).replace(tzinfo=None) if date.tzinfo else date


def _test_models(scope: Scope, choice: Choice) -> Iterator[ModelResult]:
    run = scope.run
    # The vaults of one schema have one reading of a feed, and the same marks to judge it by.
    known: dict[object, dict[str, list[Verdict]]] = {}
    for model in run.models:
        result = ModelResult(
            name=model.name, layer=model.layer, path=model.path.name, started=run.clock()
        )
        if feeds := choice.feeds_in(model):
            sharing = ledger_of(run, model) if model.layer is Layer.DATA_VAULT else model.path
            tested = known.setdefault(sharing, {})
            tested |= _test_feeds(run, model, {n: f for n, f in feeds.items() if n not in tested})
            result.feeds = [_part(tested[name]) for name in feeds if name in tested]
        if tables := choice.tables_in(model):
            inspector = TargetInspector(run, model, tables)
            inspector.look_at_tables()
            result.tables = [_part(_test_table(scope, inspector, table)) for table in tables]
        yield result


def _part(verdicts: list[Verdict]) -> TableResult:
    first = verdicts[0]
    return TableResult(name=first.subject, kind=first.kind, pipeline="", verdicts=verdicts)


# Feeds


def _test_feeds(run: Run, model: Model, feeds: Mapping[str, Feed]) -> dict[str, list[Verdict]]:
    """They are described as for a load of all their tables, which gives the same portions."""
    if not feeds:
        return {}
    tables = [t for t in run.wanted(model) if any(f.name in feeds for f in feeds_behind(model, t))]
    inspector = TargetInspector(run, model, tables)
    inspector.look()
    inspector.ask_probes()
    compilers = [compiler_for(model, table, inspector.context) for table in tables]
    return {
        feed.name: _test_feed(inspector, feed, key_of(feed, readers))
        for feed, readers in tested_feeds(compilers)
        if feed.name in feeds
    }


def _test_feed(inspector: TargetInspector, feed: Feed, key: Sequence[str]) -> list[Verdict]:
    run, context, database = inspector.run, inspector.context, inspector.database
    log.info("Testing feed '%s'.", feed.name)
    found = context.feeds.get(feed.name)
    try:
        if found is None:
            raise inspector.unreadable[feed.name]
        if found.staged:
            _create_schema(database, found.staged.work_table)
            stage_feed(run, inspector.model.settings.target, found.staged, (feed.name,), None)
        rows = feed_rows(feed, found, key)
        verdicts = _examine(inspector, rows, context, Relation(f"{FEED_KIND} {feed.name}"))
        return [*verdicts, *_too_many_rejects(inspector, found, verdicts)]
    except VaultflowError as failure:
        unread = _without_rows(feed.name, FEED_KIND, feed.tests)
        return _not_run(inspector, unread, "the feed cannot be read", failure)
    except BaseException:
        run.connections.cancel()  # Or a running statement would keep its work table.
        raise
    finally:
        drop_work_tables(database, [found.staged.work_table] if found and found.staged else [])


def _too_many_rejects(
    inspector: TargetInspector, found: FoundFeed, verdicts: Sequence[Verdict]
) -> list[Verdict]:
    """One more verdict, if `max_reject_share` would stop the feed's load."""
    rejecting = [verdict for verdict in verdicts if verdict.severity == "reject"]
    is_broken = any(verdict.judgement is Judgement.BROKEN for verdict in rejecting)
    if found.rejected is None or is_broken or all(verdict.passed for verdict in rejecting):
        return []
    dialect = inspector.context.dialect.among(inspector.context.tables.values())
    with inspector.database.session() as session:  # A row may fail several tests.
        query = dialect.render(row_count(stage("rejected", found.rejected, "r")))
        ((rejected,),) = session.query(query).values
    first = rejecting[0]
    counts = Counter({READ: first.rows or 0, REJECTED: rejected, SET_ASIDE: rejected})
    try:
        refuse_many_rejects(inspector.run.settings.max_reject_share, counts)
    except VaultflowError as refusal:
        about = {"test": _SHARE, "rule": _SHARE, "fields": (), "severity": "error", "samples": ()}
        finding = {"judgement": Judgement.FAILED, "faulty_rows": rejected, "found": refusal.problem}
        return [first.model_copy(update=about | finding)]
    return []


def _create_schema(database: Database, work_table: Relation) -> None:
    """Before the first load, the schema for work tables may be missing."""
    with database.session() as session:
        if (schema := work_table.schema) and not session.has_schema(schema):
            session.change_structure([database.dialect.create_schema_sql(schema)])


# Tables


def _test_table(scope: Scope, inspector: TargetInspector, table: ModelTable) -> list[Verdict]:
    model, place = inspector.model, inspector.model.id_of(table)
    unread = _without_rows(table.name, table.kind, table.data_tests)
    if inspector.context.stored(place.name, place.schema) is None:
        return _not_run(inspector, unread, "the table is not in the warehouse yet")
    log.info("Testing %s.", table.name)
    try:
        # A layout may depend on the source's columns, and the source may be out of reach.
        context = replace(inspector.context, feeds=scope.lineage.nodes[place].described_feeds)
        rows = compiler_for(model, table, context).examine().rows
        return _examine(inspector, rows, context, context.relation_for(model, table))
    except VaultflowError as failure:
        return _not_run(inspector, unread, "the table cannot be read", failure)


# Both


class _RollBack(Exception):
    """Ends a transaction that a failed statement may have spoilt."""


def _examine(
    inspector: TargetInspector, rows: RowsUnderTest, context: Context, filed_under: Relation
) -> list[Verdict]:
    """A statement that fails costs only its own test, since no load has to be stopped here."""
    run, dialect = inspector.run, context.dialect.among(context.tables.values())
    last = ledger_of(run, inspector.model).newest(ledger_name(filed_under))

    def judged(tests: Sequence[DataTest]) -> list[Verdict]:
        some = replace(rows, tests=tuple(tests))
        database = inspector.database
        with database.session() as session, suppress(_RollBack), session.transaction():
            for statement in dialect.lookups_sql(False):
                session.execute(statement)
            examiner = Examiner(run, session, some, context, dialect)
            verdicts = examiner.examine(last.marks if last else {}).verdicts
            raise _RollBack
        return verdicts

    tests, found = dict(enumerate(rows.tests)), dict[int, Verdict]()
    for number, test in tests.items():
        if absent := _absent_table(test, context):
            reason = f"{absent} is not in the warehouse yet"
            found[number] = verdict_on(run, rows, number + 1, Judgement.BROKEN, reason)
    sharing = {n: test for n, test in tests.items() if n not in found and not test.sql}
    if len(sharing) > 1:
        shared = zip(sharing, judged(list(sharing.values())), strict=True)
        found |= {n: verdict for n, verdict in shared if verdict.judgement is not Judgement.BROKEN}
    return [found.get(number) or judged([test])[0] for number, test in tests.items()]


def _absent_table(test: DataTest, context: Context) -> str | None:
    near = (own for own in test.reads if own.connection in context.target_names)
    return next((own.table for own in near if not context.stored(own.table, own.schema_name)), None)


def _without_rows(name: str, kind: str, tests: tuple[DataTest, ...]) -> RowsUnderTest:
    return RowsUnderTest(name=name, kind=kind, tests=tests, query=select([lit(1)]), columns=None)


def _not_run(
    inspector: TargetInspector,
    rows: RowsUnderTest,
    reason: str,
    failure: VaultflowError | None = None,
) -> list[Verdict]:
    """An error may quote a row, so it stands among the samples, of the first test only."""
    run = inspector.run
    if failure and inspector.database.cancelled:
        raise failure
    first, *others = not_run(run, rows, reason)
    said = tuple(line.strip() for line in run.mask(str(failure or "")).splitlines())
    return [first.model_copy(update={"samples": said}), *others]
