"""Auditing a warehouse against its models. It changes nothing."""

from dataclasses import replace

from vaultflow.core.actions import markdown
from vaultflow.core.actions.results import ActionResult
from vaultflow.core.actions.scope import Scope
from vaultflow.core.compile.audits import Audit
from vaultflow.core.compile.kinds import compiler_for
from vaultflow.core.lineage.graph import Lineage
from vaultflow.core.model.base import Value, VaultflowError
from vaultflow.core.model.tables import Layer, ModelTable
from vaultflow.core.run.check import check_models
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.locks import lock_schemas
from vaultflow.core.run.results import list_errors
from vaultflow.core.run.samples import sample_lines
from vaultflow.core.run.state import Run, log
from vaultflow.core.sql.pipeline import SAMPLE_ROWS
from vaultflow.core.sql.trees import count, extended, over, sub


class Fault(Value):
    table: str
    fault: str
    cases: int
    samples: list[str]
    remedy: str

    def __str__(self) -> str:
        samples = "".join(f"\n    {sample}" for sample in self.samples)
        return f"{self.table}: {self.fault} ({self.cases:,}){samples}\n  {self.remedy}"


class Verification(ActionResult):
    audited: list[str]
    # The tables that the warehouse does not have yet.
    absent: list[str]
    faults: list[Fault]

    @property
    def headline(self) -> str:
        absent = f". Not in the warehouse: {', '.join(self.absent)}" if self.absent else ""
        return f"Tables audited: {len(self.audited)}. Faults: {len(self.faults)}{absent}"

    @property
    def summary(self) -> str:
        return f"{self.headline}."

    def concluded(self) -> "Verification":
        """Any fault fails the audit."""
        if not self.faults:
            return self
        return self.but(failure="\n".join([self.summary, *map(str, self.faults)]))

    def markdown(self) -> str:
        faults = (markdown.code_block(str(fault)) for fault in self.faults)
        return "\n\n".join(["# Verification", markdown.escape(self.summary), *faults]) + "\n"


def verify(run: Run) -> Verification:
    """Audit the tables of a group against its models. It fails if it finds a fault."""
    run = Scope.opened(run).run
    if errors := [found for found in check_models(run, live=False).findings if found.is_error]:
        raise VaultflowError(list_errors(errors))
    run.connections.expect({model.settings.target for model in run.models}, write=False)
    lock_schemas(run, run.models)  # Or it might see an update half done.
    result = Verification(group=run.request.group, audited=[], absent=[], faults=[])
    lineage = Lineage(run.models)
    for model in run.models:
        tables = list(filter(model.is_stored, model.tables))
        inspector = TargetInspector(run, model, tables)
        inspector.look_at_tables()
        if model.layer is Layer.DATA_VAULT:
            for algorithm in model.digests:
                inspector.database.require_digest(algorithm, install=False)
        for table in tables:
            place = model.id_of(table)
            if (stored := inspector.context.stored(place.name, place.schema)) is None:
                result.absent.append(table.name)
                continue
            log.info("Auditing %s.", table.name)
            try:
                # A layout may depend on the source's columns, and the source may be out of reach.
                feeds = lineage.nodes[model.id_of(table)].described_feeds
                compiler = compiler_for(model, table, replace(inspector.context, feeds=feeds))
                layouts = compiler.layouts()
                audits = compiler.audits(layouts[0], stored) if layouts else ()
                outcomes = (_run_audit(audit, table, inspector) for audit in audits)
                result.faults.extend(filter(None, outcomes))
            except VaultflowError as failure:
                problem = f"{table} cannot be audited: {failure.problem}"
                raise VaultflowError(problem, failure.remedy, table.at) from None
            result.audited.append(table.name)
    return result.concluded()


def _run_audit(audit: Audit, table: ModelTable, inspector: TargetInspector) -> Fault | None:
    dialect = inspector.context.dialect.among(inspector.context.tables.values())
    counted = extended(sub(audit.query, "a"), "a", {"_vf_cases": over(count())}).limit(SAMPLE_ROWS)
    with inspector.database.session() as session, session.transaction():
        for statement in dialect.lookups_sql(False):
            session.execute(statement)
        names, rows = session.query(dialect.render(counted))
    if not rows:
        return None
    samples = sample_lines(names[:-1], [row[:-1] for row in rows])
    return Fault(
        table=table.name, fault=audit.fault, cases=rows[0][-1], samples=samples, remedy=audit.remedy
    )
