"""Everything that tells of a run once it has ended."""

from vaultflow.core.export.reports import best_effort, write_metrics, write_reports
from vaultflow.core.run.state import Run
from vaultflow.tasks.alerts import announce_concerns
from vaultflow.tasks.artifacts import Artifacts


def report(run: Run, artifacts: Artifacts, of_models: bool, of_wave: bool) -> None:
    """Publish the overview, the metrics and the reports. It never fails the run."""
    write_reports(run)
    if run.loads:
        write_metrics(run, of_models=of_models, of_wave=of_wave)
    with best_effort(run, "the artifacts"):
        artifacts.show(run.result)
    if of_models:  # Each update of a wave has sent its own.
        announce_concerns(run)
    if run.result.verdicts:
        from vaultflow.tasks.verdicts import report_verdicts

        report_verdicts(run, artifacts, with_event=of_models)
