"""From a model's compilers to its Scripts, with all that the ledger adds to them."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import chain

from vaultflow.core.compile.changed_keys import tag
from vaultflow.core.compile.kinds import Compiler, compiler_for
from vaultflow.core.compile.own_tables import rejects_layout
from vaultflow.core.compile.quality.feeds import feed_pipeline
from vaultflow.core.compile.quality.readers import key_of, tested_feeds
from vaultflow.core.compile.quality.tables import after_a_side_write
from vaultflow.core.engines.stamps import stamp_of, stamps_of
from vaultflow.core.ledger.keys import recording_keys
from vaultflow.core.ledger.loads import ledger_name
from vaultflow.core.model.feeds import Feed
from vaultflow.core.model.tables import Layer
from vaultflow.core.run.computable import Computations, table_stamp
from vaultflow.core.run.definitions import Definitions
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.keeping import Keeper, replaces_rows
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.load_dates import moving_forward
from vaultflow.core.run.recipes import Basis, Recipes
from vaultflow.core.run.scans import is_large, scan_for, shared_rule, with_deltas
from vaultflow.core.run.script import DeltaPlan, Script, render
from vaultflow.core.sql.deltas import DeltaRule
from vaultflow.core.sql.pipeline import Define, Examine, Pipeline
from vaultflow.core.sql.tables import Layout


def recall(inspector: TargetInspector) -> None:
    """Give the compilers their marks, and tell them which tables are watched."""
    run, model, context = inspector.run, inspector.model, inspector.context
    ledger, marks = ledger_of(run, model), {}
    for table in inspector.tables:
        if last := ledger.newest(ledger_name(context.relation_for(model, table))):
            marks[table.name] = last.marks
    places = {place for table in inspector.tables for place in model.ids_of(table)}
    places |= {place for table in inspector.tables for place in model.reads(table)}
    near = (place for place in places if place.connection in context.target_names)
    with inspector.database.session() as session:
        watched = stamps_of(session).watched({context.relation(t.name, t.schema) for t in near})
    inspector.context = replace(context, marks=marks, watched=frozenset(watched))


class Scripts:
    def __init__(
        self, inspector: TargetInspector, compilers: Sequence[Compiler], *, keeps: bool
    ) -> None:
        """`keeps` is whether the loads keep what it takes to undo them."""
        self._keeps, self._computations = keeps, Computations(inspector.run)
        self.inspector, self.run, self.context = inspector, inspector.run, inspector.context
        self.ledger = ledger_of(self.run, inspector.model)
        self.definitions = Definitions(inspector)
        self.recipes = Recipes(self.run, inspector.model, self.context)
        self._compilers = compilers

    def all(self) -> list[Script]:
        """Those of the feeds' tests, and then the tables'."""
        loads = [(own, pipeline) for own in self._compilers if (pipeline := own.pipeline())]
        tests = []
        for feed, readers in tested_feeds([own for own, _ in loads]):
            reading = [pipeline for own, pipeline in loads if own in readers]
            tests.append(
                self._of_tests(
                    feed, feed_pipeline(feed, reading, key_of(feed, readers), self.context)
                )
            )
        return [*tests, *(self._of_table(own, pipeline) for own, pipeline in loads)]

    def _of_tests(self, feed: Feed, pipeline: Pipeline) -> Script:
        # A run may test a feed several times, as for each model that reads it.
        pipeline = replace(pipeline, load_id=uuid.uuid4().hex)
        script = self._keeping(pipeline, [rejects_layout(self.context.home_schema)], None)
        return replace(script, basis=self.recipes.feed_basis(pipeline, feed))

    def _of_table(self, compiler: Compiler, pipeline: Pipeline) -> Script:
        basis = self.recipes.basis(pipeline, compiler.as_of())
        basis = replace(basis, needs_stamps=self._is_followed(pipeline))
        script = self._rendered(compiler, pipeline)
        basis = self._following(basis, pipeline, script)
        deltas = self._delta_plan(compiler, pipeline) if basis.recipe else None
        if deltas and deltas.script:
            script = replace(script, copies=(*script.copies, *deltas.script.copies))
        return replace(script, basis=basis, deltas=deltas)

    def _is_followed(self, pipeline: Pipeline) -> bool:
        names = list(map(ledger_name, (pipeline.relation, *pipeline.shares_key_with)))
        ledgers = list(self.run.ledgers.values())
        return any(ledger.is_followed(name, self.run.now) for ledger in ledgers for name in names)

    def _rendered(self, compiler: Compiler, pipeline: Pipeline) -> Script:
        pipeline = replace(
            moving_forward(self.inspector, compiler, pipeline),
            definition=self.definitions.to_record(compiler),
            load_id=self._load_id(pipeline),
        )
        pipeline = replace(pipeline, steps=(*pipeline.steps, *self._tests_of_others(pipeline)))
        # Keys are of use only between two stamps. Where those cost a scan, somebody must ask.
        is_wanted = self._is_followed(pipeline) or pipeline.relation in self.context.watched
        if is_wanted and not compiler.target.is_empty and (key := compiler.change_key()):
            pipeline = recording_keys(pipeline, key, self.context)
        model, table = compiler.model, compiler.table
        computed_by = None if compiler.keeps_rows() else self._computations.of(model, table)
        last, as_of = self.ledger.newest(ledger_name(pipeline.relation)), None
        if last and computed_by and last.computed_by == computed_by and replaces_rows(pipeline):
            as_of = last.load_date if self._computations.is_current(last) else None
        return replace(
            self._keeping(pipeline, compiler.layouts(), as_of),
            computed_by=computed_by,
            declared_as=None if compiler.keeps_rows() else table_stamp(self.run, table),
        )

    def _load_id(self, pipeline: Pipeline) -> str:
        """A run loads a table again if the answer to its commit was lost. Each keeps its own rows.

        A table that an undo computes keeps none, and has the id of the load that it replaces.
        """
        own = stamp_of(self.run.id, pipeline.loader, pipeline.relation)
        last = self.ledger.newest(ledger_name(pipeline.relation), pipeline.loader)
        is_again = self._keeps and last and last.run_id == self.run.id
        return stamp_of(own, last.load_id) if last and is_again else own

    def _keeping(
        self, pipeline: Pipeline, layouts: Sequence[Layout], as_of: datetime | None
    ) -> Script:
        if not self._keeps:
            return render(pipeline, self.context)
        keeper = Keeper(pipeline, layouts, self.context, as_of)
        script = render(replace(pipeline, steps=tuple(keeper.steps())), self.context)
        return replace(
            script, kept=tuple(keeper.tables.values()), copies=tuple(keeper.copies.values())
        )

    def _tests_of_others(self, pipeline: Pipeline) -> Iterator[Examine]:
        model, gate = self.inspector.model, self.run.settings.quality_gate
        for table in model.tables if pipeline.also_writes else ():
            if table.data_tests and model.id_of(table) in pipeline.also_writes:
                own = compiler_for(model, table, self.context).examine()
                yield from after_a_side_write(own, gate)

    @cached_property
    def _rules(self) -> dict[str, Sequence[DeltaRule]]:
        return {own.table.name: own.delta_rules() for own in self._compilers if own.feeds()}

    def _delta_plan(self, compiler: Compiler, pipeline: Pipeline) -> DeltaPlan | None:
        """Digests hold only between stamps, so those must be free."""
        context, model = self.context, self.inspector.model
        rules = self._rules.get(compiler.table.name, ())
        if not rules or pipeline.relation not in context.watched or compiler.as_of():
            return None
        if pipeline.increments:
            return None
        last = self.ledger.newest(ledger_name(pipeline.relation), pipeline.loader)
        if last and not compiler.target.is_empty and not is_large(last.handled_rows):
            return None
        scans = []
        for number, rule in enumerate(rules, 1):
            shared = rule
            if model.layer is Layer.DATA_VAULT:
                shared = shared_rule(rule, list(chain(*self._rules.values())))
            scan = scan_for(shared, number, context, self.inspector.database)
            if not (scan and rule.looks_up <= context.watched):
                return None
            scans.append(scan)
        if not (recipe := self.recipes.without_sources):
            return None
        script = None
        if last and last.digests and not compiler.target.is_empty:
            compiler = compiler_for(model, compiler.table, with_deltas(compiler.context, scans))
            if of_deltas := compiler.pipeline():
                script = self._rendered(compiler, of_deltas)
        paired = tuple(zip(rules, scans, strict=True))
        return DeltaPlan(paired, recipe, compiler.only_gains_keys, script)

    def _following(self, basis: Basis, pipeline: Pipeline, script: Script) -> Basis:
        context, text = self.context, "".join(statement.sql for statement in script.statements)
        near = (read for read in sorted(pipeline.reads) if read.connection in context.target_names)
        inputs = (context.relation(read.name, read.schema) for read in near)
        if not (follows := tuple(relation for relation in inputs if tag(relation) in text)):
            # A first build follows nothing yet, and the next one asks for its shape.
            return replace(basis, shape=pipeline.shape and self.recipes.shape(pipeline))
        basis = replace(
            basis, follows=follows, shape=self.recipes.shape(pipeline), needs_stamps=True
        )
        # A SQL table holds only the last changes, so it is never left as it is.
        is_sql_table = any(isinstance(step, Define) for step in pipeline.steps)
        return replace(basis, recipe=None) if is_sql_table else basis
