"""From a model's compilers to its Scripts, with all that the ledger adds to them."""

from dataclasses import replace

from vaultflow.core.compile.changed_keys import tag
from vaultflow.core.compile.kinds import Compiler
from vaultflow.core.engines.stamps import stamp_of, stamps_of
from vaultflow.core.ledger.keys import recording_keys
from vaultflow.core.ledger.loads import ledger_name
from vaultflow.core.run.definitions import Definitions
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.ledgers import ledger_of
from vaultflow.core.run.load_dates import moving_forward
from vaultflow.core.run.recipes import Basis, Recipes
from vaultflow.core.run.script import Script, render
from vaultflow.core.sql.pipeline import Define, Pipeline


def recall(inspector: TargetInspector) -> None:
    """Give the compilers their marks, and tell them which tables are watched."""
    run, model, context = inspector.run, inspector.model, inspector.context
    ledger, marks = ledger_of(run, model), {}
    for table in inspector.tables:
        if last := ledger.newest(ledger_name(context.relation_for(model, table))):
            marks[table.name] = last.marks
    places = {*map(model.id_of, inspector.tables)}
    places |= {place for table in inspector.tables for place in model.reads(table)}
    near = (place for place in places if place.connection in context.target_names)
    with inspector.database.session() as session:
        watched = stamps_of(session).watched({context.relation(t.name, t.schema) for t in near})
    inspector.context = replace(context, marks=marks, watched=frozenset(watched))


class Scripts:
    def __init__(self, inspector: TargetInspector) -> None:
        self.inspector, self.run, self.context = inspector, inspector.run, inspector.context
        self.ledger = ledger_of(self.run, inspector.model)
        self.definitions = Definitions(inspector)
        self.recipes = Recipes(self.run, inspector.model, self.context)

    def of(self, compiler: Compiler, pipeline: Pipeline) -> Script:
        basis = self.recipes.basis(pipeline, compiler.as_of())
        pipeline = replace(
            moving_forward(self.inspector, compiler, pipeline),
            definition=self.definitions.to_record(compiler),
            load_id=stamp_of(self.run.id, pipeline.loader, pipeline.relation),
        )
        own, key = pipeline.relation, compiler.change_key()
        name, ledgers = ledger_name(own), list(self.run.ledgers.values())
        is_followed = any(ledger.is_followed(name, self.run.now) for ledger in ledgers)
        # Keys are of use only between two stamps. Where those cost a scan, somebody must ask.
        if key and not compiler.target.is_empty and (is_followed or own in self.context.watched):
            pipeline = recording_keys(pipeline, key, self.context)
        script = render(pipeline, self.context)
        return replace(
            script,
            basis=self._following(replace(basis, needs_stamps=is_followed), pipeline, script),
        )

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
