"""`check` and `plan`: what an update would find and do. Neither writes anything."""

from dataclasses import dataclass, field, replace

from vaultflow.core.model.base import Finding, VaultflowError
from vaultflow.core.model.tables import Model
from vaultflow.core.run.check import Checked, check_models
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.opening import bind_run_variables, open_models
from vaultflow.core.run.overwrites import check_overwrites
from vaultflow.core.run.script import Script
from vaultflow.core.run.state import Run
from vaultflow.core.run.steps import compile_scripts
from vaultflow.core.run.structure import compare


@dataclass
class ModelPlan:
    model: Model
    # All that a structure update would run, and whether `fail_if_ddl_needed` would mind.
    ddl: list[str] = field(default_factory=list)
    ddl_needed: bool = False
    scripts: list[Script] = field(default_factory=list)
    # The tables that cannot be planned yet, with the reason.
    undescribed: dict[str, str] = field(default_factory=dict)


@dataclass
class Plan:
    findings: list[Finding]
    models: list[ModelPlan]


def check(run: Run, *, live: bool = True) -> list[Finding]:
    """Without `live`, no database or feed is opened."""
    return _check(run, live=live).findings


def _check(run: Run, *, live: bool) -> Checked:
    try:
        findings = open_models(run)
    except VaultflowError as failure:
        return Checked([failure.finding])
    if any(finding.is_error for finding in findings):
        return Checked(findings)
    run.connections.expect({model.settings.target for model in run.models}, write=False)
    findings += check_overwrites(run, live=live)
    checked = check_models(run, live=live)
    return replace(checked, findings=findings + checked.findings)


def plan(run: Run) -> Plan:
    """Check, and plan the models unless that finds an error."""
    checked = _check(run, live=True)
    if any(finding.is_error for finding in checked.findings):
        return Plan(checked.findings, [])
    plans = []
    run.result.load_date = run.request.load_date
    bind_run_variables(run)
    for model in filter(run.selected, run.models):
        inspector = TargetInspector(run, model, layouts=checked.layouts, others=checked.inspectors)
        inspector.look()
        inspector.ask_probes()
        described = [table for table in inspector.tables if table.name not in inspector.undescribed]
        with inspector.database.session() as session:
            structure = compare(inspector.layouts(described), inspector.context, session)
        reasons = {name: run.mask(error.problem) for name, error in inspector.undescribed.items()}
        scripts = compile_scripts(inspector)
        plans.append(ModelPlan(model, structure.pending, bool(structure.needed), scripts, reasons))
    return Plan(checked.findings, plans)
