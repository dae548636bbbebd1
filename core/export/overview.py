"""A RunResult as rows and sentences, which the live view, the overview and the reports share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from vaultflow.core.actions import markdown
from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.export import figure_rows, page
from vaultflow.core.model.base import Finding
from vaultflow.core.model.settings import QualityGate
from vaultflow.core.model.verdicts import Outcome, Verdict
from vaultflow.core.run.results import ModelResult, RunResult, State, TableResult, rejected_in
from vaultflow.core.sql.pipeline import FEED_KIND

_UNFINISHED = (State.PENDING, State.RUNNING)


def percent_done(result: RunResult) -> float:
    """Only a run that has completed is at 100. Each model counts alike."""

    def part_done(model: ModelResult) -> float:
        if model.state is State.COMPLETED or (model.state is State.SKIPPED and not model.tables):
            return 1
        tables = max(len(model.tables), len(model.planned))
        return sum(table.state is State.COMPLETED for table in model.tables) / (tables + 1)

    if result.state is State.COMPLETED:
        return 100
    done = sum(map(part_done, result.models)) / max(len(result.models), 1)
    return min(round(100 * done, 1), 99)


def headline(result: RunResult) -> str:
    """One line that leads with the verdict. It is all that the page of an artifact's key shows."""
    # All environments share the key, and `vaultflow status` may show a run of any.
    place = f"Environment: {', '.join(result.environments)}." if result.environments else ""
    return " ".join(filter(None, (verdict_line(result), state_line(result), place)))


def verdict_line(result: RunResult) -> str:
    """Of a run that has completed. Any other state says it all."""
    if result.state is not State.COMPLETED:
        return ""
    if result.structure_only and not result.concerns:
        return "Structure only: no rows were loaded."
    if not result.concerns:
        normal = "Normal, for the chosen tables only." if result.is_partial else "Normal."
        return f"{normal} {result.review.earlier_look}".rstrip() if result.review else normal
    first, *others = result.concerns
    return f"Look: {first} (And {len(others)} more.)" if others else f"Look: {first}"


def state_line(result: RunResult) -> str:
    states = Counter(table.status for table in result.tables)
    tables = ", ".join(f"{count} {status}" for status, count in sorted(states.items()))
    tests = f" {line}" if (line := tests_line(result)) else ""
    if result.state not in _UNFINISHED:
        dated = f", load date {result.load_date:%Y-%m-%d %H:%M:%S}" if result.load_date else ""
        took = " after a run of" if result.verdict == "undone" else " in"
        ended = f"{result.status.capitalize()}{took} {result.seconds:.1f} s{dated}"
        tries = f", at try {result.tries}" if result.tries > 1 else ""
        return f"{ended}{tries}. Tables: {tables or 'none'}.{tests}"
    doing = result.stalled or result.step or "starting"
    copies = f"{result.busy_copies} of {result.copies} copies busy"
    running = f"Running for {result.seconds:.0f} s: {doing}. {copies}"
    return f"{running}. Tables: {tables or 'none yet'}.{tests}"


def title(result: RunResult) -> str:
    """Such as "Look: shop"."""
    name = f"part of {result.name}" if result.is_partial else result.name
    return f"{(result.verdict or 'running').capitalize()}: {name}"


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
        row |= {"rows rejected": table.rejected, "note": " ".join(table.unusual)}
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
    tables = [table for model in models for table in model.tables]
    return {
        "rows read": sum(table.read or 0 for table in tables),
        "rows written": sum(table.written for table in tables),
        "rows rejected": rejected_in(models),
    }


def overview_markdown(result: RunResult) -> str:
    """The group's page. A test's sample rows may have personal values, and are not on it."""
    escape, review = markdown.escape, figure_rows.review_or_counts(result)
    tests = [_without(row, "samples") for row in verdict_rows(result.verdicts, result.quality_gate)]
    summary = (state_line(result), figure_rows.trend_line(review)) if result.verdict else ()
    runs = figure_rows.run_rows(review)
    parts = [
        f"# {escape(title(result))}",
        *page.reasons(result),
        *page.while_running(result),
        *page.caveats(result),
        "<br>".join(filter(None, (page.place(result), page.reports(result)))),
        escape("\n".join(filter(None, (*summary, review.basis)))),
        *page.figures(result, review.feeds, "feed"),
        *page.section("Tests that did not pass", tests),
        *page.figures(result, review.tables, "table"),
        *page.section("Sample rejects", figure_rows.reject_rows(result)),
        *([f"### The last {len(runs)} runs", markdown.table(runs)] if len(runs) > 1 else ()),
        f"Execution id: {escape(result.execution_id)}",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def report_markdown(result: RunResult) -> str:
    """The page, and what only a file has: the tests' samples, and each load's kind and time."""
    parts = [overview_markdown(result).rstrip()]
    rows = verdict_rows(result.verdicts, result.quality_gate)
    if sampled := [row for row in rows if row["samples"]]:
        parts += ["## Rows that fail a test", markdown.table(sampled)]
    parts += ["## Models", markdown.table([totals(result)]), markdown.table(model_rows(result))]
    for model in filter(lambda model: model.tables, result.models):
        parts += [f"## {markdown.escape(model.path)}", markdown.table(table_rows(model))]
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
