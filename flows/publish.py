"""Dimensional Publish."""

from vaultflow.core.draft.publish import PublishResult, publish
from vaultflow.core.run.state import Run
from vaultflow.flows.parameters import request_from
from vaultflow.flows.path import project_flow
from vaultflow.tasks.actions import run_as_task


@project_flow
def dimensional_publish(
    model: str,
    output: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    bridge_for_two_hub_links: bool = True,
    overwrite: bool = False,
) -> PublishResult:
    """Write a draft star, with its history tables, from a Data Vault. It touches no database.

    Args:
        model: The Data Vault model, relative to the project.
        output: The .dm.yaml or .hdm file to write. Default: NAME-draft, in the model's format.
        bridge_for_two_hub_links: Off, a link of two hubs becomes a factless fact.
        overwrite: Replace the output even if it has been edited.
    """

    def draft(run: Run) -> PublishResult:
        bridges = bridge_for_two_hub_links
        return publish(run.project, model, output, bridges=bridges, overwrite=overwrite)

    request = request_from(
        model=model, project=project, variables=variables, environments=environments
    )
    return run_as_task("draft", draft, request)
