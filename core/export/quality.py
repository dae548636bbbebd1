"""The verdicts of data tests as rows of the plugin's quality tables, without their samples."""

import json
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultflow.core.actions.scope import Scope
from vaultflow.core.export.metrics import Row
from vaultflow.core.export.ops import write_ops
from vaultflow.core.formats.hop.catalog import tables_namespace
from vaultflow.core.formats.hop.quality_rules import hop_rule_type
from vaultflow.core.formats.yaml.files import FEEDS_FOLDER
from vaultflow.core.model.data_tests import DataTest
from vaultflow.core.model.tables import is_yaml
from vaultflow.core.model.verdicts import Judgement, Verdict
from vaultflow.core.run.state import Run
from vaultflow.core.sql.pipeline import FEED_KIND

RUNS, FINDINGS, ALERTS = "quality_run", "quality_finding", "quality_alert"
SUBJECTS, FIELDS = "quality_profile_subject", "quality_profile_field"

_TABLES = {
    RUNS: """*quality_run_id:64 measured_at:time lifecycle:16 evaluation_mode:32 load_id:64
        workflow_name:255 workflow_execution_id:64 subject_count finding_count blocking_count
        warning_count info_count infra_error_count success:flag subjects_json:4000
        infra_errors_json:4000""",
    SUBJECTS: """*quality_run_id:64 *subject_key:512 row_count row_count_exact:flag
        evaluation_mode:32 lifecycle:16 captured_at:time""",
    FIELDS: """*quality_run_id:64 *subject_key:512 *field_name:255 null_count empty_string_count
        non_null_count exact_distinct_count distinct_truncated:flag min_value:500 max_value:500
        min_string_length max_string_length top_values_json:4000""",
    FINDINGS: """*quality_run_id:64 *finding_seq subject_key:512 rule_id:128 rule_name:255
        rule_type:64 severity:16 field_name:255 message:2000 actual_summary:1000
        expected_summary:1000 metrics_json:4000""",
    ALERTS: """*quality_run_id:64 alerted_at:time disposition_mode:32 disposition_failed:flag
        summary:2000""",
}
_SEVERITIES = {"error": "BLOCKING", "warn": "WARNING", "reject": "WARNING", "info": "INFO"}
_IN_THE_DATABASE = "SQL_PUSHDOWN"
_JSON_LENGTH = 4000


class _Subject(NamedTuple):
    """A feed or a table, under its key in the catalog."""

    key: str
    tests: Sequence[DataTest] = ()
    # The rules on a field pass over the rows that delete their key.
    has_deletes: bool = False


class _Measured(NamedTuple):
    subject: _Subject
    verdict: Verdict
    test: DataTest | None

    @property
    def key(self) -> str:
        return self.subject.key


def write_quality(run: Run, verdicts: Sequence[Verdict], *, ad_hoc: bool) -> None:
    """If the run's metrics profile asks for rows. The run's models are open, and a fault is raised.

    An update makes two quality runs, as a workflow does: of its feeds, and of its tables.
    """
    profile = run.metrics_profile
    if not (verdicts and profile and profile.writes_rows):
        return
    scope, by_lifecycle = Scope(run), dict[str, list[_Measured]]()
    for verdict in verdicts:
        in_update = "PRE_UPDATE" if verdict.kind == FEED_KIND else "POST_UPDATE"
        lifecycle = "AD_HOC" if ad_hoc else in_update
        by_lifecycle.setdefault(lifecycle, []).append(_measured(scope, verdict))
    rows: dict[str, list[Row]] = {name: [] for name in _TABLES}
    for lifecycle, measured in by_lifecycle.items():
        run_id = str(uuid.uuid5(uuid.UUID(run.id), lifecycle))
        for name, row in _rows(run, lifecycle, measured):
            rows[name].append({"quality_run_id": run_id} | row)
    write_ops(run, profile, profile.connection or run.models[0].settings.target, rows, _TABLES)


def _measured(scope: Scope, verdict: Verdict) -> _Measured:
    """Two models may both have a table of the name. The test's place tells them apart."""
    subjects = list(_subjects_named(scope, verdict))
    for subject in subjects:
        for test in subject.tests:
            if (test.title, str(test.at)) == (verdict.test, verdict.at):
                return _Measured(subject, verdict, test)
    return _Measured(subjects[0] if subjects else _Subject(verdict.subject), verdict, None)


def _subjects_named(scope: Scope, verdict: Verdict) -> Iterator[_Subject]:
    name = verdict.subject
    for model in scope.models:
        if verdict.kind != FEED_KIND:
            for table in model.tables:
                if table.name == name and model.owns(table):
                    namespace = tables_namespace(scope.project_key, model)
                    yield _Subject(f"{namespace}/{name}", table.data_tests)
            continue
        for feed in model.feeds.values():
            if feed.name == name and feed.at:
                file = feed.at.file
                key = f"{FEEDS_FOLDER}/{name}" if is_yaml(file) else scope.record_key(file)
                yield _Subject(key, feed.tests, has_deletes=feed.operation is not None)


def _rows(run: Run, lifecycle: str, measured: Sequence[_Measured]) -> Iterator[tuple[str, Row]]:
    keys, gate = list(dict.fromkeys(own.key for own in measured)), run.settings.quality_gate
    failed = [own for own in measured if own.verdict.judgement is Judgement.FAILED]
    broken = [own for own in measured if own.verdict.judgement is Judgement.BROKEN]
    severities = Counter(_SEVERITIES[own.verdict.severity] for own in failed)
    faults = [run.mask(f"{own.key}: {own.verdict.without_samples()}") for own in broken]
    how, now = {"lifecycle": lifecycle, "evaluation_mode": _IN_THE_DATABASE}, run.clock()
    head = {
        "measured_at": now,
        "load_id": run.result.execution_id,
        "workflow_name": run.result.name,
        "workflow_execution_id": run.result.execution_id,
        "subject_count": len(keys),
        "finding_count": len(failed),
        "blocking_count": severities["BLOCKING"],
        "warning_count": severities["WARNING"],
        "info_count": severities["INFO"],
        "infra_error_count": len(broken),
        # The plugin's word for a measurement that ran, whatever it found.
        "success": not broken,
        "subjects_json": _json_list(keys),
        "infra_errors_json": _json_list(faults) if faults else None,
    }
    yield RUNS, how | head
    counts = {own.key: own.verdict.rows for own in measured if own.verdict.rows is not None}
    for key in keys:
        counted = {"row_count": counts.get(key), "row_count_exact": key in counts or None}
        yield SUBJECTS, {"subject_key": key, "captured_at": now, **how, **counted}
    yield from ((FIELDS, row) for row in _field_rows(measured))
    for number, own in enumerate(failed):
        yield FINDINGS, {"finding_seq": number} | _finding_row(run, own)
    if failed or broken:
        counts_in_words = [f"{count} {word.lower()}" for word, count in severities.items()]
        counts_in_words += [f"{len(broken)} could not run"] if broken else []
        alert = {
            "alerted_at": now,
            "disposition_mode": gate,
            "disposition_failed": any(own.verdict.stops(gate) for own in measured),
            "summary": f"Tests that did not pass: {', '.join(counts_in_words)}",
        }
        yield ALERTS, alert


def _finding_row(run: Run, measured: _Measured) -> Row:
    subject, verdict, test = measured
    counts = {"rowCount": verdict.rows, "invalidCount": verdict.faulty_rows}
    metrics = {name: str(count) for name, count in counts.items() if count is not None}
    return {
        "subject_key": subject.key,
        "rule_name": verdict.test,
        "rule_type": hop_rule_type(test) if test else verdict.rule.upper(),
        "severity": _SEVERITIES[verdict.severity],
        "field_name": ", ".join(verdict.fields) or None,
        "message": run.mask(verdict.found),
        "metrics_json": json.dumps(metrics),
    }


def _field_rows(measured: Sequence[_Measured]) -> list[Row]:
    """Only of the fields whose NULLs or empty texts a test has counted, in all the rows."""
    found: dict[tuple[str, str], Row] = {}
    for (key, _, has_deletes), verdict, test in measured:
        if not test or test.where or has_deletes or verdict.faulty_rows is None:
            continue
        if test.not_null:
            present = (verdict.rows or 0) - verdict.faulty_rows
            counts = {"null_count": verdict.faulty_rows, "non_null_count": present}
        elif test.not_empty and test.not_empty.allow_null and not test.not_empty.trim:
            counts = {"empty_string_count": verdict.faulty_rows}
        else:
            continue
        (field,) = test.fields
        unmeasured = dict.fromkeys(("null_count", "non_null_count", "empty_string_count"))
        row = {"subject_key": key, "field_name": field, **unmeasured}
        found.setdefault((key, field.lower()), row).update(counts)
    return list(found.values())


def _json_list(texts: Sequence[str]) -> str:
    """As many as fit the column, so that it stays JSON."""
    kept = [text[:500] for text in texts]
    while len(written := json.dumps(kept, ensure_ascii=False)) > _JSON_LENGTH:
        kept.pop()
    return written
