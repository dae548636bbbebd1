"""Running one Script in one transaction."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from vaultflow.core.compile.accidents import FEW_ROWS, USUAL_REJECTED_SHARE
from vaultflow.core.engines.database import working_on
from vaultflow.core.engines.dialect import Dialect, Feature
from vaultflow.core.engines.session import Session
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.verdicts import Verdict
from vaultflow.core.run.copies import CopiesNeeded, fill_put_off_copies, put_off_copies
from vaultflow.core.run.define import define
from vaultflow.core.run.deltas import Deltas, store_digests
from vaultflow.core.run.entries import Entry, Outcome
from vaultflow.core.run.examining import Examiner, refuse_failed
from vaultflow.core.run.following import with_changed_keys
from vaultflow.core.run.readings import FeedMoved, one_reading, require_first_reading
from vaultflow.core.run.samples import sample_lines
from vaultflow.core.run.script import Condition, ScratchCondition, Script, Statement, Tests
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql.pipeline import (
    EXPECTED,
    POSTPONED,
    READ,
    REJECTED,
    SET_ASIDE,
    UNCHANGED,
    Examine,
)


def load_table(run: Run, script: Script) -> dict[str, int]:
    """Commit whole or not at all, and give the counters."""
    log.debug("%s", run.mask(script.text()), extra={"is_sql": True})
    try:
        with naming(script):
            outcome = _with_copies(run, script)
    except FeedMoved:
        return {POSTPONED: 1}
    if outcome is None:
        skipped = f"the tests of feed '{script.table}'" if script.is_feed else script.table
        log.info("Skipped %s: nothing has changed.", skipped)
        return {UNCHANGED: 1}
    _log_outcome(script, outcome)
    _log_verdicts(script, run.verdicts.get(script.target, ()))
    return outcome.shown | {EXPECTED: outcome.counts[EXPECTED]}


def _with_copies(run: Run, script: Script) -> Outcome | None:
    """None if the table is left unchanged."""
    database = run.connections.database(script.target.connection)
    with suppress(CopiesNeeded):
        with one_reading(run, script), database.session() as session:
            may_load, entry = not put_off_copies(run, script), Entry(run, script, session)
            outcome = _in_transaction(entry, may_load=may_load)
        store_digests(entry)
        return outcome
    fill_put_off_copies(run, script)
    return _with_copies(run, script)


def _in_transaction(entry: Entry, *, may_load: bool) -> Outcome | None:
    run, script, session = entry.run, entry.script, entry.session
    is_atomic = Feature.TRANSACTIONS not in script.dialect.lacks
    with session.loading(script.schema, script.changed):
        entry.begin()
        require_first_reading(run, script, partial(entry.positions.found, at_any_size=True))
        is_unchanged = entry.is_unchanged()
        if not (is_unchanged or may_load):
            raise CopiesNeeded
        outcome = None if is_unchanged else _load(entry)
        if is_atomic:
            entry.record(outcome)
        else:  # Each statement has read the feed anew.
            stamps = entry.positions.stamps
            require_first_reading(run, script, lambda own: stamps.kept([own]).get(own))
        session.lender.assert_may_commit()
    if not is_atomic:  # Last, so that the ledger never vouches for rows that are not there.
        entry.record(outcome)
    entry.committed()
    return outcome


def _load(entry: Entry) -> Outcome | None:
    session, script = entry.session, entry.script
    deltas = script.deltas and Deltas(entry, script.deltas)
    if deltas and deltas.leave_table_unchanged():
        return None
    if deltas and deltas.script:
        deltas.fetch()
        script, statements = deltas.script, deltas.script.statements
        entry.kept = script.kept
    else:
        statements = with_changed_keys(entry)
    outcome = run_statements(statements, session, session.lender.dialect, partial(_test, entry))
    if script.is_feed:
        outcome.counts[READ] = entry.examined.rows
    for name, sql in script.tallies.items():
        if name not in script.tallied_if or outcome.counts[script.tallied_if[name]]:
            outcome.counts[name] += int(session.query(sql).values[0][0] or 0)
    if deltas:
        deltas.count_others(outcome.counts)
    refuse_many_rejects(entry.run.settings.max_reject_share, outcome.counts)
    for relation, count in outcome.written.items():
        session.refresh_statistics(relation, count)
    if deltas:
        deltas.keep(outcome)
    return outcome


def _test(entry: Entry, tests: Tests) -> int:
    """Raises if they stop the load. Gives the number of rows that they reject."""
    run, examiner = entry.run, Examiner(entry.run, entry.session, *tests)
    if entry.script.also_writes.intersection(tests.rows.places):  # They are another table's.
        verdicts = examiner.examine({}).verdicts
        refuse_failed(tests.rows, verdicts, run.settings.quality_gate, are_own=False)
        return 0
    entry.examined = examiner.examine(entry.earlier_marks)
    run.verdicts[entry.script.target] = entry.examined.verdicts
    refuse_failed(tests.rows, entry.examined.verdicts, run.settings.quality_gate)
    return entry.examined.rejected_rows


def _log_verdicts(script: Script, verdicts: Iterable[Verdict]) -> None:
    for verdict in (own for own in verdicts if not own.passed):
        say = log.info if verdict.severity in ("info", "reject") else log.warning
        say("A test of %s '%s' fails. %s", script.kind, script.table, verdict)


def _log_outcome(script: Script, outcome: Outcome) -> None:
    counts = outcome.counts
    summary = ", ".join(f"{count:,} {name}" for name, count in outcome.shown.items())
    done = f"Tested feed '{script.table}'" if script.is_feed else f"Loaded {script.table}"
    log.info("%s: %s.", done, summary or "no rows changed")
    if counts[REJECTED] > counts[EXPECTED]:
        # No warning, since the run's verdict tells whether they are more than usual.
        said = f"rows rejected: {counts[REJECTED]:,}. `vaultflow rejects` shows them."
        log.info("%s: %s", script.table, said)
    for name, notice in script.notices.items():
        if counts[name]:
            log.warning("%s: %s", script.table, notice.replace("{count}", f"{counts[name]:,}"))


def run_statements(
    statements: Iterable[Statement],
    session: Session,
    dialect: Dialect,
    test: Callable[[Tests], int] | None = None,
) -> Outcome:
    counts, written, marks = outcome = Outcome(Counter(), Counter(), {})
    answers: dict[str, bool] = {}
    sizes: Counter[str | None] = Counter()

    def holds(condition: Condition) -> bool:
        if isinstance(condition, ScratchCondition):
            return bool(sizes[condition.scratch]) == condition.has_rows
        if condition not in answers:
            answers[condition] = bool(session.query(condition).values)
        return answers[condition]

    for statement in statements:
        if statement.when and not holds(statement.when):
            continue
        with shown_on_failure(session, statement.sql):
            if statement.define:
                counts.update(define(statement.define, session, dialect))
            elif statement.tests:
                assert test is not None
                sizes[Examine.REJECTED] = test(statement.tests)
            elif statement.is_note:
                marks.update(session.query(statement.sql).values)
            elif statement.problem:
                if (sample := session.query(statement.sql)).values:
                    shown = "".join(f"\n    {line}" for line in sample_lines(*sample))
                    raise VaultflowError(f"{statement.problem}:{shown}", statement.remedy)
            else:
                count = sizes[statement.command.scratch] = session.run(statement.command)
                if statement.counter:
                    counts[statement.counter] += count
                written.update(dict.fromkeys(statement.writes, count))
    return outcome


@contextmanager
def shown_on_failure(session: Session, sql: str) -> Iterator[None]:
    """All other SQL is logged only at debug level."""
    try:
        yield
    except VaultflowError:
        if not session.cancelled:
            log.info("It stopped at this SQL:\n%s", sql, extra={"is_sql": True})
        raise


@contextmanager
def naming(script: Script) -> Iterator[None]:
    """Make a stall, or an error, say which table it is about."""
    try:
        with working_on((script.table,)):
            yield
    except VaultflowError as failure:
        raise about(script, failure) from None


def about(script: Script, failure: VaultflowError) -> VaultflowError:
    problem = f"{script.kind} '{script.table}' was not loaded: {failure.problem}"
    return VaultflowError(problem, failure.remedy, failure.at or script.at).as_transient(
        failure.transient
    )


def refuse_many_rejects(limit: float | None, counts: Counter[str]) -> None:
    """A limit that the user sets counts every reject. The usual one looks for an accident."""
    rejected = counts[REJECTED]
    if limit is None:
        rejected -= counts[EXPECTED]
        if counts[SET_ASIDE] < FEW_ROWS:
            rejected -= counts[SET_ASIDE]
    share = USUAL_REJECTED_SHARE if limit is None else limit
    if rejected > share * counts[READ]:
        raise VaultflowError(
            f"it rejects {rejected:,} of {counts[READ]:,} rows, and max_reject_share allows "
            f"{share:.2%}",
            "Correct the feed. To load the rest and see the rejects, run with "
            "--settings max_reject_share=1.",
        )
