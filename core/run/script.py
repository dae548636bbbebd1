"""A Pipeline rendered once, as the statements that are both staged and sent."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple, TypeAlias

from vaultflow.core.compile.context import Context
from vaultflow.core.compile.quality.examination import Examination
from vaultflow.core.engines.dialect import Command, Dialect, Feature
from vaultflow.core.engines.digests import Scan
from vaultflow.core.ledger.kept import KeptTable
from vaultflow.core.run.recipes import Basis
from vaultflow.core.sql import trees as sql
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.layout import WIDTH
from vaultflow.core.sql.pipeline import (
    SAMPLE_ROWS,
    Change,
    Define,
    Examine,
    Guard,
    Header,
    Note,
    Pipeline,
    Prepare,
    Step,
)
from vaultflow.core.sql.tables import Column, Relation, Table
from vaultflow.core.sql.tested_rows import RowsUnderTest

_VIEW_NOTE = (
    "Decided at run time: nothing is run if the view is already so. If its columns cannot be "
    "replaced, it is dropped and made again, with what depends on it."
)
_TABLE_NOTE = (
    "Decided at run time: this is run if the table is missing. Otherwise the query fills a scratch "
    "table, whose rows replace the stored ones if they differ. New columns are added; after any "
    "other change of columns the table is made again, with what depends on it."
)
_FOLLOWING_NOTE = (
    "Decided at run time: what stands before a _vf_changed comment gives way to the keys that have "
    "changed since the last load, if the ledger has them all."
)
_DELTA_NOTE = (
    "Decided at run time: if the last load's row digests still hold, the rows of the keys that "
    "have changed are copied to {}, and the following runs in place of the above."
)
_TESTS_NOTE = "A test that fails then asks for its sample rows."
_LATE_TESTS_NOTE = "Decided at run time: the tests' queries follow from the columns of this one."


@dataclass(frozen=True)
class ScratchCondition:
    scratch: str
    has_rows: bool


# As text, a query that must return a row.
Condition: TypeAlias = ScratchCondition | str


class Tests(NamedTuple):
    """What an Examiner needs. It makes their queries, since a SQL table's wait for its columns."""

    rows: RowsUnderTest
    context: Context
    dialect: Dialect


@dataclass(frozen=True)
class Statement:
    """`counter` takes its row count. With a `problem` it is a guard, and must return no row."""

    command: Command
    # Comments. Only the first statement of a step has a title.
    title: str = ""
    note: str = ""
    when: Condition | None = None
    counter: str | None = None
    # The tables to which it writes as many rows as it counts.
    writes: tuple[Relation, ...] = ()
    problem: str | None = None
    remedy: str = ""
    define: Define | None = None
    # Its rows are marks for the ledger.
    is_note: bool = False
    tests: Tests | None = None

    @property
    def sql(self) -> str:
        return self.command.sql

    def reworded(self, reword: Callable[[str], str]) -> "Statement":
        define = self.define and replace(self.define, sql=reword(self.define.sql))
        return replace(self, command=self.command.reworded(reword), define=define)


@dataclass(frozen=True)
class PartitionScript:
    work_table: Relation
    columns: tuple[Column, ...]
    statements: tuple[Statement, ...]
    query: str
    through_file: bool


@dataclass(frozen=True)
class DeltaPlan:
    """How a table keeps digests of its feeds, and loads their deltas."""

    scans: tuple[tuple[DeltaRule, Scan], ...]
    # A hash of what shapes the load, apart from its feeds' rows.
    recipe: str
    # Whether its own table may have gained rows from other tables' loads.
    only_gains_keys: bool
    # The load of the deltas, if the last load has kept digests.
    script: "Script | None" = None


@dataclass(frozen=True, kw_only=True)
class Script(Header):
    statements: tuple[Statement, ...]
    partitions: tuple[PartitionScript, ...]
    tallies: Mapping[str, str]
    # The schema of its work tables, and the tables that its Changes name.
    schema: str
    changed: frozenset[Relation]
    dialect: Dialect
    basis: Basis = field(default_factory=Basis)
    deltas: DeltaPlan | None = None
    # For undo: how each table that it may write is kept, and where. None if it keeps nothing.
    kept: tuple[KeptTable, ...] | None = None
    copies: tuple[Table, ...] = ()
    computed_by: str | None = None
    declared_as: str | None = None

    def text(self) -> str:
        """For people to read. It is never read back."""
        heading = " ".join(f"{self.kind} {self.table}, declared at {self.at}".split())
        feeds = (
            f"{staged.work_table} is filled from '{staged.feed.name}'" for staged in self.feeds
        )
        lines = [f"-- {heading}", *_comment(*feeds, self.dialect.script_note)]
        if self.basis.follows:
            lines += _comment(_FOLLOWING_NOTE)
        for staged in (own for own in self.feeds if own.insert_sql):
            title = f"A task of its own fills {staged.work_table}, once for all tables"
            lines += ["", *_comment(title), f"{staged.insert_sql};"]
        for partition in self.partitions:
            target = self.dialect.relation_sql(partition.work_table)
            lines += ["", *_comment(f"A task of its own fills {partition.work_table}")]
            lines += [*_lines(partition.statements), f"INSERT INTO {target}\n{partition.query};"]
        lines += self._transaction()
        if self.deltas and self.deltas.script:
            tables = ", ".join(scan.delta for _, scan in self.deltas.scans)
            lines += ["", *_comment(_DELTA_NOTE.format(tables)), *self.deltas.script._transaction()]
        return "\n".join(lines) + "\n"

    def _transaction(self) -> list[str]:
        ifs = {name: f", if any are {other}" for name, other in self.tallied_if.items()}
        closing = {f"Count the rows {n}{ifs.get(n, '')}": sql for n, sql in self.tallies.items()}
        closing |= self.dialect.deferred_sql(statement.command for statement in self.statements)
        last = [Statement(Command(text), title) for title, text in closing.items()]
        body = list(_lines([*self.statements, *last]))
        return body if Feature.TRANSACTIONS in self.dialect.lacks else ["BEGIN;", *body, "COMMIT;"]


def _comment(*texts: str) -> list[str]:
    wrap = partial(textwrap.wrap, width=WIDTH - 3, break_long_words=False, break_on_hyphens=False)
    return [f"-- {line}" for text in texts for line in wrap(" ".join(text.split()))]


def _lines(statements: Iterable[Statement]) -> Iterator[str]:
    """A condition is said once for a run of steps, and its query is shown where it is sent."""
    tests: list[str] = []
    for when, group in groupby(statements, lambda statement: statement.when):
        if isinstance(when, str) and when not in tests:
            tests.append(when)
            yield f"\n-- Test {len(tests)}: ask whether later steps are needed\n{when};"
        run = list(group)
        steps = [statement for statement in run if statement.title]
        for statement in run:
            title = statement.title
            if when and statement is steps[0]:
                more = f"this and the next {len(steps) - 1} " if len(steps) > 1 else ""
                title = f"{title} ({more}only if {_in_words(when, tests)})"
            if title:
                yield from ["", *_comment(title, statement.note)]
            yield f"{statement.sql};"


def _in_words(when: Condition, tests: list[str]) -> str:
    if isinstance(when, str):
        return f"test {tests.index(when) + 1} returned a row"
    return f"{when.scratch} {'has rows' if when.has_rows else 'is empty'}"


def render(pipeline: Pipeline, context: Context) -> Script:
    changed = frozenset(step.table.relation for step in pipeline.steps if isinstance(step, Change))
    dialect = context.dialect.among(context.tables.values(), changed)
    partitions = tuple(
        PartitionScript(
            p.work_table,
            p.columns,
            _statements(p.steps, dialect, context),
            dialect.render(p.query),
            p.through_file,
        )
        for p in pipeline.partitions
    )
    return Script(
        **pipeline.header(),
        statements=_statements(pipeline.steps, dialect, context),
        partitions=partitions,
        tallies={name: dialect.render(query) for name, query in pipeline.tallies.items()},
        schema=context.home_schema,
        changed=changed,
        dialect=context.dialect,
    )


def _plain(texts: Iterable[str]) -> list[Statement]:
    return [Statement(Command(text)) for text in texts]


def _statements(steps: Iterable[Step], dialect: Dialect, context: Context) -> tuple[Statement, ...]:
    statements = _plain(dialect.lookups_sql(False))
    conditions: dict[int, Condition] = {}
    for number, step in enumerate(steps, 1):
        if step.when is not None and id(step.when) not in conditions:
            conditions[id(step.when)] = _condition(step.when, dialect)
        if isinstance(step, Examine):
            own = [_testing(Tests(step.rows, context, dialect))]
        else:
            own = _own_statements(step, number, dialect)
        if step.lookups:
            own = [*_plain(dialect.lookups_sql(True)), *own, *_plain(dialect.lookups_sql(False))]
        title = step.title + ("; a row here fails the load" if isinstance(step, Guard) else "")
        own[0] = replace(own[0], title=title)
        statements += (replace(each, when=conditions.get(id(step.when))) for each in own)
    return tuple(statements)


def _condition(when: sql.Query, dialect: Dialect) -> Condition:
    if isinstance(when, sql.ScratchTest):
        return ScratchCondition(when.name, when.args["has_rows"])
    return dialect.render(when)


def _testing(tests: Tests) -> Statement:
    rows, context, dialect = tests
    if rows.columns is None:
        return Statement(Command(dialect.render(rows.query)), note=_LATE_TESTS_NOTE, tests=tests)
    examination = Examination(rows, context)
    own = (measure.samples for measure in examination.measures if measure.test.sql)
    text = ";\n".join(map(dialect.render, [examination.scan, *filter(None, own)]))
    return Statement(Command(text), note=_TESTS_NOTE, tests=tests)


def _own_statements(
    step: Prepare | Guard | Change | Define | Note, number: int, dialect: Dialect
) -> list[Statement]:
    match step:
        case Prepare() if step.parallel_with:
            before, plain, after = dialect.spread(step)
            return [*_plain(before), *_own_statements(plain, number, dialect), *_plain(after)]
        case Prepare():
            first, *rest = dialect.commands(step)
            return [Statement(first, counter=step.counter), *map(Statement, rest)]
        case Guard():
            # Behind a fence, or the limit would make the engine bet on finding a row early.
            faults = sql.stage("faults", dialect.fence(step.query), "faults")
            sample = dialect.render(sql.select([sql.STAR], faults, limit=SAMPLE_ROWS))
            return [Statement(Command(sample), problem=step.problem, remedy=step.remedy)]
        case Change():
            *rest, last = dialect.commands(step, number)
            tables = (step.table, *(record.table for record in step.records))
            writing = partial(Statement, writes=tuple(own.relation for own in tables))
            return [*map(writing, rest), writing(last, counter=step.counted_as)]
        case Note():
            return [Statement(Command(dialect.render(step.query)), is_note=True)]
        case Define():
            create = "CREATE OR REPLACE VIEW" if step.as_view else "CREATE TABLE"
            text = f"{create} {dialect.relation_sql(step.relation)} AS\n{step.sql}"
            note = _VIEW_NOTE if step.as_view else _TABLE_NOTE
            return [Statement(Command(text), note=note, define=step)]
