"""Evaluating queries that read no table, without any of a project's databases."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from vaultflow.core.engines.dialect import FAILURE_MARK
from vaultflow.core.engines.duck.dialect import WORK_DATABASE, DuckDialect, macro_definitions
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.sql.trees import Query

DIALECT = DuckDialect()

Evaluate = Callable[[Query], tuple[Any, ...]]


@contextmanager
def in_memory() -> Iterator[Evaluate]:
    """Lend a function that gives a query's one row. The engine starts on its first call."""
    with ExitStack() as stack:

        @cache
        def connection() -> Any:
            import duckdb

            opened = stack.enter_context(duckdb.connect())
            opened.execute(f"ATTACH ':memory:' AS {WORK_DATABASE}")
            opened.execute(";".join(macro_definitions()))
            return opened

        def evaluate(query: Query) -> tuple[Any, ...]:
            import duckdb

            try:
                return tuple(connection().execute(DIALECT.render(query)).fetchone())
            except duckdb.Error as failure:
                said = str(failure).split(FAILURE_MARK)[:2][-1].splitlines()[0]
                raise VaultflowError(said, "Correct the test's values.") from None

        yield evaluate
