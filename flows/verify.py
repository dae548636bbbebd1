"""Auditing a warehouse."""

from prefect.artifacts import create_markdown_artifact

from vaultflow.blocks.loading import load_addresses, load_settings
from vaultflow.core.audit.verify import Verification, verify
from vaultflow.core.model.base import VaultflowError
from vaultflow.core.model.settings import Settings
from vaultflow.core.run.state import Request, started
from vaultflow.flows.path import project_flow
from vaultflow.tasks.artifacts import artifact_key
from vaultflow.tasks.logs import connect_logs


@project_flow
def verify_warehouse(
    group: str | None = None,
    project: str = ".",
    variables: dict[str, str] | None = None,
    environments: list[str] | None = None,
    settings: str | Settings | None = None,
) -> Verification:
    """Audit the tables of a group against its models. It fails if it finds a fault.

    Args:
        group: The group's name. Default: the project's only group.
        project: The project's folder.
        variables: Values that beat the project's own. Never a password.
        environments: Environment files, or their names in the environments folder.
        settings: The name of an UpdateSettings block, or its fields, for their connections.
    """
    connect_logs()
    chosen = load_settings(settings)
    request = Request(
        group=group,
        project=project,
        variables=variables or {},
        environments=tuple(environments or ()),
    )
    with started(request, chosen, load_addresses(chosen), writes=False) as run:
        result = verify(run)
    create_markdown_artifact(result.markdown(), key=artifact_key("verify", run.result.subject))
    if result.faults:
        raise VaultflowError("\n".join([result.summary, *map(str, result.faults)]))
    return result
