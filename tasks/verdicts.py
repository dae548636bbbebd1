"""Telling Prefect what a run's data tests have found."""

from prefect.events import emit_event

from vaultflow.core.export.reports import best_effort
from vaultflow.core.export.verdicts import QualityReport
from vaultflow.core.run.recording import RunKind
from vaultflow.core.run.state import Run
from vaultflow.tasks.artifacts import Artifacts

# Updates and runs of the tests alone share the artifact's key, whose page then lists them all.
TESTS = "tests"


def report_verdicts(run: Run, artifacts: Artifacts, *, with_event: bool) -> None:
    """Of an update, or of a wave, whose updates have each sent their event."""
    result = run.result
    found = QualityReport.of(run.request.group, result.verdicts, result.quality_gate)
    with best_effort(run, "the artifact of the tests"):
        artifacts.add_markdown(TESTS, result, run.mask(found.markdown()), found.headline)
    if with_event:
        announce(run, found, "update")


def announce(run: Run, found: QualityReport, kind: RunKind) -> None:
    """Prefect relates the event to the current flow run, and to its deployment."""
    if not found.verdicts:
        return
    subject = run.result.subject
    with best_effort(run, "the event of the tests"):
        emit_event(
            f"vaultflow.tests.{found.outcome}",
            resource={
                "prefect.resource.id": f"vaultflow.tests.{subject}",
                "prefect.resource.name": subject,
                "vaultflow.run-kind": kind,
            },
            payload=found.payload() | {"run_id": run.id, "execution_id": run.result.execution_id},
        )
