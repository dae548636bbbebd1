"""Everything that tells of a run once it has ended."""

from prefect.client.orchestration import SyncPrefectClient

from vaultflow.core.export.overview import unusual_loads
from vaultflow.core.export.reports import best_effort, write_metrics, write_reports
from vaultflow.core.export.unusual import mark_unusual
from vaultflow.core.run.state import Run, log
from vaultflow.tasks.artifacts import Artifacts, read_results

_RUNS_COMPARED = 10


def report(
    run: Run, client: SyncPrefectClient, artifacts: Artifacts, of_models: bool, of_wave: bool
) -> None:
    """Publish the overview, the metrics and the reports. It never fails the run."""
    result = run.result
    if of_models and result.tables:
        with best_effort(run, "the comparison with earlier runs"):
            recent = read_results(client, result.subject, limit=_RUNS_COMPARED)
            mark_unusual(
                result, [r for r in recent if r.id != result.id and r.place == result.place]
            )
            for line in unusual_loads(result):
                log.warning("Unusual: %s.", line)
    write_reports(run)
    if run.loads:
        write_metrics(run, of_models=of_models, of_wave=of_wave)
    with best_effort(run, "the artifacts"):
        artifacts.conclude(result)
