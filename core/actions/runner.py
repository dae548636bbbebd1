"""Running an action, for the command and for a flow alike."""

from collections.abc import Callable
from typing import TypeVar

from vaultflow.core.actions.files import write_files
from vaultflow.core.actions.results import ActionResult
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.run.state import Run

R = TypeVar("R", bound=ActionResult)


def run_action(run: Run, action: Callable[[Run], R], report: str | None = None) -> R:
    """Run the action, and write its result to the `report` file if one is named."""
    path = run.path(report) if report else None
    if path and path.suffix.lower() not in (".md", ".html"):
        raise VaultflowError(
            f"the report '{report}' has no known format", "End it in .md or .html."
        )
    result = action(run)
    if path:
        is_html = path.suffix.lower() == ".html"
        text = result.html(run.result.execution_id) if is_html else result.markdown()
        write_files({path: text.encode()})
    return result
