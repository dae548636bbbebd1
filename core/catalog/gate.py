"""The schema gate: what has changed in a group's sources, and what that will hurt."""

from collections.abc import Iterator, Sequence
from typing import Literal

from vaultflow.core.actions.results import ActionResult, Sections, brief
from vaultflow.core.actions.scope import Scope
from vaultflow.core.catalog.comparisons import Comparison, between, is_detailed, with_live
from vaultflow.core.catalog.discovery import UNAVAILABLE
from vaultflow.core.catalog.harvest import harvested
from vaultflow.core.catalog.harvest_store import RUN_ID, RUNS, HarvestStore
from vaultflow.core.catalog.lineage_records import drift
from vaultflow.core.catalog.shapes import Difference, Level
from vaultflow.core.catalog.subjects import Subject, subjects
from vaultflow.core.catalog.versions import Snapshot, Versions
from vaultflow.core.lineage.graph import Spot
from vaultflow.core.model.base import Value, VaultflowError
from vaultflow.core.model.graph import source_reads
from vaultflow.core.model.settings import FailureSeverity
from vaultflow.core.run.inspector import TargetInspector
from vaultflow.core.run.state import Run
from vaultflow.core.run.structure import compare

Mode = Literal["LIVE_SOURCE", "WORKING_VS_VERSION", "VERSION_VS_VERSION", "HARVEST_RUN"]

_FAILING: dict[FailureSeverity, tuple[Level, ...]] = {
    "FAIL_ON_BLOCKING": ("BLOCKING",),
    "FAIL_ON_WARNINGS": ("BLOCKING", "WARNING"),
    "WARN_ONLY": (),
}
_TITLES: dict[Level, str] = {"BLOCKING": "Blocking", "WARNING": "Warnings", "INFO": "Information"}
_HARVEST_VARIABLE = "DV_SCHEMA_HARVEST_RUN_ID"
_LINES_IN_MESSAGE = 50


class GateOptions(Value):
    mode: Mode = "LIVE_SOURCE"
    baseline: str | None = None
    target: str | None = None
    harvest_run_id: str | None = None
    history_database: str | None = None
    history_schema: str | None = None
    failure_severity: FailureSeverity = "FAIL_ON_BLOCKING"
    check_targets: bool = False
    expect_table_creation: bool = False

    def tags(self) -> list[str]:
        """Raises if the mode would pass over something that was named."""
        mode, tags = self.mode, [tag for tag in (self.baseline, self.target) if tag]
        allowed = {"LIVE_SOURCE": (0, 1), "WORKING_VS_VERSION": (1,), "VERSION_VS_VERSION": (2,)}
        if len(tags) not in (counts := allowed.get(mode, (0,))):
            wanted = ("no version", "one version", "a baseline and a target version")[counts[-1]]
            problem = f"{mode} compares {'at most ' * len(counts[1:])}{wanted}, but got {len(tags)}"
            raise VaultflowError(problem, "Change the mode, or the versions.")
        if self.harvest_run_id and mode != "HARVEST_RUN":
            raise VaultflowError(f"{mode} reads no harvest", "Use the mode HARVEST_RUN.")
        return tags


class GateFinding(Value):
    severity: Level
    kind: str
    # A feed, or a model's table.
    subject: str
    field: str = ""
    message: str
    # What an acknowledgement in the feed's record names. A table's finding has none.
    issue_id: str = ""
    impact: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        return f"{self.subject}.{self.field}" if self.field else self.subject

    def __str__(self) -> str:
        affected = f"; affects {brief(self.impact)}" if self.impact else ""
        return f"{self.kind} {self.place}: {self.message}{affected}"


class GateResult(ActionResult):
    mode: Mode
    status: Literal["PASS", "WARNING", "CRITICAL_BLOCKED"]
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


def validate(run: Run, options: GateOptions) -> GateResult:
    scope = Scope.opened(run)
    if options.check_targets:
        run.connections.expect({model.settings.target for model in scope.models}, write=False)
    sources = subjects(scope)
    words, versions, compared = _compare(scope, sources, options)
    detailed, findings, hidden = is_detailed(scope), [], 0
    for comparison in compared:
        acknowledged = comparison.subject.acknowledged()
        own = list(_source_findings(scope, comparison, detailed))
        findings += [found for found in own if found.issue_id not in acknowledged]
        hidden += sum(found.issue_id in acknowledged for found in own)
    findings += _lineage_findings(scope)
    findings += _target_findings(scope, options) if options.check_targets else ()
    findings.sort(key=lambda found: list(_TITLES).index(found.severity))
    levels = {found.severity for found in findings}
    failing = [str(f) for f in findings if f.severity in _FAILING[options.failure_severity]]
    if more := len(failing[_LINES_IN_MESSAGE:]):
        failing[_LINES_IN_MESSAGE:] = [f"... and {more} more"]
    return GateResult(
        group=scope.name,
        mode=options.mode,
        status="CRITICAL_BLOCKED"
        if "BLOCKING" in levels
        else "WARNING"
        if "WARNING" in levels
        else "PASS",
        compared=words,
        sources=len(sources),
        acknowledged=hidden,
        findings=tuple(findings),
        warnings=tuple(line for version in versions for line in version.warnings()),
        failure="\n  ".join([f"the schema gate stops {scope.name}:", *failing])
        if failing
        else None,
    )


def _compare(
    scope: Scope, sources: Sequence[Subject], options: GateOptions
) -> tuple[str, list[Snapshot], list[Comparison]]:
    mode, tags = options.mode, options.tags()
    if mode == "HARVEST_RUN":
        variables = scope.run.project.variables
        named = options.harvest_run_id or f"${{{_HARVEST_VARIABLE}}}"
        run_id = variables.with_values({_HARVEST_VARIABLE: "", **variables.values}).expand(named)
        store = HarvestStore(
            scope.run, scope.name, options.history_database, options.history_schema
        )
        rows = store.load(run_id or None)
        head = rows[RUNS][0]
        words = f"harvest {head[RUN_ID]} of {str(head['started_at'])[:16].replace('T', ' ')}"
        return words, [], harvested(rows, sources)
    versions = [Versions(scope).snapshot(tag) for tag in tags]
    old, new, *_ = (*versions, None, None)
    if old is None or mode == "LIVE_SOURCE":
        words = f"live sources against {old.tag if old else 'the catalog'}"
        return words, versions, with_live(scope, sources, old)
    return (
        f"{new.tag if new else 'the catalog'} against {old.tag}",
        versions,
        between(sources, old, new),
    )


def _source_findings(scope: Scope, comparison: Comparison, detailed: bool) -> Iterator[GateFinding]:
    subject = comparison.subject

    def finding(found: Difference, message: str) -> GateFinding:
        of_field = found.kind.startswith(("FIELD_", "MAPPING_"))
        return GateFinding(
            severity=found.level,
            kind=found.kind,
            subject=subject.name,
            field=found.field,
            message=message,
            issue_id=f"{found.kind}|{found.field.lower()}|{found.signature}",
            impact=tuple(scope.lineage.impact(subject.spot(found.field if of_field else None))),
        )

    if fault := comparison.fault:
        # A feed that reads what the group builds is not there before the first load.
        reads = source_reads(subject.feed.source) if subject.feed else set()
        awaited = fault.kind == UNAVAILABLE and reads & {node.id for node in scope.lineage.built}
        yield finding(Difference(fault.kind, "INFO" if awaited else "BLOCKING"), fault.message)
    for found in comparison.differences(detailed=detailed):
        if found.expected and found.actual:
            yield finding(found, f"{found.expected} is now {found.actual}")
        else:
            yield finding(
                found, f"{found.actual} is new" if found.actual else f"{found.expected} is gone"
            )


def _lineage_findings(scope: Scope) -> Iterator[GateFinding]:
    has_catalog = scope.run.project.home.names("data-catalog")
    for model in filter(scope.run.selected, scope.models) if has_catalog else ():
        for found in drift(scope, model):
            spot = found.node and Spot(found.node, found.field or None)
            yield GateFinding(
                severity=found.level,
                kind=found.kind,
                subject=found.table,
                field=found.field,
                message=found.message,
                impact=tuple(scope.lineage.impact(spot)) if spot else (),
            )


def _target_findings(scope: Scope, options: GateOptions) -> Iterator[GateFinding]:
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
                        if not options.expect_table_creation:
                            yield finding(table.name, f"{layout.name} does not exist")
                    elif failure := inspector.undescribed.get(table.name):
                        yield finding(table.name, f"cannot be checked: {failure.problem}")
                    else:
                        structure = compare([(table, layout)], inspector.context, session)
                        errors = [own.problem for own in structure.findings if own.is_error]
                        yield from (finding(table.name, line) for line in errors + structure.needed)
        except VaultflowError as failure:
            yield finding(model.path.name, f"cannot be checked: {failure.problem}")
