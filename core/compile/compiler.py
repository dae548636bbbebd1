"""The interface of a table kind. A run calls its methods in the order in which they stand."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

from vaultflow.core.compile.audits import Audit, Wording, layout_audits
from vaultflow.core.compile.context import Context, FeedUse
from vaultflow.core.compile.definitions import Disagreement
from vaultflow.core.compile.own_tables import rejects_layout
from vaultflow.core.compile.quality.tables import stored_rows
from vaultflow.core.engines.duck.memory import Evaluate
from vaultflow.core.model.base import Finding
from vaultflow.core.model.feeds import Feed, Source
from vaultflow.core.model.graph import tables_read_by
from vaultflow.core.model.tables import Model, ModelTable, Writes, model_stem
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.pipeline import TARGET, Examine, Pipeline, Step
from vaultflow.core.sql.tables import ChangeKey, KeyReference, Layout, Table
from vaultflow.core.sql.trees import Expr, Query

M = TypeVar("M", bound=Model)
T = TypeVar("T", bound=ModelTable)

# A feed with declared fields, a query or table without any, a reason why there is no source, or
# None for a feed whose record is missing.
TableInput: TypeAlias = Feed | Source | Finding | None


def as_input(feed: Feed) -> TableInput:
    return feed if feed.fields else feed.source


def loader_name(model: Model, table: ModelTable) -> str:
    """How the ledger names a model's table, wherever its file lies and whatever its format."""
    return f"{model_stem(model.path)}.{model.layer}/{table.name}"


class TableCompiler(Generic[M, T]):
    """Made anew, with what has been found so far, for each phase of a run.

    `check_model`, `inputs` and `layouts` must also work with `Context.offline`.
    """

    wording: ClassVar[Wording] = Wording()
    # Whether its load may set rows aside, in the table of rejects.
    keeps_rejects: ClassVar[bool] = False
    # Whether it only gains keys, so that one source's load cannot outdate another's.
    only_gains_keys: ClassVar[bool] = False

    def __init__(self, model: M, table: T, context: Context) -> None:
        self.model, self.table, self.context = model, table, context
        self.dialect = context.dialect

    def check_model(self) -> Iterator[Finding]:
        """The checks that need no database. One that leaves the rest pointless raises."""
        return iter(())

    def run_tests(self, evaluate: Evaluate) -> Iterator[Finding]:
        """The tests that a model stores with the table, once the model has passed its checks."""
        return iter(())

    def inputs(self) -> Mapping[str, TableInput]:
        """What the names in its columns' origins stand for.

        A table without a layout has the columns of its inputs.
        """
        return {}

    def feeds(self) -> Sequence[FeedUse]:
        """The rows that it reads from files, other connections or users' SQL.

        Asked before the probes, to describe the feeds, and again after them, to read the feeds.
        """
        return ()

    def check(self) -> Iterator[Finding]:
        """The checks that need the target's tables or the described feeds."""
        return iter(())

    def missing_columns(self) -> list[Finding]:
        """Those findings of `check` that new columns in the tables that it reads may settle."""
        return []

    def layout(self) -> Layout:
        raise NotImplementedError

    def layouts(self) -> Sequence[Layout]:
        """The tables that DDL keeps in shape for it, its own first."""
        rejects = [rejects_layout(self.context.home_schema)] if self.keeps_rejects else []
        return [self.layout(), *rejects]

    def definition(self) -> Mapping[str, str]:
        """What the meaning of its stored rows depends on, for the ledger to hold it to."""
        return {}

    def keeps_rows(self) -> bool:
        """Whether stored rows outlast a load. If none do, its definition may change."""
        return self.table.writes is not Writes.REPLACE

    def disagreements(self, stored: Table) -> Iterator[Disagreement]:
        """What the rows of a filled table are asked, where the ledger lacks its definition."""
        return iter(())

    def generated_keys(self) -> Sequence[KeyReference]:
        """Its columns whose numbers mean something only with the very rows that another has."""
        return ()

    def defining_query(self) -> str | None:
        """Of a table without a layout, which takes the place of whatever has its name."""
        return None

    def is_undated(self) -> bool:
        """Whether only the load date says how recent a delivery is."""
        return False

    def stamp_column(self) -> str | None:
        """The column in which a row has the date of the load that wrote it."""
        return None

    def change_key(self) -> ChangeKey | None:
        """What its changed rows are known by. Without one, any change is one of the whole table."""
        return None

    def probes(self) -> Mapping[str, Query]:
        """Small queries, run after DDL, whose rows `answer` then gives."""
        return {}

    def pipeline(self) -> Pipeline | None:
        """None if this run has nothing to load into the table."""
        raise NotImplementedError

    def delta_rules(self) -> Sequence[DeltaRule]:
        """One for each of its feeds, if its load can do with their changed rows."""
        return ()

    def as_of(self) -> date | None:
        """The time as of which it loads, if the same inputs give other rows at another time."""
        return None

    def is_real(self, alias: str) -> Expr | None:
        """Whether a stored row is none of those that its load makes up, which no test looks at."""
        return None

    def key_in(self, feed: Feed) -> Sequence[str]:
        """The feed's fields that hold its business key, by which a faulty row is shown."""
        return ()

    def examine(self) -> Examine:
        """The step that runs its tests on the stored rows."""
        return stored_rows(
            self.model, self.table, self.layout(), self.is_real(TARGET), self.context
        )

    def with_tests(self, steps: Sequence[Step]) -> Sequence[Step]:
        return [*steps, self.examine()]

    def audits(self, layout: Layout, stored: Table) -> Iterator[Audit]:
        """What `verify` looks for. A kind may add to what its layout implies."""
        return layout_audits(self.context, layout, stored, self.wording)

    @cached_property
    def target(self) -> Table:
        """Its own table, as it is stored."""
        return self.context.table(self.layout())

    def compiler_of(self, model: Model, table: ModelTable) -> "TableCompiler[Any, Any]":
        """That of another table, such as its parent."""
        from vaultflow.core.compile.kinds import compiler_for  # The registry imports this module.

        return compiler_for(model, table, self.context)

    def answer(self, probe: str) -> list[tuple[Any, ...]]:
        """No rows if the probe has not run, as when a plan meets a table that does not exist."""
        return self.context.answers.get((self.table.name, probe), [])

    @property
    def marks(self) -> Mapping[str, str]:
        return self.context.marks.get(self.table.name, {})

    def assemble(self, prefix: str, steps: Iterable[Step], **more: Any) -> Pipeline:
        """Wrap steps in a Pipeline that knows its place in the graph and its staged feeds."""
        names = tuple(use.feed.name for use in self.feeds())
        found = [self.context.feeds[name] for name in names]
        staged = {feed.staged.work_table: feed.staged for feed in found if feed.staged}
        if tests := self.table.data_tests:
            steps = self.with_tests(list(steps))
        return Pipeline(
            name=f"{prefix}-{self.table.table_name}",
            table=self.table.name,
            kind=self.table.kind,
            at=self.table.at,
            target=self.model.id_of(self.table),
            relation=self.context.relation_for(self.model, self.table),
            loader=loader_name(self.model, self.table),
            definition=self.definition(),
            reads=frozenset({*self.model.reads(self.table), *tables_read_by(tests)}),
            steps=tuple(steps),
            feed_names=names,
            part_names=tuple(part.name for use in self.feeds() for part in use.feed.tested_parts),
            feeds=tuple(staged.values()),
            **more,
        )
