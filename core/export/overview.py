"""A RunResult as rows and sentences, which the live view, the overview and the reports share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from vaultflow.core.actions import markdown
from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.model.base import Finding
from vaultflow.core.model.settings import QualityGate
from vaultflow.core.model.verdicts import Outcome, Verdict
from vaultflow.core.run.results import ModelResult, RunResult, State, TableResult
from vaultflow.core.sql.pipeline import FEED_KIND

_UNFINISHED = (State.PENDING, State.RUNNING)


def percent_done(result: RunResult) -> float:
    """Each model counts alike, since its tables are known only at its turn."""

    def part_done(model: ModelResult) -> float:
        if model.state not in _UNFINISHED:
            return 1
        return sum(t.state not in _UNFINISHED for t in model.parts) / (len(model.parts) + 1)

    if result.state not in _UNFINISHED:
        return 100
    return round(100 * sum(map(part_done, result.models)) / max(len(result.models), 1), 1)


def headline(result: RunResult) -> str:
    """One line on where the run stands."""
    states = Counter(table.status for table in result.tables)
    tables = ", ".join(f"{count} {status}" for status, count in sorted(states.items()))
    tests = f" {line}" if (line := tests_line(result)) else ""
    if result.state not in _UNFINISHED:
        dated = f", load date {result.load_date:%Y-%m-%d %H:%M:%S}" if result.load_date else ""
        ended = f"{result.status.capitalize()} in {result.seconds:.1f} s{dated}"
        return f"{ended}. Tables: {tables or 'none'}.{tests}"
    doing = result.stalled or result.step or "starting"
    copies = f"{result.busy_copies} of {result.copies} copies busy"
    running = f"Running for {result.seconds:.0f} s: {doing}. {copies}"
    return f"{running}. Tables: {tables or 'none yet'}.{tests}"


def tests_line(result: RunResult) -> str:
    """Empty for a run without tests."""
    feeds = (feed for model in result.models for feed in model.feeds)
    stopped = ", ".join(dict.fromkeys(feed.name for feed in feeds if feed.state is State.FAILED))
    lines = (
        tally_line(result.verdicts, result.quality_gate),
        stopped and f"Feeds stopped: {stopped}",
    )
    return " ".join(f"{line}." for line in lines if line)


def tally(verdicts: Iterable[Verdict], gate: QualityGate) -> dict[str, int]:
    counts = Counter(verdict.outcome(gate) for verdict in verdicts)
    return {outcome.value: counts[outcome] for outcome in reversed(Outcome)}


def tally_line(verdicts: Sequence[Verdict], gate: QualityGate) -> str:
    """Such as "Tests: 12 passed, 1 warned", or empty."""
    counts = (f"{count:,} {word}" for word, count in tally(verdicts, gate).items() if count)
    return f"Tests: {', '.join(counts)}" if verdicts else ""


def worst_first(verdicts: Iterable[Verdict], gate: QualityGate) -> list[Verdict]:
    return sorted(verdicts, key=lambda verdict: list(Outcome).index(verdict.outcome(gate)))


def verdict_rows(verdicts: Iterable[Verdict], gate: QualityGate) -> list[dict[str, object]]:
    """Of those that did not pass."""
    return [
        {
            "tested": f"{verdict.kind} {verdict.subject}",
            "test": verdict.test,
            "state": verdict.outcome(gate).value,
            "found": verdict.found,
            "samples": "\n".join(verdict.samples),
        }
        for verdict in worst_first(verdicts, gate)
        if not verdict.passed
    ]


def label(part: TableResult) -> str:
    """For where no kind is shown. A feed may have the name of a table."""
    return f"{FEED_KIND} {part.name}" if part.kind == FEED_KIND else part.name


def model_row(model: ModelResult) -> dict[str, Any]:
    """Its table is the one that is loading."""
    current = ", ".join(label(part) for part in model.parts if part.state is State.RUNNING)
    stalled = any(part.stalled for part in model.parts)
    row = _row(model, current, f"{model.layer.label} model", model) | _row_counts([model])
    return row | {"state": "stalled"} if stalled else row


def table_row(model: ModelResult, table: TableResult) -> dict[str, Any]:
    row = _row(model, table.name, table.kind, table)
    if table.state is State.RUNNING and table.percent is not None and not table.stalled:
        row["note"] = f"statement {table.percent:.0f}% done"
    if table.state is State.COMPLETED:
        row |= {"rows read": table.read, "rows written": written(table)}
        row |= {"rows rejected": table.rejected, "note": "; ".join(table.unusual)}
    return row


def written(part: TableResult) -> int | None:
    return None if part.kind == FEED_KIND else part.written


def _row(
    model: ModelResult, table: str, kind: str, part: ModelResult | TableResult
) -> dict[str, Any]:
    return {
        "model": model.path,
        "table": table,
        "kind": kind,
        "state": part.status,
        **dict.fromkeys(("rows read", "rows written", "rows rejected")),
        "seconds": round(float(part.seconds), 2),
        "note": part.stalled or part.note or "",
    }


def live_rows(result: RunResult) -> list[dict[str, Any]]:
    """Each model, followed by its pipelines."""
    return [
        row
        for model in result.models
        for row in (model_row(model), *(table_row(model, table) for table in model.parts))
    ]


def model_rows(result: RunResult) -> list[dict[str, Any]]:
    return [_without(model_row(model), "table") for model in result.models]


def table_rows(model: ModelResult) -> list[dict[str, Any]]:
    return [_without(table_row(model, table), "model") for table in model.parts]


def totals(result: RunResult) -> dict[str, Any]:
    return {
        "models": len(result.models),
        "tables loaded": sum(table.state is State.COMPLETED for table in result.tables),
        **_row_counts(result.models),
        "seconds": round(float(result.seconds), 2),
    }


def _row_counts(models: list[ModelResult]) -> dict[str, int]:
    """Each model that reads a feed tests it, and rejects the same rows."""
    tables = [table for model in models for table in model.tables]
    feeds = {feed.name: feed.rejected for model in models for feed in model.feeds if feed.rejected}
    return {
        "rows read": sum(table.read or 0 for table in tables),
        "rows written": sum(table.written for table in tables),
        "rows rejected": sum(table.rejected for table in tables) + sum(feeds.values()),
    }


def unusual_loads(result: RunResult) -> list[str]:
    return [f"{table.name} {remark}" for table in result.tables for remark in table.unusual]


def overview_markdown(result: RunResult) -> str:
    """The error first."""
    escape = markdown.escape
    parts = [f"# {escape(result.name)}: {result.status}", *map(markdown.code_block, result.errors)]
    parts += [escape(headline(result)), markdown.table([totals(result)])]
    if unusual := unusual_loads(result):
        parts += ["## Unusual", "\n".join(f"- {escape(line)}" for line in unusual)]
    if not_passed := verdict_rows(result.verdicts, result.quality_gate):
        parts += ["## Tests that did not pass", markdown.table(not_passed)]
    parts += ["## Models", markdown.table(model_rows(result))]
    for model in filter(lambda model: model.tables, result.models):
        parts += [f"## {escape(model.path)}", markdown.table(table_rows(model))]
    parts.append(f"Execution id: {escape(result.execution_id)}")
    return "\n\n".join(filter(None, parts)) + "\n"


class ValidationReport(ActionResult):
    """The findings of a run's check."""

    findings: list[Finding]

    @property
    def headline(self) -> str:
        errors = sum(finding.is_error for finding in self.findings)
        counts = f"Errors: {errors}. Warnings: {len(self.findings) - errors}."
        return f"{self.group}: model validation. {counts}"

    def sections(self) -> Sections:
        rows: list[dict[str, object]] = [
            {"severity": f.severity, "where": f.at, "problem": f.problem, "remedy": f.remedy}
            for f in sorted(self.findings, key=lambda finding: not finding.is_error)
        ]
        return {"Findings": rows}


def _without(row: dict[str, Any], name: str) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key != name}
