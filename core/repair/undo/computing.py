"""Loading a table again as of an earlier date, from inputs that are as they were then."""

from dataclasses import replace
from datetime import datetime

from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.tables import Model, ModelTable
from vaultflow.core.repair.in_turn import InTurn
from vaultflow.core.run.computable import Computations
from vaultflow.core.run.define import define
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.locks import drop_work_tables
from vaultflow.core.run.results import State, TableResult
from vaultflow.core.run.schedule import load_tables
from vaultflow.core.run.state import Run
from vaultflow.core.run.steps import generate
from vaultflow.core.sql.pipeline import Define

# Going back in time, and losing rows, is what is wanted here. Its rejects were accepted before.
_SETTINGS = {
    "undo_days": 0,
    "skip_unchanged_tables": False,
    "adopt_tables": "*",
    "max_reject_share": 1,
}


def compute_again(run: Run, model: Model, table: ModelTable, run_id: str, as_of: datetime) -> None:
    """The ledger files it under `run_id`."""
    own = replace(
        run,
        request=run.request.but(allow_deletes=True),
        settings=run.settings.model_copy(update=_SETTINGS),
        result=run.result.model_copy(update={"id": run_id, "load_date": as_of}),
        writes=True,
        stamps={},
    )
    views = Computations(own).views_behind(model, table)
    for owner, view in {owner.id_of(view): (owner, view) for owner, view in views}.values():
        _define_view(own, owner, view)
    inspector = TargetInspector(own, model, [table.but(tests=())])
    inspector.look()
    (script,) = generate(own, inspector)
    result = TableResult(name=script.table, kind=script.kind, pipeline=script.name)
    try:
        load_tables(own, [script], {script.target: result}, InTurn())
    finally:
        drop_work_tables(inspector.database, [part.work_table for part in script.partitions])
    if result.state is not State.COMPLETED:
        raise VaultflowError(str(result.note), "Mend that, and run the undo again to finish it.")


def _define_view(run: Run, model: Model, view: ModelTable) -> None:
    """The database may have it as a later load has defined it, which is undone by now."""
    inspector = TargetInspector(run, model, [view])
    inspector.look_at_tables()
    context, pipeline = inspector.context, compiler_for(model, view, inspector.context).pipeline()
    assert pipeline is not None
    step = next(own for own in pipeline.steps if isinstance(own, Define))
    with inspector.database.session() as session, session.loading(context.home_schema):
        define(step, session, context.dialect)
        session.lender.assert_may_commit()
