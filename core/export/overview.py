"""A RunResult as rows and sentences, which the live view, the overview and the reports share."""

from collections import Counter
from typing import Any

from vaultflow.core.actions import markdown
from vaultflow.core.actions.results import ActionResult, Sections
from vaultflow.core.model.base import Finding
from vaultflow.core.run.results import ModelResult, RunResult, State, TableResult

_UNFINISHED = (State.PENDING, State.RUNNING)


def percent_done(result: RunResult) -> float:
    """Each model counts alike, since its tables are known only at its turn."""

    def part_done(model: ModelResult) -> float:
        if model.state not in _UNFINISHED:
            return 1
        return sum(t.state not in _UNFINISHED for t in model.tables) / (len(model.tables) + 1)

    if result.state not in _UNFINISHED:
        return 100
    return round(100 * sum(map(part_done, result.models)) / max(len(result.models), 1), 1)


def headline(result: RunResult) -> str:
    """One line on where the run stands."""
    states = Counter(table.status for table in result.tables)
    tables = ", ".join(f"{count} {status}" for status, count in sorted(states.items()))
    if result.state not in _UNFINISHED:
        dated = f", load date {result.load_date:%Y-%m-%d %H:%M:%S}" if result.load_date else ""
        ended = f"{result.status.capitalize()} in {result.seconds:.1f} s{dated}"
        return f"{ended}. Tables: {tables or 'none'}."
    doing = result.stalled or result.step or "starting"
    copies = f"{result.busy_copies} of {result.copies} copies busy"
    return f"Running for {result.seconds:.0f} s: {doing}. {copies}. Tables: {tables or 'none yet'}."


def model_row(model: ModelResult) -> dict[str, Any]:
    """Its table is the one that is loading."""
    current = ", ".join(table.name for table in model.tables if table.state is State.RUNNING)
    stalled = any(table.stalled for table in model.tables)
    row = _row(model, current, f"{model.layer.label} model", model) | _row_counts(model.tables)
    return row | {"state": "stalled"} if stalled else row


def table_row(model: ModelResult, table: TableResult) -> dict[str, Any]:
    row = _row(model, table.name, table.kind, table)
    if table.state is State.RUNNING and table.percent is not None and not table.stalled:
        row["note"] = f"statement {table.percent:.0f}% done"
    if table.state is State.COMPLETED:
        row |= {"rows read": table.read, "rows written": table.written}
        row |= {"rows rejected": table.rejected, "note": "; ".join(table.unusual)}
    return row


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
        for row in (model_row(model), *(table_row(model, table) for table in model.tables))
    ]


def model_rows(result: RunResult) -> list[dict[str, Any]]:
    return [_without(model_row(model), "table") for model in result.models]


def table_rows(model: ModelResult) -> list[dict[str, Any]]:
    return [_without(table_row(model, table), "model") for table in model.tables]


def totals(result: RunResult) -> dict[str, Any]:
    return {
        "models": len(result.models),
        "tables loaded": sum(table.state is State.COMPLETED for table in result.tables),
        **_row_counts(result.tables),
        "seconds": round(float(result.seconds), 2),
    }


def _row_counts(tables: list[TableResult]) -> dict[str, int]:
    return {
        "rows read": sum(table.read or 0 for table in tables),
        "rows written": sum(table.written for table in tables),
        "rows rejected": sum(table.rejected for table in tables),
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
