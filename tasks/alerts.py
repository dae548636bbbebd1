"""Telling Prefect that a load needs a look, although it has completed."""

from prefect.events import emit_event

from vaultflow.core.export.reports import best_effort
from vaultflow.core.run.state import Run

UNUSUAL = "vaultflow.run.unusual"
# Prefect refuses a large event, and the page has them all.
_CONCERNS_IN_AN_EVENT = 100


def announce_concerns(run: Run) -> None:
    """Prefect relates the event to the current flow run, and to its deployment."""
    result = run.result
    if result.verdict != "look":
        return
    with best_effort(run, "the event of an unusual load"):
        emit_event(
            UNUSUAL,
            resource={
                "prefect.resource.id": f"vaultflow.run.{result.subject}",
                "prefect.resource.name": result.subject,
            },
            payload={
                "concerns": [run.mask(line) for line in result.concerns[:_CONCERNS_IN_AN_EVENT]],
                "count": len(result.concerns),
                "run_id": run.id,
                "execution_id": result.execution_id,
            },
        )
