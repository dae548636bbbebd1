"""The verdicts of a run's data tests as a report, and as an event."""

from collections.abc import Iterable
from typing import Any

from vaultflow.core.actions import markdown
from vaultflow.core.actions.results import ActionResult, Sections, brief
from vaultflow.core.export.overview import tally, tally_line, verdict_rows, worst_first
from vaultflow.core.model.settings import QualityGate
from vaultflow.core.model.verdicts import Outcome, Verdict

# Prefect refuses a large event.
_TESTS_IN_AN_EVENT = 100


class QualityReport(ActionResult):
    quality_gate: QualityGate
    # The worst first.
    verdicts: list[Verdict]

    @classmethod
    def of(
        cls, group: str | None, verdicts: Iterable[Verdict], gate: QualityGate
    ) -> "QualityReport":
        """It fails if any verdict would stop a load."""
        ordered = worst_first(verdicts, gate)
        stopped = dict.fromkeys(f"{v.kind} '{v.subject}'" for v in ordered if v.stops(gate))
        failure = f"the tests of {brief(stopped)} did not pass" if stopped else None
        return cls(group=group, quality_gate=gate, verdicts=ordered, failure=failure)

    @property
    def headline(self) -> str:
        return tally_line(self.verdicts, self.quality_gate) or "There are no tests to run"

    @property
    def outcome(self) -> Outcome:
        """Of all together."""
        if self.failure:
            return Outcome.FAILED
        outcomes = (verdict.outcome(self.quality_gate) for verdict in self.verdicts)
        return Outcome.WARNED if Outcome.WARNED in outcomes else Outcome.PASSED

    @property
    def not_passed(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if not verdict.passed]

    def heading(self, verdict: Verdict) -> str:
        outcome = verdict.outcome(self.quality_gate).capitalize()
        return f"{outcome}: {verdict.kind} '{verdict.subject}'"

    def overview_rows(self) -> list[dict[str, object]]:
        return [
            {
                "tested": verdict.subject,
                "kind": verdict.kind,
                "test": verdict.test,
                "severity": verdict.severity,
                "state": verdict.outcome(self.quality_gate).value,
                "rows": verdict.rows,
                "rows faulty": verdict.faulty_rows or None,
            }
            for verdict in self.verdicts
        ]

    def sections(self) -> Sections:
        return {
            "Not passed": verdict_rows(self.not_passed, self.quality_gate),
            "All tests": self.overview_rows(),
        }

    def markdown(self) -> str:
        """Samples are in code blocks, where their blanks show."""
        parts = [f"# {markdown.escape(self.headline)}"]
        parts += [f"Warning: {markdown.escape(line)}" for line in self.warnings]
        for verdict in self.not_passed:
            parts.append(f"## {markdown.escape(self.heading(verdict))}")
            parts.append(markdown.code_block(f"{verdict.at}: {verdict}"))
        if self.verdicts:
            parts += ["## All tests", markdown.table(self.overview_rows())]
        return "\n\n".join(parts) + "\n"

    def payload(self) -> dict[str, Any]:
        """Counts and names. Nothing in it quotes a row."""
        gate = self.quality_gate
        return {
            "summary": self.headline,
            "counts": tally(self.verdicts, gate),
            "not_passed": [
                verdict.model_dump(include={"subject", "kind", "test", "severity", "faulty_rows"})
                | {"outcome": verdict.outcome(gate).value}
                for verdict in self.not_passed[:_TESTS_IN_AN_EVENT]
            ],
        }
