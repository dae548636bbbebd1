"""The schema gate: what has changed in a group's sources, and what that will hurt."""

from collections.abc import Iterator, Sequence
from typing import Literal

from vaultflow.core.actions.results import ActionResult, Sections, brief
from vaultflow.core.actions.scope import Scope
from vaultflow.core.catalog.comparisons import Comparison, between, with_live
from vaultflow.core.catalog.discovery import UNAVAILABLE
from vaultflow.core.catalog.drift import GateFinding, drift
from vaultflow.core.catalog.harvest import harvested
from vaultflow.core.catalog.harvest_store import RUN_ID, RUNS, HarvestStore
from vaultflow.core.catalog.shapes import Difference, Level
from vaultflow.core.catalog.subjects import Subject, subjects
from vaultflow.core.catalog.versions import VersionStore
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.settings import FailureSeverity
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.state import Run
from vaultflow.core.run.structure import compare

Mode = Literal["LIVE_SOURCE", "WORKING_VS_VERSION", "VERSION_VS_VERSION", "HARVEST_RUN"]
Status = Literal["PASS", "WARNING", "CRITICAL_BLOCKED"]

_FAILING: dict[FailureSeverity, tuple[Level, ...]] = {
    "FAIL_ON_BLOCKING": ("BLOCKING",),
    "FAIL_ON_WARNINGS": ("BLOCKING", "WARNING"),
    "WARN_ONLY": (),
}
_TITLES: dict[Level, str] = {"BLOCKING": "Blocking", "WARNING": "Warnings", "INFO": "Information"}
_STATUSES: dict[Level, Status] = {
    "BLOCKING": "CRITICAL_BLOCKED",
    "WARNING": "WARNING",
    "INFO": "PASS",
}
# By mode: how many versions it may be given, and that in words.
_VERSIONS_COMPARED: dict[Mode, tuple[set[int], str]] = {
    "LIVE_SOURCE": ({0, 1}, "at most one version"),
    "WORKING_VS_VERSION": ({1}, "one version"),
    "VERSION_VS_VERSION": ({2}, "a baseline and a target version"),
    "HARVEST_RUN": ({0}, "no version"),
}
_HARVEST_VARIABLE = "DV_SCHEMA_HARVEST_RUN_ID"
_LINES_IN_MESSAGE = 50


class GateResult(ActionResult):
    mode: Mode
    status: Status
    # The two sides, in words.
    compared: str
    sources: int
    acknowledged: int
    findings: tuple[GateFinding, ...]

    @property
    def headline(self) -> str:
        counts = f"sources {self.sources}, findings {len(self.findings)}"
        counts += f", acknowledged {self.acknowledged}" if self.acknowledged else ""
        return f"Schema gate of {self.group}, {self.compared}: {self.status} ({counts})"

    def sections(self) -> Sections:
        return {
            title: [
                {
                    "finding": found.kind,
                    "where": found.place,
                    "what": found.message,
                    "affects": brief(found.impact, 100),
                    "issue id": found.issue_id,
                }
                for found in self.findings
                if found.severity == level
            ]
            for level, title in _TITLES.items()
        }


def validate(
    run: Run,
    compare_mode: Mode = "LIVE_SOURCE",
    baseline_catalog_version: str | None = None,
    target_catalog_version: str | None = None,
    harvest_run_id: str | None = None,
    history_database: str | None = None,
    history_schema: str | None = None,
    failure_severity: FailureSeverity = "FAIL_ON_BLOCKING",
    check_target_databases: bool = False,
    expect_automatic_target_table_creation: bool = False,
) -> GateResult:
    """The schema gate: fail if the group's sources have changed in a way that hurts a load.

    Args:
        compare_mode: What to compare.
        baseline_catalog_version: The tag of the expected side.
        target_catalog_version: The tag of the actual side, for VERSION_VS_VERSION.
        harvest_run_id: For HARVEST_RUN. Default: the group's latest.
        history_database: The connection that keeps harvests. Default: OPS, or else files.
        history_schema: Its schema.
        failure_severity: Which findings fail the run.
        check_target_databases: Also warn of the tables that need DDL.
        expect_automatic_target_table_creation: A missing table is then no finding.
    """
    scope = Scope.opened(run)
    if check_target_databases:
        run.connections.expect({model.settings.target for model in scope.models}, write=False)
    tags = version_tags(
        compare_mode, baseline_catalog_version, target_catalog_version, harvest_run_id
    )
    sources, versions = subjects(scope), [VersionStore(scope).snapshot(tag) for tag in tags]
    if compare_mode == "HARVEST_RUN":
        store = HarvestStore(run, scope.name, history_database, history_schema)
        words, compared = _compare_harvest(store, sources, harvest_run_id)
    elif compare_mode == "LIVE_SOURCE":
        words = f"live sources against {versions[0].tag if versions else 'the catalog'}"
        compared = with_live(scope, sources, *versions)
    else:
        words = f"{versions[1].tag if versions[1:] else 'the catalog'} against {versions[0].tag}"
        compared = between(sources, *versions)
    findings, hidden = [], 0
    for comparison in compared:
        acknowledged = comparison.subject.acknowledged()
        own = list(_source_findings(scope, comparison))
        findings += [found for found in own if found.issue_id not in acknowledged]
        hidden += sum(found.issue_id in acknowledged for found in own)
    if run.project.home.names("data-catalog"):
        for model in filter(scope.run.selected, scope.models):
            findings += drift(scope, model)
    if check_target_databases:
        findings += _target_findings(scope, expect_automatic_target_table_creation)
    findings.sort(key=lambda found: list(_TITLES).index(found.severity))
    failing = [str(found) for found in findings if found.severity in _FAILING[failure_severity]]
    if more := len(failing[_LINES_IN_MESSAGE:]):
        failing[_LINES_IN_MESSAGE:] = [f"... and {more} more"]
    failure = "\n  ".join([f"the schema gate stops {scope.name}:", *failing])
    return GateResult(
        group=scope.name,
        mode=compare_mode,
        status=_STATUSES[findings[0].severity] if findings else "PASS",
        compared=words,
        sources=len(sources),
        acknowledged=hidden,
        findings=tuple(findings),
        warnings=tuple(line for version in versions for line in version.warnings()),
        failure=failure if failing else None,
    )


def version_tags(
    mode: Mode, baseline: str | None, target: str | None, harvest_run_id: str | None
) -> list[str]:
    """The versions to compare. Raises if the mode would pass over something that was named."""
    tags = [tag for tag in (baseline, target) if tag]
    counts, wanted = _VERSIONS_COMPARED[mode]
    if len(tags) not in counts:
        problem = f"{mode} compares {wanted}, but got {len(tags)}"
        raise VaultflowError(problem, "Change the mode, or the versions.")
    if harvest_run_id and mode != "HARVEST_RUN":
        raise VaultflowError(f"{mode} reads no harvest", "Use the mode HARVEST_RUN.")
    return tags


def _compare_harvest(
    store: HarvestStore, sources: Sequence[Subject], run_id: str | None
) -> tuple[str, list[Comparison]]:
    variables = store.run.project.variables
    variables = variables.with_values({_HARVEST_VARIABLE: "", **variables.values})
    rows = store.load(variables.expand(run_id or f"${{{_HARVEST_VARIABLE}}}"))
    head = rows[RUNS][0]
    words = f"harvest {head[RUN_ID]} of {str(head['started_at'])[:16].replace('T', ' ')}"
    return words, harvested(rows, sources)


def _source_findings(scope: Scope, comparison: Comparison) -> Iterator[GateFinding]:
    subject = comparison.subject

    def finding(found: Difference, message: str) -> GateFinding:
        spot = subject.spot(found.field if found.is_of_a_field else None)
        return GateFinding(
            severity=found.level,
            kind=found.kind,
            subject=subject.name,
            field=found.field,
            message=message,
            issue_id=found.issue_id,
            impact=tuple(scope.lineage.impact(spot)),
        )

    if fault := comparison.fault:
        # A feed that reads what the group builds is not there before the first load.
        reads = source_reads(subject.feed.source) if subject.feed else set()
        awaited = fault.kind == UNAVAILABLE and reads & {node.id for node in scope.lineage.built}
        yield finding(Difference(fault.kind, "INFO" if awaited else "BLOCKING"), fault.message)
    for found in comparison.differences():
        yield finding(found, found.message)


def _target_findings(scope: Scope, expect_creation: bool) -> Iterator[GateFinding]:
    def finding(name: str, message: str) -> GateFinding:
        text = scope.run.mask(" ".join(message.split()))
        return GateFinding(
            severity="WARNING", kind="TARGET_DDL_REQUIRED", subject=name, message=text
        )

    for model in filter(scope.run.selected, scope.models):
        try:
            inspector = TargetInspector(scope.run, model)
            inspector.look()
            with inspector.database.session() as session:
                for table, layout in inspector.layouts():
                    if layout.on_demand:
                        continue
                    if not inspector.context.stored(layout.name, layout.schema):
                        if not expect_creation:
                            yield finding(table.name, f"{layout.name} does not exist")
                    elif failure := inspector.undescribed.get(table.name):
                        yield finding(table.name, f"cannot be checked: {failure.problem}")
                    else:
                        structure = compare([(table, layout)], inspector.context, session)
                        errors = [own.problem for own in structure.findings if own.is_error]
                        yield from (finding(table.name, line) for line in errors + structure.needed)
        except VaultflowError as failure:
            yield finding(model.path.name, f"cannot be checked: {failure.problem}")
