"""The files and OPS rows that the settings ask for. None of them can fail a run."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from vaultflow.core.actions.files import write_files
from vaultflow.core.actions.results import page
from vaultflow.core.export import charts, figure_rows, metrics, ops, overview, quality
from vaultflow.core.run.state import Run, log


@contextmanager
def best_effort(run: Run, what: str) -> Iterator[None]:
    """The loads have committed, so a fault in telling about them is only a warning."""
    try:
        yield
    except Exception as failure:
        log.warning("Could not write %s: %s", what, run.mask(str(failure)))


def write_reports(run: Run) -> None:
    result, settings = run.result, run.settings
    stamp = f"{result.started:%Y%m%d-%H%M%S}"
    with best_effort(run, "the reports"):
        base = settings.report_file_base_name or f"{result.name}-{result.execution_id[:8]}-{stamp}"
        base = run.variables.expand(base)
        if settings.write_markdown_report:
            _write(run, f"{base}.md", overview.report_markdown(result))
        if settings.write_html_report:
            values = {"result": result, "overview": overview, "charts": charts, "rows": figure_rows}
            text = page("export/load.html.j2", execution_id=result.execution_id, **values)
            _write(run, f"{base}.html", text)
        if settings.write_validation_report:
            report = overview.ValidationReport(group=result.name, findings=result.findings)
            base = f"{result.name}-model-validation-{stamp}"
            _write(run, f"{base}.md", report.markdown())
            _write(run, f"{base}.html", report.html(result.execution_id))


def write_metrics(run: Run, *, of_models: bool, of_wave: bool) -> None:
    """Between Begin and End, each update tells of its model, and End of the wave."""
    result, profile = run.result, None
    with best_effort(run, "the metrics"):
        profile = run.metrics_profile
    models = [model for model in result.models if model.started] if of_models else []
    if folder := run.settings.metrics_output_folder or (profile and profile.folder):
        with best_effort(run, "the metrics files"):
            for model in models:
                document = metrics.metrics_document(result, model, run.project.options.time_zone)
                name = _safe(f"{model.name}-{document['runId']}.json")
                write_files({run.path(folder) / name: json.dumps(document, indent=2).encode()})
    if not (profile and profile.writes_rows):
        return
    targets = (model.target for model in result.models)
    if connection := profile.connection or next(targets, None):
        with best_effort(run, "the OPS rows"):
            wave, lines = metrics.overview_rows(result)
            rows = {
                ops.RUNS: [metrics.run_row(result, model) for model in models],
                ops.PIPELINES: [row for m in models for row in metrics.pipeline_rows(result, m)],
                ops.OVERVIEWS: [wave] if of_wave else [],
                ops.OVERVIEW_MODELS: lines if of_wave else [],
            }
            ops.write_ops(run, profile, connection, rows)
    if of_models:
        with best_effort(run, "the quality rows"):
            quality.write_quality(run, result.verdicts, ad_hoc=False)


def _write(run: Run, name: str, content: str) -> None:
    path = run.path(run.settings.report_output_folder) / _safe(name)
    write_files({path: content.encode()})
    run.result.reports.append(str(path))
    log.info("Wrote %s", path)


def _safe(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).lstrip(".-")[-200:]
