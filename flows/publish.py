"""Dimensional Publish."""

from pathlib import Path

from vaultflow.core.draft.publish import PublishResult, publish
from vaultflow.core.formats.project import Project
from vaultflow.core.run.state import log
from vaultflow.flows.actions import publish_artifact
from vaultflow.flows.path import project_flow
from vaultflow.tasks.logs import connect_logs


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
    """Write a draft dimensional model from a Data Vault model. It touches no database.

    Args:
        model: The Data Vault model, relative to the project.
        output: The .dm.yaml or .hdm file to write. Default: NAME-draft, in the model's format.
        project: The project's folder.
        variables: Values that beat the project's own. Never a password.
        environments: Environment files, or their names in the environments folder.
        bridge_for_two_hub_links: Off, a link of two hubs becomes a factless fact.
        overwrite: Replace the output even if it has been edited.
    """
    connect_logs()
    opened = Project(project, variables, environments or ())
    result = publish(opened, model, output, bridges=bridge_for_two_hub_links, overwrite=overwrite)
    log.info("Wrote %s, with %d points to review.", result.output, len(result.to_review))
    publish_artifact("draft", Path(model).name, result.markdown())
    return result
