"""A Pipeline rendered once, as the statements that are both staged and sent."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from vaultflow.core.compile.context import Context
from vaultflow.core.engines.dialect import Dialect
from vaultflow.core.sql.pipeline import (
    Change,
    Define,
    Guard,
    Header,
    Pipeline,
    Prepare,
    Step,
)
from vaultflow.core.sql.tables import Column, Relation
from vaultflow.core.sql.trees import FILLED, STAR, Query, select, stage

SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Statement:
    """`counter` takes its row count. With a `problem` it is a guard, and must return no row."""

    sql: str
    when: str | None = None
    counter: str | None = None
    writes: Relation | None = None
    problem: str | None = None
    remedy: str = ""
    define: Define | None = None
    # The scratch table that it fills, and the one that `when` asks for a row of.
    fills: str | None = None
    needs: str | None = None


@dataclass(frozen=True)
class PartitionScript:
    work_table: Relation
    columns: tuple[Column, ...]
    statements: tuple[Statement, ...]
    query: str
    through_file: bool


@dataclass(frozen=True, kw_only=True)
class Script(Header):
    statements: tuple[Statement, ...]
    partitions: tuple[PartitionScript, ...]
    tallies: Mapping[str, str]
    # The schema of its work tables, and the tables that its Changes name.
    schema: str | None
    changed: frozenset[Relation]

    def text(self) -> str:
        """For people to read. It is never read back."""
        parts = [_comment(f"{self.kind} {self.table}, declared at {self.at}")]
        parts += [_comment(f"{f.work_table} is filled from '{f.feed.name}'") for f in self.feeds]
        for partition in self.partitions:
            parts.append(_comment(f"{partition.work_table} is filled by a task of its own:"))
            parts += [*map(_statement_text, partition.statements), f"{partition.query};"]
        tallies = [f"{_comment(f'Rows {name}')}\n{sql};" for name, sql in self.tallies.items()]
        parts += ["BEGIN;", *map(_statement_text, self.statements), *tallies, "COMMIT;"]
        return "\n\n".join(parts) + "\n"


def _comment(text: str) -> str:
    return "-- " + " ".join(text.split())


def _statement_text(statement: Statement) -> str:
    lines = []
    if statement.when:
        lines.append(_comment(f"Only if this returns a row: {statement.when}"))
    if statement.problem:
        lines.append(_comment(f"Fails if it returns a row: {statement.problem}"))
    return "\n".join([*lines, f"{statement.sql};"])


def render(pipeline: Pipeline, context: Context) -> Script:
    changed = frozenset(step.table.relation for step in pipeline.steps if isinstance(step, Change))
    dialect = context.dialect.among(context.tables.values(), changed)
    partitions = tuple(
        PartitionScript(
            p.work_table,
            p.columns,
            _statements(p.steps, dialect),
            dialect.render(p.query),
            p.through_file,
        )
        for p in pipeline.partitions
    )
    return Script(
        **pipeline.header(),
        statements=_statements(pipeline.steps, dialect),
        partitions=partitions,
        tallies={name: dialect.render(query) for name, query in pipeline.tallies.items()},
        schema=context.home_schema,
        changed=changed,
    )


def _statements(steps: Iterable[Step], dialect: Dialect) -> tuple[Statement, ...]:
    statements = [Statement(sql) for sql in dialect.lookups_sql(False)]
    conditions: dict[int, str] = {}

    def condition(query: Query) -> str:
        if id(query) not in conditions:
            conditions[id(query)] = dialect.render(query)
        return conditions[id(query)]

    for step in steps:
        when = None if step.when is None else condition(step.when)
        own = _own_statements(step, dialect, when)
        if step.lookups:
            on, off = ([Statement(s, when) for s in dialect.lookups_sql(f)] for f in (True, False))
            own = [*on, *own, *off]
        needs = None if step.when is None else step.when.meta.get(FILLED)
        statements += (replace(statement, needs=needs) for statement in own)
    return tuple(statements)


def _own_statements(step: Step, dialect: Dialect, when: str | None) -> list[Statement]:
    match step:
        case Prepare() if step.parallel_with:
            before, plain, after = dialect.spread(step)
            return [
                *(Statement(sql, when) for sql in before),
                *_own_statements(plain, dialect, when),
                *(Statement(sql, when) for sql in after),
            ]
        case Prepare():
            first, *rest = dialect.prepare_sql(step)
            return [
                Statement(first, when, step.counter, fills=step.name),
                *(Statement(sql, when) for sql in rest),
            ]
        case Guard():
            # Behind a fence, or the limit would make the engine bet on finding a row early.
            sample = select(
                [STAR], stage("faults", dialect.fence(step.query), "faults"), limit=SAMPLE_ROWS
            )
            return [Statement(dialect.render(sample), when, None, None, step.problem, step.remedy)]
        case Change():
            *rest, last = dialect.change_sql(step)
            counted = Statement(last, when, step.counter, step.table.relation)
            return [*(Statement(sql, when) for sql in rest), counted]
        case Define():
            kind = "VIEW" if step.as_view else "TABLE"
            sql = f"CREATE OR REPLACE {kind} {dialect.relation_sql(step.relation)} AS\n{step.sql}"
            return [Statement(sql, when, define=step)]
