"""What a model compiles to, for comparing a Hop project with its conversion."""

import re
from datetime import datetime
from pathlib import Path

from vaultflow.core.model.settings import Settings
from vaultflow.core.model.tables import Layer, model_stem
from vaultflow.core.run import preview
from vaultflow.core.run.state import Request, started


def as_yaml(model):
    path = Path(model)
    return str(path.with_name(model_stem(path) + Layer.of(path).yaml_suffix))


def _sql(script):
    """Without the run's mark, and the comment that says where the table is declared."""
    text = re.sub(r"\A(--.*), declared at .*", r"\1", script.text())
    text = text.replace(script.load_id, "LOAD")
    return re.sub(r"vaultflow_work_[0-9a-f]{8}", "vaultflow_work_RUN", text)


def compiled(folder, model, **parameters):
    """The number of the check's errors, and if there is none, the DDL and each table's SQL."""
    moment = datetime(2030, 1, 1)
    request = Request(project=str(folder), model=str(model), load_date=moment, **parameters)
    with started(request, Settings(), {}, writes=False) as run:
        run.now = moment
        planned = preview.plan(run)
        if errors := [finding for finding in planned.findings if finding.is_error]:
            return {"errors": len(errors)}
        return {
            name: sql
            for plan in planned.models
            for name, sql in (
                ("ddl", plan.ddl),
                ("undescribed", sorted(plan.undescribed)),
                *((f"table {script.table}", _sql(script)) for script in plan.scripts),
            )
        }
