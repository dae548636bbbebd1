"""Running a `sql` test, in the warehouse or on another connection."""

import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from decimal import Decimal
from typing import Any, NamedTuple

from vaultflow.core.compile.quality.limits import number_in, truth_in
from vaultflow.core.engines.database import working_on
from vaultflow.core.engines.session import Session
from vaultflow.core.feeds.kinds import open_reader
from vaultflow.core.model.base import VaultflowError, plural
from vaultflow.core.model.data_tests import Assertion
from vaultflow.core.model.feeds import Feed, QuerySource
from vaultflow.core.model.types import Family
from vaultflow.core.run.samples import sample_lines
from vaultflow.core.run.state import Run
from vaultflow.core.sql.pipeline import SAMPLE_ROWS


class Fault(NamedTuple):
    # Empty if the test passes.
    found: str
    faulty_rows: int | None = None
    samples: Sequence[str] = ()


class _Answer(NamedTuple):
    names: Sequence[str]
    first_rows: Sequence[Sequence[Any]]
    rows: int


def assertion_fault(run: Run, session: Session, rule: Assertion, query: str | None) -> Fault:
    """`query` ends each of its rows with their number. Without one, the test runs elsewhere."""
    answer = _ask_here(session, query, rule.timeout) if query else _ask_elsewhere(run, rule)
    samples, rows = sample_lines(answer.names, answer.first_rows), answer.rows
    counted = plural(rows, "row")
    if rule.expect == "no_rows":
        return Fault(f"it finds {counted}" if rows else "", rows, samples)
    if rows != 1:
        return Fault(f"it gives {counted}, and not one", None, samples)
    wanted = "true" if rule.value is None else rule.value
    if _is(answer.first_rows[0][0], wanted, as_truth=rule.value is None):
        return Fault("")
    return Fault(f"it does not give {wanted}", None, samples)


def _is(value: object, text: str, *, as_truth: bool) -> bool:
    """MariaDB has numbers for booleans, so 1 and true count as the same."""
    if value is None:
        return False
    given, wanted = number_in(str(value)), number_in(text)
    if isinstance(value, int | float | Decimal) and given is not None and wanted is not None:
        return given == wanted
    if as_truth or isinstance(value, int):
        return (truth := truth_in(text)) is not None and truth_in(str(value)) == truth
    return str(value) == text


def _ask_here(session: Session, query: str, timeout: float | None) -> _Answer:
    with _within(timeout, session.cancel), session.lender.translated_errors():
        names, rows = session.query(query)
    return _Answer(names[:-1], [row[:-1] for row in rows], rows[0][-1] if rows else 0)


def _ask_elsewhere(run: Run, rule: Assertion) -> _Answer:
    """As a feed, since only those can read every kind of connection."""
    assert rule.connection is not None
    source, mark = QuerySource(connection=rule.connection, sql=rule.query), uuid.uuid4().hex
    first_rows, rows = list[Sequence[Any]](), 0

    def cancel() -> None:
        for database in run.connections.opened:
            for session in (own for own in database.busy_sessions if mark in own.tables):
                session.cancel()

    with _within(rule.timeout, cancel), working_on((mark,)):
        reader = open_reader(Feed(name="test", source=source), run.connections)
        columns = reader.describe(None)
        names = [column.name for column in columns]
        with closing(reader.read(names)) as chunks:
            for chunk in chunks:
                some = (
                    values[: SAMPLE_ROWS - len(first_rows)].to_pylist() for values in chunk.arrays
                )
                first_rows += zip(*some, strict=True)
                rows += len(chunk.arrays[0])
    # A decimal may arrive as text.
    if first_rows and columns[0].type.family is Family.DECIMAL and first_rows[0][0] is not None:
        first_rows[0] = (Decimal(first_rows[0][0]), *first_rows[0][1:])
    return _Answer(names, first_rows, rows)


@contextmanager
def _within(seconds: float | None, cancel: Callable[[], None]) -> Iterator[None]:
    """A query that is cancelled may fail, or just end. Either way its answer does not count."""
    if seconds is None:
        yield
        return
    is_late = threading.Event()

    def stop() -> None:
        is_late.set()
        cancel()

    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), stop)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        if is_late.is_set():
            problem = f"it took longer than its timeout of {seconds:g} s"
            raise VaultflowError(problem, "Make it quicker, or raise the timeout.") from None
